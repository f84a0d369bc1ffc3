"""Removing isolated spikes: one to three samples that leave the trace and come straight back.

A real onset, however sharp, is followed by more shaking. A spike is not.
"""

from functools import cache

import numpy as np

WIDEST = 3
RATIO = 4.0  # How much higher a spike stands than the largest step between the samples around it.
REACH = 24  # How many samples on each side are "around it".
CALM = 5  # How many of those must be calm in any case.
BLOCK = 32
PASSES = 3  # Each pass takes one spike from a block.

_AROUND = np.arange(-REACH, REACH + 1)
_WITHIN_SPIKE = np.flatnonzero(np.abs(_AROUND) <= WIDEST)
_BESIDE_SPIKE = np.flatnonzero((np.abs(_AROUND) > WIDEST) & (np.abs(_AROUND) <= CALM))


def remove_spikes(stack: np.ndarray) -> list[int]:
    """Bridge the spikes of each row with straight lines, in place, and return how many each row had.

    Rows are NaN where they have no samples.

    >>> stack = np.sin(np.arange(200.0))[None]
    >>> stack[0, 70] = 50
    >>> remove_spikes(stack), bool(stack.max() <= 1)
    ([1], True)
    """
    counts, rows = [0] * len(stack), list(range(len(stack)))
    least_step = cache(lambda row: _least_step(stack[row]))  # as it was before any spike was bridged
    for _ in range(PASSES):
        bridged = [
            rows[place]
            for place, step, height in _suspect_steps(stack if len(rows) == len(stack) else stack[rows])
            if not height <= RATIO * (least := least_step(rows[place]))
            and _bridge_spike(stack[rows[place]], step, least)
        ]
        for row in bridged:
            counts[row] += 1
        if not (rows := sorted(set(bridged))):
            break
    return counts


def _suspect_steps(stack: np.ndarray) -> list[tuple[int, int, float]]:
    """Return each step that could be a spike's: its row, its place, and a bound on its height.

    The bound is NaN beside a gap or an end, where it does not hold.
    """
    length = stack.shape[1] - 1
    # Two blocks or more of NaN lie between the rows, so that all of them can be searched as one.
    width = (length // BLOCK + 4) * BLOCK
    padded = np.empty((len(stack), width), stack.dtype)
    padded[:, :BLOCK] = padded[:, BLOCK + length :] = np.nan
    np.subtract(stack[:, 1:], stack[:, :-1], out=padded[:, BLOCK : BLOCK + length])
    steps = np.abs(padded, out=padded).ravel()

    peaks = np.zeros(len(steps) // BLOCK + 4)
    np.fmax(np.fmax.reduceat(steps, np.arange(0, len(steps), BLOCK)), 0, out=peaks[2:-2])
    calmer = np.minimum(peaks[1:], peaks[:-1])  # A spike can straddle two blocks.
    (blocks,) = (peaks[2:-2] > 0.75 * RATIO * np.maximum(calmer[:-3], calmer[3:])).nonzero()
    places = BLOCK * blocks + np.fmax(steps.reshape(-1, BLOCK)[blocks], 0).argmax(axis=1)

    # In shaking, a step is not far larger than all but the few nearby that spikes can make.
    nearby = steps[places[:, None] + _AROUND]
    ordered = np.sort(np.fmax(nearby, 0))
    stands_out = nearby[:, REACH] > 0.75 * RATIO * ordered[:, -2 * (WIDEST + 1) - 1]
    # A spike is at most half as high as its steps together, unless it lies at an end of the samples.
    heights = nearby[:, _WITHIN_SPIKE].sum(axis=1) / 2
    stands_out &= ~(heights <= RATIO * nearby[:, _BESIDE_SPIKE].max(axis=1))
    found = zip(places[stands_out].tolist(), heights[stands_out].tolist(), strict=True)
    return [(*divmod(place - BLOCK, width), height) for place, height in found]


def _least_step(samples: np.ndarray) -> float:
    """One count: a quiet low-gain channel flickers by that much. Nothing, on a trace flat but for spikes."""
    steps = np.abs(samples[1:] - samples[:-1])
    moving = steps[steps > 0]
    return float(moving.min()) if len(moving) > 4 * WIDEST else 0.0


def _bridge_spike(samples: np.ndarray, step: int, least_step: float) -> bool:
    """Bridge the narrowest spike that holds the step from sample ``step`` to the next, if there is one."""
    low = max(step - REACH, 0)
    around, step = samples[low : step + REACH + 2], step - low
    if missing := np.isnan(around).nonzero()[0].tolist():
        low = max((place + 1 for place in missing if place < step), default=0)
        around, step = around[low : min((p for p in missing if p > step), default=None)], step - low
    if len(values := around.tolist()) <= REACH:
        return False
    steps = np.abs(around[1:] - around[:-1]).tolist()
    for width in range(1, WIDEST + 1):
        for first in range(max(step + 1 - width, 0), min(step + 1, len(values) - width) + 1):
            stop = first + width
            # At an end of the samples, the one neighbour stands for both.
            before, after = (
                values[first - 1 if first else stop],
                values[stop if stop < len(values) else first - 1],
            )
            inside, middle = values[first:stop], (before + after) / 2
            height = max(max(inside) - middle, middle - min(inside))
            earlier, later = steps[: max(first - 1, 0)], steps[stop:]
            if height <= RATIO * (beside := max(earlier[-CALM:] + later[:CALM])):
                continue
            # The largest step on either side. Another spike, a little way off, is forgiven at twice the bar.
            ordered = sorted(earlier + later)
            usual = max(least_step, min(ordered[-1], 2 * max(beside, ordered[-WIDEST - 2])))
            if height > RATIO * usual and abs(after - before) <= min((width + 1) * usual, height / 2):
                around[first:stop] = [
                    before + (after - before) * n / (width + 1) for n in range(1, width + 1)
                ]
                return True
    return False
