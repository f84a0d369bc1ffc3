"""What people and machines do near a station: thumps, footsteps, vehicles and motors."""

import numpy as np

from seisdisc.simulation.synthesis import (
    causal,
    flutter,
    log_uniform,
    make_grid,
    resonance,
    to_samples,
    white_spectrum,
    wiggle,
)

DURATION_S = 40.0


def simulate_disturbance(rng: np.random.Generator, rate_hz: float) -> np.ndarray:
    """Draw ``DURATION_S`` of one disturbance on three components, of which the vertical peaks at one.

    >>> simulate_disturbance(np.random.default_rng(0), 100.0).shape
    (3, 4000)
    """
    grid = make_grid(round(DURATION_S * rate_hz), rate_hz, horizontals=True)
    time_s, frequency_hz = np.arange(grid.length) / rate_hz, grid.frequency_hz
    style = rng.choice(["thumps", "steps", "vehicle", "motor"], p=[0.35, 0.15, 0.38, 0.12])
    pitch_hz = log_uniform(rng, 2 if style in ("vehicle", "motor") else 4, 45)
    octaves = log_uniform(rng, 0.15, 1.3)
    if style == "thumps":
        envelope = _thumps(rng, time_s, np.append(1, rng.uniform(1, 12, rng.geometric(0.55) - 1)), 0.5)
    elif style == "steps":
        beats_s = 1 + np.cumsum(log_uniform(rng, 0.3, 2) * rng.normal(1, 0.1, 40).clip(0.5))
        envelope = _thumps(rng, time_s, beats_s[: rng.integers(3, 40)], 0.2)
        envelope *= _passing(rng, time_s) if rng.random() < 0.6 else 1
    elif style == "vehicle":
        envelope = _passing(rng, time_s)
        # Each axle may strike a joint or a pothole.
        bumps_s = time_s[envelope.argmax()] + rng.normal(0, 1.5, rng.poisson(1.5))
        envelope *= 1 + log_uniform(rng, 0.5, 5) * _thumps(rng, time_s, bumps_s, 0.4)
    else:
        envelope = np.clip((time_s - 1) / log_uniform(rng, 0.02, 2), 0, 1)
        envelope *= np.clip((log_uniform(rng, 2.5, DURATION_S - 1) - time_s) / rng.uniform(0.1, 1), 0, 1)
        octaves *= rng.choice([0.05, 1])
    gain = resonance(frequency_hz, min(pitch_hz, 0.45 * rate_hz), octaves) + 0.003
    gain *= wiggle(rng, frequency_hz, 0.2, 0.4)
    forces = to_samples(grid, white_spectrum(rng, grid)) * envelope
    motion = to_samples(grid, np.fft.rfft(forces, grid.fft_length) * causal(gain))
    size = log_uniform(rng, 0.4, 2.5)
    return motion * grid.polarisation(size, size * log_uniform(rng, 0.6, 1.6)) / np.abs(motion[0]).max()


def _thumps(
    rng: np.random.Generator, time_s: np.ndarray, starts_s: np.ndarray, longest_s: float
) -> np.ndarray:
    """Return the envelope of blows that each die away within ``longest_s``."""
    blows = np.zeros(len(time_s))
    blows[np.searchsorted(time_s[:-1], starts_s)] = 10 ** rng.normal(0, 0.2, len(starts_s))
    return np.convolve(blows, np.exp(-time_s[time_s < 4] / log_uniform(rng, 0.02, longest_s)))[: len(time_s)]


def _passing(rng: np.random.Generator, time_s: np.ndarray) -> np.ndarray:
    """Return the envelope of something that comes nearer and goes away."""
    offsets = (time_s - DURATION_S / 2) / log_uniform(rng, 0.5, 7)
    knots_s = np.arange(0, DURATION_S + 2, log_uniform(rng, 0.3, 2))
    envelope = (1 + offsets**2) ** -rng.uniform(0.7, 3)
    envelope *= flutter(rng, time_s, knots_s, rng.uniform(0.05, 0.4))
    return envelope * np.sin(np.pi * time_s / DURATION_S)
