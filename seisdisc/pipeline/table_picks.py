"""Tables of picks as a source of events. Their events are looked up as a catalogue's are."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from seisdisc.association.catalog import with_catalog
from seisdisc.association.naming import named, time_name
from seisdisc.association.stretches import Stretch
from seisdisc.core.catalog import CatalogEvent, CatalogPick, Review, best_picks
from seisdisc.core.event import Event, EventRow, Grouping
from seisdisc.core.grouping import split_by
from seisdisc.core.origin import NO_ORIGIN, Origin
from seisdisc.core.record import Header, Span, is_continuous
from seisdisc.core.same_event import LONGEST_TRAVEL_S, Accounts
from seisdisc.core.warn import warn_unused
from seisdisc.io.edits import SAME_ONSET_S
from seisdisc.io.pick_tables import TablePick
from seisdisc.pipeline.job import Job

CLEAR_PROBABILITY = 0.5


def at_recorded_stations(
    picks: list[TablePick], headers: Mapping[str, Sequence[Header]], within: Span
) -> list[TablePick]:
    """Give each pick the codes that the waveforms have for its station, and report those that they lack.

    A pick may name only its file, and PhaseNet writes the file's name for the station. Picks that no
    event ``within`` the span can have are dropped.
    """
    picks = [p for p in picks if within[0] - LONGEST_TRAVEL_S <= _time(p) < within[1] + LONGEST_TRAVEL_S]
    if not picks:
        return []
    of_file = {path: {s for header in found for s in header.stations} for path, found in headers.items()}
    stations = {station for of_one in of_file.values() for station in of_one}
    networks = {code: network for network, _, code in (s.partition(".") for s in sorted(stations))}
    placed, lacking = [], set()
    for each in picks:
        name = f"{each.pick.network or networks.get(each.pick.station, '')}.{each.pick.station}"
        if name not in stations and len(of_file.get(each.path, ())) == 1:
            name = min(of_file[each.path])
        if name not in stations and f".{each.pick.station}" not in stations:
            lacking.add(name.strip(".") or each.path)
        network, _, code = name.partition(".")
        placed.append(each._replace(pick=each.pick._replace(network=network, station=code)))
    warn_unused("stations with picks", sorted(lacking), "are not in the waveforms")
    return placed


def with_table_picks(
    events: list[Event],
    stretches: Sequence[Stretch],
    catalog: Sequence[CatalogEvent] | None,
    picks: list[TablePick],
    rows: Sequence[EventRow],
    job: Job,
) -> list[Event]:
    """Do what ``with_catalog`` does, for the events of the picks or, if there is one, of the catalogue.

    A pick with no event goes to the event file that it lies in, and the others are associated.
    """
    loose = defaultdict(list)  # The picks with no event, by their station's code and in order of time.
    for each in sorted((each for each in picks if not each.event), key=_time):
        loose[each.pick.station].append(each)
    in_files = {id(each) for event in events for each in _in_files_of(event, loose)}
    groups = split_by((each for each in picks if each.event), lambda each: (each.table, each.event))
    picked = [_picked_event(group[0].event, NO_ORIGIN, group) for group in groups]
    picked += _associated([each for each in picks if not each.event and id(each) not in in_files], job)
    picked = [known for known in picked if known.picks]
    if catalog is None:
        accounts = Accounts(row.account for row in rows)
        picked = [_with_origin(known, rows, accounts) for known in picked]
        events = with_catalog(events, stretches, picked, job.reading)
        ids = {each.event for each in picks}
        events = named([_as_tables_event(event, ids) for event in events], {})
    else:
        versions = _in_catalog(picked, catalog)
        listed = {id(version): known for version, known in zip(versions, catalog, strict=True)}
        events = with_catalog(events, stretches, versions, job.reading)
        for place, event in enumerate(events):
            candidates = tuple(listed[id(known)] for known in event.candidates)
            events[place] = replace(event, catalog=listed.get(id(event.catalog)), candidates=candidates)
    return [replace(e, picks=_joined(_best(_in_files_of(e, loose)), e.picks)) for e in events]


def _in_files_of(event: Event, by_station: Mapping[str, list[TablePick]]) -> Iterator[TablePick]:
    """Yield the picks in an event's files, from its origin on. Continuous data have no such bounds."""
    if event.span and not is_continuous(event.span) and not any(r.is_looked_up for r in event.records):
        span = max(event.span[0], event.origin.time or 0.0), event.span[1]
        for picks in (by_station.get(station.partition(".")[2], []) for station in event.stations):
            yield from picks[slice(*(bisect(picks, time, key=_time) for time in span))]


def _picked_event(name: str, origin: Origin, picks: Iterable[TablePick]) -> CatalogEvent:
    return CatalogEvent(name, "", origin, "", Review.UNSTATED, _best(picks))


def _time(each: TablePick) -> float:
    return each.pick.time


def _best(picks: Iterable[TablePick]) -> tuple[CatalogPick, ...]:
    """Take each station's manual pick, else its first clear one, else its first."""
    ranked = sorted(picks, key=lambda p: (not p.pick.manual, p.probability < CLEAR_PROBABILITY, p.pick.time))
    return best_picks((each.phase, each.pick) for each in ranked)


def _associated(picks: list[TablePick], job: Job) -> Iterator[CatalogEvent]:
    """Yield each event that the scan's associator finds."""
    from seisdisc.scanning.association import associate  # Other runs need not wait for these.
    from seisdisc.scanning.picks import PhasePick

    given = {}
    for each in sorted(picks, key=_time):
        station = f"{each.pick.network}.{each.pick.station}"
        given[PhasePick(each.pick.time, station, each.phase, each.probability)] = each
    for found in associate(given, partial(job.inventory.places, {pick.station for pick in given})):
        used = (given[pick] for arrival in found.arrivals for pick in (arrival.p, arrival.s) if pick)
        origin = Origin(found.time, found.latitude, found.longitude, found.depth_km)
        yield _picked_event(time_name(found.time), origin if origin.place else NO_ORIGIN, used)


def _tied(known: CatalogEvent, accounts: Accounts) -> int | None:
    """Return the number of the matching account that has the event's id or, failing that, of the best."""
    same_id = (each for each in accounts.matches(known.account) if each.shares_name)
    found = next(same_id, None) or accounts.best(known.account)
    return found.number if found else None


def _with_origin(known: CatalogEvent, rows: Sequence[EventRow], accounts: Accounts) -> CatalogEvent:
    """Take the origin from a table of events. A ``time`` that is not before the picks is only an onset."""
    if (number := _tied(known, accounts)) is None:
        return known
    origin = rows[number].origin
    if (origin.time or 0.0) >= min(pick.time for pick in known.picks) - SAME_ONSET_S:
        origin = origin._replace(time=None)
    return known._replace(origin=origin.completed(known.origin))


def _in_catalog(picked: Sequence[CatalogEvent], catalog: Sequence[CatalogEvent]) -> list[CatalogEvent]:
    """Return the catalogue's events with the tables' picks, and report the events that it lacks."""
    accounts, versions, lacking = Accounts(known.account for known in catalog), list(catalog), []
    for known in picked:
        if (number := _tied(known, accounts)) is None:
            lacking.append(known.name)
        else:
            versions[number] = versions[number]._replace(picks=_joined(known.picks, versions[number].picks))
    warn_unused("events of a table of picks", lacking, "are not in the catalogue")
    return versions


def _joined(picks: tuple[CatalogPick, ...], others: tuple[CatalogPick, ...]) -> tuple[CatalogPick, ...]:
    """Add the other picks of stations that have none, and those that are manual."""
    stations = {pick.station for pick in picks}
    return picks + tuple(pick for pick in others if pick.manual or pick.station not in stations)


def _as_tables_event(event: Event, ids: set[str]) -> Event:
    """Mark an event as found by a table of picks, whose id wins over the name of a folder."""
    if not event.catalog or event.grouping == Grouping.TABLE:
        return replace(event, candidates=())
    name = event.catalog.name if event.catalog.name in ids else event.id
    return replace(event, id=name, grouping=Grouping.PICKS)
