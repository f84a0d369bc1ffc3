"""The fine structure of the spectrum.

A blast's charges go off one after another, and their delays cut scallops into the spectrum that P, S and
the coda all share. Scattering roughens an earthquake's spectrum too, but differently from one moment
to the next, so that averages out. The sign owes little to the crust, and travels well between regions.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from seisdisc.recipes.bands import BandPower, summed_power
from seisdisc.recipes.recipe import LEAD_SAMPLES

if TYPE_CHECKING:
    from seisdisc.recipes.vectors import DefaultRecipe

SPECTRA = (
    *(f"scallops_{part}" for part in ("all", "p", "early", "late", "quiet", "noise")),
    "support",
    "spectrum",
)
FLOOR = 1e-12


def modulation(power: BandPower, recipe: "DefaultRecipe") -> np.ndarray:
    """Return records by frequency bins by ``SPECTRA`` values, each within 3 of zero.

    They are the scallops of the whole signal, of P, of its earlier and its later half, of the quiet
    frames and of the noise before the onset; how much signal those rest on; and the spectrum itself.
    """
    spectra, live, noise = _short_spectra(power, recipe)
    level = np.log10((spectra * live).sum(axis=1))
    if recipe.removes_tilt:
        tilt = level @ _power_law_fit(recipe)
        level, gain = level - tilt, 10**-tilt
        spectra, noise = spectra * gain[:, None], noise * gain
    else:
        level += 1.5 - level[:, level.shape[1] // 10 :].max(axis=1, keepdims=True)
    smoothing = _smoothing(spectra.shape[2], recipe.trend_bins)
    trend = np.exp(np.log(spectra) @ smoothing) / 0.56  # a geometric mean, as for the bands' noise
    noise_trend = np.exp(np.log(noise) @ smoothing) * 1.25
    scallops = np.log(spectra / trend + 0.1) + 0.3

    # A bin counts for as long as it stands above the noise, so the coda has as much say as the peak.
    above = np.maximum(1 - noise_trend[:, None] / trend, 0) ** 2
    weight = above * live
    gathered = np.tri(weight.shape[1], dtype=np.float32) @ weight  # a running sum, but faster
    support = gathered[:, -1]
    earlier = weight * (gathered <= support[:, None] / 2)

    def mean(weights: np.ndarray) -> np.ndarray:
        return np.einsum("rtf,rtf->rf", weights, scallops[:, : weights.shape[1]]) / (weights.sum(axis=1) + 1)

    parts = (weight, weight[:, : recipe.p_frames], earlier, weight - earlier, (1 - above) ** 2 * live)
    channels = [2.5 * mean(part) for part in parts]
    channels += [np.log(noise / noise_trend) * power.has_noise[:, None], np.log(support + 1) - 2, level]
    return np.stack(channels, axis=2).clip(-3, 3)


def _short_spectra(power: BandPower, recipe: "DefaultRecipe") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window's power by frame and bin, which frames the record reaches, and the noise by bin."""
    length = round(recipe.spectrum_bins * recipe.rate_hz / recipe.bands_hz[-1])
    frame, hop = round(recipe.spectrum_frame * length), round(recipe.spectrum_hop * length)
    before = np.arange(LEAD_SAMPLES - frame, -1, -hop)
    during = np.arange(recipe.window_start - frame // 3, recipe.cut_samples - frame, hop)
    frames = np.zeros((*power.steps.shape[:2], len(before) + len(during), length), np.float32)
    taper = np.hanning(frame).astype(np.float32)
    for place, start in enumerate((*before, *during)):
        np.multiply(power.steps[..., start : start + frame], taper, out=frames[:, :, place, :frame])
    bins = np.arange(recipe.lowest_bin, recipe.spectrum_bins + 1)
    parts = np.fft.rfft(frames, norm="forward")[..., bins[0] : bins[-1] + 1]
    undo_differences = (length / (2 * np.sin(np.pi * bins / length))).astype(np.float32) ** 2
    spectra = summed_power(parts) * undo_differences
    spectra = spectra / (spectra.mean(axis=(1, 2), keepdims=True) + FLOOR**2) + FLOOR

    live = (during + 0.75 * frame <= power.stop[:, None])[..., None].astype(np.float32)
    live[:, 0] = 1  # at a very low rate, a short record ends within its first frame
    heard = (before >= power.first[:, None] + recipe.taper_samples // 3).astype(np.float32)
    heard[:, 0] = power.has_noise
    noise = np.einsum("rt,rtf->rf", heard, spectra[:, : len(before)])
    noise /= np.maximum(heard.sum(axis=1, keepdims=True), 1)
    spectra = spectra[:, len(before) :]
    for index in np.flatnonzero(~power.has_noise):
        noise[index] = 3 * np.quantile(spectra[index, live[index, :, 0] > 0], 0.1, axis=0)
    return spectra, live, noise


@lru_cache
def _power_law_fit(recipe: "DefaultRecipe") -> np.ndarray:
    """A matrix that fits a power of frequency to a log spectrum, in the band where most signals are.

    Displacement, velocity and acceleration differ by such a power, so without it they look alike.
    """
    share = recipe.bins_hz / recipe.needed_hz
    line = np.stack([np.ones_like(share), np.log(share)], axis=1)
    weights = ((share > 0.09) & (share <= 0.75)) / np.sqrt(share)
    return (line @ np.linalg.pinv(line * weights[:, None]) * weights).T.astype(np.float32)


@lru_cache
def _smoothing(bins: int, width: int) -> np.ndarray:
    bell = np.exp(-0.5 * (np.subtract.outer(np.arange(bins), np.arange(bins)) / width) ** 2)
    return (bell / bell.sum(axis=0)).astype(np.float32)
