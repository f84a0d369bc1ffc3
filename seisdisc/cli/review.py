"""``seisdisc review``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, counted, finish, list_catalog_faults, list_some, name_copies, tell


@click.command("review")
@click.option(
    "-o", "--output", type=options.FILE, required=True, help="The table of decisions to write or update."
)
@click.option("--analyst", metavar="NAME", help="Who decides.  [default: your login name]")
@options.history
@options.sites
@options.port
@options.model
@options.prior
@options.cost
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Decide each event's type in a browser.

    INPUT is a waveform file, a folder or a table. Every decision is saved at once, and the same command
    goes on where you stopped.
    """
    result = call(seisdisc.review, *inputs, **settings)
    total = counted(len(result.decisions) + len(result.undecided), "event")
    tell(f"{len(result.decisions)} of {total} settled in {settings['output']}.")
    list_some("Another program's save dropped your work on these events", result.dropped)
    name_copies(result.set_aside)
    if result.comparison:
        list_catalog_faults(result.comparison)
    if result.fault:
        raise click.ClickException(f"a table was changed meanwhile, and cannot be read: {result.fault}")
    finish(result.summary)
