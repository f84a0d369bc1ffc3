"""A picking session. Each change is saved to the table before the screen shows it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from seisdisc.association.headers import FAR_APART_S
from seisdisc.core.event import Station
from seisdisc.core.reasons import NO_REASON
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.io.inputs import Inputs
from seisdisc.io.outputs import StrPath
from seisdisc.io.rows import event_of
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.views import RecordView, view_records
from seisdisc.screens.picks_table import Change, PicksTable, is_analysts
from seisdisc.screens.record_queue import RecordQueue
from seisdisc.screens.table_file import TableFile

NO_ONSET = "There is no onset yet: click on it, or press r to reject the record or n to pass."
REJECTED = "This record is rejected, and stays so. Press r to take that back."


class Session:
    """What an analyst does to the record that the ``queue`` shows. Each action returns its message."""

    def __init__(self, inputs: Inputs, path: StrPath, model: Model, options: Options) -> None:
        self.model, self.options = model, options
        self._undone: list[Change] = []
        with ExitStack() as on_error:
            self.file = on_error.enter_context(closing(TableFile(path)))
            self.table = PicksTable(self.file, inputs)
            on_error.pop_all()
        self.queue = RecordQueue(self.table, inputs, options)

    def start(self, label: bool = False, least_certain: bool = False) -> bool:
        """Open the first record that is still to do. False if no file holds one that can be shown."""
        self.hides_verdict = label
        return self.queue.start(label, least_certain)

    def close(self, complete: bool = True) -> list[Row]:
        """Unlock the table and return the inputs' rows. With ``complete``, first wait until all are in it."""
        try:
            if complete:
                self.queue.wait_for_reading()
        finally:
            self.queue.stop_reading()
            self.file.close()
        return self.table.records

    @property
    def record(self) -> Record:
        return self.queue.record

    @property
    def row(self) -> Row:
        """The row on the screen. An onset that the table gives only as a time is put in seconds too."""
        row, start = self.table.rows[self.queue.key], self.record.start
        if row.onset_s is None and row.onset_time and start and row.onset_time >= start:
            return replace(row, onset_s=round(row.onset_time - start, 6))
        return row

    @property
    def event_rows(self) -> Sequence[Row]:
        return [self.table.rows[key] for key in self.table.event_keys(self.queue.key)]

    @property
    def is_blind(self) -> bool:
        """Whether the event's earlier label is hidden, as it is until the analyst has given one."""
        labelled = {self.table.rows[change.key].event for change in self.table.changes if change.label}
        return self.queue.wants_labels and self.hides_verdict and self.row.event not in labelled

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
            return self.queue.go_on("It stays rejected.") if quality is None else REJECTED
        if (onset_s := self.row.onset_s) is None or not 0 <= onset_s < self.record.duration_s:
            return NO_ONSET
        row = replace(self._picked(onset_s), onset_uncertainty_s=self.row.onset_uncertainty_s)
        if quality is not None:
            self._save_pick("quality", replace(row, quality=quality))
            return f"Saved the pick with quality {quality}. Enter goes on."
        self._save_pick("acceptance", row)
        return self.queue.go_on(f"Saved {_name(row)} with P at {row.onset_s:.3f} s.")

    def reject(self) -> str:
        row = self._proposed(replace(self.row, rejected=not self.row.rejected))
        self._decide("rejection", row)
        return self.queue.go_on(f"Rejected {_name(row)}.") if row.rejected else "No longer rejected."

    def clear(self) -> str:
        """Go back to the picks that an input or a catalogue gives, or else to the automatic ones."""
        row = self.row
        given = self.table.with_given_picks(self.queue.key, self.record.start or 0.0)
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
        self.queue.go_to(change.key)
        return f"Undid the {change.name}."

    def redo(self) -> str:
        if not self._undone:
            return "There is nothing to redo."
        self.table.change(self._undone[-1])
        self.queue.go_to(self._undone[-1].key)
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

    def _save_pick(self, name: str, row: Row) -> None:
        self._decide(name, self.table.with_replaced_picks(self.queue.key, row, self.record.start or 0.0))

    def _decide(self, name: str, row: Row | None = None, label: str = "") -> None:
        self.table.change(Change(self.queue.key, name, row, label))
        self._undone.clear()


def _name(row: Row) -> str:
    return row.channel.strip(".") or "the record"
