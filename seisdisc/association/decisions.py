"""Finding the event that each row of a table of events is about."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, EventRow
from seisdisc.core.results import EventResult
from seisdisc.core.same_event import Account, Accounts, Match, match


def rows_by_event(rows: Sequence[EventRow], events: Sequence[Account]) -> dict[int, list[EventRow]]:
    """Return the rows of each event that has any, by the event's place. The first is the one that stands.

    The best matches are made first, so an id that now stands for a neighbour does not take the row there.
    """
    accounts = Accounts(events)
    bests = [(best, row) for row in rows if (best := accounts.best(row.account))]
    found: dict[int, list[EventRow]] = {}
    for (_, number), row in sorted(bests, key=lambda pair: pair[0][0], reverse=True):
        first = found.setdefault(number, [row])[0]
        is_repeat = first.event == row.event and match(first.account, row.account) > Match.BY_NAME
        if first is not row and (is_repeat or None in (first.origin.time, row.origin.time)):
            found[number].append(row)
    for same in found.values():
        if len(labels := sorted({row.label for row in same} - {""})) > 1:
            raise InputError(
                f"event {same[0].event} has two labels, {' and '.join(labels[:2])}, in tables of events; "
                "correct one"
            )
        same.sort(key=lambda row: (not row.label, -(row.decided_at or 0), not row.note))
    return found


def match_rows(
    rows: Sequence[EventRow], events: Sequence[Account]
) -> tuple[dict[int, EventRow], list[EventRow]]:
    """Return the row of each event that has one, by the event's place, and the rows that match none."""
    found = rows_by_event(rows, events)
    used = {id(row) for same in found.values() for row in same}
    return {number: same[0] for number, same in found.items()}, [row for row in rows if id(row) not in used]


def with_origins(events: list[Event], rows: Sequence[EventRow]) -> list[Event]:
    """Give events the origins in a table of events, which tell the picker where to look."""
    rows = [row for row in rows if row.is_origin]
    for number, row in match_rows(rows, [event.account for event in events] if rows else [])[0].items():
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
    accounts = [result.account for result in results]
    matched = {result.event.catalog.public_id for result in results if result.event.catalog}
    others = Accounts(known.account for known in catalog if known.public_id not in matched)
    in_run = Accounts(result.account for result in results if result.event.catalog)

    def is_about_another(row: EventRow) -> bool:
        other, found = others.best(row.account), in_run.best(row.account)
        return bool(other and found and other[0] > found[0] and other[0][0] >= Match.EXACT)

    absent = {id(row) for row in rows if is_about_another(row)}
    found, unused = match_rows([row for row in rows if id(row) not in absent], accounts)
    unused += [row for row in rows if id(row) in absent]
    for number, row in found.items():
        event, stations = results[number].event, results[number].stations
        # `review` copies an event's place into its table, and the catalogue may relocate it later.
        is_catalogued = event.catalog or "catalog_type" in stations[0].given.extra
        place = replace(row.origin, time=None)
        event = replace(
            event,
            decision=row,
            origin=event.origin.completed(place) if is_catalogued else place.completed(event.origin),
            label=row.label or event.label,
            has_catalog_label=event.has_catalog_label and not row.label,
        )
        results[number] = results[number].with_event(event)
    report_unused("rows of a table of events", [row.event for row in unused])
    return results


def report_unused(what: str, names: Sequence[str], why: str = "match no event of this run") -> None:
    if names:
        message = "These %s %s, and are not used (%d): %s"
        shown = ", ".join(map(repr, names[:5])) + ", ..." * (len(names) > 5)
        logging.getLogger("seisdisc").warning(message, what, why, len(names), shown)
