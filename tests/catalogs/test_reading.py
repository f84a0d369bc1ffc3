import re
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from obspy import UTCDateTime

from seisdisc.catalogs import reading
from seisdisc.catalogs.quakeml import local_id, name_in
from seisdisc.core.errors import InputError
from seisdisc.io import documents
from tests.catalogs import observatory
from tests.catalogs.documents import event, nordic, origin, quakeml

MANUAL, AUTOMATIC = "<evaluationMode>manual</evaluationMode>", "<evaluationMode>automatic</evaluationMode>"


def status(word):
    return f"<evaluationStatus>{word}</evaluationStatus>"


def facts(catalog):
    return [(e.name, *tuple(e.origin), e.label()) for e in catalog.events]


@pytest.mark.parametrize(
    ("kind", "certainty", "located", "label", "when_trusted"),
    [
        ("earthquake", "", MANUAL, "earthquake", "earthquake"),
        ("quarry_blast", "", MANUAL, "explosion", "explosion"),
        ("nuclear explosion", "known", "", "explosion", "explosion"),
        ("earthquake", "", AUTOMATIC + status("reviewed"), "earthquake", "earthquake"),
        ("earthquake", "", "", "", "earthquake"),
        ("earthquake", "", AUTOMATIC, "", ""),
        ("earthquake", "known", AUTOMATIC, "earthquake", "earthquake"),
        ("earthquake", "", status("preliminary"), "", ""),
        ("explosion", "suspected", MANUAL, "", ""),
        ("earthquake", "", MANUAL + status("rejected"), "", ""),
        ("landslide", "known", MANUAL, "", ""),
        ("volcanic explosion", "known", MANUAL, "", ""),
        ("moonquake", "known", MANUAL, "", ""),
    ],
)
def test_a_label_needs_one_of_our_classes_and_a_sign_of_review(
    read, kind, certainty, located, label, when_trusted
):
    typed = f"<type>{kind}</type><typeCertainty>{certainty}</typeCertainty>"
    (found,) = read(quakeml(event(origin(located) + typed))).events
    assert (found.label(), found.label(trust_types=True)) == (label, when_trusted)


def test_the_preferred_origin_counts_and_only_its_first_p_picks(read):
    def pick(station, phase, more=""):
        return (
            f'<pick publicID="smi:xx.test/{station}"><time><value>2024-01-01T00:00:05Z</value></time>'
            f'<waveformID networkCode="XX" stationCode="{station}"/>'
            f"<phaseHint>{phase}</phaseHint>{more}</pick>"
        )

    def arrival(station, phase, weight=1):
        inside = f"<phase>{phase}</phase><timeWeight>{weight}</timeWeight>"
        return f"<arrival><pickID>smi:xx.test/{station}</pickID>{inside}</arrival>"

    used = [("PN", "Pn"), ("RENAMED", "S"), ("DEPTH", "pP"), ("REJECTED", "P"), ("UNUSED", "P", 0)]
    picks = pick("PN", "") + pick("RENAMED", "P") + pick("DEPTH", "pP") + pick("UNUSED", "P", AUTOMATIC)
    picks += pick("REJECTED", "P", status("rejected")) + pick("STRAY", "P") + pick("BYHAND", "Pg", MANUAL)
    origins = origin(time="2024-01-01T00:00:09Z", name="early") + origin("".join(arrival(*a) for a in used))
    (found,) = read(
        quakeml(event(f"<preferredOriginID>smi:xx.test/o</preferredOriginID>{origins}{picks}"))
    ).events
    assert found.origin.time == UTCDateTime(2024, 1, 1).timestamp
    assert [pick.station for pick in found.picks] == ["PN", "BYHAND"]


@pytest.mark.parametrize(
    ("public_id", "name"),
    [
        ("smi:org.gfz.de/geofon/gfz2024abcd", "gfz2024abcd"),
        ("quakeml:earthquake.usgs.gov/fdsnws/event/1/query?eventid=ci372&format=quakeml", "ci372"),
        ("smi:ISC/evid=600516598", "600516598"),
        ("007", "007"),
    ],
)
def test_an_event_goes_by_the_id_that_people_use(public_id, name):
    assert name_in(public_id) == name


@given(st.text(min_size=1))
def test_any_name_makes_a_valid_id_and_comes_back(name):
    assert re.fullmatch(r"smi:local/event/[\w.\-~()]+", local_id("event", name), re.ASCII)
    assert name_in(local_id("event", name)) == name


def test_ids_that_end_alike_stay_apart(read):
    names = [found.name for found in read(quakeml(event(name="2023/1"), event(name="2024/1"))).events]
    assert names == ["smi:xx.test/event/2023/1", "smi:xx.test/event/2024/1"]


def test_seiscomp_xml_gives_what_the_quakeml_gives(catalog_file, tmp_path):
    seiscomp = reading.read_catalog(observatory.saved(observatory.catalog(), tmp_path / "day.xml", "SCML"))
    plain = reading.read_catalog(catalog_file)
    assert facts(seiscomp) == facts(plain)
    assert [e.picks for e in seiscomp.events] == [e.picks for e in plain.events]


def test_a_blank_nordic_type_is_an_earthquake_only_if_trusted(read):
    events = read(nordic("QE PVL").encode("latin-1")).events
    assert [found.label() for found in events] == ["earthquake", "explosion", "", "", "", ""]
    assert [found.label(trust_types=True) for found in events[2:]] == ["earthquake", "", "", ""]
    assert events[2].type == ""
    (pick,) = events[0].picks
    assert (events[0].name, pick.station, pick.time) == (
        "20210103034500",
        "AAA",
        pytest.approx(UTCDateTime("2021-01-03T03:45:29.25").timestamp, abs=1e-6),
    )
    assert pick.s_time - pick.time == pytest.approx(3.75, abs=1e-5)
    assert pick.distance_km == pytest.approx(30, abs=0.01)


def test_nordic_files_read_the_same_from_windows_and_in_compact_form(read):
    expected = facts(read(nordic("QE")))
    assert facts(read(nordic("QE").replace("\n", "\r\n").encode("utf-8-sig"))) == expected
    compact = read("".join(line for line in nordic("QE").splitlines(True) if line.endswith("1\n")))
    assert [one[1:] for one in facts(compact)] == [one[1:] for one in expected]
    assert [found.name for found in compact.events] == ["20210103034523", "20210103034523-2"]


def test_a_damaged_nordic_event_costs_no_other(read):
    catalog = read(nordic("QEQ").replace("0345 23.9 LE", "0x45 23.9 LE"))
    assert len(catalog.events) == 2
    assert "line 8" in catalog.faults[0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: "Blasts of last week\n" + text.replace("time,latitude", "Time,Latitude"),
        lambda text: text.replace(",", ";").replace(";0.5;1.5", ";0,5;1,5"),
        lambda text: text + text.partition("\n")[0],
    ],
)
def test_a_comcat_file_reads_the_same_however_it_was_saved(read, saved):
    found = facts(read(saved(observatory.comcat_text())))
    assert found[1] == ("blast", UTCDateTime("2023-12-31T12:00").timestamp, 45, 7, 0.5, 1.5, "explosion")
    assert [one[-1] for one in found] == ["earthquake", "explosion", "", ""]


def test_a_bad_comcat_row_is_named_and_costs_no_other(read):
    catalog = read(observatory.comcat_text().replace("2023-12-31T12:00:00.000000Z", "31/12/2023 12:00"))
    assert len(catalog.events) == 3
    assert re.search("row 3: '31/12/2023 12:00' is not a full date", catalog.faults[0])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"features": [{"properties"', "not whole GeoJSON"),
        ("path,label\na.sac,eq\n", "not QuakeML"),
        (quakeml(event())[:-20], "well-formed"),
        ("<FDSNStationXML/>", "no QuakeML"),
        ('<!DOCTYPE q [<!ENTITY e "x">]>' + quakeml(event("&e;")), "DOCTYPE"),
        ('<seiscomp xmlns="http://geofon.gfz.de/ns/seiscomp-schema/9.9"/>', "schema 9.9"),
    ],
)
def test_what_is_no_catalogue_is_refused_with_the_cause(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.xml").open("wb") as file:
        file.truncate(documents.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="split it"):
        reading.read_catalog(tmp_path / "huge.xml")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([nordic("QE"), observatory.comcat_text(), quakeml(event(origin(MANUAL)))]),
    st.floats(0, 1),
    st.integers(0, 12),
    st.binary(max_size=6),
)
def test_damage_gives_events_or_our_own_error(read, text, where, lost, added):
    content, place = text.encode(), int(where * len(text))
    try:
        catalog = read(content[:place] + added + content[place + lost :])
    except InputError as error:
        assert "catalog" in str(error)
    else:
        assert all(found.name for found in catalog.events)


@pytest.mark.parametrize(
    ("cells", "kind", "label"),
    [
        ("eq,F", "earthquake", "earthquake"),
        ("qb,H", "quarry blast", "explosion"),
        ("sh,F", "controlled explosion", "explosion"),
        ("eq,A", "earthquake", ""),
        ("eq,I", "earthquake", ""),
        ("sn,F", "sonic boom", ""),
        ("uk,F", "", ""),
    ],
)
def test_the_letters_of_a_regional_network_give_type_and_review(read, cells, kind, label):
    (found,) = read(f"time,latitude,longitude,type,status\n2016-01-01T01:16:27.090Z,38,-122,{cells}").events
    assert (found.type, found.label(), found.label(trust_types=True)) == (kind, label, label)
    assert found.origin.time == pytest.approx(UTCDateTime("2016-01-01T01:16:27.09").timestamp, abs=1e-6)


def test_a_small_file_takes_little_memory(read):
    tracemalloc.start()
    read(observatory.comcat_text())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
