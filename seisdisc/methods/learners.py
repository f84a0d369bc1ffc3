"""One way to train: scaling, class balancing, tuning and calibration, from the training records alone."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

from seisdisc.core.errors import InputError
from seisdisc.methods.adaptation import is_seen, part_way, supported_share
from seisdisc.methods.calibration import (
    assign_folds,
    balanced_weights,
    calibrate_out_of_fold,
    independent_events,
    midway_calibration,
)
from seisdisc.methods.dataset import Dataset, distance_range_km, in_batches
from seisdisc.methods.descent import OnStep
from seisdisc.methods.estimator import Estimator
from seisdisc.methods.setup import Setup
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.dense import band_levels, pooled
from seisdisc.models.model import Calibration, Model, Network
from seisdisc.models.scaling import Scaling, fit_scaling
from seisdisc.processing.framing import USABLE_SHARE_OF_RATE

SAMPLERS = {"oversample": RandomOverSampler, "undersample": RandomUnderSampler}
BALANCINGS = (*SAMPLERS, "smote", "weights")
SMOTE_NEIGHBOURS = 5
INNER_FOLDS = 3
UNCALIBRATED = Calibration(1.0, 0.0)
LOWEST_BIN = 20
FAMILIAR_PERCENT = 98
"""A saved network withholds its label from a record with more novelty than this share of held-out ones."""
CONCEPT_PERCENT = 90
"""With one class alone, the threshold accepts this share of its held-out records."""
UNTESTED_LIMIT = 0.5
"""With none held out, the limit is an RMS error of half the features' range."""


@dataclass(frozen=True)
class Trained:
    """``held_out`` has the log odds and novelty of each record, from fits that left out its event.

    It is NaN for records that did not train, and ``None`` where the events were too few for folds.
    """

    model: Model
    held_out: np.ndarray | None = None
    tuned: Mapping[str, Any] = field(default_factory=dict)
    moved: float = 1.0
    """How far an adapted model went from its start towards the fine-tuned network, from 0 to 1."""


@dataclass(frozen=True)
class _Baseline(Network):
    """Stands in for the network of a method that has none to save. It finds no record novel."""

    evidence: Callable[[np.ndarray], np.ndarray]

    def read(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.evidence(pooled(self.weights, scaled)), np.zeros(len(scaled))


@dataclass(eq=False)
class Learner:
    """A method with its ``inputs`` worked out once, to be fitted to many subsets of the records."""

    setup: Setup
    dataset: Dataset
    seed: int = 0
    start: Model | None = None
    learns_other = False

    def __post_init__(self) -> None:
        self._check_classes(np.arange(len(self.dataset.rows)))
        self.inputs = self.setup.method.inputs(self.dataset)

    def fit(self, chosen: np.ndarray | None = None, on_step: OnStep | None = None) -> Trained:
        """Learn earthquakes against explosions from the records under this mask, or from all."""
        chosen = np.arange(len(self.inputs))[slice(None) if chosen is None else chosen]
        self._check_classes(chosen)
        chosen = chosen[self.learns_other | (self.dataset.classes[chosen] != OTHER_CLASS)]
        trained = self._fit(chosen, on_step)
        limits_km = distance_range_km([self.dataset.rows[index] for index in chosen], self.dataset.recipe)
        if self.start and (before_km := self.start.distance_km):
            limits_km = min(*limits_km, *before_km), max(*limits_km, *before_km)
        trained = replace(trained, model=replace(trained.model, distance_km=limits_km))
        return self._limit_adaptation(trained, self.start, chosen) if self.start else trained

    def _limit_adaptation(self, trained: Trained, start: Model, chosen: np.ndarray) -> Trained:
        """Move no further from the start than the held-out evidence supports."""
        before, after = np.full((2, len(self.inputs)), np.nan), trained.held_out
        unseen = chosen[~is_seen(start, self.dataset)[chosen]]
        before[:, unseen] = assess(start, self.inputs[unseen])
        if after is not None:
            before[np.isnan(after)] = np.nan
        share = supported_share(self.dataset, before[0], None if after is None else after[0])
        held_out = None if after is None else before + share * (after - before)
        return Trained(part_way(start, trained.model, share), held_out, moved=share)

    def predict_classes(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Learn all three classes, weighted equally, and return the class of each tested record."""
        self._check_classes(train)
        model, estimator = self._fit_once(train, self._candidates()[0], self.setup.balancing or "weights")
        return estimator.predict(pooled(model.network.weights, model.scaling(self.inputs[test])))

    def _fit(self, chosen: np.ndarray, on_step: OnStep | None) -> Trained:
        """Tune and calibrate on inner folds, then fit once more to all the records."""
        setup, candidates = self.setup, self._candidates()
        classes, blocks = self.dataset.classes[chosen], self.dataset.blocks[chosen]
        parameters, held_out = candidates[0], None
        has_enough_events = min(independent_events(classes, blocks).values()) >= INNER_FOLDS
        if has_enough_events and (len(candidates) > 1 or not setup.raw):
            folds = assign_folds(classes, blocks, INNER_FOLDS, self.seed)
            trials = (self._cross_validate(chosen, folds, candidate) for candidate in candidates)
            _, parameters, calibration, held_out = min(trials, key=lambda trial: trial[0])
        model, estimator = self._fit_once(chosen, parameters, setup.balancing)
        if held_out is None or setup.raw:
            calibration = midway_calibration(model.assess(self.inputs[chosen])[0], classes == EXPLOSION_CLASS)
            calibration, held_out = replace(calibration, novelty_limit=UNTESTED_LIMIT), None
        if setup.raw:
            calibration = replace(calibration, intercept=-calibration.slope * estimator.threshold_)
        tuned = {name: value for name, value in parameters.items() if len(setup.grid[name]) > 1}
        return Trained(replace(model, calibration=calibration), held_out, tuned)

    def _candidates(self) -> list[dict[str, Any]]:
        """Return the parameters to try. The middle one comes first, for when events are too few to choose."""
        grid = list(ParameterGrid({name: list(values) for name, values in self.setup.grid.items()}))
        return [grid.pop(len(grid) // 2), *grid]

    def _cross_validate(
        self, chosen: np.ndarray, folds: np.ndarray, parameters: dict[str, Any]
    ) -> tuple[float, dict[str, Any], Calibration, np.ndarray]:
        """Return the log loss of these parameters, the parameters, their calibration and held-out values."""
        held_out = np.full((2, len(self.inputs)), np.nan)
        for in_fold in folds == np.unique(folds)[:, None]:
            model, _ = self._fit_once(chosen[~in_fold], parameters, self.setup.balancing)
            held_out[:, chosen[in_fold]] = model.assess(self.inputs[chosen[in_fold]])
        evidence, novelty = held_out[:, chosen]
        classes, events = self.dataset.classes[chosen], self.dataset.events[chosen]
        calibration, held_out[0, chosen] = calibrate_out_of_fold(evidence, classes, events, folds)
        against = np.where(classes == EXPLOSION_CLASS, -1, 1) * calibration.log_odds(evidence)
        loss = float(balanced_weights(classes, events) @ np.logaddexp(0, against))
        limit = float(np.percentile(novelty, FAMILIAR_PERCENT, method="higher"))
        return loss, parameters, replace(calibration, novelty_limit=limit), held_out

    def _fit_once(
        self, chosen: np.ndarray, parameters: dict[str, Any], balancing: str
    ) -> tuple[Model, Estimator]:
        """Return the fitted estimator, and a model whose log odds are its uncalibrated evidence."""
        setup, data, inputs = self.setup, self.dataset, self.inputs[chosen]
        if setup.bands:
            # Bands are even in log frequency, up to the highest frequency that every usable record holds.
            highest_hz = USABLE_SHARE_OF_RATE * data.recipe.lowest_rate_hz
            top = highest_hz / data.recipe.rate_hz * data.recipe.window_samples
            edges = np.geomspace(LOWEST_BIN, top, setup.bands + 1).round().astype(np.int64)
            inputs = band_levels(inputs, edges)
        scaling, bands = fit_scaling(inputs), {}
        seeded = {"random_state": self.seed} if setup.takes("random_state") else {}
        estimator = clone(setup.method.estimator).set_params(**parameters, **seeded)
        classes, events = data.classes[chosen], data.events[chosen]
        estimator.fit(*balance(balancing, scaling(inputs), classes, events, self.seed))
        if setup.bands:  # the network pools and scales the spectrum itself
            bands = {f"bands.{name}": array for name, array in (asdict(scaling) | {"edges": edges}).items()}
            scaling = _unscaled(data.recipe.size)
        network: Network = _Baseline("", bands, estimator.evidence)
        if setup.method.saves:
            network = Network(estimator.network_.kind, {**estimator.network_.weights, **bands})
        return Model(setup.name, data.recipe, scaling, network, UNCALIBRATED), estimator

    def _check_classes(self, chosen: np.ndarray) -> None:
        data = self.dataset
        for name, count in independent_events(data.classes[chosen], data.blocks[chosen]).items():
            if not count:
                lost = [row for row in data.skipped if row.label == name]
                why = f"{len(lost)} skipped, such as {lost[0].path}: {lost[0].reason}" if lost else "add some"
                raise InputError(
                    f"{self.setup.name} needs both classes, and has no usable {name} to train on; {why}"
                )


class Majority(Learner):
    """Answers with the commoner class of all records. Within folds, that would flip on balanced data."""

    def fit(self, chosen: np.ndarray | None = None, on_step: OnStep | None = None) -> Trained:
        log_odds = majority_log_odds(self.dataset.classes)
        network = _Baseline("", {}, lambda inputs: np.full(len(inputs), log_odds))
        return Trained(Model(self.setup.name, self.dataset.recipe, _unscaled(0), network, UNCALIBRATED))

    def predict_classes(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return np.full(test.sum(), np.bincount(self.dataset.classes).argmax())


class ConceptLearner(Learner):
    """The paper's concept learner needs no counter-example. It then takes the one class as its concept."""

    def _check_classes(self, chosen: np.ndarray) -> None:
        counts = independent_events(self.dataset.classes[chosen], self.dataset.blocks[chosen])
        if max(counts.values()) < INNER_FOLDS:
            super()._check_classes(chosen)

    def _fit(self, chosen: np.ndarray, on_step: OnStep | None) -> Trained:
        concept, *others = np.unique(self.dataset.classes[chosen]).tolist()
        if others:
            return super()._fit(chosen, on_step)
        parameters = self._candidates()[0] | {"concept": concept}
        folds = np.unique(self.dataset.blocks[chosen], return_inverse=True)[1] % INNER_FOLDS
        errors = np.empty(len(chosen))
        for in_fold in folds == np.unique(folds)[:, None]:
            model, _ = self._fit_once(chosen[~in_fold], parameters, "")
            errors[in_fold] = model.assess(self.inputs[chosen[in_fold]])[1]
        # Nothing has shown that the other class looks different, so even the best held-out record gets only
        # a probability of 0.6, and one beyond the threshold is unfamiliar.
        best, threshold = np.percentile(errors, (0, CONCEPT_PERCENT)).tolist()
        slope = np.log(0.6 / 0.4).item() / max(threshold - best, 1e-9)
        intercept = slope * threshold * (1 if concept == EXPLOSION_CLASS else -1)
        calibration = Calibration(slope, intercept, novelty_limit=threshold)
        return Trained(replace(self._fit_once(chosen, parameters, "")[0], calibration=calibration))


def assess(model: Model, inputs: np.ndarray) -> np.ndarray:
    """Return the log odds and the novelty of any number of records."""
    return np.hstack([np.empty((2, 0)), *map(model.assess, in_batches(inputs))])


def majority_log_odds(classes: np.ndarray) -> float:
    return np.inf if (classes == EXPLOSION_CLASS).sum() > (classes == EARTHQUAKE_CLASS).sum() else -np.inf


def _unscaled(size: int) -> Scaling:
    return Scaling(np.arange(size), np.zeros(size, np.float32), np.ones(size, np.float32))


def record_weights(balancing: str, classes: np.ndarray, events: np.ndarray, seed: int) -> np.ndarray:
    """Return each record's weight. One that sampling draws twice weighs 2, and one that it drops 0."""
    if balancing == "weights":
        return balanced_weights(classes, events)
    if balancing not in SAMPLERS:
        return np.ones(len(classes))
    drawn, _ = SAMPLERS[balancing](random_state=seed).fit_resample(np.arange(len(classes))[:, None], classes)
    return np.bincount(drawn[:, 0], minlength=len(classes)).astype(float)


def balance(
    balancing: str, scaled: np.ndarray, classes: np.ndarray, events: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the features, classes and weights to fit. With a class of one record, SMOTE can only copy it."""
    if balancing == "smote":
        if neighbours := min(SMOTE_NEIGHBOURS, int(np.bincount(classes).min()) - 1):
            scaled, classes = SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(scaled, classes)
            return scaled, classes, np.ones(len(classes))
        balancing = "oversample"
    weights = record_weights(balancing, classes, events, seed)
    return scaled[weights > 0], classes[weights > 0], weights[weights > 0]


@contextmanager
def one_thread() -> Iterator[None]:
    """Fit on one thread, so that results do not depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)
