"""The scan as a source of events: workers pick the continuous data, and this process associates the picks."""

import hashlib
import math
import os
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, groupby

from seisdisc.association.events import split_off_continuous
from seisdisc.association.index import Index
from seisdisc.association.look_up import look_up
from seisdisc.association.naming import time_name
from seisdisc.association.stretches import Stretch
from seisdisc.core.catalog import CatalogPick
from seisdisc.core.channels import LOWEST_RATE_HZ
from seisdisc.core.event import Event, Grouping
from seisdisc.core.origin import Origin
from seisdisc.core.reasons import Explanation
from seisdisc.core.record import Span
from seisdisc.core.release import VERSION
from seisdisc.core.row import Row, Status
from seisdisc.io.inputs import Inputs
from seisdisc.io.read import stamp
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import Finished, Journal
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.scan_tasks import decode_picked, pick_station
from seisdisc.pipeline.summary import ScanSummary
from seisdisc.pipeline.workers import Workers, finished_batches
from seisdisc.scanning.association import associate
from seisdisc.scanning.events import FoundEvent
from seisdisc.scanning.picks import MARGIN_S, WINDOW_S, PhasePick
from seisdisc.scanning.pool import AROUND_S

SPAN_S = 90 * WINDOW_S
"""A worker picks one station from one multiple of this time to the next: three hours."""


@dataclass
class _Coverage:
    """When each station had data, in order of time, and why files gave none."""

    live: dict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[str, Explanation] = field(default_factory=dict)

    def recording(self, time: float) -> list[str]:
        latest = ((name, spans, bisect(spans, (time, math.inf))) for name, spans in self.live.items())
        return [name for name, spans, count in latest if count and time < spans[count - 1][1]]


def split_off_pieces(stretches: list[Stretch], continuous: Sequence[Stretch]) -> list[Stretch]:
    """Take out the short files with no known event that were recorded while other data were continuous.

    They are what a station with many gaps leaves, and their events would else be listed twice.
    """
    spans = sorted(stretch.span for stretch in continuous if stretch.span)
    ends = list(accumulate((end for _, end in spans), max))

    def is_during(stretch: Stretch) -> bool:
        count = bisect(spans, (stretch.span[1],)) if stretch.span else 0
        return bool(stretch.span and count and stretch.span[0] < ends[count - 1])

    return split_off_continuous(stretches, is_during)


def scan(
    stretches: Sequence[Stretch],
    inputs: Inputs,
    job: Job,
    workers: Workers,
    options: Options,
    journal: Journal,
) -> tuple[list[Event], ScanSummary]:
    """Return the events in continuous data, with their records, and an account of what was scanned."""
    index, coverage = Index(stretches), _Coverage()
    tasks = _tasks(stretches, job.within)

    def picks() -> Iterator[PhasePick]:
        batches = (_batch(station, span, index, inputs, job) for span, station in tasks)
        results = enumerate(finished_batches(batches, _picked, workers, journal), 1)
        for _, at_once in groupby(results, lambda each: each[1][1].work[1]):
            found = []
            for done, (_, batch, finished) in at_once:
                picked = decode_picked(finished.results)
                found += picked.picks
                coverage.live[batch.work[0]] += picked.live
                coverage.faults |= picked.faults
                options.report("Scanning", done, len(tasks))
            yield from sorted(found, key=lambda pick: pick.time)

    places_at = partial(job.inventory.places, {station for _, station in tasks})
    events, names = [], Counter[str]()
    for found in associate(picks(), places_at, coverage.recording):
        if job.within[0] <= found.time < job.within[1]:
            names[name := time_name(math.floor(found.time))] += 1
            events.append(_event(found, name if names[name] == 1 else f"{name}#{names[name]}", index, job))
    events = [event for event in events if event.records]
    live_s = {
        station: sum(max(min(end, job.within[1]) - max(start, job.within[0]), 0) for start, end in spans)
        for station, spans in coverage.live.items()
    }
    stations = [station for station, seconds in live_s.items() if seconds]
    unplaced = sorted(set(stations) - places_at(0.0).keys()) if job.inventory else []
    skipped = [Row(path, status=Status.SKIPPED, reason=reason) for path, reason in coverage.faults.items()]
    return events, ScanSummary(len(stations), sum(live_s.values()) / 3600, unplaced, skipped)


def _tasks(stretches: Sequence[Stretch], within: Span) -> list[tuple[Span, str]]:
    """Return the spans and stations to pick, in order of time. Picks round ``within`` are needed too."""
    first, last = within[0] - AROUND_S, within[1] + AROUND_S + WINDOW_S
    first, last = (time if math.isinf(time) else time // WINDOW_S * WINDOW_S for time in (first, last))
    tasks = {
        ((max(number * SPAN_S, first), min((number + 1) * SPAN_S, last)), station)
        for stretch in stretches
        if stretch.span and (start := max(stretch.span[0], first)) < (end := min(stretch.span[1], last))
        for number in range(math.floor(start / SPAN_S), math.ceil(end / SPAN_S))
        for station in stretch.header.stations
    }
    return sorted(tasks)


def _batch(station: str, span: Span, index: Index, inputs: Inputs, job: Job) -> tuple[str, Batch]:
    """Return a batch under a key that changes with its files. Slow channels are read only if all are slow."""
    sensors = index.covering(station, (span[0] - MARGIN_S, span[1] + MARGIN_S))
    sensors = [files for files in sensors if files[0].header.rate_hz >= LOWEST_RATE_HZ] or sensors
    paths = sorted({stretch.row.path for files in sensors for stretch in files})
    stamps = [os.urandom(8).hex() if path in inputs.streams else stamp(path) for path in paths]
    facts = VERSION, job.channel, job.inventory.epoch(station, span[0]), station, span, paths, stamps
    key = f"scan {hashlib.sha256(ascii(facts).encode()).hexdigest()}"
    return key, Batch(os.getcwd(), inputs.streams_of(paths), paths=paths, work=(station, span))


def _picked(job: Job, batch: Batch) -> Finished:
    return Finished(pick_station(job, batch), b"")


def _event(found: FoundEvent, name: str, index: Index, job: Job) -> Event:
    """Return the event with the records of the stations that have its P."""
    picks = []
    for station, p, s, distance_km in found.arrivals:
        if p:
            network, _, code = station.partition(".")
            picks.append(
                CatalogPick(network, code, "", "", p.time, False, p.uncertainty_s, distance_km, s and s.time)
            )
    # With no origin as yet, no other station is looked up.
    event = look_up(Event(name, Grouping.SCAN, picks=tuple(picks)), index, job.reading)
    if found.latitude is None:
        return event
    origin = Origin(found.time, found.latitude, found.longitude, found.depth_km)
    return replace(event, origin=origin, error_km=found.error_km)
