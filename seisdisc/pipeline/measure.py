"""The steps that each station's record goes through: pick, clip, features, and the model's vote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.event import Pick, Station
from seisdisc.core.reasons import NO_REASON, Flag, Reason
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

AT_ONCE = 64  # windows that are measured together, which bounds the memory

Changes = dict[str, Any]
"""New values for a row's fields. They are gathered, since making a row anew takes time."""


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
        return WINDOW_SAMPLES / (self.recipe.rate_hz if self.recipe else 100.0)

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


class _Clipped(NamedTuple):
    """A station's window, with its place among the stations and its given or estimated distance."""

    place: int
    row: Row
    changes: Changes
    distance_km: float
    window: Window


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
    changes: list[Changes] = [{"status": Status.OK, "reason": NO_REASON, "flags": ()} for _ in stations]
    records: dict[int, Record] = {}
    for place, station in enumerate(stations):
        try:
            if station.row.rejected:
                raise Unusable(Reason.REJECTED, "an analyst rejected this record")
            if isinstance(station.record, Unusable):
                raise station.record
            changes[place]["flags"] = station.record.flags
            if recipe := job.recipe_at(math.inf):  # the one that asks least
                check_rate(station.record, recipe)
            records[place] = station.record
        except Unusable as fault:
            changes[place] |= _skipped(fault)
    picks = find_picks(
        [(stations[place].row, record) for place, record in records.items()], job.onset, job.window_s
    )
    distances_km: dict[int, float] = {}
    for (place, record), pick in zip(records.items(), picks, strict=True):
        row = stations[place].row
        changes[place] |= _pick_changes(row, record, pick, changes[place]["flags"])
        if isinstance(pick, Pick) and job.recipe:
            distances_km[place] = best_distance_km(row, record, pick.onset_s, pick.s_onset_s)
    far = [place for place, km in distances_km.items() if job.recipe_at(km) is REGIONAL_RECIPE]
    near = sorted(distances_km.keys() - far)
    onsets = {place: (records[place], changes[place]["onset_s"]) for place in distances_km}

    def usable(places: list[int], windows: Sequence[Window | Unusable]) -> list[_Clipped]:
        clipped = []
        for place, window in zip(places, windows, strict=True):
            if isinstance(window, Unusable):
                changes[place] |= _skipped(window)
            else:
                clipped.append(
                    _Clipped(place, stations[place].row, changes[place], distances_km[place], window)
                )
        return clipped

    local = usable(near, clip_components([onsets[place] for place in near], job.recipe)) if job.recipe else []
    regional = usable(far, [clip_regional(*onsets[place], distances_km[place]) for place in far])
    vectors = np.zeros((len(stations), job.vector_size), np.float32)
    log_odds: dict[int, float] = {}
    for clipped, measure in ((local, _measure_local), (regional, _measure_regional)):
        for part in (clipped[first : first + AT_ONCE] for first in range(0, len(clipped), AT_ONCE)):
            places = [own.place for own in part]
            vectors[places], assessed = measure(job, part)
            log_odds |= zip(places, assessed, strict=False)
    outcomes = []
    for place, (station, own) in enumerate(zip(stations, changes, strict=True)):
        if own["reason"] and job.recipe_at(math.inf) is REGIONAL_RECIPE and station.row.distance_km is None:
            own["reason"] = asking_for_distance(own["reason"])
        outcomes.append(Outcome(station.row.changed(own), station.code, station.index, log_odds.get(place)))
    return outcomes, vectors[[outcome.usable for outcome in outcomes]]


def _skipped(fault: Unusable) -> Changes:
    return {"status": Status.SKIPPED, "reason": fault.with_traceback(None).reason}


def _pick_changes(row: Row, record: Record, pick: Pick | Unusable, flags: tuple[Flag, ...]) -> Changes:
    """Put a pick into the row or, where there is none, take out the automatic one that the row had."""
    derived = tuple(name for name in row.derived if name not in ("onset_s", "s_onset_s"))
    if isinstance(pick, Unusable):
        if row.onset_source != OnsetSource.AUTO or pick.reason.code == Reason.BAD_ONSET:
            return _skipped(pick)
        cleared = dict.fromkeys(("onset_s", "onset_time", "onset_uncertainty_s"))
        return _skipped(pick) | cleared | {"onset_source": OnsetSource.NONE, "derived": derived}
    if pick.source in (OnsetSource.AUTO, OnsetSource.HEADER):
        derived += ("onset_s",)
    if pick.s_onset_s is not None and (row.s_onset_s is None or "s_onset_s" in row.derived):
        derived += ("s_onset_s",)
    return {
        "flags": flags + pick.flags,
        "onset_s": pick.onset_s,
        "onset_time": None if record.start is None else record.start + pick.onset_s,
        "onset_source": pick.source,
        "onset_uncertainty_s": pick.uncertainty_s,
        "s_onset_s": pick.s_onset_s,
        "derived": derived,
        "reason": doubt(pick),
    }


def _measure_local(job: Job, clipped: list[_Clipped]) -> tuple[np.ndarray, list[float]]:
    """Note what is measured in each window. Return the vectors to keep, and the model's log odds."""
    assert job.recipe
    least = job.recipe.components if job.keep == "windows" else 1
    samples = stack_components([own.window.samples for own in clipped], least)
    power = band_power(samples[:, 0], job.recipe)
    _note_quality(clipped, power)
    if job.keep == "windows" and not job.model:
        return samples.reshape(len(samples), -1), []
    known_km = [located_km(own.row.distance_km, own.row.origin, own.changes["onset_time"]) for own in clipped]
    features = job.recipe.station_features(samples, np.array(known_km), power)
    if job.keep == "features" and not job.model:
        return features, []
    picks_s = np.array([(own.changes["onset_s"], own.changes["s_onset_s"]) for own in clipped], float)
    distance_km, lag_s = np.array([own.distance_km for own in clipped]), picks_s[:, 1] - picks_s[:, 0]
    found = measure_discriminants(power, job.recipe, distance_km, lag_s, features)
    log_odds = _assess(job.model, clipped, features)
    if log_odds and job.recipe.version > 1:  # models of format 1 keep the results that they gave
        for n in np.flatnonzero(looks_teleseismic(power)):
            clipped[n].changes["reason"], log_odds[n] = clipped[n].changes["reason"] or TELESEISMIC, 0.0
    return _note_results(job, clipped, samples, features, found), log_odds


def _measure_regional(job: Job, clipped: list[_Clipped]) -> tuple[np.ndarray, list[float]]:
    samples = np.stack([own.window.samples for own in clipped])
    measures = measure_regional(samples, np.array([own.distance_km for own in clipped]))
    _note_quality(clipped, measures.power)
    log_odds = _assess(job.model and job.model.regional, clipped, measures.features)
    log_odds = [odds * weight for odds, weight in zip(log_odds, measures.weights.tolist(), strict=False)]
    for n, (own, odds) in enumerate(zip(clipped, log_odds, strict=False)):
        if reason := regional_objection(own.distance_km, measures.lacks_s[n]):
            own.changes["reason"], log_odds[n] = reason, min(odds, 0) if reason.code == Reason.NO_S else 0.0
    kept = samples[:, : job.recipe.components if job.recipe else 1]
    return _note_results(job, clipped, kept, measures.features, measures.discriminants), log_odds


def _assess(model: Model | None, clipped: list[_Clipped], features: np.ndarray) -> list[float]:
    """Return each record's log odds, and note why any may not vote."""
    if not model:
        return []
    log_odds, novelty = model.assess(features)
    for own, score in zip(clipped, novelty.tolist(), strict=True):
        own.changes["reason"] = own.changes["reason"] or objection(
            model, own.row.distance_km, own.changes["flags"], score
        )
    return log_odds.tolist()


def _note_results(
    job: Job, clipped: list[_Clipped], samples: np.ndarray, features: np.ndarray, found: Discriminants
) -> np.ndarray:
    """Put the discriminants into the rows, and return the vectors that the job keeps."""
    for own, cells in zip(clipped, found.cells(), strict=True):
        own.changes.update(cells)
    kept = {"windows": samples, "features": features, "discriminants": found.table(), None: features[:, :0]}
    return kept[job.keep].reshape(len(clipped), -1)


def _note_quality(clipped: list[_Clipped], power: BandPower) -> None:
    snr = signal_to_noise(power)
    raised = {
        Flag.LOW_SNR: power.has_noise & (snr < LOW_SNR),
        Flag.NO_NOISE: ~power.has_noise,
        Flag.DROPOUT: has_dropout(power),
    }
    for n, (own, ratio) in enumerate(zip(clipped, snr.tolist(), strict=True)):
        own.changes["flags"] += own.window.flags + tuple(flag for flag in raised if raised[flag][n])
        own.changes["snr"] = round(ratio, 2) if power.has_noise[n] else None
