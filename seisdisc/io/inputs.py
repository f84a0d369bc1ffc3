"""From what the user named (files, folders, tables, streams) to one list of rows. No waveform is opened."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.labels import parse_label
from seisdisc.core.row import Row
from seisdisc.io.documents import read_bytes
from seisdisc.io.folders import MANIFEST, NOT_COLLECTED, PICKS, Found, label_of_input, walk
from seisdisc.io.in_memory import is_data_frame, stream_rows
from seisdisc.io.merge_rows import merge_rows
from seisdisc.io.pick_tables import TablePick, find_pick_columns, pick_columns_of, read_picks
from seisdisc.io.seisbench import files_of_set, holding_file, read_rows
from seisdisc.io.table import NotATable, Table, read_data_frame, read_table, resolver

Input = Any
"""A waveform file, a folder, a table, a DataFrame, an ObsPy ``Stream`` or ``Trace``, or a list of them."""

TABLE_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Inputs:
    """``rows`` are in order of path, and those of ``streams``, which have made-up paths, come last.

    ``named`` has the waveform files that the user named one by one, and ``tables`` every other file that
    is read. ``events`` has the rows of tables of events. ``passed_over`` counts the hidden
    files, and the ``unused_tables`` that lay in the folders.
    """

    rows: list[Row]
    streams: dict[str, Any] = field(default_factory=dict)
    named: frozenset[str] = frozenset()
    tables: list[str] = field(default_factory=list)
    events: list[EventRow] = field(default_factory=list)
    passed_over: int = 0
    unused_tables: list[str] = field(default_factory=list)
    picks: list[Row] = field(default_factory=list)
    """An analyst's picks and rejections that go to their records by station and time, not by path."""
    table_picks: list[TablePick] | None = None
    """The rows of the tables that have one for each pick, if there is such a table."""

    def streams_of(self, paths: Iterable[str]) -> dict[str, Any]:
        return {path: self.streams[path] for path in paths if path in self.streams}

    def asks_for(self, row: Row) -> bool:
        """Whether the user or a table named the row's file, so that it was not merely found in a folder."""
        return row.line is not None or row.path in self.named or row.path in self.streams


def find_inputs(inputs: Iterable[Input], updated: str | os.PathLike[str] | None = None) -> Inputs:
    """List the rows that the inputs stand for. The picks table being ``updated`` is not one of them."""
    items = list(_flat(inputs))
    if not items:
        raise UsageError("name at least one waveform file, folder or table")
    paths = sorted({os.fspath(item) for item in items if isinstance(item, str | os.PathLike)})
    if "" in paths:
        raise UsageError("an input is an empty text; name a file, a folder or a table")
    spelling = _one_spelling()
    labels: dict[str, str] = {}  # For each file, what its folder's name says.
    named: set[str] = set()
    tables: dict[str, bool] = {}  # Whether each was only found in a folder.
    sets: dict[str, str] = {}  # SeisBench's metadata files, each with its waveforms.
    hidden: set[str] = set()
    above = [os.path.dirname(os.path.abspath(path)) for path in paths]
    common = (
        os.path.commonpath(above) if len({os.path.splitdrive(folder)[0] for folder in above}) == 1 else ""
    )
    for path in paths:
        if os.path.isdir(path):
            for file, kind, label in walk(path, label_of_input(path, common)):
                file = spelling(file)
                if kind == Found.HIDDEN or file.endswith(NOT_COLLECTED):
                    hidden.add(file)
                elif pair := files_of_set(file):
                    sets[pair[0]] = pair[1]
                elif file.lower().endswith(TABLE_SUFFIXES):
                    is_updated = updated and os.path.realpath(file) == os.path.realpath(updated)
                    if not (is_updated and os.path.basename(file).lower() == PICKS):
                        tables.setdefault(file, True)
                elif file.lower().endswith(WORKBOOK_SUFFIXES):
                    tables.setdefault(file, True)
                else:
                    labels[file] = label or labels.get(file, "")
                    named.update([file] * (kind == Found.UNREADABLE_FOLDER))
        elif pair := files_of_set(spelling(path)):
            sets[pair[0]] = pair[1]
        elif path.lower().endswith(WORKBOOK_SUFFIXES):
            raise InputError(f'{path} is a workbook; save it as "CSV UTF-8" and give that file')
        elif path.lower().endswith(TABLE_SUFFIXES):
            tables[spelling(path)] = False
        else:
            named.add(file := spelling(path))
            labels.setdefault(file, label_of_input(file, common))

    # Tables that the user named come first, and those that were found add their columns.
    read, pick_tables = [], []
    for number, frame in enumerate(filter(is_data_frame, items), 1):
        content = frame.to_csv().encode()
        if columns := find_pick_columns(content):
            pick_tables.append(read_picks(content, f"DataFrame {number}", columns, resolver("")))
        else:
            read.append(read_data_frame(frame, number))
    unused = []
    for table in sorted(tables, key=lambda table: (tables[table], table)):
        if not tables[table] and (columns := pick_columns_of(table)):
            pick_tables.append(
                read_picks(read_bytes(table), table, columns, resolver(os.path.dirname(table)))
            )
        elif found := _found_table(table, labels, spelling) if tables[table] else read_table(table):
            read.append(found)
        else:
            unused.append(table)
    table_picks = [each._replace(path=each.path and spelling(each.path)) for t in pick_tables for each in t]
    # A picker may name its files from another folder, so one that is not here counts only if it is needed.
    for file, has_station in {(each.path, bool(each.pick.station)) for each in table_picks if each.path}:
        if file not in labels and (os.path.isfile(file) or not has_station):
            named.add(file)
            labels[file] = ""
    labelled = dict.fromkeys((each.event, each.label) for each in table_picks if each.event and each.label)
    read.append(Table([], [EventRow(event, parse_label(word), word) for event, word in labelled]))
    picks = [row for table in read for row in table.moved]
    read += [Table(list(read_rows(*pair)), []) for pair in sorted(sets.items())]
    by_file = _merged(read, labels, spelling)
    events = [row for table in read for row in table.events]
    count = len(hidden - tables.keys() - named - by_file.keys())
    rows = [row for of_file in by_file.values() for row in of_file]
    rows += [Row(file, label=label) for file, label in labels.items() if file not in by_file]
    rows.sort(key=lambda row: row.path)
    holders = {file for row in rows if (file := holding_file(row.path)) != row.path}
    set_files = [file for holder in sorted(holders) for file in files_of_set(holder) or ()]
    streams = {}
    in_memory = (item for item in items if not (isinstance(item, str | os.PathLike) or is_data_frame(item)))
    for number, item in enumerate(in_memory, 1):
        streams[path := f"<stream {number}>"], of_stream = stream_rows(item, f"<stream {number}>")
        rows += of_stream
    used = sorted(tables.keys() - unused) + set_files
    for table in filter(os.path.isfile, map(picks_beside, list(used))):
        used.append(table)
        unused = [other for other in unused if other != table]
        picks += [replace(row, path=spelling(row.path)) for row in read_table(table).rows]
    # Picks that lie beside a named file or table are not used, but the user should know of them.
    beside = {
        spelling(os.path.join(os.path.dirname(path), PICKS)) for path in paths if not os.path.isdir(path)
    }
    beside -= {*tables, *([spelling(os.fspath(updated))] if updated else [])}
    told = unused + sorted(filter(os.path.isfile, beside))
    return Inputs(
        rows,
        streams,
        frozenset(named),
        used,
        events,
        count + len(unused),
        told,
        picks,
        table_picks if pick_tables else None,
    )


def picks_beside(table: str | os.PathLike[str]) -> str:
    """Return the name of the table that holds the picks made while reviewing into this one."""
    return f"{os.path.splitext(table)[0]}.picks.csv"


def _found_table(path: str, files: Collection[str], spelling: Callable[[str], str]) -> Table | None:
    """A manifest that lies in a folder applies, and so do a picks table's rows for the folder's files."""
    name = os.path.basename(path).lower()
    try:
        table = read_table(path) if name in (MANIFEST, PICKS) else Table([], [])
    except NotATable:
        return None
    here = [row for row in table.rows if name == MANIFEST or spelling(row.path) in files]
    moved = [row for row in table.rows if name == PICKS and row.is_reviewed and not os.path.exists(row.path)]
    return Table(here, [], moved) if here or moved or (name == MANIFEST and table == Table([], [])) else None


def _flat(inputs: Iterable[Input]) -> Iterator[Input]:
    for item in inputs:
        yield from _flat(item) if isinstance(item, list | tuple) else [item]


def _one_spelling() -> Callable[[str], str]:
    """Give ``a/x``, ``./a/x`` and its absolute form one spelling. Links are not followed."""
    spellings: dict[str, str] = {}

    @lru_cache(maxsize=4096)
    def prefix(folder: str) -> str:
        plain = os.path.normpath(folder)
        if ".." in folder and os.path.realpath(plain) != os.path.realpath(folder):
            plain = os.path.realpath(folder)
        return spellings.setdefault(os.path.abspath(plain), "" if plain == "." else os.path.join(plain, ""))

    def spelling(path: str) -> str:
        name_start = max(path.rfind("/"), path.rfind(os.sep)) + 1
        return prefix(path[:name_start]) + path[name_start:]

    return spelling


def _merged(
    tables: Sequence[Table], labels: dict[str, str], spelling: Callable[[str], str]
) -> dict[str, list[Row]]:
    """Each file's rows. Folders give the labels of a table that has none."""
    merged: dict[str, list[Row]] = {}
    for table in tables:
        folders_label = not any(row.label for row in table.rows)
        by_file = defaultdict(list)
        for row in table.rows:
            file = spelling(row.path)
            label = labels.get(file, "") if folders_label else row.label
            if (file, label) != (row.path, row.label) or row.other_files:
                row = replace(row, path=file, label=label, other_files=tuple(map(spelling, row.other_files)))
            by_file[file].append(row)
        for file, rows in by_file.items():
            merged[file] = merge_rows(merged.get(file, []), rows)
    return merged
