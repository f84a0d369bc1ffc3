"""Writing the tables of events and of records."""

import csv
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TextIO

from seisdisc.core.errors import InputError
from seisdisc.core.results import Verdict
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.cells import as_text, format_number, format_time
from seisdisc.io.columns import COLUMNS, FIELDS, RESULTS, cells
from seisdisc.io.delimited import csv_line, delimiter_for
from seisdisc.io.outputs import StrPath, text_file
from seisdisc.io.table import Layout, read_table


def print_events(verdicts: Iterable[Verdict], stream: TextIO, delimiter: str = ",") -> None:
    columns = [field.name for field in fields(Verdict)]
    stream.write(csv_line(columns, delimiter, "\n"))
    for values in map(attrgetter(*columns), verdicts):
        stream.write(csv_line(list(map(_cell, columns, values)), delimiter, "\n"))


def _cell(column: str, value: Any) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, str):
        return as_text(value)
    if column == "flags":
        return " ".join(value)
    if column == "time":
        return format_time(value)
    return f"{value:.4f}" if column.startswith("p_") else format_number(value)


def write_events(path: StrPath, verdicts: Iterable[Verdict]) -> None:
    with text_file(path) as stream:
        print_events(verdicts, stream, delimiter_for(path))


def write_table(path: StrPath, rows: Iterable[Row]) -> None:
    """Write the table whole or not at all, with paths relative to its folder."""
    relative, delimiter = relative_to(os.path.dirname(os.fspath(path))), delimiter_for(path)
    extras: dict[str, None] = {}

    def line(row: Row) -> str:
        if not row.extra.keys() <= extras.keys():
            extras.update(dict.fromkeys(row.extra))
        return csv_line(cells(row, relative) + [as_text(row.extra.get(n, "")) for n in extras], delimiter)

    def header() -> list[str]:
        return [*COLUMNS, *(as_text(name + "_text" * (name in COLUMNS)) for name in extras)]

    with text_file(path) as file:
        first = list(islice(lines := map(line, rows), 1))
        file.writelines(chain([csv_line(names := header(), delimiter)], first, lines))
        if names != (names := header()):  # Later rows have brought more columns.
            _widen(file, names, delimiter)


def _widen(file: TextIO, header: list[str], delimiter: str) -> None:
    """Write a table again under a longer header. A spool holds it meanwhile, since it may be very large."""
    from tempfile import TemporaryFile

    with TemporaryFile("w+", encoding="utf-8", newline="", dir=os.path.dirname(file.name)) as spool:
        file.seek(0)
        for line in chain([header], islice(csv.reader(file, delimiter=delimiter), 1, None)):
            spool.write(csv_line(line + [""] * (len(header) - len(line)), delimiter))
        file.seek(0)
        spool.seek(0)
        file.writelines(spool)


def relative_to(folder: str) -> Callable[[str], str]:
    """Return the inverse of ``resolver``: a function that gives paths as a table in ``folder`` has them."""
    real = os.path.realpath(folder)
    on_the_way = {"", ".", "..", *real.split(os.sep), *os.path.abspath(folder).split(os.sep)}

    @cache
    def prefix(parent: str) -> str:
        above, name = os.path.split(parent)
        if name not in on_the_way:  # Folders that lie side by side share the route to them.
            return f"{prefix(above)}{name}/"
        try:
            route = os.path.relpath(parent or ".", folder or ".")
            if route.startswith(".."):
                route = os.path.relpath(parent or ".", real)
        except ValueError:  # On Windows, another drive.
            route = os.path.abspath(parent)
        return "" if route == "." else route.replace(os.sep, "/") + "/"

    def relative(path: str) -> str:
        parent, name = os.path.split(path)
        return path if path.startswith("<") and path.endswith(">") else prefix(parent) + name

    return relative


class TableText:
    """A table that is updated in place. Its title, its header and the wording of its cells stay as they were.

    ``rows`` are those that the file holds. A row that replaces one of them keeps its ``line``.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        self._layout = Layout(delimiter=delimiter_for(self.path))
        self.rows: list[Row] = []
        if os.path.exists(path) and os.path.getsize(path):
            self.rows = read_table(path, self._layout).rows
            if "path" not in self._layout.columns:
                raise InputError(
                    f"{self.path} has no column named path, so it is no table of picks; name another file"
                )
        self._saved = {row.line: row for row in self.rows}
        self._relative = relative_to(os.path.dirname(self.path))
        # Where the user has a column with the name of one of our results, we add no results.
        left_out = RESULTS if self._layout.has_users_results else ()
        self._ours = [name for name in COLUMNS if name not in left_out]
        self._added = [name for name in self._ours if name not in self._layout.columns]

    def head(self, rows: Sequence[Row]) -> str:
        """Return the text down to the header, with a column for all that these rows hold."""
        layout = self._layout
        named = {*layout.columns, *self._added, *layout.synonyms.values()}
        named |= {f"{name}_text" for name in layout.columns}
        self._added += dict.fromkeys(name for row in rows for name in row.extra if name not in named)
        return layout.head(self._added)

    def line(self, row: Row) -> str:
        """Return the row's line under the last ``head``."""
        ours = zip(COLUMNS, cells(row, self._relative), strict=True)
        new = {name: cell for name, cell in ours if name in self._ours}
        if self._layout.delimiter == ";":
            new |= {name: cell.replace(".", ",") for name, cell in new.items() if _is_number(row, name)}
        new = {name: as_text(text) for name, text in row.extra.items()} | new
        saved, texts = self._saved.get(row.line), self._layout.cells.get(row.line, [])
        # An onset typed over an automatic one has outdated the cells beside it.
        retyped = saved and saved.onset_source == OnsetSource.MANUAL and saved.onset_time is None
        stale = ("derived", "onset_source", "onset_time", "onset_uncertainty") if retyped else ("derived",)
        for name, text in zip(self._layout.columns, texts, strict=False):
            is_read = name in self._ours and name not in RESULTS and name not in stale
            if not name or (is_read and getattr(saved, FIELDS[name]) == getattr(row, FIELDS[name])):
                new[name] = text
        return self._layout.line([new.get(name, "") for name in (*self._layout.columns, *self._added)])

    def write(self, rows: Sequence[Row]) -> None:
        with text_file(self.path) as file:
            file.writelines([self.head(rows), *map(self.line, rows)])


def _is_number(row: Row, column: str) -> bool:
    return isinstance(getattr(row, FIELDS[column]), float) and column not in ("origin", "onset_time")
