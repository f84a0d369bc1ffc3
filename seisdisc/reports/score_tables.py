"""An evaluation's tables as text, for the terminal, the report, notebooks and the docs alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seisdisc.evaluation.experiments import CLASSES, ClassScores, Curve
from seisdisc.evaluation.measures import COUNTS, Measures
from seisdisc.evaluation.scores import Coverage, Scores

HEADINGS = {
    "balanced_accuracy": "balanced accuracy",
    "balanced_accuracy_with_skips": "a skip as half an error",
    "auc": "AUC",
    "error_rate": "error rate",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "specificity": "specificity",
    "f1": "F-measure",
}
BRIEF = ("balanced_accuracy", "auc", "recall", "specificity")
FULL = tuple(name for name in HEADINGS if name != "balanced_accuracy_with_skips")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    values: Sequence[Sequence[float]] = ()
    """The numbers after each row's name before they were rounded, to sort by."""

    def __str__(self) -> str:
        return "\n".join("  ".join(line).rstrip() for line in self._padded())

    def _repr_markdown_(self) -> str:
        """Return the table as Markdown, which Jupyter shows."""
        header, *rows = self._padded()
        lines = [header, ["-" * len(cell) for cell in header], *rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _padded(self) -> list[list[str]]:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return [[cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines]


def measures_table(
    methods: Mapping[str, Scores], level: str, names: Sequence[str] = BRIEF, independent: bool = True
) -> Table:
    """Return the measures over ``records`` or ``events``, and one more if any of those was skipped."""
    measured: dict[str, Measures] = {name: getattr(scores, level) for name, scores in methods.items()}
    if any(measures.skipped for measures in measured.values()):
        names = [*names, "balanced_accuracy_with_skips"]
    rows = [[method, *map(measures.text, names)] for method, measures in measured.items()]
    corner = level if independent else f"{level} (may not be independent)"
    values = [[measures[name] for name in names] for measures in measured.values()]
    return Table([corner, *(HEADINGS[name] for name in names)], rows, values)


def confusion_table(methods: Mapping[str, Scores], level: str) -> Table:
    rows = []
    for method, scores in methods.items():
        measures: Measures = getattr(scores, level)
        rows.append([method, *(_count(measures[name]) for name in COUNTS), str(measures.skipped)])
    header = ["explosions found", "false alarms", "earthquakes cleared", "explosions missed", "skipped"]
    return Table([level, *header], rows)


def calibration_table(methods: Mapping[str, Scores]) -> Table:
    rows = [
        [method, *(f"{scores.calibration_error(level):.3f}" for level in (scores.by_record, scores.by_event))]
        for method, scores in methods.items()
    ]
    return Table(["expected calibration error", "records", "events"], rows)


def coverage_table(coverage: Mapping[str, Coverage]) -> Table:
    columns = {"labelled": "given a label", "error_among_labelled": "wrong among those"}
    if any(shares.other_labelled is not None for shares in coverage.values()):
        columns["other_labelled"] = "neither class, yet labelled"
    rows = [
        [level, *(_percent(getattr(shares, name)) for name in columns)] for level, shares in coverage.items()
    ]
    return Table(["of the", *columns.values()], rows)


def curves_table(curves: Mapping[str, Curve], step_name: str, measure: str) -> Table:
    """Return the mean and standard deviation over the cycles."""
    cell = "{:.2f} ± {:.2f}".format
    columns = [map(cell, curve.mean(measure), curve.deviation(measure)) for curve in curves.values()]
    steps = map(str, next(iter(curves.values())).steps)
    return Table([step_name, *curves], list(zip(steps, *columns, strict=True)))


def classes_table(methods: Mapping[str, ClassScores], level: str) -> Table:
    names = ["balanced_accuracy", *CLASSES]
    rows = [[method, *map(getattr(scores, level).text, names)] for method, scores in methods.items()]
    return Table([level, "balanced accuracy", *(f"recall: {name}" for name in CLASSES)], rows)


def class_confusion_table(method: str, scores: ClassScores) -> Table:
    rows = [[name, *map(_count, counts)] for name, counts in zip(CLASSES, scores.confusion, strict=True)]
    return Table([method, *(f"called {name}" for name in CLASSES)], rows)


def _count(mean: float) -> str:
    return f"{mean:.1f}".removesuffix(".0")


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{100 * share:.1f}%"
