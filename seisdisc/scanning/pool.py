"""The picks that are being associated, and how much evidence an event needs."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from seisdisc.scanning.events import Arrival, FoundEvent
from seisdisc.scanning.location import Hypocentre, Places
from seisdisc.scanning.picks import PhasePick

Recording = Callable[[float], Collection[str]]
"""Names the stations that had data at a time."""

SAME_PICK_S = 0.5
WEIGHT_POWER = 1.5  # of a pick's probability, so that many weak picks count for less than a few clear ones
AROUND_S = 300.0  # on either side of an event, in which other picks show how easily it could be chance
LEAST_EVIDENCE, PER_LOG_WEIGHT = 1.0, 0.33  # at several sites, and more for the weight of those other picks
LEAST_ALONE, PER_WEAK_PICK, ENOUGH_ALONE = 0.5, 0.04, 0.75  # at one site, and more for each weak P among them
WEAK = 0.35  # the weight of a pick whose probability is one half
S_ALONE = 0.4  # what an S counts for where no location bears it out
SIMULTANEOUS_S = 0.1


class Proposal(NamedTuple):
    """The indices of picks that may be one event's, and how well they fit it."""

    score: float
    picks: np.ndarray
    source: Hypocentre | None = None


class Pool:
    """Picks in order of time, as arrays. Each is ``free`` until an event explains it."""

    def __init__(self, picks: Iterable[PhasePick], places: Places, recording: Recording | None) -> None:
        self.picks, self.places = _distinct(picks), places
        self.stations = sorted({pick.station for pick in self.picks})
        self.recording: Recording = recording or (lambda _: self.stations)
        numbers = {name: number for number, name in enumerate(self.stations)}
        self.numbers = np.array([numbers[pick.station] for pick in self.picks])
        self.times = np.array([pick.time for pick in self.picks])
        self.phases = np.array([pick.phase == "S" for pick in self.picks], int)
        self.weights = np.array([pick.probability for pick in self.picks], np.float32) ** WEIGHT_POWER
        self.is_placed = np.array([name in places for name in self.stations])[self.numbers]
        self.free = np.ones(len(self.picks), bool)

    def between(self, first: float, last: float) -> np.ndarray:
        """Return the indices of the free picks between two times."""
        low, high = self.times.searchsorted([first, last])
        return low + self.free[low:high].nonzero()[0]

    def best_of_each(self, picks: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the best pick for each station and phase in order of time, and its weight times its fit."""
        scores = self.weights[picks] * fits
        order = scores.argsort(kind="stable")[np.count_nonzero(scores <= 0) :]
        kinds = 2 * self.numbers[picks[order]] + self.phases[picks[order]]
        kept = sorted(dict(zip(kinds.tolist(), order.tolist(), strict=True)).values())
        return picks[kept], scores[kept]

    def sites_of(self, picks: np.ndarray, shares: np.ndarray) -> float:
        """Return how many sites some picks are from, given each one's station's share of a site."""
        return sum(dict(zip(self.numbers[picks].tolist(), shares.tolist(), strict=True)).values())

    def is_event(self, picks: np.ndarray, shares: np.ndarray, evidence: float, sites: float) -> bool:
        """Return whether picks are an event, where so many ``sites`` were recording.

        One site is enough unless two more could confirm it.
        """
        is_p, weights = self.phases[picks] == 0, self.weights[picks]
        if is_p.sum() > 2 and np.ptp(self.times[picks[is_p]]) < SIMULTANEOUS_S and weights[~is_p].sum() < 1:
            return False  # a fault of the telemetry, which no wave carried
        around = slice(*self.times.searchsorted(self.times[picks[0]] + np.array([-AROUND_S, AROUND_S])))
        others, seen = self.weights[around], self.sites_of(picks, shares)
        if sites < 2.5:
            is_here = np.isin(self.numbers[around], self.numbers[picks])
            weak = np.mean(shares) * np.count_nonzero(is_here & (self.phases[around] == 0) & (others < WEAK))
            least = min(LEAST_ALONE + PER_WEAK_PICK * weak, ENOUGH_ALONE)
            scores = shares * weights * np.where(is_p, 1, S_ALONE)
            if max(scores.sum() / max(seen, 1), scores.max()) >= least:
                return True
        is_confirmed = seen + self.sites_of(picks[is_p], shares[is_p]) > 3.5  # S alone counts for half a site
        chance = math.log1p(max(others.sum() - weights.sum(), 0))
        return is_confirmed and evidence >= LEAST_EVIDENCE + PER_LOG_WEIGHT * chance

    def unlocated(self, picks: Iterable[int]) -> FoundEvent:
        """Return the event of some picks, of which one at least is a P."""
        phases: dict[str, dict[str, PhasePick]] = {}
        for pick in (self.picks[index] for index in sorted(picks)):
            phases.setdefault(pick.station, {})[pick.phase] = pick
        arrivals = tuple(Arrival(name, each.get("P"), each.get("S")) for name, each in phases.items())
        return FoundEvent(min(each.p.time for each in arrivals if each.p), arrivals)


def _distinct(picks: Iterable[PhasePick]) -> list[PhasePick]:
    """Return the picks in order of time, without those that repeat a likelier one."""
    kept: list[PhasePick] = []
    for pick in sorted(picks, key=lambda each: (each.station, each.phase, each.time)):
        last = kept[-1] if kept else None
        if (
            not last
            or (last.station, last.phase) != (pick.station, pick.phase)
            or pick.time - last.time > SAME_PICK_S
        ):
            kept.append(pick)
        elif pick.probability > last.probability:
            kept[-1] = pick
    return sorted(kept, key=lambda each: (each.time, each.station, each.phase))
