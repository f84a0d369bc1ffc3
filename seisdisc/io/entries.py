"""What a person has entered in a table, which no output may destroy."""

import os
import re
import time
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import fields
from itertools import count
from pathlib import Path

from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.results import Verdict
from seisdisc.core.row import Row
from seisdisc.core.warn import warn
from seisdisc.io.edits import is_label_typed
from seisdisc.io.inputs import TABLE_SUFFIXES, Inputs
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.table import Layout, read_table

FEATURE_TABLE = re.compile(rb"path,channel,event,label,onset,(?!.*(rejected|note|origin))([^,\n]*,){8}")


def protect_entries(output: StrPath, inputs: Inputs) -> None:
    """Before a file is replaced, see that it holds no picks, labels or notes that the inputs lack.

    If it does, an earlier result is first copied, and any other table is refused as an output.
    """
    with open(output, "rb") as file:
        start = file.read(65_536)
    if FEATURE_TABLE.match(start):
        return
    layout = Layout(keeps_cells=False)
    try:
        rows, events, _ = read_table(output, layout)
        is_ours = layout.has_results or "predicted" in layout.columns
        loses = _loses_rows(rows, inputs, layout.has_results) or _loses_events(events, layout, inputs)
        loses = loses or (bool(rows or events) and not is_ours)
    except InputError:  # It is another kind of table, or one of ours with a bad cell, or no table.
        is_table = os.fspath(output).lower().endswith(TABLE_SUFFIXES) and start.strip().count(b"\n") > 0
        loses = bool(layout.header) or is_table
    if loses and layout.header and not layout.has_results:
        raise UsageError(
            f"{output} holds picks, labels or notes that would be lost; name another file, or delete it"
        )
    if loses:
        copy = keep_copy(output, Path(output).read_bytes(), "edited")
        warn(f"{output} holds entries that the inputs lack, and is kept as {copy}")


def keep_copy(table: StrPath, content: bytes, word: str) -> Path:
    """Save a version of a table beside it, under a new name with this word and the time."""
    path, stamp = Path(table), time.strftime(f".{word}-%Y%m%dT%H%M%S")
    names = (path.with_suffix(stamp + (f"-{number}" if number else "") + path.suffix) for number in count())
    copy = next(name for name in names if not name.exists())
    with atomic(copy) as scratch:
        scratch.write_bytes(content)
    return copy


def _loses_rows(rows: list[Row], inputs: Inputs, is_result: bool) -> bool:
    if lost := _entries(rows):
        lost -= _entries([*inputs.rows, *inputs.picks])
    if not (lost and is_result):
        return bool(lost)
    # A result only repeats its inputs' labels, so the label of a file that is no input now is no loss.
    paths, decided = {os.path.abspath(row.path) for row in inputs.rows}, {row.label for row in inputs.events}
    labelled = {(row.event, row.label) for row in inputs.rows}
    shared = {(os.path.abspath(row.path), row.label) for row in rows if (row.event, row.label) in labelled}
    return any(
        what != "label" or (path in paths and value not in decided and (path, value) not in shared)
        for path, what, value in lost
    )


def _entries(rows: Iterable[Row]) -> set[tuple[str, str, Hashable]]:
    """Return the file, the column and the value of each cell that a person may have filled in."""
    found: set[tuple[str, str, Hashable]] = set()
    for row in rows:
        is_picked = row.is_hand_picked or (row.has_onset and not row.onset_source)
        given = {
            "label": is_label_typed(row) and row.label,
            "rejected": row.rejected,
            "quality": row.quality is not None and str(row.quality),
            "onset": is_picked and round(row.onset_s or row.onset_time or 0, 2),
            **row.extra,
        }
        path = os.path.abspath(row.path)
        found.update([(path, what, value) for what, value in given.items() if value])
    return found


def _loses_events(events: list[EventRow], layout: Layout, inputs: Inputs) -> bool:
    """Whether a table of events holds a label or a note that the inputs lack.

    Ids that seisdisc makes up are not known before the run, so the labels of such events are only counted.
    """
    if not events:
        return False
    if not set(layout.columns) <= {"", *(field.name for field in fields(Verdict))}:
        return True
    given = {(row.event, text) for row in inputs.events for text in (row.label, row.note)}
    given |= {(row.event, row.label) for row in inputs.rows}
    others = Counter(row.label for row in inputs.rows if not row.given_event)
    others.update(row.label for row in inputs.events)
    ids = {row.event for row in inputs.rows if row.given_event}
    labels = Counter(
        row.label
        for row in events
        if row.label and (row.event, row.label) not in given and (row.event in ids or not ids)
    )
    notes = {row.note for row in events} - {row.note for row in inputs.events}
    return bool(labels - others or notes - {""})
