"""The review in a browser: the page, and the requests that its script makes."""

import json
import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Any

from seisdisc.core.errors import SeisdiscError, UsageError
from seisdisc.core.labels import parse_label
from seisdisc.pipeline.views import read_again
from seisdisc.reports.page import render_page
from seisdisc.reviewing.drawings import draw_event
from seisdisc.reviewing.page import page_values
from seisdisc.reviewing.picks import changed_picks
from seisdisc.reviewing.work import ReviewState, StaleView
from seisdisc.screens.loopback import Guarded, serve

USUAL_PORT = 8643
Answer = dict[str, Any]


@dataclass(frozen=True)
class Sender:
    """The tab that makes a request, and the revision that it showed when the analyst acted."""

    tab: str = ""
    seen: int = 0


class ReviewServer:
    """The page's requests are methods that take the request's fields and return the answer's."""

    def __init__(self, state: ReviewState, table: str, analyst: str) -> None:
        self.state, self._table, self._analyst = state, os.path.basename(table), analyst
        self._stop = threading.Event()

    def run(self, port: int | None, announce: Callable[[str], None]) -> None:
        """Serve until the analyst finishes, or the process is interrupted."""
        routes = [("/(|news|open|decide|pick|undo|restore|dismiss|finish)", _Handler, {"server": self})]
        serve(routes, port, announce, self._stop, self.state.follow_files, USUAL_PORT)

    def page(self) -> str:
        values = page_values(list(self.state.entries.values()), self.state.result, self._table)
        values |= {"analyst": self._analyst, "news": self.news(Sender(seen=self.state.revision))}
        return render_page("review.html", page=values, drawings=[])

    def news(self, sender: Sender) -> Answer:
        """Return what has changed since the tab last saw it."""
        state = self.state
        changed = (state.entries[event] for event in state.changed_since(sender.seen))
        return {
            "revision": state.revision,
            "events": [entry.summary(state.result.model.calibration) for entry in changed],
            "dropped": list(state.dropped),
            "fault": state.fault,
        }

    def open(self, sender: Sender, event: str, station: str | None = None) -> Answer:
        """Return the event's drawing, or a longer one of one station."""
        state, entry = self.state, self.state.entries[event]
        return draw_event(entry, state.result.job, state.files, station) | {"measured": entry.measured}

    def decide(self, sender: Sender, event: str, type: str | None = None, note: str | None = None) -> Answer:
        """Set the event's type or its note. The other stays as it is."""
        work = self.state.work[event]
        decision = work.decision if note is None else replace(work.decision, note=note.strip())
        if type is not None and (label := parse_label(type)):
            now = math.floor(time.time())
            decision = replace(
                decision, type=type.strip(), label=label, analyst=self._analyst, decided_at=now
            )
        elif type is not None:
            decision = replace(decision, type="", label="", analyst="", decided_at=None)
        self.state.change({event: replace(work, decision=decision)}, sender.tab, sender.seen)
        return self.news(sender)

    def pick(self, sender: Sender, event: str, station: str, change: str, at: float | int = 0.0) -> Answer:
        """Change a station's picks as ``changed_picks`` does. The answer has the event's new drawing."""
        state, work = self.state, self.state.work[event]
        results = [each for each in state.entries[event].result.stations if each.station == station]
        result = min(results, key=lambda each: each.is_spare, default=None)
        if not (result and (record := read_again(result, state.files, state.result.job))):
            raise UsageError("this station has no record that can be read")
        picks = changed_picks(work.picks, result, record, change, at)
        state.change({event: replace(work, picks=picks)}, sender.tab, sender.seen)
        return self.news(sender) | {"drawing": self.open(sender, event)}

    def undo(self, sender: Sender) -> Answer:
        return {"event": self.state.undo(sender.tab)} | self.news(sender)

    def restore(self, sender: Sender) -> Answer:
        """Put back the work that another program's save has dropped."""
        self.state.change(self.state.dropped, sender.tab, sender.seen)
        return self.dismiss(sender)

    def dismiss(self, sender: Sender) -> Answer:
        self.state.forget_dropped()
        return self.news(sender)

    def finish(self, sender: Sender) -> Answer:
        self._stop.set()
        return self.news(sender)


class _Handler(Guarded):
    def initialize(self, server: ReviewServer) -> None:
        self._server = server

    def get(self, request: str) -> None:
        if request:
            self.send_error(405)
        else:
            self._server.state.follow_files()
            self.write_page(self._server.page())

    def post(self, request: str) -> None:
        try:
            answer = self._read(request)
            self._server.state.follow_files()
            self.write(answer())
        except SeisdiscError as error:
            self.set_status(409 if isinstance(error, StaleView) else 400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.write(str(error).encode(errors="replace"))

    def _read(self, request: str) -> Callable[[], Answer]:
        """Return the server's method with the request's fields, which must be of the types that it takes."""
        with suppress(ValueError, TypeError, AttributeError, ArithmeticError, RecursionError):
            fields, method = json.loads(self.request.body), getattr(self._server, request)
            sender = Sender(str(fields.pop("tab", "")), int(fields.pop("seen", 0)))
            takes = signature(method)
            takes.bind(sender, **fields)
            fits = all(isinstance(value, takes.parameters[name].annotation) for name, value in fields.items())
            is_known = "event" not in fields or fields["event"] in self._server.state.entries
            if fits and is_known and abs(fields.get("at", 0)) < 1e11:
                return partial(method, sender, **fields)
        raise UsageError("this is not a request of the review page; load the page again")
