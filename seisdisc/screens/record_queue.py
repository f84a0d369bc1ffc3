"""The records of a picking session, in the order in which the analyst sees them."""

import math
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from seisdisc.association.stations import load_stations
from seisdisc.core.errors import InputError
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Record
from seisdisc.core.row import Row, Status
from seisdisc.io.inputs import Inputs
from seisdisc.io.rows import record_row
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.run import Run
from seisdisc.screens.picks_table import Key, PicksTable

FIRST_ROWS = 60
STILL_READING = "The other files are still being read. Their records follow in a moment."


class RecordQueue:
    """``keys`` lists the records that can be shown so far, and ``record`` is the one at ``position``.

    A large queue opens on its first rows, while a thread reads all the files. The methods that keys call
    never wait for that thread, and return the message to show.
    """

    record: Record

    def __init__(self, table: PicksTable, inputs: Inputs, options: Options) -> None:
        self.table, self.options, self._streams = table, options, inputs.streams
        self.keys: list[Key] = []
        self.position = 0
        self.share_read: float | None = 0.0  # Of the files; None once all of them are in the table.
        self.reading: Future[Run] = Future()
        self._stopped = False
        self._read = lru_cache(3)(self._read_record)

    def start(self, wants_labels: bool, least_certain: bool) -> bool:
        """Open the first record that is still to do. False if no file holds one that can be shown."""
        self.wants_labels, self.least_certain = wants_labels, least_certain
        if len(self.table.numbers) > 3 * FIRST_ROWS and self.options.catalog is None:
            with suppress(InputError):  # The first rows may hold no waveform.
                self._read_first_rows()
        under_way = threading.Event()
        threading.Thread(target=self._read_all, args=(under_way,), daemon=True).start()
        under_way.wait()  # The workers are forked: they must inherit no window, socket or half-done import.
        if self._go(range(len(self.keys)), self.is_pending):
            return True
        self.wait_for_reading()
        return self._go(range(len(self.keys)), self.is_pending) or self._go(range(len(self.keys)))

    def _read_first_rows(self) -> None:
        """Queue a few records to start on. A catalogue's events and a scan's need all the files instead."""
        table = self.table
        beside = {path for row in table.given for path in row.other_files}
        to_do = [n for n in table.numbers if self.is_pending(r := table.given[n]) and r.path not in beside]
        to_do.sort(key=lambda number: self._certainty(table.given[number]))
        if first := sorted(to_do[:FIRST_ROWS]):
            done = table.run(first, replace(self.options, progress=None))
            stations = () if done.summary.scan else done.stations
            table.update((each for each in stations if _can_be_picked(record_row(each))), first)
            self._fill()

    def wait_for_reading(self) -> None:
        while wait([self.reading], timeout=0.1).not_done:
            self.options.report("Reading", round(100 * (self.share_read or 0)), 100)
        self.finish_reading()

    def finish_reading(self) -> None:
        """Take the other files into the table, if they have all been read."""
        if self.share_read is not None and self.reading.done():
            self.share_read = None  # A failure is raised once, and the session goes on without.
            self.table.update(self.reading.result().stations, self.table.numbers)
            self.options.report("Reading", 100, 100)
            self._fill()
            if self.keys:  # A mistyped input leaves the table as it is.
                self.table.save()

    def stop_reading(self) -> None:
        self._stopped = True

    def _read_all(self, under_way: threading.Event) -> None:
        def advance(stage: str, done: int, total: int) -> None:
            self.share_read = (done / total + (stage == "Reading")) / 2
            under_way.set()
            if self._stopped:
                raise CancelledError

        jobs = self.options.jobs or max(self.options.workers - bool(self.keys), 1)  # One core draws.
        try:
            options = replace(self.options, jobs=jobs, progress=advance)
            self.reading.set_result(self.table.run(self.table.numbers, options))
        except Exception as error:
            self.reading.set_exception(error)
        finally:
            under_way.set()

    def _fill(self) -> None:
        """Order the records, keeping the current one. With --least-certain, those passed stay in front."""
        rows, shown = self.table.rows, self.keys[: self.position + 1] if hasattr(self, "record") else []
        known = set(self.table.keys)
        if self.share_read is not None:  # The work of an earlier session needs no reading.
            numbers = set(self.table.numbers)
            known.update(key for key, row in rows.items() if key[0] in numbers and not self.is_pending(row))
        keys = [key for key in sorted(known) if _can_be_picked(rows[key])]
        keys.sort(key=lambda key: self._certainty(rows[key]))
        self.keys = list(dict.fromkeys([*shown, *keys] if self.least_certain else [*keys, *shown]))
        self.position = self.keys.index(shown[-1]) if shown else 0

    def _certainty(self, row: Row) -> float:
        """Return the sort key for --least-certain. A missing onset comes first, and a given one last."""
        if not self.least_certain:
            return 0.0
        return -(row.onset_uncertainty_s or 0.0) if row.has_onset else -math.inf

    def _go(self, positions: Iterable[int], wanted: Callable[[Row], bool] = lambda row: True) -> bool:
        """Move to the first of these positions that holds a wanted record, if any does."""
        for position in positions:
            row = self.table.rows[self.keys[position]]
            if wanted(row) and (record := self._read(row.path, row.channel, row.other_files)):
                self.position, self.record = position, record
                self.table.keys.add(self.key)  # Its row must stay when the other files are taken in.
                return True
        return False

    def _read_record(self, path: str, channel: str, other_files: tuple[str, ...]) -> Record | None:
        row = Row(path, channel, other_files=other_files)
        stations = load_stations([row], self._streams, self.options.channel)
        return next((station.record for station in stations if isinstance(station.record, Record)), None)

    @property
    def key(self) -> Key:
        return self.keys[self.position]

    @property
    def unread(self) -> int:
        """About how many records are still to join the queue."""
        return 0 if self.share_read is None else max(len(self.table.numbers) - len(self.keys), 1)

    def is_pending(self, row: Row) -> bool:
        return not is_done(row, self.wants_labels)

    def step(self, by: int) -> str:
        self.finish_reading()
        if self._go(range(self.position + by, len(self.keys) if by > 0 else -1, by)):
            return ""
        if by < 0:
            return "This is the first record."
        return STILL_READING if self.unread else "This is the last record."

    def jump(self, share: float) -> str:
        """Go to the record at this share of the whole session, from 0 to 1."""
        self.finish_reading()
        wanted = max(int(share * (len(self.keys) + self.unread)), 0)
        target = min(wanted, len(self.keys) - 1)
        self._go(chain(range(target, len(self.keys)), reversed(range(target))))
        return STILL_READING if self.unread and wanted > target else ""

    def go_on(self, done: str) -> str:
        """Go to the next record that is still to do, and return the message ``done`` with any more to say."""
        self.finish_reading()
        behind = () if self.unread else range(self.position)
        if self._go(chain(range(self.position + 1, len(self.keys)), behind), self.is_pending):
            return done
        if self.unread:
            return f"{done} {STILL_READING}"
        if self.is_pending(self.table.rows[self.key]):
            return f"{done} Only this event's label is still to do."
        self.step(1)
        return f"{done} All records are done; q quits."

    def go_to(self, key: Key) -> None:
        self._go([self.keys.index(key)])


def is_done(row: Row, needs_label: bool = False) -> bool:
    """Whether the record is rejected, or else has a sound manual pick and any label that it needs."""
    picked = row.is_reviewed and row.reason.code != Reason.BAD_ONSET
    return row.rejected or (picked and bool(row.label or not needs_label))


def _can_be_picked(row: Row) -> bool:
    mendable = (Reason.NO_ONSET, Reason.BAD_ONSET, Reason.GAP, Reason.REJECTED)
    return row.status != Status.SKIPPED or row.reason.code in mendable
