"""The features of a record at 200 to 2,000 km: its envelopes, measured where each phase is due."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from seisdisc.core.errors import UsageError
from seisdisc.recipes.bands import TINY, BandPower, band_power
from seisdisc.recipes.discriminants import Discriminants, log_ratio, measure_discriminants
from seisdisc.recipes.phases import regional_windows_s, window_power
from seisdisc.recipes.quality import LOW_SNR, signal_to_noise
from seisdisc.recipes.vectors import VerticalRecipe

SLICES = {"Pn": 1, "Pg": 1, "P coda": 3, "Sn": 3, "Lg": 3, "Lg coda": 2}
"""Pn and Pg are not cut up, since a predicted onset can be seconds off."""
PN, PG, SN, LG = slice(0, 1), slice(1, 2), slice(5, 8), slice(8, 11)
LOW_BANDS = 3
LEAST_S_RISE = 0.15
"""Log10 of the amplitude by which Sn or Lg must exceed the end of P's coda, to count as an arrival."""
LEAST_EXPLOSION_PS_RATIO = 0.15


@dataclass(frozen=True, kw_only=True)
class RegionalRecipe(VerticalRecipe):
    """At 20 Hz the window lasts 205 s. It holds the start of Sn to 2,000 km, and of Lg to 1,300 km.

    Its features need each record's distance too, and so they come from ``measure_regional``.
    """

    name: str = "regional"
    rate_hz: float = 20.0
    delay_s: float = 0.0
    bands_hz: tuple[float, ...] = (0.4, 0.8, 1.4, 2.2, 3.2, 4.5, 6.0, 7.2, 8.0)
    slice_edges: tuple[int, ...] = ()
    taper_samples: int = 32
    fewest_noise_frames: int = 4
    """With this taper, 9 s before the onset are enough to measure the noise."""

    @classmethod
    def at_rate(cls, rate_hz: float, delay_s: float) -> Self:
        raise UsageError("the regional recipe cannot be chosen; the default model uses it beyond 200 km")

    @property
    def grids(self) -> tuple[tuple[int, int], ...]:
        return ()

    @property
    def columns(self) -> list[str]:
        slices = [
            f"{phase.lower().replace(' ', '_')}_{n}" for phase, count in SLICES.items() for n in range(count)
        ]
        ratios = [
            f"{kind}_{part}" for kind in ("ps_ratio", "no_ps_ratio") for part in ("vertical", "horizontal")
        ]

        def by_band(names: list[str]) -> list[str]:
            return [f"{name}_{hz:g}hz" for name in names for hz in self.bands_hz[1:-1]]

        ended = [f"ends_before_{name}" for name in slices[SN.start :]]
        return [
            *by_band(slices),
            *ended,
            *by_band([*ratios, "snr", "spectrum"]),
            "scallop_strength",
            "log_distance",
        ]


REGIONAL_RECIPE = RegionalRecipe(spikes_only=False)


class RegionalMeasures(NamedTuple):
    """``power`` and ``discriminants`` are those of the vertical.

    ``lacks_s`` marks records in which no S stands clear of the noise and of the coda of P.
    An earthquake behind a path that blocks S looks just so: such a record is no evidence of an explosion.
    ``weights`` are factors, from a half to one, for the records' log odds.
    """

    features: np.ndarray
    lacks_s: np.ndarray
    weights: np.ndarray
    power: BandPower
    discriminants: Discriminants


def measure_regional(windows: np.ndarray, distance_km: np.ndarray) -> RegionalMeasures:
    """Measure records by components by samples. The vertical is first, and a missing horizontal is NaN.

    Apart from the spectrum of P, the features are ratios within one band, which no site or sensor changes.
    """
    power = band_power(windows[:, 0], REGIONAL_RECIPE)
    found = measure_discriminants(power, REGIONAL_RECIPE, distance_km, np.full(len(windows), np.nan))
    slices = phase_slices(power, distance_km)
    p = slices[:, : PG.stop].mean(axis=1)
    level, spectrum = np.log10(slices / p[:, None]) / 2, np.log10(p) / 2
    ratios = np.stack(
        [_ps_ratios(slices, power.noise), _horizontal_ps_ratios(windows[:, 1:], distance_km)], 1
    )
    parts = (
        level.clip(-2, 2),
        np.isnan(level[:, SN.start :, 0]),
        ratios.clip(-1.5, 1.5),
        np.isnan(ratios),
        np.log10(p / (power.noise + TINY)).clip(0, 4),
        (spectrum - spectrum.mean(axis=1, keepdims=True)).clip(-2, 2),
        found.scallop_strength.clip(0, 4),
        np.log10(distance_km),
    )
    features = np.concatenate([part.reshape(len(p), -1) for part in parts], axis=1, dtype=np.float32)
    # The long rupture of a large earthquake hides the start of S too, but leaves a low P/S ratio.
    has_s = (_s_rise(level) > LEAST_S_RISE) | (found.ps_ratio < LEAST_EXPLOSION_PS_RATIO)
    lacks_s = ~has_s | np.isnan(found.ps_ratio) | (signal_to_noise(power) < LOW_SNR)
    return RegionalMeasures(np.nan_to_num(features), lacks_s, _weights(p - power.noise), power, found)


def _weights(p_signal: np.ndarray) -> np.ndarray:
    """Trust a record less if P still grows from 3 to 7 Hz, since the source's corner is then above the band.

    Below its corner an explosion makes about as much S as an earthquake does (Fisk, 2006).
    """
    middle, top = (np.maximum(p_signal[:, bands].mean(axis=1), TINY) for bands in (slice(2, 4), slice(5, 7)))
    return np.interp(np.log10(top / middle) / 2, (-0.1, 0.3), (1, 0.5))


def phase_slices(power: BandPower, distance_km: np.ndarray) -> np.ndarray:
    """Return the mean power as records by ``SLICES`` by bands, NaN after the record's end."""
    windows_s = regional_windows_s(distance_km)
    edges = [
        np.linspace(windows_s[phase][:, 0], windows_s[phase][:, 1], count + 1)
        for phase, count in SLICES.items()
    ]
    slices_s = np.concatenate([np.stack([edge[:-1], edge[1:]], axis=-1) for edge in edges])
    return window_power(power, REGIONAL_RECIPE, slices_s.swapaxes(0, 1)) + TINY


def _ps_ratios(slices: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return, by band, log10 of the stronger of Pn and Pg over the stronger of Sn and Lg."""

    def stronger(*phases: slice) -> np.ndarray:
        return np.fmax(*(slices[:, phase].mean(axis=1) for phase in phases)) - noise

    return log_ratio(stronger(PN, PG), stronger(SN, LG), noise, noise)


def _horizontal_ps_ratios(horizontals: np.ndarray, distance_km: np.ndarray) -> np.ndarray:
    """Return ``_ps_ratios`` of each record's summed horizontal power, which no rotation changes."""
    bands = len(REGIONAL_RECIPE.bands_hz) - 2
    slices = np.zeros((len(horizontals), sum(SLICES.values()), bands))
    noise = np.zeros((len(horizontals), bands))
    for component in horizontals.swapaxes(0, 1):
        if (held := ~np.isnan(component).all(axis=1)).any():
            power = band_power(component[held], REGIONAL_RECIPE)
            slices[held] += phase_slices(power, distance_km[held])
            noise[held] += power.noise
    return _ps_ratios(slices, noise)


def _s_rise(level: np.ndarray) -> np.ndarray:
    """Return how far Sn or Lg stands above the end of P's coda, in the low bands or in the high ones."""
    groups = np.stack([part.mean(axis=2) for part in np.split(level, [LOW_BANDS], axis=2)], axis=2)
    pairs = (groups[:, 1:] + groups[:, :-1]) / 2  # of neighbouring slices, which fluctuate less than one
    return np.fmax.reduce(pairs[:, SN.start : LG.stop - 1] - pairs[:, SN.start - 2, None], axis=(1, 2))
