"""A catalogue as a source of events: matched to event files and tables, and looked up in continuous data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from time import gmtime, strftime

from seisdisc.association.headers import whole_span
from seisdisc.association.index import Index
from seisdisc.association.look_up import REACH_KM, Reading, look_up
from seisdisc.association.naming import named
from seisdisc.association.stretches import Stretch
from seisdisc.core.catalog import CatalogEvent, pick_at
from seisdisc.core.event import Event, Grouping
from seisdisc.core.same_event import LOCAL_TRAVEL_S, REGIONAL_TRAVEL_S, SAME_TIME_S, Accounts, is_elsewhere
from seisdisc.core.warn import warn


def as_catalog_event(event: Event, known: CatalogEvent, by_time: bool = False) -> Event:
    """Return the event with the origin and picks of the catalogue's event that it is."""
    origin = event.origin.completed(known.origin)
    return replace(
        event, origin=origin, picks=known.picks, catalog=known, candidates=(), is_matched_by_time=by_time
    )


def with_catalog(
    events: Sequence[Event], stretches: Sequence[Stretch], catalog: Sequence[CatalogEvent], reading: Reading
) -> list[Event]:
    """Match the events of files and tables to the catalogue's, and look up its events in the other data.

    ``stretches`` are those of all the inputs. Plain event files that hold several of the catalogue's events
    are taken as continuous data.
    """
    accounts = Accounts(known.account for known in catalog)
    kept: list[Event] = []
    places: dict[int, int] = {}  # For each of the catalogue's events, the place of its files' event.
    freed: set[str] = set()
    for event in events:
        numbers, are_sure = _recorded(event, catalog, accounts, reading)
        if are_sure and len(numbers) > 1 and _is_plain(event):
            freed.update(path for record in event.records for path in record.paths)
        elif not (are_sure and len(numbers) == 1):
            kept.append(replace(event, candidates=tuple(catalog[n] for n in numbers)) if numbers else event)
        elif numbers[0] in places and _can_join(first := kept[places[numbers[0]]], event):
            kept[places[numbers[0]]] = _joined(first, event)
        else:
            places.setdefault(numbers[0], len(kept))
            kept.append(_named_for_catalog(as_catalog_event(event, catalog[numbers[0]])))
    index = Index(s for s in stretches if s.row.path in freed or _is_archive(s))
    if reading.inventory and (lost := [s for s in index.stations if not reading.inventory.epoch(s, None)]):
        what = "These stations are not in the inventory, and are used only where they have a pick"
        warn(f"{what} ({len(lost)}): {', '.join(lost[:10])}")
    looked_up: dict[int, Event] = {}  # By the ``id()`` of the catalogue's event.
    for number, known in enumerate(catalog if index.stations else ()):
        if number not in places:
            if (event := _looked_up(known, index, accounts, reading)).records:
                looked_up[id(known)] = event
        elif kept[places[number]].grouping in (Grouping.TIME, Grouping.ORIGIN):
            kept[places[number]] = look_up(kept[places[number]], index, reading)
    taken, others = {id(catalog[number]) for number in places} | looked_up.keys(), []
    for event in kept:
        found = [id(known) for known in event.candidates if id(known) in looked_up]
        if len(found) == 1 and _is_plain(event) and _can_join(looked_up[found[0]], event):
            looked_up[found[0]] = _joined(looked_up[found[0]], event)
        else:
            free = tuple(known for known in event.candidates if id(known) not in taken)
            others.append(replace(event, candidates=free) if event.candidates else event)
    return named([*others, *sorted(looked_up.values(), key=lambda event: event.span or (0.0, 0.0))], {})


def _looked_up(known: CatalogEvent, index: Index, accounts: Accounts, reading: Reading) -> Event:
    """Return a catalogue's event with its records in the index.

    With no pick or distance, only the time ties them to it. An event elsewhere at that time is then a rival.
    """
    event = look_up(as_catalog_event(Event("", Grouping.CATALOG), known), index, reading)
    if not event.records or any(reading.arrival(event, station) for station in event.stations):
        return event
    time = known.account.time or 0.0
    near = accounts.between(time - LOCAL_TRAVEL_S / 2, time + LOCAL_TRAVEL_S / 2)
    has_rival = any(is_elsewhere(known.origin, accounts.accounts[number].origin) for number in near)
    return replace(event, is_matched_by_time=True, has_rival=has_rival)


def _recorded(
    event: Event, catalog: Sequence[CatalogEvent], accounts: Accounts, reading: Reading
) -> tuple[list[int], bool]:
    """Return the catalogue's events that may be this one, and whether their P waves are surely in its files.

    Go by the origin, else by the picks and predicted arrivals, else by the name, and else by the time.
    """
    if event.origin.time is not None or not event.span:
        best = accounts.best(event.account._replace(span=None))
        return [best.number] if best else [], True
    start, end = event.span
    inside, possible = [], []
    for number in accounts.between(start - REGIONAL_TRAVEL_S, end):
        trial = as_catalog_event(event, catalog[number])
        arrivals = {station: reading.arrival(trial, station) for station in event.stations}
        recorded = [station for station, time in arrivals.items() if time and start <= time < end]
        if any(pick_at(trial.picks, s) or (reading.distance_km(trial, s) or 0) <= REACH_KM for s in recorded):
            inside.append(number)
        if recorded or not any(arrivals.values()):
            possible.append(number)
    same_name = [each.number for each in accounts.matches(event.account) if each.shares_name]
    within = [number for number in possible if start + SAME_TIME_S < (catalog[number].origin.time or 0.0)]
    if len(within) > 1:
        same_name += [number for number in within if _is_named_for(event, catalog[number])]
    if same_name := [number for number in same_name if number in inside or not inside]:
        return same_name[:1], True
    if inside and not any(record.is_onset_given for record in event.records):
        return inside, True
    # With no distances, files are taken to hold a sequence if events in one region have their origins there.
    origins = [catalog[number].origin for number in within]
    if _is_plain(event) and any(not is_elsewhere(a, b) for a, b in pairwise(origins)):
        return within, True
    return possible, False


def _is_named_for(event: Event, known: CatalogEvent) -> bool:
    """Whether the event's name holds the origin time, cut or rounded to the second."""
    times = (gmtime((known.origin.time or 0.0) + more_s) for more_s in (0.0, 0.5))
    return any(strftime("%y%m%d%H%M%S", time) in re.sub(r"\D", "", event.id) for time in times)


def _is_plain(event: Event) -> bool:
    """Whether the event is only files that cover one time, with no label or pick to keep."""
    has_work = any(record.is_onset_given or record.rejected for record in event.records)
    return event.grouping == Grouping.TIME and not (event.label or has_work)


def _is_archive(stretch: Stretch) -> bool:
    """Whether these are continuous data that no table or class folder gives to one event."""
    row = stretch.row
    is_labelled_whole = row.label and not (row.has_onset or row.origin)
    return stretch.is_continuous and not (row.given_event or is_labelled_whole)


def _can_join(first: Event, other: Event) -> bool:
    free = (Grouping.TIME, Grouping.ORIGIN, Grouping.CATALOG)
    return first.grouping in free and other.grouping in free and len({first.label, other.label, ""}) < 3


def _joined(first: Event, other: Event) -> Event:
    return replace(
        first,
        id="",
        records=first.records + other.records,
        label=first.label or other.label,
        span=whole_span([first.span, other.span]),
        stations=tuple(sorted({*first.stations, *other.stations})),
    )


def _named_for_catalog(event: Event) -> Event:
    """Clear an id that no table, folder or file gave, so that the event takes the catalogue's."""
    is_kept = event.grouping == Grouping.TABLE or event.id.rpartition("/")[2] in event.records[0].path
    return event if is_kept else replace(event, id="")
