"""A catalogue's event with its picks, and the rule that says when its type may be used as a label."""

import re
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from seisdisc.core.labels import CLASS_OF_TYPE, EARTHQUAKE, OTHER
from seisdisc.core.origin import Origin
from seisdisc.core.same_event import Account


class CatalogPick(NamedTuple):
    """A station's P pick, with its S pick. Codes may be empty, and times are POSIX seconds."""

    network: str
    station: str
    location: str
    channel: str
    time: float
    manual: bool
    uncertainty_s: float | None
    distance_km: float | None
    s_time: float | None = None


def pick_at(picks: Iterable[CatalogPick], station: str) -> CatalogPick | None:
    """Return the first P pick at a station, ``NET.STA``. One made by hand comes before an automatic one."""
    network, _, code = station.partition(".")
    here = (pick for pick in picks if pick.station == code and (pick.network in (network, "") or not network))
    return min(here, key=lambda pick: (not pick.manual, pick.time), default=None)


def first_phase(name: str) -> str:
    """Return ``P`` or ``S`` for the name of a first arrival, and an empty text for any other phase.

    >>> [first_phase(name) for name in ("Pn", "p", "ESg", "pP", "IAML")]
    ['P', 'P', 'S', '', '']
    """
    found = re.fullmatch(r"[IiEe]?(?:([PS])[gGnNbB*1]?|([ps]))", name)
    return (found[1] or found[2]).upper() if found else ""


def best_picks(ranked: Iterable[tuple[str, CatalogPick]]) -> tuple[CatalogPick, ...]:
    """Return a P pick for each station, with its S time. The phases and picks are given best first."""
    ranked = list(ranked)
    networks = {pick.station: pick.network for _, pick in ranked if pick.network}
    best: dict[tuple[str, str, str], CatalogPick] = {}
    for phase, pick in ranked:
        codes = pick.network or networks.get(pick.station, ""), pick.station
        best.setdefault((phase, *codes), pick._replace(network=codes[0]))
    pairs = ((p, best.get(("S", p.network, p.station))) for key, p in best.items() if key[0] == "P")
    return tuple(p._replace(s_time=s.time) if s and s.time > p.time else p for p, s in pairs)


class Review(StrEnum):
    """How far an event's type can be trusted."""

    REVIEWED = auto()
    SUSPECTED = auto()
    AUTOMATIC = auto()
    PRELIMINARY = auto()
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
    if mode == "manual" or status in ("confirmed", "reviewed", "final"):
        return Review.SUSPECTED if certainty == "suspected" else Review.REVIEWED
    if mode == "automatic" or status == "preliminary":
        return Review.AUTOMATIC if mode == "automatic" else Review.PRELIMINARY
    return Review.SUSPECTED if certainty == "suspected" else Review.UNSTATED


class CatalogEvent(NamedTuple):
    """``name`` is its id in our tables, and ``type`` is its own event type, or an unknown word, or empty."""

    name: str
    public_id: str
    origin: Origin
    type: str
    review: Review
    picks: tuple[CatalogPick, ...] = ()

    def label(self, trust_types: bool = False) -> str:
        """Return the class, if reviewed. ``trust_types`` also takes types whose review is not stated."""
        is_unstated = self.review in (Review.UNSTATED, Review.PRESUMED)
        return self.stated_label if self.review == Review.REVIEWED or (trust_types and is_unstated) else ""

    @property
    def stated_label(self) -> str:
        """The class of an earthquake or an explosion, however far it can be trusted."""
        if not self.type:
            return EARTHQUAKE if self.review == Review.PRESUMED else ""
        return "" if (label := CLASS_OF_TYPE.get(self.type, "")) == OTHER else label

    @property
    def names(self) -> tuple[str, ...]:
        """The ids under which a table may know the event."""
        return tuple(dict.fromkeys((self.name, self.public_id, self.public_id.rpartition("/")[2])))

    @property
    def account(self) -> Account:
        """An event with no origin is known by the times of its picks."""
        times = [pick.time for pick in self.picks] if self.origin.time is None else None
        return Account(self.names, self.origin, (min(times), max(times)) if times else None)
