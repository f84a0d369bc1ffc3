"""``seisdisc.classify``."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from seisdisc.api.arguments import as_history, as_model, files_read
from seisdisc.classification import Classification, Judged, judge
from seisdisc.core.errors import UsageError
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.inputs import TABLE_SUFFIXES, Input
from seisdisc.io.outputs import StrPath, check_suffix
from seisdisc.io.sites import read_sites
from seisdisc.io.table_writing import write_events, write_table
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import open_journal
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.run import run
from seisdisc.pipeline.summary import Summary, describe_grouping

if TYPE_CHECKING:
    from seisdisc.catalogs.annotation import Comparison
    from seisdisc.catalogs.reading import Catalog
    from seisdisc.history.past import Past


def classify(
    *inputs: Input,
    model: Model | StrPath = "default",
    output: StrPath | None = None,
    records: StrPath | None = None,
    report: StrPath | None = None,
    quakeml: StrPath | None = None,
    nordic: StrPath | None = None,
    always_label: bool = False,
    prior: float | None = None,
    cost: float | None = None,
    history: "Past | None" = None,
    sites: StrPath | None = None,
    resume: bool = False,
    **options: Unpack[InputOptions],
) -> Classification:
    """Label each event in the inputs ``earthquake``, ``explosion`` or ``uncertain``.

    ``output`` and ``records`` name CSV files for the events and their records, and ``report`` a page
    for reviewing them. The events of ``catalog`` are looked up in the inputs; the verdicts are compared
    with its types, and written into ``quakeml`` or ``nordic``, copies of it. With no catalogue, continuous
    data are scanned, and ``quakeml`` is a new one. ``history`` is a catalogue, table or folder
    of past events, or a list of them. ``prior`` is the share of explosions to expect, and ``cost`` that
    of a missed explosion, in false alarms. ``sites`` is a table of quarries, of which each event is given
    the nearest. ``resume`` goes on with an interrupted run.

    >>> result = classify("sample_waveforms")
    >>> sorted({event.predicted for event in result.events})
    ['earthquake', 'explosion']
    """
    settings = Options(**options)
    journal_beside = output or records or quakeml or report
    if resume and not journal_beside:
        raise UsageError("resuming needs the output file of the interrupted run")
    nordic_source = ""
    if nordic:
        from seisdisc.catalogs.nordic_copy import check_copy

        nordic_source = check_copy(nordic, settings.catalog)
    for table in (output, records):
        check_suffix(table, *TABLE_SUFFIXES)
    check_suffix(quakeml, ".xml", ".qml", ".quakeml")
    check_suffix(report, ".html", ".htm")
    opened, quarries, past = as_model(model), read_sites(sites), as_history(history, settings)
    asked = {name: value for name, value in (("prior", prior), ("cost", cost)) if value is not None}
    opened = replace(opened, calibration=replace(opened.calibration, **asked))
    outputs = [output, records, report, quakeml, None if os.path.isdir(nordic_source) else nordic]
    found = checked_inputs(inputs, outputs, [sites, *files_read(settings, model, past)])
    with open_journal(journal_beside, resume) as journal:
        done = run(found, Job(opened.recipe, opened), settings, journal)
        judged = judge(done.results, opened, always_label, past, found.streams, quarries)
        judged, summary = _without_noise(judged, done.summary)
        result = Classification(
            judged, summary, opened, done.job, always_label, found.streams, past, quarries
        )
        if summary.may_write(output):
            write_events(output, result.events)
        if summary.may_write(records):
            write_table(records, (row for each in judged for row in result.rows_of(each.result)))
        if done.catalog:
            result = replace(
                result, comparison=_compare(result, done.catalog, quakeml, nordic, nordic_source)
            )
        elif summary.may_write(quakeml):
            from seisdisc.catalogs.new_catalog import write_new_catalog

            write_new_catalog(quakeml, [(e.result, e.verdict) for e in judged], _settings_used(result))
        if summary.may_write(report):
            from seisdisc.reviewing.page import write_report

            write_report(report, result, settings)
    return result


def _without_noise(judged: list[Judged], summary: Summary) -> tuple[list[Judged], Summary]:
    """Count and leave out the scan's detections that look like noise, unless they have a place or a label."""
    kept = [
        each
        for each in judged
        if (each.verdict.found_by, each.verdict.looks_like) != ("scan", "noise")
        or each.verdict.latitude is not None
        or each.verdict.label
    ]
    if not summary.scan or len(kept) == len(judged):
        return judged, summary
    scan = replace(summary.scan, noise=len(judged) - len(kept))
    return kept, replace(summary, scan=scan, grouping=describe_grouping(each.result.event for each in kept))


def _compare(
    result: Classification, catalog: "Catalog", quakeml: StrPath | None, nordic: StrPath | None, source: str
) -> "Comparison":
    """Compare the verdicts with the catalogue, and write them into its QuakeML and Nordic copies."""
    from seisdisc.catalogs.annotation import annotate

    verdicts = [(each.result.event, each.verdict) for each in result.judged]
    copy = quakeml if result.summary.may_write(quakeml) else None
    comparison = annotate(catalog, verdicts, copy, _settings_used(result), result.job.within)
    if result.summary.may_write(nordic):
        from seisdisc.catalogs.nordic_copy import write_copy

        return replace(comparison, suggested_blasts=write_copy(catalog, verdicts, source, nordic))
    return comparison


def _settings_used(result: Classification) -> dict[str, str]:
    used = {name: f"{getattr(result.model.calibration, name):g}" for name in ("prior", "cost")}
    return used | {"history": result.history.description if result.history else ""}
