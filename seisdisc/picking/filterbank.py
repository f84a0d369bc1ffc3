"""The picker's input: energy over noise, by frequency band and time, on the vertical and the horizontals.

The filters are defined in seconds and sampled at the record's own rate, so nothing is resampled.
Energy over noise does not depend on gain, polarity, offset or instrument.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from seisdisc.core.arrays import unfolded
from seisdisc.core.grouping import even_parts
from seisdisc.core.record import Record
from seisdisc.processing.despike import remove_spikes

FRAME_S = 0.2
HISTORY = 3  # frames before its own that a frame's filters reach back to
BEFORE, AFTER = 10, 6  # frames round a candidate onset that go through the fine filters
# The noise level is that of the quietest sixth of all stretches of eight readings.
STRETCH_MEAN = np.full(8, 1 / 8, np.float32)
QUIET_SHARE = 1 / 6
LEVEL_SCALE = 0.3  # keeps the networks' inputs near one
LEVELS_PER_DECADE = LEVEL_SCALE * np.log(100)  # of amplitude
FRAMES_AT_ONCE = 512  # whose samples still fit the processor's cache
ROUNDING = 1e-16  # energy that float32 leaves of nothing, in samples of size one


@dataclass(frozen=True, eq=False)
class FilterBank:
    """Causal filters, each a centre in hertz and a length in seconds, read ``readings`` times a frame."""

    filters: tuple[tuple[float, float], ...]
    readings: int


COARSE = FilterBank(
    tuple((hz, 0.8) for hz in (1.5, 3, 4.75, 6.75))
    + tuple((hz, 0.5) for hz in (9, 11.75, 14.75, 18))
    + ((22.5, 0.35), (29, 0.3), (38, 0.25)),
    readings=1,
)
VERTICAL_BANDS = len(COARSE.filters)
FINE = FilterBank(
    ((2.5, 0.6), (5, 0.4), (8, 0.3), (11.5, 0.25), (15.5, 0.25), (22, 0.15), (32, 0.15)), readings=8
)


@lru_cache
def frame_length(rate_hz: float) -> int:
    """Samples in a frame. Where this rounds, all times and frequencies stretch with it."""
    return max(1, round(FRAME_S * rate_hz))


def station_levels(starts: Sequence[tuple[Record, int]], frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the verticals' excerpts, and the coarse levels of the vertical beside the horizontals' mean.

    Each start is a record and its first frame. All the records must have frames of one length.
    """
    count, hop = len(starts), frame_length(starts[0][0].rate_hz)
    channels, owners, pairs = [(record, (first - HISTORY) * hop) for record, first in starts], [], []
    for place, (record, first) in enumerate(channels[:count]):
        if usable := [each for each in record.horizontals if each.rate_hz == record.rate_hz]:
            owners.append(place)
            pairs.append((len(channels), len(channels) + len(usable) - 1))
            channels += [(each, first - round(each.offset_s * each.rate_hz)) for each in usable]
    excerpts = cut_excerpts(channels, frames, hop)
    energy = energy_over_noise(excerpts, frames, COARSE)
    levels = np.zeros((count, frames, 2, energy.shape[2]), np.float32)
    levels[:, :, 0] = as_levels(energy[:count])
    if owners:
        one, other = energy[np.transpose(pairs)]
        levels[owners, :, 1] = as_levels((np.fmin(one, other) + np.fmax(one, other)) / 2)  # ignores one NaN
    return excerpts[:count], levels.reshape(count, frames, -1)


def cut_excerpts(starts: Sequence[tuple[Record, int]], frames: int, hop: int) -> np.ndarray:
    """Return a row for each channel and first sample: the ``HISTORY``, and then so many ``frames``.

    Rows have no spikes, and are float32 of size one at most, with NaN in gaps and on a dead channel. Each
    segment is mirrored back by the history, so that the filters are settled where it starts.
    """
    raw, lead = np.empty((len(starts), (HISTORY + frames) * hop)), HISTORY * hop
    runs = [record.copy_into(row, first) for row, (record, first) in zip(raw, starts, strict=True)]
    remove_spikes(raw)
    for row, row_runs in zip(raw, runs, strict=True):
        for start, stop in row_runs:
            row[start:stop] -= row[start] if stop - start > lead else np.nan
    largest = np.fmax(np.fmax.reduce(raw, axis=1), -np.fmin.reduce(raw, axis=1))[:, None]
    excerpts = np.empty(raw.shape, np.float32)
    np.multiply(raw, 1 / np.where(largest > 0, largest, np.nan), out=excerpts, casting="same_kind")
    for excerpt, row_runs in zip(excerpts, runs, strict=True):
        for start, stop in row_runs:
            if stop - start > lead and (mirrored := min(lead, start)):
                excerpt[start - mirrored : start] = -excerpt[start + mirrored : start : -1]
                if start > mirrored:  # however short the gap, no filter may reach across it
                    excerpt[start - mirrored - 1] = np.nan
    return excerpts


def energy_over_noise(excerpts: np.ndarray, frames: int, bank: FilterBank) -> np.ndarray:
    """Return an array of excerpts by readings by bands, which is NaN in gaps.

    Excerpts are as ``cut_excerpts`` gives them. Bands past the Nyquist frequency read zero, and so does one
    more band after the last.
    """
    count, hop, columns = len(excerpts), excerpts.shape[1] // (HISTORY + frames), len(bank.filters) + 1
    parts = np.empty((count, 2, frames, bank.readings * columns), np.float32)
    for some in even_parts(count, max(FRAMES_AT_ONCE // frames, 1)):
        np.matmul(unfolded(excerpts[some, None], (HISTORY + 1) * hop, hop), _kernels(hop, bank), parts[some])
    parts *= parts
    energy = (parts[:, 0] + parts[:, 1]).reshape(count, -1, len(STRETCH_MEAN), columns)

    stretches = STRETCH_MEAN @ energy
    stretches.sort(axis=1)  # those that touch a gap are NaN, and go last
    quiet = 1 + (QUIET_SHARE * (stretches[:, :, -1] == 0).sum(axis=1)).astype(int)
    sums = np.log(stretches[:, : quiet.max()] + ROUNDING).cumsum(axis=1)[np.arange(count), quiet - 1]
    scales = np.exp(sums / -quiet[:, None]).astype(np.float32)
    # NumPy is slow on short rows, so this step works on a whole stretch at once.
    ratios = energy.reshape(count, -1, len(STRETCH_MEAN) * columns)
    ratios *= np.tile(scales, len(STRETCH_MEAN))[:, None]
    return ratios.reshape(count, -1, columns)


def as_levels(energy: np.ndarray) -> np.ndarray:
    """Turn energy over noise into its logarithm, in place. The last band becomes 1, and gaps become 0."""
    energy += 1
    np.log(energy, out=energy)
    energy *= LEVEL_SCALE
    energy[:, :, -1] += 1
    return np.fmax(energy, np.zeros(energy.shape[1:], np.float32), out=energy)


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
