"""Detecting P waves in a search window, to the nearest frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seisdisc.core.arrays import unfolded
from seisdisc.core.grouping import in_stacks
from seisdisc.core.record import Record
from seisdisc.picking.filterbank import (
    AFTER,
    BEFORE,
    COARSE,
    HISTORY,
    LEVELS_PER_DECADE,
    band_levels,
    cut_excerpts,
    frame_length,
)
from seisdisc.picking.network import STEP_MULTIPLE, scores
from seisdisc.processing.clip import STACK_SAMPLES

CONTEXT, LEAST_CONTEXT = 52, 19  # frames that the network sees on either side of a window
FEWEST_FRAMES = 128  # of a window with its context
LOG_ODDS = -5.0  # the prior of an onset in a frame
LEAD = 3  # frames of noise before an onset, without which it is only the edge of the data
NEARBY = np.interp(np.abs(np.arange(-15, 16)), [0, 2, 15], [1, 0.98, 0.5]).astype(np.float32)
APART = 6  # frames within which two peaks are one
STACK_FRAMES = 16384  # that are searched at once, which bounds the memory

# Thresholds for a detection's score.
CLEAR, CREDIBLE = 0.9, 0.7  # enough to be taken at once, and enough to be picked
CLEAR_IF_EXPECTED, CREDIBLE_IF_EXPECTED = 0.35, 0.06
WEAK = 0.1  # the least probability that the shaking after it can make credible
CONFIRMING = 100  # frames that must follow such a detection


class SearchWindow(NamedTuple):
    """The ``frames`` to search, within the ``span`` in which P can arrive. P may be ``expected`` there.

    If it is not, a detection needs a score of ``threshold``.
    """

    record: Record
    frames: range
    span: range
    expected: bool = False
    threshold: float = CREDIBLE


class Detection(NamedTuple):
    """A ``frame`` of the record, and the ``probability`` of a P within a second or two of it.

    Where P is not expected, the ``score`` also counts the shaking that follows.
    ``samples`` and each frame's ``probabilities`` cover the frames from ``BEFORE`` it to ``AFTER`` it,
    and the bands' ``levels`` the 10 s after it.
    """

    window: SearchWindow
    frame: int
    probability: float
    score: float
    samples: np.ndarray
    probabilities: np.ndarray
    levels: np.ndarray

    @property
    def time_s(self) -> float:
        rate_hz = self.window.record.rate_hz
        return (self.frame + 0.5) * frame_length(rate_hz) / rate_hz

    def size(self, frames: int = CONTEXT) -> float:
        """Return log10 of the largest amplitude over noise in the next ``frames``, in the five best bands."""
        levels = self.levels[: max(frames, 3), :-1]
        peaks = (levels[:-2] + levels[1:-1] + levels[2:]).max(axis=0) / 3
        return float(np.sort(peaks)[-5:].mean()) / LEVELS_PER_DECADE


def frames_between(record: Record, first_s: float, last_s: float) -> range:
    """Return the record's frames between two times."""
    hop = frame_length(record.rate_hz)
    return range(
        max(int(first_s * record.rate_hz / hop), 0), int(min(last_s * record.rate_hz, record.length) / hop)
    )


def detect_between(stretches: Sequence[tuple[Record, float, float]]) -> list[list[Detection]]:
    """Return even the weak detections of each record, between two times."""
    spans = [frames_between(*stretch) for stretch in stretches]
    return detect(
        [SearchWindow(each[0], span, span, True) for each, span in zip(stretches, spans, strict=True)]
    )


def detect(windows: Sequence[SearchWindow]) -> list[list[Detection]]:
    """Return each window's credible detections, from first to last."""
    return in_stacks(
        [(window, _with_context(window)) for window in windows],
        lambda pair: len(pair[1]),
        lambda length: STACK_FRAMES // max(length, 1),
        _detect_alike,
    )


def _with_context(window: SearchWindow) -> range:
    if not window.frames:
        return window.frames
    # Where P is expected, a short context picks as well as a long one.
    context = max(LEAST_CONTEXT, (FEWEST_FRAMES - len(window.frames)) // 2) if window.expected else CONTEXT
    first = max(window.frames.start - context, -BEFORE)
    last = window.record.length // frame_length(window.record.rate_hz)
    stop = min(window.frames.stop + context, last + AFTER)
    return range(first, stop + (first - stop) % STEP_MULTIPLE)


def _detect_alike(alike: Sequence[tuple[SearchWindow, range]], length: int) -> list[list[Detection]]:
    """Return the detections of windows that, with their context, are ``length`` frames long."""
    found: list[list[Detection]] = [[] for _ in alike]
    if not length:
        return found
    windows, firsts = [window for window, _ in alike], [context.start for _, context in alike]
    excerpts = in_stacks(
        [(window.record, context.start) for window, context in alike],
        lambda start: frame_length(start[0].rate_hz),
        lambda hop: STACK_SAMPLES // (hop * length),
        lambda starts, hop: cut_excerpts(starts, length, hop),
    )
    levels = band_levels(excerpts, length, COARSE)
    present = levels[:, :, -1]
    probabilities = present / (1 + np.exp(np.minimum(-LOG_ODDS - scores("coarse", levels), 50)))
    probabilities[:, LEAD:] *= present[:, :-LEAD]
    for row, window, first in zip(probabilities, windows, firsts, strict=True):
        row[: max(window.span.start - first, 0)] = row[window.span.stop - first :] = 0

    for place, frame, probability in _peaks(probabilities):
        window, first = windows[place], firsts[place]
        # A peak just after a window counts too, since the next window may miss it.
        if not window.frames.start <= first + frame < min(window.frames.stop + APART, first + length - AFTER):
            continue
        hop = frame_length(window.record.rate_hz)
        samples = excerpts[place][(frame - BEFORE) * hop : (frame + AFTER + HISTORY) * hop]
        score = probability
        if not window.expected and probability < CLEAR:
            if probability < WEAK or first + frame + CONFIRMING > window.record.length // hop:
                continue
            # The cap stops a flicker just before a large event from passing for its onset.
            score += max(
                min(0.5 * _lasting_rise(levels[place], frame), 0.45), 0.6 * _high_frequency_rise(samples)
            )
        if window.expected or score >= window.threshold:
            around, after = (
                probabilities[place, frame - BEFORE : frame + AFTER],
                levels[place, frame : frame + CONTEXT],
            )
            found[place].append(Detection(window, first + frame, probability, score, samples, around, after))
    return found


def _peaks(probabilities: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Return the row, frame and height of each peak in the probability of a P nearby."""
    count, length = probabilities.shape
    padded = np.zeros((count, length + len(NEARBY) - 1), np.float32)
    padded[:, len(NEARBY) // 2 :][:, :length] = probabilities
    nearby = unfolded(padded, len(NEARBY), 1) @ NEARBY
    inner = nearby[:, 1:-1]
    tops = (inner >= CREDIBLE_IF_EXPECTED) & (inner > nearby[:, :-2]) & (inner >= nearby[:, 2:])
    rows, frames = np.divmod(np.flatnonzero(tops), length - 2)
    around = nearby[rows[:, None], (frames[:, None] + np.arange(1 - APART, APART + 2)).clip(0, length - 1)]
    highest = around[:, APART] == around.max(axis=1)
    return zip(
        rows[highest].tolist(), (frames[highest] + 1).tolist(), around[highest, APART].tolist(), strict=True
    )


def _lasting_rise(levels: np.ndarray, frame: int) -> float:
    """Return the rise from 10 s before a frame to 15 s after, in the five bands that rise most."""
    before, after = levels[max(frame - 50, 0) : frame].sum(axis=0), levels[frame : frame + 75].sum(axis=0)
    rises = after / max(after[-1], 1) - before / max(before[-1], 1)
    return float(np.sort(rises[:-1])[-5:].mean())


def _high_frequency_rise(samples: np.ndarray) -> float:
    """Return the decades by which the highest frequencies rise for the first 1.6 s.

    A tiny event nearby is soon over, and has most of its energy above the bands.
    """
    frames = np.abs(np.diff(samples, 2, prepend=samples[:2])).reshape(HISTORY + BEFORE + AFTER, -1)
    onset = HISTORY + BEFORE
    before, after = _median(frames[HISTORY : onset - 3]), _median(frames[onset : onset + 8])
    return float(np.log10(after / before)) if after > before > 0 else 0.0  # a gap gives NaN, and so 0


def _median(values: np.ndarray) -> float:
    """``np.median`` takes five times as long on so few values, and imports masked arrays."""
    ordered = np.sort(values, axis=None)
    return float(ordered[-1 if np.isnan(ordered[-1]) else len(ordered) // 2])
