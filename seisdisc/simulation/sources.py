"""Earthquakes and explosions: what each radiates as P, S and Rg."""

import math
from dataclasses import dataclass

import numpy as np

from seisdisc.simulation.synthesis import Grid, high_pass, log_uniform, low_pass, resonance, scatter

SHEAR_SPEED_M_S = 3500.0
LARGEST_BLAST = 3.8  # magnitude; larger explosions are single shots
WEAK_GROUND_SHARE = 0.25  # of blasts: in soil or soft rock, the same charge radiates lower frequencies
LARGE_SHARE = 0.1  # of events, whose magnitude is drawn evenly from 3.5 up


@dataclass(frozen=True)
class Source:
    """One event, as every station sees it."""

    kind: str
    magnitude: float
    depth_km: float
    corner_hz: float  # of P
    falloff: float  # the power of frequency above the corner
    low_cut_hz: float  # below it, the surface's reflection and spall cancel a shallow source
    overshoot: float  # the height of the bump at the corner
    s_to_p_low: float  # amplitude ratio on a vertical channel, well below ``s_corner_hz``
    s_to_p_high: float  # and well above
    s_corner_hz: float
    duration_s: float  # of the rupture, which spreads every phase in time
    radiation_decades: float  # scatter of direct waves from station to station
    rg_to_p: float
    shots: tuple[tuple[float, ...], tuple[float, ...]]  # times in seconds and sizes of holes or subevents
    is_ripple_fired: bool = False

    def p_spectrum(self, frequency_hz: np.ndarray) -> np.ndarray:
        """Return the P wave's velocity spectrum, to an arbitrary scale."""
        bump = 1 + self.overshoot * resonance(frequency_hz, self.corner_hz, 0.6)
        shape = bump * high_pass(frequency_hz, self.low_cut_hz, 1)
        return frequency_hz * shape / (1 + (frequency_hz / self.corner_hz) ** self.falloff)

    def s_to_p(self, frequency_hz: np.ndarray) -> np.ndarray:
        """Return the amplitude of S over that of P, averaged over directions."""
        low_share = low_pass(frequency_hz, self.s_corner_hz, 1) ** 2
        return self.s_to_p_high * (self.s_to_p_low / self.s_to_p_high) ** low_share

    def firing_spectrum(self, grid: Grid) -> np.ndarray:
        """Return the spectrum of the train of shots, which scallops every phase alike."""
        times_s, sizes = self.shots
        if len(times_s) == 1:
            return np.ones_like(grid.frequency_hz)
        # Twice the rate, since some delays are shorter than a sample.
        places = np.round(np.array(times_s) * grid.rate_hz * 2).astype(int)
        train = np.bincount(places, sizes).astype(np.float32)
        return np.fft.rfft(train / math.hypot(*sizes), 2 * grid.fft_length)[: grid.frequency_hz.size]


def brune_corner_hz(magnitude: float, stress_drop_mpa: float) -> float:
    """Return the S wave's corner frequency (Brune, 1970) for a moment magnitude."""
    moment_nm = 10 ** (1.5 * magnitude + 9.05)
    return 0.49 * SHEAR_SPEED_M_S * (stress_drop_mpa * 1e6 / moment_nm) ** (1 / 3)


def draw_earthquake(rng: np.random.Generator, magnitude: float) -> Source:
    """Draw an earthquake in the crust, or now and then below it."""
    depth_km = rng.uniform(20, 60) if rng.random() < 0.05 else 0.3 + rng.gamma(2.5, 3.3)
    depth_km = max(depth_km, 2.5 * (magnitude - 4))  # a large rupture does not fit near the surface
    stress_drop_mpa = 1.5 * min(1.0, depth_km / 6) * scatter(rng, 0.55)
    if rng.random() < 0.05:  # slow ruptures in volcanoes and weak, wet rock
        stress_drop_mpa /= 30
    s_corner_hz = brune_corner_hz(magnitude, stress_drop_mpa)
    corner_ratio = rng.uniform(1.0, 1.5)
    s_to_p = 2.3 * scatter(rng, 0.1)
    subevents = 1 + rng.poisson(0.15)
    times_s = (0.0, *rng.uniform(0, min(3 / s_corner_hz, 2.0), subevents - 1))
    return Source(
        kind="earthquake",
        magnitude=magnitude,
        depth_km=depth_km,
        corner_hz=s_corner_hz * corner_ratio,
        falloff=rng.uniform(1.8, 2.7),
        low_cut_hz=0.0,
        overshoot=rng.uniform(0, 0.4),
        s_to_p_low=s_to_p,
        s_to_p_high=s_to_p / corner_ratio,
        s_corner_hz=s_corner_hz,
        duration_s=min(1 / s_corner_hz, 30.0),
        radiation_decades=0.22,
        rg_to_p=3.0 * scatter(rng, 0.3),
        shots=(times_s, tuple(10 ** rng.normal(0, 0.3, subevents))),
    )


def draw_explosion(rng: np.random.Generator, magnitude: float) -> Source:
    """Draw a ripple-fired blast at a quarry or mine, or a single buried shot."""
    rippled = magnitude < LARGEST_BLAST and rng.random() < 0.85
    corner_hz = 13.0 * 10 ** (-0.2 * (magnitude - 1.5)) * scatter(rng, 0.18)
    if magnitude < LARGEST_BLAST and rng.random() < WEAK_GROUND_SHARE:
        corner_hz *= log_uniform(rng, 0.25, 0.7)
    return Source(
        kind="explosion",
        magnitude=magnitude,
        depth_km=rng.uniform(0, 0.05) if rippled else log_uniform(rng, 0.02, 0.7),
        corner_hz=corner_hz if rippled else corner_hz * log_uniform(rng, 0.7, 1.8),
        falloff=rng.uniform(1.7, 2.7),
        low_cut_hz=log_uniform(rng, 0.2, 4 if magnitude < LARGEST_BLAST else 0.4 * corner_hz),
        overshoot=rng.uniform(0, 0.8),
        s_to_p_low=(1.3 if rippled else 0.9) * scatter(rng, 0.15),
        s_to_p_high=(0.5 if rippled else 0.4 if magnitude < LARGEST_BLAST else 0.25) * scatter(rng, 0.15),
        s_corner_hz=corner_hz * log_uniform(rng, 0.25, 0.7),
        duration_s=0.0,
        radiation_decades=0.1,
        rg_to_p=(10.0 if rippled else 2.0) * scatter(rng, 0.3 if rippled else 0.45),
        shots=draw_ripple(rng) if rippled else _single_shot(rng),
        is_ripple_fired=rippled,
    )


def draw_ripple(rng: np.random.Generator) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Draw rows of holes, fired one after another by detonators that keep imperfect time."""
    if rng.random() < 0.08:  # a round in a tunnel or mine, whose long delays let each ring of rock fall first
        times_s = np.arange(rng.integers(5, 16)) * log_uniform(rng, 0.1, 0.5)
        times_s += rng.normal(0, log_uniform(rng, 0.005, 0.05), times_s.size)
        return tuple((times_s - times_s.min()).tolist()), tuple(10 ** rng.normal(0, 0.2, times_s.size))
    hole_delay_s = rng.choice([0.008, 0.017, 0.025, 0.042])
    row_delay_s = log_uniform(rng, 0.04, 0.2)
    # A few blasts, such as those that cast rock at open pits, last for seconds.
    duration_s = rng.uniform(1, 4) if rng.random() < 0.08 else min(0.7 * scatter(rng, 0.25), 2.5)
    holes = np.arange(1 + int(duration_s * rng.uniform(0.2, 0.8) / hole_delay_s))[:30] * hole_delay_s
    rows = np.arange(1 + int((duration_s - holes[-1]) / row_delay_s))[:30] * row_delay_s
    times_s = (rows[:, None] + holes).ravel()
    times_s += rng.normal(0, log_uniform(rng, 0.003, 0.025), times_s.size)
    sizes = 10 ** rng.normal(0, rng.uniform(0.1, 0.35), times_s.size)
    return tuple((times_s - times_s.min()).tolist()), tuple(sizes.tolist())


def _single_shot(rng: np.random.Generator) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Draw one charge and its echoes: the surface's reflection, then falling spall or pulsing gas.

    Only a shot under water has an echo that is strong enough to scallop its spectrum.
    """
    reflection_s, echo_s = log_uniform(rng, 0.02, 0.15), log_uniform(rng, 0.12, 0.8)
    echo = rng.uniform(0.3, 0.7) if rng.random() < 0.25 else rng.uniform(0, 0.2)
    return (0.0, reflection_s, echo_s, 1.75 * echo_s), (1.0, -rng.uniform(0, 0.8), echo, 0.5 * echo**2)


def draw_source(
    rng: np.random.Generator, kind: str, distance_km: float, magnitudes: tuple[float, float] | None = None
) -> Source:
    """Draw an event between two magnitudes, or else one that is large enough to be seen at this distance."""
    earthquake = kind == "earthquake"
    least = 0.7 + 1.1 * math.log10(1 + distance_km / 25) + distance_km / 1200
    magnitude = least + min(rng.exponential(0.85 if earthquake else 0.5), 2.5)
    if magnitudes or rng.random() < LARGE_SHARE:
        magnitude = rng.uniform(*magnitudes or (3.5, 7.0 if earthquake else 6.0))
    return (draw_earthquake if earthquake else draw_explosion)(rng, magnitude)
