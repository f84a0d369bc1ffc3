"""The radial basis function network."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from seisdisc.methods.estimator import Estimator
from seisdisc.models import dense
from seisdisc.models.model import Network


@dataclass(eq=False, repr=False)
class RadialBasisNetwork(Estimator):
    """Gaussian units on k-means centres, an equal number for each class, and a ridge-regression output.

    ``width`` is in units of the median distance from a record to a centre.
    """

    hidden: int = 32
    width: float = 1.0
    penalty: float = 1e-4
    random_state: int = 0

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        count = len(self.classes_)
        centres = np.concatenate(
            [self._centres(scaled[classes == n], max(self.hidden // count, 1)) for n in range(count)]
        )
        typical = np.median(dense.squared_distances(scaled, centres)) or 1
        layer = {"centres": centres, "spread": np.array([self.width**2 * typical], np.float32)}
        units = dense.radial_layer(layer, scaled).astype(float)
        output = Ridge(self.penalty).fit(units, np.eye(count)[classes], weights)
        trained = layer | {"output.weight": output.coef_.T, "output.bias": output.intercept_}
        self.network_ = Network("discriminator", trained)

    def _centres(self, scaled: np.ndarray, count: int) -> np.ndarray:
        distinct = np.stack(list({record.tobytes(): record for record in scaled}.values()))
        if len(distinct) <= count:
            return distinct
        return KMeans(count, max_iter=20, random_state=self.random_state).fit(distinct).cluster_centers_
