"""miniSEED 2 and 3 and full SEED, through pymseed: faster than ObsPy's reader, and safe in threads."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pymseed
from pymseed import MiniSEEDError, MS3TraceList
from pymseed.clib import clibmseed, ffi

from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.record import HEADERS_ONLY, Span, Trace, channel_id, is_continuous
from seisdisc.io import limits
from seisdisc.io.file_head import LARGE_BYTES, SEED_RECORD, read_head, scratch_file
from seisdisc.io.miniseed_search import ordered_file

DENSEST_SAMPLES_PER_BYTE = 7 / 4  # Steim-2
BLOCK_BYTES = 1 << 16
SAME_SAMPLE = 0.05  # Times in headers are rounded by less than this share of a sample.
HOURLY_BYTES = 200_000  # A larger file may be an hour of continuous data.
pymseed.set_prealloc_block_size(1 << 16)  # Its own megabyte for each channel fragments the heap.
UNDECODABLE = "its miniSEED records are damaged, or claim more samples than they hold; fetch it again"


class _Run(NamedTuple):
    """One channel's unbroken samples in one block of a file, which lies between two ``offsets``.

    ``start`` is the time in the first record's header. ``counted_start`` is the time that counting samples
    from the last gap gives, as it does when the file is read whole. They differ if the clock drifts.
    """

    channel: str
    start: float
    counted_start: float
    rate_hz: float
    length: int
    offsets: tuple[int, int]

    @property
    def end(self) -> float:
        return self.counted_start + self.length / self.rate_hz


def read_miniseed(path: str, head: bytes, size: int, span: Span | None) -> list[Trace]:
    """Read every record that can be decoded. ``path`` is absolute, and ``span`` as for ``read_file``."""
    is_large = size > LARGE_BYTES
    is_part = span is not None and size > (HOURLY_BYTES if span == HEADERS_ONLY else LARGE_BYTES)
    try:
        if span and is_part and (found := _read_by_bisection(path, head, size, span)):
            return found
        if is_part or size > min(
            limits.MAX_STRAY_BYTES, limits.MAX_RECORD_SAMPLES / DENSEST_SAMPLES_PER_BYTE
        ):
            runs = _index(path, size, os.stat(path).st_mtime_ns)
            if span and runs and span != HEADERS_ONLY:
                return _read_span(path, runs, span)
            # An event file is decoded all the same, since its samples tell it from a copy.
            if span and runs and (is_large or is_continuous((runs[0].start, runs[-1].end))):
                return _undecoded(runs)
    except MiniSEEDError:
        pass  # The whole file is tried, and says what is wrong.
    return _read_whole(path, head, size)


def _read_by_bisection(path: str, head: bytes, size: int, span: Span) -> list[Trace]:
    """Return a missing sample at the channel's start, and then the span. Return nothing if in doubt."""
    file = ordered_file(path, size, _record_length(head), os.stat(path).st_mtime_ns)
    if not (file and is_continuous(file.span)):
        return []
    (start, end), first = file.span, file.probes[0]
    whole = _missing(_seed_id(first.source_id), start, first.rate_hz, round((end - start) * first.rate_hz))
    if span == HEADERS_ONLY:
        return [whole]
    beginning, (low, high) = (
        replace(whole, samples=whole.samples[:1]),
        (max(span[0], start), min(span[1], end)),
    )
    if low >= high:
        return [beginning]
    content = file.records((low, high))
    traces = _read_sound(path, content, len(content), file.length) if content else []
    if len(traces) != 1 or (part := traces[0]).channel != whole.channel or part.rate_hz != whole.rate_hz:
        return []
    # A file that is read whole is timed by counting its samples, which differs if its clock drifts.
    lead = (part.start - start) * part.rate_hz
    if abs(lead - round(lead)) > SAME_SAMPLE or part.start > low or part.end < high - 1 / part.rate_hz:
        return []
    return [beginning, replace(part, start=start + round(lead) / part.rate_hz)] if round(lead) else [part]


def _read_whole(path: str, head: bytes, size: int) -> list[Trace]:
    length = _record_length(head)
    is_whole = length > 0 and size % length == 0
    with suppress(MiniSEEDError, ValueError):
        if is_whole and (found := _read_sound(path, head, size, length)):
            return found
    try:
        traces = MS3TraceList(path, unpack_data=True, skip_not_data=True)
    except MiniSEEDError as error:
        if head[6:7] == b"V" and error.status_code == clibmseed.MS_NOTSEED:
            raise Unusable(Reason.NOT_WAVEFORM, "dataless SEED, which only describes stations") from None
        return _read_refused(path, head)
    complaints = pymseed.get_error_messages()
    if complaints and not len(traces):
        raise Unusable(Reason.UNREADABLE, UNDECODABLE)
    if not len(traces):
        raise Unusable(Reason.CUT_OFF, "the file ends inside its first miniSEED record; fetch it again")
    flags = (Flag.TRUNCATED,) if not is_whole and _ends_inside_a_record(path) else ()
    found = [
        _trace(trace, segment, segment.take_np_datasamples(), flags + _damage(trace.sourceid, complaints))
        for trace in traces
        for segment in trace
    ]
    return found + _lost_beginnings(path, traces) if complaints else found


def _read_sound(path: str, head: bytes, size: int, length: int) -> list[Trace]:
    """Decode a small or a large file in a quicker way. Return nothing if libmseed finds any fault in it."""
    # A last record that does not state its ``length`` would be dropped from a buffer.
    if is_small := len(head) == size and _record_length(head[-length:]) == length:
        traces = MS3TraceList(buffer=head, unpack_data=True)
    elif size > LARGE_BYTES:  # Filling NumPy's large memory pages takes half as long as libmseed's own.
        traces = MS3TraceList(path, record_list=True)
    else:
        return []
    found, complaints = [], pymseed.get_error_messages()
    for trace in traces:
        for segment in trace:
            if is_small:
                found.append(_trace(trace, segment, segment.take_np_datasamples()))
            else:
                found.append(_trace(trace, segment, segment.create_numpy_array_from_recordlist()))
                complaints += pymseed.get_error_messages()
    return [] if complaints else found


def _trace(trace: Any, segment: Any, samples: np.ndarray, flags: tuple[Flag, ...] = ()) -> Trace:
    return Trace(_seed_id(trace.sourceid), segment.starttime / 10**9, segment.samprate, samples, flags=flags)


def _undecoded(runs: list[_Run]) -> list[Trace]:
    return [_missing(run.channel, run.counted_start, run.rate_hz, run.length) for run in runs]


def _missing(channel: str, start: float, rate_hz: float, length: int) -> Trace:
    """Return a trace whose samples are all missing, and take no memory."""
    return Trace(channel, start, rate_hz, np.broadcast_to(np.nan, length))


def _read_span(path: str, runs: list[_Run], span: Span) -> list[Trace]:
    """Copy the blocks that are needed to a scratch file, so that they are decoded as the whole would be."""
    ends = [*{run.channel: run for run in runs}.values(), *{run.channel: run for run in runs[::-1]}.values()]
    inside = [run for run in runs if span[0] < run.end and run.counted_start < span[1]]
    with scratch_file() as part, open(path, "rb") as whole:
        with open(part, "wb") as file:
            for first, stop in sorted({run.offsets for run in ends + inside}):
                whole.seek(first)
                file.write(whole.read(stop - first))
        traces = _read_whole(part, *read_head(part))
    starts = {(run.channel, run.start): run.counted_start for run in runs if run.start != run.counted_start}
    return [replace(trace, start=starts.get((trace.channel, trace.start), trace.start)) for trace in traces]


@lru_cache(maxsize=64)
def _index(path: str, _size: int, _changed_ns: int) -> list[_Run]:
    """Pass once over the records' headers. Return the runs in order of time, and check the limits."""
    runs, counts = [], Counter[str]()
    ends: dict[str, tuple[float, float]] = {}
    for offset, block in _blocks(path):
        for trace in MS3TraceList.from_buffer(block, skip_not_data=True):
            channel, offsets = _seed_id(trace.sourceid), (offset, offset + len(block))
            for segment in (segment for segment in trace if segment.samprate > 0 and segment.samplecnt):
                start, rate_hz, count = segment.starttime / 10**9, segment.samprate, segment.samplecnt
                end, counted_end = ends.get(channel, (0.0, 0.0))
                is_joined = abs(start - end) * rate_hz <= 0.5 and abs(start - counted_end) > 1e-5
                runs.append(
                    _Run(channel, start, counted_end if is_joined else start, rate_hz, count, offsets)
                )
                ends[channel] = (
                    segment.endtime / 10**9 + 1 / rate_hz,
                    runs[-1].end,
                )
                counts[channel] += count
    limits.check_limit(max(counts.values(), default=0), limits.MAX_RECORD_SAMPLES, "samples in one channel")
    limits.check_limit(counts.total(), limits.MAX_FILE_SAMPLES, "samples in the file")
    return sorted(runs, key=lambda run: run.start)


def _blocks(path: str) -> Iterator[tuple[int, bytes]]:
    """Yield the file in blocks that begin with a record, each with its offset."""
    offset, stray = 0, 0
    with open(path, "rb") as file:
        held = file.read(BLOCK_BYTES)
        while chunk := file.read(BLOCK_BYTES):
            starts = (found.start() for found in islice(SEED_RECORD.finditer(chunk), 9))
            first = next((start for start in starts if _record_length(chunk[start:])), None)
            # libmseed steps over what is no record one byte at a time, which for a large file takes minutes.
            stray += 0 if first is not None or SEED_RECORD.search(chunk) else len(chunk)
            if stray > limits.MAX_STRAY_BYTES:
                raise Unusable(Reason.UNREADABLE, "megabytes of it are no miniSEED records; write it again")
            yield offset, (block := held + chunk[: first or 0])
            offset, held = offset + len(block), chunk[first:]
    yield offset, held


def _record_length(content: bytes) -> int:
    """The length of the record that the content begins with, or 0."""
    length = clibmseed.ms3_detect(content, len(content), ffi.new("uint8_t *"))
    return length if 0 < length <= len(content) else 0


def _read_refused(path: str, head: bytes) -> list[Trace]:
    """ObsPy takes what pymseed refuses: a change of number type, a fraction of 1.0000 s, a very long path."""
    from seisdisc.io.streams import read_with_obspy

    if head[:20].isascii():  # Otherwise ObsPy's own logging prints a traceback.
        with suppress(Exception):
            return read_with_obspy(path, "MSEED") or []
    raise Unusable(Reason.UNREADABLE, UNDECODABLE)


def _lost_beginnings(path: str, decoded: MS3TraceList) -> list[Trace]:
    """A missing sample where a first record could not be decoded, so that onsets count from there still."""
    starts = {trace.sourceid: trace.earliest for trace in decoded}
    return [
        Trace(_seed_id(trace.sourceid), trace.earliest / 10**9, trace[0].samprate, np.array([np.nan]))
        for trace in MS3TraceList.from_file(path, skip_not_data=True)
        if trace.earliest < starts.get(trace.sourceid, trace.earliest)
    ]


def _damage(source_id: str, complaints: list[str]) -> tuple[Flag, ...]:
    """libmseed also warns of slips in headers, which leave the samples sound."""
    text = " ".join(complaint for complaint in complaints if source_id in complaint)
    return (Flag.DAMAGED,) if "Error" in text or "integrity" in text else ()


@lru_cache(maxsize=4096)
def _seed_id(source_id: str) -> str:
    parts = source_id.removeprefix("FDSN:").split("_", 3)
    if len(parts) < 4:
        return channel_id("", source_id, "", "")
    network, station, location, code = parts
    return channel_id(network, station, location, code.replace("_", ""))


def _ends_inside_a_record(path: str) -> bool:
    """Both libraries drop a short last record in silence."""
    headers = MS3TraceList.from_file(path, record_list=True, skip_not_data=True)
    lists = [segment.recordlist for trace in headers for segment in trace]
    ends = (entry.fileoffset + entry.record.reclen for entries in lists if entries for entry in entries)
    with open(path, "rb") as file:
        file.seek(max(ends, default=0))
        return not re.fullmatch(rb"(?:\d{6} [ \0]*+|[ \0\r\n]++)*", file.read(512))  # Blank padding is whole.
