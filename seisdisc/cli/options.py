"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]

FILE = click.Path(dir_okay=False)


class PaperOption(click.Option):
    """An option that only serves to repeat the experiments of the method's paper."""


class CommandWithPaperOptions(click.Command):
    """Its help lists the paper's options apart from the everyday ones."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, is_papers in (("Options", False), ("To repeat the experiments of the 2000 paper", True)):
            options = (each for each in self.get_params(ctx) if isinstance(each, PaperOption) == is_papers)
            with formatter.section(title):
                formatter.write_dl(filter(None, (option.get_help_record(ctx) for option in options)))


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


onset = click.option(
    "--onset",
    default="best",
    metavar="best|header|auto|SECONDS",
    help="best takes a table's onset, else the SAC header's P pick, else the automatic picker's. "
    "A number counts from the first sample.",
)
channel = click.option(
    "--channel", help="Use this channel code or SEED id, not each station's best vertical."
)

event_options = _together(
    click.option(
        "--catalog",
        multiple=True,
        metavar="FILE|URL",
        help="Look up this catalogue's events in the waveforms. May be repeated.",
    ),
    click.option(
        "--inventory", metavar="FILE", help="The stations' coordinates, as StationXML, FDSN text or CSV."
    ),
    click.option("--start", metavar="TIME", help="Only events from this date or time on, in UTC."),
    click.option("--end", metavar="TIME", help="Only events before this date or time."),
)

input_options = _together(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True),
    event_options,
    onset,
    click.option(
        "--group",
        type=click.Choice(["auto", "file", "folder"]),
        default="auto",
        help="What one event is where no table says.",
    ),
    channel,
    click.option(
        "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Workers.  [default: all cores]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
    click.option("--strict", is_flag=True, help="Exit with status 1 if any record is skipped."),
)

window_options = _together(
    click.option("--rate", type=float, metavar="HZ", help="Sampling rate of the window.  [default: 100]"),
    click.option(
        "--delay", type=float, metavar="SECONDS", help="Start this long after the onset.  [default: 0]"
    ),
)

recipe = click.option(
    "--recipe", type=click.Choice(["default", "paper"]), help="How a window becomes features."
)
model = click.option("--model", default="default", metavar="FILE", help="The model that gives the verdicts.")
concept = click.option(
    "--concept",
    cls=PaperOption,
    type=click.Choice(["explosion", "earthquake"]),
    help="The class that the paper's autoencoders rebuild.  [default: explosion]",
)
port = click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The port of the page.")
records = click.option("--records", type=FILE, help="Also write a table with a row for each record.")
resume = click.option("--resume", is_flag=True, help="Go on with an interrupted run to the same output.")
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, metavar="N", help="Random seed.")
prior = click.option(
    "--prior",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Share of explosions to expect.  [default: the model's, or 0.5]",
)
cost = click.option(
    "--cost",
    type=float,
    metavar="RATIO",
    help="The cost of a missed explosion, in false alarms.  [default: 1]",
)
history = click.option(
    "--history",
    multiple=True,
    metavar="PAST",
    help="Also weigh the times, places and waveforms of this catalogue, table or folder of labelled events.",
)
sites = click.option(
    "--sites",
    metavar="FILE",
    help="Name each event's nearest quarry, from a CSV of name, latitude, longitude.",
)
