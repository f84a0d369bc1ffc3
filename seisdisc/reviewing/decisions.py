"""The table of events that holds an analyst's decisions. What a person added to it is kept as it is."""

import csv
import io
import os
from collections import defaultdict

from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.results import Verdict
from seisdisc.core.same_event import SAME_TIME_S
from seisdisc.io.cells import as_text, format_number, format_time
from seisdisc.io.table import Layout, delimiter_for, folded_name, read_table
from seisdisc.screens.table_file import TableFile

PLACE = ("latitude", "longitude", "depth_km", "magnitude")
COLUMNS = ("event", "label", "note", "time", *PLACE)


class Decisions:
    """The analyst's decisions. Each change is saved at once, and one that cannot be saved is not made."""

    def __init__(self, file: TableFile) -> None:
        self.file = file
        self._made: dict[str, tuple[Verdict, EventRow]] = {}
        self._undoing: list[tuple[Verdict, EventRow]] = []
        self._added: set[str] = set()
        if not self._read()[0].header:
            self._write({})

    def change(self, verdict: Verdict, before: EventRow, after: EventRow) -> None:
        """Give the event the type and the note of ``after``."""
        if after != before:
            self._write({verdict.event: (verdict, after)})
            self._undoing.append((verdict, before))

    def undo(self) -> tuple[Verdict, EventRow]:
        """Take back the last change. Return its event's verdict, and the decision that holds again."""
        if not self._undoing:
            raise UsageError("There is nothing to undo.")
        verdict, before = self._undoing[-1]
        self._write({verdict.event: (verdict, before)})
        return self._undoing.pop()

    def _read(self) -> tuple[Layout, list[EventRow]]:
        path, layout = self.file.path, Layout(delimiter_for(self.file.path))
        events = read_table(path, layout).events if os.path.exists(path) and os.path.getsize(path) else []
        if "path" in layout.columns:
            raise InputError(f"{path} is a table of records, not of events; name another file")
        return layout, events

    def _write(self, changes: dict[str, tuple[Verdict, EventRow]]) -> None:
        """Put all of this session's decisions into the file as it is now: a person may have saved it."""
        layout, events = self._read()
        names = [folded_name(name) for name in layout.columns]
        added = [name for name in COLUMNS if name not in names]
        names += added
        lines = [cells + [""] * (len(names) - len(cells)) for cells in layout.cells.values()]
        by_id = defaultdict(list)
        for row, cells in zip(events, lines, strict=True):
            by_id[row.event].append((row.origin.time, cells))
        for verdict, decision in (self._made | changes).values():
            # The table may know the event by another id or time, and an id may be another event's too.
            named = (row for name in {verdict.event, decision.event} for row in by_id[name])
            times = (decision.origin.time, verdict.time)
            its_lines = [cells for time, cells in named if _is_one_of(time, times)]
            if not its_lines:
                known = _known_cells(verdict, layout.delimiter)
                its_lines = [[known.get(name, "") for name in names]]
                lines += its_lines
                self._added.add(verdict.event)
            for cells in its_lines:
                cells[names.index("label")] = as_text(decision.type)
                cells[names.index("note")] = as_text(decision.note)
                says_more = any(cell for name, cell in zip(names, cells, strict=False) if name not in COLUMNS)
                if verdict.event in self._added and not (decision.type or decision.note or says_more):
                    lines.remove(cells)
        text = io.StringIO()
        units = [layout.units + [""] * len(added)] if layout.units else []
        csv.writer(text, delimiter=layout.delimiter).writerows([layout.header + added, *units, *lines])
        self.file.write([layout.title, text.getvalue()])
        self._made |= changes


def _is_one_of(time: float | None, times: tuple[float | None, ...]) -> bool:
    return (
        time is None or not any(times) or any(other and abs(time - other) <= SAME_TIME_S for other in times)
    )


def _known_cells(verdict: Verdict, delimiter: str) -> dict[str, str]:
    point = "," if delimiter == ";" else "."
    place = {name: format_number(getattr(verdict, name)).replace(".", point) for name in PLACE}
    time = "" if verdict.time is None else format_time(verdict.time)
    return place | {"event": as_text(verdict.event), "time": time}
