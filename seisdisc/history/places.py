"""What an event's place says: how near the past blasts and the past earthquakes lie."""

import math

import numpy as np

from seisdisc.core.record import SECONDS_PER_DAY, points_km, squared_km
from seisdisc.history.past import History

WIDTHS_KM = (2.0, 1.0, 4.0, 0.5, 8.0)
NEARBY_KM = 40.0
REGION_KM = 500.0
FEW_EVENTS = 5
SCALE_WEIGHT = 0.6  # The two scales are far from independent.
EMPTY_PLACE = 0.02  # The density that each class has everywhere, in events.
RECENT_WEIGHT, RECENT_DAYS = 300.0, 7.0
"""The extra weight of a past event at the same time, and the days in which that weight falls to 1/e."""
MOST_RECENT = 1000
CELLS_A_WIDTH, CELLS_A_TILE, NEAR_TILES = 4, 16, 4


class Places:
    """The past epicentres, counted in small cells, and in larger tiles that stand for the cells far away.

    So the time that an event takes is bounded by the size of the region, and not by that of the history.
    """

    def __init__(self, history: History, width_km: float) -> None:
        self._history, self._width_km = history, width_km
        self._points = points_km(history.latitude, history.longitude)
        self._is_located = ~np.isnan(self._points[0])
        self._cell_km = width_km / CELLS_A_WIDTH
        cells = np.floor(self._points[:, self._is_located] / self._cell_km).astype(int)
        tiles, within = np.divmod(cells, CELLS_A_TILE)
        tile_codes = np.ravel_multi_index(tuple(tiles + 2**13), (2**14,) * 3)
        cell_codes = tile_codes * CELLS_A_TILE**3 + np.ravel_multi_index(tuple(within), (CELLS_A_TILE,) * 3)
        self._tiles, self._tile_counts, codes = self._counted(tile_codes, CELLS_A_TILE)
        self._cells, self._cell_counts, cell_codes = self._counted(cell_codes, 1)
        self._first_cells = np.append(cell_codes.searchsorted(codes * CELLS_A_TILE**3), len(cell_codes))
        dated = np.flatnonzero(self._is_located & ~np.isnan(history.time))
        self._by_time = dated[history.time[dated].argsort()]
        self._times = history.time[self._by_time]

    def log_odds(self, place: tuple[float, float], time: float | None, left_out: list[int]) -> float | None:
        """Return the evidence without the events ``left_out``, or None for a history of another region."""
        point = points_km(*place)
        squares, counts = self._around(point, [number for number in left_out if self._is_located[number]])
        sizes = counts.sum(1)
        if sizes.any() and not (counts @ (squares < REGION_KM**2)).any():
            return None
        if not (weight := sample_weight(*sizes)):
            return 0.0
        sums = _kernels(squares, self._width_km) @ counts.T
        if time is not None:
            sums += self._recent_sums(point, time, left_out)
        most = math.log1p(2 * (counts @ (squares < NEARBY_KM**2)).sum())
        return round(float(weight * np.clip(_log_odds(sums.T.clip(0), sizes), -most, most)), 6)

    def _counted(self, codes: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the centres of the cubes that hold events, each class's count in them, and their codes."""
        codes, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
        is_explosion = self._history.is_explosion[self._is_located]
        counts = [
            np.bincount(numbers[members], minlength=len(codes)) for members in (~is_explosion, is_explosion)
        ]
        centres = self._centres(self._points[:, self._is_located][:, firsts], cells)
        return centres, np.array(counts, float), codes

    def _centres(self, points: np.ndarray, cells: int) -> np.ndarray:
        return (np.floor(points / self._cell_km).astype(int) // cells + 0.5) * cells * self._cell_km

    def _around(self, point: np.ndarray, left_out: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return squared distances, and each class's count at them. An event that is left out counts -1."""
        near = (NEAR_TILES * CELLS_A_TILE * self._cell_km) ** 2
        to_tiles = squared_km(self._tiles, point)
        parts = [slice(*self._first_cells[tile : tile + 2]) for tile in np.flatnonzero(to_tiles < near)]
        cells = np.hstack([self._cells[:, :0], *(self._cells[:, part] for part in parts)])
        to_tile, to_cell = (
            squared_km(self._centres(self._points[:, left_out], n), point) for n in (CELLS_A_TILE, 1)
        )
        squares = to_tiles, squared_km(cells, point), np.where(to_tile < near, to_cell, to_tile)
        counts = [self._tile_counts * (to_tiles >= near), *(self._cell_counts[:, part] for part in parts)]
        return np.concatenate(squares), np.hstack([*counts, -self._classes(left_out)])

    def _recent_sums(self, point: np.ndarray, time: float, left_out: list[int]) -> np.ndarray:
        """Return what the events of the days around a time add, since a swarm goes on where it is."""
        middle = self._times.searchsorted(time)
        numbers = self._by_time[max(middle - MOST_RECENT, 0) : middle + MOST_RECENT]
        numbers = numbers[~np.isin(numbers, left_out)]
        days = np.abs(self._history.time[numbers] - time) / SECONDS_PER_DAY
        weights = self._classes(numbers) * RECENT_WEIGHT * np.exp(-days / RECENT_DAYS)
        return _kernels(squared_km(self._points[:, numbers], point), self._width_km) @ weights.T

    def _classes(self, numbers: np.ndarray | list[int]) -> np.ndarray:
        is_explosion = self._history.is_explosion[numbers]
        return np.array([~is_explosion, is_explosion], float)


def best_width_km(history: History) -> float:
    """Return the best width for a sample of events. Each one's own day is left out, because of swarms."""
    points = points_km(history.latitude, history.longitude)
    is_located = ~np.isnan(points[0])
    classes = [np.flatnonzero(is_located & (history.is_explosion == is_blast)) for is_blast in (False, True)]
    if min(map(len, classes)) < 2 * FEW_EVENTS:
        return WIDTHS_KM[0]
    losses = np.zeros(len(WIDTHS_KM))
    for sign, members in zip((1, -1), classes, strict=True):
        tried, sums = members[:: len(members) // 200 + 1], []
        for neighbours in classes:
            others = neighbours[:: len(neighbours) // 4000 + 1]
            squares = squared_km(points[:, None, others], points[:, tried, None])
            same_day = np.abs(history.time[others] - history.time[tried, None]) < SECONDS_PER_DAY
            squares[same_day | (others == tried[:, None])] = np.inf
            densities = np.stack([_kernels(squares, km).sum(-1) for km in WIDTHS_KM], axis=1)
            sums.append(densities * len(neighbours) / len(others))
        sizes = np.array(list(map(len, classes)))
        losses += np.logaddexp(0, sign * _log_odds(np.array(sums), sizes)).mean(axis=1)
    return WIDTHS_KM[losses.argmin()]


def sample_weight(earthquakes: float, explosions: float) -> float:
    """Return the evidence's weight: 0 where a class is missing, a half at ``FEW_EVENTS``, and up to 1."""
    return 1 - 1 / (1 + (min(earthquakes, explosions) / FEW_EVENTS) ** 2)


def _kernels(squares: np.ndarray, width_km: float) -> np.ndarray:
    """Weigh events at two scales, a quarry's and a district's, with the heavy tails of location errors."""
    return np.array([np.square(1 / (1 + squares / km**2)) for km in (width_km, 8 * width_km)])


def _log_odds(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Weight the classes to equal size, so that their shares in the history do not act as a prior."""
    weight = math.sqrt(sizes[0] / sizes[1])
    return SCALE_WEIGHT * np.log((sums[1] * weight + EMPTY_PLACE) / (sums[0] / weight + EMPTY_PLACE)).sum(0)
