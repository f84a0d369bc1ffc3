"""Feature vectors to learn from: real records, their augmented copies, and simulations."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from seisdisc.methods.augmentation import augment, in_noise
from seisdisc.methods.dataset import RECORDS_AT_ONCE, Dataset
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.processing.clip import stack_components
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.phases import ends_before_s
from seisdisc.recipes.recipe import Recipe
from seisdisc.simulation.disturbances import simulate_disturbance
from seisdisc.simulation.records import EVENT_KINDS, FARTHEST_KM, simulate_record
from seisdisc.simulation.synthesis import log_uniform, scatter

NOISE, LANDSLIDE, DISTANT = range(OTHER_CLASS + 1, OTHER_CLASS + 4)
"""The numbers of examples that are neither class, and whose kind is known."""
SIMULATED = {
    "earthquake": (0.375, EARTHQUAKE_CLASS),
    "explosion": (0.375, EXPLOSION_CLASS),
    "emergent": (0.07, LANDSLIDE),
    "distant": (0.055, DISTANT),
    "beyond": (0.035, DISTANT),
    "glitch": (0.01, NOISE),
    "disturbance": (0.025, NOISE),
    "noise": (0.055, NOISE),
}
"""Each kind's share and number. ``beyond`` is an event so far away that its S comes after the window."""
OVERLAPPED_SHARES = {EARTHQUAKE_CLASS: 0.14, EXPLOSION_CLASS: 0.02}
"""Aftershocks come seconds apart, and blasts seldom do."""
WITH_HORIZONTALS_SHARE = 0.55
LARGE, LARGE_SHARE = (3.5, 7.8), 0.1
"""More earthquakes of these magnitudes: they are far more common than such explosions."""
NO_RECORD = -1
NEAREST_KM = 1.0
S_LAG_KM_PER_S = 8.3
"""The distance for each second between P and S."""


class Original(NamedTuple):
    """A window to make copies of, as components by samples. ``record`` is its index, if it is real."""

    window: np.ndarray
    number: int
    """The number of its class, or of its kind if it is neither."""
    record: int = NO_RECORD
    distance_km: float = np.nan
    s_lag_s: float = np.nan
    magnitude: float = np.nan
    is_single_shot: bool = False
    is_overlapped: bool = False
    is_velocity: bool = True


class Copy(NamedTuple):
    window: np.ndarray
    number: int
    record: int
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
        windows, classes, record, shown_km = zip(*batch, strict=True)
        features = recipe.station_features(stack_components(windows), np.array(shown_km))
        return Examples(features, np.array(classes), np.array(record))

    remaining, parts = iter(copies), list[Future[Examples]]()
    with ThreadPoolExecutor(1) as thread:
        while batch := list(islice(remaining, RECORDS_AT_ONCE)):
            wait(parts[-1:])  # so that few windows are held
            parts.append(thread.submit(measure, batch))
    return Examples(*map(np.concatenate, zip(*first, *(part.result() for part in parts), strict=True)))


def real_originals(dataset: Dataset) -> Iterator[Original]:
    for record, (number, km) in enumerate(zip(dataset.classes.tolist(), dataset.distance_km, strict=True)):
        yield Original(dataset.components(record), number, record, km, km / S_LAG_KM_PER_S)


def simulated_originals(
    rng: np.random.Generator, count: int, recipe: Recipe, noise: np.ndarray, distance_km: tuple[float, float]
) -> Iterator[Original]:
    """Yield ``count`` simulated records of every kind, as a broadband sensor gives them without noise."""
    rate_hz = recipe.rate_hz
    nearest_km, farthest_km = np.clip(distance_km, NEAREST_KM, FARTHEST_KM).tolist()
    beyond_km = 1.2 * S_LAG_KM_PER_S * (recipe.cut_samples - LEAD_SAMPLES) / rate_hz
    times_s = recipe.cut_samples / rate_hz, LEAD_SAMPLES / rate_hz
    simulate = partial(simulate_record, horizontals=recipe.components > 1, sensor="broadband")
    for kind in rng.choice(list(SIMULATED), count, p=[share for share, _ in SIMULATED.values()]).tolist():
        number, limits_km = SIMULATED[kind][1], (nearest_km, farthest_km)
        if kind == "beyond":
            is_possible = farthest_km < beyond_km < FARTHEST_KM
            kind = rng.choice(EVENT_KINDS) if is_possible else "distant"
            limits_km = (beyond_km, FARTHEST_KM) if is_possible else limits_km
        # What is neither class gets a distance too, or else having one would rule it out.
        km = log_uniform(rng, nearest_km, farthest_km)
        if kind in ("noise", "disturbance"):
            window = _noise_window(rng, noise, recipe) if kind == "noise" else _disturbance(rng, recipe)
            yield Original(window, number, distance_km=km)
            continue
        sizes = LARGE if number == EARTHQUAKE_CLASS and rng.random() < LARGE_SHARE else None
        record = simulate(rng, kind, rate_hz, *times_s, limits_km, magnitudes=sizes)
        window = np.vstack([record.samples, record.horizontals])
        km = km if number > OTHER_CLASS else record.distance_km
        is_single_shot = number == EXPLOSION_CLASS and not record.is_ripple_fired
        yield Original(window, number, NO_RECORD, km, record.s_minus_p_s, record.magnitude, is_single_shot)


def _disturbance(rng: np.random.Generator, recipe: Recipe) -> np.ndarray:
    """Return a thump, a vehicle or the like, with the onset where it first stands out."""
    motion = simulate_disturbance(rng, recipe.rate_hz)[: recipe.components]
    onset = int(np.argmax(np.abs(motion[0]) > log_uniform(rng, 0.05, 0.5)))
    return np.pad(motion, ((0, 0), (LEAD_SAMPLES, recipe.cut_samples)))[:, onset : onset + recipe.cut_samples]


def _noise_window(rng: np.random.Generator, noise: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Half of the windows have their loudest burst at the onset, where a picker would put it."""
    steps = np.diff(noise[rng.integers(len(noise), size=recipe.components)], prepend=np.nan)
    steps[:, 0] = steps[:, 1]
    if rng.random() < 0.5:
        steps = np.roll(steps, LEAD_SAMPLES + int(rng.integers(100)) - int(np.abs(steps[0]).argmax()), axis=1)
    return (steps / steps.std(axis=1, keepdims=True)).cumsum(axis=1)


def noisy_originals(
    rng: np.random.Generator, originals: Iterable[Original], recipe: Recipe, noise: np.ndarray
) -> Iterator[Original]:
    """Yield each original with more noise, and at times among other events."""
    for original in originals:
        # Each has its own generator, so that its samples change no other's copies.
        draws = np.random.default_rng(rng.integers(2**63))
        is_overlapped = draws.random() < OVERLAPPED_SHARES.get(original.number, 0)
        window = _overlapped(draws, original.window) if is_overlapped else original.window
        yield original._replace(window=in_noise(draws, window, recipe, noise), is_overlapped=is_overlapped)


def copies_of(
    rng: np.random.Generator, originals: Iterable[Original], recipe: Recipe, noise: np.ndarray
) -> Iterator[Copy]:
    """Yield each original as another station might have recorded it."""
    for original in originals:
        draws, number = np.random.default_rng(rng.integers(2**63)), original.number
        window = original.window[: 3 if draws.random() < WITH_HORIZONTALS_SHARE else 1]
        window = augment(draws, window, recipe, noise, original.s_lag_s)
        held_s = (np.flatnonzero(~np.isnan(window[0]))[-1] - LEAD_SAMPLES) / recipe.rate_hz
        if number < OTHER_CLASS and ends_before_s(held_s, original.s_lag_s):
            number = DISTANT
        yield Copy(window, number, original.record, _shown_km(draws, original.distance_km))


def _overlapped(rng: np.random.Generator, window: np.ndarray) -> np.ndarray:
    """Add more events from the same place, before or after this one."""
    steps, length = np.nan_to_num(np.diff(window, prepend=window[:, :1])), window.shape[1]
    padded, total = np.pad(steps, ((0, 0), (length, length))), steps.copy()
    for _ in range(rng.geometric(0.55)):
        lag = int(rng.choice([-1, 1]) * rng.uniform(0.06, 0.7) * length)
        total += rng.choice([-1, 1]) * log_uniform(rng, 0.1, 4) * padded[:, length - lag : 2 * length - lag]
    return np.where(np.isnan(window), np.nan, total.cumsum(axis=1))


def target_shares(classes: np.ndarray, targets: int) -> np.ndarray:
    """Return each example's share of each of a network's three or five targets."""
    if targets == OTHER_CLASS + 1:
        return np.eye(targets, dtype=np.float32)[np.minimum(classes, OTHER_CLASS)]
    of_unknown_kind = [0, 0, 1 / 3, 1 / 3, 1 / 3]
    return np.insert(np.eye(targets, dtype=np.float32), OTHER_CLASS, of_unknown_kind, axis=0)[classes]


def _shown_km(rng: np.random.Generator, distance_km: float) -> float:
    return np.nan if rng.random() < 0.5 else distance_km * scatter(rng, 0.4 if rng.random() < 0.1 else 0.04)
