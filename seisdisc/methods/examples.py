"""Feature vectors to learn from: real records, their augmented copies, and simulations."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import NamedTuple

import numpy as np

from seisdisc.methods.augmentation import augment
from seisdisc.methods.dataset import RECORDS_AT_ONCE, Dataset
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.processing.clip import stack_components
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.recipe import Recipe
from seisdisc.simulation.records import EVENT_KINDS, FARTHEST_KM, simulate_record
from seisdisc.simulation.synthesis import log_uniform, scatter

SIMULATED_SHARES = {
    "earthquake": 0.38,
    "explosion": 0.38,
    "emergent": 0.075,
    "distant": 0.07,
    "beyond": 0.045,
    "glitch": 0.02,
    "noise": 0.03,
}
"""``beyond`` is an earthquake or explosion so far away that its S comes after the window."""
SIMULATED_CLASSES = {"earthquake": EARTHQUAKE_CLASS, "explosion": EXPLOSION_CLASS}
WITH_HORIZONTALS_SHARE = 0.55
LARGE, LARGE_SHARE = (3.5, 7.8), 0.1
"""More earthquakes of these magnitudes: they are far more common than such explosions."""
NO_RECORD = -1
NEAREST_KM = 1.0
S_LAG_KM_PER_S = 8.3
"""The distance for each second between P and S."""


class Copy(NamedTuple):
    """A window, as components by samples. ``record`` indexes the real record behind it, if there is one."""

    window: np.ndarray
    number: int
    """Of its class."""
    record: int
    distance_km: float
    shown_km: float
    """The distance that the network is told: often NaN, and at times wrong."""


class Examples(NamedTuple):
    """``record`` indexes the real record behind each example, so that a copy stays in its fold."""

    features: np.ndarray
    classes: np.ndarray
    record: np.ndarray


def make_examples(copies: Iterable[Copy], recipe: Recipe, *first: Examples) -> Examples:
    """Return the examples ``first`` and then the copies, whose features a second thread works out."""

    def measure(batch: list[Copy]) -> Examples:
        windows, classes, record, _, shown_km = zip(*batch, strict=True)
        features = recipe.station_features(stack_components(windows), np.array(shown_km))
        return Examples(features, np.array(classes), np.array(record))

    remaining, parts = iter(copies), list[Future[Examples]]()
    with ThreadPoolExecutor(1) as thread:
        while batch := list(islice(remaining, RECORDS_AT_ONCE)):
            wait(parts[-1:])  # so that few windows are held
            parts.append(thread.submit(measure, batch))
    return Examples(*map(np.concatenate, zip(*first, *(part.result() for part in parts), strict=True)))


def real_copies(
    rng: np.random.Generator, dataset: Dataset, counts: np.ndarray, noise: np.ndarray
) -> Iterator[Copy]:
    """Yield ``counts[i]`` augmented copies of each record."""
    classes, known_km = dataset.classes, dataset.distance_km
    for record in np.repeat(np.arange(len(counts)), counts).tolist():
        # Each copy has its own generator, so that one record's samples change no other's copies.
        own, km = np.random.default_rng(rng.integers(2**63)), known_km[record]
        window = dataset.components(record)[: 3 if own.random() < WITH_HORIZONTALS_SHARE else 1]
        window = augment(own, window, dataset.recipe, noise, km / S_LAG_KM_PER_S)
        yield Copy(window, classes[record], record, km, _shown_km(own, km))


def simulated_copies(
    rng: np.random.Generator, count: int, recipe: Recipe, noise: np.ndarray, distance_km: tuple[float, float]
) -> Iterator[Copy]:
    """Yield ``count`` simulated records of every kind."""
    rate_hz = recipe.rate_hz
    nearest_km, farthest_km = np.clip(distance_km, NEAREST_KM, FARTHEST_KM).tolist()
    beyond_km = 1.2 * S_LAG_KM_PER_S * (recipe.cut_samples - LEAD_SAMPLES) / rate_hz
    for kind in rng.choice(list(SIMULATED_SHARES), count, p=list(SIMULATED_SHARES.values())).tolist():
        number, limits_km = SIMULATED_CLASSES.get(kind, OTHER_CLASS), (nearest_km, farthest_km)
        horizontals = recipe.components > 1 and rng.random() < WITH_HORIZONTALS_SHARE
        if kind == "beyond":
            is_possible = farthest_km < beyond_km < FARTHEST_KM
            kind = rng.choice(EVENT_KINDS) if is_possible else "distant"
            limits_km = (beyond_km, FARTHEST_KM) if is_possible else limits_km
        if kind == "noise":
            window, km, s_lag_s = noise[rng.integers(len(noise), size=1 + 2 * horizontals)], np.nan, np.nan
            window = window / np.ptp(window, axis=1, keepdims=True)
        else:
            times_s = recipe.cut_samples / rate_hz, LEAD_SAMPLES / rate_hz
            sizes = LARGE if number == EARTHQUAKE_CLASS and rng.random() < LARGE_SHARE else None
            record = simulate_record(
                rng, kind, rate_hz, *times_s, limits_km, horizontals=horizontals, magnitudes=sizes
            )
            window = np.vstack([record.samples, record.horizontals])
            km, s_lag_s = record.distance_km, record.s_minus_p_s
        # What is neither class gets a distance too, or else having one would rule it out.
        told_km = log_uniform(rng, nearest_km, farthest_km) if number == OTHER_CLASS else km
        window = augment(rng, window, recipe, noise, s_lag_s)
        yield Copy(window, number, NO_RECORD, km, _shown_km(rng, told_km))


def _shown_km(rng: np.random.Generator, distance_km: float) -> float:
    return np.nan if rng.random() < 0.5 else distance_km * scatter(rng, 0.4 if rng.random() < 0.1 else 0.04)
