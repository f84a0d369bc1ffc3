"""Associating the stations' recordings into events, from their headers and the tables alone."""

import os
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Literal

from seisdisc.association.headers import (
    Header,
    is_continuous,
    shared_part,
    stations_of,
    time_of,
    whole_span,
)
from seisdisc.association.naming import event_ids
from seisdisc.association.recordings import SAME_ORIGIN_S, Stretch, recordings
from seisdisc.association.stretches import is_placeholder, stretches_of
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, Grouping, origin_of
from seisdisc.core.grouping import drained, split_by
from seisdisc.core.labels import label_named
from seisdisc.core.record import Span
from seisdisc.core.row import Row

GroupBy = Literal["auto", "file", "folder"]

LEAST_SHARED = 0.25  # Files cut round each station's own arrival overlap only in part.
OPEN_EVENTS = 8
AROUND_ONSET_S = (-10.0, 41.0)
SAME_ID_S = 3600.0  # Farther apart, two tables use one id for different events.


@dataclass(slots=True)
class _Arrival:
    """One event's arrival in one recording. Arrivals with equal ``key`` are one event."""

    stretches: tuple[Stretch, ...]
    span: Span | None
    origin: float | None
    key: tuple[Grouping, Hashable] | None
    other_files: tuple[str, ...] = ()

    @property
    def first(self) -> Stretch:
        return self.stretches[0]


def needs_headers(rows: Sequence[Row]) -> bool:
    """Whether association must look at these rows' files: not if one table gives each of them its event."""
    tables: dict[str, str] = {}
    return not all(
        row.given_event and row.line and tables.setdefault(row.event, row.line.table) == row.line.table
        for row in rows
    )


def associate(
    rows: Sequence[Row],
    headers: MutableMapping[str, tuple[Header, ...]],
    by: GroupBy = "auto",
    false_starts: Collection[float] = (),
) -> list[Event]:
    """Return the events of the rows. ``headers`` is by path, with none for a file to pass over.

    It is emptied, so that an archive's headers do not stay in memory. ``false_starts`` are start times that
    are known to be placeholders.

    >>> noon = (1.6e9, 1.6e9 + 60)
    >>> headers = {f"ev/{s}.sac": (Header((f"XX.{s}..HHZ",), noon, has_vertical=True),) for s in "AB"}
    >>> [(event.id, event.stations) for event in associate([Row(path) for path in headers], headers)]
    [('ev', ('XX.A', 'XX.B'))]
    """
    found = recordings(
        stretches_of(rows, headers, false_starts), by_folder=by == "folder", by_file=by == "file"
    )
    arrivals = sorted((a for own in found for a in _arrivals(own)), key=lambda a: a.first.index)
    if needs_headers(rows):
        _part_reused_ids(arrivals)
        _join(arrivals, by)
    numbers: dict[Hashable, int] = {}
    arrivals.sort(key=lambda arrival: numbers.setdefault(arrival.key, len(numbers)))
    numbers.clear()
    events, first_channels = [], {}
    # Each event's arrivals are let go of once it is made, which keeps an archive's peak low.
    for _, same_key in groupby(drained(arrivals), attrgetter("key")):
        events.append(event := _event(own := list(same_key)))
        if len(event.stations) == 1 and (len(event.rows) > 1 or event.rows[0].other_files):
            first = min((s for arrival in own for s in arrival.stretches), key=lambda s: s.row.path)
            first_channels[first.row.path] = "".join(first.header.channels[:1])
    for number, name in enumerate(event_ids(events, first_channels)):
        events[number] = replace(events[number], id=name)
    return events


def _join(arrivals: list[_Arrival], by: GroupBy) -> None:
    """Give an event to each arrival that no table gives one."""
    if by == "auto":
        _join_by_origin(arrivals)
        _join_in_folders(arrivals)
    elif by == "folder":
        for own in split_by(arrivals, lambda arrival: arrival.first.folder):
            _share_key(own, Grouping.FOLDER)
    else:
        by_path = attrgetter("first.row.path")
        for _, in_file in groupby(sorted(arrivals, key=by_path), by_path):
            for own in split_by(in_file, lambda arrival: arrival.first.span):
                _share_key(own, Grouping.FILE)


def _arrivals(recording: list[Stretch]) -> Iterator[_Arrival]:
    """Split a recording by the events and times that its rows give. Its other files go with each of them."""
    if len(recording) == 1 and not is_continuous((only := recording[0]).span):
        yield _Arrival((only,), only.span, only.origin, _table_key(only.row))
        return
    span = whole_span(stretch.span for stretch in recording)
    uses = {(stretch.row.path, stretch.row.channel) for stretch in recording}
    many = is_continuous(span) or len(uses) < len(recording)

    def key(stretch: Stretch) -> Hashable:
        time = time_of(stretch.row, stretch.header) if many else None
        return stretch.row.given_event or (None if time is None else round(stretch.origin or time))

    parts = split_by(recording, key)
    plain = next((part for part in parts if key(part[0]) is None), [])
    parts = [part for part in parts if part is not plain] or [[]]
    # A file with no vertical needs no row of its own, and one with a vertical can have it in one event only.
    own_rows = [s for s in plain if len(parts) == 1 and (s.header.has_vertical or s.row.is_reviewed)]
    own_rows = own_rows if own_rows or parts[0] else plain
    indices = {stretch.index for stretch in own_rows}
    other_files = tuple(dict.fromkeys(s.row.path for s in plain if s.index not in indices))
    if is_continuous(span) and len(uses) > 1:  # An event may run on into a file that has events of its own.
        other_files = tuple(dict.fromkeys(stretch.row.path for stretch in recording))
    for part in parts:
        stretches = sorted(part + own_rows, key=lambda s: (not s.header.has_vertical, s.index))
        first = (part or stretches)[0]
        time = time_of(first.row, first.header) if many and span else None
        yield _Arrival(
            tuple(stretches),
            span if time is None else (time + AROUND_ONSET_S[0], time + AROUND_ONSET_S[1]),
            next((stretch.origin for stretch in stretches if stretch.origin is not None), None),
            _table_key(first.row),
            other_files,
        )


def _table_key(row: Row) -> tuple[Grouping, Hashable] | None:
    return (Grouping.TABLE, row.event) if row.given_event else None


def _part_reused_ids(arrivals: Sequence[_Arrival]) -> None:
    """An id that two tables use for times far apart stands for two events."""
    for own in split_by((arrival for arrival in arrivals if arrival.key), lambda arrival: arrival.key):
        tables = split_by(
            own,
            lambda a: next(
                (s.row.line.table for s in a.stretches if s.row.line),
                a.first.row.path if a.first.row.path.startswith("<") else "",
            ),
        )
        times = [
            min((a.origin or (a.span or (0,))[0] for a in table), key=lambda t: not t) for table in tables
        ]
        timed = sorted((time, number) for number, time in enumerate(times) if time)
        if timed and timed[-1][0] - timed[0][0] > SAME_ID_S:
            first = -float("inf")
            for time, number in timed:
                first = time if time - first > SAME_ID_S else first
                for arrival in tables[number]:
                    arrival.key = (Grouping.TABLE, (arrival.key, first))


def _join_by_origin(arrivals: Sequence[_Arrival]) -> None:
    groups: list[list[_Arrival]] = []
    first = 0.0
    for origin, _, arrival in sorted((a.origin, n, a) for n, a in enumerate(arrivals) if a.origin):
        if origin - first > SAME_ORIGIN_S or not groups:
            groups.append([])
            first = origin
        groups[-1].append(arrival)
    for own in groups:
        # Many programs write an origin of 0 for "unknown", which puts it on the first sample.
        if len(own) > 1 or own[0].origin != own[0].first.header.first_sample:
            _share_key(own, Grouping.ORIGIN)


def _join_in_folders(arrivals: Sequence[_Arrival]) -> None:
    """Join a folder's arrivals by the time that they cover or, with no date, by the folder or their names."""
    folders = split_by(arrivals, lambda arrival: arrival.first.folder)
    for own in (own for own in folders if any(arrival.key is None for arrival in own)):
        for together in _overlapping([arrival for arrival in own if arrival.span]):
            _share_key(together, Grouping.TIME)
        readable = [arrival for arrival in own if arrival.first.header.channels]
        undated = [arrival for arrival in readable if not arrival.span]
        above, name = os.path.split(os.path.abspath(own[0].first.folder))
        among_events = not label_named(name) and (len(folders) > 1 or label_named(os.path.basename(above)))
        for alike in [undated] if among_events and _differ(undated) else split_by(undated, _event_in_name):
            if len(alike) > 1 and _differ(alike):
                _share_key(alike, Grouping.FOLDER)
        # Where each event has a folder, a file that could not be read belongs to its folder's event.
        if len(folders) > 1 and len(readable) > 1 and len({a.key for a in readable}) == 1 and readable[0].key:
            _share_key(own, Grouping.FOLDER)
        for arrival in own:
            _share_key([arrival], Grouping.NAME)


def _differ(arrivals: Sequence[_Arrival]) -> bool:
    """Whether each is known to come from other stations than the rest."""
    stations = [station for arrival in arrivals for station in arrival.first.header.stations]
    return all(stations) and len(set(stations)) == len(stations)


def _event_in_name(arrival: _Arrival) -> tuple[str, ...]:
    """What is left of a file's name without its codes: ``ev07`` of ``ev07.UW.RCM.EHZ.sac``."""
    codes = {code.casefold() for channel in arrival.first.header.channels for code in channel.split(".")}
    words = re.findall(r"[^\W_]+", arrival.first.name.casefold())
    return tuple(word for word in words if word not in codes)


def _share_key(together: Sequence[_Arrival], grouping: Grouping) -> None:
    """Those without an event take the one that the others agree on, or else make a new one."""
    keys = {arrival.key for arrival in together} - {None}
    key = keys.pop() if len(keys) == 1 else (grouping, id(together[0]))
    for arrival in together:
        arrival.key = arrival.key or key


def _overlapping(arrivals: list[_Arrival]) -> list[list[_Arrival]]:
    """Arrivals at different stations that cover the same time. Stations with no name count as one."""
    events: list[list[_Arrival]] = []
    stations: list[set[str]] = []
    for cut in _cut_alike(arrivals):
        own = {station for arrival in cut for station in arrival.first.header.stations}
        recent = range(max(len(events) - OPEN_EVENTS, 0), len(events))
        shares = [(_shared(events[n][-1], cut[0]), n) for n in recent if stations[n].isdisjoint(own)]
        share, best = max(shares, default=(0.0, 0))
        if share >= LEAST_SHARED:
            events[best] += cut
            stations[best] |= own
        else:
            events.append(cut)
            stations.append(own)
    return events


def _shared(a: _Arrival, b: _Arrival) -> float:
    return shared_part(a.span, b.span) if a.span and b.span else 0.0


def _cut_alike(arrivals: list[_Arrival]) -> Iterator[list[_Arrival]]:
    """Arrivals that start within a second were cut for one event, and move together, each station once."""
    layers: list[list[_Arrival]] = []
    seen: Counter[tuple[str, ...]] = Counter()
    first = 0.0
    for span, _, arrival in sorted((a.span, n, a) for n, a in enumerate(arrivals) if a.span):
        if span[0] - first > 1.0 or not layers:
            yield from layers
            layers, seen, first = [], Counter(), span[0]
        stations = arrival.first.header.stations
        if seen[stations] == len(layers):
            layers.append([])
        layers[seen[stations]].append(arrival)
        seen[stations] += 1
    yield from layers


def _event(arrivals: list[_Arrival]) -> Event:
    rows = {}
    for arrival in arrivals:
        for stretch in arrival.stretches:
            row = stretch.row
            if arrival.other_files:
                row = replace(row, other_files=tuple(dict.fromkeys(row.other_files + arrival.other_files)))
            if row.origin is not None and stretch.origin is None and is_placeholder(row.origin):
                row = replace(row, origin=None)
            rows[stretch.index] = row
    indices = tuple(sorted(rows))
    own = tuple(rows[index] for index in indices)
    labelled = {row.label: row for row in reversed(own) if row.label}
    if len(labelled) > 1:
        a, b = sorted(labelled.values(), key=lambda row: (row.line or ("", 0), row.path))[:2]
        raise InputError(
            f"event {a.event or b.event or os.path.basename(a.path)} has two labels: {a.label} ({a.where}) "
            f"and {b.label} ({b.where}); correct one, or give them different events"
        )
    origin = origin_of(own)
    if origin.time is None:
        times = (a.origin for a in arrivals if a.origin and a.origin != a.first.header.first_sample)
        origin = replace(origin, time=next(times, None))
    assert arrivals[0].key
    return Event(
        id="",
        grouping=arrivals[0].key[0],
        rows=own,
        indices=indices,
        label=next(iter(labelled), ""),
        origin=origin,
        span=whole_span(stretch.span for arrival in arrivals for stretch in arrival.stretches),
        stations=stations_of(tuple({c for arrival in arrivals for c in arrival.first.header.channels})),
    )
