"""Writing outputs so that a crash, a full disk or a slip of the hand costs nothing."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from seisdisc.core.errors import OutputError, UsageError

StrPath = str | os.PathLike[str]

FORMATS = re.compile(
    r"\.([ct]sv|xlsx?|ods|parquet|json|yaml|np[yz]|h5|hdf5|mat|nc|pkl|pickle|pth?|onnx|safetensors|[xq]ml|scml"
    r"|quakeml|nor|nordic|html?|pdf|docx|png|jpe?g|svg|zip|gz|bz2|tar|sac|m?seed|db|sqlite)"
)


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path to write to, which replaces ``path`` only once it is whole."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise OutputError(f"cannot write {path}: it is a folder or a device; name a file")
    _check_not_protected(path)
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def text_file(path: StrPath) -> Iterator[TextIO]:
    """Yield a UTF-8 file to write a table to, which replaces ``path`` only once it is whole."""
    with atomic(path) as to, open(to, "w+", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work is done, outputs that cannot be written or clash with another file."""
    named = [path for path in outputs if path is not None]
    if len({os.path.realpath(path) for path in named}) < len(named):
        raise UsageError("two outputs name the same file; give each its own")
    for path in named:
        if os.path.exists(path) and not os.path.isfile(path):
            raise UsageError(f"{path} is a folder or a device; name a file to write")
        _check_not_protected(path)
        nearest = next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise OutputError(f"cannot write {path}: {nearest} is not a folder that you may write to")
    existing = {identity: path for path in named if (identity := _identity(path))}
    if not existing:
        return
    for source in inputs:
        if source and (clash := existing.get(_identity(source))):
            raise UsageError(f"{clash} is also an input, and inputs are never overwritten; name another file")


def check_suffix(path: StrPath | None, *suffixes: str) -> None:
    """Refuse an output whose name promises another format than those that are written."""
    suffix = Path(path or "").suffix.lower()
    if FORMATS.fullmatch(suffix) and suffix not in suffixes:
        raise UsageError(
            f"{path} would not hold what {suffix} stands for; end its name in {' or '.join(suffixes)}"
        )


def _check_not_protected(path: StrPath) -> None:
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise OutputError(f"{path} is write-protected, and is left as it is; name another file")


def _identity(path: StrPath) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_dev, status.st_ino
