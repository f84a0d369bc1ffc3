"""What a model has learned from, and how far fine-tuning may move it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu

from seisdisc.association.headers import placeholders
from seisdisc.core.errors import InputError
from seisdisc.core.record import SECONDS_PER_DAY, is_continuous
from seisdisc.methods.calibration import balanced_weights, between
from seisdisc.methods.dataset import Dataset
from seisdisc.models.autoencoder import EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Model
from seisdisc.recipes.phases import REGIONAL_KM

TIME_STEP_S = 10
FIRST_TIME_KEY = 2**40  # Keys of times lie far above those of samples.
SURE_AUC = 0.8
START_IS_WORTH_EVENTS = 20
SIGNIFICANCE = 0.025


def with_fingerprints(model: Model, *datasets: Dataset) -> Model:
    """Record in the model that it learned from these records too. Names and file formats play no part."""
    keys = [key for dataset in datasets for prints in _fingerprints(dataset) for key in prints]
    return replace(model, learned_from=np.union1d(model.learned_from, np.array(keys, np.int64)))


def is_seen(model: Model, dataset: Dataset) -> np.ndarray:
    """Mark the records of events that share samples or a time with those that the model learned from."""
    known = {key for part in (model, model.regional) if part for key in part.learned_from.tolist()}
    known |= {key + step for key in known if key > FIRST_TIME_KEY // 2 for step in (-1, 1)}
    matched = np.array([not known.isdisjoint(keys) for keys in _fingerprints(dataset)], bool)
    return np.isin(dataset.blocks, dataset.blocks[matched])


def seen_notes(model: Model, seen: int) -> list[str]:
    if not len(model.learned_from) and {"training_events", "trained_on"} & model.card.keys():
        return [
            f"{model.name} does not record its training events. If any are here, its scores are too good."
        ]
    return [f"Events left out of the scores, since {model.name} was trained on them: {seen}."] if seen else []


def without_regional(dataset: Dataset, start: Model | None) -> tuple[Dataset, list[str]]:
    """Adapting keeps a model's regional part as it is, so the records for that part are left out."""
    far = np.array([(row.distance_km or 0) >= REGIONAL_KM[0] for row in dataset.rows], bool)
    if not (start and start.regional and far.any()):
        return dataset, []
    note = (
        f"Records left out, since the model for {REGIONAL_KM[0]:g} km and more is not adapted: {far.sum()}."
    )
    if far.all():
        raise InputError(f"{note} To train on these, leave out --from and give a lower --rate.")
    return dataset.take(~far), [note]


def _fingerprints(dataset: Dataset) -> Iterator[list[int]]:
    """Yield each record's keys: a checksum of its samples, and its origin and onset if its date is real."""
    starts = (
        (o.header.span[0], o.header, o.event.id) for o in dataset.outcomes if o.header and o.header.span
    )
    false_starts = placeholders(starts)
    for row, header in zip(dataset.rows, (outcome.header for outcome in dataset.outcomes), strict=True):
        if header is None:
            yield []
            continue
        is_long, start = is_continuous(header.span), header.first_sample
        is_dated = header.span and start not in false_starts and (is_long or start % SECONDS_PER_DAY)
        times = (row.origin, row.onset_time) if is_dated else ()
        keys = [FIRST_TIME_KEY + int(time // TIME_STEP_S) for time in times if time is not None]
        # A long file holds other events too, so its checksum does not stand for this one.
        yield keys if is_long and keys else [*keys, header.checksum]


def supported_share(dataset: Dataset, before: np.ndarray, after: np.ndarray | None) -> float:
    """Return how far a model may move, from 0 to 1, towards its fine-tuned version.

    ``before`` and ``after`` are log odds from networks that never saw these records; NaN marks those to
    ignore. Where the start already ranks the events well, fine-tuning only refines it. To overrule the start
    takes many events and proven skill, since a few unusual events would undo what holds everywhere else.
    """
    used = ~np.isnan(before) & (dataset.classes != OTHER_CLASS)
    _, first, event_of = np.unique(dataset.events[used], return_index=True, return_inverse=True)
    is_explosion = dataset.classes[used][first] == EXPLOSION_CLASS
    fewest = int(min(is_explosion.sum(), (~is_explosion).sum()))
    if not fewest:
        return 0.0

    def by_event(log_odds: np.ndarray) -> np.ndarray:
        return np.bincount(event_of, log_odds[used]) / np.bincount(event_of)

    def ranking(log_odds: np.ndarray) -> tuple[float, float]:
        """Return the AUC, and the chance of so high a one without any skill."""
        pairs, chance = mannwhitneyu(log_odds[is_explosion], log_odds[~is_explosion], alternative="greater")
        return pairs / is_explosion.sum() / (~is_explosion).sum(), chance

    old = by_event(before)
    share = float(np.clip((ranking(old)[0] - 0.5) / (SURE_AUC - 0.5) * fewest / (fewest + 2), 0, 1))
    if after is None:
        return share
    new = by_event(after)
    if ranking(new)[1] < SIGNIFICANCE:
        share += (1 - share) * fewest**2 / (fewest**2 + START_IS_WORTH_EVENTS**2)
    against = np.where(is_explosion, -1, 1)
    weights = balanced_weights(is_explosion.astype(int), np.arange(len(old))) / 2
    for tried in share * np.array([1, 0.5, 0.25]):
        harm = np.logaddexp(0, against * (old + tried * (new - old))) - np.logaddexp(0, against * old)
        if weights @ harm <= np.linalg.norm(weights * (harm - weights @ harm)):  # within its standard error
            return float(tried)
    return 0.0


def part_way(start: Model, tuned: Model, share: float) -> Model:
    """Return the model that lies this share of the way from ``start`` to ``tuned``."""
    if not share:
        return replace(start, name=tuned.name)
    old, weights = start.network.weights, dict(tuned.network.weights)
    for name, new in weights.items():
        weights[name] = (new - (1 - share) * (new - old.get(name, 0))).astype(new.dtype)
    calibration = between(start.calibration, tuned.calibration, share)
    return replace(tuned, network=replace(tuned.network, weights=weights), calibration=calibration)
