"""The paper's claims, tried on real records. It prints the tables of docs/paper.md.

python benchmarks/paper.py [DATA_FOLDER] [--only NAME ...]
"""

import argparse
import os
from functools import cache
from pathlib import Path

from seisdisc.evaluation.experiments import counter_example_curves, hidden_unit_curves, score_classes
from seisdisc.evaluation.protocol import Plan, event_folds
from seisdisc.evaluation.study import evaluate_methods
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods.dataset import load_dataset
from seisdisc.methods.registry import parse_setups, prepare
from seisdisc.pipeline.options import Options
from seisdisc.recipes.registry import make_recipe
from seisdisc.reports.score_tables import Table, classes_table, curves_table, measures_table

PAIR = parse_setups("paper,mlp")
ONE_CYCLE = Plan(repeats=1)
MEASURES = ("error_rate", "balanced_accuracy", "auc")


@cache
def load(*manifests):
    return load_dataset(checked_inputs(manifests), make_recipe("paper"), Options())


def compare(manifest, methods, plan, level, names=MEASURES):
    evaluation = evaluate_methods(load(manifest), methods, plan)
    usable = ", ".join(
        f"{n['events']} {label}s in {n['records']} records" for label, n in evaluation.counts.items()
    )
    title = f"`{manifest.parent.name}`, {evaluation.description}; usable: {usable}."
    return title, measures_table(evaluation.methods, level, names)


def folds(data):
    methods = "paper,mlp,inverted,autoencoder"
    yield compare(data("socal"), methods, Plan(), "records")
    yield compare(data("cascadia"), methods, Plan(folds=3, repeats=1), "events")


def counter_examples(data):
    for name, score_on, measure in (
        ("socal", "all", "error_rate"),
        ("socal", "unseen", "balanced_accuracy"),
        ("cascadia", "unseen", "balanced_accuracy"),
    ):
        dataset, plan = load(data(name)), Plan(experiments="counter-examples", score_on=score_on)
        curves = counter_example_curves(PAIR, prepare(PAIR, dataset), plan, Options(), (1, 3, 5, 10))
        table = curves_table(curves, "earthquakes", measure)
        auc = curves_table({f"{method}, AUC": curve for method, curve in curves.items()}, "", "auc")
        rows = [[*left, *right[1:]] for left, right in zip(table.rows, auc.rows, strict=True)]
        title = f"`{name}`, {measure.replace('_', ' ')} and AUC on {score_on} records."
        yield title, Table([*table.header, *auc.header[1:]], rows)


def hidden_units(data):
    curves = hidden_unit_curves(PAIR, load(data("socal")), Plan(cycles=3), Options())
    yield "`socal`, balanced accuracy, 3 cycles.", curves_table(curves, "hidden units", "balanced_accuracy")


def extensions(data):
    small = [f"{name}{optimiser}+bands=8+hidden=4" for name in ("paper", "mlp") for optimiser in ("", "+lm")]
    methods = ["paper", "nonzero", "paper+members=3", "hybrid", "hybrid+members=3", "rbf", *small]
    yield compare(data("socal"), ",".join(methods), ONE_CYCLE, "records")


def classes(data):
    dataset = load(data("cascadia"), data("landslides"))
    learners = prepare(parse_setups("paper+bands=16,mlp+bands=16,majority"), dataset)
    scores = score_classes(learners, dataset, event_folds(dataset, 5, 1, 0), Options())
    slides = len({row.event for row in dataset.rows if row.label == "other"})
    yield (
        f"`cascadia` with {slides} usable events of `landslides`, 1 cycle of 5 folds.",
        classes_table(scores, "events"),
    )


def remedies(data):
    base = "mlp+bands=16"
    treated = [f"{base}+raw+{remedy}" for remedy in ("oversample", "undersample", "smote", "weights")]
    names = ("accuracy", "recall", "balanced_accuracy", "auc")
    yield compare(data("cascadia"), ",".join([f"{base}+raw", *treated, base]), ONE_CYCLE, "records", names)


PARTS = {
    part.__name__: part for part in (folds, counter_examples, hidden_units, extensions, classes, remedies)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=os.environ.get("SEISDISC_DATA"), help="or $SEISDISC_DATA")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("name the folder of real waveforms, or set SEISDISC_DATA")
    for part in arguments.only:
        for title, table in PARTS[part](lambda name: Path(arguments.data, name, "manifest.csv")):
            print(f"{title}\n\n{table._repr_markdown_()}\n", flush=True)
