"""Everything that decides what a feature vector means. Models and feature files store it whole."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from seisdisc.processing.framing import USABLE_SHARE_OF_RATE, Framing, check_window
from seisdisc.processing.framing import WINDOW_SAMPLES as WINDOW_SAMPLES
from seisdisc.recipes.bands import BandPower


@dataclass(frozen=True, kw_only=True)
class Recipe(Framing, ABC):
    """How windows become features. A subclass gives ``name``, ``columns`` and ``features``.

    Every constant that defines the values is a field, and its default never changes. Other formulas
    need a new ``version``. Every recipe judges a record's quality in the bands ``bands_hz``.
    """

    name: str = ""
    version: int = 1

    @classmethod
    def at_rate(cls, rate_hz: float, delay_s: float) -> Self:
        """Return the recipe with bands that follow the rate."""
        check_window(rate_hz, delay_s)
        # At 100 Hz the bands stop at 16 Hz, so that 40 Hz records give the same features. Regional rates
        # keep as much of that as they can hold: P/S ratios separate the classes best at high frequencies.
        top_hz = max(0.16 * rate_hz, min(16.0, USABLE_SHARE_OF_RATE * rate_hz))
        # Bands widen with frequency, but the lowest stay wide enough to resolve a second or two.
        knee_hz = 0.1 * top_hz
        bands_hz = np.geomspace(0.004 * rate_hz + knee_hz, top_hz + knee_hz, 16) - knee_hz
        return cls(rate_hz=float(rate_hz), delay_s=float(delay_s), bands_hz=tuple(bands_hz.round(4).tolist()))

    @abstractmethod
    def features(self, windows: np.ndarray, power: BandPower | None = None) -> np.ndarray:
        """Return records by ``columns``, as float32. Pass ``power`` if it is already worked out."""

    def station_features(
        self, windows: np.ndarray, distance_km: np.ndarray, power: BandPower | None = None
    ) -> np.ndarray:
        """Return the features of records by components by samples. ``power`` is that of the vertical.

        The vertical comes first. A missing horizontal and an unknown distance are NaN.
        """
        return self.features(windows[:, 0], power)

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The name of each feature."""

    @cached_property
    def size(self) -> int:
        return len(self.columns)

    @property
    def grids(self) -> tuple[tuple[int, int], ...]:
        """The steps and values of each part of the features that a convolution can slide along."""
        return ()
