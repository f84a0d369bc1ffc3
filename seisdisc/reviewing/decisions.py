"""The table of events that holds an analyst's decisions. What a person added to it is kept as it is."""

from collections.abc import Mapping, Sequence

from seisdisc.association.decisions import rows_by_event
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.results import EventResult
from seisdisc.core.same_event import Account, match
from seisdisc.io.cells import as_text, format_number, format_time
from seisdisc.io.delimited import delimiter_for, folded_name
from seisdisc.io.table import NOTE_COLUMNS, Layout, read_table
from seisdisc.screens.table_file import TableFile

PLACE = ("latitude", "longitude", "depth_km", "magnitude")
COLUMNS = ("event", "label", "note", "time", *PLACE, "analyst", "decided_at")


class Decisions:
    """The table as it was last read. Events are known by their places among the ``accounts``."""

    def __init__(self, file: TableFile) -> None:
        self.file, self.accounts = file, list[Account]()
        self._elsewhere: list[EventRow] = []
        self._added: set[int] = set()
        self._content: bytes | None = None
        self.read()
        if not self._layout.header:
            self.save({})

    def start(self, results: Sequence[EventResult]) -> None:
        """Take the run's events. Their rows in other tables of events stand beside those of this one."""
        ours = set(self.rows)
        self.accounts = [result.account for result in results]
        self._elsewhere = [row for each in results if (row := each.event.decision) and row not in ours]
        self._content = None
        self.read()

    def read(self) -> None:
        if (content := self.file.read()) == self._content:
            return
        path, layout = self.file.path, Layout(delimiter_for(self.file.path))
        rows = read_table(path, layout).events if content else []
        if "path" in layout.columns:
            raise InputError(f"{path} is a table of records, not of events; name another file")
        self._by_event = rows_by_event([*rows, *self._elsewhere], self.accounts)
        self._layout, self.rows, self._content = layout, rows, content

    def of_event(self, number: int) -> EventRow | None:
        return self._by_event[number][0] if number in self._by_event else None

    def save(self, changes: Mapping[int, tuple[EventResult, EventRow]]) -> None:
        """Write these events' decisions, and leave every other line as it was read."""
        layout = self._layout
        names = [folded_name(name) for name in layout.columns]
        added = [name for name in COLUMNS if name not in names]
        names += added
        lines = [cells + [""] * (len(names) - len(cells)) for cells in layout.cells.values()]
        line_of = {id(row): line for row, line in zip(self.rows, lines, strict=True)}
        for number, (result, decision) in changes.items():
            rows = self._by_event.get(number, [])
            for other in (row for row in rows if id(row) not in line_of):
                if other.label and decision.label not in ("", other.label):
                    raise UsageError(f"another table of this run calls it {other.type}; correct it there")
            if not (of_event := [line_of[id(row)] for row in rows if id(row) in line_of]):
                known = _known_cells(result, layout.delimiter)
                of_event = [[known.get(name, "") for name in names]]
                lines += of_event
                self._added.add(number)
            for line in of_event:
                self._fill(line, names, number, result, decision)
        self.file.write([layout.head(added), *(layout.line(line) for line in lines if line)])
        for number, (result, _) in changes.items():
            self.accounts[number] = result.account
        self.read()

    def _fill(
        self, line: list[str], names: list[str], number: int, result: EventResult, decision: EventRow
    ) -> None:
        """Put the decision into a line. One that this review added is emptied once it says nothing."""
        cells = _decided_cells(decision, names)
        if self.has_moved(number, result) or not line[names.index("time")]:
            cells["time"] = "" if (time := result.account.time) is None else format_time(time)
        for name, cell in cells.items():
            line[names.index(name)] = cell
        says_more = any(cell for name, cell in zip(names, line, strict=False) if name not in COLUMNS)
        if number in self._added and not (decision.type or decision.note or says_more):
            line.clear()

    def has_moved(self, number: int, result: EventResult) -> bool:
        """Whether new picks have taken an event that has no origin away from the time in its row."""
        row = self.of_event(number)
        if not row or row.is_origin or row in self._elsewhere:
            return False
        return match(row.account, result.account) < match(row.account, self.accounts[number])


def _decided_cells(decision: EventRow, names: Sequence[str]) -> dict[str, str]:
    """Return the cells of a decision. An empty note clears every column from which a note is read."""
    cells = {name: "" for name in NOTE_COLUMNS if name in names and not decision.note}
    cells |= {"label": decision.type, "note": decision.note, "analyst": decision.analyst}
    cells["decided_at"] = f"{format_time(decision.decided_at)[:19]}Z" if decision.decided_at else ""
    return {name: as_text(text) for name, text in cells.items()}


def _known_cells(result: EventResult, delimiter: str) -> dict[str, str]:
    point, origin = "," if delimiter == ";" else ".", result.event.origin
    place = {name: format_number(getattr(origin, name)).replace(".", point) for name in PLACE}
    return place | {"event": as_text(result.event.id)}
