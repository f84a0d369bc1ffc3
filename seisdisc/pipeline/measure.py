"""The steps that each station's record goes through: pick, clip, features, and the model's vote."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.event import Pick, Station
from seisdisc.core.grouping import even_parts
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.models.model import Model
from seisdisc.picking.checks import doubt
from seisdisc.picking.choice import OnsetRule, find_picks
from seisdisc.pipeline.outcome import Outcome
from seisdisc.pipeline.regional import (
    asking_for_distance,
    best_distance_km,
    clip_regional,
    regional_objection,
)
from seisdisc.pipeline.vote import TELESEISMIC, judge_record, objection
from seisdisc.processing.clip import Window, check_rate, clip_components, stack_components
from seisdisc.recipes.bands import BandPower, band_power
from seisdisc.recipes.discriminants import COLUMNS, Discriminants, measure_discriminants
from seisdisc.recipes.phases import REGIONAL_KM, located_km
from seisdisc.recipes.quality import LOW_SNR, has_dropout, looks_teleseismic, signal_to_noise
from seisdisc.recipes.recipe import WINDOW_SAMPLES, Recipe
from seisdisc.recipes.regional import REGIONAL_RECIPE, measure_regional

AT_ONCE = 96  # windows that are measured together, which bounds the memory
_QUALITY_FLAGS = Flag.LOW_SNR, Flag.NO_NOISE, Flag.DROPOUT


@dataclass(frozen=True)
class Job:
    """Without a recipe the job stops at the onsets. ``keep`` names what to return of each record."""

    recipe: Recipe | None = None
    model: Model | None = None
    keep: Literal["features", "windows", "discriminants"] | None = None
    onset: OnsetRule = "best"
    channel: str | None = None

    @property
    def window_s(self) -> float:
        return self.recipe.window_s if self.recipe else WINDOW_SAMPLES / 100

    @property
    def vector_size(self) -> int:
        if self.recipe is None or self.keep is None:
            return 0
        sizes = {
            "features": self.recipe.size,
            "windows": self.recipe.components * self.recipe.cut_samples,
            "discriminants": len(COLUMNS),
        }
        return sizes[self.keep]

    def recipe_at(self, distance_km: float) -> Recipe | None:
        """Return the recipe for a station at this distance, which is NaN if unknown."""
        reaches_far = self.keep == "discriminants" or (self.model and self.model.regional)
        return REGIONAL_RECIPE if reaches_far and distance_km >= REGIONAL_KM[0] else self.recipe


@dataclass(frozen=True)
class RecordView:
    """``record`` is ``None`` where the file could not be read, and ``cut`` where the record was skipped.

    ``recipe`` is that of the cut, and ``distance_km`` the given or estimated distance, or NaN.
    """

    row: Row
    record: Record | None = field(repr=False)
    cut: np.ndarray | None = field(repr=False)
    recipe: Recipe | None = field(default=None, repr=False)
    distance_km: float = math.nan


@dataclass(slots=True)
class _Progress:
    """What is known of one station so far. ``changes`` has new values for the fields of its ``row``."""

    row: Row
    changes: dict[str, Any]
    distance_km: float = math.nan
    """As given, or estimated from the onsets."""
    log_odds: float | None = None
    vector: np.ndarray | None = None

    def skip(self, fault: Unusable) -> None:
        self.changes |= {"status": Status.SKIPPED, "reason": fault.with_traceback(None).reason}

    def doubt(self, reason: Explanation) -> None:
        """Keep the record from voting, unless there is a reason for that already."""
        self.changes["reason"] = self.changes["reason"] or reason


def view_records(job: Job, stations: Sequence[Station]) -> list[RecordView]:
    """Take a few records through the same steps as a batch run does, and keep their waveforms to show."""
    outcomes, vectors = measure_stations(replace(job, keep="windows"), stations)
    windows = iter(vectors[:, : job.recipe.cut_samples] if job.recipe else ())
    views = []
    for outcome, station in zip(outcomes, stations, strict=True):
        row = judge_record(outcome, job.model.calibration) if job.model else outcome.row
        record = station.record if isinstance(station.record, Record) else None
        distance_km = best_distance_km(row, record, row.onset_s, row.s_onset_s) if record else math.nan
        cut = next(windows, None) if outcome.usable else None
        views.append(RecordView(row, record, cut, job.recipe_at(distance_km), distance_km))
    return views


def measure_stations(job: Job, stations: Sequence[Station]) -> tuple[list[Outcome], np.ndarray]:
    """Return each station's outcome, and a vector for each usable one if the job keeps any."""
    progress = [_Progress(s.row, {"status": Status.OK, "reason": NO_REASON, "flags": ()}) for s in stations]
    picked = _pick(job, list(zip(progress, (station.record for station in stations), strict=True)))
    if job.recipe:
        near = [
            (own, record) for own, record in picked if job.recipe_at(own.distance_km) is not REGIONAL_RECIPE
        ]
        far = [(own, record) for own, record in picked if job.recipe_at(own.distance_km) is REGIONAL_RECIPE]
        windows = clip_components([(record, own.changes["onset_s"]) for own, record in near], job.recipe)
        for part in _usable(near, windows):
            _measure_local(job, *part)
        windows = [clip_regional(record, own.changes["onset_s"], own.distance_km) for own, record in far]
        for part in _usable(far, windows):
            _measure_regional(job, *part)
    outcomes, reaches_far = [], job.recipe_at(math.inf) is REGIONAL_RECIPE
    for station, own in zip(stations, progress, strict=True):
        if own.changes["reason"] and reaches_far and own.row.distance_km is None:
            own.changes["reason"] = asking_for_distance(own.changes["reason"])
        outcomes.append(Outcome(own.row.changed(own.changes), station.code, station.index, own.log_odds))
    vectors = [own.vector for own in progress if own.vector is not None]
    return outcomes, np.array(vectors, np.float32).reshape(len(vectors), job.vector_size)


def _pick(job: Job, stations: list[tuple[_Progress, Record | Unusable]]) -> list[tuple[_Progress, Record]]:
    """Return the stations that get an onset, and skip the others."""
    readable, least_demanding = [], job.recipe_at(math.inf)
    for own, record in stations:
        try:
            if own.row.rejected:
                raise Unusable(Reason.REJECTED, "an analyst rejected this record")
            if isinstance(record, Unusable):
                raise record
            own.changes["flags"] = record.flags
            if least_demanding:
                check_rate(record, least_demanding)
            readable.append((own, record))
        except Unusable as fault:
            own.skip(fault)
    picks = find_picks([(own.row, record) for own, record in readable], job.onset, job.window_s)
    for (own, record), pick in zip(readable, picks, strict=True):
        _note_pick(own, record, pick)
    return [pair for pair, pick in zip(readable, picks, strict=True) if isinstance(pick, Pick)]


def _note_pick(own: _Progress, record: Record, pick: Pick | Unusable) -> None:
    """Put a pick into the row or, where there is none, take out the automatic one that the row had."""
    row = own.row
    derived = tuple([name for name in row.derived if name not in ("onset_s", "s_onset_s")])
    if isinstance(pick, Unusable):
        if row.onset_source == OnsetSource.AUTO and pick.reason.code != Reason.BAD_ONSET:
            own.changes |= dict.fromkeys(("onset_s", "onset_time", "onset_uncertainty_s"))
            own.changes |= {"onset_source": OnsetSource.NONE, "derived": derived}
        own.skip(pick)
        return
    if pick.source in (OnsetSource.AUTO, OnsetSource.HEADER):
        derived += ("onset_s",)
    if pick.s_onset_s is not None and (row.s_onset_s is None or "s_onset_s" in row.derived):
        derived += ("s_onset_s",)
    own.distance_km = best_distance_km(row, record, pick.onset_s, pick.s_onset_s)
    own.changes |= {
        "flags": record.flags + pick.flags,
        "onset_s": pick.onset_s,
        "onset_time": None if record.start is None else record.start + pick.onset_s,
        "onset_source": pick.source,
        "onset_uncertainty_s": pick.uncertainty_s,
        "s_onset_s": pick.s_onset_s,
        "derived": derived,
        "reason": doubt(pick),
    }


def _usable(
    picked: list[tuple[_Progress, Record]], windows: list[Window | Unusable]
) -> Iterator[tuple[list[_Progress], list[np.ndarray]]]:
    """Skip the stations that have no window, and yield the others with their samples, some at a time."""
    stations, samples = [], []
    for (own, _), window in zip(picked, windows, strict=True):
        if isinstance(window, Unusable):
            own.skip(window)
        else:
            own.changes["flags"] += window.flags
            stations.append(own)
            samples.append(window.samples)
    for part in even_parts(len(stations), AT_ONCE):
        yield stations[part], samples[part]


def _measure_local(job: Job, stations: list[_Progress], windows: list[np.ndarray]) -> None:
    assert job.recipe
    samples = stack_components(windows, job.recipe.components if job.keep == "windows" else 1)
    power = band_power(samples[:, 0], job.recipe)
    _note_quality(stations, power)
    if job.keep == "windows" and not job.model:
        return _keep(stations, samples)
    known_km = [
        located_km(own.row.distance_km, own.row.origin, own.changes["onset_time"]) for own in stations
    ]
    features = job.recipe.station_features(samples, np.array(known_km), power)
    if job.keep == "features" and not job.model:
        return _keep(stations, features)
    picks_s = np.array([(own.changes["onset_s"], own.changes["s_onset_s"]) for own in stations], float)
    distance_km, lag_s = np.array([own.distance_km for own in stations]), picks_s[:, 1] - picks_s[:, 0]
    found = measure_discriminants(power, job.recipe, distance_km, lag_s, features)
    _note_results(job, stations, samples, features, found)
    if job.model:
        _assess(job.model, stations, features)
    if job.model and job.recipe.version > 1:  # Models of format 1 keep the results that they gave.
        for own in compress(stations, looks_teleseismic(power)):
            own.doubt(TELESEISMIC)
            own.log_odds = 0.0


def _measure_regional(job: Job, stations: list[_Progress], windows: list[np.ndarray]) -> None:
    assert job.recipe
    samples = np.stack(windows)
    measures = measure_regional(samples, np.array([own.distance_km for own in stations]))
    _note_quality(stations, measures.power)
    _note_results(
        job, stations, samples[:, : job.recipe.components], measures.features, measures.discriminants
    )
    if job.model and job.model.regional:
        _assess(job.model.regional, stations, measures.features)
        for own, weight, lacks_s in zip(stations, measures.weights.tolist(), measures.lacks_s, strict=True):
            own.log_odds = (own.log_odds or 0.0) * weight
            if reason := regional_objection(own.distance_km, lacks_s):
                own.changes["reason"] = reason
                own.log_odds = min(own.log_odds, 0) if reason.code == Reason.NO_S else 0.0


def _assess(model: Model, stations: list[_Progress], features: np.ndarray) -> None:
    """Note each record's log odds, and why it may not vote if it may not."""
    log_odds, novelty = model.assess(features)
    for own, odds, score in zip(stations, log_odds.tolist(), novelty.tolist(), strict=True):
        own.log_odds = odds
        own.doubt(objection(model, own.row.distance_km, own.changes["flags"], score))


def _note_quality(stations: list[_Progress], power: BandPower) -> None:
    measured = signal_to_noise(power).tolist(), power.has_noise.tolist(), has_dropout(power).tolist()
    for own, snr, has_noise, drops_out in zip(stations, *measured, strict=True):
        raised = has_noise and snr < LOW_SNR, not has_noise, drops_out
        own.changes["flags"] += tuple(compress(_QUALITY_FLAGS, raised))
        own.changes["snr"] = round(snr, 2) if has_noise else None


def _note_results(
    job: Job, stations: list[_Progress], samples: np.ndarray, features: np.ndarray, found: Discriminants
) -> None:
    """Put the discriminants into the rows, and keep the vectors that the job asks for."""
    for own, cells in zip(stations, found.cells(), strict=True):
        own.changes |= cells
    if job.keep:
        _keep(stations, {"windows": samples, "features": features, "discriminants": found.table()}[job.keep])


def _keep(stations: list[_Progress], vectors: np.ndarray) -> None:
    for own, vector in zip(stations, vectors, strict=True):
        own.vector = vector
