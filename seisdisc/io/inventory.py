"""Reading a station inventory, and finding the stations round an event."""

import hashlib
import io
import math
import os
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from seisdisc.core import channels
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.origin import Origin
from seisdisc.core.record import great_circle_km
from seisdisc.core.warn import warn
from seisdisc.io.cells import optional_number, optional_place, parse_time_limit, station_codes
from seisdisc.io.delimited import NAMES, find_columns
from seisdisc.io.documents import read_bytes

InventoryInput = Any
"""A file, or an ObsPy ``Inventory``."""

CSV_COLUMNS = {
    "station": "station station_code sta station_id id code name",
    "latitude": "latitude lat stla station_latitude",
    "longitude": "longitude lon long lng stlo station_longitude",
    "network": NAMES["network"],
}
"""The names that each column of a CSV inventory may have. The first three columns are needed."""


class ChannelEpoch(NamedTuple):
    """Where and when a channel stood. ``channel`` is empty where the inventory stops at the stations."""

    network: str
    station: str
    location: str
    channel: str
    latitude: float
    longitude: float
    start: float = -math.inf
    end: float = math.inf
    rate_hz: float | None = None
    dip_deg: float | None = None

    @property
    def is_upright(self) -> bool:
        return abs(abs(self.dip_deg or 0) - 90) < 5

    @property
    def needs_dip(self) -> bool:
        """Whether the channel is a vertical that only its dip shows to be one, such as ``HH1``."""
        return self.is_upright and not channels.named_vertical(self.channel)

    @property
    def sensor(self) -> tuple[object, ...]:
        return self.network, self.station, self.location, self.channel[:2], self.start


class Inventory:
    """The usable verticals of an inventory, and the channels that match ``pattern``, the best first."""

    def __init__(self, epochs: Sequence[ChannelEpoch] = (), pattern: str | None = None) -> None:
        upright = {epoch.sensor for epoch in epochs if epoch.is_upright}

        def is_usable(epoch: ChannelEpoch) -> bool:
            if not epoch.channel or (pattern and channels.matches(epoch.channel, pattern)):
                return True
            # The dip decides. Many inventories leave it out or at 0, so then the name does.
            code = epoch.channel[:-1] + "Z" if epoch.is_upright else epoch.channel
            is_vertical = channels.named_vertical(code) and (epoch.is_upright or epoch.sensor not in upright)
            return is_vertical and (epoch.rate_hz or 100) >= channels.LOWEST_RATE_HZ

        self.epochs = sorted(
            filter(is_usable, epochs),
            key=lambda e: (not e.channel, channels.rank(e.channel[:2] + "Z", e.rate_hz or 100), e[:8]),
        )
        self._by_code: dict[str, list[ChannelEpoch]] = {}
        for epoch in self.epochs:
            self._by_code.setdefault(epoch.station, []).append(epoch)

    def __bool__(self) -> bool:
        return bool(self.epochs)

    def __repr__(self) -> str:
        return f"Inventory({hashlib.sha256(repr(self.epochs).encode()).hexdigest()[:12]})"

    def epoch(self, station: str, time: float | None) -> ChannelEpoch | None:
        """Return the best channel of a station, ``NET.STA``, at a time. Either side may lack the network."""
        network, _, code = station.partition(".")
        for epoch in self._by_code.get(code, ()):
            is_running = time is None or epoch.start <= time <= epoch.end
            if is_running and (epoch.network in (network, "") or not network):
                return epoch
        return None

    def places(self, stations: Iterable[str], time: float) -> dict[str, tuple[float, float]]:
        """Return where the stations stood at a time, or else at any. Programs write 0, 0 for no place."""
        epochs = ((name, self.epoch(name, time) or self.epoch(name, None)) for name in stations)
        return {name: (e.latitude, e.longitude) for name, e in epochs if e and (e.latitude or e.longitude)}

    def distance_km(self, origin: Origin, station: str) -> float | None:
        """Return the distance from the epicentre to a station, if both places are known."""
        if not (self.epochs and origin.place and (epoch := self.epoch(station, origin.time))):
            return None
        return round(great_circle_km(*origin.place, epoch.latitude, epoch.longitude), 2)

    def around(self, origin: Origin) -> list[tuple[float, ChannelEpoch]]:
        """Return each running station's distance in km and its best channel, nearest first."""
        best = {}
        if origin.place and origin.time is not None:
            for epoch in self.epochs:
                if epoch[:2] not in best and epoch.start <= origin.time <= epoch.end:
                    best[epoch[:2]] = great_circle_km(*origin.place, epoch.latitude, epoch.longitude), epoch
        return sorted(best.values(), key=lambda pair: pair[0])


def read_epochs(source: InventoryInput) -> list[ChannelEpoch]:
    """Return the channels of an inventory's file, or of an ObsPy ``Inventory``."""
    if hasattr(source, "networks"):
        return _from_obspy(source)
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"an inventory is a file or an ObsPy Inventory, not {source!r}")
    if not (epochs := parse_inventory(read_bytes(os.fspath(source)), os.fspath(source))):
        warn(f"{source} gives the place of no station")
    return epochs


def parse_inventory(content: bytes, name: str) -> list[ChannelEpoch]:
    """Return the channels. FDSN text is read here, since ObsPy refuses all of it for one odd line."""
    if not re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*<|\d{6}V", content):
        lines = content.decode("utf-8-sig", "replace").strip().splitlines()
        if lines and re.match(r"#\s*Network\s*\|", lines[0], re.IGNORECASE):
            return [epoch for line in lines if (epoch := _text_epoch([c.strip() for c in line.split("|")]))]
        if columns := find_columns(content, CSV_COLUMNS, ("station", "latitude", "longitude")):
            return list(columns.read(content, name, _csv_epoch))
    import obspy

    try:
        with warnings.catch_warnings(action="ignore"):
            return _from_obspy(obspy.read_inventory(io.BytesIO(content), level="channel"))
    except Exception as error:  # Each of ObsPy's readers fails in its own way.
        raise InputError(
            f"{name} cannot be read as StationXML, FDSN station text, SeisComP XML, dataless SEED, "
            "or a UTF-8 CSV file with station, latitude and longitude"
        ) from error


def _text_epoch(cells: list[str]) -> ChannelEpoch | None:
    """Read a line of 17 cells for a channel or 8 for a station. Any other, such as the header, is None."""
    with suppress(ValueError, IndexError):
        start, end = (
            parse_time_limit(cell) if cell else limit
            for cell, limit in zip(cells[-2:], (-math.inf, math.inf), strict=True)
        )
        if len(cells) < 17:
            return ChannelEpoch(cells[0], cells[1], "", "", float(cells[2]), float(cells[3]), start, end)
        rate_hz, dip_deg = optional_number(cells[-3]), optional_number(cells[9])
        codes = cells[0], cells[1], cells[2].strip("-"), cells[3]
        return ChannelEpoch(*codes, float(cells[4]), float(cells[5]), start, end, rate_hz, dip_deg)
    return None


def _csv_epoch(station: str, latitude: str, longitude: str, network: str) -> ChannelEpoch | None:
    """Read a row of a CSV table. A station whose place is left empty is None."""
    if (place := optional_place(latitude, longitude)) and not station:
        raise InputError("give the station as NET.STA")
    return place and ChannelEpoch(*station_codes(station, network), "", "", *place)


def _from_obspy(inventory: Any) -> list[ChannelEpoch]:
    epochs = []
    for network, station in ((each, station) for each in inventory for station in each):
        for node in station.channels or [station]:
            codes = (node.location_code.strip("- "), node.code) if station.channels else ("", "")
            start = -math.inf if node.start_date is None else node.start_date.timestamp
            end = math.inf if node.end_date is None else node.end_date.timestamp
            place = float(node.latitude), float(node.longitude), start, end
            sensor = getattr(node, "sample_rate", None), getattr(node, "dip", None)
            rate_hz, dip_deg = (None if value is None else float(value) for value in sensor)
            names = network.code, station.code, *codes
            epochs.append(ChannelEpoch._make((*names, *place, rate_hz, dip_deg)))
    return epochs
