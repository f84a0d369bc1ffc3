"""Stations' coordinates, as people save them."""

import obspy
import pytest

from seisdisc.core.errors import InputError
from seisdisc.core.origin import Origin
from seisdisc.io.inventory import Inventory, read_epochs

ONE_DEGREE_SOUTH = Origin(1.6e9, 45.5, 7.25)


@pytest.mark.parametrize(
    "text",
    [
        "station,latitude,longitude,elevation_m\nXX.A,46.5,7.25,670\nXX.B,,,\n",
        "\ufeffOur stations\r\nNetwork;Station;Lat;Lon;Elevation (m)\r\nXX;A;46,5;7,25;670\r\n;;;;\r\n",
        "station\tlatitude\tlongitude\televation\nA\t46.5\t7.25\t670\n",
        "#Network|Station|Latitude|Longitude|Elevation|SiteName|StartTime|EndTime\nXX|A|46.5|7.25|670|Hill|2001-01-01|\n",
    ],
)
def test_a_table_gives_the_stations_place(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    inventory = Inventory(read_epochs(tmp_path / "s.csv"))
    assert inventory.distance_km(ONE_DEGREE_SOUTH, "XX.A") == pytest.approx(111.195, abs=0.01)
    assert inventory.distance_km(ONE_DEGREE_SOUTH, "XX.B") is None


def test_an_obspy_inventory_gives_the_place_at_the_events_time():
    inventory = Inventory(read_epochs(obspy.read_inventory()))
    assert inventory.epoch("BW.RJOB", obspy.UTCDateTime(2009, 8, 24).timestamp).latitude == pytest.approx(
        47.737167
    )
    assert inventory.epoch("BW.RJOB", obspy.UTCDateTime(1990, 1, 1).timestamp) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("station,lat,lon\nA,north,7\n", "row 2: 'north'"),
        ("station,lat,lon\nA,146,7\n", "row 2: give"),
        ("a,b\n", "cannot be read as"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_epochs(tmp_path / "s.csv")
