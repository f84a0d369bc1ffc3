"""The real records that the picker learns from, with onsets that are model-labelled by PhaseNet."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import obspy
import onnxruntime
from scipy.signal import butter, find_peaks, sosfilt

from scripts.real_sets import is_held_out
from seisdisc.processing.resample import resample

RATE_HZ = 100
PHASENET_SAMPLES = 3072
P, S = 0, 1


@dataclass(frozen=True)
class Recording:
    """One or three rows of samples at ``RATE_HZ``, the vertical first, and each phase, sample and weight.

    ``native_hz`` is the rate that it was recorded at. Unless ``has_s``, an S wave may be there unlabelled.
    """

    samples: np.ndarray
    onsets: list[tuple[int, float, float]] = field(default_factory=list)
    has_s: bool = True
    native_hz: int = RATE_HZ

    def stretched(self, factor):
        """Return it so many times as long, which stands for another size and distance."""
        new_hz = round(RATE_HZ * factor)
        onsets = [(phase, at * new_hz / RATE_HZ, weight) for phase, at, weight in self.onsets]
        return replace(self, samples=resample(self.samples, RATE_HZ, new_hz), onsets=onsets)


class PhaseNet:
    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.network = onnxruntime.InferenceSession(path, options)

    def probabilities(self, samples, low_hz=1):
        """Return P and S for each sample, as a tapered mean over windows that overlap."""
        length, hop = samples.shape[1], PHASENET_SAMPLES // 3
        padded = np.zeros((3, max(length, PHASENET_SAMPLES)), np.float32)
        padded[: len(samples), :length] = high_passed(samples, low_hz)
        last = padded.shape[1] - PHASENET_SAMPLES
        sums, taper = np.zeros((3, padded.shape[1])), np.hanning(PHASENET_SAMPLES) + 0.01
        for first in [*range(0, last, hop), last]:
            window = padded[:, first : first + PHASENET_SAMPLES]
            window = window / (window.std(axis=1, keepdims=True) + 1e-20)
            found = self.network.run(None, {"x": window[None]})[0][0]
            sums[:, first : first + PHASENET_SAMPLES] += taper * np.vstack([found[:2], np.ones_like(taper)])
        return (sums[:2] / sums[2])[:, :length]

    def onsets(self, samples, least, filters_hz=(1,)):
        """Return the phase, sample and height of each peak, under whichever filter shows it best."""
        curves = np.max([self.probabilities(samples, low_hz) for low_hz in filters_hz], axis=0)
        return [
            (phase, at, curves[phase, at])
            for phase in (P, S)
            for at in find_peaks(curves[phase], least, distance=RATE_HZ)[0]
        ]


def high_passed(samples, low_hz):
    return sosfilt(butter(2, low_hz, "highpass", fs=RATE_HZ, output="sos"), samples - samples[..., :1])


def read_recording(path):
    """Return a file's recording and its start, or ``None`` if it is broken or slow."""
    traces = sorted(obspy.read(path), key=lambda trace: trace.id, reverse=True)
    rate_hz, start = traces[0].stats.sampling_rate, max(trace.stats.starttime for trace in traces)
    if len(traces) not in (1, 3) or len({trace.id for trace in traces}) < len(traces) or rate_hz < 40:
        return None
    rows = [trace.slice(start).data for trace in traces]
    samples = np.array([row[: min(map(len, rows))] for row in rows], float)
    samples = resample(samples - samples.mean(axis=1, keepdims=True), rate_hz, RATE_HZ)
    if not samples.std(axis=1).all():
        return None
    samples = (samples / samples[0].std()).astype(np.float32)
    return Recording(samples, native_hz=min(round(rate_hz), RATE_HZ)), start


def manifest(folder):
    with open(folder / "manifest.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def with_first_p(recording, onsets, origin=None):
    """Label the first P where quiet gives way to a lasting signal, and the S that fits it, if any."""
    power = high_passed(recording.samples[0], 2) ** 2
    for phase, at, _ in onsets:
        if phase != P or at < 4 * RATE_HZ or (origin and not 0 < at - origin < 15 * RATE_HZ):
            continue
        noise = np.median(power[max(at - 20 * RATE_HZ, 0) : at]) / 0.455  # of a squared normal variable
        if power[at - 3 * RATE_HZ : at - 10].mean() > 2 * noise or power[at : at + 300].mean() < 4 * noise:
            continue
        soonest, latest = (0.45 * (at - origin) - 20, at - origin + 50) if origin else (50, 30 * RATE_HZ)
        s_waves = [(height, s) for phase, s, height in onsets if phase == S and soonest < s - at < latest]
        labels = [(P, at, 1.0)] + [(S, s, 1.0) for _, s in sorted(s_waves)[-1:]]
        return replace(recording, onsets=labels, has_s=bool(s_waves))
    return None


def read_cascadia(data, teacher):
    """Return the labelled events, and the noise before the origins, of all but the held-out third."""
    events, noises, bursts = [], [], defaultdict(list)
    for row in manifest(data / "cascadia"):
        if is_held_out(row["event"]):
            continue
        recording, start = read_recording(data / "cascadia" / row["path"]) or (None, None)
        if not recording or recording.samples.shape[1] < 149 * RATE_HZ:
            continue
        origin = round((obspy.UTCDateTime(row["origin"]) - start) * RATE_HZ)
        first = origin - 6 * RATE_HZ
        onsets = teacher.onsets(recording.samples[:, first : first + PHASENET_SAMPLES], 0.25, (1, 4))
        if event := with_first_p(recording, [(phase, first + at, top) for phase, at, top in onsets], origin):
            events += [event] * (3 if row["label"] == "explosion" else 1)
        noise = recording.samples[:, : origin - RATE_HZ]
        power = np.convolve(high_passed(noise[0], 2) ** 2, np.ones(2 * RATE_HZ), "valid")
        burst = power.argmax() if power.max() > 4 * np.median(power) else np.nan
        bursts[row["event"]].append(burst)
        if np.median(power) > 0 and (np.isnan(burst) or not teacher.onsets(noise, 0.6)):
            noises.append((replace(recording, samples=noise), row["event"], burst))
    # A burst that two more stations see within 6 s is another event.
    return events, [
        noise
        for noise, event, burst in noises
        if sum(abs(other - burst) < 6 * RATE_HZ for other in bursts[event]) < 3
    ]


def read_events(data, teacher):
    """Return the labelled records of `france`, and those of `regional` that may be trained on."""
    paths = [
        data / name / row["path"]
        for name in ("france", "regional")
        for row in manifest(data / name)
        if row.get("may_train", "yes") == "yes"
    ]
    recordings = [each[0] for each in map(read_recording, paths) if each]
    labelled = (with_first_p(each, teacher.onsets(each.samples, 0.25, (1, 4))) for each in recordings)
    return [each for each in labelled if each]


def read_continuous(data, name, teacher, confirmed):
    """Return each station's labelled hours. If ``confirmed``, an onset needs one at another station too."""
    read = [read_recording(path) for path in sorted((data / "continuous" / name).glob("*.mseed"))]
    found = [teacher.onsets(recording.samples, 0.15, (1, 6)) for recording, _ in read]
    clear = [
        np.array([start.timestamp + at / RATE_HZ for _, at, height in onsets if height > 0.3])
        for (_, start), onsets in zip(read, found, strict=True)
    ]
    return [
        replace(
            recording,
            onsets=[
                (phase, at, min(2 * height, 1))
                for phase, at, height in onsets
                if not confirmed
                or sum((abs(times - start.timestamp - at / RATE_HZ) < 3).any() for times in clear) > 1
            ],
        )
        for (recording, start), onsets in zip(read, found, strict=True)
    ]
