"""Onsets that belong to the event: predicted times and the other stations say where to search again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from seisdisc.core.event import Pick
from seisdisc.core.reasons import Flag
from seisdisc.core.row import OnsetSource
from seisdisc.core.travel_times import p_travel_s
from seisdisc.picking.automatic import LONGEST_LATE_S, Search, choose, find_onsets
from seisdisc.picking.detection import CLEAR_IF_EXPECTED, CREDIBLE, Detection, detect_between
from seisdisc.picking.timing import refine

PREDICTION_ERROR_S = 6.0
AGREED = 0.3  # the probability that is enough where the other stations expect P
NARROWEST_S, WIDEST_S = 5.0, 30.0  # on either side of the time that the stations agree on
LONGEST_LAG_S = 130.0  # P crosses 800 km in less


@dataclass(slots=True)
class _Arrival:
    """One station's P while it is worked out: the picker's ``detection`` so far, or else a ``given`` pick."""

    search: Search
    given: Pick | None
    detection: Detection | None = None
    disagrees: bool = False


def pick_stations(searches: Sequence[Search], given: Sequence[Pick | None]) -> list[Pick | None]:
    """Return each station's P. A ``given`` pick stays as it is, unless it is a predicted time.

    >>> import numpy as np
    >>> from seisdisc.core.record import Record, Segment
    >>> samples = np.random.default_rng(0).normal(size=6000)
    >>> samples[2000:] *= 1 + 30 * np.exp(-np.arange(4000) / 500)
    >>> (pick,) = pick_stations([Search(Record("HHZ", 100.0, (Segment(0, samples),)))], given=[None])
    >>> round(pick.onset_s, 1)
    20.0
    """
    arrivals = list(map(_Arrival, searches, given))
    unknown = [each for each in arrivals if not each.given]
    for arrival, detection in zip(unknown, find_onsets([each.search for each in unknown]), strict=True):
        arrival.detection = detection
    _look_near_predictions(arrivals)
    _compare_stations(arrivals)
    return [
        pick._replace(flags=(Flag.OTHER_EVENT,)) if pick and each.disagrees else pick or each.given
        for each, pick in zip(arrivals, refine([each.detection for each in arrivals]), strict=True)
    ]


def _look_near_predictions(arrivals: Sequence[_Arrival]) -> None:
    predicted = [
        (each, each.given.onset_s)
        for each in arrivals
        if each.given and each.given.source == OnsetSource.PREDICTED
    ]
    stretches = [
        (each.search.record, time_s - PREDICTION_ERROR_S, time_s + PREDICTION_ERROR_S)
        for each, time_s in predicted
    ]
    for (arrival, _), found in zip(predicted, detect_between(stretches), strict=True):
        arrival.detection = choose([each for each in found if each.probability >= CLEAR_IF_EXPECTED])


def _compare_stations(arrivals: Sequence[_Arrival]) -> None:
    """Search again at each station that has no onset, or one that is far from those of its event's others."""
    events = defaultdict(list)
    for arrival in arrivals:
        if arrival.search.event and arrival.search.record.start is not None:
            events[arrival.search.event].append(arrival)
    doubtful = [each for stations in events.values() for each in _doubtful(stations)]
    stretches = [arrival.search.within(first_s, last_s) for arrival, first_s, last_s, _ in doubtful]
    for (arrival, _, _, is_impossible), found in zip(doubtful, detect_between(stretches), strict=True):
        old, new = arrival.detection, choose(found)
        if new and new.probability >= (old.probability / 2 if old and not is_impossible else AGREED):
            arrival.detection = new
        else:
            arrival.disagrees = is_impossible


def _doubtful(arrivals: Sequence[_Arrival]) -> Iterator[tuple[_Arrival, float, float, bool]]:
    """Yield each such station, the times between which the others expect P, and if its own is impossible."""
    located = all(each.search.distance_km is not None for each in arrivals)
    # An onset plus its shift is the origin time if the distances are known, else the time of arrival.
    shifts_s = [
        (each.search.record.start or 0) - located * p_travel_s(each.search.distance_km or 0)
        for each in arrivals
    ]
    trusted_s = []
    for each, shift_s in zip(arrivals, shifts_s, strict=True):
        if each.detection and each.detection.probability >= CREDIBLE:
            trusted_s.append(each.detection.time_s + shift_s)
        elif each.given:
            trusted_s.append(each.given.onset_s + shift_s)
    if len(trusted_s) < 2:
        return
    middle_s = median(trusted_s)
    reach_s = max(4 * median(abs(time_s - middle_s) for time_s in trusted_s), NARROWEST_S)
    if reach_s > WIDEST_S:
        return
    for arrival, shift_s in zip(arrivals, shifts_s, strict=True):
        expected_s, old = middle_s - shift_s, arrival.detection
        late_s = old.time_s - expected_s if old else 0.0
        if arrival.given or (old and (abs(late_s) <= reach_s or old.window.expected)):
            continue
        if not old and expected_s < arrival.search.expected_until_s:
            continue  # It has been searched for a weak onset already.
        # With no distances, an early onset may be the nearest station's, and a late one the farthest's.
        off_s = (
            abs(late_s) - 0.1 * p_travel_s(arrival.search.distance_km or 0)
            if located
            else late_s - LONGEST_LATE_S
        )
        is_impossible = off_s > reach_s and abs(late_s) < LONGEST_LAG_S
        yield arrival, expected_s - reach_s, expected_s + reach_s, is_impossible
