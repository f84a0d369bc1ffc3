import numpy as np
import obspy
import pytest

import seisdisc
from seisdisc.history import look_alikes
from seisdisc.io.cells import format_time
from tests.history.writing import DAY, NOON, write_record


def evidence_on(new, past):
    (judged,) = seisdisc.classify(new, history=past, onset=20, jobs=1).judged
    return judged.evidence


def table_of(folder):
    files = sorted(folder.glob("*/*.mseed"))
    lines = [f"{file},{file.stem},{file.parent.name},20" for file in files]
    (folder / "past.csv").write_text("\n".join(["path,event,label,onset", *lines]))
    return folder / "past.csv"


def test_a_repeating_source_is_found_at_another_rate_and_a_late_onset(tmp_path):
    write_record(tmp_path / "past/blasts/twin.mseed", 1, NOON - DAY, noise=1, delay_s=0.7, rate_hz=40)
    write_record(tmp_path / "past/earthquakes/stranger.mseed", 2, NOON - 2 * DAY)
    write_record(tmp_path / "past/earthquakes/elsewhere.mseed", 1, NOON - 3 * DAY, noise=2, station="BBB")
    new = write_record(tmp_path / "new.mseed", 1, NOON)
    evidence = evidence_on(new, table_of(tmp_path / "past"))
    assert (evidence.like.event, evidence.like.label) == ("twin", "explosion")
    assert evidence.like.lag_s == pytest.approx(-0.7, abs=0.02)
    assert np.corrcoef(evidence.like.samples, evidence.like.new_samples)[0, 1] > 0.9
    assert evidence.log_odds > 3
    assert evidence_on(new, tmp_path / "past").like.event.endswith("twin")


def test_a_poor_match_is_named_but_is_no_evidence(tmp_path):
    write_record(tmp_path / "past/blasts/stranger.mseed", 2, NOON - DAY)
    evidence = evidence_on(write_record(tmp_path / "new.mseed", 1, NOON), table_of(tmp_path / "past"))
    assert (evidence.like.event, evidence.like.is_good, evidence.log_odds) == ("stranger", False, 0)


@pytest.mark.parametrize(("time", "noise"), [(NOON, 1), (NOON - 30 * DAY, 0), (20, 1)])
def test_a_copy_under_another_name_is_no_look_alike(tmp_path, time, noise):
    write_record(tmp_path / "past/blasts/copy.mseed", 1, time, noise)
    assert (
        evidence_on(write_record(tmp_path / "new.mseed", 1, NOON), table_of(tmp_path / "past")).like is None
    )


def test_a_stations_hum_is_no_likeness(tmp_path):
    for name, source in (("past/blasts/old.mseed", 1), ("new.mseed", 2)):
        stream = obspy.read(write_record(tmp_path / name, source, NOON + source * DAY))
        stream[0].data += (5000 * np.sin(np.arange(7000) * 0.3)).astype("i4")
        stream.write(tmp_path / name, "MSEED")
    assert evidence_on(tmp_path / "new.mseed", table_of(tmp_path / "past")).log_odds == 0


def test_past_the_limit_the_most_recent_files_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(look_alikes, "MOST_FILES", 1)
    for name, days in (("a", 9), ("b", 1), ("c", 5)):
        write_record(tmp_path / f"past/blasts/{name}.mseed", 1, NOON - days * DAY, noise=days)
    assert (
        evidence_on(write_record(tmp_path / "new.mseed", 1, NOON), table_of(tmp_path / "past")).like.event
        == "b"
    )


def test_a_missing_past_file_is_named_and_costs_nothing_else(tmp_path, caplog):
    write_record(tmp_path / "past/blasts/twin.mseed", 1, NOON - DAY, noise=1)
    table = tmp_path / "past/past.csv"
    lines = [f"blasts/{name}.mseed,{name},blast,{format_time(NOON - DAY - 3)}" for name in ("twin", "gone")]
    table.write_text("\n".join(["path,event,label,origin", *lines]))
    assert evidence_on(write_record(tmp_path / "new.mseed", 1, NOON), table).like.event == "twin"
    assert "gone.mseed" in caplog.text


def test_events_in_one_long_file_match_each_other(tmp_path):
    long = obspy.read(write_record(tmp_path / "day.mseed", 9, NOON))
    long[0].data = np.random.default_rng(0).normal(0, 100, 720_000).astype("i4")
    for noise, first in enumerate((100_000, 600_000)):
        long[0].data[first : first + 7000] = obspy.read(write_record(tmp_path / "part", 1, NOON, noise))[
            0
        ].data
    long.write(tmp_path / "day.mseed", "MSEED", encoding="INT32")
    table = tmp_path / "both.csv"
    table.write_text("path,event,label,onset\nday.mseed,a,blast,1020\nday.mseed,b,blast,6020\n")
    assert [verdict.like for verdict in seisdisc.classify(table, history=table, jobs=1).events] == ["b", "a"]
