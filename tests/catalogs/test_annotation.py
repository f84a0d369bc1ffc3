"""Verdicts written into a copy of a catalogue."""

import re
from importlib.resources import files
from pathlib import Path

import obspy
import pytest
from lxml import etree

import seisdisc
from seisdisc.catalogs.annotation import annotate
from seisdisc.catalogs.reading import read_catalog
from seisdisc.core.errors import UsageError
from seisdisc.core.event import Event, EventRow, Grouping
from seisdisc.core.labels import QUAKEML_TYPES, parse_label
from seisdisc.core.results import Verdict
from tests.catalogs import observatory
from tests.catalogs.documents import assert_valid, event, nordic, origin, quakeml

MANUAL = origin("<evaluationMode>manual</evaluationMode>")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.xml"


def ours(known, **fields):
    return Event(known.name, Grouping.CATALOG, catalog=known, **fields)


@pytest.fixture
def judge(out):
    def judge_all(catalog, predicted="explosion", probability=0.9, model="m@1", reason=""):
        verdicts = [Verdict(e.name, predicted, probability, 3, (), reason, model) for e in catalog.events]
        return annotate(catalog, list(zip(map(ours, catalog.events), verdicts, strict=True)), out)

    return judge_all


def first_event(path):
    return obspy.read_events(str(path))[0]


def test_an_event_without_a_type_gets_a_suspected_one_with_probability_and_model(read, judge, out):
    comparison = judge(read(quakeml(event(MANUAL))))
    found = first_event(out)
    assert (found.event_type, found.event_type_certainty, comparison.typed) == ("explosion", "suspected", 1)
    assert found.comments[0].text == "seisdisc: explosion, p_explosion 0.9000, stations 3, model m@1"
    assert (found.extra.pExplosion.value, found.extra.model.value) == ("0.9000", "m@1")
    assert read_catalog(out).events[0].label(trust_types=True) == ""
    assert_valid(out)


@pytest.mark.parametrize("probability", [0.6, None])
def test_an_uncertain_verdict_sets_no_type(read, judge, out, probability):
    judge(read(quakeml(event(MANUAL))), "uncertain", probability, reason="gap: <b>\0</b>")
    found = first_event(out)
    assert (found.event_type, found.extra.predicted.value) == (None, "uncertain")
    assert found.comments[0].text.endswith("gap: <b>\ufffd</b>")
    assert_valid(out)


@pytest.mark.parametrize(
    ("kind", "certainty", "disagrees"),
    [
        ("earthquake", "known", True),
        ("earthquake", "suspected", True),
        ("landslide", None, True),
        ("quarry blast", None, False),
        ("rock burst", "known", False),
        ("mine collapse", None, False),
        ("induced or triggered event", None, True),
        (None, "known", False),
    ],
)
def test_an_analysts_type_stays_and_a_disagreement_is_listed(read, judge, out, kind, certainty, disagrees):
    typed = "".join(
        f"<{tag}>{text}</{tag}>" for tag, text in (("type", kind), ("typeCertainty", certainty)) if text
    )
    comparison = judge(read(quakeml(event(MANUAL + typed))))
    assert (first_event(out).event_type, first_event(out).event_type_certainty) == (kind, certainty)
    assert [(d.event, d.catalog_type) for d in comparison.disagreements] == [("one", kind)] * disagrees
    assert_valid(out)


def test_without_our_additions_the_copy_is_the_input(read, judge, out):
    unusual = (
        '<!-- checked twice --><comment id="smi:xx.test/c"><text>  Ångström &amp; co.\n</text></comment>'
        + origin("<depth><value>1.2300e3</value></depth>", time="2024-01-01T00:00:00.123456789Z")
        + '<own:type own:by="me">felt</own:type><own:shot>1</own:shot><own:shot>2</own:shot>'
    )
    text = "<?xml-stylesheet href='a.xsl'?><!-- day 1 -->" + quakeml(event(unusual), event(MANUAL, "two"))
    assert judge(read(text)).invalid == ""
    assert_valid(out)
    copy = etree.parse(out)
    ours = "//*[local-name()='event']/*[contains(@id, 'seisdisc') or contains(namespace-uri(), 'seisdisc')"
    for added in copy.xpath(f"{ours} or name()='type' or name()='typeCertainty']"):
        added.getparent().remove(added)
    assert etree.tostring(copy, method="c14n") == etree.tostring(
        etree.fromstring(text).getroottree(), method="c14n"
    )


def test_a_misspelt_type_is_mended_and_an_unknown_one_kept_and_reported(read, judge, out):
    assert judge(read(quakeml(event(MANUAL + "<type>quarry_blast</type>")))).invalid == ""
    assert (first_event(out).event_type, first_event(out).extra.originalType.value) == (
        "quarry blast",
        "quarry_blast",
    )
    assert_valid(out)
    assert "moonquake" in judge(read(quakeml(event(MANUAL + "<type>moonquake</type>")))).invalid
    assert "<type>moonquake</type>" in out.read_text()


def test_a_second_run_revises_our_own_type_until_an_analyst_confirms_it(read, judge, out):
    judge(read(quakeml(event(MANUAL))))
    once = out.read_bytes()
    judge(read_catalog(out))
    assert out.read_bytes() == once
    assert not judge(read_catalog(out), "earthquake", 0.1, "other@2").disagreements
    assert (first_event(out).event_type, len(first_event(out).comments)) == ("earthquake", 2)
    assert judge(read(out.read_text().replace("suspected", "known"))).disagreements
    assert (first_event(out).event_type, first_event(out).event_type_certainty) == ("earthquake", "known")
    assert_valid(out)


def test_nordic_input_gives_valid_quakeml_that_keeps_every_line(read, judge, out):
    text = nordic(" Q ").replace("0345 23.9 LQ 60.109   5.402 13.9", "0345 23.9 LQ" + " " * 20) + " damaged\n"
    assert judge(read(text.encode("latin-1"))).typed == 2
    assert_valid(out)
    assert all(line in out.read_text(encoding="utf-8") for line in text.splitlines())


def test_comcat_input_gives_valid_quakeml_that_keeps_every_cell(read, judge, out):
    text = observatory.comcat_text().replace("quarry blast", "volcanic explosion").replace("gap", "a<b>/c")
    judge(read(text))
    assert_valid(out)
    events = obspy.read_events(str(out))
    assert [found.event_type for found in events] == ["earthquake", "other event", "explosion", "earthquake"]
    assert '"type": "volcanic explosion"' in events[1].extra.original.value
    assert (events[0].origins[0].depth, events[0].event_descriptions[0].text) == (500, "5 km N of Là-bas, XX")


def test_seiscomp_input_gives_valid_quakeml_that_keeps_its_own_types(read, judge, out, tmp_path):
    text = observatory.saved(observatory.catalog(), tmp_path / "day.xml", "SCML").read_text()
    judge(read(text.replace("quarry blast", "rocket")))
    assert_valid(out)
    assert "rocket" in out.read_text()


def test_the_command_lists_disagreements_and_events_without_a_record(sds, seisdisc_command, tmp_path, out):
    catalog = observatory.catalog()
    manifest = seisdisc.collect(catalog[:2], tmp_path / "day", sds=sds).manifest
    catalog[0].event_type = "landslide"
    path = observatory.saved(catalog, tmp_path / "day.xml", "QUAKEML")
    before = path.read_bytes()
    result = seisdisc_command("classify", manifest, "--catalog", path, "--quakeml", out, "--always-label")
    assert result.exit_code == 0 and path.read_bytes() == before
    assert "quake: landslide (reviewed), but " in result.stderr
    assert "with no record (2)\n  midnight\n  gap" in result.stderr
    assert_valid(out)


def test_the_wrong_catalogue_fails_the_command(samples, catalog_file, seisdisc_command):
    result = seisdisc_command("classify", samples, "--catalog", catalog_file)
    assert result.exit_code == 1 and "no event is in that catalogue" in result.stderr


def test_the_catalogue_is_never_overwritten(samples, catalog_file):
    with pytest.raises(UsageError, match="also an input"):
        seisdisc.classify(samples, catalog=catalog_file, quakeml=catalog_file)


@pytest.mark.parametrize(
    ("earlier", "given", "written"),
    [
        ("", EventRow("one", "explosion", "Quarry Blast"), "quarry blast"),
        ("earthquake", EventRow("one", "other", "other"), "other event"),
        ("mining explosion", EventRow("one", "explosion", "blast"), "mining explosion"),
        ("quarry blast", EventRow("one", "explosion", "explosion"), "explosion"),
        ("quarry blast", None, "quarry blast"),
        ("induced earthquake", EventRow("one", "earthquake", "earthquake"), "induced or triggered event"),
        ("earthquake", EventRow("one", "other", "rock burst"), "rock burst"),
        ("rock burst", EventRow("one", "other", "other"), "rock burst"),
        ("", None, "explosion"),
    ],
)
def test_an_analysts_decision_is_written_as_known_whatever_the_verdict(read, out, earlier, given, written):
    automatic = origin("<evaluationMode>automatic</evaluationMode>")
    catalog = read(quakeml(event(automatic + f"<type>{earlier}</type>" * bool(earlier))))
    decided = ours(catalog.events[0], label=given.label if given else "explosion", decision=given)
    assert (
        annotate(catalog, [(decided, Verdict("one", "earthquake", 0.1, 3, (), "", "m@1"))], out).decided == 1
    )
    assert (first_event(out).event_type, first_event(out).event_type_certainty) == (written, "known")
    assert read_catalog(out).events[0].review == "reviewed"
    assert_valid(out)


def test_a_collected_label_is_no_decision_and_notes_and_settings_are_recorded(read, out):
    catalog = read(quakeml(event(MANUAL)))
    verdict = Verdict("one", "explosion", 0.9, 3, (), "", "m@1", label="earthquake", note="ask <Ana>")
    collected = ours(catalog.events[0], label="earthquake", has_catalog_label=True)
    annotate(catalog, [(collected, verdict)], out, {"prior": "0.1", "cost": ""})
    found = first_event(out)
    assert (found.event_type, found.extra.prior.value, "cost" in found.extra) == (None, "0.1", False)
    assert [comment.text for comment in found.comments] == [
        "ask <Ana>",
        "seisdisc: explosion, p_explosion 0.9000, stations 3, model m@1, prior 0.1",
    ]
    assert_valid(out)


def test_decisions_and_corrected_labels_reach_the_quakeml(sds, catalog_file, seisdisc_command, tmp_path, out):
    manifest = seisdisc.collect(catalog_file, tmp_path / "day", sds=sds).manifest
    manifest.write_text(manifest.read_text().replace(",quake,earthquake,", ",quake,explosion,"))
    (decisions := tmp_path / "decisions.csv").write_text("event,label\nmidnight,landslide\n")
    command = ("classify", tmp_path / "day", decisions, "--catalog", catalog_file, "--cost", 3, "--quakeml")
    assert seisdisc_command(*command, out).exit_code == 0
    events = obspy.read_events(str(out))
    assert [(event.event_type, event.event_type_certainty) for event in events] == [
        ("explosion", "known"),
        ("quarry blast", None),
        ("landslide", "known"),
        ("earthquake", None),
    ]
    assert (events[0].extra.originalType.value, events[0].extra.cost.value) == ("earthquake", "3")
    assert seisdisc_command(*command, tmp_path / "out.nor").exit_code == 2


def test_a_relocation_in_the_catalogue_wins_over_the_place_in_the_decisions(sds, catalog_file, tmp_path):
    """The catalogue has every event at a depth of 0 km, and with no magnitude."""
    seisdisc.collect(catalog_file, tmp_path / "day", sds=sds)
    (decisions := tmp_path / "decisions.csv").write_text(
        "event,label,time,depth_km,magnitude\nblast,quarry blast,2023-12-31T12:00:00Z,18,2\n"
    )
    files = sorted(tmp_path.glob("day/blast*/*.mseed"))

    def decided(records, **options):
        events = seisdisc.classify(records, decisions, jobs=1, **options).events
        return [(verdict.depth_km, verdict.magnitude) for verdict in events if verdict.magnitude]

    assert decided(tmp_path / "day") == decided(files, catalog=catalog_file) == [(0, 2)]
    (table := tmp_path / "own.csv").write_text(f"path,event,depth_km\n{files[0]},blast,3\n")
    assert decided(table) == [(18, 2)]


def test_a_catalogue_with_no_match_leaves_an_earlier_copy(samples, catalog_file, seisdisc_command, out):
    out.write_text("earlier")
    record = min(samples.glob("*/*.mseed"))
    assert seisdisc_command("classify", record, "--catalog", catalog_file, "--quakeml", out).exit_code == 1
    assert out.read_text() == "earlier"


def test_a_decision_says_who_made_it_and_when(read, out):
    catalog = read(quakeml(event(MANUAL)))
    row = EventRow("one", "explosion", "quarry blast", analyst="duty", decided_at=1.7e9)
    decided = ours(catalog.events[0], label="explosion", decision=row)
    annotate(catalog, [(decided, Verdict("one", "explosion", 0.9, 3, (), "", "m@1"))], out)
    made = first_event(out).comments[0].creation_info
    assert (made.author, made.creation_time) == ("duty", obspy.UTCDateTime(1.7e9))
    assert_valid(out)


def test_the_manuals_loop_sends_only_types_that_seiscomp_has(read, tmp_path, monkeypatch):
    kinds = [kind for kind in QUAKEML_TYPES if kind != "not reported"]
    catalog = read(quakeml(*(event(MANUAL, f"e{n}") for n in range(len(kinds)))))
    rows = (EventRow("", parse_label(kind), kind) for kind in kinds)
    decided = (
        ours(known, label=row.label, decision=row) for known, row in zip(catalog.events, rows, strict=True)
    )
    verdict, sent = Verdict("", "uncertain", 0.5, 3, (), "", "m@1"), []
    annotate(catalog, [(each, verdict) for each in decided], tmp_path / "screened.xml")
    manual = (Path(__file__).parents[2] / "docs/observatory.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("subprocess.run", lambda command, check: sent.append(command[-2:]))
    exec(re.search(r"(?s)needs SeisComP -->\n```python\n(.*?)```", manual)[1])
    schema = etree.parse(str(files("obspy") / "io/seiscomp/data/sc3ml_0.12.xsd"))
    types = [value for action, value in sent if action == "EvType"]
    assert len(types) == len(kinds) and set(types) <= set(schema.xpath("//*[@name='EventType']//@value"))
