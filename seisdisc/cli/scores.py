"""What ``train`` and ``evaluate`` print."""

from collections.abc import Sequence

import click

from seisdisc.api.train import Training
from seisdisc.cli.terminal import counted, printable
from seisdisc.evaluation.study import UNADAPTED, Evaluation
from seisdisc.reports import score_tables as tables
from seisdisc.reports.score_tables import Table, measures_table

LEVELS = ("records", "events")
SUSPECTS_SHOWN = 20


def print_evaluation(evaluation: Evaluation) -> None:
    held = ", ".join(f"{n['events']} {label} ({n['records']})" for label, n in evaluation.counts.items())
    click.echo(printable(f"Protocol: {evaluation.description}."))
    click.echo(f"Events (records): {held}. Intervals are 95%; explosion is the positive class.")
    click.echo(evaluation.headline)
    for level in LEVELS:
        table = measures_table(evaluation.methods, level, independent=not evaluation.dataset.undated)
        _print(table, "With a label forced on each:" if evaluation.model and level == LEVELS[0] else "")
    if evaluation.coverage:
        _print(tables.coverage_table(evaluation.coverage), "With `uncertain` allowed, as in classify:")
    if curves := evaluation.counter_examples:
        for measure in ("error_rate", "balanced_accuracy"):
            title = f"Mean {tables.HEADINGS[measure]} on {evaluation.plan.score_on} records (± sd):"
            _print(tables.curves_table(curves, "counter-examples", measure), title)
    if curves := evaluation.hidden_units:
        best = ", ".join(f"{curve.best_step} for {name}" for name, curve in curves.items())
        title = f"Balanced accuracy on a third of the events (best: {best}):"
        _print(tables.curves_table(curves, "hidden units", "balanced_accuracy"), title)
    if evaluation.classes:
        for level in LEVELS:
            _print(tables.classes_table(evaluation.classes, level), "Three classes:")
    _print_notes(evaluation.notes, evaluation.dataset.unlabelled)


def print_training(training: Training, path: str) -> None:
    model, notes = training.model, list(training.notes)
    if "adapted_from" in model.card:
        click.echo(printable(notes.pop(0)))
    held = ", ".join(f"{count} {label}" for label, count in model.card["training_events"].items())
    click.echo(printable(f"Saved {model.name} to {path}. Training events: {held}."))
    if training.scores is None:
        click.echo("It has no cross-validated score: that needs 3 new events of each class, and no +raw.")
    else:
        click.echo("Cross-validated by event, with 95% intervals:")
        before = {UNADAPTED: training.start_scores} if training.start_scores else {}
        for level in LEVELS:
            _print(measures_table({model.method: training.scores, **before}, level))
        rows = [[printable(s.event), s.label, f"{s.p_explosion:.2f}"] for s in training.suspects]
        if rows:
            title = "These labels look wrong to networks that never saw them; check the events:"
            _print(Table(["event", "label", "p_explosion"], rows[:SUSPECTS_SHOWN]), title)
        else:
            click.echo("\nNo label looks wrong.")
        if len(rows) > SUSPECTS_SHOWN:
            click.echo(f"and {len(rows) - SUSPECTS_SHOWN} more")
    _print_notes(notes, training.unlabelled)


def _print(table: Table, title: str = "") -> None:
    header, *rows = map(printable, str(table).splitlines())
    click.echo("\n".join(["", *filter(None, [title]), click.style(header, bold=True), *rows]))


def _print_notes(notes: Sequence[str], unlabelled: int) -> None:
    for note in notes:
        click.echo(f"\n{printable(note)}")
    if unlabelled:
        click.echo(f"Left out for want of a label: {counted(unlabelled, 'usable record')}.", err=True)
