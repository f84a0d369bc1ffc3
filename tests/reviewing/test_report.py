"""The read-only page, read as HTML and used in a real browser."""

import base64
import json

import numpy as np
import obspy
import pytest
from lxml import html

import seisdisc
from seisdisc.reviewing import drawings, entries
from tests.reviewing.conftest import LONG_ID, MARKUP, Page


def values(path):
    return json.JSONDecoder().raw_decode(path.read_text().partition("const PAGE = ")[2])[0]


def stations(path):
    texts = {script.get("id"): script.text for script in html.parse(path).xpath("//script[@id]")}
    return [json.loads(texts[f"drawing-{place}"])["stations"] for place in range(len(texts))]


def unpacked(trace):
    roots = np.frombuffer(base64.b64decode(trace["samples"]), np.int8).astype(float)
    return np.where(roots == -128, np.nan, roots * np.abs(roots) / 127**2)


@pytest.fixture(scope="module")
def report(day, tmp_path_factory):
    seisdisc.classify(day, report=(path := tmp_path_factory.mktemp("report") / "review.html"))
    return path


def test_disagreements_and_uncertain_events_come_first_and_none_is_settled(report):
    events = values(report)["events"]
    assert [(e["id"], e["kind"]) for e in events[:3]] == [
        (MARKUP, "disagrees"),
        ("far", "uncertain"),
        ("lost", "no-record"),
    ]
    sureness = [abs(event["p_explosion"] - 0.5) for event in events[3:]]
    assert sureness == sorted(sureness)
    assert {event["decision"] for event in events} == {""}


def test_a_conflict_with_the_history_comes_before_all_else(day, tmp_path):
    (quake,) = [verdict for verdict in seisdisc.classify(day).events if verdict.event == "ev3"]
    week = 7 * 86400
    blasts = [f"b{n},explosion,{obspy.UTCDateTime(quake.time - n * week)},47,-120" for n in range(1, 60)]
    quakes = [
        f"q{n},earthquake,{obspy.UTCDateTime(quake.time - n * 51234)},47.6,-120.5" for n in range(9, 200)
    ]
    (past := tmp_path / "past.csv").write_text(
        "\n".join(["event,label,time,latitude,longitude", *blasts, *quakes])
    )
    seisdisc.classify(day, history=past, report=tmp_path / "page.html")
    page = values(tmp_path / "page.html")
    conflicts = [event["id"] for event in page["events"] if event["reason"].startswith("conflict")]
    assert "ev3" in conflicts and conflicts == [event["id"] for event in page["events"]][: len(conflicts)]
    assert page["history"].count([47, -120, "explosion"]) == 59


def test_the_page_refers_to_nothing_outside_itself(report):
    assert [link for _, _, link, _ in html.parse(report).getroot().iterlinks()] == ["data:,"]


def test_components_keep_their_times_their_sizes_and_their_gaps(tmp_path):
    time_s = np.arange(18000) / 200
    wave = np.exp(-((time_s - 40) ** 2)) * np.sin(2 * np.pi * 6.25 * time_s)
    wave += np.random.default_rng(0).normal(0, 0.001, len(wave))
    header = {"sampling_rate": 200, "station": "A", "starttime": obspy.UTCDateTime(2020, 1, 1)}
    north = obspy.Trace(wave / 2, header | {"channel": "HHN"})
    start = header["starttime"]
    traces = [
        obspy.Trace(wave, header | {"channel": "HHZ"}),
        north.slice(start + 3, start + 50),
        north.slice(start + 52),
    ]
    seisdisc.classify(obspy.Stream(traces), onset=30, report=tmp_path / "page.html")
    ((station,),) = stations(tmp_path / "page.html")
    vertical, horizontal = map(unpacked, station["traces"])
    after_p_s = station["start"] + np.arange(len(vertical)) / station["rate"]
    for samples, size in ((vertical, 1), (horizontal, 0.5)):
        assert after_p_s[np.nanargmax(np.abs(samples))] == pytest.approx(10, abs=0.3)
        assert np.nanmax(np.abs(samples)) == pytest.approx(size, abs=0.03)
    assert after_p_s[np.isnan(horizontal)][[0, -1]] == pytest.approx([20, 22], abs=0.05)


def test_a_large_run_lists_the_most_urgent_events_and_draws_verticals_first(day, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MOST_EVENTS", 2)
    monkeypatch.setattr(drawings, "MOST_TRACES", 4)
    seisdisc.classify(day, report=tmp_path / "page.html")
    page = values(tmp_path / "page.html")
    assert ([event["id"] for event in page["events"]], page["unlisted"]) == ([MARKUP, "far"], 5)
    assert [[len(each["traces"]) for each in event] for event in stations(tmp_path / "page.html")] == [
        [1, 1],
        [1],
    ]


def test_an_analyst_steps_searches_and_sorts(report, page):
    from selenium.webdriver import Keys

    page.open(report.as_uri())
    assert page.chosen == MARKUP
    assert page.texts("#kinds button") == [
        *("All 7", "Disagreements 1", "Uncertain 1", "No usable record 1", "Confident 4", "Settled 0")
    ]
    assert page.texts("#summary")[0].startswith("7 events, 0 settled")
    page.type("e")
    assert "read-only" in page.texts("#message")[0]
    page.type("J", Keys.DOWN)
    assert page.chosen == "lost" and "<b>.sac" in page.texts("#section")[0]

    for words, found in (("ev3", ["ev3", "ev39"]), ("missing", ["lost"]), ("deep", ["deep"])):
        page.type("/", words, Keys.ENTER)
        assert (page.listed, page.chosen) == (found, found[0])
    assert "18.0 km is too great" in page.texts("#heading")[0]
    page.click("#kinds [data-show=uncertain]")
    page.type("/", "DÉEP", Keys.ENTER)
    assert page.listed == ["deep"] and page.text("#why").count("explosion")
    page.click("#kinds [data-show='']")
    page.click("#order [value=id]")
    assert (page.listed[1:], page.chosen) == (["deep", "ev3", "ev39", "far", "lost", LONG_ID], "deep")
    page.type("j")
    page.browser.refresh()
    page.wait()
    assert (page.listed[2], page.chosen) == ("ev3", "ev3")
    page.type(Keys.PAGE_DOWN)
    name = page.find("#events [aria-current] .name")
    box, text = name.rect, page.find("#events [aria-current] bdi").rect
    assert page.chosen == LONG_ID and box["height"] < 25 and name.get_attribute("title") == LONG_ID
    assert text["x"] + text["width"] == pytest.approx(box["x"] + box["width"], abs=2)  # Its end is in view.
    assert (page.browser.title, page.texts("img")) == ("Event review", [])


def test_scanned_events_lie_on_a_strip_of_time_and_name_their_nearest_site(tmp_path, browser):
    from selenium.webdriver import ActionChains

    folder = tmp_path / "day"
    seisdisc.simulate(folder, earthquakes=2, explosions=1, stations=4, minutes=12, seed=1)
    stations = next(folder.glob("stations.*"))
    (first, *_) = [v for v in seisdisc.classify(folder, inventory=stations, jobs=1).events if v.latitude]
    (sites := tmp_path / "sites.csv").write_text(
        f"name,lat,lon\nÉcluse,{first.latitude},{first.longitude}", "utf-8"
    )
    seisdisc.classify(folder, inventory=stations, sites=sites, report=tmp_path / "page.html", jobs=1)
    (page := Page(browser)).open((tmp_path / "page.html").as_uri() + "#order=time&search=ecluse")
    assert len(page.listed) > 1
    strip = page.find("#timeline .plot")
    ActionChains(browser).move_to_element_with_offset(
        strip, strip.rect["width"] // 2 - 3, 0
    ).click().perform()
    page.wait()
    assert page.chosen == page.listed[-1]
    page.type("/", first.event, "\n")
    assert "0.0 km from Écluse" in page.text("#heading")


def test_a_probability_just_under_the_threshold_is_not_shown_as_the_threshold(day, tmp_path, page):
    (odds,) = [v.p_explosion / (1 - v.p_explosion) for v in seisdisc.classify(day).events if v.event == "ev3"]
    prior_odds = 0.698 / 0.302 / odds
    seisdisc.classify(day, prior=prior_odds / (1 + prior_odds), report=(path := tmp_path / "page.html"))
    page.open(f"{path.as_uri()}#event=ev3")
    assert page.texts("#events [aria-current] .label") == ["uncertain 0.69"]
    assert page.texts("#heading h2 small") == ["p(explosion) 0.69"]
    assert page.texts("#evidence p b")[0] == "0.69"


def test_the_browser_finds_a_tone_at_its_frequency_and_knows_the_local_time(report, browser):
    browser.get(report.as_uri())
    tone_hz, passed, stopped, local = browser.execute_script("""
        const tone = Float32Array.from({length: 2000}, (_, n) => Math.sin(2 * Math.PI * 4 * n / 50));
        const {frames, top, bins} = powerFrames(tone, {rate: 50, start: 0}, [0, 40]), {power} = frames[9];
        const size = band => largest(filtered(tone, 50, band).subarray(1000));
        return [(power.indexOf(largest(power)) + 0.5) / bins * top, size(["", 4]), size(["", 0, 1]),
                localTime({time: Date.UTC(2024, 2, 4, 2, 30) / 1000, longitude: -120})];""")
    assert (tone_hz, passed, stopped) == pytest.approx((4, 0.5**0.5, 0), abs=0.09)
    assert local.replace(",", "") == "Sunday 18:30 local solar time"
