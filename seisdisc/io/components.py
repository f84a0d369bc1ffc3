"""The component in a file's name, by which the other components' files are found."""

import os
import re
from collections.abc import Callable

COMPONENT = re.compile(r"(?<![a-z])([a-z]{1,2}[ _.\-]?)?[zne](?![a-z0-9])", re.IGNORECASE)
"""A channel code such as ``HHZ``, ``hf_z`` or ``N``."""
HORIZONTAL_PAIRS = ("NE", "12", "RT")


def horizontal_files(path: str, exists: Callable[[str], bool] = os.path.exists) -> tuple[str, ...]:
    """Return the files that are named as this vertical is, but for the component.

    They may lie beside it, or in folders named for their channels, as in an SDS archive.
    """
    name_start = max(path.rfind("/"), path.rfind(os.sep)) + 1
    codes = [code for code in COMPONENT.finditer(path, name_start) if code[0][-1] in "Zz"]
    if not codes:
        return ()
    code = codes[-1]
    around = [path[: code.end() - 1], path[code.end() :]]
    if around[0].endswith(f"{code[0]}.D{path[name_start - 1]}", 0, name_start):
        folder_end = name_start - len(".D/")
        around[:1] = around[0][: folder_end - 1], around[0][folder_end:]
    for pair in HORIZONTAL_PAIRS if code[0][-1] == "Z" else map(str.lower, HORIZONTAL_PAIRS):
        if found := tuple(filter(exists, (pair[0].join(around), pair[1].join(around)))):
            return found
    return ()
