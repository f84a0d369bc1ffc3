"""Decisions, picks and rejections stay with their events and stations by time."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seisdisc
from seisdisc.association.decisions import rows_by_event
from seisdisc.core.event import EventRow
from seisdisc.core.origin import Origin
from seisdisc.core.same_event import Account, Match, match
from tests.association.test_files import ONSET_S, shaking
from tests.io.writing import START, trace, write

times = st.one_of(st.none(), st.floats(1e9, 1e9 + 3000))
accounts = st.builds(
    Account,
    st.sampled_from([(), ("1",), ("2",)]),
    st.builds(Origin, times),
    st.builds(lambda first, length: first and (first, first + length), times, st.floats(0, 200)),
)


@given(accounts, accounts)
def test_the_rule_is_symmetric_and_an_account_with_a_time_matches_itself(a, b):
    assert match(a, b) == match(b, a)
    assert (match(a, a) >= Match.EXACT) == (a.time is not None)


@given(st.permutations(range(6)), st.sets(st.integers(0, 5)), st.floats(0, 8))
def test_decisions_follow_their_times_whatever_the_ids_and_the_nearest_station(names, decided, earlier_s):
    rows = [EventRow(str(n), "explosion", origin=Origin(1e9 + 45 * n)) for n in decided]
    events = [
        Account((str(name),), span=(1e9 + 45 * n - earlier_s, 1e9 + 45 * n + 3))
        for n, name in enumerate(names)
    ]
    assert rows_by_event(rows, events) == {int(row.event): [row] for row in rows}


def put(folder, at_s, stations="AB", seed=0):
    for station in stations:
        onset_s = {"A": ONSET_S, "B": ONSET_S + 2, "NEAR": ONSET_S - 6}[station]
        write(
            folder / f"{station}.mseed",
            trace(shaking(seed, onset_s=onset_s), station=station, start=START + at_s),
        )


def renumber(day):
    """An earlier event turns up, and takes the first folder's name."""
    (day / "002").rename(day / "003")
    (day / "001").rename(day / "002")
    put(day / "001", -200, seed=2)


@pytest.fixture
def day(tmp_path):
    put(tmp_path / "day/001", 0)
    put(tmp_path / "day/002", 240, seed=1)
    return tmp_path / "day"


def work_in(result):
    """What stands for each record, by its event's place in time and its station."""
    order = [verdict.event for verdict in sorted(result.events, key=lambda verdict: verdict.time)]
    return {
        (order.index(row.event), row.channel.split(".")[1]): "rejected"
        if row.rejected
        else round(row.onset_s, 2)
        for row in result.records
        if row.is_reviewed
    }


def edited_picks(day, table):
    """Pick 001 at A by hand, reject 002 at B, and label 001."""
    frame = seisdisc.pick(day, auto=True, jobs=1).to_dataframe()
    frame.loc[0, ["onset", "onset_time", "onset_source"]] = (
        20.5,
        pd.Timestamp((START + 20.5).datetime, tz="UTC"),
        "manual",
    )
    frame.loc[3, "rejected"] = True
    frame.loc[:1, "label"] = "explosion"
    frame.to_csv(table, index=False)


@pytest.mark.parametrize("change", ["renumbered", "moved", "second day", "nearer station"])
def test_a_reviews_work_stays_with_its_events(day, tmp_path, change, caplog):
    edited_picks(day, tmp_path / "d.picks.csv")
    (tmp_path / "d.csv").write_text(
        f"event,label,time\n001,quarry blast,{START + 20.5}\n002,quake,{START + 260}\n"
    )
    inputs, first = [day], int(change == "renumbered")
    if change == "renumbered":
        renumber(day)
    elif change == "moved":
        inputs = [day.rename(tmp_path / "elsewhere")]
    elif change == "second day":
        put(tmp_path / "next/001", 86_400, seed=3)
        inputs.append(tmp_path / "next")
    else:
        put(day / "001", 0, ["NEAR"])
    result = seisdisc.classify(*inputs, tmp_path / "d.csv", jobs=1)
    labels = [verdict.label for verdict in sorted(result.events, key=lambda verdict: verdict.time)]
    assert labels == [""] * first + ["explosion", "earthquake"] + [""] * (change == "second day")
    assert work_in(result) == {(first, "A"): 20.5, (first + 1, "B"): "rejected"} and not caplog.text


@pytest.mark.parametrize("name", ["day/picks.csv", "mine.csv"])
def test_a_picks_tables_work_follows_renumbered_folders(day, tmp_path, name):
    edited_picks(day, table := tmp_path / name)
    renumber(day)
    result = seisdisc.classify(day, table, jobs=1)
    assert work_in(result) == {(1, "A"): 20.5, (2, "B"): "rejected"}
    assert [(verdict.event, verdict.label) for verdict in result.events] == [
        ("001", ""),
        ("002", "explosion"),
        ("003", ""),
    ]
    again = seisdisc.pick(day, output=table, auto=True, jobs=1).records
    assert [(row.path[-11:-6], row.label) for row in again if row.is_reviewed] == [
        ("002/A", "explosion"),
        ("003/B", ""),
    ]


def test_work_that_matches_nothing_is_reported_and_does_not_go_to_the_next_event(day, tmp_path, caplog):
    edited_picks(day, tmp_path / "d.picks.csv")
    (tmp_path / "d.csv").write_text(f"event,label,time\n001,quarry blast,{START + 20.5}\n")
    put(day / "001", 100, seed=4)
    result = seisdisc.classify(day / "001", tmp_path / "d.csv", jobs=1)
    assert ([verdict.label for verdict in result.events], work_in(result)) == ([""], {})
    assert "table of events match no event" in caplog.text and "'001 XX.A..HHZ'" in caplog.text


def test_a_pick_made_in_a_review_stands_against_onset_auto(day, tmp_path):
    edited_picks(day, tmp_path / "d.picks.csv")
    (tmp_path / "d.csv").write_text("event,label\n")
    assert seisdisc.classify(day, tmp_path / "d.csv", onset="auto", jobs=1).records[
        0
    ].onset_s == pytest.approx(20.5)


def test_a_picks_tables_work_on_a_deleted_event_is_reported_and_kept(day, tmp_path, caplog):
    seisdisc.pick(day, output=(table := tmp_path / "p.csv"), auto=True, jobs=1)
    frame = pd.read_csv(table, dtype=str)
    frame.loc[0, "rejected"], frame.loc[:1, "label"] = "true", "explosion"
    frame.to_csv(table, index=False)
    before = table.read_bytes()
    put(day / "001", 1000, seed=4)
    result = seisdisc.classify(day, table, jobs=1)
    assert ([verdict.label for verdict in result.events], work_in(result)) == (["", ""], {})
    assert "'001 XX.A..HHZ'" in caplog.text
    seisdisc.pick(day, output=table, auto=True, jobs=1)
    assert [copy.read_bytes() for copy in tmp_path.glob("p.earlier-*.csv")] == [before]
    assert seisdisc.classify(table, jobs=1).summary.usable == 4


def test_the_very_same_origin_time_counts_for_more_than_the_id():
    row = EventRow("e9", "explosion", "explosion", origin=Origin(1009.2, 35.7, -117.5))

    def matched(*events):
        return list(rows_by_event([row], [Account((name,), Origin(t, 35.7, -117.5)) for name, t in events]))

    assert matched(("e8", 1009.2), ("e9", 1010.5)) == [0]
    assert (matched(("e9", 1012.0)), matched(("e9", 1019.2))) == ([0], [])
