"""Everything that decides what a feature vector means. Models and feature files store it whole."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from seisdisc.core.errors import UsageError
from seisdisc.processing.clip import LEAD_SAMPLES, WINDOW_SAMPLES

if TYPE_CHECKING:
    from seisdisc.recipes.bands import BandPower

FRAME_SAMPLES = 16
MAIN_BANDS = 14
"""Every record must hold these. Any above them add evidence where a record's rate allows."""
RATE_LIMITS_HZ = (1.0, 1000.0)
MAX_DELAY_SAMPLES = 4096
USABLE_SHARE_OF_RATE = 0.4
"""Digitisers' anti-alias filters set in above this share of the sampling rate."""


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """How windows become features. A subclass gives ``name``, ``columns`` and ``features``.

    Every constant that defines the values is a field, and its default never changes. Other formulas
    need a new ``version``. ``bands_hz`` holds the centres of overlapping bands, between the outer edges
    of the first and the last. Every recipe judges a record's quality in those bands.
    """

    name: str = ""
    version: int = 1
    rate_hz: float
    delay_s: float
    bands_hz: tuple[float, ...]
    window_samples: int = WINDOW_SAMPLES
    lead_samples: int = LEAD_SAMPLES
    frame_samples: int = FRAME_SAMPLES
    taper_samples: int = 96
    guard_frames: int = 5
    """Frames just before the onset that are not noise: the band filters smear P into them."""
    fewest_noise_frames: int = 6
    needs_whole_window: ClassVar[bool] = False
    components: ClassVar[int] = 1

    def __post_init__(self) -> None:
        _check_window(self.rate_hz, self.delay_s)
        lengths = self.window_samples, self.lead_samples, self.frame_samples
        if lengths != (WINDOW_SAMPLES, LEAD_SAMPLES, FRAME_SAMPLES):
            raise ValueError(f"this release cannot cut a window, lead and frame of {lengths} samples")

    @classmethod
    def at_rate(cls, rate_hz: float, delay_s: float) -> Self:
        """Return the recipe with bands that follow the rate."""
        _check_window(rate_hz, delay_s)
        # At 100 Hz the bands stop at 16 Hz, so that 40 Hz records give the same features. Regional rates
        # keep as much of that as they can hold: P/S ratios separate the classes best at high frequencies.
        top_hz = max(0.16 * rate_hz, min(16.0, USABLE_SHARE_OF_RATE * rate_hz))
        # Bands widen with frequency, but the lowest stay wide enough to resolve a second or two.
        knee_hz = 0.1 * top_hz
        bands_hz = np.geomspace(0.004 * rate_hz + knee_hz, top_hz + knee_hz, 16) - knee_hz
        return cls(rate_hz=float(rate_hz), delay_s=float(delay_s), bands_hz=tuple(bands_hz.round(4).tolist()))

    @abstractmethod
    def features(self, windows: np.ndarray, power: "BandPower | None" = None) -> np.ndarray:
        """Return records by ``columns``, as float32. Pass ``power`` if it is already worked out."""

    def station_features(
        self, windows: np.ndarray, distance_km: np.ndarray, power: "BandPower | None" = None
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
    def window_s(self) -> float:
        return WINDOW_SAMPLES / self.rate_hz

    @property
    def window_start(self) -> int:
        """Index of the window's first sample in ``cut_samples``. The onset is at ``LEAD_SAMPLES``."""
        return LEAD_SAMPLES + round(self.delay_s * self.rate_hz)

    @property
    def cut_samples(self) -> int:
        return self.window_start + WINDOW_SAMPLES

    @property
    def needed_hz(self) -> float:
        """The top of the main bands."""
        return self.bands_hz[: MAIN_BANDS + 2][-1]

    @cached_property
    def lowest_rate_hz(self) -> float:
        return round(self.needed_hz / USABLE_SHARE_OF_RATE, 3)

    @property
    def grids(self) -> tuple[tuple[int, int], ...]:
        """The steps and values of each part of the features that a convolution can slide along."""
        return ()


def _check_window(rate_hz: float, delay_s: float) -> None:
    if not RATE_LIMITS_HZ[0] <= rate_hz <= RATE_LIMITS_HZ[1]:
        raise UsageError(
            f"the rate must be {RATE_LIMITS_HZ[0]:g} to {RATE_LIMITS_HZ[1]:g} Hz, not {rate_hz:g}"
        )
    if not 0 <= delay_s * rate_hz <= MAX_DELAY_SAMPLES:
        raise UsageError(f"the delay must be 0 to {MAX_DELAY_SAMPLES / rate_hz:g} s, not {delay_s:g}")
