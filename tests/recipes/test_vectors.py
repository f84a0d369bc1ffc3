from pathlib import Path

import numpy as np
import obspy
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

import seisdisc
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.quality import signal_to_noise
from seisdisc.recipes.registry import make_recipe

RECIPE = make_recipe()
TIME_S = (np.arange(RECIPE.cut_samples) - LEAD_SAMPLES) / 100


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=len(TIME_S))


def burst(start_s, size, decay_s=2.0):
    return size * noise(int(start_s) + 1) * np.exp(-np.abs(TIME_S - start_s) / decay_s) * (start_s <= TIME_S)


def trace_of(samples):
    return obspy.Trace(samples, {"sampling_rate": 100, "channel": "HHZ", "station": "A"})


@settings(max_examples=15)
@given(seed=st.integers(0, 1000), offset=st.sampled_from([0, 2e9]), first=st.integers(0, 1000))
def test_paper_recipe_is_detrend_scale_and_fft(seed, offset, first):
    samples = (offset + 300 * noise(seed) + 40 * TIME_S).astype(np.int32)
    window = scipy.signal.detrend(samples[first : first + 4096].astype(float))
    expected = np.abs(np.fft.rfft((window - window.min()) / np.ptp(window)))
    found = seisdisc.features(trace_of(samples), recipe="paper", onset=first / 100).features
    assert found.dtype == np.float32
    np.testing.assert_allclose(found[0], expected, rtol=1e-5, atol=2e-5)  # float32


@settings(max_examples=15)
@given(gain=st.sampled_from([-1e-12, -1.0, 3e-9, 1e8]), offset=st.floats(-1e5, 1e5))
def test_default_recipe_ignores_gain_polarity_and_offset(gain, offset):
    samples = noise() + burst(0, 30)
    plain, changed = seisdisc.features(
        trace_of(samples), trace_of(gain * (samples + offset)), onset=10.24
    ).features
    np.testing.assert_allclose(changed, plain, atol=2e-3)


@pytest.mark.parametrize("band", [1, 6, 13])
def test_a_tone_lands_in_its_band_at_its_time(band):
    tone = np.sin(2 * np.pi * RECIPE.bands_hz[band + 1] * TIME_S) * np.exp(-(((TIME_S - 16.08) / 2) ** 2))
    power = band_power(tone[None], RECIPE).window[0]
    assert np.unravel_index(power.argmax(), power.shape) == (band, 100)


def test_snr_is_the_ratio_of_rms_amplitudes_whatever_the_microseism():
    louder = noise() * np.where(TIME_S < 0, 1, 10)
    swell = 300 * np.sin(2 * np.pi * 0.2 * TIME_S)
    snr = signal_to_noise(band_power(np.stack([louder, louder + swell]), RECIPE))
    assert snr == pytest.approx([11, 11], rel=0.15)


def test_the_first_version_of_the_default_recipe_still_gives_its_features():
    stored = Path(__file__).parent.parent / "stored/format_1"
    found = seisdisc.features(stored / "picks.csv", recipe="default-1").features
    np.testing.assert_allclose(found, np.load(stored / "features.npz")["features"], atol=1e-4)
