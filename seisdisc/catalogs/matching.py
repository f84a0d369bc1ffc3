"""Finding the inputs' events in a catalogue: before a run for its picks, and after it for its types."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from seisdisc.association.headers import is_continuous
from seisdisc.association.recordings import SAME_ORIGIN_S
from seisdisc.catalogs.events import MOST_RELOCATION_S, CatalogEvent, completed
from seisdisc.catalogs.quakeml import name_in
from seisdisc.core.event import Event, Grouping, origin_of
from seisdisc.core.grouping import split_by
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.sac import LONGEST_TRAVEL_S

SAME_PICK_S = 1.0
LATEST_START_S = 20.0  # A record may start this long after the origin of an event that has no picks.
LATEST_ONSET_S = 1500.0


class _Times:
    """A catalogue's origins and each station's picks, in order of time, with their events' places."""

    def __init__(self, events: Sequence[CatalogEvent]) -> None:
        self._times: dict[str | None, list[tuple[float, int]]] = defaultdict(list)
        for place, event in enumerate(events):
            if event.origin.time is not None:
                self._times[None].append((event.origin.time, place))
            for pick in event.picks:
                self._times[pick.station].append((pick.time, place))
        for own in self._times.values():
            own.sort()

    def between(self, start: float, end: float, station: str | None = None) -> set[int]:
        own = self._times[station]
        return {place for _, place in own[bisect(own, (start, -1)) : bisect(own, (end, -1))]}

    def at_origin(self, time: float) -> set[int]:
        return self.between(time - SAME_ORIGIN_S, time + SAME_ORIGIN_S)


def with_catalog(events: list[Event], catalog: Sequence[CatalogEvent]) -> list[Event]:
    """Give events the origins and picks of the catalogue's events that they record.

    A long record in which the catalogue has several events picked becomes one event for each.
    """
    times, named = _Times(catalog), {known.name: place for place, known in enumerate(catalog)}
    taken, revised = {event.id for event in events}, []
    for event in events:
        found = [catalog[place] for place in sorted(_recorded(event, catalog, times, named.get(event.id)))]
        if len(found) > 1 and is_continuous(event.span) and event.grouping != Grouping.TABLE:
            for known in found:
                name = f"{event.id}/{known.name}" if known.name in taken else known.name
                revised.append(_with_origin_and_picks(replace(event, id=name), known))
                taken.add(name)
        else:
            revised.append(_with_origin_and_picks(event, found[0]) if len(found) == 1 else event)
    return revised


def _recorded(event: Event, catalog: Sequence[CatalogEvent], times: _Times, same_id: int | None) -> set[int]:
    """Go by the origin, else by the id, else by the picks or origins in the time that the files cover."""
    if event.origin.time is not None:
        return times.at_origin(event.origin.time)
    start, end = event.span or (0.0, 0.0)
    if same_id is not None and start - LONGEST_TRAVEL_S <= (catalog[same_id].origin.time or start) <= end:
        return {same_id}
    if any(row.has_onset and row.onset_source != OnsetSource.AUTO for row in event.rows):
        return set()
    codes = (station.partition(".")[2] for station in event.stations)
    picked = {place for code in codes for place in times.between(start, end, code)}
    if picked or is_continuous(event.span):
        return picked
    return {place for place in times.between(start - LATEST_START_S, end) if not catalog[place].picks}


def _with_origin_and_picks(event: Event, known: CatalogEvent) -> Event:
    origin = completed(event.origin, known.origin)
    return replace(event, origin=origin, picks=known.picks, catalog_id=known.name)


def match_events(rows: Iterable[Row], events: Sequence[CatalogEvent]) -> dict[str, CatalogEvent]:
    """Match the rows' events by id, else by origin time, else by P picks. A doubtful match is none."""
    times, named = _Times(events), defaultdict(list)
    for place, event in enumerate(events):
        for name in {event.name, event.public_id, name_in(event.public_id), event.dated_name}:
            named[name].append(place)
    by_id, by_time = {}, {}
    for own in split_by(rows, lambda row: row.event):
        name = own[0].event
        if len(same_id := [place for place in named[name] if _could_be(events[place], own)]) == 1:
            by_id[name] = same_id[0]
        elif len(same_time := _at_the_same_time(own, times)) == 1:
            by_time[name] = same_time.pop()
    taken = set(by_id.values())
    matches = by_id | {name: place for name, place in by_time.items() if place not in taken}
    claims = Counter(matches.values())
    return {name: events[place] for name, place in matches.items() if claims[place] == 1}


def _could_be(event: CatalogEvent, rows: Sequence[Row]) -> bool:
    """Whether the known times agree. The id is not enough, since ids such as ``1`` are used again."""
    origin, onsets = origin_of(rows).time, [row.onset_time for row in rows if row.onset_time is not None]
    if origin is not None or event.origin.time is None or not onsets:
        return event.may_be_at(origin)
    return any(-MOST_RELOCATION_S <= time - event.origin.time <= LATEST_ONSET_S for time in onsets)


def _at_the_same_time(rows: Sequence[Row], times: _Times) -> set[int]:
    if (origin := origin_of(rows).time) is not None:
        return times.at_origin(origin)
    found = set()
    for row in rows:
        if (time := row.onset_time) is not None and "." in row.channel:
            found |= times.between(time - SAME_PICK_S, time + SAME_PICK_S, row.channel.split(".")[1])
    return found
