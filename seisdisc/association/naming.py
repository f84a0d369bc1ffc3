"""Readable, distinct ids for events."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

from seisdisc.association.file_names import stem, stem_without_channel
from seisdisc.core.event import Event, Grouping
from seisdisc.core.labels import label_named
from seisdisc.io.cells import format_time

Route = tuple[str, ...]
"""The folders that lead to an event, and then its name."""


def named(events: list[Event], first_channels: Mapping[str, str]) -> list[Event]:
    """Name each event whose id is empty or not distinct, for its catalogue's event, folder, file or time.

    ``first_channels`` has a channel of each file whose event has several files of one station.
    """
    taken = {name for name, claims in Counter(event.id for event in events).items() if name and claims == 1}
    if len(taken) == len(events):
        return events
    in_folder = Counter(f for event in events for f in {os.path.dirname(r.path) for r in event.records})
    uses = Counter(path for event in events for path in {record.path for record in event.records})
    shared = {path for path, count in uses.items() if count > 1}
    del uses
    routes = [() if e.id in taken else _route(e, first_channels, in_folder, shared) for e in events]
    del in_folder
    names, numbers = _shortest_distinct(filter(None, routes), taken), Counter[str]()
    for number, route in filter(itemgetter(1), enumerate(routes)):
        name = base = names[route]
        while name in taken:  # Twins are numbered.
            numbers[base] += 1
            name = f"{base}#{numbers[base] + 1}"
        taken.add(name)
        events[number] = replace(events[number], id=name)
    return events


def time_name(time: float) -> str:
    return format_time(round(time))[:19].replace("-", "").replace(":", "")


def _route(
    event: Event, first_channels: Mapping[str, str], in_folder: Counter[str], shared: set[str]
) -> Route:
    """``in_folder`` counts each folder's events, and ``shared`` has the files that hold several."""
    line = next((record.line for record in event.records if record.line), None)
    if event.grouping == Grouping.TABLE and line:  # Two tables use the id.
        return (*_parts(os.path.dirname(line.table)), event.id)
    start = event.origin.time or event.records[0].onset_time or (event.span and event.span[0])
    if event.catalog and start:
        return time_name(start), event.catalog.name
    first = min(record.path for record in event.records)
    paths = {path for record in event.records for path in record.paths}
    folder = os.path.dirname(first)
    route = () if first.startswith("<") else _parts(folder)
    has_folder = in_folder[folder] == 1 and all(os.path.dirname(r.path) == folder for r in event.records)
    by_folder = has_folder and (len(paths) > 1 or len(in_folder) > 1)
    if route and (
        (has_folder and event.grouping == Grouping.FOLDER) or (by_folder and not label_named(route[-1]))
    ):
        return route
    if len(paths) == 1 and first not in shared:
        return (*route, sys.intern(stem(first)))
    if first in first_channels and len(paths) > 1 and first not in shared:
        return (*route, stem_without_channel(first, first_channels[first]) or stem(first))
    return (*route, time_name(start) if start else stem(first))


@lru_cache
def _parts(folder: str) -> Route:
    return tuple(sys.intern(part) for part in os.path.abspath(folder).split(os.sep) if part)


def _shortest_distinct(routes: Iterable[Route], taken: set[str]) -> dict[Route, str]:
    """Return the last parts of each route, as few as tell it from the others."""
    names = dict.fromkeys(routes, "")
    waiting, depth = list(names), 1
    while waiting:
        for route in waiting:
            names[route] = "/".join(route[-depth:])
        counts = Counter(map(names.__getitem__, waiting))
        waiting = [r for r in waiting if depth < len(r) and (counts[names[r]] > 1 or names[r] in taken)]
        depth += 1
    return names
