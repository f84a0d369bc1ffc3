"""The events that tables and event files make, from the files' headers alone."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal

from seisdisc.association.file_names import event_in_name
from seisdisc.association.headers import shared_part, whole_span
from seisdisc.association.naming import named
from seisdisc.association.recordings import Recording, files_by_station, recordings_in
from seisdisc.association.stretches import Stretch
from seisdisc.core.channels import stations_of
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, Grouping
from seisdisc.core.grouping import drained, split_by
from seisdisc.core.labels import label_named
from seisdisc.core.origin import Origin
from seisdisc.core.record import Span
from seisdisc.core.row import Row
from seisdisc.core.same_event import Account, same_events
from seisdisc.io.rows import event_of

GroupBy = Literal["auto", "file", "folder"]

LEAST_SHARED = 0.25  # Files cut round each station's arrival overlap only in part.
OPEN_EVENTS = 8


def needs_headers(rows: Sequence[Row]) -> bool:
    """Whether association must look at these rows' files: not if one table gives each of them its event."""
    tables: dict[str, str] = {}
    return not all(
        row.given_event and row.line and tables.setdefault(row.event, row.line.table) == row.line.table
        for row in rows
    )


def split_off_continuous(
    stretches: list[Stretch], counts: Callable[[Stretch], bool] = attrgetter("is_continuous")
) -> list[Stretch]:
    """Take the continuous data in which no event is known out of the list, and return them."""
    unknown = [
        stretch
        for files in files_by_station(filter(counts, stretches), False, False)
        if not any(stretch.has_known_event for stretch in files)
        for stretch in files
    ]
    taken = set(map(id, unknown))
    stretches[:] = [stretch for stretch in stretches if id(stretch) not in taken]
    return unknown


def associate(stretches: list[Stretch], by: GroupBy = "auto") -> list[Event]:
    """Return the events of the stretches, and empty their list.

    >>> from seisdisc.core.record import Header
    >>> noon = (1.6e9, 1.6e9 + 60)
    >>> headers = [Header((f"XX.{s}..HHZ",), noon, has_vertical=True) for s in "AB"]
    >>> files = [Stretch(n, Row(f"ev/{n}.sac"), header, noon, None) for n, header in enumerate(headers)]
    >>> [(event.id, event.stations) for event in associate(files)]
    [('ev', ('XX.A', 'XX.B'))]
    """
    by_station = files_by_station(drained(stretches), by_folder=by == "folder", by_file=by == "file")
    recordings = [recording for files in by_station for recording in recordings_in(files)]
    recordings.sort(key=lambda recording: recording.first.index)
    if needs_headers([stretch.row for recording in recordings for stretch in recording.stretches]):
        _part_reused_ids(recordings)
        _join(recordings, by)
    numbers: dict[Hashable, int] = {}
    recordings.sort(key=lambda recording: numbers.setdefault(recording.key, len(numbers)))
    numbers.clear()
    events, first_channels = [], {}
    # Each event's recordings are let go of once it is made, which keeps an archive's peak memory low.
    for _, same_key in groupby(drained(recordings), attrgetter("key")):
        events.append(event := _event(together := list(same_key)))
        if len(event.stations) == 1 and (len(event.records) > 1 or event.records[0].other_files):
            first = min((s for recording in together for s in recording.stretches), key=lambda s: s.row.path)
            first_channels[first.row.path] = "".join(first.header.channels[:1])
    return named(events, first_channels)


def check_labels(event: Event) -> None:
    labelled = {record.label: record for record in reversed(event.records) if record.label}
    if len(labelled) > 1:
        a, b = sorted(labelled.values(), key=lambda record: (record.line or ("", 0), record.path))[:2]
        raise InputError(
            f"event {event.id} has two labels: {a.label} ({a.line or a.path}) "
            f"and {b.label} ({b.line or b.path}); correct one, or give them different events"
        )


def _join(recordings: list[Recording], by: GroupBy) -> None:
    """Give an event to each recording that no table gives one."""
    if by == "auto":
        timed = [recording for recording in recordings if recording.origin]
        for numbers in same_events([Account(origin=Origin(recording.origin)) for recording in timed]):
            for together in _apart_if_shown([timed[number] for number in numbers]):
                _share_key(together, Grouping.ORIGIN)
        if any(recording.key is None for recording in recordings):
            _join_by_time(recordings)
            _join_undated(recordings)
    elif by == "folder":
        for in_folder in split_by(recordings, lambda recording: recording.first.folder):
            _share_key(in_folder, Grouping.FOLDER)
    else:
        by_path = attrgetter("first.row.path")
        for _, in_file in groupby(sorted(recordings, key=by_path), by_path):
            for in_stretch in split_by(in_file, lambda recording: recording.first.span):
                _share_key(in_stretch, Grouping.FILE)


def _apart_if_shown(recordings: list[Recording]) -> list[list[Recording]]:
    """Keep nearly simultaneous events apart, if a table shows one station under each of their ids."""
    shown = {
        (each.first.header.stations, each.first.row.event) for each in recordings if each.first.row.event
    }
    is_repeated = len({stations for stations, _ in shown}) < len(shown)
    return split_by(recordings, lambda each: is_repeated and each.first.row.event)


def _part_reused_ids(recordings: Sequence[Recording]) -> None:
    """An id that two tables use for different times stands for two events."""

    def table_of(recording: Recording) -> str:
        stream = recording.first.row.path if recording.first.row.path.startswith("<") else ""
        return next((s.row.line.table for s in recording.stretches if s.row.line), stream)

    for same_id in split_by((each for each in recordings if each.key), attrgetter("key")):
        tables = [table for table in split_by(same_id, table_of) if any(r.origin or r.span for r in table)]
        accounts = [
            Account(
                ("id",), Origin(max(r.origin or 0 for r in table) or None), whole_span(r.span for r in table)
            )
            for table in tables
        ]
        if len(events := list(same_events(accounts))) > 1:
            for number, places in enumerate(events):
                for recording in (recording for place in places for recording in tables[place]):
                    recording.key = (Grouping.TABLE, (recording.key, number))


def _share_key(together: Sequence[Recording], grouping: Grouping) -> None:
    """Those without an event take the one that the others agree on, or else make a new one."""
    keys = {recording.key for recording in together} - {None}
    key = keys.pop() if len(keys) == 1 else (grouping, id(together[0]))
    for recording in together:
        recording.key = recording.key or key


class _Cut:
    """Recordings at different stations that cover the same time. ``span`` is that of the latest."""

    __slots__ = ("folder", "label", "recordings", "span", "stations")

    def __init__(self, recording: Recording, span: Span) -> None:
        self.recordings, self.span, self.folder = [recording], span, recording.first.folder
        self.stations, self.label = recording.first.header.stations, recording.first.row.label

    def can_take(self, other: "_Cut", if_cut_alike: bool = False) -> bool:
        """Stations with no name count as one. Folders of two classes hold different events."""
        if self.folder == other.folder:
            return if_cut_alike or set(self.stations).isdisjoint(other.stations)
        return set(self.stations).isdisjoint(other.stations) and len({self.label, other.label, ""}) < 3

    def take(self, other: "_Cut") -> None:
        self.recordings += other.recordings
        self.span, self.label = other.span, self.label or other.label
        self.stations += other.stations


def _join_by_time(recordings: Sequence[Recording]) -> None:
    """Join recordings that cover the same time. Where events overlap, those in one folder go together."""
    folders = split_by((each for each in recordings if each.span), lambda each: each.first.folder)
    cuts = ([_Cut(each, each.span) for each in folder if each.span] for folder in drained(folders))
    in_folders = [cut for in_folder in cuts for cut in _overlapping(in_folder)]
    for cut in in_folders:
        if any(recording.key for recording in cut.recordings):
            _share_key(cut.recordings, Grouping.TIME)
    for cut in _overlapping(in_folders):
        _share_key(cut.recordings, Grouping.TIME)


def _overlapping(cuts: list[_Cut]) -> list[_Cut]:
    events: list[_Cut] = []
    for cut in _cut_alike(cuts):
        recent = (event for event in events[-OPEN_EVENTS:] if event.can_take(cut))
        shares = [(shared_part(event.span, cut.span), n, event) for n, event in enumerate(recent)]
        if shares and (best := max(shares))[0] >= LEAST_SHARED:
            best[2].take(cut)
        else:
            events.append(cut)
    return events


def _cut_alike(cuts: list[_Cut]) -> Iterator[_Cut]:
    """Recordings that start within a second were cut for one event, and are joined first."""
    layers: list[_Cut] = []
    seen: Counter[tuple[str, ...]] = Counter()
    first = 0.0
    for cut in sorted(cuts, key=attrgetter("span")):
        if cut.span[0] - first > 1.0 or not layers:
            yield from layers
            layers, seen, first = [], Counter(), cut.span[0]
        turn = seen[cut.stations]
        seen[cut.stations] += 1
        free = (
            layer for layer in layers[turn : turn + OPEN_EVENTS] if layer.can_take(cut, if_cut_alike=True)
        )
        if layer := next(free, None):
            layer.take(cut)
        else:
            layers.append(cut)
    yield from layers


def _join_undated(recordings: Sequence[Recording]) -> None:
    """Join undated recordings if each event has a folder, or if their names differ only in their codes."""
    folders = split_by(recordings, lambda recording: recording.first.folder)
    for in_folder in (folder for folder in folders if any(recording.key is None for recording in folder)):
        readable = [recording for recording in in_folder if recording.first.header.channels]
        undated = [recording for recording in readable if not recording.span]
        above, name = os.path.split(os.path.abspath(in_folder[0].first.folder))
        among_events = not label_named(name) and (len(folders) > 1 or label_named(os.path.basename(above)))
        by_name = split_by(undated, lambda recording: event_in_name(recording.first))
        for alike in [undated] if among_events and _are_different_stations(undated) else by_name:
            if len(alike) > 1 and _are_different_stations(alike):
                _share_key(alike, Grouping.FOLDER)
        # Where each event has a folder, a file that could not be read belongs to its folder's event.
        if len(folders) > 1 and len(readable) > 1 and len({r.key for r in readable}) == 1 and readable[0].key:
            _share_key(in_folder, Grouping.FOLDER)
        for recording in in_folder:
            _share_key([recording], Grouping.NAME)


def _are_different_stations(recordings: Sequence[Recording]) -> bool:
    stations = [station for recording in recordings for station in recording.first.header.stations]
    return all(stations) and len(set(stations)) == len(stations)


def _event(recordings: list[Recording]) -> Event:
    """Return the event, under the id that its rows show if they show one."""
    rows = {}
    for recording in recordings:
        for stretch in recording.stretches:
            rows[stretch.index] = stretch.row, recording.other_files
    indices = sorted(rows)
    event = event_of([rows[index][0] for index in indices], indices)
    records = tuple(
        record._replace(other_files=tuple(dict.fromkeys(record.other_files + more))) if more else record
        for record, more in ((record, rows[record.row_number][1]) for record in event.records)
    )
    origin = event.origin
    if origin.time is None and (time := next(filter(None, (r.origin for r in recordings)), None)):
        origin = origin._replace(time=time)
    shown = {row.given_event for row, _ in rows.values()} - {""} or {
        row.event for row, _ in rows.values()
    } - {""}
    assert recordings[0].key
    return Event(
        shown.pop() if len(shown) == 1 else "",
        recordings[0].key[0],
        records,
        event.label,
        origin,
        whole_span(recording.span for recording in recordings),
        stations_of(tuple({channel for each in recordings for channel in each.first.header.channels})),
        has_catalog_label=event.has_catalog_label,
        type=event.type,
    )
