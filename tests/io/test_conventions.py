"""Other programs' columns in a manifest or a table of events."""

import pytest

from seisdisc.core.errors import InputError
from seisdisc.io.merge_rows import merge_rows
from seisdisc.io.rows import event_of
from seisdisc.io.sac import _location
from seisdisc.io.table import read_table
from seisdisc.io.table_writing import TableText


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text)
        return read_table(tmp_path / "a.csv")

    return read


def test_an_s_row_is_never_a_p(table, tmp_path):
    rows = table("path,label,phase,onset\na,eq,Sg,14\na,eq,Pg,10\nb,eq,S,15\nb,eq,IAML,17\n").rows
    assert [(row.onset_s, row.s_onset_s) for row in rows] == [(10, 14), (None, 15)]
    with pytest.raises(InputError, match="row 2 is no P pick"):
        TableText(tmp_path / "a.csv")


def test_one_tables_s_fills_anothers_row_unless_it_comes_before_p(table):
    given = table("path,onset,s_onset\na,10,14\n").rows
    for onset_s, s_onset_s in ((11, 14), (15, None)):
        picked = table(f"path,onset,onset_source\na,{onset_s},manual\n").rows
        assert [(row.onset_s, row.s_onset_s) for row in merge_rows(given, picked)] == [(onset_s, s_onset_s)]


def test_picks_that_a_manifest_cannot_use_are_named(table, caplog):
    assert not table("path,label,station,phase,time\na,eq,RCM,P,2024-03-01T12:30:05\n").rows[0].has_onset
    assert "only from onset or onset_time" in caplog.text


def test_use_and_status_skip_a_row(table):
    rows = table("path,Use,status\na,false,\nb,true,Rejected\nc,,reviewed\n").rows
    assert [row.rejected for row in rows] == [True, True, False]
    events = table("event,type,status\na,qb,rejected\nb,qb,automatic\nc,qb,reviewed\n").events
    assert [(row.event, row.label) for row in events] == [("b", ""), ("c", "explosion")]


def test_a_column_of_depths_has_one_unit(table, caplog):
    assert [row.depth_km for row in table("path,depth\na,9150\nb,150\n").rows] == [9.15, 0.15]
    assert [row.origin.depth_km for row in table("event,depth\na,9150\nb,150\n").events] == [9.15, 0.15]
    assert "in metres" in caplog.text


def test_a_manifests_type_stays_with_its_event_and_a_collapse_is_no_noise(table):
    rows = table("path,label\na,landslide\nb,mine collapse\nc,blast\n").rows
    assert [(event.label, event.type) for event in map(event_of, ([row] for row in rows))] == [
        ("other", "landslide"),
        ("", "mine collapse"),
        ("explosion", ""),
    ]


@pytest.mark.parametrize(("evdp", "depth_km"), [(9, 9), (300, None), (-300, None), (7500, 7.5)])
def test_a_sac_depth_that_may_be_metres_is_unknown(evdp, depth_km):
    assert _location({"evla": 46, "evlo": 7, "evdp": evdp})[2] == depth_km
