"""The events of the review page, with those that most need an analyst first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from seisdisc.catalogs.events import disagrees
from seisdisc.core.event import EventRow, Verdict
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER, UNCERTAIN, label_named
from seisdisc.core.reasons import Reason
from seisdisc.core.row import Row
from seisdisc.io.outputs import StrPath
from seisdisc.models.model import Calibration
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.vote import is_too_deep
from seisdisc.recipes.discriminants import DESCRIPTIONS
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.reports.numbers import shown_probability, usual_ranges
from seisdisc.reports.page import write_page
from seisdisc.reports.waveforms import COLOURS
from seisdisc.reviewing.drawings import draw_events, station_name

if TYPE_CHECKING:
    from seisdisc.api.classify import Classification
    from seisdisc.history.look_alikes import LookAlike
    from seisdisc.history.past import History

TYPES = {"e": EARTHQUAKE, "b": "quarry blast", "x": EXPLOSION, "o": OTHER}
"""The types that an analyst can set, by key."""
KINDS = ("conflict", "disagrees", "uncertain", "no-record", "confident")
MOST_EVENTS = 3000
MOST_MAP_POINTS = 20_000


@dataclass(frozen=True)
class Entry:
    """``known`` is the catalogue's type or the table's label, and ``review`` how far it can be trusted."""

    verdict: Verdict
    rows: list[Row]
    decision: EventRow
    known: str
    review: str
    like: "LookAlike | None"

    @property
    def kind(self) -> str:
        verdict = self.verdict
        if verdict.reason.code == Reason.CONFLICT:
            return "conflict"
        if verdict.p_explosion is None:
            return "no-record"
        if disagrees(self.known, verdict.predicted):
            return "disagrees"
        return "uncertain" if verdict.reason else "confident"  # A forced label keeps its reason.

    @property
    def urgency(self) -> tuple[bool, int, float]:
        """The surest disagreements come first, and the least sure of the confident verdicts."""
        probability = self.verdict.p_explosion or 0.0
        sureness = abs(probability - 0.5)
        within_kind = {"disagrees": -sureness, "confident": sureness}.get(self.kind, -probability)
        return bool(self.decision.label), KINDS.index(self.kind), within_kind

    def summary(self, calibration: Calibration) -> dict[str, Any]:
        """Return all that the page knows of the event before it has the waveforms."""
        verdict = self.verdict
        decided = replace(verdict, p_explosion=float(self.decision.label == EXPLOSION), p_waveform=None)
        # Accepting "explosion" keeps a catalogue's more exact type, such as "mining explosion".
        agreed = self.known if label_named(self.known) == verdict.predicted else verdict.predicted
        words = (word for row in self.rows for word in (station_name(row), row.reason, *row.flags))
        return {field.name: getattr(verdict, field.name) for field in fields(Verdict)} | {
            "id": verdict.event,
            "shown_p": shown_probability(verdict, calibration),
            "kind": self.kind,
            "known": self.known,
            "review": self.review,
            "code": verdict.reason.code,
            "disagrees": disagrees(self.known, verdict.predicted),
            "too_deep": is_too_deep(decided if self.decision.label else verdict),
            "accepted": "" if verdict.predicted == UNCERTAIN else agreed,
            "decision": self.decision.type,
            "label": self.decision.label,
            "note": self.decision.note,
            "station_words": " ".join(dict.fromkeys(words)),
        }


def entries_of(result: "Classification") -> list[Entry]:
    """Return the events to list, in order of urgency."""
    rows = {own[0].event: own for own in split_by(result.records, lambda row: row.event)}
    entries = []
    for verdict in result.events:
        own, decision = rows[verdict.event], result.known.get(verdict.event, EventRow(verdict.event))
        label, extra = "" if decision.label else verdict.label, own[0].extra
        known = extra.get("catalog_type", label), extra.get("catalog_review", "")
        if (event := result.matches.get(verdict.event)) and event.type:
            known = event.type, event.review
        if label and label not in (extra.get("catalog_label"), label_named(known[0])):
            known = label, ""  # A person has corrected the catalogue in the table.
        evidence = result.evidence.get(verdict.event)
        entries.append(Entry(verdict, own, decision, *known, evidence.like if evidence else None))
    return sorted(entries, key=lambda entry: entry.urgency)[:MOST_EVENTS]


def write_report(path: StrPath, result: "Classification", options: Options) -> None:
    """Write the page as one file, which is read-only and holds every drawing."""
    entries = entries_of(result)
    drawings = draw_events(entries, result.model, result.streams, options)
    write_page(path, "review.html", page=page_values(entries, result), drawings=drawings)


def page_values(entries: Sequence[Entry], result: "Classification", table: str = "") -> dict[str, Any]:
    """Return what the page's script needs. ``table`` names the file of decisions, if it can make any."""
    calibration = result.model.calibration
    odds = calibration.confidence / (1 - calibration.confidence)
    return {
        "events": [entry.summary(calibration) for entry in entries],
        "unlisted": len(result.events) - len(entries),
        "table": table,
        "types": TYPES,
        "colours": COLOURS,
        "model": result.model.name,
        "zones": {
            EARTHQUAKE: (0, 1 / (1 + odds * calibration.cost)),
            EXPLOSION: (odds / (odds + calibration.cost), 1),
        },
        "descriptions": DESCRIPTIONS,
        "ranges": {"local": usual_ranges(0), "regional": usual_ranges(REGIONAL_KM[0])},
        "history": _map_points(result.history, (e.verdict for e in entries)) if result.history else [],
    }


def _map_points(history: "History", verdicts: Iterable[Verdict]) -> list[tuple[float, float, str]]:
    """Return the past events within about a degree of a listed one, thinned evenly if they are too many."""

    def cell(latitude: Any, longitude: Any) -> Any:
        return np.floor(latitude) * 360 + np.floor(longitude) % 360

    places = np.array([(verdict.latitude, verdict.longitude) for verdict in verdicts], float)
    around = [cell(*np.add(places, (north, east)).T) for north in (-1, 0, 1) for east in (-1, 0, 1)]
    near = np.flatnonzero(np.isin(cell(history.latitude, history.longitude), around))
    near = near[:: len(near) // MOST_MAP_POINTS + 1]
    labels = np.where(history.is_explosion[near], EXPLOSION, EARTHQUAKE)
    columns = history.latitude[near].round(3), history.longitude[near].round(3), labels
    return list(zip(*(column.tolist() for column in columns), strict=True))
