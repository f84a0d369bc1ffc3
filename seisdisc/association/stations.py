"""Reading an event's files into its stations: a vertical each, with its horizontals and its picks."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from seisdisc.association.file_names import stem_without_channel
from seisdisc.association.look_up import Reading
from seisdisc.association.station_picks import with_event_picks
from seisdisc.association.versions import Version, Versions, read_versions
from seisdisc.core import channels
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Event, GivenRecord, Grouping, Station
from seisdisc.core.grouping import split_by
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Record, Span, is_continuous
from seisdisc.core.row import Row
from seisdisc.core.same_event import LOCAL_TRAVEL_S
from seisdisc.io.components import horizontal_files
from seisdisc.io.read import Files
from seisdisc.io.rows import event_of
from seisdisc.processing.merge import merge
from seisdisc.processing.select_vertical import (
    orientation_flags,
    select_horizontals,
    select_vertical,
    verticals,
)

ENOUGH_NOISE_S = 20.0
WIDE_MARGINS_S = (120.0, 300.0)
"""What more is read before and after an event that may be far, or may have others round it."""
NO_DATA = (
    Reason.NO_DATA,
    "the file holds nothing of this station at the event's time; check the time and the path",
)


@dataclass
class StationFiles:
    """An event's records of one station. ``station`` is ``None`` for a file that cannot be read."""

    event: Event
    code: str
    station: str | None
    records: list[GivenRecord] = field(default_factory=list)

    @cached_property
    def paths(self) -> list[str]:
        return sorted({path for record in self.records for path in record.paths})


def load_stations(
    rows: Sequence[Row], streams: Mapping[str, Any], channel: str | None = None
) -> list[Station]:
    """Read the whole of the records that these rows name, taking each row by itself."""
    files, reading = Files(streams), Reading(channel)
    events = (event_of([row], [index]) for index, row in enumerate(rows))
    return [station for event in events for station in read_stations(event, files, reading)]


def read_stations(event: Event, files: Files, reading: Reading) -> Iterator[Station]:
    for listed in list_stations(event, files, reading.channel):
        files.make_room(listed.paths)
        yield from read_station(listed, files, reading)


def list_stations(event: Event, files: Files, channel: str | None) -> list[StationFiles]:
    """Sort an event's records by station. One that names a file of many stations belongs to each of them."""
    found: dict[str, StationFiles] = {}
    for given in event.records:
        try:
            held = files.channels(given.path)
        except Unusable:
            held = {}
        pattern, named = (
            given.channel if given.is_channel_given else channel,
            channels.station_of(given.channel),
        )
        stations: list[str | None] = [named] if named in held and given.channel else list(held)
        if pattern and len(stations) > 1:
            matching = (s for s in held if any(channels.matches(name, pattern) for name in held[s]))
            stations = list(matching) or stations[:1]
        for station in stations or [None]:
            code = station or given.path
            if station == "":  # The components of a station with no name are known by their files' names.
                name = stem_without_channel(given.path, next(iter(held[""])))
                code = os.path.join(os.path.dirname(given.path), name)
            if code not in found:
                found[code] = StationFiles(event, code, station)
            found[code].records.append(given)
    for listed in found.values() if not channel else ():
        _find_horizontals(listed, files)
    if any(code.startswith(".") for code in found):  # Some formats leave the network out.
        for codes in split_by((c for c in found if found[c].station), lambda code: code.partition(".")[2]):
            if len(codes) == 2 and min(codes).startswith("."):
                found[min(codes)].code = max(codes)
    return list(found.values())


def _find_horizontals(listed: StationFiles, files: Files) -> None:
    """Where a table names only a station's vertical, look for its horizontals by their files' names."""
    for place, given in enumerate(listed.records):
        if given.line and not given.other_files and listed.station is not None:
            is_alone = len(files.channels(given.path)[listed.station]) == 1
            found = horizontal_files(given.path, files.exists) if is_alone else ()
            if found and {other.path for other in listed.records}.isdisjoint(found):
                listed.records[place] = given._replace(other_files=found)


def read_station(listed: StationFiles, files: Files, reading: Reading) -> list[Station]:
    """Return a station for each given record that leads to samples of its own. Only the best will vote."""
    event, cut = listed.event, _span_to_cut(listed, files, reading)
    stretch = None if event.grouping == Grouping.TABLE else event.span
    with_rows = {given.path for given in listed.records}
    versions, faults = read_versions(listed.station or "", listed.paths, files, cut, stretch, with_rows)
    if not versions and not faults:  # The station is in the file, but not at this event's time.
        named = [
            g for g in listed.records if not g.is_looked_up and (g.line or len(files.channels(g.path)) == 1)
        ]
        return [Station(event, given, Unusable(*NO_DATA), listed.code) for given in named if cut]
    rejected = {(given.path, given.channel) for given in listed.records if given.rejected}
    stations, seen, refused = [], set(), []
    for given in sorted(listed.records, key=lambda given: not (given.is_reviewed or given.has_onset)):
        if given.path in faults:
            stations.append(Station(event, given, faults[given.path], listed.code))
            continue
        # Until another is asked for, a record keeps the channel that an earlier run chose.
        earlier = given.channel if given.channel in versions else None
        pattern = given.channel if given.is_channel_given else reading.channel or earlier
        name, version, record = _select(given, versions, pattern, files, is_whole=not cut)
        if version is None:
            # No real id is given: in a table, it would ask for that horizontal when the table is read again.
            if len(files.channels(given.path)) > 1 and not pattern:
                given = given._replace(channel=f"{listed.station or '.'}.*.*Z")
            refused.append(Station(event, given, record, listed.code))
        elif given.is_reviewed or given.has_onset or (name, version.path) not in seen:
            seen.add((name, version.path))
            if given.rejected:
                rejected.add(("", name))
            elif ("", name) in rejected and not given.is_reviewed:
                given = given._replace(rejected=True)
            if isinstance(record, Record) and not reading.channel and len(versions) > 1:
                record = _with_horizontals(record, version, versions, rejected, files if not cut else None)
            given = with_event_picks(_as_read(given, name, version, versions), event, version.first_sample)
            if given.distance_km is None:
                given = _with_distance(given, reading.distance_km(event, listed.station or "."), record)
            offset_s = version.traces[0].start - version.first_sample
            stations.append(Station(event, given, record, listed.code, offset_s, is_cut=bool(cut)))
    return stations + [station for station in refused if not seen or station.given.is_reviewed]


def _span_to_cut(listed: StationFiles, files: Files, reading: Reading) -> Span | None:
    """Return the time to read of a catalogue's event or of a long file, or ``None`` to read it all."""
    event, station = listed.event, listed.station
    is_looked_up = any(given.is_looked_up for given in listed.records)
    if station is None or not (reading.cuts or is_looked_up):
        return None
    spans = [files.channels(given.path)[station] for given in listed.records]
    is_long = any(is_continuous(span) for by_channel in spans for span in by_channel.values())
    if not (is_long or is_looked_up or (event.catalog and event.span)):
        return None
    cuts = []
    for given, by_channel in zip(listed.records, spans, strict=True):
        first_sample = by_channel.get(given.channel, min(by_channel.values()))[0]
        onset = given.onset_time if given.onset_s is None else first_sample + given.onset_s
        expected = reading.arrival(event, station, given.distance_km)
        arrival = onset if given.is_onset_given and onset is not None else expected
        arrival = onset if arrival is None and event.origin.time is None else arrival
        if arrival is None and event.origin.time is None:
            continue
        start, end = reading.span(event, arrival, is_looked_up)
        is_local = event.origin.time is not None and (arrival or 0.0) - event.origin.time <= LOCAL_TRAVEL_S
        if not (event.catalog or is_looked_up or is_local):
            # The picker's frames count from the first sample, so whole minutes leave its picks as they are.
            start = first_sample + (start - WIDE_MARGINS_S[0] - first_sample) // 60 * 60
            end += WIDE_MARGINS_S[1]
        cuts.append((start, end))
    return (min(cut[0] for cut in cuts), max(cut[1] for cut in cuts)) if cuts else None


def _select(
    given: GivenRecord, versions: Versions, pattern: str | None, files: Files, is_whole: bool
) -> tuple[str, Version | None, Record | Unusable]:
    """Return the best live channel in the record's file or, failing that, in its other files."""
    for paths in ((given.path,), given.other_files):
        offered = {
            name: _from_given_file(version, given)
            for name, of_channel in versions.items()
            for version in of_channel
            if not version.starts.keys().isdisjoint(paths)
        }
        names = select_vertical({name: version.traces for name, version in offered.items()}, pattern)
        if not pattern and not all(map(channels.named_vertical, names)):  # Its sensor may have another.
            everything = {name: of_channel[0].traces for name, of_channel in versions.items()}
            names = [n for n in names if n in verticals(everything) or n not in verticals({n: everything[n]})]
        refusals: list[Unusable] = []
        for name in names:
            # miniSEED holds no orientation, so the inventory's is noted in the column ``dip``.
            is_upright = name == given.channel and given.extra.get("dip", "").lstrip("-") == "90"
            flags = () if is_upright else orientation_flags(offered[name].traces[0])
            if refusals and flags:  # A dead channel gives way to a vertical, but never to a horizontal.
                break
            try:
                record = _merged(offered[name], files if is_whole else None)
                return name, offered[name], replace(record, flags=flags + record.flags) if flags else record
            except Unusable as refusal:
                refusals.append(refusal.with_traceback(None))
        if names:
            return names[0], offered[names[0]], refusals[0]
    codes = ", ".join(dict.fromkeys(channels.code_of(name) or "a channel with no name" for name in versions))
    codes = textwrap.shorten(codes, 100, placeholder=" ...")
    if pattern:
        return "", None, Unusable(Reason.NO_CHANNEL, f"no channel matches {pattern}; the station has {codes}")
    advice = f"no vertical among {codes}; if one is, name it with --channel"
    return "", None, Unusable(Reason.NO_VERTICAL, advice)


def _from_given_file(version: Version, given: GivenRecord) -> Version:
    """An onset well into its file needs none of the files before it, and so the record keeps its path."""
    if given.path == version.path or (start := version.starts.get(given.path)) is None:
        return version
    into_s = (given.onset_time or start) - start if given.onset_s is None else given.onset_s
    if into_s < ENOUGH_NOISE_S:
        return version
    starts = {path: time for path, time in version.starts.items() if time >= start}
    return Version(starts, [trace for trace in version.traces if trace.start >= start] or version.traces)


def _merged(version: Version, files: Files | None) -> Record:
    """Many events may share one whole record, which ``files`` keeps once it is merged."""
    if files is None or not files.keeps(version.starts):
        return merge(version.traces)
    first, last = version.traces[0], version.traces[-1]
    key = (*version.starts, first.channel, len(version.traces), last.start)
    if key not in files.records:
        files.records[key] = merge(version.traces)
    return files.records[key]


def _with_horizontals(
    record: Record, vertical: Version, versions: Versions, rejected: set[tuple[str, str]], files: Files | None
) -> Record:
    """A horizontal that is dead or rejected costs only itself."""
    start, horizontals = vertical.traces[0].start, []
    for name in select_horizontals(
        {name: found[0].traces for name, found in versions.items()}, record.channel
    ):
        # Of several versions, the one that was processed as the vertical was has the most similar path.
        version = versions[name][0]
        if len(versions[name]) > 1:
            from difflib import SequenceMatcher

            version = max(versions[name], key=lambda v: SequenceMatcher(a=v.path, b=vertical.path).ratio())
        if rejected.isdisjoint({(version.path, ""), (version.path, name)} - {(vertical.path, "")}):
            with suppress(Unusable):
                horizontals.append(replace(_merged(version, files), offset_s=version.traces[0].start - start))
    return replace(record, horizontals=tuple(horizontals))


def _as_read(given: GivenRecord, name: str, version: Version, versions: Versions) -> GivenRecord:
    """Name the channel and files that were read, and count the onsets from their first sample."""
    others = {path for other, found in versions.items() if other != name for v in found for path in v.starts}
    other_files = tuple(sorted(others.union(version.starts) - {version.path}))
    if (given.path, given.channel or name) != (version.path, name):
        earlier = versions.get(given.channel, versions[name])
        starts = (each.starts[given.path] for each in earlier if given.path in each.starts)
        given = given.shifted(next(starts, version.first_sample) - version.first_sample)
    return given._replace(path=version.path, channel=name, other_files=other_files)


def _with_distance(given: GivenRecord, distance_km: float | None, record: Record | Unusable) -> GivenRecord:
    if distance_km is None and isinstance(record, Record):
        distance_km = record.distance_km
    return given if distance_km is None else given._replace(distance_km=distance_km)
