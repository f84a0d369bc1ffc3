import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from seisdisc.core.record import Record
from seisdisc.processing.despike import remove_spikes
from tests.io.writing import load_all

SPIKES = [(1,), (-1,), (1, 1), (1, -1), (1, 1, 1), (0.5, 1, 0.5)]
GLITCHES = [(1,) * 5, (1, -1, 0.6, 0, -1), (-1,) * 10]


def despiked(samples):
    (count,) = remove_spikes(stack := np.array([samples]))
    return stack[0], count


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=2000)


@given(
    seed=st.integers(0, 99),
    spike=st.tuples(st.integers(0, 1997), st.sampled_from(SPIKES))
    | st.tuples(st.integers(6, 1984), st.sampled_from(GLITCHES)),
    height=st.floats(60, 1e9),
)
def test_a_spike_anywhere_is_removed_and_nothing_else_is_touched(seed, spike, height):
    first, shape = spike
    spiky, span = noise(seed), slice(first, first + len(shape))
    spiky[span] += height * np.array(shape)
    cleaned, count = despiked(spiky)
    assert count == 1
    assert np.abs(cleaned).max() <= np.abs(noise(seed)).max()
    assert np.count_nonzero(cleaned != noise(seed)) <= len(shape)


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


@given(cycles_per_sample=st.floats(0.02, 0.45), decay_samples=st.floats(5, 300), height=st.floats(10, 1e6))
@example(cycles_per_sample=0.035, decay_samples=9.4, height=2e5)
def test_a_sharp_onset_is_no_spike(cycles_per_sample, decay_samples, height):
    samples, after = noise(), np.arange(1000)
    samples[1000:] += height * np.cos(2 * np.pi * cycles_per_sample * after) * np.exp(-after / decay_samples)
    assert despiked(samples)[1] == 0


@given(
    seed=st.integers(0, 99),
    first=st.integers(20, 1900),
    width=st.integers(11, 2000),
    height=st.floats(60, 1e6),
)
def test_a_jump_in_level_is_taken_out_whether_or_not_it_comes_back(seed, first, width, height):
    samples = noise(seed)
    samples[first : first + width] -= height
    cleaned, count = despiked(samples)
    assert count in (1, 2)
    assert np.ptp(cleaned) < 3 * np.ptp(noise(seed))


def test_older_recipes_lose_only_their_spikes():
    stack = np.array([noise(), noise(), noise()])
    stack[0, 700:703] += 1000
    stack[1, 700:705] += 1000
    stack[2, 700:] += 1000
    assert remove_spikes(stack, spikes_only=True) == [1, 0, 0]


def test_the_edges_of_a_filled_gap_are_left_for_its_own_flag():
    assert despiked(np.where(abs(np.arange(2000) - 900) < 200, 0, noise() + 1000))[1] == 0


def test_the_flicker_of_one_count_is_no_spike():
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
