"""Version 2 of the default recipe: envelopes and fine spectrum of up to three components, and distance.

It is blind to the tilt of the spectrum, so displacement, velocity and acceleration give the same features.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from seisdisc.processing.framing import USABLE_SHARE_OF_RATE
from seisdisc.recipes.bands import TINY, BandPower, band_power
from seisdisc.recipes.modulation import SPECTRA, modulation
from seisdisc.recipes.quality import signal_to_noise
from seisdisc.recipes.vectors import VerticalRecipe, sliced_power

TIME_MARKS = ("horizontal_share", "no_noise", "ended", "after_s", "at_s")
SPECTRUM_MARKS = ("scallops_horizontal_excess", "horizontal_share")
SUPPORT = SPECTRA.index("support")


@dataclass(frozen=True, kw_only=True)
class ThreeComponentRecipe(VerticalRecipe):
    version: int = 2
    range_decades: float = 3.0
    spectrum_frame: float = 0.8
    spectrum_hop: float = 0.4
    trend_bins: int = 7
    band_groups: int = 4
    """Values that change slowly from band to band are averaged in so many groups."""
    horizontal_weight: float = 1.5
    """Of the two horizontals together, against 1 for the vertical."""
    least_horizontal_snr: float = 1.4
    """Horizontals that show nothing but noise are left out."""
    s_lag_km_per_s: float = 8.3
    usual_depth_km: float = 5.0
    components = 3
    removes_tilt = True

    @classmethod
    def at_rate(cls, rate_hz: float, delay_s: float) -> Self:
        """Add an octave of bands where the rate holds it. A record of a lower rate has only noise there."""
        recipe = super().at_rate(rate_hz, delay_s)
        top_hz = recipe.bands_hz[-1]
        steps = [step for step in (1.25, 1.6, 2) if step * top_hz <= USABLE_SHARE_OF_RATE * rate_hz]
        bands_hz = (*recipe.bands_hz, *(round(step * top_hz, 4) for step in steps))
        return replace(recipe, bands_hz=bands_hz, spectrum_bins=round(64 * max(steps, default=1)))

    @property
    def grid_names(self) -> tuple[list[str], list[str]]:
        bands = [f"level_{hz:.3g}hz" for hz in self.bands_hz[1:-1]]
        centres_hz = np.array(self.bands_hz[1:-1]) @ band_groups(len(bands), self.band_groups)
        groups = [f"{kind}_{hz:.3g}hz" for kind in ("snr", "horizontal_excess") for hz in centres_hz]
        return [*bands, *groups, *TIME_MARKS], [*SPECTRA, *SPECTRUM_MARKS]

    def features(self, windows: np.ndarray, power: BandPower | None = None) -> np.ndarray:
        return self.station_features(windows[:, None], np.full(len(windows), np.nan), power)

    def station_features(
        self, windows: np.ndarray, distance_km: np.ndarray, power: BandPower | None = None
    ) -> np.ndarray:
        """Each value is a weighted mean of the vertical's and the horizontals'.

        The horizontals count by their summed power, which no rotation changes, and only where they rise
        above their noise. How they differ from the vertical is given too: P is mostly vertical, S is not.
        """
        power = power or band_power(windows[:, 0], self)
        sliced, noise = self._sliced(power)
        level, snr = self._envelopes(sliced, noise)
        spectrum = np.zeros((len(windows), *self.grids[1]), np.float32)
        spectrum[:, :, : len(SPECTRA)] = modulation(power, self)
        excess, shares = np.zeros_like(level), np.zeros((*level.shape[:2], 1), np.float32)
        held, h_sliced = ~np.isnan(windows[:, 1:, self.window_start]), np.zeros_like(level)
        if (rows := held.any(axis=1)).any():
            horizontals = windows[:, 1:] if held.all() else windows[rows, 1:]
            horizontals[~held[rows]] = 0
            summed = band_power(horizontals, self)
            is_live = (signal_to_noise(summed) >= self.least_horizontal_snr)[:, None, None]
            h_power, h_noise = self._sliced(summed)
            h_level, h_snr = self._envelopes(h_power, h_noise)
            h_sliced[rows], share = (
                is_live * h_power,
                is_live * self._share(_clarity(snr[rows]), _clarity(h_snr)),
            )
            excess[rows], shares[rows] = share * (h_level - level[rows]), share.mean(axis=2, keepdims=True)
            snr[rows] += share * (h_snr - snr[rows])
            joined = self._joined(spectrum[rows, :, : len(SPECTRA)], modulation(summed, self))
            spectrum[rows] = np.where(is_live, joined, spectrum[rows])
        groups, marks = band_groups(level.shape[2], self.band_groups), self._time_marks(power, distance_km)
        by_slice = [level + excess, snr @ groups, excess @ groups, shares, marks]
        envelopes = np.concatenate(by_slice + self._slopes(sliced, h_sliced, noise), axis=2)
        return np.hstack([part.reshape(len(part), -1) for part in (envelopes, spectrum)], dtype=np.float32)

    def _slopes(self, vertical: np.ndarray, horizontal: np.ndarray, noise: np.ndarray) -> list[np.ndarray]:
        """Return the values in each time slice that keep the slope of the spectrum. This version has none."""
        return []

    def _sliced(self, power: BandPower) -> tuple[np.ndarray, np.ndarray]:
        """Return the power as records by time slices by bands, and the noise as one such slice."""
        sliced = sliced_power(power, self)
        floor = self.least_power * sliced.mean(axis=1, keepdims=True).max(axis=2, keepdims=True)
        return sliced + floor, power.noise[:, None] + TINY + floor

    def _envelopes(self, sliced: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return log power against each band's own mean and against its noise.

        Both are ratios within one band, which no site or sensor changes.
        """
        level = np.log(sliced) / math.log(10)  # Several times as fast as ``np.log10``.
        snr = (level - np.log10(noise)).clip(*self.snr_decades)
        return (level - np.log10(sliced.mean(axis=1, keepdims=True))).clip(-self.range_decades), snr

    def _share(self, vertical: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
        return self.horizontal_weight * horizontal / (vertical + self.horizontal_weight * horizontal)

    def _joined(self, vertical: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
        """Scallops that the source made are the same on all components, and those of the site are not."""
        z_frames, h_frames = (np.exp(part[:, :, SUPPORT, None] + 2) - 1 for part in (vertical, horizontal))
        share = self._share(z_frames + 0.2, h_frames + 0.02)
        excess = share * (horizontal - vertical)
        joined = np.concatenate([vertical + excess, excess[:, :, :1], share], axis=2)
        joined[:, :, SUPPORT, None] = np.log(z_frames + self.horizontal_weight * h_frames + 1) - 2
        return joined

    def _time_marks(self, power: BandPower, distance_km: np.ndarray) -> np.ndarray:
        """Return the ``TIME_MARKS`` that say where the record holds samples, and where S is due."""
        edges = np.array(self.slice_edges) * self.frame_samples
        centres = (edges[:-1] + edges[1:]) / 2
        s_lag_s = np.hypot(distance_km, self.usual_depth_km) / self.s_lag_km_per_s
        after_s = np.log((self.delay_s + centres / self.rate_hz + 0.5) / (s_lag_s[:, None] + 0.5))
        ended = self.window_start + centres > power.stop[:, None]
        no_noise = np.broadcast_to(~power.has_noise[:, None], ended.shape)
        marks = no_noise, ended, np.tanh(3 * after_s), np.exp(-6 * (after_s - 0.15) ** 2).round(4)
        return np.nan_to_num(np.stack(marks, axis=2, dtype=np.float32))


@cache
def band_groups(bands: int, groups: int) -> np.ndarray:
    """Return the matrix that averages neighbouring bands."""
    members = np.eye(groups, dtype=np.float32)[np.arange(bands) * groups // bands]
    return members / members.sum(axis=0)


def _clarity(snr: np.ndarray) -> np.ndarray:
    """Return, for each band, a weight that is near 0 where there is only noise and 1 for a clear signal."""
    return np.tanh(4 * (snr.clip(0.3) - 0.3).mean(axis=1, keepdims=True)) + 0.05
