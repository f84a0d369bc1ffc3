"""The one rule for whether two accounts are of the same event.

It serves tables, event files, catalogues, decisions and the history. Times decide, and a name only helps.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from seisdisc.core.origin import NO_ORIGIN, Origin
from seisdisc.core.record import Span, great_circle_km
from seisdisc.core.travel_times import p_travel_s

SAME_TIME_S = 2.0
"""Two readings of one origin time, or of one onset, differ by less."""
COPIED_TIME_S = 0.011
"""Two copies of one time differ by less, though a spreadsheet may have rounded one."""
LOCAL_TRAVEL_S = 30.0
"""P follows a local event's origin within this time. An event that keeps its name may move as far."""
REGIONAL_TRAVEL_S = 300.0
"""P reaches 2,000 km within this time."""
LONGEST_TRAVEL_S = 1800.0
"""P reaches any station on Earth within this time."""
SAME_PLACE_KM = 200.0


class Match(IntEnum):
    """How well two accounts agree. Only ``NONE`` is false, and a higher value is a better match."""

    NONE = 0
    BY_NAME = 1
    POSSIBLE = 2
    EXACT = 3
    COPY = 4


class Account(NamedTuple):
    """What one source says of an event. ``span`` has its first and last onsets, or the ends of its files."""

    names: tuple[str, ...] = ()
    origin: Origin = NO_ORIGIN
    span: Span | None = None

    @property
    def time(self) -> float | None:
        """The origin time or, failing that, the start of the span."""
        return self.span[0] if self.origin.time is None and self.span else self.origin.time

    @property
    def end(self) -> float | None:
        return self.span[1] if self.span else self.origin.time

    def shares_name(self, other: "Account") -> bool:
        return any(name in other.names for name in self.names if name)


def match(a: Account, b: Account) -> Match:
    """Return how well two accounts agree on being one event.

    >>> decided = Account(("001",), span=(105.0, 105.0))
    >>> renamed, neighbour = Account(("002",), span=(101.0, 112.0)), Account(("001",), Origin(300.0))
    >>> match(decided, renamed), match(decided, neighbour)
    (<Match.POSSIBLE: 2>, <Match.NONE: 0>)
    """
    by_name = Match.BY_NAME if a.shares_name(b) else Match.NONE
    if a.time is None or b.time is None:
        return by_name
    earlier, apart_s = a if a.time <= b.time else b, abs(a.time - b.time)
    if apart_s <= SAME_TIME_S:
        if is_elsewhere(a.origin, b.origin):
            return by_name
        return Match.COPY if apart_s <= COPIED_TIME_S and a.origin.time and b.origin.time else Match.EXACT
    if a.origin.time is not None and b.origin.time is not None:
        # A new location moves the origin time little more than P needs for the way from the old one.
        moved_km = _apart_km(a.origin, b.origin) if a.time % 60 and b.time % 60 else None
        moved_s = LOCAL_TRAVEL_S if moved_km is None else 3 * SAME_TIME_S + p_travel_s(moved_km)
        return by_name if apart_s <= min(moved_s, LOCAL_TRAVEL_S) else Match.NONE
    gap_s = max(a.time, b.time) - (earlier.end or 0.0)
    # After an origin alone, the time that P travels is still to come.
    possible_s, named_s = (
        (SAME_TIME_S, LOCAL_TRAVEL_S) if earlier.span else (LOCAL_TRAVEL_S, LONGEST_TRAVEL_S)
    )
    return Match.POSSIBLE if gap_s <= possible_s else by_name if gap_s <= named_s else Match.NONE


def is_elsewhere(a: Origin, b: Origin) -> bool:
    return (_apart_km(a, b) or 0.0) > SAME_PLACE_KM


def _apart_km(a: Origin, b: Origin) -> float | None:
    return great_circle_km(*a.place, *b.place) if a.place and b.place else None


class Found(NamedTuple):
    """A matching account and its ``number``. Of equal matches the one with the same name is the better."""

    number: int
    match: Match
    shares_name: bool
    apart_s: float

    @property
    def merit(self) -> tuple[Match, bool, float]:
        return self.match, self.shares_name, -self.apart_s


class Accounts:
    """Many accounts, among which the matches of another are found without comparing it with each."""

    def __init__(self, accounts: Iterable[Account]) -> None:
        self.accounts = list(accounts)
        self._by_name: dict[str, list[int]] = {}
        for number, account in enumerate(self.accounts):
            for name in account.names:
                self._by_name.setdefault(name, []).append(number)
        self._times = sorted((a.time, n) for n, a in enumerate(self.accounts) if a.time is not None)
        self._longest_s = max((a.end - a.time for a in self.accounts if a.end and a.time), default=0.0)

    def between(self, start: float, end: float) -> list[int]:
        """Return the numbers of the accounts whose times lie in a span, in order of time."""
        first, stop = bisect(self._times, (start, -1)), bisect(self._times, (end, len(self.accounts)))
        return [number for _, number in self._times[first:stop]]

    def matches(self, other: Account) -> list[Found]:
        """Return the matching accounts, best first."""
        numbers = {number for name in other.names for number in self._by_name.get(name, ())}
        if other.time is not None and other.end is not None:
            earliest = other.time - self._longest_s - LOCAL_TRAVEL_S
            numbers.update(self.between(earliest, other.end + LOCAL_TRAVEL_S))
        found = []
        for number, account in ((number, self.accounts[number]) for number in sorted(numbers)):
            if agreement := match(account, other):
                apart_s = abs(account.time - other.time) if account.time and other.time else 0.0
                found.append(Found(number, agreement, account.shares_name(other), apart_s))
        return sorted(found, key=lambda each: each.merit, reverse=True)

    def best(self, other: Account) -> Found | None:
        """Return the best match. There is none if two match equally well and neither has the name."""
        found = self.matches(other)
        is_tie = len(found) > 1 and found[0].match == found[1].match and not found[0].shares_name
        return found[0] if found and not is_tie else None


def same_events(accounts: Sequence[Account]) -> Iterator[list[int]]:
    """Yield the numbers of the accounts in groups that each match their earliest. All need a time."""
    group: list[int] = []
    for number in sorted(range(len(accounts)), key=lambda number: accounts[number].time or 0.0):
        if group and not match(accounts[group[0]], accounts[number]):
            yield group
            group = []
        group.append(number)
    if group:
        yield group
