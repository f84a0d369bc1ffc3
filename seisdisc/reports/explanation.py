"""Why an event has its verdict, in a few sentences. ``inspect`` and the review page show the same ones."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING

from seisdisc.core.grouping import split_by
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.reasons import Reason
from seisdisc.core.results import EventResult, StationResult, Verdict
from seisdisc.core.row import Row
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import judge_record
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.reports.numbers import shown_probability, usual_ranges

if TYPE_CHECKING:
    from seisdisc.history.evidence import Evidence

DISCRIMINANTS = {"ps_ratio": "P/S ratio", "scallop_strength": "scallop strength", "rg_ratio": "Rg/S ratio"}
MOST_NAMED = 3
NOTABLE_LOG_ODDS = 0.4  # Odds of 3 to 2.


def explain(
    verdict: Verdict, result: EventResult, calibration: Calibration, evidence: "Evidence | None" = None
) -> list[str]:
    """Return a sentence each on the stations' votes, the discriminants and any history."""
    voters = [
        each for each in result.stations if each.log_odds is not None and not (each.reason or each.is_spare)
    ]
    sentences = [_on_votes(station_votes(result, calibration), calibration), _on_discriminants(voters)]
    if evidence:
        sentences.append(_on_history(verdict, evidence, calibration))
    return [sentence for sentence in sentences if sentence]


def station_votes(result: EventResult, calibration: Calibration) -> list[Row]:
    """Return a row for each station, with the label that it gives by itself."""
    stations = split_by((each for each in result.stations if not each.is_spare), lambda each: each.station)
    return [
        judge_record(min(records, key=lambda each: bool(each.reason)), calibration) for records in stations
    ]


def dissent(verdict: Verdict, result: EventResult, calibration: Calibration) -> str:
    """Return how many stations give the opposite of the event's label, in words, or nothing."""
    opposite = {EARTHQUAKE: EXPLOSION, EXPLOSION: EARTHQUAKE}.get(verdict.predicted)
    count = sum(has_voted(row) and row.predicted == opposite for row in station_votes(result, calibration))
    return f"{count} {'station says' if count == 1 else 'stations say'} {opposite}" if count else ""


def has_voted(row: Row) -> bool:
    return row.p_explosion is not None and row.reason.code in (None, Reason.WEAK_EVIDENCE)


def station_name(row: Row) -> str:
    return row.channel.strip(".") or os.path.basename(row.path)


def _on_votes(rows: Sequence[Row], calibration: Calibration) -> str:
    """Describe the votes. The largest group is only counted, and the stations that differ are named."""
    voters = [row for row in rows if has_voted(row)]
    groups = sorted(split_by(voters, lambda row: row.predicted), key=len, reverse=True)
    clauses: list[str] = []
    for group in groups:
        label, is_one = group[0].predicted, len(group) == 1
        says = (
            f"{'is' if is_one else 'are'} undecided" if label == UNCERTAIN else f"say{'s' * is_one} {label}"
        )
        if len(group) <= MOST_NAMED and (clauses or is_one):
            who = _listed([f"{station_name(row)} ({shown_probability(row, calibration)})" for row in group])
            who += ", the only station that votes," * (len(voters) == 1)
        elif clauses:
            who = str(len(group))
        elif len(groups) > 1:
            who = f"{len(group)} of {len(voters)} stations"
        else:
            who = "Both stations" if len(group) == 2 else f"All {len(group)} stations"
            who += " that vote" * (len(rows) > len(voters))
        clauses.append(f"{who} {says}")
    reasons = Counter(str(row.reason.code).replace("_", " ") for row in rows if not has_voted(row))
    why = ", ".join(f"{count} {code}" if len(reasons) > 1 else code for code, count in reasons.most_common())
    if not voters:
        return f"No station votes ({why})."
    if reasons:
        clauses.append(f"{reasons.total()} more {'does' if reasons.total() == 1 else 'do'} not vote ({why})")
    return f"{'; '.join(clauses)}."


def _on_discriminants(voters: Sequence[StationResult]) -> str:
    """Describe the near stations or the far ones, whichever are more, since their usual ranges differ."""
    by_range = split_by(voters, lambda each: each.distance_km >= REGIONAL_KM[0])
    stations = max(by_range, key=len, default=[])
    usual = usual_ranges(stations[0].distance_km) if stations else {}
    found: dict[str, list[str]] = {}
    for name, title in DISCRIMINANTS.items():
        values = [value for each in stations if (value := getattr(each, name)) is not None]
        if values and len(usual[name]) == 2:
            value = round(median(values), 2)
            found.setdefault(_where(value, usual[name]), []).append(f"{title} ({value:z.2f})")
    telling_first = sorted(found.items(), key=lambda pair: "both" in pair[0])
    clauses = [f"{_listed(names)} lie{'s' * (len(names) == 1)} {where}" for where, names in telling_first]
    return f"The {'median ' * (len(stations) > 1)}{'; the '.join(clauses)}." if clauses else ""


def _where(value: float, ranges: Mapping[str, tuple[float, float]]) -> str:
    labels = [label for label, (low, high) in ranges.items() if low <= value <= high]
    if len(labels) == 1:
        return f"in the usual range of {labels[0]}s only"
    sides = {"above" if value > high else "below" for _, high in ranges.values()}
    side = "in" if labels else sides.pop() if len(sides) == 1 else "between"
    return f"{side} both classes' usual ranges"


def _on_history(verdict: Verdict, evidence: "Evidence", calibration: Calibration) -> str:
    like = evidence.like
    parts = {"the place": evidence.place, "the time": evidence.time}
    if like and like.log_odds * evidence.likeness > 0:
        parts[f"the likeness to {like.event} (correlation {like.correlation:.2f})"] = evidence.likeness
    else:
        parts["the likeness to past events"] = evidence.likeness
    clauses = []
    for label, sign in ((EXPLOSION, 1), (EARTHQUAKE, -1)):
        if names := [name for name, log_odds in parts.items() if sign * log_odds >= NOTABLE_LOG_ODDS]:
            clauses.append(f"{_listed(names)} point{'s' * (len(names) == 1)} to an {label}")
    said = f"In the history, {', but '.join(clauses)}" if clauses else "The history adds little"
    alone, together = verdict.p_waveform, verdict.p_explosion
    if alone is not None and together is not None and abs(alone - together) >= 0.01:
        said += f"; p(explosion) goes from {alone:.2f} to {shown_probability(verdict, calibration)}"
    return f"{said}."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
