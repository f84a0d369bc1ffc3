from dataclasses import replace

import pytest

import seisdisc
from seisdisc.core.row import Row
from seisdisc.io.table_writing import write_table
from seisdisc.reviewing import work
from seisdisc.reviewing.server import ReviewServer, Sender

MARKUP = "=</script><img src=x onerror=\"document.title='run'\">'"
LONG_ID = "smi:org.example/a/very/long/authority/name/event/2016abcdefg"


@pytest.fixture(scope="session")
def day(simulated_manifest, tmp_path_factory):
    """A table of seven events: one with the wrong label, one too far, one lost, and four that are clear."""
    table = tmp_path_factory.mktemp("day") / "table.csv"
    first = seisdisc.classify(simulated_manifest)
    both_vote = [verdict for verdict in first.events if verdict.stations == 2]
    by_odds = sorted(both_vote, key=lambda verdict: verdict.p_explosion)
    names = ["ev39", "ev3", LONG_ID, "deep", MARKUP]
    new = {verdict.event: name for verdict, name in zip(by_odds[:3] + by_odds[-2:], names, strict=True)}
    rows = [
        replace(
            row, event=new[row.event], label="", latitude=47.0, longitude=-120.0, depth_km=0.0, derived=()
        )
        for row in first.records
        if row.event in new
    ]
    rows = [replace(row, label="earthquake") if row.event == MARKUP else row for row in rows]
    rows = [replace(row, depth_km=18.0) if row.event == "deep" else row for row in rows]
    far = next(row for row in first.records if row.event not in new)
    rows += [
        replace(far, event="far", label="", distance_km=5000),
        Row(str(table.parent / "<b>.sac"), event="lost"),
    ]
    write_table(table, rows)
    return table


class Tab:
    """Makes a page's requests of a server in this process, and knows only the news that it has asked for."""

    def __init__(self, server, name):
        self.server, self.name, self.seen = server, name, server.state.revision

    def __call__(self, request, *values, **fields):
        self.server.state.follow_files()
        answer = getattr(self.server, request)(Sender(self.name, self.seen), *values, **fields)
        self.seen = answer.get("revision", self.seen)
        return answer

    def verdict(self, event):
        return self.server.state.entries[event].verdict


@pytest.fixture
def review(monkeypatch):
    """Run a review whose analyst is a function of two tabs."""

    def run(analyst, /, *inputs, **options):
        monkeypatch.setattr(
            ReviewServer, "run", lambda server, *_: analyst(Tab(server, "a"), Tab(server, "b"))
        )
        return seisdisc.review(*inputs, jobs=1, **options)

    monkeypatch.setattr(work, "SETTLING_S", 0)
    return run


class Page:
    """The review page as an analyst uses it."""

    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(part => part.textContent)"
        return self.browser.execute_script(script, selector)

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def wait(self):
        self.until(lambda: self.texts("body[aria-busy=false] h1"))

    def text(self, selector):
        return " ".join(self.texts(selector))

    def open(self, address):
        self.browser.get(address)
        self.wait()

    def type(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        self.wait()

    def click(self, selector):
        self.find(selector).click()
        self.wait()

    @property
    def listed(self):
        return self.texts("#events .name")

    @property
    def chosen(self):
        (name,) = self.texts("#events [aria-current] .name")
        assert self.texts("#heading h2")[0].startswith(name)
        return name


@pytest.fixture
def page(any_browser):
    return Page(any_browser)
