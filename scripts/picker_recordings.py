"""What the picker learns from `cascadia`, which has no picks: its sharpest onsets, and its noise."""

import csv
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import obspy
from scipy.signal import butter, sosfilt

from seisdisc.picking.aic import aic_split


@dataclass(frozen=True)
class Recording:
    event: str
    label: str
    samples: np.ndarray
    rate_hz: float
    origin_s: float

    @cached_property
    def power(self):
        """Squared samples from 2 Hz up."""
        sections = butter(2, [2, 0.4 * self.rate_hz], "bandpass", fs=self.rate_hz, output="sos")
        return sosfilt(sections, self.samples - self.samples[0]) ** 2

    @property
    def noise_length(self):
        return round((self.origin_s - 1) * self.rate_hz)


def is_held_out(event):
    """A third of the events give neither signal nor noise to training."""
    return zlib.crc32(event.encode()) % 3 == 0


def read_cascadia(data, held_out):
    """Return the unbroken recordings of the held-out events, or of the others."""
    with open(data / "cascadia" / "manifest.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if is_held_out(row["event"]) == held_out]
    recordings = []
    for row in rows:
        trace = obspy.read(data / "cascadia" / row["path"], "MSEED")[0]
        origin_s = obspy.UTCDateTime(row["origin"]) - trace.stats.starttime
        if origin_s > 49 and trace.stats.endtime - trace.stats.starttime > 149:
            samples, rate_hz = trace.data.astype(float), trace.stats.sampling_rate
            recordings.append(Recording(row["event"], row["label"], samples, rate_hz, origin_s))
    return recordings


def quiet_before_origin(recordings):
    """Leave out recordings that are dead before the origin, or hold another event there.

    An event is a burst that is very large, or that two more stations see within 6 s.
    """
    bursts_s, candidates = defaultdict(list), []
    for recording in recordings:
        power = running_mean(recording.power[: recording.noise_length], round(2 * recording.rate_hz))
        burst_s = power.argmax() / recording.rate_hz if power.max() > 4 * np.median(power) else np.nan
        bursts_s[recording.event].append(burst_s)
        if power.max() < 300 * np.median(power):
            candidates.append((recording, burst_s))
    return [
        recording
        for recording, burst_s in candidates
        if sum(abs(other_s - burst_s) < 6 for other_s in bursts_s[recording.event]) < 3
    ]


def running_mean(values, count):
    return np.convolve(values, np.ones(count) / count, "valid")


def sharp_onset_s(recording):
    """Return the AIC onset where quiet noise gives way at once to a lasting signal, else ``None``."""
    power, rate_hz = recording.power, recording.rate_hz
    origin, second, quarter = recording.noise_length, round(rate_hz), round(rate_hz / 4)
    noise = power[origin - 10 * second : origin].mean()
    loud = running_mean(power[origin : origin + 16 * second], quarter) > 16 * noise
    if not noise or not loud.any():
        return None
    first = origin + loud.argmax() + quarter - 2 * second
    around = power[first : first + 2 * second + quarter]
    onset = first + aic_split(around, 2, len(around) - 2)
    before, after = power[onset - 5 * second : onset - 1] / noise, power[onset:] / noise
    quiet = running_mean(before, 2 * quarter).max() < 3.5 and before[-3 * second :].mean() < 1.6
    sharp = after[: 2 * quarter].mean() > 12 and np.median(after[: 2 * second]) > 4
    return (onset - 0.5) / rate_hz if quiet and sharp else None
