from dataclasses import replace

import numpy as np
import pytest
import torch

from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods import ensemble
from seisdisc.methods.dataset import load_dataset
from seisdisc.methods.ensemble import Schedule
from seisdisc.methods.examples import NO_RECORD, Examples
from seisdisc.methods.learners import one_thread
from seisdisc.methods.registry import DEFAULT, parse_setups, prepare
from seisdisc.models.autoencoder import reconstruct
from seisdisc.models.storage import load_model
from seisdisc.pipeline.options import Options
from seisdisc.recipes.registry import make_recipe


@pytest.fixture(scope="module")
def dataset(simulated_manifest):
    return load_dataset(checked_inputs([simulated_manifest]), make_recipe(), Options())


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(ensemble, "SIMULATIONS", 60)
    monkeypatch.setattr(ensemble, "COPIES_A_CLASS", 100)
    with one_thread():
        yield


def test_numpy_and_torch_run_the_same_network(dataset):
    model = load_model()
    scaled, weights = model.scaling(dataset.features[:4])[None], model.network.weights
    tensors = {name: torch.tensor(weight) for name, weight in weights.items()}
    expected = reconstruct(tensors, torch.tensor(scaled), 1, torch)
    np.testing.assert_allclose(reconstruct(weights, scaled, 1), expected, atol=1e-4)


def test_the_output_nears_the_shifted_input_for_explosions_and_its_negative_for_earthquakes(dataset):
    model = load_model()
    scaled = model.scaling(dataset.features)
    ratio = reconstruct(model.network.weights, scaled[None], 1).mean(axis=0) / (scaled + 1)
    assert np.median(ratio[dataset.classes == 1]) > 0.4
    assert np.median(ratio[dataset.classes == 0]) < -0.4


def test_records_outside_the_training_fold_leave_no_mark_on_the_model(dataset):
    chosen = np.flatnonzero(np.isin(dataset.events, np.unique(dataset.events)[:18]))
    windows = np.random.default_rng(0).normal(size=dataset.windows.shape).astype(np.float32)
    windows[chosen] = dataset.windows[chosen]
    first, second = (
        prepare(parse_setups(DEFAULT), d)[0].fit(chosen).model
        for d in (dataset, replace(dataset, windows=windows))
    )
    np.testing.assert_array_equal(first.assess(dataset.features), second.assess(dataset.features))


def test_one_event_of_each_class_is_enough_to_adapt(dataset):
    chosen = np.array([dataset.classes.argmin(), dataset.classes.argmax()])
    trained = prepare(parse_setups(DEFAULT), dataset, start=load_model())[0].fit(chosen)
    assert trained.held_out is None
    assert np.mean((trained.model.assess(dataset.features)[0] > 0) == dataset.classes) > 0.7


def test_both_classes_are_shown_unspoiled_as_often_whatever_their_copies(monkeypatch):
    record = np.array([0, 1, 0, *[1] * 24, NO_RECORD])
    examples = Examples(np.zeros((len(record), 1)), np.where(record == NO_RECORD, 2, record), record)
    given = []
    monkeypatch.setattr(ensemble, "gradient_descent", lambda *arguments: given.append(arguments[4][0]))
    estimator = ensemble.Ensemble(load_model().network.weights, Schedule(simulated=0.2))
    ensemble.fine_tune(estimator, examples, np.ones(2), np.full(2, ensemble.NO_FOLD))
    (chances,) = given
    assert chances[0] == pytest.approx(chances[1])
    assert np.bincount(examples.classes, chances / chances.sum()) == pytest.approx([0.4, 0.4, 0.2])


def test_only_the_weights_that_are_not_fixed_move_and_by_the_step_of_adamw():
    start, rng = load_model().network.weights, np.random.default_rng(0)
    scaled = rng.random((20, start["output.bias"].shape[-1]), np.float32)
    schedule = Schedule(steps=1, batch=8, learning_rate=0.018, weight_decay=0, fixed=("time0",))
    trained = ensemble.gradient_descent(rng, start, scaled, np.arange(20) % 2, np.ones((5, 20)), schedule)
    moved = {name: np.abs(trained[name] - weight).max() for name, weight in start.items()}
    assert moved.pop("time0.weight") == moved.pop("time0.bias") == 0
    # Adam's first step is as long as its rate, which half way through training is 5/9 of the highest.
    assert list(moved.values()) == pytest.approx([0.01] * len(moved), rel=0.01)


def test_a_share_of_each_batch_keeps_its_envelopes_and_gets_another_spectrum(monkeypatch):
    model, shown, reconstruct = load_model(), [], ensemble.reconstruct
    scaled = np.repeat(np.linspace(0, 1, 1000, dtype=np.float32)[:, None], model.recipe.size, axis=1)
    monkeypatch.setattr(ensemble, "reconstruct", lambda *given: shown.append(given[1]) or reconstruct(*given))
    schedule = Schedule(steps=1, batch=8, learning_rate=0, input_noise=0, foreign_spectrum=0.25)
    rng = np.random.default_rng(0)
    ensemble.gradient_descent(
        rng, model.network.weights, scaled, np.zeros(1000, int), np.ones((ensemble.MEMBERS, 1000)), schedule
    )
    envelopes, spectrum = np.split(shown[0][0].numpy(), [np.prod(model.recipe.grids[0])], axis=1)
    assert not np.ptp(envelopes, axis=1).any() and not np.ptp(spectrum, axis=1).any()
    assert (envelopes[:, 0] != spectrum[:, 0]).tolist() == [False] * 6 + [True] * 2
