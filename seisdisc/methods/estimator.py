"""What all our scikit-learn estimators share."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from seisdisc.models.dense import class_scores
from seisdisc.models.model import Network


class Estimator(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of features that are scaled to 0..1. A method supplies ``_fit``.

    It also supplies ``_scores``, unless it fits a network with one output a class.
    With two classes, ``evidence`` grows towards the second, and ``threshold_`` is where the method
    itself, with no calibration, starts to call that class.
    """

    threshold_: float
    network_: Network
    """What ``train`` saves. A method that is for ``evaluate`` only has none."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2 and getattr(self, "counter_examples", True):
            raise ValueError("training needs two classes or more, and there is one class")
        if len(self.classes_) > 2 and self._two_classes_only():
            raise ValueError(f"{self!r} tells two classes apart, and there are {len(self.classes_)}")
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        self.threshold_ = 0.0
        self._fit(X, classes, weights / weights.mean())
        return self

    def evidence(self, X: np.ndarray) -> np.ndarray:
        return self._evidence(self._checked(X))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        X = self._checked(X)
        return self._evidence(X) - self.threshold_ if len(self.classes_) == 2 else self._scores(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        decision = self.decision_function(X)
        return self.classes_[(decision >= 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._two_classes_only()
        return tags

    @abstractmethod
    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        """``classes`` counts from 0, and the mean weight is 1."""

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        """Return records by classes. The highest score gives the class."""
        return class_scores(self.network_.weights, scaled)

    def _evidence(self, scaled: np.ndarray) -> np.ndarray:
        scores = self._scores(scaled)
        return scores[:, 1] - scores[:, 0]

    def _two_classes_only(self) -> bool:
        return False

    def _place_threshold_midway(self, scaled: np.ndarray, classes: np.ndarray) -> None:
        evidence = self._evidence(scaled)
        self.threshold_ = float(evidence[classes == 0].mean() + evidence[classes == 1].mean()) / 2

    def _checked(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float32)
