"""``seisdisc classify``."""

import sys
from typing import TYPE_CHECKING, Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, counted, finish, list_catalog_faults, list_some, printable, tell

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
    from seisdisc.io.table_writing import print_events

    result = call(seisdisc.classify, *inputs, **settings)
    if not settings["output"] and sys.stdout.isatty():
        _print_verdicts(result)
    elif not settings["output"]:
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
    from seisdisc.reports.numbers import shown_probability

    verdicts = {verdict.event: verdict for verdict in result.events}
    types = f"your type is known on {comparison.decided}, and the model's is suspected on {comparison.typed}"
    written = f" In {copy}, {types}." if copy and comparison.matched else ""
    tell(f"{counted(comparison.matched, 'event')} found in the catalogue.{written}")
    if (blasts := comparison.suggested_blasts) is not None:
        tell(f"The Nordic copy has your type on {comparison.decided}, and the model's P on {blasts}.")
    disagreements = [
        f"{d.event}: {d.catalog_type} ({d.review or 'review not stated'}), "
        f"but {d.predicted} with p_explosion {shown_probability(verdicts[d.event], result.model.calibration)}"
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
    from seisdisc.reports.numbers import shown_probability

    if not result.events:
        return
    width, calibration = max(len("event"), *(len(v.event) for v in result.events)), result.model.calibration
    click.secho(f"{'event':{width}}  {'time (UTC)':19}  predicted   p_explosion  stations  notes", bold=True)
    results = {each.verdict.event: each.result for each in result.judged}
    for verdict in result.events:
        against = dissent(verdict, results[verdict.event], calibration)
        notes = [verdict.reason, against, " ".join(verdict.flags)]
        if verdict.p_history is not None and verdict.p_waveform is not None:
            notes.insert(0, f"waveform {verdict.p_waveform:.2f}, history {verdict.p_history:.2f}")
        if verdict.site:
            notes.append(f"{verdict.site_km:g} km from {verdict.site}")
        time = format_time(verdict.time)[:19].replace("T", " ") if verdict.time else ""
        label = click.style(f"{verdict.predicted:10}", fg=COLOURS[verdict.predicted])
        name, probability = printable(verdict.event), shown_probability(verdict, calibration)
        said = printable("; ".join(filter(None, notes)))
        click.echo(f"{name:{width}}  {time:19}  {label}  {probability:>11}  {verdict.stations:8}  {said}")
