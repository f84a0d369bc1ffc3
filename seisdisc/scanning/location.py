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
    source, times_s = np.array([start.point.real, start.point.imag, start.depth_km, 0, 1]), times - start.time
    usual = np.array([0, 0, USUAL_DEPTH_KM, 0, 1])
    slopes = np.ones((5, len(times)))  # of the times, by east, north, depth, origin time and slowness
    for step in range(MOST_STEPS):
        slopes[0], slopes[1], slopes[2] = (
            source[0] - stations.real,
            source[1] - stations.imag,
            source[2] + 0.1,
        )
        paths_km = np.sqrt(np.square(slopes[:3]).sum(axis=0))
        slopes[4], farther_s = factors * p_travel_s(np.array([paths_km, paths_km + 1]))
        slopes[:3] *= (farther_s - slopes[4]) / paths_km
        residuals_s = times_s - source[3] - source[4] * slopes[4]
        errors_s = time_error_s(slopes[4]) * np.where(factors > 1, S_ERROR, 1)
        errors_s += FAR_ERROR_S_PER_KM * (paths_km - paths_km.min() - FAR_KM).clip(0)
        weighted = slopes * (weights / (errors_s**2 + (residuals_s / (2 if step else 6)) ** 2))
        # The first two terms hold a step to the size of the network, and pull it nowhere.
        spreads = np.array(
            [
                reach_km := 2 * paths_km.min() + 10,
                reach_km,
                max(DEPTH_SPREAD_KM, source[2]),
                np.inf,
                SPEED_ERROR,
            ]
        )
        usual[:2] = source[:2]
        covariance = np.linalg.inv(weighted @ slopes.T + np.diag(spreads**-2))
        change = covariance @ (weighted @ residuals_s + (usual - source) / spreads**2)
        source += change
        source[2] = max(source[2], (source[2] - change[2]) / 3)
        if step and abs(change[:2]).max() < 0.3:
            break
    east, north, depth_km, origin_s, slowness = source.tolist()
    error_km, depth_error_km = np.sqrt([np.linalg.eigvalsh(covariance[:2, :2])[1], covariance[2, 2]]).tolist()
    return Hypocentre(
        start.time + origin_s, complex(east, north), depth_km, slowness, error_km, depth_error_km
    )
