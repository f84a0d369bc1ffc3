"""Folds that never split an event, and the probability fitted to evidence from outside each fold."""

from collections.abc import Callable
from dataclasses import astuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from seisdisc.core.errors import InputError
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Calibration

CLASS_NAMES = {EARTHQUAKE_CLASS: "earthquake", EXPLOSION_CLASS: "explosion"}


def independent_events(classes: np.ndarray, blocks: np.ndarray) -> dict[str, int]:
    """Count the blocks that hold each class, so that events that overlap in time count as one."""
    return {name: len(np.unique(blocks[classes == number])) for number, name in CLASS_NAMES.items()}


def assign_folds(classes: np.ndarray, blocks: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Return each record's fold. Blocks are assigned class by class, the rarest class first."""
    for name, count in independent_events(classes, blocks).items():
        if count < folds:
            raise InputError(
                f"{folds} folds need {folds} usable {name}s that do not overlap in time, "
                f"and there are {count}; add events or use fewer folds"
            )
    _, block_of = np.unique(blocks, return_inverse=True)
    holds = np.zeros((block_of.max() + 1, classes.max() + 1), int)
    holds[block_of, classes] = 1
    rng = np.random.default_rng(seed)
    fold_of = np.full(len(holds), -1)
    counts = np.zeros((folds, holds.shape[1]), int)
    order = rng.permutation(len(holds))
    order = order[np.argsort(-holds[order].sum(axis=1), kind="stable")]  # mixed blocks go first
    for number in np.argsort(holds.sum(axis=0), kind="stable"):
        for block in order[(holds[order, number] > 0) & (fold_of[order] < 0)]:
            fold_of[block] = fold = np.lexsort((counts.sum(axis=1), counts[:, number]))[0]
            counts[fold] += holds[block]
    if not counts[:, list(CLASS_NAMES)].all():
        raise InputError(
            f"events of both classes overlap in time, too much for {folds} folds; use fewer folds"
        )
    return fold_of[block_of]


def balanced_weights(classes: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Return weights that sum to one in each class. An event weighs the square root of its record count."""
    _, event_of, sizes = np.unique(events, return_inverse=True, return_counts=True)
    weights = sizes[event_of] ** -0.5
    return weights / np.bincount(classes, weights)[classes]


def fit_calibration(
    evidence: np.ndarray, is_explosion: np.ndarray, events: np.ndarray, weights: np.ndarray | None = None
) -> Calibration:
    """Fit a logistic curve to out-of-fold evidence, with the classes weighted equally.

    Labels are softened by the number of events, as in Platt's method, so that a few cleanly separated
    events do not claim certainty. Evidence that points the wrong way gives a probability near one half.
    """
    classes = is_explosion.astype(int)
    weights = balanced_weights(classes, events) if weights is None else weights
    weights = weights / np.bincount(classes, weights)[classes]
    fewest = min(len(np.unique(events[classes == number])) for number in (0, 1))
    soft = np.where(classes, fewest + 1, 1) / (fewest + 2)
    centre, spread = weights @ evidence / 2, evidence.std() or 1.0
    fitted = LogisticRegression(C=np.inf).fit(
        np.tile((evidence - centre) / spread, 2)[:, None].astype(float),
        np.repeat([1, 0], len(classes)),
        sample_weight=np.concatenate([weights * soft, weights * (1 - soft)]),
    )
    slope, intercept = fitted.coef_.item(), fitted.intercept_.item()
    if slope < 0.01:
        slope, intercept = 0.01, 0.0
    return Calibration(float(slope / spread), float(intercept - slope * centre / spread))


def calibrate_out_of_fold(
    evidence: np.ndarray,
    classes: np.ndarray,
    events: np.ndarray,
    folds: np.ndarray,
    adjust: Callable[[Calibration], Calibration] = lambda fitted: fitted,
) -> tuple[Calibration, np.ndarray]:
    """Return the calibration for all the folds, and each record's log odds under that of the other folds."""

    def calibrate(used: np.ndarray) -> Calibration:
        return adjust(fit_calibration(evidence[used], classes[used] == EXPLOSION_CLASS, events[used]))

    log_odds, two = np.zeros(len(folds)), classes != OTHER_CLASS
    for in_fold in folds == np.unique(folds)[:, None]:
        log_odds[in_fold] = calibrate(two & ~in_fold).log_odds(evidence[in_fold])
    return calibrate(two), log_odds


def between(old: Calibration, new: Calibration, share: float) -> Calibration:
    return Calibration(*(a + share * (b - a) for a, b in zip(astuple(old), astuple(new), strict=True)))


def midway_calibration(evidence: np.ndarray, is_explosion: np.ndarray) -> Calibration:
    """Put the threshold midway between the classes' training evidence, where folds are not possible.

    Nothing has tested such a model, so the classes' own means get a probability of only 2 in 3.
    """
    low, high = evidence[~is_explosion].mean(), evidence[is_explosion].mean()
    slope = 2 * np.log(2) / max(high - low, evidence.std(), 1e-9)
    return Calibration(float(slope), float(-slope * (low + high) / 2))
