"""A catalogue's event, and the rule that says when its type may be used as a label."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum, auto

from seisdisc.core.event import CatalogPick, Origin
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, UNCERTAIN, label_named
from seisdisc.io.cells import format_time

MOST_RELOCATION_S = 60.0  # Where two origins lie farther apart, an id has been used a second time.


class Review(StrEnum):
    """How far an event's type can be trusted."""

    REVIEWED = auto()
    SUSPECTED = auto()
    AUTOMATIC = auto()
    REJECTED = auto()
    PRESUMED = auto()  # A blank type in a Nordic file, which stands for an earthquake.
    UNSTATED = ""


def review_of(certainty: str, mode: str, status: str) -> Review:
    """Judge by QuakeML's type certainty, and by the evaluation mode and status of the preferred origin.

    Automatic systems call everything an earthquake, so a type needs some sign of a person.

    >>> review_of("", "manual", "preliminary"), review_of("", "automatic", "")
    (<Review.REVIEWED: 'reviewed'>, <Review.AUTOMATIC: 'automatic'>)
    """
    if certainty == "known":
        return Review.REVIEWED
    if status == "rejected":
        return Review.REJECTED
    if certainty == "suspected":
        return Review.SUSPECTED
    if mode == "manual" or status in ("confirmed", "reviewed", "final"):
        return Review.REVIEWED
    return Review.AUTOMATIC if mode == "automatic" or status == "preliminary" else Review.UNSTATED


def completed(origin: Origin, other: Origin) -> Origin:
    """Return the origin, with the other's values for those that it lacks."""
    lacking = (own.name for own in fields(origin) if getattr(origin, own.name) is None)
    return replace(origin, **{name: getattr(other, name) for name in lacking})


def disagrees(known: str, predicted: str) -> bool:
    """Whether a label or type contradicts a verdict. "Uncertain" and "not reported" contradict nothing."""
    return predicted != UNCERTAIN and label_named(known) not in ("", predicted)


@dataclass(frozen=True, slots=True)
class CatalogEvent:
    """``name`` is its id in our tables, and ``type`` is a QuakeML event type or empty."""

    name: str
    public_id: str
    origin: Origin
    type: str
    review: Review
    picks: tuple[CatalogPick, ...] = field(default=(), repr=False)

    def label(self, trust_types: bool = False) -> str:
        """Return the class, if reviewed. ``trust_types`` also takes types whose review is not stated."""
        if self.review == Review.PRESUMED:
            return EARTHQUAKE if trust_types else ""
        trusted = self.review == Review.REVIEWED or (trust_types and self.review == Review.UNSTATED)
        label = label_named(self.type)
        return label if trusted and label in (EARTHQUAKE, EXPLOSION) else ""

    def may_be_at(self, time: float | None) -> bool:
        return time is None or self.origin.time is None or abs(time - self.origin.time) <= MOST_RELOCATION_S

    @property
    def dated_name(self) -> str:
        """A name for when an event of another day has the same id."""
        return self.name if self.origin.time is None else f"{self.name}@{format_time(self.origin.time)[:16]}"
