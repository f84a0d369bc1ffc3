"""Reading the CSV table that serves as manifest, picks file and per-record result."""

import io
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from seisdisc.core.catalog import first_phase
from seisdisc.core.channels import station_of
from seisdisc.core.errors import InputError
from seisdisc.core.event import EventRow
from seisdisc.core.labels import class_and_type
from seisdisc.core.row import NO_EXTRA, Row, TableLine
from seisdisc.core.warn import warn
from seisdisc.io import pick_tables
from seisdisc.io.cells import as_text, from_text, is_left_out, parse_time, parse_time_limit, time_or_none
from seisdisc.io.columns import COLUMNS, FIELDS, LOOSE, RESULTS, SYNONYMS, parsers
from seisdisc.io.delimited import HEAD_BYTES, NAMES, Columns, csv_line, folded_name, headers
from seisdisc.io.depths import depths_km
from seisdisc.io.edits import ROUNDED_ID, read_derived
from seisdisc.io.outputs import StrPath
from seisdisc.io.rows import origin_of

NOTE_COLUMNS = ("note", "notes", "comment")
MEANINGS = {name: name for name in ("use", "status", "time", "analyst", "decided_at", *NOTE_COLUMNS)}
MEANINGS |= {"phase": NAMES["phase"], "s_time": "s_time s_onset_time s_pick_time s_arrival_time"}
"""The columns that are carried along as they are, and that mean something too."""
UNITS = {"s": "s sec secs second seconds", "km": "km kilometres kilometers", "": "utc deg degrees ml mw text"}
OTHER_UNITS = "ms samples min m mi miles"
PYOCTO_EVENTS = frozenset(("idx", "time", "picks"))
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

    def line(self, values: Sequence[str]) -> str:
        return csv_line(values, self.delimiter)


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
    try:
        with open(path := os.fspath(path), "rb") as file:
            return _table(file, path, os.path.dirname(path), layout or Layout(keeps_cells=False))
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_data_frame(frame: Any, number: int = 1) -> Table:
    """Read a pandas DataFrame as a table whose paths open from the working folder."""
    content = frame.to_csv(index=any(frame.index.names)).encode()
    return _table(io.BytesIO(content), f"DataFrame {number}", "", Layout(keeps_cells=False))


def _table(raw: BinaryIO, name: str, folder: str, layout: Layout) -> Table:
    if pick_tables.find_pick_columns(head := raw.read(HEAD_BYTES)):
        raise NotATable(f"{name} has a row for each phase, and is only read; name another file")
    raw.seek(0)
    with io.TextIOWrapper(raw, "utf-8-sig", newline="") as file:
        top = list(io.StringIO(file.read(HEAD_BYTES), newline=""))
        file.seek(0)
        header = _find_header(head, name)
        layout.header, layout.delimiter = header.header, header.delimiter
        layout.title, layout.has_bom = "".join(top[: header.line_number - 1]), head.startswith(BOM_UTF8)
        _name_columns(layout, TableLine(name, header.line_number))
        reader, rows = _RowReader(header, layout, folder), list[Row]()
        for number, texts in header.lines(file, name):
            line = TableLine(name, number)
            if rows or not _take_units(texts, layout, line):
                rows.append(reader.row(texts, line))
                if layout.keeps_cells:
                    layout.cells[line] = texts
    for message in reader.unread.values():
        warn(message)
    if "depth_km" in layout.columns:
        column = folded_name(layout.synonyms.get("depth_km", "depth_km"))
        depths = depths_km([row.depth_km for row in rows], [row.label for row in rows], column, name)
        pairs = zip(rows, depths, strict=True)
        rows = [row if row.depth_km == km else replace(row, depth_km=km) for row, km in pairs]
    if "path" in layout.columns:
        return Table(_with_one_row_a_record(rows, reader) if "phase" in reader.meanings else rows, [])
    return Table([], [event for row in rows if (event := reader.event_row(row))])


def _find_header(head: bytes, name: str) -> Columns:
    """Return the first line that names the path, or the event and its label or note.

    A line that names only the event is a last resort, because a title may hold that word too.
    """
    wanted = {"path": NAMES["path"], "event": NAMES["event"], "text": " ".join(("label", *NOTE_COLUMNS))}
    last_resort = None
    for each in headers(head, wanted, ",;\t"):
        if each.has("path") or each.has("event", "text") or PYOCTO_EVENTS.issubset(each.names):
            return each
        if each.has("event") and len(each.header) > 1:
            last_resort = last_resort or each
    if last_resort:
        return last_resort
    raise NotATable(
        f"{name} has no column named path or event; it needs a header row, with commas or semicolons"
    )


def _name_columns(layout: Layout, line: TableLine) -> None:
    header = [from_text(cell) for cell in layout.header]
    folded = [folded_name(name) for name in header]
    # A table that we wrote has all our results. In any other, a column of such a name is the user's own.
    is_ours = set(RESULTS[:6]) <= set(folded) or {"predicted", "p_explosion", "model"} <= set(folded)
    columns = [plain if plain in COLUMNS else name for plain, name in zip(folded, header, strict=True)]
    for place, name in enumerate(header):
        is_second = name != columns[place] and columns[place] in header
        if columns[place] in RESULTS and (is_second or not is_ours):
            columns[place], layout.has_users_results = name, not is_ours
    has_phases = not set(NAMES["phase"].split()).isdisjoint(folded)
    synonyms = SYNONYMS | {"event": SYNONYMS["event"] + " idx" * PYOCTO_EVENTS.issubset(folded)}
    # Beside a phase, a time is a pick's. One for a named station may not hold for the whole file.
    if has_phases and {"onset", *pick_tables.COLUMNS["station"].split()}.isdisjoint(folded):
        synonyms["onset_time"] += f" {pick_tables.COLUMNS['time']}"
    for column, synonym in Columns(header, synonyms).found.items():
        if column not in columns:
            columns[folded.index(synonym)] = column
            layout.synonyms[column] = header[folded.index(synonym)]
    if twice := [name for name, count in Counter(filter(None, columns)).items() if count > 1]:
        raise InputError(f"{line}: two columns are named {twice[0]}; remove or rename one")
    layout.columns = columns
    if "distance_km" not in columns and {"distance", "dist", "distance_m"} & set(folded):
        warn(f"{line}: a distance is used only from a column named distance_km")
    if "path" in columns and has_phases and {"onset", "onset_time"}.isdisjoint(columns):
        warn(f"{line}: a manifest's picks are used only from onset or onset_time")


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


class _RowReader:
    """Reads one table's rows. What each column is for is worked out once, from the header.

    ``meanings`` has the table's name for each of ``MEANINGS``, and ``unread`` a warning for each column
    with cells that could not be read and are carried along as text.
    """

    def __init__(self, header: Columns, layout: Layout, folder: str) -> None:
        self._header, self.layout, self.unread = header, layout, dict[str, str]()
        self._parsers = parsers(layout.delimiter == ";", resolver(folder))
        self._needed = "path" if "path" in layout.columns else "event"
        columns = list(enumerate(layout.columns))
        results = () if layout.has_users_results else RESULTS
        self._parsed = [(n, c, FIELDS[c], self._parsers[c]) for n, c in columns if c in self._parsers]
        self._results = [n for n, name in columns if name in results and name in ("snr", "predicted")]
        self._unnamed = [n for n, name in columns[1:] if not name]  # The first may hold the numbers of rows.
        self._carried = {
            layout.synonyms.get(name, name): n
            for n, name in columns
            if name in layout.synonyms or (name and name not in self._parsers and name not in results)
        }
        by_folded = {folded_name(name): name for name in reversed(self._carried)}
        self.meanings = {key: by_folded[n] for key, n in Columns(list(by_folded), MEANINGS).found.items()}

    def cell(self, extra: Mapping[str, str], meaning: str) -> str:
        return extra[self.meanings[meaning]] if meaning in self.meanings else ""

    def row(self, texts: list[str], line: TableLine) -> Row:
        fields: dict[str, Any] = {}
        column = ""  # The one that is being read, for a message.
        try:
            texts = self._header.padded(texts)
            extra = {name: from_text(texts[place]) for name, place in self._carried.items()}
            for place, column, name, parse in self._parsed:
                if texts[place] and (text := from_text(texts[place])):
                    try:
                        fields[name] = parse(text)
                    except InputError as error:
                        if column in TIME_FIELDS and ":" in text and not fields.get(TIME_FIELDS[column]):
                            fields[TIME_FIELDS[column]] = parse_time(text)
                        else:
                            extra[self._name_as_text(column, error, line)] = text
            column = ""
            self._complete(fields, extra, texts)
        except InputError as error:
            raise InputError(f"{line}{column and f', column {column}'}: {error}") from None
        return Row(fields.pop("path", ""), **fields, extra=extra or NO_EXTRA, line=line)

    def _name_as_text(self, column: str, error: InputError, line: TableLine) -> str:
        """Return the name under which a cell that cannot be read is carried along, or raise its error."""
        synonym = self.layout.synonyms.get(column, "")
        if LOOSE.isdisjoint((column, folded_name(synonym))):
            raise error
        if column != "onset_source":
            self.unread.setdefault(column, f"{line}, column {column}: {error}. Such cells are not used.")
        return synonym or f"{column}_text"

    def _complete(self, fields: dict[str, Any], extra: dict[str, str], texts: list[str]) -> None:
        """Check the row as a whole, and add the fields that depend on several cells."""
        for place in self._unnamed:
            if text := texts[place].strip():
                raise InputError(f"{text!r} is in a column with no name; name the column or clear it")
        if self._needed not in fields:
            raise InputError(f"the {self._needed} is empty; fill it in or delete the row")
        if label := fields.get("label"):  # A table of events keeps the label as it was typed.
            typed = from_text(texts[self.layout.columns.index("label")])
            fields["label"], fields["type"] = class_and_type(typed) if "path" in fields else (label, typed)
        if "derived" in fields or "catalog_label" in extra:
            read_derived(fields, extra)
        if ROUNDED_ID.fullmatch(name := fields.get("event", "")):
            raise InputError(f"a spreadsheet has rounded the event's id to {name}; format the column as text")
        if self.meanings:
            fields["s_time"] = time_or_none(self.cell(extra, "s_time")) or fields.get("s_time")
            if is_left_out(self.cell(extra, "use"), self.cell(extra, "status")):
                fields["rejected"] = True
        if self._results and not self.layout.has_results:
            self.layout.has_results = any(texts[place].strip() for place in self._results)

    def event_row(self, row: Row) -> EventRow | None:
        """Return the row as an event's, unless it is left out. An automatic type is nobody's decision."""
        cell = partial(self.cell, row.extra)
        if is_left_out(cell("use"), cell("status")):
            _check_may_leave_out(row, "is left out by its use or status", self.layout)
            return None
        origin, decided_at = origin_of([row]), None
        try:
            if origin.time is None:
                origin = origin._replace(time=self._parsers["origin"](cell("time")))
        except InputError as error:
            raise InputError(f"{row.line}, column time: {error}") from None
        with suppress(InputError):  # A spreadsheet may have cut the time, which must not cost the decision.
            decided_at = parse_time_limit(cell("decided_at")) if cell("decided_at") else None
        label = ("", "") if cell("status").lower() in ("automatic", "preliminary") else (row.label, row.type)
        note = next(filter(None, map(cell, NOTE_COLUMNS)), "")
        return EventRow(row.event, *label, note, origin, row.origin is not None, cell("analyst"), decided_at)


def _with_one_row_a_record(rows: list[Row], reader: _RowReader) -> list[Row]:
    """Give an S row's onset to the P row of its record. A record with no P row stays, with no onset."""

    def record(row: Row) -> tuple[str, str, str]:
        return row.path, row.event, station_of(row.channel)

    phases = [first_phase(reader.cell(row.extra, "phase") or "P") if row.has_onset else "P" for row in rows]
    kept = [row for row, phase in zip(rows, phases, strict=True) if phase == "P"]
    places = {record(row): place for place, row in enumerate(kept)}
    for row, phase in (pair for pair in zip(rows, phases, strict=True) if pair[1] != "P"):
        _check_may_leave_out(row, "is no P pick", reader.layout)
        if (place := places.setdefault(record(row), len(kept))) == len(kept):
            kept.append(replace(row, onset_s=None, onset_time=None, channel=""))
        if phase == "S" and not row.rejected and kept[place].s_onset_s is None and kept[place].s_time is None:
            s_onset_s = row.onset_s if (row.onset_s or 0) > (kept[place].onset_s or 0) else None
            kept[place] = replace(kept[place], s_onset_s=s_onset_s, s_time=row.onset_time)
    return kept


def _check_may_leave_out(row: Row, why: str, layout: Layout) -> None:
    """Refuse to leave a row out of a table that is to be written again."""
    if layout.keeps_cells:
        raise InputError(f"{row.line} {why}, and would be lost from this table; name another file")


def resolver(folder: str) -> Callable[[str], str]:
    """Return a function that turns a table's paths into ones that open from the working folder."""
    real = os.path.realpath(folder)
    climbs_from = folder if real == os.path.abspath(folder) else real  # ".." leaves a link by its target.

    def resolve(cell: str) -> str:
        if "\\" in cell and not os.path.lexists(os.path.join(folder, cell)):
            cell = cell.replace("\\", "/")
        return os.path.normpath(os.path.join(climbs_from if cell.startswith("..") else folder, cell))

    return resolve
