"""The picker's input: energy over noise, by frequency band and time.

The filters are defined in seconds and sampled at the record's own rate, so nothing is resampled.
Energy over noise does not depend on gain, polarity, offset or instrument.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from seisdisc.core.record import Record
from seisdisc.processing.despike import remove_spikes

FRAME_S = 0.2
HISTORY = 3  # frames before its own that a frame's filters reach back to
BEFORE, AFTER = 14, 10  # frames round a candidate onset that go through the fine filters
# The noise level is that of the quietest sixth of all stretches of eight readings.
STRETCH_MEAN = np.full(8, 1 / 8, np.float32)
QUIET_SHARE = 1 / 6
LEVEL_SCALE = 0.3  # keeps the networks' inputs near one
LEVELS_PER_DECADE = LEVEL_SCALE * np.log(100)  # of amplitude
ROUNDING = 1e-16  # energy that float32 leaves of nothing, in samples of size one


@dataclass(frozen=True, eq=False)
class FilterBank:
    """Causal filters, each a centre in hertz and a length in seconds, read ``readings`` times a frame."""

    filters: tuple[tuple[float, float], ...]
    readings: int


COARSE = FilterBank(
    tuple((hz, 0.8) for hz in (1.5, 3, 4.75, 6.75))
    + tuple((hz, 0.5) for hz in (9, 11.75, 14.75, 18))
    + tuple((hz, 0.35) for hz in (22.5, 28.5, 35)),
    readings=1,
)
FINE = FilterBank(
    ((2.5, 0.6), (5, 0.4), (8, 0.3), (11.5, 0.25), (15.5, 0.25), (22, 0.15), (32, 0.15)), readings=8
)


@lru_cache
def frame_length(rate_hz: float) -> int:
    """Samples in a frame. Where this rounds, all times and frequencies stretch with it."""
    return max(1, round(FRAME_S * rate_hz))


def cut_excerpts(starts: Sequence[tuple[Record, int]], frames: int, hop: int) -> np.ndarray:
    """Return a row for each record and first frame: the ``HISTORY``, and then so many ``frames``.

    Rows have no spikes, and are float32 of size one at most, with NaN in gaps. All have frames of ``hop``
    samples. Each segment is mirrored back by the history, so that the filters are settled where it starts.
    """
    raw, lead = np.empty((len(starts), (HISTORY + frames) * hop)), HISTORY * hop
    runs = [
        record.copy_into(row, (first - HISTORY) * hop)
        for row, (record, first) in zip(raw, starts, strict=True)
    ]
    remove_spikes(raw)
    for row, own in zip(raw, runs, strict=True):
        for start, stop in own:
            row[start:stop] -= row[start] if stop - start > lead else np.nan
    largest = np.fmax(np.fmax.reduce(raw, axis=1), -np.fmin.reduce(raw, axis=1))[:, None]
    excerpts = np.empty(raw.shape, np.float32)
    np.multiply(raw, 1 / np.where(largest > 0, largest, 1), out=excerpts, casting="same_kind")
    for excerpt, own in zip(excerpts, runs, strict=True):
        for start, stop in own:
            if stop - start > lead and (mirrored := min(lead, start)):
                excerpt[start - mirrored : start] = -excerpt[start + mirrored : start : -1]
                if start > mirrored:  # however short the gap, no filter may reach across it
                    excerpt[start - mirrored - 1] = np.nan
    return excerpts


def band_levels(excerpts: Sequence[np.ndarray], frames: int, bank: FilterBank) -> np.ndarray:
    """Return log energy over noise, as excerpts by readings by bands. A last band is 1 where there are data.

    Excerpts are as ``cut_excerpts`` gives them, each at its own rate. Bands past the Nyquist frequency
    read zero.
    """
    count, columns = len(excerpts), len(bank.filters) + 1
    parts = np.empty((count, 2, frames, bank.readings * columns), np.float32)
    for samples, out in zip(excerpts, parts, strict=True):
        hop = len(samples) // (HISTORY + frames)
        windows = np.ndarray((frames, (HISTORY + 1) * hop), np.float32, samples, 0, (4 * hop, 4))
        np.matmul(windows.copy(), _kernels(hop, bank), out)
    parts *= parts
    energy = (parts[:, 0] + parts[:, 1]).reshape(count, -1, len(STRETCH_MEAN), columns)

    stretches = STRETCH_MEAN @ energy
    stretches.sort(axis=1)  # those that touch a gap are NaN, and go last
    quiet = 1 + (QUIET_SHARE * (stretches[:, :, -1] == 0).sum(axis=1)).astype(int)
    sums = np.log(stretches[:, : quiet.max()] + ROUNDING).cumsum(axis=1)[np.arange(count), quiet - 1]
    scales = np.exp(sums / -quiet[:, None]).astype(np.float32)
    # NumPy is slow on short rows, so these steps work on a whole stretch at once.
    levels = energy.reshape(count, -1, len(STRETCH_MEAN) * columns)
    levels *= np.tile(scales, len(STRETCH_MEAN))[:, None]
    levels += 1
    np.log(levels, out=levels)
    levels *= LEVEL_SCALE
    levels = levels.reshape(count, -1, columns)
    levels[:, :, -1] += 1
    return np.fmax(levels, np.zeros(levels.shape[1:], np.float32), out=levels)  # NaN becomes zero


@lru_cache(maxsize=32)
def _kernels(hop: int, bank: FilterBank) -> np.ndarray:
    """Return real and imaginary parts, each as taps by (readings x bands, with one empty band)."""
    time_s = np.arange((HISTORY + 1) * hop) * FRAME_S / hop
    centre_hz, length_s = np.array(bank.filters).T[..., None]
    ends_s = FRAME_S * (HISTORY + np.arange(1, bank.readings + 1) / bank.readings)
    lag_s = ends_s[:, None, None] - time_s
    along = np.clip(lag_s / length_s, 0, 1)
    root = (along**1.5 * (1 - along) ** 2.5)[..., None] ** 0.5  # of the taper
    wave = root * np.exp(2j * np.pi * centre_hz * lag_s)[..., None]
    # Blind to any parabola, and so to offsets and to microseism far larger than the event.
    parabolas = np.linalg.qr(root * along[..., None] ** np.arange(3))[0]
    kernels = (root * (wave - parabolas @ (parabolas.mT @ wave)))[..., 0]
    kernels *= (centre_hz <= 0.46 * hop / FRAME_S) / np.linalg.norm(kernels, axis=2, keepdims=True).clip(1e-3)
    kernels = np.pad(kernels, ((0, 0), (0, 1), (0, 0))).reshape(-1, len(time_s)).T
    return np.array([kernels.real, kernels.imag], np.float32, order="C")
