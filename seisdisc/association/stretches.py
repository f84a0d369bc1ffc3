"""Placing each row in its stretch of a file, and setting aside the times that are only placeholders."""

import os
from bisect import bisect
from collections.abc import Collection, MutableMapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from seisdisc.association.headers import (
    FAR_APART_S,
    NO_HEADERS,
    is_placeholder,
    placeholders,
    shared_part,
    time_of,
)
from seisdisc.core.channels import station_of
from seisdisc.core.grouping import split_by
from seisdisc.core.record import CONTINUOUS_S, Header, Span, is_continuous
from seisdisc.core.row import Row
from seisdisc.core.same_event import LONGEST_TRAVEL_S, SAME_TIME_S


@dataclass(slots=True)
class Stretch:
    """One row of the inputs, in one stretch of its file. Times are ``None`` unless they can be believed.

    A stretch is continuous if it is long, or a piece of long data between two gaps or file ends.
    """

    index: int
    row: Row
    header: Header
    span: Span | None
    origin: float | None
    is_continuous: bool = False

    @property
    def folder(self) -> str:
        return os.path.dirname(self.row.path)

    @property
    def has_known_event(self) -> bool:
        """Whether a table's row, a class folder or the header says that there is an event here."""
        row = self.row
        return bool(
            row.line or row.event or row.label or row.has_onset or self.origin or self.header.has_pick
        )


def stretches_of(
    rows: Sequence[Row],
    headers: MutableMapping[str, tuple[Header, ...]],
    false_starts: Collection[float] = (),
) -> list[Stretch]:
    """Return the rows' stretches. ``headers`` is by path, with none for a file to pass over.

    It is emptied, so that an archive's headers are not held twice. ``false_starts`` are start times that are
    known to be placeholders.
    """
    path_of = [row.path for row in rows].__getitem__
    stretches = []
    for path, indices in groupby(sorted(range(len(rows)), key=path_of), path_of):
        in_file = headers.pop(path, NO_HEADERS)
        is_long = any(is_continuous(header.span) for header in in_file)
        for index, header in _place(list(indices), rows, in_file):
            stretches.append(Stretch(index, rows[index], header, header.span, rows[index].origin, is_long))
    _mark_pieces_of_continuous_data(stretches)
    _set_placeholders_aside(stretches, false_starts)
    _set_station_times_aside(stretches)
    return stretches


def _place(indices: list[int], rows: Sequence[Row], headers: Sequence[Header]) -> list[tuple[int, Header]]:
    """Put each row of a file in the stretch that it points to. A row with no time takes the others."""
    if len(headers) < 2:
        return [(index, header) for header in headers for index in indices]
    placed: list[tuple[int, Header]] = []
    for of_station in split_by(indices, lambda index: station_of(rows[index].channel)):
        station = station_of(rows[of_station[0]].channel)
        held = [header for header in headers if station and station in header.stations] or headers
        starts = [(header.span or (0, 0))[0] - FAR_APART_S / 2 for header in held]
        # Onsets count from the station's first sample, which may be later than the file's.
        first = (
            held[0] if held[0] is headers[0] else held[0]._replace(first_sample=starts[0] + FAR_APART_S / 2)
        )
        times = {index: time_of(rows[index], first) for index in of_station}
        numbers = {
            index: max(bisect(starts, time) - 1, 0) for index, time in times.items() if time is not None
        }
        numbers |= {index: 0 for index in of_station if index not in numbers and rows[index].given_event}
        free = sorted(set(range(len(held))) - set(numbers.values()))
        # A table that seisdisc wrote has a row for each stretch, and those with no onset are still in order.
        untimed = [index for index in of_station if index not in numbers]
        pairs = [(untimed[min(turn, len(untimed) - 1)], n) for turn, n in enumerate(free) if untimed]
        placed += [(index, held[number]) for index, number in (*numbers.items(), *pairs)]
    return placed


def _mark_pieces_of_continuous_data(stretches: Sequence[Stretch]) -> None:
    """Mark the files of one channel that follow each other for a long time, and short ones beside them."""
    for of_channels in split_by((s for s in stretches if s.span), lambda stretch: stretch.header.channels):
        timed = sorted(((s.span, n, s) for n, s in enumerate(of_channels) if s.span))
        run: list[Stretch] = []
        start = end = 0.0
        for span, _, stretch in timed:
            if span[0] - end > SAME_TIME_S or span[0] - end < -SAME_TIME_S or stretch.has_known_event:
                run, start = [], span[0]
            run.append(stretch)
            end = span[1]
            if end - start > CONTINUOUS_S:
                while run:
                    run.pop().is_continuous = True
        for ordered in (timed, timed[::-1]):
            for (a, _, first), (b, _, second) in pairwise(ordered):
                gap_s = max(a[0], b[0]) - min(a[1], b[1])
                if (
                    first.is_continuous
                    and -SAME_TIME_S <= gap_s <= CONTINUOUS_S
                    and not second.has_known_event
                ):
                    second.is_continuous = True


def _set_placeholders_aside(stretches: Sequence[Stretch], known_false: Collection[float]) -> None:
    false_starts = placeholders((s.span[0], s.header, s.row.given_event) for s in stretches if s.span)
    false_starts.update(known_false)
    false_origins = placeholders(
        (origin, s.header, "")
        for s in stretches
        if (origin := s.origin or s.header.origin) and s.header.channels
    )

    def is_false(time: float | None, shown: Collection[float]) -> bool:
        return time is not None and (time in shown or is_placeholder(time))

    for stretch in stretches:
        span, header = stretch.span, stretch.header
        # A file's start counts from the same reference time as its origin does.
        if span and not stretch.is_continuous:
            if is_false(span[0], false_starts) or is_false(header.origin, false_origins):
                stretch.span = span = None
        elif span and span[0] in false_starts:
            stretch.span, stretch.is_continuous, span = None, False, None
        origin = header.origin if stretch.origin is None and span else stretch.origin
        is_outside = origin is not None and span and not span[0] - LONGEST_TRAVEL_S <= origin <= span[1]
        is_believed = origin not in false_origins and (span or not is_false(origin, ()))
        stretch.origin = origin if is_believed and not is_outside else None
        if stretch.row.origin is not None and stretch.origin is None and is_placeholder(stretch.row.origin):
            stretch.row = replace(stretch.row, origin=None)


def _set_station_times_aside(stretches: Sequence[Stretch]) -> None:
    """Header origins that differ from station to station, in files of one time and folder, are no origins.

    Many programs set ``o`` to zero whatever the reference time is, and that may be each station's P.
    """
    from_headers = (s for s in stretches if s.span and s.origin and s.row.origin is None)
    for in_folder in split_by(from_headers, lambda stretch: stretch.folder):
        groups: list[list[Stretch]] = []
        for stretch in sorted(in_folder, key=lambda stretch: stretch.span or (0.0, 0.0)):
            if not groups or not shared_part(groups[-1][-1].span or (0.0, 0.0), stretch.span or (0.0, 0.0)):
                groups.append([])
            groups[-1].append(stretch)
        for group in groups:
            origins = {(stretch.header.stations, round(stretch.origin or 0.0, 1)) for stretch in group}
            times = {origin for _, origin in origins}
            is_one_each = len(origins) == len({stations for stations, _ in origins})
            are_apart = max(times) - min(times) > SAME_TIME_S
            # Two times may be two events' origins, unless each lies equally far into its file.
            leads_s = {round((stretch.origin or 0.0) - stretch.header.first_sample, 1) for stretch in group}
            if is_one_each and are_apart and (len(times) > 2 or len(leads_s) == 1):
                for stretch in group:
                    stretch.origin = None
