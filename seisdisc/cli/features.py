"""``seisdisc features``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, finish


@click.command("features")
@click.option("-o", "--output", type=options.FILE, required=True, help="The .npz or .csv file to write.")
@options.records
@click.option(
    "--recipe",
    type=click.Choice(["default", "paper", "discriminants", "default-1", "default-2"]),
    help="How a window becomes features.",
)
@options.window_options
@options.resume
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Write a feature vector for each usable record.

    INPUT is a waveform file, a folder or a table.
    """
    result = call(seisdisc.features, *inputs, **settings)
    finish(result.summary)
