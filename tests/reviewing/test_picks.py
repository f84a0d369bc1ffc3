"""The picks of a review: made on its page, and read along with its decisions by later runs."""

import numpy as np
import obspy
import pytest

import seisdisc
from seisdisc.core.errors import UsageError
from seisdisc.io.table import read_table

START = obspy.UTCDateTime(2024, 3, 1, 12)


@pytest.fixture
def folder(tmp_path):
    """One file that holds an event at two stations, with P at 30 s."""
    rng, size = np.random.default_rng(0), 1 + 30 * np.exp(-np.arange(6000) / 500)
    header = {"sampling_rate": 100, "network": "XX", "channel": "HHZ", "starttime": START}
    traces = [
        obspy.Trace(rng.normal(size=9000) * np.append(np.ones(3000), size), header | {"station": s})
        for s in "AB"
    ]
    obspy.Stream(traces).write(tmp_path / "both.mseed")
    (tmp_path / "d.csv").write_text("event,label\n")
    return tmp_path


def onsets(source, picks):
    folder = source.parent
    (event,) = seisdisc.classify(source).events
    lines = [f"{path},XX.{station}..HHZ,{event.event},explosion,{cells}" for path, station, cells in picks]
    (folder / "d.picks.csv").write_text(
        "\n".join(["path,channel,event,label,onset,onset_time,onset_source", *lines])
    )
    result = seisdisc.classify(source, folder / "d.csv")
    assert [(verdict.event, verdict.label) for verdict in result.events] == [(event.event, event.label)]
    return [(round(row.onset_s, 1), row.onset_source) for row in result.records]


@pytest.mark.parametrize(
    ("table", "other"),
    [("", (30, "auto")), ("path,event,label,onset\nboth.mseed,ev1,earthquake,29.8", (29.8, "table"))],
    ids=["file", "table"],
)
def test_only_the_picked_station_changes(folder, table, other):
    (folder / "table.csv").write_text(table)
    picks = [
        ("both.mseed", "A", "30.2,,manual"),
        ("both.mseed", "B", "5,,table"),
        ("old.mseed", "A", "9,,manual"),
    ]
    assert onsets(folder / ("table.csv" if table else "both.mseed"), picks) == [(30.2, "manual"), other]


def test_a_pick_from_another_day_under_the_same_names_is_not_used(folder):
    picks = [("both.mseed", "A", f"12,{START - 86400},manual"), ("both.mseed", "B", ",,")]
    assert onsets(folder / "both.mseed", picks) == [(30, "auto")] * 2


def as_event_file(folder):
    return [folder / "both.mseed"], {}


def as_table(folder):
    (folder / "table.csv").write_text("path,event,onset\nboth.mseed,ev1,29.8")
    return [folder / "table.csv"], {"onset": "auto"}


def as_stream(folder):
    return [seisdisc.EventStream(obspy.read(folder / "both.mseed"), event="ev1")], {}


def with_no_date(folder):
    for trace in obspy.read(folder / "both.mseed"):
        trace.stats.starttime = 0
        (folder / "ev1").mkdir(exist_ok=True)
        trace.write(str(folder / "ev1" / f"{trace.id}.sac"), "SAC")
    return [folder / "ev1"], {}


def in_a_long_file(folder):
    stream, rng = obspy.read(folder / "both.mseed"), np.random.default_rng(1)
    for trace in stream:
        trace.data = np.concatenate([rng.normal(size=60_000), trace.data, rng.normal(size=20_000)])
        trace.stats.starttime -= 600
    stream.write(folder / "long.mseed")
    (folder / "cat.csv").write_text(f"time,latitude,longitude,depth,id,type\n{START + 26},34,-117,1,ev1,")
    return [folder / "long.mseed"], {"catalog": folder / "cat.csv"}


@pytest.mark.parametrize("source", [as_event_file, as_table, as_stream, with_no_date, in_a_long_file])
def test_the_page_and_the_next_run_agree_on_every_change(review, folder, source):
    inputs, options = source(folder)

    def analyst(tab, _):
        def change(station, what, at=0.0):
            shown = tab("pick", event, station, what, at)["drawing"]["stations"]
            (later,) = seisdisc.classify(*inputs, folder / "d.csv", jobs=1, **options).events
            assert (later.p_explosion, later.stations) == (
                tab.verdict(event).p_explosion,
                tab.verdict(event).stations,
            )
            return next(each for each in shown if each["id"] == station)

        (event,) = tab.server.state.entries
        first, p = tab.verdict(event), {each["id"]: each["zero"] for each in tab("open", event)["stations"]}
        assert change("XX.B", "S", p["XX.B"] + 3)["s_lag_s"] == pytest.approx(3, abs=0.01)
        moved = change("XX.A", "P", p["XX.A"] - 1)
        assert (moved["zero"] - p["XX.A"], moved["onset_source"]) == (pytest.approx(-1, abs=0.01), "manual")
        rejected = change("XX.B", "reject")
        assert (rejected["code"], rejected["p_explosion"], rejected["predicted"]) == ("rejected", None, "")
        assert change("XX.B", "keep")["s_lag_s"] == pytest.approx(3, abs=0.01)
        tab("pick", event, "XX.B", "clear")
        tab("pick", event, "XX.A", "clear")
        assert (tab.verdict(event), read_table(folder / "d.picks.csv").rows) == (first, [])
        assert tab("undo")["event"] == event and len(read_table(folder / "d.picks.csv").rows) == 1

    review(analyst, *inputs, output=folder / "d.csv", **options)


def test_a_pick_that_cannot_be_right_is_refused(review, folder):
    def analyst(tab, _):
        (event,) = tab.server.state.entries
        for phase, after_s, why in (("P", -1, "outside"), ("P", 91, "outside"), ("S", 20, "after P")):
            with pytest.raises(UsageError, match=why):
                tab("pick", event, "XX.A", phase, START.timestamp + after_s)

    review(analyst, folder / "both.mseed", output=folder / "d.csv")
    assert not (folder / "d.picks.csv").exists()


def test_a_p_that_is_moved_past_the_tables_s_drops_that_s(review, folder):
    def analyst(tab, _):
        stations = tab("pick", "ev1", "XX.A", "P", START.timestamp + 30)["drawing"]["stations"]
        assert [each["s_lag_s"] for each in stations if each["id"] == "XX.A"] == [None]

    (folder / "table.csv").write_text("path,event,onset,s_onset\nboth.mseed,ev1,20,25")
    review(analyst, folder / "table.csv", output=folder / "d.csv")


def test_a_decision_stays_with_its_event_when_the_onsets_move_far(review, folder):
    def analyst(tab, _):
        (event,) = tab.server.state.entries
        tab("decide", event, "quarry blast")
        for station in ("XX.A", "XX.B"):
            tab("pick", event, station, "P", START.timestamp + 65)

    review(analyst, folder / "both.mseed", output=folder / "d.csv")
    assert seisdisc.classify(folder / "both.mseed", folder / "d.csv").events[0].label == "explosion"


def test_the_verdict_follows_an_editor_and_a_dropped_pick_can_be_put_back(review, folder):
    def analyst(tab, _):
        (event,), table = tab.server.state.entries, folder / "d.picks.csv"
        tab("pick", event, "XX.A", "reject")
        table.write_text(table.read_text().splitlines()[0])
        assert tab("news")["dropped"] == [event] and len(voters(tab, event)) == 2
        assert tab("restore")["dropped"] == [] and voters(tab, event) == ["XX.B"]

    def voters(tab, event):
        return [each["id"] for each in tab("open", event)["stations"] if each["p_explosion"] is not None]

    review(analyst, folder / "both.mseed", output=folder / "d.csv")


@pytest.mark.parametrize("source", [as_event_file, with_no_date])
def test_a_station_that_an_input_table_rejects_can_be_restored(review, folder, source):
    def stations_next_time():
        return seisdisc.classify(table, folder / "d.csv", jobs=1).events[0].stations

    def analyst(tab, _):
        for change, stations in (("keep", 2), ("clear", 2), ("reject", 1), ("keep", 2)):
            tab("pick", "ev1", "XX.A", change)
            assert tab.verdict("ev1").stations == stations_next_time() == stations

    rows = seisdisc.classify(*source(folder)[0]).records
    lines = (f"{row.path},{row.channel},ev1,{'.A.' in row.channel}\n" for row in rows)
    (table := folder / "table.csv").write_text(text := "path,channel,event,rejected\n" + "".join(lines))
    assert stations_next_time() == 1
    review(analyst, table, output=folder / "d.csv")
    assert table.read_text() == text
