"""What lies between the source and the record: the crust, the ground under a station, and its sensor."""

import math
from dataclasses import dataclass

import numpy as np

from seisdisc.simulation.sources import Source
from seisdisc.simulation.synthesis import (
    Grid,
    flutter,
    high_pass,
    log_uniform,
    low_pass,
    resonance,
    scatter,
    wiggle,
)

MANTLE_P_KM_S = 8.0
LOCAL_KM = 150.0
SENSORS = ("broadband", "short-period", "geophone", "accelerometer")
SENSOR_SHARES = (0.55, 0.3, 0.05, 0.1)


@dataclass(frozen=True)
class Region:
    """A layer of crust over the mantle."""

    p_km_s: float
    p_to_s_speed: float
    moho_km: float
    q_at_1_hz: float
    q_exponent: float
    roughness: float  # how fast scattering broadens a pulse; one is typical
    rg_km_s: float  # group velocity at 1 Hz
    rg_q: float

    def decay_per_s(self, frequency_hz: np.ndarray) -> np.ndarray:
        """Return ``pi f / Q(f)``: the rate at which S waves and coda lose amplitude."""
        return np.pi * frequency_hz / (self.q_at_1_hz * np.maximum(frequency_hz, 1) ** self.q_exponent)


@dataclass(frozen=True)
class TravelTimes:
    """Seconds from the origin. Where there is no head wave, its time is the direct wave's."""

    pg_s: float
    pn_s: float
    pmp_s: float
    p_to_s_speed: float

    @property
    def first_p_s(self) -> float:
        return min(self.pg_s, self.pn_s)

    @property
    def sg_s(self) -> float:
        return self.pg_s * self.p_to_s_speed

    @property
    def s_minus_p_s(self) -> float:
        return self.first_p_s * (self.p_to_s_speed - 1)


def draw_region(rng: np.random.Generator) -> Region:
    """Draw anything from a young, lossy crust to a shield."""
    stability = rng.beta(1.1, 1.5)
    return Region(
        p_km_s=rng.uniform(5.8, 6.4),
        p_to_s_speed=rng.uniform(1.68, 1.8),
        moho_km=rng.uniform(26, 45),
        q_at_1_hz=90 * 8**stability * scatter(rng, 0.06),
        q_exponent=0.8 - 0.4 * stability + rng.normal(0, 0.07),
        roughness=1.5 * 0.4**stability * scatter(rng, 0.12),
        rg_km_s=1.5 + 1.4 * stability + rng.uniform(-0.3, 0.3),
        rg_q=25 * 3**stability * log_uniform(rng, 0.55, 1.7),
    )


def travel_times(region: Region, distance_km: float, depth_km: float) -> TravelTimes:
    """Return the times of the direct wave, the Moho's head wave and its reflection."""
    slant_km = math.hypot(distance_km, depth_km)
    # Shallow sources send their waves through the slow top of the crust twice.
    top_delay_s = 0.25 * (1 + math.exp(-depth_km / 2)) * (1 - math.exp(-slant_km / 8))
    pg_s = slant_km / region.p_km_s + top_delay_s
    if depth_km >= region.moho_km:
        return TravelTimes(pg_s, pg_s, pg_s, region.p_to_s_speed)
    legs_km = 2 * region.moho_km - depth_km
    critical = math.asin(region.p_km_s / MANTLE_P_KM_S)
    pn_s = distance_km / MANTLE_P_KM_S + legs_km * math.cos(critical) / region.p_km_s + top_delay_s
    if distance_km < legs_km * math.tan(critical):
        pn_s = pg_s
    pmp_s = math.hypot(distance_km, legs_km) / region.p_km_s + top_delay_s
    return TravelTimes(pg_s, pn_s, pmp_s, region.p_to_s_speed)


@dataclass(frozen=True)
class Station:
    """One site and sensor."""

    sensor: str
    kappa_s: float  # near-surface loss of P
    softness: float  # 0 on rock, 1 in a deep basin


def draw_station(rng: np.random.Generator, sensor: str | None = None) -> Station:
    """Draw a station, more often on rock than in a basin. Its sensor is drawn too, unless one is named."""
    softness = rng.beta(0.8, 2.0)
    sensor = sensor or SENSORS[np.searchsorted(np.cumsum(SENSOR_SHARES[:-1]), rng.random())]
    kappa_s = log_uniform(rng, 0.003, 0.04) + 0.025 * softness
    if rng.random() < 0.25 * softness:  # thick, loose sediments leave little above 10 Hz
        kappa_s += log_uniform(rng, 0.03, 0.2)
    return Station(sensor, kappa_s, softness)


def station_gain(rng: np.random.Generator, grid: Grid, station: Station) -> np.ndarray:
    """Return the gain from ground velocity beneath the site to the recorded signal."""
    frequency_hz = grid.frequency_hz
    gain = np.exp(-np.pi * station.kappa_s * frequency_hz) * wiggle(rng, frequency_hz, 0.07, 0.7)
    peak_hz = 12 * 0.12**station.softness * log_uniform(rng, 0.5, 2)
    gain *= 1 + rng.exponential(0.8) * resonance(frequency_hz, peak_hz, rng.uniform(0.15, 0.6))
    # Layers ring at many frequencies, so that even an earthquake's spectrum is not smooth.
    knots_hz = np.arange(0, grid.rate_hz / 2 + 3, log_uniform(rng, 0.5, 2.5))
    gain *= flutter(rng, frequency_hz, knots_hz, 0.075 * scatter(rng, 0.3))
    if station.sensor == "short-period":
        gain *= high_pass(frequency_hz, log_uniform(rng, 0.8, 2), 2)
        if rng.random() < 0.5:  # analogue telemetry
            gain *= low_pass(frequency_hz, rng.uniform(15, 30), 4)
    elif station.sensor == "geophone":
        gain *= high_pass(frequency_hz, 4.5, 2)
    elif station.sensor == "accelerometer":
        gain *= frequency_hz / 5
    return gain * low_pass(frequency_hz, 0.42 * grid.rate_hz, 12)


@dataclass(frozen=True)
class Ray:
    """One source and one station in a region."""

    source: Source
    region: Region
    station: Station
    distance_km: float

    @property
    def slant_km(self) -> float:
        return math.hypot(self.distance_km, self.source.depth_km)

    @property
    def regional(self) -> float:
        """Zero at local distances, rising towards one where waves are guided by the crust and the mantle."""
        return 1 - math.exp(-max(self.distance_km - LOCAL_KM, 0) / 80)

    @property
    def shallowness(self) -> float:
        """One at the surface, fading to zero below the crust's slow and broken top."""
        return math.exp(-self.source.depth_km / 2.5)

    @property
    def times(self) -> TravelTimes:
        return travel_times(self.region, self.distance_km, self.source.depth_km)
