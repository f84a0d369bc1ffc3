"""P, S and their codas, as power by component, band and time. An average direct P peaks at one."""

import math

import numpy as np

from seisdisc.simulation.paths import LOCAL_KM, Ray
from seisdisc.simulation.synthesis import Grid, coda, log_uniform, low_pass, packet, scatter, wiggle


def body_waves(rng: np.random.Generator, grid: Grid, ray: Ray) -> tuple[np.ndarray, float]:
    """Return the scattered power, and the signed size of the unscattered pulse that leads it."""
    times, band_hz, source = ray.times, grid.band_hz, ray.source
    width_s = 0.22 * (ray.slant_km / 30) ** 0.7 * ray.region.roughness
    width_s *= (1 + rng.uniform(0.1, 1.3) * ray.shallowness) * (1 + ray.station.softness) * scatter(rng, 0.2)
    # Loose ground around a shot at the surface rings for a while, however near the station is.
    ringing_s = log_uniform(rng, 0.05, 0.8) * math.exp(-source.depth_km / 0.5)
    width_s = math.hypot(width_s, 0.4 * source.duration_s, ringing_s)
    head = 0.4 * scatter(rng, 0.22)
    # Oceanic crust and deep basins stop Lg, and hot mantle stops Sn. Long paths cross them more often.
    far = max(ray.distance_km - LOCAL_KM, 0) / 1000
    crustal, mantle = (
        log_uniform(rng, 0.02, 0.5) if rng.random() < far / (far + 1.2) else 1.0 for _ in range(2)
    )
    pn = head * 10 ** (ray.regional * source.radiation_decades * rng.normal(-0.4, 1))
    p_power, direct = _p_waves(rng, grid, ray, width_s, pn, crustal**0.5 * _fading(rng, grid, far, 0.4, 6))

    # The loss along the first P's path is left to the caller's filter, which keeps the onset causal.
    decay_per_s = ray.region.decay_per_s(band_hz)
    # Sediments and hot rock absorb S far more than P.
    s_loss = 0.3 + (1 - ray.regional) * (rng.uniform(0, 0.8) if rng.random() < 0.25 else 0)
    lg = crustal * np.exp(-np.minimum(decay_per_s * s_loss * (times.sg_s - times.pg_s), 10))
    # The crust traps S as Lg, while Pg leaks into the mantle at every bounce.
    lg *= (1 + min(ray.distance_km, 300) / 150) ** rng.uniform(0.2, 0.7) * _fading(rng, grid, far, 1, 6)
    sn = mantle * (0.7 + 0.8 * ray.regional) * head * scatter(rng, 0.2) * _fading(rng, grid, far, 0.05, 2)
    s_power = _s_waves(rng, grid, ray, 2.0 * width_s, sn, lg)
    # Short waves feel only the slow top layers, which turn S upright and off the vertical channel.
    upright = (np.maximum(band_hz, 1) / 5) ** rng.normal(0.15 + 0.3 * ray.station.softness, 0.17)
    s_power *= (source.s_to_p(band_hz) * scatter(rng, 0.12 + 0.05 * ray.regional) / upright) ** 2
    s_power *= wiggle(rng, band_hz, 0.12 * ray.regional, 0.8) ** 2
    if source.kind == "explosion":  # over a long path its Rg is scattered into Lg of low frequency
        s_power *= 1 + rng.exponential(4) * ray.regional * low_pass(band_hz, 0.7 * source.s_corner_hz, 2) ** 2
    s_power[1:] *= upright**0.5
    if rng.random() < 0.1 + 0.3 * ray.station.softness:  # Loose soil does so at all frequencies.
        s_power[0] *= log_uniform(rng, 0.15, 0.7) ** (1 - ray.regional)

    after_s = np.maximum(grid.time_s + times.first_p_s - times.sg_s, 0)
    coda_time_s = (0.25 + rng.uniform(-0.15, 0.3) * ray.regional) * grid.time_s + 0.75 * after_s
    coda_loss = np.exp(np.maximum(-2.2 * decay_per_s * scatter(rng, 0.13) * coda_time_s, -30))
    pulse = math.sqrt(0.2 * grid.rate_hz) * scatter(rng, 0.25) * (1 - 0.4 * ray.shallowness)
    pulse *= (pn if times.pn_s < times.pg_s else direct) / (1 + source.duration_s)
    up = source.kind == "explosion" or rng.random() < 0.5
    return (grid.shared(p_power, 1.0, 0.9) + s_power) * coda_loss, pulse if up else -pulse


def _fading(rng: np.random.Generator, grid: Grid, far: float, least: float, most: float) -> np.ndarray:
    """Draw what is left of a phase, against Pn, after ``far`` thousand km. The limits are nepers at 3 Hz."""
    return np.exp(-np.minimum(far * log_uniform(rng, least, most) * (grid.band_hz / 3) ** 0.4, 10))


def _radiation(rng: np.random.Generator, grid: Grid, decades: float) -> np.ndarray:
    """Draw a direct wave's amplitude in one direction. Scattering blurs the pattern at high frequencies."""
    blurred = decades * (0.7 + 0.5 * low_pass(grid.band_hz, 4, 1))
    return 10 ** (blurred * rng.normal()) * wiggle(rng, grid.band_hz, 0.08, 1)


def _widths_s(rng: np.random.Generator, grid: Grid, width_s: float) -> np.ndarray:
    return width_s * scatter(rng, 0.17) * (grid.band_hz / 4) ** rng.normal(-0.15, 0.15)


def _moho_reflection(rng: np.random.Generator, ray: Ray) -> float:
    """Draw the reflection's power, which is greatest near the critical distance."""
    return (0.7 * scatter(rng, 0.25)) ** 2 * math.exp(-((math.log(ray.distance_km / 110) / 0.45) ** 2))


def _p_waves(
    rng: np.random.Generator, grid: Grid, ray: Ray, width_s: float, pn: float, pg: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the power on the vertical, and the size of the direct wave."""
    times = ray.times
    lapse_s = grid.time_s + times.first_p_s
    direct = _radiation(rng, grid, ray.source.radiation_decades)
    # Rays that leave nearly level are spread by the crust's layers, while the coda samples all directions.
    direct *= 1 - 0.3 * ray.distance_km / (ray.distance_km + 2 * ray.source.depth_km + 20)
    coda_size = 0.65 * (ray.slant_km / (ray.slant_km + 15)) ** 0.5 * scatter(rng, 0.12)
    decay = rng.uniform(0.3, 2) + 2.5 * ray.regional
    after_pg_s = lapse_s - times.pg_s
    later = (1 - 0.5 * ray.regional) * coda_size**2 * coda(after_pg_s, width_s, times.pg_s + 1, decay)
    # S that turns into P along the path keeps the coda of an earthquake level, but not that of an explosion.
    converted = 0.45 * ray.regional * scatter(rng, 0.15) * ray.source.s_to_p(grid.band_hz)
    later = later + converted**2 * coda(after_pg_s, 2 * width_s, times.pg_s + 1, 1)
    later += _moho_reflection(rng, ray) * packet(lapse_s - times.pmp_s, width_s)
    for _ in range(rng.poisson(1.0)):  # depth phases, reflections and conversions
        arrival_s = rng.uniform(times.pg_s, times.sg_s)
        strength = (1 - 0.7 * ray.regional) * (0.5 * scatter(rng, 0.2)) ** 2
        later += strength * packet(lapse_s - arrival_s, width_s)
    power = pg**2 * (direct**2 * packet(after_pg_s, _widths_s(rng, grid, width_s), 0.6) + later)
    if times.pn_s < times.pg_s:
        power += pn**2 * packet(grid.time_s, (0.4 + 0.4 * ray.regional) * width_s, 0.6)
        strength = 0.4 * scatter(rng, 0.3 * ray.regional) * pn**2
        power += strength * coda(grid.time_s, 0.4 * width_s, times.pn_s, rng.uniform(2, 9))
    return power, float(direct.mean())


def _s_waves(
    rng: np.random.Generator, grid: Grid, ray: Ray, width_s: float, sn: np.ndarray, lg: np.ndarray
) -> np.ndarray:
    times = ray.times
    lapse_s = grid.time_s + times.first_p_s
    direct = packet(lapse_s - times.sg_s, _widths_s(rng, grid, width_s), rng.uniform(0.6, 1.6))
    direct *= _radiation(rng, grid, 0.18) ** 2
    direct += _moho_reflection(rng, ray) * packet(lapse_s - times.p_to_s_speed * times.pmp_s, width_s)
    coda_size = 0.55 * (ray.slant_km / (ray.slant_km + 15)) ** 0.8 * scatter(rng, 0.17)
    decay = rng.uniform(2, 4.5) + 3 * ray.regional
    later = (lg * coda_size) ** 2 * coda(lapse_s - times.sg_s, width_s, times.sg_s + 0.5, decay)
    if times.pn_s < times.pg_s:
        after_sn_s = lapse_s - times.p_to_s_speed * times.pn_s
        later += sn**2 * (packet(after_sn_s, 0.6 * width_s) + 0.4 * coda(after_sn_s, width_s, times.pn_s, 2))
    # S turns to P under the station, and so reaches a vertical channel early.
    lead_s = min(log_uniform(rng, 0.3, 3), 0.5 * (times.sg_s - times.pg_s))
    converted = (0.25 * lg * scatter(rng, 0.25)) ** 2 * packet(lapse_s - times.sg_s + lead_s, lead_s)

    # Near the source S comes up steeply, and so moves the ground sideways.
    radial = (1.3 + 1.2 * math.exp(-ray.distance_km / 40)) * scatter(rng, 0.1)
    transverse = 1.15 * radial * scatter(rng, 0.15)
    if ray.source.kind == "explosion":  # it radiates no SH: broken rock and scattering make what there is
        transverse *= 1 - rng.uniform(0.2, 0.8) * math.exp(-ray.distance_km / 150)
    power = grid.shared(lg**2 * direct, radial, transverse) + grid.shared(later, 1.4, 1.4)
    return power + grid.shared(converted, 0.7, 0.4)
