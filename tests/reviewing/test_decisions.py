"""The table of decisions, as several tabs, people and spreadsheets use it at once."""

import csv
import time

import numpy as np
import obspy
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import seisdisc
from seisdisc.cli import main
from seisdisc.core.errors import OutputError, SeisdiscError, UsageError
from seisdisc.io.table import read_table
from seisdisc.reviewing.work import StaleView

NOON = obspy.UTCDateTime(2024, 3, 1, 12)


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """A table of the events 1, 2 and 10, with P at noon and so many hours later."""
    folder, size = tmp_path_factory.mktemp("events"), 1 + 30 * np.exp(-np.arange(6000) / 500)
    samples = np.random.default_rng(0).normal(size=9000) * np.append(np.ones(3000), size)
    for hours, name in enumerate(("1", "2", "10")):
        header = {"sampling_rate": 100, "station": "A", "channel": "HHZ"}
        obspy.Trace(samples, header | {"starttime": NOON + 3600 * hours - 30}).write(folder / f"{name}.mseed")
    rows = (f"{name}.mseed,{name},30,47.125" for name in ("1", "2", "10"))
    (folder / "table.csv").write_text("\n".join(["path,event,onset,latitude", *rows]))
    return folder / "table.csv"


@pytest.fixture
def table(tmp_path):
    return tmp_path / "d.csv"


def saved(table):
    return {row.event: (row.type, row.note) for row in read_table(table).events}


def edit(table, old, new):
    table.write_text(table.read_text().replace(old, new))


def test_a_persons_title_columns_rows_and_semicolons_are_kept(review, events, table):
    def analyst(tab, _):
        tab("decide", "2", note="=1+1; loud")
        tab("decide", "1", note="Path?")

    table.write_text("March\nEvent;Who;Label;latitude\nold;Ann;QB;1,5\n2;Bo;;\n", "utf-8-sig")
    review(analyst, events, output=table)
    assert table.read_text("utf-8").splitlines() == [
        "\ufeffMarch",
        "Event;Who;Label;latitude;note;time;longitude;depth_km;magnitude;analyst;decided_at",
        "old;Ann;QB;1,5;;;;;;;",
        '2;Bo;;;"\'=1+1; loud";2024-03-01T13:00:00.000000Z;;;;;',
        "1;;;47,125;Path?;2024-03-01T12:00:00.000000Z;;;;;",
    ]


def test_any_note_reads_back_and_costs_no_decision(review, events, table):
    def analyst(tab, _):
        @given(
            st.text(st.sampled_from("a é,;\t\"'=-\n\r\0\ufeff\u2028"))
            | st.sampled_from(["file", "event,label"])
        )
        def write(note):
            tab("decide", "2", note=note)
            assert saved(table) == {"1": ("quarry blast", ""), "2": ("other", note.strip())}

        tab("decide", "1", "quarry blast")
        tab("decide", "2", "other")
        write()

    review(analyst, events, output=table)


def test_a_new_table_named_tsv_has_tabs(review, events, tmp_path):
    review(lambda tab, _: tab("decide", "1", "other"), events, output=tmp_path / "d.tsv")
    assert (tmp_path / "d.tsv").read_text().splitlines()[1].startswith("1\tother\t")


@pytest.mark.parametrize("earlier_s", [1800, 29 * 86400])
def test_an_id_that_was_used_before_keeps_its_own_decision(review, events, table, earlier_s):
    table.write_text(f"event,label,Time (UTC)\n1,explosion,{NOON - earlier_s}\n")
    review(lambda tab, _: tab("decide", "1", "earthquake"), events, output=table)
    rows = [(row.type, row.origin.time - NOON.timestamp) for row in read_table(table).events]
    assert rows == [("explosion", -earlier_s), ("earthquake", 0)]


def test_a_row_that_was_matched_by_its_time_is_the_one_that_changes(review, events, table):
    def analyst(tab, _):
        assert tab("decide", "1", "quarry blast")["events"][0]["decision"] == "quarry blast"
        assert saved(table) == {"2": ("quarry blast", "")}
        assert tab("undo")["event"] == "1"

    table.write_text(f"event,label,time\n2,other,{NOON}\n")
    review(analyst, events, output=table)
    assert saved(table) == {"2": ("other", "")}


def test_a_change_from_an_old_view_is_refused_and_each_tab_undoes_its_own_steps(review, events, table):
    def analyst(first, second):
        first("decide", "1", "quarry blast", "north pit")
        for change in ({"type": "explosion"}, {"note": "loud"}):
            with pytest.raises(StaleView, match=r"quarry blast.*north pit"):
                second("decide", "1", **change)
        assert [event["id"] for event in second("decide", "2", "earthquake")["events"]] == ["1", "2"]
        first("decide", "10", "landslide")
        second("undo")
        assert saved(table) == {"1": ("quarry blast", "north pit"), "10": ("landslide", "")}
        second("decide", "10", "rockslide")
        with pytest.raises(StaleView):
            first("undo")
        first("undo")
        assert saved(table) == {"10": ("rockslide", "")}

    review(analyst, events, output=table)


def test_a_correction_in_an_editor_stands(review, events, table):
    def analyst(tab, _):
        tab("decide", "1", "quarry blast")
        tab("decide", "2", "landslide")
        edit(table, "quarry blast,", "earthquake,felt")
        edit(table, "landslide", "")
        assert tab("decide", "10", "other")["dropped"] == []

    result = review(analyst, events, output=table)
    assert saved(table) == {"1": ("earthquake", "felt"), "2": ("", ""), "10": ("other", "")}
    assert (result.undecided, result.set_aside) == (["2"], [])


@pytest.mark.parametrize("puts_back", [True, False])
def test_what_a_spreadsheets_older_copy_drops_is_kept_and_told(review, events, table, puts_back):
    def analyst(tab, _):
        tab("decide", "1", "quarry blast")
        tab("decide", "2", "explosion", "first")
        opened = table.read_text()
        tab("decide", "2", "earthquake", "second")
        tab("decide", "10", "other")
        table.write_text(opened.replace("quarry blast,", "quarry blast,north pit"))
        if puts_back:
            assert sorted(tab("news")["dropped"]) == ["10", "2"]
            tab("restore")

    result, later = (
        review(analyst, events, output=table),
        {"2": ("earthquake", "second"), "10": ("other", "")},
    )
    assert saved(*result.set_aside) == {"1": ("quarry blast", "")} | later
    assert saved(table) == {"1": ("quarry blast", "north pit")} | (
        later if puts_back else {"2": ("explosion", "first")}
    )
    assert (sorted(result.dropped), len(result.decisions)) == (([], 3) if puts_back else (["10", "2"], 2))


def test_nothing_is_saved_onto_a_table_that_cannot_be_read_or_written(review, events, table):
    def analyst(tab, _):
        tab("decide", "1", "quarry blast")
        edit(table, "quarry", "quary")
        with pytest.raises(UsageError, match=r"row 2.*quary"):
            tab("decide", "2", "other")
        edit(table, "quary", "quarry")
        table.chmod(0o444)
        with pytest.raises(OutputError):
            tab("decide", "2", "other")
        table.chmod(0o644)
        assert [event["id"] for event in tab("decide", "10", "other")["events"]] == ["10"]

    review(analyst, events, output=table)
    assert list(saved(table)) == ["1", "10"]


def test_no_decision_contradicts_another_table_of_the_run(review, events, table, tmp_path):
    def analyst(tab, _):
        with pytest.raises(UsageError, match="another table"):
            tab("decide", "1", "earthquake")
        assert tab("decide", "1", "quarry blast")["events"][0]["decision"] == "quarry blast"

    (tmp_path / "a.csv").write_text("event,label\n1,explosion\n")
    review(analyst, events, tmp_path / "a.csv", output=table)


@pytest.mark.parametrize(
    "text", ["path,label\na.sac,earthquake\n", "time,latitude,longitude,id,type\n", "my notes\n"]
)
def test_no_other_kind_of_table_is_taken_for_the_decisions(samples, tmp_path, text):
    (path := tmp_path / "other.csv").write_text(text)
    with pytest.raises(SeisdiscError, match=r"other\.csv"):
        seisdisc.review(samples, output=path)
    assert path.read_text() == text


def test_the_type_on_the_page_and_its_analyst_reach_the_quakeml(review, events, table, tmp_path):
    def analyst(tab, _):
        for event, kind in (("1", "explosion"), ("2", "mine collapse"), ("10", "not existing")):
            shown[event] = tab("decide", event, kind)["events"][0]["decision"]

    shown, began, catalog = {}, time.time(), tmp_path / "cat.csv"
    lines = (
        f"{NOON + 3600 * n - 3},47.125,8,0,{name},quarry blast" for n, name in enumerate(("1", "2", "10"))
    )
    catalog.write_text("\n".join(["time,latitude,longitude,depth,id,type", *lines]))
    review(analyst, events, output=table, catalog=catalog, analyst="Zoë")
    for row in csv.DictReader(table.read_text("utf-8").splitlines()):
        assert (
            row["analyst"] == "Zoë"
            and began - 1 < obspy.UTCDateTime(row["decided_at"]).timestamp < time.time()
        )
    seisdisc.classify(events, table, catalog=catalog, quakeml=tmp_path / "out.xml")
    written = [event.event_type for event in obspy.read_events(tmp_path / "out.xml")]
    assert written == list(shown.values()) == ["explosion", "mine collapse", "not existing"]
    assert "Zoë" in (tmp_path / "out.xml").read_text("utf-8")


def test_the_command_reports_the_catalogues_faults(events, table, tmp_path, monkeypatch):
    monkeypatch.setattr("seisdisc.reviewing.server.ReviewServer.run", lambda *_: None)
    lines = ["time,latitude,longitude,depth,id,type", f"{NOON - 3},47.125,8,0,1,", "noon,47,8,0,bad,"]
    (tmp_path / "cat.csv").write_text("\n".join(lines))
    said = CliRunner().invoke(
        main, ["review", str(events), "-o", str(table), "--catalog", str(tmp_path / "cat.csv")]
    )
    assert "Could not be read (1)" in said.stderr and "Not in the catalogue (2)" in said.stderr


def test_a_quiet_day_has_a_page_with_no_events(review, events, table, tmp_path):
    header = {"sampling_rate": 100, "station": "A", "channel": "HHZ", "starttime": NOON}
    obspy.Trace(np.random.default_rng(0).normal(size=66_000), header).write(quiet := tmp_path / "quiet.mseed")
    (past := tmp_path / "past.csv").write_text(
        f"event,label,time,latitude,longitude\nold,qb,{NOON - 1e6},47,8"
    )
    pages = []
    result = review(lambda tab, _: pages.append(tab.server.page()), quiet, output=table, history=past)
    assert result.undecided == [] and "No event was found." in pages[0]
