"""Finding the event that each row of a table of events is about."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, EventRow
from seisdisc.core.results import EventResult
from seisdisc.core.same_event import Account, Accounts, Match, match
from seisdisc.core.warn import warn_unused


def rows_by_event(rows: Sequence[EventRow], events: Sequence[Account]) -> dict[int, list[EventRow]]:
    """Return the rows of each event that has any, by the event's place. The first is the one that stands.

    The best matches are made first, so an id that now stands for a neighbour does not take the row there.
    """
    accounts = Accounts(events)
    bests = [(best, row) for row in rows if (best := accounts.best(row.account))]
    found: dict[int, list[EventRow]] = {}
    for (number, *_), row in sorted(bests, key=lambda pair: pair[0].merit, reverse=True):
        first = found.setdefault(number, [row])[0]
        is_repeat = first.event == row.event and match(first.account, row.account) > Match.BY_NAME
        if first is not row and (is_repeat or None in (first.origin.time, row.origin.time)):
            found[number].append(row)
    for same in found.values():
        if len(labels := sorted({row.label for row in same} - {""})) > 1:
            two = " and ".join(labels[:2])
            raise InputError(f"event {same[0].event} has two labels, {two}, in tables of events; correct one")
        same.sort(key=lambda row: (not row.label, -(row.decided_at or 0), not row.note))
    return found


def with_origins(events: list[Event], rows: Sequence[EventRow]) -> list[Event]:
    """Give events the origins in a table of events, which tell the picker where to look."""
    rows = [row for row in rows if row.is_origin]
    for number, (row, *_) in rows_by_event(rows, [event.account for event in events] if rows else []).items():
        event = events[number]
        # Files may hold more than one event, so an origin within them is not enough.
        if event.origin.time is None and row.event == event.id:
            events[number] = replace(event, origin=event.origin.completed(row.origin))
    return events


def with_decisions(
    results: list[EventResult], rows: Sequence[EventRow], catalog: Sequence[CatalogEvent] = ()
) -> list[EventResult]:
    """Give events their labels, notes and places from tables of events, and report the rows that are left.

    A row that is about another event of the ``catalog`` does not go to that event's neighbour in the run.
    """
    if not rows:
        return results
    matched = {result.event.catalog.public_id for result in results if result.event.catalog}
    others = Accounts(known.account for known in catalog if known.public_id not in matched)
    in_run = Accounts(result.account for result in results if result.event.catalog)

    def is_about_another(row: EventRow) -> bool:
        other, found = others.best(row.account), in_run.best(row.account)
        return bool(other and found and other.merit > found.merit and other.match >= Match.EXACT)

    found = rows_by_event(list(filterfalse(is_about_another, rows)), [result.account for result in results])
    for number, (row, *_) in found.items():
        event, stations = results[number].event, results[number].stations
        # `review` copies an event's place into its table, and the catalogue may relocate it later.
        is_catalogued = event.catalog or "catalog_type" in stations[0].given.extra
        place = row.origin._replace(time=None)
        event = replace(
            event,
            decision=row,
            origin=event.origin.completed(place) if is_catalogued else place.completed(event.origin),
            label=row.label or event.label,
            has_catalog_label=event.has_catalog_label and not row.label,
        )
        results[number] = results[number].with_event(event)
    used = {id(row) for same in found.values() for row in same}
    warn_unused("rows of a table of events", [row.event for row in rows if id(row) not in used])
    return results
