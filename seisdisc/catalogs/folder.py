"""The folder that ``collect`` fills. Its files are the only record of progress, so any run can go on."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from seisdisc.catalogs.plan import Request
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import OutputError
from seisdisc.core.origin import Origin
from seisdisc.core.row import OnsetSource, Row
from seisdisc.core.same_event import Account, match
from seisdisc.io.cells import as_text, format_time
from seisdisc.io.delimited import csv_line
from seisdisc.io.edits import CATALOG_PICKS, is_label_typed, is_pick_typed, time_in
from seisdisc.io.folders import MANIFEST, NOT_COLLECTED
from seisdisc.io.outputs import StrPath, text_file
from seisdisc.io.rows import origin_fields
from seisdisc.io.table_writing import TableText

ONSET_FIELDS = ("onset_s", "onset_time", "onset_source", "onset_uncertainty_s", "catalog_onset_s")


class Folder:
    def __init__(self, path: StrPath, trust_types: bool) -> None:
        if os.path.exists(path) and not os.path.isdir(path):
            raise OutputError(f"{path} is a file; name a folder to collect into")
        self.path = Path(path)
        self.manifest, self.not_collected = self._inside(MANIFEST), self._inside(NOT_COLLECTED)
        self._trust_types = trust_types
        rows = TableText(self.manifest).rows
        self._origins = {row.event: row.origin for row in rows}
        self.horizontals = {os.path.abspath(row.path): row.extra.get("horizontals") for row in rows}
        """For each file, the number of horizontals that the archive had when it was last asked for them."""

    def named(self, events: Iterable[CatalogEvent]) -> list[CatalogEvent]:
        """Return each event once, under a name that no event of another time has, here or in the list."""
        named: dict[str, CatalogEvent] = {}
        for event in events:
            earlier = Origin(self._origins.setdefault(event.name, event.origin.time))
            if event.origin.time is not None and not match(event.account, Account((event.name,), earlier)):
                event = event._replace(name=f"{event.name}@{format_time(event.origin.time)[:16]}")
            named.setdefault(event.name, event)
        return list(named.values())

    def file_for(self, request: Request) -> Path:
        """Return the record's file. A hash tells apart ids that would have the same file name."""
        station = request.station if request.pick and not request.pick.network else request.name
        name = station if _safe_name(station) == station else f"{_safe_name(station)}-{_short_hash(station)}"
        event = request.event.name
        return self._inside(f"{_safe_name(event)}-{_short_hash(event)}", f"{name}.mseed")

    def row_for(self, request: Request, channel: str, start: float, horizontals: str) -> Row:
        """Return a record's row. ``start`` is its first sample, and ``horizontals`` their count if known."""
        pick, s_time = request.pick, request.pick and request.pick.s_time
        times = {"start": start, "catalog_pick": pick and pick.time, "catalog_s_pick": s_time}
        extra = {name: format_time(time) if time else "" for name, time in times.items()}
        extra["catalog_pick_mode"] = "manual" if pick and pick.manual else ""
        source = OnsetSource.NONE if not pick else OnsetSource.MANUAL if pick.manual else OnsetSource.TABLE
        onset_s = round(pick.time - start, 4) if pick and pick.time >= start else None
        if request.dip_deg is not None and channel.endswith(request.channel):
            extra["dip"] = "90" if request.dip_deg > 0 else "-90"
        return Row(
            os.path.normpath(self.file_for(request)),
            channel=channel,
            event=request.event.name,
            distance_km=None if request.distance_km is None else round(request.distance_km, 2),
            onset_s=onset_s,
            catalog_onset_s=onset_s if source == OnsetSource.MANUAL else None,
            onset_time=pick.time if pick else None,
            onset_source=source,
            onset_uncertainty_s=pick.uncertainty_s if pick else None,
            s_onset_s=round(s_time - start, 4) if s_time and s_time >= start else None,
            extra=extra | {"horizontals": horizontals},
        )

    def update(self, events: Sequence[CatalogEvent], collected: Iterable[Row]) -> list[Row]:
        """Bring the manifest up to the catalogue, and return the collected rows as they now stand in it.

        Rows of other events stay, and so does whatever a person has changed.
        """
        table = TableText(self.manifest)
        fresh, listed = {row.path: row for row in collected}, {row.path for row in table.rows}
        rows = [_refreshed(row, fresh[row.path]) if row.path in fresh else row for row in table.rows]
        rows += [row for path, row in fresh.items() if path not in listed]
        corrected, by_name = defaultdict(set), {event.name: event for event in events}
        for row in filter(is_label_typed, table.rows):
            corrected[row.event].add(row.label)
        for place, row in enumerate(rows):
            if row.event in by_name:
                rows[place] = self._with_catalog_values(row, by_name[row.event], corrected[row.event])
        if rows or not events:
            table.write(rows)
        return [row for row in rows if row.path in fresh]

    def list_missing(self, rows: Sequence[Row]) -> None:
        """Write ``not_collected.csv`` with what this run could not get, or else remove it."""
        if not rows:
            self.not_collected.unlink(missing_ok=True)
            return
        lines = [("event", "station", "reason"), *((row.event, row.channel, row.reason) for row in rows)]
        with text_file(self.not_collected) as file:
            file.writelines(csv_line(list(map(as_text, line))) for line in lines)

    def _with_catalog_values(self, row: Row, event: CatalogEvent, corrected: set[str]) -> Row:
        """A label that a person has ``corrected`` in one row holds for its event."""
        label = event.label(self._trust_types)
        facts = {"catalog_label": label, "catalog_type": event.type, "catalog_review": event.review}
        if len(corrected) > 1 or (row.type and not row.label):
            label = row.label
        elif corrected:
            (label,) = corrected
        return replace(row, label=label, extra={**row.extra, **facts}, **origin_fields(event.origin))

    def _inside(self, *names: str) -> Path:
        path = self.path.joinpath(*names)
        if any(os.path.islink(self.path.joinpath(*names[:depth])) for depth in range(1, len(names) + 1)):
            raise OutputError(
                f"{path} goes through a link, which could lead out of {self.path}; remove the link"
            )
        return path


def _refreshed(old: Row, new: Row) -> Row:
    """Take the catalogue's revised picks into a row, except where a person made or typed the pick."""
    start, changes = time_in(old.extra, "start"), dict[str, Any]()
    for name, column in CATALOG_PICKS.items():
        onset_s = getattr(old, name)
        is_revised = abs(time_in(old.extra, column) - time_in(new.extra, column)) > 0.001
        if name == "onset_s" and old.onset_source in (OnsetSource.TABLE, OnsetSource.MANUAL):
            is_revised |= old.onset_source != new.onset_source and old.onset_time == new.onset_time
        if is_revised and not is_pick_typed(old, name):
            fields = ONSET_FIELDS if name == "onset_s" else (name,)
            changes |= {field: getattr(new, field) for field in fields}
            changes["derived"] = tuple(each for each in changes.get("derived", old.derived) if each != name)
        elif onset_s is not None and start:  # A fuller record may have replaced the file.
            onset_s += start - time_in(new.extra, "start")
            changes[name] = round(onset_s, 4) if onset_s >= 0 else None
    distance_km = old.distance_km if new.distance_km is None else new.distance_km
    changes |= {"channel": new.channel, "distance_km": distance_km, "extra": {**old.extra, **new.extra}}
    return replace(old, **changes)


def _safe_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.\-]+", "_", text)[-60:].strip("._-") or "_"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
