"""``collect`` on an SDS archive."""

import csv
import html
from dataclasses import replace

import numpy as np
import obspy
import pymseed
import pytest
from obspy.core.event import ResourceIdentifier

import seisdisc
from seisdisc.association.stations import load_stations
from seisdisc.core.errors import InputError, OutputError, UsageError
from seisdisc.io.table import read_table
from seisdisc.io.table_writing import write_table
from tests.catalogs import observatory
from tests.catalogs.observatory import EVENTS, RECORDED, motion, p_time


def table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def stations_of(result, event="quake"):
    return [row.channel for row in result.records if row.event == event]


def test_two_commands_give_the_verdicts_of_the_same_records_as_loose_files(
    sds, catalog_file, seisdisc_command, tmp_path
):
    loose, archive = ["path,event,onset,distance_km"], observatory.everything()
    for name in EVENTS:
        for station in RECORDED:
            near_p = p_time(name, station) - 50, p_time(name, station) + 150
            sensor = archive.select(station=station, channel="HH?").slice(*near_p)
            observatory.saved(sensor, tmp_path / f"{name}.{station}.mseed", "MSEED")
            loose.append(f"{name}.{station}.mseed,{name},50,{observatory.KM_NORTH[station]}")
    (tmp_path / "loose.csv").write_text("\n".join(loose))
    expected = {verdict.event: verdict for verdict in seisdisc.classify(tmp_path / "loose.csv").events}

    collected = seisdisc_command("collect", catalog_file, "--sds", sds, "-o", tmp_path / "day")
    outputs = ("--quakeml", tmp_path / "out.xml", "-o", tmp_path / "events.csv")
    classified = seisdisc_command(
        "classify", tmp_path / "day/manifest.csv", "--catalog", catalog_file, *outputs
    )

    assert (collected.exit_code, classified.exit_code) == (0, 0)
    assert "8 records of 4 events" in collected.stderr and "1 incomplete" in collected.stderr
    assert {(row["station"], row["reason"][:7]) for row in table(tmp_path / "day/not_collected.csv")} == {
        ("XX.GONE", "no_data")
    }
    assert "gap (1)" in classified.stderr
    assert {row["event"]: row["stations"] for row in table(tmp_path / "events.csv")} == {
        name: str(verdict.stations) for name, verdict in expected.items()
    }
    assert expected["gap"].stations == 1
    for name, event in zip(EVENTS, obspy.read_events(str(tmp_path / "out.xml")), strict=True):
        assert event.extra.predicted.value == expected[name].predicted
        assert float(event.extra.pExplosion.value) == pytest.approx(expected[name].p_explosion, abs=2e-4)


def test_a_record_across_the_new_year_holds_the_archives_own_samples(sds, catalog_file, tmp_path):
    rows = seisdisc.collect(catalog_file, tmp_path, sds=sds).records
    row = next(row for row in rows if (row.event, row.channel) == ("midnight", "XX.AAA..HHZ"))
    north, trace = obspy.read(row.path)
    assert (north.id, north.stats.npts, row.s_onset_s) == ("XX.AAA..HHN", 15000, 34)
    assert trace.stats.starttime == p_time("midnight", "AAA") - 30
    np.testing.assert_array_equal(trace.data, motion("midnight", "AAA")[0].data[2000:17000])
    assert (row.onset_s, row.onset_source, row.distance_km) == (30, "table", 30)


def test_only_reviewed_types_become_labels(sds, catalog_file, tmp_path):
    seisdisc.collect(catalog_file, tmp_path, sds=sds)
    labels = {row["event"]: row["label"] for row in table(tmp_path / "manifest.csv")}
    assert labels == {"quake": "earthquake", "blast": "explosion", "midnight": "", "gap": ""}


def test_without_picks_an_inventory_places_the_cut_and_the_picker_finds_p(sds, tmp_path):
    (tmp_path / "query.csv").write_text(observatory.comcat_text(), encoding="utf-8")
    stations = observatory.saved(observatory.inventory(), tmp_path / "stations.xml", "STATIONXML")
    result = seisdisc.collect(tmp_path / "query.csv", tmp_path / "day", sds=sds, inventory=stations)
    assert stations_of(result) == ["XX.AAA..HHZ", "XX.BBB..HHZ"]
    assert {row.channel for row in result.missing} == {"XX.GONE"}
    assert all(row.onset_s is None for row in result.records)
    (row, *_) = seisdisc.classify(result.manifest).records
    assert row.onset_source == "auto"
    assert row.onset_time == pytest.approx(p_time(row.event, "AAA").timestamp, abs=0.5)


def test_without_picks_or_inventory_the_message_asks_for_one(sds, seisdisc_command, tmp_path):
    (tmp_path / "query.csv").write_text(observatory.comcat_text(), encoding="utf-8")
    result = seisdisc_command("collect", tmp_path / "query.csv", "--sds", sds, "-o", tmp_path / "day")
    assert result.exit_code == 1 and "--inventory" in result.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"distance": 45}, ["XX.AAA..HHZ"]),
        ({"nearest": 1}, ["XX.AAA..HHZ"]),
        ({"stations": "xx.b*,YY.*"}, ["XX.BBB..HHZ"]),
        ({"channel": "bhz"}, ["XX.AAA..BHZ", "XX.BBB..BHZ"]),
    ],
)
def test_options_narrow_the_stations_and_the_channel(sds, catalog_file, tmp_path, options, expected):
    assert stations_of(seisdisc.collect(catalog_file, tmp_path, sds=sds, **options)) == expected


def test_a_station_is_left_out_before_it_was_built(sds, tmp_path):
    stations = observatory.inventory()
    for channel in stations[0][0]:
        channel.start_date = obspy.UTCDateTime(2024, 1, 1)
    result = seisdisc.collect(observatory.catalog(picked=()), tmp_path, sds=sds, inventory=stations)
    assert stations_of(result, "quake") == ["XX.BBB..HHZ"]
    assert stations_of(result, "gap") == ["XX.AAA..HHZ", "XX.BBB..HHZ"]


@pytest.mark.parametrize("code", ["HHN", "BHZ", "SZ", "EHZ", ""])
def test_a_pick_on_any_channel_gives_the_best_vertical(sds, tmp_path, code):
    catalog = observatory.catalog(picked=["AAA"])
    catalog[0].picks[0].waveform_id.channel_code = code
    assert stations_of(seisdisc.collect(catalog, tmp_path, sds=sds)) == ["XX.AAA..HHZ"]


def test_a_gap_or_a_dead_sensor_gives_way_to_the_stations_other_vertical(tmp_path):
    stream = observatory.everything()
    good, slow = stream.select(channel="HHZ"), stream.select(channel="BHZ")
    good.cutout(p_time("quake", "AAA") + 3, p_time("quake", "AAA") + 4)
    for trace in good.select(station="BBB"):
        trace.data[:] = 7
    root = observatory.write_sds(tmp_path / "sds", good + slow)
    result = seisdisc.collect(observatory.catalog(), tmp_path / "day", sds=root)
    assert stations_of(result, "quake") == ["XX.AAA..BHZ", "XX.BBB..BHZ"]
    assert stations_of(result, "blast") == ["XX.AAA..HHZ", "XX.BBB..BHZ"]


@pytest.mark.filterwarnings("ignore")
def test_a_nordic_pick_without_a_network_is_found_unless_two_networks_have_the_code(tmp_path):
    nordic = observatory.saved(observatory.catalog(RECORDED), tmp_path / "select.out", "NORDIC")
    twin = motion("quake", "BBB")
    twin[0].stats.network = "YY"
    root = observatory.write_sds(tmp_path / "sds", observatory.everything() + twin)
    result = seisdisc.collect(nordic, tmp_path / "day", sds=root)
    assert len(result.records) == 7
    assert [row.reason.partition("?")[0] for row in result.missing] == [
        "ambiguous: the pick names no network: XX.BBB or YY.BBB"
    ]
    again = seisdisc.collect(nordic, tmp_path / "day", sds=root, stations="XX.*")
    assert (len(read_table(again.manifest).rows), again.new) == (8, 1)


def test_a_damaged_day_file_costs_only_its_station(catalog_file, tmp_path):
    root = observatory.write_sds(tmp_path / "sds", observatory.everything().select(channel="HHZ"))
    next(root.glob("2024/XX/AAA/*/*")).write_bytes(b"not miniSEED " * 100)
    result = seisdisc.collect(catalog_file, tmp_path / "day", sds=root, stations="*.AAA,*.BBB")
    assert stations_of(result, "gap") == ["XX.BBB..HHZ"]
    assert {row.reason.partition(":")[0] for row in result.missing} == {"unreadable"}


@pytest.mark.parametrize(
    "change", [lambda x: x.astype("f4") / 7, lambda x: np.r_[x[:3000], -(2**31), x[3001:]]]
)
def test_floats_and_fill_values_are_written_unchanged(tmp_path, change):
    (trace,) = motion("quake", "AAA")
    samples = change(trace.data)
    trace.data = samples if samples.dtype.kind == "f" else samples.astype(np.int32)
    trace.stats.mseed = {"encoding": "FLOAT32" if samples.dtype.kind == "f" else "INT32"}
    root = observatory.write_sds(tmp_path / "sds", [trace])
    (row,) = seisdisc.collect(observatory.catalog(), tmp_path / "day", sds=root).records
    np.testing.assert_array_equal(obspy.read(row.path)[0].data, samples[2000:17000])


def test_a_second_run_writes_nothing_and_mends_what_was_lost(sds, catalog_file, tmp_path):
    first = seisdisc.collect(catalog_file, tmp_path, sds=sds)
    manifest = first.manifest.read_bytes()
    assert seisdisc.collect(catalog_file, tmp_path, sds=sds).new == 0
    assert first.manifest.read_bytes() == manifest
    first.manifest.unlink()  # as after kill -9
    with open(first.records[0].path, "r+b") as file:
        file.truncate(700)
    assert seisdisc.collect(catalog_file, tmp_path, sds=sds).new == 1
    assert first.manifest.read_bytes() == manifest


def test_a_revised_catalogue_updates_the_manifest_but_not_what_a_person_changed(sds, tmp_path):
    catalog = observatory.catalog(RECORDED)
    rows = read_table(seisdisc.collect(catalog, tmp_path, sds=sds).manifest).rows
    manual_time = rows[0].onset_time + 0.25
    rows[0] = replace(rows[0], onset_s=30.25, onset_time=manual_time, onset_source="manual", quality=1)
    rows[2] = replace(rows[2], label="other", rejected=True, extra=rows[2].extra | {"note": "a rock fall"})
    write_table(tmp_path / "manifest.csv", rows)
    for pick in catalog[0].picks:
        pick.time += 0.5
    catalog[0].event_type = "explosion"
    catalog[3].origins[0].evaluation_status = "reviewed"

    seisdisc.collect(catalog, tmp_path, sds=sds, before=40)

    after = read_table(tmp_path / "manifest.csv").rows
    assert [row.label for row in after[::2]] == ["explosion", "other", "", "earthquake"]
    assert (after[0].onset_time, after[0].onset_s, after[0].quality) == (manual_time, 39.75, 1)
    assert after[1].onset_time == (p_time("quake", "BBB") + 0.5).timestamp
    assert (after[2].rejected, after[2].extra["note"], after[3].label) == (True, "a rock fall", "other")


def test_catalogues_add_up_in_one_folder_even_if_they_reuse_an_id(sds, tmp_path):
    for event in observatory.catalog(["AAA"])[:2]:
        event.resource_id = ResourceIdentifier("smi:xx.test/event/1")
        result = seisdisc.collect(obspy.Catalog([event]), tmp_path, sds=sds)
    labels = {row.event: row.label for row in read_table(result.manifest).rows}
    assert labels == {"1": "earthquake", "1@2023-12-31T12:00": "explosion"}
    comparison = seisdisc.classify(result.manifest, catalog=obspy.Catalog([event])).comparison
    assert (comparison.matched, comparison.unmatched) == (1, ["1"])


def test_ids_and_station_codes_stay_text_and_every_file_stays_inside(tmp_path):
    names = ["../../up", str(tmp_path / "absolute"), "<img src=x onerror=alert(1)>", "=SUM(A1)"]
    catalog = observatory.catalog(["AAA", "BBB"])
    for event in catalog:
        event.picks[0].waveform_id.station_code = "<b>"
        event.picks[2].waveform_id.station_code = "../BBB"
    text = observatory.saved(catalog, tmp_path / "day.xml", "QUAKEML").read_text()
    for plain, name in zip(EVENTS, names, strict=True):
        text = text.replace(f"smi:xx.test/event/{plain}", html.escape(name))
    (catalog := tmp_path / "day.xml").write_text(text)
    stream = observatory.everything().select(station="AAA")
    for trace in stream:
        trace.stats.station = "<b>"
    root = observatory.write_sds(tmp_path / "sds", stream)
    before = set(tmp_path.rglob("*"))
    folder = tmp_path / "a" / "b" / "day"

    result = seisdisc.collect(catalog, folder, sds=root)

    assert all(folder in path.parents for path in set(tmp_path.rglob("*")) - before if path.is_file())
    assert [(row.event, row.channel) for row in read_table(result.manifest).rows] == [
        (n, "XX.<b>..HHZ") for n in names
    ]
    assert {(row.channel, row.reason[:8]) for row in result.missing} == {("XX.../BBB", "bad_code")}
    assert table(result.manifest)[3]["event"] == "'=SUM(A1)"
    assert seisdisc.classify(result.manifest, catalog=catalog).comparison.matched == 4


def test_a_link_in_the_folder_is_not_written_through(sds, catalog_file, tmp_path):
    folder = tmp_path / "day"
    seisdisc.collect(catalog_file, folder, sds=sds)
    event = next(folder.glob("quake*"))
    event.rename(tmp_path / "moved")
    (tmp_path / "outside").mkdir()
    event.symlink_to(tmp_path / "outside")
    with pytest.raises(OutputError, match="link"):
        seisdisc.collect(catalog_file, folder, sds=sds)
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sds": None}, UsageError, "--sds"),
        ({"fdsn": "x"}, UsageError, "one source"),
        ({"sds": "no such folder"}, InputError, "no folder"),
        ({"distance": float("nan")}, UsageError, "distance"),
        ({"after": 1e9}, UsageError, "at most"),
        ({"stations": "AAA"}, UsageError, "NET.STA"),
        ({"channel": "../Z"}, UsageError, "code like"),
        ({"inventory": __file__}, InputError, "StationXML"),
    ],
)
def test_a_wrong_call_says_what_to_do_and_writes_nothing(sds, catalog_file, tmp_path, options, error, words):
    with pytest.raises(error, match=words):
        seisdisc.collect(catalog_file, tmp_path / "day", **{"sds": sds} | options)
    assert not (tmp_path / "day").exists()


def test_a_folder_of_verticals_gets_its_horizontals_and_keeps_its_picks(sds, catalog_file, tmp_path):
    rows = read_table(seisdisc.collect(catalog_file, tmp_path, sds=sds, channel="HHZ").manifest).rows
    old_columns = ("start", "catalog_pick", "catalog_label")
    rows = [replace(row, s_onset_s=None, extra={key: row.extra[key] for key in old_columns}) for row in rows]
    rows[0] = replace(rows[0], onset_s=30.25, onset_time=rows[0].onset_time + 0.25, onset_source="manual")
    rows[1] = replace(rows[1], s_onset_s=37.5)
    write_table(tmp_path / "manifest.csv", rows)

    assert seisdisc.collect(catalog_file, tmp_path, sds=sds, before=10).new == 8

    after = read_table(tmp_path / "manifest.csv").rows
    assert [(row.onset_s, row.s_onset_s) for row in after[:3]] == [(30.25, 34), (30, 37.5), (30, 34)]
    assert [other.channel for other in load_stations(after[:1], {})[0].record.horizontals] == ["XX.AAA..HHN"]


def test_a_typed_onset_outlives_a_revised_pick(sds, tmp_path):
    catalog = observatory.catalog(["AAA"])[:1]
    (row,) = read_table(seisdisc.collect(catalog, tmp_path, sds=sds).manifest).rows
    write_table(tmp_path / "manifest.csv", [replace(row, onset_s=29.5, onset_time=None)])
    for pick in catalog[0].picks:
        pick.time += 0.5
    (row,) = seisdisc.collect(catalog, tmp_path, sds=sds).records
    assert (row.onset_s, row.s_onset_s) == (29.5, 34.5)


def test_classify_takes_p_and_s_from_the_catalogue(catalog_file):
    (row,) = seisdisc.classify(motion("quake", "AAA"), catalog=catalog_file).records
    assert (row.onset_s, row.s_onset_s) == pytest.approx((50, 54))


def test_the_placeholder_network_of_the_isc_is_no_network(sds, tmp_path):
    catalog = observatory.catalog(["AAA"])[:1]
    for pick in catalog[0].picks:
        pick.waveform_id.network_code = "IR"
    assert stations_of(seisdisc.collect(catalog, tmp_path, sds=sds)) == ["XX.AAA..HHZ"]


@pytest.mark.parametrize(("code", "step"), [("LFZ", 100), ("HJZ", 1), ("BHZ", 5), (None, 1)])
def test_nearest_passes_over_a_station_with_no_usable_seismic_data(tmp_path, code, step):
    near = motion("quake", "AAA").decimate(step, no_filter=True)
    near[0].stats.channel, near[0].data = code or "", near[0].data.copy()
    root = observatory.write_sds(tmp_path / "sds", motion("quake", "BBB") + near[: 1 if code else 0])
    result = seisdisc.collect(observatory.catalog()[:1], tmp_path / "day", sds=root, nearest=1)
    assert stations_of(result) == ["XX.BBB..HHZ"]


def test_the_dip_in_station_text_names_the_vertical_however_odd_its_lines(tmp_path):
    stream = obspy.Stream()
    for code in ("DP1", "DP2", "DP3"):
        stream += motion("quake", "AAA")
        stream[-1].stats.channel = code
    (tmp_path / "stations.txt").write_text(
        "#Network|Station|Location|Channel|Latitude|Longitude|Elevation|Depth|Azimuth|Dip|SensorDescription"
        "|Scale|ScaleFrequency|ScaleUnits|SampleRate|StartTime|EndTime\n"
        "XX|LOST||HHZ|||0|0|0|-90|||||100|2020-01-01|\n"
        "XX|MAG||LFZ|45.01|7|0|0|0|-90|||||1|2020-01-01|\n"
        + "".join(
            f"XX|AAA||DP{n}|45.27|7||0|0|{dip}|a|b||||100|2020-01-01|\n"
            for n, dip in enumerate((0, -90, 0), 1)
        )
        + "\n"
    )
    root = observatory.write_sds(tmp_path / "sds", stream)
    catalog = observatory.catalog(picked=())[:1]
    result = seisdisc.collect(catalog, tmp_path / "day", sds=root, inventory=tmp_path / "stations.txt")
    (station,) = load_stations(read_table(result.manifest).rows, {})
    assert (station.record.channel, station.record.flags, result.missing) == ("XX.AAA..DP2", (), [])
    assert len(station.record.horizontals) == 2


@pytest.mark.parametrize("fault", ["version 3", "zeroed record"])
def test_a_day_file_that_classify_reads_can_be_collected(tmp_path, fault):
    (path,) = observatory.write_sds(tmp_path / "sds", motion("quake", "AAA")).glob("*/*/*/*/*")
    if fault == "version 3":
        pymseed.MS3TraceList.from_file(path, unpack_data=True).to_file(path, overwrite=True, format_version=3)
    else:
        path.write_bytes(bytes(512) + path.read_bytes()[512:])
    (row,) = seisdisc.collect(observatory.catalog(), tmp_path / "day", sds=tmp_path / "sds").records
    np.testing.assert_array_equal(obspy.read(row.path)[0].data, motion("quake", "AAA")[0].data[2000:17000])


def test_an_incomplete_record_says_what_it_covers_and_whether_that_matters(tmp_path):
    stream = motion("gap", "BBB") + motion("gap", "AAA").slice(None, p_time("gap", "AAA") + 60)
    root = observatory.write_sds(tmp_path / "sds", stream)
    result = seisdisc.collect(observatory.catalog(), tmp_path / "day", sds=root)
    assert result.broken == ["gap XX.BBB..HHZ covers -30.0 to 5.0 s and 9.0 to 120.0 s from P"]
    assert result.short == ["gap XX.AAA..HHZ covers -30.0 to 60.0 s from P"]


def test_a_catalogues_manual_pick_is_manual_but_gives_way_to_the_analysts(sds, tmp_path):
    catalog = observatory.catalog(["AAA"])[:1]
    for pick in catalog[0].picks:
        pick.evaluation_mode = "automatic"
    assert seisdisc.collect(catalog, tmp_path, sds=sds).records[0].onset_source == "table"
    for pick in catalog[0].picks:
        pick.evaluation_mode = "manual"
    (row,) = seisdisc.collect(catalog, tmp_path, sds=sds).records
    (looked_up,) = seisdisc.classify(sds, catalog=catalog, channel="HHZ", jobs=1).records[:1]
    assert row.onset_source == looked_up.onset_source == "manual" and not row.is_reviewed
    write_table(tmp_path / "picks.csv", [replace(row, onset_s=30.5, onset_time=None)])
    assert seisdisc.classify(tmp_path, jobs=1).records[0].onset_s == 30.5
