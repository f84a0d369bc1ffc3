"""Training the target-shifted autoencoders: their first weights, their loss, and gradient descent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from seisdisc.models.autoencoder import BRANCHES, SIGNS, encode, target_signs
from seisdisc.models.dense import Weights

OnStep = Callable[[int, int], None]

LAYERS = {
    "time": ((2, 2, 32), (2, 2, 32), (1, 3, 32)),
    "frequency": ((2, 3, 24), (2, 3, 32), (2, 2, 32)),
}
"""For each convolution: its stride, its taps (each as wide as the stride), and its channels."""
CODE_UNITS = 20
NEVER_TRAINED = ("output.signs", "time.position", "frequency.position")
SHARPNESS = 2.0
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.99,
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


@dataclass(frozen=True)
class Schedule:
    steps: int = 500
    batch: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    input_noise: float = 0.02
    without_time: float = 0.25
    """The share of each batch that is shown without its envelopes."""
    foreign_spectrum: float = 0.0
    """The share that gets another example's fine spectrum, so that no quarry is learned by heart."""
    simulated: float = 0.3
    """The share of simulations, which keep other distances and sites, and what is neither class."""
    original: float = 0.15
    """The share of a real record's draws that show it unchanged, however many copies it has."""
    fixed: tuple[str, ...] = ()
    """Weights whose names start like these are not trained."""
    contrast: float = 1.0
    """The weight of the part of the loss that pushes away from the other targets."""


def members_of(weights: Weights) -> int:
    return len(weights["code.bias"])


def some_members(weights: Weights, chosen: np.ndarray | list[int]) -> Weights:
    return {name: weight[chosen] for name, weight in weights.items()}


def joined_members(ensembles: list[Weights]) -> Weights:
    return {name: np.concatenate([weights[name] for weights in ensembles]) for name in ensembles[0]}


def initial_weights(
    rng: np.random.Generator, members: int, grids: tuple[tuple[int, int], ...], size: int
) -> Weights:
    """Random weights. Features that are no time-frequency grid get a dense network."""

    def draw(spread: float, *shape: int) -> np.ndarray:
        return rng.normal(0, spread, (members, *shape)).astype(np.float32)

    units = CODE_UNITS
    weights = {"code.bias": draw(0, 1, units), "output.bias": draw(0, 1, size)}
    weights["output.weight"] = draw(0.01, units, size)
    if not grids:
        return weights | {"dense.weight": draw(0.3 * size**-0.5, size, units)}
    for branch, (steps, values) in zip(BRANCHES, grids, strict=True):
        ramp = np.linspace(-1, 1, steps, dtype=np.float32)[:, None]
        weights[f"{branch}.position"] = ramp * draw(0.3, 1, 1, values)
        for layer, (stride, taps, channels) in enumerate(LAYERS[branch]):
            rows = stride * values
            weights[f"{branch}{layer}.weight"] = draw((rows * taps) ** -0.5, rows, taps * channels)
            weights[f"{branch}{layer}.bias"] = draw(0, 1, channels)
            values = channels
        weights[f"{branch}.weight"] = draw((2 * values) ** -0.5, 2 * values, units)
    return weights | {"code.bias": weights["code.bias"] + 0.5, "output.signs": np.array([SIGNS] * members)}


def blind_to(weights: Weights, is_hidden: np.ndarray) -> Weights:
    """Return networks that cannot see the values of each time slice under this mask."""
    first_layer = weights["time0.weight"]
    is_seen = ~np.resize(is_hidden, first_layer.shape[1])
    return {**weights, "time0.weight": first_layer * is_seen[:, None]}


def member_errors(
    weights: dict[str, torch.Tensor], scaled: torch.Tensor, signs: torch.Tensor, with_time: Any = 1
) -> torch.Tensor:
    """Return members by records by targets: ``target_errors`` for each member alone.

    The decoders are linear, so the errors follow from the codes, and the large outputs are never made.
    """
    codes, target = encode(weights, scaled, with_time, torch), scaled + 1
    codes = torch.cat([codes, torch.ones_like(codes[..., :1])], -1)
    decoders = torch.cat([weights["output.weight"], weights["output.bias"]], 1)
    along = (signs[:, None, None] * decoders).flatten(0, 2) @ target.T
    along = along.view(len(signs), *decoders.shape[:2], -1).permute(1, 3, 0, 2)
    output_size = (codes @ (decoders @ decoders.mT) * codes).sum(-1, keepdim=True)
    size = torch.linalg.vector_norm(target, dim=-1, keepdim=True) ** 2
    return 1 + (output_size - 2 * (along * codes[:, :, None]).sum(-1)) / size


def gradient_descent(
    rng: np.random.Generator,
    start: Weights,
    scaled: np.ndarray,
    shares: np.ndarray,
    chances: np.ndarray,
    schedule: Schedule,
    on_step: OnStep | None = None,
) -> Weights:
    """Train from ``start``, drawing each example as often as ``chances`` says.

    ``shares`` is members (or 1) by examples by targets: how much each member is to go towards each target.
    A member ignores an example whose shares are all zero. One that is ``blind_to`` some values stays so.
    """
    weights = {name: torch.tensor(array) for name, array in start.items()}
    fixed = (*schedule.fixed, *NEVER_TRAINED)
    free = [weights[name].requires_grad_() for name in weights if not name.startswith(fixed)]
    if "time0.weight" in weights and (first_layer := weights["time0.weight"]).requires_grad:
        first_layer.register_hook(lambda gradient: gradient * (first_layer != 0))
    # The optimiser's state is kept here, since its class takes over a second to import torch's compiler.
    means, squares = ([torch.zeros_like(weight) for weight in free] for _ in range(2))
    counts, decay = [torch.zeros(()) for _ in free], schedule.weight_decay
    draws = rng.choice(len(scaled), (schedule.steps, schedule.batch), p=chances / chances.sum())
    signs, examples = torch.from_numpy(target_signs(start)), torch.from_numpy(scaled)
    jitter = schedule.input_noise * rng.standard_normal((1024, scaled.shape[1]), np.float32)
    with_time = torch.arange(schedule.batch)[:, None] >= schedule.without_time * schedule.batch
    foreign = int(schedule.foreign_spectrum * schedule.batch) if "time.position" in start else 0
    for step, draw in enumerate(draws):
        first, inputs = rng.integers(len(jitter) - schedule.batch), examples[draw].float()
        if foreign:
            envelopes = start["time.position"][0].size
            inputs[-foreign:, envelopes:] = inputs[:foreign, envelopes:].clone()
        inputs += torch.from_numpy(jitter[first : first + schedule.batch])
        errors = member_errors(weights, inputs, signs, with_time)
        # The error against the example's own target, plus a contrast that pushes away from the others.
        losses = errors - schedule.contrast * (-SHARPNESS * errors).log_softmax(-1)
        loss = (torch.from_numpy(shares[:, draw]) * losses).sum(-1).mean()
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, free)]
        done = (step + 0.5) / schedule.steps
        rate = schedule.learning_rate * min(done / 0.1, (1 - done) / 0.9)
        with torch.no_grad():
            adamw(free, gradients, means, squares, [], counts, lr=rate, weight_decay=decay, **ADAM)
        if on_step:
            on_step(step + 1, schedule.steps)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}
