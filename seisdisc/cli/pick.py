"""``seisdisc pick``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options
from seisdisc.cli.terminal import call, counted, finish, name_copies, tell


@click.command("pick")
@click.option("-o", "--output", type=options.FILE, required=True, help="The picks table to write or update.")
@click.option("--auto", is_flag=True, help="Open no session: save the best available onsets.")
@click.option("--web", is_flag=True, help="Pick in a browser, as happens anyway where there is no display.")
@options.port
@click.option("--label", is_flag=True, help="Label events too, with the model's verdict hidden.")
@click.option("--least-certain", is_flag=True, help="Show the most doubtful onsets first.")
@options.model
@options.resume
@options.input_options
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Pick P onsets, by hand or automatically.

    INPUT is a waveform file, a folder or a table. Every change is saved at once, and the same command
    goes on where you stopped. In a session, ? lists the keys.
    """
    from seisdisc.api.pick import Picks
    from seisdisc.screens.record_queue import is_done

    result = call(seisdisc.pick, *inputs, **settings)
    if not isinstance(result, Picks):  # Called from a notebook's cell, where the session goes on.
        return
    name_copies(result.set_aside)
    if not settings["auto"]:
        done = sum(is_done(row, settings["label"]) for row in result.records)
        unlabelled = sum(map(is_done, result.records)) - done
        text = f"{done} of {counted(len(result.records), 'record')} reviewed in {settings['output']}."
        tell(f"{text} Picked, but with no label: {unlabelled}." if unlabelled else text)
    finish(result.summary)
