"""Keeping an analyst's picks and rejections with their stations and times, wherever the files have gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from seisdisc.association.index import Index
from seisdisc.association.station_picks import is_restored
from seisdisc.association.stretches import Stretch
from seisdisc.core.channels import station_of
from seisdisc.core.event import Event, EventRow
from seisdisc.core.grouping import split_by
from seisdisc.core.origin import Origin
from seisdisc.core.row import Row
from seisdisc.core.same_event import SAME_TIME_S, Account, Accounts
from seisdisc.core.warn import warn_unused
from seisdisc.io.edits import is_label_typed
from seisdisc.io.rows import given_record, origin_of


def take_out_moved_rows(stretches: list[Stretch]) -> tuple[list[Row], list[EventRow]]:
    """Clear the rows of tables whose records are now in other files, as after folders are renumbered.

    Return those rows, and their labels as decisions, which then find their events by time.
    """
    timed = [s for s in stretches if s.row.line and s.row.onset_time and station_of(s.row.channel)]
    doubtful = [s for s in timed if not s.header.channels or (s.span and not _holds(s, s.row, exactly=True))]
    index, moved = Index(stretches if doubtful else ()), {}
    for stretch in doubtful:
        row, time = stretch.row, stretch.row.onset_time or 0.0
        at_time = index.during(station_of(row.channel), (time, time))
        others = (s for s in at_time if s.row.path not in (row.path, *row.other_files))
        # Where seisdisc wrote the row and its time is not in the file, the file is another one now.
        start, end = stretch.span or (time, time)
        end = max(end, start + (row.onset_s or 0.0) + SAME_TIME_S)  # The channel may go on in other files.
        is_replaced = bool(row.derived) and not start <= time <= end
        if is_replaced or any(_holds(other, row, exactly=_holds(stretch, row)) for other in others):
            moved[id(stretch)] = row
    # A row with no time has moved with the other rows of its event.
    times = _event_times(moved.values())
    untimed = (s for s in stretches if s.row.onset_time is None and _event_in_table(s.row) in times)
    moved |= {id(stretch): stretch.row for stretch in (untimed if times else ())}
    if moved:
        stretches[:] = [s for s in stretches if id(s) not in moved or s.header.channels]
        for stretch in (stretch for stretch in stretches if id(stretch) in moved):
            row, stretch.origin = stretch.row, stretch.header.origin
            listed = Row(row.path, event=row.event, label=row.label, line=row.line)
            stretch.row = listed if row.given_event else Row(row.path)
    labelled = {_event_in_table(r): r for r in moved.values() if is_label_typed(r) and not r.given_event}
    decisions = [
        EventRow(row.event, row.label, row.label, origin=Origin(times.get(key, row.onset_time)))
        for key, row in labelled.items()
    ]
    return list(moved.values()), decisions


def _event_in_table(row: Row) -> tuple[str, str]:
    return row.line.table if row.line else "", row.event


def _event_times(rows: Iterable[Row]) -> dict[tuple[str, str], float]:
    """Return the first onset of each event that the rows name."""
    timed = sorted((r for r in rows if r.event and r.onset_time), key=attrgetter("onset_time"), reverse=True)
    return {_event_in_table(row): row.onset_time or 0.0 for row in timed}


def _holds(stretch: Stretch, row: Row, exactly: bool = False) -> bool:
    """Whether the stretch holds the row's station at its onset and, if ``exactly``, so many seconds in."""
    time, (start, end) = row.onset_time or 0.0, stretch.span or (0.0, 0.0)
    is_there = station_of(row.channel) in stretch.header.stations and start <= time <= end
    off_s = time - row.onset_s - stretch.header.first_sample if exactly and row.onset_s is not None else 0.0
    return is_there and abs(off_s) <= SAME_TIME_S


def with_picks(events: list[Event], rows: Sequence[Row], decisions: Sequence[EventRow]) -> list[Event]:
    """Give events the analyst's picks and rejections in these rows, and report those that match none."""
    found, unused = match_picks(events, rows, decisions)
    for number, reviewed in found.items():
        events[number] = replace(events[number], reviewed=tuple(map(given_record, reviewed)))
    names = [f"{row.event} {row.channel or row.path}".strip() for row in unused]
    warn_unused("picks and rejections of an analyst", names)
    return events


def match_picks(
    events: Sequence[Event], rows: Sequence[Row], decisions: Sequence[EventRow]
) -> tuple[dict[int, list[Row]], list[Row]]:
    """Return the rows with an analyst's picks or rejections by the event's place, and those that match none.

    A row goes by its station and time, or by the time of its event's other rows or decision. With none, or
    for a file with no date, its path decides.
    """
    times = _event_times(rows)
    rows = [row for row in rows if row.is_reviewed or has_s_pick(row) or is_restored(row)]
    if not rows:
        return {}, []
    accounts, by_path = Accounts(event.account for event in events), defaultdict(list)
    for number, event in enumerate(events):
        for path in {path for record in event.records for path in record.paths}:
            by_path[_one_spelling(path)].append(number)
    alone = (same[0] for same in split_by(decisions, lambda row: row.event) if len(same) == 1)
    decided = {row.event: row.origin.time for row in alone}
    found: dict[int, list[Row]] = {}
    unused = []
    for row in rows:
        time = row.onset_time or row.origin or times.get(_event_in_table(row)) or decided.get(row.event)
        numbers = _at_time(row, time, events, accounts) if time else []
        if not numbers:
            numbers = [n for n in by_path.get(_one_spelling(row.path), ()) if not (time and events[n].span)]
            numbers = [n for n in numbers if len(numbers) == 1 or events[n].id == row.event]
        if numbers:
            found.setdefault(numbers[0], []).append(row)
        else:
            unused.append(row)
    return found, unused


def has_s_pick(row: Row) -> bool:
    """Whether the row's S onset is an analyst's. One beside a table's P onset was only copied with it."""
    is_given = row.s_onset_s is not None and "s_onset_s" not in row.derived
    return is_given and (row.is_reviewed or "onset_s" in row.derived)


def _one_spelling(path: str) -> str:
    name = os.path.basename(path)
    return name if name.startswith("<stream ") else os.path.abspath(path)


def _at_time(row: Row, time: float, events: Sequence[Event], accounts: Accounts) -> list[int]:
    """Return the events that have the row's station at this time, best first.

    Where events overlap, the better is the one whose origin agrees, or whose files start as the row's did.
    If neither does, the name decides.
    """
    station, name = station_of(row.channel), os.path.basename(row.path)
    first_sample = time - (row.onset_s or 0.0)

    def holds_row(event: Event) -> bool:
        if not event.span:
            return False
        names = (os.path.basename(path) for record in event.records for path in record.paths)
        start, end = min(event.span[0], event.origin.time or event.span[0]), event.span[1]
        is_then = bool(row.origin) or start - SAME_TIME_S <= time <= end + 5 * SAME_TIME_S
        return is_then and (station in event.stations if station else name in names)

    def distance_s(event: Event) -> float:
        is_cut_file = event.span and event.origin.time is None
        return abs((event.account.time or 0.0) - (first_sample if is_cut_file else row.origin or time))

    matches = accounts.matches(Account((row.event,), origin_of([row]), (time, time)))
    holding = [each.number for each in matches if holds_row(events[each.number])]
    apart_s = {number: distance_s(events[number]) for number in holding}
    return sorted(holding, key=lambda n: (apart_s[n] > SAME_TIME_S, events[n].id != row.event, apart_s[n]))
