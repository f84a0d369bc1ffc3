"""One run over all the inputs: headers become events, whole events go to the workers, outcomes come back."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import cycle, tee
from typing import TypeGuard

import numpy as np

from seisdisc.association.event_tables import match_event_rows
from seisdisc.association.events import SAME_ID_S, associate, needs_headers
from seisdisc.association.headers import NO_HEADERS, Header, unrelated_starts
from seisdisc.core.errors import InputError, Unusable, UsageError
from seisdisc.core.event import Event, EventRow, Grouping, origin_of
from seisdisc.core.grouping import split_by
from seisdisc.core.reasons import Reason
from seisdisc.core.row import Row
from seisdisc.io.entries import protect_entries
from seisdisc.io.inputs import Input, Inputs, find_inputs
from seisdisc.io.merge_rows import merge_rows, picks_only
from seisdisc.io.outputs import StrPath, check_outputs
from seisdisc.io.read import Files, is_sac_or_seed, named_like_waveform, read_file
from seisdisc.pipeline.batch import Batch, process, read_headers
from seisdisc.pipeline.batching import MOST_ROWS_SHARING_FILES, keyed_batches
from seisdisc.pipeline.journal import Journal
from seisdisc.pipeline.measure import Job
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.outcome import Outcome, decode
from seisdisc.pipeline.workers import DaskWorkers, LocalWorkers, Workers

HEADER_FILES = 128
NO_WAVEFORM = (Reason.NOT_WAVEFORM, Reason.EMPTY, Reason.MISSING)


@dataclass(frozen=True)
class Summary:
    """Every file accounted for. ``redundant`` counts those with a station's other channels."""

    usable: int
    skipped: list[Row] = field(repr=False)
    redundant: int
    passed_over: int
    grouping: str
    unused_tables: list[str] = field(default_factory=list)
    strict: bool = False

    @property
    def failure(self) -> str:
        """Why the run counts as failed, if it does."""
        if not self.usable:
            return "no record was usable; `seisdisc inspect FILE` explains why"
        return "records were skipped, and --strict is set" if self.strict and self.skipped else ""

    def may_write(self, output: StrPath | None) -> TypeGuard[StrPath]:
        """Whether the output is named and may be written: a run that has failed replaces no earlier one."""
        if output and self.failure and os.path.exists(output):
            logging.getLogger("seisdisc").warning("%s is left as it was, since this run has failed", output)
            return False
        return bool(output)

    @property
    def reasons(self) -> Counter[str]:
        return Counter(str(row.reason.code) for row in self.skipped)


@dataclass(frozen=True)
class Run:
    """``groupings`` says how each event was found, and ``known`` what tables of events say of it."""

    outcomes: list[Outcome]
    summary: Summary
    groupings: dict[str, Grouping]
    known: dict[str, EventRow]
    _journal: Journal
    _keys: list[str]
    _vector_size: int

    def vectors(self) -> Iterator[np.ndarray]:
        """Yield the usable outcomes' vectors in order, a batch at a time, while the journal is open."""
        for key in self._keys:
            yield np.frombuffer(self._journal[key].vectors, np.float32).reshape(-1, self._vector_size)

    def all_vectors(self) -> np.ndarray:
        return np.concatenate([np.empty((0, self._vector_size), np.float32), *self.vectors()])


def checked_inputs(
    inputs: Iterable[Input], outputs: Sequence[StrPath | None] = (), also_read: Iterable[StrPath | None] = ()
) -> Inputs:
    """Find the inputs, and refuse outputs that would overwrite one of them or a person's entries."""
    found = find_inputs(inputs)
    # An earlier output that merely lies in an input folder is no input.
    names = {os.path.basename(output) for output in outputs if output}
    rows = (
        r for r in found.rows if found.asks_for(r) or os.path.basename(r.path) not in names or _reads(r.path)
    )
    files = (path for row in rows for path in (row.path, *row.other_files))
    check_outputs(outputs, (path for paths in (files, found.tables, also_read) for path in paths))
    for output in outputs:
        if output and os.path.exists(output):
            if is_sac_or_seed(os.fspath(output)):
                raise UsageError(
                    f"{output} is a waveform file, and those are never overwritten; name another"
                )
            protect_entries(output, found)
    return found


def _reads(path: str) -> bool:
    try:
        read_file(path)
    except Unusable as fault:
        return fault.reason.code not in NO_WAVEFORM or named_like_waveform(path)
    return True


def run(
    inputs: Inputs,
    job: Job,
    options: Options,
    journal: Journal,
    revise: Callable[[list[Event]], list[Event]] | None = None,
) -> Run:
    """Do the job on every event. ``revise`` may add what a catalogue knows to the events beforehand.

    The inputs' rows are let go of as the run goes, to keep memory flat.
    """
    job = replace(job, onset=options.onset, channel=options.channel)
    total = len(inputs.rows)
    outcomes: list[Outcome] = []
    with closing(_workers(job, options, inputs)) as workers:
        headers = _read_headers(inputs, workers, options, always=revise is not None)
        passed_over = sum(not own for own in headers.values())
        false_starts = unrelated_starts(headers, Files(inputs.streams).traces)
        events = associate(inputs.rows, headers, options.group, false_starts)
        headers.clear()
        inputs.rows.clear()
        origins = {row.event: row.origin.time for row in inputs.events if row.is_origin}
        events = [_with_origin(event, origins.get(event.id)) for event in events] if origins else events
        events = revise(events) if revise else events
        events = [_with_picks(event, inputs.picks) for event in events] if inputs.picks else events
        groupings = {sys.intern(event.id): event.grouping for event in events}
        catalog_ids = {event.id: event.catalog_id for event in events if event.catalog_id}
        rows_in_all, done, keys = sum(len(event.rows) for event in events), 0, []
        batches, ahead = tee(
            (key, batch, key in journal) for key, batch in keyed_batches(events, inputs, job)
        )
        finishing = workers.map(process, (batch for _, batch, is_done in ahead if not is_done))
        for key, batch, is_done in batches:
            keys.append(key)
            if is_done:
                finished = journal[key]
            else:
                finished = journal[key] = next(finishing)
            outcomes += decode(finished.outcomes)
            done += sum(len(event.rows) for event in batch.events)
            options.report("Reading", done, rows_in_all)
    if not outcomes:
        count = inputs.passed_over + passed_over
        raise InputError(f"the inputs hold no waveform file ({count} other files were passed over)")

    known = _apply_event_rows(outcomes, inputs.events, catalog_ids) if inputs.events else {}
    skipped = [outcome.row for outcome in outcomes if not outcome.usable]
    redundant = total - passed_over - len({outcome.index for outcome in outcomes})
    ways = Counter(
        groupings.get(event, Grouping.TIME) for event in {outcome.row.event for outcome in outcomes}
    )
    summary = Summary(
        len(outcomes) - len(skipped),
        skipped,
        redundant,
        inputs.passed_over + passed_over,
        _grouped(ways),
        inputs.unused_tables,
        options.strict,
    )
    return Run(outcomes, summary, groupings, known, journal, keys, job.vector_size)


def _workers(job: Job, options: Options, inputs: Inputs) -> Workers:
    if options.scheduler:
        return DaskWorkers(job, options.scheduler)
    files = {row.path for row in inputs.rows[: 64 * options.workers]} - inputs.streams.keys()
    if len(files) <= 1 and len(inputs.rows) <= MOST_ROWS_SHARING_FILES + len(inputs.streams):
        return Workers(job)
    return LocalWorkers(job, min(options.workers, max(len(files), 2)))


def _read_headers(
    inputs: Inputs, workers: Workers, options: Options, always: bool
) -> dict[str, tuple[Header, ...]]:
    """Read the headers that association needs. A file that is to be passed over gets none."""
    asked = {row.path for row in inputs.rows if inputs.asks_for(row)}
    headers: dict[str, tuple[Header, ...]] = {}
    for own in ([row.path for row in inputs.rows if row.path not in asked], sorted(asked)):
        only_tables = own and own[0] in asked and not (always or any(headers.values()))
        if only_tables and not needs_headers([row for row in inputs.rows if row.path in asked]):
            break
        size = min(HEADER_FILES, len(own) // workers.slots + 1)
        parts = [own[first : first + size] for first in range(0, len(own), size)]
        batches = (Batch(os.getcwd(), inputs.streams_of(part), paths=part) for part in parts)
        for part, found in zip(parts, workers.map(read_headers, batches), strict=True):
            for path, read in zip(part, found, strict=True):
                if isinstance(read, list):
                    headers[path] = tuple(read)
                else:
                    is_other = read.code in NO_WAVEFORM and not (path in asked or named_like_waveform(path))
                    headers[path] = () if is_other else NO_HEADERS
            options.report("Associating", len(headers), len(inputs.rows))
    return headers


def _with_origin(event: Event, time: float | None) -> Event:
    """An origin from a table of events tells the picker where to look."""
    if time and event.origin.time is None:
        return replace(event, origin=replace(event.origin, time=time))
    return event


def _with_picks(event: Event, picks: dict[str, list[Row]]) -> Event:
    """Add the picks of a review. They come after association, so that they never change an event's id."""
    pairs: list[tuple[int, Row]] = []
    time = event.origin.time or 0.0  # The same id and file name may be another event's on another day.
    start, end = event.span or (time, time + SAME_ID_S)
    for own in split_by(zip(event.indices, event.rows, strict=True), lambda pair: pair[1].path):
        indices, rows = zip(*own, strict=True)
        # Stations that became an event of their own have this event's id, then @ and a time.
        saved = [row for row in picks.get(rows[0].path, ()) if f"{row.event}@".startswith(f"{event.id}@")]
        saved = [r for r in saved if not (start and r.onset_time) or start - SAME_ID_S < r.onset_time < end]
        if any(row.is_reviewed for row in saved):
            picked = [replace(picks_only(row), path=rows[0].path, event=event.id) for row in saved]
            rows = tuple(merge_rows(picked, [replace(row, event=event.id) for row in rows]))
        pairs += zip(cycle(indices), rows)
    return replace(event, indices=tuple(index for index, _ in pairs), rows=tuple(row for _, row in pairs))


def _apply_event_rows(
    outcomes: list[Outcome], given: Sequence[EventRow], catalog_ids: dict[str, str]
) -> dict[str, EventRow]:
    """Give the records the labels and places that tables of events have for them."""
    times = {}
    for rows in split_by((outcome.row for outcome in outcomes), lambda row: row.event):
        onsets = (row.onset_time for row in rows if row.onset_time)
        times[rows[0].event] = origin_of(rows).time or min(onsets, default=None)
    known = match_event_rows(given, times, catalog_ids)
    for place, outcome in enumerate(outcomes):
        if entry := known.get(outcome.row.event):
            # `review` copies an event's place into its table, and the catalogue may relocate it later.
            is_catalogued = outcome.row.event in catalog_ids or "catalog_type" in outcome.row.extra
            values = replace(entry.origin, time=None).fill(outcome.row if is_catalogued else Row(""))
            outcomes[place] = replace(
                outcome, row=replace(outcome.row, label=entry.label or outcome.row.label, **values)
            )
    return known


def _grouped(ways: Counter[Grouping]) -> str:
    events = f"{ways.total():,} event{'' if ways.total() == 1 else 's'}"
    if len(ways) == 1:
        return f"{events}, grouped {next(iter(ways))}."
    return f"{events}, grouped: {', '.join(f'{ways[way]:,} {way}' for way in Grouping if ways[way])}."
