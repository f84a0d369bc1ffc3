"""Gathering the picks of many stations into events, an hour at a time.

Each P pick proposes the event that explains the most picks round it. The best proposal is taken first, and
its picks are then lost to the others, so that events which overlap stay apart.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from seisdisc.scanning.coincidence import ByCoincidence
from seisdisc.scanning.events import FoundEvent
from seisdisc.scanning.location import Places
from seisdisc.scanning.moveout import ByMoveout
from seisdisc.scanning.picks import PhasePick
from seisdisc.scanning.pool import AROUND_S, Pool, Proposal, Recording

BLOCK_S = 3600.0  # that are associated at a time
LEAST_ANCHOR = 0.15  # the weight of a P pick that proposes an event
GOOD_FIT = 0.5  # of a proposal's score over its number of picks


def associate(
    picks: Iterable[PhasePick], places_at: Callable[[float], Places], recording: Recording | None = None
) -> Iterator[FoundEvent]:
    """Yield the events among picks that come in order of time, give or take a minute.

    Events are located where enough of their stations have places, which are asked for every hour. Without
    ``recording``, a station is taken to have data in each hour in which it has a pick.

    >>> picks = [PhasePick(10.0, "XX.A", "P"), PhasePick(11.5, "XX.B", "P"), PhasePick(13.0, "XX.A", "S")]
    >>> [(event.time, len(event.arrivals)) for event in associate(picks, lambda _: {})]
    [(10.0, 2)]
    """

    def pool_of(some: list[PhasePick]) -> Pool:
        return Pool(some, places_at(some[len(some) // 2].time), recording)

    waiting: list[PhasePick] = []
    end = -math.inf
    for pick in picks:
        while waiting and pick.time >= end + AROUND_S:
            events, waiting = _events_between(end - BLOCK_S, end, pool_of(waiting))
            yield from events
            end += BLOCK_S
        if not waiting:
            end = ((pick.time - AROUND_S) // BLOCK_S + 1) * BLOCK_S
        waiting.append(pick)
    if waiting:
        yield from _events_between(end - BLOCK_S, math.inf, pool_of(waiting))[0]


def _events_between(start: float, end: float, pool: Pool) -> tuple[list[FoundEvent], list[PhasePick]]:
    """Return the events that begin in a span, and the picks that the next span needs."""
    events, left = [], pool.times >= end - AROUND_S
    pool.free &= pool.times >= start
    can_propose = (pool.phases == 0) & (pool.weights >= LEAST_ANCHOR)
    for method, anchors in (ByMoveout(pool), pool.is_placed), (ByCoincidence(pool), ~pool.is_placed):
        for event, explained in _best_first(method, np.flatnonzero(anchors & can_propose).tolist()):
            if pool.times[explained.min()] < end:
                events.append(event)
                left[explained[pool.times[explained] >= end]] = False
    return sorted(events, key=lambda event: event.time), [pool.picks[index] for index in np.flatnonzero(left)]


def _best_first(
    method: ByMoveout | ByCoincidence, anchors: list[int]
) -> Iterator[tuple[FoundEvent, np.ndarray]]:
    """Yield events and the picks that they explain. A proposal that loses a pick is made again."""
    pool, unproposed = method.pool, set(anchors)
    queue: list[tuple[float, int, Proposal]] = []

    def offer(candidates: Iterable[int]) -> None:
        covered: set[int] = set()
        for anchor in sorted(unproposed.intersection(candidates)):
            if anchor in covered:
                continue
            unproposed.remove(anchor)
            if pool.free[anchor]:
                proposal = method.propose(anchor)
                heapq.heappush(queue, (-proposal.score, anchor, proposal))
                # The other picks of a proposal that fits well would only propose the same event.
                if proposal.score > GOOD_FIT * len(proposal.picks):
                    covered.update(proposal.picks.tolist())

    offer(anchors)
    while queue:
        _, anchor, proposal = heapq.heappop(queue)
        if not pool.free[proposal.picks].all():
            unproposed.add(anchor)
        elif settled := method.settle(anchor, proposal):
            pool.free[settled[1]] = False
            yield settled
        offer([anchor, *proposal.picks.tolist()])
