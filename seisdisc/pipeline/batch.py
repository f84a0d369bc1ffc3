"""What a worker does with one batch of events: read the stations, measure them, and keep one record each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from seisdisc.association.headers import Header, header_of_record, headers_of, shared_part
from seisdisc.association.naming import time_name
from seisdisc.association.stations import list_stations, read_station
from seisdisc.association.versions import StationRows
from seisdisc.core.channels import rank
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Event, Grouping, Station
from seisdisc.core.grouping import split_by
from seisdisc.core.reasons import Explanation, Flag
from seisdisc.core.record import HEADERS_ONLY, Record, Span
from seisdisc.core.row import OnsetSource
from seisdisc.io.read import Files
from seisdisc.picking.checks import OTHER_EVENT, SURROUNDINGS_S
from seisdisc.picking.stations import split_by_source
from seisdisc.pipeline.journal import Finished
from seisdisc.pipeline.measure import Job, measure_stations
from seisdisc.pipeline.outcome import Outcome, encode

STACK_RECORDS = 256
HELD_SAMPLES = 4_000_000
GROUP_STATIONS, GROUP_BYTES = 128, 12_000_000  # of one event, picked together


@dataclass(frozen=True)
class Batch:
    """Whole events, or files whose headers are wanted. Paths open from ``folder``, or name ``streams``."""

    folder: str
    streams: Mapping[str, Any]
    events: Sequence[Event] = ()
    paths: Sequence[str] = ()
    sizes: Mapping[str, int] | None = None
    crashing: frozenset[str] = frozenset()
    """Files that have ended a worker, and are not read again."""

    def files(self) -> Files:
        return Files(self.streams, self.folder, self.crashing, self.sizes)


class _Candidate(NamedTuple):
    """A record that may get its station's vote. The smallest ``merit`` does."""

    event: Event
    outcome: Outcome
    vector: np.ndarray | None
    merit: tuple[object, ...]
    span: Span | None


def read_headers(job: Job, batch: Batch) -> list[list[Header] | Explanation]:
    """Return each file's headers, or why it has none."""
    files = batch.files()
    found: list[list[Header] | Explanation] = []
    for path in batch.paths:
        try:
            found.append(headers_of(files.traces(path, HEADERS_ONLY)))
        except Unusable as fault:
            found.append(fault.reason)
    return found


def process(job: Job, batch: Batch) -> Finished:
    """Return the outcomes of the batch's events, and the float32 vectors of the usable ones."""
    candidates: dict[str, list[_Candidate]] = {event.id: [] for event in batch.events}
    for stack in _stacks(job, batch):
        outcomes, vectors = measure_stations(job, [station for _, station in stack])
        remaining = iter(vectors)
        for (event, station), outcome in zip(stack, outcomes, strict=True):
            vector = next(remaining, None) if outcome.usable else None
            candidates[event.id].append(_candidate(job, event, station, outcome, vector))
    kept = [found for own in candidates.values() for found in _one_source(_one_a_station(own))]
    stored = b"".join(found.vector.tobytes() for found in kept if found.vector is not None)
    return Finished(encode([found.outcome for found in kept]), stored)


def _stacks(job: Job, batch: Batch) -> Iterator[list[tuple[Event, Station]]]:
    """Gather stations for stacked work, file by file, so that only a few long files are held at a time.

    A stack holds one whole group of an event or none, so that no pick depends on what else is in the batch.
    """
    files = batch.files()
    margins_s = _margins_s(job)
    groups = [
        group for event in batch.events for group in _groups(list_stations(event, files, job.channel), files)
    ]
    stack: list[tuple[Event, Station]] = []
    held: dict[int, int] = {}
    events: set[str] = set()
    for group, paths in sorted(groups, key=lambda pair: min(pair[1])):
        event = group[0].event
        is_full = len(stack) >= STACK_RECORDS or (
            sum(held.values()) >= HELD_SAMPLES and not files.keeps(paths)
        )
        if is_full or event.id in events:
            yield stack
            stack, held, events = [], {}, set()
        events.add(event.id)
        files.make_room(paths)
        for station in (
            station for own in group for station in read_station(own, files, job.channel, margins_s)
        ):
            stack.append((event, station))
            if isinstance(station.record, Record):
                for each in (station.record, *station.record.horizontals):
                    held[id(each.segments)] = sum([len(samples) for _, samples in each.segments])
    if stack:
        yield stack


def _groups(stations: list[StationRows], files: Files) -> Iterator[tuple[list[StationRows], set[str]]]:
    """Yield an event's stations with their files: all at once, unless they would take too much memory."""
    group: list[StationRows] = []
    paths: set[str] = set()
    for own in sorted(stations, key=lambda own: (own.paths, own.code)):
        more = paths.union(own.paths)
        if group and (
            len(group) == GROUP_STATIONS or (more != paths and sum(map(files.size, more)) > GROUP_BYTES)
        ):
            yield group, paths
            group, more = [], set(own.paths)
        group.append(own)
        paths = more
    if group:
        yield group, paths


def _margins_s(job: Job) -> tuple[float, float] | None:
    """How much of a long file is needed before and after a known onset, by the picker and any window."""
    cut_s = job.recipe.cut_samples / job.recipe.rate_hz if job.recipe else 0.0
    return (SURROUNDINGS_S + job.window_s, 300 + cut_s) if job.onset == "best" else None


def _candidate(
    job: Job, event: Event, station: Station, outcome: Outcome, vector: np.ndarray | None
) -> _Candidate:
    row, record = outcome.row, station.record
    merit: tuple[object, ...] = (not isinstance(record, Record), not outcome.usable)
    if not isinstance(record, Record):
        return _Candidate(event, outcome, vector, (*merit, row.path), None)
    # Of two versions of a channel, the raw one holds whole counts, and has the shorter name.
    last = record.segments[-1].samples[-16:]
    is_processed = last.dtype.kind == "f" and bool((last % 1).any())
    merit += (row.onset_source != OnsetSource.MANUAL, rank(row.channel, record.rate_hz), row.channel)
    merit += (is_processed, len(row.path), row.path)
    if job.keep == "windows":
        outcome = replace(outcome, header=header_of_record(record))
    span = None if record.start is None else (record.start, record.start + record.duration_s)
    return _Candidate(event, outcome, vector, merit, span)


def _one_a_station(candidates: list[_Candidate]) -> list[_Candidate]:
    """Keep each station's best usable record of a time, and every row that holds an analyst's work."""
    kept = []
    for own in split_by(candidates, lambda found: found.outcome.station):
        if len(own) == 1:
            kept += own
            continue
        best = min(own, key=lambda found: found.merit)
        for found in own:
            row, chosen = found.outcome.row, best.outcome.row
            elsewhen = found.span and best.span and not shared_part(found.span, best.span)
            if (row.path, row.channel) == (chosen.path, chosen.channel) or elsewhen:
                kept.append(found)
            elif row.is_reviewed or (best.span is None and not row.channel and not chosen.channel):
                kept.append(found._replace(outcome=replace(found.outcome, is_spare=True)))
    return sorted(kept, key=lambda found: (found.outcome.index, found.outcome.row.channel))


def _one_source(candidates: list[_Candidate]) -> list[_Candidate]:
    """Stations whose onsets cannot belong to one source do not vote together.

    If only the time that their files cover joined them, they become separate events.
    """
    timed = [n for n, found in enumerate(candidates) if found.outcome.row.onset_time is not None]
    groups = split_by_source([candidates[n].outcome.row for n in timed])
    if len(groups) < 2:
        return candidates
    event, sizes = candidates[0].event, sorted(map(len, groups))
    for group in groups:
        for found, n in ((candidates[timed[place]], timed[place]) for place in group):
            row = found.outcome.row
            if event.grouping == Grouping.TIME and group is not groups[0]:
                first = min(candidates[timed[place]].outcome.row.onset_time or 0 for place in group)
                row = replace(row, event=f"{event.id}@{time_name(first)}")
            elif event.grouping != Grouping.TIME and (len(group) < sizes[-1] or sizes[-1] == sizes[-2]):
                reason = OTHER_EVENT if found.outcome.usable else row.reason
                row = replace(row, flags=(*row.flags, Flag.OTHER_EVENT), reason=reason)
            candidates[n] = found._replace(outcome=replace(found.outcome, row=row))
    return candidates
