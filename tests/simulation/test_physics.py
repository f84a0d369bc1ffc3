from dataclasses import replace

import numpy as np
import pytest
from obspy.signal.rotate import rotate_ne_rt
from scipy.signal import butter, hilbert, periodogram, sosfiltfilt

from seisdisc.simulation.paths import Ray, Region, Station, travel_times
from seisdisc.simulation.sources import brune_corner_hz, draw_explosion, draw_source
from seisdisc.simulation.synthesis import causal, make_grid, scattered_waves, to_samples
from seisdisc.simulation.wavefield import air_wave, event_motion, rg_wave, to_north_and_east

GRID = make_grid(4096, 100.0)
CRUST = Region(6.0, 1.73, 30.0, 200.0, 0.6, 1.0, rg_km_s=2.2, rg_q=60.0)
BLAST = replace(draw_explosion(np.random.default_rng(0), 1.0), depth_km=0.0)
ROCK = Station("broadband", 0.01, 0.0)


def test_brune_corner_of_a_magnitude_3_earthquake():
    # A crack of 250 m radius with this moment drops 1 MPa, and Brune's corner is 2.34 v / (2 pi r).
    assert brune_corner_hz(3.0, 1.0) == pytest.approx(2.34 * 3500 / (2 * np.pi * 250), rel=0.01)


def test_pn_overtakes_pg_at_the_crossover_distance():
    crossover_km = 2 * 30 * np.sqrt((8 + 6) / (8 - 6))
    near, far = (travel_times(CRUST, crossover_km + step_km, 0) for step_km in (-2, 2))
    assert near.pg_s < near.pn_s
    assert far.pn_s < far.pg_s


def test_two_equal_shots_cancel_at_half_the_inverse_of_their_delay():
    gain = np.abs(replace(BLAST, shots=((0.0, 0.1), (1.0, 1.0))).firing_spectrum(GRID))
    assert gain == pytest.approx(np.sqrt(2) * np.abs(np.cos(np.pi * GRID.frequency_hz * 0.1)), abs=1e-3)


def test_the_causal_filter_of_a_one_pole_gain_is_a_decaying_exponential():
    gain = 1 / np.abs(1 - 0.9 * np.exp(-2j * np.pi * GRID.frequency_hz / 100))
    assert to_samples(GRID, causal(gain)) == pytest.approx(0.9 ** np.arange(4096), abs=1e-3)


def test_scattered_waves_have_the_power_asked_for():
    power = np.ones((1, len(GRID.band_hz), 1)) * np.where(GRID.time_s < 20, 1.0, 9.0)
    samples = to_samples(GRID, scattered_waves(np.random.default_rng(0), GRID, power))[0]
    assert (samples[:2000].std(), samples[2000:].std()) == pytest.approx((1, 3), rel=0.05)


@pytest.mark.parametrize(("kind", "mean_ratio"), [("earthquake", 0.5), ("explosion", 1.25)])
def test_p_over_lg_is_near_the_means_of_kim_simpson_and_richards(kind, mean_ratio):
    # They averaged from 1 to 25 Hz, at 10 to 610 km, for magnitudes 1.3 to 4 in the old crust of New York.
    rng, grid = np.random.default_rng(0), make_grid(8000, 62.5)
    old_crust, log_ratios = Region(6.3, 1.73, 38.0, 700.0, 0.4, 0.6, 2.9, 75.0), []
    for distance_km in np.geomspace(10, 610, 120):
        ray = Ray(draw_source(rng, kind, distance_km, (1.3, 4)), old_crust, ROCK, distance_km)
        vertical, times = event_motion(rng, grid, ray)[0], ray.times
        width = round(0.4 * (times.sg_s - times.pg_s) * 62.5)
        windows = [vertical[round((t - times.first_p_s) * 62.5) :][:width] for t in (times.pg_s, times.sg_s)]
        frequency_hz, (p, lg) = periodogram(windows, 62.5, ("tukey", 0.2), 4096)
        log_ratios.append(np.log(p / lg)[(frequency_hz >= 1) & (frequency_hz <= 25)].mean() / 2)
    assert np.exp(np.mean(log_ratios)) == pytest.approx(mean_ratio, rel=0.25)


def rg_envelope(ray, band_hz):
    train = to_samples(GRID, rg_wave(np.random.default_rng(1), GRID, ray)[0])[0]
    return np.abs(hilbert(sosfiltfilt(butter(3, band_hz, "bandpass", fs=100, output="sos"), train)))


def test_rg_travels_near_its_group_velocity_with_low_frequencies_ahead():
    ray = Ray(BLAST, CRUST, ROCK, 40.0)
    low, middle, high = (
        rg_envelope(ray, band_hz).argmax() / 100 + 40 / 6 for band_hz in ((0.5, 0.7), (0.9, 1.1), (1.6, 2.2))
    )
    assert low < middle < high
    assert 40 / middle == pytest.approx(2.2, rel=0.2)


def test_a_source_a_wavelength_down_makes_little_rg():
    surface, buried = (Ray(replace(BLAST, depth_km=depth_km), CRUST, ROCK, 40.0) for depth_km in (0, 2.5))
    assert rg_envelope(buried, (0.9, 1.1)).max() < 0.1 * rg_envelope(surface, (0.9, 1.1)).max()


def test_rg_moves_the_ground_in_a_retrograde_ellipse():
    grid = make_grid(4096, 100.0, horizontals=True)
    train = rg_wave(np.random.default_rng(1), grid, Ray(BLAST, CRUST, ROCK, 40.0))[0]
    up, away, across = to_samples(grid, train)
    # Rayleigh's solution for Poisson's ratio 0.25, where the wave's speed is 0.9194 of that of S.
    s_decay = np.sqrt(1 - 0.9194**2)
    assert away.std() / up.std() == pytest.approx(2 * s_decay / (1 + s_decay**2), rel=0.01)
    assert up @ np.gradient(away) < 0  # at the top of its path, the ground moves back towards the source
    assert not across.any()


def test_obspy_rotates_north_and_east_back_to_radial_and_transverse():
    motion = np.random.default_rng(0).normal(size=(3, 5))
    _, north, east = to_north_and_east(motion, 70.0)
    np.testing.assert_allclose(rotate_ne_rt(north, east, 70.0), motion[1:])


def test_the_air_wave_comes_at_the_speed_of_sound():
    rng = np.random.default_rng(0)
    heard = [power for _ in range(40) if np.any(power := air_wave(rng, GRID, Ray(BLAST, CRUST, ROCK, 10.0)))]
    arrivals_s = [GRID.time_s[power[0].sum(axis=0).argmax()] for power in heard]
    assert np.median(arrivals_s) == pytest.approx(10 / 0.34 - 10 / 6, abs=1)
