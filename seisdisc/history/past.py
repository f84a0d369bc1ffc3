"""Reading catalogues, tables and folders of labelled events into one history."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from seisdisc.association.events import associate, check_labels
from seisdisc.association.headers import whole_span
from seisdisc.association.stretches import stretches_of
from seisdisc.catalogs.reading import is_catalog, read_catalog
from seisdisc.core.catalog import Review
from seisdisc.core.errors import InputError
from seisdisc.core.event import Event
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.core.record import is_continuous
from seisdisc.core.same_event import Account, Accounts, Match, match
from seisdisc.core.warn import warn
from seisdisc.io.documents import file_of
from seisdisc.io.inputs import Inputs, find_inputs
from seisdisc.io.rows import event_of
from seisdisc.pipeline.batch import Batch, read_headers
from seisdisc.pipeline.job import Job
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
    left_out: str = ""
    """How many events of its sources are not used, and why."""

    def __len__(self) -> int:
        return len(self.names)

    def select(self, chosen: np.ndarray) -> "History":
        """Return the history of the chosen events."""
        arrays: dict[str, Any] = {k: v[chosen] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @property
    def description(self) -> str:
        explosions = int(self.is_explosion.sum())
        counts = f"earthquakes: {len(self) - explosions:,}; explosions: {explosions:,}"
        return f"{self.source} ({counts}){self.left_out}"


class _Entry(NamedTuple):
    account: Account
    label: str
    waveforms: tuple[Event, ...] = ()
    objection: str = ""
    """Why a catalogue's type gives no label."""


def read_history(past: Past, automatic: bool = False, jobs: int = 1) -> History:
    """Read the events that a person has labelled. ``automatic`` takes a catalogue's automatic types too.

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
    groups.append(_Entry(row.account, row.label) for row in found.events)
    entries = _merged(groups)
    name = ", ".join(os.path.basename(os.path.abspath(path)) for path in paths[:5]) or "given in Python"
    labelled = [entry for entry in entries if entry.label in (EARTHQUAKE, EXPLOSION)]
    whys = Counter(
        "of other types" if entry.label else entry.objection or "with no type"
        for entry in entries
        if entry.label not in (EARTHQUAKE, EXPLOSION)
    )
    counts = ", ".join(f"{count:,} {why}" for why, count in whys.most_common())
    left_out = counts and f"; left out: {counts}"
    if not entries:
        raise InputError(f"the history {name} holds no events; name a catalogue, a table or a folder of them")
    if not labelled:
        raise InputError(
            f"the history {name} has no event that a person labelled earthquake or explosion; it needs "
            f"reviewed types, a label column, or folders named earthquakes and explosions{left_out}"
        )
    facts = [(a.time, *a.origin[1:4]) for a, *_ in labelled]
    time, latitude, longitude, depth_km = np.array(facts, float).T.copy()
    return History(
        np.array([entry.account.names[0] for entry in labelled], object),
        np.array([entry.label == EXPLOSION for entry in labelled]),
        np.fromiter((entry.waveforms for entry in labelled), object),
        time=time,
        latitude=latitude,
        longitude=longitude,
        depth_km=depth_km,
        source=name,
        files=[*paths, *found.tables, *(row.path for row in found.rows)],
        streams=found.streams,
        left_out=left_out,
    )


def _catalog_entries(source: Past, automatic: bool) -> Iterator[_Entry]:
    catalog = read_catalog(source)
    if faults := catalog.faults:
        warn(f"Unreadable past events ({len(faults)}), such as {faults[0]}")
    untrusted = {Review.PRELIMINARY, Review.REJECTED} | (set() if automatic else {Review.AUTOMATIC})
    for event in catalog.events:
        account = Account((event.name,), event.origin)
        if event.review in untrusted:
            yield _Entry(account, "", (), event.review)
        else:
            yield _Entry(account, event.stated_label, (), event.type and "of other types")


def _waveform_entries(found: Inputs, jobs: int) -> Iterator[_Entry]:
    """Yield the events that have files. Headers are read only where no table gives a time and label."""
    events, others = [], []
    for rows in split_by(found.rows, lambda row: (row.line and row.line.table, row.given_event)):
        labels = {row.label for row in rows}
        if rows[0].given_event and (rows[0].origin or rows[0].onset_time) and len(labels) == 1:
            events.append(event_of(rows))
        else:
            others += rows
    paths = sorted({row.path for row in others})
    batches = [Batch(os.getcwd(), found.streams, paths=paths[n : n + 500]) for n in range(0, len(paths), 500)]
    with closing(LocalWorkers(Job(), jobs) if len(batches) > 1 else Workers(Job())) as workers:
        read = [result for part in workers.map(read_headers, batches) for result in part]
    headers = {p: tuple(each) if isinstance(each, list) else () for p, each in zip(paths, read, strict=True)}
    for event in events + associate(stretches_of(others, headers)):
        check_labels(event)
        span = whole_span((each.onset_time, each.onset_time) for each in event.records if each.onset_time)
        if not span and event.span and not is_continuous(event.span):
            span = event.span[0] + (event.records[0].onset_s or 0), event.span[1]
        account = Account((event.id,), event.origin, None if event.origin.time else span)
        yield _Entry(account, event.label, (event,))


def _merged(groups: Iterable[Iterable[_Entry]]) -> list[_Entry]:
    """Join the entries that are one event. Within one source, they must have one id too."""
    entries: list[_Entry] = []
    for group in filter(None, map(list, groups)):
        if not entries and len({entry.account.names for entry in group}) == len(group):
            entries = group  # Nothing is to be joined, which spares a long catalogue the search.
            continue
        earlier, by_name = Accounts(entry.account for entry in entries), dict[str, int]()
        for entry in group:
            place = by_name.get(name := entry.account.names[0])
            if place is None or not match(entries[place].account, entry.account):
                best = earlier.best(entry.account) if earlier.accounts else None
                # A nearby onset may be an aftershock's, so another source needs the same time or name.
                place = best.number if best and (best.match >= Match.EXACT or best.shares_name) else None
            by_name[name] = len(entries) if place is None else place
            if place is None:
                entries.append(entry)
            else:
                (names, origin, span), label, waveforms, objection = entries[place]
                origin = origin.completed(entry.account.origin)
                account = Account(names, origin, None if origin.time else span or entry.account.span)
                entries[place] = _Entry(account, entry.label or label, waveforms + entry.waveforms, objection)
    return entries
