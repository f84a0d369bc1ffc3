import pytest

from seisdisc.io.table import read_table


@pytest.mark.parametrize("note", ["Path?", "file", "File name", '"x;path;y"'])
def test_a_note_that_names_a_column_is_only_a_note(tmp_path, note):
    (path := tmp_path / "d.csv").write_text(f"event,label,note\nev0,quarry blast,\nev1,,{note}\n")
    rows = [(row.event, row.label, row.note) for row in read_table(path).events]
    assert rows == [("ev0", "explosion", ""), ("ev1", "", note.strip('"'))]


def test_a_title_that_names_the_event_is_no_header(tmp_path):
    (path := tmp_path / "t.csv").write_text("Event,ev1\npath\na.sac\n")
    assert len(read_table(path).rows) == 1


def test_a_decision_keeps_its_analyst_and_its_time_if_that_can_be_read(tmp_path):
    times = ["2024-03-01T12:00:00Z", "2024-03-01 12:00", "3/1/24 12:00", ""]
    lines = [f"ev{n},eq,Zoë,{time}" for n, time in enumerate(times)]
    (path := tmp_path / "d.csv").write_text("\n".join(["event,label,Analyst,Decided at", *lines]), "utf-8")
    rows = [(row.analyst, row.decided_at) for row in read_table(path).events]
    assert rows == [("Zoë", 1709294400)] * 2 + [("Zoë", None)] * 2
