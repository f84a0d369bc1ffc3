"""The review in a browser: the page, each event's drawings, the decisions, and the way to the picker."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

from seisdisc.classification import Classification, judge
from seisdisc.core.errors import SeisdiscError, UsageError
from seisdisc.core.event import EventRow
from seisdisc.core.labels import parse_label
from seisdisc.core.results import Verdict
from seisdisc.core.row import Row
from seisdisc.io.inputs import Inputs, picks_beside
from seisdisc.io.read import Files
from seisdisc.io.rows import given_record
from seisdisc.pipeline.batch import measure_events
from seisdisc.pipeline.options import Options
from seisdisc.reports.page import render_page
from seisdisc.reviewing.decisions import Decisions
from seisdisc.reviewing.drawings import SAMPLES, draw_events
from seisdisc.reviewing.entries import Entry, entries_of, entry_of
from seisdisc.reviewing.page import page_values
from seisdisc.screens.loopback import Guarded, serve
from seisdisc.screens.session import Session
from seisdisc.screens.web import PickingPage

USUAL_PORT = 8643


class ReviewServer:
    """The page's requests are methods that take the request's fields and return the answer's."""

    def __init__(self, result: Classification, decisions: Decisions, options: Options) -> None:
        self.result, self.decisions = result, decisions
        self.options = replace(
            options, progress=None, scheduler=None, jobs=1, catalog=None, start=None, end=None
        )
        self.entries = {entry.verdict.event: entry for entry in entries_of(result)}
        self._stop, self._picker = threading.Event(), PickingPage()
        self._picking: tuple[str, Session, str] | None = None

    def run(self, port: int | None, announce: Callable[[str], None]) -> None:
        """Serve until the analyst finishes, or the process is interrupted."""
        routes = [("/(|drawing|decide|undo|open|finish)", _Handler, {"server": self})]
        routes += self._picker.routes("/pick/")
        try:
            serve(routes, port, announce, self._stop, self._picker.tick, USUAL_PORT)
        finally:
            self.close_picker()

    def page(self) -> str:
        self.close_picker()  # The analyst may have come back with the browser's own button.
        table = os.path.basename(self.decisions.file.path)
        values = page_values(list(self.entries.values()), self.result, table)
        return render_page("review.html", page=values, drawings=[])

    def drawing(self, event: str) -> dict[str, Any]:
        return draw_events([self.entries[event]], self.result, self.options, 2 * SAMPLES)[0]

    def decide(self, event: str, type: str | None = None, note: str | None = None) -> dict[str, Any]:
        """Set the event's type or its note. The other stays as it is."""
        entry = self.entries[event]
        after = entry.decision if note is None else replace(entry.decision, note=note.strip())
        after = after if type is None else replace(after, type=type, label=parse_label(type))
        self.decisions.change(entry.verdict, entry.decision, after)
        return self._keep(entry.verdict, after)

    def undo(self) -> dict[str, Any]:
        return self._keep(*self.decisions.undo())

    def open(self, event: str) -> dict[str, Any]:
        """Open the event's records in the picker. Their rows name the event, so that it keeps its id."""
        self.close_picker()
        rows = [
            replace(row, label="", derived=tuple(name for name in row.derived if name != "event"), extra={})
            for row in self.entries[event].rows
        ]
        inputs = Inputs(rows, dict(self.result.streams), frozenset(row.path for row in rows))
        session = Session(inputs, picks_beside(self.decisions.file.path), self.result.model, self.options)
        if not session.start():
            session.close()
            raise UsageError("This event has no record that can be picked.")
        self._picking = event, session, session.row.label
        self._picker.show(session, self.close_picker)
        return {}

    def finish(self) -> dict[str, Any]:
        self._stop.set()
        return {}

    def close_picker(self) -> None:
        """Judge the event again with its new picks. A label that was given in the picker is a decision."""
        if self._picking:
            event, session, label_before = self._picking
            self._picking = self._picker.canvas = None
            label, rows = session.row.label, [row for row in session.close() if row.event == event]
            self.entries[event] = self._judged_again(self.entries[event], rows)
            if label != label_before:
                self.decide(event, label)

    def _keep(self, verdict: Verdict, decision: EventRow) -> dict[str, Any]:
        entry = self.entries[verdict.event] = replace(self.entries[verdict.event], decision=decision)
        return entry.summary(self.result.model.calibration)

    def _judged_again(self, entry: Entry, rows: list[Row]) -> Entry:
        result, event = (
            self.result,
            replace(entry.result.event, records=tuple(map(given_record, rows)), reviewed=()),
        )
        measured, *_ = measure_events(result.job, [event], Files(result.streams))
        (judged,) = judge([measured.result], result.model, history=result.history, streams=result.streams)
        return replace(entry_of(judged, result), decision=entry.decision)


class _Handler(Guarded):
    def initialize(self, server: ReviewServer) -> None:
        self._server = server

    def get(self, request: str) -> None:
        if request:
            self.send_error(405)
        else:
            self.write_page(self._server.page())

    def post(self, request: str) -> None:
        try:
            self.write(self._read(request)())
        except SeisdiscError as error:
            self.set_status(400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.write(str(error).encode(errors="replace"))

    def _read(self, request: str) -> Callable[[], dict[str, Any]]:
        """Return the server's method with the request's fields, which must be texts that it takes."""
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            fields, method = json.loads(self.request.body), getattr(self._server, request)
            signature(method).bind(**fields)
            is_text = all(isinstance(value, str) for value in fields.values())
            if is_text and ("event" not in fields or fields["event"] in self._server.entries):
                return partial(method, **fields)
        raise UsageError("This is not a request of the review page. Load the page again.")
