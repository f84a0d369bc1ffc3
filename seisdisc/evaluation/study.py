"""A whole evaluation: every method under one protocol, and the experiments that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seisdisc.core.grouping import split_by
from seisdisc.core.release import VERSION
from seisdisc.core.results import EventResult
from seisdisc.evaluation.experiments import (
    ClassScores,
    Curve,
    counter_example_curves,
    hidden_unit_curves,
    score_classes,
)
from seisdisc.evaluation.protocol import Plan, Split, make_protocol, time_of_event
from seisdisc.evaluation.scores import Coverage, Scores, score, with_votes
from seisdisc.evaluation.validation import Prediction, predict_splits, score_predictions
from seisdisc.history.evidence import weigh
from seisdisc.history.past import History
from seisdisc.methods.dataset import Dataset
from seisdisc.methods.learners import assess, majority_log_odds, one_thread
from seisdisc.methods.registry import MAJORITY, VOTE, Setup, parse_setup, parse_setups, prepare
from seisdisc.models.model import Model
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.summary import Summary

RESULT_FORMAT_VERSION = 1
UNADAPTED = "before adapting"


class Difference(NamedTuple):
    """A paired difference between two methods, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    """The results, by method. ``model`` and ``coverage`` are set where a saved model was scored."""

    description: str
    methods: Mapping[str, Scores] = field(repr=False)
    dataset: Dataset = field(repr=False)
    plan: Plan = field(repr=False)
    setups: Mapping[str, Setup] = field(repr=False)
    predictions: Mapping[str, Sequence[Prediction]] = field(repr=False)
    counter_examples: Mapping[str, Curve] = field(default_factory=dict, repr=False)
    hidden_units: Mapping[str, Curve] = field(default_factory=dict, repr=False)
    classes: Mapping[str, ClassScores] = field(default_factory=dict, repr=False)
    model: Model | None = field(default=None, repr=False)
    seen: int = 0
    """How many events were left out because the saved model, or the start, had learned from them."""
    notes: Sequence[str] = ()

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """How far each method is behind the best in balanced accuracy over events, from the best down.

        Both are scored on the same resamples, so one may be behind although their intervals overlap.
        """
        events = {name: scores.events for name, scores in self.methods.items()}
        ranked = sorted(events, key=lambda name: -np.nan_to_num(events[name]["balanced_accuracy"]))
        best = events[ranked[0]]
        return {
            name: Difference(
                best["balanced_accuracy"] - events[name]["balanced_accuracy"],
                *np.percentile(best.draws - events[name].draws, (2.5, 97.5)).tolist(),
            )
            for name in ranked
        }

    @property
    def leaders(self) -> list[str]:
        """The method with the best balanced accuracy over events, then those that cannot be told from it."""
        return [name for name, difference in self.differences.items() if not difference.low > 0]

    @property
    def headline(self) -> str:
        best, *level = self.leaders
        events = self.methods[best].events
        if np.isnan(events["balanced_accuracy"]):
            return "Only one class was scored, so there is no balanced accuracy."
        lead = f"{best} leads over events, at {events.text('balanced_accuracy')} balanced accuracy"
        if len(self.methods) == 1:
            return f"{lead}."
        rest = f"{', '.join(level)} cannot be told from it"
        if not level:
            name, (value, low, high) = list(self.differences.items())[1]
            rest = f"the others are clearly behind, {name} by {value:.2f} ({low:.2f} to {high:.2f})"
        return f"{lead}. By paired differences on the same events, {rest}."

    @property
    def coverage(self) -> Mapping[str, Coverage]:
        return self.methods[self.model.method].coverage if self.model else {}

    @property
    def summary(self) -> Summary:
        return self.dataset.summary

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        return self.dataset.counts

    def as_dict(self) -> dict[str, Any]:
        """Return what the JSON output holds."""
        methods = {name: scores.as_dict() for name, scores in self.methods.items()}
        for name, made in self.predictions.items():
            if name in self.setups and self.setups[name].learns:
                methods[name]["recipe"] = self.setups[name].recipe
            if made[0].tuned:
                methods[name]["tuned"] = [dict(prediction.tuned) for prediction in made]
        best = next(iter(self.differences))
        for name, (value, low, high) in self.differences.items():
            behind = {"method": best, "difference": value, "interval": [low, high]}
            methods[name]["behind"] = None if name == best or np.isnan(value) else behind
        for level, coverage in self.coverage.items():
            next(iter(methods.values()))[level] |= asdict(coverage)
        experiments = {
            "counter_examples": {name: curve.as_dict() for name, curve in self.counter_examples.items()},
            "hidden_units": {
                name: curve.as_dict() | {"best": curve.best_step} for name, curve in self.hidden_units.items()
            },
            "classes": {name: scores.as_dict() for name, scores in self.classes.items()},
        }
        dataset, settings = self.dataset, asdict(self.plan)
        if self.model:
            settings = {"model": self.model.name, "prior": self.plan.prior, "cost": self.plan.cost}
        left_out = {"skipped": len(dataset.skipped), "unlabelled": dataset.unlabelled}
        return {
            "format_version": RESULT_FORMAT_VERSION,
            "release": VERSION,
            "protocol": self.description,
            "settings": settings | {"rate_hz": dataset.recipe.rate_hz, "delay_s": dataset.recipe.delay_s},
            "data": self.counts | left_out | {"seen_in_training": self.seen, "undated": dataset.undated},
            "notes": list(self.notes),
            "methods": methods,
        } | {name: results for name, results in experiments.items() if results}


def evaluate_methods(
    dataset: Dataset,
    methods: str | Sequence[Setup],
    plan: Plan | None = None,
    options: Options | None = None,
    start: Model | None = None,
) -> Evaluation:
    """Score the methods beside the majority baseline. ``start`` is a model for the default to adapt."""
    plan, options = plan or Plan(), options or Options()
    setups = parse_setups(methods, concept=plan.concept) if isinstance(methods, str) else list(methods)
    if MAJORITY not in (setup.base for setup in setups):
        setups.append(parse_setup(MAJORITY))
    # All methods are scored on the same records: those that every recipe can use.
    for name in sorted({setup.recipe for setup in setups if setup.learns}):
        dataset = replace(dataset.for_recipe(name), recipe=dataset.recipe)
    setups = [setup if setup.learns else replace(setup, recipe=dataset.recipe.name) for setup in setups]
    protocol = make_protocol(dataset, plan)
    options.report("Preparing", 0, 1)
    with one_thread():
        learners = prepare([setup for setup in setups if setup.base != VOTE], dataset, plan.seed, start)
    options.report("Preparing", 1, 1)
    # The experiments come first because they can refuse the data, and then little time has been spent.
    found: dict[str, Any] = {}
    if "classes" in plan.experiments:
        found["classes"] = score_classes(learners, dataset, protocol.splits, options)
    if "counter-examples" in plan.experiments:
        found["counter_examples"] = counter_example_curves(setups, learners, plan, options)
    if "hidden-units" in plan.experiments:
        found["hidden_units"] = hidden_unit_curves(setups, dataset, plan, options)
    predictions = predict_splits(setups, learners, protocol.splits, options, "Cross-validating")
    scores = {name: score_predictions(protocol, made, plan) for name, made in predictions.items()}
    if start:
        tested = dataset.take(np.any([split.test for split in protocol.splits], axis=0))
        outcomes = with_votes(tested.outcomes, start, assess(start, tested.features))
        calibration = replace(start.calibration, prior=plan.prior)
        scores[UNADAPTED] = score([outcomes], protocol.skipped, calibration, plan.threshold)
    by_name = {setup.name: setup for setup in setups}
    return Evaluation(protocol.description, scores, dataset, plan, by_name, predictions, **found)


def add_history(evaluation: Evaluation, history: History, streams: Mapping[str, Any]) -> Evaluation:
    """Score each method with the history, beside its waveforms alone. No event is evidence on itself."""
    scored = next(iter(evaluation.methods.values()))
    events = split_by(scored.outcomes[0], lambda outcome: outcome.event.id)
    results = [EventResult(stations[0].event, tuple(stations)) for stations in events]
    if evaluation.plan.hold_out == "period":
        history = history.select(history.time < np.nanmin([time_of_event(row) for row in scored.rows]))
    weighed = zip(results, weigh(history, results, streams), strict=True)
    evidence, methods = {result.event.id: found for result, found in weighed}, {}
    for name, scores in evaluation.methods.items():
        if name != MAJORITY:
            methods[name] = replace(scores, history=evidence)
        methods[name if name == MAJORITY else f"{name} without history"] = scores
    description = f"{evaluation.description}, with the history {history.description}"
    return replace(evaluation, methods=methods, description=description)


def evaluate_model(dataset: Dataset, model: Model) -> Evaluation:
    """Score a saved model, under the name of its method, on a data set that was loaded with it."""
    plan = Plan(prior=model.calibration.prior, cost=model.calibration.cost)
    log_odds, everything = majority_log_odds(dataset.classes), np.ones(len(dataset.rows), bool)
    methods = {
        model.method: score([dataset.outcomes], dataset.skipped, model.calibration, plan.threshold),
        MAJORITY: score([[replace(each, log_odds=log_odds) for each in dataset.outcomes]], dataset.skipped),
    }
    made = {model.method: [Prediction(Split(~everything, everything), dataset.outcomes, model.calibration)]}
    description = f"the saved model {model.name}, with no further training"
    return Evaluation(description, methods, dataset, plan, {}, made, model=model)
