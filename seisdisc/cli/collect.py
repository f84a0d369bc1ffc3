"""``seisdisc collect``."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import seisdisc
from seisdisc.cli.terminal import call, counted, list_by_reason, list_some, tell

if TYPE_CHECKING:
    from seisdisc.api.collect import Collection


@click.command("collect")
@click.argument("catalog")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="The folder to fill.")
@click.option("--sds", metavar="ROOT", help="Cut the records from this SDS archive.")
@click.option("--fdsn", metavar="URL", help="Ask this data centre for the records.")
@click.option("--inventory", metavar="FILE", help="Also cut at these stations, round the predicted P.")
@click.option(
    "--distance",
    type=float,
    metavar="KM",
    help="Take the stations within this distance.  [default: all with a pick; others to 150]",
)
@click.option("--nearest", type=int, metavar="N", help="The nearest N stations that have data.")
@click.option(
    "--station", "stations", multiple=True, metavar="NET.STA", help="Only these, like 'CI.*,NN.TPH'."
)
@click.option("--channel", metavar="CODE", help="This channel alone, not each station's best sensor.")
@click.option("--before", type=float, metavar="SECONDS", help="Start this long before P.  [default: 30]")
@click.option("--after", type=float, metavar="SECONDS", help="End this long after P.  [default: 120]")
@click.option("--trust-types", is_flag=True, help="Label even where the catalogue states no review status.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything could not be collected.")
def command(strict: bool, **settings: Any) -> None:
    """Cut a catalogue's events from an archive, with a manifest.

    CATALOG is a QuakeML, SeisComP XML, Nordic, CSV, FDSN text or GeoJSON file, a folder of S-files, or the
    URL of an event query.
    Run again, it asks only for what the folder lacks.
    """
    result = call(seisdisc.collect, **settings)
    _print_summary(result)
    if not (result.records or result.missing):
        tell("The catalogue holds no events.")
    elif not result.records:
        raise click.ClickException("no record could be collected")
    if strict and (result.missing or result.faults):
        raise click.ClickException("not everything was collected, and --strict is set")


def _print_summary(result: "Collection") -> None:
    from seisdisc.io.folders import NOT_COLLECTED

    if result.records:
        labels = Counter({row.event: row.label for row in result.records}.values())
        classes = [counted(labels[label], label) for label in ("earthquake", "explosion")]
        tell(
            f"{counted(len(result.records), 'record')} of {counted(labels.total(), 'event')} in "
            f"{result.manifest}: {result.new} new, {result.partial} incomplete. "
            f"Labelled: {' and '.join(classes)}."
        )
    list_some(
        "Incomplete in the 42 s after P that the model reads; run again when data arrive", result.broken
    )
    list_some("Incomplete only outside those 42 s, and so still usable", result.short)
    list_some("Could not be read", result.faults)
    if result.missing:
        tell(f"{len(result.missing)} not collected; see {result.manifest.with_name(NOT_COLLECTED)}")
    list_by_reason(result.missing, lambda row: f"{row.event} {row.channel}".strip())
