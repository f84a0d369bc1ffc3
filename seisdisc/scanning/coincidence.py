"""Associating the picks of stations that have no coordinates, by how near they are in time."""

import numpy as np

from seisdisc.scanning.events import FoundEvent
from seisdisc.scanning.pool import S_ALONE, Pool, Proposal

LONGEST_LAG_S, USUAL_LAG_S = 30.0, 10.0  # between the P picks of two stations
ARRAY_S = 0.5  # Stations whose picks are mostly this near in time may be an array, which feels one lorry.
LATEST_S = 40.0  # from P to S


class ByCoincidence:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def propose(self, anchor: int) -> Proposal:
        """Return the clearest and nearest P pick at each station round the anchor."""
        pool, time = self.pool, self.pool.times[anchor]
        near = pool.between(time - LONGEST_LAG_S, time + LONGEST_LAG_S)
        near = near[~pool.is_placed[near] & (pool.phases[near] == 0)]
        picks, scores = pool.best_of_each(near, 1 / (1 + ((pool.times[near] - time) / USUAL_LAG_S) ** 2))
        return Proposal(float(scores.sum()), picks)

    def s_picks(self, p_picks: np.ndarray) -> np.ndarray:
        """Return the best S between each P pick and its station's next clear one, where there is any."""
        pool = self.pool
        if not len(p_picks):
            return p_picks
        first, last = np.full((2, len(pool.stations)), np.inf)
        first[pool.numbers[p_picks]] = pool.times[p_picks]
        near = pool.between(pool.times[p_picks[0]], pool.times[p_picks[-1]] + LATEST_S)
        near = near[pool.times[near] > first[pool.numbers[near]]]
        next_p = near[(pool.phases[near] == 0) & (pool.weights[near] > 0.5)]
        np.minimum.at(last, pool.numbers[next_p], pool.times[next_p])
        near = near[(pool.phases[near] == 1) & (pool.times[near] < last[pool.numbers[near]])]
        lateness = (pool.times[near] - first[pool.numbers[near]]) / LATEST_S
        return pool.best_of_each(near, (lateness < 1) * (1 - lateness / 2))[0]

    def settle(self, anchor: int, proposal: Proposal) -> tuple[FoundEvent, np.ndarray] | None:
        """Return the event and the picks that it explains, if there is enough evidence."""
        pool, s_picks = self.pool, self.s_picks(proposal.picks)
        picks, p_times = np.union1d(proposal.picks, s_picks), pool.times[proposal.picks]
        stations = {*pool.recording(pool.times[anchor]), *(pool.picks[index].station for index in picks)}
        is_array = np.median(np.abs(p_times - np.median(p_times))) < ARRAY_S
        is_one_site = is_array and len(p_times) >= max(len(stations) / 2, 2)
        share, sites = (1 / len(p_times), 1) if is_one_site else (1, len(stations))
        evidence = proposal.score + S_ALONE * pool.weights[s_picks].sum()
        if pool.is_event(picks, np.full(len(picks), share), evidence, sites):
            return pool.unlocated(picks), picks
        return None
