"""When and where each class occurs, as log odds of an explosion where both classes are as common."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from seisdisc.core.origin import Origin
from seisdisc.core.record import SECONDS_PER_DAY, points_km, squared_km
from seisdisc.history.past import History

BINS = 96  # Quarters of an hour.
WIDTHS_H = (2.0, 1.0, 0.5, 0.25)
WIDTHS_KM = (2.0, 1.0, 4.0, 0.5, 8.0)
SUMMER_SHIFTS_H = (0, 1, -1)  # No daylight saving, and that of each hemisphere.
SUMMER_DAYS = (70, 307)
NEARBY_KM = 40.0
REGION_KM = 500.0
FEW_EVENTS = 5
SCALE_WEIGHT = 0.6  # The two scales are far from independent.
EMPTY_PLACE = 0.02  # The density that each class has everywhere, in events.


@dataclass(frozen=True)
class Smoothing:
    """``longitude`` sets the local time of events that have no location."""

    width_h: float
    summer_shift_h: int
    width_km: float
    longitude: float


class TimeAndPlace:
    """A history, made ready to be asked about many events."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._points = points_km(history.latitude, history.longitude)
        self._bins: dict[Smoothing, np.ndarray] = {}

    def log_odds(self, origin: Origin, smoothing: Smoothing, left_out: list[int]) -> tuple[float, float]:
        """Return the evidence of the origin's time and of its place, without the events at ``left_out``."""
        classes = np.stack([~self._history.is_explosion, self._history.is_explosion])
        classes[:, left_out] = False
        located = classes & ~np.isnan(self._points[0])
        place, longitude = 0.0, smoothing.longitude
        if origin.latitude is not None and origin.longitude is not None and located.any():
            squares = squared_km(self._points, points_km(origin.latitude, origin.longitude))
            by_class = [squares[own] for own in located]
            if not any((own < REGION_KM**2).any() for own in by_class):  # The history is of another region.
                return 0.0, 0.0
            place, longitude = _place_evidence(by_class, smoothing.width_km), origin.longitude
        if origin.time is None:
            return 0.0, place
        if smoothing not in self._bins:
            self._bins[smoothing] = _past_bins(self._history, smoothing.longitude, smoothing.summer_shift_h)
        past_bins = [self._bins[smoothing][own] for own in classes & ~np.isnan(self._history.time)]
        own_bin = int(week_bins(origin.time, longitude, smoothing.summer_shift_h))
        return _time_evidence(own_bin, past_bins, smoothing.width_h), place


def _place_evidence(squares: list[np.ndarray], width_km: float) -> float:
    """``squares`` has the squared distances to the past earthquakes, and to the past explosions."""
    sizes = [len(own) for own in squares]
    if not (weight := _sample_weight(*sizes)):
        return 0.0
    log_odds = _place_log_odds([_density(own, width_km) for own in squares], sizes)
    most = math.log1p(2 * sum(np.count_nonzero(own < NEARBY_KM**2) for own in squares))
    return float(weight * np.clip(log_odds, -most, most))


def _time_evidence(own_bin: int, past_bins: list[np.ndarray], width_h: float) -> float:
    """``past_bins`` has the ``week_bins`` of the past earthquakes, and of the past explosions."""
    earthquakes, explosions = (np.bincount(own, minlength=7 * BINS).reshape(7, BINS) for own in past_bins)
    day, quarter = divmod(own_bin, BINS)
    hours, days = _densities(explosions, width_h)
    # Earthquakes happen at all times. They may crowd into working hours, where some are missed blasts,
    # but anything sharper is a swarm that will not come again at that hour.
    usual_hours, usual_days = _densities(earthquakes, WIDTHS_H[0])
    usual = np.clip(usual_hours[quarter], 1, 2.4) * np.clip(usual_days[day], 1, 1.4)
    return _sample_weight(*map(len, past_bins)) * math.log(hours[quarter] * days[day] / usual)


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
    return Smoothing(width_h, summer_shift_h, _best_width_km(history), longitude)


def _best_width_km(history: History) -> float:
    """Return the best width for a sample of events. Each one's own day is left out, because of swarms."""
    points = points_km(history.latitude, history.longitude)
    is_located = ~np.isnan(points[0])
    classes = [np.flatnonzero(is_located & own) for own in (~history.is_explosion, history.is_explosion)]
    if min(map(len, classes)) < 2 * FEW_EVENTS:
        return WIDTHS_KM[0]
    losses = np.zeros(len(WIDTHS_KM))
    for sign, members in zip((1, -1), classes, strict=True):
        tried, sums = members[:: len(members) // 200 + 1], []
        for own in classes:
            others = own[:: len(own) // 4000 + 1]
            squares = squared_km(points[:, None, others], points[:, tried, None])
            same_day = np.abs(history.time[others] - history.time[tried, None]) < SECONDS_PER_DAY
            squares[same_day | (others == tried[:, None])] = np.inf
            densities = np.stack([_density(squares, km) for km in WIDTHS_KM], axis=1)
            sums.append(densities * len(own) / len(others))
        losses += np.logaddexp(0, sign * _place_log_odds(sums, list(map(len, classes)))).mean(axis=1)
    return WIDTHS_KM[losses.argmin()]


def _sample_weight(earthquakes: int, explosions: int) -> float:
    """Return the evidence's weight: 0 where a class is missing, a half at ``FEW_EVENTS``, and up to 1."""
    return 1 - 1 / (1 + (min(earthquakes, explosions) / FEW_EVENTS) ** 2)


def _density(squares: np.ndarray, width_km: float) -> np.ndarray:
    """Count events at two scales, a quarry's and a district's, with the heavy tails of location errors."""
    return np.array([np.square(1 / (1 + squares / km**2)).sum(-1) for km in (width_km, 8 * width_km)])


def _place_log_odds(sums: list[np.ndarray], sizes: list[int]) -> np.ndarray:
    """Weight the classes to equal size, so that their shares in the history do not act as a prior."""
    weight = math.sqrt(sizes[0] / sizes[1])
    return SCALE_WEIGHT * np.log((sums[1] * weight + EMPTY_PLACE) / (sums[0] / weight + EMPTY_PLACE)).sum(0)


def _densities(counts: np.ndarray, width_h: float) -> tuple[np.ndarray, np.ndarray]:
    """Return how much commoner than average each time of day is, and each weekday. Neither is ever 0."""
    total, days = counts.sum(), counts.sum(1)
    # It takes some hundred events to tell one working day from another.
    days = (total * days + 100 * np.repeat([days[:5].mean(), days[5:].mean()], [5, 2])) / (total + 100)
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
