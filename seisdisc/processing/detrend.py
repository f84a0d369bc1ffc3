"""Removing a window's linear trend."""

import numpy as np


def detrend(windows: np.ndarray) -> np.ndarray:
    """Subtract the least-squares line from each row.

    >>> detrend(np.array([[1.0, 5.0, 3.0]])).tolist()
    [[-1.0, 2.0, -1.0]]
    """
    time = np.arange(windows.shape[1]) - (windows.shape[1] - 1) / 2
    line, precision = np.stack([np.ones(len(time)), time]), np.result_type(windows, np.float32)
    fit = windows @ line.T / (line * line).sum(axis=1)
    return windows - fit.astype(precision) @ line.astype(precision)
