"""Reading a station inventory, and finding the stations round an event."""

import io
import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import obspy
from obspy.geodetics import locations2degrees

from seisdisc.core import channels
from seisdisc.core.errors import InputError
from seisdisc.core.event import Origin
from seisdisc.core.record import KM_PER_DEGREE
from seisdisc.io.cells import NO_VALUE

LOWEST_RATE_HZ = 19.9  # The regional model reads 20 Hz, and none reads less.


class ChannelEpoch(NamedTuple):
    """Where and when a channel stood. ``channel`` is empty where the inventory stops at the stations."""

    network: str
    station: str
    location: str
    channel: str
    latitude: float
    longitude: float
    start: float
    end: float
    rate_hz: float | None = None
    dip_deg: float | None = None

    @property
    def is_upright(self) -> bool:
        return abs(abs(self.dip_deg or 0) - 90) < 5

    @property
    def sensor(self) -> tuple[object, ...]:
        return self.network, self.station, self.location, self.channel[:2], self.start


Nearby = dict[tuple[str, str], tuple[float, ChannelEpoch]]
"""Distances in km and channels, by network and station."""


class Stations:
    """The usable verticals of an inventory, and the channels that match ``pattern``."""

    def __init__(self, epochs: Sequence[ChannelEpoch], pattern: str | None) -> None:
        upright = {epoch.sensor for epoch in epochs if epoch.is_upright}

        def is_usable(epoch: ChannelEpoch) -> bool:
            if not epoch.channel or (pattern and channels.matches(epoch.channel, pattern)):
                return True
            # The dip decides. Many inventories leave it out or at 0, so then the name does.
            code = epoch.channel[:-1] + "Z" if epoch.is_upright else epoch.channel
            is_vertical = channels.named_vertical(code) and (epoch.is_upright or epoch.sensor not in upright)
            return is_vertical and (epoch.rate_hz or 100) >= LOWEST_RATE_HZ

        self.epochs = sorted(
            filter(is_usable, epochs),
            key=lambda e: (not e.channel, channels.rank(e.channel[:2] + "Z", e.rate_hz or 100), e[:8]),
        )
        self._codes = np.array([epoch.station for epoch in self.epochs], str)
        self._places = np.reshape([(e.latitude, e.longitude, e.start, e.end) for e in self.epochs], (-1, 4))

    def around(self, origin: Origin, within_km: float, named: Sequence[str]) -> Nearby:
        """Return each station's best channel, nearest first. Those ``named`` may be at any distance."""
        if origin.latitude is None or origin.longitude is None or origin.time is None:
            return {}
        latitude, longitude, start, end = self._places.T
        km = locations2degrees(origin.latitude, origin.longitude, latitude, longitude) * KM_PER_DEGREE
        wanted = (km <= within_km) | np.isin(self._codes, named)
        best: Nearby = {}
        for index in np.flatnonzero(wanted & (start <= origin.time) & (origin.time <= end)):
            epoch = self.epochs[index]
            best.setdefault((epoch.network, epoch.station), (float(km[index]), epoch))
        return dict(sorted(best.items(), key=lambda item: item[1][0]))


def parse_inventory(content: bytes, name: str) -> list[ChannelEpoch]:
    """Read FDSN station text ourselves, since ObsPy refuses all of it for one odd line."""
    try:
        if re.match(rb"(\xef\xbb\xbf)?\s*#\s*Network\s*\|", content, re.IGNORECASE):
            lines = (line.split("|") for line in content.decode("utf-8-sig", "replace").splitlines())
            return [epoch for cells in lines if (epoch := _text_epoch([cell.strip() for cell in cells]))]
        with warnings.catch_warnings(action="ignore"):
            return epochs_of(obspy.read_inventory(io.BytesIO(content), level="channel"))
    except Exception as error:  # Each of ObsPy's readers fails in its own way.
        formats = "StationXML, FDSN station text, SeisComP XML or dataless SEED"
        raise InputError(f"{name} cannot be read as {formats}") from error


def _text_epoch(cells: list[str]) -> ChannelEpoch | None:
    """Read a line of 17 cells for a channel or 8 for a station. Any other, such as the header, is None."""
    with suppress(ValueError, TypeError, IndexError):
        span = _epoch_span(*(obspy.UTCDateTime(cell) if cell else None for cell in cells[-2:]))
        if len(cells) < 17:
            return ChannelEpoch(cells[0], cells[1], "", "", float(cells[2]), float(cells[3]), *span)
        rate_hz, dip_deg = (None if cells[n].lower() in NO_VALUE else float(cells[n]) for n in (-3, 9))
        codes = cells[0], cells[1], cells[2].strip("-"), cells[3]
        return ChannelEpoch(*codes, float(cells[4]), float(cells[5]), *span, rate_hz, dip_deg)
    return None


def epochs_of(inventory: obspy.Inventory) -> list[ChannelEpoch]:
    epochs = []
    for network, station in ((each, own) for each in inventory for own in each):
        for node in station.channels or [station]:
            codes = (node.location_code.strip("- "), node.code) if station.channels else ("", "")
            place = float(node.latitude), float(node.longitude), *_epoch_span(node.start_date, node.end_date)
            sensor = getattr(node, "sample_rate", None), getattr(node, "dip", None)
            epochs.append(ChannelEpoch._make((network.code, station.code, *codes, *place, *sensor)))
    return epochs


def _epoch_span(start: Any, end: Any) -> tuple[float, float]:
    return -math.inf if start is None else start.timestamp, math.inf if end is None else end.timestamp
