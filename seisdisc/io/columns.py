"""The table's columns: how each cell becomes a field of a row, and back."""

import sys
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from seisdisc.core.errors import InputError
from seisdisc.core.labels import parse_label
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.cells import NO, NO_VALUE, YES, as_text, format_number, format_time, parse_number, parse_time
from seisdisc.io.delimited import NAMES
from seisdisc.io.edits import derived_cell

COLUMNS = (
    *("path", "channel", "event", "label", "origin", "distance_km"),
    *("onset", "onset_time", "onset_source", "onset_uncertainty", "quality", "rejected"),
    *("status", "reason", "flags", "snr", "p_explosion", "predicted"),
    *("latitude", "longitude", "depth_km", "magnitude", "s_onset"),
    *("ps_ratio", "scallop_hz", "scallop_strength", "rg_ratio", "other_files", "derived"),
)
FIELDS = {name: name + "_s" * (name in ("onset", "onset_uncertainty", "s_onset")) for name in COLUMNS}
"""The field of ``Row`` that holds each column."""
RESULTS = (*COLUMNS[12:18], "ps_ratio", "scallop_hz", "scallop_strength", "rg_ratio")
SYNONYMS = {
    **{column: names for column, names in NAMES.items() if column in COLUMNS},
    "channel": "seed_id trace_id chan channel_code",
    "label": "event_type eventtype class type category",
    "origin": "origin_time origintime otime event_time source_origin_time",
    "distance_km": "dist_km epicentral_distance_km epi_dist_km",
    "onset": "p_onset p_pick pick p_arrival",
    "onset_time": "p_time pick_time p_onset_time p_pick_time p_arrival_time arrival_time",
    "onset_source": "onset_kind",
    "rejected": "reject is_rejected ignore exclude excluded skip discard",
    "s_onset": "s_pick s_arrival",
}
"""Each is read, in this order, where the table has no column of the usual name."""
LOOSE = frozenset((*COLUMNS[18:22], "class", "type", "category", "pick", "onset_kind"))
"""No verdict needs the event's place, and the other names may mean anything. So under them a cell that cannot
be read, such as ``2.1 ML``, is carried along as text and stops nothing."""
FILE_SEPARATOR = "|"

Parser = Callable[[str], Any]

_last_numbers = attrgetter(*(FIELDS[name] for name in COLUMNS[18:27]))


def parsers(decimal_comma: bool, resolve: Callable[[str], str] = str) -> dict[str, Parser]:
    """Return the parser of each column but the results. ``resolve`` makes a path of a cell."""

    def number(low: float, high: float, unit: str = "") -> Parser:
        def parse(text: str) -> float:
            if (
                low
                <= (value := parse_number(text.removesuffix(unit).rstrip() or text, decimal_comma))
                <= high
            ):
                return value
            allowed = "negative or far too large" if low == 0 else f"not from {low} to {high}"
            raise InputError(f"{text} is {allowed}; leave the cell empty if it is not known")

        return _optional(parse)

    magnitude = number(-10, 10)
    return {
        "path": resolve,
        "other_files": lambda text: tuple(map(resolve, text.split(FILE_SEPARATOR))),
        "derived": str,
        **dict.fromkeys(("channel", "event"), sys.intern),
        **dict.fromkeys(("onset", "onset_uncertainty", "s_onset"), number(0, 1e10, "s")),
        "distance_km": number(0, 1e10, "km"),
        "label": lru_cache(parse_label),
        **dict.fromkeys(("origin", "onset_time"), _optional(parse_time)),
        "onset_source": lru_cache(_onset_source),
        "quality": _optional(_quality),
        "rejected": _yes_or_no,
        "latitude": number(-90, 90, "°"),
        "longitude": number(-360, 360, "°"),
        "depth_km": number(-1e7, 1e7, "km"),
        "magnitude": lambda text: None if text in ("999", "999.0", "999.000") else magnitude(text),  # GaMMA's
    }


def cells(row: Row, relative: Callable[[str], str]) -> list[str]:
    """Return the row's cells in the order of ``COLUMNS``. ``relative`` turns a path into the table's form."""
    return [
        as_text(relative(row.path)),
        as_text(row.channel),
        as_text(row.event),
        row.label or row.type,
        "" if row.origin is None else format_time(row.origin),
        format_number(row.distance_km),
        format_number(row.onset_s),
        "" if row.onset_time is None else format_time(row.onset_time),
        row.onset_source,
        format_number(row.onset_uncertainty_s),
        format_number(row.quality),
        "true" if row.rejected else "",
        row.status,
        row.reason and as_text(row.reason),
        " ".join(row.flags),
        format_number(row.snr),
        format_number(row.p_explosion),
        row.predicted,
        *["" if value is None else format_number(value) for value in _last_numbers(row)],
        as_text(FILE_SEPARATOR.join(map(relative, row.other_files))) if row.other_files else "",
        derived_cell(row),
    ]


def _optional(parse: Parser) -> Parser:
    """Take a word such as ``NA`` for no value. A cell that an event's rows repeat is parsed once."""
    return lru_cache(lambda text: None if text.casefold() in NO_VALUE else parse(text))


def _quality(text: str) -> int:
    value = parse_number(text)
    if value not in range(5):
        raise InputError(f"{text} is not one of 0 (best) to 4")
    return int(value)


def _onset_source(text: str) -> OnsetSource:
    try:
        return OnsetSource.NONE if text.casefold() in NO_VALUE else OnsetSource(text.casefold())
    except ValueError:
        raise InputError(f"{text!r} is not one of {', '.join(filter(None, OnsetSource))}") from None


def _yes_or_no(text: str) -> bool:
    word = text.casefold()
    if word in YES:
        return True
    if word in NO or word in NO_VALUE:
        return False
    raise InputError(f"{text!r} is neither true nor false")
