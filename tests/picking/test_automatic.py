import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, resample_poly, sosfilt

from seisdisc.core.record import Record, Segment
from seisdisc.core.travel_times import p_travel_limits_s
from seisdisc.picking.automatic import Search, find_onsets
from seisdisc.picking.timing import refine


def pick_onsets(searches):
    return refine(find_onsets(searches))


def noise(duration_s, seed=0):
    return np.random.default_rng(seed).normal(size=round(100 * duration_s))


def event(duration_s, p_s, size=30.0, s_minus_p_s=4.0, seed=1):
    """At 100 Hz: a P wave that starts with a kick, and an S three times its size, from 2 to 12 Hz."""
    after_s = np.arange(round(100 * duration_s)) / 100 - p_s
    envelope = sum(
        gain * (after_s >= lag_s) * np.exp(-np.abs(after_s - lag_s) / decay_s)
        for gain, lag_s, decay_s in [(1, 0, 2.5), (3, s_minus_p_s, 4)]
    )
    shaking = envelope * noise(duration_s, seed)
    shaking[round(100 * p_s)] = 4
    return 2 * size * sosfilt(butter(4, [2, 12], "bandpass", fs=100, output="sos"), shaking)


def whole(samples, rate_hz=100.0):
    return Record("HHZ", rate_hz, (Segment(0, samples),))


def onset_s(record, **known):
    (pick,) = pick_onsets([Search(record if isinstance(record, Record) else whole(record), **known)])
    return pick and pick.onset_s


def near(time_s, within_s=0.08):
    return pytest.approx(time_s, abs=within_s)


@pytest.mark.parametrize("p_s", [1.2, 2.0, 10.03, 47.5, 127.9, 128.1, 300.0])
def test_p_is_picked_and_not_the_larger_s(p_s):
    assert onset_s(noise(p_s + 40) + event(p_s + 40, p_s)) == near(p_s)


def test_a_record_of_a_few_seconds_is_picked():
    assert onset_s(noise(6) + event(6, 2.5)) == near(2.5)


@pytest.mark.parametrize("later_s", [22, 45, 200])
def test_the_first_event_wins_over_a_later_one_a_few_times_larger(later_s):
    assert onset_s(noise(240) + event(240, 10, 30) + event(240, later_s, 120, seed=2)) == near(10)


@pytest.mark.parametrize("later_s", [13, 22, 105, 200])
def test_a_faint_precursor_gives_way_to_a_far_larger_event(later_s):
    assert onset_s(noise(240) + event(240, 10, 3) + event(240, later_s, 900, seed=2)) == near(later_s)


def test_an_origin_keeps_its_faint_event_from_a_far_larger_one():
    assert onset_s(noise(120) + event(120, 10, 3) + event(120, 60, 900, seed=2), origin_s=5) == near(10, 0.3)


def test_the_first_of_equal_events_is_found_in_hours_of_louder_noise():
    samples = noise(7200) * np.interp(np.arange(720_000), [100_000, 720_000], [1, 100])
    samples[30_000:36_000] += event(60, 15, 8)
    samples[80_000:86_000] += event(60, 15, 8)
    assert onset_s(samples) == near(315)


@pytest.mark.parametrize("seed", range(5))
def test_a_tiny_event_with_little_below_20_hz_is_picked(seed):
    after_s = np.arange(6000) / 100 - 15
    shaking = 40 * (after_s >= 0) * np.exp(-np.abs(after_s) / 0.8) * noise(60, seed + 10)
    samples = noise(60, seed) + sosfilt(butter(2, 30, "highpass", fs=100, output="sos"), shaking)
    assert onset_s(samples) == near(15)


def test_a_faint_burst_does_not_win_over_a_clear_event():
    samples = noise(80)
    samples[1000:1300] *= 1 + 1.5 * np.hanning(300)
    assert onset_s(samples + event(80, 40)) == near(40)


def test_spikes_are_not_onsets():
    samples = noise(60)
    samples[[500, 1200, 1201]] = [1e5, -3e3, -3e3]
    assert onset_s(samples) is None
    assert onset_s(samples + event(60, 25)) == near(25)


@pytest.mark.parametrize("gap", [1, 30, 900])
def test_the_edges_of_padding_and_gaps_are_not_onsets(gap):
    def broken(samples):
        segments = Segment(0, samples[:0]), Segment(500, samples[500:1500])
        return Record("HHZ", 100.0, (*segments, Segment(1500 + gap, samples[1500 + gap :] + 5e3)))

    assert onset_s(broken(noise(70))) is None
    assert onset_s(broken(noise(70) + event(70, 30))) == near(30)


def test_noise_and_dead_channels_have_no_onset():
    records = [noise(60, seed) for seed in range(20)] + [np.full(6000, 7), np.arange(6000), np.zeros(0)]
    assert [onset_s(samples) for samples in records] == [None] * len(records)


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-12, 0), (1e30, 0), (1, 1e9)])
def test_gain_polarity_and_offset_change_nothing(gain, offset):
    samples = noise(60) + event(60, 15, 5)
    assert onset_s(gain * samples + offset) == near(onset_s(samples), 0.001)


def test_microseism_far_larger_than_the_event_changes_nothing():
    swell = 1000 * np.sin(2 * np.pi * 0.15 * np.arange(6000) / 100)
    assert onset_s(noise(60) + event(60, 15) + swell) == near(15)


@pytest.mark.parametrize("rate_hz", [40, 50, 80, 125, 128, 200, 1000])
def test_another_rate_gives_the_same_onset(rate_hz):
    samples = noise(60) + event(60, 15.03)
    resampled = whole(resample_poly(samples, rate_hz, 100), rate_hz)
    assert onset_s(resampled) == near(onset_s(samples), 1.5 / min(rate_hz, 100))


@pytest.mark.parametrize("rate_hz", [10, 20])
def test_slow_records_are_picked(rate_hz):
    samples = resample_poly(noise(60) + event(60, 15), rate_hz, 100)
    assert onset_s(whole(samples, rate_hz)) == near(15, 0.25)


def test_a_pick_does_not_depend_on_its_batch():
    searches = []
    for seed in range(40):
        samples, rate_hz = noise(40 + seed, seed) + event(40 + seed, 9, seed % 5), (40, 100, 125)[seed % 3]
        record = whole(resample_poly(samples, rate_hz, 100), rate_hz)
        searches.append(Search(record, origin_s=5 if seed % 2 else None))
    assert pick_onsets(searches) == [pick_onsets([search])[0] for search in searches]


def test_an_origin_and_a_distance_choose_among_events():
    samples = noise(200) + event(200, 20) + event(200, 70, seed=2) + event(200, 120, seed=3)
    assert onset_s(samples, origin_s=-5) == near(20)
    assert onset_s(samples, origin_s=65) == near(70)
    assert onset_s(samples, origin_s=30) == near(70)
    assert onset_s(samples, origin_s=65, distance_km=400) == near(120)
    assert onset_s(samples, origin_s=150) is None
    assert onset_s(samples, origin_s=-500) is None
    assert onset_s(samples, origin_s=500) is None


@pytest.mark.parametrize("degrees", [0.02, 0.5, 2, 7, 20, 50, 90])
def test_the_span_holds_the_p_of_a_standard_earth(degrees):
    from obspy.taup import TauPyModel

    earliest_s, latest_s = p_travel_limits_s(111.2 * degrees)
    for depth_km in (0, 60):
        assert (
            earliest_s < TauPyModel("iasp91").get_travel_times(depth_km, degrees, ["ttp"])[0].time < latest_s
        )


def test_a_weaker_onset_is_less_certain():
    weak, strong = pick_onsets([Search(whole(noise(60) + event(60, 15, size))) for size in (1.2, 100)])
    assert weak.uncertainty_s > 1.5 * strong.uncertainty_s


def test_hours_of_noise_and_a_year_of_gap_take_little_memory():
    year = 365 * 86400 * 100
    hours, later = (100 * noise(12 * 3600)).astype(np.int32), 100 * (noise(60) + event(60, 15))
    tracemalloc.start()
    found_s = onset_s(Record("HHZ", 100.0, (Segment(0, hours), Segment(year, later))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found_s == near(year / 100 + 15)
    assert peak < hours.nbytes / 2


def broken_record(rate_hz, runs):
    """Each run has a length, a gap after it, and a power of ten by which its second half is larger."""
    segments, first = [], 0
    for length, gap, power in runs:
        samples = noise(length / 100, gap)
        samples[length // 2 :] *= 10.0**power
        segments.append(Segment(first, samples))
        first += length + gap
    return Record("HHZ", rate_hz, tuple(segments))


@pytest.mark.filterwarnings("error")
@given(
    rate_hz=st.floats(1, 1000),
    runs=st.lists(
        st.tuples(st.integers(0, 4000), st.integers(1, 3000), st.integers(-9, 9)), min_size=1, max_size=4
    ),
    origin_s=st.none() | st.floats(-200, 200),
    distance_km=st.none() | st.floats(0, 20000),
)
def test_any_record_gives_no_onset_or_one_inside_it(rate_hz, runs, origin_s, distance_km):
    record = broken_record(rate_hz, runs)
    (pick,) = pick_onsets([Search(record, origin_s, distance_km)])
    assert pick is None or (0 < pick.onset_s < record.duration_s and 0 < pick.uncertainty_s < np.inf)
