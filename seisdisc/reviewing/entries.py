"""The events of the review page, with those that most need an analyst first."""

import heapq
from dataclasses import dataclass, fields, replace
from typing import Any

from seisdisc.classification import Classification, Judged
from seisdisc.core.event import EventRow
from seisdisc.core.grouping import natural_order
from seisdisc.core.labels import EXPLOSION, UNCERTAIN, decided_type, disagrees, label_named
from seisdisc.core.reasons import Reason
from seisdisc.core.results import EventResult, Verdict
from seisdisc.core.row import Row
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import is_too_deep
from seisdisc.reports.explanation import station_name
from seisdisc.reports.numbers import shown_probability

KINDS = ("conflict", "disagrees", "uncertain", "no-record", "confident")
MOST_EVENTS = 3000


@dataclass(frozen=True)
class Entry:
    """``known`` is the catalogue's type or the table's label, and ``review`` how far it can be trusted.

    ``measured`` is the revision of the review at which the event was last judged.
    """

    judged: Judged
    rows: list[Row]
    decision: EventRow
    known: str
    review: str
    measured: int = 0

    @property
    def result(self) -> EventResult:
        return self.judged.result

    @property
    def verdict(self) -> Verdict:
        return self.judged.verdict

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
        verdict, catalog = self.verdict, self.result.event.catalog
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
            "decision": self.decision.type
            and decided_type(self.decision.type, catalog.type if catalog else ""),
            "analyst": self.decision.analyst,
            "decided_at": self.decision.decided_at,
            "measured": self.measured,
            "label": self.decision.label,
            "note": self.decision.note,
            "station_words": " ".join(dict.fromkeys(words)),
        }


def entries_of(classification: Classification) -> list[Entry]:
    """Return the events to list, in order of urgency."""
    entries = (_entry_of(each, classification) for each in classification.judged)
    return heapq.nsmallest(
        MOST_EVENTS, entries, lambda each: (each.urgency, natural_order(each.verdict.event))
    )


def _entry_of(judged: Judged, classification: Classification) -> Entry:
    result, event = judged.result, judged.result.event
    decision, extra = event.decision or EventRow(event.id), result.stations[0].given.extra
    label, typed = ("", "") if decision.label else (event.label, event.type or event.label)
    known, review = extra.get("catalog_type", typed), extra.get("catalog_review", "")
    if event.catalog and event.catalog.type:
        known, review = event.catalog.type, event.catalog.review
    if typed and not event.has_catalog_label and label != label_named(known):
        known, review = typed, ""  # A person has corrected the catalogue in the table.
    return Entry(judged, classification.rows_of(result), decision, known, review)
