"""The default model on records that were processed, damaged or picked wrongly."""

import numpy as np
import obspy
from scipy.signal import resample_poly

import seisdisc
from benchmarks.accuracy.bench import LABELS, share
from seisdisc.reports.score_tables import Table

P_S = 5.0


def _from_20_hz(stream):
    for trace in stream:
        trace.data = resample_poly(trace.data, 1, 5, padtype="line")
        trace.stats.sampling_rate = 20
    return stream.interpolate(100)


def _dead_horizontals(stream):
    for trace in stream.select(component="[!Z]"):
        trace.data = np.random.default_rng(0).normal(size=len(trace))
    return stream


def _clipped(stream):
    limit = np.abs(stream.detrend().max()).max() / 4
    for trace in stream:
        trace.data = trace.data.clip(-limit, limit)
    return stream


def _high_passed(corner_hz):
    return lambda stream: stream.detrend().filter("highpass", freq=corner_hz, corners=2)


def _at_40_hz(stream):
    for trace in stream:
        trace.data = resample_poly(trace.data, 2, 5, padtype="line")
        trace.stats.sampling_rate = 40
    return stream


def _repeated_vertical(stream):
    for trace in stream:
        trace.data = stream.select(component="Z")[0].data.copy()
    return stream


def _with_glitch(component, samples):
    def change(stream):
        trace = stream.detrend().select(component=component)[0]
        trace.data[800:][:samples] += 5 * np.abs(trace.data).max()
        return stream

    return change


CHANGES = {
    "as they are": (lambda stream: stream, P_S),
    "as acceleration": (lambda stream: stream.differentiate(), P_S),
    "as displacement": (lambda stream: stream.detrend().integrate(), P_S),
    "through a 1 Hz sensor": (_high_passed(1), P_S),
    "through a 4.5 Hz geophone": (_high_passed(4.5), P_S),
    "at 40 Hz": (_at_40_hz, P_S),
    "with a five-sample glitch on the vertical": (_with_glitch("Z", 5), P_S),
    "with a step on one horizontal": (_with_glitch("[!Z]", None), P_S),
    "with the vertical on all components": (_repeated_vertical, P_S),
    "clipped at a quarter of the peak": (_clipped, P_S),
    "with only noise on the horizontals": (_dead_horizontals, P_S),
    "band-passed from 1 to 10 Hz": (lambda stream: stream.filter("bandpass", freqmin=1, freqmax=10), P_S),
    "interpolated from 20 Hz": (_from_20_hz, P_S),
    "notched from 7 to 9 Hz": (lambda stream: stream.filter("bandstop", freqmin=7, freqmax=9), P_S),
    "with the onset 3 s late": (lambda stream: stream, P_S + 3),
    "starting 2 s after P, picked there": (lambda stream: stream.slice(stream[0].stats.starttime + 7), 0.0),
    "starting 2 s after P, automatic onset": (
        lambda stream: stream.slice(stream[0].stats.starttime + 7),
        "auto",
    ),
}


def spoiled(bench):
    known, rows = bench["socal3"].rows, []
    for name, (change, onset_s) in CHANGES.items():
        streams = [change(obspy.read(row.path)) for row in known]
        rows.append([f"`socal3` {name}", *_labelled(bench.model, known, streams, onset_s)])
    known = [row for row in bench["stead"].rows if row.s_onset_s - row.onset_s < 15]
    streams = [obspy.read(row.path) for row in known]
    for stream, row in zip(streams, known, strict=True):
        stream.trim(stream[0].stats.starttime + row.s_onset_s - 3)
    rows.append(["`stead` with the onset on S", *_labelled(bench.model, known, streams, 3.0)])
    yield Table(["records", "labelled", "wrong among those"], rows)


def _labelled(model, known, streams, onset_s):
    pairs = list(
        zip(
            known,
            seisdisc.classify(streams, onset=onset_s, group="file", model=model, jobs=1).records,
            strict=True,
        )
    )
    labelled = [(row, found) for row, found in pairs if found.predicted in LABELS]
    wrong = [row.label != found.predicted for row, found in labelled]
    return f"{len(labelled) / len(pairs):.0%}", share(
        wrong, [row.event for row, _ in labelled]
    ) if wrong else ""
