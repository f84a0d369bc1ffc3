"""The default method: an ensemble of convolutional target-shifted autoencoders.

It starts from a network that has seen simulations, and is fine-tuned on real records. Each member leaves
out one fold of the events, so one pass gives both the model and the held-out evidence that calibrates it.
"""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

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
from seisdisc.methods.estimator import Estimator
from seisdisc.methods.examples import NO_RECORD, Examples, make_examples, real_copies, simulated_copies
from seisdisc.methods.learners import INNER_FOLDS, SAMPLERS, Learner, OnStep, Trained, record_weights
from seisdisc.models.autoencoder import (
    BRANCHES,
    EARTHQUAKE_CLASS,
    EXPLOSION_CLASS,
    OTHER_CLASS,
    reconstruct,
    target_errors,
    target_signs,
)
from seisdisc.models.dense import Weights
from seisdisc.models.model import Calibration, Model, Network
from seisdisc.models.scaling import fit_scaling
from seisdisc.models.storage import load_model
from seisdisc.recipes.recipe import Recipe

LAYERS = {
    "time": ((2, 2, 32), (2, 2, 32), (1, 3, 32)),
    "frequency": ((2, 3, 24), (2, 3, 32), (2, 2, 32)),
}
"""For each convolution: its stride, its taps (each as wide as the stride), and its channels."""
FIRST_LAYERS = ("time.position", "time0", "frequency.position", "frequency0")
CODE_UNITS = 32
SHARPNESS = 2.0
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}
MEMBERS = 5
NO_FOLD = -1
COPIES_A_CLASS = 2000
COPIES_A_RECORD = (1, 24)
SIMULATIONS = 500
PRETRAINING_SIMULATIONS = 4000
START_IS_WORTH_EVENTS = 10
"""Until the rarer class has this many events, the start's calibration counts for more than theirs."""


@dataclass(frozen=True)
class Schedule:
    """Of each batch, the share ``without_time`` has its envelopes muted.

    The share ``foreign_spectrum`` gets another example's fine spectrum, or else a network would learn the
    scallops of a region's few quarries by heart. The share ``simulated`` keeps what real events may not
    show: other distances and sites, and what is neither class.
    ``original`` is the share of a record's draws that show it unchanged, however many copies it has, so that
    being unchanged says nothing of the class. Weights whose names start as in ``fixed`` are not trained.
    """

    steps: int = 500
    batch: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    input_noise: float = 0.02
    without_time: float = 0.25
    foreign_spectrum: float = 0.0
    simulated: float = 0.3
    original: float = 0.15
    fixed: tuple[str, ...] = ()


@dataclass(eq=False, repr=False)
class Ensemble(Estimator):
    """Goes on from the weights ``start``, or from a random dense network.

    ``sample_weight`` says how often each example is drawn, and may have a row for each member.
    ``targets`` may give each example a share of every class's target, in place of its own class's alone.
    """

    start: Weights | None = None
    schedule: Schedule = Schedule()
    random_state: int | np.random.Generator = 0
    on_step: OnStep | None = None
    targets: np.ndarray | None = None

    def _fit(self, scaled: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        start = self.start or initial_weights(rng, MEMBERS, (), scaled.shape[1])
        chances = np.broadcast_to(weights, (members_of(start), len(classes)))
        targets = classes if self.targets is None else self.targets
        trained = gradient_descent(rng, start, scaled, targets, chances, self.schedule, self.on_step)
        self.network_ = Network("ensemble", trained)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        output = reconstruct(self.network_.weights, scaled[None], 1).mean(axis=0)
        return -target_errors(output, scaled, target_signs(scaled.shape[1]))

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
        simulated = simulated_copies(rng, SIMULATIONS, data.recipe, noise, distance_km)
        drawn = chain(real_copies(rng, data, copies, noise), simulated)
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
        direct = np.zeros((members, examples.features.shape[1], CODE_UNITS), np.float32)
        schedule = schedule_for(len(chosen), fewest)
        estimator = Ensemble({"dense.weight": direct, **start.network.weights}, schedule, self.seed, on_step)
        network = replace(fine_tune(estimator, examples, weights, folds), kind=start.network.kind)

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


def fine_tune(estimator: Ensemble, scaled: Examples, weights: np.ndarray, folds: np.ndarray) -> Network:
    """Fit to scaled examples, the real records' originals first. ``weights`` and ``folds`` describe those."""
    assert estimator.start
    real, schedule = scaled.record != NO_RECORD, estimator.schedule
    record, classes = scaled.record[real], scaled.classes[real]
    is_original, copies = np.arange(len(record)) < len(weights), np.bincount(record)[record] - 1
    chance = weights[record] * np.where(is_original, schedule.original, (1 - schedule.original) / copies)
    chances = np.full((members_of(estimator.start), len(real)), schedule.simulated / np.count_nonzero(~real))
    for member, fold in enumerate(_fold_left_out(estimator.start, folds)):
        own = chance * (folds[record] != fold)
        # Leaving out a fold must not tip the balance of the classes.
        own *= (np.bincount(classes, chance) / np.bincount(classes, own).clip(1e-12))[classes]
        chances[member, real] = (1 - schedule.simulated) * own / own.sum()
    return estimator.fit(scaled.features, scaled.classes, chances).network_


def held_out_readings(network: Network, scaled: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Evidence and novelty of each record, from the members that left its fold out."""
    readings, left_out = np.zeros((2, len(scaled))), _fold_left_out(network.weights, folds)
    for fold in np.unique(folds):
        members = {name: weight[left_out == fold] for name, weight in network.weights.items()}
        readings[:, folds == fold] = read_in_batches(Network(network.kind, members), scaled[folds == fold])
    return readings


def read_in_batches(network: Network, scaled: np.ndarray) -> np.ndarray:
    return np.hstack([network.read(batch) for batch in in_batches(scaled)])


def members_of(weights: Weights) -> int:
    return len(weights["output.bias"])


def _fold_left_out(weights: Weights, folds: np.ndarray) -> np.ndarray:
    return np.arange(members_of(weights)) % max(folds.max() + 1, 1)


def starting_model(recipe: Recipe, distance_km: tuple[float, float], seed: int) -> Model:
    """The shipped start where it fits the recipe; else a smaller one, simulated and trained now."""
    shipped = load_model("simulated")
    if shipped.recipe == recipe:
        return shipped
    rng = np.random.default_rng(seed)
    copies = simulated_copies(rng, PRETRAINING_SIMULATIONS, recipe, simulated_noise(rng, recipe), distance_km)
    return pretrain(rng, make_examples(copies, recipe), recipe, Schedule())


def pretrain(rng: np.random.Generator, examples: Examples, recipe: Recipe, schedule: Schedule) -> Model:
    scaling = fit_scaling(examples.features, keep_all=bool(recipe.grids))
    start = initial_weights(rng, MEMBERS, recipe.grids, len(scaling.kept))
    network = Ensemble(start, schedule, rng).fit(scaling(examples.features), examples.classes).network_
    # Half the slope that holds on simulations, since real records are less tidy.
    calibration = Calibration(SHARPNESS / 2, 0.0, novelty_limit=0.0, full_vote=0.5)
    return Model("target-shifted", recipe, scaling, network, calibration)


def initial_weights(
    rng: np.random.Generator, members: int, grids: tuple[tuple[int, int], ...], size: int
) -> Weights:
    """Random weights. Features that are no time-frequency grid get a dense network."""

    def draw(spread: float, *shape: int) -> np.ndarray:
        return rng.normal(0, spread, (members, *shape)).astype(np.float32)

    weights = {"code.bias": draw(0, 1, CODE_UNITS), "output.bias": draw(0, 1, size)}
    weights["output.weight"] = draw(0.01, CODE_UNITS, size)
    if not grids:
        weights["dense.weight"] = draw(0.3 * size**-0.5, size, CODE_UNITS)
    for branch, (steps, values) in zip(BRANCHES, grids, strict=False):
        ramp = np.linspace(-1, 1, steps, dtype=np.float32)[:, None]
        weights[f"{branch}.position"] = ramp * draw(0.3, 1, 1, values)
        for layer, (stride, taps, channels) in enumerate(LAYERS[branch]):
            rows = stride * values
            weights[f"{branch}{layer}.weight"] = draw((rows * taps / 2) ** -0.5, rows, taps * channels)
            weights[f"{branch}{layer}.bias"] = draw(0, 1, channels)
            values = channels
        weights[f"{branch}.weight"] = draw((2 * values) ** -0.5, 2 * values, CODE_UNITS)
    return weights


def gradient_descent(
    rng: np.random.Generator,
    start: Weights,
    scaled: np.ndarray,
    classes: np.ndarray,
    chances: np.ndarray,
    schedule: Schedule,
    on_step: OnStep | None = None,
) -> Weights:
    """Train from ``start``. ``chances`` is members by examples: how often each member draws each example.

    ``classes`` holds each example's class, or a row with its share of each.
    """
    shares = np.eye(3, dtype=np.float32)[classes] if classes.ndim == 1 else classes
    weights = {name: torch.tensor(array) for name, array in start.items()}
    free = [weights[name].requires_grad_() for name in weights if not name.startswith(schedule.fixed)]
    # The optimiser's state is kept here, since its class takes over a second to import torch's compiler.
    means, squares = ([torch.zeros_like(weight) for weight in free] for _ in range(2))
    counts, decay = [torch.zeros(()) for _ in free], schedule.weight_decay
    shape = (schedule.steps, schedule.batch)
    draws = np.stack([rng.choice(len(classes), shape, p=row / row.sum()) for row in chances], axis=1)
    signs = torch.from_numpy(target_signs(scaled.shape[1]))
    jitter = rng.normal(0, schedule.input_noise, (1024, scaled.shape[1])).astype(np.float32)
    with_time = (torch.arange(schedule.batch) >= schedule.without_time * schedule.batch).float()[:, None]
    foreign = int(schedule.foreign_spectrum * schedule.batch) if "time.position" in start else 0
    for step, draw in enumerate(draws):
        first = rng.integers(len(jitter) - schedule.batch)
        shown = scaled[draw]
        if foreign:
            envelopes = start["time.position"][0].size
            shown[:, -foreign:, envelopes:] = shown[:, :foreign, envelopes:]
        inputs = torch.from_numpy(shown + jitter[first : first + schedule.batch])
        errors = target_errors(reconstruct(weights, inputs, with_time, torch), inputs, signs)
        # The error against the example's own target, plus a contrast that pushes away from the others.
        losses = torch.from_numpy(shares[draw]) * (errors - (-SHARPNESS * errors).log_softmax(-1))
        loss, done = losses.sum(-1).mean(), (step + 0.5) / schedule.steps
        slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, free)]
        rate = schedule.learning_rate * min(done / 0.1, (1 - done) / 0.9)
        with torch.no_grad():
            adamw(free, slopes, means, squares, [], counts, fused=True, lr=rate, weight_decay=decay, **ADAM)
        if on_step:
            on_step(step + 1, schedule.steps)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}
