"""Every accuracy figure in docs/accuracy.md: ``python -m benchmarks.accuracy --help``.

Brackets hold 95% intervals from resampling events. A skipped record or event counts as half an error.
"""

import tempfile
from pathlib import Path

import click

from benchmarks.accuracy import at_home, left_out, peers, spoiled
from benchmarks.accuracy.bench import Bench
from seisdisc.methods.learners import one_thread

SECTIONS = {
    "left-out": left_out.left_out,
    "neither": left_out.neither,
    "peers": peers.peers,
    "baselines": peers.baselines,
    "teachers": peers.teachers,
    "spoiled": spoiled.spoiled,
    "socal": at_home.within_socal,
    "cascadia": at_home.within_cascadia,
    "adapted": at_home.adapted,
}


@click.command()
@click.option("--data", envvar="SEISDISC_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--peers", "weights", required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--keep", type=click.Path(exists=True, path_type=Path), help="Keep the left-out models in this folder."
)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(data, weights, keep, sections):
    with one_thread(), tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, weights, keep or Path(scratch))
        for name in sections or SECTIONS:
            for table in SECTIONS[name](bench):
                click.echo(f"{table._repr_markdown_()}\n")


if __name__ == "__main__":
    main()
