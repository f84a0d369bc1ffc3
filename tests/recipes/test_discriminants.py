import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt

from seisdisc.recipes.bands import band_power
from seisdisc.recipes.discriminants import measure_discriminants
from seisdisc.recipes.regional import REGIONAL_RECIPE
from seisdisc.recipes.registry import make_recipe

LOCAL = make_recipe()
TIME_S = (np.arange(5120) - 1024) / 100
S_LAG_S = 70 / 3.5 - 70 / 6  # at 70 km


def noise(seed=0):
    return np.random.default_rng(seed).standard_normal(5120)


def burst(start_s, length_s=2.0, time_s=TIME_S):
    return ((time_s >= start_s) & (time_s < start_s + length_s)) * 1.0


def measure(signal, distance_km=np.nan, s_lag_s=np.nan, recipe=LOCAL):
    power = band_power((signal + 1e-3 * noise(9))[None], recipe)
    return measure_discriminants(power, recipe, np.array([distance_km]), np.array([s_lag_s]))


@pytest.mark.parametrize("ratio", [0.1, 1, 2])
@pytest.mark.parametrize("known", [{"distance_km": 70.0}, {"s_lag_s": S_LAG_S}, {}])
def test_the_ps_ratio_follows_the_amplitudes_however_s_is_placed(ratio, known):
    p = noise() * burst(0)
    found = measure(ratio * p + np.roll(p, round(100 * S_LAG_S)), **known)
    assert 10 ** found.ps_ratio[0] == pytest.approx(ratio, rel=0.1)
    assert found.windows_s["S"][0, 0] < S_LAG_S < found.windows_s["S"][0, 1]


@pytest.mark.parametrize(("s_km_s", "s_after_s"), [(4.5, 12), (3.4, 0)])
def test_at_regional_distances_s_is_the_stronger_of_sn_and_lg(s_km_s, s_after_s):
    time_s, s_lag_s = TIME_S * 5, 600 / s_km_s + s_after_s - 81  # Pn takes 81 s to go 600 km
    signal = noise() * (burst(0, 16, time_s) + 4 * burst(s_lag_s - 15, 40, time_s))
    found = measure(signal, 600.0, recipe=REGIONAL_RECIPE)
    assert 10 ** found.ps_ratio[0] == pytest.approx(0.25, rel=0.2)
    assert found.windows_s["S"][0, 0] < s_lag_s < found.windows_s["S"][0, 1]
    assert np.isnan(found.rg_ratio[0])


def test_what_is_below_the_noise_or_after_the_window_is_not_measured():
    assert np.isnan(measure(0 * TIME_S, 70.0).table()).all()
    assert np.isnan(measure(noise() * burst(0), 70.0).ps_ratio[0])
    assert np.isnan(measure(noise() * burst(0, 50), 600.0).ps_ratio[0])


@given(delay=st.integers(20, 70), seed=st.integers(10, 99))
@settings(max_examples=15)
def test_an_echo_gives_scallops_spaced_by_the_inverse_of_its_delay(delay, seed):
    coda = noise(seed) * burst(0, 50)
    found = measure(coda + 0.5 * np.roll(coda, delay) * burst(0, 50))
    assert found.scallop_hz[0] == pytest.approx(100 / delay, rel=0.1)
    # An echo of size r multiplies the log spectrum by a sinusoid of 8.69 r dB. Short frames blur some of it.
    assert 0.4 * 8.69 * 0.5 < found.scallop_strength[0] < 8.69 * 0.5
    assert measure(coda).scallop_strength[0] < 1.2


def test_the_rg_ratio_is_the_slow_low_wave_over_s():
    s = sosfilt(butter(4, (4, 10), "bandpass", fs=100, output="sos"), noise()) * burst(7, 7)
    rg = (
        np.sqrt(2)
        * np.sin(2 * np.pi * 1.2 * TIME_S)
        * burst(9, 23)
        * s[(TIME_S > 7.5) & (TIME_S < 12.5)].std()
    )
    assert 10 ** measure(s + 3 * rg, s_lag_s=S_LAG_S).rg_ratio[0] == pytest.approx(3, rel=0.15)


def test_rg_counts_the_same_at_the_speeds_of_soft_and_of_hard_rock():
    s = noise() * burst(7, 3)
    arrivals_s = (70 / speed_km_s - 70 / 6 for speed_km_s in (2.0, 3.1))
    packets = (20 * np.sin(2 * np.pi * 1.2 * TIME_S) * np.exp(-((TIME_S - at_s) ** 2)) for at_s in arrivals_s)
    slow, fast = (measure(s + packet, distance_km=70).rg_ratio[0] for packet in packets)
    assert fast == pytest.approx(slow, abs=0.1)
