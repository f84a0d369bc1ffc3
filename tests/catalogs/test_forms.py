"""The same two events, as different networks and programs list them."""

import json

import pytest
from obspy import UTCDateTime

from seisdisc.catalogs.annotation import annotate
from seisdisc.catalogs.cutting import SdsArchive
from seisdisc.catalogs.reading import is_catalog, read_catalog
from seisdisc.core.errors import InputError
from seisdisc.core.origin import Origin
from seisdisc.history.past import read_history
from tests.catalogs.documents import assert_valid, nordic

EVENTS = [
    ("q1", UTCDateTime("2022-01-01T21:35:24.25"), 47.9, -1.9, 9.15, 1.8, "earthquake"),
    ("b1", UTCDateTime("2022-01-03T08:03:15.5"), 46.3, 0.1, 0.15, 1.2, "quarry blast"),
]


def rows(header, pattern):
    lines = (pattern.format(*event, m=event[4] * 1000, posix=event[1].timestamp) for event in EVENTS)
    return "\n".join([header, *lines])


def geojson(properties, sign=1):
    features = [
        {
            "type": "Feature",
            "id": name,
            "geometry": {"type": "Point", "coordinates": [longitude, latitude, sign * depth]},
            "properties": {"mag": magnitude} | properties(time, depth, kind),
        }
        for name, time, latitude, longitude, depth, magnitude, kind in EVENTS
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


FORMS = {
    "fdsn": rows(
        "#EventID | Time | Latitude | Longitude | Depth/km | Magnitude | EventLocationName | EventType",
        '{0}|{1}|{2}|{3}|{4}|{5}|"Old pit, north|{6}',
    ),
    "geonet": rows(
        "publicid,eventtype,origintime,longitude, latitude, magnitude, depth,evaluationstatus,evaluationmode",
        "{0},{6},{1},{3},{2},{5},{4},confirmed,manual",
    ),
    "seismostats": rows(
        ",eventID,event_type,time,latitude,longitude,depth,magnitude", "0,{0},{6},{1},{2},{3},{m},{5}"
    ),
    "ours": rows("id,time,latitude,longitude,depth_km,magnitude,label", "{0},{posix},{2},{3},{4},{5},{6}"),
    "usgs": geojson(lambda time, _, kind: {"time": round(time.timestamp * 1000), "type": kind}),
    "emsc": geojson(lambda time, depth, kind: {"time": str(time), "depth": depth, "evtype": kind}, sign=-1),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_events_history_and_quakeml(form, tmp_path):
    (path := tmp_path / "events.txt").write_text(FORMS[form])
    annotate(catalog := read_catalog(path), [], copy := tmp_path / "copy.xml")
    assert_valid(copy)
    for events in (catalog.events, read_catalog(copy).events):
        assert [(e.name, *e.origin, e.type) for e in events] == EVENTS
    assert is_catalog(path) and read_history(path).is_explosion.tolist() == [False, True]


@pytest.mark.parametrize(
    ("cells", "depths_km", "words"),
    [
        (["9150,eq", "150,eq"], [9.15, 0.15], "in metres"),
        (["300,qb", "0,qb"], [0.3, 0], "in metres"),
        (["300,eq", "150,eq"], [300, 150], "in kilometres"),
        (["5,eq"] * 10 + ["9999,eq"], [5] * 10 + [None], "9999 km is impossible"),
    ],
)
def test_a_doubtful_depth_is_never_read_in_silence(read, caplog, cells, depths_km, words):
    events = read("time,lat,lon,depth,type\n" + "".join(f"{EVENTS[0][1]},45,7,{c}\n" for c in cells)).events
    assert [event.origin.depth_km for event in events] == depths_km and words in caplog.text


def test_zeros_are_no_place_or_magnitude_and_the_copy_keeps_the_time(read, tmp_path):
    text = "time,lat,lon,depth,mag,magType,type,status\n2016-01-06T08:17:10Z,0.0,0.0,0.0,0.00,Unk,qb,F"
    annotate(catalog := read(text), [], copy := tmp_path / "copy.xml")
    assert_valid(copy)
    for (found,) in (catalog.events, read_catalog(copy).events):
        assert (found.origin, found.label()) == (
            Origin(UTCDateTime(2016, 1, 6, 8, 17, 10).timestamp),
            "explosion",
        )


@pytest.mark.parametrize(("other", "kind"), [("eq", "sonic boom"), ("ke", "nuclear explosion")])
def test_the_other_codes_tell_whose_sn_it_is(read, other, kind):
    text = f"time,lat,lon,type\n{EVENTS[0][1]},45,7,sn\n{EVENTS[1][1]},45,7,{other}"
    assert read(text).events[0].type == kind


def test_a_folder_of_s_files_is_a_catalogue(tmp_path):
    (month := tmp_path / "REA/BASE_/2021/01").mkdir(parents=True)
    for name, kind in (("03-0345-23L.S202101", "Q"), ("03-0345-24L.S202101", "E"), ("202101.CAT", "QE")):
        (month / name).write_text(nordic(kind), encoding="latin-1")
    assert is_catalog(tmp_path)
    assert [event.type for event in read_catalog(tmp_path).events] == ["earthquake", "explosion"]


def test_an_archive_with_no_sds_names_says_so(sds):
    with pytest.raises(InputError, match=r"has an SDS name, which is .*YEAR/NET/STA"):
        SdsArchive(min(sds.iterdir()))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("year,month,day,hour,minute,second", "2022,1,3,8,3,5.5"),
        ("Yr,Mo,Dy,Hr,Mn,Sec", "2022.0,01,03,08,03,05.50"),
        ("year,month,day,hour,minute,second,microsecond", "2022,1,3,8,3,5,500000"),
        ("year,month,day,time", "2022,1,3,08:03:05.5"),
    ],
)
def test_a_time_may_be_given_in_parts(tmp_path, header, cells):
    lacking = cells.rpartition(",")[0] + ","
    lines = [f"{header},latitude,longitude,type", f"{cells},46.1,-122.2,qb", f"{lacking},46.1,-122.2,qb"]
    (path := tmp_path / "events.csv").write_text("\n".join(lines[: 2 if "micro" in header else 3]))
    catalog = read_catalog(path)
    assert is_catalog(path)
    assert [event.origin.time for event in catalog.events] == [UTCDateTime(2022, 1, 3, 8, 3, 5.5).timestamp]
    assert len(catalog.faults) == ("micro" not in header)


def test_a_catalogues_first_row_may_have_a_cell_of_two_lines(tmp_path):
    text = 'id,time,latitude,longitude,type,place\nev1,2022-01-03T08:03:05Z,46.1,-122.2,qb,"two\nlines"\n'
    (tmp_path / "events.csv").write_text(text)
    assert [event.type for event in read_catalog(tmp_path / "events.csv").events] == ["quarry blast"]
