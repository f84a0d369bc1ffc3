"""Travel times of the first P in an average continental crust, and the distances that they imply."""

from typing import overload

import numpy as np

PG_KM_S = 6.0
PN_KM_S, PN_DELAY_S = 8.1, 6.5
MANTLE_P_KM_S, MANTLE_P_DELAY_S = 14.5, 130.0
S_LAG_OVER_TRAVEL = 0.75
"""S minus P over the travel time of P, since S is 1.75 times slower."""
DEEPEST_KM = 700.0
FARTHEST_KM = 800.0
"""How far away an event is looked for when its distance is unknown."""


@overload
def p_travel_s(distance_km: float, depth_km: float = 0.0) -> float: ...
@overload
def p_travel_s(distance_km: np.ndarray, depth_km: float = 0.0) -> np.ndarray: ...
def p_travel_s(distance_km: np.ndarray | float, depth_km: float = 0.0) -> np.ndarray | float:
    """Return the travel time of the first P: through the crust, just below it, or deep in the mantle.

    >>> float(p_travel_s(60.0)), float(p_travel_s(36.0, depth_km=48.0)), float(p_travel_s(405.0))
    (10.0, 10.0, 56.5)
    """
    path_km = np.sqrt(distance_km * distance_km + min(max(depth_km, 0.0), DEEPEST_KM) ** 2)
    in_mantle_s = np.minimum(path_km / PN_KM_S + PN_DELAY_S, path_km / MANTLE_P_KM_S + MANTLE_P_DELAY_S)
    return np.minimum(path_km / PG_KM_S, in_mantle_s)


def distance_from_travel_km(travel_s: float) -> float:
    """Return the distance that the first P from a shallow source covers in this time.

    >>> distance_from_travel_km(10.0), distance_from_travel_km(56.5)
    (60.0, 405.0)
    """
    return max(
        travel_s * PG_KM_S, (travel_s - PN_DELAY_S) * PN_KM_S, (travel_s - MANTLE_P_DELAY_S) * MANTLE_P_KM_S
    )


def p_travel_limits_s(distance_km: float | None) -> tuple[float, float]:
    """Return the shortest and longest time that P can take, with room for a poor location.

    The distance is to the epicentre, and a source in a slab adds up to 10 s.

    >>> [round(limit) for limit in p_travel_limits_s(40.0)]
    [3, 20]
    """
    nearest_km, farthest_km = (0.0, FARTHEST_KM) if distance_km is None else (distance_km, distance_km)
    soonest_s = min(nearest_km / 8.5, 60 + nearest_km / 15)
    slowest_s = min(farthest_km / 4, 10 + farthest_km / 7.5)  # through sediments, then as a slow Pn
    return soonest_s - 2, slowest_s + 10
