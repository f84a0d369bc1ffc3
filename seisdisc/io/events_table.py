"""The events table."""

import csv
from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter
from typing import Any, TextIO

from seisdisc.core.results import Verdict
from seisdisc.io.cells import as_text, format_number, format_time
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.table import delimiter_for


def print_events(verdicts: Iterable[Verdict], stream: TextIO, delimiter: str = ",") -> None:
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(columns := [field.name for field in fields(Verdict)])
    writer.writerows(map(_cell, columns, attrgetter(*columns)(verdict)) for verdict in verdicts)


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
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        print_events(verdicts, stream, delimiter_for(path))
