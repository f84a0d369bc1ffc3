"""Other programs' columns in a manifest or a table of events."""

import pytest

from seisdisc.core.errors import InputError
from seisdisc.io.rows import event_of
from seisdisc.io.sac import _location
from seisdisc.io.table import read_table
from seisdisc.io.table_text import TableText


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
