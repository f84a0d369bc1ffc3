"""One run over all the inputs: they become events, whole events go to the workers, and results come back."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seisdisc.association.decisions import with_decisions
from seisdisc.association.events import check_labels
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, Grouping
from seisdisc.core.record import Span
from seisdisc.core.results import EventResult, StationResult
from seisdisc.core.row import Row
from seisdisc.io.folders import MANIFEST
from seisdisc.io.inputs import Inputs
from seisdisc.io.rows import record_row
from seisdisc.pipeline.batch import process
from seisdisc.pipeline.batching import MOST_ROWS_SHARING_FILES, keyed_batches
from seisdisc.pipeline.encoding import decode
from seisdisc.pipeline.job import ALL_TIME, Job
from seisdisc.pipeline.journal import Journal
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.sources import FoundEvents, find_events
from seisdisc.pipeline.summary import NOT_IN_CATALOG, Summary, describe_grouping
from seisdisc.pipeline.workers import DaskWorkers, LocalWorkers, Workers, finished_batches

if TYPE_CHECKING:
    from seisdisc.catalogs.reading import Catalog

UNPACKED_RECORDS = 20_000
"""The results of further records stay compressed in memory, and are unpacked whenever they are used."""


@dataclass(frozen=True)
class Run:
    """``job`` is the job as it was done, with the options in it, and ``catalog`` is the one they name."""

    results: list[EventResult]
    summary: Summary
    job: Job
    catalog: "Catalog | None"
    _journal: Journal
    _keys: list[str]

    @property
    def stations(self) -> Iterator[StationResult]:
        return (station for result in self.results for station in result.stations)

    def vectors(self) -> Iterator[np.ndarray]:
        """Yield the usable stations' vectors in order, a batch at a time, while the journal is open."""
        for key in self._keys:
            yield np.frombuffer(self._journal[key].vectors, np.float32).reshape(-1, self.job.vector_size)

    def all_vectors(self) -> np.ndarray:
        return np.concatenate([np.empty((0, self.job.vector_size), np.float32), *self.vectors()])


def run(inputs: Inputs, job: Job, options: Options, journal: Journal) -> Run:
    """Do the job on every event. The inputs' rows are let go of as the run goes, to keep memory flat."""
    job, catalog, rows = options.applied_to(job), options.read_catalog(), len(inputs.rows)
    with closing(_workers(job, options, inputs)) as workers:
        found = find_events(inputs, catalog.events if catalog else None, job, workers, options, journal)
        for event in found.events if job.recipe else ():  # In `pick`, the analyst can mend two labels.
            check_labels(event)
        results, keys = _measure(found.events, inputs, job, workers, options, journal)
    is_quiet = _lists_no_event(inputs, rows, catalog, job.within)
    if not (catalog or results or inputs.table_picks or found.scan):  # Then only event files list events.
        is_quiet |= job.within != ALL_TIME and rows > found.passed_over
    if not (results or found.scanned_files or is_quiet):
        raise InputError(_why_none(found, inputs.passed_over, job, catalog))
    results = with_decisions(results, found.decisions, catalog.events if catalog else ())
    usable, skipped, listed = _counts(results)
    if catalog or found.scan:  # A file of an archive that cannot be read is reported, but is no event.
        results = [
            result for result in results if result.event.grouping != Grouping.NAME or result.event.stations
        ]
    given = {os.path.abspath(path) for path in options.files}
    unused_tables = [table for table in inputs.unused_tables if os.path.abspath(table) not in given]
    summary = Summary(
        usable=usable,
        skipped=skipped + (found.scan.skipped if found.scan else []),
        redundant=max(rows - found.passed_over - found.unneeded - found.scanned_files - listed, 0),
        passed_over=inputs.passed_over + found.passed_over - len(inputs.unused_tables) + len(unused_tables),
        grouping=describe_grouping(result.event for result in results),
        unused_tables=unused_tables,
        strict=options.strict,
        unneeded=found.unneeded,
        scan=found.scan,
        misses_catalog=bool(catalog and not is_quiet) and not any(r.event.catalog for r in results),
        is_quiet=is_quiet and bool(found.unneeded or not skipped),
    )
    return Run(results, summary, job, catalog, journal, keys)


def _measure(
    events: list[Event], inputs: Inputs, job: Job, workers: Workers, options: Options, journal: Journal
) -> tuple[list[EventResult], list[str]]:
    """Return the events' results, and the keys under which the journal has their batches."""
    results, keys, done, total = [], [], 0, sum(len(event.records) for event in events)
    for key, batch, finished in finished_batches(
        keyed_batches(events, inputs, job), process, workers, journal
    ):
        keys.append(key)
        results += decode(finished.results, batch.events, options.measures_again, done > UNPACKED_RECORDS)
        done += sum(len(event.records) for event in batch.events)
        options.report("Reading", done, total)
    return results, keys


def _counts(results: list[EventResult]) -> tuple[int, list[Row], int]:
    """Return the number of usable records, the skipped ones, and how many input rows have a result."""
    usable, skipped, listed = 0, [], set()
    for each in (station for result in results for station in result.stations):
        usable += each.is_usable
        if not each.is_usable:
            skipped.append(record_row(each))
        if each.event.grouping != Grouping.SCAN:
            listed.add(each.given.row_number)
    return usable, skipped, len(listed)


def _lists_no_event(inputs: Inputs, rows: int, catalog: "Catalog | None", within: Span) -> bool:
    """Whether the catalogue, the picks or the manifest list no event in the time that is wanted."""
    if catalog:
        times = [known.account.time for known in catalog.events]
    elif inputs.table_picks is not None:
        times = [each.pick.time for each in inputs.table_picks]
    else:
        return not rows and any(os.path.basename(table).lower() == MANIFEST for table in inputs.tables)
    return not any(time is None or within[0] <= time < within[1] for time in times)


def _why_none(found: FoundEvents, passed_over: int, job: Job, catalog: "Catalog | None") -> str:
    if job.within != ALL_TIME:
        return "the inputs hold no event between --start and --end, which are in UTC"
    if found.unneeded and not catalog:
        return "no event of the table of picks lies in the time of the waveforms, at their stations"
    if found.unneeded:
        return f"{NOT_IN_CATALOG}: none lies in the time of the waveforms, within reach of their stations"
    return (
        f"the inputs hold no waveform file ({passed_over + found.passed_over} other files were passed over)"
    )


def _workers(job: Job, options: Options, inputs: Inputs) -> Workers:
    if options.scheduler:
        return DaskWorkers(job, options.scheduler)
    files = {row.path for row in inputs.rows[: 64 * options.workers]} - inputs.streams.keys()
    if len(files) <= 1 and len(inputs.rows) <= MOST_ROWS_SHARING_FILES + len(inputs.streams):
        return Workers(job)
    return LocalWorkers(job, min(options.workers, max(len(files), 2)))
