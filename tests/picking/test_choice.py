from dataclasses import replace

import numpy as np
import obspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seisdisc
from seisdisc.core.errors import Unusable
from seisdisc.core.event import Station
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.record import Record, Segment
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.rows import event_of, given_record
from seisdisc.picking.checks import doubt
from seisdisc.pipeline import batch
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.measure import measure_stations
from tests.picking.test_automatic import broken_record, event, near, noise, whole

START = 1.6e9


def picks_of(records, rows=None):
    rows = rows or [Row("", event="one")] * len(records)
    records = [each if isinstance(each, Record) else whole(each) for each in records]
    stations = [
        Station(event_of([row]), given_record(row), replace(each, start=START))
        for row, each in zip(rows, records, strict=True)
    ]
    return [
        each.pick or Unusable(each.reason.code, each.reason.sentence)
        for each in measure_stations(Job(), stations)
    ]


def pick_of(record, **cells):
    return picks_of([record], [Row("", **cells)])[0]


def burst(duration_s, at_s, size, seed, decay_s=2.5):
    after_s = np.arange(100 * duration_s) / 100 - at_s
    return size * (after_s >= 0) * np.exp(-np.abs(after_s) / decay_s) * noise(duration_s, seed)


def three_components(p_size, s_size, s_at_s=26.0, turn=0.0):
    """P at 20 s is twice as large on the vertical, and S twice as large on the horizontals."""
    vertical, north, east = (
        noise(70, n) + burst(70, 20, p_size * p_gain, 10 + n) + burst(70, s_at_s, s_size * s_gain, 20 + n)
        for n, (p_gain, s_gain) in enumerate([(1, 1), (0.5, 2), (0.5, 2)])
    )
    turned = np.cos(turn) * north + np.sin(turn) * east, np.cos(turn) * east - np.sin(turn) * north
    return replace(whole(vertical), horizontals=tuple(map(whole, turned)))


@pytest.mark.parametrize(("s_at_s", "turn"), [(21.5, 0), (26, 1), (45, 2)])
def test_a_clear_s_is_picked_in_any_orientation(s_at_s, turn):
    pick = pick_of(three_components(20, 30, s_at_s, turn))
    assert (pick.onset_s, pick.s_onset_s, pick.flags) == (near(20), near(s_at_s, 0.11), ())


def test_there_is_no_s_pick_without_an_s_wave_or_without_horizontals():
    assert pick_of(three_components(20, 0)).s_onset_s is None
    assert pick_of(replace(three_components(20, 30), horizontals=())).s_onset_s is None


def test_a_p_wave_that_grows_or_comes_too_soon_for_the_distance_gives_no_s_pick():
    vertical, north = (noise(70, n) + burst(70, 20, 10, 10 + n) + burst(70, 23, 40, 20 + n) for n in (0, 1))
    assert pick_of(replace(whole(vertical), horizontals=(whole(north / 2),)), onset_s=20).s_onset_s is None
    assert pick_of(three_components(20, 30), distance_km=50).s_onset_s == near(26, 0.11)
    assert pick_of(three_components(20, 30), distance_km=500).s_onset_s is None


def test_a_dead_or_late_horizontal_costs_only_itself_and_a_given_s_stays():
    record = three_components(20, 30)
    late = replace(whole(record.horizontals[0].segments[0].samples[300:]), offset_s=3.0)
    record = replace(record, horizontals=(whole(np.zeros(7000)), late))
    assert pick_of(record).s_onset_s == near(26, 0.11)
    assert pick_of(record, s_onset_s=27.5).s_onset_s == 27.5


def test_a_record_that_starts_between_p_and_s_gets_no_vote():
    samples = noise(80) + burst(80, 10, 10, 1, decay_s=8) + burst(80, 17, 40, 2)
    pick = pick_of(samples[1200:])
    assert (pick.onset_s, pick.flags) == (near(5), (Flag.STARTS_AFTER_P,))
    assert doubt(pick).code is Reason.DOUBTFUL_ONSET
    assert pick_of(samples).flags == ()


def test_an_s_wave_just_after_the_start_is_known_by_its_horizontals():
    record = three_components(0, 30, s_at_s=4)
    assert pick_of(record).flags == (Flag.STARTS_AFTER_P,)


def test_a_p_wave_in_a_gap_skips_the_record():
    samples = noise(80) + burst(80, 20, 10, 1, decay_s=8) + burst(80, 27, 40, 2)
    record = Record("HHZ", 100.0, (Segment(0, samples[:1900]), Segment(2200, samples[2200:])))
    assert pick_of(record).reason.code is Reason.GAP


@pytest.mark.parametrize("error_s", [-4, 3, 8])
def test_a_wrong_onset_is_flagged_and_not_moved_and_votes_only_if_picked_by_hand(error_s):
    samples = noise(70) + event(70, 20)
    header = pick_of(replace(whole(samples), header_onset_s=20 + error_s))
    manual = pick_of(samples, onset_s=20 + error_s, onset_source=OnsetSource.MANUAL)
    for pick in (header, manual):
        assert (pick.onset_s, pick.flags) == (20 + error_s, (Flag.ONSET_MISMATCH,))
    assert doubt(header)
    assert not doubt(manual)


@pytest.mark.parametrize(("size", "error_s"), [(30, 0), (30, 1.2), (30, -1), (0.3, 0), (0, 0)])
def test_a_given_onset_that_is_about_right_or_too_weak_to_check_is_not_flagged(size, error_s):
    assert pick_of(noise(70) + burst(70, 20, size, 1), onset_s=20 + error_s).flags == ()


@pytest.mark.parametrize("error_s", [-4, 3])
def test_a_predicted_onset_gives_way_to_the_true_one(error_s):
    cells = {"onset_s": 20 + error_s, "onset_source": OnsetSource.PREDICTED}
    pick = pick_of(noise(70) + event(70, 20), **cells)
    assert (pick.onset_s, pick.source, pick.flags) == (near(20), OnsetSource.AUTO, ())
    assert pick_of(noise(70), **cells).onset_s == 20 + error_s


def test_a_second_event_is_flagged_and_a_late_s_wave_is_not():
    assert pick_of(noise(70) + event(70, 10) + event(70, 35, seed=2)).flags == (Flag.SECOND_EVENT,)
    s_wave = np.roll(np.pad(25 * np.hanning(600), (0, 6400)), 2600) * noise(70, 2)
    assert pick_of(noise(70) + burst(70, 10, 15, 1, decay_s=1.5) + s_wave).flags == ()


@pytest.mark.parametrize("other_s", [20, 170, 1500])
def test_another_clear_event_outside_the_window_is_flagged(other_s):
    samples = noise(1600) + event(1600, 100) + event(1600, other_s, seed=2)
    assert pick_of(samples).flags == (Flag.MORE_EVENTS,)
    # Round a given onset only as much is examined as is decoded of a long file.
    assert pick_of(samples, onset_s=100).flags == ((Flag.MORE_EVENTS,) if other_s < 240 else ())


def test_a_spike_and_a_step_are_no_more_events():
    samples = noise(300) + event(300, 100)
    samples[3000] = 1e5
    samples[20000:] += 1e4
    assert pick_of(samples).flags == ()


def network(last):
    return [noise(150, n) + event(150, 60 + n, seed=10 + n) for n in range(3)] + [noise(150, 3) + last]


def test_a_station_with_its_own_earlier_burst_is_picked_where_the_others_are():
    records = network(event(150, 15) + event(150, 62, seed=2))
    assert pick_of(records[-1]).onset_s == near(15)
    assert picks_of(records)[-1].onset_s == near(62)


def test_an_onset_too_weak_by_itself_is_found_where_the_others_are():
    records = [samples[:7500] for samples in network(burst(150, 62, 1.4, 1))]
    assert isinstance(pick_of(records[-1]), Unusable)
    assert picks_of(records)[-1].onset_s == near(62, 0.5)


@pytest.mark.parametrize(
    ("onset_s", "distance_km", "votes"),
    [
        (30, None, True),
        (85, None, True),
        (120, None, False),
        (30, 70, False),
        (85, 70, False),
        (110, 400, True),
    ],
)
def test_an_onset_that_cannot_be_the_events_gets_no_vote(onset_s, distance_km, votes):
    rows = [Row("", event="one", distance_km=distance_km and km) for km in (60, 66, 72, distance_km)]
    *others, pick = picks_of(network(event(150, onset_s)), rows)
    assert (pick.onset_s, not doubt(pick)) == (near(onset_s), votes)
    assert not any(map(doubt, others))


def test_stations_check_each_other_however_the_batch_is_stacked(tmp_path, monkeypatch):
    for number, samples in enumerate(network(event(150, 15) + event(150, 62, seed=2))):
        header = {"station": f"S{number}", "channel": "HHZ", "sampling_rate": 100, "starttime": START}
        obspy.Trace(samples, header).write(tmp_path / f"{number}.mseed", "MSEED")
    monkeypatch.setattr(batch, "STACK_RECORDS", 1)
    onsets_s = [row.onset_s for row in seisdisc.classify(tmp_path).records]
    assert onsets_s == [near(60), near(61), near(62), near(62)]


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    rate_hz=st.floats(1, 500),
    runs=st.lists(
        st.tuples(st.integers(0, 4000), st.integers(1, 3000), st.integers(-9, 9)), min_size=1, max_size=3
    ),
    given_s=st.none() | st.floats(-100, 1e9),
    source=st.sampled_from([OnsetSource.TABLE, OnsetSource.PREDICTED]),
    offset_s=st.floats(-50, 50),
)
def test_any_three_components_give_a_reason_or_an_s_after_p(rate_hz, runs, given_s, source, offset_s):
    record = broken_record(rate_hz, runs)
    record = replace(record, horizontals=(replace(record, offset_s=offset_s),))
    pick = pick_of(record, onset_s=given_s, onset_source=source)
    assert (
        isinstance(pick, Unusable)
        or pick.s_onset_s is None
        or pick.onset_s < pick.s_onset_s < record.duration_s
    )
