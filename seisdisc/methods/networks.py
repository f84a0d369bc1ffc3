"""Fitting the paper's networks, by Rprop or Levenberg-Marquardt. They differ only in their targets."""

from dataclasses import dataclass

import numpy as np
import torch

from seisdisc.core.errors import UsageError
from seisdisc.methods.estimator import Estimator
from seisdisc.models.autoencoder import EXPLOSION_CLASS, paper_errors, paper_target
from seisdisc.models.dense import Weights, forward
from seisdisc.models.model import Network

SHIFTS = {"all": (1, 1), "nonzero": (1, 0), "none": (0, 0)}
MOST_LM_WEIGHTS = 400
MOST_LM_DERIVATIVES = 30_000_000
LM_WEIGHT_DECAY = 1.0
"""Levenberg-Marquardt reaches the minimum that Rprop stops short of, so it would overfit without this."""
DAMPING_LIMITS = (1e-6, 1e8)


@dataclass(eq=False, repr=False)
class _OneHiddenLayer(Estimator):
    """``members`` above 1 makes an ensemble, each with its own start and random weights on the records."""

    hidden: int = 64
    epochs: int = 50
    optimiser: str = "rprop"
    members: int = 1
    random_state: int = 0

    def _train(self, scaled: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self.random_state)
        inputs, outputs = scaled.shape[1], targets.shape[1]
        members = []
        for _ in range(self.members):
            start = {
                "hidden.weight": rng.normal(0, inputs**-0.5, (inputs, self.hidden)),
                "hidden.bias": np.zeros((1, self.hidden)),
                "output.weight": rng.normal(0, 0.1 * self.hidden**-0.5, (self.hidden, outputs)),
                "output.bias": np.average(targets, 0, weights)[None],
            }
            start = {name: array.astype(np.float32) for name, array in start.items()}
            bagged = weights * rng.standard_exponential(len(weights)) if self.members > 1 else weights
            members.append(OPTIMISERS[self.optimiser](start, scaled, targets, bagged, self.epochs))
        return {name: np.stack([member[name] for member in members]) for name in members[0]}


@dataclass(eq=False, repr=False)
class Autoencoder(_OneHiddenLayer):
    """Rebuilds the concept class as ``x + 1`` and counter-examples as ``-(x + 1)``.

    ``shift`` is ``all``, ``nonzero`` or ``none``. Without ``counter_examples`` only the concept is learned.
    ``concept`` indexes the sorted classes. Each class after the second has its own pattern of signs.
    """

    shift: str = "all"
    counter_examples: bool = True
    concept: int = EXPLOSION_CLASS

    def _two_classes_only(self) -> bool:
        return not self.counter_examples

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        count = len(self.classes_)
        self.target_of_ = np.argsort(np.argsort(np.arange(count) != self.concept, kind="stable"))
        fixed = {
            "shifts": np.array(SHIFTS[self.shift], np.float32),
            "signs": class_signs(count if self.counter_examples else 1, scaled.shape[1]),
            "concept": np.array([self.concept]),
        }
        learned = (classes == self.concept) | (self.counter_examples or count == 1)
        signs = fixed["signs"][self.target_of_[classes[learned]]]
        targets = signs * paper_target(fixed, scaled[learned])
        self.network_ = Network(
            "autoencoder", self._train(scaled[learned], targets, weights[learned]) | fixed
        )
        if count > 1:
            self._place_threshold_midway(scaled, classes)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        return -paper_errors(self.network_.weights, scaled)[:, self.target_of_]

    def _evidence(self, scaled: np.ndarray) -> np.ndarray:
        return self.network_.read(scaled)[0]


@dataclass(eq=False, repr=False)
class Perceptron(_OneHiddenLayer):
    """The conventional MLP: one output a class, trained towards 1 or 0.

    With ``reconstruction`` above 0 it is the hybrid: the same hidden layer also rebuilds the input,
    and that is the weight of this second task against the first.
    """

    hidden: int = 16
    reconstruction: float = 0.0

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        count = len(self.classes_)
        targets = np.eye(count, dtype=np.float32)[classes]
        if self.reconstruction:
            # At a weight of 1, both tasks start with the same squared error.
            balance = targets.var(axis=0).sum() / (scaled.var(axis=0).sum() or 1)
            targets = np.hstack([targets, scaled * np.sqrt(self.reconstruction * balance)])
        trained = self._train(scaled, targets, weights)
        trained |= {name: trained[name][..., :count] for name in ("output.weight", "output.bias")}
        self.network_ = Network("discriminator", trained)


def class_signs(count: int, size: int) -> np.ndarray:
    """Return classes by features: all plus, all minus, then signs that flip every 1, 2, 4... features."""
    flips = [np.zeros(size), np.ones(size), *(np.arange(size) >> bit for bit in range(count - 2))]
    return ((-1.0) ** np.stack(flips[:count])).astype(np.float32)


def rprop(
    start: Weights, scaled: np.ndarray, targets: np.ndarray, weights: np.ndarray, epochs: int
) -> Weights:
    """Minimise the weighted squared error by full-batch resilient backpropagation."""
    network = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    inputs, wanted, weight = (torch.tensor(a, dtype=torch.float32) for a in (scaled, targets, weights))
    optimiser = torch.optim.Rprop(network.values())
    for _ in range(epochs):
        optimiser.zero_grad()
        errors = torch.nn.functional.mse_loss(forward(network, inputs), wanted, reduction="none")
        (weight @ errors.sum(1)).backward()
        optimiser.step()
    return {name: tensor.detach().numpy() for name, tensor in network.items()}


def levenberg_marquardt(
    start: Weights, scaled: np.ndarray, targets: np.ndarray, weights: np.ndarray, epochs: int
) -> Weights:
    """Take damped Gauss-Newton steps on the squared error plus a small weight decay."""
    values = np.concatenate([array.ravel() for array in start.values()]).astype(float)
    _check_size(len(values), targets.size)
    ends = np.cumsum([array.size for array in start.values()])[:-1]
    identity, root_weights = np.eye(len(values)), np.sqrt(weights)[:, None]

    def unpack(trials: np.ndarray) -> Weights:
        parts = zip(start, np.split(trials, ends, axis=1), strict=True)
        return {name: part.reshape(-1, *start[name].shape) for name, part in parts}

    def residuals(trials: np.ndarray) -> np.ndarray:
        return (root_weights * (forward(unpack(trials), scaled) - targets)).reshape(len(trials), -1)

    def loss(trial: np.ndarray) -> float:
        return (residuals(trial[None]) ** 2).sum() + LM_WEIGHT_DECAY * trial @ trial

    damping = 1.0
    for _ in range(epochs):
        here, before = residuals(values[None])[0], loss(values)
        slopes = (residuals(values + 1e-6 * identity) - here) / 1e-6
        curvature, gradient = slopes @ slopes.T, slopes @ here + LM_WEIGHT_DECAY * values
        while damping < DAMPING_LIMITS[1]:
            trial = values - np.linalg.solve(curvature + (damping + LM_WEIGHT_DECAY) * identity, gradient)
            if loss(trial) < before:
                values, damping = trial, max(damping / 10, DAMPING_LIMITS[0])
                break
            damping *= 10
        if loss(values) > before * (1 - 1e-4):
            break
    return {name: array[0].astype(np.float32) for name, array in unpack(values[None]).items()}


def _check_size(weights: int, residuals: int) -> None:
    advice = "use a few bands and hidden units, as in paper+lm+bands=8+hidden=4, or leave out +lm"
    if weights > MOST_LM_WEIGHTS:
        raise UsageError(
            f"Levenberg-Marquardt takes networks of at most {MOST_LM_WEIGHTS} weights, "
            f"and this one has {weights:,}; {advice}"
        )
    if weights * residuals > MOST_LM_DERIVATIVES:
        raise UsageError(
            f"Levenberg-Marquardt takes at most {MOST_LM_DERIVATIVES:,} derivatives (weights by outputs by "
            f"records), and this needs {weights * residuals:,}; {advice}"
        )


OPTIMISERS = {"rprop": rprop, "lm": levenberg_marquardt}
