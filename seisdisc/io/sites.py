"""The quarries and mines of ``--sites``, and the nearest one to an epicentre."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seisdisc.core.errors import InputError
from seisdisc.core.record import great_circle_km, points_km, squared_km
from seisdisc.core.results import Verdict
from seisdisc.io.cells import optional_place
from seisdisc.io.delimited import NAMES, find_columns
from seisdisc.io.documents import read_bytes
from seisdisc.io.outputs import StrPath

COLUMNS = {"name": "name site site_name quarry quarry_name mine mine_name"}
COLUMNS |= {column: NAMES[column] for column in ("latitude", "longitude")}


class Site(NamedTuple):
    name: str
    latitude: float
    longitude: float


def read_sites(path: StrPath | None) -> tuple[Site, ...]:
    """Read a CSV file with ``name``, ``latitude`` and ``longitude``. With no path there are no sites."""
    if path is None:
        return ()
    content = read_bytes(path := os.fspath(path))
    if not (columns := find_columns(content, COLUMNS, COLUMNS)):
        raise InputError(f"{path} is not a UTF-8 CSV file with the columns name, latitude and longitude")
    return tuple(columns.read(content, path, _site))


def _site(name: str, latitude: str, longitude: str) -> Site:
    if "\ufffd" in name:
        raise InputError('the name is not UTF-8 text; save the file as "CSV UTF-8"')
    if not name or not (place := optional_place(latitude, longitude)):
        raise InputError("a site needs a name, a latitude and a longitude")
    return Site(name, *place)


def with_nearest_sites(verdicts: list[Verdict], sites: Sequence[Site]) -> list[Verdict]:
    """Give each located event the nearest site and its distance."""
    if not sites:
        return verdicts
    points = points_km([site.latitude for site in sites], [site.longitude for site in sites])

    def with_site(verdict: Verdict) -> Verdict:
        if verdict.latitude is None or verdict.longitude is None:
            return verdict
        place = verdict.latitude, verdict.longitude
        site = sites[int(squared_km(points, points_km(*place)).argmin())]
        return replace(verdict, site=site.name, site_km=round(great_circle_km(*place, *site[1:]), 1))

    return list(map(with_site, verdicts))
