"""Picking P and S throughout one station's continuous data."""

import math
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from seisdisc.core.record import Record, Segment
from seisdisc.picking.detection import SearchWindow, detect, frames_between
from seisdisc.picking.timing import refine

WINDOW_S = 120.0
"""The picker reads windows of this length, which start at multiples of it in POSIX time."""
MARGIN_S = 20.0
"""The data that it needs on either side of a window."""
WINDOWS_AT_ONCE = 30
LEAST_PROBABILITY = 0.1


class PhasePick(NamedTuple):
    """The POSIX ``time`` at which a ``phase``, P or S, reaches a ``station``."""

    time: float
    station: str
    phase: str
    probability: float = 1.0
    uncertainty_s: float | None = None


def pick_span(record: Record, station: str, start: float, end: float) -> list[PhasePick]:
    """Return the picks in the windows that cover a span of time, and up to 2 s past them, in order of time.

    The record must be dated, and hold ``MARGIN_S`` more on either side where the station has data. The picks
    then do not depend on where it starts or ends.
    """
    first_window, stop_window = math.floor(start / WINDOW_S), math.ceil(end / WINDOW_S)
    record, record_start = _starting_at(record, first_window * WINDOW_S - MARGIN_S)
    everywhere = frames_between(record, 0, math.inf)
    windows = [
        SearchWindow(record, frames_between(record, first_s, first_s + WINDOW_S), everywhere)
        for first_s in (MARGIN_S + WINDOW_S * number for number in range(stop_window - first_window))
    ]
    picks = []
    for first in range(0, len(windows), WINDOWS_AT_ONCE):
        detections = chain.from_iterable(detect(windows[first : first + WINDOWS_AT_ONCE]))
        found = [each for each in detections if each.probability >= LEAST_PROBABILITY]
        for each, timed in zip(
            found, refine([each if each.phase == "P" else None for each in found]), strict=True
        ):
            time = round(record_start + (timed.onset_s if timed else each.time_s), 3)
            uncertainty_s = timed.uncertainty_s if timed else None
            picks.append(PhasePick(time, station, each.phase, round(each.probability, 3), uncertainty_s))
    return sorted(picks, key=lambda pick: pick.time)


def _starting_at(record: Record, time: float) -> tuple[Record, float]:
    """Return the record as if its first sample were the first from ``time`` on, and that sample's time."""
    assert record.start is not None
    skipped = math.ceil((time - record.start) * record.rate_hz - 1e-3)
    kept = [
        Segment(max(first - skipped, 0), samples[max(skipped - first, 0) :])
        for first, samples in record.segments
        if first + len(samples) > skipped
    ]
    if not kept or kept[0].first:
        kept.insert(0, Segment(0, record.segments[0].samples[:0]))
    shift_s = skipped / record.rate_hz
    horizontals = tuple(replace(each, offset_s=each.offset_s - shift_s) for each in record.horizontals)
    return replace(record, segments=tuple(kept), horizontals=horizontals), record.start + shift_s
