"""The first version of the default recipe: the vertical's envelopes by band, and its fine spectrum."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from seisdisc.recipes.bands import TINY, BandPower, band_power
from seisdisc.recipes.modulation import SPECTRA, SpectrumFraming, modulation
from seisdisc.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class VerticalRecipe(SpectrumFraming, Recipe):
    name: str = "default"
    slice_edges: tuple[int, ...] = tuple((np.geomspace(14, 270, 41) - 14).round().astype(int).tolist())
    """In frames. Slices widen with time, so that a later S wave moves along them but keeps its shape."""
    range_decades: float = 5.0
    snr_decades: tuple[float, float] = (-1.0, 3.0)

    @property
    def grid_names(self) -> tuple[list[str], list[str]]:
        """The names of the values in each time slice, and of those in each frequency bin."""
        return [f"{kind}_{hz:.3g}hz" for kind in ("level", "snr") for hz in self.bands_hz[1:-1]], [*SPECTRA]

    @cached_property
    def grids(self) -> tuple[tuple[int, int], ...]:
        in_slice, in_bin = self.grid_names
        return (len(self.slice_edges) - 1, len(in_slice)), (len(self.bins_hz), len(in_bin))

    @property
    def columns(self) -> list[str]:
        starts_s = self.delay_s + np.array(self.slice_edges[:-1]) * self.frame_samples / self.rate_hz
        in_slice, in_bin = self.grid_names
        envelopes = [f"{name}_{start_s:.5g}s" for start_s in starts_s.tolist() for name in in_slice]
        return envelopes + [f"{name}_{hz:.4g}hz" for hz in self.bins_hz.tolist() for name in in_bin]

    def features(self, windows: np.ndarray, power: BandPower | None = None) -> np.ndarray:
        power = power or band_power(windows, self)
        parts = time_frequency(power, self), modulation(power, self)
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)


def feature_vectors(windows: np.ndarray, recipe: Recipe, power: BandPower | None = None) -> np.ndarray:
    """Return the features of a stack of windows under any recipe."""
    return recipe.features(windows, power)


def sliced_power(power: BandPower, recipe: VerticalRecipe) -> np.ndarray:
    """Return the mean power as records by time slices by bands."""
    return _slice_means(recipe.slice_edges) @ power.window.mT + TINY


@lru_cache
def _slice_means(edges: tuple[int, ...]) -> np.ndarray:
    widths = np.diff(edges)
    return np.diag(1 / widths).repeat(widths, axis=1).astype(np.float32)


def time_frequency(power: BandPower, recipe: VerticalRecipe) -> np.ndarray:
    """For each time slice, every band's log power against the record's peak, then against its noise.

    The first half carries the spectrum's shape; the second is free of site and instrument, and tells
    the network where the first is only noise.
    """
    level = np.log10(sliced_power(power, recipe))
    peak = level.max(axis=(1, 2), keepdims=True)
    floor = peak - recipe.range_decades
    level = np.maximum(level, floor)
    noise = np.maximum(np.log10(power.noise + TINY)[:, None, :], floor)
    return np.concatenate([level - peak, np.clip(level - noise, *recipe.snr_decades)], axis=2)
