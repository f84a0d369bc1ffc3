"""What association needs to know of a file, and which of the times in it can be believed."""

import calendar
import re
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter

import numpy as np

from seisdisc.core.channels import LOWEST_RATE_HZ, named_vertical
from seisdisc.core.errors import Unusable
from seisdisc.core.grouping import split_by
from seisdisc.core.record import SECONDS_PER_DAY, Header, Record, Span, Trace, dated, is_continuous
from seisdisc.core.row import Row
from seisdisc.processing.select_vertical import may_be_vertical

FAR_APART_S = 300.0  # A longer gap in every channel of a file separates two events.
SHORTEST_STRETCH_S = 20.0  # Less is a stray miniSEED record with a wrong time.
MOST_VERSIONS = 4  # One recording may be there raw, corrected and filtered; more are different recordings.
PEAK_LAGS = 200
SLOW_BANDS = "MLVUWRPTQ"  # SEED's band codes for less than 10 Hz.
NO_HEADERS = (Header(),)
"""The headers of a file that cannot be read, or need not be."""

_SDS_NAME = re.compile(r"(?:^|[/\\])([\w-]*\.[\w-]+\.[\w-]*\.\w{3})\.D\.(\d{4})\.(\d{3})$")


@lru_cache(maxsize=4096)
def _sorted(channels: frozenset[str]) -> tuple[str, ...]:
    """Files with the same channels share one tuple, since an archive has many."""
    return tuple(sorted(channels))


def headers_of(traces: Sequence[Trace]) -> list[Header]:
    """Return a header for each stretch of a file. Stretches that lie far apart in time hold other events.

    Slow channels do not count beside faster ones, since one record of theirs can span many minutes.
    """
    stretches: list[list[Trace]] = []
    spans: list[Span] = []
    traces = [trace for trace in traces if trace.rate_hz >= LOWEST_RATE_HZ] or traces
    for trace in sorted(traces, key=attrgetter("start", "channel")):
        if not spans or trace.start - spans[-1][1] > FAR_APART_S:
            stretches.append([])
            spans.append((trace.start, trace.end))
        stretches[-1].append(trace)
        spans[-1] = (spans[-1][0], max(spans[-1][1], trace.end))
    long = [n for n, (start, end) in enumerate(spans) if end - start >= SHORTEST_STRETCH_S]
    if len(long) < 2:
        return [_header(traces if len(spans) > 1 else stretches[0], spans[(long or [0])[0]], spans[0][0])]
    return [_header(stretches[n], spans[n], spans[0][0]) for n in long]


def _header(traces: Sequence[Trace], span: Span, first_sample: float) -> Header:
    is_dated = dated(span[0]) is not None
    origins = (
        t.start + t.origin_s for t in traces if t.origin_s is not None and not is_unset(t.origin_s, t.rate_hz)
    )
    return Header(
        channels=_sorted(frozenset(trace.channel for trace in traces)),
        span=span if is_dated else None,
        checksum=_checksum(traces[0].samples),
        has_vertical=any(map(may_be_vertical, traces)),
        has_pick=any(trace.onset_s is not None for trace in traces),
        origin=next(origins, None) if is_dated else None,
        first_sample=first_sample,
        rate_hz=round(max(trace.rate_hz for trace in traces)),  # Python keeps one copy of a small int.
    )


def is_unset(origin_s: float, rate_hz: float) -> bool:
    """Whether a header's origin is on the first sample, where many programs put one that is unknown."""
    return abs(origin_s) * rate_hz < 1


def header_from_sds_name(path: str) -> Header | None:
    """Return what the name of a day file in an SDS archive says. Its last record may pass midnight.

    >>> header = header_from_sds_name("2022/FR/LOUF/HHZ.D/FR.LOUF.00.HHZ.D.2022.032")
    >>> header.stations, header.span[0]
    (('FR.LOUF',), 1643673600.0)
    """
    if not (found := _SDS_NAME.search(path)):
        return None
    channel, year, day = found.groups()
    start = float(calendar.timegm((int(year) or 1, 1, 1, 0, 0, 0)) + (int(day) - 1) * SECONDS_PER_DAY)
    span, rate_hz = (start, start + SECONDS_PER_DAY), 1.0 if channel[-3] in SLOW_BANDS else 100.0
    return Header((channel,), span, has_vertical=named_vertical(channel), first_sample=start, rate_hz=rate_hz)


def header_of_record(record: Record) -> Header:
    span = None if record.start is None else (record.start, record.start + record.duration_s)
    samples = max((segment.samples for segment in record.segments), key=len)
    return Header(
        (record.channel,), span, _checksum(samples), first_sample=record.start or 0.0, rate_hz=record.rate_hz
    )


def _checksum(samples: np.ndarray) -> int:
    return zlib.crc32(samples[:: len(samples) // 32_768 + 1].astype("f4").tobytes())


def is_placeholder(posix: float) -> bool:
    """Whether a time is one that programs write for want of a real one: none, or the start of a year."""
    return dated(posix) is None or (posix % SECONDS_PER_DAY == 0 and time.gmtime(posix).tm_yday == 1)


def placeholders(times: Iterable[tuple[float, Header, str]]) -> set[float]:
    """Return the times that are shown to be placeholders, given each with its header and event id.

    Such a time is shared by many different recordings of one channel, or by those of many events.
    At exactly midnight, two different recordings are enough.
    """
    found = set()
    for shared, same in groupby(sorted(times, key=itemgetter(0)), itemgetter(0)):
        if len(uses := list(same)) > 1:
            by_channel = split_by((header for _, header, _ in uses), attrgetter("channels"))
            versions = max(len({header.checksum for header in headers}) for headers in by_channel)
            events = {header.checksum: event for _, header, event in uses if not is_continuous(header.span)}
            most = 1 if shared % SECONDS_PER_DAY == 0 else MOST_VERSIONS
            if versions > most or len(set(events.values())) > MOST_VERSIONS:
                found.add(shared)
    return found


def unrelated_starts(
    headers: Mapping[str, Sequence[Header]], read: Callable[[str], list[Trace]]
) -> set[float]:
    """Return the start times at which one channel has a few recordings that are not versions of each other.

    Headers cannot tell a filtered copy from another event under the same placeholder, so these are read.
    """

    def start_and_channels(path: str) -> tuple[float, tuple[str, ...]]:
        return headers[path][0].first_sample, headers[path][0].channels

    single = (path for path, stretches in headers.items() if len(stretches) == 1 and stretches[0].span)
    short = (path for path in single if not is_continuous(headers[path][0].span))
    found = set()
    for (start, _), same in groupby(sorted(short, key=start_and_channels), start_and_channels):
        paths = list({headers[path][0].checksum: path for path in same}.values())
        if 1 < len(paths) <= MOST_VERSIONS:
            with suppress(Unusable):
                first, *others = (min(read(path), key=attrgetter("channel", "start")) for path in paths)
                if not all(_same_motion(first, other) for other in others):
                    found.add(start)
    return found


def _same_motion(a: Trace, b: Trace) -> bool:
    """Whatever filter lies between two versions, their whitened cross-correlation has a sharp peak."""
    length = min(len(a.samples), len(b.samples))
    if a.rate_hz != b.rate_hz or length < 4 * PEAK_LAGS:
        return True
    x, y = (np.fft.rfft(np.nan_to_num(np.diff(trace.samples[:length].astype(float)))) for trace in (a, b))
    correlation = np.roll(np.fft.irfft(np.exp(1j * np.angle(x * y.conj()))), PEAK_LAGS)[: 2 * PEAK_LAGS]
    return bool(np.abs(correlation).max() > 8 * np.median(np.abs(correlation)))


def time_of(row: Row, header: Header) -> float | None:
    """Return the time that a row points to in its file: its onset, or else its origin."""
    if row.onset_s is not None and (row.onset_time is None or header.span is None):
        return header.first_sample + row.onset_s
    return row.origin if row.onset_time is None else row.onset_time


def shared_part(a: Span, b: Span) -> float:
    """Return how much of the shorter span the other covers, from 0 to 1."""
    shorter = min(a[1] - a[0], b[1] - b[0])
    return max(min(a[1], b[1]) - max(a[0], b[0]), 0.0) / shorter if shorter > 0 else 0.0


def whole_span(spans: Iterable[Span | None]) -> Span | None:
    known = [span for span in spans if span]
    if len(known) < 2:
        return known[0] if known else None
    return min(span[0] for span in known), max(span[1] for span in known)
