"""Readable, distinct ids for events."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

from seisdisc.association.recordings import stem, stem_without_channel
from seisdisc.core.event import Event, Grouping
from seisdisc.core.labels import label_named
from seisdisc.io.cells import format_time

Route = tuple[str, ...]
"""The folders that lead to an event, and its own name."""


def event_ids(events: Sequence[Event], first_channels: Mapping[str, str]) -> list[str]:
    """Name each event as its table does, or else for its folder, its file or its time.

    An id that a table of ours already shows is kept, as long as it still stands for one event.
    ``first_channels`` has a channel of each file whose event has several files of one station.
    """
    ids = [_given_id(event) for event in events]
    taken = {name for name, claims in Counter(ids).items() if name and claims == 1}
    if len(taken) == len(ids):
        return ids
    in_folder = Counter(f for event in events for f in {os.path.dirname(row.path) for row in event.rows})
    uses = Counter(path for event in events for path in {row.path for row in event.rows})
    shared = {path for path, count in uses.items() if count > 1}
    del uses
    routes = [
        () if name in taken else _route(event, name, first_channels, in_folder, shared)
        for event, name in zip(events, ids, strict=True)
    ]
    del in_folder
    names, numbers = _shortest_distinct(filter(None, routes), taken), Counter[str]()
    for number, route in filter(itemgetter(1), enumerate(routes)):
        name = base = names[route]
        while name in taken:  # Twins are numbered.
            numbers[base] += 1
            name = f"{base}#{numbers[base] + 1}"
        taken.add(name)
        ids[number] = name
    return ids


def time_name(time: float) -> str:
    return format_time(round(time))[:19].replace("-", "").replace(":", "")


def _given_id(event: Event) -> str:
    if event.grouping == Grouping.TABLE:
        return next(row.event for row in event.rows if row.given_event)
    shown = {row.event for row in event.rows} - {""}
    return shown.pop() if len(shown) == 1 else ""


def _route(
    event: Event, given: str, first_channels: Mapping[str, str], in_folder: Counter[str], shared: set[str]
) -> Route:
    """``in_folder`` counts each folder's events, and ``shared`` has the files that hold several."""
    if line := next((row.line for row in event.rows if row.given_event), None):
        return (*_parts(os.path.dirname(line.table)), given)  # Two tables use the id.
    first = min(row.path for row in event.rows)
    paths = {path for row in event.rows for path in (row.path, *row.other_files)}
    folder = os.path.dirname(first)
    route = () if first.startswith("<") else _parts(folder)
    owns_folder = in_folder[folder] == 1 and all(os.path.dirname(row.path) == folder for row in event.rows)
    by_folder = owns_folder and (len(paths) > 1 or len(in_folder) > 1)
    if route and (
        (owns_folder and event.grouping == Grouping.FOLDER) or (by_folder and not label_named(route[-1]))
    ):
        return route
    if len(paths) == 1 and first not in shared:
        return (*route, sys.intern(stem(first)))
    if len(event.stations) == 1 and len(paths) > 1 and first not in shared:
        return (*route, stem_without_channel(first, first_channels[first]) or stem(first))
    start = event.origin.time or event.rows[0].onset_time or (event.span and event.span[0])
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
