"""Reading an event's files into its stations: a vertical each, with its horizontals and what the rows say."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from seisdisc.association.recordings import stem_without_channel
from seisdisc.association.versions import StationRows, Version, catalog_pick, has_given_onset, read_versions
from seisdisc.core import channels
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Event, Grouping, Origin, Station
from seisdisc.core.grouping import split_by
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Record, Span
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.read import Files
from seisdisc.processing.merge import merge
from seisdisc.processing.select_vertical import (
    orientation_flags,
    select_horizontals,
    select_vertical,
    verticals,
)

ENOUGH_NOISE_S = 20.0


def load_stations(
    rows: Sequence[Row], streams: Mapping[str, Any], channel: str | None = None
) -> list[Station]:
    """Read the stations that these rows name, taking each row by itself."""
    files = Files(streams)
    events = (Event("", Grouping.TABLE, (row,), (index,)) for index, row in enumerate(rows))
    found = (own for event in events for own in list_stations(event, files, channel))
    return [station for own in found for station in read_station(own, files, channel)]


def list_stations(event: Event, files: Files, channel: str | None) -> list[StationRows]:
    """Sort an event's rows by station. A row that names a file of many stations belongs to each of them."""
    found: dict[str, StationRows] = {}
    for index, row in zip(event.indices, event.rows, strict=True):
        try:
            held = files.channels(row.path)
        except Unusable:
            held = {}
        pattern, named = row.given_channel or channel, channels.station_of(row.channel)
        stations: list[str | None] = [named] if named in held and row.channel else list(held)
        if pattern and len(stations) > 1:
            matching = (s for s in held if any(channels.matches(name, pattern) for name in held[s]))
            stations = list(matching) or stations[:1]
        for station in stations or [None]:
            code = station or row.path
            if station == "":  # The components of a station with no name are known by their files' names.
                name = stem_without_channel(row.path, next(iter(held[""])))
                code = os.path.join(os.path.dirname(row.path), name)
            found.setdefault(code, StationRows(event, code, station)).rows.append((index, row))
    networks = split_by(
        (code for code, own in found.items() if own.station), lambda code: code.partition(".")[2]
    )
    for codes in networks:
        if len(codes) == 2 and min(codes).startswith("."):  # Some formats leave the network out.
            found[min(codes)].code = max(codes)
    return list(found.values())


def read_station(
    own: StationRows, files: Files, channel: str | None, margins_s: Span | None = None
) -> list[Station]:
    """Return a record for each row that leads to one of its own. Only the best of them will vote.

    Where every onset is known, a long file is read only from ``margins_s`` before them to after them.
    """
    span = None if own.event.grouping == Grouping.TABLE else own.event.span
    versions, faults = read_versions(own, files, span, margins_s)
    if not versions and not faults:  # The station is in the file, but not at this event's time.
        return []
    rejected = {(row.path, row.channel) for _, row in own.rows if row.rejected}
    stations, seen, refused = [], set(), []
    for index, row in sorted(own.rows, key=lambda pair: not (pair[1].is_reviewed or pair[1].has_onset)):
        if row.path in faults:
            stations.append(Station(_with_event(row, own.event, {}), faults[row.path], own.code, index))
            continue
        # Until another is asked for, a row keeps the channel that an earlier run chose.
        pattern = row.given_channel or channel or (row.channel if row.channel in versions else None)
        name, version, record = _select(row, versions, pattern, files)
        if version is None:
            # No real id is given: in a table, it would ask for that horizontal when the table is read again.
            alone = len(files.channels(row.path)) == 1 or pattern
            changes: dict[str, Any] = (
                {} if alone else {"channel": f"{own.station or '.'}.*.*Z", "derived": ("channel",)}
            )
            refused.append(Station(_with_event(row, own.event, changes), record, own.code, index))
        elif row.is_reviewed or row.has_onset or (name, version.path) not in seen:
            seen.add((name, version.path))
            if row.rejected:
                rejected.add(("", name))
            if isinstance(record, Record) and not channel and len(versions) > 1:
                record = _with_horizontals(record, version, versions, rejected, files)
            changes = _facts(row, name, version, versions, record, own.event)
            changes["rejected"] = row.rejected or (("", name) in rejected and not row.is_reviewed)
            stations.append(Station(_with_event(row, own.event, changes), record, own.code, index))
    return stations + [station for station in refused if not seen or station.row.is_reviewed]


def _select(
    row: Row, versions: dict[str, list[Version]], pattern: str | None, files: Files
) -> tuple[str, Version | None, Record | Unusable]:
    """The best live channel in the row's file or, failing that, in its other files."""
    for paths in ((row.path,), row.other_files):
        offered = {
            name: v for name, own in versions.items() for v in own if not set(paths).isdisjoint(v.starts)
        }
        offered = {name: _from_own_file(version, row) for name, version in offered.items()}
        names = select_vertical({name: version.traces for name, version in offered.items()}, pattern)
        if not pattern and not all(map(channels.named_vertical, names)):  # Its sensor may have another.
            everything = {name: own[0].traces for name, own in versions.items()}
            names = [n for n in names if n in verticals(everything) or n not in verticals({n: everything[n]})]
        refusals: list[Unusable] = []
        for name in names:
            # miniSEED holds no orientation, so ``collect`` notes the inventory's in the manifest.
            is_upright = name == row.channel and row.extra.get("dip", "").lstrip("-") == "90"
            flags = () if is_upright else orientation_flags(offered[name].traces[0])
            if (
                refusals and flags
            ):  # A dead channel gives way to the next vertical, but never to a horizontal.
                break
            try:
                record = _merged(offered[name], files)
                return name, offered[name], replace(record, flags=flags + record.flags) if flags else record
            except Unusable as refusal:
                refusals.append(refusal.with_traceback(None))
        if names:
            return names[0], offered[names[0]], refusals[0]
    codes = ", ".join(dict.fromkeys(channels.code_of(name) or "a channel with no name" for name in versions))
    codes = textwrap.shorten(codes, 100, placeholder=" ...")
    if pattern:
        return "", None, Unusable(Reason.NO_CHANNEL, f"no channel matches {pattern}; the station has {codes}")
    return (
        "",
        None,
        Unusable(Reason.NO_VERTICAL, f"no vertical among {codes}; if one is, name it with --channel"),
    )


def _from_own_file(version: Version, row: Row) -> Version:
    """A row that points well into its file needs none of the files before it, and so keeps its path."""
    if row.path == version.path or (start := version.starts.get(row.path)) is None:
        return version
    into_s = (row.onset_time or row.origin or start) - start if row.onset_s is None else row.onset_s
    if into_s < ENOUGH_NOISE_S:
        return version
    starts = {path: time for path, time in version.starts.items() if time >= start}
    return Version(starts, [trace for trace in version.traces if trace.start >= start])


def _merged(version: Version, files: Files) -> Record:
    """Many events may share one long record, which is merged once."""
    first, last = version.traces[0], version.traces[-1]
    key = (*version.starts, first.channel, len(version.traces), last.start)
    if not files.keeps(version.starts):
        return merge(version.traces)
    if key not in files.records:
        files.records[key] = merge(version.traces)
    return files.records[key]


def _with_horizontals(
    record: Record, vertical: Version, versions: dict[str, list[Version]], rejected: set, files: Files
) -> Record:
    """A horizontal that is dead or rejected costs only itself."""
    start, horizontals = vertical.traces[0].start, []
    for name in select_horizontals({name: own[0].traces for name, own in versions.items()}, record.channel):
        # Of several versions, the one that was processed as the vertical was has the most similar path.
        version = versions[name][0]
        if len(versions[name]) > 1:
            from difflib import SequenceMatcher

            version = max(versions[name], key=lambda v: SequenceMatcher(a=v.path, b=vertical.path).ratio())
        if rejected.isdisjoint({(version.path, ""), (version.path, name)} - {(vertical.path, "")}):
            with suppress(Unusable):
                horizontals.append(replace(_merged(version, files), offset_s=version.traces[0].start - start))
    return replace(record, horizontals=tuple(horizontals))


def _facts(
    row: Row,
    name: str,
    version: Version,
    versions: dict[str, list[Version]],
    record: Record | Unusable,
    event: Event,
) -> dict[str, Any]:
    """What the files and the catalogue add to a row. What the row gives itself stands."""
    others = {path for other, own in versions.items() if other != name for v in own for path in v.starts}
    facts: dict[str, Any] = {
        "path": version.path,
        "channel": name,
        "other_files": tuple(sorted(others.union(version.starts) - {version.path})),
        "derived": () if row.given_channel else ("channel",),
    }
    if (row.path, row.channel or name) != (version.path, name):  # Onsets count from another first sample.
        starts = (
            v.starts[row.path] for v in versions.get(row.channel, versions[name]) if row.path in v.starts
        )
        shift_s = next(starts, version.traces[0].start) - version.traces[0].start
        facts |= {
            key: s + shift_s for key in ("onset_s", "s_onset_s") if (s := getattr(row, key)) is not None
        }
    if isinstance(record, Record):
        if record.origin_s is not None or record.location:
            facts |= Origin(record.origin, *record.location or ()).fill(row)
        if row.distance_km is None:
            facts["distance_km"] = record.distance_km
    if pick := catalog_pick(event, channels.station_of(name)):
        if row.distance_km is None and pick.distance_km is not None:
            facts["distance_km"] = pick.distance_km
        if not has_given_onset(row):
            facts |= {"onset_s": None, "onset_time": pick.time, "onset_source": OnsetSource.TABLE}
            facts["onset_uncertainty_s"] = pick.uncertainty_s
            facts["replaced"] = ("onset_s",)
        if pick.s_time and (row.s_onset_s is None or "s_onset_s" in row.derived):
            facts["s_onset_s"] = round(pick.s_time - version.traces[0].start, 4)
            facts["replaced"] = (*facts.get("replaced", ()), "s_onset_s")
    return facts


def _with_event(row: Row, event: Event, changes: dict[str, Any]) -> Row:
    derived = changes.get("derived", tuple({"channel"} & set(row.derived)))
    settled = ("event", "channel", *changes.pop("replaced", ()))
    derived += tuple(name for name in row.derived if name not in settled)
    if event.grouping != Grouping.TABLE or (not event.id and "event" in row.derived):
        derived = ("event", *derived)
    known = event.origin.fill(row) | changes
    known |= {"event": event.id or row.event, "label": event.label or row.label, "derived": derived}
    return row.changed(known)
