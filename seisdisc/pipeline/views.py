"""A few records taken through the same steps as in a batch run, with their waveforms kept to be shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from seisdisc.association.stations import read_stations
from seisdisc.core.event import Station
from seisdisc.core.record import Record
from seisdisc.core.results import StationResult
from seisdisc.core.row import Row
from seisdisc.io.read import Files
from seisdisc.io.rows import given_record, record_row
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.measure import measure_stations
from seisdisc.pipeline.vote import judge_record
from seisdisc.recipes.recipe import Recipe


@dataclass(frozen=True)
class RecordView:
    """``record`` is ``None`` where the file could not be read, and ``cut`` where the record was skipped.

    The record's samples count from the first one of the row's file. ``recipe`` is that of the cut, and
    ``distance_km`` the given or estimated distance, or NaN.
    """

    row: Row
    record: Record | None = field(repr=False)
    cut: np.ndarray | None = field(repr=False)
    recipe: Recipe | None = field(default=None, repr=False)
    distance_km: float = math.nan
    result: StationResult | None = field(default=None, repr=False)


def view_records(job: Job, stations: Sequence[Station]) -> list[RecordView]:
    """Measure these stations, and return a view of each."""
    measured = measure_stations(replace(job, keep="windows"), stations)
    return [view_of(job, each.result(), each.station, each.vector) for each in measured]


def view_of(job: Job, result: StationResult, station: Station, windows: np.ndarray | None) -> RecordView:
    row = judge_record(result, job.model.calibration) if job.model else record_row(result)
    cut = None if windows is None else windows[0]
    return RecordView(
        row, whole_record(station), cut, job.recipe_at(result.distance_km), result.distance_km, result
    )


def read_again(result: StationResult, files: Files, job: Job) -> Record | None:
    """Return the record that a result was measured on. Of a long file, only the event's minutes are read."""
    given = given_record(record_row(result))._replace(is_looked_up=result.given.is_looked_up, line=None)
    reading = replace(
        job.reading, cuts=result.is_usable or not given.is_onset_given
    )  # The onset may be wrong.
    stations = read_stations(replace(result.event, records=(given,)), files, reading)
    return next(filter(None, map(whole_record, stations)), None)


def whole_record(station: Station) -> Record | None:
    """Return a station's record with its samples counted from its file's first, as a result's onsets are."""
    return station.record.starting_earlier(station.offset_s) if isinstance(station.record, Record) else None
