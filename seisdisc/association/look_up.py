"""Looking up an event's records by station and time. ``collect`` cuts the same stretches from an archive."""

from dataclasses import dataclass, field, replace

from seisdisc.association.headers import whole_span
from seisdisc.association.index import Index
from seisdisc.association.stretches import Stretch
from seisdisc.core import channels
from seisdisc.core.catalog import pick_at
from seisdisc.core.event import Event, GivenRecord
from seisdisc.core.record import Span
from seisdisc.core.same_event import LOCAL_TRAVEL_S, SAME_TIME_S
from seisdisc.core.travel_times import p_travel_limits_s, p_travel_s
from seisdisc.io.inventory import Inventory

BEFORE_S, AFTER_S = 30.0, 120.0
"""A record is cut from this long before P to this long after it."""
REACH_KM = 150.0
"""An event is looked up at the stations within this distance, and at those with a pick."""
REGIONAL_KM, REGIONAL_STATIONS = 2000.0, 20
"""With no station so near, a large event is looked up at so many of the nearest within this distance."""
CODA_OVER_TRAVEL = 2.2
"""The coda of Lg ends within so many travel times after P."""


@dataclass(frozen=True)
class Reading:
    """How records are read: the ``channel`` that is asked for, and the stations' places.

    ``lead_s`` and ``window_s`` are what the recipe needs before and after the onset. With ``cuts``, only
    the time round a known onset or origin is read of a long file.
    """

    channel: str | None = None
    inventory: Inventory = field(default_factory=Inventory)
    lead_s: float = 0.0
    window_s: float = 0.0
    cuts: bool = False

    def distance_km(self, event: Event, station: str) -> float | None:
        """Return a station's distance by the inventory or, failing that, by the event's pick there."""
        distance_km = self.inventory.distance_km(event.origin, station)
        if distance_km is None and event.picks and (pick := pick_at(event.picks, station)):
            return pick.distance_km and round(pick.distance_km, 2)
        return distance_km

    def arrival(self, event: Event, station: str, distance_km: float | None = None) -> float | None:
        """Return the time of P at a station: the event's pick there, or else the time that is predicted."""
        if event.picks and (pick := pick_at(event.picks, station)):
            return pick.time
        distance_km = self.distance_km(event, station) if distance_km is None else distance_km
        if event.origin.time is None or distance_km is None:
            return None
        return event.origin.time + float(p_travel_s(distance_km, event.origin.depth_km or 0.0))

    def span(self, event: Event, arrival: float | None, is_looked_up: bool = True) -> Span:
        """Return the time to read at a station, from its P or, if that is unknown, from the origin.

        A far event needs longer. With no distance, a station that was looked up is taken to be near.
        """
        first = arrival or event.origin.time or 0.0
        unknown_s = LOCAL_TRAVEL_S if is_looked_up else p_travel_limits_s(None)[1]
        latest = first + unknown_s if arrival is None else arrival
        travel_s = latest - (event.origin.time or latest)
        after_s = max(AFTER_S, self.window_s + BEFORE_S, CODA_OVER_TRAVEL * travel_s)
        return first - max(BEFORE_S, self.lead_s), latest + after_s


def look_up(event: Event, index: Index, reading: Reading) -> Event:
    """Return the event with the records of the index's stations that it does not have yet.

    Stations with no pick are taken within reach, or all of them if no inventory gives distances.
    """
    records: list[GivenRecord] = []
    stations, arrivals = [], []
    knows_distances = bool(reading.inventory and event.origin.place)
    distances = {station: reading.distance_km(event, station) for station in index.stations}
    reach_km = _reach_km(event, [km for km in distances.values() if km is not None])
    for station in (station for station in index.stations if station not in event.stations):
        distance_km = distances[station]
        is_near = distance_km <= reach_km if distance_km is not None else not knows_distances
        if pick_at(event.picks, station) or (is_near and event.origin.time is not None):
            arrival = reading.arrival(event, station)
            if found := _records(event, station, arrival, index, reading):
                records += found
                stations.append(station)
                first = arrival or event.origin.time or 0.0
                arrivals.append((first, arrival or first + LOCAL_TRAVEL_S))
    return replace(
        event,
        records=(*event.records, *records),
        stations=tuple(sorted((*event.stations, *stations))),
        span=whole_span([event.span, *arrivals]),
    )


def _reach_km(event: Event, distances_km: list[float]) -> float:
    """Return how far to look. With no station near, it is 200 km at magnitude 3, and 630 km at 4."""
    if min(distances_km, default=0.0) <= REACH_KM:
        return REACH_KM
    magnitude = event.origin.magnitude
    recorded_km = REGIONAL_KM if magnitude is None else 10 ** (min(magnitude, 5.0) / 2 + 0.8)
    return min(recorded_km, sorted(distances_km)[:REGIONAL_STATIONS][-1])


def _records(
    event: Event, station: str, arrival: float | None, index: Index, reading: Reading
) -> list[GivenRecord]:
    """Return a record for each of the station's sensors that was running when P came."""
    start, end = reading.span(event, arrival)
    sensors = index.covering(station, (start, end))
    sensors = [
        files for files in sensors if reading.channel or files[0].header.rate_hz >= channels.LOWEST_RATE_HZ
    ]
    # miniSEED holds no orientation, so only the inventory knows a vertical that has a number for its name.
    epoch = reading.inventory.epoch(station, event.origin.time)
    upright = f"{station}.{epoch.location}.{epoch.channel}" if epoch and epoch.needs_dip else ""

    def is_wanted(stretch: Stretch) -> bool:
        if reading.channel:
            return any(channels.matches(name, reading.channel) for name in stretch.header.channels)
        return stretch.header.has_vertical or upright in stretch.header.channels

    paths = dict.fromkeys(stretch.row.path for files in sensors for stretch in files)
    records = []
    soonest = arrival or event.origin.time or start
    latest = arrival or soonest + LOCAL_TRAVEL_S
    for files in sensors:
        spans = [(stretch.span, stretch) for stretch in files if stretch.span and stretch.span[1] > start]
        if not any(span[0] <= latest and soonest < span[1] for span, _ in spans):
            continue
        # The record's file is the last one that has started when the record does.
        first = next((s for span, s in spans[::-1] if span[0] <= start + SAME_TIME_S), spans[0][1])
        if is_wanted(first):
            others = tuple(path for path in paths if path != first.row.path)
            record = GivenRecord(
                first.row.path, other_files=others, row_number=first.index, is_looked_up=True
            )
            if upright in first.header.channels and not reading.channel:
                record = record._replace(channel=upright, is_channel_given=True, extra={"dip": "-90"})
            elif len(first.header.stations) > 1:
                record = record._replace(channel=f"{station or '.'}.*.*")
            records.append(record)
    return records
