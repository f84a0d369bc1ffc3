"""The fine structure of the spectrum.

A blast's charges go off one after another, and their delays cut scallops into the spectrum that P, S and
the coda all share. Scattering roughens an earthquake's spectrum too, but differently from one moment
to the next, so that averages out. The sign owes little to the crust, and travels well between regions.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seisdisc.core.arrays import rectified
from seisdisc.core.grouping import even_parts
from seisdisc.processing.framing import LEAD_SAMPLES, Framing
from seisdisc.recipes.bands import BandPower, summed_power

SPECTRA = (
    *(f"scallops_{part}" for part in ("all", "p", "early", "late", "quiet", "noise")),
    "support",
    "spectrum",
)
FLOOR = 1e-12
FFT_RECORDS = 16  # whose frames still fit the processor's cache


@dataclass(frozen=True, kw_only=True)
class SpectrumFraming(Framing):
    """The frames and bins of the fine spectrum."""

    spectrum_bins: int = 80
    """Of the fine spectrum, up to the last band's edge: 0.2 Hz apart at 100 Hz."""
    lowest_bin: int = 3
    spectrum_frame: float = 0.64
    spectrum_hop: float = 0.25
    """Both as shares of the inverse of the bins' spacing: frames of 3.2 s every 1.25 s."""
    p_frames: int = 3
    trend_bins: int = 10
    removes_tilt: ClassVar[bool] = False

    @cached_property
    def bins_hz(self) -> np.ndarray:
        return np.linspace(0, self.bands_hz[-1], self.spectrum_bins + 1)[self.lowest_bin :]


def modulation(power: BandPower, recipe: SpectrumFraming) -> np.ndarray:
    """Return records by frequency bins by ``SPECTRA`` values, each within 3 of zero.

    They are the scallops of the whole signal, of P, of its earlier and its later half, of the quiet
    frames and of the noise before the onset; how much signal those rest on; and the spectrum itself.
    """
    spectra, live, noise = _short_spectra(power, recipe)
    level = np.log10((live[:, None] @ spectra)[:, 0])
    if recipe.removes_tilt:
        tilt = level @ _power_law_fit(recipe)
        level, gain = level - tilt, np.exp(-math.log(10) * tilt)
        spectra *= gain[:, None]
        noise *= gain
    else:
        level += 1.5 - level[:, level.shape[1] // 10 :].max(axis=1, keepdims=True)
    # Arrays of records by frames by bins are large, so they are changed in place.
    smoothing = _smoothing(spectra.shape[2], recipe.trend_bins)
    trend = np.exp(np.log(spectra) @ smoothing)
    trend /= 0.56  # a geometric mean, as for the bands' noise
    noise_trend = np.exp(np.log(noise) @ smoothing) * 1.25
    scallops = np.divide(spectra, trend, out=spectra)
    scallops += 0.1
    np.log(scallops, out=scallops)

    # A bin counts for as long as it stands above the noise, so the coda has as much say as the peak.
    above = np.divide(noise_trend[:, None], trend, out=trend)
    above = np.square(rectified(np.subtract(1, above, out=above)), out=above)
    quiet = np.square(1 - above)
    for record in np.flatnonzero(live[:, -1] == 0):
        above[record, live[record] == 0] = quiet[record, live[record] == 0] = 0
    gathered = np.tri(above.shape[1], dtype=np.float32) @ above  # a running sum, but faster
    support = gathered[:, -1]

    def sums(weights: np.ndarray) -> np.ndarray:
        frames = weights.shape[1]
        total = np.ones(frames, np.float32) @ weights
        return np.array([np.einsum("rtf,rtf->rf", weights, scallops[:, :frames]) + 0.3 * total, total])

    whole, earlier = sums(above), sums(above * (gathered <= support[:, None] / 2))
    parts = (whole, sums(above[:, : recipe.p_frames]), earlier, whole - earlier, sums(quiet))
    channels = [2.5 * weighted / (total + 1) for weighted, total in parts]
    channels += [np.log(noise / noise_trend) * power.has_noise[:, None], np.log(support + 1) - 2, level]
    return np.array(channels).clip(-3, 3).transpose(1, 2, 0)


def _short_spectra(power: BandPower, recipe: SpectrumFraming) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window's power by frame and bin, which frames the record reaches, and the noise by bin."""
    length = round(recipe.spectrum_bins * recipe.rate_hz / recipe.bands_hz[-1])
    frame, hop = round(recipe.spectrum_frame * length), round(recipe.spectrum_hop * length)
    before = np.arange(LEAD_SAMPLES - frame, -1, -hop)
    during = np.arange(recipe.window_start - frame // 3, recipe.cut_samples - frame, hop)
    bins, starts = np.arange(recipe.lowest_bin, recipe.spectrum_bins + 1), np.concatenate([before, during])
    spectra = np.empty((len(power.steps), len(starts), len(bins)), np.float32)
    stretches, taper = sliding_window_view(power.steps, frame, axis=2), np.hanning(frame).astype(np.float32)
    frames = np.zeros((FFT_RECORDS, power.steps.shape[1], len(starts), length), np.float32)
    for part in even_parts(len(spectra), FFT_RECORDS):
        batch = frames[: part.stop - part.start]
        np.multiply(stretches[part, :, starts], taper, out=batch[..., :frame])
        spectra[part] = summed_power(np.fft.rfft(batch, norm="forward")[..., bins[0] : bins[-1] + 1])
    spectra *= (length / (2 * np.sin(np.pi * bins / length))).astype(
        np.float32
    ) ** 2  # undoes the differences
    spectra /= spectra.mean(axis=(1, 2), keepdims=True) + FLOOR**2
    spectra += max(FLOOR, recipe.least_power)

    live = (during + 0.75 * frame <= power.stop[:, None]).astype(np.float32)
    live[:, 0] = 1  # at a very low rate, a short record ends within its first frame
    heard = (before >= power.first[:, None] + recipe.taper_samples // 3).astype(np.float32)
    heard[:, 0] = power.has_noise
    noise = (heard[:, None] @ spectra[:, : len(before)])[:, 0]
    noise /= np.maximum(heard.sum(axis=1, keepdims=True), 1)
    spectra = spectra[:, len(before) :]
    for index in np.flatnonzero(~power.has_noise):
        noise[index] = 3 * np.quantile(spectra[index, live[index] > 0], 0.1, axis=0)
    return spectra, live, noise


@lru_cache
def _power_law_fit(recipe: SpectrumFraming) -> np.ndarray:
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
