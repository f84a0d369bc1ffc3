"""The steps that each station's record goes through: pick, clip, features, and the model's vote."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.event import Station
from seisdisc.core.grouping import even_parts
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.row import OnsetSource
from seisdisc.core.travel_times import S_LAG_OVER_TRAVEL, p_travel_s
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.onsets import Measurement, check_far_origins, pick_onsets
from seisdisc.pipeline.regional import asking_for_distance, clip_regional, regional_objection
from seisdisc.pipeline.vote import TELESEISMIC, objection
from seisdisc.processing.clip import Window, clip_components, stack_components
from seisdisc.recipes.bands import BandPower, band_power
from seisdisc.recipes.discriminants import Discriminants, measure_discriminants
from seisdisc.recipes.phases import REGIONAL_KM, ends_before_s
from seisdisc.recipes.quality import LOW_SNR, has_dropout, looks_teleseismic, signal_to_noise
from seisdisc.recipes.regional import REGIONAL_RECIPE, measure_regional

AT_ONCE = 96  # windows that are measured together, which bounds the memory
NOTHING_BEFORE_ONSET = Reason.DOUBTFUL_ONSET.because(
    "too little comes before the automatic onset to tell P from S; if it is P, give or pick it"
)
LATE_S = Reason.NO_S.because("S comes so late that too little of it is in the window to show an explosion")
LEAD_FOR_EXPLOSION_S = 4.0
LARGEST_LATER_PHASE = 30.0  # times the coda of P. A greater rise is from noise, and so is P.
REGIONAL_LAG_S = S_LAG_OVER_TRAVEL * p_travel_s(REGIONAL_KM[0])
_QUALITY_FLAGS = Flag.LOW_SNR, Flag.NO_NOISE, Flag.DROPOUT


def measure_stations(job: Job, stations: Sequence[Station]) -> list[Measurement]:
    """Return what is measured at each station. A usable one has a vector if the job keeps any."""
    measurements = [Measurement(station, station.given) for station in stations]
    picked = pick_onsets(job, measurements)
    if job.recipe:
        near = [each for each in picked if job.recipe_at(each.distance_km) is not REGIONAL_RECIPE]
        windows = clip_components([(each.record, each.onset_s) for each in near], job.recipe)
        for part in _usable(near, windows):
            _measure_local(job, *part)
        far = [each for each in picked if job.recipe_at(each.distance_km) is REGIONAL_RECIPE]
        recipe = job.model.regional.recipe if job.model and job.model.regional else REGIONAL_RECIPE
        windows = [clip_regional(each.record, each.onset_s, each.distance_km, recipe) for each in far]
        for part in _usable(far, windows):
            _measure_regional(job, *part)
        check_far_origins(picked if far else ())
    if job.recipe_at(math.inf) is REGIONAL_RECIPE:
        for each in measurements:
            if each.reason and each.given.distance_km is None:
                each.reason = asking_for_distance(each.reason)
    return measurements


def _usable(
    picked: list[Measurement], windows: list[Window | Unusable]
) -> Iterator[tuple[list[Measurement], list[np.ndarray]]]:
    """Skip the stations that have no window, and yield the others with their samples, some at a time."""
    stations, samples = [], []
    for each, window in zip(picked, windows, strict=True):
        if isinstance(window, Unusable):
            each.skip(window)
        elif Flag.SHORT in window.flags and (fault := _missing_s(each)):
            each.skip(fault)
        else:
            each.flags += window.flags
            stations.append(each)
            samples.append(window.samples)
    for part in even_parts(len(stations), AT_ONCE):
        yield stations[part], samples[part]


def _missing_s(each: Measurement) -> Unusable | None:
    """Return why a short record is of no use, if its S pick or its distance shows that it ends too soon."""
    held_s = each.record.duration_s - each.onset_s
    lag_s = S_LAG_OVER_TRAVEL * p_travel_s(each.distance_km) if math.isnan(each.s_lag_s) else each.s_lag_s
    if not ends_before_s(held_s, lag_s):
        return None
    return Unusable(
        Reason.TOO_SHORT, f"ends {held_s:.1f} s after the onset, before S (due at {lag_s:.1f} s) and its coda"
    )


def _measure_local(job: Job, stations: list[Measurement], windows: list[np.ndarray]) -> None:
    assert job.recipe
    samples = stack_components(windows, job.recipe.components if job.keep == "windows" else 1)
    power = band_power(samples[:, 0], job.recipe)
    _note_quality(stations, power)
    if job.keep == "windows" and not job.model:
        return _keep(stations, samples)
    features = job.recipe.station_features(samples, np.array([each.located_km for each in stations]), power)
    if job.keep == "features" and not job.model:
        return _keep(stations, features)
    distance_km, lag_s = np.array([(each.distance_km, each.s_lag_s) for each in stations]).T
    found = measure_discriminants(power, job.recipe, distance_km, lag_s, features)
    _note_results(job, stations, samples, features, found)
    if job.model:
        _assess(job.model, stations, features)
        for each in compress(stations, looks_teleseismic(power)):
            each.doubt(TELESEISMIC)
            each.log_odds, each.looks_like = 0.0, "distant"
        # By its S such a record is regional, whatever its origin says, and the window holds mostly P.
        for each in compress(stations, np.fmax(lag_s, [s.implied_lag_s for s in stations]) > REGIONAL_LAG_S):
            if job.model.regional and (each.log_odds or 0) > 0:
                each.doubt(LATE_S)


def _measure_regional(job: Job, stations: list[Measurement], windows: list[np.ndarray]) -> None:
    assert job.recipe
    samples = np.stack(windows)
    measures = measure_regional(samples, np.array([each.distance_km for each in stations]))
    _note_quality(stations, measures.power)
    _note_results(
        job, stations, samples[:, : job.recipe.components], measures.features, measures.discriminants
    )
    if job.model and job.model.regional:
        _assess(job.model.regional, stations, measures.features)
        for each, weight, lacks_s in zip(stations, measures.weights.tolist(), measures.lacks_s, strict=True):
            each.log_odds = (each.log_odds or 0.0) * weight
            if reason := regional_objection(each.distance_km, lacks_s):
                each.reason = reason
                each.log_odds = min(each.log_odds, 0) if reason.code == Reason.NO_S else 0.0


def _assess(model: Model, stations: list[Measurement], features: np.ndarray) -> None:
    """Note each record's log odds, and why it may not vote if it may not."""
    log_odds, novelty, names = model.assess_and_name(features)
    for each, odds, score, name in zip(stations, log_odds.tolist(), novelty.tolist(), names, strict=True):
        each.log_odds = odds
        each.doubt(objection(model, each.given.distance_km, each.flags, score))
        # A triggered record may start in P. Its onset is then a later phase, and S seems to be missing.
        is_unclear = each.onset_s < LEAD_FOR_EXPLOSION_S and (each.snr or 0) < LARGEST_LATER_PHASE
        if odds > 0 and is_unclear and _may_be_later_phase(each):
            each.doubt(NOTHING_BEFORE_ONSET)
        if each.reason.code == Reason.UNFAMILIAR:
            each.looks_like = name


def _note_quality(stations: list[Measurement], power: BandPower) -> None:
    measured = signal_to_noise(power).tolist(), power.has_noise.tolist(), has_dropout(power).tolist()
    for each, snr, has_noise, drops_out in zip(stations, *measured, strict=True):
        each.flags += tuple(compress(_QUALITY_FLAGS, (has_noise and snr < LOW_SNR, not has_noise, drops_out)))
        each.snr = round(snr, 2) if has_noise else None
        if not has_noise and _may_be_later_phase(each):
            each.doubt(NOTHING_BEFORE_ONSET)


def _may_be_later_phase(each: Measurement) -> bool:
    return bool(each.pick and each.pick.source == OnsetSource.AUTO and not each.confirms_origin)


def _note_results(
    job: Job, stations: list[Measurement], samples: np.ndarray, features: np.ndarray, found: Discriminants
) -> None:
    """Note the discriminants, and keep the vectors that the job asks for."""
    for each, cells in zip(stations, found.cells(), strict=True):
        each.discriminants = cells
    if job.keep:
        _keep(stations, {"windows": samples, "features": features, "discriminants": found.table()}[job.keep])


def _keep(stations: list[Measurement], vectors: np.ndarray) -> None:
    for each, vector in zip(stations, vectors, strict=True):
        each.vector = vector
