"""Akaike's criterion for the moment at which a signal's power changes (Maeda's form)."""

import numpy as np


def aic_split(power: np.ndarray, first: int, stop: int) -> int:
    """Return the index from ``first`` up to ``stop`` that best splits ``power`` into two steady parts.

    ``power`` must not be all zero, and ``first`` and ``stop`` must leave a value on either side.

    >>> aic_split(np.repeat([1.0, 50.0], [30, 20]), 2, 48)
    30
    """
    sums, before = np.cumsum(power), np.arange(first, stop)
    after, floor = len(power) - before, 1e-12 * sums[-1] / len(power)
    early = sums[before - 1]
    criterion = before * np.log(early / before + floor) + after * np.log((sums[-1] - early) / after + floor)
    return first + int(criterion.argmin())
