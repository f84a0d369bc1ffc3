"""Folders as seismologists have them, from the command line and from Python."""

import csv
import gzip
import struct

import numpy as np
import pytest
from click.testing import CliRunner

import seisdisc
from seisdisc.cli import main
from seisdisc.io import limits, miniseed, read
from tests.contract.motion import ONSET_S, changed, motion
from tests.io.writing import START, counts, trace, write, write_miniseed_3, write_sac


def picked(path, samples, **header):
    return write_sac(path, samples, a=ONSET_S, **header)


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def patched(path, offset, value):
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, offset, value)
    path.write_bytes(content)


def oversized(path):
    with picked(path, motion()).open("r+b") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)  # A hole: it takes no space.


def two_events():
    samples = motion()
    samples[2000:] = samples[2000:] * np.exp(-np.arange(8000) / 300) + counts(8000) // 7
    samples[5000:] += motion()[2000:7000]
    return samples


FLAGGED = {
    "short": lambda p: picked(p, motion()[:4500]),
    "clipped": lambda p: picked(p, motion().clip(-2047, 2047)),
    "low_snr": lambda p: picked(p, motion() + 100 * counts(10_000)),
    "second_event": lambda p: picked(p, two_events()),
    "spikes": lambda p: picked(p, changed(4000, 3_000_000)),
    "truncated": lambda p: cut(write(p, trace(motion())), -100),
    "unknown_orientation": lambda p: picked(p, motion(), kcmpnm=None),
}
SKIPPED = {
    "gap 1": lambda p: write(p, trace(motion()[:3000]), trace(motion()[3100:], start=START + 31)),
    "gap 2": lambda p: picked(p, changed(3000, np.nan, float)),
    "gap 3": lambda p: write(p, trace(changed(slice(3000, 3010), -(2**31))), encoding="INT32"),
    "gap 4": lambda p: picked(p, changed(slice(3000, 3200), 0)),
    "dead 1": lambda p: picked(p, np.full(10_000, 812.3)),
    "dead 2": lambda p: picked(p, np.arange(10_000)),
    "no_vertical": lambda p: picked(p, motion(), kcmpnm="HHE", kstnm="FLAT"),
    "no_onset": lambda p: write_sac(p, counts(10_000)),
    "too_short": lambda p: picked(p, motion()[:2500]),
    "low_rate": lambda p: picked(p, motion()[::10], delta=0.1),
    "not_time_series 1": lambda p: patched(picked(p, motion()), 340, 3),
    "not_time_series 2": lambda p: patched(picked(p, motion()), 420, 0),
    "empty": lambda p: p.touch(),
    "cut_off 1": lambda p: cut(picked(p, motion()), 9000),
    "cut_off 2": lambda p: patched(picked(p, motion()), 316, 2**31 - 1),
    "no_samples": lambda p: cut(picked(p, motion()), 632) or patched(p, 316, 0),
    "not_waveform": lambda p: p.write_text("<html>404</html>"),
    "unreadable": lambda p: p.write_bytes(gzip.compress(b"x")[:10] + b"\xff" * 99),
    "too_large": oversized,
    "missing": lambda p: p.symlink_to("gone"),
}
OTHERS = ["README.md", "map.png", "stations.xml", ".DS_Store"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name, make in (FLAGGED | SKIPPED | {"good": lambda p: picked(p, motion())}).items():
        make(folder / f"{name}.sac")
    for name in OTHERS:
        (folder / name).write_text("no waveform")
    return folder


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_file_of_a_mixed_folder_is_accounted_for(mixed, tmp_path):
    status, _ = run("classify", mixed, "-o", tmp_path / "e.csv", "--records", tmp_path / "r.csv")
    rows = {row["path"].rpartition("/")[2].removesuffix(".sac"): row for row in table(tmp_path / "r.csv")}
    assert status == 0
    assert {
        name: row["reason"].partition(":")[0] for name, row in rows.items() if row["status"] == "skipped"
    } == {name: name.split()[0] for name in SKIPPED}
    assert {name for name, row in rows.items() if row["p_explosion"]} == {"good", *FLAGGED}
    assert [flag for flag in FLAGGED if flag not in rows[flag]["flags"].split()] == []
    assert rows["good"]["flags"] == ""
    assert {row["event"] for row in table(tmp_path / "e.csv")} == {row["event"] for row in rows.values()}


def test_features_and_picks_account_for_them_too(mixed, tmp_path):
    found = seisdisc.features(mixed)
    assert np.isfinite(found.features).all()
    assert (found.summary.usable, len(found.summary.skipped), found.summary.passed_over) == (
        len(FLAGGED) + 1,
        len(SKIPPED),
        len(OTHERS),
    )
    picks = seisdisc.pick(mixed, output=tmp_path / "picks.csv", auto=True)
    assert len(picks.records) == len(FLAGGED) + len(SKIPPED) + 1
    np.testing.assert_array_equal(seisdisc.features(tmp_path / "picks.csv").features, found.features)


@pytest.mark.parametrize("name", [*FLAGGED, *SKIPPED])
def test_inspect_explains_each_outcome(mixed, name):
    status, output = run("inspect", mixed / f"{name}.sac")
    assert status == (name in SKIPPED)
    assert any(name.split()[0] in line for line in output.splitlines() if ".sac" not in line)


def test_old_data_is_judged_by_the_first_event_on_hf_z(tmp_path):
    for event in (1, 2):
        several = np.concatenate([motion(seed=event), 5 * motion("explosion", event)])
        several[[300, 900]] = 2_000_000
        for code in ("BB Z", "BB N", "BB E", "HF Z", "HF N", "HF E"):
            samples = several if code == "HF Z" else counts(20_000, seed=event)
            write_sac(
                tmp_path / f"ev{event}.{code.replace(' ', '').lower()}", samples, kcmpnm=code, nzyear=None
            )
    found = seisdisc.classify(tmp_path)
    assert [(row.event, row.channel, row.status) for row in found.records] == [
        (event, "XX.ABC..HF Z", "ok") for event in ("ev1", "ev2")
    ]
    assert [row.onset_s for row in found.records] == pytest.approx([ONSET_S] * 2, abs=0.2)
    assert found.summary.redundant == 10


def test_a_day_long_file_with_a_hundred_events_is_never_decoded_whole(tmp_path, monkeypatch):
    day = np.tile(counts(86_400) // 7, 100)
    day.reshape(100, -1)[:, :10_000] = motion()
    write(tmp_path / "day.mseed", trace(day), reclen=4096)
    lines = [f"day.mseed,e{number},{START + 864 * number + ONSET_S}" for number in range(100)]
    (tmp_path / "t.csv").write_text("\n".join(["path,event,onset_time", *lines]))
    reads, read_file = [], read.read_file
    monkeypatch.setattr(read, "read_file", lambda path, span: reads.append(span) or read_file(path, span))
    found = seisdisc.classify(tmp_path / "t.csv")
    alone = seisdisc.classify(trace(motion()), onset=ONSET_S).events[0]
    assert None not in reads
    assert [event.p_explosion for event in found.events] == pytest.approx([alone.p_explosion] * 100, abs=0.02)


def test_a_records_table_of_a_network_file_gives_the_same_rows_again(tmp_path):
    stations = trace(motion(), station="A"), trace(motion(), "HHE", "B"), trace(motion(), station="C")
    first = seisdisc.classify(write(tmp_path / "all.mseed", *stations), records=tmp_path / "r.csv")
    again = seisdisc.classify(tmp_path / "r.csv")
    assert [(row.channel, row.status) for row in again.records] == [
        (r.channel, r.status) for r in first.records
    ]
    assert again.events == first.events


@pytest.mark.parametrize("form", ["miniSEED", "drifting clock", "miniSEED 3", "SAC"])
def test_parts_of_a_long_file_give_the_results_of_the_whole(tmp_path, monkeypatch, form):
    samples, path = np.tile(counts(90_000) // 7, 4), tmp_path / "long"
    samples.reshape(4, -1)[:, :10_000] = motion()
    if form == "SAC":
        write_sac(path, samples)
    elif form == "miniSEED 3":
        write_miniseed_3(path, samples)
    else:
        minute_s = 60.002 if form == "drifting clock" else 60
        write(
            path, *(trace(part, start=START + minute_s * n) for n, part in enumerate(np.split(samples, 60)))
        )
    lines = [f"long,e{n},{900 * n + ONSET_S},{START + 900 * n + ONSET_S - 5}" for n in range(5)]
    (tmp_path / "t.csv").write_text("\n".join(["path,event,onset,origin", *lines]))
    whole = seisdisc.classify(tmp_path / "t.csv").records
    monkeypatch.setattr(read, "LARGE_BYTES", 1000)
    monkeypatch.setattr(miniseed, "LARGE_BYTES", 1000)
    assert seisdisc.classify(tmp_path / "t.csv").records == whole
    assert [row.status for row in whole] == ["ok"] * 4 + ["skipped"]
    part = read.read_file(str(path), (START.timestamp + 1800, START.timestamp + 1900))
    assert sum(len(each.samples) for each in part) < 0.7 * len(samples)
