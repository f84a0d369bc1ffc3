"""Finished batches on disk, so that memory stays flat and an interrupted run can go on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from seisdisc.core.errors import OutputError
from seisdisc.io.outputs import StrPath


class Finished(NamedTuple):
    """One batch's result: encoded results and float32 vectors."""

    results: str
    vectors: bytes


class Journal:
    """Batches are keyed by a digest of their files and the job, so a stale one is never reused."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __contains__(self, key: str) -> bool:
        return self._database.execute("SELECT 1 FROM finished WHERE key = ?", (key,)).fetchone() is not None

    def __getitem__(self, key: str) -> Finished:
        query = "SELECT results, vectors FROM finished WHERE key = ?"
        return Finished(*self._database.execute(query, (key,)).fetchone())

    def __setitem__(self, key: str, finished: Finished) -> None:
        self._database.execute("INSERT OR REPLACE INTO finished VALUES (?, ?, ?)", (key, *finished))


@contextmanager
def open_journal(output: StrPath | None, resume: bool = False) -> Iterator[Journal]:
    """Keep a journal beside ``output`` until the block ends well. With no output it is a temporary file."""
    path = Path(output).with_name(f".{Path(output).name[:100]}.resume") if output else None
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path or "", timeout=0.2, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise OutputError(f"cannot write {output}: {error}") from error
    worth_keeping = True
    try:
        database.executescript(
            "PRAGMA page_size = 32768; PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;"
            "BEGIN EXCLUSIVE;"
            f"{'' if resume else 'DROP TABLE IF EXISTS finished;'}"
            "CREATE TABLE IF NOT EXISTS finished (key TEXT PRIMARY KEY, results, vectors);"
            "COMMIT;"
        )
        try:
            yield Journal(database)
        except BaseException:
            worth_keeping = bool(database.execute("SELECT count(*) FROM finished").fetchone()[0])
            raise
        worth_keeping = False
    except sqlite3.Error as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise OutputError(f"another run is writing {output}; wait for it or name another file") from error
        worth_keeping = error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        raise OutputError(f"cannot write {output or 'a temporary file'}: {error}") from error
    finally:
        database.close()
        if path and not worth_keeping:
            path.unlink(missing_ok=True)
