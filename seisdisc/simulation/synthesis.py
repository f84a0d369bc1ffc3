"""Random waveforms with a given power in time and frequency, and the causal filters that shape them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

ENVELOPE_RATE_HZ = 20.0
LOWEST_BAND_HZ = 0.4
BANDS_PER_OCTAVE = 1.3
# Room after the last kept sample, so that what a filter delays does not wrap round to the first.
PADDING_S = 6.0
FFT_FACTORS = (2, 3, 5, 9, 15)  # One of these times a power of two is a fast length.


@dataclass(frozen=True, eq=False)
class Grid:
    """The axes on which a signal is built. Time counts from its first sample."""

    rate_hz: float
    length: int
    components: int  # the vertical alone, or the vertical, radial and transverse
    fft_length: int
    step: int  # samples to one envelope value
    frequency_hz: np.ndarray  # of the FFT, with a small value in place of zero
    time_s: np.ndarray  # of the envelopes: a row
    band_hz: np.ndarray  # of the envelopes: a column
    band_gain: np.ndarray  # bands by FFT frequencies; the squares sum to one

    def polarisation(self, radial: complex, transverse: complex) -> np.ndarray:
        """Return a column of each component's amplitude over the vertical's."""
        sizes = np.array([[1], [radial], [transverse]])[: self.components]
        return sizes.astype(np.complex64 if np.iscomplexobj(sizes) else np.float32)

    def shared(self, power: np.ndarray, radial: float, transverse: float) -> np.ndarray:
        """Return the vertical's power on every component, given their amplitudes over the vertical's."""
        return self.polarisation(radial, transverse)[:, None] ** 2 * power


@lru_cache(maxsize=16)
def _axes(fft_length: int, rate_hz: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frequency_hz = np.fft.rfftfreq(fft_length, 1 / rate_hz)
    frequency_hz[0] = frequency_hz[1] / 2
    place = np.log2(frequency_hz / LOWEST_BAND_HZ) * BANDS_PER_OCTAVE
    bands = np.arange(max(1, int(place[-1]) + 1))[:, None]
    gain = np.cos(np.pi / 2 * np.minimum(np.abs(np.clip(place, 0, bands.max()) - bands), 1))
    band_hz = LOWEST_BAND_HZ * 2 ** (bands / BANDS_PER_OCTAVE)
    return frequency_hz.astype(np.float32), band_hz.astype(np.float32), gain.astype(np.float32)


def make_grid(length: int, rate_hz: float, horizontals: bool = False) -> Grid:
    """Return the axes for a signal of ``length`` samples."""
    needed = length + PADDING_S * rate_hz
    fft_length = min(n * 2 ** max(1, math.ceil(math.log2(needed / n))) for n in FFT_FACTORS)
    step = max(1, round(rate_hz / ENVELOPE_RATE_HZ))
    time_s = ((np.arange(-(-length // step)) + 0.5) * step / rate_hz).astype(np.float32)
    frequency_hz, band_hz, gain = _axes(fft_length, rate_hz)
    components = 3 if horizontals else 1
    return Grid(rate_hz, length, components, fft_length, step, frequency_hz, time_s, band_hz, gain)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a value whose logarithm is uniform."""
    return low * (high / low) ** rng.random()


def scatter(rng: np.random.Generator, decades: float) -> float:
    """Draw a log-normal factor with median one."""
    return 10 ** rng.normal(0, decades)


def wiggle(rng: np.random.Generator, frequency_hz: np.ndarray, decades: float, octaves: float) -> np.ndarray:
    """Draw a log-normal factor that varies with frequency over a scale of ``octaves``."""
    knots = np.arange(-4, 8, octaves) + rng.uniform(0, octaves)
    exponent = np.interp(np.log2(frequency_hz), knots, rng.normal(0, decades * math.log(10), knots.size))
    return np.exp(exponent.astype(np.float32))


def white_spectrum(rng: np.random.Generator, grid: Grid) -> np.ndarray:
    """Draw the spectrum of Gaussian white noise of unit variance, one row for each component."""
    parts = rng.standard_normal((grid.components, 2 * grid.frequency_hz.size), dtype=np.float32)
    return parts.view(np.complex64) * math.sqrt(grid.fft_length / 2)


def scattered_waves(rng: np.random.Generator, grid: Grid, power: np.ndarray) -> np.ndarray:
    """Return the spectra of white noise that is given ``power``, by component, band and time."""
    bands = np.fft.irfft(white_spectrum(rng, grid)[:, None] * grid.band_gain**2, grid.fft_length)
    envelopes = np.repeat(np.sqrt(power, dtype=np.float32), grid.step, axis=-1)
    shaped = np.einsum("cbt,cbt->ct", bands[..., : grid.length], envelopes[..., : grid.length])
    return np.fft.rfft(shaped, grid.fft_length)


def packet(time_s: np.ndarray, width_s: np.ndarray | float, rise: float = 1.0) -> np.ndarray:
    """Return a burst that starts at time zero and peaks, at one, after ``width_s``.

    It grows as time to the power ``rise``, then dies away exponentially.
    """
    # The upper limit keeps the tail clear of subnormal numbers, which are slow.
    scaled = np.minimum(np.maximum(time_s / width_s, 1e-9), 30 / rise)
    return np.exp(rise * (np.log(scaled) + 1 - scaled)) * (time_s > 0)


def coda(time_s: np.ndarray, rise_s: float, travel_s: float, spreading: float) -> np.ndarray:
    """Return scattered power that builds up to one from time zero, and falls as a power of lapse time."""
    after_s = np.maximum(time_s, 0)
    return after_s**2 / (after_s**2 + rise_s**2) * (1 + after_s / travel_s) ** -spreading


def flutter(rng: np.random.Generator, time_s: np.ndarray, knots_s: np.ndarray, nepers: float) -> np.ndarray:
    """Draw a log-normal factor that varies smoothly from one knot to the next."""
    return np.exp(np.interp(time_s, knots_s, rng.normal(0, nepers, knots_s.size)), dtype=np.float32)


def phasor(radians: np.ndarray) -> np.ndarray:
    """Return ``exp(i * radians)``, several times faster than NumPy's complex exponential."""
    radians = radians.astype(np.float32)
    return np.cos(radians) + 1j * np.sin(radians)


def causal(gain: np.ndarray) -> np.ndarray:
    """Return the minimum-phase filter with this gain: the one that responds soonest, and never early."""
    gain = np.maximum(gain, gain.max() * 1e-6)
    cepstrum = np.fft.irfft(np.log(gain))
    cepstrum[gain.size - 1 :] = 0
    return gain * phasor(2 * np.fft.rfft(cepstrum).imag)


def to_samples(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """Return the signal that has this spectrum."""
    return np.fft.irfft(spectrum, grid.fft_length)[..., : grid.length].astype(np.float64)


def high_pass(frequency_hz: np.ndarray, corner_hz: float, poles: float) -> np.ndarray:
    """Return the gain of a Butterworth high-pass filter."""
    return 1 / np.sqrt(1 + (corner_hz / frequency_hz) ** (2 * poles))


def low_pass(frequency_hz: np.ndarray, corner_hz: float, poles: float) -> np.ndarray:
    """Return the gain of a Butterworth low-pass filter."""
    return 1 / np.sqrt(1 + (frequency_hz / corner_hz) ** (2 * poles))


def resonance(frequency_hz: np.ndarray, centre_hz: float, octaves: float) -> np.ndarray:
    """Return a bell of height one on a logarithmic frequency axis."""
    return np.exp(-0.5 * np.minimum((np.log2(frequency_hz / centre_hz) / octaves) ** 2, 60))
