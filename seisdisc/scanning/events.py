"""An event as association finds it."""

from dataclasses import dataclass
from typing import NamedTuple

from seisdisc.scanning.picks import PhasePick


class Arrival(NamedTuple):
    """An event's picks at one station, and the station's distance if the event was located."""

    station: str
    p: PhasePick | None
    s: PhasePick | None
    distance_km: float | None = None


@dataclass(frozen=True)
class FoundEvent:
    """``time`` is the origin if the event was located, and else its first onset. The first arrival is first.

    The epicentre is usually within ``error_km``. ``depth_km`` counts from the stations down.
    """

    time: float
    arrivals: tuple[Arrival, ...]
    latitude: float | None = None
    longitude: float | None = None
    error_km: float | None = None
    depth_km: float | None = None
