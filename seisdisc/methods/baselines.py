"""What a network has to beat: logistic regression, P/S amplitude ratios and the signal-to-noise ratio."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seisdisc.methods.dataset import Dataset, in_batches
from seisdisc.methods.estimator import Estimator
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.discriminants import COLUMNS, measure_discriminants

RATIO_BANDS = ("ps_ratio", "ps_ratio_4_6_hz", "ps_ratio_6_8_hz", "ps_ratio_8_12_hz", "ps_ratio_12_16_hz")


@dataclass(eq=False, repr=False)
class Logistic(Estimator):
    """Logistic regression on standardised features."""

    penalty: float = 1.0

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        regression = LogisticRegression(C=1 / self.penalty, max_iter=1000, tol=1e-3)
        self.pipeline_ = make_pipeline(StandardScaler(), regression)
        self.pipeline_.fit(scaled, classes, logisticregression__sample_weight=weights)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        scores = self.pipeline_.decision_function(scaled)
        return scores if scores.ndim > 1 else np.outer(scores, [0, 1])


@dataclass(eq=False, repr=False)
class Discriminant(Estimator):
    """A threshold on one feature. It is the second class that lies above, unless ``sign`` is -1."""

    column: int = 0
    sign: int = 1

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        self._place_threshold_midway(scaled, classes)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        return np.outer(self.sign * scaled[:, self.column], [0, 1])

    def _two_classes_only(self) -> bool:
        return True


def log_snr(dataset: Dataset) -> np.ndarray:
    """Return log10 of each signal-to-noise ratio. A record with no noise before its onset is given 10."""
    return np.log10([[row.snr or 10.0] for row in dataset.rows]).reshape(-1, 1).astype(np.float32)


def log_ps_ratios(dataset: Dataset) -> np.ndarray:
    """Return records by ``RATIO_BANDS``, as ``classify`` measures them. An empty ratio counts as 0."""
    facts = np.array([(row.distance_km, row.onset_s, row.s_onset_s) for row in dataset.rows], float)
    ratios = np.zeros((len(facts), len(RATIO_BANDS)), np.float32)
    for batch in in_batches(np.arange(len(facts))):
        distance_km, onset_s, s_onset_s = facts[batch].T
        power = band_power(dataset.windows[batch], dataset.recipe)
        found = measure_discriminants(power, dataset.recipe, distance_km, s_onset_s - onset_s)
        ratios[batch] = np.nan_to_num(found.table()[:, [COLUMNS.index(name) for name in RATIO_BANDS]])
    return ratios
