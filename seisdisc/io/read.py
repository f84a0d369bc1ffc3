"""Telling a file's format, and reading it. Libraries are imported when a file first needs them."""

import os
import re
from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any

from seisdisc.core.channels import station_of
from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Reason
from seisdisc.core.record import HEADERS_ONLY, Record, Span, Trace
from seisdisc.io import limits, sac, seisbench
from seisdisc.io.file_head import LARGE_BYTES, SEED_RECORD, read_head, scratch_file

TRIAL_BYTES = 1 << 20
GZIP, BZIP2 = b"\x1f\x8b\x08", b"BZh"
MOST_PARTS_KEPT = 3
SMALL_FOLDER_BYTES = 8192  # A folder of this size on disk holds a few hundred names.
MOST_SAMPLES_KEPT = 12_000_000
NO_WAVEFORM = (Reason.NOT_WAVEFORM, Reason.EMPTY, Reason.MISSING)
UNKNOWN = "not SAC, miniSEED or another waveform format that ObsPy reads"

_WAVEFORM_NAME = re.compile(
    r"\.(saca?|(m|mini)?seed[23]?|ms[23d]?|gse2?|gcf|[bcdehs][hlnp][zne12])(\.gz|\.bz2)?$",
    re.IGNORECASE,
)
# The last two hold the samples of CSS and Q, which are read through their header files.
_OTHER_NAME = re.compile(
    r"^(readme|licen[cs]e|copying|makefile|desktop\.ini)\b"
    r"|\.(md|rst|pdf|docx?|xlsx?|od[st]|pptx?|html?|xml|qml|json|ya?ml|toml|csv|tsv|log|png|jpe?g|gif|svg"
    r"|tiff?|e?ps|mp4|km[lz]|grd|db|pyc?|ipynb|sh|exe|np[yz]|safetensors|dataless|w|qbn)(\.gz|\.bz2)?$",
    re.IGNORECASE,
)
_BUNDLE_NAME = re.compile(r"\.(zip|tar|tgz|7z|h5|hdf5|asdf|mat|pkl|pickle)(\.gz|\.bz2)?$", re.IGNORECASE)
_MAY_HOLD_SAMPLES = re.compile(rb"(?!\xff\xfe|\xfe\xff).*?([\0-\x08]|[-+.,\deE\s]{2000})", re.DOTALL)
_WFDISC_LINE = re.compile(rb"[ -~]{283}([ -~]{4})?\r?\n")

ByStation = dict[str, dict[str, list[Trace]]]
"""Traces in order of time, by ``NET.STA`` and then by channel id."""


class Files:
    """The waveform files and streams of some events. Each is read when first asked for, and kept a while.

    Paths open from ``folder``. ``sizes`` has those that are known already, in bytes. ``records`` is for what
    has been made of the traces that are kept.
    """

    def __init__(
        self,
        streams: Mapping[str, Any],
        folder: str = "",
        crashing: Collection[str] = (),
        sizes: Mapping[str, int] | None = None,
    ) -> None:
        self._streams, self._folder, self._crashing = streams, folder, crashing
        self._kept: dict[str, ByStation | Unusable] = {}
        self._parts: dict[tuple[str, Span], ByStation] = {}
        self._spans: dict[str, dict[str, dict[str, Span]]] = {}
        self._sizes = dict(sizes or {})
        self._names: dict[str, frozenset[str] | None] = {}
        self._samples = 0
        self.records: dict[Hashable, Record] = {}

    def traces(self, path: str, span: Span | None = None) -> list[Trace]:
        """Return the traces that hold ground motion, or raise ``Unusable``."""
        if path in self._crashing:
            raise Unusable(
                Reason.CRASHED, "reading this file ended its worker; it is damaged or exhausts memory"
            )
        if path in self._streams:
            from seisdisc.io.streams import stream_traces

            traces = stream_traces(self._streams[path])
        else:
            traces = read_file(os.path.join(self._folder, path), span)
        if signals := [trace for trace in traces if trace.is_signal]:
            return signals
        raise Unusable(Reason.NO_SAMPLES, "holds only headers or log text, and no samples")

    def read(self, path: str, span: Span | None = None) -> ByStation:
        """Return the traces by station. Of a large file, those outside ``span`` may be left out."""
        if span and path not in self._kept and self.is_large(path):
            if (path, span) not in self._parts:
                self._parts = dict(list(self._parts.items())[-MOST_PARTS_KEPT:])
                self._parts[path, span] = _by_station(self.traces(path, span))
            return self._parts[path, span]
        if path not in self._kept:
            try:
                traces = self.traces(path)
                self._kept[path] = _by_station(traces)
                self._samples += sum(len(trace.samples) for trace in traces)
            except Unusable as fault:
                self._kept[path] = fault
        if isinstance(found := self._kept[path], Unusable):
            raise found
        return found

    def channels(self, path: str) -> Mapping[str, Mapping[str, Span]]:
        """Return each station's channel ids, with their spans of time. A large file is not kept for that."""
        if path not in self._spans:
            self.make_room(())
            held = _by_station(self.traces(path, HEADERS_ONLY)) if self.is_large(path) else self.read(path)
            self._spans[path] = {
                station: {name: (traces[0].start, traces[-1].end) for name, traces in by_channel.items()}
                for station, by_channel in held.items()
            }
        return self._spans[path]

    def is_large(self, path: str) -> bool:
        """Whether the file is large, and of a format that can be read in parts."""
        return self.size(path) > LARGE_BYTES and _is_sac_or_seed(
            os.path.join(self._folder, path), self.size(path)
        )

    def size(self, path: str) -> int:
        """Return the file's bytes, or 0 for a stream or a file that is missing."""
        if path not in self._sizes:
            try:
                self._sizes[path] = os.stat(os.path.join(self._folder, path)).st_size
            except (OSError, ValueError):
                self._sizes[path] = 0
        return self._sizes[path]

    def exists(self, path: str) -> bool:
        """Whether there is such a file. A small folder is listed once, which is faster than asking often."""
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._names:
            self._names[folder] = None
            with suppress(OSError, ValueError):
                full = os.path.join(self._folder, path.removesuffix(name), ".")
                if os.stat(full).st_size <= SMALL_FOLDER_BYTES:
                    self._names[folder] = frozenset(os.listdir(full))
        names = self._names[folder]
        return os.path.exists(os.path.join(self._folder, path)) if names is None else name in names

    def keeps(self, paths: Collection[str]) -> bool:
        return self._kept.keys() >= set(paths)

    def make_room(self, needed: Collection[str]) -> None:
        """Once much is kept, let go of all but the files that are ``needed`` next."""
        if self._samples > MOST_SAMPLES_KEPT and not self._kept.keys() <= set(needed):
            self._kept = {path: self._kept[path] for path in needed if path in self._kept}
            self._samples, self.records = MOST_SAMPLES_KEPT * bool(self._kept), {}


def _by_station(traces: list[Trace]) -> ByStation:
    found: ByStation = {}
    for trace in sorted(traces, key=attrgetter("channel", "start")):
        found.setdefault(station_of(trace.channel), {}).setdefault(trace.channel, []).append(trace)
    return found


def is_seed(head: bytes) -> bool:
    return SEED_RECORD.match(head) is not None


def is_sac_or_seed(path: str) -> bool:
    with suppress(OSError, Unusable):
        return is_seed(head := read_head(path)[0]) or bool(sac.byte_order(head))
    return False


@lru_cache(maxsize=1024)
def _is_sac_or_seed(path: str, _size: int) -> bool:
    return is_sac_or_seed(path)


def named_like_waveform(path: str) -> bool:
    is_dataless = "dataless" in path.lower() and "dataless" in os.path.basename(path).lower()
    return not is_dataless and _WAVEFORM_NAME.search(path[-16:]) is not None


def stamp(path: str) -> tuple[int, str]:
    """Return a file's size, and a text that changes whenever what is read from it may change."""
    file, found = seisbench.holding_file(path), []
    for name in [path, *_side_files(path)] if file == path else seisbench.files_of_set(file) or [file]:
        with suppress(OSError, ValueError):
            found.append(os.stat(name))
    size = found[0].st_size if found and file == path else 0
    return size, str([(status.st_size, status.st_mtime_ns, status.st_mode) for status in found])


def _side_files(path: str) -> list[str]:
    """The files that hold the samples, where this one is the header of the Q, CSS or NNSA format."""
    if named_like_waveform(path):
        return []
    with suppress(OSError, Unusable):
        head = read_head(path)[0]
        if head.startswith(b"43981"):
            return [os.path.splitext(path)[0] + ".QBN"]
        if found := _WFDISC_LINE.match(head):
            with open(path, errors="replace") as file:
                lines = [line[1:] if found[1] else line for line in file]
            names = {os.path.join(line[148:212].strip(), line[213:245].strip()) for line in lines}
            return [
                os.path.join(os.path.dirname(path), n + end) for n in sorted(names) for end in ("", ".gz")
            ]
    return []


def read_file(path: str, span: Span | None = None) -> list[Trace]:
    """Return all that the file holds, or raise ``Unusable`` and nothing else.

    Given a ``span``, a reader may leave out the samples outside it, but keeps the start of each channel.
    Given ``HEADERS_ONLY``, it may return samples that are all NaN. The reason ``NOT_WAVEFORM`` is only
    for a file that is surely something else.
    """
    try:
        if seisbench.holding_file(path) != path:
            return seisbench.read_trace(path)
        return _read(path, path, span)
    except Unusable:
        raise
    except MemoryError as error:
        raise Unusable(Reason.TOO_LARGE, "does not fit in memory; cut it into shorter files") from error
    except Exception as error:  # Readers of thirty formats fail on a damaged file in every way there is.
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:200] or type(error).__name__
        raise Unusable(Reason.UNREADABLE, f"cannot be read ({cause}); fetch it again") from error


def _read(path: str, name: str, span: Span | None) -> list[Trace]:
    """``name`` is the user's file. ``path`` is the same, or an unpacked copy."""
    (head, size), is_unpacked = read_head(path), path != name
    # The libraries take "-" for standard input, and a name with "://" for something to download.
    path = (path if os.path.isabs(path) else os.path.join(os.getcwd(), path)).replace("://", ":/")
    if is_seed(head):
        from seisdisc.io.miniseed import read_miniseed

        return read_miniseed(path, head, size, span)
    if order := sac.byte_order(head):
        return sac.read_sac(path, head, size, order, span if size > LARGE_BYTES else None)
    if sac.ALPHANUMERIC.match(head):
        return sac.read_alphanumeric_sac(path)
    if _OTHER_NAME.search(os.path.basename(name)):  # Trying every format that ObsPy knows is slow.
        raise Unusable(Reason.NOT_WAVEFORM, f"{UNKNOWN}; tables are named .csv")
    if _BUNDLE_NAME.search(name):
        raise Unusable(Reason.UNKNOWN_FORMAT, "not read; if it holds waveforms, unpack or convert them")
    if head.startswith((GZIP, BZIP2)) and not is_unpacked:
        with scratch_file() as plain_path:
            _unpack(path, head, plain_path)
            return _read(plain_path, name, span)
    from seisdisc.io.streams import read_with_obspy

    is_worth_trying = size <= 4 * TRIAL_BYTES or _begins_like_a_waveform(path)
    if is_worth_trying and (found := read_with_obspy(path)) is not None:
        return found
    if _MAY_HOLD_SAMPLES.match(head[:4096]):
        raise Unusable(Reason.UNKNOWN_FORMAT, f"{UNKNOWN}; if it is a waveform, convert it")
    raise Unusable(Reason.NOT_WAVEFORM, f"{UNKNOWN}; tables are named .csv")


def _begins_like_a_waveform(path: str) -> bool:
    """Some of ObsPy's format tests take the whole file into memory, so they first see only its beginning."""
    from seisdisc.io.streams import read_with_obspy

    with scratch_file(os.path.basename(path)) as trial_path:
        with open(path, "rb") as whole, open(trial_path, "wb") as trial:
            trial.write(whole.read(TRIAL_BYTES))
        with suppress(Exception):  # A reader that fails on the beginning has still known its format.
            return read_with_obspy(trial_path) is not None
    return True


def _unpack(path: str, head: bytes, plain_path: str) -> None:
    """Unpack to a file, so that memory stays small and every reader works as on a plain file."""
    import bz2
    import gzip

    unpack = gzip.open if head.startswith(GZIP) else bz2.open
    with open(path, "rb") as raw, unpack(raw) as packed, open(plain_path, "wb") as plain:
        try:
            while chunk := packed.read(1 << 18):
                limits.check_unpacked(plain.tell() + len(chunk), raw.tell())
                plain.write(chunk)
        except EOFError as error:
            raise Unusable(Reason.CUT_OFF, "the compressed file ends early; fetch it again") from error
