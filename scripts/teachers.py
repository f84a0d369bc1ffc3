"""Three published classifiers: the default model's teachers, and its peers in the benchmark.

Their weights, converted to ONNX, are not part of this project. docs/accuracy.md says where they come from.
Each gets its input as its authors prepare it. Filters run as products in the frequency domain, for speed.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

NAMES = {"hourcade": "Hourcade's CNN", "seisclass": "seisclass", "quakexnet": "QuakeXNet"}
RATE_HZ, SAMPLES, ONSET = 100, 10_000, 1500
"""The longest input, QuakeXNet's. The others are cut from it."""
FREQUENCY_HZ = fft.rfftfreq(SAMPLES, 1 / RATE_HZ).clip(1e-3)


class Teachers:
    """``folder`` holds ``hourcade.onnx``, ``seisclass.onnx`` and ``quakexnet.onnx``."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._sessions = {
            name: onnxruntime.InferenceSession(folder / f"{name}.onnx", options) for name in NAMES
        }

    def logits(self, windows: np.ndarray, onset: int) -> dict[str, np.ndarray]:
        """Return each teacher's records by classes, for records by Z, N and E by samples at 100 Hz.

        The first two classes are always earthquake and explosion. Samples outside a record are NaN, and the
        vertical stands in for a missing horizontal.
        """
        spectra = _spectra(windows, onset)
        inputs = zip(NAMES, (_hourcade(spectra), _seisclass(spectra), _quakexnet(spectra)), strict=True)
        return {
            name: self._sessions[name].run(None, {self._sessions[name].get_inputs()[0].name: values})[0]
            for name, values in inputs
        }

    def log_odds(self, windows: np.ndarray, onset: int) -> np.ndarray:
        """Return records by teachers: the log odds of an explosion."""
        return np.stack([logits[:, 1] - logits[:, 0] for logits in self.logits(windows, onset).values()], 1)


def _spectra(windows: np.ndarray, onset: int) -> np.ndarray:
    """Taper each record's ends, pad it with zeros so that P falls on ``ONSET``, and transform it."""
    is_missing = np.isnan(windows).all(axis=2, keepdims=True)
    steps = np.diff(np.where(is_missing, windows[:, :1], windows))[..., : SAMPLES - ONSET + onset]
    held = ~np.isnan(steps[:, :1])
    from_ends = np.minimum(held.cumsum(axis=2), held[..., ::-1].cumsum(axis=2)[..., ::-1])
    padded = np.zeros((len(windows), 3, SAMPLES), np.float32)
    padded[..., ONSET - onset :][..., : steps.shape[2]] = np.nan_to_num(steps) * np.minimum(
        from_ends / 100, 1
    )
    padded /= np.abs(padded).max(axis=2, keepdims=True).clip(1e-30)
    return fft.rfft(padded) / (1 - np.exp(-2j * np.pi * FREQUENCY_HZ / RATE_HZ)).astype(np.complex64)


def _filtered(
    spectra: np.ndarray, corners_hz: float | tuple, kind: str, rate_hz: int = RATE_HZ
) -> np.ndarray:
    """Return the samples at ``rate_hz``, after a zero-phase Butterworth filter of the fourth order."""
    frequency_hz = FREQUENCY_HZ[: SAMPLES * rate_hz // RATE_HZ // 2 + 1]
    response = signal.freqz(*signal.butter(4, corners_hz, kind, fs=rate_hz), frequency_hz, fs=rate_hz)[1]
    return fft.irfft(spectra[..., : len(response)] * (np.abs(response) ** 2).astype(np.float32))


def _hourcade(spectra: np.ndarray) -> np.ndarray:
    samples = _filtered(spectra[:, ::-1], 2, "highpass")[..., ONSET - 1000 : ONSET + 5000]
    # One matrix detrends a frame, tapers it and transforms it.
    transform = fft.rfft(signal.detrend(np.eye(100)) * signal.windows.tukey(100, 0.2))[:, 1:]
    frames = np.ascontiguousarray(sliding_window_view(samples, 100, axis=2)[:, :, ::25])
    magnitude = np.abs((frames @ transform.astype(np.complex64).view(np.float32)).view(np.complex64))
    return magnitude / magnitude.max(axis=(2, 3), keepdims=True).clip(1e-30)


def _seisclass(spectra: np.ndarray) -> np.ndarray:
    samples = _filtered(spectra, (1, 20), "bandpass")[..., ONSET - 100 : ONSET + 5900]
    return (samples / samples.std(axis=2, keepdims=True).clip(1e-30)).reshape(-1, 3, 100, 60)


def _quakexnet(spectra: np.ndarray) -> np.ndarray:
    samples = _filtered(spectra[:, ::-1], (1, 20), "bandpass", 50)
    samples *= signal.windows.tukey(samples.shape[2], 0.1)
    frames = sliding_window_view(samples, 256, axis=2)[:, :, ::128]
    power = np.abs(fft.rfft(frames * signal.get_window("hann", 256).astype(np.float32))).swapaxes(2, 3) ** 2
    return np.ascontiguousarray(power / power.max(axis=(2, 3), keepdims=True).clip(1e-30))
