import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from obspy import UTCDateTime

from seisdisc.core.errors import InputError
from seisdisc.core.labels import parse_label
from seisdisc.core.row import Row
from seisdisc.io.cells import as_text, format_time, from_text, parse_time
from seisdisc.io.table import Layout, read_table
from seisdisc.io.table_writing import write_table

CLEAN = """path,event,label,onset,origin
ev/a.sac,007,earthquake,12.5,2021-03-04T05:06:07.25Z
b.sac,1e5,explosion,,
"""
ORIGIN = UTCDateTime(2021, 3, 4, 5, 6, 7).timestamp + 0.25


def table(folder, text):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "t.csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("12.5", "12,5").replace("07.25", "07,25"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path,event,label", "Path,EVENT,Label").replace("onset", "Onset (s)"),
        "Picks, March 2021,,,\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("ev/", ".\\ev\\"),
        CLEAN.replace("T05", " 05").replace("Z", ""),
        CLEAN.replace("earthquake", "EQ").replace("explosion,,", "Quarry Blast,NA,n/a"),
        CLEAN.replace("\nb.sac", "\npath,event,label,onset,origin\nb.sac"),
    ],
)
def test_a_table_as_spreadsheets_save_it_gives_the_clean_rows(tmp_path, text):
    assert read_table(table(tmp_path, text)).rows == [
        Row(str(tmp_path / "ev/a.sac"), event="007", label="earthquake", onset_s=12.5, origin=ORIGIN),
        Row(str(tmp_path / "b.sac"), event="1e5", label="explosion"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("where,label\na.sac,eq", "no column named path"),
        ("", "no column named path"),
        ("path,label\n\na.sac,earthqake", "row 3, column label: 'earthqake'"),
        ("path,onset\na.sac,12,5", "row 2: more cells"),
        ("path,onset,\na.sac,12,5", "row 2: .*no name"),
        ('path,onset\na.sac,"1,250"', "row 2, column onset: .*thousands"),
        ("path,onset\na.sac,inf", "row 2, column onset"),
        ("path,onset\na.sac,-12345", "row 2, column onset: .*negative"),
        ("path,origin\na.sac,03/04/2021 05:06:07", "row 2, column origin"),
        ("path,origin\na.sac,2021-03-04 05:06", "row 2, column origin"),
        ("path,quality\na.sac,5", "row 2, column quality"),
        ("path,rejected\na.sac,maybe", "row 2, column rejected"),
        ("path,label\n,eq", "row 2: the path is empty"),
        ("path,label,Label\na.sac,eq,ex", "two columns are named label"),
        ('path,note\na.sac,"open\nb.sac,x', "row 2: .*quotation"),
        ("path\né.sac".encode("cp1252"), "UTF-8"),
        ("path\na.sac".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(table(tmp_path, text))


def test_all_that_is_known_reads_back_and_results_do_not(tmp_path):
    known = Row(
        str(tmp_path / "data/a.sac"),
        "XX.A..HF Z",
        "=1+1",
        "other",
        ORIGIN,
        31.5,
        10.025,
        ORIGIN + 9,
        "manual",
        0.05,
        0,
        True,
        extra={"Height (km)": "-1.5", "note": "@home"},
    )
    first = Row(str(tmp_path / "b.sac"))
    result = replace(
        known, status="skipped", reason="gap: x", flags=("a", "b"), snr=3.0, predicted="explosion"
    )
    write_table(tmp_path / "out/t.csv", iter([first, result]))
    assert read_table(tmp_path / "out/t.csv").rows == [
        replace(first, extra={"Height (km)": "", "note": ""}),
        known,
    ]
    with (tmp_path / "out/t.csv").open() as file:
        cells = list(csv.DictReader(file))[1]
    assert [cells[name] for name in ("path", "event", "note", "Height (km)")] == [
        "../data/a.sac",
        "'=1+1",
        "'@home",
        "-1.5",
    ]


def test_paths_hold_when_the_tables_folder_is_a_link(tmp_path):
    (tmp_path / "far/away").mkdir(parents=True)
    (tmp_path / "link").symlink_to("far/away")
    write_table(tmp_path / "link/t.csv", [Row(str(tmp_path / "a.sac"))])
    for name in ("link/t.csv", "far/away/t.csv"):
        assert read_table(tmp_path / name).rows[0].path == str(tmp_path / "a.sac")


def test_an_interrupted_write_leaves_the_old_table(tmp_path):
    def rows():
        yield Row("a.sac")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(table(tmp_path, CLEAN), rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == [CLEAN]


@given(
    st.text("'=+-@ \t\r\n\",;1a", max_size=6) | st.text(st.characters(codec="utf-8", exclude_characters="\0"))
)
def test_any_text_reads_back_unchanged_and_is_no_formula(tmp_path_factory, text):
    assert from_text(as_text(text)) == text
    if as_text(text).lstrip().startswith(("=", "+", "-", "@")):
        float(text)
    path, row = tmp_path_factory.getbasetemp() / "text.csv", Row("/a.sac", event=text, extra={"note": text})
    write_table(path, [row])
    assert read_table(path).rows == [row]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*',;"\n\r\t\0 -.1e\\', "a.sac", "eq", "nan", "9" * 400, "2021-03-04T05:06:07"]))
)
def test_any_table_gives_rows_or_our_own_error(tmp_path_factory, pieces):
    path = table(tmp_path_factory.getbasetemp(), "path,onset,origin,quality,label\n" + "".join(pieces))
    try:
        rows = read_table(path).rows
    except InputError as error:
        assert "t.csv, row " in str(error)
    else:
        assert all(row.path and 0 <= (row.onset_s or 0) < 1e10 for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-04T06:06:07.25+01:00",
        "2021/3/4 5:06:07.250 UTC",
        "20210304T050607.25",
        "2021-03-04T05:06:07.25",
    ],
)
def test_times_are_utc_unless_they_say_otherwise(text):
    assert parse_time(text) == ORIGIN


@given(st.floats(-2e9, 4e9))
def test_times_are_written_as_obspy_reads_them(posix):
    assert UTCDateTime(format_time(posix)).timestamp == pytest.approx(posix, abs=2e-6)
    assert parse_time(format_time(posix)) == pytest.approx(posix, abs=2e-6)


def test_every_quakeml_event_type_is_a_label():
    from obspy.core.event.header import EventType

    labels = {name: parse_label(name) for name in EventType}
    assert [name for name in labels if labels[name] == "earthquake"] == [
        "earthquake",
        "induced or triggered event",
        "reservoir loading",
        "fluid injection",
        "fluid extraction",
    ]
    assert {labels[name] for name in labels if "explosion" in name} == {"explosion"}
    assert (labels["sonic blast"], labels["landslide"], labels["not reported"]) == ("other", "other", "")


def test_later_rows_may_bring_more_columns_and_lie_in_any_folder(tmp_path):
    paths = ["out/a.sac", "x/out/b.sac", "c.sac", "x/y/d.sac", "out/x/e.sac"]
    rows = [Row(str(tmp_path / path), extra={f"note {n}": "a,\nb"}) for n, path in enumerate(paths)]
    write_table(tmp_path / "out/t.csv", iter(rows))
    with (tmp_path / "out/t.csv").open(newline="") as file:
        written = list(csv.DictReader(file))
    assert [row["path"] for row in written] == [
        "a.sac",
        "../x/out/b.sac",
        "../c.sac",
        "../x/y/d.sac",
        "x/e.sac",
    ]
    assert [row["note 1"] for row in written] == ["", "a,\nb", "", "", ""]
    assert written[0]["note 4"] == ""


def test_a_table_of_events_with_rows_that_are_not_used_is_not_updated(tmp_path):
    path = table(tmp_path, "event,label,use\n1,blast,yes\n2,quake,no\n")
    assert [row.event for row in read_table(path).events] == ["1"]
    with pytest.raises(InputError, match="row 3 is left out"):
        read_table(path, Layout())
