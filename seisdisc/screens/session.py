"""A picking session. Each change is saved to the table before the screen shows it."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from seisdisc.association.headers import FAR_APART_S
from seisdisc.association.stations import load_stations
from seisdisc.core.errors import InputError
from seisdisc.core.event import Station
from seisdisc.core.reasons import NO_REASON, Reason
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.io.inputs import Inputs
from seisdisc.io.outputs import StrPath
from seisdisc.io.rows import event_of, record_row
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.run import Run
from seisdisc.pipeline.views import RecordView, view_records
from seisdisc.screens.picks_table import Change, Key, PicksTable, is_analysts
from seisdisc.screens.table_file import TableFile

FIRST_ROWS = 60
NO_ONSET = "There is no onset yet: click on it, or press r to reject the record or n to pass."
STILL_READING = "The other files are still being read. Their records follow in a moment."
REJECTED = "This record is rejected, and stays so. Press r to take that back."


class Session:
    """An analyst's way through the records. ``queue`` lists those that can be shown so far.

    A large session opens on its first rows, while a thread reads all the files. The methods that keys call
    never wait for that thread, and return the message to show.
    """

    record: Record

    def __init__(self, inputs: Inputs, path: StrPath, model: Model, options: Options) -> None:
        self.model, self.options, self._streams = model, options, inputs.streams
        self.queue: list[Key] = []
        self.position = 0
        self.share_read: float | None = 0.0  # Of the files; None once all of them are in the table.
        self.reading: Future[Run] = Future()
        self._closed = False
        self._undone: list[Change] = []
        self._read = lru_cache(3)(self._read_record)
        with ExitStack() as on_error:
            self.file = on_error.enter_context(closing(TableFile(path)))
            self.table = PicksTable(self.file, inputs)
            on_error.pop_all()

    def start(self, label: bool = False, least_certain: bool = False) -> bool:
        """Open the first record that is still to do. False if no file holds one that can be shown."""
        self.hides_verdict = self.wants_labels = label
        self.least_certain = least_certain
        if len(self.table.numbers) > 3 * FIRST_ROWS and self.options.catalog is None:
            with suppress(InputError):  # The first rows may hold no waveform.
                self._read_first_rows()
        under_way = threading.Event()
        threading.Thread(target=self._read_all, args=(under_way,), daemon=True).start()
        under_way.wait()  # The workers are forked: they must inherit no window, socket or half-done import.
        if self._go(range(len(self.queue)), self.is_pending):
            return True
        self._wait_for_reading()
        return self._go(range(len(self.queue)), self.is_pending) or self._go(range(len(self.queue)))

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
            self._fill_queue()

    def _wait_for_reading(self) -> None:
        while wait([self.reading], timeout=0.1).not_done:
            self.options.report("Reading", round(100 * (self.share_read or 0)), 100)
        self.finish_reading()

    def finish_reading(self) -> None:
        """Take the other files into the table, if they have all been read."""
        if self.share_read is not None and self.reading.done():
            self.share_read = None  # A failure is raised once, and the session goes on without.
            self.table.update(self.reading.result().stations, self.table.numbers)
            self.options.report("Reading", 100, 100)
            self._fill_queue()
            if self.queue:  # A mistyped input leaves the table as it is.
                self.table.save()

    def close(self, complete: bool = True) -> list[Row]:
        """Unlock the table and return the inputs' rows. With ``complete``, first wait until all are in it."""
        try:
            if complete:
                self._wait_for_reading()
        finally:
            self._closed = True
            self.file.close()
        return self.table.records

    def _read_all(self, under_way: threading.Event) -> None:
        def advance(stage: str, done: int, total: int) -> None:
            self.share_read = (done / total + (stage == "Reading")) / 2
            under_way.set()
            if self._closed:
                raise CancelledError

        jobs = self.options.jobs or max(self.options.workers - bool(self.queue), 1)  # One core draws.
        try:
            options = replace(self.options, jobs=jobs, progress=advance)
            self.reading.set_result(self.table.run(self.table.numbers, options))
        except Exception as error:
            self.reading.set_exception(error)
        finally:
            under_way.set()

    def _fill_queue(self) -> None:
        """Order the records, keeping the current one. With --least-certain, those passed stay in front."""
        rows, shown = self.table.rows, self.queue[: self.position + 1] if hasattr(self, "record") else []
        known = set(self.table.keys)
        if self.share_read is not None:  # The work of an earlier session needs no reading.
            numbers = set(self.table.numbers)
            known.update(key for key, row in rows.items() if key[0] in numbers and not self.is_pending(row))
        keys = [key for key in sorted(known) if _can_be_picked(rows[key])]
        keys.sort(key=lambda key: self._certainty(rows[key]))
        self.queue = list(dict.fromkeys([*shown, *keys] if self.least_certain else [*keys, *shown]))
        self.position = self.queue.index(shown[-1]) if shown else 0

    def _certainty(self, row: Row) -> float:
        """Return the sort key for --least-certain. A missing onset comes first, and a given one last."""
        if not self.least_certain:
            return 0.0
        return -(row.onset_uncertainty_s or 0.0) if row.has_onset else -math.inf

    def _go(self, positions: Iterable[int], wanted: Callable[[Row], bool] = lambda row: True) -> bool:
        """Move to the first of these positions that holds a wanted record, if any does."""
        for position in positions:
            row = self.table.rows[self.queue[position]]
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
        return self.queue[self.position]

    @property
    def row(self) -> Row:
        """The row on the screen. An onset that the table gives only as a time is put in seconds too."""
        row, start = self.table.rows[self.key], self.record.start
        if row.onset_s is None and row.onset_time and start and row.onset_time >= start:
            return replace(row, onset_s=round(row.onset_time - start, 6))
        return row

    @property
    def event_rows(self) -> Sequence[Row]:
        return [self.table.rows[key] for key in self.table.event_keys(self.key)]

    @property
    def is_blind(self) -> bool:
        """Whether the event's earlier label is hidden, as it is until the analyst has given one."""
        labelled = {self.table.rows[change.key].event for change in self.table.changes if change.label}
        return self.wants_labels and self.hides_verdict and self.row.event not in labelled

    @property
    def unread(self) -> int:
        """About how many records are still to join the queue."""
        return 0 if self.share_read is None else max(len(self.table.numbers) - len(self.queue), 1)

    def is_pending(self, row: Row) -> bool:
        return not is_done(row, self.wants_labels)

    def assessment(self) -> RecordView | None:
        """Return what ``classify`` would make of the record with this onset."""
        if self.row.onset_s is None:
            return None
        job = Job(self.model.recipe, None if self.hides_verdict else self.model)
        return view_records(job, [self._station(self._picked(self.row.onset_s))])[0]

    def event_times_s(self) -> tuple[list[float], list[float]]:
        """Return any origin and the other stations' onsets, in seconds from this record's first sample."""
        row, record = self.row, self.record
        if record.start is None:
            return [] if record.origin_s is None else [record.origin_s], []
        others = (r for r in self.event_rows if r.channel != row.channel and not r.rejected)
        onsets_s = [r.onset_time - record.start for r in others if r.onset_time]
        return [] if row.origin is None else [row.origin - record.start], onsets_s

    def step(self, by: int) -> str:
        self.finish_reading()
        if self._go(range(self.position + by, len(self.queue) if by > 0 else -1, by)):
            return ""
        if by < 0:
            return "This is the first record."
        return STILL_READING if self.unread else "This is the last record."

    def jump(self, share: float) -> str:
        """Go to the record at this share of the whole session, from 0 to 1."""
        self.finish_reading()
        wanted = max(int(share * (len(self.queue) + self.unread)), 0)
        target = min(wanted, len(self.queue) - 1)
        self._go(chain(range(target, len(self.queue)), reversed(range(target))))
        return STILL_READING if self.unread and wanted > target else ""

    def pick(self, time_s: float) -> str:
        if self.row.rejected:
            return REJECTED
        row = self._proposed(self._picked(onset_s := self._on_a_sample(time_s)))
        self._save_pick("pick", row)
        return f"Saved P at {onset_s:.3f} s. Enter goes on."

    def pick_s(self, time_s: float) -> str:
        row, s_onset_s = self.row, self._on_a_sample(time_s)
        if row.rejected or row.onset_s is None or s_onset_s <= row.onset_s:
            return REJECTED if row.rejected else "S comes after P. Pick P first, and then point at S."
        derived = tuple(name for name in row.derived if name != "s_onset_s")
        self._save_pick("S pick", replace(row, s_onset_s=s_onset_s, derived=derived))
        return f"Saved S at {s_onset_s:.3f} s."

    def nudge(self, samples: float) -> str:
        onset_s = self.row.onset_s
        return NO_ONSET if onset_s is None else self.pick(onset_s + samples / self.record.rate_hz)

    def accept(self, quality: int | None = None) -> str:
        if self.row.rejected:
            return self._go_on("It stays rejected.") if quality is None else REJECTED
        if (onset_s := self.row.onset_s) is None or not 0 <= onset_s < self.record.duration_s:
            return NO_ONSET
        row = replace(self._picked(onset_s), onset_uncertainty_s=self.row.onset_uncertainty_s)
        if quality is not None:
            self._save_pick("quality", replace(row, quality=quality))
            return f"Saved the pick with quality {quality}. Enter goes on."
        self._save_pick("acceptance", row)
        return self._go_on(f"Saved {_name(row)} with P at {row.onset_s:.3f} s.")

    def reject(self) -> str:
        row = self._proposed(replace(self.row, rejected=not self.row.rejected))
        self._decide("rejection", row)
        return self._go_on(f"Rejected {_name(row)}.") if row.rejected else "No longer rejected."

    def clear(self) -> str:
        """Go back to the picks that an input or a catalogue gives, or else to the automatic ones."""
        row = self.row
        given = self.table.with_given_picks(self.key, self.record.start or 0.0)
        is_p_given = not is_analysts(row) or (
            given.has_onset and given.onset_s == row.onset_s and not row.is_reviewed
        )
        is_s_given = "s_onset_s" in row.derived or row.s_onset_s == given.s_onset_s
        if is_p_given and is_s_given and row.quality in (None, given.quality):
            return "There is no pick of yours to clear."
        if not is_analysts(row):
            given = replace(row, s_onset_s=given.s_onset_s, quality=given.quality, extra=given.extra)
        self._decide("clearing", self._proposed(given))
        return "Your picks are cleared."

    def label(self, label: str) -> str:
        self.hides_verdict = True
        self._decide("label", label=label)
        return f"Labelled the event {label}, at all its stations."

    def undo(self) -> str:
        if not self.table.changes:
            return "There is nothing to undo."
        self._undone.append(change := self.table.undo())
        self._go([self.queue.index(change.key)])
        return f"Undid the {change.name}."

    def redo(self) -> str:
        if not self._undone:
            return "There is nothing to redo."
        self.table.change(self._undone[-1])
        self._go([self.queue.index(self._undone[-1].key)])
        return f"Redid the {self._undone.pop().name}."

    def _on_a_sample(self, time_s: float) -> float:
        return min(max(round(time_s * self.record.rate_hz), 0), self.record.length - 1) / self.record.rate_hz

    def _picked(self, onset_s: float) -> Row:
        """Return the row with this onset as ``manual``, since an ``auto`` one would be picked again."""
        row, start = replace(self.row, rejected=False, status=Status.OK, reason=NO_REASON), self.record.start
        return replace(
            row,
            onset_s=onset_s,
            s_onset_s=row.s_onset_s if (row.s_onset_s or 0) > onset_s else None,
            onset_time=None if start is None else start + onset_s,
            onset_source=OnsetSource.MANUAL,
            catalog_onset_s=None,
            onset_uncertainty_s=None,
            derived=tuple(name for name in row.derived if name != "onset_s"),
        )

    def _station(self, row: Row) -> Station:
        event = event_of([row])
        return Station(event, event.records[0], self.record)

    def _proposed(self, row: Row) -> Row:
        """Return the row with its status, and with the best onset where the analyst has given none."""
        job = Job(onset="best" if is_analysts(row) else self.options.onset)
        found = view_records(job, [self._station(row)])[0].row
        # In a long file the picker may find another event, which has a row of its own.
        onset_s = self.row.onset_s
        is_found = found.onset_source == OnsetSource.AUTO
        if not is_found or onset_s is None or abs((found.onset_s or onset_s) - onset_s) < FAR_APART_S:
            return found
        return replace(row, status=Status.OK, reason=NO_REASON)

    def _go_on(self, done: str) -> str:
        """Go to the next record that is still to do, and return the message ``done`` with any more to say."""
        self.finish_reading()
        behind = () if self.unread else range(self.position)
        if self._go(chain(range(self.position + 1, len(self.queue)), behind), self.is_pending):
            return done
        if self.unread:
            return f"{done} {STILL_READING}"
        if self.is_pending(self.row):
            return f"{done} Only this event's label is still to do."
        self.step(1)
        return f"{done} All records are done; q quits."

    def _save_pick(self, name: str, row: Row) -> None:
        self._decide(name, self.table.with_replaced_picks(self.key, row, self.record.start or 0.0))

    def _decide(self, name: str, row: Row | None = None, label: str = "") -> None:
        self.table.change(Change(self.key, name, row, label))
        self._undone.clear()


def is_done(row: Row, needs_label: bool = False) -> bool:
    """Whether the record is rejected, or else has a sound manual pick and any label that it needs."""
    picked = row.is_reviewed and row.reason.code != Reason.BAD_ONSET
    return row.rejected or (picked and bool(row.label or not needs_label))


def _can_be_picked(row: Row) -> bool:
    mendable = (Reason.NO_ONSET, Reason.BAD_ONSET, Reason.GAP, Reason.REJECTED)
    return row.status != Status.SKIPPED or row.reason.code in mendable


def _name(row: Row) -> str:
    return row.channel.strip(".") or "the record"
