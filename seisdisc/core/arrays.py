"""The two steps of a convolution layer that NumPy is slow at, unless they are written in this way."""

import numpy as np


def rectified(values: np.ndarray) -> np.ndarray:
    """Set negative values to zero, in place. An array of zeros is three times as fast as the number."""
    return np.maximum(values, np.zeros(values.shape[1:], values.dtype), out=values)


def unfolded(values: np.ndarray, width: int, stride: int) -> np.ndarray:
    """Copy stretches of ``width`` values from the last axis, each ``stride`` after the one before.

    A product of matrices with the result is a convolution.

    >>> unfolded(np.arange(7), 3, 2).tolist()
    [[0, 1, 2], [2, 3, 4], [4, 5, 6]]
    """
    values = np.ascontiguousarray(values)
    shape = (*values.shape[:-1], (values.shape[-1] - width) // stride + 1, width)
    strides = (*values.strides[:-1], stride * values.itemsize, values.itemsize)
    return np.ndarray(shape, values.dtype, values, 0, strides).copy()
