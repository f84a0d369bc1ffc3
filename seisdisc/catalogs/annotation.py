"""Writing verdicts, and an analyst's decisions, into a copy of a catalogue."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.events import CatalogEvent, Review, disagrees
from seisdisc.catalogs.quakeml import OURS, Element, add, add_ours, children, has_our_type
from seisdisc.catalogs.reading import Catalog
from seisdisc.core.event import EventRow, Verdict
from seisdisc.core.labels import OTHER, TYPE_CODES, UNCERTAIN, label_named
from seisdisc.core.row import Row
from seisdisc.io.outputs import StrPath, atomic

KEPT = ("original", "originalType", "presumedType", "decided")
"""Our elements that a later run does not write again."""


@dataclass(frozen=True, slots=True)
class Disagreement:
    event: str
    catalog_type: str
    review: Review
    predicted: str
    p_explosion: float | None


@dataclass(frozen=True)
class Comparison:
    """How the verdicts compare with a catalogue.

    ``typed`` counts the events that had no type and get ours, and ``decided`` those that get an analyst's.
    ``unmatched`` names our events that it lacks, and ``without_verdict`` its events that we lack.
    ``faults`` names what could not be read of it, and ``invalid`` how it, and so its copy, breaks the schema.
    """

    matched: int
    typed: int
    disagreements: list[Disagreement]
    unmatched: list[str]
    without_verdict: list[str]
    faults: list[str]
    invalid: str
    decided: int


def annotate(
    catalog: Catalog,
    verdicts: Sequence[Verdict],
    matches: Mapping[str, CatalogEvent],
    output: StrPath | None,
    *,
    rows: Sequence[Row] = (),
    known: Mapping[str, EventRow] | None = None,
    settings: Mapping[str, str] | None = None,
) -> Comparison:
    """Compare the verdicts with the catalogue, and write a QuakeML copy of it with them to ``output``.

    An analyst's decisions come from the labels of ``rows`` and from ``known``, a table of events.
    ``settings``, such as the prior, are recorded with each verdict.
    """
    matched = {id(matches[verdict.event]): verdict for verdict in verdicts if verdict.event in matches}
    known = known or {}
    decisions = _decisions(rows, known)
    typed, invalid = 0, ""
    if output:
        parameters = catalog.as_quakeml()
        for event, element in zip(catalog.events, children(parameters, "event"), strict=True):
            if (standard := quakeml.standard_type(quakeml.text_of(element, "type"))) is not None:
                _set_type(element, standard)  # Some agencies write quarry_blast.
            if verdict := matched.get(id(event)):
                _remove_earlier_verdict(element)
                if verdict.event in decisions:
                    _write_decision(element, decisions[verdict.event])
                if verdict.event in known and known[verdict.event].note:
                    _comment(element, "note", known[verdict.event].note)
                typed += _write_verdict(element, verdict, settings or {})
        with atomic(output) as scratch, scratch.open("wb") as file:
            parameters.getroottree().write(file, encoding="UTF-8", xml_declaration=True)
        invalid = quakeml.schema_fault(parameters.getparent())
    disagreements = [
        Disagreement(v.event, event.type, event.review, v.predicted, v.p_explosion)
        for v in matched.values()
        if disagrees((event := matches[v.event]).type, v.predicted) and v.event not in decisions
    ]
    unmatched = [verdict.event for verdict in verdicts if verdict.event not in matches]
    left = [event.name for event in catalog.events if id(event) not in matched]
    decided = len(decisions.keys() & matches.keys())
    return Comparison(len(matches), typed, disagreements, unmatched, left, catalog.faults, invalid, decided)


def _decisions(rows: Sequence[Row], known: Mapping[str, EventRow]) -> dict[str, str]:
    """Return the QuakeML types that a person gave. A label that ``collect`` wrote is no decision."""
    collected = {(row.event, row.extra.get("catalog_label")) for row in rows}
    labels = {row.event: row.label for row in rows if row.label}
    given = {event: (label, "") for event, label in labels.items() if (event, label) not in collected}
    given |= {event: (row.label, row.type) for event, row in known.items() if row.label}
    return {event: _event_type(*words) for event, words in given.items()}


def _event_type(label: str, typed: str) -> str:
    kind = quakeml.standard_type(TYPE_CODES.get(typed.lower(), typed))
    if kind and label_named(kind) == label:
        return kind
    return "other event" if label == OTHER else label


def _set_type(event: Element, kind: str) -> None:
    """Set the event's type, and keep the catalogue's own beside it."""
    element = next(iter(children(event, "type")), None)
    if element is None:
        add(event, "type", kind)
    elif element.text != kind:
        if element.text and event.find(f"{{{OURS}}}originalType") is None:
            add_ours(event, "originalType", element.text)
        element.text = kind


def _remove_earlier_verdict(event: Element) -> None:
    earlier = [child for child in event.iterchildren(f"{{{OURS}}}*") if child.tag.split("}")[1] not in KEPT]
    if has_our_type(event):
        earlier += children(event, "type") + children(event, "typeCertainty")
    for element in earlier:
        quakeml.remove(element)


def _write_decision(event: Element, kind: str) -> None:
    """Write the type as known. A decision for a class keeps a more exact type, such as quarry blast."""
    if kind not in ("explosion", "other event") or label_named(quakeml.type_of(event)) != label_named(kind):
        _set_type(event, kind)
    for earlier in (*children(event, "typeCertainty"), *event.iterchildren(f"{{{OURS}}}decided")):
        quakeml.remove(earlier)
    add(event, "typeCertainty", "known")
    add_ours(event, "decided", quakeml.type_of(event))


def _write_verdict(event: Element, verdict: Verdict, settings: Mapping[str, str]) -> bool:
    """Write the verdict, and return whether it became the event's type."""
    # A certainty with no type is still somebody's, and would make our guess "known".
    is_free = not children(event, "type") and not children(event, "typeCertainty")
    if sets_type := is_free and verdict.predicted != UNCERTAIN and verdict.label in ("", verdict.predicted):
        add(event, "type", verdict.predicted)
        add(event, "typeCertainty", "suspected")
    numbers = {"pExplosion": verdict.p_explosion, "pHistory": verdict.p_history}
    numbers["pWaveform"] = None if verdict.p_history is None else verdict.p_waveform
    values = {"predicted": verdict.predicted} | {k: f"{p:.4f}" for k, p in numbers.items() if p is not None}
    facts = {"stations": str(verdict.stations), "model": verdict.model, **settings, "like": verdict.like}
    named = {"p_explosion": values.get("pExplosion")} | facts
    words = (verdict.predicted, *(f"{name} {text}" for name, text in named.items() if text), verdict.reason)
    comment = _comment(event, verdict.model, "seisdisc: " + ", ".join(filter(None, words)))
    add(add(comment, "creationInfo"), "author", "seisdisc")
    values |= facts | {"reason": verdict.reason, "typeSet": verdict.predicted if sets_type else ""}
    for name, text in values.items():
        if text:
            add_ours(event, name, text)
    return sets_type


def _comment(event: Element, topic: str, text: str) -> Element:
    """Add a comment, for programs that show no extensions. It replaces ours on the same topic."""
    mark = hashlib.sha256(f"{event.get('publicID', '').strip()} {topic}".encode(errors="replace"))
    comment_id = f"smi:local/seisdisc/{mark.hexdigest()[:16]}"
    for earlier in children(event, "comment"):
        if earlier.get("id") == comment_id:
            quakeml.remove(earlier)
    add(comment := add(event, "comment", id=comment_id), "text", text)
    return comment
