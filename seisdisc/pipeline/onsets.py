"""The first steps for each station: its onset, and what that says of the event's origin and its distance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from statistics import median
from typing import Any

import numpy as np

from seisdisc.association.headers import is_placeholder, is_unset
from seisdisc.core.errors import Unusable
from seisdisc.core.event import GivenRecord, Pick, Station
from seisdisc.core.grouping import split_by
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.record import Record
from seisdisc.core.results import StationResult, station_distance_km
from seisdisc.core.row import OnsetSource
from seisdisc.core.same_event import LOCAL_TRAVEL_S
from seisdisc.core.travel_times import S_LAG_OVER_TRAVEL, distance_from_travel_km
from seisdisc.io.edits import with_edited_onset
from seisdisc.picking.automatic import Search
from seisdisc.picking.checks import doubt, is_in_stronger_coda
from seisdisc.picking.choice import find_picks
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.origin_check import NOT_THIS_EVENT, ORIGIN_MISMATCH, Fit, may_lack_seconds, travel_fit
from seisdisc.processing.clip import check_rate


@dataclass(slots=True)
class Measurement:
    """What is known of one station so far. Its ``pick`` counts from the first sample of the ``record``."""

    station: Station
    given: GivenRecord
    is_usable: bool = True
    reason: Explanation = NO_REASON
    flags: tuple[Flag, ...] = ()
    pick: Pick | None = None
    travel_km: float | None = None
    implied_lag_s: float = math.nan
    """S minus P as the event's other stations imply it, where this one has no S and no distance."""
    confirms_origin: bool = False
    snr: float | None = None
    log_odds: float | None = None
    looks_like: str = ""
    discriminants: dict[str, Any] = field(default_factory=dict)
    vector: np.ndarray | None = None

    @property
    def record(self) -> Record:
        assert isinstance(self.station.record, Record)
        return self.station.record

    @property
    def onset_s(self) -> float:
        return self.pick.onset_s if self.pick else math.nan

    @property
    def s_lag_s(self) -> float:
        """S minus P as picked, or NaN."""
        s_onset_s = self.pick.s_onset_s if self.pick else None
        return math.nan if s_onset_s is None else s_onset_s - self.onset_s

    @property
    def located_km(self) -> float:
        return station_distance_km(self.given.distance_km, self.travel_km)

    @property
    def distance_km(self) -> float:
        return station_distance_km(self.given.distance_km, self.travel_km, self.pick)

    def skip(self, fault: Unusable) -> None:
        self.is_usable, self.reason = False, fault.with_traceback(None).reason

    def doubt(self, reason: Explanation) -> None:
        """Keep the record from voting, unless there is a reason for that already."""
        self.reason = self.reason or reason

    def result(self) -> StationResult:
        station, pick, onset_time = self.station, self.pick, None
        if pick:
            onset_time = None if self.record.start is None else round(self.record.start + pick.onset_s, 6)
            s_onset_s = None if pick.s_onset_s is None else pick.s_onset_s + station.offset_s
            pick = Pick(pick.onset_s + station.offset_s, pick.source, pick.uncertainty_s, s_onset_s)
        return StationResult(
            station.event,
            self.given,
            station.code,
            self.is_usable,
            self.reason,
            self.flags,
            pick,
            onset_time,
            self.travel_km,
            self.confirms_origin,
            self.snr,
            self.log_odds,
            looks_like=self.looks_like,
            **self.discriminants,
        )


def pick_onsets(job: Job, measurements: Sequence[Measurement]) -> list[Measurement]:
    """Return the stations that get an onset, and skip the others. Give an event's stations together."""
    readable, least_demanding = [], job.recipe_at(math.inf)
    for each in measurements:
        try:
            if each.given.rejected:
                raise Unusable(Reason.REJECTED, "an analyst rejected this record")
            if isinstance(each.station.record, Unusable):
                raise each.station.record
            each.flags = each.record.flags
            if least_demanding:
                check_rate(each.record, least_demanding)
            _settle_edits(each, job)
            readable.append(each)
        except Unusable as fault:
            each.skip(fault)
    searches = [_search(each) for each in readable]
    givens = [each.given.shifted(-each.station.offset_s) for each in readable]
    for each, pick in zip(readable, find_picks(searches, givens, job.onset, job.window_s), strict=True):
        if isinstance(pick, Pick):
            each.pick, each.reason = pick, doubt(pick)
            each.flags += pick.flags
        else:
            each.skip(pick)
            if not each.given.is_onset_given:  # An earlier run's onset is not confirmed.
                each.given = each.given.without_onset()
    picked = [each for each in readable if each.pick]
    for of_event in split_by(picked, lambda each: id(each.station.event)):
        _check_origin(of_event)
        _share_s_lags(of_event)
    return picked


def _settle_edits(each: Measurement, job: Job) -> None:
    """A table's onset and its time may disagree. That matters only if the table's onset is to be used."""
    if (start := each.record.start) is not None:
        try:
            each.given = with_edited_onset(each.given, start - each.station.offset_s, each.record.rate_hz)
        except Unusable:
            if job.onset == "best":
                raise


def _origin_s(each: Measurement) -> tuple[float | None, bool]:
    """Return the origin in seconds from the record's first sample, and whether it may be a placeholder."""
    time, record = each.station.event.origin.time, each.record
    if time is not None and record.start is not None:
        return time - record.start, False
    if record.origin_s is None:
        return None, False
    is_on_first_sample = is_unset(record.origin_s + each.station.offset_s, record.rate_hz)
    # An event with a span has had its headers read, and has their origin unless that was set aside.
    is_set_aside = record.origin is not None and (is_placeholder(record.origin) or each.station.event.span)
    return record.origin_s, is_on_first_sample or bool(is_set_aside)


def has_believed_header_origin(each: Measurement) -> bool:
    return each.confirms_origin or not _origin_s(each)[1]


def _search(each: Measurement) -> Search:
    """An origin without its seconds is up to a minute early, so the distance must not narrow the search."""
    event, (origin_s, is_suspect) = each.station.event, _origin_s(each)
    distance_km = None if may_lack_seconds(event.origin.time) else each.given.distance_km
    is_scanned = each.station.is_cut and each.given.has_onset and each.given.onset_source == OnsetSource.AUTO
    return Search(each.record, None if is_suspect else origin_s, distance_km, event.id, is_scanned)


def _share_s_lags(measurements: Sequence[Measurement]) -> None:
    """Each station's S minus P gives the origin time, and so the lag of S at the stations that lack one."""
    onsets = [(each, each.record.start + each.onset_s) for each in measurements if each.record.start]
    if origins := [time - each.s_lag_s / S_LAG_OVER_TRAVEL for each, time in onsets if each.s_lag_s > 0]:
        for each, time in onsets:
            if math.isnan(each.distance_km):
                each.implied_lag_s = S_LAG_OVER_TRAVEL * (time - median(origins))


def _check_origin(measurements: Sequence[Measurement]) -> None:
    """Take distances from an origin that can be believed. If the stations contradict it, none votes."""
    event, fits = measurements[0].station.event, []
    for each in measurements:
        origin_s, is_suspect = _origin_s(each)
        if each.pick and origin_s is not None:
            fit = travel_fit(each.pick, origin_s, each.given.distance_km, event.origin.depth_km)
            if fit == Fit.CONFIRMS or not is_suspect:
                fits.append((each, Fit.UNTESTED if each.reason else fit, each.onset_s - origin_s))
    support: int = sum(fit for _, fit, _ in fits)
    needs_support = event.is_matched_by_time or may_lack_seconds(event.origin.time)
    # One poor S pick among many stations does not outweigh an origin that nothing else puts in doubt.
    is_contradicted = support < 0 and (needs_support or -3 * support >= len(fits))
    if not support:  # Nothing tests the origin. If it is too late, the first picks are in the coda.
        first = sorted((fit for fit in fits if not fit[0].given.is_onset_given), key=itemgetter(2))[:3]
        in_coda = (is_in_stronger_coda(each.record, each.onset_s, each.onset_s - t) for each, _, t in first)
        is_contradicted = next(in_coda, False) and 2 * (1 + sum(in_coda)) > len(fits[:3])
    # In a sequence, many stations pick a neighbour's waves. Two whose S minus P fits outweigh them.
    confirming = sum(fit == Fit.CONFIRMS and each.given.distance_km is None for each, fit, _ in fits)
    if is_in_sequence := is_contradicted and confirming >= 2:
        is_contradicted, support = False, confirming
    for each, fit, travel_s in fits:
        each.confirms_origin = support > 0 and fit == Fit.CONFIRMS
        is_guessed = each.given.is_looked_up and not each.given.has_onset and fit != Fit.CONFIRMS
        is_other = is_guessed and (travel_s > LOCAL_TRAVEL_S or fit == Fit.CONTRADICTS)
        if is_contradicted:
            each.flags += (Flag.ORIGIN_MISMATCH,)
            each.doubt(ORIGIN_MISMATCH)
        elif is_other or (is_in_sequence and fit != Fit.CONFIRMS):
            each.flags += (Flag.OTHER_EVENT,)
            each.doubt(NOT_THIS_EVENT)
        elif fit != Fit.CONTRADICTS and travel_s > 0 and (support > 0 or not needs_support):
            each.travel_km = distance_from_travel_km(travel_s)


def check_far_origins(measured: Sequence[Measurement]) -> None:
    """An origin that is too early makes a local record seem regional, but then no S comes when it is due.

    So no station votes if half of them lack S at a distance that only an unconfirmed origin gives.
    """
    for stations in split_by((each for each in measured if each.is_usable), lambda e: id(e.station.event)):
        lacking = sum(each.reason.code == Reason.NO_S and each.given.distance_km is None for each in stations)
        if 2 * lacking >= len(stations) and not any(each.confirms_origin for each in stations):
            for each in (each for each in stations if each.travel_km is not None and not each.reason):
                each.flags += (Flag.ORIGIN_MISMATCH,)
                each.doubt(ORIGIN_MISMATCH)
