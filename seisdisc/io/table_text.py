"""A table that is updated in place. Its title, its header and the wording of its cells stay as they were."""

import os
from collections.abc import Sequence

from seisdisc.core.errors import InputError
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.cells import as_text
from seisdisc.io.columns import COLUMNS, FIELDS, RESULTS, cells
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.table import Layout, delimiter_for, read_table, relative_to


class TableText:
    """``rows`` are those that the file holds. A row that replaces one of them keeps its ``line``."""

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
        self._added += [
            name for name in dict.fromkeys(n for row in rows for n in row.extra) if name not in named
        ]
        return layout.head(self._added)

    def line(self, row: Row) -> str:
        """Return the row's line under the last ``head``."""
        new = {
            name: cell
            for name, cell in zip(COLUMNS, cells(row, self._relative), strict=True)
            if name in self._ours
        }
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
        return self._layout.line(new.get(name, "") for name in (*self._layout.columns, *self._added))

    def write(self, rows: Sequence[Row]) -> None:
        with atomic(self.path) as scratch:
            text = self.head(rows) + "".join(map(self.line, rows))
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def _is_number(row: Row, column: str) -> bool:
    return isinstance(getattr(row, FIELDS[column]), float) and column not in ("origin", "onset_time")
