"""Writing verdicts, and an analyst's decisions, into a copy of a catalogue."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.quakeml import Element, add, add_ours, add_texts, children, has_our_type, ours, remove
from seisdisc.catalogs.reading import Catalog
from seisdisc.core.catalog import Review
from seisdisc.core.event import Event, EventRow
from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EXPLOSION, QUAKEML_TYPES, UNCERTAIN, decided_type, disagrees, read_type
from seisdisc.core.record import Span
from seisdisc.core.results import Verdict
from seisdisc.core.same_event import Match, match
from seisdisc.io.cells import format_time
from seisdisc.io.outputs import StrPath, atomic

KEPT = ("original", "origin", "type", "originalType", "presumedType", "decided")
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
    ``by_time_alone`` names the events that nothing but their time ties to it.
    """

    matched: int
    typed: int
    disagreements: list[Disagreement]
    unmatched: list[str]
    without_verdict: list[str]
    faults: list[str]
    invalid: str
    decided: int
    by_time_alone: list[str]
    suggested_blasts: int | None = None
    """The events that get a ``P`` in a Nordic copy, if one was written."""


def annotate(
    catalog: Catalog,
    judged: Sequence[tuple[Event, Verdict]],
    output: StrPath | None,
    settings: Mapping[str, str] | None = None,
    within: Span = (-math.inf, math.inf),
) -> Comparison:
    """Compare the verdicts with the catalogue, and write a QuakeML copy of it with them to ``output``.

    ``settings``, such as the prior, are recorded with each verdict. Only the catalogue's events ``within``
    a span of time were looked for.
    """
    matched = matched_events(judged)
    decisions = {key: kind for key, (event, _) in matched.items() if (kind := decision_on(event))}
    typed, invalid = 0, ""
    if output:
        parameters = catalog.as_quakeml()
        for known, element in zip(catalog.events, children(parameters, "event"), strict=True):
            _mend_spelling(element)
            if id(known) in matched:
                event, verdict = matched[id(known)]
                _remove_earlier_verdict(element)
                if id(known) in decisions:
                    _write_decision(element, decisions[id(known)], event.decision)
                if verdict.note:
                    _comment(element, "note", verdict.note)
                typed += _write_verdict(element, verdict, settings or {})
        with atomic(output) as scratch, scratch.open("wb") as file:
            parameters.getroottree().write(file, encoding="UTF-8", xml_declaration=True)
        invalid = quakeml.schema_fault(parameters.getparent())
    disagreements = [
        Disagreement(v.event, event.catalog.type, event.catalog.review, v.predicted, v.p_explosion)
        for key, (event, v) in matched.items()
        if event.catalog and disagrees(event.catalog.type, v.predicted) and key not in decisions
    ]
    written = {id(verdict) for _, verdict in matched.values()}
    wanted = (known for known in catalog.events if within[0] <= (known.account.time or within[0]) < within[1])
    return Comparison(
        matched=len(matched),
        typed=typed,
        disagreements=sorted(disagreements, key=lambda each: each.event),
        unmatched=sorted(verdict.event for _, verdict in judged if id(verdict) not in written),
        without_verdict=[known.name for known in wanted if id(known) not in matched],
        faults=catalog.faults,
        invalid=invalid,
        decided=len(decisions),
        by_time_alone=sorted(event.id for event, _ in matched.values() if event.is_matched_by_time),
    )


def matched_events(judged: Sequence[tuple[Event, Verdict]]) -> dict[int, tuple[Event, Verdict]]:
    """Return our event for each catalogue event, by the latter's ``id()``. An ambiguous match is left out."""
    matched = {}
    for claims in split_by((pair for pair in judged if pair[0].catalog), lambda pair: id(pair[0].catalog)):
        named = [pair for pair in claims if pair[0].catalog and pair[0].id in pair[0].catalog.names]
        sure = named or [pair for pair in claims if not pair[0].is_matched_by_time] or claims
        if len(sure) == 1:
            matched[id(sure[0][0].catalog)] = sure[0]
    return matched


def decision_on(event: Event) -> str:
    """Return the type that a person gave the event, if any.

    A catalogue event that was matched by time alone keeps its type, unless the decision's row has that
    event's origin, which shows that the decision was made on it.
    """
    row, known = event.decision, event.catalog
    if not known or not (event.type or (event.label and not event.has_catalog_label)):
        return ""
    is_its_decision = row and row.account.origin.time and match(row.account, known.account) >= Match.EXACT
    if event.is_matched_by_time and known.type and not is_its_decision:
        return ""
    # A folder's name or a bare label is only a class, so it keeps a more exact type, as "blast" does.
    class_word = "blast" if event.label == EXPLOSION else event.label
    return decided_type((row.type if row else "") or event.type or class_word, known.type)


def may_suggest(verdict: Verdict) -> bool:
    """Whether the verdict may become the type of an event that has none."""
    return verdict.predicted != UNCERTAIN and verdict.label in ("", verdict.predicted)


def _mend_spelling(event: Element) -> None:
    """Write a type such as ``quarry_blast`` as QuakeML spells it."""
    given = quakeml.text_of(event, "type")
    kind, certainty = read_type(given)
    if given and given not in QUAKEML_TYPES and (kind == "" or kind in QUAKEML_TYPES):
        _replace_type(event, kind or "not reported", quakeml.text_of(event, "typeCertainty") or certainty)


def _replace_type(event: Element, kind: str, certainty: str) -> None:
    """Set the event's type, and keep the catalogue's beside it."""
    earlier = event.findtext(ours("type")) or quakeml.text_of(event, "type")
    if earlier not in ("", kind) and event.find(ours("originalType")) is None:
        add_ours(event, "originalType", earlier)
    quakeml.set_type(event, kind, certainty)


def _remove_earlier_verdict(event: Element) -> None:
    if has_our_type(event):
        quakeml.set_type(event, "", "")
    remove(*(child for child in event.iterchildren(ours("*")) if child.tag.split("}")[1] not in KEPT))


def _write_decision(event: Element, kind: str, row: EventRow | None) -> None:
    """Write the type as known, with a comment that says who decided and when, if the table says so."""
    _replace_type(event, kind, "known")
    remove(*event.findall(ours("decided")))
    add_ours(event, "decided", kind)
    comment = _comment(event, "decision", f"decided: {kind}")
    if row and (row.analyst or row.decided_at):
        time = format_time(row.decided_at) if row.decided_at else ""
        add_texts(add(comment, "creationInfo"), {"author": row.analyst[:128], "creationTime": time})
    else:
        remove(comment)


def _write_verdict(event: Element, verdict: Verdict, settings: Mapping[str, str]) -> bool:
    """Write the verdict, and return whether it became the event's type."""
    # "Not reported" may be replaced. A certainty with no type was set by somebody, and is left alone.
    is_held = children(event, "typeCertainty") and not quakeml.text_of(event, "type")
    if sets_type := may_suggest(verdict) and not (quakeml.type_of(event) or is_held):
        _replace_type(event, verdict.predicted, "suspected")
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
    remove(*(earlier for earlier in children(event, "comment") if earlier.get("id") == comment_id))
    add(comment := add(event, "comment", id=comment_id), "text", text)
    return comment
