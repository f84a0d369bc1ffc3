"""The default model on sets that were left out of its training, beside QuakeXNet and the baselines."""

from dataclasses import replace

import numpy as np
import obspy

import seisdisc
from benchmarks.accuracy.bench import BASELINES, LABELS, LEFT_OUT, figures, share
from scripts import quakexnet
from scripts.real_sets import join_sets
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER, UNCERTAIN
from seisdisc.core.reasons import NO_REASON, Reason
from seisdisc.evaluation.scores import score
from seisdisc.evaluation.validation import transfer
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods.dataset import in_batches, load_dataset
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.vote import judge_events
from seisdisc.reports.score_tables import Table

BOTH_CLASSES = ("socal3", "socal", "france", "carolinas", "cascadia")
ALL_SETS = (*BOTH_CLASSES, "network", "stead", "norcal", "onsets", "tianfu")
BASELINE_SETS = ("france", "carolinas", "cascadia", "onsets", "norcal")


def left_out(bench):
    scored, labelled = [], []
    for name in ALL_SETS:
        model = bench.model_without(name)
        dataset = load_dataset(
            checked_inputs([bench.data / name / "manifest.csv"]), model.recipe, Options(), model
        )
        methods = {
            "default model": score([dataset.outcomes], dataset.skipped, model.calibration),
            "QuakeXNet": score([_quakexnet_outcomes(bench.quakexnet, dataset)], dataset.skipped),
        }
        for method, scores in methods.items():
            verdicts = judge_events(scores.outcomes[0], replace(model, calibration=scores.calibration))
            labelled.append(
                [f"`{name}`", method, *_counts(verdicts, EARTHQUAKE), *_counts(verdicts, EXPLOSION)]
            )
        if name in BOTH_CLASSES:
            others = [other for other in BASELINE_SETS if other != name]
            source = join_sets([bench[other] for other in others], others)
            if name != "socal":  # the baselines read the vertical alone, so `socal3` stands for both
                methods |= {method: transfer(method, source, bench[name]) for method in BASELINES}
            scored += [
                [
                    f"`{name}`",
                    method,
                    *figures(scores, "events"),
                    scores.records.text("auc"),
                    *_coverage(scores),
                ]
                for method, scores in methods.items()
            ]
    yield Table(
        [
            "left out",
            "method",
            "balanced accuracy",
            "AUC",
            "AUC over records",
            "labelled",
            "wrong among those",
        ],
        scored,
    )
    outcomes = ("right", UNCERTAIN, "wrong")
    yield Table(
        ["left out", "method", *(f"{label}s: {word}" for label in LABELS for word in outcomes)], labelled
    )


def neither(bench):
    """Each landslide is judged by the model that did not learn from it."""
    slides = []
    for group in LEFT_OUT:
        verdicts = seisdisc.classify(bench.data / "landslides", model=bench.model_without(group[0])).events
        slides += [verdict for verdict in verdicts if verdict.event in bench.landslides_left_out(group)]
    distant = bench.classify_without("distant", ("distance_km", "origin", "latitude", "longitude"))
    cases = {"`landslides`": slides, "`distant`, with no distance or origin": distant.events}
    rows = [[name, share([v.predicted in LABELS for v in verdicts])] for name, verdicts in cases.items()]
    yield Table([f"{OTHER} events, left out", "given either label"], rows)


def _counts(verdicts, label):
    called = [verdict.predicted for verdict in verdicts if verdict.label == label]
    right, uncertain = called.count(label), called.count(UNCERTAIN)
    return [str(count) if called else "" for count in (right, uncertain, len(called) - right - uncertain)]


def _coverage(scores):
    events = scores.coverage["events"]
    return f"{events.labelled:.0%}", f"{events.error_among_labelled or 0:.0%}"


def _quakexnet_outcomes(peer, dataset):
    """It gets the same records and onsets, 100 s long. A record that it calls neither class does not vote."""
    batches = (np.stack([_long_window(row) for row in rows]) for rows in in_batches(dataset.rows))
    logits = np.concatenate([peer.logits(windows, quakexnet.ONSET_S) for windows in batches])
    reasons = [NO_REASON, NO_REASON, *(Reason.UNFAMILIAR.because(why) for why in ("noise", "surface event"))]
    return [
        replace(
            outcome,
            row=replace(outcome.row, reason=reasons[own.argmax()]),
            log_odds=float(own[quakexnet.EXPLOSION] - own[quakexnet.EARTHQUAKE]),
        )
        for outcome, own in zip(dataset.outcomes, logits, strict=True)
    ]


def _long_window(row):
    stream = obspy.read(row.path).merge(fill_value="interpolate")
    traces = [trace for trace in stream if trace.id[:-1] == row.channel[:-1]] or stream
    traces = sorted(traces, key=lambda trace: (trace.id == row.channel, trace.id), reverse=True)[:3]
    start = traces[0].stats.starttime + row.onset_s - quakexnet.ONSET_S
    window = np.full((3, 10_000), np.nan)
    for samples, trace in zip(window, traces, strict=False):
        trace.trim(start, start + 100).detrend()
        if trace.stats.sampling_rate != 100:
            trace.resample(100, window=None)
        first = max(round((trace.stats.starttime - start) * 100), 0)
        samples[first : first + len(trace)] = trace.data[: 10_000 - first]
    return window
