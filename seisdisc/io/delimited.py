"""Reading other programs' tables by the names of their columns: catalogues, picks, stations and sites."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, Self

from seisdisc.core.errors import InputError
from seisdisc.io.cells import NO_VALUE, number_or_none, parse_number

HEADER_WITHIN_LINES = 30
PLACE_COLUMNS = {"latitude": "latitude lat", "longitude": "longitude lon long lng"}


@lru_cache(maxsize=1024)
def folded_name(name: str) -> str:
    """Return a column's name in our spelling: ``Origin time, UTC`` becomes ``origin_time``."""
    return re.sub(r"_(s|sec|seconds|utc|deg)$", "", re.sub(r"[\W_]+", "_", name.casefold()).strip("_"))


@dataclass(frozen=True)
class Columns:
    """A table's header, and the ``places`` in it of the wanted columns. A missing one has the place -1."""

    header: list[str]
    places: dict[str, int]
    line_number: int
    delimiter: str

    @classmethod
    def of(
        cls, header: list[str], wanted: Mapping[str, str], line_number: int = 1, delimiter: str = ","
    ) -> Self:
        """``wanted`` gives the names that each column may have, the most usual first."""
        folded = list(map(folded_name, header))
        places = {
            column: next((folded.index(name) for name in names.split() if name in folded), -1)
            for column, names in wanted.items()
        }
        return cls(header, places, line_number, delimiter)

    def name_of(self, column: str) -> str:
        """Return the table's name for a wanted column, or an empty text if it has none."""
        return folded_name(self.header[place]) if (place := self.places[column]) >= 0 else ""

    def lines(self, content: bytes, name: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the cells of each row. Blank rows and repeats of the header are left out."""
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace", newline="")
        reader = _reader(islice(text, self.line_number, None), self.delimiter, strict=True)
        try:
            for line in reader:
                if any(map(str.strip, line)) and line != self.header:
                    yield self.line_number + reader.line_num, line
        except csv.Error as error:
            row = self.line_number + reader.line_num
            raise InputError(f"{name}, row {row}: {error}; check its quotes") from error

    def cells(self, line: list[str]) -> tuple[str, ...]:
        """Return a row's wanted cells, in order. Those that it lacks are empty."""
        if len(line) > len(self.header) and any(map(str.strip, line[len(self.header) :])):
            raise InputError("more cells than columns; quote any cell that holds a comma")
        return itemgetter(*self.places.values())(line + [""] * (len(self.header) - len(line)) + [""])


def find_columns(content: bytes, wanted: Mapping[str, str], *needed: Collection[str]) -> Columns | None:
    """Find the header: the first line that names all the columns in one of the ``needed`` groups."""
    text = io.StringIO(content[:100_000].decode("utf-8-sig", "replace").replace("\0", "\ufffd"), newline="")
    for number, line in enumerate(islice(text, HEADER_WITHIN_LINES), 1):
        for delimiter in ",;\t|":
            columns = Columns.of(next(_reader([line], delimiter), []), wanted, number, delimiter)
            if any(all(map(columns.name_of, group)) for group in needed):
                return columns
    return None


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    quoting = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL  # FDSN text has no quoting.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)  # type: ignore[arg-type]


def optional_number(cell: str) -> float | None:
    """Return the number in a cell, or ``None`` for a word such as ``NA``. The usual form is tried first."""
    if (value := number_or_none(cell)) is not None:
        return value
    text = cell.strip().removesuffix("°")
    return None if text.lower() in NO_VALUE else parse_number(text, decimal_comma=True)


def optional_place(latitude_cell: str, longitude_cell: str) -> tuple[float, float] | None:
    """Return a latitude and longitude, or ``None`` if both cells are empty."""
    latitude, longitude = optional_number(latitude_cell), optional_number(longitude_cell)
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 360:
        raise InputError("give the latitude and longitude in degrees")
    return latitude, longitude
