"""What the history says of each event, and how that joins the waveform's verdict."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seisdisc.association.headers import MOST_VERSIONS
from seisdisc.core.channels import station_of
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.origin import Origin
from seisdisc.core.reasons import NO_REASON, Flag, Reason
from seisdisc.core.record import CONTINUOUS_S, SECONDS_PER_DAY
from seisdisc.core.results import EventResult, StationResult, Verdict
from seisdisc.core.same_event import REGIONAL_TRAVEL_S
from seisdisc.history.look_alikes import LookAlike, find_look_alikes
from seisdisc.history.past import History
from seisdisc.history.time_place import TimeAndPlace, choose_smoothing
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import DEEPEST_BLAST_KM, DIVIDED, TOO_FAINT, decide, is_too_deep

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
        """All the evidence. Where place and look-alike agree, only the stronger of the two counts."""
        source = max(self.place, self.likeness, 0) + min(self.place, self.likeness, 0)
        return min(max(self.time + source, -MOST_LOG_ODDS), MOST_LOG_ODDS)


def weigh(
    history: History, results: Sequence[EventResult], streams: Mapping[str, Any] | None = None
) -> list[Evidence]:
    """Return the evidence on each measured event. No event is evidence on itself.

    >>> from seisdisc.core.event import Event, Grouping
    >>> from seisdisc.history.past import read_history
    >>> weigh(read_history("sample_waveforms"), [EventResult(Event("unknown", Grouping.TABLE), ())])
    [Evidence(time=0.0, place=0.0, likeness=0.0, like=None)]
    """
    origins = _origins(results)
    same = list(_same_events(history, [each.event.id for each in results], origins))
    order = sorted(range(len(results)), key=lambda n: (origins[n].time or 0, results[n].event.id))
    matches: list[list[LookAlike]] = [[] for _ in results]
    if any(history.waveforms):
        records = [(origins[n], list(filter(_can_match, results[n].stations)), same[n]) for n in order]
        for n, (found, copies) in zip(order, find_look_alikes(history, records, streams or {}), strict=True):
            matches[n], same[n] = found, same[n] | copies
    # Even the smoothing is chosen without the event. Each choice leaves out about a tenth of the history.
    folds = min(math.ceil(10 * len(set().union(*same)) / (len(history) or 1)), 10) or 1
    evidence = [Evidence()] * len(results)
    for fold in (order[first::folds] for first in range(min(folds, len(order)))):
        others = np.ones(len(history), bool)
        others[[number for n in fold for number in same[n]]] = False
        time_and_place = TimeAndPlace(history, choose_smoothing(history.select(others)))
        for n in fold:
            time, place = time_and_place.log_odds(origins[n], list(same[n]))
            likeness = math.fsum(match.log_odds for match in matches[n])
            evidence[n] = Evidence(time, place, likeness, next(iter(matches[n]), None))
    return evidence


def _origins(results: Sequence[EventResult]) -> list[Origin]:
    """Return each event's origin. One with no time takes that of its first onset.

    An onset is not used if its file's start time is a placeholder: midnight, or shared by many events.
    """

    def onsets_and_starts(result: EventResult) -> list[tuple[float, float]]:
        timed = ((s.onset_time, s.pick.onset_s) for s in result.stations if s.onset_time and s.pick)
        return [(time, round(time - onset_s, 3)) for time, onset_s in timed]

    onsets = list(map(onsets_and_starts, results))
    uses = Counter(start for of_event in onsets for start in {start for _, start in of_event})
    origins = []
    for result, of_event in zip(results, onsets, strict=True):
        event = result.event
        believed = (
            time
            for time, start in of_event
            if time - start > CONTINUOUS_S or (start % SECONDS_PER_DAY and uses[start] <= MOST_VERSIONS)
        )
        given = event.origin.time or (event.decision and event.decision.origin.time)
        origins.append(event.origin._replace(time=given or min(believed, default=None)))
    return origins


def _same_events(history: History, names: Sequence[str], origins: Sequence[Origin]) -> Iterator[set[int]]:
    """Yield the past events that cannot be told for certain from each new one.

    Either time may be the origin or a regional onset, and a table with the event's name may be in local time.
    """
    order, wanted, by_name = history.time.argsort(), set(names), defaultdict(list)
    times = history.time[order]
    for number, name in enumerate(history.names.tolist()):
        if name in wanted:
            by_name[name].append(number)
    for name, origin in zip(names, origins, strict=True):
        time = origin.time or math.nan
        near = order[slice(*times.searchsorted([time - REGIONAL_TRAVEL_S, time + REGIONAL_TRAVEL_S]))]
        named = {n for n in by_name[name] if not abs(history.time[n] - time) > SECONDS_PER_DAY}
        yield named.union(near.tolist())


def _can_match(result: StationResult) -> bool:
    is_named = bool(station_of(result.given.channel))
    return result.is_usable and is_named and result.reason.code != Reason.OTHER_EVENT


def with_history(
    verdict: Verdict, evidence: Evidence, calibration: Calibration, always_label: bool = False
) -> Verdict:
    """Add the history to the waveform's verdict. It may settle a weak verdict, but never reverses a label.

    Nor does it make an explosion of an event that lies too deep for one.

    >>> clear = Verdict("ev1", EARTHQUAKE, 0.1, 3, (), NO_REASON, "default", p_waveform=0.1)
    >>> judged = with_history(clear, Evidence(time=1.5, place=4.0), Calibration(1, 0))
    >>> judged.predicted, judged.reason.code.value
    ('uncertain', 'conflict')
    """
    p_history = calibration.probability(evidence.log_odds)
    verdict = replace(verdict, p_history=round(p_history, 4))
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
    depth_km = verdict.depth_km or 0
    if label := _contradicted(waveform, evidence.log_odds, calibration):
        other = EARTHQUAKE if label == EXPLOSION else EXPLOSION
        reason = Reason.CONFLICT.because(f"the waveform says {label}, but the history says {other}")
        predicted = verdict.predicted if always_label else UNCERTAIN
    elif verdict.reason and predicted == EXPLOSION and evidence.log_odds > 0 and depth_km > DEEPEST_BLAST_KM:
        reason = Reason.CONFLICT.because(f"the history says explosion, but the depth is {depth_km:g} km")
        predicted = verdict.predicted
    elif verdict.reason in (TOO_FAINT, DIVIDED) and decide(p_history, NO_REASON, calibration)[0] != predicted:
        return verdict  # Such a waveform's probability is not to be trusted, so the history must be enough.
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
    """Return the log odds. Verdicts keep four decimals, so 0 and 1 are taken as rounded values."""
    probability = min(max(probability, 4e-5), 1 - 4e-5)
    return math.log(probability / (1 - probability))
