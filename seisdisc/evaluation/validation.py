"""Training on one side of each split and predicting the other."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from seisdisc.core.results import StationResult
from seisdisc.evaluation.protocol import Plan, Protocol, Split
from seisdisc.evaluation.scores import EVEN, Scores, score, score_model, with_votes
from seisdisc.methods.dataset import Dataset
from seisdisc.methods.learners import Learner, assess, one_thread
from seisdisc.methods.registry import MAJORITY, VOTE, Setup, parse_setup, prepare
from seisdisc.models.model import Calibration
from seisdisc.pipeline.options import Options

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 8
"""Each thread holds a copy of the features, so more would take too much memory."""


@dataclass(frozen=True)
class Prediction:
    """The outcomes of the records that a split tests, and what was fitted to its training records."""

    split: Split
    outcomes: Sequence[StationResult]
    calibration: Calibration
    tuned: Mapping[str, Any] = field(default_factory=dict)

    @property
    def log_odds(self) -> np.ndarray:
        return np.array([outcome.log_odds for outcome in self.outcomes], float)


def predict_splits(
    setups: Sequence[Setup],
    learners: Sequence[Learner],
    splits: Sequence[Split],
    options: Options,
    stage: str,
) -> dict[str, list[Prediction]]:
    """Return each setup's predictions, split by split. Every setup but a vote has a learner."""
    # Split by split, so that a method which refuses the data does so at once.
    tasks = [(learner, split) for split in splits for learner in learners]
    done = map_in_threads(lambda task: _predict(*task), tasks, options, stage)
    predictions = {learner.setup.name: done[n :: len(learners)] for n, learner in enumerate(learners)}
    if any(setup.base == VOTE for setup in setups):
        voters = [made for name, made in predictions.items() if name != MAJORITY]
        predictions[VOTE] = [_majority_vote(of_split) for of_split in zip(*voters, strict=True)]
    return {setup.name: predictions[setup.name] for setup in setups}


def score_predictions(protocol: Protocol, made: Sequence[Prediction], plan: Plan) -> Scores:
    repeats: list[dict[int, StationResult]] = [{} for _ in range(made[-1].split.repeat + 1)]
    for one in made:
        tested = np.flatnonzero(one.split.test).tolist()
        repeats[one.split.repeat].update(zip(tested, one.outcomes, strict=True))
    outcomes = [[repeat[index] for index in sorted(repeat)] for repeat in repeats]
    return score(outcomes, protocol.skipped, replace(made[0].calibration, prior=plan.prior), plan.threshold)


def transfer(method: str, source: Dataset, target: Dataset, seed: int = 0) -> Scores:
    """Train a method on all of one data set, and score it on another of the same rate and delay."""
    setup = parse_setup(method)
    target = target.for_recipe(setup.recipe)
    with one_thread():
        return score_model(prepare([setup], source, seed)[0].fit().model, target, setup.method.inputs(target))


def map_in_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], options: Options, stage: str
) -> list[Result]:
    results = []
    options.report(stage, 0, len(tasks))
    with one_thread():
        # OpenMP keeps its limit thread by thread.
        pool = ThreadPoolExecutor(min(options.workers, MOST_THREADS), "fit", threadpool_limits, (1,))
        try:
            for result in pool.map(function, tasks):
                results.append(result)
                options.report(stage, len(results), len(tasks))
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def _predict(learner: Learner, split: Split) -> Prediction:
    trained = learner.fit(split.train)
    tested = [learner.dataset.outcomes[index] for index in np.flatnonzero(split.test)]
    outcomes = with_votes(tested, trained.model, assess(trained.model, learner.inputs[split.test]))
    return Prediction(split, outcomes, trained.model.calibration, trained.tuned)


def _majority_vote(voters: Sequence[Prediction]) -> Prediction:
    """Take the median log odds, which agree with the majority at any threshold.

    A record gets a reason, such as ``unfamiliar``, only if most of the methods give one.
    """
    medians = np.median([prediction.log_odds for prediction in voters], axis=0).tolist()
    outcomes = []
    for median, *votes in zip(medians, *(prediction.outcomes for prediction in voters), strict=True):
        votes.sort(key=lambda outcome: bool(outcome.reason))
        outcomes.append(replace(votes[(len(votes) - 1) // 2], log_odds=median))
    return Prediction(voters[0].split, outcomes, EVEN)
