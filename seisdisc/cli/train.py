"""``seisdisc train``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, finish


@click.command("train", cls=options.CommandWithPaperOptions)
@click.option("-o", "--output", type=options.FILE, required=True, help="The .safetensors file to write.")
@click.option(
    "--method",
    cls=options.PaperOption,
    default="target-shifted",
    metavar="NAME",
    help="Or paper, inverted, nonzero, autoencoder, mlp, rbf or hybrid; with options as in `evaluate`.",
)
@options.recipe
@click.option("--from", "from_model", metavar="MODEL|default", help="Adapt this model to your records.")
@options.window_options
@options.prior
@options.concept
@options.seed
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Train a model on labelled records.

    INPUT is a table with a label column, or folders named for the classes.
    """
    from seisdisc.cli.scores import print_training

    result = call(seisdisc.train, *inputs, **settings)
    if result.model.name != "unsaved":
        print_training(result, settings["output"])
    finish(result.summary)
