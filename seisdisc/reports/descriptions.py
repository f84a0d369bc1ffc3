"""A waveform file or a model described in lines of text, which ``seisdisc inspect`` prints."""

import textwrap
from collections.abc import Sequence

import numpy as np

from seisdisc.core.record import Record
from seisdisc.core.results import EventResult, Verdict
from seisdisc.core.row import Row, Status
from seisdisc.io.cells import format_time
from seisdisc.models.model import Model
from seisdisc.pipeline.views import RecordView
from seisdisc.processing.channel_report import ChannelReport
from seisdisc.processing.framing import WINDOW_SAMPLES
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.explanation import has_voted, station_name, station_votes
from seisdisc.reports.numbers import describe_discriminants, shown_probability, shown_verdict
from seisdisc.reports.waveforms import peak, shown_span

COLUMNS, LINES = 96, 7


def describe_file(channels: Sequence[ChannelReport], views: Sequence[RecordView], model: Model) -> list[str]:
    lines = ["Channels"] if channels else []
    for found in channels:
        start = "no date" if found.start is None else format_time(found.start)
        pieces = f" in {found.segments} pieces" if found.segments > 1 else ""
        lines.append(
            f"  {'*' if found.chosen else ' '} {found.channel}  {found.rate_hz:g} Hz  "
            f"{found.duration_s:.2f} s{pieces}  {start}  {'chosen: ' if found.chosen else ''}{found.why}"
        )
    for view in views:
        lines += ["", view.row.channel or view.row.path, *_describe_record(view.row, model)]
        if view.row.status == Status.OK:
            lines += ["", *(f"  {line}" for line in describe_discriminants(view.row, view.distance_km))]
        if view.record:
            envelope = _draw_envelope(view.record, view.row.onset_s, view.recipe or model.recipe)
            lines += ["", *(f"  {line}" for line in envelope)]
    return lines


def describe_event(
    verdict: Verdict, result: EventResult, sentences: Sequence[str], model: Model
) -> list[str]:
    """Return each station's vote, the event's verdict and the sentences on it, if it has a usable record."""
    if verdict.p_explosion is None:
        return []
    rows = station_votes(result, model.calibration)
    width = max(len(name) for name in ("station", *map(station_name, rows)))
    lines = ["", f"{'station':{width}}     km     snr  p_explosion  vote"]
    for row in sorted(rows, key=lambda row: (not has_voted(row), row.p_explosion or 0)):
        km, snr = ("" if value is None else f"{value:.1f}" for value in (row.distance_km, row.snr))
        vote = row.predicted if has_voted(row) else f"none ({row.reason.code})"
        probability = shown_probability(row, model.calibration)
        lines.append(f"{station_name(row):{width}} {km:>6} {snr:>7}  {probability:>11}  {vote}")
    judged = shown_verdict(verdict, model.calibration)
    voters = f"from {verdict.stations} station{'s' * (verdict.stations != 1)}"
    lines += ["", f"Event {verdict.event}: {judged}, {voters}  {verdict.reason}".rstrip()]
    for sentence in sentences:
        lines += textwrap.wrap(
            sentence, COLUMNS, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
    return lines


def _describe_record(row: Row, model: Model) -> list[str]:
    lines = []
    if row.onset_s is not None:
        spread = "" if row.onset_uncertainty_s is None else f" +- {row.onset_uncertainty_s:.2f}"
        lines.append(f"  onset    {row.onset_s:.2f}{spread} s after the first sample ({row.onset_source})")
    if row.s_onset_s is not None:
        lines.append(f"  S onset  {row.s_onset_s:.2f} s")
    if row.distance_km is not None:
        lines.append(f"  distance {row.distance_km:.4g} km")
    if row.snr is not None:
        lines.append(f"  snr      {row.snr:.1f}")
    lines.append(f"  flags    {' '.join(row.flags) or 'none'}")
    if row.p_explosion is None:
        return [*lines, f"  skipped  {row.reason}"]
    return [*lines, f"  verdict  {shown_verdict(row, model.calibration)}  {row.reason}".rstrip()]


def _draw_envelope(record: Record, onset_s: float | None, recipe: Recipe) -> list[str]:
    """Draw the envelope in characters, above a line that marks the onset, the window and gaps."""
    time_s, samples = shown_span(record, onset_s)
    starts = np.unique(np.arange(COLUMNS) * len(samples) // COLUMNS)
    heights = LINES * np.fmax.reduceat(np.abs(samples), starts) / peak(samples)
    lines = [
        "".join("#" if left > 0.6 else "." if left > 0.1 else " " for left in heights - level).rstrip()
        for level in reversed(range(LINES))
    ]
    marks = np.full(len(starts), "-")
    if onset_s is not None and time_s[0] <= onset_s <= time_s[-1]:
        into_window = (time_s[starts] - onset_s - recipe.delay_s) * recipe.rate_hz
        marks[(into_window >= 0) & (into_window < WINDOW_SAMPLES)] = "="
        marks[np.searchsorted(time_s[starts], onset_s, "right") - 1] = "P"
    marks[np.logical_or.reduceat(np.isnan(samples), starts)] = "x"
    left, right = f"{time_s[0]:.0f} s", f"{time_s[-1]:.0f} s"
    key = "P onset, = window, x gap".center(len(marks) - len(left + right))
    return [*lines, "".join(marks), left + key + right]


def describe_model(model: Model) -> list[str]:
    recipe, calibration = model.recipe, model.calibration
    facts = {
        "model": model.name,
        "method": model.method,
        "recipe": f"{recipe.name}, at {recipe.rate_hz:g} Hz, from {recipe.delay_s:g} s after the onset",
        "records": f"{recipe.lowest_rate_hz:g} Hz and up",
        "distances": "{:.4g} to {:.4g} km".format(*model.distance_km) if model.distance_km else "not known",
        "labels": f"at a probability of {calibration.confidence:.2g} or more; prior {calibration.prior:g}",
    } | dict(model.card)
    width = max(map(len, facts)) + 2
    lines = []
    for name, fact in facts.items():
        title = name.replace("_", " ").ljust(width)
        lines += textwrap.wrap(_in_words(fact), 100, initial_indent=title, subsequent_indent=" " * width)
    if model.regional:
        lines += ["", "Its regional part:", *describe_model(model.regional)[1:]]
    return lines


def _in_words(fact: object) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{name.replace('_', ' ')} {_in_words(value)}" for name, value in fact.items())
    if isinstance(fact, list):
        return "; ".join(map(_in_words, fact))
    return f"{fact:.3g}" if isinstance(fact, float) else str(fact)
