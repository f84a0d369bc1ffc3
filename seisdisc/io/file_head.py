"""The beginning of a waveform file, from which its format is told, and scratch files for the readers."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Reason
from seisdisc.io import limits

HEAD_BYTES = 1 << 16
SMALL_BYTES = 1 << 19  # A shorter file is read whole at once.
LARGE_BYTES = 2_000_000
SEED_RECORD = re.compile(rb"[\d \0]{6}[DRQM][ \0]|\d{6}V[ *]\d{3}|\d{6} {42}|MS\x03")


def read_head(path: str) -> tuple[bytes, int]:
    """Return the beginning of a file, or all of a small one, and its size."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise Unusable(Reason.MISSING, "no such file; check the path") from error
    if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK | os.X_OK):
        raise Unusable(Reason.UNREADABLE, "this folder may not be listed; check its permissions")
    if not stat.S_ISREG(status.st_mode):
        raise Unusable(Reason.NOT_WAVEFORM, "a folder, pipe or device, where a file is needed")
    if not status.st_size:
        raise Unusable(Reason.EMPTY, "the file is empty; fetch it again")
    limits.check_limit(status.st_size, limits.MAX_FILE_BYTES, "bytes in the file")
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # ``open`` takes twice as long.
    try:
        head = os.read(descriptor, status.st_size if status.st_size <= SMALL_BYTES else HEAD_BYTES)
    finally:
        os.close(descriptor)
    if not any(head[:128]):  # A power cut can leave zeros in place of the first miniSEED records.
        starts = (first for first in range(128, len(head), 128) if SEED_RECORD.match(head, first))
        head = head[next(starts, 0) :]
    return head, status.st_size


@contextmanager
def scratch_file(name: str = "part") -> Iterator[str]:
    """Yield the path for a file that is removed afterwards."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="seisdisc-") as folder:
        yield os.path.join(folder, name)
