"""Sharing out the events in batches, each with the key under which the journal keeps its result."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise

from seisdisc import __version__
from seisdisc.core.event import Event
from seisdisc.core.frozen import field_values
from seisdisc.core.grouping import connected, drained
from seisdisc.io.inputs import Inputs
from seisdisc.io.read import stamp
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.measure import Job

BATCH_FILES = (48, 192)  # Large batches cost less, and small ones at the end keep every worker busy.
BATCH_SHARE = 0.25  # A batch takes this share of the rows that are left.
BATCH_BYTES = 8_000_000
MOST_ROWS_SHARING_FILES = 5000


def keyed_batches(events: list[Event], inputs: Inputs, job: Job) -> Iterator[tuple[str, Batch]]:
    """Yield batches under keys that change with their files and the job, and empty the list of events.

    Events that share files stay together, so that those are read once. Batches depend on the files alone,
    never on the workers, so results do not either.
    """
    settings, folder = hashlib.sha256(f"{__version__} {job!r}".encode()), os.getcwd()
    if job.model and job.model.name == "unsaved":  # Only a saved model's name stands for its weights.
        settings.update(os.urandom(8))
    joins_next = _bring_together(events)
    own: list[Event] = []
    sizes: dict[str, int] = {}
    digest, rows, size = settings.copy(), 0, 0
    left = sum(len(event.rows) for event in events)
    for place, (shares_files, event) in enumerate(zip(joins_next, drained(events), strict=True), 1):
        own.append(event)
        rows += len(event.rows)
        for path in (
            path for row in event.rows for path in (row.path, *row.other_files) if path not in sizes
        ):
            sizes[path], text = (0, os.urandom(8).hex()) if path in inputs.streams else stamp(path)
            size += sizes[path]
            digest.update(text.encode())
        enough = min(max(BATCH_SHARE * left, BATCH_FILES[0]), BATCH_FILES[1])
        is_full = rows >= MOST_ROWS_SHARING_FILES if shares_files else rows >= enough or size >= BATCH_BYTES
        if is_full or not events:
            digest.update(json.dumps(own, default=_plain, check_circular=False).encode())
            yield f"{place} {digest.hexdigest()}", Batch(folder, inputs.streams_of(sizes), own, sizes=sizes)
            left -= rows
            own, sizes, digest, rows, size = [], {}, settings.copy(), 0, 0


def _bring_together(events: list[Event]) -> list[bool]:
    """Sort events that share files next to each other, and return whether each is joined to the next."""
    first_user: dict[str, Event] = {}
    uses = ((event, row.path) for event in events for row in event.rows)
    links = [(e.id, first.id) for e, path in uses if (first := first_user.setdefault(path, e)) is not e]
    del first_user
    if not links:
        return [False] * len(events)
    groups = connected([event.id for event in events], links)
    events[:] = [events[n] for n in sorted(range(len(events)), key=groups.__getitem__)]
    return [a == b for a, b in pairwise([*sorted(groups), None])]


def _plain(value: object) -> object:
    return field_values(value) if is_dataclass(value) else repr(value)
