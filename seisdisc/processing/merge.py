"""Merging one channel's traces, in whatever order and however they overlap, into a record with its gaps."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from seisdisc.core.channels import station_of
from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.record import Record, Segment, Trace, dated
from seisdisc.io import limits

RATE_TOLERANCE = 0.01  # A drifting clock changes the rate by less. A new setting changes it by more.
JITTER_SAMPLES = 1  # Clock corrections make neighbouring records overlap by this much.
INTEGER_FILL = -(2**31)
SMALLEST_FLOAT_FILL = 1e19  # NumPy fills masked samples with 1e20, and netCDF with 1e37.
SHORTEST_RUN = 20
ZERO_RUN_S = 0.25
FLAT_RUN_S = 1.0
QUIET_LEVELS = 5  # Beside a flat run, a quiet low-gain channel takes no more values than this.


def main_rate_hz(traces: Sequence[Trace]) -> float:
    """The rate at which most of the channel's time was recorded."""
    if len(traces) == 1:
        return traces[0].rate_hz
    seconds: Counter[float] = Counter()
    for trace in traces:
        seconds[trace.rate_hz] += round(trace.end - trace.start)
    return max(seconds, key=lambda rate_hz: (seconds[rate_hz], rate_hz))


def merge(traces: Sequence[Trace]) -> Record:
    """Gaps stay gaps. Fill values, and overlaps that disagree, become gaps too."""
    limits.check_limit(
        sum([len(trace.samples) for trace in traces]), limits.MAX_RECORD_SAMPLES, "samples in one channel"
    )
    first, rate_hz, flags = traces[0], main_rate_hz(traces), traces[0].flags
    if len(traces) == 1:
        runs = joined = [Segment(0, _native(first.samples))]
    else:
        first, *_ = traces = sorted(traces, key=lambda trace: (trace.start, -len(trace.samples)))
        alike = [trace for trace in traces if abs(trace.rate_hz / rate_hz - 1) < RATE_TOLERANCE]
        joined = _joined(runs := [_placed(trace, first.start, rate_hz) for trace in alike])
        flags = tuple(sorted({flag for trace in traces for flag in trace.flags}))
        flags += (Flag.MIXED_RATES,) * (len(alike) < len(traces))
    segments = _live_parts(joined, rate_hz)
    if not segments and _live_parts(runs, rate_hz):
        raise Unusable(
            Reason.OVERLAP, "different traces share one id and time; give each its own channel code"
        )
    if not segments:
        raise Unusable(Reason.DEAD, "the channel holds one constant value, or only fill; use another")
    # Empty segments mark the ends, where the record starts or stops in fill.
    if segments[0].first > 0:
        segments.insert(0, Segment(0, segments[0].samples[:0]))
    if segments[-1].stop < joined[-1].stop:
        segments.append(Segment(joined[-1].stop, segments[0].samples[:0]))
    onset_s = origin_s = None
    for trace in reversed(traces):
        if trace.onset_s is not None:
            onset_s = trace.start - first.start + trace.onset_s
        if trace.origin_s is not None:
            origin_s = trace.start - first.start + trace.origin_s
    return Record(
        channel=first.channel,
        rate_hz=rate_hz,
        segments=tuple(segments),
        start=dated(first.start),
        station=station_of(first.channel),
        header_onset_s=onset_s,
        origin_s=origin_s,
        distance_km=first.distance_km,
        location=first.location,
        flags=flags,
    )


def _native(samples: np.ndarray) -> np.ndarray:
    return samples if samples.dtype.isnative else samples.astype(samples.dtype.newbyteorder())


def _placed(trace: Trace, start: float, rate_hz: float) -> Segment:
    """Put a trace on the record's time axis. If its rate has drifted, each time takes the nearest sample."""
    samples = _native(trace.samples)
    first, stop = (round((time - start) * rate_hz) for time in (trace.start, trace.end))
    if trace.rate_hz != rate_hz and stop - first not in (0, len(samples)):
        samples = samples[np.linspace(0.5, len(samples) - 0.5, stop - first).astype(int)]
    return Segment(first, samples)


def _joined(runs: list[Segment]) -> list[Segment]:
    """Merge runs, in order of their first samples, that touch or overlap."""
    touching: list[list[Segment]] = []
    stop = -1
    for run in runs:
        if run.first > stop:
            touching.append([])
        touching[-1].append(run)
        stop = max(stop, run.stop)
    return [group[0] if len(group) == 1 else _overlaid(group) for group in touching]


def _overlaid(runs: list[Segment]) -> Segment:
    first = runs[0].first
    length = max(run.stop for run in runs) - first
    samples = np.empty(length, np.result_type(*{run.samples.dtype for run in runs}))
    filled, disputed = 0, []
    for run in runs:
        low = run.first - first
        high = low + len(run.samples)
        shared = min(filled, high) - low
        agree = np.array_equal(samples[low : low + shared], run.samples[:shared], equal_nan=True)
        if shared > JITTER_SAMPLES and not agree:
            disputed.append(slice(low, low + shared))
        samples[low + shared : high] = run.samples[shared:]
        filled = max(filled, high)
    if disputed:
        samples = samples.astype(np.float64)
        for span in disputed:
            samples[span] = np.nan
    return Segment(first, samples)


def _live_parts(runs: list[Segment], rate_hz: float) -> list[Segment]:
    """Return the parts of the runs that are no fill, as views. There are none unless one of them varies."""
    parts = []
    for run in runs:
        for numbers in _without(run, _fill_spans(run.samples)):
            parts += _without(numbers, _padding_spans(numbers.samples, rate_hz))
    for _, samples in parts:
        if samples[0] != samples[-1] or samples.min() != samples.max():
            return parts
    return []


def _without(run: Segment, spans: list[tuple[int, int]]) -> list[Segment]:
    if not spans:
        return [run]
    starts = [0, *(stop for _, stop in spans)]
    stops = [*(start for start, _ in spans), len(run.samples)]
    return [Segment(run.first + a, run.samples[a:b]) for a, b in zip(starts, stops, strict=True) if a < b]


def _fill_spans(samples: np.ndarray) -> list[tuple[int, int]]:
    if float(samples.min()) > INTEGER_FILL and (
        samples.dtype.kind != "f" or float(samples.max()) < SMALLEST_FLOAT_FILL
    ):
        return []
    fill = (samples == INTEGER_FILL) | ~(np.abs(samples) < SMALLEST_FLOAT_FILL)
    edges = np.flatnonzero(np.diff(fill, prepend=False, append=False))
    limits.check_limit(len(edges) // 2, limits.MAX_GAPS, "gaps in one channel")
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def _padding_spans(samples: np.ndarray, rate_hz: float) -> list[tuple[int, int]]:
    """Flat runs that live ground motion would not make.

    Padding is zero, or any level once a mean has been removed; but a flat run at the record's
    extreme is clipping, and one among other near-flat samples is a quiet channel with coarse counts.
    """
    shortest = max(SHORTEST_RUN, round(ZERO_RUN_S * rate_hz))
    spans, extremes = [], None
    for start, stop in _flat_runs(samples, shortest):
        level = samples[start]
        if level != 0:
            extremes = extremes or (samples.min(), samples.max())
            inside = start > 0 and stop < len(samples)
            if stop - start < FLAT_RUN_S * rate_hz or (inside and level in extremes):
                continue
        reach = 2 * shortest
        sides = (samples[max(start - reach, 0) : start], samples[stop : stop + reach])
        if not any(len(side) == reach and _hovers_at(level, side) for side in sides):
            spans.append((start, stop))
    return spans


def _hovers_at(level: float, side: np.ndarray) -> bool:
    levels = set(side.tolist())
    low, high = min(levels), max(levels)
    near = low == high or 2 * low - high <= float(level) <= 2 * high - low
    return near and len(levels) <= QUIET_LEVELS


def _flat_runs(samples: np.ndarray, shortest: int) -> Iterator[tuple[int, int]]:
    """Runs of equal samples. Searching the comparisons as bytes is several times faster than NumPy."""
    repeats = bytearray(len(samples) - 1)
    np.equal(samples[1:], samples[:-1], out=np.frombuffer(repeats, bool))
    wanted = b"\1" * min(shortest - 1, len(samples))
    start = repeats.find(wanted)
    while start >= 0:
        last = repeats.find(b"\0", start)
        last = len(repeats) if last < 0 else last
        yield start, last + 1
        start = repeats.find(wanted, last)
