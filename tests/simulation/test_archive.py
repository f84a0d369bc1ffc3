import csv

import obspy
import pytest

import seisdisc
from seisdisc.core.errors import OutputError, UsageError

SMALL = {"earthquakes": 1, "explosions": 2, "stations": 2, "minutes": 11, "rate_hz": 50}


def test_continuous_records_come_with_their_stations_and_true_events(tmp_path):
    with seisdisc.simulate(tmp_path, **SMALL).open() as table:
        events = list(csv.DictReader(table))
    with (tmp_path / "stations.csv").open() as table:
        stations = [row["station"] for row in csv.DictReader(table)]
    assert sorted(row["label"] for row in events) == ["earthquake", "explosion", "explosion"]
    for station in stations:
        traces = obspy.read(tmp_path / f"{station}.mseed")
        assert [trace.stats.npts for trace in traces] == [11 * 60 * 50] * 3
        assert all(
            traces[0].stats.starttime < obspy.UTCDateTime(row["time"]) < traces[0].stats.endtime
            for row in events
        )
    assert len(stations) == 2


def test_the_same_simulation_may_run_again_and_another_overwrites_nothing(tmp_path):
    seisdisc.simulate(tmp_path, **SMALL)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    seisdisc.simulate(tmp_path, **SMALL)
    with pytest.raises(OutputError, match="name another folder"):
        seisdisc.simulate(tmp_path, **SMALL, seed=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("wrong", [{"minutes": 2}, {"minutes": 1e9}, {"width_km": 0}, {"others": 1}])
def test_impossible_networks_are_refused(tmp_path, wrong):
    with pytest.raises(UsageError):
        seisdisc.simulate(tmp_path, **SMALL | wrong)
    assert not list(tmp_path.iterdir())
