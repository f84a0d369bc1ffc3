"""Reading a station's channels. Files that follow each other are joined, and others are further versions."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

import numpy as np

from seisdisc.association.headers import FAR_APART_S
from seisdisc.association.recordings import LONGEST_OVERLAP_S
from seisdisc.core.errors import Unusable
from seisdisc.core.event import CatalogPick, Event
from seisdisc.core.record import Span, Trace
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.read import Files


@dataclass
class StationRows:
    """The rows of an event that name one station, each with its index among the inputs."""

    event: Event
    code: str
    station: str | None
    rows: list[tuple[int, Row]] = field(default_factory=list)

    @cached_property
    def paths(self) -> list[str]:
        return sorted({path for _, row in self.rows for path in (row.path, *row.other_files)})


@dataclass(slots=True)
class Version:
    """One channel's traces, from one file or from several that follow each other, with each file's start."""

    starts: dict[str, float]
    traces: list[Trace]

    @property
    def path(self) -> str:
        return next(iter(self.starts))


def read_versions(
    own: StationRows, files: Files, span: Span | None, margins_s: Span | None
) -> tuple[dict[str, list[Version]], dict[str, Unusable]]:
    """Return each channel's versions, such as a raw and a filtered one, and the files that cannot be read."""
    parts, faults, paths = defaultdict(list), {}, {row.path for _, row in own.rows}
    for path in own.paths:
        try:
            needed = margins_s and not files.keeps([path]) and _needed_span(own, files, margins_s)
            for name, traces in files.read(path, needed or None).get(own.station or "", {}).items():
                # Another file of the station may carry on past the time that the row's own file covers.
                is_whole = path not in paths and all(
                    b.start - a.end <= FAR_APART_S for a, b in pairwise(traces)
                )
                if traces := _within(traces, None if is_whole else span):
                    parts[name].append(Version({path: traces[0].start}, traces))
        except Unusable as fault:
            faults[path] = fault.with_traceback(None)
    versions: dict[str, list[Version]] = {}
    for name in sorted(parts):
        versions[name] = []
        for part in sorted(parts[name], key=lambda part: part.traces[0].start):
            for earlier in versions[name]:
                gap_s = part.traces[0].start - earlier.traces[-1].end
                if (
                    -LONGEST_OVERLAP_S <= gap_s <= FAR_APART_S
                    and part.traces[0].start > earlier.traces[0].start + 1
                    and part.traces[-1].end > earlier.traces[-1].end + 1
                ):
                    earlier.starts, earlier.traces = (
                        earlier.starts | part.starts,
                        earlier.traces + part.traces,
                    )
                    break
            else:
                versions[name].append(part)
    return versions, faults


def _needed_span(own: StationRows, files: Files, margins_s: Span) -> Span | None:
    """The time round the station's known onsets, or ``None`` if the picker has to search for one."""
    times = []
    for _, row in own.rows:
        if not has_given_onset(row):
            if not (pick := catalog_pick(own.event, own.station or ".")):
                return None
            times.append(pick.time)
        elif row.onset_s is None:
            times.append(row.onset_time or 0.0)
        else:
            starts = files.channels(row.path).get(own.station or "", {})
            times += [
                start + row.onset_s
                for name, start in starts.items()
                if row.channel not in starts or name == row.channel
            ]
    if not times or any(row.onset_source == OnsetSource.PREDICTED for _, row in own.rows):
        return None
    # In whole minutes, so that an event's stations ask a shared file for the same part.
    return (min(times) - margins_s[0]) // 60 * 60, (max(times) + margins_s[1]) // 60 * 60 + 60


def has_given_onset(row: Row) -> bool:
    return row.has_onset and row.onset_source != OnsetSource.AUTO and "onset_s" not in row.derived


def catalog_pick(event: Event, station: str) -> CatalogPick | None:
    """``station`` is ``NET.STA``. A pick made by hand comes before an automatic one."""
    if not event.picks:
        return None
    network, _, code = station.partition(".")
    own = (pick for pick in event.picks if pick.station == code and pick.network in (network, ""))
    return min(own, key=lambda pick: (not pick.manual, pick.time), default=None)


def _within(traces: list[Trace], span: Span | None) -> list[Trace]:
    """The traces of one stretch. A missing sample marks the channel's start, from which onsets count."""
    if span is None:
        return traces
    first, stop = (bisect(traces, time, key=attrgetter("start")) for time in (span[0] - 1, span[1] + 1))
    if first == stop or (first, stop) == (0, len(traces)):
        return traces[first:stop]
    start = replace(traces[0], rate_hz=traces[first].rate_hz, samples=np.array([np.nan]), flags=())
    return [start] * (first > 0) + traces[first:stop]
