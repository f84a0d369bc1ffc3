"""Changing the sampling rate without colouring the spectrum."""

import numpy as np


def resample(samples: np.ndarray, rate_hz: float, new_rate_hz: float) -> np.ndarray:
    """Resample one run of samples, or each row of a stack. A row may start and end in NaN, which it keeps.

    The pass band is flat to 91% of the lower Nyquist frequency, and the first sample keeps its time.
    The line through a row's end points is taken out and put back, so that an offset does not ring there.

    >>> resample(np.array([np.nan, 1.0, 2.0, 3.0]), 1, 2)
    array([nan, nan, 1. , 1.5, 2. , 2.5, 3. , 3.5])
    """
    if rate_hz == new_rate_hz:
        return samples
    import soxr

    stack, step = np.atleast_2d(samples), rate_hz / new_rate_hz
    missing, rows = np.isnan(stack), np.arange(len(stack))
    first, last = missing.argmin(axis=1), stack.shape[1] - 1 - missing[:, ::-1].argmin(axis=1)
    slope = (stack[rows, last] - stack[rows, first]) / np.maximum(last - first, 1)
    precision = np.result_type(stack, np.float32)
    start, slope = (term.astype(precision)[:, None] for term in (stack[rows, first] - slope * first, slope))
    level = stack - (start + slope * np.arange(stack.shape[1], dtype=precision))
    level[missing] = 0
    scale = np.abs(level).max(axis=1, keepdims=True).clip(np.finfo(precision).tiny)
    scaled = (level / scale).astype(np.float32, copy=False)
    resampled = scale * soxr.resample(scaled.T, rate_hz, new_rate_hz).T
    resampled += start + step * slope * np.arange(resampled.shape[1], dtype=precision)
    for row, low, high in zip(resampled, first.tolist(), last.tolist(), strict=True):
        row[: round(low / step)] = row[int((high + 1) / step + 0.5) :] = np.nan
    return resampled if samples.ndim > 1 else resampled[0]
