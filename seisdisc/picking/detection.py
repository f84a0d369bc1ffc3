"""Detecting P and S waves in a search window."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seisdisc.core.grouping import in_stacks
from seisdisc.core.record import Record
from seisdisc.picking.filterbank import (
    AFTER,
    BEFORE,
    FRAME_S,
    HISTORY,
    LEVELS_PER_DECADE,
    VERTICAL_BANDS,
    frame_length,
    station_levels,
)
from seisdisc.picking.network import LOG_ODDS, STEP_MULTIPLE, scores
from seisdisc.processing.clip import STACK_SAMPLES

PHASES = "PS"  # in the order of the network's outputs
CONTEXT, LEAST_CONTEXT = 52, 19  # frames that the network sees on either side of a window
FEWEST_FRAMES = 128  # of a window with its context
LEAD = 3  # frames of noise before an onset, without which it is only the edge of the data
APART = 6  # frames within which two peaks are one

# Thresholds for a detection's probability.
CLEAR, CREDIBLE = 0.85, 0.5  # enough to be taken at once, and enough to be picked
CLEAR_IF_EXPECTED, WEAK = 0.35, 0.06


class SearchWindow(NamedTuple):
    """The ``frames`` to search, within the ``span`` in which the waves can arrive.

    Where an origin says that P is ``expected``, a weak onset is enough.
    """

    record: Record
    frames: range
    span: range
    expected: bool = False


class Detection(NamedTuple):
    """A ``frame`` of the record, and the ``probability`` that the ``phase`` starts within a second of it.

    The vertical's ``samples`` and each frame's ``probabilities`` cover the frames from ``BEFORE`` it to
    ``AFTER`` it. ``levels`` are those of the whole window, in which the frame has the index ``place``.
    """

    window: SearchWindow
    phase: str
    frame: int
    time_s: float
    probability: float
    may_be_other_phase: bool
    samples: np.ndarray
    probabilities: np.ndarray
    levels: np.ndarray
    place: int

    def size(self, frames: int = CONTEXT) -> float:
        """Return log10 of the largest amplitude over noise in the next ``frames``, in the five best bands."""
        levels = self.levels[self.place :][: max(min(frames, CONTEXT), 3), :VERTICAL_BANDS]
        peaks = (levels[:-2] + levels[1:-1] + levels[2:]).max(axis=0) / 3
        return float(np.sort(peaks)[-5:].mean()) / LEVELS_PER_DECADE

    def rise(self, frames: int) -> float:
        """Return log10 of the amplitude in the next ``frames`` over that before, in the five best bands."""
        before = self.levels[max(self.place - CONTEXT, 0) : self.place].sum(axis=0)
        after = self.levels[self.place : self.place + frames].sum(axis=0)
        rises = after / frames - before / max(before[VERTICAL_BANDS], 1)
        return float(np.sort(rises[:VERTICAL_BANDS])[-5:].mean()) / LEVELS_PER_DECADE

    def turn(self, lag_s: float) -> float:
        """Return log10 of how much more the horizontals rise here than the vertical, this long after P."""
        before = self.levels[self.place - min(max(int(lag_s / FRAME_S) - 1, 1), BEFORE) : self.place]
        rises = self.levels[self.place + 1 :][:BEFORE].mean(axis=0) - before.mean(axis=0)
        vertical, horizontal = rises.reshape(2, -1)[:, :VERTICAL_BANDS].sum(axis=1)
        return float(horizontal - vertical) / VERTICAL_BANDS / LEVELS_PER_DECADE


def frames_between(record: Record, first_s: float, last_s: float) -> range:
    """Return the record's frames between two times."""
    hop = frame_length(record.rate_hz)
    return range(
        max(int(first_s * record.rate_hz / hop), 0), int(min(last_s * record.rate_hz, record.length) / hop)
    )


def detect_between(
    stretches: Sequence[tuple[Record, float, float]], phase: str = "P"
) -> list[list[Detection]]:
    """Return each record's detections of one phase between two times."""
    spans = [frames_between(*stretch) for stretch in stretches]
    found = detect(
        [SearchWindow(each[0], span, span, True) for each, span in zip(stretches, spans, strict=True)]
    )
    return [[each for each in detections if each.phase == phase] for detections in found]


def detect(windows: Sequence[SearchWindow]) -> list[list[Detection]]:
    """Return each window's detections, even weak ones: those of P from first to last, then those of S."""
    return in_stacks(
        [(window, _with_context(window)) for window in windows],
        lambda pair: (len(pair[1]), frame_length(pair[0].record.rate_hz)),
        lambda shape: STACK_SAMPLES // max(shape[0] * shape[1], 1),
        lambda alike, shape: _detect_alike(alike, *shape),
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


def _detect_alike(
    alike: Sequence[tuple[SearchWindow, range]], length: int, hop: int
) -> list[list[Detection]]:
    """Return the detections of windows that, with their context, are ``length`` frames of ``hop`` samples."""
    found: list[list[Detection]] = [[] for _ in alike]
    if not length:
        return found
    excerpts, levels = station_levels([(window.record, context.start) for window, context in alike], length)
    present = levels[:, None, :, VERTICAL_BANDS]
    log_odds = LOG_ODDS + scores("coarse", levels).reshape(len(alike), length, -1).mT.copy()
    # The network gives the probability of each phase in a frame, and then that of each within a second.
    probabilities, nearby = np.split(present / (1 + np.exp(np.minimum(-log_odds, 50))), 2, axis=1)
    probabilities[..., LEAD:] *= present[..., :-LEAD]
    for rows, (window, context) in zip(probabilities, alike, strict=True):
        rows[:, : max(window.span.start - context.start, 0)] = rows[:, window.span.stop - context.start :] = 0

    for index, phase, place, shift in _peaks(probabilities, nearby):
        window, context = alike[index]
        frame = context.start + place
        # A peak just after a window counts too, since the next window may miss it.
        if window.frames.start <= frame < min(window.frames.stop + APART, context.stop - AFTER):
            probability, other = nearby.item(index, phase, place), nearby.item(index, 1 - phase, place)
            detection = Detection(
                window,
                PHASES[phase],
                frame,
                (frame + 0.5 + shift) * hop / window.record.rate_hz,
                probability,
                probability < CLEAR and other > min(probability, CREDIBLE),
                excerpts[index, (place - BEFORE) * hop : (place + AFTER + HISTORY) * hop],
                probabilities[index, phase, place - BEFORE : place + AFTER],
                levels[index],
                place,
            )
            found[index].append(detection)
    return found


def _peaks(probabilities: np.ndarray, nearby: np.ndarray) -> Iterator[tuple[int, int, int, float]]:
    """Return each peak's window, phase and frame, and the frames from there to its centre."""
    heights = probabilities[..., :-2] + 2 * probabilities[..., 1:-1] + probabilities[..., 2:]
    inner = heights[..., 1:-1]
    tops = (nearby[..., 2:-2] >= WEAK) & (inner > heights[..., :-2]) & (inner >= heights[..., 2:])
    windows, phases, frames = np.unravel_index(np.flatnonzero(tops), tops.shape)
    frames += 2
    lags = np.arange(-APART, APART + 1)
    places = (frames[:, None] + lags - 1).clip(0, heights.shape[2] - 1)
    around = heights[windows[:, None], phases[:, None], places]
    weights = np.square(around * (abs(lags) <= 2), dtype=float)
    shifts = (weights * lags).sum(axis=1) / weights.sum(axis=1)
    highest = around.argmax(axis=1) == APART
    return zip(*(each[highest].tolist() for each in (windows, phases, frames, shifts)), strict=True)
