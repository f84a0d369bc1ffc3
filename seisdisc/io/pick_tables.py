"""Tables with a row for each pick, as PhaseNet, GaMMA, PyOcto and SeisBench write them."""

import logging
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from seisdisc.core.catalog import CatalogPick, first_phase
from seisdisc.core.errors import InputError
from seisdisc.core.labels import parse_label
from seisdisc.io.cells import NO_VALUE, from_text, is_left_out, parse_posix_or_time
from seisdisc.io.columns import SYNONYMS
from seisdisc.io.delimited import Columns, find_columns, folded_name, optional_number

PHASE_COLUMNS = ("phase", "phase_type", "phase_hint", "phase_name")
COLUMNS = {
    "time": "time phase_time timestamp pick_time peak_time arrival_time onset_time",
    "phase": " ".join((*PHASE_COLUMNS, "type")),
    "station": "station station_id sta station_code trace_id seed_id id",
    "network": "network network_code net",
    "event": f"event {SYNONYMS['event']}",
    "path": f"path {SYNONYMS['path']}",
    "probability": "probability prob phase_score score peak_value",
    "mode": "evaluation_mode evaluationmode onset_source mode",
    "label": "label",
    "use": "use",
    "status": "status evaluation_status",
}
MANIFEST_COLUMNS = frozenset(("label", "origin", "origin_time", "distance_km", "onset", "rejected"))
"""A table that names files and has one of these is a manifest, though it has a column of phases."""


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
    if not columns or (columns.name_of("path") and MANIFEST_COLUMNS & set(map(folded_name, columns.header))):
        return None
    # "type" is GaMMA's name for the phase, but a catalogue's for the event type. The first row decides.
    if columns.name_of("phase") == "type":
        first = b"".join(head.splitlines(keepends=True)[: columns.line_number + 1])
        cells = (line[columns.places["phase"] :][:1] for _, line in columns.lines(first, "the table"))
        if first_phase("".join(next(cells, ())).strip()) == "" and columns.name_of("time") != "timestamp":
            return None
    return columns


def pick_columns_of(path: str) -> Columns | None:
    with suppress(OSError):  # Reading it as another table says what is wrong.
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return find_pick_columns(file.read(100_000))
    return None


def read_picks(content: bytes, name: str, columns: Columns, resolve: Callable[[str], str]) -> list[TablePick]:
    """Return the first arrivals, and say how many rows are not used. ``resolve`` makes a path of a cell."""
    picks, unused = [], Counter[str]()
    for number, line in columns.lines(content, name):
        try:
            cells = map(from_text, columns.cells(line))
            time, phase, code, network, event, path, weight, mode, label, *wanted = cells
            if columns.name_of("event").endswith(("_index", "_idx")):
                event = event.removesuffix(".0")  # pandas makes floats of a column with gaps.
            if is_left_out(*wanted) or event == "-1":
                unused["rejected, or left out by the associator"] += 1
            elif not (phase := first_phase(phase)):
                unused["neither the first P nor the first S"] += 1
            elif not (code or path):
                raise InputError("the station is empty; fill it in or delete the row")
            else:
                network, station = code.split(".")[:2] if "." in code else (network, code)
                is_manual = mode.lower() == "manual"
                pick = CatalogPick(network, station, "", "", parse_posix_or_time(time), is_manual, None, None)
                score = optional_number(weight)
                probability = 1.0 if score is None else min(max(score, 0.0), 1.0)
                event = "" if event.lower() in NO_VALUE else event
                parse_label(label)  # An unknown label is refused here, where its row is known.
                picks.append(TablePick(phase, pick, probability, name, event, label, path and resolve(path)))
        except InputError as error:
            raise InputError(f"{name}, row {number}: {error}") from None
    for why, count in unused.items():
        logging.getLogger("seisdisc").warning("%s: picks that are %s are not used (%d)", name, why, count)
    return picks
