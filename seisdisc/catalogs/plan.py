"""Planning what to ask of an archive: each event's stations, from its picks or an inventory."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from seisdisc.association.look_up import REACH_KM, REGIONAL_KM
from seisdisc.core import channels
from seisdisc.core.catalog import CatalogEvent, CatalogPick
from seisdisc.core.errors import Unusable, UsageError
from seisdisc.core.record import Trace
from seisdisc.core.travel_times import p_travel_s
from seisdisc.io.inventory import ChannelEpoch, Inventory

ANY = "*"
LONGEST_S = 3600.0

# An archive would take any other character for part of a pattern or a path, or for a new line.
_PLAIN_CODE = re.compile(r"(?:(?![/\\.*?\[\],=:])[!-~]){0,8}")

Key = tuple[str, str]
"""An event's name and a station's ``NET.STA``."""


@dataclass(frozen=True)
class Selection:
    """``stations`` holds ``NET.STA`` patterns, and ``channel`` a channel code or a pattern for one."""

    distance_km: float | None
    nearest: int | None
    stations: tuple[str, ...]
    channel: str | None
    before_s: float
    after_s: float

    def __post_init__(self) -> None:
        if self.distance_km is not None and not 0 < self.distance_km <= REGIONAL_KM:
            raise UsageError(f"the distance is from 0 to {REGIONAL_KM:g} km, not {self.distance_km:g}")
        if self.nearest is not None and self.nearest < 1:
            raise UsageError(f"nearest is a number of stations, 1 or more, not {self.nearest}")
        if not (0 <= self.before_s <= LONGEST_S and 0 < self.after_s <= LONGEST_S):
            raise UsageError(f"before and after are seconds round P, each at most {LONGEST_S:g}")
        for pattern in self.stations:
            if pattern.count(".") != 1:
                raise UsageError(f"write stations as NET.STA, like CI.PAS, CI.* or *.PAS, not {pattern!r}")
        if self.channel and not re.fullmatch(r"[A-Z0-9?*]{1,3}", self.channel):
            raise UsageError(f"the channel is a code like HHZ or ?HZ, not {self.channel!r}")

    @property
    def verticals(self) -> tuple[str, str]:
        """Patterns for the location and channel of all the verticals that may be taken."""
        return ANY, self.channel or "*Z"

    def takes(self, network: str, station: str) -> bool:
        """Whether the patterns allow this station. An empty network, as a pick may have, matches any."""
        return not self.stations or any(
            fnmatchcase(station.upper(), code) and (not network or fnmatchcase(network.upper(), net))
            for net, code in (pattern.split(".") for pattern in self.stations)
        )

    def network_of(self, station: str) -> str:
        """Return the one network that the patterns allow this station, if they spell it out."""
        pairs = (pattern.split(".") for pattern in self.stations)
        allowed = {network for network, code in pairs if fnmatchcase(station.upper(), code)}
        return network if len(allowed) == 1 and (network := allowed.pop()).isalnum() else ""


@dataclass(frozen=True, slots=True)
class Request:
    """One station's record of one event. Codes may be ``*``. ``arrival`` is picked or predicted."""

    event: CatalogEvent
    network: str
    station: str
    location: str
    channel: str
    arrival: float
    start: float
    end: float
    pick: CatalogPick | None
    distance_km: float | None
    dip_deg: float | None = None
    """Given where only an inventory's dip shows that ``channel`` is vertical."""

    @property
    def name(self) -> str:
        return f"{self.network}.{self.station}"

    @property
    def key(self) -> Key:
        return self.event.name, self.name

    @property
    def has_valid_codes(self) -> bool:
        codes = (self.station, "" if self.network == ANY else self.network)
        return bool(self.station) and all(map(_PLAIN_CODE.fullmatch, codes))


Answers = Iterable[tuple[Request, list[Trace] | Unusable]]
"""An archive's answer to each request. The traces may hold other times and channels too."""


def plan_event(
    event: CatalogEvent, inventory: Inventory, selection: Selection, everywhere: bool
) -> list[Request]:
    """Return the stations with a P pick, nearest first; with none, or ``everywhere``, all within reach."""
    reach_km, origin = selection.distance_km or REACH_KM, event.origin
    picked_at = {pick.station for pick in event.picks}
    around = ((km, e) for km, e in inventory.around(origin) if km <= reach_km or e.station in picked_at)
    known = {(e.network, e.station): (km, e) for km, e in around if selection.takes(e.network, e.station)}
    nearest = {station: network for network, station in reversed(known)}  # For a pick with no network.
    arrivals: dict[tuple[str, str], tuple[float, CatalogPick | None]] = {}
    for pick in event.picks:
        network = pick.network or nearest.get(pick.station) or selection.network_of(pick.station)
        arrivals[network, pick.station] = pick.time, pick
    if (everywhere or not event.picks) and origin.time is not None:
        for key, (km, _) in known.items():
            if km <= reach_km:
                arrivals.setdefault(key, (origin.time + float(p_travel_s(km, origin.depth_km or 0.0)), None))
    requests = []
    for (network, station), (time, picked) in arrivals.items():
        distance_km, epoch = known.get((network, station), (picked.distance_km if picked else None, None))
        if selection.takes(network, station) and (distance_km or 0) <= (selection.distance_km or math.inf):
            codes = network or ANY, station, *_likeliest_channel(picked, epoch, selection)
            span = time - selection.before_s, time + selection.after_s
            dip_deg = epoch.dip_deg if epoch and epoch.needs_dip and codes[3] == epoch.channel else None
            requests.append(Request(event, *codes, time, *span, picked, distance_km, dip_deg))
    return sorted(requests, key=lambda request: (request.arrival, request.name))


def _likeliest_channel(
    pick: CatalogPick | None, epoch: ChannelEpoch | None, selection: Selection
) -> tuple[str, str]:
    """Return the location and channel to ask for first."""
    codes = ANY, ANY
    if epoch and epoch.channel:
        codes = epoch.location, epoch.channel
    elif pick and _is_high_frequency(pick.channel):
        codes = pick.location, pick.channel[:2] + "Z"
    return codes if not selection.channel and _PLAIN_CODE.fullmatch("".join(codes)) else selection.verticals


def _is_high_frequency(code: str) -> bool:
    """Whether this is a high-gain, high-frequency seismometer. If not, a better sensor is looked for."""
    rank = channels.rank(code[:2] + "Z", 100)
    return len(code) == 3 and not (rank.no_seismometer or rank.low_band or rank.low_gain)
