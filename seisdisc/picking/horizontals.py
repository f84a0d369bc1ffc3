"""S shakes the horizontals more than P does, so they tell the two apart and give the S onset."""

import math

import numpy as np

from seisdisc.core.record import Record
from seisdisc.picking.aic import aic_split

READINGS_HZ = 50  # Two readings make a step of the power series.
HALF_SECOND = 12  # steps
LATEST_S = 60.0  # after P, at an unknown distance
S_RISE = 4.0  # in the horizontals' power, from the second before S to the second after
S_OVER_VERTICAL = 1.5  # The horizontals' power over the vertical's is less for nine P onsets in ten.


def looks_like_s(record: Record, onset_s: float) -> bool:
    """Return whether an arrival adds more power to the horizontals than a P wave would."""
    if not record.horizontals:
        return False
    around = record, onset_s - HALF_SECOND * _step_s(record), 2 * HALF_SECOND
    vertical, horizontal = (
        power[HALF_SECOND:].sum() - power[:HALF_SECOND].sum()
        for power in (_power(*around), _horizontal_power(*around))
    )
    return bool(horizontal > S_OVER_VERTICAL * abs(vertical))


def pick_s(
    record: Record, onset_s: float, distance_km: float | None = None, within_s: float = math.inf
) -> float | None:
    """Return the S onset where it is clear: the AIC minimum before the horizontals' largest shaking.

    >>> from dataclasses import replace
    >>> from seisdisc.core.record import Segment
    >>> samples = np.random.default_rng(0).normal(size=3000)
    >>> north = Record("HHN", 100.0, (Segment(0, samples * np.repeat([1, 10, 3], 1000)),))
    >>> pick_s(Record("HHZ", 100.0, (Segment(0, samples),), horizontals=(north,)), onset_s=5.0)
    10.0
    """
    if not record.horizontals:
        return None
    step_s, latest_s = _step_s(record), LATEST_S if distance_km is None else 15 + distance_km / 6
    steps = int(min(latest_s, within_s, record.duration_s - onset_s - step_s) / step_s)
    if steps < 4 * HALF_SECOND or onset_s < 0:
        return None
    horizontal = _horizontal_power(record, onset_s, steps)
    sums = horizontal.cumsum()
    stop = int((sums[HALF_SECOND + 3 :] - sums[3:-HALF_SECOND]).argmax()) + HALF_SECOND + 4
    first = stop // 4  # P's own rise must not be taken for S
    if not sums[stop - 1] > sums[first - 1]:
        return None
    step = first + aic_split(horizontal[first:stop], 3, stop - first - 2)
    width = min(2 * HALF_SECOND, step)
    s_power = horizontal[step : step + width].sum()
    if s_power < S_RISE * horizontal[step - width : step].sum():
        return None
    # A second event's P, or a P that grows slowly, also rises, but not mainly on the horizontals.
    vertical = _power(record, onset_s, step + width)
    s_vertical = vertical[step:].sum()
    has_turned = s_power * vertical[:step].sum() > S_OVER_VERTICAL * horizontal[:step].sum() * s_vertical
    if not (has_turned and s_power > 0.8 * s_vertical and step * step_s > (distance_km or 0) / 14):
        return None
    return round(onset_s + step * step_s, 3)


def _step_s(record: Record) -> float:
    return 2 * max(round(record.rate_hz / READINGS_HZ), 1) / record.rate_hz


def _horizontal_power(record: Record, first_s: float, steps: int) -> np.ndarray:
    """Return the horizontals' mean power. One with a gap here, or with another rate, is left out."""
    powers = [_power(each, first_s, steps) for each in record.horizontals if each.rate_hz == record.rate_hz]
    whole = [power for power in powers if power.sum() > 0]
    return sum(whole[1:], whole[0]) / len(whole) if whole else np.zeros(steps)


def _power(record: Record, first_s: float, steps: int) -> np.ndarray:
    """Return a channel's power in each step from a time of the vertical's, NaN in gaps.

    Second differences over one step pass about 6 to 19 Hz.
    """
    stride = max(round(record.rate_hz / READINGS_HZ), 1)
    first = round((first_s - record.offset_s) * record.rate_hz)
    readings = record.between(first - 4 * stride, first + 2 * steps * stride)[::stride]
    readings = readings[2:] - readings[:-2]
    readings = readings[2:] - readings[:-2]
    readings *= readings
    return readings[::2] + readings[1::2]
