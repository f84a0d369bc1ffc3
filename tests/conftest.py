import asyncio
import os
import shutil
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SEISDISC_DATA")
    if not folder:
        pytest.skip("set SEISDISC_DATA to the folder of real labelled waveforms")
    return Path(folder)


@pytest.fixture(scope="session")
def samples():
    """The simulated sample files that come with the project."""
    return Path(__file__).parent.parent / "sample_waveforms"


@pytest.fixture(scope="session")
def simulated_manifest(tmp_path_factory):
    """Twelve simulated events of each class at two stations. Tests must not change it."""
    import seisdisc

    folder = tmp_path_factory.mktemp("simulated")
    return seisdisc.simulate(folder, earthquakes=12, explosions=12, stations=2, distance_km=(10, 100), seed=7)


@pytest.fixture
def few_examples(monkeypatch):
    """Make the default method quick to train: few examples, and few steps."""
    from seisdisc.methods import ensemble

    monkeypatch.setattr(ensemble, "SIMULATIONS", 60)
    monkeypatch.setattr(ensemble, "COPIES_A_CLASS", 50)
    monkeypatch.setattr(ensemble, "schedule_for", lambda *sizes: ensemble.Schedule(10, 24, 5e-4))


def _with_a_small_screen(browser):
    """Make the page's own area 1280 by 720, whatever the window's frame takes."""
    frame = browser.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    browser.set_window_size(1280 + frame[0], 720 + frame[1])
    return browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic no-first-run disable-sync disable-component-update"
    flags += " disable-background-networking no-proxy-server disable-dev-shm-usage"
    for flag in flags.split() + (["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('chromium')}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


@pytest.fixture(scope="session")
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    # No proxy and no name look-ups: the browser reaches only the addresses that a test gives it.
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        yield running


@pytest.fixture
def browser(chromium):
    """Chromium, which all tests share because it is slow to start."""
    yield _with_a_small_screen(chromium)
    chromium.get("about:blank")


@pytest.fixture(params=["chromium", "firefox"])
def any_browser(request):
    running = request.getfixturevalue(request.param)
    yield _with_a_small_screen(running)
    running.get("about:blank")


@pytest.fixture
def delayed():
    """Give the address of a test's server by way of a link that takes 100 ms in each direction."""

    async def carry(reader, writer):
        while data := await reader.read(1 << 20):
            loop.call_later(0.1, writer.write, data)
        loop.call_later(0.15, writer.close)

    def link(address):
        async def connect(reader, writer):
            writers.append(writer)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer), return_exceptions=True)

        port = urlsplit(address).port
        servers.append(
            asyncio.run_coroutine_threadsafe(asyncio.start_server(connect, "127.0.0.1"), loop).result()
        )
        return address.replace(f":{port}/", f":{servers[-1].sockets[0].getsockname()[1]}/")

    loop, servers, writers = asyncio.new_event_loop(), [], []
    link.cut = lambda: [loop.call_soon_threadsafe(writer.close) for writer in writers]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield link
    for server in servers:
        loop.call_soon_threadsafe(server.close)
