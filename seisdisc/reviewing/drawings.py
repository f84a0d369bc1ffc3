"""Each event's waveforms as one byte a sample, from which the browser draws traces and spectra."""

import base64
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seisdisc.association.stations import list_stations, read_station
from seisdisc.core.channels import code_of
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Event, Grouping, Origin
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.io.read import Files
from seisdisc.models.model import Calibration, Model
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.measure import Job
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.regional import best_distance_km, measured_windows
from seisdisc.pipeline.workers import LocalWorkers, Workers
from seisdisc.processing.resample import resample
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.numbers import shown_probability
from seisdisc.reports.waveforms import Filter, peak

if TYPE_CHECKING:
    from seisdisc.reviewing.page import Entry

MOST_STATIONS = 200
MOST_TRACES = 6000
"""The most traces in one page. Each takes about 3 kB."""
SAMPLES = 2450
LOWEST_RATE_HZ = 25.0
SETTLING_S = 2.0  # The filters ring at their start, which is therefore left out.
SHOWN_S_A_KM = 0.25  # A far record is shown for this long after P, which takes in Lg.
EVENTS_A_BATCH = 16
FEW_BYTES = 1_000_000  # Files of this size in all are drawn sooner than workers start.
SHOWN_FIELDS = (
    *("path", "predicted", "p_explosion", "reason", "flags", "distance_km", "snr", "onset_source"),
    *("ps_ratio", "scallop_hz", "scallop_strength", "rg_ratio"),
)

Drawing = dict[str, Any]


def draw_events(
    entries: Sequence["Entry"],
    model: Model,
    streams: Mapping[str, Any],
    options: Options,
    samples: int = SAMPLES,
) -> list[Drawing]:
    """Return each event's drawing. If not all traces fit, the clearest verticals go before horizontals."""
    sizes = np.array([len(entry.rows) for entry in entries])
    most = next(n for n in range(MOST_STATIONS, 0, -1) if np.minimum(sizes, n).sum() <= MOST_TRACES)
    with_horizontals = (MOST_TRACES - np.minimum(sizes, most).sum()) // (2 * len(entries))
    parts = _shared_out([_event(entry, most) for entry in entries], options.workers)
    job = Job(model.recipe, model, channel=options.channel)
    is_small, slots = len(parts) == 1 or streams, min(options.workers, len(parts))
    waveforms: dict[str, dict[int, Drawing]] = {}
    with closing(Workers(job) if is_small else LocalWorkers(job, slots)) as workers:
        batches = (Batch(os.getcwd(), streams, part) for part in parts)
        for drawn in workers.map(partial(_draw_batch, with_horizontals, samples), batches):
            waveforms |= drawn
            options.report("Drawing", len(waveforms), len(entries))
    return [_drawing(entry, waveforms[entry.verdict.event], model.calibration) for entry in entries]


def station_name(row: Row) -> str:
    return row.channel.strip(".") or os.path.basename(row.path)


def packed(samples: np.ndarray, scale: float) -> str:
    """Return signed square roots in base 64, so that noise keeps its detail beside a strong signal.

    >>> np.frombuffer(base64.b64decode(packed(np.array([4, -1, np.nan]), 4)), np.int8).tolist()
    [127, -64, -128]
    """
    roots = np.copysign(np.rint(127 * np.sqrt(np.abs(samples) / scale)), samples)
    return base64.b64encode(np.where(np.isnan(roots), -128, roots).astype(np.int8).tobytes()).decode()


def _has_voted(row: Row) -> bool:
    return row.p_explosion is not None and row.reason.code in (None, Reason.WEAK_EVIDENCE)


def _event(entry: "Entry", most: int) -> Event:
    """Return the rows to draw, the clearest first. Each asks for the very channel that was judged."""
    rows = entry.rows
    readable = (n for n, row in enumerate(rows) if row.reason.code != Reason.CRASHED)
    chosen = sorted(readable, key=lambda n: (not _has_voted(rows[n]), -(rows[n].snr or 0)))[:most]
    # With every onset given, a long file is decoded only round them.
    pinned = tuple(replace(rows[n], onset_source=OnsetSource.TABLE, derived=()) for n in chosen)
    origin = Origin(entry.verdict.time)
    return Event(entry.verdict.event, Grouping.TABLE, pinned, tuple(chosen), origin=origin)


def _shared_out(events: list[Event], workers: int) -> list[list[Event]]:
    """Return the events in batches. Those that share a file lie together, so that it is read less often."""
    events = sorted(events, key=lambda event: [row.path for row in event.rows])
    size, paths = EVENTS_A_BATCH, {row.path for event in events[:EVENTS_A_BATCH] for row in event.rows}
    if sum(map(Files({}).size, paths)) > FEW_BYTES:
        size = min(size, math.ceil(len(events) / workers))
    return [events[first : first + size] for first in range(0, len(events), size)]


def _draw_batch(with_horizontals: int, samples: int, job: Job, batch: Batch) -> dict[str, dict[int, Drawing]]:
    """Return each event's waveforms, by the place of the station among the event's rows."""
    assert job.model
    files = Files(batch.streams, batch.folder, batch.crashing)
    drawn: dict[str, dict[int, Drawing]] = {event.id: {} for event in batch.events}
    for event in batch.events:
        usable = []
        for place, row, record in _records(event, files, job.model.recipe, job.channel):
            if place not in event.indices[:with_horizontals]:
                record = replace(record, horizontals=())
            drawn[event.id][place] = _waveforms(row, record, event.origin.time, job.model.recipe, samples)
            if row.status == Status.OK:
                usable.append((row, record, drawn[event.id][place]))
        if usable:
            rows, records, drawings = zip(*usable, strict=True)
            with suppress(Unusable):  # The file has changed since it was judged.
                for drawing, spans in zip(drawings, measured_windows(rows, records, job.model), strict=True):
                    drawing["windows"] = {phase: np.round(span, 2).tolist() for phase, span in spans.items()}
    return drawn


def _records(
    event: Event, files: Files, recipe: Recipe, channel: str | None
) -> Iterator[tuple[int, Row, Record]]:
    """Yield each row that can be read, with its place and its record."""
    rows = dict(zip(event.indices, event.rows, strict=True))
    cut_s = recipe.cut_samples / recipe.rate_hz
    margins_s = cut_s + 100, cut_s + REGIONAL_KM[1] * SHOWN_S_A_KM
    for own in list_stations(event, files, channel):
        files.make_room(own.paths)
        is_usable = all(row.status == Status.OK for _, row in own.rows)  # Else its onset may be the fault.
        for station in read_station(own, files, channel, margins_s if is_usable else None):
            if isinstance(station.record, Record):
                yield station.index, rows[station.index], station.record


def _waveforms(row: Row, record: Record, event_time: float | None, recipe: Recipe, samples: int) -> Drawing:
    """Return the components round P, on one scale. With no P, more is shown, from the event's time on."""
    distance_km = best_distance_km(row, record, row.onset_s, row.s_onset_s)
    after_s = recipe.delay_s + recipe.window_s
    if distance_km > 0:
        after_s = max(after_s, min(distance_km, REGIONAL_KM[1]) * SHOWN_S_A_KM)
    zero_s, is_picked = row.onset_s or 0.0, row.onset_s is not None and row.onset_s < record.duration_s
    if not is_picked:
        zero_s = event_time - record.start if event_time and record.start else 0.0
        zero_s, after_s = zero_s if 0 <= zero_s < record.duration_s else 0.0, 3 * after_s
    first_s, last_s = max(zero_s - min(after_s / 5, 20), 0), min(zero_s + after_s, record.duration_s)
    rate_hz = min(record.rate_hz, max(samples / (1.2 * after_s), LOWEST_RATE_HZ))
    components = {
        code_of(own.channel): _resampled(own, first_s - own.offset_s, last_s - own.offset_s, rate_hz)
        for own in (record, *record.horizontals)
    }
    scale, s_onset_s = max(map(peak, components.values())), row.s_onset_s if is_picked else None
    return {
        "traces": [{"code": code, "samples": packed(own, scale)} for code, own in components.items()],
        "rate": rate_hz,
        "start": round(first_s - zero_s, 3),
        "end": round(last_s - zero_s, 3),
        "time": None if record.start is None else record.start + zero_s,
        "picked": is_picked,
        "s_lag_s": None if s_onset_s is None else s_onset_s - zero_s,
        "regional": distance_km >= REGIONAL_KM[0],
    }


def _resampled(record: Record, first_s: float, last_s: float, rate_hz: float) -> np.ndarray:
    """Return a stretch high-passed at another rate, with NaN in its gaps."""
    lead_s = min(max(first_s, 0), SETTLING_S)
    first = round((first_s - lead_s) * record.rate_hz)
    samples = record.between(first, max(round(last_s * record.rate_hz), first + 8))
    if (missing := np.isnan(samples)).any():
        known = np.flatnonzero(~missing)
        places = np.arange(len(samples))
        samples = np.interp(places, known, samples[known]) if len(known) else np.zeros(len(samples))
    passed = Filter(min(1.0, rate_hz / 10))(resample(samples, record.rate_hz, rate_hz), rate_hz)
    passed[missing[np.arange(len(passed)) * len(missing) // len(passed)]] = np.nan
    return passed[round(lead_s * rate_hz) :]


def _drawing(entry: "Entry", waveforms: dict[int, Drawing], calibration: Calibration) -> Drawing:
    """Return an event's drawing, with its stations in order of distance or, failing that, of onset."""

    def place(n: int) -> tuple[float, float]:
        row = entry.rows[n]
        return np.inf if row.distance_km is None else row.distance_km, row.onset_time or np.inf

    stations = []
    for n in sorted(range(len(entry.rows)), key=place):
        row = entry.rows[n]
        facts = {name: getattr(row, name) for name in SHOWN_FIELDS}
        facts |= {"name": station_name(row), "code": row.reason.code, "voted": _has_voted(row)}
        facts |= {"shown_p": shown_probability(row, calibration), "s_is_auto": "s_onset_s" in row.derived}
        stations.append(facts | waveforms.get(n, {}))
    if not (like := entry.like):
        return {"stations": stations}
    scale, (start_s, next_s) = peak(np.append(like.samples, like.own_samples)), like.times_s[:2].tolist()
    facts = {name: getattr(like, name) for name in ("event", "label", "channel", "correlation", "is_good")}
    facts |= {"own": packed(like.own_samples, scale), "earlier": packed(like.samples, scale)}
    return {"stations": stations, "like": facts | {"start": start_s, "rate": 1 / (next_s - start_s)}}
