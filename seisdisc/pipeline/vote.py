"""The one vote: from each station's log odds to a verdict for the event, in ``classify`` and ``evaluate``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from statistics import fmean, median

from seisdisc.core.event import EventRow, Verdict, origin_of
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.row import Row
from seisdisc.models.model import Calibration, Model
from seisdisc.pipeline.outcome import Outcome, shared
from seisdisc.recipes.quality import LOW_SNR

DEEPEST_BLAST_KM = 5.0  # The depths of small events are often a few kilometres off.
VOTE_CORRELATION = 0.7
"""Stations see the same source, so their errors agree: ten votes are worth little more than one."""
WEAK_EVIDENCE = Reason.WEAK_EVIDENCE.because("the evidence is too weak for either class")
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


def judge_record(outcome: Outcome, calibration: Calibration, always_label: bool = False) -> Row:
    """Return the record's row with its own probability and label."""
    if outcome.log_odds is None:
        return outcome.row
    probability = calibration.probability(outcome.log_odds)
    predicted, reason = decide(probability, outcome.row.reason, calibration, always_label)
    return replace(outcome.row, p_explosion=round(probability, 4), predicted=predicted, reason=reason)


def judge_events(
    outcomes: Iterable[Outcome],
    model: Model,
    known: Mapping[str, EventRow] | None = None,
    always_label: bool = False,
) -> list[Verdict]:
    """Return a verdict for every event, usable or not, in order of id. ``known`` is from tables of events."""
    verdicts, known, nothing_given = [], known or {}, EventRow("")
    by_event = attrgetter("row.event")
    for _, same_event in groupby(sorted(outcomes, key=by_event), by_event):
        own = list(same_event)
        rows = [outcome.row for outcome in own]
        log_odds, voters, doubt = vote(own, model.calibration.full_vote)
        probability, predicted = None, UNCERTAIN
        if log_odds is not None:
            probability = model.calibration.probability(log_odds)
            predicted, doubt = decide(probability, doubt, model.calibration, always_label)
        given = known.get(rows[0].event, nothing_given)
        origin = origin_of(rows)
        onsets = [row.onset_time for row in rows if row.onset_time is not None]
        ratios = [row.ps_ratio for row in rows if row.ps_ratio is not None]
        flagged = voters or [outcome for outcome in own if outcome.usable]
        verdict = Verdict(
            event=rows[0].event,
            predicted=predicted,
            p_explosion=(rounded := probability and shared(round(probability, 4))),
            stations=len({outcome.station for outcome in voters}),
            flags=shared(tuple(sorted({flag for outcome in flagged for flag in outcome.row.flags}))),
            reason=doubt,
            model=model.name,
            time=origin.time or given.origin.time or min(onsets, default=None),
            latitude=origin.latitude,
            longitude=origin.longitude,
            depth_km=origin.depth_km,
            magnitude=origin.magnitude,
            label=max(row.label for row in rows),
            note=given.note,
            ps_ratio=shared(round(median(ratios), 3)) if ratios else None,
            p_waveform=rounded,
        )
        verdicts.append(verdict)
    return verdicts


def vote(
    outcomes: Sequence[Outcome], full_vote: float = 0.0
) -> tuple[float | None, list[Outcome], Explanation]:
    """Return one event's log odds before the prior, the records that voted, and any reason for doubt.

    Where no record may vote, the log odds are those of all the usable ones, and ``None`` if there are none.
    A station counts for less below log odds of ``full_vote``, and where its signal is weak.

    >>> from seisdisc.core.row import Status
    >>> stations = [Outcome(Row("", status=Status.OK), code, log_odds=2.0) for code in ("XX.A", "XX.B")]
    >>> round(vote(stations)[0], 2)
    2.35
    """
    usable = [outcome for outcome in outcomes if outcome.log_odds is not None and not outcome.is_spare]
    if not usable:
        return None, [], _commonest(outcome.row.reason for outcome in outcomes)
    voters = [outcome for outcome in usable if not outcome.row.reason]
    doubt = NO_REASON if voters else _commonest(outcome.row.reason for outcome in usable)
    # A few stations that look familiar by chance do not outweigh many clear ones that do not.
    unfamiliar = [outcome.row for outcome in usable if outcome.row.reason.code == Reason.UNFAMILIAR]
    if voters and sum(Flag.LOW_SNR not in row.flags for row in unfamiliar) > len(voters):
        doubt = unfamiliar[0].reason
    by_station = split_by(voters or usable, lambda outcome: outcome.station)
    votes = [fmean(outcome.log_odds or 0.0 for outcome in own) for own in by_station]
    weights = [_weight(odds, own[0].row.snr, full_vote) for odds, own in zip(votes, by_station, strict=True)]
    count = sum(weights) / max(weights)
    return fmean(votes, weights) * count / (1 + VOTE_CORRELATION * (count - 1)), voters, doubt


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


def _commonest(reasons: Iterable[Explanation]) -> Explanation:
    return max(split_by(sorted(reasons), lambda reason: reason.code), key=len)[0]
