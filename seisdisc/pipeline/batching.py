"""Sharing out the events in batches, each with the key under which the journal keeps its result."""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise

from seisdisc.core.event import Event, Grouping
from seisdisc.core.grouping import connected, drained
from seisdisc.core.release import VERSION
from seisdisc.io.inputs import Inputs
from seisdisc.io.read import stamp
from seisdisc.pipeline.batch import Batch
from seisdisc.pipeline.job import Job

BATCH_FILES = (48, 192)  # Large batches cost less, and small ones at the end keep every worker busy.
BATCH_SHARE = 0.25  # A batch takes this share of the records that are left.
SCANNED_RECORDS = 300  # at most in a batch, since each batch decodes the small files of an archive again
BATCH_BYTES = 8_000_000
MOST_ROWS_SHARING_FILES = 5000


def keyed_batches(events: list[Event], inputs: Inputs, job: Job) -> Iterator[tuple[str, Batch]]:
    """Yield batches under keys that change with their files and the job, and empty the list of events.

    Events that share files stay together, so that those are read once. Batches depend on the files alone,
    never on the workers, so results do not either.
    """
    settings, folder = hashlib.sha256(f"{VERSION} {job!r}".encode()), os.getcwd()
    if job.model and job.model.name == "unsaved":  # Only a saved model's name stands for its weights.
        settings.update(os.urandom(8))
    joins_next = _bring_together(events)
    batch: list[Event] = []
    sizes: dict[str, int] = {}
    digest, records, size = settings.copy(), 0, 0
    left = sum(len(event.records) for event in events)
    for place, (shares_files, event) in enumerate(zip(joins_next, drained(events), strict=True), 1):
        batch.append(event)
        records += len(event.records)
        for path in (path for given in event.records for path in given.paths if path not in sizes):
            sizes[path], text = (0, os.urandom(8).hex()) if path in inputs.streams else stamp(path)
            size += sizes[path]
            digest.update(text.encode())
        enough = min(max(BATCH_SHARE * left, BATCH_FILES[0]), BATCH_FILES[1])
        # Events that are cut from shared files cost little more apart, and then keep every worker busy.
        most_sharing = enough if event.origin.time else MOST_ROWS_SHARING_FILES
        if event.grouping == Grouping.SCAN:
            most_sharing = left / math.ceil(left / SCANNED_RECORDS)
        is_full = records >= most_sharing if shares_files else records >= enough or size >= BATCH_BYTES
        if is_full or not events:
            digest.update(json.dumps(batch, default=_plain, check_circular=False).encode())
            yield f"{place} {digest.hexdigest()}", Batch(folder, inputs.streams_of(sizes), batch, sizes=sizes)
            left -= records
            batch, sizes, digest, records, size = [], {}, settings.copy(), 0, 0


def _bring_together(events: list[Event]) -> list[bool]:
    """Sort events that share files next to each other, and return whether each is joined to the next."""
    first_user: dict[str, Event] = {}
    uses = ((event, given.path) for event in events for given in event.records)
    links = [(e.id, first.id) for e, path in uses if (first := first_user.setdefault(path, e)) is not e]
    del first_user
    if not links:
        return [False] * len(events)
    groups = connected([event.id for event in events], links)
    events[:] = [events[n] for n in sorted(range(len(events)), key=groups.__getitem__)]
    return [a == b for a, b in pairwise([*sorted(groups), None])]


def _plain(value: object) -> object:
    return (
        [getattr(value, name) for name in value.__dataclass_fields__] if is_dataclass(value) else repr(value)
    )
