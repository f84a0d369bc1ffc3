"""How good a set of probabilities is, with 95% intervals over events. Explosion is the positive class."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

COUNTS = ("tp", "fp", "tn", "fn")
RIGHT, WRONG = 0, 1
RESAMPLES = 1000
WEIGHTS_AT_ONCE = 2_000_000

Weighted = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""Returns measures by name, for each row of the weights and half events that ``_resample`` yields."""


@dataclass(frozen=True)
class Measures:
    """``measures["auc"]`` is a value, NaN where it is undefined, and ``intervals["auc"]`` its interval.

    ``scored`` and ``skipped`` count records or events. Only ``balanced_accuracy_with_skips`` counts
    the skipped, each as half an error. Over several repeats the confusion matrix is the mean of theirs.
    """

    values: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]]
    scored: int
    skipped: int
    draws: np.ndarray = field(repr=False, compare=False)
    """The balanced accuracy in each resample. The same events give the same resamples."""

    def __getitem__(self, name: str) -> float:
        return self.values[name]

    def text(self, name: str) -> str:
        """Return a measure with its interval, such as ``0.86 (0.79-0.92)``."""
        low, high = self.intervals[name]
        return "n/a" if np.isnan(self[name]) else f"{self[name]:.2f} ({low:.2f}-{high:.2f})"

    def as_dict(self) -> dict[str, Any]:
        """Return the measures for JSON, with ``None`` in place of NaN."""
        defined = {name: not np.isnan(value) for name, value in self.values.items()}
        return {
            **{name: value if defined[name] else None for name, value in self.values.items()},
            **{name: int(self[name]) for name in COUNTS if self.values.get(name, np.nan).is_integer()},
            "scored": self.scored,
            "skipped": self.skipped,
            "intervals": {
                name: list(ends) if defined[name] else None for name, ends in self.intervals.items()
            },
        }


def measure(
    is_explosion: np.ndarray, p_explosion: np.ndarray, events: np.ndarray, threshold: float = 0.5
) -> Measures:
    """Score probabilities: one a record, or repeats by records. NaN marks a record that was skipped.

    The intervals come from a Bayesian bootstrap of each class's events. Half an event called rightly and
    half an event called wrongly join each class, as in Jeffreys' interval, so that five right answers
    out of five are not taken for certainty.
    """
    truth, p = np.asarray(is_explosion, bool), np.atleast_2d(np.asarray(p_explosion, float))
    skipped = np.isnan(p).any(axis=0)
    p = np.where(skipped, np.nan, p)
    weighted = partial(_weighted, truth, p, threshold)
    return _bootstrap(weighted, [~truth, truth], np.asarray(events), p[~np.isnan(p)], int(skipped.sum()))


def plain_values(
    is_explosion: np.ndarray, p_explosion: np.ndarray, threshold: float = 0.5
) -> dict[str, float]:
    """Return the measures without their intervals."""
    weighted = partial(_weighted, is_explosion, np.atleast_2d(p_explosion), threshold)
    return _observed(weighted, [~is_explosion, is_explosion])


def measure_classes(
    truth: np.ndarray, called: np.ndarray, events: np.ndarray, names: Sequence[str]
) -> Measures:
    """Return each class's recall, and their mean as ``balanced_accuracy``. ``called`` is repeats by items."""
    classes = [truth == number for number in range(len(names))]
    right = (called == truth).mean(axis=0)

    def recalls(weights: np.ndarray, halves: np.ndarray) -> dict[str, np.ndarray]:
        each = [
            _ratio(weights @ (right * in_class) + half[:, RIGHT], weights @ in_class + half.sum(axis=1))
            for in_class, half in zip(classes, halves.swapaxes(0, 1), strict=True)
        ]
        return dict(zip(names, each, strict=True)) | {"balanced_accuracy": np.mean(each, axis=0)}

    return _bootstrap(recalls, classes, events, called)


def _observed(weighted: Weighted, classes: list[np.ndarray]) -> dict[str, float]:
    found = weighted(np.ones((1, len(classes[0]))), np.zeros((1, len(classes), 2)))
    return {name: float(value[0]) for name, value in found.items()}


def _bootstrap(
    weighted: Weighted, classes: list[np.ndarray], events: np.ndarray, answers: np.ndarray, skipped: int = 0
) -> Measures:
    values, intervals = _observed(weighted, classes), {}
    parts = [weighted(*drawn) for drawn in _resample(classes, events, answers)]
    draws = {name: np.concatenate([part[name] for part in parts]) for name in values}
    for name, value in values.items():
        low, high = np.percentile(draws[name], (2.5, 97.5)).tolist()
        intervals[name] = min(value, low), max(value, high)
    return Measures(values, intervals, len(events) - skipped, skipped, draws["balanced_accuracy"])


def _resample(
    classes: list[np.ndarray], events: np.ndarray, answers: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield weights for the records, and for each class's right and wrong half event."""
    event_of = np.unique(events, return_inverse=True)[1]
    # A method that always gives one answer would give it to any other events too.
    varies = len(np.unique(answers)) > 1
    rng = np.random.default_rng(0)
    for draws in np.array_split(range(RESAMPLES), 1 + RESAMPLES * len(events) // WEIGHTS_AT_ONCE):
        weights = rng.standard_exponential((len(draws), event_of.max(initial=0) + 1))[:, event_of]
        halves = rng.gamma(0.5, size=(len(draws), len(classes), 2)) * varies
        for in_class, half in zip(classes, halves.swapaxes(0, 1), strict=True):
            half *= in_class.sum() / max(len(np.unique(event_of[in_class])), 1)
            keeps_size = np.nan_to_num(_ratio(in_class.sum(), weights @ in_class + half.sum(axis=1)))[:, None]
            weights[:, in_class] *= keeps_size
            half *= keeps_size
        yield weights, halves


def _weighted(
    truth: np.ndarray, p: np.ndarray, threshold: float, weights: np.ndarray, halves: np.ndarray
) -> dict[str, np.ndarray]:
    """Return every measure for each row of ``weights``."""
    scored = ~np.isnan(p[0])
    called, cleared = (p >= threshold).mean(axis=0), (p < threshold).mean(axis=0)
    cells = np.stack([called * truth, called * ~truth, cleared * ~truth, cleared * truth], axis=1)
    added = halves[:, [1, 0, 0, 1], [RIGHT, WRONG, RIGHT, WRONG]]
    tp, fp, tn, fn = counts = np.round(weights @ cells + added, 9).T
    recall, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    accuracy = _ratio(tp + tn, tp + fp + tn + fn)
    lost_p, lost_n = weights @ (truth & ~scored), weights @ (~truth & ~scored)
    with_skips = _ratio(tp + lost_p / 2, tp + fn + lost_p) + _ratio(tn + lost_n / 2, tn + fp + lost_n)
    auc = np.mean([_auc(truth[scored], repeat[scored], weights[:, scored]) for repeat in p], axis=0)
    # A half event that is called wrongly ranks like one of the other class: at chance.
    at_chance = 1 - (1 - _ratio(halves[:, 1, WRONG], tp + fn)) * (1 - _ratio(halves[:, 0, WRONG], tn + fp))
    return dict(zip(COUNTS, counts, strict=True)) | {
        "accuracy": accuracy,
        "error_rate": 1 - accuracy,
        "precision": _ratio(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "balanced_accuracy": (recall + specificity) / 2,
        "balanced_accuracy_with_skips": with_skips / 2,
        "auc": auc + at_chance * (0.5 - auc),
    }


def _auc(truth: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted share of pairs in which the explosion ranks higher. Ties count half."""
    order = np.flatnonzero(~truth)[np.argsort(p[~truth])]
    below = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    beaten = sum(below[:, np.searchsorted(p[order], p[truth], side)] for side in ("left", "right"))
    return _ratio((weights[:, truth] * beaten).sum(axis=1) / 2, weights[:, truth].sum(axis=1) * below[:, -1])


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


@dataclass(frozen=True)
class Reliability:
    """For each occupied bin: the mean probability, the true share of explosions, and its share of all."""

    predicted: np.ndarray
    observed: np.ndarray
    share: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(self.share @ np.abs(self.predicted - self.observed)) if len(self.share) else np.nan


def reliability(
    is_explosion: np.ndarray, p_explosion: np.ndarray, prior: float = 0.5, bins: int = 10
) -> Reliability:
    """Bin the probabilities, weighted so that explosions make up ``prior``. NaN is left out."""
    p = np.asarray(p_explosion, float)
    truth = np.broadcast_to(np.asarray(is_explosion, bool), p.shape)[~np.isnan(p)]
    p = p[~np.isnan(p)]
    weights = np.where(truth, prior / max(truth.sum(), 1), (1 - prior) / max((~truth).sum(), 1))
    _, bin_of = np.unique(np.minimum(p * bins, bins - 1).astype(int), return_inverse=True)
    totals = np.bincount(bin_of, weights)
    predicted, observed = (np.bincount(bin_of, weights * values) / totals for values in (p, truth))
    return Reliability(predicted, observed, totals / totals.sum())
