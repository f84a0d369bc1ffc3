"""Associating the picks of stations that have no coordinates, by how near they are in time."""

import numpy as np

from seisdisc.scanning.pool import S_ALONE, FoundEvent, Pool, Proposal

LONGEST_LAG_S, USUAL_LAG_S = 30.0, 10.0  # between the P picks of two stations
ARRAY_S = 0.5  # Stations whose picks are mostly this near in time may be an array, which feels one lorry.
LATEST_S = 40.0  # from P to S


class ByCoincidence:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def propose(self, anchor: int) -> Proposal:
        """Return the P pick that is nearest to the anchor at each station, with the S that follows it."""
        pool, time = self.pool, self.pool.times[anchor]
        near = pool.between(time - LONGEST_LAG_S, time + LONGEST_LAG_S + LATEST_S)
        near = near[~pool.is_placed[near]]
        lags_s = np.abs(pool.times[near] - time)
        fits = (pool.phases[near] == 0) * (lags_s < LONGEST_LAG_S) / (1 + (lags_s / USUAL_LAG_S) ** 2)
        p_picks, scores = pool.best_of_each(near, fits)
        s_picks = [s for p in p_picks.tolist() for s in self._s_after(p, near)]
        score = scores.sum() + S_ALONE * pool.weights[s_picks].sum()
        return Proposal(float(score), np.array(sorted([*p_picks, *s_picks]), int))

    def _s_after(self, p: int, near: np.ndarray) -> list[int]:
        """Return the best S between a P pick and its station's next clear one, if there is any."""
        pool = self.pool
        later = near[(pool.numbers[near] == pool.numbers[p]) & (near > p)]
        before_next = np.cumsum((pool.phases[later] == 0) & (pool.weights[later] > 0.5)) == 0
        lateness = (pool.times[later] - pool.times[p]) / LATEST_S
        fits = pool.phases[later] * before_next * (lateness < 1) * (1 - lateness / 2)
        return pool.best_of_each(later, fits)[0].tolist()

    def settle(self, anchor: int, proposal: Proposal) -> tuple[FoundEvent, np.ndarray] | None:
        """Return the event and the picks that it explains, if there is enough evidence."""
        pool, picks = self.pool, proposal.picks
        stations = {*pool.recording(pool.times[anchor]), *(pool.picks[index].station for index in picks)}
        p_times = pool.times[picks[pool.phases[picks] == 0]]
        is_array = np.median(np.abs(p_times - np.median(p_times))) < ARRAY_S
        is_one_site = is_array and len(p_times) >= max(len(stations) / 2, 2)
        shares, sites = (1 / len(p_times), 1) if is_one_site else (1, len(stations))
        if pool.is_event(picks, np.full(len(picks), shares), proposal.score, sites):
            return pool.unlocated(picks), picks
        return None
