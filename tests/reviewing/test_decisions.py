"""The table of decisions, as people and spreadsheets also use it."""

import csv
from contextlib import closing

import pytest

import seisdisc
from seisdisc.core.errors import OutputError, SeisdiscError
from seisdisc.core.event import EventRow
from seisdisc.core.reasons import NO_REASON
from seisdisc.core.results import Verdict
from seisdisc.io.cells import format_time
from seisdisc.io.table import read_table
from seisdisc.pipeline.options import Options
from seisdisc.reviewing.decisions import Decisions
from seisdisc.reviewing.server import ReviewServer
from seisdisc.screens.table_file import TableFile

NOON = 1709294400.0  # 2024-03-01T12:00:00Z


def decide(decisions, event, kind, note=""):
    verdict = Verdict(event, "earthquake", 0.1, 1, (), NO_REASON, "default", NOON, 47.125)
    decisions.change(verdict, EventRow(event), EventRow(event, type=kind, note=note))


def test_a_persons_title_columns_rows_and_semicolons_are_kept(tmp_path):
    (path := tmp_path / "d.csv").write_text("March\nEvent;Who;Label;latitude\nold;Ann;QB;1,5\nev1;Bo;;\n")
    with closing(TableFile(path)) as file:
        decisions = Decisions(file)
        decide(decisions, "ev1", "quarry blast", "=1+1; loud")
        decide(decisions, "ev2", "other")
    assert path.read_text().splitlines() == [
        "March",
        "Event;Who;Label;latitude;note;time;longitude;depth_km;magnitude",
        "old;Ann;QB;1,5;;;;;",
        'ev1;Bo;quarry blast;;"\'=1+1; loud";;;;',
        "ev2;;other;47,125;;2024-03-01T12:00:00.000000Z;;;",
    ]
    assert [(row.label, row.note) for row in read_table(path).events][1] == ("explosion", "=1+1; loud")


def test_an_id_from_another_day_keeps_its_own_decision(tmp_path):
    (path := tmp_path / "d.csv").write_text("event,label,Time (UTC)\n1,explosion,2024-02-01T12:00:00\n")
    with closing(TableFile(path)) as file:
        decide(Decisions(file), "1", "earthquake")
    rows = [(row.type, row.origin.time) for row in read_table(path).events]
    assert rows == [("explosion", NOON - 29 * 86400), ("earthquake", NOON)]


def test_a_spreadsheet_that_saves_meanwhile_loses_nothing_and_costs_nothing(tmp_path):
    with closing(TableFile(path := tmp_path / "d.csv")) as file:
        decisions = Decisions(file)
        decide(decisions, "ev1", "other")
        path.write_text("event,label,who\nmine,earthquake,Ann\n")
        decide(decisions, "ev2", "other")
        decisions.undo()
    rows = csv.DictReader(path.read_text().splitlines())
    assert [(r["event"], r["label"], r["who"]) for r in rows] == [
        ("mine", "earthquake", "Ann"),
        ("ev1", "other", ""),
    ]


def test_a_decision_that_cannot_be_saved_is_not_made(tmp_path):
    with closing(TableFile(path := tmp_path / "d.csv")) as file:
        decisions = Decisions(file)
        path.chmod(0o444)
        with pytest.raises(OutputError):
            decide(decisions, "ev1", "other")
        path.chmod(0o644)
        decide(decisions, "ev2", "other")
    assert [row.event for row in read_table(path).events] == ["ev2"]


@pytest.mark.parametrize(
    "text", ["path,label\na.sac,earthquake\n", "time,latitude,longitude,id,type\n", "my notes\n"]
)
def test_no_other_kind_of_table_is_taken_for_the_decisions(samples, tmp_path, text):
    (path := tmp_path / "other.csv").write_text(text)
    with pytest.raises(SeisdiscError, match=r"other\.csv"):
        seisdisc.review(samples, output=path)
    assert path.read_text() == text


def test_a_new_table_named_tsv_has_tabs(tmp_path):
    with closing(TableFile(path := tmp_path / "d.tsv")) as file:
        decide(Decisions(file), "ev1", "other")
    assert path.read_text().splitlines()[1].startswith("ev1\tother\t")


def test_an_id_used_again_within_the_hour_keeps_its_own_decision(tmp_path):
    (path := tmp_path / "d.csv").write_text("event,label,time\n1,explosion,2024-03-01T11:30:00\n")
    with closing(TableFile(path)) as file:
        decide(Decisions(file), "1", "earthquake")
    rows = [(row.type, row.origin.time) for row in read_table(path).events]
    assert rows == [("explosion", NOON - 1800), ("earthquake", NOON)]


def test_a_row_that_was_matched_by_its_time_is_the_one_that_changes(samples, tmp_path):
    verdict = seisdisc.classify(samples).events[0]
    (path := tmp_path / "d.csv").write_text(f"event,label,time\nmine,other,{format_time(verdict.time)}\n")
    with closing(TableFile(path)) as file:
        server = ReviewServer(seisdisc.classify(path, samples), Decisions(file), Options())
        assert server.decide(verdict.event, "quarry blast")["decision"] == "quarry blast"
        assert [(row.event, row.type) for row in read_table(path).events] == [("mine", "quarry blast")]
        assert server.undo()["id"] == verdict.event
    assert [(row.event, row.type) for row in read_table(path).events] == [("mine", "other")]
