"""The automatic P picker: where to search an event's record, and which detection to take."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import attrgetter

from seisdisc.core.record import Record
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
from seisdisc.picking.filterbank import (
    FRAME_S,
    frame_length,
)

WINDOW = 640  # frames searched at a time, which bounds the memory
WINDOWS_AT_ONCE = 8  # of one record; the search ends once one of them has a clear detection
TRIGGER = 2.0  # times the amplitude of the seconds before
ROUND_TRIGGER, WORTH_TRIGGERS = 76, 350  # frames on either side of one, and frames that it must save
NEAR_S = 15.6  # after an origin, in which P is expected at an unknown distance: most stations are near
LONGEST_LATE_S = 30.0  # after the other stations' onsets, at an unknown distance
LASTING = 75  # frames after a weak onset, in which shaking makes it credible
SHORT_LEAD_S = 10.0  # from the start of the data to an S wave whose P they have missed
FORESHOCK = 50  # frames within which a second event drowns the first
# How much larger a later event must be to be taken instead, in decades of amplitude over noise.
LARGER_THAN_FORESHOCK, LARGER_THAN_S = 0.3, 0.8
FAR_LARGER = 1.5  # and as a factor of those decades: 32 outweighs 10, and 1,000 outweighs 100


@dataclass
class Search:
    """A record to pick. ``origin_s`` counts from its first sample and may be negative.

    Records with the same ``event`` are stations of one event, and help each other. An onset that the picker
    found in continuous data ``is_scanned``: it says which of the record's events is meant, and stays.
    """

    record: Record
    origin_s: float | None = None
    distance_km: float | None = None
    event: str = ""
    is_scanned: bool = False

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
    is_found = [_has_p(detections, CLEAR_IF_EXPECTED) for detections in found]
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
        plans = {index: plans[index] for index, _ in planned if not _has_p(found[index], CLEAR)}
    return [choose(detections) or _s_at_start(detections) for detections in found]


def _has_p(detections: Sequence[Detection], least: float) -> bool:
    return any(each.phase == "P" and each.probability >= least for each in detections)


def _s_at_start(detections: Sequence[Detection]) -> Detection | None:
    """Return an S wave whose P came before the data start, or fell in a gap."""
    clear = (each for each in detections if each.phase == "S" and each.probability >= CREDIBLE)
    return next((each for each in clear if lead_s(each.window.record, each.time_s) < SHORT_LEAD_S), None)


def lead_s(record: Record, time_s: float) -> float:
    """Return for how long a record has run without a gap at this time."""
    return time_s - record.segment_at(int(time_s * record.rate_hz)).first / record.rate_hz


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
            yield [SearchWindow(record, frames, span) for frames in around]
    windows = []
    for segment in record.segments:
        low = max(low, segment.first // hop)
        while low < min(span.stop, (segment.first + len(segment.samples)) // hop):
            windows.append(SearchWindow(record, range(low, min(low + WINDOW, span.stop)), span))
            low += WINDOW
    yield from (windows[first : first + WINDOWS_AT_ONCE] for first in range(0, len(windows), WINDOWS_AT_ONCE))


def choose(detections: Sequence[Detection]) -> Detection | None:
    """Return the first clear P, else the likeliest, unless a larger event follows."""
    p_waves = sorted((each for each in detections if each.phase == "P"), key=attrgetter("frame"))
    clear = next((each for each in p_waves if each.probability >= CLEAR), None)
    p_waves = [each for each in p_waves if each.probability >= CREDIBLE or (not clear and _is_credible(each))]
    if len(p_waves) < 2:
        return p_waves[0] if p_waves else None
    s_frames = [
        each.frame for each in detections if each.phase == "S" and each.probability >= CLEAR_IF_EXPECTED
    ]
    chosen = clear or max(p_waves, key=_score)
    for later in p_waves:
        # An origin says more than size does.
        is_rival = later.window.expected == chosen.window.expected and later.probability >= CREDIBLE
        if is_rival and not later.may_be_other_phase and (lag := later.frame - chosen.frame) > APART:
            size = chosen.size(lag - 2)
            least = max(size + LARGER_THAN_S, FAR_LARGER * size)
            has_s = any(chosen.frame < frame < later.frame for frame in s_frames)
            if has_s and lag < FORESHOCK and not chosen.window.expected:
                least = size + LARGER_THAN_FORESHOCK
            chosen = later if later.size() > least else chosen
    return chosen


def _is_credible(detection: Detection) -> bool:
    return detection.window.expected or _score(detection) >= CREDIBLE


def _score(detection: Detection) -> float:
    """Return a P's probability. Where it is neither clear nor expected, the shaking after it adds to that."""
    if detection.window.expected or detection.probability >= CLEAR:
        return detection.probability
    return detection.probability + detection.rise(LASTING)
