"""From the inputs to their events, out of tables, event files, a catalogue or a scan."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seisdisc.association.analysts_picks import take_out_moved_rows, with_picks
from seisdisc.association.catalog import with_catalog
from seisdisc.association.decisions import with_origins
from seisdisc.association.events import associate, needs_headers, split_off_continuous
from seisdisc.association.headers import NO_HEADERS, header_from_sds_name, unrelated_starts
from seisdisc.association.look_up import AFTER_S
from seisdisc.association.naming import named
from seisdisc.association.stretches import stretches_of
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.channels import LOWEST_RATE_HZ
from seisdisc.core.event import Event, EventRow
from seisdisc.core.record import CONTINUOUS_S, Header, Span
from seisdisc.core.same_event import LONGEST_TRAVEL_S
from seisdisc.io.file_head import LARGE_BYTES
from seisdisc.io.inputs import Inputs
from seisdisc.io.read import NO_WAVEFORM, Files, named_like_waveform
from seisdisc.pipeline.batch import Batch, read_headers
from seisdisc.pipeline.job import ALL_TIME, Job
from seisdisc.pipeline.journal import Journal
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.summary import ScanSummary
from seisdisc.pipeline.table_picks import at_recorded_stations, with_table_picks
from seisdisc.pipeline.workers import Workers

HEADER_FILES = 128


class FoundEvents(NamedTuple):
    """``decisions`` are the rows of tables of events. ``passed_over`` counts the files that are no waveforms,
    and ``unneeded`` those that hold no wanted event."""

    events: list[Event]
    decisions: list[EventRow]
    passed_over: int
    unneeded: int
    scanned_files: int = 0
    scan: ScanSummary | None = None


def find_events(
    inputs: Inputs,
    catalog: Sequence[CatalogEvent] | None,
    job: Job,
    workers: Workers,
    options: Options,
    journal: Journal,
) -> FoundEvents:
    """Return the events of the inputs, whose rows are let go of to keep memory flat."""
    is_listed = catalog is not None or inputs.table_picks is not None
    is_selective = is_listed or job.within != ALL_TIME
    headers = _from_sds_names(inputs, job.within, has_catalog=is_listed)
    _read_headers(headers, inputs, workers, options, always=is_selective or bool(inputs.picks))
    passed_over = sum(not found for found in headers.values())
    table_picks = at_recorded_stations(inputs.table_picks or [], headers, job.within)
    stretches = stretches_of(inputs.rows, headers, unrelated_starts(headers, Files(inputs.streams).traces))
    inputs.rows.clear()
    moved_rows, moved_labels = take_out_moved_rows(stretches)
    decisions, everything = [*inputs.events, *moved_labels], list(stretches) if is_selective else []
    # A fixed onset, or a header's, says that a long file is one event's.
    is_split = options.group == "auto" and (is_listed or job.reading.cuts)
    continuous, scanned = split_off_continuous(stretches) if is_split else [], None
    found: list[Event] = []
    if continuous and not is_listed:
        from seisdisc.pipeline.scan import scan, split_off_pieces  # Event files need not wait for this.

        continuous += split_off_pieces(stretches, continuous)
        found, scanned = scan(continuous, inputs, job, workers, options, journal)
    events = with_origins(associate(stretches, options.group), decisions)
    if is_listed:
        # An event file may be matched to an origin before or after the span, and then lies outside it.
        wide = job.within[0] - LONGEST_TRAVEL_S, job.within[1] + CONTINUOUS_S
        wanted = [known for known in catalog or () if _may_be_within(known.account.time, None, wide)]
        archive = everything if options.group == "auto" else ()
        if inputs.table_picks is None:
            events = with_catalog(events, archive, wanted, job.reading)
        else:
            listed = None if catalog is None else wanted
            events = with_table_picks(events, archive, listed, table_picks, decisions, job)
    elif found:
        events = named([*events, *found], {})
    events = with_picks(events, [*inputs.picks, *moved_rows], decisions)
    if job.within != ALL_TIME:
        events = [event for event in events if _may_be_within(event.origin.time, event.span, job.within)]
    used = {path for event in events for given in event.records for path in given.paths} if everything else ()
    wanted_data = (
        stretch for stretch in continuous if scanned and _may_be_within(None, stretch.span, job.within)
    )
    scanned_paths = {stretch.row.path for stretch in wanted_data}
    unneeded = len({stretch.row.path for stretch in everything}.difference(used, scanned_paths))
    return FoundEvents(events, decisions, passed_over, unneeded, len(scanned_paths), scanned)


def _may_be_within(time: float | None, span: Span | None, within: Span) -> bool:
    if time is not None:
        return within[0] <= time < within[1]
    return within == ALL_TIME or bool(span and span[0] < within[1] and within[0] <= span[1])


def _from_sds_names(inputs: Inputs, within: Span, has_catalog: bool) -> dict[str, tuple[Header, ...]]:
    """Return the headers of an SDS archive's files that are not to be opened, unless an event needs them.

    Those are the days outside the span that is wanted and, with a catalogue, all that are surely continuous.
    """
    headers: dict[str, tuple[Header, ...]] = {}
    files = Files({})
    for row in inputs.rows if has_catalog or within != ALL_TIME else ():
        if not row.line and (header := header_from_sds_name(row.path)) and header.span:
            is_outside = not _may_be_within(
                None, header.span, (within[0] - AFTER_S, within[1] + LONGEST_TRAVEL_S)
            )
            is_long = has_catalog and (header.rate_hz < LOWEST_RATE_HZ or files.size(row.path) > LARGE_BYTES)
            if is_outside or is_long:
                headers[row.path] = (header,)
    return headers


def _read_headers(
    headers: dict[str, tuple[Header, ...]], inputs: Inputs, workers: Workers, options: Options, always: bool
) -> None:
    """Add the headers that association needs. A file that is to be passed over gets none."""
    asked = {row.path for row in inputs.rows if inputs.asks_for(row)}

    def read(paths: Iterable[str]) -> None:
        paths = [path for path in paths if path not in headers]
        size = min(HEADER_FILES, len(paths) // workers.slots + 1)
        parts = [paths[first : first + size] for first in range(0, len(paths), size)]
        batches = (Batch(os.getcwd(), inputs.streams_of(part), paths=part) for part in parts)
        for part, found in zip(parts, workers.map(read_headers, batches), strict=True):
            for path, result in zip(part, found, strict=True):
                if isinstance(result, list):
                    headers[path] = tuple(result)
                else:
                    is_other = result.code in NO_WAVEFORM and not (path in asked or named_like_waveform(path))
                    headers[path] = () if is_other else NO_HEADERS
            options.report("Associating", len(headers), len(inputs.rows))

    read(row.path for row in inputs.rows if row.path not in asked)
    if always or any(headers.values()) or needs_headers([row for row in inputs.rows if row.path in asked]):
        read(sorted(asked))
