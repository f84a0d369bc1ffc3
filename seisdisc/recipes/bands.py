"""Power by frequency band and time, from one FFT of each window."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seisdisc.processing.framing import FRAME_SAMPLES, LEAD_SAMPLES, WINDOW_SAMPLES, Framing

TINY = 1e-20


class BandPower(NamedTuple):
    """``window`` is records by bands by frames, ``noise`` records by bands.

    Frames past a short record's end hold the noise level. Where nothing precedes the onset,
    ``has_noise`` is false and the window's quietest stretch stands in for the noise.
    ``steps`` holds each component's tapered differences, which are real from ``first`` to ``stop``.
    """

    window: np.ndarray
    noise: np.ndarray
    has_noise: np.ndarray
    steps: np.ndarray
    first: np.ndarray
    stop: np.ndarray


def band_power(windows: np.ndarray, recipe: Framing) -> BandPower:
    """Measure records by samples, or the summed power of records by components by samples."""
    windows = windows[:, None] if windows.ndim == 2 else windows
    missing, length = np.isnan(windows).any(axis=1), windows.shape[2]
    first, stop = missing.argmin(axis=1), length - missing[:, ::-1].argmin(axis=1)
    frames = -(-length // FRAME_SAMPLES)
    steps = _tapered_steps(windows, first, stop, recipe.taper_samples)
    # Unless it has a scale factor of its own type, NumPy transforms float32 in double precision.
    spectrum = np.fft.rfft(steps, frames * FRAME_SAMPLES, norm="forward")
    power = _envelopes(spectrum, recipe, frames)

    start = round(recipe.window_start / FRAME_SAMPLES)
    window = power[:, :, start : start + WINDOW_SAMPLES // FRAME_SAMPLES]
    noise_first = (first + recipe.taper_samples) // FRAME_SAMPLES
    noise_stop = LEAD_SAMPLES // FRAME_SAMPLES - recipe.guard_frames
    has_noise = noise_stop - noise_first >= recipe.fewest_noise_frames
    whole = np.where(
        stop < length, (stop - recipe.taper_samples // 2) // FRAME_SAMPLES - start, window.shape[2]
    )

    # The geometric mean shrugs off a burst; for Gaussian noise it is 0.56 of the mean power.
    share = (np.arange(noise_stop) >= noise_first[:, None]).astype(np.float32)
    share /= np.maximum(share.sum(axis=1, keepdims=True), 1)
    noise = np.exp((np.log(power[:, :, :noise_stop] + TINY) @ share[:, :, None])[..., 0]) / 0.56
    for index in np.flatnonzero(~has_noise):
        noise[index] = _quietest(window[index, :, : whole[index]])
    for index in np.flatnonzero(whole < window.shape[2]):
        window[index, :, whole[index] :] = noise[index, :, None]
    return BandPower(window, noise, has_noise, steps, first, stop)


def _tapered_steps(windows: np.ndarray, first: np.ndarray, stop: np.ndarray, taper: int) -> np.ndarray:
    """Differences, tapered: far less of the microseism leaks from their edges than from the samples'."""
    steps = np.empty(windows.shape, np.float32)
    np.subtract(windows[..., 1:], windows[..., :-1], out=steps[..., 1:], casting="same_kind")
    limits = list(zip(first.tolist(), stop.tolist(), strict=True))
    steps[..., 0] = 0
    for record in np.flatnonzero(stop - first < windows.shape[2]):
        steps[record, :, : first[record] + 1] = steps[record, :, stop[record] :] = 0
    steps -= steps.sum(axis=2, keepdims=True) / (stop - first - 1).astype(np.float32)[:, None, None]
    tapers = [_taper(*span, taper, windows.shape[2]) for span in limits]
    steps *= np.array(tapers)[:, None] if len(set(limits)) > 1 else tapers[0]
    return steps


@lru_cache
def _taper(first: int, stop: int, taper: int, length: int) -> np.ndarray:
    weights = np.zeros(length, np.float32)
    weights[first + 1 : stop] = 1
    rise = min(taper, max(LEAD_SAMPLES - first, 0))  # the taper never reaches the P wave
    weights[first : first + rise] *= _rise(rise)
    weights[stop - taper : stop] *= _rise(taper)[::-1]
    return weights


@lru_cache
def _rise(length: int) -> np.ndarray:
    return np.hanning(2 * length + 1)[:length].astype(np.float32)


def _envelopes(spectrum: np.ndarray, recipe: Framing, frames: int) -> np.ndarray:
    """Squared envelopes, one value a frame: a short inverse FFT of each band's own bins."""
    filters = _filters(recipe, frames)
    bands = np.zeros((*spectrum.shape[:2], len(filters), frames), np.complex64)
    for index, (low, gain) in enumerate(filters):
        # Bins past the inverse FFT's length fold back, which samples the envelope exactly.
        for fold in range(0, len(gain), frames):
            part = gain[fold : fold + frames]
            bands[..., index, : len(part)] += spectrum[..., low + fold : low + fold + len(part)] * part
    return summed_power(np.fft.ifft(bands))


def summed_power(amplitudes: np.ndarray) -> np.ndarray:
    """Return the power of complex amplitudes, summed over the components on their second axis."""
    power = np.abs(amplitudes)
    power *= power
    return power[:, 0] if power.shape[1] == 1 else power.sum(axis=1)


@lru_cache
def _filters(recipe: Framing, frames: int) -> list[tuple[int, np.ndarray]]:
    """Each band's first bin and gains. The bands' powers sum to one, and the differencing is undone."""
    frequency_hz = np.fft.rfftfreq(frames * FRAME_SAMPLES, 1 / recipe.rate_hz)
    position = np.interp(frequency_hz, recipe.bands_hz, np.arange(len(recipe.bands_hz)))
    filters = []
    for centre in range(1, len(recipe.bands_hz) - 1):
        bins = np.flatnonzero(np.abs(position - centre) < 1)
        angle = 2 * np.pi * frequency_hz[bins] / recipe.rate_hz
        to_frame_centre = np.exp(1j * angle * FRAME_SAMPLES / 2)
        gain = np.cos(np.pi / 2 * (position[bins] - centre)) / (2 * np.sin(angle / 2)) * to_frame_centre
        filters.append((int(bins[0]), (frames * FRAME_SAMPLES * gain).astype(np.complex64)))
    return filters


def _quietest(window: np.ndarray, stretch: int = 24) -> np.ndarray:
    stretch = min(stretch, window.shape[1])
    return np.lib.stride_tricks.sliding_window_view(window, stretch, axis=1).mean(axis=2).min(axis=1) * 1.5
