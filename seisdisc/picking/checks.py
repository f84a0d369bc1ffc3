"""Checks of an onset: whether the shaking starts there, and whether the record holds other events.

Each reads the record's envelope first, and runs the picker only where that leaves a doubt.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from seisdisc.core.event import Pick
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource
from seisdisc.picking.automatic import Search, choose, lead_s
from seisdisc.picking.detection import CLEAR, CREDIBLE, detect_between
from seisdisc.picking.envelope import Envelope, envelopes
from seisdisc.picking.s_waves import find_s_onsets

TRIGGER, CLEAR_TRIGGER = 3.0, 4.0  # times the amplitude of the seconds before
POSSIBLE = 0.25  # the probability of P that bears out a given onset
MOST_TRIGGERS = 3  # that the picker examines in a record, inside the window and again outside it
CODA_OVER_NOISE = 2.5
LONGEST_CODA_S = 40.0  # of P's coda before S
TOLERANCE_S = 2.0  # between a given onset and the picker's
SURROUNDINGS_S = 100.0  # round a given onset's window, in which other events are looked for
EARLIER_S, LATER_S = 12.0, 6.0  # round a given onset, in which the picker looks for a better one
ROUND_ORIGIN_S = 20.0  # in which shaking shows that an origin time is too late
OTHER_EVENT = Reason.OTHER_EVENT.because("its onset cannot belong to the event of the other stations")


class _Onset(NamedTuple):
    """An onset to check, with the envelopes of its record."""

    record: Record
    time_s: float
    envelopes: list[Envelope]
    is_unnamed: bool  # No origin says which of the record's events is meant.

    @property
    def envelope(self) -> Envelope:
        """The envelope of the segment that holds the onset."""
        return next((each for each in self.envelopes[::-1] if each.start_s <= self.time_s), self.envelopes[0])


def doubt(pick: Pick) -> Explanation:
    """Return why a record with this pick may not vote. A pick made by hand always may."""
    if Flag.OTHER_EVENT in pick.flags:
        return OTHER_EVENT
    if Flag.STARTS_AFTER_P in pick.flags:
        return Reason.DOUBTFUL_ONSET.because("the record starts in shaking, so the onset is probably S")
    if Flag.ONSET_MISMATCH in pick.flags and pick.source != OnsetSource.MANUAL:
        return Reason.DOUBTFUL_ONSET.because(
            "P arrives seconds away from the given onset; correct it or use --onset auto"
        )
    return NO_REASON


def check_picks(searches: Sequence[Search], picks: Sequence[Pick], window_s: float) -> list[Pick]:
    """Return the picks with their flags and S onsets. ``window_s`` is the length that is classified."""
    onsets = [_with_envelopes(search, pick, window_s) for search, pick in zip(searches, picks, strict=True)]
    given = [index for index, pick in enumerate(picks) if pick.source != OnsetSource.AUTO]
    mismatched = set(compress(given, _mismatches([onsets[index] for index in given])))
    others_s = [
        [lag_s for lag_s in lags_s if not (index in mismatched and -EARLIER_S < lag_s < LATER_S)]
        for index, lags_s in enumerate(_other_events(onsets, window_s))
    ]
    next_s = [min((lag_s for lag_s in lags_s if lag_s > 0), default=math.inf) for lags_s in others_s]
    p_waves = {
        index: (search.record, pick.onset_s, search.distance_km, next_s[index])
        for index, (search, pick) in enumerate(zip(searches, picks, strict=True))
        if search.record.horizontals and pick.s_onset_s is None
    }
    s_onsets_s = dict(zip(p_waves, find_s_onsets(list(p_waves.values())), strict=True))
    checked = []
    for index, pick in enumerate(picks):
        s_onset_s = s_onsets_s.get(index, pick.s_onset_s)
        raised = {
            Flag.STARTS_AFTER_P: Flag.STARTS_AFTER_P in pick.flags
            or (_may_start_after_p(searches[index], pick) and _starts_after_p(onsets[index])),
            Flag.ONSET_MISMATCH: index in mismatched,
            Flag.SECOND_EVENT: next_s[index] < window_s,
            Flag.MORE_EVENTS: any(not 0 < lag_s < window_s for lag_s in others_s[index]),
        }
        flags = tuple(dict.fromkeys([*pick.flags, *compress(raised, raised.values())]))
        if raised[Flag.STARTS_AFTER_P] or raised[Flag.ONSET_MISMATCH]:
            s_onset_s = None
        checked.append(Pick(pick.onset_s, pick.source, pick.uncertainty_s, s_onset_s, flags))
    return checked


def _with_envelopes(search: Search, pick: Pick, window_s: float) -> _Onset:
    """Read the envelopes. Where an event is named, others outside its window do not matter."""
    is_unnamed = search.origin_s is None and not search.is_scanned
    if is_unnamed and pick.source == OnsetSource.AUTO:
        return _Onset(search.record, pick.onset_s, search.envelopes, True)
    before_s, after_s = SURROUNDINGS_S, SURROUNDINGS_S + window_s
    if not is_unnamed:
        before_s, after_s = EARLIER_S, window_s + LATER_S
        if _may_start_after_p(search, pick):
            before_s = after_s = LONGEST_CODA_S + window_s
    found = envelopes(search.record, max(pick.onset_s - before_s, 0), max(pick.onset_s + after_s, 0))
    return _Onset(search.record, pick.onset_s, found, is_unnamed)


def _may_start_after_p(search: Search, pick: Pick) -> bool:
    is_picked_here = pick.source == OnsetSource.AUTO and not search.is_scanned
    return is_picked_here and lead_s(search.record, pick.onset_s) <= LONGEST_CODA_S


def _starts_after_p(onset: _Onset) -> bool:
    """Return whether an onset is probably S, whose P came before the record or fell in a gap.

    The data then start in shaking far above the noise.
    """
    before = onset.envelope.between(0, onset.time_s - 0.6)
    if not len(before):
        return False
    around = (each.between(onset.time_s - 300, onset.time_s + 300) for each in onset.envelopes)
    # Five quiet seconds are needed, since the last few may be tapered.
    return sum(int(np.count_nonzero(each < before.min() / CODA_OVER_NOISE)) for each in around) >= 5


def is_in_stronger_coda(record: Record, onset_s: float, origin_s: float) -> bool:
    """Return whether the ground shook clearly more in the seconds before the origin than after the onset."""
    found = envelopes(record, max(origin_s - ROUND_ORIGIN_S, 0), onset_s + ROUND_ORIGIN_S)
    before, after = (
        max((each.between(*span).max(initial=0.0) for each in found), default=0.0)
        for span in ((origin_s - ROUND_ORIGIN_S, origin_s), (onset_s, onset_s + ROUND_ORIGIN_S))
    )
    return bool(before > 1.5 * after)


def _mismatches(onsets: Sequence[_Onset]) -> list[bool]:
    """Return for each given onset whether the picker finds no P there, but one a few seconds away."""
    doubtful = [index for index, onset in enumerate(onsets) if not _shaking_starts(onset)]
    stretches = [
        (each.record, each.time_s - EARLIER_S, each.time_s + LATER_S)
        for each in (onsets[index] for index in doubtful)
    ]
    found = [False] * len(onsets)
    for index, detections in zip(doubtful, detect_between(stretches), strict=True):
        onset, best = onsets[index], choose(detections)
        if (
            best
            and best.probability >= CREDIBLE
            and all(
                abs(each.time_s - onset.time_s) > TOLERANCE_S
                for each in detections
                if each.probability >= POSSIBLE and not each.may_be_other_phase
            )
        ):
            # The picker may take S for P where P has no noise before it.
            found[index] = best.time_s < onset.time_s or onset.time_s - onset.envelope.start_s >= TOLERANCE_S
    return found


def _shaking_starts(onset: _Onset) -> bool:
    """Return whether even noise plainly gives way to shaking at the onset."""
    before = sorted(onset.envelope.between(onset.time_s - EARLIER_S, onset.time_s - 1).tolist())
    after = onset.envelope.between(onset.time_s, onset.time_s + TOLERANCE_S).tolist()
    return len(before) > 2 and bool(after) and before[-1] < min(2.5 * before[2], max(after) / 1.5)


def _other_events(onsets: Sequence[_Onset], window_s: float) -> list[list[float]]:
    """Return the times of other clear P waves in each record, in seconds after its onset."""
    triggers = [
        (index, time_s) for index, onset in enumerate(onsets) for time_s in _triggers(onset, window_s)
    ]
    stretches = [(onsets[index].record, time_s - 3, time_s + 1.5) for index, time_s in triggers]
    lags_s: list[list[float]] = [[] for _ in onsets]
    for (index, _), detections in zip(triggers, detect_between(stretches), strict=True):
        for each in detections:
            lag_s = each.time_s - onsets[index].time_s
            is_clear = each.probability >= (CREDIBLE if 0 < lag_s < window_s else CLEAR)
            if is_clear and abs(lag_s) > TOLERANCE_S and not each.may_be_other_phase:
                lags_s[index].append(lag_s)
    return lags_s


def _triggers(onset: _Onset, window_s: float) -> list[float]:
    """Return the times of the largest rises outside the window, and inside it after a lull."""
    inside, outside = [], []
    for envelope in onset.envelopes:
        for amplitude, before, time_s in envelope.triggers(TRIGGER):
            lag_s = time_s - onset.time_s
            if onset.is_unnamed and not -5 < lag_s < window_s and amplitude > CLEAR_TRIGGER * before:
                outside.append((amplitude, time_s))
            elif 4 < lag_s < window_s:
                so_far = envelope.between(onset.time_s, time_s - 1).tolist()
                if so_far and min(so_far[-2:]) < max(so_far) / 3 and amplitude > max(so_far) / 10:
                    inside.append((amplitude, time_s))
    return [time_s for found in (inside, outside) for _, time_s in sorted(found)[-MOST_TRIGGERS:]]
