"""The component in a file's name, by which the other components' files are found."""

import os
import re
from collections.abc import Container
from dataclasses import replace

from seisdisc.core.row import Row

COMPONENT = re.compile(r"(?<![a-z])([a-z]{1,2}[ _.\-]?)?[zne](?![a-z0-9])", re.IGNORECASE)
"""A channel code such as ``HHZ``, ``hf_z`` or ``N``."""
HORIZONTAL_PAIRS = ("NE", "12", "RT")


def horizontal_files(path: str) -> tuple[str, ...]:
    """Return the files that are named as this vertical is, but for the component.

    They may lie beside it, or in folders named for their channels, as in an SDS archive.
    """
    folder, name = os.path.split(path)
    codes = [found for found in COMPONENT.finditer(name) if found[0][-1] in "Zz"]
    if not codes:
        return ()
    code, (above, last_folder) = codes[-1], os.path.split(folder)

    def named(letter: str) -> str:
        other = code[0][:-1] + (letter if code[0][-1] == "Z" else letter.lower())
        file = name[: code.start()] + other + name[code.end() :]
        if last_folder.partition(".")[0] == code[0]:
            return os.path.join(above, other + last_folder[len(other) :], file)
        return path[: -len(name)] + file

    for pair in HORIZONTAL_PAIRS:
        if found := tuple(file for file in map(named, pair) if os.access(file, os.F_OK)):
            return found
    return ()


def with_horizontals(row: Row, *listed: Container[str]) -> Row:
    """Give a table's row the files of its horizontals, unless they are ``listed`` among the inputs."""
    if row.other_files:
        return row
    found = [file for file in horizontal_files(row.path) if not any(file in files for files in listed)]
    return replace(row, other_files=tuple(found)) if found else row
