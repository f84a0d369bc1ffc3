"""Training examples for the picker: simulated and real events in noise, among footsteps, cars and faults."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt

from scripts.picker_recordings import RATE_HZ, P, Recording, S
from seisdisc.core.record import Record, Segment
from seisdisc.picking.filterbank import FRAME_S, HISTORY
from seisdisc.processing.resample import resample
from seisdisc.simulation.disturbances import simulate_disturbance
from seisdisc.simulation.noise import simulate_noise
from seisdisc.simulation.records import simulate_record
from seisdisc.simulation.synthesis import (
    flutter,
    log_uniform,
    make_grid,
    resonance,
    to_samples,
    white_spectrum,
)

FRAMES = 288
LENGTH = round((FRAMES + HISTORY) * FRAME_S * RATE_HZ)
OCTAVES_HZ = np.array([2, 4, 8, 13, 20, 32, 45])
VISIBLE = 1.5  # times the noise's root mean square
_TAPER = np.hanning(RATE_HZ).astype(np.float32)


@dataclass(frozen=True)
class Pools:
    """What examples are drawn from. ``simulated`` events have no noise, and start at their P."""

    simulated: list[Recording]
    real: list[Recording]
    aftershocks: list[Recording]
    noises: list[list[Recording]]
    disturbances: list[np.ndarray]


def make_pools(rng, events, aftershocks, short_noises, long_noises, simulated=16_000):
    def at_speeds(recordings, count, shortest, longest):
        return [
            with_horizontals(rng, each.stretched(log_uniform(rng, shortest, longest) if copy else 1))
            for each in recordings
            for copy in range(count)
        ]

    made = [simulate_noise(rng, LENGTH, RATE_HZ, True) for _ in range(1500)]
    made += [rng.normal(size=(3, LENGTH)) for _ in range(300)]
    short_noises = [
        replace(each, samples=np.pad(each.samples, ((0, 0), (2000, 2000)), "reflect", reflect_type="odd"))
        for each in short_noises
    ]
    cascadia = at_speeds(short_noises, 2, 0.7, 1.1)
    disturbances = [simulate_disturbance(rng, RATE_HZ).astype(np.float32) for _ in range(simulated // 2)]
    town = [town_noise(rng, one_of(rng, made), disturbances) for _ in range(simulated // 4)]
    return Pools(
        [simulated_event(rng) for _ in range(simulated)],
        at_speeds(events, 6, 0.45, 1.6),
        at_speeds(aftershocks, 10, 0.55, 2),
        [cascadia, cascadia, at_speeds(long_noises, 4, 0.6, 1.4), [Recording(each) for each in made], town],
        disturbances,
    )


def town_noise(rng, quiet, disturbances):
    """Return noise whose bands swell and fade by themselves, with many small disturbances."""
    grid, time_s = make_grid(LENGTH, RATE_HZ, horizontals=True), np.arange(LENGTH) / RATE_HZ
    samples = quiet.astype(np.float32)
    for _ in range(rng.integers(2, 7)):
        gain = resonance(grid.frequency_hz, log_uniform(rng, 1.5, 40), log_uniform(rng, 0.1, 1))
        band = to_samples(grid, white_spectrum(rng, grid) * gain)
        knots_s = np.cumsum(rng.exponential(log_uniform(rng, 1, 6), 100)) - 3
        level = log_uniform(rng, 0.3, 4) * flutter(rng, time_s, knots_s, rng.uniform(0.2, 0.9))
        samples += band * level / band.std() * grid.polarisation(*[log_uniform(rng, 0.5, 2)] * 2)
    for _ in range(rng.poisson(3)):
        added = np.roll(np.pad(one_of(rng, disturbances), ((0, 0), (0, LENGTH))), rng.integers(2 * LENGTH), 1)
        samples += log_uniform(rng, 2, 20) * added[:, :LENGTH]
    return Recording(samples)


def with_horizontals(rng, recording):
    """Make up horizontals for a vertical of noise or with a known S: its echoes, which are larger at S."""
    samples = recording.samples
    if len(samples) == 3 or not recording.has_s:
        return recording
    steps = np.diff(samples, prepend=samples[:, :1])
    gain = np.ones(samples.shape[1])
    for phase, at, _ in recording.onsets:
        gain[round(at) :] = log_uniform(rng, 0.3, 1) if phase == P else log_uniform(rng, 1, 3.5)
    echoes = rng.normal(size=(2, 60)) * np.exp(-np.arange(60) / 15)
    horizontals = fftconvolve(steps * gain, echoes / np.linalg.norm(echoes[0]), axes=1)[:, : len(gain)]
    if not recording.onsets:  # Noise is partly each component's own.
        horizontals += rng.uniform(0, 1.5) * horizontals[::-1, ::-1]
    horizontals = sosfilt([[1, 0, 0, 1, -0.97, 0]], horizontals)
    return replace(recording, samples=np.vstack([samples, horizontals]).astype(np.float32))


def simulated_event(rng):
    kind = rng.choice(["earthquake", "explosion", "distant", "plain"], p=[0.53, 0.37, 0.04, 0.06])
    time_s = np.arange(LENGTH + 15 * RATE_HZ) / RATE_HZ
    if kind == "plain":  # a decaying burst or tone, with no S wave or with one as sharp as P
        tone = np.sin(2 * np.pi * log_uniform(rng, 2, 20) * time_s)
        motion = rng.normal(size=(3, len(time_s))) if rng.random() < 0.7 else tone
        decay, lag_s = np.exp(-time_s / log_uniform(rng, 1, 15)), log_uniform(rng, 1, 25)
        s_size = rng.choice([0, log_uniform(rng, 1, 5)], p=[0.35, 0.65])
        s_wave = s_size * np.pad(decay, (round(RATE_HZ * lag_s), 0))[: len(decay)]
        motion = motion * (np.outer([1, 0.5, 0.5], decay) + np.outer([1, 2, 2], s_wave))
        lag_s, has_s = lag_s if s_size else np.nan, True
    else:
        reach_km = [(0.5, 15), (5, 150), (110, 450), (300, 900)][rng.choice(4, p=[0.2, 0.5, 0.26, 0.04])]
        event = simulate_record(rng, kind, RATE_HZ, len(time_s) / RATE_HZ, 0, reach_km, horizontals=True)
        motion, lag_s = np.vstack([event.samples, event.horizontals]), event.s_minus_p_s
        has_s = not event.distance_km > 150  # Farther off, the first S is weak and Lg is what shows.
    style = rng.random()
    if style > 0.8 and lag_s < 4:  # soon over, as tiny events are
        motion *= np.exp(-np.maximum(time_s - lag_s, 0) / log_uniform(rng, 0.6, 4))
    if style < 0.18:  # emergent, as after ripple firing
        along = np.linspace(0, 6, round(RATE_HZ * log_uniform(rng, 0.2, 3)))
        echoes = rng.normal(size=len(along)) * (along + rng.uniform(0.1, 1)) * np.exp(-along)
        motion = fftconvolve(motion, echoes[None], axes=1)[:, : len(time_s)]
    onsets = [(P, 0, 1.0)] + [(S, lag_s * RATE_HZ, 1.0)] * bool(has_s and lag_s > 0)
    motion *= np.minimum((time_s[-1] - time_s) / 10, 1)
    return Recording((motion / np.abs(motion[0]).max()).astype(np.float32), onsets, has_s)


def octave_power(samples):
    """Return the mean power of whole seconds of one channel, by octave."""
    pieces = samples[: len(samples) // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)
    spectra = np.fft.rfft(np.diff(pieces, axis=1, prepend=pieces[:, :1]) * _TAPER)
    return np.add.reduceat(np.abs(spectra) ** 2, OCTAVES_HZ, axis=1).mean(axis=0)[:-1] + 1e-30


def one_of(rng, items):
    return items[rng.integers(len(items))]


class Mixture:
    """An example while it is put together, from ``LENGTH`` samples of a background."""

    def __init__(self, rng, background):
        first = rng.integers(background.samples.shape[1] - LENGTH + 1)
        self.rng, self.samples = rng, background.samples[:, first : first + LENGTH].astype(np.float64)
        self.onsets = [
            (phase, at - first, weight) for phase, at, weight in background.onsets if 0 < at - first < LENGTH
        ]
        self.has_s = True
        self.rate_hz = background.native_hz if rng.random() < 0.93 else one_of(rng, [10, 20, 25, 40, 50])
        self.start, self.stop = 0 if rng.random() < 0.55 else rng.integers(20 * RATE_HZ), LENGTH

    def add(self, samples, first, at, ratio):
        """Add samples from ``first`` on, so that 2 s from ``at`` are ``ratio`` times what was there."""
        around = int(np.clip(at - 3 * RATE_HZ, 0, LENGTH - 5 * RATE_HZ))
        powers = octave_power(samples[0, at - first :][: 2 * RATE_HZ]) / octave_power(
            self.samples[0, around : around + 5 * RATE_HZ]
        )
        gain = ratio / np.sqrt(powers[OCTAVES_HZ[1:] <= self.rate_hz / 2].max())
        gains = gain * np.array([1, *[log_uniform(self.rng, 0.5, 2)] * 2])[: len(samples), None]
        part = samples[:, max(-first, 0) : max(LENGTH - first, 0)]
        self.samples = self.samples[: len(samples)]
        self.samples[:, max(first, 0) :][:, : part.shape[1]] += (gains * part)[: len(self.samples)]

    def add_simulated(self, event, at, ratio):
        self.add(event.samples, at, at, ratio)
        # The onset to learn is where an analyst would first see the signal, not a start buried in noise.
        rise = np.diff(event.samples[0, : 2 * RATE_HZ], prepend=0) ** 2
        hidden = max(0, np.argmax(ratio**2 * rise > VISIBLE**2 * rise.mean()) - 2)
        self.onsets += [(phase, at + (lag or hidden), weight) for phase, lag, weight in event.onsets]
        self.has_s &= event.has_s

    def add_real(self, event, at, ratio):
        first = at - round(event.onsets[0][1])
        self.add(event.samples, first, at, ratio)
        self.start, self.stop = max(self.start, first), min(self.stop, first + event.samples.shape[1])
        self.onsets += [(phase, first + lag, weight) for phase, lag, weight in event.onsets]
        self.has_s &= event.has_s


def draw_example(rng, pools):
    """Return a record, the phase, time in seconds and weight of its onsets, and whether S is labelled."""
    kind = rng.choice(["simulated", "real", "aftershocks", "noise"], p=[0.35, 0.23, 0.12, 0.3])
    mix = Mixture(rng, one_of(rng, pools.aftershocks if kind == "aftershocks" else one_of(rng, pools.noises)))
    lead_s = rng.uniform(0.8, 14) if rng.random() < 0.35 else rng.uniform(-8, 54 - mix.start / RATE_HZ)
    at = mix.start + round(lead_s * RATE_HZ)
    ratio = 1.4 * np.exp(rng.gamma(1.8, 0.9)) if rng.random() < 0.9 else log_uniform(rng, 30, 10_000)
    if kind == "real":
        mix.add_real(one_of(rng, pools.real), at, ratio * one_of(rng, [1.3, 1.3, 30]))
    elif kind == "simulated":
        mix.add_simulated(one_of(rng, pools.simulated), at, ratio)
    while kind != "noise" and rng.random() < 0.27:
        at = max(at, 0) + round(log_uniform(rng, 2.5, 35) * RATE_HZ)
        if at < LENGTH:
            mix.add_simulated(one_of(rng, pools.simulated), at, 1.6 * np.exp(rng.gamma(1.5, 0.8)))
    if rng.random() < (0.15 if kind == "noise" else 0.02):  # Other noise sets in, and stays.
        other = Mixture(rng, one_of(rng, one_of(rng, pools.noises[:2] + pools.noises[3:]))).samples
        at = rng.integers(LENGTH - 2 * RATE_HZ)
        ramp = np.clip((np.arange(LENGTH) - at) / log_uniform(rng, 1, 200), 0, 1)
        mix.add((other - other[:, at, None]) * ramp, 0, at, log_uniform(rng, 1, 8))
    for _ in range(rng.poisson(0.8 if kind == "noise" else 0.15)):
        samples = one_of(rng, pools.disturbances)
        loudest = min(np.abs(samples[0]).argmax(), samples.shape[1] - 2 * RATE_HZ)
        at = rng.integers(LENGTH)
        mix.add(samples, at - max(loudest - 50, 0), at, np.exp(rng.gamma(2, 0.8 if kind == "noise" else 0.5)))
    return _as_record(rng, mix)


def _as_record(rng, mix):
    samples, rate_hz = resample(_spoil(rng, mix.samples, mix.start), RATE_HZ, mix.rate_hz), mix.rate_hz
    if rate_hz >= 40 and rng.random() < 0.07:  # as data sets do that bring every record to one rate
        samples, rate_hz = resample(resample(samples, rate_hz, 40), 40, RATE_HZ)[:, :LENGTH], RATE_HZ
    places = np.arange(samples.shape[1]) * RATE_HZ / rate_hz
    kept = (places >= mix.start) & (places < mix.stop)
    if rng.random() < 0.2:
        kept[rng.integers(len(kept) // 2, len(kept)) :] = False
    if rng.random() < 0.08:
        gap = rng.integers(len(kept))
        kept[gap : gap + round(rate_hz * log_uniform(rng, 0.1, 10))] = False
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
    vertical, *horizontals = (
        Record("", rate_hz, (Segment(0, row[:0]), *(Segment(low, row[low:high]) for low, high in edges)))
        for row in samples[: 2 if rng.random() < 0.05 else 3]
    )
    onsets = [
        (phase, at / RATE_HZ, weight)
        for phase, at, weight in mix.onsets
        if 0 <= at < LENGTH - 5 and kept[int(at * rate_hz / RATE_HZ)]
    ]
    return replace(vertical, horizontals=tuple(horizontals)), onsets, mix.has_s


def _spoil(rng, samples, start):
    """Spoil some records as processing and telemetry do: filter, taper, clip, spike, hiss and step."""
    if rng.random() < 0.1:
        band_hz = [log_uniform(rng, 0.5, 3), rng.uniform(10, 45)]
        samples = sosfilt(butter(4, band_hz, "bandpass", fs=RATE_HZ, output="sos"), samples - samples[:, :1])
    if rng.random() < 0.08:
        samples *= np.sin(np.pi / 2 * np.clip((np.arange(LENGTH) - start) / rng.uniform(20, 300), 0, 1)) ** 2
    if rng.random() < 0.03:
        samples = samples.clip(*np.percentile(samples, [2, 98], axis=1, keepdims=True))
    if rng.random() < 0.17:
        rows = samples[one_of(rng, [slice(None), slice(1), slice(-1, None)])]
        size = np.median(np.abs(np.diff(rows)), axis=1, keepdims=True) * log_uniform(rng, 4, 500)
        after = rows[:, rng.integers(LENGTH) if rng.random() < 0.8 else start :]
        if (style := rng.random()) < 0.25:  # a spike, which the digitiser's filter makes ring
            lags = np.arange(after.shape[1]) - 30 - rng.random()
            ringing = np.sinc(lags * rng.uniform(0.3, 0.95)) * np.exp(-((lags / rng.uniform(3, 20)) ** 2))
            after += size * log_uniform(rng, 1, 100) * ringing
        elif style < 0.5:
            burst = after[:, : round(RATE_HZ * log_uniform(rng, 0.03, 15))]
            burst += size * sosfilt(
                butter(2, rng.uniform(0.1, 0.95), output="sos"), rng.normal(size=burst.shape)
            )
        else:
            after += size * np.exp(-np.arange(after.shape[1]) / log_uniform(rng, 0.3, 300))
    return samples
