from dataclasses import replace

import numpy as np
import pytest
import torch

from seisdisc.methods import descent
from seisdisc.methods.descent import (
    Schedule,
    blind_to,
    gradient_descent,
    initial_weights,
    member_errors,
    some_members,
)
from seisdisc.methods.examples import DISTANT, target_shares
from seisdisc.models.autoencoder import encode, read, reconstruct, target_errors, target_signs

GRIDS, SIZE = ((40, 3), (60, 2)), 240
ONE_STEP = Schedule(steps=1, batch=8, learning_rate=0.018, weight_decay=0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_errors_in_training_are_each_members_distance_from_the_shifted_targets(rng):
    weights, scaled = initial_weights(rng, 2, GRIDS, SIZE), rng.random((4, SIZE), np.float32)
    weights["output.weight"] *= 30
    signs, tensors = target_signs(weights), {name: torch.tensor(weight) for name, weight in weights.items()}
    found = member_errors(tensors, torch.tensor(scaled), torch.tensor(signs))
    for member, errors in enumerate(found):
        alone = some_members(weights, [member])
        misses = reconstruct(alone, scaled)[:, None] - signs * (scaled[:, None] + 1)
        expected = (misses**2).sum(axis=2) / ((scaled + 1) ** 2).sum(axis=1, keepdims=True)
        np.testing.assert_allclose(errors, expected, rtol=1e-4)
        np.testing.assert_allclose(target_errors(alone, scaled), expected, rtol=1e-4)


def test_only_the_weights_that_are_not_fixed_move_and_by_the_step_of_adamw(rng):
    start, scaled = initial_weights(rng, 2, GRIDS, SIZE), rng.random((20, SIZE), np.float32)
    shares = target_shares(np.arange(20) % 2, 5)[None]
    trained = gradient_descent(rng, start, scaled, shares, np.ones(20), replace(ONE_STEP, fixed=("time0",)))
    moved = {name: np.abs(trained[name] - weight).max() for name, weight in start.items()}
    assert not any(moved.pop(name) for name in ("time0.weight", "time0.bias", *descent.NEVER_TRAINED))
    # Adam's first step is as long as its rate, which half way through training is 5/9 of the highest.
    assert list(moved.values()) == pytest.approx([0.01] * len(moved), rel=0.01)


def test_a_network_that_is_blind_to_some_values_stays_so_in_training(rng):
    start = blind_to(initial_weights(rng, 2, GRIDS, SIZE), np.array([False, False, True]))
    scaled, shares = rng.random((20, SIZE), np.float32), target_shares(np.arange(20) % 2, 5)[None]
    trained = gradient_descent(rng, start, scaled, shares, np.ones(20), Schedule(steps=5, batch=8))
    assert (trained["time0.weight"] != start["time0.weight"]).any()
    for value, is_seen in enumerate((True, True, False)):
        changed = scaled.copy()
        changed[:, value : np.prod(GRIDS[0]) : 3] += 1
        assert (encode(trained, changed) != encode(trained, scaled)).any() == is_seen


def test_a_member_learns_nothing_from_examples_whose_shares_are_zero(rng):
    start, scaled = initial_weights(rng, 2, GRIDS, SIZE), rng.random((20, SIZE), np.float32)
    shares = np.float32([[[0]], [[1]]]) * target_shares(np.arange(20) % 2, 5)
    trained = gradient_descent(rng, start, scaled, shares, np.ones(20), ONE_STEP)
    assert [all((trained[name][n] == start[name][n]).all() for name in start) for n in (0, 1)] == [
        True,
        False,
    ]


def test_without_contrast_the_evidence_is_in_proportion_to_the_share_of_the_target(rng):
    scaled = rng.random((200, 1), np.float32).repeat(8, axis=1)
    shares = np.hstack([1 - scaled[:, :1], scaled[:, :1], 0 * scaled[:, :1]])[None]
    schedule = Schedule(steps=300, learning_rate=0.02, weight_decay=0, input_noise=0, contrast=0)
    trained = gradient_descent(rng, initial_weights(rng, 1, (), 8), scaled, shares, np.ones(200), schedule)
    np.testing.assert_allclose(read(trained, scaled)[0], 8 * scaled[:, 0] - 4, atol=0.3)


def test_a_share_of_each_batch_keeps_its_envelopes_and_gets_another_spectrum(rng, monkeypatch):
    shown, scaled = [], np.linspace(0, 1, 1000, dtype=np.float32)[:, None].repeat(SIZE, axis=1)
    monkeypatch.setattr(
        descent, "member_errors", lambda *given: shown.append(given[1]) or member_errors(*given)
    )
    schedule, shares = (
        replace(ONE_STEP, input_noise=0, foreign_spectrum=0.25),
        target_shares(np.zeros(1000, int), 5),
    )
    gradient_descent(rng, initial_weights(rng, 1, GRIDS, SIZE), scaled, shares[None], np.ones(1000), schedule)
    envelopes, spectrum = np.split(shown[0].numpy(), [np.prod(GRIDS[0])], axis=1)
    assert not np.ptp(envelopes, axis=1).any() and not np.ptp(spectrum, axis=1).any()
    assert (envelopes[:, 0] != spectrum[:, 0]).tolist() == [False] * 6 + [True] * 2


def test_an_older_network_has_one_target_for_every_kind_that_is_neither_class():
    classes = np.array([1, 2, DISTANT])
    np.testing.assert_array_equal(target_shares(classes, 3), [[0, 1, 0], [0, 0, 1], [0, 0, 1]])
    np.testing.assert_allclose(
        3 * target_shares(classes, 5), [[0, 3, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 3]]
    )
