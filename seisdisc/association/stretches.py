"""Placing each row in its stretch of a file, and setting aside the times that are only placeholders."""

from bisect import bisect
from collections.abc import Collection, MutableMapping, Sequence
from itertools import groupby

from seisdisc.association.headers import (
    FAR_APART_S,
    NO_HEADERS,
    Header,
    placeholders,
    time_of,
)
from seisdisc.association.recordings import Stretch
from seisdisc.core.channels import station_of
from seisdisc.core.grouping import split_by
from seisdisc.core.record import SECONDS_PER_DAY, Span, dated
from seisdisc.core.row import Row
from seisdisc.io.sac import LONGEST_TRAVEL_S


def stretches_of(
    rows: Sequence[Row], headers: MutableMapping[str, tuple[Header, ...]], known_false: Collection[float]
) -> list[Stretch]:
    path_of = [row.path for row in rows].__getitem__
    stretches = [
        Stretch(index, rows[index], header, header.span, rows[index].origin)
        for path, indices in groupby(sorted(range(len(rows)), key=path_of), path_of)
        for index, header in _place(list(indices), rows, headers.pop(path, NO_HEADERS))
    ]
    false_starts = placeholders((s.span[0], s.header, s.row.given_event) for s in stretches if s.span)
    false_starts.update(known_false)
    false_origins = placeholders(
        (s.origin, s.header, "") for s in stretches if s.origin and s.header.channels
    )
    for own in stretches:
        if own.span and own.span[0] in false_starts:
            own.span = None
        if own.origin is None and own.span:
            own.origin = own.header.origin
        if own.origin == own.header.first_sample and is_placeholder(own.origin):
            own.origin = None
        if own.origin is not None and (
            own.origin in false_origins or not _could_record(own.span, own.origin)
        ):
            own.origin = None
    return stretches


def _could_record(span: Span | None, origin: float) -> bool:
    return span[0] - LONGEST_TRAVEL_S <= origin <= span[1] if span else not is_placeholder(origin)


def _place(indices: list[int], rows: Sequence[Row], headers: Sequence[Header]) -> list[tuple[int, Header]]:
    """Put each row of a file in the stretch that it points to. A row with no time takes the others."""
    if len(headers) < 2:
        return [(index, header) for header in headers for index in indices]
    placed: list[tuple[int, Header]] = []
    for own in split_by(indices, lambda index: station_of(rows[index].channel)):
        station = station_of(rows[own[0]].channel)
        held = [header for header in headers if station and station in header.stations] or headers
        starts = [(header.span or (0, 0))[0] - FAR_APART_S / 2 for header in held]
        # Onsets count from the station's own first sample.
        first = (
            held[0] if held[0] is headers[0] else held[0]._replace(first_sample=starts[0] + FAR_APART_S / 2)
        )
        times = {index: time_of(rows[index], first) for index in own}
        numbers = {
            index: max(bisect(starts, time) - 1, 0) for index, time in times.items() if time is not None
        }
        numbers |= {index: 0 for index in own if index not in numbers and rows[index].given_event}
        free = sorted(set(range(len(held))) - set(numbers.values()))
        # A table that seisdisc wrote has a row for each stretch, and those with no onset are still in order.
        untimed = [index for index in own if index not in numbers]
        pairs = [(untimed[min(turn, len(untimed) - 1)], n) for turn, n in enumerate(free) if untimed]
        placed += [(index, held[number]) for index, number in (*numbers.items(), *pairs)]
    return placed


def is_placeholder(origin: float) -> bool:
    return dated(origin) is None or origin % SECONDS_PER_DAY == 0
