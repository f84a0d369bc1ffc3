"""The default recipe: version 2, and beside it a coarse spectrogram that keeps the slope of the spectrum.

Blasts are poor in high frequencies, but a sensor or a filter tilts a spectrum too. It tilts the noise alike,
so the noise's spectrum is given as well, and the network learns from every kind of sensor.
"""

from dataclasses import dataclass

import numpy as np

from seisdisc.recipes.bands import TINY
from seisdisc.recipes.components import ThreeComponentRecipe, band_groups


@dataclass(frozen=True, kw_only=True)
class SlopeRecipe(ThreeComponentRecipe):
    version: int = 3
    shortest_s: float = 10.0
    spikes_only: bool = False
    least_power: float = 1e-7
    slope_groups: int = 9
    noise_groups: int = 5
    microseism_groups: int = 1
    """The lowest groups do not count towards a record's peak."""

    @property
    def grid_names(self) -> tuple[list[str], list[str]]:
        in_slice, in_bin = super().grid_names
        band_hz = np.array(self.bands_hz[1:-1])
        parts = {"vertical": self.slope_groups, "horizontal": self.slope_groups, "noise": self.noise_groups}
        for name, groups in parts.items():
            in_slice += [f"{name}_{hz:.3g}hz" for hz in band_hz @ band_groups(len(band_hz), groups)]
        return in_slice, in_bin

    def _slopes(self, vertical: np.ndarray, horizontal: np.ndarray, noise: np.ndarray) -> list[np.ndarray]:
        """Return the root of each spectrogram's amplitude against its peak, and the noise's log spectrum."""
        per_hz = 1 / np.subtract(self.bands_hz[2:], self.bands_hz[:-2], dtype=np.float32)[:, None]
        density = np.stack([vertical, horizontal]) @ (per_hz * band_groups(len(per_hz), self.slope_groups))
        peak = density[..., self.microseism_groups :].max(axis=(2, 3), keepdims=True) + TINY
        roots = np.sqrt(np.sqrt(density / peak)).clip(max=1.5)
        level = np.log10(noise @ (per_hz * band_groups(len(per_hz), self.noise_groups)))
        level = (level - level[..., 1:-1].mean(axis=2, keepdims=True)).clip(-4, 4)
        return [*roots, level.repeat(vertical.shape[1], axis=1)]
