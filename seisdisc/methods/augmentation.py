"""Other ways in which the same event might have been recorded. None of them looks at the label.

A notch or a sharp band limit looks like the scallops of a blast. Only examples show a network that one
which the noise shares says nothing of the source. A window here is components by samples, the vertical
first. Filters act on the differences between samples, from which far less of the microseism leaks.
"""

import numpy as np
from scipy import fft

from seisdisc.processing.framing import LEAD_SAMPLES, WINDOW_SAMPLES
from seisdisc.recipes.recipe import Recipe
from seisdisc.simulation.noise import simulate_noise
from seisdisc.simulation.synthesis import causal, high_pass, log_uniform, low_pass, scatter, wiggle

SNR_RANGE = (1.1, 750.0)
DEAD_HORIZONTALS_SHARE = 0.03
ONE_HORIZONTAL_SHARE = 0.05
SENSOR_SHARES = {
    "broadband": 0.52,
    "short-period": 0.17,
    "geophone": 0.06,
    "acceleration": 0.14,
    "displacement": 0.11,
}


def simulated_noise(rng: np.random.Generator, recipe: Recipe, count: int = 100) -> np.ndarray:
    """Return windows of noise, as records by samples."""
    return np.stack([simulate_noise(rng, recipe.cut_samples, recipe.rate_hz) for _ in range(count)])


def in_noise(rng: np.random.Generator, window: np.ndarray, recipe: Recipe, noise: np.ndarray) -> np.ndarray:
    """Copy a window with a slightly different spectrum, and more noise."""
    share = _frequency_share(recipe)
    gain = share.clip(0.03) ** rng.normal(0, 0.15) * wiggle(rng, 16 * share, 0.06, 0.8)
    snr = SNR_RANGE[0] * (SNR_RANGE[1] / SNR_RANGE[0]) ** rng.beta(1.2, 2.2)
    snr *= log_uniform(rng, 1, 1000) if rng.random() < 0.08 else 1  # a station next to the source
    added = _draw_noise(rng, noise, recipe, len(window))
    return from_steps_spectrum(add_noise(steps_spectrum(window) * gain, added, recipe, snr), window)


def augment(
    rng: np.random.Generator, window: np.ndarray, recipe: Recipe, noise: np.ndarray, s_lag_s: float = np.nan
) -> np.ndarray:
    """Copy a window with another instrument, its faults, a misplaced onset and perhaps less length."""
    share = _frequency_share(recipe)
    spectrum = steps_spectrum(window) * _sensor(rng, share)
    if (draw := rng.random()) < 0.15:  # The instrument's own noise does not show its response.
        spectrum[1:] *= draw > DEAD_HORIZONTALS_SHARE
        added = _draw_noise(rng, noise, recipe, len(window))
        spectrum = add_noise(spectrum, added, recipe, log_uniform(rng, 4, 100))
    spectrum *= _filters(rng, share)
    copy = from_steps_spectrum(_upsampled(rng, spectrum, share) if rng.random() < 0.07 else spectrum, window)
    if rng.random() < 0.06:  # the digitiser clips
        centre = np.nanmean(copy, axis=1, keepdims=True)
        limit = log_uniform(rng, 0.05, 0.8) * np.nanmax(np.abs(copy - centre)[0])
        copy = copy.clip(centre - limit, centre + limit)
    if rng.random() < 0.05:
        _add_glitch(rng, copy[rng.integers(len(copy))])
    if rng.random() < ONE_HORIZONTAL_SHARE:
        copy[2:] = np.nan
    return _misplace(rng, copy, recipe, s_lag_s * recipe.rate_hz)


def steps_spectrum(window: np.ndarray) -> np.ndarray:
    """Return the spectrum of the differences between samples. Missing samples count as no change."""
    steps = np.diff(window, prepend=window[:, :1]).astype(np.float32)
    steps[np.isnan(steps)] = 0
    return fft.rfft(steps)


def from_steps_spectrum(spectrum: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Return the samples, scaled to a range of 1, and NaN where the window ``like`` is."""
    steps = fft.irfft(spectrum, like.shape[1])
    samples = (steps - steps.mean(axis=1, keepdims=True)).cumsum(axis=1)
    samples /= np.ptp(samples[0])
    samples[np.isnan(like)] = np.nan
    return samples


def add_noise(spectrum: np.ndarray, noise: np.ndarray, recipe: Recipe, snr: float) -> np.ndarray:
    """Add noise that is ``snr`` times weaker than the vertical's loudest part. Both are steps' spectra."""
    share = _frequency_share(recipe)
    band = high_pass(share, 1 / 16, 4) * low_pass(share, 1.25, 4) / share
    signal, added = fft.irfft(np.stack([spectrum[0], noise[0]]) * band, recipe.cut_samples) ** 2
    loudest = signal[-WINDOW_SAMPLES:].reshape(16, -1).mean(axis=1).max()
    return spectrum + noise * np.float32(np.sqrt(loudest / added.mean()) / snr)


def _frequency_share(recipe: Recipe) -> np.ndarray:
    """Return the FFT's frequencies as shares of the top of the main bands, which is 16 Hz at 100 Hz."""
    share = fft.rfftfreq(recipe.cut_samples, 1 / recipe.rate_hz) / recipe.needed_hz
    return share.clip(1e-3).astype(np.float32)


def _draw_noise(rng: np.random.Generator, noise: np.ndarray, recipe: Recipe, count: int) -> np.ndarray:
    """Each component gets the same recording from another start, and the digitiser's own noise."""
    share = _frequency_share(recipe)
    steps = np.diff(recording := noise[rng.integers(len(noise))], prepend=recording[0]).astype(np.float32)
    starts = rng.integers(len(steps)) + np.arange(count) * len(steps) // 3
    spectrum = fft.rfft(np.stack([np.roll(steps - steps.mean(), start) for start in starts]))
    floor = np.abs(spectrum[0, (share > 0.06) & (share < 1)]).mean() * log_uniform(rng, 0.04, 0.7)
    white = rng.standard_normal((count, 2 * len(share)), np.float32).view(np.complex64)
    spectrum = spectrum * wiggle(rng, 16 * share, 0.15, 1) + white * floor * (1.6 * share) ** rng.random()
    spectrum[1:] *= 1.1 * scatter(rng, 0.15)
    return spectrum


def _sensor(rng: np.random.Generator, share: np.ndarray) -> np.ndarray | float:
    """Draw the response to ground velocity of a sensor, or of what a record was turned into."""
    kind = list(SENSOR_SHARES)[np.searchsorted(np.cumsum(list(SENSOR_SHARES.values())), rng.random())]
    if kind == "broadband":
        return 1.0
    if kind == "acceleration":
        return causal(share)
    if kind == "displacement":
        return causal(1 / np.hypot(share, log_uniform(rng, 0.003, 0.03)))
    corner_hz = rng.uniform(0.7, 2) if kind == "short-period" else rng.choice([3, 4.5, 4.5, 8, 10])
    return causal(high_pass(16 * share, float(corner_hz), 2))


def _add_glitch(rng: np.random.Generator, samples: np.ndarray) -> None:
    """Add a fault that is too small, long or smooth for the despiking: a burst, a fading step or a box."""
    after = samples[rng.integers(len(samples) - 200) :]
    lapse = np.arange(len(after)) / log_uniform(rng, 3, 60)
    burst = np.exp(-np.minimum((lapse - 2) ** 2, 50))
    shapes = burst, burst * rng.standard_normal(len(after)), np.exp(-np.minimum(lapse / 10, 50)), lapse < 1
    after += log_uniform(rng, 0.2, 10) * (np.nanmax(samples) - np.nanmin(samples)) * shapes[rng.integers(4)]


def _filters(rng: np.random.Generator, share: np.ndarray) -> np.ndarray | float:
    """Draw the gain of a lower rate, or of someone's filter. Many records have neither."""
    if (draw := rng.random()) < 0.3:  # 40 or 50 Hz, or analogue telemetry
        corner = rng.choice([1, 1.06, 1.25, 1.37, rng.uniform(0.95, 2.2)])
        return low_pass(share.clip(0, 2 * corner), corner, rng.uniform(6, 40)) + 1e-5
    if draw < 0.49:  # a band-pass
        poles, low, high = rng.uniform(2, 8), log_uniform(rng, 0.03, 0.25), log_uniform(rng, 0.35, 2.8)
        gain = high_pass(share, low, poles) * low_pass(share, high, poles) + 1e-5
    elif draw < 0.57:  # a notch
        apart = np.abs(share - log_uniform(rng, 0.2, 1.5)) + 1e-3
        gain = high_pass(apart, log_uniform(rng, 0.02, 0.12), rng.uniform(1, 6))
    else:
        return 1.0
    return causal(gain) if rng.random() < 0.5 else gain  # The filter is run once, or both ways.


def _upsampled(rng: np.random.Generator, spectrum: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Recorded at a lower rate and then resampled. Interpolation mirrors the spectrum in its old limit."""
    limit = int(np.searchsorted(share, min(rng.uniform(0.5, 1.3), share[-2])))
    taper = np.interp(share / share[limit], [rng.uniform(0.65, 0.95), 1], [np.pi, 0])
    spectrum *= 0.5 - 0.5 * np.cos(taper) + log_uniform(rng, 1e-6, 1e-2)
    if rng.random() < 0.6:
        image = spectrum[:, limit:0:-1].conj()[:, : len(share) - limit]
        fading = np.linspace(1, 0.05, limit)[: image.shape[1]] ** rng.uniform(0, 2)
        spectrum[:, limit : limit + len(fading)] += log_uniform(rng, 0.05, 1) * fading * image
    return spectrum


def _misplace(rng: np.random.Generator, window: np.ndarray, recipe: Recipe, s_lag: float) -> np.ndarray:
    """An onset on S, or a record that starts after P, must not pass for a blast's lack of S."""
    draw, late, first = rng.random(), rng.normal(0, 10), 0
    if draw < 0.12:
        late = rng.normal(10, 70)
    elif draw < 0.17:  # a predicted time
        late = rng.uniform(-400, 400)
    elif draw < 0.25 and s_lag < 1200:
        late = s_lag
    elif 0.25 <= draw < 0.275:
        late, first = rng.uniform(30, np.fmin(1.3 * s_lag + 200, 700)), LEAD_SAMPLES - int(rng.integers(150))
    shift, length = round(late), window.shape[1]
    moved = np.empty_like(window)
    moved[:] = window[:, -1:] if recipe.needs_whole_window and shift > 0 else np.nan
    moved[:, max(-shift, 0) : length - max(shift, 0)] = window[:, max(shift, 0) : length + min(shift, 0)]
    if np.isnan(moved[0, [LEAD_SAMPLES, recipe.window_start + 800]]).any():
        moved = window
    if rng.random() < 0.4:
        first = max(first, LEAD_SAMPLES if rng.random() < 0.1 else int(rng.integers(LEAD_SAMPLES - 100)))
    moved[:, :first] = np.nan
    if not recipe.needs_whole_window and rng.random() < 0.28:
        held = log_uniform(rng, 100 * recipe.shortest_s, WINDOW_SAMPLES)  # samples, as at 100 Hz
        moved[:, recipe.window_start + int(held) :] = np.nan
    return moved
