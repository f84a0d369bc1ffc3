"""Models trained or adapted in the region that they are tested on."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy.bench import ALL_METHODS, BASELINES, figures, scores_table
from seisdisc.evaluation.protocol import Plan
from seisdisc.evaluation.scores import score, score_model
from seisdisc.evaluation.study import evaluate_methods
from seisdisc.evaluation.validation import transfer
from seisdisc.io.cells import parse_time
from seisdisc.methods.registry import DEFAULT, parse_setups, prepare
from seisdisc.reports.score_tables import Table

RECENT = parse_time("2015-01-01T00:00:00")
ADAPTING_EVENTS, ADAPTING_DRAWS = 5, 10


def within_socal(bench):
    methods = evaluate_methods(bench["socal3"], ALL_METHODS, Plan(repeats=1)).methods
    yield scores_table("within `socal3`, 5 folds", methods, "records")


def within_cascadia(bench):
    cascadia = bench["cascadia"]
    methods = dict(evaluate_methods(cascadia, ALL_METHODS, Plan(repeats=1)).methods)
    by_year = [replace(o, log_odds=1.0 if o.event.origin.time >= RECENT else -1.0) for o in cascadia.outcomes]
    methods["2015 or later means explosion"] = score([by_year], cascadia.skipped)
    rows = [
        [name, *figures(scores, "events"), *figures(scores.take(_recent(scores.rows)), "events")]
        for name, scores in methods.items()
        if name != "majority"
    ]
    yield Table(
        ["within `cascadia`, 5 folds, events", "balanced accuracy", "AUC", "from 2015 on", "AUC"], rows
    )
    methods = evaluate_methods(cascadia, ALL_METHODS, Plan(folds=3, repeats=1, hold_out="stations")).methods
    yield scores_table("`cascadia`, stations and events held out", methods, "events")


def adapted(bench):
    """Each draw adapts on a few events and is tested on all the others."""
    socal, rng = bench["socal3"], np.random.default_rng(0)
    (trainer,) = prepare(parse_setups(DEFAULT), socal, start=bench.model)
    found = {name: [] for name in ("default model, adapted", "default model, as it is", *BASELINES)}
    for _ in range(ADAPTING_DRAWS):
        few = [
            rng.choice(np.unique(socal.events[socal.classes == goal]), ADAPTING_EVENTS, False)
            for goal in (0, 1)
        ]
        seen = np.isin(socal.events, few)
        rest = socal.take(~seen)
        models = trainer.fit(np.flatnonzero(seen)).model, bench.model
        scores = [score_model(model, rest) for model in models]
        scores += [transfer(method, socal.take(seen), rest) for method in BASELINES]
        for draws, scored in zip(found.values(), scores, strict=True):
            draws.append(scored.records)
    rows = [
        [name, *(_mean(draws, key) for key in ("balanced_accuracy_with_skips", "auc"))]
        for name, draws in found.items()
    ]
    yield Table(
        [f"5 `socal3` events a class, mean of {ADAPTING_DRAWS} draws, records", "balanced accuracy", "AUC"],
        rows,
    )


def _recent(rows):
    return np.array([row.origin >= RECENT for row in rows])


def _mean(draws, name):
    value, low, high = np.mean([(measures[name], *measures.intervals[name]) for measures in draws], axis=0)
    return f"{value:.2f} ({low:.2f}-{high:.2f})"
