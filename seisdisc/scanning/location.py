"""Locating an event in a simple crust."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from seisdisc.core.record import KM_PER_DEGREE
from seisdisc.core.travel_times import p_travel_s

Places = Mapping[str, tuple[float, float]]
"""Each station's latitude and longitude."""

EARTH_KM = np.degrees(KM_PER_DEGREE)
REACH_KM = 400.0  # from an event's near stations, within which others can belong to it
USUAL_DEPTH_KM, DEPTH_SPREAD_KM = 7.0, 12.0  # which settle the depth where the picks do not
SPEED_ERROR = 0.05  # by which a region's crust is faster or slower than ours
S_ERROR = 3.0  # times that of an equally late P: S is less sharp, and soft ground delays it more
FAR_KM, FAR_ERROR_S_PER_KM = 100.0, 0.03  # Past the nearest station by so much, a pick may be Pn or Pg.
MOST_STEPS = 12
_SAME_AND_FARTHER_KM, _IDENTITY = np.array([[0.0], [1.0]]), np.eye(5)


class LocalMap:
    """The stations within reach of one, nearest first, at ``points`` east + i north of it in km."""

    def __init__(self, centre: str, places: Places) -> None:
        latitudes, longitudes = np.radians(list(places.values())).T
        ups = np.transpose(
            [*(np.cos(latitudes) * [np.cos(longitudes), np.sin(longitudes)]), np.sin(latitudes)]
        )
        names = list(places)
        place = names.index(centre)
        east = np.array([-np.sin(longitudes[place]), np.cos(longitudes[place]), 0])
        self._up, self._axes = ups[place], east + 1j * np.cross(ups[place], east)
        distances_km = EARTH_KM * np.linalg.norm(ups - self._up, axis=1)
        near = sorted(
            np.flatnonzero(distances_km <= REACH_KM), key=lambda n: (n != place, distances_km[n], names[n])
        )
        self.rows = {names[index]: row for row, index in enumerate(near)}
        self.points = (EARTH_KM * ups[near] @ self._axes).astype(np.complex64)

    def degrees(self, point: complex) -> tuple[float, float]:
        """Return a point's latitude and longitude."""
        across = (point * self._axes.conj()).real / EARTH_KM
        x, y, z = across + self._up * np.sqrt(max(1 - across @ across, 0))
        return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))


class Hypocentre(NamedTuple):
    """A source on a local map. Waves take ``slowness`` times as long as in our crust.

    The errors are standard errors, that of the epicentre in its worst direction.
    """

    time: float
    point: complex
    depth_km: float
    slowness: float = 1.0
    error_km: float = np.inf
    depth_error_km: float = np.inf

    def travel_s(self, stations: np.ndarray) -> np.ndarray:
        """Return the travel time of P to each station."""
        return self.slowness * p_travel_s(np.abs(stations - self.point), self.depth_km)


def time_error_s(travel_s: np.ndarray) -> np.ndarray:
    """Return the usual residual of a pick, most of which is the real crust's departure from ours."""
    return 0.08 + 0.075 * np.sqrt(travel_s)


def locate(
    start: Hypocentre, stations: np.ndarray, factors: np.ndarray, times: np.ndarray, weights: np.ndarray
) -> Hypocentre:
    """Return the source that fits the picks best, by least squares in which outliers count little.

    Each pick has its station's point, its travel time as a factor of P's, its time and a weight.
    """
    east, north, depth_km, origin_s, slowness = start.point.real, start.point.imag, start.depth_km, 0.0, 1.0
    times_s, phase_errors = times - start.time, np.where(factors > 1, S_ERROR, 1)
    slopes = np.ones((5, len(times)))  # of the times, by east, north, depth, origin time and slowness
    for step in range(MOST_STEPS):
        slopes[0], slopes[1], slopes[2] = east - stations.real, north - stations.imag, depth_km + 0.1
        paths_km = np.hypot(np.hypot(slopes[0], slopes[1]), slopes[2])
        nearest_km = min(paths_km.tolist())
        slopes[4], farther_s = factors * p_travel_s(paths_km + _SAME_AND_FARTHER_KM)
        slopes[:3] *= (farther_s - slopes[4]) / paths_km
        residuals_s = times_s - origin_s - slowness * slopes[4]
        errors_s = time_error_s(slopes[4]) * phase_errors
        errors_s += FAR_ERROR_S_PER_KM * np.maximum(paths_km - (nearest_km + FAR_KM), 0)
        weighted = slopes * (weights / (errors_s**2 + (residuals_s / (2 if step else 6)) ** 2))
        # The first two spreads hold a step to the size of the network, and pull it nowhere.
        reach_km = 2 * nearest_km + 10
        damping = np.array([reach_km, reach_km, max(DEPTH_SPREAD_KM, depth_km), np.inf, SPEED_ERROR]) ** -2
        to_usual = damping * (0, 0, USUAL_DEPTH_KM - depth_km, 0, 1 - slowness)
        covariance = np.linalg.inv(weighted @ slopes.T + _IDENTITY * damping)
        to_east, to_north, deeper, later, slower = (covariance @ (weighted @ residuals_s + to_usual)).tolist()
        east, north, origin_s, slowness = (
            east + to_east,
            north + to_north,
            origin_s + later,
            slowness + slower,
        )
        depth_km = max(depth_km + deeper, depth_km / 3)
        if step and max(abs(to_east), abs(to_north)) < 0.3:
            break
    error_km, depth_error_km = np.sqrt([np.linalg.eigvalsh(covariance[:2, :2])[1], covariance[2, 2]]).tolist()
    return Hypocentre(
        start.time + origin_s, complex(east, north), depth_km, slowness, error_km, depth_error_km
    )
