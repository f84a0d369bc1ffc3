import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from seisdisc.core.record import Record
from seisdisc.processing.despike import remove_spikes
from tests.io.writing import load_all


def despiked(samples):
    (count,) = remove_spikes(stack := np.array([samples]))
    return stack[0], count


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=2000)


@given(
    seed=st.integers(0, 99),
    first=st.integers(0, 1997),
    shape=st.sampled_from([(1,), (-1,), (1, 1), (1, -1), (1, 1, 1), (0.5, 1, 0.5)]),
    height=st.floats(60, 1e9),
)
def test_a_spike_anywhere_is_removed_and_nothing_else_is_touched(seed, first, shape, height):
    spiky, span = noise(seed), slice(first, first + len(shape))
    spiky[span] += height * np.array(shape)
    cleaned, count = despiked(spiky)
    assert count == 1
    assert np.abs(cleaned).max() <= np.abs(noise(seed)).max()
    assert np.count_nonzero(cleaned != noise(seed)) <= 3


@given(seed=st.integers(0, 99), first=st.integers(0, 900), stop=st.integers(1000, 2000), at_end=st.booleans())
def test_a_spike_beside_a_gap_is_removed_and_other_rows_are_left_alone(seed, first, stop, at_end):
    stack = np.array([noise(seed + row) for row in range(3)])
    stack[1, :first] = stack[1, stop:] = np.nan
    clean = stack.copy()
    stack[1, place := stop - 1 if at_end else first] += 1000
    assert remove_spikes(stack) == [0, 1, 0]
    assert abs(stack[1, place]) < 5
    stack[1, place] = clean[1, place]
    np.testing.assert_array_equal(stack, clean)


@pytest.mark.parametrize("places", [(500, 512), (500, 530, 560), range(100, 1900, 100)])
def test_spikes_do_not_hide_each_other(places):
    spiky = noise()
    spiky[list(places)] += 500
    cleaned, count = despiked(spiky)
    assert (count, np.abs(cleaned).max() < 5) == (len(places), True)


@given(cycles_per_sample=st.floats(0.02, 0.45), decay_samples=st.floats(9, 300), height=st.floats(10, 1e6))
@example(cycles_per_sample=0.035, decay_samples=9.4, height=2e5)
def test_a_sharp_onset_is_no_spike(cycles_per_sample, decay_samples, height):
    samples, after = noise(), np.arange(1000)
    samples[1000:] += height * np.cos(2 * np.pi * cycles_per_sample * after) * np.exp(-after / decay_samples)
    assert despiked(samples)[1] == 0


def test_steps_and_the_flicker_of_one_count_are_no_spikes():
    assert despiked(noise() + 1000 * (np.arange(2000) > 700))[1] == 0
    assert despiked((noise() / 5).round())[1] == 0


@pytest.mark.parametrize("name", ["onsets", "socal"])
def test_no_analysts_onset_is_touched(real_data, name):
    pairs = load_all(real_data / name)
    assert len(pairs) > 100
    for row, record in pairs:
        assert isinstance(record, Record)
        onset = round((row.onset_s or record.header_onset_s) * record.rate_hz)
        samples = record.between(onset - 200, onset + 200)
        assert despiked(samples)[1] == 0, row.path
