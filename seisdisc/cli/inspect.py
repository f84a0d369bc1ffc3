"""``seisdisc inspect``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, printable
from seisdisc.core.row import Status


@click.command("inspect")
@click.argument("file")
@options.model
@click.option(
    "-o", "--output", "--plot", "plot", type=options.FILE, help="Save a full plot, as PNG, PDF or SVG."
)
@options.history
@options.event_options
@options.onset
@options.channel
def command(file: str, **settings: Any) -> None:
    """Explain what becomes of a record or an event, show a model's card, or audit a catalogue.

    FILE is a waveform file, an event's folder, a model file, the word `default`, or a catalogue.
    """
    from seisdisc.api.inspect import Inspection
    from seisdisc.models.model import Model
    from seisdisc.reports.descriptions import describe_event, describe_file, describe_model

    result = call(seisdisc.inspect, file, **settings)
    if isinstance(result, Inspection):
        lines = describe_file(result.channels, result.records, result.model)
        for each, sentences in zip(result.judged, result.explanations.values(), strict=True):
            lines += describe_event(each.verdict, each.result, sentences, result.model)
    elif isinstance(result, Model):
        lines = describe_model(result)
    else:
        lines = result.lines()
    click.echo("\n".join(map(printable, lines)))
    if isinstance(result, Inspection) and not any(view.row.status == Status.OK for view in result.records):
        raise SystemExit(1)
