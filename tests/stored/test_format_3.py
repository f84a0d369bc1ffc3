"""A model of format 3, made from simulated records, and what it gave then. It is never rewritten."""

from pathlib import Path

import numpy as np
import pytest

import seisdisc

STORED = Path(__file__).parent
MODEL = STORED / "format_3" / "target-shifted.safetensors"


def test_a_model_keeps_its_meaning_at_local_and_regional_distances():
    rows = seisdisc.classify(STORED / "format_2" / "picks.csv", model=MODEL).records
    assert [row.p_explosion for row in rows] == pytest.approx([0.6153, 0.9874], abs=5e-4)


def test_it_keeps_its_names_for_what_is_neither_class_and_older_models_have_none():
    noise = np.random.default_rng(0).normal(size=(1, 5120))
    for path, name in ((MODEL, "noise"), (STORED / "format_2" / "target-shifted.safetensors", "")):
        model = seisdisc.load_model(path)
        assert model.assess_and_name(model.recipe.features(noise))[2] == [name]
