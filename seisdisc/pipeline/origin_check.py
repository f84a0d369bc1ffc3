"""Whether an origin fits the records: P must follow it by a time that the distance, or S minus P, allows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from seisdisc.association.catalog import as_catalog_event
from seisdisc.association.look_up import Reading
from seisdisc.core.catalog import CatalogEvent, pick_at
from seisdisc.core.channels import station_of
from seisdisc.core.event import Event, Pick
from seisdisc.core.reasons import Reason
from seisdisc.core.results import StationResult
from seisdisc.core.same_event import LOCAL_TRAVEL_S, SAME_TIME_S, is_elsewhere
from seisdisc.core.travel_times import S_LAG_OVER_TRAVEL, p_travel_limits_s

ORIGIN_MISMATCH = Reason.ORIGIN_MISMATCH.because(
    "P comes too soon or too late for the origin time; check the origin, and give the stations' distances"
)
NOT_THIS_EVENT = Reason.OTHER_EVENT.because(
    "its onset does not fit a local event at this origin; if the station is far away, give --inventory"
)


class Fit(IntEnum):
    CONTRADICTS = -1
    UNTESTED = 0
    CONFIRMS = 1


def travel_fit(pick: Pick, origin_s: float, distance_km: float | None, depth_km: float | None = None) -> Fit:
    """Return what a station's pick says of an origin at ``origin_s``, on the pick's clock.

    An automatic S pick may be Rg or Lg, so it contradicts only a travel time that is off by a factor of two.

    >>> pick = Pick(40.0, "auto", s_onset_s=43.0)
    >>> [travel_fit(pick, origin_s, None).name for origin_s in (36.0, 32.0, 7.0)]
    ['CONFIRMS', 'UNTESTED', 'CONTRADICTS']
    """
    travel_s = pick.onset_s - origin_s
    by_s = None if pick.s_onset_s is None else (pick.s_onset_s - pick.onset_s) / S_LAG_OVER_TRAVEL
    if by_s is not None and abs(travel_s - by_s) <= SAME_TIME_S + by_s / 4:
        return Fit.CONFIRMS
    if distance_km is not None:
        soonest_s, _ = p_travel_limits_s(distance_km)
        _, latest_s = p_travel_limits_s(math.hypot(distance_km, depth_km or 0))
        return Fit.CONFIRMS if soonest_s <= travel_s <= latest_s else Fit.CONTRADICTS
    soonest_s, latest_s = (0.0, math.inf) if by_s is None else (by_s / 2, 2 * by_s)
    is_allowed = soonest_s - 2 * SAME_TIME_S <= travel_s <= latest_s + 2 * SAME_TIME_S
    return Fit.UNTESTED if is_allowed else Fit.CONTRADICTS


def may_lack_seconds(origin_time: float | None) -> bool:
    """Whether an origin is on a whole minute, as a spreadsheet leaves it when it drops the seconds."""
    return origin_time is not None and origin_time % 60 == 0


def choose_candidate(event: Event, picked: Sequence[StationResult], reading: Reading) -> Event:
    """Return the event as the one of its candidates that its onsets fit, which were picked without an origin.

    If nothing confirms any, a near one is taken by time alone. If events far apart fit, none is taken.
    """
    onsets = [each for each in picked if each.pick and each.onset_time and not each.reason]
    start, end = event.span or (0.0, 0.0)
    if not onsets:
        near = [known for known in event.candidates if start - LOCAL_TRAVEL_S <= _time(known) <= end]
        return as_catalog_event(event, near[0], by_time=True) if len(near) == 1 else event
    first, fitting = min(each.onset_time or 0.0 for each in onsets), []
    for known in event.candidates:
        trial = as_catalog_event(event, known)
        support = sum(_candidate_fit(trial, each, reading) for each in onsets)
        if support > 0 or (support == 0 and -SAME_TIME_S <= first - _time(known) <= LOCAL_TRAVEL_S):
            fitting.append((support, known))
    if not fitting:
        return event
    support, known = max(fitting, key=lambda pair: (pair[0], _time(pair[1])))
    if any(2 * each >= support and is_elsewhere(known.origin, other.origin) for each, other in fitting):
        return event
    # The onsets are those of the first clear event in the files, and the label may be meant for another.
    rivals = (each for each in event.candidates if each is not known and start <= _time(each) <= end)
    has_rival = bool(event.label) and not any(each.given.is_onset_given for each in onsets)
    has_rival &= any(not is_elsewhere(known.origin, each.origin) for each in rivals)
    return replace(as_catalog_event(event, known, by_time=has_rival or not support), has_rival=has_rival)


def _time(known: CatalogEvent) -> float:
    return known.account.time or 0.0


def _candidate_fit(trial: Event, result: StationResult, reading: Reading) -> Fit:
    assert result.pick and result.onset_time
    station = station_of(result.given.channel)
    if picked := pick_at(trial.picks, station):
        return Fit.CONFIRMS if abs(picked.time - result.onset_time) <= SAME_TIME_S else Fit.CONTRADICTS
    if trial.origin.time is None:
        return Fit.UNTESTED
    distance_km = reading.distance_km(trial, station) or result.given.distance_km
    origin_s = trial.origin.time - result.onset_time + result.pick.onset_s
    return travel_fit(result.pick, origin_s, distance_km, trial.origin.depth_km)
