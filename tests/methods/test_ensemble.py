from dataclasses import replace

import numpy as np
import pytest

from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods import ensemble
from seisdisc.methods.dataset import load_dataset
from seisdisc.methods.descent import Schedule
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


def test_the_output_nears_the_shifted_input_for_explosions_and_its_negative_for_earthquakes(dataset):
    model = load_model()
    scaled = model.scaling(dataset.features)
    ratio = reconstruct(model.network.weights, scaled) / (scaled + 1)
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


def test_both_classes_are_shown_unspoiled_as_often_whatever_their_copies():
    record = np.array([0, 1, 0, *[1] * 24, NO_RECORD])
    examples = Examples(np.zeros((len(record), 1)), np.where(record == NO_RECORD, 2, record), record)
    chances, _ = ensemble.draw_chances(
        examples, np.ones(2), np.full(2, ensemble.NO_FOLD), 1, Schedule(simulated=0.2)
    )
    assert chances[0] == pytest.approx(chances[1])
    assert np.bincount(examples.classes, chances) == pytest.approx([0.4, 0.4, 0.2])


def test_a_member_counts_no_copy_of_its_fold_and_still_sees_balanced_classes():
    record, classes, folds = np.r_[0:5, 0:5, NO_RECORD], np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 0, 1])
    examples = Examples(np.zeros((11, 1)), np.r_[classes, classes, 2], record)
    chances, counted = ensemble.draw_chances(
        examples, np.array([2, 2, 2, 3, 3]), folds, 2, Schedule(simulated=0.2)
    )
    for member, counts in enumerate(counted):
        assert ((counts[:10] == 0) == (folds[record[:10]] == member)).all()
        assert np.bincount(examples.classes, chances * counts) == pytest.approx([0.4, 0.4, 0.2])
