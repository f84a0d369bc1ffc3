"""A trained classifier with all that is needed to use it: its network, calibration and recipe."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from seisdisc.core.errors import UsageError
from seisdisc.models import autoencoder, dense
from seisdisc.models.scaling import Scaling
from seisdisc.recipes.recipe import Recipe

READERS: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "ensemble": autoencoder.read,
    "convolutional": partial(autoencoder.read, with_time=(0, 1)),
    "autoencoder": autoencoder.read_paper,
    "discriminator": dense.read_discriminator,
}


@dataclass(frozen=True)
class Network:
    kind: str
    weights: Mapping[str, np.ndarray]

    def read(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each record's evidence (more means explosion) and novelty (more means neither class)."""
        return READERS[self.kind](self.weights, scaled)


@dataclass(frozen=True)
class Calibration:
    """The log odds of an explosion are ``slope * evidence + intercept`` when both classes are as common.

    ``prior`` is the share of explosions to expect instead. A label needs a probability of
    ``confidence`` or more, and a novelty of ``novelty_limit`` or less.
    ``cost`` is that of a missed explosion, in false alarms. It moves labels, and no probability.
    """

    slope: float
    intercept: float
    prior: float = 0.5
    confidence: float = 0.7
    novelty_limit: float = 1e9
    full_vote: float = 0.0
    """The log odds from which a clear record has a whole vote. At 0, every record has one."""
    cost: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise UsageError(f"the prior is a share of explosions between 0 and 1, not {self.prior:g}")
        if not 0 < self.cost < math.inf:
            raise UsageError(f"the cost of a missed explosion is a number above 0, not {self.cost:g}")

    def log_odds(self, evidence: np.ndarray) -> np.ndarray:
        """Log odds without the prior, which counts once an event and not once a station."""
        return self.slope * evidence.astype(float) + self.intercept

    def probability(self, log_odds: float) -> float:
        return 0.5 + 0.5 * math.tanh((log_odds + math.log(self.prior / (1 - self.prior))) / 2)


@dataclass(frozen=True)
class Model:
    """``distance_km`` is the range that it was trained for, and ``card`` the summary of its training.

    ``name`` is the file's name and hash, once the model has been saved or loaded. ``regional`` is the
    model for the stations at regional distances, if there is one.
    """

    method: str
    recipe: Recipe
    scaling: Scaling = field(repr=False)
    network: Network = field(repr=False)
    calibration: Calibration
    distance_km: tuple[float, float] | None = None
    card: Mapping[str, Any] = field(default_factory=dict, repr=False)
    name: str = "unsaved"
    regional: "Model | None" = field(default=None, repr=False)
    learned_from: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    """Fingerprints of the training records, from ``methods.adaptation.with_fingerprints``."""

    def assess(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each feature vector's log odds of an explosion, before the prior, and its novelty."""
        evidence, novelty = self.network.read(self.scaling(features))
        return self.calibration.log_odds(evidence), novelty

    def assess_and_name(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Return what ``assess`` does, and which of ``OTHER_KINDS`` each vector clearly is, or an empty name.

        Only a network with a target for each kind can tell.
        """
        if "output.signs" not in self.network.weights:
            return *self.assess(features), [""] * len(features)
        errors = autoencoder.target_errors(self.network.weights, self.scaling(features))
        evidence, novelty = autoencoder.evidence_and_novelty(errors[None])
        return self.calibration.log_odds(evidence), novelty, autoencoder.nearest_kinds(errors)
