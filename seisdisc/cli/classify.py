"""``seisdisc classify``."""

import sys
from typing import TYPE_CHECKING, Any

import click

from seisdisc.cli import options
from seisdisc.cli.terminal import (
    counted,
    finish,
    list_catalog_faults,
    list_some,
    printable,
    tell,
    with_progress,
)

if TYPE_CHECKING:
    from seisdisc.classification import Classification

COLOURS = {"earthquake": "blue", "explosion": "red", "uncertain": "yellow"}


@click.command("classify")
@options.model
@click.option("-o", "--output", type=options.FILE, help="Write the events table here, not to the screen.")
@options.records
@click.option("--report", type=options.FILE, help="Also write an HTML page for reviewing the events.")
@click.option(
    "--quakeml", type=options.FILE, help="Write the verdicts into a copy of the catalogue, or a new one."
)
@click.option("--nordic", metavar="FILE", help="Write a copy of a Nordic catalogue with the types in it.")
@click.option("--always-label", is_flag=True, help="Answer earthquake or explosion even when uncertain.")
@options.prior
@options.cost
@options.history
@options.sites
@options.resume
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Label each event earthquake, explosion or uncertain.

    INPUT is a waveform file, a folder or a table.
    """
    from seisdisc.api.classify import classify
    from seisdisc.io.table_writing import print_events

    result = with_progress(classify, *inputs, **options.given(settings))
    if not settings["output"]:
        if sys.stdout.isatty():
            _print_verdicts(result)
        else:
            print_events(result.events, sys.stdout)
    if result.history is not None:
        tell(f"History: {result.history.description}.")
    if errors_km := sorted(km for each in result.judged if (km := each.result.event.error_km)):
        rough = f"their places may be off by {errors_km[len(errors_km) // 2]:.0f} km or so"
        tell(f"Located {counted(len(errors_km), 'event')} in a simple crust; {rough}.")
    _print_comparison(result, None if result.summary.failure else settings["quakeml"])
    finish(result.summary)


def _print_comparison(result: "Classification", copy: str | None) -> None:
    if not (comparison := result.comparison):
        return
    shown = _shown_probabilities(result)
    types = f"your type is known on {comparison.decided}, and the model's is suspected on {comparison.typed}"
    written = f" In {copy}, {types}." if copy and comparison.matched else ""
    tell(f"{counted(comparison.matched, 'event')} found in the catalogue.{written}")
    if (blasts := comparison.suggested_blasts) is not None:
        tell(f"The Nordic copy has your type on {comparison.decided}, and the model's P on {blasts}.")
    disagreements = [
        f"{d.event}: {d.catalog_type} ({d.review or 'review not stated'}), "
        f"but {d.predicted} with p_explosion {shown[d.event]}"
        for d in comparison.disagreements
    ]
    list_some("Disagreements with the catalogue, whose types stay", disagreements, most=None)
    list_some(
        "Matched by time alone, so their types stay; --inventory would confirm them", comparison.by_time_alone
    )
    list_catalog_faults(comparison)
    if comparison.invalid:
        tell(f"The catalogue breaks the QuakeML schema, so its copy does too: {comparison.invalid}")


def _print_verdicts(result: "Classification") -> None:
    from seisdisc.io.cells import format_time
    from seisdisc.reports.explanation import dissent

    if not result.events:
        return
    width, shown = max(len("event"), *(len(v.event) for v in result.events)), _shown_probabilities(result)
    click.secho(f"{'event':{width}}  {'time (UTC)':19}  predicted   p_explosion  stations  notes", bold=True)
    results = {each.verdict.event: each.result for each in result.judged}
    for verdict in result.events:
        against = dissent(verdict, results[verdict.event], result.model.calibration)
        label = click.style(f"{verdict.predicted:10}", fg=COLOURS[verdict.predicted])
        parts = ""
        if verdict.p_history is not None and verdict.p_waveform is not None:
            parts = f"waveform {verdict.p_waveform:.2f}, history {verdict.p_history:.2f}"
        site = verdict.site and f"{verdict.site_km:g} km from {verdict.site}"
        notes = printable(
            "; ".join(filter(None, (parts, verdict.reason, against, " ".join(verdict.flags), site)))
        )
        name, probability = printable(verdict.event), shown[verdict.event]
        time = format_time(verdict.time)[:19].replace("T", " ") if verdict.time else ""
        click.echo(f"{name:{width}}  {time:19}  {label}  {probability:>11}  {verdict.stations:8}  {notes}")


def _shown_probabilities(result: "Classification") -> dict[str, str]:
    from seisdisc.reports.numbers import shown_probability

    return {verdict.event: shown_probability(verdict, result.model.calibration) for verdict in result.events}
