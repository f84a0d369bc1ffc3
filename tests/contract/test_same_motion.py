"""The same ground motion gives the same onset and probability, however it is saved."""

import gzip
import re

import numpy as np
import obspy
import pytest
from scipy.signal import resample

import seisdisc
from tests.contract.motion import ONSET_S, changed, motion
from tests.io.writing import START, as_version_7, counts, trace, write, write_miniseed_3, write_sac

pytestmark = pytest.mark.filterwarnings("ignore:File will be written")


def part(first, stop, dtype=np.int32, **options):
    return trace(motion()[first:stop].astype(dtype), start=START + first / 100, **options)


def other(channel, **options):
    return trace(counts(10_000), channel, **options)


def edited(path, edit):
    path.write_bytes(edit(path.read_bytes()))


def without_blockettes(content):
    """Zero each 512-byte record's count of blockettes and the offset of its first."""
    return re.sub(rb"(?s)(.{39}).(.{6})..(.{464})", rb"\1\0\2\0\0\3", content)


def separate_files(path):
    write_sac(path, motion())
    for code in ("HHE", "HHN", "BHZ", "HNZ"):
        write_sac(path.with_name(f"{code}.sac"), counts(10_000), kcmpnm=code)


def named(name):
    return lambda path: write_sac(path.with_name(name), motion())


VOLUME_HEADER = b"000001V 0100018 2.409~~~~~".ljust(512)
FORMS = {
    "sac": lambda p: write_sac(p, motion()),
    "big-endian sac": lambda p: write_sac(p, motion(), byteorder="big"),
    "sac with b": lambda p: write_sac(p, motion(), b=-123.45),
    "sac with no reference time": lambda p: write_sac(p, motion(), nzyear=None),
    "sac with a bad reference time": lambda p: write_sac(p, motion(), nzjday=999),
    "sac with an unlabelled t0": lambda p: write_sac(p, motion(), t0=25.0),
    "sac with a pick of NaN": lambda p: write_sac(p, motion(), a=np.nan),
    "sac with a pick on its first sample": lambda p: write_sac(p, motion(), a=0.0),
    "sac version 7": lambda p: as_version_7(write_sac(p, motion())),
    "alphanumeric sac": lambda p: write_sac(p, motion()[:-2], ascii=True),
    "miniseed 3": lambda p: write_miniseed_3(p, motion()),
    "little-endian miniseed": lambda p: write(p, trace(motion()), byteorder="<", encoding="INT32"),
    "full seed": lambda p: edited(write(p, trace(motion())), lambda content: VOLUME_HEADER + content),
    "no blockette 1000": lambda p: edited(write(p, trace(motion()), encoding="STEIM1"), without_blockettes),
    "duplicate records": lambda p: write(p, trace(motion()), trace(motion())),
    "overlapping records": lambda p: write(p, part(0, 3500), part(2500, 10_000)),
    "records out of order": lambda p: write(p, part(5000, 10_000), part(0, 2500), part(2500, 5000)),
    "mixed number types": lambda p: write(p, part(0, 3000), part(3000, 10_000, np.float32)),
    "near-equal rates": lambda p: write(p, part(0, 3000), part(3000, 10_000, rate_hz=99.9999)),
    "a gap after the window": lambda p: write(p, part(0, 8000), part(8500, 10_000)),
    "a long gap": lambda p: write(p, trace(motion()), other("HHZ", start=START + 350)),
    "padding after the window": lambda p: write(p, trace(changed(slice(8000, None), 0))),
    "a log channel": lambda p: write(
        p, trace(np.frombuffer(b"GPS lock", "S1"), "LOG", rate_hz=0), trace(motion())
    ),
    "three components": lambda p: write(p, other("HHE"), other("HHN"), trace(motion())),
    "several bands": lambda p: write(p, other("BHZ"), other("HNZ"), trace(motion(), "SHZ")),
    "separate files": separate_files,
    **{
        f"channel {code}": lambda p, code=code: write_sac(p, motion(), kcmpnm=code)
        for code in ("Z", "HF Z", "hfz", "ELZ", "UD", "UP", "V", "BHZ00", None)
    },
    "cmpinc 180": lambda p: write_sac(p, -motion(), kcmpnm="3", cmpinc=180.0),
    "large counts": lambda p: write(p, trace(motion() * 100_000), encoding="INT32"),
    "metres a second": lambda p: write_sac(p, motion() * 1e-13),
    "dc offset": lambda p: write(p, trace(motion() + 50_000_000)),
    "reversed polarity": lambda p: write(p, trace(-motion())),
    "brackets in the name": named("ev[1] *.sac"),
    "accents and upper case in the name": named("SÉISME.SAC"),
    "gzip": lambda p: edited(write_sac(p, motion()), gzip.compress),
    **{
        name: lambda p, name=name: write(p, trace(motion()), format=name)
        for name in ("GSE2", "SLIST", "AH", "SH_ASC")
    },
}


@pytest.fixture(scope="module")
def reference():
    return seisdisc.classify(trace(motion()))


def assert_same(found, reference, onset_s=0.005, probability=0.02):
    (row,), (expected,) = found.records, reference.records
    assert row.status == "ok", row.reason
    assert row.onset_s == pytest.approx(expected.onset_s, abs=onset_s)
    assert row.p_explosion == pytest.approx(expected.p_explosion, abs=probability)
    assert len(found.events) == 1


def test_the_reference_is_picked_at_its_simulated_onset(reference):
    assert reference.records[0].onset_s == pytest.approx(ONSET_S, abs=0.2)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_onset_and_probability(tmp_path, reference, form):
    FORMS[form](tmp_path / "event")
    found = seisdisc.classify(tmp_path, jobs=1)
    assert_same(found, reference)
    # A probability near 0 or 1 would hide a change that the log odds show.
    log_odds, expected = (each.judged[0].result.stations[0].log_odds for each in (found, reference))
    assert log_odds == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("kind", ["earthquake", "explosion"])
@pytest.mark.parametrize("rate_hz", [40, 50, 60, 120, 128, 200, 250, 500])
def test_another_rate_gives_nearly_the_same(tmp_path, kind, rate_hz):
    path = write_sac(tmp_path / "a.sac", resample(motion(kind), 100 * rate_hz), delta=1 / rate_hz)
    expected = seisdisc.classify(trace(motion(kind)))
    slack = 0.05 if rate_hz >= 80 else 0.1  # a lower rate lacks some of the bands above 16 Hz
    for item in (path, obspy.read(path, round_sampling_interval=False)):
        assert_same(seisdisc.classify(item), expected, onset_s=0.1, probability=slack)


@pytest.mark.parametrize("pick", [{"a": 173.58}, {"t4": 173.58, "kt4": "Pg", "t0": 180.0}])
def test_a_header_pick_a_table_and_an_offset_cut_the_same_window(tmp_path, pick):
    path = write_sac(tmp_path / "a.sac", motion(), b=153.58, **pick)
    (tmp_path / "t.csv").write_text(f"Path;Onset_Time\r\na.sac;{START + 173.58}\r\n", encoding="utf-8-sig")
    fixed = seisdisc.features(trace(motion()), onset=ONSET_S)
    for item, source in ((path, "header"), (tmp_path / "t.csv", "table")):
        found = seisdisc.features(item)
        assert found.records[0].onset_source == source
        np.testing.assert_array_equal(found.features, fixed.features)


def test_spikes_are_never_the_onset_and_change_little(reference):
    found = seisdisc.classify(trace(changed([700, 1500, 1501, 4000], 3_000_000)))
    assert_same(found, reference, onset_s=0.03)
    assert "spikes" in found.records[0].flags


def test_several_stations_in_one_file_each_vote(tmp_path, reference):
    found = seisdisc.classify(write(tmp_path / "a", *(trace(motion(), station=name) for name in "ABC")))
    assert [event.stations for event in found.events] == [3]
    assert {row.p_explosion for row in found.records} == {reference.records[0].p_explosion}


def test_a_stream_is_left_as_it_was():
    stream = obspy.Stream([trace(changed(4000, 3e6, ">f8")), other("HHE")])
    before = stream.copy()
    assert seisdisc.classify(stream).summary.usable == 1
    assert stream == before
