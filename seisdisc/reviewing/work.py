"""The state of a review. It is read from the tables on disk after every change, whoever made that."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from seisdisc.classification import Classification, judge
from seisdisc.core.errors import SeisdiscError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.results import EventResult
from seisdisc.io.read import Files
from seisdisc.pipeline.batch import measure_events
from seisdisc.pipeline.job import ALL_TIME
from seisdisc.reviewing.decisions import Decisions
from seisdisc.reviewing.entries import entries_of
from seisdisc.reviewing.picks import Picks, ReviewedPicks
from seisdisc.screens.table_file import TableFile

SETTLING_S = 0.1  # An editor may be halfway through saving.


class StaleView(UsageError):
    """A change of an event that somebody else has changed since the analyst saw it."""


@dataclass(frozen=True)
class Work:
    """What analysts have done to one event."""

    decision: EventRow
    picks: Picks


class Step(NamedTuple):
    """A change that a tab can undo: the ``revision`` that it made, and the events' work ``before`` it."""

    revision: int
    before: dict[str, Work]


class ReviewState:
    """Events are known by their ids. ``revision`` counts the changes, from any tab or program.

    ``fault`` says why a table cannot be read at present.
    """

    def __init__(self, result: Classification, decisions: Decisions, picks_file: TableFile) -> None:
        self.result, self.files = result, Files(result.streams)
        self.entries = {entry.verdict.event: entry for entry in entries_of(result)}
        self.revision, self.fault = 0, ""
        self._decisions = decisions
        self._picks = ReviewedPicks(picks_file, [each.result.event for each in result.judged])
        self._numbers = {each.verdict.event: number for number, each in enumerate(result.judged)}
        self._changed: dict[str, dict[str | None, int]] = defaultdict(dict)  # By tab; None is a program.
        self._steps: dict[str, list[Step]] = defaultdict(list)
        self._replaced: dict[str, list[Work]] = defaultdict(list)
        self._dropped: dict[str, Work] = {}
        decisions.start([each.result for each in result.judged])
        self._contents = {file: file.read() for file in (decisions.file, picks_file)}
        self._unreadable: dict[TableFile, bytes] | None = None
        self.work = self._read()
        for event, work in self.work.items():
            self.entries[event] = replace(self.entries[event], decision=work.decision)

    @property
    def dropped(self) -> dict[str, Work]:
        """The events of which another program's save has dropped some work, with that work put back."""
        whole = {e: _put_back(old, self.work[e], self._replaced[e]) for e, old in self._dropped.items()}
        return {event: work for event, work in whole.items() if work != self.work[event]}

    def changed_since(self, revision: int) -> list[str]:
        return [event for event, by in self._changed.items() if max(by.values(), default=0) > revision]

    def follow_files(self) -> None:
        """Take in what another program has saved. If that drops any work, keep the version before it."""
        try:
            before, contents = self._contents, self._settled_contents()
            if contents == self._unreadable or (contents == before and not self.fault):
                return
            self._unreadable = contents
            old, new = self.work, self._read()
            lost = [e for e in new if old[e] != new[e] != _put_back(old[e], new[e], self._replaced[e])]
            for file in before if lost else ():
                if before[file] != contents[file]:
                    file.keep_copy(before[file], "earlier")
            self._dropped |= {event: self.dropped.get(event, old[event]) for event in lost}
            self._contents, self._unreadable, self.fault = contents, None, ""
            self._take_in(new, None)
        except SeisdiscError as error:
            self.fault = str(error)

    def change(self, changes: Mapping[str, Work], tab: str, seen: int) -> None:
        """Save a tab's change, unless another has changed one of its events since the revision ``seen``."""
        before = {event: self.work[event] for event in changes}
        self._save(changes, tab, seen)
        if any(self.work[event] != work for event, work in before.items()):
            self._steps[tab].append(Step(self.revision, before))
        self._dropped = {event: self._dropped[event] for event in self.dropped}

    def undo(self, tab: str) -> str:
        """Take back the tab's last step, and return an event that it changed."""
        if not (steps := self._steps[tab]):
            raise UsageError("there is no step of this tab to undo")
        try:
            self._save(steps[-1].before, tab, steps[-1].revision)
        except StaleView:
            steps.pop()  # It can never be undone, and must not bar the way to earlier steps.
            raise
        return next(iter(steps.pop().before))

    def forget_dropped(self) -> None:
        self._dropped.clear()

    def _settled_contents(self) -> dict[TableFile, bytes]:
        """Return the tables' bytes, once two readings in a row agree."""
        last = self._unreadable or self._contents
        for _ in range(10):
            if (contents := {file: file.read() for file in last}) == last:
                break
            last = contents
            time.sleep(SETTLING_S)
        return contents

    def _read(self) -> dict[str, Work]:
        """Return each listed event's work. Of a decision, only what the page can change is kept."""
        self._decisions.read()
        self._picks.read(self._decisions.rows)
        found = {}
        for event in self.entries:
            number = self._numbers[event]
            row = self._decisions.of_event(number) or EventRow(event)
            decision = EventRow(
                event, row.label, row.type, row.note, analyst=row.analyst, decided_at=row.decided_at
            )
            found[event] = Work(decision, self._picks.of_event(number))
        return found

    def _save(self, changes: Mapping[str, Work], tab: str, seen: int) -> None:
        if self.fault:
            raise UsageError(self.fault)
        for event in changes:
            if any(revision > seen for by, revision in self._changed[event].items() if by != tab):
                decision = self.work[event].decision
                now = decision.type or "undecided"
                note = decision.note and f", with the note “{decision.note}”"
                raise StaleView(f"{event} was changed elsewhere meanwhile, and is now {now}{note}")
        if picks := {self._numbers[e]: w.picks for e, w in changes.items() if w.picks != self.work[e].picks}:
            self._picks.save(picks)
        try:
            self._save_decisions({e: w for e, w in changes.items() if w.decision != self.work[e].decision})
        finally:
            self._contents = {file: file.read() for file in self._contents}
            self._take_in(self._read(), tab)

    def _save_decisions(self, changes: Mapping[str, Work]) -> None:
        if changes:
            self._decisions.save(
                {self._numbers[e]: (self.entries[e].result, work.decision) for e, work in changes.items()}
            )
            self._contents[self._decisions.file] = self._decisions.file.read()

    def _take_in(self, new: dict[str, Work], tab: str | None) -> None:
        """Adopt the work that was read, note who changed it, and judge the events with new picks again."""
        old, self.work, moved = self.work, new, {}
        changed = [event for event in new if new[event] != old[event]]
        self.revision += bool(changed)
        for event in changed:
            self._changed[event][tab] = self.revision
            if tab is not None:
                self._replaced[event].append(old[event])
            self.entries[event] = replace(self.entries[event], decision=new[event].decision)
            if new[event].picks != old[event].picks:
                self._judge_again(event)
                if self._decisions.has_moved(self._numbers[event], self.entries[event].result):
                    moved[event] = new[event]
        self._save_decisions(moved)

    def _judge_again(self, event: str) -> None:
        """Measure and judge the event with its new picks, leaving out any other event in its files."""
        run, entry = self.result, self.entries[event]
        picked = self._picks.with_picks(self._numbers[event], self.work[event].picks)
        parts = measure_events(replace(run.job, within=ALL_TIME), [picked], self.files)
        codes = {each.station for each in entry.result.stations}
        stations = tuple(
            each.result for part in parts for each in part.stations if each.result.station in codes
        )
        result = EventResult(picked, stations or entry.result.stations).with_event(picked)
        (judged,) = judge([result], run.model, history=run.history, streams=run.streams, sites=run.sites)
        self.entries[event] = replace(entry, judged=judged, rows=run.rows_of(result), measured=self.revision)


def _put_back(old: Work, now: Work, replaced: Sequence[Work]) -> Work:
    """Return the work as another program has saved it ``now``, with what it dropped of the ``old`` restored.

    A type, note or pick was dropped if it is missing, or is back at a value that the page had ``replaced``.
    A type that a person corrects or clears in an editor keeps its ``decided_at``, and so was not dropped.
    """

    def is_dropped(value: Any, earlier: Iterable[Any]) -> bool:
        return not value or value in earlier

    def typed(work: Work) -> tuple[str, float | None] | None:
        decision = work.decision
        return (decision.type, decision.decided_at) if decision.type or decision.decided_at else None

    decision, note, picks = now.decision, now.decision.note, dict(now.picks)
    if old.decision.type and is_dropped(typed(now), map(typed, replaced)):
        decision = old.decision
    if old.decision.note and is_dropped(note, (work.decision.note for work in replaced)):
        note = old.decision.note
    for station, row in old.picks.items():
        if is_dropped(picks.get(station), (work.picks.get(station) for work in replaced)):
            picks[station] = row
    return Work(replace(decision, note=note), picks)
