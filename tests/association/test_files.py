"""The right events from files as users bring them, and from what they hold in Python."""

import shutil

import numpy as np
import obspy
import pandas as pd
import pytest
from obspy.core import event as quakeml

import seisdisc
from tests.io.writing import START, trace, write

ONSET_S = 20.0


def shaking(seed=0, length_s=80, onset_s=ONSET_S):
    """Counts at 100 Hz: noise, then a sharp arrival that dies away."""
    time_s = np.arange(length_s * 100) / 100 - onset_s
    size = 20 + 3000 * np.exp(-np.abs(time_s) / 3) * (time_s >= 0)
    return (np.random.default_rng(seed).normal(size=len(time_s)) * size).round().astype(np.int32)


def test_a_channel_split_over_files_gives_the_whole_files_result(tmp_path):
    whole = seisdisc.classify(trace(shaking())).records[0]
    write(tmp_path / "ev/a.sac", trace(shaking()[:2300]), format="SAC")
    write(tmp_path / "ev/b.sac", trace(shaking()[2300:], start=START + 23), format="SAC")
    (row,) = seisdisc.classify(tmp_path / "ev", records=tmp_path / "r.csv").records
    assert (row.onset_s, row.p_explosion) == pytest.approx((whole.onset_s, whole.p_explosion), abs=1e-3)
    assert seisdisc.classify(tmp_path / "r.csv").records[0].p_explosion == row.p_explosion


def test_a_gap_between_the_files_skips_the_one_event(tmp_path):
    write(tmp_path / "a", trace(shaking()[:2300]))
    write(tmp_path / "b", trace(shaking()[2400:], start=START + 24))
    assert [row.reason.code for row in seisdisc.classify(tmp_path).records] == ["gap"]


def test_copies_links_and_filtered_versions_leave_one_vote_to_the_raw_record(tmp_path):
    raw = write(tmp_path / "ev/raw_record.mseed", trace(shaking()))
    write(tmp_path / "ev/f.sac", trace(shaking()).filter("lowpass", freq=3), format="SAC")
    write(tmp_path / "ev/other.mseed", trace(shaking(1), station="B"))
    shutil.copy(raw, tmp_path / "ev/raw_record_copy.mseed")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/raw_record.mseed").symlink_to(raw)
    result = seisdisc.classify(tmp_path)
    assert (len(result.events), result.summary.redundant) == (1, 3)
    assert [row.path for row in result.records] == [str(tmp_path / "ev/other.mseed"), str(raw)]


def test_two_events_under_one_placeholder_header_are_not_taken_for_copies(tmp_path):
    for seed in (1, 2):
        write(tmp_path / f"{seed}.mseed", trace(shaking(seed)))
    assert [event.event for event in seisdisc.classify(tmp_path).events] == ["1", "2"]


def test_the_next_band_stands_in_for_a_record_that_is_skipped(tmp_path):
    write(tmp_path / "hh", trace(shaking()[:2500]))
    write(tmp_path / "bh", trace(shaking(), "BHZ"))
    assert [row.channel for row in seisdisc.classify(tmp_path).records] == ["XX.ABC..BHZ"]


def test_stretches_days_apart_are_separate_events_in_the_table_too(tmp_path):
    days = (0, 3, 9)
    write(tmp_path / "all.mseed", *(trace(shaking(day), start=START + day * 86_400) for day in days))
    first = seisdisc.classify(tmp_path / "all.mseed", records=tmp_path / "r.csv")
    assert [row.onset_s for row in first.records] == pytest.approx(
        [d * 86_400 + ONSET_S for d in days], abs=0.1
    )
    assert len(first.events) == 3
    assert seisdisc.classify(tmp_path / "r.csv").events == first.events


def test_a_station_that_joins_a_file_late_keeps_its_row_when_the_table_is_read_again(tmp_path):
    late = [trace(shaking(1), station=station, start=START + 9000) for station in "AB"]
    write(tmp_path / "all.mseed", trace(shaking(), station="A"), *late)
    first = seisdisc.classify(tmp_path / "all.mseed", records=tmp_path / "r.csv")
    assert seisdisc.classify(tmp_path / "r.csv").events == first.events
    assert len(first.records) == 3


def test_an_event_runs_on_into_the_next_file_although_that_has_its_own(tmp_path):
    samples = shaking(length_s=1400, onset_s=695)
    write(tmp_path / "0", trace(samples[:70_000]))
    write(tmp_path / "1", trace(samples[70_000:], start=START + 700))
    (tmp_path / "manifest.csv").write_text("path,onset\n0,695\n1,300\n")
    rows = seisdisc.features(tmp_path).records
    assert [(row.path[-1], row.onset_s) for row in rows] == [("0", 695), ("1", 300)]


def test_a_second_clear_event_in_one_stretch_is_flagged():
    (row,) = seisdisc.classify(trace(np.r_[shaking(length_s=200), shaking(1, length_s=200)])).records
    assert "more_events" in row.flags


@pytest.fixture
def long_files(tmp_path):
    for station, onset_s in (("A", 100), ("B", 103), ("C", 500)):
        write(tmp_path / f"d/{station}.mseed", trace(shaking(onset_s, 590, onset_s), station=station))
    return tmp_path / "d"


def test_onsets_far_apart_in_files_that_cover_the_same_time_are_two_events(long_files):
    a, b, c = (row.event for row in seisdisc.classify(long_files).records)
    assert a == b != c


def test_in_an_event_that_the_user_names_such_a_station_does_not_vote(long_files):
    rows = seisdisc.classify(long_files, group="folder", onset="auto").records
    assert [row.reason.code == "other_event" for row in rows] == [False, False, True]


def test_options_work_again_on_a_table_that_seisdisc_wrote_and_a_typed_cell_stands(tmp_path):
    for station in "AB":
        write(tmp_path / f"ev/{station}", *(trace(shaking(), code, station) for code in ("HHZ", "BHZ")))
    seisdisc.classify(tmp_path / "ev", records=(table := tmp_path / "r.csv"))
    again = seisdisc.classify(table, group="file", channel="BHZ").records
    assert [(row.event, row.channel) for row in again] == [("A", "XX.A..BHZ"), ("B", "XX.B..BHZ")]
    seisdisc.classify(table, channel="BHZ", records=tmp_path / "bhz.csv")
    for asked, used in ((None, "BHZ"), ("HHZ", "HHZ")):
        assert seisdisc.classify(tmp_path / "bhz.csv", channel=asked).records[0].channel.endswith(used)
    frame = pd.read_csv(table)
    frame.loc[1, "onset_source"] = "manual"
    frame.loc[0, ["event", "onset"]] = "mine", 21.5
    frame.to_csv(table, index=False)
    typed, accepted = seisdisc.classify(table, group="file").records
    assert accepted.onset_source == "manual"
    assert (typed.event, typed.onset_s, typed.onset_source) == ("mine", 21.5, "manual")


def test_a_table_of_events_gives_label_note_and_place(tmp_path):
    write(tmp_path / "ev7.mseed", trace(shaking()))
    (tmp_path / "e.csv").write_text("event,label,note,latitude,magnitude\nev7,quarry blast,seen,46.5,-0.3\n")
    (event,) = seisdisc.classify(tmp_path / "ev7.mseed", tmp_path / "e.csv").events
    assert (event.label, event.note, event.latitude, event.magnitude) == ("explosion", "seen", 46.5, -0.3)
    assert event.time == pytest.approx(START.timestamp + ONSET_S, abs=0.1)


def test_a_decision_finds_its_event_by_time_where_the_id_is_reused_or_has_changed(tmp_path):
    write(tmp_path / "1.mseed", trace(shaking()))
    write(tmp_path / "2.mseed", trace(shaking(1), start=START + 2000))
    lines = [f"1,blast,{START + 20}", f"1,quake,{START + 86_400}", f"old,other,{START + 2020}"]
    (tmp_path / "e.csv").write_text("\n".join(["event,label,time", *lines]))
    assert [event.label for event in seisdisc.classify(tmp_path, tmp_path / "e.csv").events] == [
        "explosion",
        "other",
    ]


def test_a_channel_in_three_folders_is_whole_in_the_table_too(tmp_path):
    for first, stop in ((0, 1000), (1000, 2300), (2300, 8000)):
        write(tmp_path / f"d/{first}/a", trace(shaking()[first:stop], start=START + first / 100))
    (event,) = seisdisc.classify(tmp_path / "d", records=tmp_path / "r.csv").events
    assert event.p_explosion == seisdisc.classify(tmp_path / "r.csv").events[0].p_explosion is not None


def test_a_sac_header_gives_the_events_place_and_size(tmp_path):
    located = trace(shaking())
    located.stats.sac = {"evla": 46.5, "evlo": 238.0, "evdp": 7500.0, "mag": 2.1}
    (event,) = seisdisc.classify(write(tmp_path / "a.sac", located, format="SAC")).events
    assert (event.latitude, event.longitude, event.depth_km, event.magnitude) == (46.5, -122, 7.5, 2.1)


def test_a_data_frame_is_a_table_and_results_convert_to_one(tmp_path):
    path = write(tmp_path / "a.mseed", trace(shaking()))
    result = seisdisc.classify(
        pd.DataFrame({"path": [path], "event": ["007"], "onset": [START + 20.5], "mine": ["x"]})
    )
    records = result.to_dataframe("records")
    assert records.loc[0, ["event", "onset", "mine"]].tolist() == ["007", 20.5, "x"]
    assert result.to_dataframe()["time"].tolist() == [pd.Timestamp((START + 20.5).datetime, tz="UTC")]
    assert seisdisc.classify(records).events == result.events


def test_an_onset_may_be_a_time():
    assert seisdisc.features(trace(shaking()), onset=START + 21).records[0].onset_s == 21


def test_a_stream_brings_its_label_and_each_stations_pick():
    stream = obspy.Stream([trace(shaking(), station=station) for station in "AB"])
    known = seisdisc.EventStream(stream, label="blast", picks={"XX.A": START + 20.25}, distances_km={"B": 30})
    a, b = seisdisc.classify(known).records
    assert (a.onset_s, a.onset_source, b.onset_source, b.distance_km) == (20.25, "table", "auto", 30)
    assert (a.event, a.label) == (b.event, "explosion")


def catalogue_event(name, onset_s):
    pick = quakeml.Pick(
        time=START + onset_s, phase_hint="P", waveform_id=quakeml.WaveformStreamID("XX", "ABC")
    )
    arrival = quakeml.Arrival(pick_id=pick.resource_id, phase="P", distance=0.3)
    origin = quakeml.Origin(time=pick.time - 5, latitude=46, longitude=7, arrivals=[arrival])
    return quakeml.Event(resource_id=f"smi:local/{name}", picks=[pick], origins=[origin])


def test_a_catalogue_gives_a_stream_its_picks_and_distances_and_finds_its_events():
    stream = trace(np.r_[shaking(length_s=400), shaking(1, length_s=400)])
    catalog = quakeml.Catalog([catalogue_event("one", 20.25), catalogue_event("two", 420.5)])
    result = seisdisc.classify(stream, catalog=catalog)
    assert [(row.event, row.onset_s, row.latitude) for row in result.records] == [
        ("one", 20.25, 46),
        ("two", 420.5, 46),
    ]
    assert result.records[0].distance_km == pytest.approx(33.4, abs=0.1)


@pytest.mark.parametrize(("name", "count"), [("france", 9), ("carolinas", 7), ("socal", 95), ("onsets", 109)])
def test_real_events_are_found_again_in_one_flat_folder(real_data, tmp_path, name, count):
    truth = {}
    for number, row in enumerate(pd.read_csv(real_data / name / "manifest.csv").itertuples()):
        (tmp_path / f"{number}").symlink_to(real_data / name / row.path)
        truth[str(tmp_path / f"{number}")] = row.event
    rows = seisdisc.pick(tmp_path, auto=True, onset=5).records
    assert len({row.event for row in rows}) == len({(row.event, truth[row.path]) for row in rows}) == count
