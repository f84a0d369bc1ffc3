"""One noise-free record, with source, path, site and instrument all drawn at random."""

import math
from dataclasses import dataclass

import numpy as np

from seisdisc.core.errors import UsageError
from seisdisc.simulation.others import distant_motion, emergent_motion, glitch_motion
from seisdisc.simulation.paths import Ray, draw_region, draw_station
from seisdisc.simulation.sources import draw_source
from seisdisc.simulation.synthesis import log_uniform, make_grid
from seisdisc.simulation.wavefield import event_motion, to_north_and_east

EVENT_KINDS = ("earthquake", "explosion")
OTHER_KINDS = ("emergent", "distant", "glitch")
SECOND_EVENT_SHARE = 0.03
NEAREST_KM, FARTHEST_KM = 0.1, 2000


@dataclass(frozen=True)
class Simulated:
    """A record whose vertical, ``samples``, peaks at one. What a kind does not have is NaN.

    ``horizontals`` has no rows, or two: north and east, for an event that lies at ``back_azimuth_deg``.
    """

    samples: np.ndarray
    horizontals: np.ndarray
    back_azimuth_deg: float
    kind: str
    onset_s: float
    distance_km: float = math.nan
    s_minus_p_s: float = math.nan
    magnitude: float = math.nan
    depth_km: float = math.nan
    is_ripple_fired: bool = False


def check_distances(limits_km: tuple[float, float]) -> None:
    """Refuse a range of distances that a flat crust cannot describe."""
    if not NEAREST_KM <= limits_km[0] <= limits_km[1] <= FARTHEST_KM:
        raise UsageError(
            f"distances from {limits_km[0]} to {limits_km[1]} km: "
            f"give two between {NEAREST_KM} and {FARTHEST_KM} km, the nearer first"
        )


def draw_distance_km(rng: np.random.Generator, limits_km: tuple[float, float]) -> float:
    """Draw a distance as a network sees them: few stations are very near, and few far ones see the event."""
    nearest_km, farthest_km = limits_km
    return nearest_km * (farthest_km / nearest_km) ** rng.beta(1.6, 1.5)


def simulate_record(
    rng: np.random.Generator,
    kind: str,
    rate_hz: float = 100.0,
    duration_s: float = 60.0,
    onset_s: float = 12.0,
    distance_km: tuple[float, float] = (5, 250),
    *,
    horizontals: bool = False,
    magnitudes: tuple[float, float] | None = None,
    sensor: str | None = None,
) -> Simulated:
    """Draw a record that is zero until its first arrival, on the sample nearest ``onset_s``.

    >>> record = simulate_record(np.random.default_rng(0), "explosion", horizontals=True)
    >>> record.samples.shape, record.horizontals.shape
    ((6000,), (2, 6000))
    """
    if kind not in EVENT_KINDS + OTHER_KINDS:
        raise UsageError(f"cannot simulate {kind!r}; choose from {', '.join(EVENT_KINDS + OTHER_KINDS)}")
    check_distances(distance_km)
    onset, length = round(onset_s * rate_hz), round(duration_s * rate_hz)
    if not 0 <= onset < length - 1:
        raise UsageError(f"an onset at {onset_s} s is outside a record of {duration_s} s at {rate_hz} Hz")
    grid = make_grid(length - onset, rate_hz, horizontals)
    facts: tuple = ()
    station = draw_station(rng, sensor)
    if kind == "emergent":
        motion = emergent_motion(rng, grid, station)
    elif kind == "glitch":
        motion = glitch_motion(rng, grid)
    elif kind == "distant":
        depth_km = 0.5 if rng.random() < 0.4 else log_uniform(rng, 5, 600)
        motion = distant_motion(rng, grid, station, depth_km)
        facts = (math.nan, math.nan, math.nan, depth_km)
    else:
        range_km = draw_distance_km(rng, distance_km)
        ray = Ray(draw_source(rng, kind, range_km, magnitudes), draw_region(rng), station, range_km)
        motion = event_motion(rng, grid, ray)
        if rng.random() < SECOND_EVENT_SHARE:  # an aftershock, or the quarry's next shot
            lag = rng.integers(grid.length // 8, grid.length)
            motion[:, lag:] += log_uniform(rng, 0.1, 1.5) * motion[:, : grid.length - lag]
        source = ray.source
        facts = (range_km, ray.times.s_minus_p_s, source.magnitude, source.depth_km, source.is_ripple_fired)
    back_azimuth_deg = rng.uniform(0, 360)
    motion = np.pad(to_north_and_east(motion, back_azimuth_deg), ((0, 0), (onset, 0)))
    motion /= np.abs(motion[0]).max()
    return Simulated(motion[0], motion[1:], back_azimuth_deg, kind, onset / rate_hz, *facts)
