"""A user's scikit-learn classifier as a method of ``evaluate``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from seisdisc.core.errors import UsageError
from seisdisc.methods.estimator import Estimator
from seisdisc.methods.setup import Method

LEAST_PROBABILITY = 1e-3  # Trees and neighbours give probabilities of exactly 0.


@dataclass(eq=False, repr=False)
class UsersClassifier(Estimator):
    """Fits a copy of ``classifier``. ``random_state`` seeds those of its parts that have no seed."""

    classifier: Any = None
    random_state: int = 0

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        parameters = self.classifier.get_params()
        unseeded = (
            name for name, value in parameters.items() if name.endswith("random_state") and value is None
        )
        self.fitted_ = clone(self.classifier).set_params(**dict.fromkeys(unseeded, self.random_state))
        is_weighted = np.ptp(weights) > 0 and has_fit_parameter(self.fitted_, "sample_weight")
        try:
            self.fitted_.fit(scaled, classes, **({"sample_weight": weights} if is_weighted else {}))
        except ValueError as error:
            raise UsageError(
                f"{name_of(self.classifier)} cannot learn from {len(classes)} records: {error}"
            ) from error

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        if hasattr(self.fitted_, "decision_function"):
            scores = self.fitted_.decision_function(scaled)
            return scores if scores.ndim > 1 else np.outer(scores, [0, 1])
        if hasattr(self.fitted_, "predict_proba"):
            return np.log(np.maximum(self.fitted_.predict_proba(scaled), LEAST_PROBABILITY))
        return np.eye(len(self.classes_))[self.fitted_.predict(scaled)]

    def _two_classes_only(self) -> bool:
        return not get_tags(self.classifier).classifier_tags.multi_class


def as_method(classifier: Any) -> Method:
    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise UsageError(
            f"a method is a name, or a scikit-learn classifier such as SVC(), not {classifier!r}"
        )
    return Method(" ".join(repr(classifier).split()), UsersClassifier(classifier), "default", saves=False)


def name_of(classifier: Any) -> str:
    return name_of(classifier[-1]) if isinstance(classifier, Pipeline) else type(classifier).__name__
