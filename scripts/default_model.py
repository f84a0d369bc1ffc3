"""Rebuild the two shipped models: ``python -m scripts.default_model --data FOLDER --quakexnet FILE``.

``simulated`` learns from simulations in real noise, and no real label: ``train`` starts from it.
``default`` goes on from there with the real sets and a teacher, and keeps its regional model.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import click
import numpy as np
from scipy.special import expit

from scripts import quakexnet
from scripts.real_sets import Pool, load_pool, real_noise
from seisdisc.methods.adaptation import with_fingerprints
from seisdisc.methods.augmentation import simulated_noise
from seisdisc.methods.calibration import assign_folds, balanced_weights, fit_calibration
from seisdisc.methods.dataset import RECORDS_AT_ONCE
from seisdisc.methods.ensemble import (
    MEMBERS,
    Ensemble,
    Schedule,
    fine_tune,
    held_out_readings,
    pretrain,
    read_in_batches,
)
from seisdisc.methods.examples import NO_RECORD, Copy, Examples, make_examples, real_copies, simulated_copies
from seisdisc.methods.learners import one_thread
from seisdisc.models.autoencoder import EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Model
from seisdisc.models.storage import load_model, model_path, save_model
from seisdisc.processing.clip import stack_components
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.registry import make_recipe

SEED = 0
RECIPE = make_recipe()
RANGE_KM = (0.0, 250.0)
SIMULATED_KM = (1.0, 280.0)
PRETRAINING = Schedule(steps=2000, batch=96, learning_rate=5e-3, weight_decay=0.2, input_noise=0.03)
FINE_TUNING = replace(PRETRAINING, steps=500, learning_rate=2.5e-3, weight_decay=0.1, simulated=0.6)
SHARES = {
    **{"france": 1.5, "carolinas": 1.2, "cascadia": 3, "onsets": 2, "norcal": 2, "network": 1},
    **{"rippled": 1.2, "slides": 1.8, "later": 2.7, "distant": 0.7},
}
"""Of each class that the set holds. ``later`` is the landslides, from other onsets."""
TEACHER_KM = 70.0
"""QuakeXNet learned from near stations, and calls most earthquakes beyond this distance explosions."""
SET_ASIDE_SHARE = 0.07
"""Of unseen earthquakes and explosions, this share of the most novel get no label."""

NOISE_CREDIT = "the noise before Pacific Northwest Seismic Network events (Kharita et al.)"
CARD = {
    "trained_on": [
        f"simulations in {NOISE_CREDIT}",
        "cascadia (Pacific Northwest Seismic Network)",
        "france (Hourcade)",
        "carolinas (Zhang et al.)",
        "onsets and norcal (PhaseNet, EQTransformer and DeepDenoiser samples)",
        "the openly licensed events of network",
        "landslides (Exotic Seismic Events Catalog) and openly licensed teleseisms as neither class",
        "model-labelled probabilities for all these from QuakeXNet (Kharita, Denolle, Hutko and Hartog)",
    ],
    "never_fitted_on": "socal, socal3, stead, tianfu and nuclear. All of them guided design choices, "
    "so figures on them are somewhat optimistic",
    "holds_for": "quarry and mine blasts against earthquakes, on one or three components of any sensor, "
    "with a signal-to-noise ratio of 3 or more",
    "fails_on": "single shots seen on a vertical alone; very shallow volcanic earthquakes, which often pass "
    "for blasts; some rock falls; very near blasts on band-limited records, which stay uncertain",
    "seed": SEED,
}


@dataclass(frozen=True)
class Material:
    """``targets`` holds each example's share of each class's target. ``unseen`` only calibrates."""

    pool: Pool
    examples: Examples
    targets: np.ndarray
    unseen: Examples


def gather(data: Path, teacher: quakexnet.QuakeXNet) -> Material:
    rng = np.random.default_rng([SEED, 1])
    pool, real, opinions = load_pool(rng, data), real_noise(data, held_out=False), []
    noise = np.concatenate([real, simulated_noise(rng, RECIPE, len(real) // 3)], dtype=np.float32)

    def with_teacher(copies: Iterator[Copy]) -> Iterator[Copy]:
        while batch := list(islice(copies, RECORDS_AT_ONCE)):
            logits = teacher.logits(stack_components([copy.window for copy in batch], 3), LEAD_SAMPLES / 100)
            # It leans to explosions by about 0.6.
            log_odds = logits[:, quakexnet.EXPLOSION] - logits[:, quakexnet.EARTHQUAKE] - 0.6
            opinions.append(np.where([copy.distance_km > TEACHER_KM for copy in batch], 0, log_odds))
            yield from batch

    # The more often a record will be drawn, the more copies of it there are to draw from.
    counts = np.clip(np.round(400 * _weights(pool, np.ones(len(pool.sets), bool))), 1, 30).astype(int)
    simulated = simulated_copies(rng, 22_000, RECIPE, noise, SIMULATED_KM)
    dataset = pool.dataset
    originals = (
        Copy(dataset.components(i), dataset.classes[i], i, km, km) for i, km in enumerate(dataset.distance_km)
    )
    copies = chain(originals, real_copies(rng, dataset, counts, noise), simulated)
    examples = make_examples(with_teacher(copies), RECIPE)
    unseen = make_examples(simulated_copies(rng, 1500, RECIPE, noise, SIMULATED_KM), RECIPE)
    return Material(pool, examples, _targets(examples.classes, np.concatenate(opinions)), unseen)


def _targets(classes: np.ndarray, teacher_log_odds: np.ndarray) -> np.ndarray:
    """Half of a target follows the label. The other half follows the label and the teacher together."""
    is_explosion, is_other = classes == EXPLOSION_CLASS, classes == OTHER_CLASS
    explosion = (is_explosion + expit(np.where(is_explosion, 2, -2) + teacher_log_odds)) / 2
    return np.stack([(1 - explosion) * ~is_other, explosion * ~is_other, is_other], axis=1, dtype=np.float32)


def build_simulated(material: Material) -> Model:
    simulated = Examples(*(values[material.examples.record == NO_RECORD] for values in material.examples))
    model = pretrain(np.random.default_rng([SEED, 2]), simulated, RECIPE, PRETRAINING)
    card = {"trained_on": f"simulations in {NOISE_CREDIT}", "seed": SEED}
    return replace(model, distance_km=RANGE_KM, card=card)


def build_default(material: Material, start: Model, used: np.ndarray) -> Model:
    """Fine-tune and calibrate on the pool's records under the mask ``used``."""
    pool, dataset = material.pool, material.pool.dataset
    scaled = material.examples._replace(features=start.scaling(material.examples.features))
    weights, folds = _weights(pool, used), assign_folds(dataset.classes, dataset.blocks, MEMBERS, SEED)
    rng = np.random.default_rng([SEED, 3])
    estimator = Ensemble(start.network.weights, FINE_TUNING, rng, targets=material.targets)
    network = fine_tune(estimator, scaled, weights, folds)

    # Real records count as in training, and unseen simulations as much: there are few real blasts.
    real = used & (dataset.classes != OTHER_CLASS) & (pool.sets != "rippled")
    unseen = material.unseen.classes != OTHER_CLASS
    evidence, novelty = np.hstack(
        [
            held_out_readings(network, scaled.features[: len(real)][real], folds[real]),
            read_in_batches(network, start.scaling(material.unseen.features[unseen])),
        ]
    )
    is_explosion = np.r_[dataset.classes[real], material.unseen.classes[unseen]] == EXPLOSION_CLASS
    counted = np.r_[weights[real] / weights[real].sum(), np.full(unseen.sum(), 1 / unseen.sum())]
    counted /= np.bincount(is_explosion, counted)[is_explosion.astype(int)]
    # With its mirror image the fit has no intercept, so a record without evidence leans nowhere.
    mirrored = np.r_[evidence, -evidence], np.r_[is_explosion, ~is_explosion]
    slope = fit_calibration(*mirrored, np.arange(2 * len(evidence)), np.tile(counted, 2)).slope
    limit = np.quantile(novelty, 1 - SET_ASIDE_SHARE, weights=counted, method="inverted_cdf")
    calibration = replace(start.calibration, slope=slope, novelty_limit=float(limit))
    model = replace(
        start, network=network, calibration=calibration, card=CARD, regional=load_model().regional
    )
    return with_fingerprints(model, dataset.take(used & (pool.sets != "rippled")))


def _weights(pool: Pool, used: np.ndarray) -> np.ndarray:
    """Earthquakes and explosions weigh the same in all, whichever sets are used."""
    weights, classes = np.zeros(len(used)), pool.dataset.classes
    for name, share in SHARES.items():
        if (own := used & (pool.sets == name)).any():
            weights[own] = share * balanced_weights(classes[own], pool.dataset.events[own])
    totals = np.bincount(classes, weights)
    totals[:OTHER_CLASS] /= totals[:OTHER_CLASS].mean()
    return weights / np.r_[totals[:OTHER_CLASS], 1][classes]


@click.command()
@click.option("--data", envvar="SEISDISC_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--quakexnet", "teacher", required=True, type=click.Path(exists=True, path_type=Path))
def main(data: Path, teacher: Path) -> None:
    with one_thread():
        material = gather(data, quakexnet.QuakeXNet(teacher))
        start = save_model(build_simulated(material), model_path("simulated"))
        model = build_default(material, start, np.ones(len(material.pool.sets), bool))
    click.echo(f"{start.name}\n{save_model(model, model_path('default')).name}: {model.calibration}")


if __name__ == "__main__":
    main()
