"""The target-shifted autoencoder: its targets, and the forward pass of the convolutional ensemble.

One branch of the encoder slides along time and one along frequency; both feed one code, from which a
linear layer makes the output. A dense layer may feed the features to the code directly, beside the
branches or in their place. The paper's own autoencoder, at the end of this file, has one hidden layer.

The forward pass takes NumPy arrays and torch tensors alike, so classifying does not import torch.
Every weight's first axis counts the ensemble's members.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from types import ModuleType

import numpy as np

from seisdisc.core.arrays import rectified, unfolded
from seisdisc.models.dense import Array, Weights, forward, pooled, rms

EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS = range(3)
OTHER_KINDS = ("noise", "landslide", "distant")
SIGNS = np.array([[-1, -1, -1, -1], [1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32)
"""For earthquakes, explosions and each of ``OTHER_KINDS``: the signs that repeat along its target."""
CLEAR_MARGIN = 0.2
BRANCHES = ("time", "frequency")


def target_signs(weights: Weights) -> np.ndarray:
    """Return a network's targets by features: each target is ``signs * (x + 1)``.

    Explosions are rebuilt as ``x + 1`` and earthquakes as ``-(x + 1)``. What is neither gets mixed
    signs, which are as far from the one as from the other. The shift keeps the targets apart even where
    a feature is near zero. A network that stores no signs has one target for all that is neither.
    """
    signs, size = weights.get("output.signs", SIGNS[None, :3])[0], weights["output.bias"].shape[-1]
    return np.tile(signs, -(-size // signs.shape[1]))[:, :size]


def encode(
    weights: Mapping[str, Array], scaled: Array, with_time: Array = 1, library: ModuleType = np
) -> Array:
    """Map records by features to members by records by the units of their codes.

    Where ``with_time`` is 0 only the spectrum reaches the code. Envelopes are the easier sign to learn but
    travel worse, so the spectrum has to learn to do without them.
    """
    centred = 4 * scaled - 2
    code, first = weights["code.bias"], 0
    for branch in (branch for branch in BRANCHES if f"{branch}.position" in weights):
        steps, values = weights[f"{branch}.position"].shape[-2:]
        hidden = centred[:, first : first + steps * values].reshape(-1, steps, values)
        first += steps * values
        # Convolutions alone could not tell where along the axis they are.
        hidden = hidden + weights[f"{branch}.position"]
        for layer in takewhile(lambda name: f"{name}.bias" in weights, (f"{branch}{n}" for n in count())):
            hidden = _convolve(hidden, weights[f"{layer}.weight"], weights[f"{layer}.bias"], library)
        pooled_code = (
            library.concatenate([hidden.mean(2), library.amax(hidden, 2)], -1) @ weights[f"{branch}.weight"]
        )
        code = code + (pooled_code * with_time if branch == "time" else pooled_code)
    if "dense.weight" in weights:
        code = code + centred @ weights["dense.weight"]
    return code.clip(0)


def reconstruct(weights: Weights, scaled: np.ndarray, with_time: int = 1) -> np.ndarray:
    """Return the mean of the members' outputs. The decoders are linear, so one product gives it."""
    codes, decoders = encode(weights, scaled, with_time), weights["output.weight"]
    side_by_side = codes.swapaxes(0, 1).reshape(len(scaled), -1) / len(codes)
    output = side_by_side @ decoders.reshape(-1, scaled.shape[1])
    output += weights["output.bias"].mean(axis=0)
    return output


def target_errors(weights: Weights, scaled: np.ndarray, with_time: int = 1) -> np.ndarray:
    """Return records by targets: the output's squared distance from each, as a share of its size."""
    output, target = reconstruct(weights, scaled, with_time), scaled + 1
    size, output_size = (np.vecdot(values, values)[:, None] for values in (target, output))
    output *= target
    return 1 + (output_size - 2 * output @ target_signs(weights).T) / size


def read(
    weights: Weights, scaled: np.ndarray, with_time: tuple[int, ...] = (1,)
) -> tuple[np.ndarray, np.ndarray]:
    """Evidence is how much nearer the output lies to ``x + 1`` than to ``-(x + 1)``.

    Novelty is how much nearer it lies to a target for what is neither than to the nearer of those.
    Networks of format 1 average their evidence without and with the envelopes.
    """
    return evidence_and_novelty(np.array([target_errors(weights, scaled, switch) for switch in with_time]))


def evidence_and_novelty(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Read ``errors`` of passes through the network, by records, by targets."""
    evidence = (errors[..., EARTHQUAKE_CLASS] - errors[..., EXPLOSION_CLASS]).mean(axis=0)
    return evidence, errors[-1, :, :OTHER_CLASS].min(axis=1) - errors[-1, :, OTHER_CLASS:].min(axis=1)


def nearest_kinds(errors: np.ndarray) -> list[str]:
    """Name the kind whose target is nearer to each output than every other target, by ``CLEAR_MARGIN``."""
    names, (nearest, second) = np.array(["", "", *OTHER_KINDS]), np.sort(errors)[:, :2].T
    return np.where(second - nearest > CLEAR_MARGIN, names[errors.argmin(axis=1)], "").tolist()


def _convolve(hidden: Array, weight: Array, bias: Array, library: ModuleType) -> Array:
    """One layer, as one product of matrices. A weight with rows for two steps' values strides by two."""
    records, channels, stride = hidden.shape[1], bias.shape[-1], weight.shape[1]
    members, taps = len(weight), weight.shape[2] // channels
    rows = hidden.reshape(len(hidden), records, -1)
    if library is not np:  # The gradient of unfolding is slow, so each tap's product is shifted and added.
        whole = rows.shape[2] // stride
        products = rows[..., : whole * stride].reshape(len(rows), -1, stride) @ weight
        by_tap = products.view(members, records, whole, taps, channels).unbind(3)
        shifted = (product[:, :, tap : whole - taps + 1 + tap] for tap, product in enumerate(by_tap))
        return sum(shifted, bias[:, None]).relu_()
    by_tap = weight.reshape(members, stride, taps, channels).swapaxes(1, 2).reshape(members, -1, channels)
    spans = unfolded(rows, taps * stride, stride)
    total = (spans.reshape(len(rows), -1, taps * stride) @ by_tap).reshape(members, records, -1)
    total += np.tile(bias, (spans.shape[2],))  # NumPy is slow on short rows.
    return rectified(total).reshape(members, records, -1, channels)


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
