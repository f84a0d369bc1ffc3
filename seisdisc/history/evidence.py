"""What the history says of each event, and how that joins the waveform's verdict."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seisdisc.association.headers import CONTINUOUS_S, MOST_VERSIONS
from seisdisc.core.channels import station_of
from seisdisc.core.event import EventRow, Origin, Verdict, origin_of
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.reasons import NO_REASON, Flag, Reason
from seisdisc.core.record import SECONDS_PER_DAY
from seisdisc.core.row import Row, Status
from seisdisc.history.look_alikes import LookAlike, find_look_alikes
from seisdisc.history.past import History
from seisdisc.history.time_place import TimeAndPlace, choose_smoothing
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import decide, is_too_deep

SAME_EVENT_S = 300.0  # One source may give the origin, and another the P onset at a regional distance.
MOST_LOG_ODDS = 6.0  # Catalogues have wrong labels too.
STRONG = math.log(0.9 / 0.1)


@dataclass(frozen=True)
class Evidence:
    """Log odds of an explosion, without a prior, from an event's time, its place and its look-alikes."""

    time: float = 0.0
    place: float = 0.0
    likeness: float = 0.0
    like: LookAlike | None = None

    @property
    def log_odds(self) -> float:
        """A look-alike comes from the same place, so where the two agree only the stronger counts."""
        source = max(self.place, self.likeness, 0) + min(self.place, self.likeness, 0)
        return min(max(self.time + source, -MOST_LOG_ODDS), MOST_LOG_ODDS)


def weigh(
    history: History,
    rows: Iterable[Row],
    streams: Mapping[str, Any] | None = None,
    known: Mapping[str, EventRow] | None = None,
) -> dict[str, Evidence]:
    """Return the evidence on each event of the measured rows. No event is evidence on itself.

    >>> from seisdisc.history.past import read_history
    >>> weigh(read_history("sample_waveforms"), [Row("", event="no time, place or waveform")])
    {'no time, place or waveform': Evidence(time=0.0, place=0.0, likeness=0.0, like=None)}
    """
    events = split_by(rows, lambda row: row.event)
    origins = _origins(events, known or {})
    same = [_same_events(history, own[0].event, o.time) for own, o in zip(events, origins, strict=True)]
    order = sorted(range(len(events)), key=lambda n: (origins[n].time or 0, events[n][0].event))
    matches: list[list[LookAlike]] = [[] for _ in events]
    if any(history.waveforms):
        records = [(origins[n], [row for row in events[n] if _can_match(row)], same[n]) for n in order]
        for n, (found, copies) in zip(order, find_look_alikes(history, records, streams or {}), strict=True):
            matches[n], same[n] = found, same[n] | copies
    # Even the smoothing is chosen without the event. Each choice leaves out about a tenth of the history.
    folds = min(math.ceil(10 * len(set().union(*same)) / (len(history) or 1)), 10) or 1
    time_and_place, evidence = TimeAndPlace(history), {}
    for fold in (order[first::folds] for first in range(min(folds, len(order)))):
        others = np.ones(len(history), bool)
        others[[number for n in fold for number in same[n]]] = False
        smoothing = choose_smoothing(history.select(others))
        for n in fold:
            time, place = time_and_place.log_odds(origins[n], smoothing, list(same[n]))
            likeness = math.fsum(match.log_odds for match in matches[n])
            evidence[events[n][0].event] = Evidence(time, place, likeness, next(iter(matches[n]), None))
    return evidence


def _origins(events: Sequence[Sequence[Row]], known: Mapping[str, EventRow]) -> list[Origin]:
    """With no origin the first onset gives the time, unless its file's start is only a placeholder."""

    def start(row: Row) -> float:
        return round((row.onset_time or 0) - (row.onset_s or 0), 3)

    uses = Counter(time for own in events for time in {start(row) for row in own})
    origins = []
    for own in events:
        onsets = [
            row.onset_time
            for row in own
            if row.onset_time is not None
            if (row.onset_s or 0) > CONTINUOUS_S
            or (start(row) % SECONDS_PER_DAY and uses[start(row)] <= MOST_VERSIONS)
        ]
        origin, given = origin_of(own), known.get(own[0].event, EventRow(""))
        origins.append(replace(origin, time=origin.time or given.origin.time or min(onsets, default=None)))
    return origins


def _same_events(history: History, name: str, time: float | None) -> set[int]:
    """The past events that may be this one. An id such as ``1`` is another event's on another day."""
    apart_s = np.abs(history.time - (time or math.nan))
    doubtful = np.flatnonzero(~(apart_s > SECONDS_PER_DAY))
    return set(doubtful[(apart_s[doubtful] < SAME_EVENT_S) | (history.names[doubtful] == name)].tolist())


def _can_match(row: Row) -> bool:
    return row.status == Status.OK and bool(station_of(row.channel)) and row.reason.code != Reason.OTHER_EVENT


def with_history(
    verdict: Verdict, evidence: Evidence, calibration: Calibration, always_label: bool = False
) -> Verdict:
    """Add the history to the waveform's verdict. It may settle a weak verdict, but never reverses a label.

    >>> clear = Verdict("ev1", EARTHQUAKE, 0.1, 3, (), NO_REASON, "default", p_waveform=0.1)
    >>> judged = with_history(clear, Evidence(time=1.5, place=4.0), Calibration(1, 0))
    >>> judged.predicted, judged.reason.code.value
    ('uncertain', 'conflict')
    """
    verdict = replace(verdict, p_history=round(calibration.probability(evidence.log_odds), 4))
    if like := evidence.like:
        verdict = replace(verdict, like=like.event, like_correlation=round(like.correlation, 3))
    if verdict.p_waveform is None:
        return verdict
    waveform = _logit(verdict.p_waveform) - _logit(calibration.prior)
    probability = calibration.probability(waveform + evidence.log_odds)
    verdict = replace(verdict, p_explosion=round(probability, 4))
    if is_too_deep(verdict):
        verdict = replace(verdict, flags=(*verdict.flags, Flag.DEPTH_CONFLICT))
    if not evidence.log_odds or verdict.reason.code not in (None, Reason.WEAK_EVIDENCE):
        return verdict
    predicted, reason = decide(probability, NO_REASON, calibration, always_label)
    if label := _contradicted(waveform, evidence.log_odds, calibration):
        other = EARTHQUAKE if label == EXPLOSION else EXPLOSION
        reason = Reason.CONFLICT.because(f"the waveform says {label}, but the history says {other}")
        predicted = verdict.predicted if always_label else UNCERTAIN
    return replace(verdict, predicted=predicted, reason=reason)


def _contradicted(waveform: float, history: float, calibration: Calibration) -> str:
    """Return the waveform's confident label if the history speaks against it.

    A waveform that is confident by itself stays so, whatever a prior or a cost makes of it.
    """

    def label(log_odds: float, settings: Calibration) -> str:
        return decide(settings.probability(log_odds), NO_REASON, settings)[0]

    favoured, opposed = (EXPLOSION, EARTHQUAKE) if history > 0 else (EARTHQUAKE, EXPLOSION)
    alone, together = label(waveform, calibration), label(waveform + history, calibration)
    if opposed not in (alone, label(waveform, replace(calibration, prior=0.5, cost=1.0))):
        return ""
    is_lost = together != alone and (together == favoured or abs(history) >= _logit(calibration.confidence))
    return opposed if is_lost or abs(history) >= STRONG else ""


def _logit(probability: float) -> float:
    """Verdicts keep four decimals, so 0 and 1 stand for the nearest values that round to them."""
    probability = min(max(probability, 4e-5), 1 - 4e-5)
    return math.log(probability / (1 - probability))
