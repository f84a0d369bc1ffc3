"""Reading catalogues, tables and folders of labelled events into one history."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from seisdisc.association.events import SAME_ID_S, associate
from seisdisc.association.headers import is_continuous
from seisdisc.catalogs.events import completed
from seisdisc.catalogs.reading import file_of, is_catalog, read_catalog
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event, Grouping, Origin, origin_of
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, label_named
from seisdisc.io.inputs import Inputs, find_inputs
from seisdisc.pipeline.batch import Batch, read_headers
from seisdisc.pipeline.measure import Job
from seisdisc.pipeline.workers import LocalWorkers, Workers

Past = Any
"""A catalogue, a table, a folder of labelled events, or a list of them."""


@dataclass(frozen=True, repr=False)
class History:
    """Past earthquakes and explosions. Each array has one entry an event, with NaN for what is unknown.

    ``waveforms`` names each event's files, if it has any, and ``files`` has all that the history reads.
    """

    names: np.ndarray
    is_explosion: np.ndarray
    waveforms: np.ndarray
    time: np.ndarray
    latitude: np.ndarray
    longitude: np.ndarray
    depth_km: np.ndarray
    source: str
    files: Sequence[str]
    streams: dict[str, Any]

    def __len__(self) -> int:
        return len(self.names)

    def select(self, chosen: np.ndarray) -> "History":
        """Return the history of the chosen events."""
        arrays: dict[str, Any] = {k: v[chosen] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @property
    def description(self) -> str:
        explosions = int(self.is_explosion.sum())
        return f"{self.source} (earthquakes: {len(self) - explosions:,}; explosions: {explosions:,})"


class _Entry(NamedTuple):
    name: str
    label: str
    origin: Origin
    waveforms: tuple[Event, ...] = ()


def read_history(past: Past, automatic: bool = False, jobs: int = 1) -> History:
    """Read the events that a person has labelled. ``automatic`` takes a catalogue's other types as well.

    An event that several sources hold counts once, and a table's label stands over a catalogue's.

    >>> history = read_history("sample_waveforms")
    >>> sorted(set(history.is_explosion.tolist()))
    [False, True]
    """
    sources = list(past) if isinstance(past, list | tuple) else [past]
    paths = [path for source in sources if (path := file_of(source)) is not None]
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise InputError(f"the history {missing[0]!r} does not exist; name a catalogue, a table or a folder")
    groups = [_catalog_entries(source, automatic) for source in sources if is_catalog(source)]
    others = [source for source in sources if not is_catalog(source)]
    found = find_inputs(others) if others else Inputs([])
    groups.append(_waveform_entries(found, jobs))
    groups.append(_Entry(row.event, row.label, row.origin) for row in found.events)
    entries = _merged(groups)
    name = ", ".join(os.path.basename(os.path.abspath(path)) for path in paths[:5]) or "given in Python"
    labelled = [entry for entry in entries if entry.label in (EARTHQUAKE, EXPLOSION)]
    if not entries:
        raise InputError(f"the history {name} holds no events; name a catalogue, a table or a folder of them")
    if not labelled:
        raise InputError(
            f"the history {name} has no event that a person labelled earthquake or explosion; it needs "
            "reviewed types, a label column, or folders named earthquakes and explosions"
        )
    origins = [(o.time, o.latitude, o.longitude, o.depth_km) for _, _, o, _ in labelled]
    time, latitude, longitude, depth_km = np.array(origins, float).T.copy()
    return History(
        np.array([entry.name for entry in labelled], object),
        np.array([entry.label == EXPLOSION for entry in labelled]),
        np.fromiter((entry.waveforms for entry in labelled), object),
        time=time,
        latitude=latitude,
        longitude=longitude,
        depth_km=depth_km,
        source=name,
        files=[*paths, *found.tables, *(row.path for row in found.rows)],
        streams=found.streams,
    )


def _catalog_entries(source: Past, automatic: bool) -> Iterator[_Entry]:
    catalog = read_catalog(source)
    if faults := catalog.faults:
        message = "Unreadable past events (%d), such as %s"
        logging.getLogger("seisdisc").warning(message, len(faults), faults[0])
    for event in catalog.events:
        label = (label_named(event.type) or "") if automatic else event.label(trust_types=True)
        yield _Entry(event.name, label, event.origin)


def _waveform_entries(found: Inputs, jobs: int) -> Iterator[_Entry]:
    """Yield the events that have files. Headers are read only where no table gives a time and label."""
    events, others = [], []
    for rows in split_by(found.rows, lambda row: (row.line and row.line.table, row.given_event)):
        labels = {row.label for row in rows}
        if rows[0].given_event and (rows[0].origin or rows[0].onset_time) and len(labels) == 1:
            origin = origin_of(rows)
            events.append(Event(rows[0].event, Grouping.TABLE, tuple(rows), (), labels.pop(), origin))
        else:
            others += rows
    paths = sorted({row.path for row in others})
    batches = [Batch(os.getcwd(), found.streams, paths=paths[n : n + 500]) for n in range(0, len(paths), 500)]
    with closing(LocalWorkers(Job(), jobs) if len(batches) > 1 else Workers(Job())) as workers:
        read = [own for part in workers.map(read_headers, batches) for own in part]
    headers = {p: tuple(own) if isinstance(own, list) else () for p, own in zip(paths, read, strict=True)}
    for event in events + associate(others, headers):
        onsets = [row.onset_time for row in event.rows if row.onset_time]
        if event.span and not is_continuous(event.span):
            onsets = onsets or [event.span[0] + (event.rows[0].onset_s or 0)]
        time = event.origin.time or min(onsets, default=None)
        yield _Entry(event.id, event.label, replace(event.origin, time=time), (event,))


def _merged(groups: Iterable[Iterable[_Entry]]) -> list[_Entry]:
    """Join the entries that have one id, or that two sources put at one origin time."""
    entries: list[_Entry] = []
    by_name: dict[str, int] = {}
    by_second: dict[int, int] = {}
    indexed = 0
    for group in filter(None, map(list, groups)):
        by_second |= {
            round(e.origin.time): n for n, e in enumerate(entries[indexed:], indexed) if e.origin.time
        }
        indexed = len(entries)
        for entry in group:
            time, place = entry.origin.time or math.nan, by_name.get(entry.name)
            if place is not None and abs(time - (entries[place].origin.time or math.nan)) > SAME_ID_S:
                place = None
            if place is None and by_second and entry.origin.time:
                place = next((by_second[s] for d in (0, -1, 1) if (s := round(time) + d) in by_second), None)
            by_name[entry.name] = len(entries) if place is None else place
            if place is None:
                entries.append(entry)
            else:
                first = entries[place]
                origin, waveforms = completed(first.origin, entry.origin), first.waveforms + entry.waveforms
                entries[place] = _Entry(first.name, entry.label or first.label, origin, waveforms)
    return entries
