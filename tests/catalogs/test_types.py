"""An event keeps its own type, and one table gives its class."""

from importlib.resources import files

import obspy
import pytest
from lxml import etree

from seisdisc.catalogs.annotation import annotate
from seisdisc.catalogs.reading import read_catalog
from seisdisc.core.event import Event, Grouping
from seisdisc.core.labels import QUAKEML_TYPES, label_named
from seisdisc.core.results import Verdict
from tests.catalogs import observatory
from tests.catalogs.documents import assert_valid, event, nordic, origin, quakeml


def as_csv(*kinds):
    rows = (f"2024-01-01T00:0{n}:00Z,45,7,{kind}\n" for n, kind in enumerate(kinds))
    return "time,latitude,longitude,type\n" + "".join(rows)


def as_xml(kind):
    return quakeml(event(f"{origin()}<type>{kind}</type>"))


@pytest.fixture
def screened(read, tmp_path):
    """Call every event an earthquake, and return the disagreements and the copy."""

    def screen(text):
        catalog, out = read(text), tmp_path / "out.xml"
        events = [Event(known.name, Grouping.CATALOG, catalog=known) for known in catalog.events]
        judged = [(each, Verdict(each.id, "earthquake", 0.1, 3, (), "", "m@1")) for each in events]
        return annotate(catalog, judged, out).disagreements, out

    return screen


def test_our_types_are_those_of_the_schema():
    schema = etree.parse(str(files("obspy") / "io/quakeml/data/QuakeML-BED-1.2.xsd"))
    assert sorted(QUAKEML_TYPES) == sorted(schema.xpath("//*[@name='EventType']//@value"))


@pytest.mark.parametrize(
    "text",
    [*(form(kind) for form in (as_csv, as_xml) for kind in ("unknown", "not reported", "uk")), nordic("U")],
)
def test_a_word_for_no_type_gets_the_models_suggestion(screened, text):
    disagreements, copy = screened(text)
    found = obspy.read_events(str(copy))[0]
    assert (found.event_type, found.event_type_certainty, disagreements) == ("earthquake", "suspected", [])
    assert_valid(copy)


@pytest.mark.parametrize("form", [as_csv, as_xml])
@pytest.mark.parametrize(
    "kind", ["fluid injection", "mine collapse", "outside of network interest", "not locatable", "moonquake"]
)
def test_a_type_that_an_earthquake_does_not_contradict_stays_in_the_copy(screened, form, kind):
    disagreements, copy = screened(form(kind))
    assert (read_catalog(copy).events[0].type, disagreements) == (kind, [])


def test_an_unknown_word_is_named_and_gives_no_quakeml_type(screened, caplog):
    _, copy = screened(as_csv("moonquake"))
    assert obspy.read_events(str(copy))[0].event_type is None
    assert "'moonquake'" in caplog.text
    assert_valid(copy)


def test_seiscomps_own_types_outlast_the_conversion(screened, tmp_path):
    text = observatory.saved(observatory.catalog(), tmp_path / "day.xml", "SCML").read_text()
    disagreements, copy = screened(text.replace("quarry blast", "outside of network interest"))
    assert read_catalog(copy).events[1].type == "outside of network interest"
    assert "blast" not in [each.event for each in disagreements]
    assert_valid(copy)


def test_codes_and_letters_give_the_type_and_how_sure_it_is(read):
    events = read(as_csv("ke", "km", "sm", "ki", "px")).events + read(nordic("*IP")).events
    assert [(found.type, found.review, found.label()) for found in events] == [
        ("earthquake", "reviewed", "earthquake"),
        ("mining explosion", "reviewed", "explosion"),
        ("mining explosion", "suspected", ""),
        ("induced or triggered event", "reviewed", "earthquake"),
        ("explosion", "suspected", ""),
        ("earthquake", "reviewed", "earthquake"),
        ("induced or triggered event", "reviewed", "earthquake"),
        ("explosion", "suspected", ""),
    ]


def test_a_code_names_no_class_folder():
    assert [label_named(name) for name in ("SE", "km", "sh", "qb")] == [None, None, None, "explosion"]
