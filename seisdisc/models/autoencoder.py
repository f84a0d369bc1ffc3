"""The target-shifted autoencoder: its targets, and the forward pass of the convolutional ensemble.

One branch of the encoder slides along time and one along frequency; both feed one code, from which a
linear layer makes the output. A dense layer may feed the features to the code directly, beside the
branches or in their place. The paper's own autoencoder, at the end of this file, has one hidden layer.

The forward pass takes NumPy arrays and torch tensors alike, so classifying does not import torch.
Every weight's first axis counts the ensemble's members.
"""

from collections.abc import Mapping
from functools import cache
from types import ModuleType

import numpy as np

from seisdisc.core.arrays import rectified, unfolded
from seisdisc.models.dense import Array, Weights, forward, pooled, rms

EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS = range(3)


@cache
def target_signs(size: int) -> np.ndarray:
    """Classes by features: a class's target is ``signs[class] * (x + 1)``.

    Explosions are rebuilt as ``x + 1`` and earthquakes as ``-(x + 1)``. What is neither gets
    alternating signs, which is as far from the one as from the other. The shift keeps the
    targets apart even where a feature is near zero.
    """
    return np.stack([-np.ones(size), np.ones(size), (-1.0) ** np.arange(size)]).astype(np.float32)


BRANCHES = ("time", "frequency")
DEPTH = 3


def reconstruct(
    weights: Mapping[str, Array], scaled: Array, with_time: Array, library: ModuleType = np
) -> Array:
    """Map members (or 1) by records by features to members by records by features."""
    return _encode(weights, scaled, with_time, library) @ weights["output.weight"] + weights["output.bias"]


def _encode(weights: Mapping[str, Array], scaled: Array, with_time: Array, library: ModuleType) -> Array:
    """Return each member's code for each record.

    Where ``with_time`` is 0 only the spectrum reaches the code. Envelopes are the easier sign to learn but
    travel worse, so the spectrum has to learn to do without them.
    """
    centred = 4 * scaled - 2
    code, first = weights["code.bias"], 0
    for branch in (branch for branch in BRANCHES if f"{branch}.position" in weights):
        steps, values = weights[f"{branch}.position"].shape[-2:]
        hidden = centred[..., first : first + steps * values].reshape(*centred.shape[:2], steps, values)
        first += steps * values
        # Convolutions alone could not tell where along the axis they are.
        hidden = hidden + weights[f"{branch}.position"]
        for layer in range(DEPTH):
            hidden = _convolve(
                hidden, weights[f"{branch}{layer}.weight"], weights[f"{branch}{layer}.bias"], library
            )
        pooled_code = (
            library.concatenate([hidden.mean(2), library.amax(hidden, 2)], -1) @ weights[f"{branch}.weight"]
        )
        code = code + (pooled_code * with_time if branch == "time" else pooled_code)
    if "dense.weight" in weights:
        code = code + centred @ weights["dense.weight"]
    return code.clip(0)


def target_errors(output: Array, scaled: Array, signs: Array) -> Array:
    """Squared distance from the output to each class's target, as a share of the target's own size."""
    target = scaled + 1
    size = (target * target).sum(-1)[..., None]
    return 1 + ((output * output).sum(-1)[..., None] - 2 * (output * target) @ signs.T) / size


def read(
    weights: Mapping[str, np.ndarray], scaled: np.ndarray, with_time: tuple[int, ...] = (1,)
) -> tuple[np.ndarray, np.ndarray]:
    """Evidence is how much nearer the output lies to ``x + 1`` than to ``-(x + 1)``.

    Novelty is how much nearer it lies to the target for what is neither than to the nearer of those.
    Networks of format 1 average their evidence without and with the envelopes.
    """
    codes = _encode(weights, scaled[None], np.array(with_time, np.float32).reshape(-1, 1, 1, 1), np)
    # The decoders are linear, so one product gives the mean of the members' outputs.
    decoders, members = weights["output.weight"].reshape(-1, scaled.shape[1]), codes.shape[-3]
    side_by_side = codes.swapaxes(-3, -2).reshape(-1, len(scaled), len(decoders))
    outputs = side_by_side / members @ decoders + weights["output.bias"].mean(axis=0)
    errors = target_errors(outputs, scaled, target_signs(scaled.shape[1]))
    earthquake, explosion, other = (
        errors[..., number] for number in (EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS)
    )
    return (earthquake - explosion).mean(axis=0), (np.minimum(earthquake, explosion) - other)[-1]


def _convolve(hidden: Array, weight: Array, bias: Array, library: ModuleType) -> Array:
    """One layer, as one product of matrices. A weight with rows for two steps' values strides by two."""
    members, records, channels, stride = len(weight), hidden.shape[1], bias.shape[-1], weight.shape[1]
    by_tap = weight.reshape(members, stride, -1, channels).swapaxes(1, 2).reshape(members, -1, channels)
    rows, width = hidden.reshape(len(hidden), records, -1), by_tap.shape[1]
    spans = unfolded(rows, width, stride) if library is np else rows.unfold(-1, width, stride)
    total = (spans.reshape(len(hidden), -1, width) @ by_tap).reshape(members, records, -1)
    total += library.tile(bias, (spans.shape[2],))  # NumPy is slow on short rows.
    return (rectified(total) if library is np else total.relu()).reshape(members, records, -1, channels)


def paper_target(weights: Weights, scaled: np.ndarray) -> np.ndarray:
    """The concept's target: ``x + 1`` in the paper. Its variants drop the shift, or spare the zeros."""
    shift, shift_of_zeros = weights["shifts"]
    return scaled + np.where(scaled > 0, shift, shift_of_zeros)


def paper_errors(weights: Weights, scaled: np.ndarray) -> np.ndarray:
    """Records by targets: the RMS distance from the output to each target, the concept's first."""
    output, target = forward(weights, scaled).mean(axis=0), paper_target(weights, scaled)
    return np.stack([rms(output - signs * target) for signs in weights["signs"]], axis=1)


def read_paper(weights: Weights, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evidence is the concept's reconstruction error; novelty is the distance from the nearest target."""
    errors = paper_errors(weights, pooled(weights, features))
    return (-errors[:, 0] if weights["concept"].item() else errors[:, 0]), errors.min(axis=1)
