"""``seisdisc simulate``."""

from typing import Any

import click

import seisdisc
from seisdisc.cli import options

COUNT = click.IntRange(min=0)


@click.command("simulate")
@click.option("-o", "--output", type=click.Path(file_okay=False), required=True, help="The folder to fill.")
@click.option("--earthquakes", type=COUNT, default=20)
@click.option("--explosions", type=COUNT, default=20)
@click.option("--others", type=COUNT, default=0, help="Events that are neither class.")
@click.option("--stations", type=click.IntRange(min=1), default=3, help="Stations an event.")
@click.option("--rate", "rate_hz", type=float, default=100.0, metavar="HZ")
@click.option("--distance", "distance_km", type=(float, float), default=(5, 250), metavar="KM KM")
@click.option("--minutes", type=float, help="Write a network's continuous records of this length instead.")
@click.option("--width", "width_km", type=float, default=50.0, metavar="KM", help="Of that network.")
@options.seed
def command(**settings: Any) -> None:
    """Write labelled simulated records, with a manifest, or a network's continuous records."""
    click.echo(f"What was simulated is listed in {seisdisc.simulate(**settings)}", err=True)
