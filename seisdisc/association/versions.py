"""Reading a station's channels. Files that follow each other are joined, and others are further versions."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from seisdisc.association.headers import FAR_APART_S
from seisdisc.association.recordings import LONGEST_OVERLAP_S
from seisdisc.core.errors import Unusable
from seisdisc.core.record import Span, Trace
from seisdisc.io.read import Files


@dataclass(slots=True)
class Version:
    """One channel's traces, from one file or from several that follow each other.

    ``starts`` has the time of the channel's first sample in each file, even if the traces start later.
    """

    starts: dict[str, float]
    traces: list[Trace]

    @property
    def path(self) -> str:
        return next(iter(self.starts))

    @property
    def first_sample(self) -> float:
        return next(iter(self.starts.values()))


Versions = dict[str, list[Version]]
"""The versions of each channel, such as a raw and a filtered one."""


def read_versions(
    station: str,
    paths: Sequence[str],
    files: Files,
    cut: Span | None = None,
    stretch: Span | None = None,
    with_rows: Collection[str] = (),
) -> tuple[Versions, dict[str, Unusable]]:
    """Return a station's channels in these files, and the files that cannot be read.

    Only the samples within ``cut`` are kept or, without one, the traces of one ``stretch``. A file that is
    not among those ``with_rows`` may carry the record on past that stretch.
    """
    parts, faults = defaultdict(list), {}
    # In whole minutes, so that an event's stations ask a shared file for the same part.
    needed = cut and (cut[0] // 60 * 60, cut[1] // 60 * 60 + 60)
    for path in paths:
        try:
            for name, traces in files.read(path, needed).get(station, {}).items():
                kept = traces
                if cut:
                    kept = _trimmed(traces, cut)
                elif stretch and (path in with_rows or _has_long_gap(traces)):
                    kept = _overlapping(traces, (stretch[0] - 1, stretch[1] + 1))
                if kept:
                    parts[name].append(Version({path: traces[0].start}, kept))
        except Unusable as fault:
            faults[path] = fault.with_traceback(None)
    return {name: _joined(parts[name]) for name in sorted(parts)}, faults


def _joined(parts: list[Version]) -> list[Version]:
    versions: list[Version] = []
    for part in sorted(parts, key=lambda part: part.traces[0].start) if len(parts) > 1 else parts:
        first, last = part.traces[0], part.traces[-1]
        for earlier in versions:
            gap_s = first.start - earlier.traces[-1].end
            is_later = first.start > earlier.traces[0].start and last.end > earlier.traces[-1].end
            # A file that repeats most of another is a version of it, even if it goes on a little.
            adds_s = min(first.start - earlier.traces[0].start, last.end - earlier.traces[-1].end)
            if is_later and -LONGEST_OVERLAP_S <= gap_s <= FAR_APART_S and (adds_s > 1 or gap_s > -1):
                earlier.starts, earlier.traces = earlier.starts | part.starts, earlier.traces + part.traces
                break
        else:
            versions.append(part)
    return versions


def _has_long_gap(traces: list[Trace]) -> bool:
    return any(later.start - earlier.end > FAR_APART_S for earlier, later in pairwise(traces))


def _overlapping(traces: list[Trace], span: Span) -> list[Trace]:
    """Return the traces that hold some of the span. Before it, only the last few that start are looked at."""
    first, stop = (bisect(traces, time, key=attrgetter("start")) for time in span)
    return [trace for trace in traces[max(first - 8, 0) : stop] if trace.end > span[0]]


def _trimmed(traces: list[Trace], span: Span) -> list[Trace]:
    """Return the samples within the span, with what the file's header says of the event."""
    kept = [cut for trace in _overlapping(traces, span) if len((cut := trace.during(*span)).samples)]
    head = traces[0]
    if kept and kept[0].origin_s is None and kept[0].onset_s is None and head.start < kept[0].start:
        # Of a long SAC file that was read in parts, only the first part has the header's values.
        first, shift_s = kept[0], kept[0].start - head.start
        onset_s, origin_s = (None if s is None else s - shift_s for s in (head.onset_s, head.origin_s))
        is_inside = onset_s is not None and 0 < onset_s < span[1] - first.start
        facts = replace(head, onset_s=onset_s if is_inside else None, origin_s=origin_s, flags=first.flags)
        kept[0] = replace(facts, start=first.start, rate_hz=first.rate_hz, samples=first.samples)
    return kept
