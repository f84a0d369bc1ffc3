"""When and where each class occurs, as log odds of an explosion where both classes are as common."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from seisdisc.core.origin import Origin
from seisdisc.core.record import SECONDS_PER_DAY
from seisdisc.history.past import History
from seisdisc.history.places import Places, best_width_km, sample_weight

BINS = 96  # Quarters of an hour.
WIDTHS_H = (2.0, 1.0, 0.5, 0.25)
SUMMER_SHIFTS_H = (0, 1, -1)  # No daylight saving, and that of each hemisphere.
SUMMER_DAYS = (70, 307)
SATURDAY = 5


@dataclass(frozen=True)
class Smoothing:
    """How the past events are smoothed. ``longitude`` sets the local time of those with no location."""

    width_h: float
    summer_shift_h: int
    width_km: float
    longitude: float


class TimeAndPlace:
    """A history's counts by time and place, from which each new event's evidence is read."""

    def __init__(self, history: History, smoothing: Smoothing) -> None:
        self._smoothing, self._places = smoothing, Places(history, smoothing.width_km)
        self._is_dated, self._has_places = ~np.isnan(history.time), not np.isnan(history.longitude).all()
        bins = _past_bins(history, smoothing.longitude, smoothing.summer_shift_h)
        self._bins = bins + 7 * BINS * history.is_explosion
        self._counts = self._counted(np.arange(len(history)))

    def log_odds(self, origin: Origin, left_out: list[int]) -> tuple[float, float]:
        """Return the evidence of the origin's time and of its place, without the events at ``left_out``."""
        smoothing = self._smoothing
        place = self._places.log_odds(origin.place, origin.time, left_out) if origin.place else 0.0
        if place is None or origin.time is None:
            return 0.0, place or 0.0
        is_placed = origin.place and self._has_places
        longitude = origin.longitude if is_placed else smoothing.longitude
        week_bin = int(week_bins(origin.time, longitude or 0.0, smoothing.summer_shift_h))
        return _time_evidence(week_bin, self._counts - self._counted(left_out), smoothing.width_h), place

    def _counted(self, numbers: np.ndarray | list[int]) -> np.ndarray:
        """Count these events by class, day of the week and time of day."""
        bins = self._bins[numbers][self._is_dated[numbers]]
        return np.bincount(bins, minlength=2 * 7 * BINS).reshape(2, 7, BINS)


def _time_evidence(week_bin: int, counts: np.ndarray, width_h: float) -> float:
    earthquakes, explosions = counts
    day, quarter = divmod(week_bin, BINS)
    is_idle = idle_days(explosions.sum(1))
    hours, days = _densities(explosions, width_h, is_idle)
    # Earthquakes happen at all times. They may crowd into working hours, where some are missed blasts,
    # but anything sharper is a swarm that will not come again at that hour.
    usual_hours, usual_days = _densities(earthquakes, WIDTHS_H[0], is_idle)
    usual = np.clip(usual_hours[quarter], 1, 2.4) * np.clip(usual_days[day], 1, 1.4)
    weight = sample_weight(earthquakes.sum(), explosions.sum())
    return float(weight * math.log(hours[quarter] * days[day] / usual))


def choose_smoothing(history: History) -> Smoothing:
    """Choose the widths, and the daylight saving, that best predict each past event from the others."""
    blasts = history.select(history.is_explosion & ~np.isnan(history.time))
    longitudes = history.longitude[~np.isnan(history.longitude)]
    # Where nothing is located, the blasts' mean time of day is taken for noon.
    angles = np.radians(longitudes) if len(longitudes) else np.pi - 2 * np.pi * blasts.time / SECONDS_PER_DAY
    longitude = math.degrees(math.atan2(np.sin(angles).sum(), np.cos(angles).sum()))

    def likelihood(choice: tuple[float, int]) -> float:
        counts = np.bincount(_past_bins(blasts, longitude, choice[1]) % BINS, minlength=BINS)
        kernel = _hour_kernel(choice[0])
        return float(counts @ np.log(np.maximum(kernel @ counts - kernel[0, 0], 0) + 2)) - abs(choice[1])

    width_h, summer_shift_h = max(product(WIDTHS_H, SUMMER_SHIFTS_H), key=likelihood)
    return Smoothing(width_h, summer_shift_h, best_width_km(history), longitude)


def idle_days(blasts: np.ndarray) -> np.ndarray:
    """Return which days of the week are the weekend, given the count of blasts on each, from Monday.

    It is Saturday and Sunday, unless another two days in a row have clearly fewer.

    >>> np.flatnonzero(idle_days(np.array([9, 12, 10, 11, 0, 1, 8]))).tolist()
    [4, 5]
    """
    pairs = blasts + np.roll(blasts, -1)
    first = int(pairs.argmin())
    is_clear = pairs[SATURDAY] - pairs[first] > 2 * math.sqrt(pairs[SATURDAY] + pairs[first])
    return (np.arange(7) - (first if is_clear else SATURDAY)) % 7 < 2


def _densities(counts: np.ndarray, width_h: float, is_idle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how much commoner than average each time of day is, and each weekday. Neither is ever 0."""
    total, days = counts.sum(), counts.sum(1)
    # It takes some hundred events to tell one working day from another.
    usual = np.where(is_idle, days[is_idle].mean(), days[~is_idle].mean())
    days = (total * days + 100 * usual) / (total + 100)
    return (_hour_kernel(width_h) @ counts.sum(0) + 2) / (total + 2), (7 * days + 7) / (total + 7)


@cache
def _hour_kernel(width_h: float) -> np.ndarray:
    apart_h = ((np.arange(BINS) - np.arange(BINS)[:, None] + BINS / 2) % BINS - BINS / 2) * 24 / BINS
    kernel = np.exp(-0.5 * (apart_h / width_h) ** 2)
    return kernel / kernel.mean()


def _past_bins(history: History, longitude: float, summer_shift_h: int) -> np.ndarray:
    longitudes = np.nan_to_num(history.longitude, nan=longitude)
    return week_bins(np.nan_to_num(history.time), longitudes, summer_shift_h)


def week_bins(time: ArrayLike, longitude: ArrayLike, summer_shift_h: int = 0) -> np.ndarray:
    """Return the quarter of an hour since Monday began, in local solar time.

    >>> divmod(int(week_bins(20 * 3600, -120)), BINS)  # 1970 began on a Thursday.
    (3, 48)
    """
    days = np.divide(time, SECONDS_PER_DAY)
    is_summer = (days % 365.2425 > SUMMER_DAYS[0]) & (days % 365.2425 < SUMMER_DAYS[1])
    days = days + (np.add(longitude, 180) % 360 - 180) / 360 + is_summer * summer_shift_h / 24
    return np.floor((days + 3) * BINS).astype(int) % (7 * BINS)
