"""The automatic P picker: where to search, which detection to take, and its exact time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from seisdisc.core.event import Pick
from seisdisc.core.grouping import even_parts
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource
from seisdisc.core.travel_times import p_travel_limits_s
from seisdisc.picking.detection import (
    APART,
    CLEAR,
    CLEAR_IF_EXPECTED,
    CREDIBLE,
    Detection,
    SearchWindow,
    detect,
    frames_between,
)
from seisdisc.picking.envelope import Envelope, envelopes
from seisdisc.picking.filterbank import AFTER, BEFORE, FINE, FRAME_S, band_levels, frame_length
from seisdisc.picking.horizontals import looks_like_s
from seisdisc.picking.network import scores

WINDOW = 640  # frames searched at a time, which bounds the memory
WINDOWS_AT_ONCE = 8  # of one record; the search ends once one of them has a clear detection
TRIGGER = 2.0  # times the amplitude of the seconds before
ROUND_TRIGGER, WORTH_TRIGGERS = 76, 350  # frames on either side of one, and frames that it must save
NEAR_S = 15.6  # after an origin, in which P is expected at an unknown distance: most stations are near
LONGEST_LATE_S = 30.0  # after the other stations' onsets, at an unknown distance
LARGER_THAN_S = 0.8  # decades of amplitude, by which S seldom exceeds P on the vertical
FAR_LARGER = 1.5  # times the logarithm of amplitude over noise: 32 outweighs 10, and 1,000 outweighs 100

REFINED_AT_ONCE = 96
FINE_STEPS = 480  # the times that the fine network scores, 0.01 s apart
FINE_TIMES = np.linspace(-BEFORE, AFTER, FINE_STEPS + 1)[1:]  # in frames from the detection
FRAMES_TO_STEPS = np.array(
    [np.interp(FINE_TIMES, np.arange(-BEFORE, AFTER) + 0.5, row) for row in np.eye(BEFORE + AFTER)],
    np.float32,
)
QUANTILES = np.array([0.16, 0.5, 0.84])


@dataclass
class Search:
    """A record to pick. ``origin_s`` counts from its first sample and may be negative.

    Records with the same ``event`` are stations of one event, and help each other.
    """

    record: Record
    origin_s: float | None = None
    distance_km: float | None = None
    event: str = ""

    @cached_property
    def envelopes(self) -> list[Envelope]:
        return envelopes(self.record)

    @cached_property
    def limits_s(self) -> tuple[float, float]:
        """The times between which P can arrive."""
        if self.origin_s is None:
            return 0, math.inf
        soonest_s, latest_s = p_travel_limits_s(self.distance_km)
        return self.origin_s + soonest_s, self.origin_s + latest_s

    @property
    def expected_until_s(self) -> float:
        """Up to this time the origin says that P should arrive, so that a weak onset is enough."""
        if self.origin_s is None:
            return 0.0
        return (
            self.origin_s + NEAR_S
            if self.distance_km is None
            else min(self.limits_s[1], self.limits_s[0] + WINDOW * FRAME_S)
        )

    def expected_window(self) -> SearchWindow:
        frames = frames_between(*self.within(0, self.expected_until_s))
        return SearchWindow(self.record, frames, frames_between(self.record, *self.limits_s), expected=True)

    def within(self, first_s: float, last_s: float) -> tuple[Record, float, float]:
        """Return the record, and that part of a stretch of time in which P can arrive."""
        return self.record, max(first_s, self.limits_s[0]), min(last_s, self.limits_s[1])


def find_onsets(searches: Sequence[Search]) -> list[Detection | None]:
    """Return the detection of each record's P: where the origin expects it if it is there, else anywhere."""
    expected = [search.expected_window() for search in searches]
    found = detect(expected)
    is_found = [any(each.score >= CLEAR_IF_EXPECTED for each in detections) for detections in found]
    near = Counter(
        each.event for each in compress(searches, is_found) if each.event and each.distance_km is None
    )
    plans = {}
    for index, (search, (_, searched, span, *_)) in enumerate(zip(searches, expected, strict=True)):
        if is_found[index]:
            continue
        if near[search.event] > 1 and search.origin_s is not None and search.distance_km is None:
            # P has reached two stations near the source. A far later onset would not vote with theirs.
            span = frames_between(*search.within(0, search.origin_s + NEAR_S + LONGEST_LATE_S))
        plans[index] = _other_windows(search, span, max(span.start, searched.stop))
    while planned := [(index, window) for index, plan in plans.items() for window in next(plan, ())]:
        for (index, _), detections in zip(planned, detect([window for _, window in planned]), strict=True):
            found[index] += detections
        plans = {
            index: plans[index] for index, _ in planned if all(each.score < CLEAR for each in found[index])
        }
    return [choose(detections) for detections in found]


def _other_windows(search: Search, span: range, low: int) -> Iterator[list[SearchWindow]]:
    """Yield a few windows at a time from frame ``low`` on: round the triggers, then all but long gaps."""
    record, hop = search.record, frame_length(search.record.rate_hz)
    if search.origin_s is None and len(span) > WORTH_TRIGGERS:
        triggers = sorted(each for envelope in search.envelopes for each in envelope.triggers(TRIGGER))
        around: list[range] = []
        for frame in sorted(int(time_s * record.rate_hz / hop) for *_, time_s in triggers[-WINDOWS_AT_ONCE:]):
            if not around or frame >= around[-1].stop:
                around.append(range(max(frame - ROUND_TRIGGER, 0), min(frame + ROUND_TRIGGER, span.stop)))
        if 0 < len(around) * WORTH_TRIGGERS < len(span):
            # Only what is clear counts here, or a burst in noise would get two chances.
            yield [SearchWindow(record, frames, span, threshold=CLEAR) for frames in around]
    windows = []
    for segment in record.segments:
        low = max(low, segment.first // hop)
        while low < min(span.stop, (segment.first + len(segment.samples)) // hop):
            windows.append(SearchWindow(record, range(low, min(low + WINDOW, span.stop)), span))
            low += WINDOW
    yield from (windows[first : first + WINDOWS_AT_ONCE] for first in range(0, len(windows), WINDOWS_AT_ONCE))


def choose(detections: Sequence[Detection]) -> Detection | None:
    """Return the first clear detection, else the best, unless a far larger event follows it."""
    if len(detections) < 2:
        return detections[0] if detections else None
    ordered = sorted(detections, key=lambda each: each.frame)
    chosen = next(
        (each for each in ordered if each.score >= CLEAR), max(ordered, key=lambda each: each.score)
    )
    for later in ordered:
        # An origin says more than size does, and an S wave seldom has this probability.
        rival = later.window.expected == chosen.window.expected and later.probability >= CREDIBLE
        lag = later.frame - chosen.frame
        if rival and lag > APART and not looks_like_s(later.window.record, later.time_s):
            size = chosen.size(lag - 2)
            chosen = later if later.size() > max(size + LARGER_THAN_S, FAR_LARGER * size) else chosen
    return chosen


def refine(detections: Sequence[Detection | None]) -> list[Pick | None]:
    """Time each detection to the sample."""
    present = [each for each in detections if each]
    picks = (pick for part in even_parts(len(present), REFINED_AT_ONCE) for pick in _refine(present[part]))
    return [next(picks) if each else None for each in detections]


def _refine(detections: Sequence[Detection]) -> Iterator[Pick]:
    """Yield the medians of the two networks' joint probability."""
    fine = scores("fine", band_levels([each.samples for each in detections], BEFORE + AFTER, FINE))
    # The coarse network has seen the whole event, and knows better which of two rises is P.
    # It has also seen what the fine one has, so it gets half the weight.
    coarse = np.array([each.probabilities for each in detections])[:, None] @ FRAMES_TO_STEPS
    weights = np.exp(fine - fine.max(axis=1, keepdims=True)) * np.sqrt(coarse[:, 0] + 1e-9)
    sums = weights.cumsum(axis=1, dtype=float)
    for detection, shares in zip(detections, sums / sums[:, -1:], strict=True):
        early, middle, late = np.interp(QUANTILES, shares, FINE_TIMES).tolist()
        rate_hz = detection.window.record.rate_hz
        frame_s = frame_length(rate_hz) / rate_hz
        # A weak detection may be no P at all, so its uncertainty grows as its probability falls.
        spread_s = frame_s * (late - early) / 2 / min(detection.probability, 1)
        yield Pick((detection.frame + middle) * frame_s, OnsetSource.AUTO, math.hypot(spread_s, 1 / rate_hz))
