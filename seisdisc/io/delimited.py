"""Delimited text: finding a table's header and its columns by their names, reading rows and writing lines."""

import csv
import io
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from seisdisc.core.errors import InputError
from seisdisc.io.cells import from_text

Item = TypeVar("Item")

HEAD_BYTES, HEADER_WITHIN_LINES = 100_000, 30
NAMES = {
    "path": "path file filename file_name filepath file_path fname",
    "event": "event event_id eventid evid ev_id event_name source_id event_index event_idx",
    "network": "network network_code net",
    "phase": "phase phase_type phase_hint phase_name",
    "latitude": "latitude lat evla event_latitude event_lat",
    "longitude": "longitude lon long lng evlo event_longitude event_lon longtitude",  # The SCEDC's spelling.
    "depth_km": "depth_km depth_m depth dep evdp event_depth_km z_km",
    "magnitude": "magnitude mag ml mw",
}
"""The names of the columns that several kinds of table have, the most usual first."""


@lru_cache(maxsize=1024)
def folded_name(name: str) -> str:
    """Return a column's name in our spelling: ``Origin time, UTC`` becomes ``origin_time``."""
    return re.sub(r"_(s|sec|seconds|utc|deg)$", "", re.sub(r"[\W_]+", "_", name.casefold()).strip("_"))


class Columns:
    """A table's header. ``wanted`` gives the names that each column may have, and ``found`` those it has."""

    def __init__(self, header: list[str], wanted: Mapping[str, str], number: int = 1, delimiter: str = ","):
        self.header, self.line_number, self.delimiter = header, number, delimiter
        self.names = list(map(folded_name, header))
        self.found = {
            column: name
            for column, names in wanted.items()
            if (name := next(filter(self.names.__contains__, names.split()), ""))
        }
        places = (self.names.index(self.found[column]) if column in self.found else -1 for column in wanted)
        self._wanted_cells = itemgetter(*places)

    def has(self, *columns: str) -> bool:
        return self.found.keys() >= set(columns)

    def lines(self, source: bytes | Iterable[str], table: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the cells of each row. Blank rows and repeats of the header are left out."""
        if isinstance(source, bytes):
            source = io.TextIOWrapper(io.BytesIO(source), "utf-8-sig", "replace", newline="")
        rows = _reader(islice(source, number := self.line_number, None), self.delimiter, strict=True)
        try:
            for number, line in enumerate(rows, self.line_number + 1):
                if any(map(str.strip, line)) and line != self.header:
                    yield number, line
        except csv.Error as error:
            raise InputError(f"{table}, row {number + 1}: {error}; check its quotation marks") from error

    def padded(self, line: list[str]) -> list[str]:
        """Return a cell for each column, and an empty one after them that stands for any missing column."""
        if (missing := len(self.header) - len(line)) < 0 and any(map(str.strip, line[missing:])):
            raise InputError("more cells than the header has columns; quote any cell that holds a comma")
        return line + [""] * (missing + 1)

    def cells(self, line: list[str]) -> tuple[str, ...]:
        """Return a row's cells in the order of the wanted columns. Those that it lacks are empty."""
        return self._wanted_cells([*line, ""] if len(line) == len(self.header) else self.padded(line))

    def read(self, content: bytes, table: str, parse: Callable[..., Item | None]) -> Iterator[Item]:
        """Yield what ``parse`` makes of each row's wanted cells, unless that is ``None``."""
        for number, line in self.lines(content, table):
            try:
                item = parse(*map(from_text, self.cells(line)))
            except InputError as error:
                raise InputError(f"{table}, row {number}: {error}") from None
            if item is not None:
                yield item


def headers(content: bytes, wanted: Mapping[str, str], delimiters: str = ",;\t|") -> Iterator[Columns]:
    """Yield each way in which one of a file's first lines could be its header."""
    text = content[:HEAD_BYTES].decode("utf-8-sig", "replace").replace("\0", "\ufffd")
    for number, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN_LINES), 1):
        for delimiter in [each for each in delimiters if each in line] or ",":
            yield Columns(next(_reader([line], delimiter), []), wanted, number, delimiter)


def find_columns(content: bytes, wanted: Mapping[str, str], *needed: Collection[str]) -> Columns | None:
    """Find the header: the first line that names all the columns in one of the ``needed`` groups."""
    return next((each for each in headers(content, wanted) if any(each.has(*n) for n in needed)), None)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    quoting: Any = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL  # FDSN text has no quoting.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)


def delimiter_for(path: str | os.PathLike[str]) -> str:
    return "\t" if os.fspath(path).lower().endswith(".tsv") else ","


def csv_line(cells: Sequence[str], delimiter: str = ",", end: str = "\r\n") -> str:
    r"""Return a row as ``csv.writer`` would write it. Few rows need quotes, and the others are only joined.

    >>> csv_line(["a", "b;c"]), csv_line(["a", "b;c"], ";")
    ('a,b;c\r\n', 'a;"b;c"\r\n')
    """
    line = delimiter.join(cells)
    if line.count(delimiter) >= len(cells) or '"' in line or "\n" in line or "\r" in line:
        csv.writer(quoted := io.StringIO(), delimiter=delimiter).writerow(cells)
        line = quoted.getvalue().removesuffix("\r\n")
    return line + end
