"""What a worker does with one batch of events: read the stations, measure them, and keep one record each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from seisdisc.association.headers import headers_of
from seisdisc.association.stations import StationFiles, list_stations, read_station
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Event, Station
from seisdisc.core.reasons import Explanation
from seisdisc.core.record import HEADERS_ONLY, Header, Record
from seisdisc.io.read import Files
from seisdisc.pipeline.encoding import encode
from seisdisc.pipeline.event_results import Measured, MeasuredEvent, event_results
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import Finished
from seisdisc.pipeline.measure import measure_stations
from seisdisc.pipeline.origin_check import choose_candidate

STACK_RECORDS = 256
HELD_SAMPLES = 4_000_000
GROUP_STATIONS, GROUP_BYTES = 128, 12_000_000  # of one event, picked together
CUT_BYTES = 40_000  # stands for the part of a long file that is read for one event


class Batch(NamedTuple):
    """Whole events, or files whose headers are wanted. Paths open from ``folder``, or name ``streams``."""

    folder: str
    streams: Mapping[str, Any]
    events: Sequence[Event] = ()
    paths: Sequence[str] = ()
    sizes: Mapping[str, int] | None = None
    crashing: frozenset[str] = frozenset()
    """Files that have ended a worker, and are not read again."""
    work: Any = None
    """What any other task needs."""

    def files(self) -> Files:
        return Files(self.streams, self.folder, self.crashing, self.sizes)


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
    """Return the results of the batch's events, and the float32 vectors of the usable stations."""
    measured = measure_events(job, batch.events, batch.files())
    vectors = (each.vector for event in measured for each in event.stations if each.vector is not None)
    return Finished(
        encode(measured, batch.events), b"".join(v.astype("f4", copy=False).tobytes() for v in vectors)
    )


def measure_events(
    job: Job, events: Sequence[Event], files: Files, keeps_stations: bool = False
) -> list[MeasuredEvent]:
    """Measure whole events. One may turn out to be several, or to lie outside the time that is wanted."""
    events = list(events)
    undecided = [place for place, event in enumerate(events) if event.candidates]
    picked = _measure(replace(job, recipe=None, model=None, keep=None), [events[n] for n in undecided], files)
    for place, found in zip(undecided, picked, strict=True):
        events[place] = choose_candidate(events[place], [each.result for each in found], job.reading)
    measured = zip(events, _measure(job, events, files, keeps_stations), strict=True)
    return [part for place, pair in enumerate(measured) for part in event_results(job, place, *pair)]


def _measure(
    job: Job, events: Sequence[Event], files: Files, keeps_stations: bool = False
) -> list[list[Measured]]:
    found: dict[int, list[Measured]] = {id(event): [] for event in events}
    for stack in _stacks(job, events, files):
        for each in measure_stations(job, stack):
            found[id(each.station.event)].append(Measured.of(each, job, keeps_stations))
    return list(found.values())


def _stacks(job: Job, events: Sequence[Event], files: Files) -> Iterator[list[Station]]:
    """Gather stations for stacked work, file by file, so that only a few long files are held at a time.

    A stack holds one whole group of an event or none, so that no pick depends on what else is in the batch.
    """
    groups = [group for event in events for group in _groups(list_stations(event, files, job.channel), files)]
    stack: list[Station] = []
    held: dict[int, int] = {}
    in_stack: set[str] = set()
    for group, paths in sorted(groups, key=lambda pair: min(pair[1])):
        event = group[0].event
        is_full = len(stack) >= STACK_RECORDS or (
            sum(held.values()) >= HELD_SAMPLES and not files.keeps(paths)
        )
        if is_full or event.id in in_stack:
            yield stack
            stack, held, in_stack = [], {}, set()
        in_stack.add(event.id)
        files.make_room(paths)
        for station in (station for listed in group for station in read_station(listed, files, job.reading)):
            stack.append(station)
            if isinstance(station.record, Record):
                for each in (station.record, *station.record.horizontals):
                    held[id(each.segments)] = sum([len(samples) for _, samples in each.segments])
    if stack:
        yield stack


def _groups(stations: list[StationFiles], files: Files) -> Iterator[tuple[list[StationFiles], set[str]]]:
    """Yield an event's stations with their files: all at once, unless they would take too much memory."""

    def size(path: str) -> int:
        return CUT_BYTES if stations[0].event.origin.time and files.is_large(path) else files.size(path)

    group: list[StationFiles] = []
    paths: set[str] = set()
    held = 0
    for listed in sorted(stations, key=lambda listed: listed.code):
        more = sum(size(path) for path in listed.paths if path not in paths)
        if group and (len(group) == GROUP_STATIONS or (more and held + more > GROUP_BYTES)):
            yield group, paths
            group, paths, held, more = [], set(), 0, sum(map(size, listed.paths))
        group.append(listed)
        paths.update(listed.paths)
        held += more
    if group:
        yield group, paths
