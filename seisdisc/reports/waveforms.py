"""Waveforms and spectra made ready for drawing, in every plot, page and screen."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.core.record import Record
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.recipe import Recipe

CORNERS_HZ = ((1.0, None), (3.0, None), (8.0, None), (1.0, 6.0), (3.0, 14.0))
COLOURS = {EARTHQUAKE: "#1f5fa8", EXPLOSION: "#c2410c", "P": "#15803d", "S": "#7e22ce", "Rg": "#b45309"}
CLEAR_CONTRAST = 5.0
WORTHWHILE_GAIN = 1.4
LONGEST_SHOWN_S = 600.0


@dataclass(frozen=True, slots=True)
class Filter:
    """Butterworth's four-pole high-pass and two-pole low-pass. It is causal, so no energy precedes P."""

    low_hz: float | None = None
    high_hz: float | None = None

    @property
    def name(self) -> str:
        if self.low_hz is None:
            return "unfiltered"
        if self.high_hz is None:
            return f"high-pass {self.low_hz:.2g} Hz"
        return f"band-pass {self.low_hz:.2g}-{self.high_hz:.2g} Hz"

    def __call__(self, samples: np.ndarray, rate_hz: float, every: int = 1) -> np.ndarray:
        """Return the filtered samples, at a rate that is ``every`` times lower. Gaps stay NaN."""
        missing = np.isnan(samples)
        if self.low_hz is None:
            return (samples if missing.all() else samples - np.median(samples[~missing]))[::every]
        # Starting in the middle of a microseism's swing would ring louder than a small event.
        lead = min(round(3 * rate_hz / self.low_hz), len(samples) - 1) // every * every
        kept = _fast_length((lead + len(samples) + 5 * rate_hz / self.low_hz) / every)
        # Filtering the steps between samples, and summing them again, keeps a gap from ringing.
        steps = np.zeros(kept * every, np.float32)
        np.subtract(samples[1:], samples[:-1], out=steps[lead + 1 : lead + len(samples)])
        steps[np.isnan(steps)] = 0
        steps[:lead] = steps[2 * lead : lead : -1]
        gain = _gain_on_steps(self.low_hz / rate_hz, self.high_hz and self.high_hz / rate_hz, len(steps))
        # The shorter inverse transform leaves out what the lower rate cannot hold.
        passed = np.fft.irfft(np.fft.rfft(steps, norm="forward") * gain, kept)[lead // every :]
        return np.where(missing[::every], np.nan, passed[: len(missing[::every])] * kept)


def _fast_length(least: float) -> int:
    """Return a length that the FFT is quick at: 4 to 8 times a power of two."""
    unit = 2 ** max(math.floor(math.log2(least)) - 2, 1)
    return unit * math.ceil(least / unit)


@lru_cache(32)
def _gain_on_steps(low: float, high: float | None, length: int) -> np.ndarray:
    """Return the gain for corners in cycles a sample. Importing SciPy would double the picker's start-up."""
    angle = np.pi * np.fft.rfftfreq(length)[1:]
    s = 1j * np.tan(angle) / np.tan(np.pi * low)
    gain = s**4 / ((s * s + 0.76537 * s + 1) * (s * s + 1.84776 * s + 1)) / (1 - np.exp(-2j * angle))
    if high:
        s = 1j * np.tan(angle) / np.tan(np.pi * high)
        gain /= s * s + np.sqrt(2) * s + 1
    return np.append(0, gain).astype(np.complex64)


def filters_for(rate_hz: float) -> list[Filter]:
    """Return the filters from the gentlest on, with none at the end. Corners are lower below 40 Hz."""
    scale = min(rate_hz / 40, 1.0)
    return [*(Filter(low * scale, high and high * scale) for low, high in CORNERS_HZ), Filter()]


def clearest_filter(record: Record, around_s: float) -> int:
    """Return the number of the gentlest filter under which the event stands out about as well as it can."""
    step = 2 * max(round(record.rate_hz), 40)
    first = max(round(around_s * record.rate_hz) - 8 * step, 0)
    stop = min(first + 20 * step, record.length)
    best, best_contrast = 0, 0.0
    for number, candidate in enumerate(filters_for(record.rate_hz)[:-1] if stop - first >= step else []):
        passed = candidate(record.between(first, stop), record.rate_hz)
        levels = passed[: len(passed) // step * step].reshape(-1, step).std(axis=1)
        if not len(levels := levels[levels > 0]):
            break
        quiet, loud = np.percentile(levels, (25, 92))
        if (contrast := loud / quiet - 1) > WORTHWHILE_GAIN * best_contrast:
            best, best_contrast = number, contrast
        if best_contrast > CLEAR_CONTRAST:
            break
    return best


def shown_span(record: Record, onset_s: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return times and high-passed samples: of a long record, only the ten minutes round the onset."""
    longest = round(LONGEST_SHOWN_S * record.rate_hz)
    first = int(np.clip((onset_s or 0) * record.rate_hz - longest // 4, 0, max(record.length - longest, 0)))
    stop = min(first + longest, record.length)
    samples = filters_for(record.rate_hz)[0](record.between(first, stop), record.rate_hz)
    return np.arange(first, stop) / record.rate_hz, samples


def peak(samples: np.ndarray) -> float:
    """Return the largest amplitude, or 1 if there is none to divide by."""
    return float(np.fmax.reduce(np.abs(samples), axis=None, initial=0)) or 1.0


def thinned(time_s: np.ndarray, samples: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep only the least and the greatest sample of each column of a plot, so that no spike is lost.

    >>> thinned(np.arange(6), np.array([0, 5, 1, 2, -3, 1]), 2)
    (array([0, 0, 3, 3]), array([ 0,  5, -3,  2]))
    """
    if len(samples) <= 2 * columns:
        return time_s, samples
    starts = np.arange(columns) * len(samples) // columns
    extremes = np.fmin.reduceat(samples, starts), np.fmax.reduceat(samples, starts)
    return np.repeat(time_s[starts], 2), np.column_stack(extremes).ravel()


def spectrum(samples: np.ndarray, rate_hz: float, size: int = 256) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies and the mean amplitude spectrum of frames of ``size``, or NaN if there is none."""
    samples = samples[~np.isnan(samples)]
    enough = samples if len(samples) >= size else np.full(size, np.nan)
    frames = np.lib.stride_tricks.sliding_window_view(enough, size)[:: size // 4]
    power = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(size))) ** 2
    return np.fft.rfftfreq(size, 1 / rate_hz)[1:], np.sqrt(power.mean(axis=0)[1:])


def spectra(window: np.ndarray, recipe: Recipe) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return frequencies, and the spectra of the model's window and of the noise before it."""
    noise = spectrum(window[:LEAD_SAMPLES], recipe.rate_hz)[1]
    return *spectrum(window[recipe.window_start :], recipe.rate_hz), noise
