"""The daily routine, with the real command and a real browser."""

import json
import re
import subprocess
import sys
import urllib.request
from urllib.error import HTTPError

import pytest

import seisdisc
from seisdisc.io.table import read_table
from tests.reviewing.conftest import MARKUP, Page


@pytest.fixture
def start(day, tmp_path):
    processes = []

    def start():
        command = [
            sys.executable,
            "-m",
            "seisdisc",
            "review",
            day,
            "-o",
            tmp_path / "d.csv",
            "--port",
            "0",
            "-j1",
        ]
        processes.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        return process, next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def saved(folder):
    return {row.event: (row.type, row.note) for row in read_table(folder / "d.csv").events}


def test_decisions_are_saved_at_once_and_survive_a_kill(start, page, day, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    process, address = start()
    page.open(address)
    ActionChains(page.browser, duration=0).double_click(page.find("#accept")).perform()
    page.wait()
    assert (saved(tmp_path), page.chosen) == ({MARKUP: ("explosion", "")}, "far")
    page.type(Keys.ENTER)
    assert "no verdict to accept" in page.texts("#message")[0]
    page.type("n", "<i>teleseism</i>", Keys.ENTER, "o", "t", "expl min", Keys.ENTER, "X", "u")
    expected = {"far": ("other event", "<i>teleseism</i>"), "lost": ("mining explosion", "")}
    assert saved(tmp_path) == {MARKUP: ("explosion", "")} | expected
    assert "Settled 3" in page.texts("#kinds button") and "3 settled" in page.texts("#summary")[0]

    process.kill()
    process.wait()
    page.type("e")
    assert "Nothing was saved" in page.texts("#message")[0] and "Settled 3" in page.texts("#kinds button")
    process, address = start()
    page.open(address)
    page.click("#kinds [data-show=settled]")
    page.type("/far", Keys.ENTER)
    assert "other" in page.texts("#heading .settled")[0]
    assert page.find("#note").get_property("value") == "<i>teleseism</i>"
    page.click("#finish")
    assert "3 of 7 events settled" in process.communicate(timeout=20)[0]
    labels = {verdict.event: verdict.label for verdict in seisdisc.classify(day, tmp_path / "d.csv").events}
    assert (labels[MARKUP], labels["lost"], labels["ev3"]) == ("explosion", "explosion", "")


def test_two_tabs_follow_each_other_and_an_editor_and_a_reload_keeps_a_note(start, browser, tmp_path):
    from selenium.webdriver import Keys

    page, address, first = Page(browser), start()[1], browser.current_window_handle
    page.open(f"{address}#event=ev3")
    browser.switch_to.new_window("tab")
    page.open(f"{address}#event=ev3")
    second = browser.current_window_handle
    try:
        browser.switch_to.window(first)
        page.type("n", "north pit", Keys.ENTER, "b")
        browser.switch_to.window(second)
        page.until(lambda: "quarry blast" in page.text("#heading .settled"))
        assert page.find("#note").get_property("value") == "north pit"
        page.type(Keys.ENTER, "u")
        assert "no step of this tab" in page.text("#message")
        assert saved(tmp_path) == {"ev3": ("quarry blast", "north pit")}
    finally:
        browser.switch_to.window(second)
        browser.close()
        browser.switch_to.window(first)

    page.type("/ev3", Keys.ENTER, "n", Keys.END, ", loud")
    (table := tmp_path / "d.csv").write_text(table.read_text().replace("north pit", "south pit"))
    page.type(Keys.ENTER)
    assert "changed elsewhere" in page.text("#message") and "south pit" in page.text("#message")
    assert saved(tmp_path) == {"ev3": ("quarry blast", "south pit")}
    page.type("n", Keys.END, " and")
    browser.refresh()
    page.until(lambda: page.texts("#note:focus"))
    page.type(Keys.END, " long", Keys.ENTER)
    assert saved(tmp_path) == {"ev3": ("quarry blast", "north pit, loud and long")}

    table.write_text("event,label\n")
    page.until(lambda: "ev3" in page.text("#warning"))
    assert "0 settled" in page.text("#summary")
    page.click("#warning [data-key=restore]")
    assert (saved(tmp_path)["ev3"], page.text("#warning")) == (
        ("quarry blast", "north pit, loud and long"),
        "",
    )


def test_picking_and_typing_ahead_over_a_slow_link(start, browser, delayed, day, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    def pointer(time_s):
        """Return actions that begin with the pointer so many seconds after P, in the station's plot."""
        script = """const box = document.querySelector("#station .traces"), [low, high] = box.frame.span;
            const {left, top, width} = box.getBoundingClientRect();
            return [left + width * (arguments[0] - low) / (high - low), top + 20]"""
        actions = ActionChains(browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            *map(round, browser.execute_script(script, time_s))
        )
        return actions

    def picked():
        page.wait()
        return {row.channel: row for row in read_table(tmp_path / "d.picks.csv").rows}[channel]

    page = Page(browser)
    page.open(f"{delayed(start()[1])}#event=ev39&order=id")
    channel = page.text("#station h3 > :first-child")
    (before,) = [r for r in seisdisc.classify(day).records if (r.event, r.channel) == ("ev39", channel)]
    page.type("+++")
    pointer(5).click_and_hold().move_by_offset(90, 0).release().perform()  # This only pans.
    pointer(0).click_and_hold().move_by_offset(-10, 0).move_by_offset(-36, 0).release().perform()
    seconds_a_pixel = (
        browser.execute_script("const [a, b] = view.span; return b - a")
        / page.find("#station .traces").size["width"]
    )
    assert picked().onset_time == pytest.approx(before.onset_time - 46 * seconds_a_pixel, abs=0.04)
    pointer(4).send_keys("s").perform()
    assert picked().s_onset_s - picked().onset_s == pytest.approx(4, abs=0.04)
    assert "P: manual" in page.text("#station")
    page.type("r")
    assert picked().rejected and "Waveforms, 1 station" in page.text("#evidence")
    assert (page.text("#station h3 .label"), page.text("#section [aria-current] b")) == ("rejected", "")
    (after,) = [v for v in seisdisc.classify(day, tmp_path / "d.csv").events if v.event == "ev39"]
    assert float(page.text("#heading h2 small").split()[1]) == pytest.approx(after.p_explosion, abs=0.011)

    page.type("e", "n", "too far", Keys.ENTER, "o", "n", "no file", Keys.ENTER)
    assert saved(tmp_path) == {
        "ev39": ("earthquake", ""),
        "far": ("other event", "too far"),
        "lost": ("", "no file"),
    }


def test_only_the_pages_own_requests_change_anything(start, tmp_path):
    root, _, token = start()[1].partition("?")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def status(body, query=token, **headers):
        try:
            return opener.open(
                urllib.request.Request(f"{root}decide?{query}", json.dumps(body).encode(), headers)
            ).status
        except HTTPError as error:
            return error.code

    good = {"event": "ev3", "type": "other"}
    assert [
        status(good, ""),
        status(good, Origin="http://example.org"),
        status(good, Host="example.org"),
    ] == [403] * 3
    assert {
        status(body) for body in ([], {}, good | {"type": "cake"}, good | {"event": "?"}, good | {"note": 1})
    } == {400}
    assert saved(tmp_path) == {}
    assert (status(good), saved(tmp_path)) == (200, {"ev3": ("other", "")})
    assert (status(good | {"tab": "old", "type": "eq"}), saved(tmp_path)) == (409, {"ev3": ("other", "")})
