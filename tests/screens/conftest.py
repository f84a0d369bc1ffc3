import os
import re
import signal
import subprocess
import sys
import threading

import pytest

import seisdisc
from seisdisc.screens import desktop, picks_table, record_queue
from seisdisc.screens.screen import Screen
from seisdisc.screens.web import RemoteCanvas
from tests.screens.records import write_events


@pytest.fixture
def events(tmp_path):
    return write_events(tmp_path / "events")


@pytest.fixture
def table(tmp_path):
    return tmp_path / "picks.csv"


@pytest.fixture
def pick_by_hand(monkeypatch, table):
    """Run a session whose analyst is a function of the screen, or keys with spaces between them."""

    def run(analyst, *inputs, **options):
        def in_place_of_a_window(opened):
            canvas = RemoteCanvas(lambda: None)
            screen = Screen(opened, canvas.figure, lambda: None)
            if callable(analyst):
                analyst(screen)
            else:
                for key in analyst.split():
                    screen.press(key)
            return True

        monkeypatch.setattr(desktop, "run_in_window", in_place_of_a_window)
        return seisdisc.pick(*inputs, **{"output": table} | options)

    return run


@pytest.fixture
def slow_reading(monkeypatch):
    """Hold back all but the first rows, as thousands of files would. Call the result to let them in."""
    released, run = threading.Event(), picks_table.run

    def held(inputs, job, options, journal):
        done = run(inputs, job, options, journal)
        if options.progress:
            released.wait(60)
        return done

    def release(screen):
        released.set()
        screen.session.queue.reading.result()
        screen.tick()

    monkeypatch.setattr(picks_table, "run", held)
    monkeypatch.setattr(record_queue, "FIRST_ROWS", 1)
    yield release
    released.set()


@pytest.fixture
def command():
    """Start ``seisdisc pick`` as a process with no display, unless one is given."""
    started = []

    def start(*arguments, **variables):
        unset = ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")
        process = subprocess.Popen(
            [sys.executable, "-m", "seisdisc", "pick", *map(str, arguments)],
            env={name: value for name, value in os.environ.items() if name not in unset} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background job hands down an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(command):
    """Start a web session, and return its process and the address that it prints."""

    def start(*arguments):
        process = command(*arguments)
        for line in process.stdout:
            if found := re.search(r"http://\S+", line):
                return process, found[0]
        pytest.fail(process.stderr.read())

    return start
