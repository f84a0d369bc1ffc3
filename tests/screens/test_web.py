import asyncio
import http.client
import json
import signal
import socket
import time
from urllib.parse import urlsplit

import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from seisdisc.screens import loopback
from tests.screens.places import OVERVIEW_Y, ZOOM_Y, overview_x
from tests.screens.records import column, eventually, saved


def status(address, route, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    try:
        connection.request(method, route, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def talk(address, *messages, **headers):
    """Send messages on the socket, and return the picture that follows them, if any does."""

    async def run():
        url = address.replace("http", "ws", 1).replace("/?", "/socket?")
        connection = await websocket_connect(HTTPRequest(url, headers=headers))
        for message in (*messages, "ready"):
            connection.write_message(message)
        answer = await connection.read_message()
        connection.close()
        return answer

    return asyncio.run(run())


def key(name):
    return json.dumps({"type": "key", "key": name, "shiftKey": name.isupper(), "x": -1, "y": -1})


def test_nothing_is_served_without_the_token_or_to_another_site(serve, events, table):
    process, address = serve(events, "-o", table, "--port", 0)
    bare, token = address.split("?token=")
    assert bare.startswith("http://127.0.0.1:")
    for route in (
        "/",
        "/socket",
        "/page.html",
        "/picks.csv",
        "/?token=",
        f"/?token={token[:-1]}",
        "/?token=%ff",
    ):
        assert {status(address, route, method) for method in ("GET", "HEAD", "POST")} == {403}
    assert status(address, f"/?token={token}") == 200
    assert status(address, f"/?token={token}", Host="localhost:9000") == 200  # Through a tunnel.
    assert status(address, f"/picks.csv?token={token}") == 404
    assert status(address, f"/?token={token}", Host="site.example") == 403
    for url, headers in (
        (bare + "?", {}),
        (address + "x", {}),
        (address, {"Origin": "http://site.example"}),
        (address, {"Origin": "http://127.0.0.1:1"}),
        (address, {"Host": "site.example", "Origin": "http://site.example"}),
    ):
        with pytest.raises(HTTPClientError, match="403"):
            talk(url, key("enter"), **headers)
    for junk in ("{", "[]", '{"type": "click", "x": NaN, "y": 0}', '{"type": "size", "width": "wide"}'):
        assert talk(address, junk) is None
    assert talk(address, '{"type": "size", "width": 1e9, "height": 0, "ratio": 50}').startswith(b"\xff\xd8")
    assert column(table, "onset_source") == ["auto"] * 4
    process.send_signal(signal.SIGINT)
    messages = process.communicate(timeout=60)[1]
    assert process.returncode == 0
    assert token not in messages
    assert "Traceback" not in messages


def test_it_listens_on_loopback_and_moves_on_from_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (listener,) = loopback.listen(None, port)
        with listener:
            assert listener.getsockname()[0] == "127.0.0.1"
        with pytest.raises(loopback.UsageError, match="cannot listen"):
            loopback.listen(port, port)


def test_a_killed_session_loses_nothing_and_frees_the_table(serve, command, events, table):
    first, address = serve(events, "-o", table)  # With no display the browser is chosen by itself.
    talk(address, key("X"), key("enter"), key("r"))
    rival = command(events, "-o", table, "--web")
    assert "open in another" in rival.communicate(timeout=60)[1]
    assert rival.returncode == 1
    first.kill()
    second, new_address = serve(events, "-o", table)
    assert new_address != address
    talk(new_address, key("1"), key("q"))
    assert second.wait(60) == 0
    assert [
        (r["onset_source"] == "manual", r["label"], r["rejected"], r["quality"]) for r in saved(table)
    ] == [
        (True, "explosion", "", ""),
        (False, "explosion", "true", ""),
        (True, "", "", "1"),
        (False, "", "", ""),
    ]


def test_the_tab_learns_that_ctrl_c_has_ended_the_session(serve, browser, events, table):
    process, address = serve(events, "-o", table, "--port", 0)
    browser.get(address)
    eventually(lambda: browser.find_element("tag name", "canvas").get_attribute("data-pictures"))
    process.send_signal(signal.SIGINT)
    eventually(lambda: "has ended" in browser.find_element("id", "notice").text)
    assert process.wait(60) == 0


def test_a_whole_routine_in_a_real_browser_over_a_slow_link(serve, any_browser, delayed, events, table):
    from selenium.webdriver import ActionChains, Keys

    def pictures():
        return int(browser.find_element("tag name", "canvas").get_attribute("data-pictures") or 0)

    def look():
        """Wait, as a person does, until a new picture has come and the screen is still."""
        eventually(lambda: pictures() > shown[-1])
        while pictures() != shown[-1]:
            shown.append(pictures())
            time.sleep(0.6)

    def double_click(x, y):
        actions = ActionChains(browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(x, y).double_click()
        actions.perform()
        look()

    browser, shown = any_browser, [0]
    process, address = serve(events, "-o", table, "--label", "--port", 0)
    browser.get(address := delayed(address))
    look()
    width, height = browser.execute_script("return [innerWidth, innerHeight]")
    double_click(overview_x(30, width), OVERVIEW_Y)
    assert float(saved(table)[0]["onset"]) == pytest.approx(30, abs=0.2)
    double_click(22, ZOOM_Y)  # The zoom is 6 s wide, with the onset at 45% of it.
    clicked_s = float(saved(table)[0]["onset"])
    assert clicked_s == pytest.approx(27.3, abs=0.2)
    typing = ActionChains(browser).send_keys(Keys.RIGHT, Keys.RIGHT, "2")
    typing.key_down(Keys.SHIFT).send_keys(Keys.LEFT, "x").key_up(Keys.SHIFT).perform()
    browser.execute_script("dispatchEvent(new KeyboardEvent('keydown', {key: 'O'}))")  # With Caps Lock.
    look()
    double_click(40, height - 20)  # The button for Enter.
    assert column(table, "onset_source") == ["manual", "auto", "auto", "auto"]
    browser.execute_script(
        "for (const key of ['Enter', 'r']) dispatchEvent(new KeyboardEvent('keydown', {key}))"
    )
    look()
    assert column(table, "rejected") == [""] * 4  # The third record was not on the screen yet.

    first = browser.current_window_handle
    browser.switch_to.new_window("window")
    browser.set_window_size(1900, 1200)
    browser.get(address)
    eventually(pictures)
    browser.close()
    browser.switch_to.window(first)
    delayed.cut()
    look()
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    look()
    assert int(browser.find_element("tag name", "canvas").get_attribute("width")) == pytest.approx(
        width, abs=1
    )
    ActionChains(browser).send_keys("rq").perform()
    assert "3 of 4 records reviewed" in process.communicate(timeout=60)[1]
    eventually(lambda: "has ended" in browser.find_element("id", "notice").text)
    assert float(saved(table)[0]["onset"]) == pytest.approx(clicked_s + 0.02 - 0.1)
    assert column(table, "quality") == ["2", "", "", ""]
    assert column(table, "label") == ["explosion", "explosion", "", ""]
    assert column(table, "rejected") == ["", "", "", "true"]
