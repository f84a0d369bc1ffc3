"""A folder of simulated event files, with their manifest."""

import csv
import io
import math
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from obspy import Stream, UTCDateTime
from obspy.io.sac import SACTrace

from seisdisc.core.errors import OutputError, UsageError
from seisdisc.io.folders import MANIFEST
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.simulation.archive import write_archive
from seisdisc.simulation.network import Recording, record_event
from seisdisc.simulation.records import OTHER_KINDS, check_distances

COLUMNS = ["path", "event", "label", "origin", "distance_km", "onset", "simulated", "checksum"]
EVENT_FOLDERS = "sim-*"
RATES_HZ = (10, 1000)
MOST_STATIONS = 999
MOST_RECORDS = 1_000_000


def simulate(
    output: StrPath,
    *,
    earthquakes: int = 20,
    explosions: int = 20,
    others: int = 0,
    stations: int = 3,
    rate_hz: float = 100.0,
    distance_km: tuple[float, float] = (5, 250),
    minutes: float | None = None,
    width_km: float = 50.0,
    seed: int = 0,
) -> Path:
    """Write simulated events into the folder ``output``, and return the path of their manifest.

    An earlier simulation there is replaced if it is unchanged. No other file is ever overwritten.
    With ``minutes``, the events lie in continuous records of a network ``width_km`` wide, and the path is
    that of a table of their origins.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     manifest = simulate(folder, earthquakes=1, explosions=2, stations=1)
    ...     manifest.name, len(list(manifest.parent.glob("sim-*")))
    ('manifest.csv', 3)
    """
    _check_options((earthquakes, explosions, others), stations, rate_hz, seed)
    check_distances(distance_km)
    rng = np.random.default_rng(seed)
    kinds = ["earthquake"] * earthquakes + ["explosion"] * explosions
    kinds += [OTHER_KINDS[index % len(OTHER_KINDS)] for index in range(others)]
    rng.shuffle(kinds)
    if minutes is not None:
        return write_archive(Path(output), rng, kinds, stations, rate_hz, minutes, width_km)
    # Each seed has its own dates, so that two simulations can be pooled without their events joining.
    first_origin = UTCDateTime(2000, 1, 1) + int(rng.integers(20 * 365 * 86400))

    manifest = Path(output) / MANIFEST
    _remove_earlier_output(manifest)
    rows = []
    try:
        for index, kind in enumerate(kinds):
            origin = first_origin + 3600 * index
            for number, recording in enumerate(record_event(rng, kind, stations, rate_hz, distance_km), 1):
                as_sac = (index + number) % 2 == 0
                for name, content in _files(recording, f"S{number:03d}", origin, as_sac):
                    row = _row(name, kind, origin, recording)
                    row["checksum"] = _checksum(row, content)
                    with atomic(manifest.parent / row["path"]) as scratch:
                        scratch.write_bytes(content)
                    rows.append(row)
    finally:
        # Even an interrupted run lists what it wrote, so that the next one may replace it.
        if rows:
            with atomic(manifest) as scratch, scratch.open("w", newline="", encoding="utf-8") as table:
                writer = csv.DictWriter(table, COLUMNS, lineterminator="\n")
                writer.writeheader()
                writer.writerows(rows)
    return manifest


def _check_options(events: tuple[int, ...], stations: int, rate_hz: float, seed: int) -> None:
    if min(events) < 0 or sum(events) == 0:
        raise UsageError("ask for at least one event, and for no negative number of them")
    if not 1 <= stations <= MOST_STATIONS:
        raise UsageError(f"{stations} stations: give from 1 to {MOST_STATIONS}")
    if sum(events) * stations > MOST_RECORDS:
        raise UsageError(f"{sum(events) * stations:,} records: ask for at most {MOST_RECORDS:,}")
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise UsageError(f"a rate of {rate_hz} Hz: give from {RATES_HZ[0]} to {RATES_HZ[1]} Hz")
    if seed < 0:
        raise UsageError(f"a seed of {seed}: give 0 or more")


def _files(
    recording: Recording, station: str, origin: UTCDateTime, as_sac: bool
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of one miniSEED file, or of a SAC file for each channel."""
    located = not math.isnan(recording.distance_km)
    arrival_s = round(recording.travel_s, 3) if located else 0.0
    header = {"network": "XX", "station": station, "starttime": origin + arrival_s - recording.onset_s}
    for trace in recording.traces:
        trace.stats.update(header)
    if not as_sac:
        buffer = io.BytesIO()
        Stream(recording.traces).write(buffer, "MSEED", reclen=512)
        yield f"XX.{station}.mseed", buffer.getvalue()
        return
    for trace in recording.traces:
        sac = SACTrace.from_obspy_trace(trace)
        sac.reftime = origin
        sac.a, sac.ka, sac.kevnm = arrival_s, "P", "SIMULATED"
        if located:
            sac.o, sac.dist = 0.0, recording.distance_km
        buffer = io.BytesIO()
        sac.write(buffer, byteorder="little")
        yield f"XX.{station}.{trace.stats.channel}.sac", buffer.getvalue()


def _row(name: str, kind: str, origin: UTCDateTime, recording: Recording) -> dict[str, str]:
    event = origin.strftime("sim-%Y%m%dT%H%M%S")
    other = kind in OTHER_KINDS
    return {
        "path": f"{event}/{name}",
        "event": event,
        "label": "other" if other else kind,
        "origin": "" if other else origin.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "distance_km": "" if other else f"{recording.distance_km:.1f}",
        "onset": f"{recording.onset_s:.3f}",
        "simulated": "yes",
    }


def _checksum(row: dict[str, str], content: bytes) -> str:
    """Return a mark that changes when a file, or its row of the manifest, is edited."""
    cells = ",".join(str(row[column]) for column in COLUMNS[:-1])
    return f"crc{zlib.crc32(cells.encode() + content):08x}"


def _remove_earlier_output(manifest: Path) -> None:
    """Remove an earlier simulation, unless anything in the way is not exactly as we wrote it."""
    folder = manifest.parent
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file; name a folder to simulate into")
    try:
        rows = _earlier_rows(manifest)
        files = sorted(folder.glob(f"{EVENT_FOLDERS}/[!.]*"))
        for file in files:
            row = rows.get(file.relative_to(folder).as_posix())
            if row is None or row["checksum"] != _checksum(row, file.read_bytes()):
                raise _in_the_way(file)
        for file in files:
            file.unlink()
            if not any(file.parent.iterdir()):
                file.parent.rmdir()
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot replace the simulation in {folder}: {error.strerror or error}") from error


def _earlier_rows(manifest: Path) -> dict[str, dict[str, str]]:
    if not manifest.exists():
        return {}
    with manifest.open(newline="", encoding="utf-8", errors="replace") as table:
        if table.readline().rstrip() != ",".join(COLUMNS):
            raise _in_the_way(manifest)
        rows = list(csv.DictReader(table, COLUMNS))
    if not all(row["simulated"] == "yes" and Path(row["path"]).match(f"{EVENT_FOLDERS}/*") for row in rows):
        raise _in_the_way(manifest)
    return {row["path"]: row for row in rows}


def _in_the_way(path: Path) -> OutputError:
    return OutputError(
        f"{path} was not written by the simulator, or was changed since, so it is kept; name another folder"
    )
