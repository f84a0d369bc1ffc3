"""The same ground motion gives the same events, however its files are laid out."""

import os
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import obspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seisdisc
from seisdisc.core.errors import InputError, UsageError
from seisdisc.io import read
from tests.cli.test_commands import call
from tests.io.writing import trace, write

MIDNIGHT = obspy.UTCDateTime(2024, 3, 2)
START, LENGTH_S = MIDNIGHT - 700, 1400
ORIGINS = {"first": MIDNIGHT - 501.3, "midnight": MIDNIGHT - 11.6, "last": MIDNIGHT + 487.2}
STATIONS_KM = {"NEAR": 18.0, "MID": 36.0, "FAR": 60.0}


def burst(at_s, size, rng):
    after_s = np.arange(100 * LENGTH_S) / 100 - at_s
    return size * (after_s >= 0) * np.exp(-np.abs(after_s) / 2.5) * rng.normal(size=len(after_s))


@cache
def continuous():
    """Three simulated events at three stations. S shakes the horizontals more than P does."""
    rng, traces = np.random.default_rng(0), []
    for station, km in STATIONS_KM.items():
        for code, p_size, s_size in (("HHZ", 600, 700), ("HHN", 250, 1600), ("HHE", 250, 1600)):
            samples = rng.normal(0, 20, 100 * LENGTH_S)
            for origin in ORIGINS.values():
                samples += burst(origin - START + km / 6, p_size, rng) + burst(
                    origin - START + km / 3.45, s_size, rng
                )
            traces.append(trace(samples.round().astype(np.int32), code, station, START))
    return traces


def lay_out(folder, path_of, cuts=(), spans=None):
    """Write the data cut at these times, or only these spans. Pieces with one path share a file."""
    edges, files = [START, *cuts, START + LENGTH_S], {}
    for start, end in spans or zip(edges, edges[1:], strict=False):  # noqa: RUF007
        for whole in continuous():
            piece = whole.slice(start, end - 0.005, nearest_sample=False)
            files.setdefault(folder / path_of(piece), []).append(piece)
    for path, pieces in files.items():
        write(path, *pieces)
    return folder


def sds_path(piece):
    stats, day = piece.stats, piece.stats.starttime
    return f"{day.year}/XX/{stats.station}/{stats.channel}.D/{piece.id}.D.{day.year}.{day.julday:03}"


def event_spans():
    return [(origin - 35, origin + 135) for origin in ORIGINS.values()]


def write_catalog(path, origins=ORIGINS, latitude=46.0, kind="earthquake"):
    lines = [f"{name},{time},{latitude},7,0,{kind},reviewed" for name, time in origins.items()]
    path.write_text("\n".join(["id,time,latitude,longitude,depth,type,status", *lines]))
    return path


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    lines = [f"XX.{station},{46 + km / 111.195:.6f},7,500" for station, km in STATIONS_KM.items()]
    (folder / "stations.csv").write_text("\n".join(["station,latitude,longitude,elevation_m", *lines]))
    return {"catalog": write_catalog(folder / "events.csv"), "inventory": folder / "stations.csv"}


@pytest.fixture(scope="module")
def sds(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("sds"), sds_path, [MIDNIGHT])


@pytest.fixture(scope="module")
def collected(sds, known, tmp_path_factory):
    manifest = seisdisc.collect(
        known["catalog"], tmp_path_factory.mktemp("cut"), sds=sds, inventory=known["inventory"]
    ).manifest
    return seisdisc.classify(manifest, jobs=1)


def table(result):
    """The verdicts in order of time, without what only names an event or says where it came from."""
    verdicts = sorted(result.events, key=lambda verdict: verdict.time)
    return [replace(v, event="", label="", found_by="", time=round(v.time, 3)) for v in verdicts]


def test_an_sds_archive_gives_what_collect_and_classify_give_together(sds, known, collected):
    result = seisdisc.classify(sds, **known)
    assert table(result) == table(collected)
    assert [(v.event, v.found_by) for v in result.events] == [(name, "catalog") for name in sorted(ORIGINS)]
    assert all(len(row.other_files) >= 2 and row.s_onset_s for row in result.records)
    assert len(result.records) == 9


PARTS = {
    "station": lambda piece: piece.stats.station,
    "channel": lambda piece: piece.stats.channel,
    "time": lambda piece: f"t{piece.stats.starttime - START:.0f}",
}
layouts = st.tuples(
    st.permutations(list(PARTS)),
    st.sets(st.sampled_from(list(PARTS))),
    st.sampled_from(["//", "/_", "_/", "__"]),
)


def path_maker(order, shared, separators):
    """Folders and names in any order. What is ``shared`` is not in the path, so its pieces share a file."""

    def path_of(piece):
        first, second, third = ("all" if name in shared else PARTS[name](piece) for name in order)
        return f"{first}{separators[0]}{second}{separators[1]}{third}.mseed"

    return path_of


@settings(max_examples=12)
@given(layouts, st.one_of(st.none(), st.sets(st.integers(1, 139), max_size=6)))
def test_a_catalogue_gives_one_table_in_any_layout(tmp_path_factory, known, collected, layout, cuts):
    folder = tmp_path_factory.mktemp("layout")
    if cuts is None:
        lay_out(folder, path_maker(*layout), spans=event_spans())
    else:
        lay_out(folder, path_maker(*layout), [START + 10 * cut for cut in sorted(cuts)])
    assert table(seisdisc.classify(folder, jobs=1, **known)) == table(collected)


@pytest.fixture(scope="module")
def by_event_folder(tmp_path_factory):
    path_of = path_maker(("time", "station", "channel"), {"channel"}, "/_")
    return table(
        seisdisc.classify(lay_out(tmp_path_factory.mktemp("events"), path_of, spans=event_spans()), jobs=1)
    )


@settings(max_examples=12)
@given(layouts)
def test_event_files_give_one_table_in_any_folders(tmp_path_factory, by_event_folder, layout):
    folder = lay_out(tmp_path_factory.mktemp("layout"), path_maker(*layout), spans=event_spans())
    found = table(seisdisc.classify(folder, jobs=1))
    assert found == by_event_folder and len(found) == 3


def test_without_an_inventory_s_minus_p_confirms_the_match(sds, known):
    result = seisdisc.classify(sds, catalog=known["catalog"], jobs=1)
    assert [(len(each.result.stations), each.verdict.flags) for each in result.judged] == [(3, ())] * 3


def test_features_pick_and_train_take_the_catalogue_too(sds, known, collected, tmp_path):
    rows = seisdisc.features(sds, jobs=1, **known).records
    assert [row.label for row in rows] == ["earthquake"] * 9
    for _ in range(2):
        picked = seisdisc.pick(sds, auto=True, output=tmp_path / "picks.csv", jobs=1, **known).records
        assert sorted(row.onset_time for row in picked) == pytest.approx(
            sorted(r.onset_time for r in collected.records), abs=1e-3
        )
    assert [v.p_explosion for v in table(seisdisc.classify(tmp_path / "picks.csv", jobs=1))] == [
        v.p_explosion for v in table(collected)
    ]
    scored = seisdisc.evaluate(sds, model="default", jobs=1, **known).dataset
    assert scored.counts == {"earthquake": {"records": 9, "events": 3}} and len(set(scored.blocks)) == 3


def test_event_files_that_overlap_give_each_event_its_own_record(sds, known, tmp_path):
    origins = {
        name: ORIGINS["first"] + lag_s for name, lag_s in (("a", -125), ("b", -40), ("c", 0), ("d", 1.2))
    }
    given = {"catalog": write_catalog(tmp_path / "dense.csv", origins), "inventory": known["inventory"]}
    manifest = seisdisc.collect(
        given["catalog"], tmp_path / "cut", sds=sds, inventory=given["inventory"]
    ).manifest
    expected = table(seisdisc.classify(manifest, jobs=1))
    manifest.unlink()
    assert table(seisdisc.classify(tmp_path / "cut", records=tmp_path / "r.csv", jobs=1, **given)) == expected
    assert [v.event for v in seisdisc.classify(tmp_path / "r.csv", jobs=1).events] == list(origins)


def test_a_station_that_the_inventory_lacks_is_named(sds, known, tmp_path, caplog):
    (tmp_path / "s.csv").write_text(known["inventory"].read_text().replace("XX.FAR", "XX.OTHER"))
    assert (
        len(seisdisc.classify(sds, catalog=known["catalog"], inventory=tmp_path / "s.csv", jobs=1).records)
        == 6
    )
    assert "not in the inventory" in caplog.text and "XX.FAR" in caplog.text


def test_several_catalogues_add_up_and_the_last_version_of_an_event_counts(sds, known, tmp_path):
    one = write_catalog(tmp_path / "one.csv", {name: ORIGINS[name] for name in ("first", "last")})
    two = write_catalog(tmp_path / "two.csv", {"revised": ORIGINS["last"] + 0.4, "new": ORIGINS["midnight"]})
    options = "--inventory", known["inventory"], "--quakeml", tmp_path / "out.xml", "-j1"
    assert call("classify", sds, "--catalog", one, "--catalog", two, *options).exit_code == 0
    events = obspy.read_events(tmp_path / "out.xml")
    assert [str(e.resource_id).rpartition("/")[2] for e in events if e.extra.predicted] == [
        "first",
        "revised",
        "new",
    ]


def test_start_and_end_choose_the_events_and_other_days_are_not_opened(sds, known, monkeypatch):
    opened, read_file = [], read.read_file
    monkeypatch.setattr(read, "read_file", lambda path, span: opened.append(path) or read_file(path, span))
    monkeypatch.setattr(
        "seisdisc.pipeline.run.LocalWorkers", lambda job, _: seisdisc.pipeline.workers.Workers(job)
    )
    result = seisdisc.classify(sds, start="2024-03-02T00:03", end="2024-03-03", **known)
    assert [verdict.event for verdict in result.events] == [
        "last"
    ] and result.comparison.without_verdict == []
    assert opened and all(path.endswith(".062") for path in opened) and result.summary.unneeded == 9
    assert seisdisc.classify(sds, start="2025-01-01", **known).events == []  # The catalogue lists none.
    with pytest.raises(InputError, match="no event between"):
        seisdisc.classify(sds, start="2025-01-01")
    with pytest.raises(UsageError, match="end must come after"):
        seisdisc.classify(sds, start="2024-03-02", end="2024-03-02")


@pytest.fixture
def event_files(tmp_path):
    return lay_out(
        tmp_path / "in", lambda piece: f"blasts/{piece.stats.station}.mseed", spans=event_spans()[:1]
    )


def test_start_and_end_choose_among_event_files_by_their_onsets(tmp_path):
    folder = lay_out(tmp_path, path_maker(("time", "station", "channel"), (), "/_"), spans=event_spans())
    assert len(seisdisc.classify(folder, start=ORIGINS["first"] + 20, end="2024-03-02", jobs=1).events) == 1


@pytest.mark.parametrize("span", [("2024-03-05", "2024-03-06"), (ORIGINS["first"] + 60, MIDNIGHT)])
def test_a_span_with_no_event_file_gives_an_empty_table(event_files, tmp_path, span):
    start, end = span
    result = seisdisc.classify(event_files, start=start, end=end, output=tmp_path / "e.csv", jobs=1)
    assert (result.events, result.summary.failure) == ([], "")
    assert len((tmp_path / "e.csv").read_text().splitlines()) == 1
    (tmp_path / "nothing").mkdir()
    with pytest.raises(InputError):
        seisdisc.classify(tmp_path / "nothing", start=start, end=end, jobs=1)


@pytest.mark.parametrize("late_s", [-25, 30])
def test_an_event_that_the_records_contradict_is_no_match_and_replaces_no_output(
    event_files, tmp_path, late_s
):
    world = write_catalog(tmp_path / "world.csv", {"far": ORIGINS["first"] + late_s}, latitude=-20)
    (tmp_path / "e.csv").write_text("earlier")
    result = seisdisc.classify(event_files, catalog=world, output=tmp_path / "e.csv", jobs=1)
    assert table(result) == table(seisdisc.classify(event_files, jobs=1))
    assert "no event is in that catalogue" in result.summary.failure
    assert (tmp_path / "e.csv").read_text() == "earlier"


def test_a_match_by_time_alone_is_flagged_and_keeps_the_catalogues_type(event_files, tmp_path):
    world = write_catalog(tmp_path / "world.csv", {"far": ORIGINS["first"] - 8}, latitude=-20)
    (verdict,) = seisdisc.classify(
        event_files, catalog=world, quakeml=tmp_path / "out.xml", channel="HHZ", onset=38
    ).events
    assert "time_alone" in verdict.flags and verdict.label == "explosion"
    assert obspy.read_events(tmp_path / "out.xml")[0].event_type == "earthquake"


def test_an_inventory_rules_out_an_event_on_the_other_side_of_the_world(event_files, known, tmp_path):
    world = write_catalog(tmp_path / "world.csv", {"far": ORIGINS["first"]}, latitude=-20)
    assert seisdisc.classify(event_files, catalog=world, inventory=known["inventory"]).comparison.matched == 0


@pytest.mark.parametrize("distances", [False, True])
def test_an_origin_that_has_lost_its_seconds_gives_no_label(event_files, tmp_path, distances):
    lines = [
        f"in/blasts/{station}.mseed,ev,{str(ORIGINS['first'])[:17]}00Z,{km if distances else ''}"
        for station, km in STATIONS_KM.items()
    ]
    (tmp_path / "t.csv").write_text("\n".join(["path,event,origin,distance_km", *lines]))
    (verdict,) = seisdisc.classify(tmp_path / "t.csv", jobs=1).events
    assert (verdict.predicted, verdict.reason.code) == ("uncertain", "origin_mismatch")


def test_a_sac_origin_on_the_first_sample_is_unknown_unless_the_records_confirm_it(tmp_path):
    def classified(name, lead_s, **header):
        for whole in continuous():
            start = ORIGINS["first"] + lead_s(STATIONS_KM[whole.stats.station])
            piece = whole.slice(start, start + 100)
            piece.stats.sac = header
            write(tmp_path / name / f"{piece.id}.sac", piece, format="SAC")
        return table(seisdisc.classify(tmp_path / name, jobs=1))

    def round_p(km):
        return km / 6 - 40

    assert classified("zero", round_p, o=0.0) == classified("unset", round_p)
    assert classified("true", lambda km: 0, o=0.0)[0].time == pytest.approx(
        ORIGINS["first"].timestamp, abs=0.01
    )


def test_a_slow_channel_does_not_make_a_file_hold_a_later_event(tmp_path):
    slow = trace(np.arange(1400, dtype=np.int32) % 7, "LHZ", "NEAR", START, rate_hz=1.0)
    path = write(tmp_path / "ev.mseed", slow, *(t.slice(*event_spans()[0]) for t in continuous()[:3]))
    result = seisdisc.classify(path, catalog=write_catalog(tmp_path / "events.csv"))
    assert (len(result.events), result.comparison.without_verdict) == (1, ["midnight", "last"])


def test_a_damaged_file_in_an_archive_is_reported_and_is_no_event(sds, known, tmp_path):
    shutil.copytree(sds, tmp_path / "sds")
    (tmp_path / "sds/2024/broken.mseed").write_bytes(b"000001D " + bytes(100))
    result = seisdisc.classify(tmp_path / "sds", jobs=1, **known)
    assert (len(result.events), [os.path.basename(row.path) for row in result.summary.skipped]) == (
        3,
        ["broken.mseed"],
    )


def test_a_fixed_onset_counts_from_each_stretch_of_a_file(tmp_path):
    lay_out(tmp_path, lambda piece: "all.mseed", spans=event_spans())
    times = [verdict.time for verdict in table(seisdisc.classify(tmp_path, onset=38))]
    assert times == pytest.approx([origin.timestamp + 3 for origin in ORIGINS.values()], abs=0.011)


@pytest.mark.parametrize(
    "path_of", [sds_path, lambda piece: f"ev/{piece.stats.station}_{piece.stats.channel.lower()}.ms"]
)
def test_a_table_that_names_only_verticals_finds_their_horizontals(tmp_path, path_of):
    lay_out(tmp_path / "in", path_of, spans=event_spans()[:1])
    verticals = [path_of(t.slice(*event_spans()[0])) for t in continuous()[::3]]
    (tmp_path / "t.csv").write_text("\n".join(["path,event", *(f"in/{path},ev" for path in verticals)]))
    assert table(seisdisc.classify(tmp_path / "t.csv", jobs=1)) == table(
        seisdisc.classify(tmp_path / "in", jobs=1)
    )


def test_inspect_uses_the_tables_above_a_record_and_its_events_other_files(tmp_path):
    lay_out(tmp_path, lambda piece: f"ev/{piece.id}.mseed", spans=event_spans()[:1])
    lines = [f"ev/XX.{station}..HHZ.mseed,mine,{35.1 + km / 6}" for station, km in STATIONS_KM.items()]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,event,onset", *lines]))
    result = seisdisc.classify(tmp_path, jobs=1)
    of_file, of_folder = (
        seisdisc.inspect(tmp_path / "ev/XX.MID..HHZ.mseed"),
        seisdisc.inspect(tmp_path / "ev"),
    )
    assert [view.row for view in of_folder.records] == result.records
    assert [view.row for view in of_file.records] == [row for row in result.records if "MID" in row.path]
    assert of_file.events == of_folder.events == result.events


def test_a_real_networks_continuous_data_give_its_catalogues_events(real_data):
    folder = real_data / "continuous/ridgecrest_quiet"
    result = seisdisc.classify(folder, catalog=f"{folder}.events.csv", inventory=folder / "stations.csv")
    labels = [verdict.predicted for verdict in result.events]
    assert len(labels) == 18 and labels.count("earthquake") >= 16 and "explosion" not in labels


def test_origins_that_differ_at_each_station_are_unknown(tmp_path):
    def classified(name, **header):
        for whole in continuous():
            start = ORIGINS["first"] + STATIONS_KM[whole.stats.station] / 6 - 40
            piece = whole.slice(start, start + 100)
            piece.stats.sac = header
            write(tmp_path / name / f"{piece.id}.sac", piece, format="SAC")
        return table(seisdisc.classify(tmp_path / name, jobs=1))

    assert classified("own", o=20.0) == classified("unset")


def test_an_origin_after_the_shaking_gives_no_label(tmp_path):
    def verdict(late_s):
        rng = np.random.default_rng(1)
        samples = rng.normal(0, 5, 100 * LENGTH_S) + burst(40, 4000, rng) + burst(62, 300, rng)
        write(tmp_path / "a.mseed", trace(samples[:12_000].astype(np.int32), "HHZ", "A", START))
        (tmp_path / "t.csv").write_text(f"path,event,origin\na.mseed,ev,{START + 37.5 + late_s}")
        return seisdisc.classify(tmp_path / "t.csv", jobs=1).events[0]

    assert ["origin_mismatch" in verdict(late_s).flags for late_s in (0, 15)] == [False, True]


def test_events_far_apart_that_fit_the_same_onsets_are_in_doubt(sds, event_files, tmp_path):
    near = write_catalog(tmp_path / "near.csv", {"near": ORIGINS["first"]})
    both = [near, write_catalog(tmp_path / "far.csv", {"far": ORIGINS["first"] + 0.5}, latitude=-20)]
    assert seisdisc.classify(event_files, catalog=near, jobs=1).comparison.matched == 1
    assert seisdisc.classify(event_files, catalog=both, jobs=1).comparison.matched == 0
    assert ["time_alone" in v.flags for v in seisdisc.classify(sds, catalog=both, jobs=1).events] == [
        True
    ] * 2


def test_short_data_give_each_of_the_catalogues_events_without_an_inventory(known, tmp_path):
    folder = lay_out(tmp_path, sds_path, spans=[(ORIGINS["first"] - 40, ORIGINS["midnight"] + 8)])
    result = seisdisc.classify(folder, catalog=known["catalog"], jobs=1)
    assert [verdict.event for verdict in result.events] == ["first", "midnight"]


@pytest.mark.parametrize(("name", "typed"), [("20240301235948", ["midnight"]), ("001", [])])
def test_a_label_on_files_with_two_events_needs_a_name_that_decides(known, tmp_path, name, typed):
    spans = [(ORIGINS["first"] - 20, ORIGINS["midnight"] + 60)]
    lay_out(tmp_path / "in", lambda piece: f"blasts/{name}/{piece.stats.station}.mseed", spans=spans)
    seisdisc.classify(tmp_path / "in", **known, quakeml=tmp_path / "out.xml", jobs=1)
    blasts = [event for event in obspy.read_events(tmp_path / "out.xml") if event.event_type != "earthquake"]
    assert [event.resource_id.id.rpartition("/")[2] for event in blasts] == typed


@pytest.mark.parametrize(("magnitude", "stations"), [(4.0, 3), (2.0, 0)])
def test_a_large_event_is_read_at_far_stations_if_none_is_near(sds, known, tmp_path, magnitude, stations):
    lines = [f"far,{ORIGINS['first'] - 40},43,7,{magnitude}", f"near,{ORIGINS['last']},46,7,1"]
    (tmp_path / "c.csv").write_text("\n".join(["id,time,latitude,longitude,magnitude", *lines]))
    result = seisdisc.classify(sds, catalog=tmp_path / "c.csv", inventory=known["inventory"], jobs=1)
    assert sum(row.event == "far" for row in result.records) == stations


@pytest.mark.parametrize(("fitting", "votes"), [(1, 0), (2, 2)])
def test_two_stations_that_confirm_an_origin_outweigh_those_with_a_later_events_s(tmp_path, fitting, votes):
    lay_out(tmp_path, lambda piece: f"{piece.stats.station}.mseed", spans=event_spans()[:1])
    lines = ["path,event,origin,onset,s_onset"]
    for number in range(7):
        stream = obspy.read(tmp_path / "MID.mseed")
        for each in stream:
            each.stats.station = f"S{number}"
        stream.write(tmp_path / f"S{number}.mseed")
        lines.append(f"S{number}.mseed,ev,{ORIGINS['first']},41,{45.4 if number < fitting else 61}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    records = seisdisc.classify(tmp_path / "t.csv", jobs=1).records
    doubted = [row.reason.code in ("origin_mismatch", "other_event") for row in records]
    assert doubted == [False] * votes + [True] * (7 - votes)
