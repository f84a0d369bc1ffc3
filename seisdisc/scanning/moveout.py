"""Associating the picks of stations that have coordinates, by the travel times from trial sources."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from seisdisc.core.arrays import rectified
from seisdisc.core.travel_times import PG_KM_S, S_LAG_OVER_TRAVEL, p_travel_s
from seisdisc.scanning.coincidence import ByCoincidence
from seisdisc.scanning.events import FoundEvent
from seisdisc.scanning.location import Hypocentre, LocalMap, Places, locate, time_error_s
from seisdisc.scanning.pool import Pool, Proposal

FACTORS = np.array([1, 1 + S_LAG_OVER_TRAVEL], np.float32)  # the travel times of P and S over P's
RINGS_KM, AZIMUTHS, DEPTHS_KM = np.geomspace(3, 900, 27), 24, (7.0, 50.0)  # of the trial sources
NEAREST, MOST_STATIONS = 4, 40  # An event has P at one of its nearest stations, and is looked for at so many.
TOLERANCE = 3.5  # times the usual residual
UNSHARED_S = 6.0  # Paths from afar differ only in their last seconds, and share their other errors.
FASTEST = 0.93  # the least slowness of a real crust, over ours
SITE_KM = 1.0  # Stations this close feel the same lorry, and together count as one site.
NEIGHBOURS_KM = 100.0  # within which other sites are expected to confirm an event
SILENT = 0.25  # the evidence that a near site with no pick takes away
LARGEST_ERROR_KM, DEEPEST_KM, DEPTH_ERROR_KM = 25.0, 150.0, 4.0  # for which a place and a depth are given


class Trials:
    """The trial sources to which a station is one of the nearest, and the lags of all picks behind its P.

    Rows are the P and the S of each station on the map, and columns are sources.
    """

    def __init__(self, centre: str, places: Places) -> None:
        self.map = LocalMap(centre, places)
        turns = (np.arange(AZIMUTHS) + np.arange(len(RINGS_KM))[:, None] / 2) / AZIMUTHS
        points = (RINGS_KM[:, None] * np.exp(2j * np.pi * turns)).ravel()
        distances_km = np.abs(self.map.points[:MOST_STATIONS, None] - points).astype(np.float32)
        near = (distances_km < distances_km[0] - SITE_KM).sum(axis=0) < NEAREST
        p_s = np.hstack([p_travel_s(distances_km[:, near], depth_km) for depth_km in DEPTHS_KM])
        times_s = (p_s[:, None] * FACTORS[:, None]).reshape(2 * len(p_s), -1)
        self.epicentres, self.first_s, self.lags_s = points[near], p_s[0].copy(), times_s - p_s[0]
        # Trial sources lie farther apart far from the station, so they are given more room and less credit.
        shared_s = (self.first_s - UNSHARED_S).clip(0)
        unshared_s = ((p_s - shared_s).clip(0)[:, None] * FACTORS[:, None]).reshape(times_s.shape)
        self.tolerances_s = TOLERANCE * time_error_s(unshared_s) + 0.05 * unshared_s + 0.04 * unshared_s[0]
        self.tolerances_s[1::2] += 0.1 * shared_s
        self.credit = self.tolerances_s[1] ** -0.2
        self.soonest_s = (self.lags_s - self.tolerances_s).min(axis=1)
        self.latest_s = (self.lags_s + self.tolerances_s).max(axis=1)
        self.span_s = float(self.soonest_s.min()), float(self.latest_s.max())

    def source(self, column: int, p_time: float) -> Hypocentre:
        depth, epicentre = divmod(column, len(self.epicentres))
        origin = p_time - float(self.first_s[column])
        return Hypocentre(origin, complex(self.epicentres[epicentre]), DEPTHS_KM[depth])


@lru_cache(maxsize=128)
def _trials(centre: str, places: tuple[tuple[str, tuple[float, float]], ...]) -> Trials:
    return Trials(centre, dict(places))


class ByMoveout:
    def __init__(self, pool: Pool) -> None:
        self.pool, places = pool, pool.places
        stations = {*pool.stations, *pool.recording(pool.times[0]), *pool.recording(pool.times[-1])}
        self._places = tuple((name, places[name]) for name in sorted(stations) if name in places)
        self._maps: dict[str, tuple[Trials, np.ndarray]] = {}

    def _around(self, anchor: int) -> tuple[Trials, np.ndarray]:
        """Return the trial sources round a pick, and the row on their map of each station, or -1."""
        station = self.pool.picks[anchor].station
        if station not in self._maps:
            trials = _trials(station, self._places)
            self._maps[station] = (
                trials,
                np.array([trials.map.rows.get(name, -1) for name in self.pool.stations]),
            )
        return self._maps[station]

    def propose(self, anchor: int) -> Proposal:
        """Return the trial source that explains the anchor and the most other picks."""
        pool, time = self.pool, self.pool.times[anchor]
        trials, stations = self._around(anchor)
        near = pool.between(time + trials.span_s[0], time + trials.span_s[1])
        rows, lags_s = 2 * stations[pool.numbers[near]] + pool.phases[near], pool.times[near] - time
        possible = (rows >= 0) & (rows < len(trials.lags_s))
        possible &= (trials.soonest_s[rows * possible] < lags_s) & (lags_s < trials.latest_s[rows * possible])
        near, rows, lags_s = near[possible], rows[possible], lags_s[possible].astype(np.float32)
        fits = _fit(lags_s[:, None] - trials.lags_s[rows], trials.tolerances_s[rows])
        scores = pool.weights[near] @ fits * trials.credit
        best = int(scores.argmax())
        return Proposal(
            float(scores[best]), pool.best_of_each(near, fits[:, best])[0], trials.source(best, time)
        )

    def settle(self, anchor: int, proposal: Proposal) -> tuple[FoundEvent, np.ndarray] | None:
        """Locate a proposal. Return the event and the picks that it explains, if there is enough evidence."""
        pool, (trials, stations) = self.pool, self._around(anchor)
        points, rows = trials.map.points, trials.map.rows
        live = np.zeros(len(points), bool)
        live[[rows[name] for name in pool.recording(pool.times[anchor]) if name in rows]] = True
        shares = 1 / (np.abs(points[:, None] - points[live]) < SITE_KM).sum(axis=1).clip(1)
        sites, picks = shares[live & (np.abs(points) < NEIGHBOURS_KM)].sum(), proposal.picks
        # Locating takes long, and is of no use if even a perfect fit would be too little.
        if not pool.is_event(picks, shares[stations[pool.numbers[picks]]], pool.weights[picks].sum(), sites):
            return None
        source, picks, scores, explained = self._refined(proposal, points, stations)
        if pool.phases[picks].all():
            return None
        picked, distances_km = stations[pool.numbers[picks]], np.abs(points - source.point)
        silent = live & (distances_km < distances_km[picked].mean())
        silent[picked] = False
        evidence = shares[picked] @ scores - SILENT * shares[silent].sum()
        if not pool.is_event(picks, shares[picked], evidence, sites):
            return None
        coincidence = ByCoincidence(pool)
        unplaced = [*(p_picks := coincidence.propose(anchor).picks), *coincidence.s_picks(p_picks)]
        event = pool.unlocated([*picks, *unplaced])
        if pool.sites_of(picks, shares[picked]) > 2.5 and _is_resolved(
            source, points[picked], pool.phases[picks]
        ):
            event = _located(event, source, trials.map)
        return event, np.array([*explained, *unplaced])

    def _refined(
        self, proposal: Proposal, points: np.ndarray, stations: np.ndarray
    ) -> tuple[Hypocentre, np.ndarray, np.ndarray, list[int]]:
        """Locate and choose in turn. Return the source, its picks, their scores and what it explains."""
        pool, (_, picks, source) = self.pool, proposal
        assert source is not None
        for _ in range(3):
            at, factors = points[stations[pool.numbers[picks]]], FACTORS[pool.phases[picks]]
            source = locate(source, at, factors, pool.times[picks], np.cbrt(pool.weights[picks]))
            all_s = source.travel_s(points)[:, None] * FACTORS
            near = pool.between(source.time - 1, source.time + 1.1 * all_s.max() + 1)
            near = near[stations[pool.numbers[near]] >= 0]
            expected_s, shared_s = (
                all_s[stations[pool.numbers[near]]],
                max(all_s.min() - UNSHARED_S, 0) * FACTORS,
            )
            fits = _fit_to(pool.times[near] - source.time, expected_s, shared_s)
            before = picks
            picks, scores = pool.best_of_each(near, fits[np.arange(len(near)), pool.phases[near]])
            if np.array_equal(picks, before) or not len(picks):
                break
        # A pick at the time of S, Pg or Sg is the event's too, whichever phase the picker took it for.
        crustal_s = source.slowness * np.hypot(np.abs(points - source.point), source.depth_km) / PG_KM_S
        pg_s = np.where(crustal_s > 1.01 * all_s[:, 0], crustal_s, all_s[:, 1])  # only where Pn comes first
        later_s = np.column_stack([all_s[:, 1], pg_s, crustal_s * FACTORS[1]])
        near = pool.between(source.time, source.time + 1.1 * later_s.max() + 1)
        near = near[stations[pool.numbers[near]] >= 0]
        fits = _fit_to(pool.times[near] - source.time, later_s[stations[pool.numbers[near]]])
        return source, picks, scores, [*picks, *near[fits.any(axis=1)]]


def _is_resolved(source: Hypocentre, stations: np.ndarray, phases: np.ndarray) -> bool:
    """Return whether picks of these phases, at these points, fix a source well enough to give its place."""
    if len(phases) < 4 or source.error_km > LARGEST_ERROR_KM or source.depth_km > DEEPEST_KM:
        return False
    # With P alone, a wave from far away fits a source that is deep or outside the network, in fast rock.
    path_km = np.hypot(np.abs(stations - source.point).min(), source.depth_km)
    return bool(phases.sum() > 1 or (path_km < np.abs(stations).max() / 2 and source.slowness > FASTEST))


def _located(event: FoundEvent, source: Hypocentre, local: LocalMap) -> FoundEvent:
    distances_km = dict(zip(local.rows, np.abs(local.points - source.point).tolist(), strict=True))
    latitude, longitude = local.degrees(source.point)
    return replace(
        event,
        time=round(source.time, 2),
        arrivals=tuple(each._replace(distance_km=distances_km.get(each.station)) for each in event.arrivals),
        latitude=round(latitude, 4),
        longitude=round(longitude, 4),
        error_km=round(2 * source.error_km + 1, 1),
        depth_km=round(source.depth_km, 1) if source.depth_error_km <= DEPTH_ERROR_KM else None,
    )


def _fit_to(travel_s: np.ndarray, expected_s: np.ndarray, shared_s: np.ndarray | float = 0) -> np.ndarray:
    """Return how well each pick's travel time fits each of those in its row of ``expected_s``."""
    return _fit(travel_s[:, None] - expected_s, TOLERANCE * time_error_s(expected_s - shared_s))


def _fit(residuals_s: np.ndarray, tolerances_s: np.ndarray) -> np.ndarray:
    """Return 1 for a pick that is on time, falling to 0 at the tolerance. The residuals are overwritten."""
    fits = np.divide(residuals_s, tolerances_s, out=residuals_s)
    fits *= fits
    return rectified(np.subtract(1, fits, out=fits))
