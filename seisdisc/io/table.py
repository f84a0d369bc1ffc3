"""Reading and writing the CSV table that serves as manifest, picks file and per-record result."""

import csv
import io
import itertools
import logging
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, TextIO

from seisdisc.core.errors import InputError
from seisdisc.core.event import EventRow
from seisdisc.core.labels import class_and_type
from seisdisc.core.row import NO_EXTRA, Row, TableLine
from seisdisc.io.cells import as_text, from_text, parse_time_limit
from seisdisc.io.columns import (
    COLUMNS,
    FIELDS,
    FILE_SEPARATOR,
    LOOSE,
    RESULTS,
    SYNONYMS,
    Parser,
    cells,
    parsers,
)
from seisdisc.io.conventions import event_conventions, read_conventions, with_depths_in_km
from seisdisc.io.delimited import HEADER_WITHIN_LINES, folded_name
from seisdisc.io.edits import ROUNDED_ID, read_derived
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.pick_tables import COLUMNS as PICK_COLUMNS
from seisdisc.io.pick_tables import PHASE_COLUMNS, pick_columns_of
from seisdisc.io.rows import origin_of

NOTE_COLUMNS = ("note", "notes", "comment")
UNITS = {"s": "s sec secs second seconds", "km": "km kilometres kilometers", "": "utc deg degrees ml mw text"}
PYOCTO_EVENTS = frozenset(("idx", "time", "picks"))
OTHER_UNITS = "ms samples min m mi miles"
TIME_FIELDS = {"onset": "onset_time", "s_onset": "s_time"}
"""The field that takes an onset's cell if that holds a time of day, and not seconds."""


class NotATable(InputError):
    """A file with no header row that we know."""


@dataclass
class Layout:
    """How a table is written. ``columns`` has our name for each column, and ``cells`` each line's own text.

    ``synonyms`` has the user's name for each column that is read under another, and carried along too.
    ``has_users_results`` is set where a column with the name of one of our results is the user's own.
    """

    delimiter: str = ","
    title: str = ""
    header: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    synonyms: dict[str, str] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    has_users_results: bool = False
    has_results: bool = False
    keeps_cells: bool = True
    cells: dict[TableLine | None, list[str]] = field(default_factory=dict)
    has_bom: bool = False
    """Whether the file starts with a byte order mark, which Excel needs to read accents."""

    def head(self, added: Sequence[str]) -> str:
        """Return the text above the first row, with the ``added`` columns at the end."""
        units = self.line([*self.units, *[""] * len(added)]) if self.units else ""
        return "\ufeff" * self.has_bom + self.title + self.line([*self.header, *map(as_text, added)]) + units

    def line(self, values: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerow(values)
        return text.getvalue()


class Table(NamedTuple):
    """A table with a ``path`` column has ``rows``. One with ``event`` and no ``path`` has ``events``."""

    rows: list[Row]
    events: list[EventRow]
    moved: Sequence[Row] = ()
    """An analyst's rows whose files are no longer where they were."""


def read_table(path: StrPath, layout: Layout | None = None) -> Table:
    """Read a table as people and spreadsheets save it. Earlier results and skips are dropped.

    A ``layout`` that is given is filled in.
    """
    if pick_columns_of(path := os.fspath(path)):
        raise NotATable(f"{path} has a row for each phase, and is only read; name another file")
    layout = layout or Layout(keeps_cells=False)
    try:
        with open(path, "rb") as raw, io.TextIOWrapper(raw, "utf-8-sig", newline="") as file:
            layout.has_bom = raw.peek().startswith(BOM_UTF8)
            return _table(file, path, os.path.dirname(path), layout)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_data_frame(frame: Any, number: int = 1) -> Table:
    """Read a pandas DataFrame as a table whose paths open from the working folder."""
    text = frame.to_csv(index=any(frame.index.names))
    return _table(io.StringIO(text, newline=""), f"DataFrame {number}", "", Layout(keeps_cells=False))


def write_table(path: StrPath, rows: Iterable[Row]) -> None:
    """Write the table whole or not at all, with paths relative to its folder."""
    import tempfile

    relative = relative_to(os.path.dirname(os.fspath(path)))
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    extras: dict[str, None] = {}
    # Rows wait in a spool, since the header is not known until the last has shown its extra columns.
    with atomic(path) as scratch, tempfile.TemporaryFile("w+", dir=scratch.parent, **text) as spool:
        writer = csv.writer(spool)
        for row in rows:
            extras.update(dict.fromkeys(row.extra))
            writer.writerow(cells(row, relative) + [as_text(row.extra.get(name, "")) for name in extras])
        spool.seek(0)
        header = [*COLUMNS, *(as_text(name + "_text" * (name in COLUMNS)) for name in extras)]
        with scratch.open("w", **text) as file:
            writer = csv.writer(file, delimiter=delimiter_for(path))
            writer.writerow(header)
            writer.writerows(line + [""] * (len(header) - len(line)) for line in csv.reader(spool))


def delimiter_for(path: StrPath) -> str:
    return "\t" if os.fspath(path).lower().endswith(".tsv") else ","


def _table(file: TextIO, name: str, folder: str, layout: Layout) -> Table:
    number = _find_header(file, name, layout)
    _name_columns(layout, TableLine(name, number))
    known, resolve = parsers(decimal_comma=layout.delimiter == ";"), resolver(folder)
    known |= {"path": resolve, "other_files": lambda cell: tuple(map(resolve, cell.split(FILE_SEPARATOR)))}
    table, header = Table([], []), [from_text(cell) for cell in layout.header]
    try:
        for texts in csv.reader(file, delimiter=layout.delimiter, skipinitialspace=True, strict=True):
            number += 1
            values, line = [from_text(cell) for cell in texts], TableLine(name, number)
            # Tables joined end to end repeat their header.
            if not any(values) or values == header or (not any(table) and _take_units(texts, layout, line)):
                continue
            row = _row(values, layout, known, line)
            if layout.keeps_cells:
                layout.cells[line] = texts
            table.rows.append(row)
            if "path" not in layout.columns:
                table.events.append(_event_row(row, dict(zip(layout.columns, values, strict=False)), known))
    except csv.Error as error:
        raise InputError(f"{name}, row {number + 1}: {error}; check its quotation marks") from error
    for message in layout.unread.values():
        logging.getLogger("seisdisc").warning("%s", message)
    rows = with_depths_in_km(table.rows, folded_name(layout.synonyms.get("depth_km", "depth_km")), name)
    if "path" in layout.columns:
        return Table(read_conventions(rows, is_rewritten=layout.keeps_cells), [])
    return Table([], list(event_conventions(table.events, rows)))


def _find_header(file: TextIO, path: str, layout: Layout) -> int:
    """Return the number of the first line that names the path, or the event and its label or note.

    A line that names only the event is a last resort, because a title may hold that word too.
    """
    lines = list(itertools.islice(iter(lambda: file.readline(100_000), ""), HEADER_WITHIN_LINES))
    paths, events = ({column, *SYNONYMS[column].split()} for column in ("path", "event"))
    for is_last_resort in (False, True):
        for (number, line), delimiter in itertools.product(enumerate(lines, 1), ",;\t"):
            header = next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
            names = set(map(folded_name, header))
            has_more = len(header) > 1 if is_last_resort else names & {"label", *NOTE_COLUMNS}
            if names & paths or (names & events and has_more) or names >= PYOCTO_EVENTS:
                file.seek(0)
                layout.title = "".join([file.readline() for _ in range(number)][:-1])
                layout.header, layout.delimiter = header, delimiter
                return number
    raise NotATable(
        f"{path} has no column named path or event; it needs a header row, with commas or semicolons"
    )


def _name_columns(layout: Layout, line: TableLine) -> None:
    header = [from_text(cell) for cell in layout.header]
    folded = [folded_name(name) for name in header]
    # A table that we wrote has all our results. In any other, a column of such a name is the user's own.
    is_ours = set(RESULTS[:6]) <= set(folded) or {"predicted", "p_explosion", "model"} <= set(folded)
    columns = [plain if plain in COLUMNS else name for plain, name in zip(folded, header, strict=True)]
    for place, name in enumerate(header):
        if columns[place] in RESULTS and (
            not is_ours or (name != columns[place] and columns[place] in header)
        ):
            columns[place], layout.has_users_results = name, not is_ours
    for column, synonyms in _synonyms_for(set(folded)).items():
        for synonym in synonyms.split():
            if column not in columns and synonym in folded:
                columns[folded.index(synonym)] = column
                layout.synonyms[column] = header[folded.index(synonym)]
    if twice := [name for name, count in Counter(filter(None, columns)).items() if count > 1]:
        raise InputError(f"{line}: two columns are named {twice[0]}; remove or rename one")
    layout.columns = columns
    if "distance_km" not in columns and {"distance", "dist", "distance_m"} & set(folded):
        layout.unread["distance_km"] = f"{line}: a distance is used only from a column named distance_km"
    if "path" in columns and {"onset", "onset_time"}.isdisjoint(columns) and set(PHASE_COLUMNS) & set(folded):
        layout.unread["onset"] = f"{line}: a manifest's picks are used only from onset or onset_time"


def _synonyms_for(names: set[str]) -> dict[str, str]:
    """Return the synonyms, with those that only the other names in this header make clear."""
    synonyms = dict(SYNONYMS)
    if names >= PYOCTO_EVENTS:
        synonyms["event"] += " idx"
    # Beside a phase, a time is a pick's. One for a named station may not hold for the whole file.
    if not names.isdisjoint(PHASE_COLUMNS) and names.isdisjoint(("onset", *PICK_COLUMNS["station"].split())):
        synonyms["onset_time"] += f" {PICK_COLUMNS['time']}"
    return synonyms


def _take_units(texts: list[str], layout: Layout, line: TableLine) -> bool:
    """Whether the line under the header gives the columns' units, which must then be ours."""
    words = [re.sub(r"[\W_]", "", text.casefold()) for text in texts]
    ours = {word: unit for unit, spellings in UNITS.items() for word in spellings.split()}
    read = [(name, word) for name, word in zip(layout.columns, words, strict=False) if word]
    if any(word not in ours and word not in OTHER_UNITS.split() for _, word in read):
        return False
    for name, word in read:
        wanted = "km" if name.endswith("_km") else "s" if FIELDS.get(name, "").endswith("_s") else None
        if wanted and ours.get(word) != wanted:
            raise InputError(f"{line}, column {name}: the unit is {word}; convert the column to {wanted}")
    layout.units = texts + [""] * (len(layout.columns) - len(texts))
    return True


def _row(values: list[str], layout: Layout, known: dict[str, Parser], line: TableLine) -> Row:
    if any(values[len(layout.columns) :]):
        raise InputError(f"{line}: more cells than the header has columns; quote any cell that holds a comma")
    fields: dict[str, Any] = {}
    extra = {}
    for position, (name, value) in enumerate(zip(layout.columns, values, strict=False)):
        if name in layout.synonyms:
            extra[layout.synonyms[name]] = value
        if name in known and value:
            is_time = name in TIME_FIELDS and ":" in value and not fields.get(TIME_FIELDS[name])
            key, parse = (TIME_FIELDS[name], known["onset_time"]) if is_time else (FIELDS[name], known[name])
            try:
                fields[key] = _parsed(parse, value, line, name)
            except InputError as error:
                if LOOSE.isdisjoint((name, folded_name(layout.synonyms.get(name, "")))):
                    raise
                extra[layout.synonyms.get(name, f"{name}_text")] = value
                if name != "onset_source":
                    layout.unread.setdefault(name, f"{error}. Such cells are not used.")
        elif name in RESULTS and not layout.has_users_results:
            layout.has_results = layout.has_results or (bool(value) and name in ("snr", "predicted"))
        elif name and name not in known:
            extra[name] = value
        elif value and not name and position > 0:  # The first may be the row numbers of pandas or R.
            raise InputError(f"{line}: {value!r} is in a column with no name; name the column or clear it")
    if "path" in layout.columns and fields.get("label"):
        fields["label"], fields["type"] = class_and_type(values[layout.columns.index("label")])
    needed = "path" if "path" in layout.columns else "event"
    if needed not in fields:
        raise InputError(f"{line}: the {needed} is empty; fill it in or delete the row")
    if "derived" in fields or "catalog_label" in extra:
        _parsed(partial(read_derived, extra=extra), fields, line, "derived")
    if ROUNDED_ID.fullmatch(event := fields.get("event", "")):
        raise InputError(
            f"{line}: a spreadsheet has rounded the event's id to {event}; format the column as text"
        )
    return Row(fields.pop("path", ""), **fields, extra=extra or NO_EXTRA, line=line)


def _event_row(row: Row, texts: dict[str, str], known: dict[str, Parser]) -> EventRow:
    by_name = {folded_name(name): text for name, text in texts.items()}
    origin = origin_of([row])
    if origin.time is None and by_name.get("time"):
        origin = replace(origin, time=_parsed(known["origin"], by_name["time"], row.line, "time"))
    note = next(filter(None, map(by_name.get, NOTE_COLUMNS)), "")
    decided_at = None
    with suppress(InputError):  # A spreadsheet may have cut the time, which must not cost the decision.
        decided_at = parse_time_limit(by_name["decided_at"]) if by_name.get("decided_at") else None
    typed, is_origin = by_name["label"] if row.label else "", row.origin is not None
    return EventRow(
        row.event, row.label, typed, note, origin, is_origin, by_name.get("analyst", ""), decided_at
    )


def _parsed(parse: Callable[[Any], Any], value: Any, line: TableLine | None, column: str) -> Any:
    try:
        return parse(value)
    except InputError as error:
        raise InputError(f"{line}, column {column}: {error}") from None


def resolver(folder: str) -> Callable[[str], str]:
    """Return a function that turns a table's paths into ones that open from the working folder."""
    real = os.path.realpath(folder)
    climbs_from = folder if real == os.path.abspath(folder) else real  # ".." leaves a link by its target.

    def resolve(cell: str) -> str:
        if "\\" in cell and not os.path.lexists(os.path.join(folder, cell)):
            cell = cell.replace("\\", "/")
        return os.path.normpath(os.path.join(climbs_from if cell.startswith("..") else folder, cell))

    return resolve


def relative_to(folder: str) -> Callable[[str], str]:
    """Return the inverse of ``resolver``: a function that gives paths as a table in ``folder`` has them."""
    real = os.path.realpath(folder)

    @cache
    def prefix(parent: str) -> str:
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
