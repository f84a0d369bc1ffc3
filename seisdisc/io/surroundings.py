"""The tables and files round one record or one event's folder, which ``classify`` would use with it."""

import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

from seisdisc.io.components import horizontal_files
from seisdisc.io.file_head import LARGE_BYTES
from seisdisc.io.folders import MANIFEST, PICKS
from seisdisc.io.inputs import TABLE_SUFFIXES, Input, Inputs, find_inputs
from seisdisc.io.read import is_sac_or_seed
from seisdisc.io.table import NotATable, read_table

MOST_NEIGHBOURS = 600
"""The files of a larger folder are not searched for a record's event."""


def with_surroundings(item: Input, named: Inputs) -> tuple[Inputs, set[str]]:
    """Return the inputs with the rows and files that may be of their events, and the paths first named."""
    paths = {row.path for row in named.rows}
    if not isinstance(item, str | os.PathLike) or os.fspath(item).lower().endswith(TABLE_SUFFIXES):
        return named, paths
    wanted = set(map(os.path.abspath, paths))
    folders = Path(os.path.abspath(item)).parents
    # Spelt as the item is, so that a file has one name.
    spelt = os.path.abspath if os.path.isabs(item) else os.path.relpath
    tables = [spelt(f / name) for f in folders for name in (MANIFEST, PICKS) if _names_any(f / name, wanted)]
    files = [] if os.path.isdir(item) else _neighbours(os.fspath(item))
    if not (tables or files):
        return named, paths
    found = find_inputs([item, *tables, *files])
    paths = {row.path for row in found.rows if os.path.abspath(row.path) in wanted}
    events = {row.event for row in found.rows if row.path in paths} - {""}
    beside = set(map(os.path.abspath, files))
    rows = [
        r for r in found.rows if r.path in paths or r.event in events or os.path.abspath(r.path) in beside
    ]
    return replace(found, rows=rows, named=found.named & paths, picks=[]), paths


def _names_any(table: Path, files: set[str]) -> bool:
    try:
        rows = read_table(table).rows if table.is_file() else []
    except NotATable:
        return False
    return any(os.path.abspath(path) in files for row in rows for path in (row.path, *row.other_files))


def _neighbours(file: str) -> list[str]:
    """Return the file's horizontals, and the other event files in its folder if they are few."""
    found = list(horizontal_files(file))
    folder = os.path.dirname(file)
    if os.path.isfile(file) and os.access(folder or ".", os.R_OK):
        with os.scandir(folder or ".") as listing:
            names = [entry.name for entry in islice(listing, MOST_NEIGHBOURS + 1) if entry.is_file()]
        beside = (
            os.path.join(folder, name) for name in names if len(names) <= MOST_NEIGHBOURS and name[0] != "."
        )
        found += [path for path in beside if os.path.getsize(path) <= LARGE_BYTES and is_sac_or_seed(path)]
    return found
