import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seisdisc.methods.augmentation import add_noise, augment, from_steps_spectrum, in_noise, steps_spectrum
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.quality import signal_to_noise
from seisdisc.recipes.registry import make_recipe

RECIPE = make_recipe()


def loud_window(rng, components, recipe=RECIPE):
    after = np.arange(recipe.cut_samples) - LEAD_SAMPLES
    return rng.normal(size=(components, len(after))) * (1 + 200 * (after >= 0) * np.exp(-np.abs(after) / 800))


def test_added_noise_is_as_much_weaker_than_the_signal_as_asked():
    rng = np.random.default_rng(0)
    window = loud_window(rng, 1)
    noisy = add_noise(steps_spectrum(window), steps_spectrum(rng.normal(size=window.shape)), RECIPE, 10)
    snr = signal_to_noise(band_power(from_steps_spectrum(noisy, window), RECIPE))
    assert snr == pytest.approx(10, rel=0.2)


@given(
    seed=st.integers(0, 10**6),
    components=st.integers(1, 3),
    first=st.sampled_from([0, 500, 1000, LEAD_SAMPLES]),
    held=st.sampled_from([1000, 2000, 3000, 4096]),
    recipe=st.sampled_from([RECIPE, make_recipe("paper"), make_recipe(rate_hz=40, delay_s=1)]),
)
def test_copies_of_any_usable_window_give_finite_features(seed, components, first, held, recipe):
    rng = np.random.default_rng(seed)
    window, noise = loud_window(rng, components, recipe), rng.normal(size=(2, recipe.cut_samples))
    window[:, :first] = np.nan
    if not recipe.needs_whole_window:
        window[:, recipe.window_start + held :] = np.nan
    copies = np.stack(
        [augment(rng, in_noise(rng, window, recipe, noise), recipe, noise, s_lag_s=5) for _ in range(6)]
    )
    assert np.isfinite(recipe.station_features(copies, np.full(6, np.nan))).all()
