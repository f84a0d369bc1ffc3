"""Removing glitches: a few samples that leave the trace and come straight back, or a jump in its level.

A real pulse, however sharp its onset, dies away or is followed by more shaking. A glitch ends as abruptly
as it began.
"""

import math
from functools import cache

import numpy as np

WIDEST = 10  # samples. A longer glitch with a flat top is two jumps.
NARROW = 3  # samples: a spike. At a record's end, anything longer may be shaking that was cut off.
RATIO = 3.0  # How much larger a glitch's first and last steps are than any step around it.
REACH = 32  # How many samples on each side are "around it".
CALM = 5  # How many of those must be calm in any case.
FORGIVEN = 4  # How many steps further off may belong to other glitches.
BLOCK = 32  # a power of two
PASSES = 3  # Each pass takes one glitch from a block.

_AROUND = np.arange(-REACH, REACH + 1)


def remove_spikes(stack: np.ndarray, spikes_only: bool = False) -> list[int]:
    """Take the glitches out of each row, in place, and return how many each row had.

    Rows are NaN where they have no samples. ``spikes_only`` leaves jumps and all but narrow glitches.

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
            if height > RATIO * (least := least_step(rows[place]))
            and _remove_glitch(stack[rows[place]], step, least, spikes_only)
        ]
        for row in bridged:
            counts[row] += 1
        if not (rows := sorted(set(bridged))):
            break
    return counts


def _suspect_steps(stack: np.ndarray) -> list[tuple[int, int, float]]:
    """Return each step that could be a glitch's: its row, its place and its size."""
    length = stack.shape[1] - 1
    # Two blocks or more of NaN lie between the rows, so that all of them can be searched as one.
    width = (length // BLOCK + 4) * BLOCK
    padded = np.empty((len(stack), width), stack.dtype)
    padded[:, :BLOCK] = padded[:, BLOCK + length :] = np.nan
    np.subtract(stack[:, 1:], stack[:, :-1], out=padded[:, BLOCK : BLOCK + length])
    steps = np.abs(padded, out=padded).ravel()

    peaks, largest = np.zeros(len(steps) // BLOCK + 4), steps
    while len(largest) > len(peaks) - 4:  # Halving is twice as fast as a maximum over each block.
        largest = np.fmax(largest[::2], largest[1::2])
    np.fmax(largest, 0, out=peaks[2:-2])
    calmer = np.minimum(peaks[1:], peaks[:-1])  # A spike can straddle two blocks.
    (blocks,) = (peaks[2:-2] > RATIO * np.maximum(calmer[:-3], calmer[3:])).nonzero()
    places = BLOCK * blocks + np.fmax(steps.reshape(-1, BLOCK)[blocks], 0).argmax(axis=1)

    # In shaking, a step is not far larger than all but the few nearby that glitches can make.
    around = steps[places[:, None] + _AROUND]
    usual = np.sort(np.fmax(around, 0))[:, -WIDEST - FORGIVEN - 2]
    # At an onset, it is not far larger than the steps that lie too far off to be the same glitch's.
    beyond = np.sort(around[:, abs(_AROUND) > WIDEST])
    bar = RATIO * np.minimum(beyond[:, -1], 2 * beyond[:, -FORGIVEN - 1])
    is_onset = around[:, REACH - WIDEST : REACH + WIDEST + 1].max(axis=1) <= bar  # False beside a gap.
    places = places[(steps[places] > RATIO * usual) & ~is_onset]
    found = zip(places.tolist(), steps[places].tolist(), strict=True)
    return [(*divmod(place - BLOCK, width), height) for place, height in found]


def _least_step(samples: np.ndarray) -> float:
    """One count: a quiet low-gain channel flickers by that much. Nothing, on a trace flat but for spikes."""
    steps = np.abs(samples[1:] - samples[:-1])
    moving = steps[steps > 0]
    return float(moving.min()) if len(moving) > 12 else 0.0


def _remove_glitch(samples: np.ndarray, step: int, least_step: float, spikes_only: bool) -> bool:
    """Remove the narrowest glitch that holds the step from sample ``step`` to the next, if there is one."""
    low = max(step - REACH, 0)
    around, step = samples[low : step + REACH + 2], step - low
    if math.isnan(around.sum()):
        gaps = np.flatnonzero(np.isnan(around))
        start, end = gaps[gaps < step].max(initial=-1) + 1, gaps[gaps > step].min(initial=len(around))
        around, step, low = around[start:end], step - start, low + start
    if len(steps := np.abs(around[1:] - around[:-1]).tolist()) < REACH:
        return False
    bar = RATIO * max(sorted(steps)[-WIDEST - FORGIVEN - 2], least_step)
    near = range(max(step - WIDEST, 0), min(step + WIDEST + 1, len(steps)))
    edges = [place for place in near if steps[place] > bar]
    spans = ((a, b) for a in edges for b in edges if a <= step <= b <= a + WIDEST)
    for first, last in sorted(spans, key=lambda span: span[1] - span[0]):
        earlier, later = steps[:first], steps[last + 1 :]
        if last - first > NARROW and (spikes_only or min(len(earlier), len(later)) < CALM):
            continue
        beside = max(earlier[-CALM:] + later[:CALM])
        if min(steps[first], steps[last]) <= RATIO * beside:
            continue
        ordered = sorted(earlier + later)
        # Another glitch, a little way off, is forgiven at twice the bar.
        usual = max(least_step, min(ordered[-1], 2 * max(beside, ordered[-FORGIVEN - 1])))
        if min(steps[first], steps[last]) <= RATIO * usual or _starts_shaking(earlier, later, steps[last]):
            continue
        before, jump = around[first], around[last + 1] - around[first]
        if abs(jump) > min((last - first + 1) * usual, min(steps[first], steps[last]) / 2):
            level = (around - before) / jump
            stays = (
                level[max(first - WIDEST, 0) : first + 1].max()
                < 0.5
                < level[last + 1 : last + 2 + WIDEST].min()
            )
            if not stays or (spikes_only and min(len(earlier), len(later)) > NARROW):
                continue  # Ground swings back.
            if any(len(side) >= CALM and not any(side) for side in (earlier[-CALM:], later[:CALM])):
                continue  # the edge of clipping or of a filled gap, which have their own flags
            _remove_jump(samples, low + first, low + last, jump)
        around[first : last + 2] = np.linspace(around[first], around[last + 1], last - first + 2)
        return True
    return False


def _remove_jump(samples: np.ndarray, first: int, last: int, jump: float) -> None:
    """Shift the shorter side of a jump, as far as the next gap."""
    gaps = np.flatnonzero(np.isnan(samples))
    start, end = gaps[gaps < first].max(initial=-1) + 1, gaps[gaps > first].min(initial=len(samples))
    if first - start < (end - start) // 2:
        samples[start : first + 1] += jump
    else:
        samples[last + 1 : end] -= jump


def _starts_shaking(earlier: list[float], later: list[float], last_step: float) -> bool:
    """Whether the trace is far livelier just after a pulse than before it, and not tiny beside the pulse."""
    after = max(later[:CALM], default=0)
    return after > RATIO * max(earlier, default=after) and after > last_step / RATIO**3
