import pytest

from seisdisc.catalogs.reading import is_catalog
from seisdisc.core.errors import InputError
from seisdisc.history.audit import audit
from seisdisc.history.past import read_history
from seisdisc.io.cells import format_time
from tests.catalogs.documents import nordic
from tests.history.writing import NOON, QUARRY, events, write_catalog, write_record


def test_a_missing_empty_or_unlabelled_history_is_refused(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "verdicts.csv").write_text("event,predicted,label\nev1,explosion,\n")
    write_catalog(tmp_path / "automatic.csv", events(5, 5), status="automatic")
    write_record(tmp_path / "loose/a.mseed", 1, NOON)
    causes = {"nowhere": "does not exist", "empty": "holds no events"}
    causes |= dict.fromkeys(("verdicts.csv", "automatic.csv", "loose"), "no event that a person labelled")
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.* {cause}"):
            read_history(tmp_path / name)


def test_an_event_in_several_sources_counts_once_with_the_analysts_label(tmp_path):
    made = [(NOON, *QUARRY, "earthquake"), (NOON + 9000, *QUARRY, "earthquake")]
    catalog, decisions = write_catalog(tmp_path / "past.csv", made), tmp_path / "decisions.csv"
    lines = f"other id,{format_time(NOON + 0.7)},,,quarry blast\nid1,,,,other\n"
    decisions.write_text("event,time,latitude,longitude,label\n" + lines)
    assert (is_catalog(catalog), is_catalog(decisions)) == (True, False)
    history = read_history([decisions, catalog, catalog])
    assert (history.names.tolist(), history.is_explosion.tolist()) == (["id0"], [True])
    assert history.latitude[0] == QUARRY[0]


def test_a_folder_gives_its_labels_and_its_files_times(tmp_path):
    write_record(tmp_path / "blasts/a/XX.AAA.mseed", 1, NOON)
    history = read_history(tmp_path)
    assert history.is_explosion.tolist() == [True]
    assert history.time[0] == pytest.approx(NOON, abs=30)


def test_probable_blasts_and_blank_types_count_and_the_rest_is_accounted_for(tmp_path):
    (tmp_path / "past.nor").write_text(nordic(" PEUV"), encoding="latin-1")
    counts = "(earthquakes: 1; explosions: 2); left out: 1 with no type, 1 of other types"
    assert read_history(tmp_path / "past.nor").description == f"past.nor {counts}"
    assert audit(tmp_path / "past.nor").description == f"past.nor {counts}"


@pytest.mark.parametrize("id_column", ["id", "event"])
def test_only_what_a_person_has_seen_counts(tmp_path, id_column):
    cells = ["eq,reviewed", "px,F", "px,A", "eq,preliminary", "qb,rejected", "ke,rejected"]
    rows = [f"{format_time(NOON + 900 * n)},46,7,e{n},{text}" for n, text in enumerate(cells)]
    (tmp_path / "a.csv").write_text("\n".join([f"time,latitude,longitude,{id_column},type,status", *rows]))
    counts = "(earthquakes: 1; explosions: 1); left out: 2 rejected, 1 automatic, 1 preliminary"
    assert read_history(tmp_path / "a.csv").description == f"a.csv {counts}"
