"""What a worker does in a scan: read some hours of one station, and pick them."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from seisdisc.association.versions import read_versions
from seisdisc.core import channels
from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Explanation, Reason
from seisdisc.core.record import Record, Span, Trace
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.job import Job
from seisdisc.processing.merge import merge
from seisdisc.processing.select_vertical import select_horizontals, select_vertical
from seisdisc.scanning.picks import MARGIN_S, PhasePick, pick_span


class Picked(NamedTuple):
    """A station's picks, the spans in which it had data, and why some of its files gave none."""

    picks: list[PhasePick]
    live: list[Span]
    faults: dict[str, Explanation]


def pick_station(job: Job, batch: Batch) -> str:
    """Return as JSON what is picked at the station and in the span that are the batch's ``work``."""
    station, (start, end) = batch.work
    versions, faults = read_versions(station, batch.paths, batch.files(), (start - MARGIN_S, end + MARGIN_S))
    traces = {name: [trace for each in found for trace in each.traces] for name, found in versions.items()}
    picks, live = [], []
    try:
        if traces:
            record = _record(
                traces, job.channel or _numbered_vertical(job, station, start), bool(job.channel)
            )
            picks = pick_span(record, station, start, end)
            for segment in record.segments:
                first, last = (
                    (record.start or 0) + n / record.rate_hz for n in (segment.first, segment.stop)
                )
                live += [(max(first, start), min(last, end))] * (max(first, start) < min(last, end))
    except Unusable as fault:
        faults = {each.path: fault for found in versions.values() for each in found} | faults
    reasons = {path: (fault.reason.code, fault.reason.sentence) for path, fault in faults.items()}
    return json.dumps([picks, live, reasons])


def decode_picked(text: str) -> Picked:
    picks, live, reasons = json.loads(text)
    faults = {path: Reason(code).because(sentence) for path, (code, sentence) in reasons.items()}
    return Picked([PhasePick(*pick) for pick in picks], [(start, end) for start, end in live], faults)


def _numbered_vertical(job: Job, station: str, time: float) -> str | None:
    """Return the channel that only the inventory knows to be the vertical, if there is one."""
    epoch = job.inventory.epoch(station, time)
    return (
        epoch.channel if epoch and epoch.is_upright and not channels.named_vertical(epoch.channel) else None
    )


def _record(traces: dict[str, list[Trace]], pattern: str | None, is_alone: bool) -> Record:
    """Return the best vertical that is live and fast enough, with its horizontals unless it ``is_alone``."""
    fault = Unusable(Reason.NO_VERTICAL, "the station has no vertical; if it has, name it with --channel")
    if is_alone:
        fault = Unusable(Reason.NO_CHANNEL, f"no channel of the station matches {pattern}")
    for name in select_vertical(traces, pattern):
        try:
            record = merge(traces[name])
            if record.rate_hz < channels.LOWEST_RATE_HZ:
                raise Unusable(
                    Reason.LOW_RATE, f"sampled at {record.rate_hz:g} Hz; a scan needs 20 Hz or more"
                )
        except Unusable as refusal:
            fault = refusal
            continue
        horizontals = []
        for other in () if is_alone else select_horizontals(traces, name):
            with suppress(Unusable):  # A dead horizontal costs only itself.
                horizontal = merge(traces[other])
                horizontals.append(
                    replace(horizontal, offset_s=(horizontal.start or 0) - (record.start or 0))
                )
        return replace(record, horizontals=tuple(horizontals))
    raise fault
