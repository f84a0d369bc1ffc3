"""The one vote: from each station's log odds to a verdict for the event, in ``classify`` and ``evaluate``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.results import EventResult, StationResult, Verdict
from seisdisc.core.row import Row
from seisdisc.io.rows import record_row
from seisdisc.models.model import Calibration, Model
from seisdisc.recipes.quality import LOW_SNR

DEEPEST_BLAST_KM = 5.0  # The depths of small events are often a few kilometres off.
VOTE_CORRELATION = 0.7
"""Stations see the same source, so their errors agree: ten votes are worth little more than one."""
WEAK_EVIDENCE = Reason.WEAK_EVIDENCE.because("the evidence is too weak for either class")
CLEAR_VOTE = 0.85  # log odds, of a probability of 0.7
DIVIDED = Reason.WEAK_EVIDENCE.because("the stations are divided between the two classes")
LEAST_SNR = 1.5
TOO_FAINT = Reason.WEAK_EVIDENCE.because(
    f"the signal is less than {LEAST_SNR:g} times as strong as the noise"
)
TELESEISMIC = Reason.UNFAMILIAR.because(
    "long, slow shaking with no coda at high frequencies (a distant event?)"
)


def objection(model: Model, distance_km: float | None, flags: Sequence[Flag], novelty: float) -> Explanation:
    """Return why a record may not vote, whatever its probability. It is empty if the record may."""
    limits_km = model.distance_km
    if limits_km and distance_km is not None and not limits_km[0] <= distance_km <= limits_km[1]:
        known = "{:.4g} to {:.4g} km".format(*limits_km)
        return Reason.OUT_OF_RANGE.because(f"at {distance_km:.4g} km; the model knows {known}")
    if Flag.DROPOUT in flags:
        return Reason.DROPOUT.because(
            "part of the window is far quieter than the noise, like a gap that was filled in"
        )
    if novelty > model.calibration.novelty_limit:
        return Reason.UNFAMILIAR.because(
            "unlike both earthquakes and explosions (noise, a landslide or a distant event?)"
        )
    return NO_REASON


def record_doubt(result: StationResult) -> Explanation:
    """Return why a record cannot give a label by itself. So faint a one may still add to others' votes."""
    return result.reason or (TOO_FAINT if result.snr is not None and result.snr < LEAST_SNR else NO_REASON)


def judge_record(result: StationResult, calibration: Calibration, always_label: bool = False) -> Row:
    """Return the record's row, with the probability and label that it gives by itself."""
    if result.log_odds is None:
        return record_row(result)
    probability = calibration.probability(result.log_odds)
    predicted, reason = decide(probability, record_doubt(result), calibration, always_label)
    judged = result if reason is result.reason else replace(result, reason=reason)
    return record_row(judged, round(probability, 4), predicted)


def judge_event(result: EventResult, model: Model, always_label: bool = False) -> Verdict:
    """Return the verdict on an event, whether or not it has a usable record."""
    event, origin = result.event, result.event.origin
    log_odds, voters, doubt = vote(result.stations, model.calibration.full_vote)
    probability, predicted = None, UNCERTAIN
    if log_odds is not None:
        probability = model.calibration.probability(log_odds)
        predicted, doubt = decide(probability, doubt, model.calibration, always_label)
        probability = round(probability, 4)
    ratios = [each.ps_ratio for each in result.stations if each.ps_ratio is not None]
    flags = _event_flags(voters or [each for each in result.stations if each.is_usable])
    if event.is_matched_by_time:
        flags.add(Flag.TIME_ALONE)
    return Verdict(
        event=event.id,
        predicted=predicted,
        p_explosion=probability,
        stations=len({each.station for each in voters}),
        flags=tuple(sorted(flags)),
        reason=doubt,
        model=model.name,
        time=result.time,
        latitude=origin.latitude,
        longitude=origin.longitude,
        depth_km=origin.depth_km,
        magnitude=origin.magnitude,
        label=event.label,
        note=event.decision.note if event.decision else "",
        ps_ratio=round(median(ratios), 3) if ratios else None,
        p_waveform=probability,
        found_by=event.found_by,
        looks_like=looks_like(result.stations) if doubt.code == Reason.UNFAMILIAR else "",
    )


def vote(
    results: Sequence[StationResult], full_vote: float = 0.0
) -> tuple[float | None, list[StationResult], Explanation]:
    """Return one event's log odds before the prior, the records that voted, and any reason for doubt.

    Where no record may vote, the log odds are those of all the usable ones, and ``None`` if there are none.
    A station counts for less below log odds of ``full_vote``, and where its signal is weak.

    >>> stations = [StationResult(None, None, code, True, log_odds=2.0) for code in ("XX.A", "XX.B")]
    >>> round(vote(stations)[0], 2)
    2.35
    """
    usable = [each for each in results if each.log_odds is not None and not each.is_spare]
    if not usable:
        return None, [], _commonest(each.reason for each in results)
    voters = [each for each in usable if not each.reason]
    doubts = [record_doubt(each) for each in voters or usable]
    doubt = _commonest(doubts) if all(doubts) else NO_REASON
    # Stations may look familiar by chance, above all weak ones. So most of the clear ones must.
    clear = [each for each in usable if Flag.LOW_SNR not in each.flags]
    unfamiliar = [each for each in clear if each.reason.code == Reason.UNFAMILIAR]
    if voters and len(unfamiliar) > sum(not each.reason for each in clear):
        doubt = unfamiliar[0].reason
    stations = split_by(voters or usable, lambda each: each.station)
    votes = [fmean([each.log_odds or 0.0 for each in records]) for records in stations]
    weights = [
        _weight(odds, records[0].snr, full_vote) for odds, records in zip(votes, stations, strict=True)
    ]
    count = sum(weights) / max(weights)
    log_odds = fmean(votes, weights) * count / (1 + VOTE_CORRELATION * (count - 1))
    agree = [odds * log_odds > 0 for odds in votes if abs(odds) >= CLEAR_VOTE]
    return log_odds, voters, doubt or (DIVIDED if agree and fmean(agree) <= 0.5 else NO_REASON)


def looks_like(results: Sequence[StationResult]) -> str:
    """Return the kind that most of an event's named records have, if there is one.

    Far from any source a record holds only noise, so noise counts only where no record shows anything else.
    """
    names = [each.looks_like for each in results if each.looks_like and not each.is_spare]
    names = [name for name in names if name != "noise"] or names
    return next((name for name in names if 2 * names.count(name) > len(names)), "")


def _weight(log_odds: float, snr: float | None, full_vote: float) -> float:
    """A record that says nothing must not dilute one that is clear, however many there are like it."""
    if not full_vote:
        return 1.0
    clarity = 1.0 if snr is None else min(max(snr - 1, 0) / (LOW_SNR - 1), 1)
    return (min(abs(log_odds) / full_vote, 1) * clarity) ** 2 + 1e-9


def decide(
    probability: float, doubt: Explanation, calibration: Calibration, always_label: bool = False
) -> tuple[str, Explanation]:
    """Return the label for a probability, and the reason for any doubt. The cost multiplies the odds."""
    weighted = calibration.cost * probability / (1 + (calibration.cost - 1) * probability)
    if not doubt and max(weighted, 1 - weighted) < calibration.confidence:
        doubt = WEAK_EVIDENCE
    if doubt and not always_label:
        return UNCERTAIN, doubt
    return (EXPLOSION if weighted >= 0.5 else EARTHQUAKE), doubt


def is_too_deep(verdict: Verdict) -> bool:
    """Whether an event that leans to an explosion lies deeper than any blast."""
    leaning = max(verdict.p_explosion or 0, verdict.p_waveform or 0)
    return leaning > 0.5 and (verdict.depth_km or 0) > DEEPEST_BLAST_KM


def _event_flags(records: Sequence[StationResult]) -> set[Flag]:
    """Return the flags of half the records or more.

    Weak records count for little beside a clear one, so ``low_snr`` needs all. Any may show ``more_events``.
    """
    needed = {Flag.LOW_SNR: len(records), Flag.MORE_EVENTS: 1}
    counts = Counter(flag for each in records for flag in set(each.flags))
    return {flag for flag, count in counts.items() if count >= needed.get(flag, len(records) / 2)}


def _commonest(reasons: Iterable[Explanation]) -> Explanation:
    return max(split_by(sorted(reasons), lambda reason: reason.code), key=len)[0]
