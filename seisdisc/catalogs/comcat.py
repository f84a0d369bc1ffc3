"""CSV catalogues in the columns of the USGS ComCat search. ObsPy's CSV reader drops type and status."""

import csv
import io
import json
import math
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from operator import itemgetter

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.quakeml import Element, add, local_id
from seisdisc.core.catalog import CatalogEvent, review_of
from seisdisc.core.errors import InputError
from seisdisc.core.labels import read_type, type_named
from seisdisc.core.origin import Origin
from seisdisc.io.cells import NO_VALUE, format_number, format_time, from_text, parse_number, parse_time
from seisdisc.io.table import HEADER_WITHIN_LINES

COLUMNS = ("time", "latitude", "longitude", "depth", "mag", "id", "type", "status", "place", "magtype")
# The words of ComCat and the letters of networks that run AQMS, as QuakeML's evaluation mode and status.
EVALUATIONS = dict.fromkeys(("reviewed", "manual", "h"), ("manual", "")) | {"f": ("manual", "final")}
EVALUATIONS |= dict.fromkeys(("automatic", "a"), ("automatic", "")) | {"i": ("", "preliminary")}
EVALUATIONS["deleted"] = ("", "rejected")


def find_header(content: bytes) -> tuple[int, str] | None:
    """Return the index of the header line and its delimiter, if this is such a file."""
    for index, line in enumerate(content[:100_000].decode("latin-1").splitlines()[:HEADER_WITHIN_LINES]):
        for delimiter in ",;\t":
            if {cell.strip(' "').lower() for cell in line.split(delimiter)} >= set(COLUMNS[:3]):
                return index, delimiter
    return None


def read_events(
    content: bytes, name: str, faults: list[str], parameters: Element | None = None
) -> list[CatalogEvent]:
    """Return the events, and add them to the QuakeML ``parameters`` if given. Bad rows go to ``faults``."""
    first, delimiter = find_header(content) or (0, ",")
    lines = islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace", newline=""), first, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    events = []
    try:
        header = next(reader)
        places = {key.strip().lower(): place for place, key in enumerate(header)}
        wanted, padding = itemgetter(*(places.get(key, -1) for key in COLUMNS)), [""] * len(header)
        for line in (line for line in reader if any(map(str.strip, line)) and line != header):
            try:
                if any(line[len(header) :]):
                    raise InputError("more cells than columns; quote any cell that holds a comma")
                events.append(_event(cells := wanted(line + padding)))
                if parameters is not None:
                    original = json.dumps(dict(zip(header, line, strict=False)), ensure_ascii=False)
                    quakeml.add_ours(_add_event(parameters, events[-1], cells), "original", original)
            except InputError as error:
                faults.append(f"{name}, row {first + reader.line_num}: {error}")
                if parameters is not None:
                    quakeml.add_ours(parameters, "original", delimiter.join(line))
    except csv.Error as error:
        raise InputError(f"{name}, row {first + reader.line_num}: {error}; check its quotes") from error
    return events


def _event(cells: Sequence[str]) -> CatalogEvent:
    time_text, *numbers, id_text, kind, status, _, _ = cells
    time, (latitude, longitude, depth_km, magnitude) = _time(time_text), map(_number, numbers)
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 360:
        raise InputError("latitude and longitude must be given in degrees")
    name = from_text(id_text) or format_time(time)
    kind, *evaluation = _in_quakeml_terms(kind, status)
    origin = Origin(time, latitude, longitude, depth_km, magnitude)
    return CatalogEvent(name, local_id("event", name), origin, kind, review_of(*evaluation))


def _time(cell: str) -> float:
    """Parse a time. Here and in ``_number``, ComCat's own form is tried first, which is faster."""
    try:
        if cell[16:17] == ":" and cell.endswith("Z"):
            return datetime.fromisoformat(cell).timestamp()
    except ValueError:
        pass
    return parse_time(cell)


def _number(cell: str) -> float | None:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    return None if (text := cell.strip()).lower() in NO_VALUE else parse_number(text, decimal_comma=True)


@lru_cache
def _in_quakeml_terms(kind: str, status: str) -> tuple[str, str, str, str]:
    """Return the event's type and its certainty, and the origin's evaluation mode and status."""
    return type_named(kind), read_type(kind)[1], *EVALUATIONS.get(status.strip().lower(), ("", ""))


def _add_event(parameters: Element, found: CatalogEvent, cells: Sequence[str]) -> Element:
    *_, kind, status, place, magnitude_type = map(from_text, cells)
    event, known = add(parameters, "event", publicID=found.public_id), found.origin
    if place:
        add(add(event, "description"), "text", place)
    origin = add(event, "origin", publicID=local_id("origin", found.name))
    add(event, "preferredOriginID", origin.get("publicID"))
    add(add(origin, "time"), "value", format_time(known.time or 0.0))
    depth_m = known.depth_km and known.depth_km * 1000
    for key, value in (("latitude", known.latitude), ("longitude", known.longitude), ("depth", depth_m)):
        if value is not None:
            add(add(origin, key), "value", format_number(value))
    if known.magnitude is not None:
        magnitude = add(event, "magnitude", publicID=local_id("magnitude", found.name))
        add(add(magnitude, "mag"), "value", format_number(known.magnitude))
        if magnitude_type:
            add(magnitude, "type", magnitude_type[:32])
        add(event, "preferredMagnitudeID", magnitude.get("publicID"))
    kind, certainty, *evaluation = _in_quakeml_terms(kind, status)
    quakeml.set_type(event, kind, certainty)
    for tag, text in zip(("evaluationMode", "evaluationStatus"), evaluation, strict=True):
        if text:
            add(origin, tag, text)
    return event
