"""Made-up histories: a quarry that fires round noon on weekdays, and a fault 60 km away."""

import numpy as np
import obspy

from seisdisc.core.event import Event, Grouping
from seisdisc.core.origin import Origin
from seisdisc.core.results import EventResult
from seisdisc.io.cells import format_time, parse_time

DAY = 86_400
MONDAY = parse_time("2019-01-07T08:00:00")  # Midnight at 120 degrees west.
NOON, NIGHT = MONDAY + 702 * DAY + 12 * 3600, MONDAY + 702 * DAY + 2 * 3600  # On a Wednesday.
QUARRY, FAULT = (46.0, -120.0), (46.54, -120.0)


def events(earthquakes=300, blasts=60, quarry=QUARRY, blast_hour=12, seed=0):
    """Return (time, latitude, longitude, type) for each event."""
    rng = np.random.default_rng(seed)
    times = MONDAY + rng.uniform(0, 700 * DAY, earthquakes)
    made = [(time, *rng.normal(FAULT, 0.05), "earthquake") for time in times]
    for day in rng.choice([day for day in range(700) if day % 7 < 5], blasts, replace=False):
        time = MONDAY + day * DAY + rng.normal(blast_hour, 1) * 3600
        made.append((time, *rng.normal(quarry, 0.01), "quarry blast"))
    return made


def write_catalog(path, made, status=""):
    lines = [
        f"{format_time(t)},{lat:.4f},{lon:.4f},2,id{n},{kind},{status}"
        for n, (t, lat, lon, kind) in enumerate(made)
    ]
    path.write_text("\n".join(["time,latitude,longitude,depth,id,type,status", *lines]))
    return path


def event_at(time, place=(None, None), event="new"):
    return EventResult(Event(event, Grouping.TABLE, origin=Origin(time, *place)), ())


def write_record(path, source, time, noise=0, station="AAA", delay_s=0.0, rate_hz=100):
    """Records of one ``source`` share their signal, which starts 20 s in."""
    t = np.arange(70 * rate_hz) / rate_hz - 20 - delay_s
    hz, phase = np.random.default_rng(source).uniform((1, 0), (12, 7), (200, 2)).T
    signal = np.sin(2 * np.pi * t[:, None] * hz + phase).sum(1) * (t > 0) * np.exp(-np.abs(t) / 8)
    samples = 100 * (signal + np.random.default_rng([source, noise]).normal(size=len(t)))
    header = {"network": "XX", "station": station, "channel": "HHZ", "sampling_rate": rate_hz}
    path.parent.mkdir(parents=True, exist_ok=True)
    trace = obspy.Trace(samples.astype("i4"), header | {"starttime": obspy.UTCDateTime(time - 20)})
    trace.write(str(path), "MSEED")
    return path
