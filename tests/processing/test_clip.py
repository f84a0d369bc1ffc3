import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seisdisc.core.errors import Unusable
from seisdisc.core.record import Record, Segment
from seisdisc.processing.clip import clip_window, clip_windows
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.registry import make_recipe
from seisdisc.recipes.vectors import feature_vectors

DEFAULT, PAPER = make_recipe(), make_recipe("paper")


def record_of(samples, rate_hz=100.0):
    return Record("XX.A..HHZ", rate_hz, (Segment(0, samples),))


def noise(length):
    return np.random.default_rng(0).normal(size=length)


def refusal(record, onset_s, recipe=DEFAULT):
    with pytest.raises(Unusable) as caught:
        clip_window(record, onset_s, recipe)
    return caught.value


@pytest.mark.parametrize("delay_s", [0, 0.5])
def test_window_starts_on_the_onsets_sample_plus_the_delay(delay_s):
    samples, recipe = noise(8000), make_recipe(delay_s=delay_s)
    window = clip_window(record_of(samples), 12.34, recipe).samples[recipe.window_start :]
    assert np.corrcoef(window, samples[1234 + round(100 * delay_s) :][:4096])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("rate_hz", [40, 50, 80, 125, 128, 200, 500])
@pytest.mark.parametrize("frequency_hz", [1, 15])
def test_resampling_keeps_amplitude_and_time(rate_hz, frequency_hz):
    def wave(time_s):
        return np.sin(2 * np.pi * frequency_hz * time_s) + np.sin(2 * np.pi * 0.31 * time_s)

    cut = clip_window(record_of(wave(np.arange(70 * rate_hz) / rate_hz), rate_hz), 15.0, DEFAULT)
    window, expected = cut.samples[LEAD_SAMPLES:], wave(15 + np.arange(4096) / 100)
    assert np.corrcoef(window, expected)[0, 1] > 0.9995


def test_ten_seconds_are_used_with_a_flag_but_not_by_the_paper_recipe():
    record = record_of(noise(2000))
    assert clip_window(record, 10.0, DEFAULT).flags == ("short",)
    assert refusal(record, 10.0, PAPER).reason.code == "too_short"
    assert "9.99 s after the onset; at least 10 s" in refusal(record, 10.01).reason.sentence
    assert "at least 20 s" in refusal(record, 10.0, make_recipe("default-2")).reason.sentence


def test_a_gap_matters_only_inside_the_window():
    record = Record("XX.A..HHZ", 100.0, (Segment(0, noise(1000)), Segment(1100, noise(6000))))
    assert refusal(record, 5.0).reason.code == "gap"
    assert np.isnan(clip_window(record, 14.0, DEFAULT).samples).sum() == LEAD_SAMPLES - 300


@pytest.mark.parametrize("flat", [np.full(5000, 7.0), 1e6 + 0.37 * np.arange(5000)])
def test_a_constant_or_a_straight_line_is_dead(flat):
    assert refusal(record_of(np.concatenate([noise(500), flat])), 6.0).reason.code == "dead"


def test_clipping_is_flagged_and_coarse_counts_are_not():
    decaying = 1000 * noise(6000) * np.exp(-np.arange(6000) / 1500)
    assert clip_window(record_of(decaying.clip(-700, 700)), 5.0, DEFAULT).flags == ("clipped",)
    assert clip_window(record_of(decaying), 5.0, DEFAULT).flags == ()
    assert clip_window(record_of(np.round(0.6 * noise(6000))), 5.0, DEFAULT).flags == ()


def test_twenty_hertz_is_too_slow_for_the_default_band_but_not_for_its_own():
    record = record_of(noise(6000), 20.0)
    assert refusal(record, 20.0).reason.code == "low_rate"
    assert clip_window(record, 20.0, make_recipe(rate_hz=20)).flags == ()


@given(
    rate_hz=st.sampled_from([20.0, 40.0, 62.5, 99.9997, 100.0, 250.0]),
    duration_s=st.floats(0.1, 90),
    onset_s=st.floats(-5, 50),
    gain=st.sampled_from([1e-30, 1e-9, 1.0, 1e9, 1e30]),
    still=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    recipe=st.sampled_from([DEFAULT, PAPER, make_recipe(delay_s=1.234), make_recipe(rate_hz=40)]),
)
def test_any_record_gives_finite_features_or_our_own_error(rate_hz, duration_s, onset_s, gain, still, recipe):
    samples = gain * noise(int(duration_s * rate_hz) + 1)
    samples[int(still[0] * len(samples)) : int(still[1] * len(samples))] = gain
    try:
        cut = clip_window(record_of(samples, rate_hz), onset_s, recipe)
    except Unusable:
        return
    features = feature_vectors(cut.samples[None], recipe)
    assert features.shape == (1, recipe.size)
    assert np.isfinite(features).all()


@given(
    st.lists(st.tuples(st.sampled_from([20, 40, 100, 125]), st.floats(0, 45), st.floats(-20, 20)), max_size=8)
)
def test_a_window_does_not_depend_on_the_records_that_are_cut_with_it(cases):
    onsets = [(record_of(10**gain * noise(60 * rate_hz), rate_hz), s) for rate_hz, s, gain in cases]
    for onset, together in zip(onsets, clip_windows(onsets, DEFAULT), strict=True):
        if isinstance(together, Unusable):
            assert together.reason == refusal(*onset).reason
        else:
            alone = clip_window(*onset, DEFAULT)
            assert together[1:] == alone[1:]
            np.testing.assert_allclose(together.samples, alone.samples, atol=1e-6)


def test_an_absurd_rate_is_refused_before_any_memory_is_taken_for_its_window():
    assert refusal(record_of(noise(6000), 9e8), 0.0).reason.code == "too_short"
