"""When P, S and Rg reach a station in an average continental crust, and how strong they are in a record.

Times are seconds after the first P. Arrays hold one value a record, and NaN means unknown.
"""

import numpy as np

from seisdisc.core.travel_times import p_travel_s
from seisdisc.processing.framing import FRAME_SAMPLES
from seisdisc.recipes.bands import BandPower
from seisdisc.recipes.recipe import Recipe

REGIONAL_KM = (200.0, 2000.0)
"""From the first distance on, waves through the mantle (Pn, Sn) lead those in the crust (Pg, Lg)."""
LONG_ENOUGH_S, LEAST_CODA_S = 20.0, 2.0


def ends_before_s(held_s: float, s_lag_s: float) -> bool:
    """Whether a short record is known to end before S and some coda. Both times count from the onset.

    >>> ends_before_s(15, 8), ends_before_s(15, 14), ends_before_s(15, np.nan), ends_before_s(25, 30)
    (False, True, False, False)
    """
    return held_s < LONG_ENOUGH_S and held_s < s_lag_s + LEAST_CODA_S


def regional_windows_s(distance_km: np.ndarray) -> dict[str, np.ndarray]:
    """Return each regional phase's start and end, as records by two."""
    travel_s = p_travel_s(distance_km)

    def lag_s(speed_km_s: float) -> np.ndarray:
        return distance_km / speed_km_s - travel_s

    windows = {
        "Pn": (0 * travel_s, np.maximum(lag_s(6.2), 4)),
        "Pg": (np.maximum(lag_s(6.2), 1), lag_s(5.2) + 2),
        "P coda": (lag_s(5.2) + 2, 0.7 * travel_s),
        "Sn": (0.72 * travel_s, 0.95 * travel_s),
        "Lg": (lag_s(3.6), lag_s(3.0)),
        "Lg coda": (lag_s(3.0), lag_s(2.6)),
    }
    return {phase: np.stack(limits, axis=-1) for phase, limits in windows.items()}


def window_power(power: BandPower, recipe: Recipe, windows_s: np.ndarray) -> np.ndarray:
    """Return the mean power, noise included, as records by windows by bands.

    ``windows_s`` is records by windows by two. The power is NaN where the record holds under a third of one.
    """
    frame_s = FRAME_SAMPLES / recipe.rate_hz
    limits = ((windows_s - recipe.delay_s) / frame_s).astype(np.float32)
    start, end = limits[..., :1], limits[..., 1:]
    held = (power.stop - recipe.taper_samples // 2 - recipe.window_start) // FRAME_SAMPLES
    frames = np.arange(power.window.shape[2], dtype=np.float32)
    stop = np.minimum(end, held[:, None, None].astype(np.float32))
    overlap = np.maximum(np.minimum(stop, frames + 1) - np.maximum(start, frames), 0)
    covered = overlap.sum(axis=2, keepdims=True)
    return (
        overlap
        @ power.window.transpose(0, 2, 1)
        / np.where(covered > np.abs(end - start) / 3, covered, np.nan)
    )
