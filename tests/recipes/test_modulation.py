import numpy as np
import pytest

from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.modulation import modulation
from seisdisc.recipes.registry import make_recipe


@pytest.mark.parametrize("rate_hz", [40, 100])
def test_an_echo_cuts_notches_where_it_cancels_the_first_shot(rate_hz):
    recipe, rng = make_recipe(rate_hz=rate_hz), np.random.default_rng(0)
    shaking = 50 * rng.normal(size=recipe.cut_samples) * (np.arange(recipe.cut_samples) >= LEAD_SAMPLES)
    echo = np.concatenate([np.zeros(rate_hz // 2), shaking[: -rate_hz // 2]])
    cuts = np.stack([shaking + echo, shaking]) + rng.normal(size=len(shaking))
    doubled, single = modulation(band_power(cuts, recipe), recipe)[..., 0]
    expected = np.cos(2 * np.pi * 0.5 * recipe.bins_hz)
    assert np.corrcoef(doubled, expected)[0, 1] > 0.85
    assert single.std() < doubled.std() / 3
