"""Each event's waveforms as one byte a sample, from which the browser draws traces and spectra."""

import base64
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from seisdisc.classification import Classification
from seisdisc.core.channels import code_of
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Record
from seisdisc.core.results import StationResult
from seisdisc.io.read import Files
from seisdisc.models.model import Calibration
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.views import read_again
from seisdisc.pipeline.workers import LocalWorkers, Workers
from seisdisc.processing.merge import RATE_TOLERANCE
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.explanation import explain, has_voted, station_name
from seisdisc.reports.numbers import shown_probability
from seisdisc.reports.waveforms import Filter, peak
from seisdisc.reviewing.entries import Entry

MOST_STATIONS = 200
MOST_TRACES = 6000
"""The most traces in one page. Each takes about 3 kB."""
SAMPLES = 2450
SERVED_SAMPLES = 5000  # Enough for every sample of a local record at 100 Hz.
WIDE_S = 300.0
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


Chosen = tuple[float | None, dict[int, StationResult]]
"""An event's time, and the stations to draw by their places among its rows, the clearest first."""


def draw_events(
    entries: Sequence[Entry], classification: Classification, options: Options
) -> Iterator[tuple[int, Drawing]]:
    """Yield each event's place among the entries, with its drawing, in any order.

    If not all traces fit, the clearest verticals go before horizontals.
    """
    if not entries:
        return
    job, streams = classification.job, classification.streams
    sizes = np.array([len(entry.rows) for entry in entries])
    most = next(n for n in range(MOST_STATIONS, 0, -1) if np.minimum(sizes, n).sum() <= MOST_TRACES)
    with_horizontals = (MOST_TRACES - np.minimum(sizes, most).sum()) // (2 * len(entries))
    parts = _shared_out(entries, options.workers)
    is_small, slots = len(parts) == 1 or streams, min(options.workers, len(parts))
    with closing(Workers(job) if is_small else LocalWorkers(job, slots)) as workers:
        batches = (
            Batch(os.getcwd(), streams, work=[_chosen(entries[n], most) for n in part]) for part in parts
        )
        drawn = chain.from_iterable(workers.map(partial(_draw_batch, with_horizontals), batches))
        for done, (place, waveforms) in enumerate(zip(chain(*parts), drawn, strict=True), 1):
            yield place, _drawing(entries[place], waveforms, classification.model.calibration)
            options.report("Drawing", done, len(entries))


def draw_event(entry: Entry, job: Job, files: Files, station: str | None = None) -> Drawing:
    """Return an event's drawing in full detail, or some minutes of one ``station`` to pan through."""
    assert job.model
    time, stations = _chosen(entry, MOST_STATIONS)
    stations = {place: result for place, result in stations.items() if station in (None, result.station)}
    reach_s = 0.0 if station is None else WIDE_S
    waveforms = _draw_stations((time, stations), job, files, MOST_STATIONS, SERVED_SAMPLES, reach_s)
    return _drawing(entry, waveforms, job.model.calibration)


def packed(samples: np.ndarray, scale: float) -> str:
    """Return signed square roots in base 64, so that noise keeps its detail beside a strong signal.

    >>> np.frombuffer(base64.b64decode(packed(np.array([4, -1, np.nan]), 4)), np.int8).tolist()
    [127, -64, -128]
    """
    roots = np.copysign(np.rint(np.sqrt(np.abs(samples) * (127**2 / scale))), samples)
    return base64.b64encode(np.fmax(roots, -128).astype(np.int8).tobytes()).decode()


def _chosen(entry: Entry, most: int) -> Chosen:
    rows = entry.rows
    readable = (n for n, row in enumerate(rows) if row.reason.code != Reason.CRASHED)
    places = sorted(readable, key=lambda n: (not has_voted(rows[n]), -(rows[n].snr or 0)))[:most]
    return entry.verdict.time, {place: entry.result.stations[place] for place in places}


def _shared_out(entries: Sequence[Entry], workers: int) -> list[list[int]]:
    """Return the entries' places in batches. Events that share a file lie together, to read it less often."""
    ordered = sorted(range(len(entries)), key=lambda n: [row.path for row in entries[n].rows])
    size, paths = EVENTS_A_BATCH, {row.path for n in ordered[:EVENTS_A_BATCH] for row in entries[n].rows}
    if sum(map(Files({}).size, paths)) > FEW_BYTES:
        size = min(size, math.ceil(len(ordered) / workers))
    return [ordered[first : first + size] for first in range(0, len(ordered), size)]


def _draw_batch(with_horizontals: int, job: Job, batch: Batch) -> list[dict[int, Drawing]]:
    files = batch.files()
    return [_draw_stations(chosen, job, files, with_horizontals, SAMPLES) for chosen in batch.work]


def _draw_stations(
    chosen: Chosen, job: Job, files: Files, with_horizontals: int, samples: int, reach_s: float = 0.0
) -> dict[int, Drawing]:
    """Return an event's waveforms, by the place of the station among the event's rows."""
    assert job.model
    (time, stations), drawn = chosen, {}
    records = [read_again(result, files, job) for result in stations.values()]
    for rank, ((place, result), record) in enumerate(zip(stations.items(), records, strict=True)):
        if record:
            record = record if rank < with_horizontals else replace(record, horizontals=())
            drawn[place] = _waveforms(result, record, time, job.model.recipe, samples, reach_s)
    return drawn


def _waveforms(
    result: StationResult,
    record: Record,
    event_time: float | None,
    recipe: Recipe,
    samples: int,
    reach_s: float,
) -> Drawing:
    """Return the components round P, on one scale. With no P, more is shown, from the event's time on.

    The samples cover the ``span`` that is shown at first, and ``reach_s`` more on each side. Times count from
    ``zero``, which is in POSIX seconds or, with no date, in seconds from the file's first sample.
    """
    distance_km, picks = result.distance_km, result.pick or result.given
    after_s = recipe.delay_s + recipe.window_s
    if distance_km > 0:
        after_s = max(after_s, min(distance_km, REGIONAL_KM[1]) * SHOWN_S_A_KM)
    zero_s, is_picked = picks.onset_s or 0.0, picks.onset_s is not None and picks.onset_s < record.duration_s
    if not is_picked:
        zero_s = event_time - record.start if event_time and record.start else 0.0
        zero_s, after_s = zero_s if 0 <= zero_s < record.duration_s else 0.0, 3 * after_s
    span_s = max(zero_s - min(after_s / 5, 20), 0), min(zero_s + after_s, record.duration_s)
    read_from_s = next((first for first, part in record.segments if len(part)), 0) / record.rate_hz
    first_s = min(max(span_s[0] - reach_s, read_from_s), span_s[0])
    last_s = min(span_s[1] + reach_s, record.duration_s)
    wanted_hz = max(samples / (1.2 * after_s), LOWEST_RATE_HZ)
    every = max(round(record.rate_hz / wanted_hz), 1)
    components = {
        code_of(each.channel): _high_passed(each, first_s - each.offset_s, last_s - each.offset_s, every)
        for each in (record, *record.horizontals)
        if abs(each.rate_hz / record.rate_hz - 1) < RATE_TOLERANCE
    }
    scale, s_onset_s = max(map(peak, components.values())), picks.s_onset_s if is_picked else None
    return {
        "traces": [{"code": code, "samples": packed(trace, scale)} for code, trace in components.items()],
        "rate": record.rate_hz / every,
        "start": round(first_s - zero_s, 3),
        "end": round(last_s - zero_s, 3),
        "span": [round(time_s - zero_s, 3) for time_s in span_s],
        "zero": (record.start or 0.0) + zero_s,
        "dated": record.start is not None,
        "picked": is_picked,
        "s_lag_s": None if s_onset_s is None else s_onset_s - zero_s,
        "windows": result.phase_windows_s,
        "regional": distance_km >= REGIONAL_KM[0],
    }


def _high_passed(record: Record, first_s: float, last_s: float, every: int) -> np.ndarray:
    """Return a stretch at a rate that is ``every`` times lower, with NaN in its gaps."""
    lead = int(min(max(first_s, 0), SETTLING_S) * record.rate_hz / every)
    first = round(first_s * record.rate_hz) - lead * every
    samples = record.between(first, max(round(last_s * record.rate_hz), first + 8))
    return Filter(min(1.0, record.rate_hz / every / 10))(samples, record.rate_hz, every)[lead:]


def _is_s_automatic(result: StationResult) -> bool:
    event, given = result.event, result.given
    is_analysts = any(each.s_onset_s is not None and each.channel == given.channel for each in event.reviewed)
    return given.s_onset_s is None or (event.found_by == "scan" and not is_analysts)


def _drawing(entry: Entry, waveforms: dict[int, Drawing], calibration: Calibration) -> Drawing:
    """Return an event's drawing, with its stations in order of distance or, failing that, of onset."""

    def place(n: int) -> tuple[float, float]:
        row = entry.rows[n]
        return np.inf if row.distance_km is None else row.distance_km, row.onset_time or np.inf

    stations = []
    for n in sorted(range(len(entry.rows)), key=place):
        row, result = entry.rows[n], entry.result.stations[n]
        facts = {name: getattr(row, name) for name in SHOWN_FIELDS}
        facts |= {"name": station_name(row), "code": row.reason.code, "voted": has_voted(row)}
        facts |= {"shown_p": shown_probability(row, calibration), "s_is_auto": _is_s_automatic(result)}
        facts |= {"id": result.station, "rejected": row.rejected, "reviewed": result.given.is_from_review}
        stations.append(facts | waveforms.get(n, {}))
    evidence = entry.judged.evidence
    drawing = {"stations": stations, "why": explain(entry.verdict, entry.result, calibration, evidence)}
    if not (evidence and (like := evidence.like)):
        return drawing
    scale, (start_s, next_s) = peak(np.append(like.samples, like.new_samples)), like.times_s[:2].tolist()
    facts = {name: getattr(like, name) for name in ("event", "label", "channel", "correlation", "is_good")}
    facts |= {"new": packed(like.new_samples, scale), "earlier": packed(like.samples, scale)}
    return drawing | {"like": facts | {"start": start_s, "rate": 1 / (next_s - start_s)}}
