"""Build every shipped model from nothing: ``python -m scripts.default_model --data FOLDER --peers FOLDER``.

``simulated`` learns from simulations in real noise and from the teachers, and sees no real event: ``train``
starts from it. ``default`` goes on from there with the real sets, and gets the regional model as a part.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy.special import expit

from scripts.material import COPIES, RECIPE, Material, gather, simulations
from scripts.real_sets import training_noise
from scripts.regional_model import build_regional
from scripts.teachers import NAMES, Teachers
from seisdisc.methods.adaptation import with_fingerprints
from seisdisc.methods.calibration import assign_folds, balanced_weights, fit_calibration
from seisdisc.methods.descent import (
    Schedule,
    blind_to,
    gradient_descent,
    initial_weights,
    joined_members,
    some_members,
)
from seisdisc.methods.ensemble import MEMBERS, UNTESTED, draw_chances, held_out_readings, read_in_batches
from seisdisc.methods.examples import NO_RECORD, copies_of, make_examples, target_shares
from seisdisc.methods.learners import one_thread
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS, SIGNS
from seisdisc.models.dense import Weights
from seisdisc.models.model import Model, Network
from seisdisc.models.scaling import fit_scaling
from seisdisc.models.storage import model_path, save_model
from seisdisc.recipes.registry import make_recipe

SEED = 0
RANGE_KM = (0.0, 250.0)
SIMULATIONS = {"scaling": 3000, "pretraining": 64_000, "fine-tuning": 12_000, "calibration": 3000}
PRETRAINING = Schedule(steps=2600, batch=256, learning_rate=5e-3, weight_decay=0.15, input_noise=0.03)
FINE_TUNING = replace(PRETRAINING, steps=600, learning_rate=3e-3, without_time=0, simulated=0.5)
KEPT_CHANGE = 0.7
"""The weights keep this share of their change in fine-tuning. The rest fits only the few real regions."""
BLIND_MEMBERS = 2
"""So many do not see the slope of the spectrum, and so no sensor or integration can mislead them."""
TEACHER_SHARES = {"hourcade": 0.5, "seisclass": 0.25, "quakexnet": 0.25}
LABEL_LOG_ODDS = 4.0
"""What the label stands for where a teacher is no guide."""
FULL_LOG_ODDS = 7.0
"""Where the teachers are this sure, their target is the whole of ``x + 1`` or ``-(x + 1)``."""
SHARES = {
    **{"france": 1.5, "carolinas": 1.2, "cascadia": 3, "onsets": 2, "norcal": 2, "network": 1},
    **{"ridgecrest_m64": 1, "rippled": 1.2, "slides": 3.5, "later": 4.5, "distant": 0.8},
}
"""Of each class that the set holds. ``later`` is the landslides, from other onsets."""
SET_ASIDE_SHARE = 0.15
"""Of unseen events, many of them barely above the noise, this share of the most novel get no label."""

NOISE_CREDIT = "the noise before Pacific Northwest Seismic Network events (Kharita et al.)"
TEACHER_CREDIT = (
    "model-labelled probabilities for these from the CNN of Hourcade, Bonnin and Beucler, from seisclass "
    "(Jia et al.) and from QuakeXNet (Kharita, Denolle, Hutko and Hartog)"
)
CARD = {
    "trained_on": [
        f"simulations in {NOISE_CREDIT}",
        "cascadia (Pacific Northwest Seismic Network)",
        "france (Hourcade)",
        "carolinas (Zhang et al.)",
        "onsets and norcal (PhaseNet, EQTransformer and DeepDenoiser samples)",
        "40 minutes of Ridgecrest aftershocks (Southern California Seismic Network)",
        "the openly licensed events of network",
        "landslides (Exotic Seismic Events Catalog) and openly licensed teleseisms as neither class",
        TEACHER_CREDIT,
    ],
    "never_fitted_on": "socal, socal3, stead, sichuan, sichuan3, tianfu and nuclear. All of them guided "
    "design choices, so figures on them are somewhat optimistic",
    "holds_for": "quarry and mine blasts against earthquakes, on one or three components of any sensor, "
    "with a signal-to-noise ratio of 3 or more",
    "fails_on": "single shots seen on a vertical alone; very shallow volcanic earthquakes, which often pass "
    "for blasts; some rock falls; very near blasts on band-limited records, which may stay uncertain",
    "seed": SEED,
}


def build_simulated(data: Path, teachers: Teachers) -> Model:
    rng = np.random.default_rng([SEED, 1])
    noise = training_noise(rng, data)
    sample = copies_of(rng, simulations(rng, SIMULATIONS["scaling"], noise), RECIPE, noise)
    scaling = fit_scaling(make_examples(sample, RECIPE).features, keep_all=True)
    material = gather(rng, teachers, noise, scaling, SIMULATIONS["pretraining"])
    evenly = np.ones((MEMBERS, len(material.opinions)))
    network = _train(rng, _first_weights(rng), material, evenly, PRETRAINING)
    card = {"trained_on": [f"simulations in {NOISE_CREDIT}", TEACHER_CREDIT], "seed": SEED}
    return Model("target-shifted", RECIPE, scaling, network, UNTESTED, RANGE_KM, card)


def fine_tuning_material(data: Path, teachers: Teachers, start: Model) -> Material:
    """The last of its simulations are kept for calibration."""
    rng = np.random.default_rng([SEED, 2])
    count = SIMULATIONS["fine-tuning"] + SIMULATIONS["calibration"]
    return gather(rng, teachers, training_noise(rng, data), start.scaling, count, data)


def build_default(material: Material, start: Model, used: Sequence[np.ndarray] | None = None) -> Model:
    """Fine-tune and calibrate. ``used`` has a mask for each part's records, if not all are to be used."""
    parts, examples = material.parts, material.examples
    used = used or [np.ones(len(part.originals), bool) for part in parts]
    weights = _weights(material, used)
    events = [f"{part.source} {event}" for part in parts for event in part.dataset.events]
    folds = assign_folds(examples.classes[: len(weights)], np.array(events), MEMBERS, SEED)
    chances, counted = draw_chances(examples, weights, folds, MEMBERS, FINE_TUNING)
    simulated = np.flatnonzero(examples.record == NO_RECORD)
    unseen = simulated[-COPIES * SIMULATIONS["calibration"] :]
    chances[unseen] = 0
    rng = np.random.default_rng([SEED, 3])
    before = start.network.weights
    after = _train(rng, before, material, chances * counted, FINE_TUNING).weights
    network = Network("ensemble", {name: w + KEPT_CHANGE * (after[name] - w) for name, w in before.items()})

    # Real records count as in training, and unseen simulations as much: there are few real blasts.
    is_recorded = np.concatenate([np.full(len(part.originals), part.name != "rippled") for part in parts])
    real = np.flatnonzero((weights > 0) & is_recorded & (examples.classes[: len(weights)] < OTHER_CLASS))
    unseen = unseen[examples.classes[unseen] < OTHER_CLASS]
    evidence, novelty = np.hstack(
        [
            held_out_readings(network, examples.features[real].astype(np.float32), folds[real]),
            read_in_batches(network, examples.features[unseen].astype(np.float32)),
        ]
    )
    is_explosion = examples.classes[np.r_[real, unseen]] == EXPLOSION_CLASS
    counts = np.r_[weights[real] / weights[real].sum(), np.full(len(unseen), 1 / len(unseen))]
    counts /= np.bincount(is_explosion, counts)[is_explosion.astype(int)]
    # With its mirror image the fit has no intercept, so a record without evidence leans nowhere.
    mirrored = np.r_[evidence, -evidence], np.r_[is_explosion, ~is_explosion]
    slope = fit_calibration(*mirrored, np.arange(2 * len(evidence)), np.tile(counts, 2)).slope
    limit = np.quantile(novelty, 1 - SET_ASIDE_SHARE, weights=counts, method="inverted_cdf")
    calibration = replace(start.calibration, slope=slope, novelty_limit=float(limit))
    model = replace(start, network=network, calibration=calibration, card=CARD)
    return with_fingerprints(
        model, *(part.dataset.take(mask) for part, mask in zip(parts, used, strict=True))
    )


def _first_weights(rng: np.random.Generator) -> Weights:
    seeing, blind = (
        initial_weights(rng, count, RECIPE.grids, RECIPE.size)
        for count in (MEMBERS - BLIND_MEMBERS, BLIND_MEMBERS)
    )
    is_slope = np.arange(RECIPE.grids[0][1]) >= make_recipe("default-2").grids[0][1]
    return joined_members([seeing, blind_to(blind, is_slope)])


def _train(
    rng: np.random.Generator, start: Weights, material: Material, chances: np.ndarray, schedule: Schedule
) -> Network:
    """Train each member by itself. ``chances`` is members by examples: how often it draws each."""
    features, shares = material.examples.features, _targets(material)[None]
    members = [
        gradient_descent(rng, some_members(start, [member]), features, shares, chance, schedule)
        for member, chance in enumerate(chances)
    ]
    return Network("ensemble", joined_members(members))


def _targets(material: Material) -> np.ndarray:
    """Return each example's share of each target.

    Half follows the teachers, a quarter the label, and a quarter the two together: some labels are wrong,
    and some records say little.
    """
    classes, opinions = material.examples.classes, material.opinions
    is_explosion, by_teacher = classes == EXPLOSION_CLASS, [TEACHER_SHARES[name] for name in NAMES]
    sign = np.where(is_explosion, 1, -1)
    taught = np.where(np.isnan(opinions), LABEL_LOG_ODDS * sign[:, None], opinions) @ by_teacher
    together = expit(2 * sign + 1.5 * np.nan_to_num(opinions) @ by_teacher)
    explosion = (1 + (taught / FULL_LOG_ODDS).clip(-1, 1) + is_explosion + together) / 4
    shares, is_event = target_shares(classes, len(SIGNS)), classes < OTHER_CLASS
    shares[:, EXPLOSION_CLASS], shares[:, EARTHQUAKE_CLASS] = is_event * [explosion, 1 - explosion]
    return shares


def _weights(material: Material, used: Sequence[np.ndarray]) -> np.ndarray:
    """Return each real record's weight. Earthquakes and explosions weigh the same, whichever are used."""
    names = np.concatenate([np.full(len(part.originals), part.name) for part in material.parts])
    events = np.concatenate([part.dataset.events for part in material.parts])
    weights, classes = np.zeros(len(names)), np.minimum(material.examples.classes[: len(names)], OTHER_CLASS)
    for name, share in SHARES.items():
        if (chosen := np.concatenate(used) & (names == name)).any():
            weights[chosen] = share * balanced_weights(classes[chosen], events[chosen])
    totals = np.bincount(classes, weights)[:OTHER_CLASS]
    return weights / np.r_[totals / totals.mean(), 1][classes]


@click.command()
@click.option("--data", envvar="SEISDISC_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--peers", required=True, type=click.Path(exists=True, path_type=Path), help="The teachers' folder."
)
@click.option(
    "-o", "--output", default=model_path("default").parent, type=click.Path(exists=True, path_type=Path)
)
def main(data: Path, peers: Path, output: Path) -> None:
    with one_thread():
        teachers = Teachers(peers)
        start = build_simulated(data, teachers)
        default = replace(
            build_default(fine_tuning_material(data, teachers, start), start), regional=build_regional()
        )
    for name, model in (("simulated", start), ("default", default)):
        click.echo(f"{save_model(model, output / f'{name}.safetensors').name}: {model.calibration}")


if __name__ == "__main__":
    main()
