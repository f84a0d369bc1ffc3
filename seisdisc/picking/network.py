"""The small U-Net that turns band levels into a score for each moment."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from seisdisc.core.arrays import rectified, unfolded

WEIGHTS = Path(__file__).with_name("picker.safetensors")
FOLD = 4  # steps that become one at each of the two deeper levels
PAIR = 2  # readings that make one step
STEP_MULTIPLE = PAIR * FOLD**2
LOG_ODDS = -5.0  # of an onset in a frame, to which the coarse network's scores are added
FINE_STEPS = 320  # the times that the fine network scores, 0.01 s apart


def u_net(layer: Callable[[str, Any], Any], levels: Any) -> Any:
    """Wire the layers together, for NumPy arrays and for the torch tensors of training alike.

    ``layer(name, x)`` convolves records by steps by channels, and rectifies all but the score. No layer has
    a bias: it would cost a quarter of the time, and the levels hold a column of ones.
    """
    count, steps = len(levels), levels.shape[1] // PAIR
    top = layer("top", levels.reshape(count, steps, -1))
    middle = layer("middle", layer("down1", top.reshape(count, steps // FOLD, -1)))
    deep = layer("down2", middle.reshape(count, steps // FOLD**2, -1))
    deep = deep + layer("deep1", deep)
    deep = deep + layer("deep2", deep)
    middle = layer("merge1", middle + layer("up2", deep).reshape(middle.shape))
    top = layer("merge2", top + layer("up1", middle).reshape(top.shape))
    return layer("score", top).reshape(count, -1)


def scores(stage: str, levels: np.ndarray) -> np.ndarray:
    """Run the ``coarse`` or the ``fine`` network on records by readings by bands.

    Each record has its own matrix products, so that not even its rounding depends on the others.
    """
    return u_net(partial(_layer, _weights(stage)), levels)


def _layer(weights: dict[str, np.ndarray], name: str, x: np.ndarray) -> np.ndarray:
    weight, (count, steps, channels) = weights[name], x.shape
    if reach := len(weight) // channels // 2:
        padded = np.zeros((count, steps + 2 * reach, channels), np.float32)
        padded[:, reach:-reach] = x
        x = unfolded(padded.reshape(count, -1), len(weight), channels)
    return x @ weight if name == "score" else rectified(x @ weight)


@cache
def _weights(stage: str) -> dict[str, np.ndarray]:
    stored = load_file(WEIGHTS)
    return {name.removeprefix(f"{stage}."): stored[name] for name in stored if name.startswith(stage)}
