"""The ground motion that one event causes at one station: body waves, and the slow waves after them."""

import math

import numpy as np

from seisdisc.simulation.body_waves import body_waves
from seisdisc.simulation.paths import Ray, station_gain
from seisdisc.simulation.synthesis import (
    Grid,
    causal,
    flutter,
    high_pass,
    log_uniform,
    low_pass,
    packet,
    phasor,
    resonance,
    scatter,
    scattered_waves,
    to_samples,
    wiggle,
)

DEEPEST_RG_SOURCE_KM = 7.0
FASTEST_RG_KM_S = 3.2
RG_RADIAL = 0.68j  # over the vertical: a retrograde ellipse, as on a half-space with Poisson's ratio 0.25
BLOCKED_SHARE = 0.25  # of paths, which cross mountains, faults or a coast
SOUND_KM_S = 0.34
AIR_WAVE_SHARE = 0.4


def event_motion(rng: np.random.Generator, grid: Grid, ray: Ray) -> np.ndarray:
    """Return the vertical from the first P on, then any radial and transverse, to an arbitrary scale."""
    # The first P moves the ground along its ray. Within seconds, scattered waves come from all sides.
    fading_s = min(0.3 * ray.times.s_minus_p_s, 3.0) * scatter(rng, 0.15)
    polarised = np.exp(-np.minimum(grid.time_s / fading_s, 30))
    power, pulse = body_waves(rng, grid, ray)
    power[1:] *= 1 - 0.9 * polarised
    power += basin_waves(rng, grid, ray) + air_wave(rng, grid, ray)
    coherent = pulse * grid.polarisation(0, 0)
    if ray.source.depth_km < DEEPEST_RG_SOURCE_KM:
        train, scattered = rg_wave(rng, grid, ray)
        coherent, power = coherent + train, power + scattered
    # Early on, single reflectors stand out; the late coda averages over many.
    knots_s = np.linspace(0, 1, 30) ** 2 * grid.time_s[-1]
    power *= flutter(rng, grid.time_s, knots_s, 0.3)
    # Soft ground amplifies horizontal motion more than vertical, and each site does so in its own bands.
    power[1:] *= ((0.88 + 0.5 * ray.station.softness) * wiggle(rng, grid.band_hz, 0.13, 1.2)) ** 2
    response = scattered_waves(rng, grid, power) + coherent

    frequency_hz = grid.frequency_hz
    loss = ray.region.decay_per_s(frequency_hz) * ray.times.first_p_s
    loss += np.pi * frequency_hz * ray.shallowness * log_uniform(rng, 0.001, 0.015)
    gain = ray.source.p_spectrum(frequency_hz) * station_gain(rng, grid, ray.station)
    gain *= np.exp(np.maximum(loss.min() - loss, -20))
    # Waves that leave in other directions see other delays between shots, and partly fill the notches.
    firing = ray.source.firing_spectrum(grid)
    gain *= np.sqrt(1 + log_uniform(rng, 0.02, 0.4) / (np.abs(firing) ** 2 + 0.01))
    # Each component rings at its own frequencies too.
    knots_hz = np.arange(0, grid.rate_hz / 2 + 3, log_uniform(rng, 0.5, 2.5))
    nepers = 0.08 * scatter(rng, 0.3)
    response *= [flutter(rng, frequency_hz, knots_hz, nepers) for _ in response]
    motion = to_samples(grid, response * causal(gain) * firing)

    # Slow ground bends the ray towards the vertical, and the ray from a source right below is upright.
    slope = rng.uniform(0.5, 1.1) * (1 - 0.6 * ray.station.softness) * ray.distance_km / ray.slant_km
    motion[1:2] += slope * np.repeat(polarised, grid.step)[: grid.length] * motion[0]
    return motion


def rg_wave(rng: np.random.Generator, grid: Grid, ray: Ray) -> tuple[np.ndarray, np.ndarray]:
    """Return the spectrum of the dispersed train, and the power that is scattered out of it."""
    frequency_hz, region = grid.frequency_hz, ray.region
    speed_km_s = region.rg_km_s * scatter(rng, 0.06) * (1 - 0.25 * ray.station.softness)
    speed_km_s *= 1 - rng.uniform(0, 0.6) * math.exp(-ray.distance_km / 6)  # a short path stays in the soil
    dispersion = rng.uniform(0.4, 1.5)
    speeds_km_s = np.minimum(speed_km_s * (0.6 + 0.8 / (1 + frequency_hz**dispersion)), FASTEST_RG_KM_S)
    travel_s = np.maximum(ray.distance_km / speeds_km_s, ray.times.sg_s)
    # The wave reaches down about half a wavelength, so depth silences its high frequencies first.
    loss = np.pi * frequency_hz * travel_s / region.rg_q + 1.5 * frequency_hz * ray.source.depth_km
    size = ray.source.rg_to_p * scatter(rng, 0.25) * math.sqrt(ray.slant_km / 20)
    if rng.random() < BLOCKED_SHARE:
        size *= math.exp(-ray.distance_km / log_uniform(rng, 10, 40))
    amplitude = size * np.exp(-np.minimum(loss, 20)) * high_pass(frequency_hz, rng.uniform(0.3, 0.7), 2)

    group_s = travel_s - ray.times.first_p_s
    inside = np.clip((grid.length / grid.rate_hz + 2 - group_s) / 2, 0, 1)
    phase = -2 * np.pi * frequency_hz[1] * np.cumsum(group_s, dtype=np.float64) + rng.uniform(0, 2 * np.pi)
    train = math.sqrt(2 * grid.rate_hz) * scatter(rng, 0.15) * amplitude * inside * phasor(phase)

    bins = np.searchsorted(frequency_hz, grid.band_hz)
    start_s = np.maximum(0.85 * travel_s[bins], ray.times.sg_s) - ray.times.first_p_s
    widths_s = (0.25 * travel_s[bins] + 1) * scatter(rng, 0.2)
    power = (0.45 * scatter(rng, 0.2) * amplitude[bins]) ** 2 * packet(grid.time_s - start_s, widths_s)
    # Scattering turns some of it into Love waves, which move the transverse component.
    return train * grid.polarisation(RG_RADIAL, 0), grid.shared(power, 1.0, 1.1 * scatter(rng, 0.15))


def basin_waves(rng: np.random.Generator, grid: Grid, ray: Ray) -> np.ndarray:
    """Return the power of S waves that sediments trap: a long, low tail from a source at any depth."""
    band_hz, times = grid.band_hz, ray.times
    size = (0.25 + 0.8 * ray.station.softness) * (1 + ray.shallowness) * scatter(rng, 0.2)
    size *= ray.source.s_to_p_low * (ray.slant_km / (ray.slant_km + 15))
    widths_s = (1.5 + 0.25 * times.sg_s) * scatter(rng, 0.2) * band_hz**-0.4
    power = (size * low_pass(band_hz, log_uniform(rng, 0.7, 3), 1.5)) ** 2
    return grid.shared(power * packet(grid.time_s + times.first_p_s - times.sg_s, widths_s), 1.4, 1.5)


def air_wave(rng: np.random.Generator, grid: Grid, ray: Ray) -> np.ndarray | float:
    """Return the power of the bang, which only near stations hear in time, and only with the wind."""
    arrival_s = ray.distance_km / (SOUND_KM_S + rng.normal(0, 0.01)) - ray.times.first_p_s
    if ray.source.depth_km > 0.05 or arrival_s > grid.time_s[-1] or rng.random() > AIR_WAVE_SHARE:
        return 0.0
    size = 0.3 * scatter(rng, 0.45) * resonance(grid.band_hz, log_uniform(rng, 5, 25), 1.3)
    return grid.shared(size**2 * packet(grid.time_s - arrival_s, log_uniform(rng, 0.1, 0.5)), 0.7, 0.4)


def to_north_and_east(motion: np.ndarray, back_azimuth_deg: float) -> np.ndarray:
    """Turn any radial and transverse rows into north and east. The radial points away from the source."""
    cos, sin = np.cos(np.radians(back_azimuth_deg)), np.sin(np.radians(back_azimuth_deg))
    rotation = np.array([[1, 0, 0], [0, -cos, sin], [0, -sin, -cos]])
    return rotation[: len(motion), : len(motion)] @ motion
