"""The default method: an ensemble of convolutional target-shifted autoencoders.

It starts from a network that has seen simulations, and is fine-tuned on real records. Each member leaves
out one fold of the events, so one pass gives both the model and the held-out evidence that calibrates it.
"""

from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np

from seisdisc.methods.augmentation import simulated_noise
from seisdisc.methods.calibration import (
    assign_folds,
    balanced_weights,
    between,
    calibrate_out_of_fold,
    independent_events,
    midway_calibration,
)
from seisdisc.methods.dataset import distance_range_km, in_batches
from seisdisc.methods.descent import (
    SHARPNESS,
    OnStep,
    Schedule,
    gradient_descent,
    initial_weights,
    members_of,
    some_members,
)
from seisdisc.methods.estimator import Estimator
from seisdisc.methods.examples import (
    NO_RECORD,
    Examples,
    copies_of,
    make_examples,
    noisy_originals,
    real_originals,
    simulated_originals,
    target_shares,
)
from seisdisc.methods.learners import INNER_FOLDS, SAMPLERS, Learner, Trained, record_weights
from seisdisc.models.autoencoder import (
    EARTHQUAKE_CLASS,
    EXPLOSION_CLASS,
    OTHER_CLASS,
    target_errors,
    target_signs,
)
from seisdisc.models.model import Calibration, Model, Network
from seisdisc.models.scaling import fit_scaling
from seisdisc.models.storage import load_model
from seisdisc.recipes.recipe import Recipe

FIRST_LAYERS = ("time0", "frequency0")
UNTESTED = Calibration(SHARPNESS / 2, 0.0, novelty_limit=0.0, full_vote=0.5)
"""Half the slope that holds on simulations, since real records are less tidy."""
FROM_NOTHING = Schedule()
MEMBERS = 5
NO_FOLD = -1
COPIES_A_CLASS = 2000
COPIES_A_RECORD = (1, 24)
SIMULATIONS = 500
PRETRAINING_SIMULATIONS = 4000
START_IS_WORTH_EVENTS = 10
"""Until the rarer class has this many events, the start's calibration counts for more than theirs."""


@dataclass(eq=False, repr=False)
class Ensemble(Estimator):
    """Dense networks from random weights. ``sample_weight`` says how often each example is drawn."""

    schedule: Schedule = FROM_NOTHING
    random_state: int = 0

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        start, shares = initial_weights(rng, MEMBERS, (), scaled.shape[1]), target_shares(classes, 3)
        trained = gradient_descent(rng, start, scaled, shares[None], weights, self.schedule)
        self.network_ = Network("ensemble", trained)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        return -target_errors(self.network_.weights, scaled)

    def _evidence(self, scaled: np.ndarray) -> np.ndarray:
        return self.network_.read(scaled)[0]


class EnsembleLearner(Learner):
    """Augments and simulates once for all folds. Nothing so prepared passes from one record to another."""

    learns_other = True

    def __post_init__(self) -> None:
        super().__post_init__()
        rng, data = np.random.default_rng(self.seed), self.dataset
        noise, distance_km = simulated_noise(rng, data.recipe), distance_range_km(data.rows, data.recipe)
        start = self.start or starting_model(data.recipe, distance_km, self.seed)
        # A rare class's records are drawn more often, so they need more copies not to be learned by heart.
        copies = np.clip(COPIES_A_CLASS // np.bincount(data.classes)[data.classes], *COPIES_A_RECORD)
        real = chain.from_iterable(map(repeat, real_originals(data), copies))
        clean = chain(real, simulated_originals(rng, SIMULATIONS, data.recipe, noise, distance_km))
        drawn = copies_of(rng, noisy_originals(rng, clean, data.recipe, noise), data.recipe, noise)
        originals = Examples(self.inputs, data.classes, np.arange(len(copies)))
        examples = make_examples(drawn, data.recipe, originals)
        self._start, self._examples = start, examples._replace(features=start.scaling(examples.features))

    def predict_classes(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        model = self.fit(train).model
        log_odds, novelty = model.assess(self.inputs[test])
        nearer = np.where(log_odds >= 0, EXPLOSION_CLASS, EARTHQUAKE_CLASS)
        return np.where(novelty > model.calibration.novelty_limit, OTHER_CLASS, nearer)

    def _fit(self, chosen: np.ndarray, on_step: OnStep | None) -> Trained:
        start, examples, data = self._start, self._examples, self.dataset
        weights, folds = np.zeros(len(data.rows)), np.full(len(data.rows), NO_FOLD)
        weights[chosen] = balanced_weights(data.classes[chosen], data.events[chosen])
        if self.setup.balancing in SAMPLERS:
            two = chosen[data.classes[chosen] != OTHER_CLASS]
            drawn = record_weights(self.setup.balancing, data.classes[two], data.events[two], self.seed)
            weights[two] = 2 * drawn / drawn.sum()
            chosen = chosen[weights[chosen] > 0]
        classes, events, blocks = data.classes[chosen], data.events[chosen], data.blocks[chosen]
        fewest, members = min(independent_events(classes, blocks).values()), members_of(start.network.weights)
        if has_folds := fewest >= INNER_FOLDS and members > 1:  # Each member leaves one fold out.
            folds[chosen] = assign_folds(classes, blocks, min(fewest, members), self.seed)
        # A direct path from the features to the code, zero at first, learns what holds only in one region.
        units = start.network.weights["code.bias"].shape[-1]
        direct = np.zeros((members, examples.features.shape[1], units), np.float32)
        first = {"dense.weight": direct, **start.network.weights}
        schedule, rng = schedule_for(len(chosen), fewest), np.random.default_rng(self.seed)
        chances, counted = draw_chances(examples, weights, folds, members, schedule)
        shares = counted[..., None] * target_shares(examples.classes, len(target_signs(first)))
        tuned = gradient_descent(rng, first, examples.features, shares, chances, schedule, on_step)
        network = Network(start.network.kind, tuned)

        # A few events place a threshold badly, so they move the start's calibration only part of the way.
        old, share = start.calibration, fewest**2 / (fewest**2 + START_IS_WORTH_EVENTS**2)

        def moved(new: Calibration) -> Calibration:
            # Beside a fitted intercept, log odds near zero no longer mark a record that says nothing.
            return between(old, replace(old, slope=new.slope, intercept=new.intercept, full_vote=0.0), share)

        scaled, two, held_out = examples.features[chosen], classes != OTHER_CLASS, None
        if not has_folds:
            evidence = read_in_batches(network, scaled)[0]
            calibration = moved(midway_calibration(evidence[two], classes[two] == EXPLOSION_CLASS))
        else:
            held_out = np.full((2, len(data.rows)), np.nan)
            evidence, held_out[1, chosen] = held_out_readings(network, scaled, folds[chosen])
            calibration, held_out[0, chosen] = calibrate_out_of_fold(
                evidence, classes, events, folds[chosen], moved
            )
        return Trained(replace(start, network=network, calibration=calibration, name="unsaved"), held_out)


def schedule_for(records: int, rarer_events: int) -> Schedule:
    """The more records, the further the network may move. More steps would learn the rarer class by heart."""
    size = float(np.clip(np.log10(records / 100) / 1.5, 0, 1))
    return Schedule(
        steps=min(70 + 2 * rarer_events, 500),
        batch=48,
        learning_rate=5e-4 * 9**size,
        input_noise=0.05,
        without_time=0.25 - 0.25 * size,
        foreign_spectrum=0.65 * size,
        original=0.15 + 0.6 * size,
        fixed=FIRST_LAYERS,
    )


def draw_chances(
    examples: Examples, weights: np.ndarray, folds: np.ndarray, members: int, schedule: Schedule
) -> tuple[np.ndarray, np.ndarray]:
    """Return how often to draw each example, and members by examples: how much it counts for each member.

    The real records themselves are the first examples, and ``weights`` and ``folds`` describe those.
    """
    real = examples.record != NO_RECORD
    record = examples.record[real]
    classes, is_original = examples.classes[record], np.arange(len(record)) < len(weights)
    copies = np.bincount(record)[record] - 1
    chance = weights[record] * np.where(is_original, schedule.original, (1 - schedule.original) / copies)
    chances = np.full(len(real), schedule.simulated / np.count_nonzero(~real))
    chances[real] = (1 - schedule.simulated) * chance / chance.sum()
    counted = np.ones((members, len(real)), np.float32)
    for member, fold in enumerate(_fold_left_out(members, folds)):
        kept = folds[record] != fold
        # Leaving out a fold must not tip the balance of the classes.
        factors = np.bincount(classes, chance) / np.bincount(classes, chance * kept).clip(1e-12)
        counted[member, real] = kept * factors[classes]
    return chances, counted


def held_out_readings(network: Network, scaled: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Evidence and novelty of each record, from the members that left its fold out."""
    readings, left_out = np.zeros((2, len(scaled))), _fold_left_out(members_of(network.weights), folds)
    for fold in np.unique(folds):
        members = some_members(network.weights, left_out == fold)
        readings[:, folds == fold] = read_in_batches(Network(network.kind, members), scaled[folds == fold])
    return readings


def read_in_batches(network: Network, scaled: np.ndarray) -> np.ndarray:
    return np.hstack([network.read(batch) for batch in in_batches(scaled)])


def _fold_left_out(members: int, folds: np.ndarray) -> np.ndarray:
    return np.arange(members) % max(folds.max() + 1, 1)


def starting_model(recipe: Recipe, distance_km: tuple[float, float], seed: int) -> Model:
    """The shipped start where it fits the recipe; else a smaller one, simulated and trained now."""
    shipped = load_model("simulated")
    if shipped.recipe == recipe:
        return shipped
    rng = np.random.default_rng(seed)
    noise = simulated_noise(rng, recipe)
    originals = simulated_originals(rng, PRETRAINING_SIMULATIONS, recipe, noise, distance_km)
    noisy = noisy_originals(rng, originals, recipe, noise)
    examples = make_examples(copies_of(rng, noisy, recipe, noise), recipe)
    scaling = fit_scaling(examples.features, keep_all=bool(recipe.grids))
    start = initial_weights(rng, MEMBERS, recipe.grids, len(scaling.kept))
    shares, evenly = target_shares(examples.classes, len(target_signs(start))), np.ones(len(examples.classes))
    weights = gradient_descent(rng, start, scaling(examples.features), shares[None], evenly, FROM_NOTHING)
    return Model("target-shifted", recipe, scaling, Network("ensemble", weights), UNTESTED)
