"""One event as a network records it: several stations, each with noise, in counts."""

import math
from dataclasses import dataclass

import numpy as np
from obspy import Trace

from seisdisc.simulation.noise import band_rms, simulate_noise
from seisdisc.simulation.paths import Ray, draw_region, draw_station
from seisdisc.simulation.records import EVENT_KINDS, draw_distance_km, simulate_record
from seisdisc.simulation.sources import draw_source
from seisdisc.simulation.synthesis import log_uniform, make_grid
from seisdisc.simulation.wavefield import event_motion, to_north_and_east

SAMPLES_AFTER_ONSET = 4400
SLOWEST_KM_S = 2.5  # a record lasts until waves of this speed have arrived, which is after Lg
SIGNAL_TO_NOISE = (5.0, 60.0)  # of RMS amplitudes between 1 and 15 Hz, the same for every kind
THREE_COMPONENT_SHARE = 0.9
TWO_BAND_SHARE = 0.15


@dataclass(frozen=True)
class Recording:
    """What one station holds, its high-frequency vertical first. Distance and travel time may be NaN."""

    traces: list[Trace]
    onset_s: float
    travel_s: float
    distance_km: float


def record_event(
    rng: np.random.Generator, kind: str, stations: int, rate_hz: float, distance_km: tuple[float, float]
) -> list[Recording]:
    """Draw one source in one region, and what each station records of it."""
    ranges_km = sorted(draw_distance_km(rng, distance_km) for _ in range(stations))
    region, source = draw_region(rng), draw_source(rng, kind, float(np.median(ranges_km)))
    recordings = []
    for range_km in ranges_km:
        ray = Ray(source, region, draw_station(rng), range_km)
        horizontals = rng.random() < THREE_COMPONENT_SHARE
        length = max(SAMPLES_AFTER_ONSET, round((range_km / SLOWEST_KM_S - ray.times.first_p_s) * rate_hz))
        if kind in EVENT_KINDS:
            motion = event_motion(rng, make_grid(length, rate_hz, horizontals), ray)
            motion, facts = to_north_and_east(motion, rng.uniform(0, 360)), (ray.times.first_p_s, range_km)
        else:
            other = simulate_record(rng, kind, rate_hz, length / rate_hz, 0, horizontals=horizontals)
            motion, facts = np.vstack([other.samples, other.horizontals]), (math.nan, math.nan)
        recordings.append(Recording(*_digitise(rng, ray.station.sensor, motion, rate_hz), *facts))
    return recordings


def _digitise(
    rng: np.random.Generator, sensor: str, motion: np.ndarray, rate_hz: float
) -> tuple[list[Trace], float]:
    """Return the station's channels, and the seconds of noise that precede the motion."""
    onset = int(rng.integers(1200, 1800))
    # The taper of band_rms would hide a signal at the very start.
    level = band_rms(np.pad(motion[0], motion.shape[1]), rate_hz) * math.sqrt(3 * 3 / 8) or 1.0
    ground = np.pad(motion, ((0, 0), (onset, 0))) * log_uniform(rng, *SIGNAL_TO_NOISE) / level
    ground += simulate_noise(rng, ground.shape[1], rate_hz, horizontals=len(ground) > 1)
    counts = np.round(ground * log_uniform(rng, 5, 30) + rng.normal(0, 500, (len(ground), 1)))
    # SEED's band and instrument codes
    short, broad = "EH" if rate_hz >= 80 else "SB"
    prefix = {"broadband": f"{broad}H", "accelerometer": f"{broad}N"}.get(sensor, f"{short}H")
    channels = [(prefix + component, rate_hz, row) for component, row in zip("ZNE", counts, strict=False)]
    if prefix == "HH" and rng.random() < TWO_BAND_SHARE:
        length = counts.shape[1] // 5
        channels.append(("BHZ", rate_hz / 5, np.fft.irfft(np.fft.rfft(counts[0, : 5 * length]), length) / 5))
    traces = [
        Trace(x.round().astype("i4"), {"channel": code, "sampling_rate": hz}) for code, hz, x in channels
    ]
    return traces, onset / rate_hz
