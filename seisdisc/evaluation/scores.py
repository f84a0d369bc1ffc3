"""From each record's outcome to the measures for records and events, by the vote that ``classify`` uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from seisdisc.core.event import Event
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER, UNCERTAIN
from seisdisc.core.reasons import Explanation
from seisdisc.core.results import StationResult, Verdict
from seisdisc.core.row import Row
from seisdisc.evaluation.measures import Measures, measure, reliability
from seisdisc.history.evidence import Evidence, with_history
from seisdisc.io.rows import record_row, result_of
from seisdisc.methods.dataset import Dataset
from seisdisc.methods.learners import assess
from seisdisc.models.model import Calibration, Model
from seisdisc.pipeline.vote import decide, objection, record_doubt, vote

EVEN = Calibration(1.0, 0.0)

Vote = tuple[float | None, Explanation]
"""Log odds, which a skipped item lacks, and any reason for doubt."""


@dataclass(frozen=True)
class Coverage:
    """Shares from 0 to 1, or ``None`` where there are no items. A skipped item counts as not labelled.

    ``other_labelled`` is the share of what is neither class that was given either label.
    """

    labelled: float | None
    error_among_labelled: float | None
    other_labelled: float | None


@dataclass(frozen=True)
class Level:
    """The records or the events. ``p_explosion`` is repeats by items, and NaN for skipped items."""

    is_explosion: np.ndarray
    p_explosion: np.ndarray
    events: np.ndarray
    coverage: Coverage


@dataclass(frozen=True)
class Mistake:
    """``label`` is the catalogue's, and ``p_explosion`` the mean over the repeats."""

    event: str
    label: str
    p_explosion: float

    @property
    def doubt(self) -> float:
        """The probability given to the class that the event is not labelled as."""
        return self.p_explosion if self.label == EARTHQUAKE else 1 - self.p_explosion


@dataclass(frozen=True)
class Scores:
    """``outcomes`` is repeats by records. ``calibration`` gives the prior, and the confidence for a label.

    The measures allow no ``uncertain``: an explosion is called at a probability of ``threshold`` or more.
    """

    outcomes: Sequence[Sequence[StationResult]] = field(repr=False)
    calibration: Calibration = EVEN
    threshold: float = 0.5
    history: Mapping[str, Evidence] = field(default_factory=dict, repr=False)
    """By event. As in ``classify``, it changes the events' verdicts and not the records'."""

    @cached_property
    def rows(self) -> list[Row]:
        return list(map(record_row, self.outcomes[0]))

    @cached_property
    def log_odds(self) -> np.ndarray:
        return np.array([[outcome.log_odds for outcome in repeat] for repeat in self.outcomes], float)

    @cached_property
    def by_record(self) -> Level:
        votes = [
            [(outcome.log_odds, record_doubt(outcome)) for outcome in repeat] for repeat in self.outcomes
        ]
        return self._level([outcome.event for outcome in self.outcomes[0]], votes, {})

    @cached_property
    def by_event(self) -> Level:
        """The events, of which one is skipped if all its records are."""
        events = [split_by(repeat, lambda outcome: outcome.event.id) for repeat in self.outcomes]
        voted = [[vote(stations, self.calibration.full_vote) for stations in repeat] for repeat in events]
        votes = [[(log_odds, doubt) for log_odds, _, doubt in repeat] for repeat in voted]
        return self._level([stations[0].event for stations in events[0]], votes, self.history)

    @cached_property
    def records(self) -> Measures:
        return self._measure(self.by_record)

    @cached_property
    def events(self) -> Measures:
        return self._measure(self.by_event)

    @property
    def coverage(self) -> dict[str, Coverage]:
        return {"records": self.by_record.coverage, "events": self.by_event.coverage}

    def calibration_error(self, level: Level) -> float:
        return reliability(level.is_explosion, level.p_explosion, self.calibration.prior).error

    def take(self, chosen: Sequence[bool] | np.ndarray) -> "Scores":
        """Return the scores of the rows under this mask."""
        return replace(self, outcomes=[list(compress(repeat, chosen)) for repeat in self.outcomes])

    def mistakes(self) -> list[Mistake]:
        """Return the misclassified events, the worst first. Some may be errors of the catalogue."""
        level, wrong = self.by_event, []
        means = level.p_explosion.mean(axis=0).tolist()
        for event, is_explosion, p in zip(level.events.tolist(), level.is_explosion, means, strict=True):
            if p < self.threshold if is_explosion else p >= self.threshold:  # False for a skipped event.
                wrong.append(Mistake(event, EXPLOSION if is_explosion else EARTHQUAKE, p))
        return sorted(wrong, key=lambda mistake: -mistake.doubt)

    def as_dict(self) -> dict[str, Any]:
        levels = {"records": (self.records, self.by_record), "events": (self.events, self.by_event)}
        return {
            name: measures.as_dict()
            | {"calibration_error": self.calibration_error(level) if measures.scored else None}
            for name, (measures, level) in levels.items()
        }

    def _level(self, items: list[Event], votes: list[list[Vote]], history: Mapping[str, Evidence]) -> Level:
        """Turn votes into probabilities and labels. ``items`` has the event of each vote."""
        shape = len(votes), len(items)
        p, called = np.full(shape, np.nan), np.full(shape, UNCERTAIN, object)
        for repeat, place in np.ndindex(shape):
            log_odds, doubt = votes[repeat][place]
            if log_odds is not None:
                probability = self.calibration.probability(log_odds)
                predicted, doubt = decide(probability, doubt, self.calibration)
                verdict = Verdict(
                    items[place].id, predicted, probability, 0, (), doubt, "", p_waveform=probability
                )
                if verdict.event in history:
                    verdict = with_history(verdict, history[verdict.event], self.calibration)
                p[repeat, place], called[repeat, place] = verdict.p_explosion, verdict.predicted
        labels = np.array([event.label for event in items], str)
        events = np.array([event.id for event in items], str)
        two, given = labels != OTHER, called != UNCERTAIN
        shares = given[:, two], (called != labels)[given & two], given[:, ~two]
        coverage = Coverage(*(float(share.mean()) if share.size else None for share in shares))
        return Level(labels[two] == EXPLOSION, p[:, two], events[two], coverage)

    def _measure(self, level: Level) -> Measures:
        return measure(level.is_explosion, level.p_explosion, level.events, self.threshold)


def with_votes(outcomes: Sequence[StationResult], model: Model, assessed: np.ndarray) -> list[StationResult]:
    """Give outcomes their log odds (NaN for none), and the model's objections, as ``classify`` does."""
    voted = []
    for outcome, log_odds, novelty in zip(outcomes, *assessed.tolist(), strict=True):
        reason = outcome.reason or objection(model, outcome.given.distance_km, outcome.flags, novelty)
        voted.append(replace(outcome, reason=reason, log_odds=None if np.isnan(log_odds) else log_odds))
    return voted


def score(
    repeats: Sequence[Sequence[StationResult]],
    skipped: Sequence[Row],
    calibration: Calibration = EVEN,
    threshold: float = 0.5,
) -> Scores:
    lost = list(map(result_of, skipped))
    return Scores([[*repeat, *lost] for repeat in repeats], calibration, threshold)


def score_model(model: Model, dataset: Dataset, inputs: np.ndarray | None = None) -> Scores:
    """Score a model on records that are already loaded."""
    assessed = assess(model, dataset.features if inputs is None else inputs)
    return score([with_votes(dataset.outcomes, model, assessed)], dataset.skipped, model.calibration)
