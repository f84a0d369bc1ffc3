"""Records drawn with Matplotlib: the plot of ``seisdisc inspect``."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from seisdisc.core.channels import code_of
from seisdisc.core.errors import UsageError
from seisdisc.core.record import Record
from seisdisc.core.row import Row
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.models.model import Model
from seisdisc.pipeline.views import RecordView
from seisdisc.processing.resample import resample
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.numbers import describe_discriminants, shown_verdict
from seisdisc.reports.waveforms import COLOURS, peak, shown_span, spectrum, thinned

FORMATS = ("png", "pdf", "svg")
MOST_RECORDS = 12
NEUTRAL = "#444444"
SPECTRA_RATE_HZ = 50.0
FRAME_SAMPLES = 160


def save_record_figure(path: StrPath, views: Sequence[RecordView], model: Model) -> None:
    """Draw each record's components, spectrogram and spectrum, with its discriminants below them."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise UsageError(f"{path}: a plot's name ends in one of {', '.join(FORMATS)}")
    views = views[:MOST_RECORDS]
    figure = Figure(figsize=(13, 3.4 * len(views)), layout="constrained")
    for view, part in zip(views, figure.subfigures(len(views), squeeze=False).flat, strict=True):
        _draw_record(part, view, model)
    with atomic(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=90)


def draw_waveform(
    axes: Axes, time_s: np.ndarray, samples: np.ndarray, label: str, onset_s: float | None
) -> None:
    """Draw a trace in its class's colour, with a line at the P onset."""
    axes.plot(*thinned(time_s, samples, 2000), linewidth=0.5, color=COLOURS.get(label, NEUTRAL))
    if onset_s is not None:
        axes.axvline(onset_s, color=COLOURS["P"], linewidth=1)
    axes.set(yticks=[], xmargin=0)


def _draw_record(figure: SubFigure, view: RecordView, model: Model) -> None:
    row, record, left = view.row, view.record, {"x": 0.005, "ha": "left", "parse_math": False}
    outcome = [str(row.reason)]
    if row.p_explosion is not None:
        outcome = [shown_verdict(row, model.calibration), row.reason.code or ""]
    title = row.channel or Path(row.path).name, *outcome, *row.flags
    figure.suptitle("   ".join(filter(None, title)), **left)
    if not record:
        return
    traces, spectrogram, spectra = figure.subplots(1, 3, width_ratios=(5, 3, 2))
    _draw_components(traces, view, record)
    if not (view.result and view.result.is_usable) or row.onset_s is None:
        spectrogram.set_axis_off()
        spectra.set_axis_off()
        return
    for phase, span_s in view.result.phase_windows_s.items():
        traces.axvspan(*np.add(span_s, row.onset_s), color=COLOURS[phase], alpha=0.12, linewidth=0)
        middle_s, top = row.onset_s + np.mean(span_s), traces.get_xaxis_transform()
        traces.text(middle_s, 1.01, phase, color=COLOURS[phase], ha="center", transform=top)
    _draw_frequencies(spectrogram, spectra, record, row, view.recipe or model.recipe)
    discriminants = describe_discriminants(row, view.distance_km)
    figure.supxlabel("\n".join(discriminants), size=9, family="monospace", **left)


def _draw_components(axes: Axes, view: RecordView, record: Record) -> None:
    """Draw the vertical above its horizontals, all on one scale."""
    row, components = view.row, (record, *record.horizontals)
    spans = [shown_span(component, (row.onset_s or 0) - component.offset_s) for component in components]
    apart = 1.6 * max(peak(samples) for _, samples in spans)
    for n, (component, (time_s, samples)) in enumerate(zip(components, spans, strict=True)):
        draw_waveform(axes, time_s + component.offset_s, samples / apart - n, row.predicted, row.onset_s)
    if row.s_onset_s is not None:
        axes.axvline(row.s_onset_s, color=COLOURS["S"], linewidth=1)
    codes = [code_of(component.channel) for component in components]
    axes.set_yticks(-np.arange(len(codes)), codes, parse_math=False)
    axes.set(xlabel="seconds from the first sample (high-passed)")


def _draw_frequencies(spectrogram: Axes, spectra: Axes, record: Record, row: Row, recipe: Recipe) -> None:
    """Draw the spectrogram of the model's window and the noise before it, and the spectra of both."""
    onset_s, window_s = row.onset_s or 0.0, recipe.delay_s + recipe.window_s
    time_s, samples = shown_span(record, onset_s)
    near = np.abs(time_s - onset_s - 0.4 * window_s) <= 0.6 * window_s
    rate_hz = min(record.rate_hz, SPECTRA_RATE_HZ)
    samples = resample(np.nan_to_num(samples[near]), record.rate_hz, rate_hz)
    time_s = time_s[near][0] - onset_s + np.arange(len(samples)) / rate_hz

    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, FRAME_SAMPLES // 2), FRAME_SAMPLES)[
        ::10
    ]
    level = np.log10(np.abs(np.fft.rfft(frames * np.hanning(FRAME_SAMPLES), 512)).T + 1e-30)
    box = (time_s[0], time_s[-1], 0, rate_hz / 2)
    spectrogram.imshow(level, origin="lower", aspect="auto", extent=box, vmin=level.max() - 2, cmap="inferno")
    spectrogram.set(ylim=(0, 0.45 * rate_hz), xlabel="seconds after P", ylabel="Hz")

    ink = COLOURS.get(row.predicted, NEUTRAL)
    for name, part, colour in (("after P", time_s >= 0, ink), ("noise", time_s < 0, "#999")):
        frequency_hz, amplitude = spectrum(samples[part], rate_hz, FRAME_SAMPLES)
        shown = (frequency_hz >= 1) & (frequency_hz <= 0.45 * rate_hz)
        spectra.plot(frequency_hz[shown], np.log10(amplitude[shown] + 1e-30), color=colour, label=name)
    spectra.set(xlabel="Hz", ylabel="log10 amplitude")
    spectra.legend(frameon=False, fontsize=9)
