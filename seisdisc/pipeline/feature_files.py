"""Feature files, in NumPy's format or as CSV. Both are written a batch at a time, and name their columns."""

import csv
import json
import os
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seisdisc.core.results import StationResult
from seisdisc.io.cells import as_text, format_number
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.table_writing import relative_to
from seisdisc.recipes.recipe import Recipe

FEATURE_FORMAT_VERSION = 2
TEXT_ROWS_AT_ONCE = 4096
ROW_COLUMNS = ("path", "channel", "event", "label", "onset")


class _Row(NamedTuple):
    """What a feature file says of each vector's record."""

    path: str
    channel: str
    event: str
    label: str
    onset_s: float | None


def write_features(
    path: StrPath,
    results: Iterable[StationResult],
    vectors: Iterable[np.ndarray],
    recipe: Recipe,
    columns: list[str],
) -> None:
    """Write CSV if the name ends in ``.csv``, and else an ``.npz`` file. ``vectors`` yields batches."""
    rows = [
        _Row(r.given.path, r.given.channel, r.event.id, r.event.label, r.pick and r.pick.onset_s)
        for r in results
    ]
    if _is_csv(path):
        _write_csv(path, rows, vectors, columns)
    else:
        _write_npz(path, rows, vectors, recipe, columns)


def read_features(path: StrPath) -> np.ndarray:
    """Return the records by values that a feature file holds."""
    if not _is_csv(path):
        return np.load(path)["features"]
    with open(path, encoding="utf-8", newline="") as file:
        lines = csv.reader(file)
        next(lines)
        return np.array(
            [np.array([x or "nan" for x in line[len(ROW_COLUMNS) :]], np.float32) for line in lines]
        )


def _is_csv(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".csv", ".txt")


def _write_csv(
    path: StrPath, rows: Sequence[_Row], vectors: Iterable[np.ndarray], columns: list[str]
) -> None:
    relative = relative_to(os.path.dirname(os.fspath(path)))
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow([*ROW_COLUMNS, *columns])
        for row, vector in zip(rows, chain.from_iterable(vectors), strict=True):
            texts = map(as_text, (relative(row.path), row.channel, row.event, row.label))
            values = (
                "" if value != value else f"{value:.7g}" for value in vector.tolist()
            )  # NaN is left empty
            writer.writerow([*texts, format_number(row.onset_s), *values])


def _write_npz(
    path: StrPath, rows: Sequence[_Row], vectors: Iterable[np.ndarray], recipe: Recipe, columns: list[str]
) -> None:
    """``numpy.savez`` would need all of it in memory."""
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def add(name: str, dtype: str, shape: tuple[int, ...], pieces: Iterable[np.ndarray]) -> None:
            # The default date keeps the file's bytes the same from run to run.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for piece in pieces:
                    member.write(np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data)

        add("features", "<f4", (len(rows), len(columns)), vectors)
        add("columns", np.array(columns).dtype.str, (len(columns),), [np.array(columns)])
        add("onset", "<f8", (len(rows),), [np.array([row.onset_s for row in rows])])
        for name in ("path", "channel", "event", "label"):
            texts = [getattr(row, name) for row in rows]
            pieces = (
                np.array(texts[i : i + TEXT_ROWS_AT_ONCE]) for i in range(0, len(texts), TEXT_ROWS_AT_ONCE)
            )
            add(name, f"<U{max(map(len, texts), default=0) or 1}", (len(rows),), pieces)
        settings = np.array(json.dumps({"format_version": FEATURE_FORMAT_VERSION, "recipe": asdict(recipe)}))
        add("metadata", settings.dtype.str, (), [settings])
