"""Signal-to-noise ratio, dropouts and teleseisms, from the power in the bands."""

import numpy as np

from seisdisc.processing.framing import MAIN_BANDS
from seisdisc.recipes.bands import TINY, BandPower

LOW_SNR = 3.0
LOUDEST_FRAMES = 25
ABOVE_MICROSEISM = slice(2, MAIN_BANDS)


def signal_to_noise(power: BandPower) -> np.ndarray:
    """RMS of the window's loudest 400 samples over the RMS noise, above the microseism's bands."""
    return np.sqrt(loudest_power(power) / total_noise(power))


def has_dropout(power: BandPower) -> np.ndarray:
    """True where a stretch is far quieter than the noise: a gap that someone has drawn a line across."""
    return power.has_noise & (_envelope(power, 8).min(axis=1) < total_noise(power) / 200)


def looks_teleseismic(power: BandPower) -> np.ndarray:
    """True where the lowest bands are still strong at the window's end, and the high ones hold no coda.

    A local event that shakes so long is strong at high frequencies too. The mantle absorbs those.
    """
    frames, noise = power.window.shape[2], power.noise[:, :, None] + TINY
    low = (power.window[:, :3, -frames // 4 :] / noise[:, :3]).mean(axis=(1, 2))
    found = low > 100
    if found.any():
        high = power.window[found, 8:MAIN_BANDS, frames // 8 :] / noise[found, 8:MAIN_BANDS]
        found[found] = np.median(high.mean(axis=1), axis=1) < 5
    return found


def total_noise(power: BandPower) -> np.ndarray:
    return power.noise[:, ABOVE_MICROSEISM].sum(axis=1, dtype=float) + TINY


def loudest_power(power: BandPower) -> np.ndarray:
    return _envelope(power, LOUDEST_FRAMES).max(axis=1)


def _envelope(power: BandPower, frames: int) -> np.ndarray:
    running = power.window[:, ABOVE_MICROSEISM].sum(axis=1).cumsum(axis=1, dtype=float)
    running = np.hstack([np.zeros((len(running), 1)), running])
    return (running[:, frames:] - running[:, :-frames]) / frames
