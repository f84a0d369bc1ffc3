"""Tables with a row for each pick, as PhaseNet, GaMMA, PyOcto and SeisBench write them."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from seisdisc.core.catalog import CatalogPick, first_phase
from seisdisc.core.errors import InputError
from seisdisc.core.labels import parse_label
from seisdisc.core.warn import warn
from seisdisc.io.cells import NO_VALUE, is_left_out, optional_number, parse_time, station_codes
from seisdisc.io.delimited import HEAD_BYTES, NAMES, Columns, find_columns

COLUMNS = {
    "time": "time phase_time timestamp pick_time peak_time arrival_time onset_time",
    "phase": f"{NAMES['phase']} type",
    "station": "station station_id sta station_code trace_id seed_id id",
    **{column: NAMES[column] for column in ("network", "event", "path")},
    "probability": "probability prob phase_score score peak_value",
    "mode": "evaluation_mode evaluationmode onset_source mode",
    "label": "label",
    "use": "use",
    "status": "status evaluation_status",
}
MANIFEST_COLUMNS = frozenset(("label", "origin", "origin_time", "distance_km", "onset", "rejected"))
"""A table that names files and has one of these is a manifest, though it has a column of phases."""
REJECTED, LATER_PHASE = "rejected, or left out by the associator", "neither the first P nor the first S"


class TablePick(NamedTuple):
    """A ``P`` or ``S`` pick. Its ``event``, its file and its station's codes may be empty."""

    phase: str
    pick: CatalogPick
    probability: float
    table: str
    event: str
    label: str
    path: str


def find_pick_columns(head: bytes) -> Columns | None:
    """Return the columns, if these are the first bytes of a table of picks."""
    columns = find_columns(head, COLUMNS, ("time", "phase", "station"), ("time", "phase", "path"))
    if not columns or (columns.has("path") and MANIFEST_COLUMNS.intersection(columns.names)):
        return None
    # "type" is GaMMA's name for the phase, but a catalogue's for the event type. The first row decides.
    if columns.found["phase"] == "type" and columns.found["time"] != "timestamp":
        with suppress(InputError):  # Reading the whole table says what is wrong.
            for _, line in columns.lines(head, "the table"):
                return columns if first_phase(columns.cells(line)[1].strip()) else None
        return None
    return columns


def pick_columns_of(path: str) -> Columns | None:
    with suppress(OSError):  # Reading it as another table says what is wrong.
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return find_pick_columns(file.read(HEAD_BYTES))
    return None


def read_picks(content: bytes, name: str, columns: Columns, resolve: Callable[[str], str]) -> list[TablePick]:
    """Return the first arrivals, and say how many rows are not used. ``resolve`` makes a path of a cell."""
    unused = Counter[str]()
    has_numbers = columns.found.get("event", "").endswith(("_index", "_idx"))

    def parse(*cells: str) -> TablePick | None:
        time, phase, station, network, event, path, score, mode, label, use, status = cells
        event = event.removesuffix(".0") if has_numbers else event  # pandas makes floats of them.
        is_rejected = is_left_out(use, status) or event == "-1"
        if is_rejected or not (phase := first_phase(phase)):
            unused[REJECTED if is_rejected else LATER_PHASE] += 1
            return None
        if not (station or path):
            raise InputError("the station is empty; fill it in or delete the row")
        is_manual = mode.lower() == "manual"
        pick = CatalogPick(*station_codes(station, network), "", "", parse_time(time), is_manual, None, None)
        probability = 1.0 if (value := optional_number(score)) is None else min(max(value, 0.0), 1.0)
        event = "" if event.lower() in NO_VALUE else event
        parse_label(label)  # An unknown label is refused here, where its row is known.
        return TablePick(phase, pick, probability, name, event, label, path and resolve(path))

    picks = list(columns.read(content, name, parse))
    for why, count in unused.items():
        warn(f"{name}: picks that are {why} are not used ({count})")
    return picks
