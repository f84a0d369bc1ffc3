"""SeisBench data sets. Each trace has a path of its own, ``waveforms.hdf5#TRACE_NAME``, and is read alone.

So a set is batched, listed in tables and picked just as a folder of files is.
"""

import csv
import math
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from seisdisc.core.errors import InputError, Unusable
from seisdisc.core.labels import OTHER, label_of_type
from seisdisc.core.reasons import Reason
from seisdisc.core.record import KM_PER_DEGREE, Trace, channel_id, great_circle_km
from seisdisc.core.row import OnsetSource, Row, TableLine
from seisdisc.io import limits
from seisdisc.io.cells import number_or_none, time_or_none

TRACE_MARK = ".hdf5#"
CARRIED = ("split", "source_type")
SENSOR = ("trace_channel", "station_channel_code", "station_channels", "station_instrument")
LOCATION = {name: f"source_{name}" for name in ("depth_km", "magnitude")}
LOCATION |= {name: f"source_{name}_deg" for name in ("latitude", "longitude")}
NO_VALUE = ("", "nan", "NaN", "None", "--")

Cells = dict[str, str]

_METADATA = re.compile(r"(.*)metadata([^/\\]*)\.csv", re.DOTALL)
_WAVEFORMS = re.compile(r"(.*)waveforms([^/\\]*)\.hdf5", re.DOTALL)


def files_of_set(path: str) -> tuple[str, str] | None:
    """Return the metadata and the waveforms of a set or of one of its chunks, given either."""
    found = path.endswith((".csv", ".hdf5")) and (_METADATA.fullmatch(path) or _WAVEFORMS.fullmatch(path))
    if found:
        files = f"{found[1]}metadata{found[2]}.csv", f"{found[1]}waveforms{found[2]}.hdf5"
        if all(map(os.path.isfile, files)):
            return files
    return None


def holding_file(path: str) -> str:
    """Return the file on disk that holds what a path names."""
    before, mark, name = path.rpartition(TRACE_MARK)
    return before + ".hdf5" if mark and os.sep not in name else path


def read_rows(table: str, waveforms: str) -> Iterator[Row]:
    """Yield a row for each trace."""
    try:
        layout = _data_format(waveforms, os.stat(waveforms).st_mtime_ns)
    except OSError:  # Each trace will say what is wrong with the file, and other chunks go on.
        layout = {}
    for number, (_, cells) in enumerate(_metadata_rows(table), 2):
        path = f"{waveforms}#{quote(cells['trace_name'], safe='$,:')}"
        event = cells.get("source_id") or cells.get("event_id") or cells.get("source_origin_time")
        noise = _is_noise(cells)  # Noise cut from before an event may carry that event's facts.
        onset_s, s_onset_s = _onset_s(cells, layout), _onset_s(cells, layout, "S")
        place: dict[str, Any] = {name: _number(cells, column) for name, column in LOCATION.items()}
        if place["magnitude"] is None:
            place["magnitude"] = _number(cells, "preferred_source_magnitude")
        yield Row(
            path,
            event=event if event and not noise else os.path.join(*os.path.abspath(path).split(os.sep)[-2:]),
            label=_label(cells),
            origin=None if noise else _time(cells, "source_origin_time"),
            distance_km=None if noise else _distance_km(cells),
            onset_s=onset_s,
            onset_source=OnsetSource.NONE if onset_s is None else OnsetSource.TABLE,
            s_onset_s=s_onset_s if (s_onset_s or 0) > (onset_s or 0) else None,
            extra=_shared(*map(cells.get, CARRIED)),
            line=TableLine(table, number),
            **{} if noise else place,
        )


def read_trace(path: str) -> list[Trace]:
    """Return one trace for each component, without reading the other traces of its block."""
    waveforms = holding_file(path)
    if not (files := files_of_set(waveforms)):
        raise Unusable(Reason.MISSING, "the set's waveforms file, or the metadata beside it, is not there")
    name = unquote(path[len(waveforms) + 1 :])
    index = _index(files[0], os.stat(files[0]).st_mtime_ns)
    if name not in index:
        raise Unusable(Reason.MISSING, f"{os.path.basename(files[0])} lists no such trace")
    _, cells = next(_metadata_rows(files[0], index[name]))
    layout = _data_format(waveforms, os.stat(waveforms).st_mtime_ns)
    if (rate_hz := _rate_hz(cells, layout)) is None:
        raise Unusable(Reason.UNREADABLE, "the set gives no sampling rate; add trace_sampling_rate_hz")
    samples = _samples(waveforms, name)
    if samples.ndim == 1:
        samples = samples[None]
    elif layout.get("dimension_order", "CW") == "WC":
        samples = samples.T
    if samples.ndim != 2 or len(samples) > samples.shape[1]:
        raise Unusable(Reason.UNREADABLE, f"its shape, {samples.shape}, is not components by samples")

    start, origin = _time(cells, "trace_start_time"), _time(cells, "source_origin_time")
    facts: dict[str, Any] = {"onset_s": _onset_s(cells, layout)}
    if not _is_noise(cells):
        facts["origin_s"] = None if start is None or origin is None else origin - start
        facts["distance_km"] = _distance_km(cells)
    names = _channels(cells, layout, len(samples))
    return [Trace(n, start or 0.0, rate_hz, row, **facts) for n, row in zip(names, samples, strict=False)]


def _onset_s(cells: Cells, layout: Cells, phase: str = "P") -> float | None:
    """Return a phase's earliest pick. Sets may write 0 or -1 for one that was not picked."""
    samples = (_number(cells, name) for name in cells if _phase_picked_in(name) == phase)
    sample = min((sample for sample in samples if sample and sample > 0), default=None)
    rate_hz = _rate_hz(cells, layout)
    return sample / rate_hz if sample and rate_hz else None


def _channels(cells: Cells, layout: Cells, count: int) -> list[str]:
    """Return the components' SEED ids. If the set does not give their order, none is named vertical."""
    order = cells.get("trace_component_order") or layout.get("component_order", "")
    sensor = next((cells[name] for name in SENSOR if name in cells), "")[:2].strip("?*")
    if len(order) == count:
        codes = [sensor + letter for letter in order]
    else:
        codes = [""] if count == 1 else [f"{sensor}{number + 1}" for number in range(count)]
    # pandas, which writes these tables, turns a location of 01 into 1.0.
    location = re.sub(r"^(\d)\.0$", r"0\1", cells.get("station_location_code", "")).removesuffix(".0")
    station = (cells.get("station_network_code", ""), cells.get("station_code", ""), location)
    return [channel_id(*station, code) for code in codes]


def _samples(waveforms: str, name: str) -> Any:
    """Read a trace's samples. A name such as ``bucket3$17,:3,:6000`` is a block and a slice of it."""
    block, _, location = name.partition("$")
    parts = [
        [int(n) if n.strip() else None for n in part.split(":")] for part in (location or ":").split(",")
    ]
    where = tuple(slice(*part) if len(part) > 1 else part[0] for part in parts)
    with _open(waveforms) as file:
        if (stored := file.get(f"data/{block}")) is None:
            raise Unusable(Reason.MISSING, "the metadata lists this trace, but the waveforms file lacks it")
        asked = (*where, *[slice(None)] * stored.ndim)
        size = math.prod(
            len(range(n)[s]) for n, s in zip(stored.shape, asked, strict=False) if isinstance(s, slice)
        )
        limits.check_limit(size, limits.MAX_RECORD_SAMPLES, "samples in one trace")
        return stored[where]


@lru_cache(maxsize=4)
def _index(table: str, _changed_ns: int) -> dict[str, int]:
    """Return the byte at which each trace's row begins, so that a worker need not hold the table."""
    index: dict[str, int] = {}
    for offset, cells in _metadata_rows(table):
        index.setdefault(cells["trace_name"], offset)
    return index


@lru_cache(maxsize=4)
def _data_format(waveforms: str, _changed_ns: int) -> Cells:
    def text(stored: Any) -> str:
        return "".join(stored.asstr()[()]) if stored.dtype.kind in "OS" else str(stored[()])

    with _open(waveforms) as file:
        group = file.get("data_format", {})
        keys = ("dimension_order", "component_order", "sampling_rate")
        return {key: text(group[key]) for key in keys if key in group}


def _open(waveforms: str) -> Any:
    """Open the file without a lock, which read-only shares refuse. No handle is kept across a fork."""
    try:
        import h5py
    except ImportError as error:
        raise InputError(f"{waveforms} needs h5py: install seisdisc with its [seisbench] extra") from error
    return h5py.File(waveforms, "r", locking=False)


@lru_cache
def _shared(*values: str | None) -> dict[str, str]:
    return {name: value for name, value in zip(CARRIED, values, strict=True) if value}


def _metadata_rows(path: str, offset: int = 0) -> Iterator[tuple[int, Cells]]:
    """Yield each row's first byte and its cells that hold a value, from the byte ``offset`` on."""
    try:
        with open(path, "rb") as file:
            # Line by line, so that the file's position is always that of the next row.
            lines = (line.decode(errors="replace") for line in iter(file.readline, b""))
            reader = csv.reader(lines, strict=True)
            header = [name.lstrip("\ufeff").strip() for name in next(reader, [])]
            if "trace_name" not in header:
                raise InputError(f"{path} has no column trace_name; SeisBench's metadata has one, and commas")
            place = file.seek(offset or file.tell())
            for line in reader:
                cells = {name: cell for name, cell in zip(header, line, strict=False) if cell not in NO_VALUE}
                if "trace_name" in cells:
                    yield place, cells
                place = file.tell()
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _number(cells: Cells, name: str) -> float | None:
    return number_or_none(cells.get(name, "nan"))


def _time(cells: Cells, name: str) -> float | None:
    return time_or_none(cells.get(name, ""))


def _is_noise(cells: Cells) -> bool:
    return "noise" in (cells.get("trace_category", "").lower(), cells.get("source_type", "").lower())


def _label(cells: Cells) -> str:
    """Return the class, or nothing if the type is unknown or the set's two type columns disagree."""
    if _is_noise(cells):
        return OTHER
    kinds = [cells[name] for name in ("source_type", "source_type_pnsn_label") if name in cells]
    kinds = kinds or [cells.get("trace_category", "").partition("_")[0]]
    labels = {label_of_type(kind) or "" for kind in kinds}
    return labels.pop() if len(labels) == 1 else ""


def _rate_hz(cells: Cells, layout: Cells) -> float | None:
    step_s, of_the_set = _number(cells, "trace_dt_s"), _number(layout, "sampling_rate")
    rate = _number(cells, "trace_sampling_rate_hz") or (1 / step_s if step_s else of_the_set)
    return rate if rate and rate > 0 else None


def _distance_km(cells: Cells) -> float | None:
    names = (f"{end}_{axis}_deg" for end in ("source", "station") for axis in ("latitude", "longitude"))
    places = [value for name in names if (value := _number(cells, name)) is not None]
    distances = (
        _number(cells, "path_ep_distance_km"),
        (degrees := _number(cells, "path_ep_distance_deg")) and degrees * KM_PER_DEGREE,
        great_circle_km(*places) if len(places) == 4 else None,
        _number(cells, "path_hyp_distance_km"),
    )
    return next((round(km, 2) for km in distances if km is not None and km >= 0), None)


@lru_cache(maxsize=1024)
def _phase_picked_in(column: str) -> str:
    found = re.fullmatch(r"trace_([ps])[gnb1]?_arrival_sample", column, re.IGNORECASE)
    return found[1].upper() if found else ""
