"""The default model on sets that were left out of its training, and on what is neither class."""

from itertools import compress

import numpy as np
import obspy

import seisdisc
from benchmarks.accuracy.bench import LABELS, LEFT_OUT, share
from scripts.real_sets import is_held_out
from seisdisc.core.labels import EXPLOSION, UNCERTAIN
from seisdisc.evaluation.measures import measure
from seisdisc.models.autoencoder import OTHER_KINDS
from seisdisc.reports.score_tables import Table

BOTH_CLASSES = ("socal3", "socal", "france", "carolinas", "cascadia")
ALL_SETS = (*BOTH_CLASSES, "network", "stead", "norcal", "onsets", "tianfu", "sichuan", "sichuan3")
NOISE_S, SAME_ONSET_S = 45, 5


def left_out(bench):
    scored, counted = [], []
    for name in ALL_SETS:
        verdicts = bench.classify_without(name).events
        counted.append([f"`{name}`", *(_counts(verdicts, label) for label in (*LABELS, ""))])
        if name in BOTH_CLASSES:
            is_explosion = np.array([verdict.label == EXPLOSION for verdict in verdicts])
            p_explosion = np.array([[verdict.p_explosion for verdict in verdicts]], float)
            measures = measure(
                is_explosion, p_explosion, np.array([verdict.event for verdict in verdicts]), 0.5
            )
            wrong = [
                verdict.predicted != verdict.label for verdict in verdicts if verdict.predicted in LABELS
            ]
            texts = map(measures.text, ("balanced_accuracy_with_skips", "auc"))
            scored.append([f"`{name}`", *texts, f"{len(wrong) / len(verdicts):.0%}", f"{np.mean(wrong):.0%}"])
    yield Table(["left out", "balanced accuracy", "AUC", "labelled", "wrong among those"], scored)
    yield Table(["earthquake / `uncertain` / explosion", "earthquakes", "explosions", "unknown"], counted)


def neither(bench):
    """Each landslide is judged by the model that did not learn from it."""
    slides = []
    for group in LEFT_OUT:
        verdicts = seisdisc.classify(
            bench.data / "landslides", model=bench.model_without(group[0]), jobs=1
        ).events
        slides += [verdict for verdict in verdicts if verdict.event in bench.landslides_left_out(group)]
    distant = bench.classify_without("distant", ("distance_km", "origin", "latitude", "longitude"))
    files = [file for file in sorted(bench.data.glob("cascadia/*/*.mseed")) if is_held_out(file.parent.name)]
    traces = [obspy.read(file, "MSEED")[0] for file in files]
    traces = [trace.slice(endtime=trace.stats.starttime + NOISE_S) for trace in traces]
    cases = {"`landslides`": slides, "`distant`, with no distance or origin": distant.events}
    picked, forced = (
        seisdisc.classify(traces, onset=onset, group="file", model=bench.model, jobs=1)
        for onset in ("auto", 10.0)
    )
    shared = _seen_elsewhere(picked.records)
    cases["noise, automatic onset"] = picked.events
    cases["the same, if no other station has an onset then"] = [
        v for v in picked.events if v.event not in shared
    ]
    cases["noise, onset forced at 10 s"] = forced.events
    cases["`socal3`, `stead` and `sichuan`"] = [
        verdict for name in ("socal3", "stead", "sichuan") for verdict in bench.classify_without(name).events
    ]
    rows = [
        [
            name,
            ""
            if verdicts[0].label in LABELS
            else share([verdict.predicted in LABELS for verdict in verdicts]),
            str(sum(verdict.p_explosion is not None for verdict in verdicts)),
            *(str(sum(verdict.looks_like == kind for verdict in verdicts)) for kind in OTHER_KINDS),
        ]
        for name, verdicts in cases.items()
    ]
    yield Table(["left out", "given either label", "usable", *(f"`{kind}`" for kind in OTHER_KINDS)], rows)


def _seen_elsewhere(rows):
    """Return the events whose onset another station shares. They are small earthquakes, and not noise."""
    rows = [row for row in rows if row.onset_time]
    times, stations = (
        np.array([row.onset_time for row in rows]),
        np.array([row.channel.split(".")[1] for row in rows]),
    )
    shared = (np.abs(times[:, None] - times) < SAME_ONSET_S) & (stations[:, None] != stations)
    return {row.event for row in compress(rows, shared.any(axis=1))}


def _counts(verdicts, label):
    called = [verdict.predicted for verdict in verdicts if verdict.label == label]
    return " / ".join(str(called.count(word)) for word in (LABELS[0], UNCERTAIN, LABELS[1])) if called else ""
