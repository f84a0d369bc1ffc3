"""The picks table in memory: the rows that it had, what a run finds for them, and the analyst's changes."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from os.path import realpath
from typing import Any, NamedTuple

from seisdisc.association.station_picks import with_event_picks
from seisdisc.core.channels import matches, station_of
from seisdisc.core.errors import InputError, OutputError
from seisdisc.core.event import Event, GivenRecord
from seisdisc.core.grouping import split_by
from seisdisc.core.origin import Origin
from seisdisc.core.reasons import Reason
from seisdisc.core.results import StationResult
from seisdisc.core.row import OnsetSource, Row
from seisdisc.core.same_event import Account, match
from seisdisc.io.columns import COLUMNS, FIELDS, cells, parsers
from seisdisc.io.inputs import Inputs
from seisdisc.io.merge_rows import merge_rows
from seisdisc.io.outputs import StrPath
from seisdisc.io.rows import given_record, record_row
from seisdisc.io.seisbench import holding_file
from seisdisc.io.table_writing import TableText
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import open_journal
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.run import Run, run
from seisdisc.screens.table_file import TableFile

PICK_COLUMNS = ("onset", "onset_time", "onset_source", "onset_uncertainty", "s_onset", "quality")
REPLACED = "replaced_picks"
"""The column that keeps a manifest's picks when the analyst picks into that manifest."""

Key = tuple[int, int, str]
"""A record: the number of the row that names its file, which of the file's events it is, and its channel."""


class Change(NamedTuple):
    """A new ``row`` for one record, or a ``label`` for all the stations of its event."""

    key: Key
    name: str
    row: Row | None = None
    label: str = ""


class PicksTable:
    """``rows`` is what the file holds: the rows that a run has found, with the ``changes`` made to them.

    ``given`` has the saved rows, followed by the inputs' new ones. ``numbers`` are the places in it of this
    run's inputs, and ``keys`` are the records found in those. Rows for other files are only carried along.
    """

    def __init__(self, file: TableFile | None, inputs: Inputs) -> None:
        self.file, self._inputs = file, inputs
        self._text = TableText(file.path) if file else None
        saved = self._text.rows if self._text else []
        self.given, self.numbers = _with_inputs(saved, inputs.rows)
        self._moved = [row for row in self.given[: len(saved)] if row.is_reviewed and _is_gone(row)]
        self.keys: set[Key] = set()
        self.changes: list[Change] = []
        self._saved_rows, self._saved_work = len(saved), _work_in(row for row in saved if row.derived)
        self._found = {(n, 0, row.channel): row for n, row in enumerate(self.given[: len(saved)])}
        self.rows = dict(self._found)
        self._events: dict[str, list[Key]] = {}
        self._sources: dict[Key, Event] = {}
        self._lines: dict[Key, tuple[tuple[Row, str], str]] = {}

    def run(self, numbers: list[int], options: Options, output: StrPath = "", resume: bool = False) -> Run:
        """Find these rows' onsets. Picks whose files have gone go to their records by station and time."""
        inputs = replace(self._inputs, rows=[self.given[number] for number in numbers])
        inputs = replace(inputs, picks=[*inputs.picks, *self._moved])
        with open_journal(output, resume) as journal:
            return run(inputs, Job(), options, journal)

    def update(self, results: Iterable[StationResult], numbers: Sequence[int]) -> None:
        """Take in the channels, events and onsets that a ``run`` on these rows has found."""
        ours = set(self.numbers)
        taken = {row.event for number, row in enumerate(self.given) if number not in ours}
        turns: Counter[tuple[int, str]] = Counter()
        for result in results:
            number, row = numbers[result.given.row_number], _row_for(result)
            given, base, copies = self.given[number], row.event, 1
            while row.event in taken and row.event != given.event and not row.given_event:
                copies += 1
                row = replace(row, event=f"{base}#{copies}")
            if (first := (number, 0, given.channel)) not in self.keys:
                self._found.pop(first, None)
            key = number, turns[number, row.channel], row.channel
            turns[number, row.channel] += 1
            self._found[key], self._sources[key] = row, result.event
            self.keys.add(key)
        self._found = found = dict(sorted(self._found.items()))
        self._events = {found[keys[0]].event: keys for keys in split_by(found, lambda key: found[key].event)}
        for keys in (keys for event, keys in self._events.items() if event):
            labels = {found[key].label for key in keys if key[0] < self._saved_rows} - {""}
            if len(labels) == 1:  # The table's label stands for the whole event, whatever an input says.
                found |= _labelled(found, keys, labels.pop())
        self._apply_changes()
        # A file may have been replaced by another event's, so that an analyst's row has given way.
        if self.file and not self.file.set_aside and self._saved_work - _work_in(self._found.values()):
            self.file.keep_copy(self.file.read(), "earlier")

    @property
    def records(self) -> list[Row]:
        """The rows of the inputs' records, in order."""
        return [self.rows[key] for key in sorted(self.keys)]

    def event_keys(self, key: Key) -> list[Key]:
        return self._events[event] if (event := self.rows[key].event) else [key]

    def with_given_picks(self, key: Key, first_sample: float) -> Row:
        """Return the record's row with the onsets of its input's row or its event, in place of all others."""
        row, source = self.rows[key], self._input_row(key, first_sample)
        given = _given_picks(source)._replace(channel=row.channel)
        if event := self._sources.get(key):
            given = with_event_picks(given, replace(event, reviewed=()), first_sample)
        return replace(
            row,
            **_pick_fields(given),
            catalog_onset_s=given.onset_s if given.is_catalog_pick else None,
            derived=tuple(name for name in row.derived if name not in _pick_fields(given)),
            extra={name: cell for name, cell in row.extra.items() if name != REPLACED},
        )

    def with_replaced_picks(self, key: Key, row: Row, first_sample: float) -> Row:
        """Return a newly picked row, noting in it any given picks that only this table holds."""
        source = self._input_row(key, first_sample)
        texts = dict(zip(COLUMNS, cells(Row("", **_pick_fields(_given_picks(source))), str), strict=True))
        cell = " ".join(f"{name}={texts[name]}" for name in PICK_COLUMNS if texts[name])
        return replace(row, extra={**row.extra, REPLACED: cell}) if cell and self._holds(source) else row

    def _input_row(self, key: Key, first_sample: float) -> Row:
        """Return the input's row for a record, as it was before the analyst picked it."""
        row, path = self.rows[key], self.given[key[0]].path
        offered = [
            _offered(each)
            for each in self._inputs.rows
            if each.path == path and (not each.channel or matches(row.channel, each.channel))
        ]

        def difference(other: Row) -> tuple[bool, bool, float]:
            """Rank the input's rows, since a long file has one for each of its events."""
            other_s = other.onset_s or (other.onset_time or first_sample) - first_sample
            return other.event != row.event, other.origin != row.origin, abs(other_s - (row.onset_s or 0.0))

        source = min(offered, key=difference, default=Row(path))
        if self._holds(source) and (source.is_reviewed or source.extra.get(REPLACED)):
            return _before_picking(source)
        return source

    def _holds(self, row: Row) -> bool:
        """Whether an input's row was read from this very table."""
        return bool(row.line and self.file and realpath(row.line.table) == realpath(self.file.path))

    def check_labels(self) -> None:
        labelled: dict[str, Row] = {}
        for row in self.rows.values():
            if row.event and row.label and (first := labelled.setdefault(row.event, row)).label != row.label:
                raise InputError(
                    f"event {row.event} is {first.label} in {first.where} and {row.label} "
                    f"in {row.where}; correct one, or give them different events"
                )

    def change(self, change: Change) -> None:
        """Save a change. One that cannot be written is dropped, so the screen never shows unsaved work."""
        before = dict(self.rows)
        self._apply(change)
        if self.rows != before:
            self._save_or_restore(before)
            self.changes.append(change)

    def undo(self) -> Change:
        before = self.rows
        self._apply_changes(stop=-1)
        self._save_or_restore(before)
        return self.changes.pop()

    def save(self) -> None:
        """Write the whole table. Only the rows that have changed since the last save are formatted again."""
        if self.file and self._text:
            head = self._text.head(list(self.rows.values()))
            for key, row in self.rows.items():
                if key not in self._lines or self._lines[key][0] != (row, head):
                    self._lines[key] = (row, head), self._text.line(row)
            self.file.write([head, *(self._lines[key][1] for key in self.rows)])

    def _save_or_restore(self, before: dict[Key, Row]) -> None:
        try:
            self.save()
        except OutputError:
            self.rows = before
            raise

    def _apply_changes(self, stop: int | None = None) -> None:
        self.rows = dict(self._found)
        for change in self.changes[:stop]:
            self._apply(change)

    def _apply(self, change: Change) -> None:
        now = self.rows[change.key]
        if change.row:  # A later run may have found the record's event and other files.
            self.rows[change.key] = replace(
                change.row, event=now.event, label=now.label, other_files=now.other_files
            )
        else:
            self.rows |= _labelled(self.rows, self.event_keys(change.key), change.label)


def is_analysts(row: Row) -> bool:
    """Whether the onset was picked by hand, or typed into the picks table with no source."""
    return row.has_onset and (row.is_hand_picked or row.onset_source == OnsetSource.NONE)


def _work_in(rows: Iterable[Row]) -> Counter[str]:
    """Count the analyst's picks and rejections at each station."""
    return Counter(station_of(row.channel) for row in rows if row.is_reviewed)


def _labelled(rows: dict[Key, Row], keys: Sequence[Key], label: str) -> dict[Key, Row]:
    def typed(row: Row) -> Row:
        return replace(row, label=label, derived=tuple(name for name in row.derived if name != "label"))

    return {key: typed(rows[key]) for key in keys if rows[key].label != label}


def _row_for(result: StationResult) -> Row:
    """Return the row as the run found it. Its label stays, and no ``--onset`` replaces an analyst's pick."""
    given, pick = result.given, result.pick
    is_analysts = given.is_onset_given and given.onset_source in (OnsetSource.MANUAL, OnsetSource.NONE)
    is_replaced = pick.source != given.onset_source if pick else result.reason.code == Reason.NO_ONSET
    if is_analysts and is_replaced and not given.is_catalog_pick:
        result = StationResult(result.event, given, is_usable=True)
    row = record_row(result)
    return row if not given.label or given.label == row.label else replace(row, label=given.label)


def _given_picks(row: Row) -> GivenRecord:
    given = given_record(row)
    return given if given.is_onset_given else given.without_onset()


def _pick_fields(given: GivenRecord) -> dict[str, Any]:
    return {FIELDS[name]: getattr(given, FIELDS[name]) for name in PICK_COLUMNS}


def _before_picking(row: Row) -> Row:
    """Return a row that an earlier session saved, with only the picks that the session replaced."""
    texts = dict(entry.partition("=")[::2] for entry in row.extra.get(REPLACED, "").split())
    parse = parsers(decimal_comma=False)
    picks = {FIELDS[name]: parse[name](texts[name]) for name in PICK_COLUMNS if name in texts}
    # A manual pick that was not the analyst's is a catalogue's.
    return Row(row.path, line=row.line, catalog_onset_s=picks.get("onset_s"), **picks)


def _is_gone(row: Row) -> bool:
    return not (row.path.startswith("<") or os.path.exists(holding_file(row.path)))


def _with_inputs(saved: Sequence[Row], given: Sequence[Row]) -> tuple[list[Row], list[int]]:
    """Return the saved rows followed by the new ones, and the numbers of those that the inputs stand for."""
    real_folder = cache(realpath)

    def identity(path: str) -> str:
        folder, name = os.path.split(path)
        return name if name.startswith("<stream ") else os.path.join(real_folder(folder), name)

    rows, numbers, by_file = list(saved), [], defaultdict(list)
    for number, row in enumerate(rows):
        by_file[identity(row.path)].append(number)
    for of_file in split_by(given, lambda row: row.path):
        path = of_file[0].path
        known = by_file.pop(identity(path), []) if saved else []
        offered = list(map(_offered, of_file))
        merged = _merged([rows[number] for number in known], offered) if known else offered
        for number, row in zip(known, merged, strict=False):
            rows[number] = replace(row, path=path, line=saved[number].line)
        numbers += [*known, *range(len(rows), len(rows) + len(merged) - len(known))]
        rows += merged[len(known) :]
    return rows, numbers


def _offered(row: Row) -> Row:
    """Mark an onset from another table as such, so that it is not taken for the analyst's."""
    return replace(row, onset_source=row.onset_source or OnsetSource.TABLE) if row.has_onset else row


def _merged(saved: list[Row], offered: list[Row]) -> list[Row]:
    """Merge one file's saved rows with an input's. The saved labels, picks and rejections stand."""
    if len(saved) == len(offered) == 1 and saved[0].given_event and _is_same_event(saved[0], offered[0]):
        offered = [replace(offered[0], event=saved[0].event)]
    merged = merge_rows([replace(row, label="") for row in saved], offered)
    for place, row in enumerate(saved):
        rejected = row.rejected if row.is_hand_picked else merged[place].rejected
        merged[place] = replace(merged[place], label=row.label or merged[place].label, rejected=rejected)
    # An input's row with no event id matches nothing once the analyst has moved its onset. It is new only if
    # its origin is new or, with no origin, if the input has more rows for the station than the table has.
    origins = {(station, row.origin) for row in saved for station in ("", station_of(row.channel))}
    missing = Counter(station_of(row.channel) for row in offered)
    missing.subtract([*(station_of(row.channel) for row in saved), *[""] * len({row.event for row in saved})])
    added = []
    for row in reversed(merged[len(saved) :]):
        station = station_of(row.channel)
        if row.given_event or ((station, row.origin) not in origins if row.origin else missing[station] > 0):
            added.append(row)
            missing[station] -= 1
    return merged[: len(saved)] + added[::-1]


def _is_same_event(saved: Row, offered: Row) -> bool:
    """Whether another id stands for the same event, and not for a second one in a long file."""

    def account(row: Row) -> Account:
        """Both rows name one file, so their onsets can be compared in seconds from its first sample."""
        time = row.onset_s if None not in (saved.onset_s, offered.onset_s) else row.onset_time
        origin = Origin(row.origin if saved.origin and offered.origin else None)
        return Account((), origin, None if time is None else (time, time))

    by_origins = saved.origin is not None and offered.origin is not None
    return bool(match(account(saved), account(offered))) or (
        not by_origins and saved.onset_source == OnsetSource.AUTO
    )
