"""The measurements that an analyst trusts: the P/S ratio, scallops in the spectrum, and Rg."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.core.travel_times import S_LAG_OVER_TRAVEL, p_travel_s
from seisdisc.processing.framing import FRAME_SAMPLES
from seisdisc.recipes.bands import BandPower
from seisdisc.recipes.modulation import SPECTRA, modulation
from seisdisc.recipes.phases import (
    REGIONAL_KM,
    regional_windows_s,
    window_power,
)
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.vectors import VerticalRecipe

RATIO_BANDS_HZ = ((1, 2), (2, 4), (4, 6), (6, 8), (8, 12), (12, 16))
RATIO_HZ = (4, 16)
HIGHEST_RG_HZ = 2.2
LOCAL_WINDOWS = {"P": (0.0, 0.6), "S": (0.9, 1.5), "Rg": (1.15, 3.5)}
"""In multiples of S minus P. That of Rg holds speeds from about 3.2 km/s, as in hard rock, to 1.7."""
NEAREST_KM = 30.0
"""Nearer than this, the unknown depth delays S as much as the distance does."""
SHORTEST_LAG_S = 1.0
SCALLOP_SPACINGS_HZ = 1 / np.linspace(1 / 8, 1 / 0.8, 96)
FEWEST_CLEAR_BANDS = 3
"""Scallops are measured if P or S stands above the noise in so many bands."""

DESCRIPTIONS = {
    "ps_ratio": "log10 of P over S amplitude at 4 to 16 Hz. Explosions make little S, so theirs is high.",
    "scallop_hz": "The spacing of the spectrum's scallops: the inverse of a delay between shots.",
    "scallop_strength": "The amplitude of those scallops in dB. Ripple-fired blasts have strong ones.",
    "rg_ratio": "log10 of Rg amplitude below 2 Hz over that of S above. Shallow sources have a high one.",
}
COLUMNS = (*DESCRIPTIONS, *(f"ps_ratio_{low}_{high}_hz" for low, high in RATIO_BANDS_HZ))
LOCAL_RANGES = {
    "ps_ratio": {EARTHQUAKE: (-0.63, 0.09), EXPLOSION: (-0.35, 0.12)},
    "scallop_strength": {EARTHQUAKE: (0.64, 1.66), EXPLOSION: (1.01, 2.24)},
    "rg_ratio": {EARTHQUAKE: (-1.60, 0.09), EXPLOSION: (-0.86, 0.04)},
}
REGIONAL_RANGES = {
    "ps_ratio": {EARTHQUAKE: (-0.43, 0.11), EXPLOSION: (0.36, 0.98)},
    "scallop_strength": {EARTHQUAKE: (0.72, 1.59), EXPLOSION: (0.97, 1.93)},
}
"""As ``python -m benchmarks.regional ranges`` measures them. Each quarry has its own ``scallop_hz``."""


class Discriminants(NamedTuple):
    """One value a record, NaN where it cannot be measured. ``DESCRIPTIONS`` says what each means.

    ``ps_by_band`` is records by ``RATIO_BANDS_HZ``. ``windows_s`` holds the start and end of P, S and Rg,
    as records by two, in seconds after the onset.
    """

    ps_ratio: np.ndarray
    scallop_hz: np.ndarray
    scallop_strength: np.ndarray
    rg_ratio: np.ndarray
    ps_by_band: np.ndarray
    windows_s: dict[str, np.ndarray]

    def table(self) -> np.ndarray:
        """Return records by ``COLUMNS``."""
        return np.column_stack([*(getattr(self, name) for name in DESCRIPTIONS), self.ps_by_band])

    def cells(self) -> list[dict[str, Any]]:
        """Return each record's values as a ``StationResult`` holds them."""
        edges_s = np.nan_to_num(np.hstack(list(self.windows_s.values()))).round(2).tolist()
        return [
            {name: None if math.isnan(x) else x for name, x in zip(DESCRIPTIONS, row, strict=False)}
            | {"window_edges_s": tuple(edges)}
            for row, edges in zip(self.table().round(3).tolist(), edges_s, strict=True)
        ]


def measure_discriminants(
    power: BandPower,
    recipe: Recipe,
    distance_km: np.ndarray,
    s_lag_s: np.ndarray,
    features: np.ndarray | None = None,
) -> Discriminants:
    """Measure a stack of records. Pass the recipe's ``features`` if they are at hand, to save time.

    S is placed by its pick, ``s_lag_s`` after the onset, or else by the distance, or else by the envelope.
    """
    band_hz = np.array(recipe.bands_hz[1:-1])
    windows_s = phase_windows_s(power, recipe, distance_km, s_lag_s)
    p, s, rg = np.moveaxis(window_power(power, recipe, windows_s) - power.noise[:, None], 1, 0)
    ratios = log_ratio(p, s, power.noise, power.noise)
    groups = [(band_hz >= low) & (band_hz < high) for low, high in (RATIO_HZ, *RATIO_BANDS_HZ)]
    ratios = _mean_of_known(ratios, np.array(groups).T)
    low, high = band_hz < HIGHEST_RG_HZ, (band_hz >= HIGHEST_RG_HZ) & (band_hz < RATIO_HZ[1])
    rg_ratio = log_ratio(rg @ low, s @ high, power.noise @ low, power.noise @ high)
    is_clear = np.count_nonzero(np.fmax(p, s) > 2 * power.noise, axis=1) >= FEWEST_CLEAR_BANDS
    scallops = _scallops(power, recipe, features, is_clear)
    named = dict(zip(LOCAL_WINDOWS, np.moveaxis(windows_s, 1, 0), strict=True))
    return Discriminants(ratios[:, 0], *scallops, rg_ratio, ratios[:, 1:], named)


def usual_range(name: str, label: str, distance_km: float | None = None) -> tuple[float, float] | None:
    """Return the range of the middle 80% of a class's real records, or None if it has no usual range."""
    ranges = REGIONAL_RANGES if (distance_km or 0) >= REGIONAL_KM[0] else LOCAL_RANGES
    return ranges.get(name, {}).get(label)


def log_ratio(
    top: np.ndarray, bottom: np.ndarray, top_noise: np.ndarray, bottom_noise: np.ndarray
) -> np.ndarray:
    """Return log10 of the amplitude ratio of two signal powers, or NaN if either is below its noise."""
    clear = (top > top_noise) & (bottom > bottom_noise)
    return np.log10(np.where(clear, top, np.nan) / np.where(clear, bottom, np.nan)) / 2


def phase_windows_s(
    power: BandPower, recipe: Recipe, distance_km: np.ndarray, s_lag_s: np.ndarray
) -> np.ndarray:
    """Return records by P, S and Rg by start and end.

    At regional distances P is the stronger of Pn and Pg, S the stronger of Sn and Lg, and Rg is long gone.
    """
    by_distance_s = np.where(distance_km >= NEAREST_KM, S_LAG_OVER_TRAVEL * p_travel_s(distance_km), np.nan)
    lag_s = np.where(s_lag_s > 0, s_lag_s, by_distance_s)
    if (unknown := np.isnan(lag_s)).any():
        lag_s[unknown] = _s_lag_from_envelope(power.window[unknown], power.noise[unknown], recipe)
    windows_s = lag_s[:, None, None] * np.array(list(LOCAL_WINDOWS.values()))
    if (regional := distance_km >= REGIONAL_KM[0]).any():
        phases, high = regional_windows_s(distance_km), np.array(recipe.bands_hz[1:-1]) >= RATIO_HZ[0]
        for place, pair in enumerate((("Pn", "Pg"), ("Sn", "Lg"))):
            both = np.stack([phases[name] for name in pair], axis=1)
            first, second = (window_power(power, recipe, both) @ high).T
            windows_s[regional, place] = np.where((second > first)[:, None], both[:, 1], both[:, 0])[regional]
        windows_s[regional, 2] = np.nan
    return windows_s


def _s_lag_from_envelope(window: np.ndarray, noise: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Power is weighted by its lag, so that an S weaker than P still stands out from the coda of P."""
    band_hz, frame_s, width = np.array(recipe.bands_hz[1:-1]), FRAME_SAMPLES / recipe.rate_hz, 7
    above_rg = (band_hz > min(3, band_hz[-2])).astype(np.float32)
    running = (above_rg @ window - 2 * (noise @ above_rg)[:, None]).cumsum(axis=1, dtype=float)
    lag_s = recipe.delay_s + frame_s * (np.arange(window.shape[2] - width) + width / 2 + 1)
    peak_s = lag_s[((running[:, width:] - running[:, :-width]) * lag_s).argmax(axis=1)]
    return np.maximum(0.85 * peak_s, SHORTEST_LAG_S)  # S starts a little before its peak


def _mean_of_known(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    counts = (~np.isnan(values)).astype(float) @ groups
    return np.nan_to_num(values) @ groups / np.where(counts > 0, counts, np.nan)


def _scallops(
    power: BandPower, recipe: Recipe, features: np.ndarray | None, is_clear: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the spacing and the amplitude in dB of the sinusoid that best fits the log spectrum."""
    if not isinstance(recipe, VerticalRecipe):
        recipe = VerticalRecipe(rate_hz=recipe.rate_hz, delay_s=recipe.delay_s, bands_hz=recipe.bands_hz)
        features = None
    if features is None:
        spectra = modulation(power, recipe)
    else:
        spectra = features[:, -math.prod(recipe.grids[1]) :].reshape(-1, *recipe.grids[1])
    ripple_db = spectra[:, :, SPECTRA.index("scallops_all")] * np.float32(10 / np.log(10) / 2.5)
    # A bin counts by the number of frames in which it stood above the noise.
    frames = np.exp(spectra[:, :, SPECTRA.index("support")] + 2) - 1
    weights = frames / (frames + 2) * (recipe.bins_hz <= recipe.needed_hz)
    weights /= np.where(is_clear, weights.sum(axis=1) + 1e-6, np.nan)[:, None]
    ripple_db = weights * (ripple_db - (weights * ripple_db).sum(axis=1, keepdims=True))
    amplitudes = 2 * np.abs((ripple_db @ _sinusoids(recipe)).view(np.complex64))
    # A best fit at either end of the search is no peak, and so gives no spacing.
    best = amplitudes.argmax(axis=1)
    is_peak = (best > 0) & (best < len(SCALLOP_SPACINGS_HZ) - 1)
    return np.where(is_peak, SCALLOP_SPACINGS_HZ[best], np.nan), amplitudes.max(axis=1)


@lru_cache
def _sinusoids(recipe: VerticalRecipe) -> np.ndarray:
    turns = recipe.bins_hz[:, None] / SCALLOP_SPACINGS_HZ
    return np.exp(2j * np.pi * turns).astype(np.complex64).view(np.float32)
