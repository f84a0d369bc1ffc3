"""Data sets that SeisBench's own writer made."""

import csv
import shutil
import sys

import numpy as np
import obspy
import pytest

import seisdisc
from seisdisc.core.errors import InputError, UsageError
from seisdisc.io.inputs import find_inputs
from seisdisc.simulation.records import simulate_record
from tests.io.writing import load_all

START = obspy.UTCDateTime("2020-05-01T12:00:00")
pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")  # SeisBench's use of pandas

FORMAT = {"dimension_order": "CW", "component_order": "ENZ", "sampling_rate": 100}


@pytest.fixture(scope="session")
def write_set(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # Importing it would write to the home folder.
        patch.setenv("SEISBENCH_CACHE_ROOT", str(tmp_path_factory.mktemp("seisbench")))
        data = pytest.importorskip("seisbench.data")

    def write(folder, traces, chunk="", layout=FORMAT, block=4):
        with data.WaveformDataWriter(
            folder / f"metadata{chunk}.csv", folder / f"waveforms{chunk}.hdf5"
        ) as writer:
            writer.data_format, writer.bucket_size = layout, block
            for facts, samples in traces:
                writer.add_trace(dict(facts), samples)
        return folder

    return write


def trace(number):
    """Two stations an event. Lengths differ, so that blocks are padded."""
    event, rng = number // 2, np.random.default_rng(number)
    kind = ("earthquake", "explosion")[event % 2]
    samples = rng.normal(0, 0.002, (3, 6000 + 10 * number)).astype(np.float32)
    samples[2] += simulate_record(rng, kind, 100, samples.shape[1] / 100, 15, (40, 40)).samples
    return {
        "source_id": f"00{event}",
        "source_type": ("earthquake", "quarry_blast")[event % 2],
        "source_origin_time": str(START + 3600 * event + 8),
        "trace_start_time": str(START + 3600 * event),
        "station_network_code": "XX",
        "station_code": f"S{number % 2}",
        "trace_channel": "HH",
        "trace_P_arrival_sample": 1500.0,
        "path_ep_distance_km": 40.0,
        "split": "train",
    }, samples


@pytest.fixture(scope="session")
def traces():
    return [trace(number) for number in range(20)]


@pytest.fixture(scope="session")
def chunked(write_set, traces, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets") / "my set"
    (write_set(folder, traces[:9], "_a") / "chunks").write_text("_a\n_b\n")
    return write_set(folder, traces[9:], "_b")


def only_record(folder):
    ((row, record),) = load_all(folder)
    return row, record


def test_blocks_and_chunks_give_the_samples_that_seisbench_reads(chunked):
    from seisbench.data import WaveformDataset

    theirs = WaveformDataset(chunked, component_order="Z")
    expected = {len(samples): samples for samples in (theirs.get_waveforms(i)[0] for i in range(len(theirs)))}
    records = [record for _, record in load_all(chunked)]
    assert len(records) == len(expected) == 20
    for record in records:
        np.testing.assert_array_equal(record.between(0, record.length), expected[record.length])


def test_a_set_gives_the_verdicts_of_its_traces_as_streams(chunked, traces):
    result = seisdisc.classify(chunked, jobs=2)
    assert [(v.event, v.stations > 0) for v in result.events] == [(f"00{n}", True) for n in range(10)]
    facts, samples = traces[3]
    header = {"sampling_rate": 100, "channel": "HHZ", "sac": {"dist": 40.0}}
    alone = seisdisc.classify(obspy.Trace(samples[2], header), onset=15)
    (row,) = [row for row in result.records if (row.event, row.channel) == ("001", "XX.S1..HHZ")]
    assert row.p_explosion == pytest.approx(alone.records[0].p_explosion, abs=2e-4)
    assert (row.label, row.onset_s, row.distance_km, row.extra["split"]) == ("explosion", 15, 40, "train")
    assert row.origin == obspy.UTCDateTime(facts["source_origin_time"]).timestamp


def test_either_file_names_its_chunk_and_a_parent_folder_all(chunked):
    counts = [
        len(find_inputs([path]).rows) for path in (chunked / "metadata_a.csv", chunked / "waveforms_b.hdf5")
    ]
    assert counts == [9, 11]
    assert seisdisc.features(chunked.parent, chunked / "metadata_a.csv").summary.usable == 20


def test_rows_round_trip_through_the_records_and_picks_tables(chunked, tmp_path):
    first = seisdisc.classify(chunked, records=tmp_path / "records.csv")
    assert seisdisc.classify(tmp_path / "records.csv").events == first.events

    seisdisc.pick(chunked, output=tmp_path / "picks.csv", auto=True)
    with open(tmp_path / "picks.csv", newline="") as file:
        path = next(csv.DictReader(file))["path"]
    (tmp_path / "mine.csv").write_text(f'path,onset,onset_source\n"{path}",15.5,manual\n')
    assert seisdisc.classify(tmp_path / "picks.csv").events == first.events
    rows = seisdisc.classify(chunked, tmp_path / "mine.csv").records
    assert sorted(row.onset_s for row in rows) == [15] * 19 + [15.5]
    assert all(row.label for row in rows)


def test_train_and_the_review_page_take_a_set(chunked, tmp_path):
    training = seisdisc.train(chunked, method="mlp", jobs=1)
    assert (training.summary.usable, training.unlabelled) == (20, 0)
    seisdisc.classify(chunked, model=training.model, report=tmp_path / "review.html")
    assert (tmp_path / "review.html").read_text().count('"traces":') == 20


def test_a_sets_files_are_never_overwritten(chunked, tmp_path):
    seisdisc.classify(chunked / "metadata_a.csv", records=tmp_path / "records.csv")
    for given in (chunked, tmp_path / "records.csv"):
        for name in ("metadata_a.csv", "waveforms_a.hdf5"):
            with pytest.raises(UsageError, match=r"also an input|end its name in \.csv"):
                seisdisc.classify(given, output=chunked / name)


@pytest.mark.parametrize(
    ("layout", "more", "arrange"),
    [
        (FORMAT | {"dimension_order": "WC"}, {}, np.transpose),
        (FORMAT | {"component_order": ["Z", "N", "E"]}, {}, np.flipud),
        (FORMAT, {"trace_component_order": "Z12"}, np.flipud),
        (FORMAT | {"component_order": "Z"}, {}, lambda samples: samples[2:]),
        (FORMAT | {"sampling_rate": 20}, {"trace_sampling_rate_hz": 100}, np.array),
        ({"component_order": "ENZ"}, {"trace_dt_s": 0.01}, np.array),
        (FORMAT, {"trace_name": "odd/name #1 %20.hdf5#x"}, np.array),
    ],
)
def test_every_layout_gives_the_vertical(write_set, traces, tmp_path, layout, more, arrange):
    facts, samples = traces[0]
    row, record = only_record(write_set(tmp_path, [(facts | more, arrange(samples))], layout=layout))
    assert (record.channel, record.rate_hz, record.start, row.onset_s) == (
        "XX.S0..HHZ",
        100,
        START.timestamp,
        15,
    )
    np.testing.assert_array_equal(record.between(0, record.length), samples[2])


@pytest.mark.parametrize(
    ("facts", "label"),
    [
        ({"source_type": "qb"}, "explosion"),
        ({"source_type": "surface event", "trace_category": "earthquake"}, "other"),
        ({"source_type": "zz", "trace_category": "earthquake"}, ""),
        ({"source_type": "thunder", "source_type_pnsn_label": "th"}, "other"),
        ({"source_type": "sn"}, "other"),
        ({"source_type": "explosion", "source_type_pnsn_label": "eq"}, ""),
        ({"trace_category": "earthquake_local"}, "earthquake"),
        ({"source_type": "earthquake", "trace_category": "noise"}, "other"),
        ({"split": "dev"}, ""),
    ],
)
def test_a_label_is_never_a_guess(write_set, traces, tmp_path, facts, label):
    assert only_record(write_set(tmp_path, [(facts, traces[0][1])]))[0].label == label


def test_the_columns_of_other_public_sets_are_understood(write_set, traces, tmp_path):
    facts = {
        "event_id": "uw1",
        "station_code": "A",
        "station_channel_code": "EH",
        "station_location_code": 1.0,
    }
    facts |= {"trace_Pg_arrival_sample": 1600, "trace_Pn_arrival_sample": 1550, "trace_p_arrival_sample": -1}
    facts |= {"trace_pP_arrival_sample": 900, "source_latitude_deg": 45, "station_latitude_deg": 46}
    facts |= {"source_longitude_deg": 7, "station_longitude_deg": 7, "note": 'two\nlines, "quoted"'}
    row, record = only_record(write_set(tmp_path, [(facts, traces[0][1])]))
    assert (row.event, row.channel, row.onset_s, record.start) == ("uw1", ".A.01.EHZ", 15.5, None)
    assert row.distance_km == pytest.approx(111.2, abs=0.1)


@pytest.mark.parametrize(
    ("layout", "code"), [({"sampling_rate": 100}, "no_vertical"), ({"component_order": "ENZ"}, "unreadable")]
)
def test_an_unstated_order_or_rate_is_not_guessed(write_set, traces, tmp_path, layout, code):
    assert only_record(write_set(tmp_path, traces[:1], layout=layout))[1].reason.code == code


def test_a_damaged_chunk_or_row_costs_nothing_else(chunked, tmp_path):
    folder = shutil.copytree(chunked, tmp_path / "set")
    with open(folder / "waveforms_a.hdf5", "r+b") as file:
        file.truncate(5000)
    text = (folder / "metadata_b.csv").read_text()
    (folder / "metadata_b.csv").write_text(
        text.replace("bucket0$0", "nowhere$0").replace("bucket0$1", "bucket0$99")
    )
    summary = seisdisc.features(folder).summary
    assert (summary.usable, summary.reasons) == (9, {"unreadable": 10, "missing": 1})


def test_without_h5py_the_message_names_the_extra(chunked, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"\[seisbench\] extra"):
        seisdisc.classify(shutil.copytree(chunked, tmp_path / "set"))


@pytest.mark.parametrize("column", ["station_instrument", "station_channels"])
def test_a_seismometer_wins_over_its_stations_accelerometer(write_set, traces, tmp_path, column):
    facts = {key: value for key, value in traces[0][0].items() if key != "trace_channel"}
    write_set(tmp_path, [(facts | {column: sensor}, traces[0][1]) for sensor in ("HN", "HH")])
    assert [row.channel for row in seisdisc.classify(tmp_path).records] == ["XX.S0..HHZ"]


def test_the_s_pick_and_the_pacific_northwests_magnitude_are_read(write_set, tmp_path):
    facts, samples = trace(0)
    more = {"trace_S_arrival_sample": 1975.0, "preferred_source_magnitude": 1.7}
    row, _ = only_record(write_set(tmp_path, [(facts | more, samples)]))
    assert (row.s_onset_s, row.magnitude) == (19.75, 1.7)
