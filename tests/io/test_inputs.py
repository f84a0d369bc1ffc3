import pytest
from obspy import Stream

from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.grouping import split_by
from seisdisc.io.inputs import find_inputs
from tests.io.writing import trace


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names, text=""):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return make


def labels(*inputs):
    return {row.path: row.label for row in find_inputs(inputs).rows}


def test_order_and_repetition_of_inputs_do_not_matter(make, tmp_path):
    make("d/b.sac", "d/x/a.sac", "c.sac")
    inputs = ["d", "./d/b.sac", "c.sac", tmp_path / "d/x", "d/"]
    found = find_inputs(inputs)
    assert found == find_inputs(inputs[::-1])
    assert sorted((row.path[-5:], found.asks_for(row)) for row in found.rows) == [
        ("a.sac", False),
        ("b.sac", True),
        ("c.sac", True),
    ]


def test_links_are_distinct_files_and_loops_end(make, tmp_path):
    make("d/a.sac")
    (tmp_path / "d/b.sac").symlink_to("a.sac")
    (tmp_path / "d/again").symlink_to(".")
    assert list(labels("d")) == ["d/a.sac", "d/b.sac"]


def test_hidden_files_and_stray_tables_are_counted(make):
    make("d/a.sac", "d/._a.sac", "d/.git/config", "d/events.csv")
    found = find_inputs(["d"])
    assert (len(found.rows), found.passed_over, found.tables) == (1, 3, [])


def test_folders_named_for_a_class_label_their_files(make):
    make("d/Earthquakes/e1/a", "d/quarry_blasts/b", "d/noise/c", "d/new/d")
    assert list(labels("d").values()) == ["earthquake", "", "other", "explosion"]
    assert list(labels("d/Earthquakes").values()) == ["earthquake"]


def test_a_project_that_is_called_earthquakes_labels_nothing(make):
    make("earthquakes/blasts/a", "earthquakes/new/b")
    assert labels("earthquakes") == {"earthquakes/blasts/a": "explosion", "earthquakes/new/b": ""}


def test_a_manifest_adds_columns_and_other_files_are_still_read(make):
    make("d/a.sac", "d/b.sac")
    make("d/manifest.csv", text="path,label,onset\na.sac,eq,10\na.sac,ex,90\ngone.sac,eq,\n")
    found = find_inputs(["d", "d/manifest.csv"])
    assert [
        (own[0].path, [row.onset_s for row in own], found.asks_for(own[0]))
        for own in split_by(found.rows, lambda row: row.path)
    ] == [
        ("d/a.sac", [10, 90], True),
        ("d/b.sac", [None], False),
        ("d/gone.sac", [None], True),
    ]
    assert (found.tables, found.passed_over) == (["d/manifest.csv"], 0)


def test_picks_and_a_manifest_fill_each_other_in(make):
    make("d/manifest.csv", text="path,event,label,onset\na.sac,e1,eq,9\n")
    make("picks.csv", text="path,channel,event,onset,onset_source\nd/a.sac,XX.A..HHZ,e1,10.5,manual\n")
    (row,) = find_inputs(["d", "picks.csv"]).rows
    assert (row.channel, row.event, row.label, row.onset_s) == ("XX.A..HHZ", "e1", "earthquake", 10.5)


def test_tables_that_disagree_on_a_label_are_an_error(make):
    make("a.csv", text="path,label\nx.sac,eq\n")
    make("b.csv", text="path,label\nx.sac,qb\n")
    with pytest.raises(InputError, match=r"a\.csv, row 2 and explosion in b\.csv, row 2"):
        find_inputs(["a.csv", "b.csv"])


def test_streams_and_traces_are_numbered():
    streams = find_inputs([trace(), Stream([trace(), trace()])]).streams
    assert [(path, len(stream)) for path, stream in streams.items()] == [("<stream 1>", 1), ("<stream 2>", 2)]


@pytest.mark.parametrize(
    ("item", "error"), [("gone.csv", InputError), ("a.xlsx", InputError), (3, UsageError), ("", UsageError)]
)
def test_what_cannot_be_an_input_is_refused(item, error):
    with pytest.raises(error):
        find_inputs([item])
