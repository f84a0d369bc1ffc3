"""Signals that are neither a nearby earthquake nor a nearby explosion."""

import numpy as np

from seisdisc.simulation.paths import Station, station_gain
from seisdisc.simulation.synthesis import (
    Grid,
    causal,
    flutter,
    high_pass,
    log_uniform,
    low_pass,
    packet,
    phasor,
    resonance,
    scatter,
    scattered_waves,
    to_samples,
    wiggle,
)


def emergent_motion(rng: np.random.Generator, grid: Grid, station: Station) -> np.ndarray:
    """Return a landslide or a spell of tremor: a slow rise, and no P or S.

    Some start with a small precursor, such as the first block to break loose, long before the main mass.
    """
    frequency_hz, time_s = grid.frequency_hz, grid.time_s
    rise_s = log_uniform(rng, 2.5, 40)
    if rng.random() < 0.85:  # landslide
        gain = high_pass(frequency_hz, log_uniform(rng, 0.5, 3), 2)
        gain *= low_pass(frequency_hz, log_uniform(rng, 1.5, 10), rng.uniform(1.5, 3))
    else:  # tremor, with overtones
        pitch_hz = log_uniform(rng, 0.8, 5)
        gain = 0.1 * resonance(frequency_hz, 2 * pitch_hz, 1.2)
        for overtone in range(1, rng.integers(2, 5)):
            gain += resonance(frequency_hz, overtone * pitch_hz, log_uniform(rng, 0.02, 0.4)) / overtone
    widths_s = rise_s * (grid.band_hz / 4) ** rng.normal(0, 0.12)
    wait_s = rng.uniform(1, 32) if rng.random() < 0.35 else 0.0
    power = packet(time_s - wait_s, widths_s, log_uniform(rng, 1.2, 7))
    if wait_s:
        power += log_uniform(rng, 1e-4, 0.1) * packet(time_s, log_uniform(rng, 0.2, 5))
    for _ in range(rng.poisson(0.7)):  # single impacts
        impact = packet(time_s - wait_s - rng.uniform(0.3, 2) * rise_s, log_uniform(rng, 0.3, 3), 2)
        power += log_uniform(rng, 0.2, 3) * impact
    knots_s = np.arange(0, time_s[-1] + 10, log_uniform(rng, 1.5, 8))
    power *= flutter(rng, time_s, knots_s, rng.uniform(0.1, 0.7))
    gain *= station_gain(rng, grid, station)
    size = 1.3 * scatter(rng, 0.12)
    return to_samples(grid, scattered_waves(rng, grid, grid.shared(power, size, size)) * causal(gain))


def distant_motion(rng: np.random.Generator, grid: Grid, station: Station, depth_km: float) -> np.ndarray:
    """Return the P wave and coda of a large event so far away that its S comes after the record."""
    frequency_hz, time_s = grid.frequency_hz, grid.time_s
    explosion = depth_km < 1
    corner_hz = log_uniform(rng, 1, 5) if explosion else log_uniform(rng, 0.2, 2.5)
    gain = frequency_hz * low_pass(frequency_hz, corner_hz, 2) * wiggle(rng, frequency_hz, 0.1, 0.5)
    # Paths through a shield's lid keep high frequencies that the deeper mantle absorbs.
    t_star_s = log_uniform(rng, 0.04, 0.9)
    gain *= np.exp(-np.pi * t_star_s * frequency_hz ** rng.uniform(0.7, 1))
    width_s = log_uniform(rng, 0.4, 5 if explosion else 15)
    coda_s = log_uniform(rng, 2, 60) * (grid.band_hz / 2) ** -0.3
    power = log_uniform(rng, 0.02, 0.6) * np.exp(-time_s / coda_s) * time_s / (time_s + width_s)
    power += packet(time_s, width_s, 0.7)
    for _ in range(rng.poisson(1.0)):  # branches through the upper mantle
        power += 0.4 * scatter(rng, 0.4) * packet(time_s - rng.uniform(1, 20), width_s)
    # The wave comes up steeply, so the horizontals hold little but what the crust scatters.
    pulse = np.sqrt(0.5 * grid.rate_hz) * scatter(rng, 0.25) * grid.polarisation(rng.uniform(0.2, 0.6), 0)
    size = 0.55 * scatter(rng, 0.12)
    spectrum = scattered_waves(rng, grid, grid.shared(power, size, 0.7 * size)) + pulse
    if (echo_s := 0.3 + depth_km / 3.5) < 5:  # pP
        spectrum *= 1 - rng.uniform(0.2, 0.8) * phasor(-2 * np.pi * echo_s * frequency_hz)
    motion = to_samples(grid, spectrum * causal(gain * station_gain(rng, grid, station)))
    # The wave has no high frequencies, so there any knock near the station stands out.
    if rng.random() < 0.35:
        knocks = _knocks(rng, grid)
        motion += log_uniform(rng, 0.01, 0.4) * np.abs(motion).max() / np.abs(knocks).max() * knocks
    return motion


def _knocks(rng: np.random.Generator, grid: Grid) -> np.ndarray:
    time_s = grid.time_s
    starts_s = rng.uniform(0, 3), *rng.uniform(0, time_s[-1], rng.poisson(2))
    power = sum(scatter(rng, 0.6) * packet(time_s - start, log_uniform(rng, 0.1, 1.5)) for start in starts_s)
    spectrum = scattered_waves(rng, grid, grid.shared(power * np.ones_like(grid.band_hz), 1, 1))
    gain = resonance(grid.frequency_hz, log_uniform(rng, 6, 25), rng.uniform(0.4, 1))
    return to_samples(grid, spectrum * gain)


def glitch_motion(rng: np.random.Generator, grid: Grid) -> np.ndarray:
    """Return a fault of the instrument, on the vertical alone or on every component."""
    return grid.polarisation(*rng.normal(size=2) * rng.integers(2)) * _glitch(rng, grid)


def _glitch(rng: np.random.Generator, grid: Grid) -> np.ndarray:
    """Draw spikes, a step, a calibration signal or a burst of static."""
    time_s = np.arange(grid.length) / grid.rate_hz
    style = rng.integers(7)
    if style == 0:  # spikes
        samples = np.zeros(grid.length)
        places = np.append(0, rng.integers(grid.length, size=rng.geometric(0.3) - 1))
        samples[places] = rng.choice([-1, 1], places.size) * rng.uniform(0.3, 1, places.size)
        return samples
    if style == 1:  # a step, which the sensor forgets
        return np.exp(-time_s / log_uniform(rng, 0.3, 100))
    if style == 2:  # a knock, or a calibration pulse
        pitch_hz = log_uniform(rng, 0.3, 0.3 * grid.rate_hz)
        ringing_s = log_uniform(rng, 0.3, 60) / pitch_hz
        return np.sin(2 * np.pi * pitch_hz * time_s + 0.1) * np.exp(-time_s / ringing_s)
    lasting = time_s < log_uniform(rng, 0.3, 120)
    if style == 3:  # a square wave
        return lasting * np.sign(np.cos(2 * np.pi * log_uniform(rng, 0.1, 5) * time_s))
    if style == 4:  # a sine wave, steady or swept
        first_hz, last_hz = (log_uniform(rng, 0.5, 0.25 * grid.rate_hz) for _ in range(2))
        sweep_hz = np.linspace(first_hz, last_hz if rng.random() < 0.4 else first_hz, grid.length)
        return lasting * np.sin(2 * np.pi * sweep_hz.cumsum() / grid.rate_hz)
    return lasting * rng.standard_normal(grid.length)
