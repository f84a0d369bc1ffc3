"""A folder of a simulated network's continuous records, with its stations and the true events."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from obspy import Stream, Trace, UTCDateTime

from seisdisc.core.errors import OutputError, UsageError
from seisdisc.io.outputs import atomic
from seisdisc.simulation.continuous import degrees, draw_network, record_station
from seisdisc.simulation.records import EVENT_KINDS

START = UTCDateTime(2022, 1, 4, 11)
STATIONS, EVENTS = "stations.csv", "true_events.csv"
MINUTES, WIDTHS_KM = (11, 1440), (0.1, 500)
MOST_SAMPLES = 20_000_000  # of a channel


def write_archive(
    folder: Path,
    rng: np.random.Generator,
    kinds: list[str],
    stations: int,
    rate_hz: float,
    minutes: float,
    width_km: float,
) -> Path:
    """Write one miniSEED file for each station, and return the path of the table of true events."""
    most = min(MINUTES[1], int(MOST_SAMPLES / rate_hz / 60))
    if not MINUTES[0] <= minutes <= most:
        raise UsageError(f"{minutes} minutes: give from {MINUTES[0]} to {most} at {rate_hz:g} Hz")
    if not WIDTHS_KM[0] <= width_km <= WIDTHS_KM[1]:
        raise UsageError(f"a network {width_km} km wide: give from {WIDTHS_KM[0]} to {WIDTHS_KM[1]} km")
    if not set(kinds) <= set(EVENT_KINDS):
        raise UsageError("continuous records have their own disturbances; ask for no others")
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file; name a folder to simulate into")
    for name, content in _files(rng, kinds, stations, rate_hz, 60 * minutes, width_km):
        path = folder / name
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise OutputError(f"{path} is not from this same simulation, so it is kept; name another folder")
        with atomic(path) as scratch:
            scratch.write_bytes(content)
    return folder / EVENTS


def _files(
    rng: np.random.Generator,
    kinds: list[str],
    stations: int,
    rate_hz: float,
    duration_s: float,
    width_km: float,
) -> Iterator[tuple[str, bytes]]:
    network = draw_network(rng, kinds, stations, width_km, duration_s)
    names = [f"S{number:03d}" for number in range(1, stations + 1)]
    lines = ["station,latitude,longitude,elevation_m\n"]
    for name, point in zip(names, network.points, strict=True):
        lines.append("XX.{},{:.5f},{:.5f},0\n".format(name, *degrees(point)))
    yield STATIONS, "".join(lines).encode()
    lines = ["time,latitude,longitude,depth_km,label,simulated\n"]
    for event in network.events:
        cells = START + event.origin_s, *degrees(event.point), event.source.depth_km, event.source.kind
        lines.append("{},{:.4f},{:.4f},{:.1f},{},yes\n".format(*cells))
    yield EVENTS, "".join(lines).encode()
    for name, point in zip(names, network.points, strict=True):
        header = {"network": "XX", "station": name, "starttime": START, "sampling_rate": rate_hz}
        counts, band = record_station(rng, network, point, rate_hz), "H" if rate_hz >= 80 else "B"
        traces = [
            Trace(row, header | {"channel": f"{band}H{code}"})
            for code, row in zip("ZNE", counts, strict=True)
        ]
        Stream(traces).write(buffer := io.BytesIO(), "MSEED")
        yield f"XX.{name}.mseed", buffer.getvalue()
