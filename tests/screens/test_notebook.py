import pytest

import seisdisc
from seisdisc.api import pick
from tests.screens.records import column


@pytest.fixture
def notebook(monkeypatch):
    pytest.importorskip("ipympl")
    monkeypatch.setattr(pick, "_in_notebook", lambda: True)


def press(session, *keys):
    """As the widget's front end sends them. A capital without Shift comes from Caps Lock."""
    for key in keys:
        session.canvas._handle_message(
            session.canvas, {"type": "key_press", "key": key, "guiEvent": {"shiftKey": "shift" in key}}, []
        )


def test_a_widget_outlives_its_cell_and_a_change_of_folder(notebook, events, table, monkeypatch):
    monkeypatch.chdir(events.parent)
    session = seisdisc.pick("events", output="picks.csv")
    monkeypatch.chdir(events)
    press(session, "shift+kX", "kO", "kEnter", "kEnter", "kr", "kq", "kEnter")
    assert column(table, "onset_source") == ["manual", "manual", "auto", "auto"]
    assert column(table, "label") == ["explosion", "explosion", "", ""]
    assert column(table, "path")[0] == "events/a/ONE.mseed"


def test_running_the_cell_again_takes_over_from_the_old_widget(notebook, events, table):
    old = seisdisc.pick(events, output=table)
    press(old, "kEnter")
    new = seisdisc.pick(events, output=table)
    press(old, "kr")
    press(new, "k2")
    new.close()
    assert column(table, "quality") == ["", "2", "", ""]
    assert column(table, "rejected") == [""] * 4


def test_a_real_kernel_shows_the_picker_and_serves_the_review(events, table):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipympl")
    cells = [
        "import json, urllib.request, seisdisc\nsession = seisdisc.pick('events', output='picks.csv')",
        "for key in ('kEnter', 'kr', 'kq'):\n"
        "    session.canvas._handle_message(session.canvas, {'type': 'key_press', 'key': key}, [])",
        "def analyst(address):\n"
        "    post = urllib.request.build_opener(urllib.request.ProxyHandler({})).open\n"
        "    post(address.replace('/?', '/decide?'), json.dumps(dict(event='a', type='slide')).encode())\n"
        "    post(address.replace('/?', '/finish?'), b'{}')\n"
        "seisdisc.review('picks.csv', output='d.csv', port=0, announce=analyst, jobs=1).undecided",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(book, timeout=120, resources={"metadata": {"path": table.parent}}).execute()
    assert any(
        "application/vnd.jupyter.widget-view+json" in shown.get("data", {}) for shown in book.cells[0].outputs
    )
    assert (column(table, "onset_source")[0], column(table, "rejected")[1]) == ("manual", "true")
    assert book.cells[2].outputs[-1].data["text/plain"] == "['b']"
    assert column(table.parent / "d.csv", "label") == ["slide"]
