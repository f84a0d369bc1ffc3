"""Probabilities and discriminants as they are shown to people, in every plot, page and screen."""

from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN
from seisdisc.core.reasons import NO_REASON
from seisdisc.core.results import Verdict
from seisdisc.core.row import Row
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import WEAK_EVIDENCE, decide
from seisdisc.recipes.discriminants import DESCRIPTIONS, usual_range


def shown_probability(judged: Verdict | Row, calibration: Calibration) -> str:
    """Return ``p_explosion`` in two decimals, rounded so that it stays on its label's side of a threshold.

    More decimals are given only where a large or small cost leaves no such number.

    >>> weak = Row("", p_explosion=0.698, predicted=UNCERTAIN, reason=WEAK_EVIDENCE)
    >>> shown_probability(weak, Calibration(1, 0, confidence=0.7))
    '0.69'
    """
    if (probability := judged.p_explosion) is None:
        return ""
    if judged.reason in (NO_REASON, WEAK_EVIDENCE):  # Other reasons owe nothing to the probability.
        label = UNCERTAIN if judged.reason else judged.predicted
        for decimals in (2, 3, 4):
            for step in (0, -1, 1):
                shown = round(probability + step / 10**decimals, decimals)
                if 0 <= shown <= 1 and decide(shown, NO_REASON, calibration)[0] == label:
                    return f"{abs(shown):.{decimals}f}"
    return f"{probability:.2f}"


def shown_verdict(judged: Verdict | Row, calibration: Calibration) -> str:
    return f"{judged.predicted}, p_explosion {shown_probability(judged, calibration)}"


def describe_discriminants(row: Row, distance_km: float) -> list[str]:
    """Return a line for each discriminant, with its value and each class's usual range."""
    lines = []
    for name, ranges in usual_ranges(distance_km).items():
        value = getattr(row, name)
        usual = ", ".join(f"{label}s {low:.2f} to {high:.2f}" for label, (low, high) in ranges.items())
        line = f"{name:17}{'-' if value is None else f'{value:.2f}':>6}"
        lines.append(f"{line}   usual for {usual}" if usual else line)
    return lines


def usual_ranges(distance_km: float) -> dict[str, dict[str, tuple[float, float]]]:
    """Return each discriminant's usual range at this distance, for the classes that have one."""
    labels = (EARTHQUAKE, EXPLOSION)
    return {
        name: {label: usual for label in labels if (usual := usual_range(name, label, distance_km))}
        for name in DESCRIPTIONS
    }
