"""What the shipped models learn from: simulated and real examples, each with the teachers' opinion of it.

The teachers are asked about a record in noise, on three components of velocity. The network is shown copies
of it through other sensors and filters, cut short or without horizontals, and learns to give the same answer.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from scripts.real_sets import Part, load_parts, stretched
from scripts.teachers import NAMES, Teachers
from seisdisc.methods.examples import (
    NO_RECORD,
    Copy,
    Examples,
    Original,
    copies_of,
    make_examples,
    noisy_originals,
    simulated_originals,
)
from seisdisc.models.autoencoder import EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.scaling import Scaling
from seisdisc.processing.clip import stack_components
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.quality import signal_to_noise
from seisdisc.recipes.registry import make_recipe

RECIPE = make_recipe()
SIMULATED_KM = (1.0, 280.0)
COPIES = 2
"""Of each record that the teachers are asked about."""
NOISY_A_CLASS, NOISY_A_RECORD = 1200, (1, 24)
VERTICAL_SHARE = 0.08
"""Of simulations. They show how the teachers lean on a vertical alone, as most real records are."""
LARGEST_MAGNITUDE = 3.2
FARTHEST_KM = {"hourcade": np.inf, "seisclass": 100.0, "quakexnet": 100.0}
"""The teachers learned from small events, mostly near. On larger ones and on single shots they fail."""
MOST_LOG_ODDS = 8.0
AT_ONCE = 48


@dataclass(frozen=True)
class Material:
    """The features of the ``examples`` are scaled. The real records of the ``parts`` come first, unchanged.

    ``opinions`` is examples by teachers: their log odds without their bias, and NaN where one is no guide.
    """

    examples: Examples
    opinions: np.ndarray
    parts: list[Part]


def simulations(rng: np.random.Generator, count: int, noise: np.ndarray) -> Iterator[Original]:
    originals = simulated_originals(rng, count, RECIPE, noise, SIMULATED_KM)
    some_vertical = (
        o._replace(window=o.window[:1]) if rng.random() < VERTICAL_SHARE else o for o in originals
    )
    return noisy_originals(rng, some_vertical, RECIPE, noise)


def gather(
    rng: np.random.Generator,
    teachers: Teachers,
    noise: np.ndarray,
    scaling: Scaling,
    simulated: int,
    data: Path | None = None,
) -> Material:
    """Return examples from so many simulations, and from the real sets in ``data`` if that is given."""
    parts = load_parts(rng, data) if data else []
    real = [
        original._replace(record=n) for n, original in enumerate(o for part in parts for o in part.originals)
    ]
    # The more often a record will be drawn, the more copies of it there are to draw from.
    counts = [count for part in parts for count in _noisy_counts(part, simulated)]
    varied = (
        stretched(rng, original) for original, count in zip(real, counts, strict=True) for _ in range(count)
    )
    noisy = chain(noisy_originals(rng, varied, RECIPE, noise), simulations(rng, simulated, noise))
    size = len(real) + COPIES * (sum(counts) + simulated)
    # Half precision keeps two hundred thousand examples in little over a gigabyte.
    examples = Examples(np.empty((size, RECIPE.size), np.float16), *np.empty((2, size), int))
    asked, first = [], 0
    for is_copied, batch in chain(_batches(real, False), _batches(noisy, True)):
        if is_copied:
            copies = copies_of(rng, (original for original in batch for _ in range(COPIES)), RECIPE, noise)
        else:
            copies = (Copy(o.window, o.number, o.record, o.distance_km) for o in batch)
        made = make_examples(copies, RECIPE)
        for column, values in zip(examples, made._replace(features=scaling(made.features)), strict=True):
            column[first : first + len(values)] = values
        asked.append(_ask(teachers, batch).repeat(COPIES if is_copied else 1, axis=0))
        first += len(made.classes)
    log_odds, conditions = np.hsplit(np.concatenate(asked), [len(NAMES)])
    return Material(examples, _without_bias(log_odds, conditions, examples), parts)


def _noisy_counts(part: Part, simulated: int) -> np.ndarray:
    classes = np.array([original.number for original in part.originals], int)
    wanted = min(NOISY_A_CLASS, simulated // 10) // (1 if part.name == part.source else 3)
    return np.clip(wanted // np.bincount(classes)[classes], *NOISY_A_RECORD)


def _batches(originals: Iterable[Original], tag: bool) -> Iterator[tuple[bool, list[Original]]]:
    remaining = iter(originals)
    while batch := list(islice(remaining, AT_ONCE)):
        yield tag, batch


def is_ordinary(original: Original) -> bool:
    """Whether this is a record of the kind that the teachers learned from."""
    is_unusual = original.is_single_shot or original.is_overlapped or original.magnitude > LARGEST_MAGNITUDE
    return original.number < OTHER_CLASS and original.is_velocity and not is_unusual


def _ask(teachers: Teachers, batch: list[Original]) -> np.ndarray:
    """Return, for each record, the teachers' log odds and then the conditions that bias them."""
    answers, asked = np.full((len(batch), len(NAMES) + 3), np.nan), [is_ordinary(o) for o in batch]
    if ordinary := [original for original in batch if is_ordinary(original)]:
        windows = stack_components([original.window.astype(np.float32) for original in ordinary], 3)
        log_odds, km = teachers.log_odds(windows, LEAD_SAMPLES), np.array([o.distance_km for o in ordinary])
        log_odds[km[:, None] > [FARTHEST_KM[name] for name in NAMES]] = np.nan
        snr = signal_to_noise(band_power(windows[:, 0], RECIPE)).clip(1, 300)
        is_vertical = np.isnan(windows[:, 1, LEAD_SAMPLES])
        answers[asked] = np.column_stack(
            [log_odds, np.log(snr), np.log(np.nan_to_num(km, nan=30).clip(1)), is_vertical]
        )
    return answers


def _without_bias(log_odds: np.ndarray, conditions: np.ndarray, examples: Examples) -> np.ndarray:
    """Take off how each teacher leans, by itself and with noise, distance and missing horizontals.

    The lean is fitted on the simulations, where none of these has anything to do with the class.
    """
    terms = np.column_stack([np.ones(len(conditions)), conditions, examples.classes == EXPLOSION_CLASS])
    for opinion in log_odds.T:
        fitted = ~np.isnan(opinion) & (examples.record == NO_RECORD) & (examples.classes < OTHER_CLASS)
        centre = np.median(opinion[fitted])
        clipped = opinion[fitted].clip(centre - MOST_LOG_ODDS, centre + MOST_LOG_ODDS)
        factors = np.linalg.lstsq(terms[fitted], clipped)[0]
        opinion -= terms[:, :-1] @ factors[:-1] + factors[-1] / 2
    return log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
