"""``seisdisc.train``."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from seisdisc.api.arguments import as_model, files_read
from seisdisc.core.errors import UsageError
from seisdisc.core.labels import EXPLOSION
from seisdisc.core.release import VERSION
from seisdisc.evaluation.bias import bias_warnings
from seisdisc.evaluation.protocol import Plan
from seisdisc.evaluation.scores import EVEN, Mistake, Scores, score, with_votes
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.inputs import Input
from seisdisc.io.outputs import StrPath, check_suffix
from seisdisc.methods.adaptation import is_seen, seen_notes, with_fingerprints, without_regional
from seisdisc.methods.dataset import Dataset, load_dataset, reach_km
from seisdisc.methods.learners import assess, one_thread
from seisdisc.methods.registry import (
    DEFAULT,
    METHODS,
    adapting,
    checked_model,
    choose_recipe,
    parse_setup,
    prepare,
)
from seisdisc.models.autoencoder import OTHER_CLASS
from seisdisc.models.model import Model
from seisdisc.models.storage import save_model
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.summary import Summary

SUSPECT_PROBABILITY = 0.8
CARD_MEASURES = ("balanced_accuracy", "auc")
KEPT_ON_THE_CARD = ("holds_for", "fails_on")


@dataclass(frozen=True)
class Training:
    """``scores`` are cross-validated, and ``None`` where the events were too few for that.

    ``suspects`` are the events that networks which never saw them put firmly in the other class.
    ``start_scores`` are those of the model that was adapted, on the same events. The first of the
    ``notes`` then says how far it moved, or that it is unchanged.
    """

    model: Model
    scores: Scores | None = field(repr=False)
    suspects: list[Mistake]
    summary: Summary
    unlabelled: int
    start_scores: Scores | None = field(repr=False)
    notes: list[str]


def train(
    *inputs: Input,
    output: StrPath | None = None,
    method: str = DEFAULT,
    recipe: str | None = None,
    from_model: Model | StrPath | None = None,
    seed: int = 0,
    rate: float | None = None,
    delay: float | None = None,
    prior: float = 0.5,
    concept: str = EXPLOSION,
    **options: Unpack[InputOptions],
) -> Training:
    """Train a model on the labelled records in the inputs, and save it to ``output``.

    ``from_model`` is a model to adapt, or ``"default"``; it fixes the recipe, rate and delay.
    ``prior`` is the share of explosions that the model is to expect.

    >>> training = train("sample_waveforms", method="mlp+bands=8", jobs=1)
    >>> training.model.method, training.model.recipe.name
    ('mlp+bands=8', 'paper')
    """
    settings, plan = Options(**options), Plan(seed=seed, prior=prior)
    if "," in method:
        raise UsageError("train takes one method; `evaluate` compares several")
    setups = [parse_setup(method, recipe, concept)]
    if not setups[0].method.saves:
        saved = ", ".join(name for name, known in METHODS.items() if known.saves)
        raise UsageError(f"{setups[0].base} is for `evaluate` only; train takes {saved}")
    check_suffix(output, ".safetensors")
    start = None if from_model is None else checked_model(as_model(from_model), recipe, rate, delay)
    setups = adapting(setups, start) if start else setups
    chosen = start.recipe if start else choose_recipe(setups, rate, delay)
    found = checked_inputs(inputs, [output], files_read(settings, from_model))
    dataset, notes = without_regional(load_dataset(found, chosen, settings), start)

    settings.report("Training", 0, 1)
    with one_thread():
        (learner,) = prepare(setups, dataset, plan.seed, start)
        trained = learner.fit(on_step=partial(settings.report, "Training"))
    learned = dataset if learner.learns_other else dataset.take(dataset.classes != OTHER_CLASS)
    model = replace(trained.model, calibration=replace(trained.model.calibration, prior=prior))
    seen = is_seen(start, dataset) if start else np.zeros(len(dataset.rows), bool)
    new, card = dataset.without(seen), _card(learned, seed)

    def scored(scored_model: Model, assessed: np.ndarray) -> Scores:
        return score([with_votes(new.outcomes, scored_model, assessed)], new.skipped, model.calibration)

    scores, start_scores, suspects = None, None, []
    if trained.held_out is not None and new.rows:
        scores = scored(model, trained.held_out[:, ~seen])
        start_scores = scored(start, assess(start, new.features)) if start else None
        card["cross_validated"] = _card_scores(scores)
        mistakes = replace(scores, calibration=EVEN).mistakes()
        suspects = [mistake for mistake in mistakes if mistake.doubt >= SUSPECT_PROBABILITY]
    if start:
        card |= {key: start.card[key] for key in KEPT_ON_THE_CARD if key in start.card}
        card |= {"adapted_from": start.name, "adapted_share": round(trained.moved, 2)}
        notes += seen_notes(start, len(set(dataset.events[seen])))
        notes.insert(0, _adaptation_note(trained.moved, start.name))
    model = replace(with_fingerprints(model, learned) if trained.moved else model, card=card)
    if dataset.summary.may_write(output):
        model = save_model(model, output)
    notes += _limits(learned, dataset) + bias_warnings(dataset)
    return Training(model, scores, suspects, dataset.summary, dataset.unlabelled, start_scores, notes)


def _limits(learned: Dataset, dataset: Dataset) -> list[str]:
    """Return notes on what the model cannot do, with only one class or with records that are too far."""
    notes, reach = [], reach_km(dataset.recipe)
    if len(learned.counts) == 1:
        notes.append("With one class, no threshold was tested. Classify with --always-label to use it.")
    if far := sum((row.distance_km or 0) > reach for row in dataset.rows):
        notes.append(
            f"{far} records lie beyond the {reach:g} km that the window holds, and the model "
            "gives no label that far away. Give a lower --rate for a longer window."
        )
    return notes


def _adaptation_note(share: float, start: str) -> str:
    if not share:
        return (
            f"The model is unchanged: it is still {start}, since your events do not support a change. "
            "Check their labels and onsets, or add more events that it has not seen."
        )
    return (
        f"The model moved {share:.0%} of the way to the fine-tuned network, as the held-out events support."
    )


def _card(dataset: Dataset, seed: int) -> dict[str, Any]:
    return {
        "training_events": {label: count["events"] for label, count in dataset.counts.items()},
        "training_records": {label: count["records"] for label, count in dataset.counts.items()},
        "seed": seed,
        "release": VERSION,
    }


def _card_scores(scores: Scores) -> dict[str, dict[str, str]]:
    levels = {"records": scores.records, "events": scores.events}
    return {
        level: {name: measures.text(name) for name in CARD_MEASURES} for level, measures in levels.items()
    }
