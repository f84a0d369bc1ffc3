"""Catalogues with one row for each event: CSV, FDSN event text and GeoJSON.

ObsPy's CSV reader drops the type and the status.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from seisdisc.catalogs import quakeml
from seisdisc.core.catalog import CatalogEvent, Review, review_of
from seisdisc.core.errors import InputError
from seisdisc.core.labels import CLASS_OF_TYPE, ONLY_ISC_CODES, folded_type, read_type
from seisdisc.core.origin import Origin
from seisdisc.io.cells import format_time, from_text, is_left_out, optional_number, optional_place, parse_time
from seisdisc.io.delimited import NAMES, Columns
from seisdisc.io.depths import depths_km

DATE_PARTS = {"year": "year yr", "month": "month mo mon", "day": "day dy"}
TIME_PARTS = {"hour": "hour hr", "minute": "minute min mi mn", "second": "second sec seconds"}
COLUMNS = {
    "time": "time origin_time origintime event_time datetime date_time otime origin timestamp",
    "date": "date",
    **DATE_PARTS,
    **TIME_PARTS,
    "microsecond": "microsecond",
    **{column: NAMES[column] for column in ("latitude", "longitude", "depth_km", "magnitude")},
    "id": "id event event_id eventid publicid evid event_index event_idx idx",
    "magnitude_type": "magtype magnitude_type magnitudetype mag_type",
    "place": "place eventlocationname flynn_region locality",
    "type": "type event_type eventtype evtype etype et label",
    "certainty": "type_certainty typecertainty event_type_certainty",
    "mode": "evaluationmode evaluation_mode",
    "status": "status evaluationstatus evaluation_status",
    "use": "use",
}
"""The names of ComCat, FDSN text, GeoNet, the EMSC, SeismoStats, GaMMA and PyOcto, and our own."""
_WHEN, _FACTS, _TYPE = slice(0, 9), slice(9, 16), slice(16, None)
LOCATED = [(*when, "latitude", "longitude") for when in (["time"], [*DATE_PARTS, *TIME_PARTS])]
"""A catalogue has one of these groups of columns."""
# The words of ComCat and the letters of networks that run AQMS, as QuakeML's evaluation mode and status.
EVALUATIONS = dict.fromkeys(("reviewed", "manual", "h"), ("manual", "")) | {"f": ("manual", "final")}
EVALUATIONS |= dict.fromkeys(("automatic", "a"), ("automatic", "")) | {"i": ("", "preliminary")}
EVALUATIONS |= {word: ("", word) for word in ("preliminary", "confirmed", "final", "rejected")}

Rows = Iterable[tuple[int, Columns, list[str]]]
"""Each row's number, its table's columns, and its cells."""


class _Type(NamedTuple):
    """An event's type and its certainty, and its origin's evaluation mode and status, in QuakeML's words."""

    kind: str
    certainty: str
    mode: str
    status: str
    review: Review


def csv_rows(content: bytes, name: str, columns: Columns) -> Rows:
    """Yield the table's rows. Some FDSN services end with a comment that counts the events."""
    return ((number, columns, line) for number, line in columns.lines(content, name) if line[0][:2] != "# ")


def geojson_rows(content: bytes, name: str) -> Rows:
    """Yield each feature's properties as a row. Its geometry gives what they lack."""
    try:
        document = json.loads(content)
        features = [document] if document.get("type") == "Feature" else document["features"]
        tables: dict[tuple[str, ...], Columns] = {}
        for number, feature in enumerate(features, 1):
            cells = dict(_cells_of(feature))
            if (header := tuple(cells)) not in tables:
                tables[header] = Columns(list(header), COLUMNS)
            yield number, tables[header], list(cells.values())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is not whole GeoJSON with a list of features; export it again") from error


def _cells_of(feature: dict[str, Any]) -> Iterator[tuple[str, str]]:
    position = (feature.get("geometry") or {}).get("coordinates", ())
    values = dict(zip(("longitude", "latitude", "depth"), position, strict=False)) | feature["properties"]
    if not any(key.lower() in ("publicid", "eventid") for key in values):
        values.setdefault("id", feature.get("id"))
    if isinstance(values.get("time"), int):  # The USGS counts milliseconds.
        values["time"] = format_time(values["time"] / 1000)
    if values.get("quality") in ("automatic", "preliminary", "deleted"):  # GeoNet's word for the status.
        values.setdefault("status", values["quality"])
    return ((key, "" if value is None else str(value)) for key, value in values.items())


def read_events(
    rows: Callable[[], Rows], name: str, item: str = "row", is_isc: bool = False
) -> tuple[list[CatalogEvent], list[str], Callable[[], quakeml.Element]]:
    """Return the rows' events, the faults of the other rows, and a function that makes QuakeML of them."""
    events, faults, types, tables = [], [], set(), set()
    for number, columns, line in rows():
        try:
            events.append(_event(cells := columns.cells(line), is_isc))
            types.add(cells[_TYPE.start].lower())
            tables.add(columns)
        except InputError as error:
            faults.append(f"{name}, {item} {number}: {error}")
    if not is_isc and types & ONLY_ISC_CODES and types & {"sh", "sn"}:  # AQMS has these two codes as well.
        return read_events(rows, name, item, is_isc=True)
    depth_column = max((columns.found.get("depth_km", "") for columns in tables), default="")
    given = [event.origin.depth_km for event in events]
    labels = (CLASS_OF_TYPE.get(event.type, "") for event in events)
    depths = depths_km(given, labels, depth_column, name)
    events = [
        event if depth_km == depth else event._replace(origin=event.origin._replace(depth_km=depth_km))
        for event, depth, depth_km in zip(events, given, depths, strict=True)
    ]
    return events, faults, lambda: _to_quakeml(rows(), events, is_isc)


def _event(cells: tuple[str, ...], is_isc: bool) -> CatalogEvent:
    """Return a row's event. Networks that run AQMS write zeros for an unknown place or magnitude."""
    latitude, longitude, depth_text, magnitude_text, id_text, magnitude_type, _ = cells[_FACTS]
    time = parse_time(cells[0] if cells[0] and ":" not in cells[0][:3] else _joined_time(*cells[_WHEN]))
    place, depth = optional_place(latitude, longitude), optional_number(depth_text)
    magnitude = optional_number(magnitude_text)
    if abs(magnitude or 0) > 10 or (magnitude == 0 and magnitude_type.strip().lower() == "unk"):
        magnitude = None
    if place == (0, 0):
        place = depth = None
    origin = Origin(time, *place, depth, magnitude) if place else Origin(time, None, None, depth, magnitude)
    name, typed = from_text(id_text) or format_time(time), _type(cells[_TYPE], is_isc)
    return CatalogEvent(name, quakeml.local_id("event", name), origin, typed.kind, typed.review)


def _joined_time(time: str, date: str, *parts: str) -> str:
    """Join the cells of a date and a time of day, either of which may be given in parts.

    >>> _joined_time("", "", "2015", "6", "23", "3", "0", "5.25", "")
    '2015-6-23 03:00:05.250000'
    """
    year, month, day, hour, minute, second, microsecond = (part.strip().removesuffix(".0") for part in parts)
    if not time and hour and minute and (seconds := optional_number(second)) is not None:
        seconds += (optional_number(microsecond) or 0) / 1e6
        time = f"{hour.zfill(2)}:{minute.zfill(2)}:{seconds:09.6f}"
    return f"{date or '-'.join(filter(None, (year, month, day)))} {time}"


@lru_cache
def _type(cells: tuple[str, ...], is_isc: bool) -> _Type:
    word, certainty, mode, status, use = cells
    kind, implied = read_type(word, is_isc)
    certainty = folded_type(certainty) if folded_type(certainty) in ("known", "suspected") else implied
    status = "rejected" if is_left_out(use, status) else folded_type(status)
    implied_mode, status = EVALUATIONS.get(status, ("", ""))
    mode = implied_mode or EVALUATIONS.get(folded_type(mode), ("", ""))[0]
    if (mode, status) == ("manual", "preliminary"):
        mode = ""
    if status in ("preliminary", "rejected") or (mode, status) == ("automatic", ""):
        certainty = certainty.removeprefix("known")  # A code such as "ke" is given to automatic events too.
    kind = word.strip() if kind is None else kind
    return _Type(kind, certainty, mode, status, review_of(certainty, mode, status))


def _to_quakeml(rows: Rows, events: list[CatalogEvent], is_isc: bool) -> quakeml.Element:
    """Return the events that were read from these rows as QuakeML, with every row's own text."""
    parameters, waiting = quakeml.new_catalog(), iter(events)
    for _, columns, line in rows:
        try:
            _event(cells := columns.cells(line), is_isc)
        except InputError:
            quakeml.add_ours(parameters, "original", columns.delimiter.join(line))
            continue
        *_, magnitude_type, place = map(from_text, cells[_FACTS])
        event, (kind, certainty, mode, status, _) = next(waiting), _type(cells[_TYPE], is_isc)
        element = quakeml.add_event(parameters, event.name, place, event.origin, mode, status, magnitude_type)
        quakeml.set_type(element, kind, certainty)
        original = json.dumps(dict(zip(columns.header, line, strict=False)), ensure_ascii=False)
        quakeml.add_ours(element, "original", original)
    return parameters
