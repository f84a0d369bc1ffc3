import bz2
import gzip
import math
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest import mock

import numpy as np
import obspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seisdisc
from seisdisc.core.errors import Unusable
from seisdisc.io import limits, miniseed, read
from seisdisc.processing.merge import merge
from tests.io.writing import (
    START,
    START_POSIX,
    counts,
    load_all,
    load_one,
    samples_of,
    trace,
    write,
    write_miniseed_3,
    write_sac,
)


@pytest.mark.parametrize(
    "name", ["ev[1].sac", "ev*.sac", "é v.SAC", "ev", "-", "http://host/ev.sac", "ev@1-2"]
)
@pytest.mark.parametrize("file_format", ["SAC", "MSEED", "GSE2"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name, file_format):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "ev1.sac", trace(counts(seed=1)), format="SAC")
    write(tmp_path / name, trace(), format=file_format)
    np.testing.assert_array_equal(samples_of(load_one(name)), counts())


def test_a_very_long_path_is_read(tmp_path):
    path = write(tmp_path.joinpath(*["folder" * 30] * 4, "a.mseed"), trace())
    np.testing.assert_array_equal(samples_of(load_one(path)), counts())


@pytest.mark.parametrize("file_format", ["SAC", "MSEED", "SLIST"])
@pytest.mark.parametrize("packer", [gzip, bz2])
def test_compressed_files_are_known_by_their_content(tmp_path, file_format, packer):
    path = write(tmp_path / "a", trace(), format=file_format)
    path.write_bytes(packer.compress(path.read_bytes()))
    np.testing.assert_array_equal(samples_of(load_one(path)), counts())


def test_miniseed_3_is_read_and_its_short_last_record_flagged(tmp_path):
    path = write_miniseed_3(tmp_path / "a.mseed3", counts())
    record = load_one(path)
    np.testing.assert_array_equal(samples_of(record), counts())
    assert (record.channel, record.start, record.flags) == ("XX.ABC..HHZ", START_POSIX, ())
    path.write_bytes(path.read_bytes()[:-9])
    assert load_one(path).flags == ("truncated",)


@pytest.mark.parametrize("lost_bytes", [1, 256, 500])
def test_a_short_last_record_is_flagged_even_in_threads(tmp_path, lost_bytes):
    path = write(tmp_path / "a.mseed", trace())
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    with ThreadPoolExecutor(4) as threads:
        for record in threads.map(load_one, [path] * 8):
            assert record.flags == ("truncated",)
            np.testing.assert_array_equal(samples_of(record), counts()[: record.length])


def test_mixed_record_lengths_and_blank_padding_are_not_truncation(tmp_path):
    long = write(tmp_path / "a", trace(), reclen=4096).read_bytes()
    short = write(tmp_path / "a", trace(counts(100), start=START + 30)).read_bytes()
    (tmp_path / "a").write_bytes(long + short + bytes(100))
    assert (load_one(tmp_path / "a").length, load_one(tmp_path / "a").flags) == (3100, ())


def test_a_first_record_that_cannot_be_decoded_does_not_shift_the_samples(tmp_path):
    path = write(tmp_path / "a.mseed", trace())
    content = bytearray(path.read_bytes())
    content[128:512] = bytes(384)
    path.write_bytes(content)
    record = load_one(path)
    assert (record.start, record.flags) == (START_POSIX, ("damaged",))
    np.testing.assert_array_equal(samples_of(record)[1000:], counts()[1000:])


def test_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "a.sac").write_bytes(pickle.dumps([obspy.Stream([trace()]), Trap()], protocol=2))
    assert load_one(tmp_path / "a.sac").reason.code == "unknown_format"
    assert not (tmp_path / "sprung").exists()


def test_other_files_are_passed_over_in_a_folder_and_refused_when_named(tmp_path):
    others = {
        "README": b"Hello",
        "map.png": b"\x89PNG",
        "stations.xml": b"<?xml",
        "log.txt": b"12 km",
        "x": b"",
    }
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    assert load_all(tmp_path) == []
    assert {load_one(tmp_path / name).reason.code for name in others} == {"not_waveform", "empty"}


def test_broken_waveforms_in_a_folder_are_reported(tmp_path):
    (tmp_path / "a.sac").touch()
    (tmp_path / "b").write_bytes(write_sac(tmp_path / "b").read_bytes()[:500])
    (tmp_path / "c").write_bytes(write(tmp_path / "c", trace()).read_bytes()[:200])
    (tmp_path / "d.gz").write_bytes(gzip.compress(write_sac(tmp_path / "d.gz").read_bytes())[:900])
    (tmp_path / "e.mseed").write_text("Error 404: no data")
    (tmp_path / "f.mseed").symlink_to("gone")
    os.mkfifo(tmp_path / "g.sac")
    codes = [loaded.reason.code for _, loaded in load_all(tmp_path)]
    assert codes == ["empty", "cut_off", "cut_off", "cut_off", "not_waveform", "missing", "not_waveform"]


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_DECOMPRESSED_BYTES", "MAX_RECORD_SAMPLES"])
@pytest.mark.parametrize("file_format", ["SAC", "MSEED"])
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, file_format):
    path = write(tmp_path / "a", trace(), format=file_format)
    path.write_bytes(gzip.compress(path.read_bytes()))
    monkeypatch.setattr(limits, limit, 2999)
    assert load_one(path).reason.code == "too_large"


def test_a_decompression_bomb_is_stopped_by_its_ratio(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_DECOMPRESSED_BYTES", 10**6)
    (tmp_path / "a.mseed.gz").write_bytes(gzip.compress(bytes(10**6)) * 10_000)
    assert "100-fold" in load_one(tmp_path / "a.mseed.gz").reason.sentence


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    paths = [
        write_sac(folder / "binary", counts(300), a=1.0, o=0.0, dist=9.0),
        write_sac(folder / "text", counts(300), ascii=True),
        write(folder / "steim", trace(counts(600)), trace(counts(300), "HHE")),
        write(folder / "floats", trace(counts(300).astype(np.float32))),
        write_miniseed_3(folder / "three", counts(900)),
    ]
    return folder / "mangled.sac", [path.read_bytes() for path in paths]


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    kind=st.integers(0, 4),
    changes=st.lists(st.tuples(st.integers(0, 63) | st.integers(0, 1000), st.binary(min_size=1, max_size=4))),
    length=st.none() | st.integers(0, 2000),
)
def test_a_mangled_file_gives_a_sound_record_or_our_own_refusal(whole_files, kind, changes, length):
    path, contents = whole_files
    content = bytearray(contents[kind])
    for offset, noise in changes:
        content[offset : offset + len(noise)] = noise
    path.write_bytes(content[:length])
    pairs = load_all(path)
    assert pairs
    for record in (loaded for _, loaded in pairs if not isinstance(loaded, Unusable)):
        assert 0 < record.rate_hz < np.inf
        assert record.segments[0].first == 0
        stop = 0
        for segment in record.segments:
            assert segment.first >= stop
            assert np.isfinite(segment.samples).all()
            stop = segment.first + len(segment.samples)


@pytest.mark.parametrize(
    "content", [b"OURLOGGER" + counts().tobytes(), b"1.5e-3 -22\n" * 999], ids=["binary", "numbers"]
)
@pytest.mark.parametrize("name", ["event.dat", "events.zip"])
def test_a_file_that_may_be_a_waveform_is_named_in_a_folder(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [row.reason.code for row in seisdisc.classify(tmp_path).summary.skipped] == ["unknown_format"]


@pytest.mark.parametrize("name", ["XX.dataless", "dataless.XX.seed", "XX"])
def test_dataless_seed_is_passed_over(tmp_path, name):
    (tmp_path / name).write_bytes(b"000001V 0100050 2.4122020,001~2021,001~2021,001~none~none~".ljust(4096))
    assert load_all(tmp_path) == []


def test_gse2_with_a_wrong_checksum_is_read_and_flagged(tmp_path):
    path = write(tmp_path / "a.gse", trace(), format="GSE2")
    path.write_bytes(path.read_bytes().partition(b"CHK2")[0] + b"CHK2        1\n")
    assert load_one(path).flags == ("damaged",)
    np.testing.assert_array_equal(samples_of(load_one(path)), counts())


@pytest.mark.parametrize("marker_bytes", [4, 8])
def test_seisan_is_read_with_either_size_of_fortran_marker(tmp_path, marker_bytes):
    channel = b"ABC  S0 Z121  63  3  4  5  6  7.250  100.00   3000".ljust(76) + b"4"
    parts = [
        b"  1".rjust(33).ljust(80),
        *[b" " * 80] * 11,
        channel.ljust(1040),
        counts().astype("<i4").tobytes(),
    ]
    markers = [len(part).to_bytes(marker_bytes, "little") for part in parts]
    (tmp_path / "a").write_bytes(b"".join(m + part + m for m, part in zip(markers, parts, strict=True)))
    record = load_one(tmp_path / "a")
    assert (record.channel, record.start) == (".ABC..S0Z", START_POSIX)
    np.testing.assert_array_equal(samples_of(record), counts())


@pytest.mark.filterwarnings("ignore")
def test_the_traces_of_a_seg_y_file_are_chosen_by_number(tmp_path):
    path = write(tmp_path / "a.segy", *(trace(counts(seed=n).astype("f4")) for n in range(3)), format="SEGY")
    assert "among 1, 2, 3; if one is, name it with --channel" in load_one(path).reason
    np.testing.assert_array_equal(samples_of(load_one(path, channel="2")), counts(seed=1))


@pytest.mark.parametrize("file_format", ["Q", "CSS"])
def test_the_stamp_of_a_header_file_changes_with_its_samples(tmp_path, file_format):
    if file_format == "Q":
        header, samples = write(tmp_path / "a.QHD", trace(), format="Q"), tmp_path / "a.QBN"
    else:
        header, samples = tmp_path / "index", tmp_path / "a.w"
        line = f"ABC    HHZ      {START_POSIX:17.5f}{'':28}{START_POSIX + 30:17.5f} {3000:8} {100:11.7f}"
        header.write_text(f"{line} {1:16} {1:16}{'':10}i4   {'.':64} {'a.w':32} {0:10}".ljust(283) + "\n")
        counts().astype("<i4").tofile(samples)
    np.testing.assert_array_equal(samples_of(load_one(tmp_path)), counts())
    before = read.stamp(str(header))
    samples.write_bytes(samples.read_bytes() + bytes(4))
    assert read.stamp(str(header)) != before


@pytest.fixture(scope="module")
def long_files(tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("long"), counts(200_000)
    halves = trace(samples[90_000:], start=START + 900), trace(samples[:90_000])
    return [
        write_sac(folder / "a", samples),
        write_miniseed_3(folder / "b", samples),
        write(folder / "c", *halves),
    ]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 2), st.integers(-5000, 205_000), st.integers(1, 50_000))
def test_a_span_of_a_long_file_has_its_samples_in_their_places(long_files, form, first, length):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(read, "LARGE_BYTES", 1000)
        span = START_POSIX + first / 100, START_POSIX + (first + length) / 100
        found = samples_of(merge(read.read_file(str(long_files[form]), span)))
    assert not np.isnan(found[max(first, 0) : max(first + length, 0)]).any()
    np.testing.assert_array_equal(found, np.where(np.isnan(found), np.nan, counts(200_000)))


@pytest.fixture(scope="module")
def day_files(tmp_path_factory):
    """Twenty minutes of one channel, whose records are in order, have a gap, or have one that came late."""
    folder, samples = (
        tmp_path_factory.mktemp("days"),
        counts(120_000) * np.repeat([1, 1, 30, 1], 30_000).astype("i4"),
    )
    first, middle, last = (
        trace(samples[a:b], start=START + a / 100) for a, b in pairwise((0, 50_000, 51_000, 120_000))
    )
    forms = {
        "in order": [trace(samples)],
        "gap": [first, last],
        "late": [first, last.slice(None, START + 899.99), middle, last.slice(START + 900)],
    }
    return samples, {name: write(folder / name, *traces) for name, traces in forms.items()}


@given(st.sampled_from(["in order", "gap", "late"]), st.floats(-50, 1250), st.floats(1, 200))
def test_a_span_of_a_long_file_holds_the_files_samples_and_few_others(day_files, form, first_s, length_s):
    samples, paths = day_files
    span = START_POSIX + first_s, START_POSIX + first_s + length_s
    with mock.patch.multiple(miniseed, LARGE_BYTES=1000):
        traces = read.read_file(str(paths[form]), span)
    expected = samples.astype(float)
    expected[50_000:51_000] = np.nan if form == "gap" else expected[50_000:51_000]
    found = np.full(len(samples), np.nan)
    for each in traces:
        found[round((each.start - START_POSIX) * 100) :][: len(each.samples)] = each.samples
    wanted = slice(
        *(min(max(math.ceil(100 * s), 0), len(samples)) for s in (first_s, first_s + length_s - 0.01))
    )
    np.testing.assert_array_equal(found[wanted], expected[wanted])
    assert min(each.start for each in traces) == START_POSIX
    assert form != "in order" or np.isfinite(found).sum() < 100 * length_s + 1000
