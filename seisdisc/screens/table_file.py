"""A table on disk that a person is working on: one writer at a time, and saved whole after each change."""

import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from seisdisc.core.errors import InputError, OutputError, UsageError
from seisdisc.io.entries import keep_copy
from seisdisc.io.inputs import TABLE_SUFFIXES
from seisdisc.io.outputs import StrPath, atomic, check_outputs

PATIENCE_S = 0.5  # The workers of a killed session share its lock for a moment longer.


class TableFile:
    """Holds the table's lock until closed. The system releases it if the process is killed.

    ``set_aside`` names the copies that were kept of the table, so that no work was overwritten.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        if not self.path.lower().endswith(TABLE_SUFFIXES):
            raise UsageError(f"{self.path}: the output is a table, so its name must end in .csv or .tsv")
        check_outputs([path], [])
        self.set_aside: list[Path] = []
        real = Path(os.path.realpath(path))
        # The lock file stays, and must not shut out the next analyst who shares the folder.
        self._lock = FileLock(
            real.with_name(f".{real.name[:100]}.lock"), PATIENCE_S, mode=0o666, thread_local=False
        )
        try:
            self._lock.acquire()
        except Timeout:
            raise OutputError(
                f"{self.path} is open in another seisdisc session; quit that one, or name another table"
            ) from None
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror or error}") from error
        self._stamp = self._stamp_now()

    def read(self) -> bytes:
        """Return the table as it stands. The next ``write`` is then taken to build on it."""
        self._stamp = self._stamp_now()
        try:
            return Path(self.path).read_bytes() if self._stamp else b""
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error

    def write(self, lines: Iterable[str]) -> None:
        with atomic(self.path) as scratch:
            scratch.write_text("".join(lines), "utf-8", "backslashreplace", newline="")
            if self._stamp_now() not in (self._stamp, None):  # Spreadsheets know nothing of the lock.
                self.keep_copy(Path(self.path).read_bytes(), "edited")
        self._stamp = self._stamp_now()

    def keep_copy(self, content: bytes, word: str) -> None:
        self.set_aside.append(keep_copy(self.path, content, word))

    def close(self) -> None:
        self._lock.release()

    def _stamp_now(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size
