"""The paper's experiments: few counter-examples, the number of hidden units, and three classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix

from seisdisc.core.errors import InputError, UsageError
from seisdisc.evaluation.measures import Measures, measure_classes, plain_values
from seisdisc.evaluation.protocol import TRAINING_SHARE, Plan, Split, event_folds
from seisdisc.evaluation.validation import Prediction, map_in_threads, predict_splits
from seisdisc.methods.calibration import CLASS_NAMES
from seisdisc.methods.dataset import CLASS_OF, Dataset
from seisdisc.methods.learners import Learner
from seisdisc.methods.registry import HIDDEN_UNITS, Setup, prepare
from seisdisc.models.autoencoder import EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.pipeline.options import Options

CURVE_MEASURES = ("error_rate", "balanced_accuracy", "auc")
FEWEST_UNSEEN = 2
CLASSES = sorted(CLASS_OF, key=CLASS_OF.__getitem__)


@dataclass(frozen=True)
class Curve:
    """``values`` has an array of ``steps`` by cycles for each of ``CURVE_MEASURES``, over records."""

    steps: Sequence[int]
    values: Mapping[str, np.ndarray]

    def mean(self, name: str) -> np.ndarray:
        return self.values[name].mean(axis=1)

    def deviation(self, name: str) -> np.ndarray:
        return self.values[name].std(axis=1, ddof=1)

    @property
    def best_step(self) -> int:
        """The first step that has the highest mean balanced accuracy."""
        return self.steps[int(self.mean("balanced_accuracy").round(9).argmax())]

    def as_dict(self) -> dict[str, Any]:
        return {"steps": list(self.steps)} | {
            name: {"mean": self.mean(name).tolist(), "sd": self.deviation(name).tolist()}
            for name in self.values
        }


def counter_example_splits(dataset: Dataset, plan: Plan) -> list[Split]:
    """Return splits that add counter-examples one event at a time. A cycle tests the same records."""
    usable = dataset.classes != OTHER_CLASS
    concept, blocks = usable & (dataset.classes == CLASS_OF[plan.concept]), dataset.blocks
    counter_blocks = np.unique(blocks[usable & ~concept])
    concept_blocks = np.setdiff1d(blocks[concept], counter_blocks)
    unseen = FEWEST_UNSEEN if plan.score_on == "unseen" else 0
    if len(counter_blocks) < plan.counter_examples + unseen or len(concept_blocks) <= unseen:
        other = CLASS_NAMES[1 - CLASS_OF[plan.concept]]
        raise InputError(
            f"{plan.counter_examples} counter-examples need {plan.counter_examples + unseen} usable {other}s "
            f"and {unseen + 1} {plan.concept}s, and there are {len(counter_blocks)} and "
            f"{len(concept_blocks)}; lower --counter-examples, or change --concept"
        )
    rng = np.random.default_rng(plan.seed)
    splits, learned_count = [], round(len(concept_blocks) * (TRAINING_SHARE if unseen else 1))
    for cycle in range(plan.cycles):
        drawn = rng.permutation(counter_blocks)[: plan.counter_examples]
        learned = rng.permutation(concept_blocks)[:learned_count]
        test = usable & ~np.isin(blocks, [*drawn, *learned]) if unseen else usable
        for count in range(1, len(drawn) + 1):
            splits.append(Split(usable & np.isin(blocks, [*drawn[:count], *learned]), test, cycle))
    return splits


def counter_example_curves(
    setups: Sequence[Setup],
    learners: Sequence[Learner],
    plan: Plan,
    options: Options,
    steps: Sequence[int] = (),
) -> dict[str, Curve]:
    """Score each method with so many counter-examples as ``steps`` says, or all up to the plan's."""
    dataset, most = learners[0].dataset, plan.counter_examples
    splits, steps = counter_example_splits(dataset, plan), steps or range(1, most + 1)
    splits = [split for n, split in enumerate(splits) if n % most + 1 in steps]
    return {
        name: _curve(dataset, steps, [made[step :: len(steps)] for step in range(len(steps))], plan)
        for name, made in predict_splits(setups, learners, splits, options, "Counter-examples").items()
    }


def hidden_unit_curves(
    setups: Sequence[Setup], dataset: Dataset, plan: Plan, options: Options
) -> dict[str, Curve]:
    """Score each size of network on a third of the events, after training it on the others."""
    sized = {
        setup.name: [replace(setup.choosing(hidden=[n]), name=f"{setup.name} of {n}") for n in HIDDEN_UNITS]
        for setup in setups
        if setup.takes("hidden")
    }
    if not sized:
        raise UsageError("no method named has hidden units to choose; add one such as paper or mlp")
    variants = [variant for listed in sized.values() for variant in listed]
    splits = event_folds(dataset, 3, plan.cycles, plan.seed)[::3]
    made = predict_splits(variants, prepare(variants, dataset, plan.seed), splits, options, "Hidden units")
    return {
        name: _curve(dataset, HIDDEN_UNITS, [made[variant.name] for variant in listed], plan)
        for name, listed in sized.items()
    }


def _curve(dataset: Dataset, steps: Sequence[int], made: Sequence[Sequence[Prediction]], plan: Plan) -> Curve:
    def values(prediction: Prediction) -> dict[str, float]:
        classes = dataset.classes[prediction.split.test]
        p_explosion = expit(prediction.log_odds + logit(plan.prior))
        two = classes != OTHER_CLASS
        return plain_values(classes[two] == EXPLOSION_CLASS, p_explosion[two], plan.threshold)

    measured = [[values(prediction) for prediction in cycles] for cycles in made]
    arrays = {name: np.array([[one[name] for one in step] for step in measured]) for name in CURVE_MEASURES}
    return Curve(steps, arrays)


@dataclass(frozen=True)
class ClassScores:
    """``confusion`` counts records, true class by called class, as a mean over the repeats."""

    confusion: np.ndarray
    records: Measures
    events: Measures

    def as_dict(self) -> dict[str, Any]:
        levels = {"records": self.records.as_dict(), "events": self.events.as_dict()}
        return {"classes": CLASSES, "confusion": self.confusion.tolist(), **levels}


def score_classes(
    learners: Sequence[Learner], dataset: Dataset, splits: Sequence[Split], options: Options
) -> dict[str, ClassScores]:
    """Score the methods that can learn three classes; the others are left out."""
    other = dataset.classes == OTHER_CLASS
    tested = np.any([split.test for split in splits], axis=0)
    if not (other & tested).any() or not all((other & split.train).any() for split in splits):
        raise InputError(
            "three classes need events labelled `other` (landslides, say) both to train and to test on, "
            f"and there are {len(np.unique(dataset.events[other]))} usable in all; add some"
        )
    scores = {}
    for learner in learners:
        if learner.setup.method.many_classes:
            called = _predict_classes(learner, splits, options)
            scores[learner.setup.name] = _class_scores(dataset.take(tested), called[:, tested])
    return scores


def _predict_classes(learner: Learner, splits: Sequence[Split], options: Options) -> np.ndarray:
    called = np.zeros((splits[-1].repeat + 1, len(learner.inputs)), int)

    def fill(split: Split) -> None:
        called[split.repeat, split.test] = learner.predict_classes(split.train, split.test)

    map_in_threads(fill, splits, options, f"Three classes: {learner.setup.name}")
    return called


def _class_scores(dataset: Dataset, called: np.ndarray) -> ClassScores:
    """Score records, and events by their records' commonest class. A tie is broken at random."""
    events, first, event_of = np.unique(dataset.events, return_index=True, return_inverse=True)
    votes = np.random.default_rng(0).random((len(called), len(events), len(CLASSES)))
    np.add.at(votes, (np.arange(len(called))[:, None], event_of, called), 1)
    truth = np.tile(dataset.classes, len(called))
    confusion = confusion_matrix(truth, called.ravel(), labels=range(len(CLASSES)))
    return ClassScores(
        confusion / len(called),
        measure_classes(dataset.classes, called, dataset.events, CLASSES),
        measure_classes(dataset.classes[first], votes.argmax(axis=2), events, CLASSES),
    )
