"""``seisdisc.inspect``."""

import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Unpack

from seisdisc.api.arguments import as_history, as_model, files_read
from seisdisc.association.decisions import with_decisions
from seisdisc.catalogs.reading import is_catalog
from seisdisc.classification import Judged, judge
from seisdisc.core.errors import InputError, Unusable, UsageError
from seisdisc.core.results import EventResult, Verdict
from seisdisc.core.row import Status
from seisdisc.history.audit import Audit, audit
from seisdisc.history.past import Past
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.inputs import Input, Inputs
from seisdisc.io.outputs import StrPath
from seisdisc.io.read import Files, read_file
from seisdisc.io.surroundings import with_surroundings
from seisdisc.models.model import Model
from seisdisc.models.storage import is_model_file, load_model
from seisdisc.pipeline.batch import measure_events
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import open_journal
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.sources import find_events
from seisdisc.pipeline.summary import Summary
from seisdisc.pipeline.views import RecordView, view_of
from seisdisc.pipeline.workers import Workers
from seisdisc.processing.channel_report import ChannelReport, report_channels
from seisdisc.reports.explanation import explain

MOST_EVENTS = 50


@dataclass(frozen=True)
class Inspection:
    """``channels`` are those of a single file. ``judged`` has the records' whole events."""

    channels: list[ChannelReport]
    records: list[RecordView]
    model: Model = field(repr=False)
    judged: list[Judged] = field(repr=False)

    @property
    def events(self) -> list[Verdict]:
        return [each.verdict for each in self.judged]

    @property
    def explanations(self) -> dict[str, list[str]]:
        """The sentences that say why each event has its verdict, by its id."""
        return {
            each.verdict.event: explain(each.verdict, each.result, self.model.calibration, each.evidence)
            for each in self.judged
        }


def inspect(
    file: Input,
    *,
    model: Model | StrPath = "default",
    plot: StrPath | None = None,
    history: Past | None = None,
    **options: Unpack[InputOptions],
) -> Inspection | Model | Audit:
    """Explain what ``classify`` makes of a waveform file or an event's folder, and save a ``plot``.

    The tables in the folders above it apply, and the other files of its event are measured with it.
    ``history`` is as in ``classify``. A model file is opened, and a catalogue is audited for blasts
    that it calls earthquakes.

    >>> from pathlib import Path
    >>> found = inspect(min(Path("sample_waveforms").glob("*/*.mseed")))
    >>> [channel.channel for channel in found.channels if channel.chosen]
    ['XX.S001..EHZ']
    """
    is_model = isinstance(file, str | os.PathLike) and is_model_file(file)
    if is_model or is_catalog(file):
        if plot:
            raise UsageError(f"{'a model' if is_model else 'a catalogue'} has no plot; leave out -o")
        return load_model(file) if is_model else audit(file)
    settings = Options(**options)
    past = as_history(history, settings)
    inputs, paths = with_surroundings(file, checked_inputs([file], [plot], files_read(settings, model, past)))
    model = as_model(model)
    results, views = _measure(inputs, paths, Job(model.recipe, model, keep="windows"), settings)
    usable = sum(view.row.status == Status.OK for view in views)
    if Summary(usable, skipped=[], redundant=0, passed_over=0, grouping="").may_write(plot):
        from seisdisc.reports.record_figure import save_record_figure

        save_record_figure(plot, views, model)
    channels = []
    if len(paths) == 1:
        with suppress(Unusable):  # The record's row says why.
            traces = Files(inputs.streams).traces(min(paths)) if inputs.streams else read_file(min(paths))
            channels = report_channels(traces, {view.row.channel for view in views}, settings.channel)
    return Inspection(channels, views, model, judge(results, model, history=past, streams=inputs.streams))


def _measure(
    inputs: Inputs, paths: Set[str], job: Job, settings: Options
) -> tuple[list[EventResult], list[RecordView]]:
    """Return the whole events that have a record in these files, and views of just those records."""
    job, catalog = settings.applied_to(job), settings.read_catalog()
    with open_journal(None) as journal:
        found = find_events(inputs, catalog.events if catalog else None, job, Workers(job), settings, journal)
    events = [e for e in found.events if any(path in paths for given in e.records for path in given.paths)]
    if not events:
        raise InputError("this holds no waveform of an event")
    if len(events) > MOST_EVENTS:
        raise UsageError(f"inspect explains a few events, and this holds {len(events)}; use classify")
    measured = measure_events(job, events, Files(inputs.streams), keeps_stations=True)
    results = with_decisions([event.result for event in measured], found.decisions)
    return results, [
        view_of(job, result, each.station, each.vector)
        for event, decided in zip(measured, results, strict=True)
        for each, result in zip(event.stations, decided.stations, strict=True)
        if each.station and not paths.isdisjoint(result.given.paths)
    ]
