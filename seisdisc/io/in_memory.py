"""Inputs and results that stay in Python: ObsPy streams with what is known of them, and DataFrames."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from numbers import Real
from typing import Any

from seisdisc.core.channels import station_of
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.labels import parse_label
from seisdisc.core.row import Row
from seisdisc.io.cells import parse_time
from seisdisc.io.columns import FIELDS
from seisdisc.io.edits import derived_cell


@dataclass(frozen=True)
class EventStream:
    """An ObsPy stream of one event, with what is known of it. It is an input like a file or a table.

    ``picks`` and ``distances_km`` are by station: ``"RCM"``, ``"UW.RCM"`` or a SEED id. A pick is a
    ``UTCDateTime``, or seconds from the first sample.

    >>> import obspy, seisdisc
    >>> stream = obspy.read("sample_waveforms/*/XX.S001.mseed")[:3]
    >>> known = EventStream(stream, event="first", label="quake", picks={"S001": 12.5})
    >>> [(row.event, row.label, row.onset_s) for row in seisdisc.classify(known).records]
    [('first', 'earthquake', 12.5)]
    """

    stream: Any
    _: KW_ONLY
    event: str = ""
    label: str = ""
    origin: Any = None
    picks: Mapping[str, Any] = field(default_factory=dict)
    distances_km: Mapping[str, float] = field(default_factory=dict)


def stream_rows(item: object, path: str) -> tuple[Any, list[Row]]:
    """Return the stream, and its rows under this made-up path."""
    from obspy import Stream, Trace

    known = item if isinstance(item, EventStream) else EventStream(item)
    if not isinstance(known.stream, Stream | Trace):
        kind = type(known.stream).__name__
        raise UsageError(f"an input is a {kind}; give paths, DataFrames, or ObsPy streams or traces")
    stream = Stream([known.stream]) if isinstance(known.stream, Trace) else known.stream
    facts: dict[str, Any] = {"event": str(known.event), "label": parse_label(known.label)}
    facts["origin"] = None if known.origin is None else parse_time(known.origin)
    if not (known.picks or known.distances_km):
        return stream, [Row(path, **facts)]
    stations = sorted({station_of(trace.id) for trace in stream})
    picks, distances_km = _by_station(known.picks, stations), _by_station(known.distances_km, stations)
    rows = []
    for station in stations:
        row = Row(
            path,
            f"{station or '.'}.*.*",
            distance_km=distances_km.get(station),
            derived=("channel",),
            **facts,
        )
        if isinstance(pick := picks.get(station), Real | None):
            rows.append(replace(row, onset_s=None if pick is None else float(pick)))
        else:
            rows.append(replace(row, onset_time=parse_time(pick)))
    return stream, rows


def _by_station(values: Mapping[str, Any], stations: list[str]) -> dict[str, Any]:
    named: dict[str, list[str]] = {}
    for station in stations:
        for name in (station, station.partition(".")[2]):
            named.setdefault(name, []).append(station)
    found = {}
    for name, value in values.items():
        if len(meant := named.get(station_of(name) or name, [])) != 1:
            raise InputError(f"{name!r} names {len(meant)} of the stream's stations: {', '.join(stations)}")
        found[meant[0]] = value
    return found


def is_data_frame(item: object) -> bool:
    return "pandas" in sys.modules and isinstance(item, sys.modules["pandas"].DataFrame)


def data_frame(items: Sequence[Any], kind: type) -> Any:
    """Return rows or verdicts as a DataFrame, with the columns of their table. It is an input too."""
    try:
        import pandas as pd
    except ImportError as error:
        raise UsageError("a DataFrame needs pandas: install seisdisc with its [pandas] extra") from error

    columns = FIELDS if kind is Row else {field.name: field.name for field in fields(kind)}
    frame = pd.DataFrame(
        {name: [getattr(item, attribute) for item in items] for name, attribute in columns.items()}
    )
    for name in {"origin", "onset_time", "time"} & set(columns):
        frame[name] = pd.to_datetime(frame[name].astype(float), unit="s", utc=True).dt.round("us")
    frame["flags"] = frame["flags"].map(" ".join)
    frame["reason"] = frame["reason"].map(str.__str__)
    if kind is Row:
        frame["onset_source"] = frame["onset_source"].map(str)
        frame["other_files"] = frame["other_files"].map("|".join)
        frame["derived"] = list(map(derived_cell, items))
        extra = pd.DataFrame([item.extra for item in items])
        frame = frame.join(extra.rename(columns={name: f"{name}_text" for name in columns}))
    return frame
