"""``seisdisc.inspect``."""

import os
from dataclasses import dataclass, field

from seisdisc.api.arguments import as_model, model_file
from seisdisc.association.stations import load_stations
from seisdisc.catalogs.reading import is_catalog
from seisdisc.core.errors import Unusable, UsageError
from seisdisc.core.row import Status
from seisdisc.history.audit import Audit, audit
from seisdisc.io.inputs import Input
from seisdisc.io.outputs import StrPath
from seisdisc.io.read import Files, read_file
from seisdisc.models.model import Model
from seisdisc.models.storage import is_model_file, load_model
from seisdisc.picking.choice import OnsetRule, parse_onset_rule
from seisdisc.pipeline.measure import Job, RecordView, view_records
from seisdisc.pipeline.run import Summary, checked_inputs
from seisdisc.processing.select_vertical import ChannelReport, report_channels
from seisdisc.recipes.recipe import Recipe


@dataclass(frozen=True)
class Inspection:
    channels: list[ChannelReport]
    records: list[RecordView]
    recipe: Recipe
    model: Model = field(repr=False)


def inspect(
    file: Input,
    *,
    model: Model | StrPath = "default",
    plot: StrPath | None = None,
    onset: OnsetRule = "best",
    channel: str | None = None,
) -> Inspection | Model | Audit:
    """Explain what ``classify`` makes of one waveform file, and save a ``plot``.

    A model file is opened, and a catalogue is audited for blasts that it calls earthquakes.

    >>> from pathlib import Path
    >>> found = inspect(min(Path("sample_waveforms").glob("*/*.mseed")))
    >>> [channel.channel for channel in found.channels if channel.chosen]
    ['XX.S001..EHZ']
    """
    if isinstance(file, str | os.PathLike) and is_model_file(file):
        if plot:
            raise UsageError("a model has no plot; leave out -o")
        return load_model(file)
    if is_catalog(file):
        if plot:
            raise UsageError("a catalogue's audit is text; leave out the plot")
        return audit(file)
    found = checked_inputs([file], [plot], [model_file(model)])
    if len(paths := {row.path for row in found.rows}) != 1:
        raise UsageError(f"inspect takes one waveform file, and this names {len(paths)}")
    model = as_model(model)
    stations = load_stations(found.rows, found.streams, channel)
    views = view_records(Job(model.recipe, model, onset=parse_onset_rule(onset)), stations)
    usable = sum(view.row.status == Status.OK for view in views)
    if Summary(usable, skipped=[], redundant=0, passed_over=0, grouping="").may_write(plot):
        from seisdisc.reports.record_figure import save_record_figure

        save_record_figure(plot, views, model)
    try:
        traces = Files(found.streams).traces(paths.pop()) if found.streams else read_file(paths.pop())
    except Unusable:  # The record's row says why.
        traces = []
    channels = report_channels(traces, {view.row.channel for view in views}, channel)
    return Inspection(channels, views, model.recipe, model)
