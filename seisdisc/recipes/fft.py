"""The paper's recipe: detrend, normalise, and take the magnitude of the FFT."""

from dataclasses import dataclass

import numpy as np

from seisdisc.processing.detrend import detrend
from seisdisc.processing.normalise import normalise
from seisdisc.recipes.bands import BandPower
from seisdisc.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class PaperRecipe(Recipe):
    name: str = "paper"
    needs_whole_window = True

    @property
    def columns(self) -> list[str]:
        return [f"amplitude_{hz:.6g}hz" for hz in np.fft.rfftfreq(self.window_samples, 1 / self.rate_hz)]

    def features(self, windows: np.ndarray, power: BandPower | None = None) -> np.ndarray:
        scaled = normalise(detrend(windows[:, self.window_start :]))
        # The mean belongs to the first bin alone, and in float32 its rounding would spread to the others.
        scaled -= (mean := scaled.mean(axis=1, keepdims=True))
        # Unless it has a scale factor of its own type, NumPy transforms float32 in double precision.
        amplitudes = np.abs(np.fft.rfft(scaled, norm="forward"))
        amplitudes[:, :1] = mean
        return np.multiply(amplitudes, self.window_samples, dtype=np.float32)
