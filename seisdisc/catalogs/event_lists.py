"""Catalogues with one row for each event: CSV, FDSN event text and GeoJSON.

ObsPy's CSV reader drops the type and the status.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.quakeml import Element, add, local_id
from seisdisc.core.catalog import CatalogEvent, review_of
from seisdisc.core.errors import InputError
from seisdisc.core.labels import ONLY_ISC_CODES, folded_type, read_type
from seisdisc.core.origin import Origin
from seisdisc.io.cells import format_number, format_time, from_text, is_left_out, parse_posix_or_time
from seisdisc.io.delimited import Columns, find_columns, optional_number, optional_place
from seisdisc.io.depths import depths_km

COLUMNS = {
    "time": "time origin_time origintime event_time datetime date_time otime origin timestamp",
    "date": "date",
    "latitude": "latitude lat evla event_latitude",
    "longitude": "longitude lon long lng evlo event_longitude longtitude",  # The last is the SCEDC's.
    "depth": "depth_km depth_m depth dep evdp z_km",
    "magnitude": "mag magnitude ml mw",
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
LOCATED = ("time", "latitude", "longitude")
# The words of ComCat and the letters of networks that run AQMS, as QuakeML's evaluation mode and status.
EVALUATIONS = dict.fromkeys(("reviewed", "manual", "h"), ("manual", "")) | {"f": ("manual", "final")}
EVALUATIONS |= dict.fromkeys(("automatic", "a"), ("automatic", "")) | {"i": ("", "preliminary")}
EVALUATIONS |= {word: ("", word) for word in ("preliminary", "confirmed", "final", "rejected")}

Rows = Iterable[tuple[str, Columns, list[str]]]
"""Where each row is, its table's columns, and its cells."""


def find_header(content: bytes) -> Columns | None:
    """Return the columns, if this is such a table. An associator's events may have only a time and an id."""
    return find_columns(content, COLUMNS, LOCATED, ("time", "id"))


def csv_rows(content: bytes, name: str, columns: Columns) -> Rows:
    for number, line in columns.lines(content, name):
        if not line[0].startswith("# "):  # Some FDSN services end with a count of the events.
            yield f"row {number}", columns, line


def geojson_rows(content: bytes, name: str) -> Rows:
    """Yield each feature's properties as a row. Its geometry gives what they lack."""
    try:
        document = json.loads(content)
        features = [document] if document.get("type") == "Feature" else document["features"]
        tables: dict[tuple[str, ...], Columns] = {}
        for number, feature in enumerate(features, 1):
            cells = dict(_cells_of(feature))
            if (header := tuple(cells)) not in tables:
                tables[header] = Columns.of(list(header), COLUMNS)
            yield f"feature {number}", tables[header], list(cells.values())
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


def read_events(rows: Rows, name: str, faults: list[str]) -> list[CatalogEvent]:
    """Return the events of the rows. Bad rows go to ``faults``."""
    events, depth_column, has_isc_codes, ambiguous = [], "", False, []
    for where, columns, line in rows:
        try:
            events.append(_event(cells := columns.cells(line)))
        except InputError as error:
            faults.append(f"{name}, {where}: {error}")
            continue
        depth_column = depth_column or columns.name_of("depth")
        has_isc_codes = has_isc_codes or cells[9].lower() in ONLY_ISC_CODES
        if cells[9].lower() in ("sh", "sn"):
            ambiguous.append((len(events) - 1, cells))
    for number, cells in ambiguous if has_isc_codes else ():
        events[number] = _event(cells, is_isc=True)
    given = [event.origin.depth_km for event in events]
    depths = depths_km(given, [event.stated_label for event in events], depth_column, name)
    return [
        event if depth_km == depth else replace(event, origin=replace(event.origin, depth_km=depth_km))
        for event, depth, depth_km in zip(events, given, depths, strict=True)
    ]


def _event(cells: tuple[str, ...], is_isc: bool = False) -> CatalogEvent:
    """Networks that run AQMS write zeros for a place or a magnitude that they do not know."""
    time_text, date, latitude, longitude, depth_text, magnitude_text, id_text, magnitude_type = cells[:8]
    time = parse_posix_or_time(f"{date} {time_text}" if date and ":" in time_text[:3] else time_text)
    place, depth = optional_place(latitude, longitude), optional_number(depth_text)
    magnitude = optional_number(magnitude_text)
    if magnitude is not None and (abs(magnitude) > 10 or magnitude_type.strip().lower() == "unk"):
        magnitude = magnitude if 0 < abs(magnitude) <= 10 else None
    if place == (0, 0):
        place = depth = None
    origin = Origin(time, *place, depth, magnitude) if place else Origin(time, None, None, depth, magnitude)
    name = from_text(id_text) or format_time(time)
    kind, *evaluation = _in_quakeml_terms(*cells[9:], is_isc)
    return CatalogEvent(name, local_id("event", name), origin, kind, review_of(*evaluation))


@lru_cache
def _in_quakeml_terms(
    word: str, certainty: str, mode: str, status: str, use: str, is_isc: bool
) -> tuple[str, str, str, str]:
    """Return the event's type and its certainty, and the origin's evaluation mode and status."""
    kind, implied = read_type(word, is_isc)
    certainty = folded_type(certainty) if folded_type(certainty) in ("known", "suspected") else implied
    status = "rejected" if is_left_out(use, status) else folded_type(status)
    implied_mode, status = EVALUATIONS.get(status, ("", ""))
    mode = implied_mode or EVALUATIONS.get(folded_type(mode), ("", ""))[0]
    if (mode, status) == ("manual", "preliminary"):
        mode = ""
    if status in ("preliminary", "rejected") or (mode, status) == ("automatic", ""):
        certainty = certainty.removeprefix("known")  # A code such as "ke" is given to automatic events too.
    return word.strip() if kind is None else kind, certainty, mode, status


def to_quakeml(rows: Rows, events: list[CatalogEvent]) -> Element:
    """Return the events that were read from these rows as QuakeML, with every row's own text."""
    parameters, waiting = quakeml.new_catalog(), iter(events)
    for _, columns, line in rows:
        try:
            _event(cells := columns.cells(line))
        except InputError:
            quakeml.add_ours(parameters, "original", columns.delimiter.join(line))
        else:
            original = json.dumps(dict(zip(columns.header, line, strict=False)), ensure_ascii=False)
            quakeml.add_ours(_add_event(parameters, next(waiting), cells), "original", original)
    return parameters


def _add_event(parameters: Element, found: CatalogEvent, cells: tuple[str, ...]) -> Element:
    magnitude_type, place = map(from_text, cells[7:9])
    is_isc = _in_quakeml_terms(*cells[9:], False)[0] != found.type
    kind, certainty, *evaluation = _in_quakeml_terms(*cells[9:], is_isc)
    event, known = add(parameters, "event", publicID=found.public_id), found.origin
    if place:
        add(add(event, "description"), "text", place)
    origin = quakeml.add_origin(event, found.name, known)
    for tag, text in zip(("evaluationMode", "evaluationStatus"), evaluation, strict=True):
        if text:
            add(origin, tag, text)
    if known.place:
        add(event, "preferredOriginID", origin.get("publicID"))
    else:  # QuakeML has no origin without a place.
        quakeml.make_ours(origin)
    if known.magnitude is not None:
        magnitude = add(event, "magnitude", publicID=local_id("magnitude", found.name))
        add(add(magnitude, "mag"), "value", format_number(known.magnitude))
        if magnitude_type:
            add(magnitude, "type", magnitude_type[:32])
        add(event, "preferredMagnitudeID", magnitude.get("publicID"))
    quakeml.set_type(event, kind, certainty)
    return event
