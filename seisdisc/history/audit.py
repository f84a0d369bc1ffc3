"""An audit of a catalogue: each class's hours and places, and the "earthquakes" that keep working hours."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, product

import numpy as np

from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.core.record import EARTH_RADIUS_KM, SECONDS_PER_DAY
from seisdisc.history.past import History, Past, read_history
from seisdisc.history.time_place import BINS, idle_days, week_bins

CELL_KM = 3.0
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WORKING_HOURS = (7, 18)
BY_CHANCE = 5 * (WORKING_HOURS[1] - WORKING_HOURS[0]) / (7 * 24)
LEAST_SHARE = 0.7
MOST_CHANCE = 2e-4
PLACES_SHOWN = 5


@dataclass(frozen=True)
class Cluster:
    """Events of one class within about 5 km of a place. ``working_share`` of them fall in working hours."""

    latitude: float
    longitude: float
    events: list[str] = field(repr=False)
    working_share: float
    depth_km: float | None

    def __str__(self) -> str:
        depth = "" if self.depth_km is None else f", median depth {self.depth_km:.1f} km"
        place = f"{self.latitude:7.3f} {self.longitude:8.3f}"
        return f"{place}: {len(self.events):,} events, {self.working_share:.0%} in working hours{depth}"


@dataclass(frozen=True)
class Audit:
    """By class, the events in each hour of local solar time, and the busiest places.

    ``suspects`` are the clusters of earthquakes that keep working hours.
    """

    description: str
    hours: dict[str, list[int]]
    places: dict[str, list[Cluster]]
    suspects: list[Cluster]
    weekend: list[str]

    def lines(self) -> list[str]:
        lines = [self.description, "", "Events by hour of local solar time"]
        lines.append("  hour" + "".join(f"  {label + 's':>11}{'':21}" for label in self.hours).rstrip())
        for hour in range(24):
            bars = ((ns[hour], "#" * round(20 * ns[hour] / (max(ns) or 1))) for ns in self.hours.values())
            lines.append(f"  {hour:4}" + "".join(f"  {n:11,} {bar:20}" for n, bar in bars).rstrip())
        for label, clusters in self.places.items():
            lines += ["", f"Busiest places of {label}s", *([f"  {each}" for each in clusters] or ["  none"])]
        lines += ["", f"Clusters of earthquakes that keep working hours: {len(self.suspects) or 'none'}"]
        for cluster in self.suspects:
            lines += [f"  {cluster}", f"    may be missed blasts: {' '.join(cluster.events[:200])}"]
        hours = "Working hours are {} to {} h, except on {} and {}".format(*WORKING_HOURS, *self.weekend)
        return [*lines, f"{hours}. By chance, {BY_CHANCE:.0%} of earthquakes fall in them."]


def audit(catalog: Past) -> Audit:
    """Audit the located earthquakes and explosions of a catalogue, automatic ones included."""
    history = read_history(catalog, automatic=True)
    located = history.select(~np.isnan(history.time + history.latitude + history.longitude))
    hours, places, suspects = {}, {}, []
    blast_days = week_bins(located.time, located.longitude)[located.is_explosion] // BINS
    is_idle = idle_days(np.bincount(blast_days, minlength=7))
    for label in (EARTHQUAKE, EXPLOSION):
        events = located.select(located.is_explosion == (label == EXPLOSION))
        day, hour = np.divmod(week_bins(events.time, events.longitude) * 24 // BINS, 24)
        working = ~is_idle[day] & (hour >= WORKING_HOURS[0]) & (hour < WORKING_HOURS[1])
        hours[label] = np.bincount(hour, minlength=24).tolist()
        busiest = sorted(_groups(events, np.ones(len(events))), key=len, reverse=True)[:PLACES_SHOWN]
        places[label] = [_cluster(events, working, members) for members in busiest if len(members) > 1]
        if label == EARTHQUAKE:
            groups = _groups(events, working - LEAST_SHARE + 0.1)
            working_groups = (m for m in groups if _is_in_working_hours(events.time[m], working[m]))
            suspects = [_cluster(events, working, members) for members in working_groups]
    return Audit(history.description, hours, places, suspects, list(compress(DAYS, is_idle)))


def _groups(history: History, weights: np.ndarray) -> Iterator[list[int]]:
    """Yield the events of blocks of three by three cells, the greatest weight first, and each event once."""
    north = np.radians(history.latitude) * EARTH_RADIUS_KM // CELL_KM
    width = np.cos(np.radians(np.round(history.latitude / 5) * 5))
    east = np.radians(history.longitude) * width * EARTH_RADIUS_KM // CELL_KM
    cells: dict[tuple[float, float], list[int]] = defaultdict(list)
    for number, cell in enumerate(zip(north.tolist(), east.tolist(), strict=True)):
        cells[cell].append(number)
    totals = {cell: weights[members].sum() for cell, members in cells.items()}

    def block(cell: tuple[float, float]) -> list[tuple[float, float]]:
        return [(cell[0] + up, cell[1] + right) for up, right in product((-1, 0, 1), repeat=2)]

    for cell in sorted(cells, key=lambda cell: -sum(totals.get(near, 0) for near in block(cell))):
        if cell in cells:
            yield sorted(number for near in block(cell) for number in cells.pop(near, ()))


def _is_in_working_hours(times: np.ndarray, working: np.ndarray) -> bool:
    """Apply a binomial test to days and not to events, so that one afternoon's swarm proves nothing."""
    from scipy.special import bdtrc  # `inspect` of a waveform need not wait for SciPy.

    if working.mean() < LEAST_SHARE:
        return False
    inside, outside = (len(set(times[part] // SECONDS_PER_DAY)) for part in (working, ~working))
    return bool(bdtrc(inside - 1, inside + outside, BY_CHANCE) < MOST_CHANCE)


def _cluster(history: History, working: np.ndarray, members: list[int]) -> Cluster:
    depths = [depth for depth in history.depth_km[members] if not math.isnan(depth)]
    latitude, longitude = (float(np.median(axis[members])) for axis in (history.latitude, history.longitude))
    share, depth_km = float(working[members].mean()), float(np.median(depths)) if depths else None
    return Cluster(latitude, longitude, history.names[members].tolist(), share, depth_km)
