"""``seisdisc evaluate``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, finish

METHODS_HELP = """\b
Methods
  target-shifted                        the default
  paper, inverted, nonzero,             the paper's networks
    autoencoder, mlp
  rbf, hybrid                           its proposed extensions
  logistic, ps-ratio, snr, majority     baselines
  vote                                  of the other methods named

\b
Options follow a method's name, as in mlp+smote+hidden=8
  +oversample +undersample +smote +weights     balance the classes
  +raw                                  its own threshold, not calibrated
  +lm                                   Levenberg-Marquardt, not Rprop
  +hidden=N +hidden=auto +epochs=N +members=N +bands=N +recipe=NAME
"""


def _number(name: str, meaning: str, default: int, **settings: Any) -> options.Decorator:
    return click.option(name, **settings, type=int, metavar="N", help=f"{meaning}  [default: {default}]")


@click.command("evaluate", cls=options.CommandWithPaperOptions, epilog=METHODS_HELP)
@click.option("--method", metavar="NAME,NAME...", help="Methods to compare.  [default: target-shifted]")
@click.option("--model", metavar="FILE", help="Score this saved model, or `default`, with no training.")
@click.option("--from", "from_model", metavar="MODEL|default", help="Adapt this model in each fold.")
@click.option("-o", "--output", type=options.FILE, help="Write every measure and interval as JSON.")
@click.option("--report", type=options.FILE, help="Write one HTML page with tables, curves and mistakes.")
@_number("--folds", "Folds a cycle.", 5)
@_number("--repeats", "Cycles of cross-validation.", 3)
@click.option(
    "--hold-out",
    type=click.Choice(["events", "stations", "period"]),
    help="What training never sees of a tested record.  [default: events]",
)
@click.option("--since", metavar="DATE", help="Start of the held-out period.  [default: the last third]")
@click.option(
    "--experiment",
    "experiments",
    cls=options.PaperOption,
    metavar="NAME,NAME...",
    multiple=True,
    help="Also run counter-examples, hidden-units or classes.",
)
@_number("--counter-examples", "Go from 1 to this many.", 10, cls=options.PaperOption)
@_number("--cycles", "Cycles for counter-examples and hidden-units.", 5, cls=options.PaperOption)
@click.option(
    "--score-on",
    cls=options.PaperOption,
    type=click.Choice(["unseen", "all"]),
    help="For counter-examples; all includes the training events, as the paper did.  [default: unseen]",
)
@options.concept
@options.prior
@options.cost
@options.history
@options.recipe
@options.window_options
@_number("--seed", "Random seed.", 0)
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Score methods, or a saved model, on labelled records.

    INPUT is a table with a label column, or folders named for the classes.
    """
    from seisdisc.cli.scores import print_evaluation

    result = call(seisdisc.evaluate, *inputs, **settings)
    print_evaluation(result)
    finish(result.summary)
