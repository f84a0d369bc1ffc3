"""The figures of an evaluation. A method keeps its colour in all of them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.metrics import precision_recall_curve, roc_curve

from seisdisc.core.labels import EARTHQUAKE
from seisdisc.evaluation.experiments import Curve
from seisdisc.evaluation.measures import reliability
from seisdisc.evaluation.scores import Level
from seisdisc.evaluation.study import Evaluation
from seisdisc.methods.dataset import CLASS_OF
from seisdisc.methods.registry import DEFAULT, MAJORITY
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.record_figure import draw_waveform
from seisdisc.reports.score_tables import HEADINGS
from seisdisc.reports.waveforms import COLOURS, Filter

WIDTH = 11.5
GREY = "#8a94a3"
CURVE_POINTS = 400
PANELS_A_ROW = 3


def error_rate_figure(evaluation: Evaluation) -> Figure:
    """Draw the paper's Figure 2, beside the balanced error, in which both classes count equally."""
    methods = evaluation.methods
    figure, panels = _panels(2, 0.9 + 0.32 * len(methods))
    for axes, name in zip(panels, ("error_rate", "balanced_accuracy"), strict=True):
        figures = np.array([[s.records[name], *s.records.intervals[name]] for s in methods.values()])
        value, *ends = (figures if name == "error_rate" else 1 - figures).T
        colours = [_style(evaluation, method)["color"] for method in methods]
        axes.barh(list(methods), value, 0.65, xerr=np.abs(np.sort(ends, 0) - value), color=colours, capsize=3)
        axes.set(xlabel="error rate" if name == "error_rate" else "balanced error (1 - balanced accuracy)")
        axes.invert_yaxis()
    return figure


def ranking_figure(evaluation: Evaluation, level: str) -> Figure:
    """Draw ROC, precision-recall and calibration curves over all repeats of ``records`` or ``events``."""
    figure, (roc, precision, calibration) = _panels(3, 4.2)
    for method, scores in evaluation.methods.items():
        items = scores.by_record if level == "records" else scores.by_event
        truth, p = _pooled(items)
        if len(np.unique(truth)) < 2:
            continue
        style = _style(evaluation, method)
        roc.plot(*_thinned(*roc_curve(truth, p)[:2]), label=method, **style)
        precisions, recalls, _ = precision_recall_curve(truth, p)
        precisions[-1] = precisions[-2]  # scikit-learn ends every curve at 1
        precision.plot(*_thinned(recalls, precisions), drawstyle="steps-post", **style)
        if method != MAJORITY:
            bins = reliability(truth, p, scores.calibration.prior, 10 if len(items.events) > 500 else 5)
            calibration.plot(bins.predicted, bins.observed, linewidth=0.8, **style)
            calibration.scatter(bins.predicted, bins.observed, 6 + 160 * bins.share, style["color"], zorder=3)
    calibration.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    roc.set(title="ROC", xlabel="earthquakes called explosions", ylabel="recall of explosions")
    precision.set(title="Precision and recall", xlabel="recall", ylabel="precision")
    calibration.set(title="Calibration", xlabel="p_explosion", ylabel="share of explosions, reweighted")
    for axes in figure.axes:
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _legend(figure, roc)
    return figure


def reconstruction_figure(evaluation: Evaluation) -> Figure | None:
    """Draw each autoencoder's reconstruction errors on the tested records, by class, with thresholds."""
    scales = {name: scale for name in evaluation.predictions if (scale := _error_scale(evaluation, name))}
    if not scales:
        return None
    figure, panels = _panels(len(scales), 2.9)
    plan = evaluation.plan
    for axes, (name, (sign, meaning)) in zip(panels, scales.items(), strict=True):
        made = evaluation.predictions[name]
        evidence = [(p.log_odds - p.calibration.intercept) / p.calibration.slope for p in made]
        errors = sign * np.concatenate(evidence)
        classes = np.concatenate([evaluation.dataset.classes[prediction.split.test] for prediction in made])
        needed = logit(plan.threshold) - logit(plan.prior)
        thresholds = [sign * (needed - p.calibration.intercept) / p.calibration.slope for p in made]
        limits = [*np.nanpercentile(errors, (0.5, 99.5)), np.median(thresholds)]
        edges = np.histogram_bin_edges(limits, 36).tolist()
        for label, number in CLASS_OF.items():
            if len(shown := errors[(classes == number) & ~np.isnan(errors)].clip(edges[0], edges[-1])):
                shares, colour = np.full(len(shown), 1 / len(shown)), COLOURS.get(label, GREY)
                axes.hist(shown, edges, weights=shares, color=colour, alpha=0.55, label=label)
        axes.axvspan(*np.clip([min(thresholds), max(thresholds)], edges[0], edges[-1]), color="k", alpha=0.07)
        axes.axvline(np.median(thresholds), color="k", linestyle="--", linewidth=1.2, label="threshold")
        axes.set(title=name, xlabel=meaning, ylabel="share of the class")
    _legend(figure, panels[0])
    return figure


def curves_figure(evaluation: Evaluation, curves: Mapping[str, Curve], step_name: str) -> Figure:
    """Draw the paper's Figure 3: each measure's mean over the cycles, within one standard deviation."""
    first = next(iter(curves.values()))
    figure, panels = _panels(len(first.values), 3.8)
    places = range(len(first.steps))
    for axes, name in zip(panels, first.values, strict=True):
        for method, curve in curves.items():
            mean, deviation, style = curve.mean(name), curve.deviation(name), _style(evaluation, method)
            axes.plot(places, mean, marker="o", markersize=3.5, label=method, **style)
            low, high = np.clip([mean - deviation, mean + deviation], 0, 1)
            axes.fill_between(places, low, high, color=style["color"], alpha=0.12, linewidth=0)
        every = 1 + len(places) // 12
        axes.set_xticks(places[::every], [str(step) for step in first.steps[::every]])
        axes.set(xlabel=step_name, ylabel=HEADINGS[name])
    _legend(figure, panels[0])
    return figure


def waveform_figure(window: np.ndarray, recipe: Recipe, label: str) -> Figure:
    figure, (axes,) = _panels(1, 1.25, 5.5)
    time_s = (np.arange(len(window)) - LEAD_SAMPLES) / recipe.rate_hz
    draw_waveform(axes, time_s, Filter(recipe.rate_hz / 100)(window, recipe.rate_hz), label, 0)
    axes.spines["left"].set_visible(False)
    return figure


def _error_scale(evaluation: Evaluation, name: str) -> tuple[int, str] | None:
    """Return the sign that turns an autoencoder's evidence back into its error, and that error's meaning."""
    if name.partition("+")[0] == DEFAULT:
        return -1, "error against x + 1, less that against -(x + 1)"
    if evaluation.model and "concept" in evaluation.model.network.weights:
        concept = evaluation.model.network.weights["concept"].item()
    elif name in evaluation.setups and evaluation.setups[name].takes("concept"):
        concept = CLASS_OF[evaluation.plan.concept]
    else:
        return None
    return (1 if concept == CLASS_OF[EARTHQUAKE] else -1), "RMS distance from the concept's target"


def _panels(count: int, height: float, width: float = WIDTH) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, PANELS_A_ROW), -(-count // PANELS_A_ROW)
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _style(evaluation: Evaluation, method: str) -> dict:
    if method == MAJORITY:
        return {"color": GREY, "linestyle": "--"}
    colours = [colormaps["tab10"](number) for number in range(10) if number != 7]  # the eighth is grey
    lap, number = divmod(list(evaluation.methods).index(method), len(colours))
    return {"color": to_hex(colours[number]), "linestyle": ("-", ":", "-.")[lap % 3]}


def _legend(figure: Figure, source: Axes) -> None:
    handles, labels = source.get_legend_handles_labels()
    if handles:
        columns = max(1, min(len(labels), 110 // (max(map(len, labels)) + 6)))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def _pooled(level: Level) -> tuple[np.ndarray, np.ndarray]:
    scored = ~np.isnan(level.p_explosion)
    return np.broadcast_to(level.is_explosion, scored.shape)[scored], level.p_explosion[scored]


def _thinned(x: np.ndarray, y: np.ndarray) -> Sequence[np.ndarray]:
    kept = np.unique(np.linspace(0, len(x) - 1, CURVE_POINTS).round().astype(int))
    return x[kept], y[kept]
