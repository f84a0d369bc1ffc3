"""A network's continuous records: earthquakes, blasts at a few quarries, and disturbances at each station."""

import math
from dataclasses import dataclass

import numpy as np

from seisdisc.core.record import KM_PER_DEGREE
from seisdisc.simulation.disturbances import simulate_disturbance
from seisdisc.simulation.noise import band_rms, simulate_noise
from seisdisc.simulation.paths import Ray, Region, Station, draw_region, draw_station
from seisdisc.simulation.sources import Source, draw_source
from seisdisc.simulation.synthesis import log_uniform, make_grid, scatter
from seisdisc.simulation.wavefield import event_motion, to_north_and_east

CENTRE = 45.0, 10.0  # latitude and longitude
QUARRIES = 2
USUAL_DEPTH_KM = 8.0
EVENT_S = 120.0  # for which an event shakes a station
NOISE_S, OVERLAP_S = 600.0, 20.0  # of the pieces of a station's noise, which fade into each other
DISTURBANCES_AN_HOUR = 10
SIGNAL_TO_NOISE = (8.0, 80.0)  # of RMS amplitudes in the first 20 s, at a quarter of the network's width
COUNTS = 20  # of the noise between 1 and 15 Hz


@dataclass(frozen=True)
class NetworkEvent:
    """An event ``origin_s`` after the records start, at ``point``: east + i north of the centre in km."""

    origin_s: float
    point: complex
    source: Source
    size: float


@dataclass(frozen=True)
class Network:
    """The ``points`` of the stations, and the events that they record in ``duration_s``."""

    points: list[complex]
    events: list[NetworkEvent]
    region: Region
    width_km: float
    duration_s: float


def degrees(point: complex) -> tuple[float, float]:
    """Return the latitude and longitude of a point east + i north of the centre."""
    latitude = CENTRE[0] + point.imag / KM_PER_DEGREE
    return latitude, CENTRE[1] + point.real / KM_PER_DEGREE / math.cos(math.radians(latitude))


def draw_network(
    rng: np.random.Generator, kinds: list[str], stations: int, width_km: float, duration_s: float
) -> Network:
    """Draw stations over a disc, and one event of each of the ``kinds`` in each equal part of the time."""

    def anywhere() -> complex:
        return complex(width_km / 2 * math.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random()))

    # A spiral that turns by the golden angle covers a disc evenly, as a planned network does.
    order = np.arange(stations) + 0.5
    angles = 2.4 * order + rng.normal(0, 0.2, stations)
    points = width_km / 2 * np.sqrt(order / stations) * np.exp(1j * angles)
    quarries = [anywhere() for _ in range(QUARRIES)]
    part_s = max(duration_s - EVENT_S, duration_s / 2) / max(len(kinds), 1)
    events = [
        NetworkEvent(
            round(EVENT_S / 4 + part_s * (index + rng.uniform(0, 0.7)), 2),
            quarries[rng.integers(QUARRIES)] if kind == "explosion" else anywhere(),
            draw_source(rng, kind, width_km / 2),
            log_uniform(rng, *SIGNAL_TO_NOISE),
        )
        for index, kind in enumerate(kinds)
    ]
    return Network(points.tolist(), events, draw_region(rng), width_km, duration_s)


def record_station(rng: np.random.Generator, network: Network, point: complex, rate_hz: float) -> np.ndarray:
    """Return the counts of the vertical, north and east at a point."""
    station, length = draw_station(rng), round(network.duration_s * rate_hz)
    ground = _noise(rng, length, rate_hz)
    for _ in range(rng.poisson(DISTURBANCES_AN_HOUR * network.duration_s / 3600)):
        _add(ground, log_uniform(rng, 5, 50) * simulate_disturbance(rng, rate_hz), int(rng.integers(length)))
    for event in network.events:
        motion, travel_s = _motion(rng, network, event, station, point, rate_hz)
        _add(ground, motion, round((event.origin_s + travel_s) * rate_hz))
    ground *= COUNTS
    return ground.round().astype(np.int32)


def _motion(
    rng: np.random.Generator,
    network: Network,
    event: NetworkEvent,
    station: Station,
    point: complex,
    rate_hz: float,
) -> tuple[np.ndarray, float]:
    """Return an event's motion in units of the noise, and the travel time of its first P."""
    away = event.point - point
    ray = Ray(event.source, network.region, station, max(abs(away), 0.1))
    motion = event_motion(rng, make_grid(round(EVENT_S * rate_hz), rate_hz, horizontals=True), ray)
    motion = to_north_and_east(motion, 90 - math.degrees(np.angle(away)))
    motion *= np.minimum(np.linspace(4, 0, motion.shape[1]), 1)
    early = motion[0, : round(20 * rate_hz)]
    level = 3 * band_rms(np.pad(early, 4 * len(early)), rate_hz) * math.sqrt(3 / 8)  # clear of the taper
    spreading = (math.hypot(network.width_km / 4, USUAL_DEPTH_KM) / max(ray.slant_km, 2)) ** 1.3
    return motion * event.size * spreading * scatter(rng, 0.15) / level, ray.times.first_p_s


def _noise(rng: np.random.Generator, length: int, rate_hz: float) -> np.ndarray:
    """Return noise with one spectrum throughout, as a few pieces that follow each other at random."""
    piece, overlap = round(NOISE_S * rate_hz), round(OVERLAP_S * rate_hz)
    stock = simulate_noise(rng, 3 * piece, rate_hz, horizontals=True)
    places = np.arange(piece + overlap)
    fade = np.sin(np.pi / 2 * np.minimum(np.minimum(places, places[::-1]) / overlap, 1))
    ground = np.zeros((3, overlap + length), np.float32)
    for first in range(0, overlap + length, piece):
        _add(ground, stock[:, rng.integers(2 * piece - overlap) + places] * fade, first)
    return ground[:, overlap:]


def _add(ground: np.ndarray, motion: np.ndarray, first: int) -> None:
    part = ground[:, first : first + motion.shape[1]]
    part += motion[:, : part.shape[1]]
