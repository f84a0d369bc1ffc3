"""Reading a catalogue's or an inventory's file into memory."""

import os
import re
from itertools import islice

from seisdisc.core.errors import InputError

MAX_FILE_BYTES = 1_000_000_000


def file_of(source: object) -> str | None:
    """Return the path, if the source is a file."""
    if isinstance(source, str) and re.match(r"https?://", source, re.IGNORECASE):
        return None
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_bytes(path: str) -> bytes:
    """Read a file for ObsPy, which would take its name for a pattern or for something to download."""
    try:
        if os.path.getsize(path) <= MAX_FILE_BYTES:
            with open(path, "rb") as file:  # In pieces, since a pipe has no size and may have no end.
                content = b"".join(islice(iter(lambda: file.read(10**6), b""), MAX_FILE_BYTES // 10**6 + 1))
            if len(content) <= MAX_FILE_BYTES:
                return content
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    raise InputError(f"{path} holds more than {MAX_FILE_BYTES // 10**6:,} MB; split it into smaller files")
