import csv
import shutil
from itertools import pairwise

import numpy as np
import obspy
import pytest
from click.testing import CliRunner
from obspy.geodetics import gps2dist_azimuth
from obspy.io.quakeml.core import _validate

import seisdisc
from seisdisc.cli import main
from seisdisc.pipeline import scan, scan_tasks
from seisdisc.pipeline.scan_tasks import pick_station
from seisdisc.scanning.picks import PhasePick
from seisdisc.simulation.noise import simulate_noise

MIDNIGHT = obspy.UTCDateTime(2022, 1, 5)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """Four simulated stations, moved so that midnight falls between the P waves of the second event."""
    folder = tmp_path_factory.mktemp("network")
    with seisdisc.simulate(
        folder, earthquakes=2, explosions=2, stations=4, minutes=14, width_km=60, seed=3
    ).open() as table:
        events = list(csv.DictReader(table))
    shift_s = round(MIDNIGHT - obspy.UTCDateTime(events[1]["time"]) - 5)
    stream = obspy.read(folder / "*.mseed")
    for trace in stream:
        trace.stats.starttime += shift_s
    for event in events:
        event["time"] = obspy.UTCDateTime(event["time"]).timestamp + shift_s
    return stream, folder / "stations.csv", events


def written(stream, folder, cuts=(), format="MSEED"):
    folder.mkdir(exist_ok=True)
    for number, trace in enumerate(stream):
        times = [trace.stats.starttime, *cuts, trace.stats.endtime + 1]
        for part, (start, end) in enumerate(pairwise(times)):
            piece = trace.slice(start, end - 0.005, nearest_sample=False)
            piece.write(str(folder / f"{trace.id}.{number}.{part}"), format)
    return folder


@pytest.fixture(scope="module")
def archive(network, tmp_path_factory):
    return written(network[0], tmp_path_factory.mktemp("archive"))


@pytest.fixture(scope="module")
def found(network, archive):
    return seisdisc.classify(archive, inventory=network[1], jobs=1)


def times_of(result):
    return [event.time for event in result.events]


def test_each_event_is_found_once_located_and_labelled(network, found):
    assert times_of(found) == pytest.approx([event["time"] for event in network[2]], abs=1.5)
    for verdict, true in zip(found.events, network[2], strict=True):
        place = float(true["latitude"]), float(true["longitude"])
        assert gps2dist_azimuth(verdict.latitude, verdict.longitude, *place)[0] < 5000
        assert (verdict.found_by, verdict.predicted in (true["label"], "uncertain")) == ("scan", True)
    assert {"earthquake", "explosion"} <= {verdict.predicted for verdict in found.events}
    assert all(row.distance_km and row.onset_source == "auto" for row in found.records)
    assert found.summary.scan.hours == pytest.approx(4 * 14 / 60)


@pytest.mark.parametrize(("cuts_s", "format", "jobs"), [([0], "MSEED", 2), (range(-180, 540, 60), "SAC", 1)])
def test_results_depend_neither_on_the_files_nor_on_the_workers(
    network, found, tmp_path, cuts_s, format, jobs
):
    folder = written(network[0], tmp_path, [MIDNIGHT + each for each in cuts_s], format)
    assert seisdisc.classify(folder, inventory=network[1], jobs=jobs).events == found.events


def test_without_coordinates_events_have_their_first_onsets(archive, found):
    firsts = [
        min(row.onset_time for row in found.records if row.event == each.event) for each in found.events
    ]
    result = seisdisc.classify(archive, jobs=1)
    assert times_of(result) == pytest.approx(firsts, abs=0.001)
    assert {event.latitude for event in result.events} == {None}


def test_the_vertical_of_one_station_in_memory_is_enough(network):
    result = seisdisc.classify(network[0].select(station="S001", component="Z"))
    assert times_of(result) == pytest.approx([event["time"] + 5 for event in network[2]], abs=5)


def test_start_and_end_give_the_same_row_for_one_event(network, archive, found):
    result = seisdisc.classify(archive, inventory=network[1], start=MIDNIGHT - 60, end=MIDNIGHT, jobs=1)
    assert result.events == found.events[1:2]


@pytest.mark.parametrize("fault", ["dead", "gap", "clock", "unreadable"])
def test_a_faulty_station_costs_only_its_own_part(network, found, tmp_path, fault):
    others, faulty = network[0].select(station="S00[123]"), network[0].select(station="S004").copy()
    for trace in faulty:
        trace.data[:] = 7 if fault == "dead" else trace.data
        trace.stats.starttime += 47 * (fault == "clock")
    folder = written(
        others + (faulty.cutout(MIDNIGHT - 30, MIDNIGHT + 40) if fault == "gap" else faulty), tmp_path
    )
    for path in folder.glob("*S004*") if fault == "unreadable" else ():
        path.write_bytes(path.read_bytes()[:100])
    result = seisdisc.classify(folder, inventory=network[1], jobs=1)
    assert times_of(result) == pytest.approx(times_of(found), abs=2)
    assert bool(result.summary.skipped) == (fault in ("dead", "unreadable"))


def test_stations_that_were_moved_locate_from_where_they_stood(network, found, tmp_path):
    """A week earlier, each instrument stood at the next one's place."""
    stream, week_s = network[0], 7 * 86400
    with network[1].open() as table:
        rows = list(csv.DictReader(table))
    codes = [row["station"].split(".")[1] for row in rows]
    before = dict(zip(codes, codes[1:] + codes[:1], strict=True))
    earlier = stream.copy()
    for trace in earlier:
        trace.stats.station = before[trace.stats.station]
        trace.stats.starttime -= week_s
    lines = ["#Network|Station|Latitude|Longitude|Elevation|SiteName|StartTime|EndTime"]
    for row, code in zip(rows, codes, strict=True):
        place = f"{row['latitude']}|{row['longitude']}|0|"
        lines += [f"XX|{before[code]}|{place}|2021-01-01|2022-01-01", f"XX|{code}|{place}|2022-01-01|"]
    (tmp_path / "stations.txt").write_text("\n".join(lines))
    folder = written(stream + earlier, tmp_path / "archive")
    result = seisdisc.classify(folder, inventory=tmp_path / "stations.txt", jobs=1)
    places = np.array([(verdict.latitude, verdict.longitude) for verdict in result.events], float)
    assert places == pytest.approx(np.array([(v.latitude, v.longitude) for v in found.events * 2]), abs=0.002)


def test_an_interrupted_scan_goes_on_where_it_stopped(network, archive, found, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if stage == "Scanning" and done == 5:
            raise KeyboardInterrupt

    options = {"inventory": network[1], "output": tmp_path / "events.csv", "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        seisdisc.classify(archive, progress=interrupt, **options)

    def noted(job, batch):
        (tmp_path / f"{batch.work}.picked").touch()
        return pick_station(job, batch)

    monkeypatch.setattr(scan, "pick_station", noted)
    assert seisdisc.classify(archive, resume=True, **options).events == found.events
    assert len(list(tmp_path.glob("*.picked"))) == 2 * 4 - 5


@pytest.mark.parametrize("is_located", [True, False])
def test_quakeml_without_a_catalogue_is_a_new_valid_one(network, archive, tmp_path, is_located):
    path = tmp_path / "found.xml"
    result = seisdisc.classify(archive, inventory=network[1] if is_located else None, quakeml=path, jobs=1)
    assert _validate(str(path))
    for event, verdict in zip(obspy.read_events(path), result.events, strict=True):
        typed = (None, None) if verdict.predicted == "uncertain" else (verdict.predicted, "suspected")
        assert (event.event_type, event.event_type_certainty) == typed
        assert {(pick.phase_hint, pick.evaluation_mode) for pick in event.picks} == {
            ("P", "automatic"),
            ("S", "automatic"),
        }
        assert len(event.origins) == is_located
        if origin := event.preferred_origin():
            assert (origin.time.timestamp, origin.latitude) == pytest.approx(
                (verdict.time, verdict.latitude), abs=1e-3
            )
            assert (origin.evaluation_mode, len(origin.arrivals)) == ("automatic", len(event.picks))
    again = seisdisc.classify(archive, catalog=path, inventory=network[1], jobs=1)
    assert [each.event for each in again.events] == [each.event for each in result.events]


@pytest.mark.parametrize("is_located", [True, False])
def test_the_table_of_picks_gives_the_same_events_again(network, archive, tmp_path, is_located):
    options = {"inventory": network[1] if is_located else None, "jobs": 1}
    seisdisc.pick(archive, output=tmp_path / "picks.csv", auto=True, **options)
    direct, through = (
        seisdisc.classify(each, **options).events for each in (archive, tmp_path / "picks.csv")
    )
    assert [(each.event, each.predicted) for each in through] == [
        (each.event, each.predicted) for each in direct
    ]
    assert [each.time for each in through] == pytest.approx([each.time for each in direct], abs=0.01)


@pytest.mark.parametrize(
    "command",
    ["classify --report {0}/a.html --quakeml {0}/a.xml", "features -o {0}/a.npz", "pick --auto -o {0}/a.csv"],
)
def test_quiet_data_are_no_error(tmp_path, command):
    samples = np.random.default_rng(0).normal(0, 50, 40 * 900).astype(np.int32)
    header = {"station": "A", "channel": "BHZ", "sampling_rate": 40, "starttime": MIDNIGHT}
    obspy.Trace(samples, header).write(tmp_path / "quiet.mseed")
    done = CliRunner().invoke(main, [*command.format(tmp_path).split(), str(tmp_path / "quiet.mseed")])
    assert done.exit_code == 0, done.output
    assert "Scanned 0.2 station-hours of 1 station." in done.output
    assert " 0 events." in done.output


def test_a_detection_in_noise_is_counted_and_not_listed(tmp_path, monkeypatch):
    def with_false_pick(record, station, start, end):
        return [PhasePick(MIDNIGHT.timestamp + 400, station, "P")] * (start <= MIDNIGHT.timestamp + 400 < end)

    monkeypatch.setattr(scan_tasks, "pick_span", with_false_pick)
    samples = 50 * simulate_noise(np.random.default_rng(1), 100 * 900, 100.0)
    header = {"station": "A", "channel": "HHZ", "sampling_rate": 100, "starttime": MIDNIGHT}
    obspy.Trace(samples.astype(np.int32), header).write(tmp_path / "noise.mseed")
    done = CliRunner().invoke(main, ["classify", str(tmp_path / "noise.mseed")])
    assert (done.exit_code, len(done.stdout.splitlines())) == (0, 1)
    assert "Left out as noise: 1 detection." in done.stderr


def test_slow_data_say_why_they_are_not_scanned(tmp_path):
    header = {"station": "A", "channel": "LHZ", "sampling_rate": 1, "starttime": MIDNIGHT}
    obspy.Trace(np.arange(5000, dtype=np.int32) % 7, header).write(tmp_path / "slow.mseed")
    done = CliRunner().invoke(main, ["classify", str(tmp_path)])
    assert (done.exit_code, "a scan needs 20 Hz" in done.output) == (1, True)


def test_event_files_beside_an_archive_stay_events_of_their_own(archive, found, samples, tmp_path):
    shutil.copytree(archive, tmp_path / "archive")
    shutil.copytree(min(samples.glob("sim-*")), tmp_path / "event")
    result = seisdisc.classify(tmp_path, jobs=1)
    assert sorted(each.found_by for each in result.events) == ["files"] + ["scan"] * len(found.events)
