"""How soon a picking session opens, and how soon the next record appears.

    python benchmarks/session.py [FOLDER] [--files 3000] [--keys 100]

The real command is started with --web, the slowest of its front ends since each picture is also
compressed. Times run from the command's start, or from the key, to the arrival of the whole picture.
FOLDER is $SEISDISC_DATA/cascadia by default; without that, simulated files are linked many times.
"""

import argparse
import asyncio
import itertools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from tornado.websocket import websocket_connect

SIZE = {"type": "size", "width": 1280, "height": 720, "ratio": 1}
CLICK = {"type": "click", "button": 1, "x": 0.33, "y": 0.7}
ENTER = {"type": "key", "key": "enter", "x": -1, "y": -1}
THINKING_S = 0.05


def link_files(source: Path, folder: Path, count: int) -> list[Path]:
    originals = sorted(path for path in source.rglob("*") if path.suffix.lower() in (".mseed", ".sac"))
    links = []
    for number, original in enumerate(itertools.islice(itertools.cycle(originals), count)):
        link = folder / str(number // len(originals)) / original.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(original.resolve())
        links.append(link)
    return links


def processor_s(pid: int) -> float:
    """The time that a process has computed, which other load on the machine does not stretch. Linux only."""
    status = Path(f"/proc/{pid}/stat")
    if not status.exists():
        return math.nan
    return sum(map(int, status.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


async def time_session(folder: Path, table: Path, keys: int) -> dict[str, list[tuple[float, float]]]:
    """Wall and processor seconds to open, to jump to an end, to pick by a click, and to go on."""
    command = [sys.executable, "-m", "seisdisc", "pick", str(folder), "-o", str(table), "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            found = next(match for line in process.stdout or () if (match := re.search(r"http(\S+)", line)))
            socket = await websocket_connect("ws" + found[1].replace("/?", "/socket?"))

            async def wait_for_picture(
                message: Mapping[str, object], since: tuple[float, float]
            ) -> tuple[float, float]:
                await socket.write_message(json.dumps(message))
                if not await socket.read_message():
                    raise ConnectionError("the session ended")
                taken = time.perf_counter() - since[0], processor_s(process.pid) - since[1]
                await socket.write_message("ready")
                return taken

            async def think() -> None:
                """Pictures that come unasked, while the files are being read, are not timed."""
                with suppress(TimeoutError):
                    while await asyncio.wait_for(socket.read_message(), THINKING_S):
                        await socket.write_message("ready")

            await socket.write_message("ready")
            times = {
                "opening": [await wait_for_picture(SIZE, (started, 0.0))],
                "click": [],
                "next record": [],
                "jump": [],
            }
            jumps = [("jump", ENTER | {"key": key}) for key in ("b", "end", "home")]
            for name, message in jumps + [("click", CLICK), ("next record", ENTER)] * keys:
                await think()
                since = time.perf_counter(), processor_s(process.pid)
                times[name].append(await wait_for_picture(message, since))
            await socket.write_message(json.dumps(ENTER | {"key": "q"}))
            await socket.read_message()
            process.wait()
        finally:
            process.kill()
    return times


def time_plain_plot(files: list[Path]) -> float:
    """Median processor seconds for ObsPy and Matplotlib to read a record and draw three panels."""
    import obspy
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure((12.8, 7.2), dpi=100))
    whole, zoom, spectrum = canvas.figure.subplots(3)
    waits_s = []
    for file in files:
        started = time.process_time()
        samples = obspy.read(file)[0].data
        for axes in (whole, zoom, spectrum):
            axes.clear()
        whole.plot(samples, linewidth=0.6)
        zoom.plot(samples[:600])
        spectrum.loglog(np.abs(np.fft.rfft(samples[:4096])) + 1)
        canvas.draw()
        waits_s.append(time.process_time() - started)
    return float(np.median(waits_s))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    data = os.environ.get("SEISDISC_DATA")
    default = Path(data, "cascadia") if data else Path(__file__).parents[1] / "sample_waveforms"
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--keys", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, table = Path(scratch, "records"), Path(scratch, "picks.csv")
        plain_s = time_plain_plot(link_files(arguments.folder, folder, arguments.files)[:20])
        print(f"{arguments.files} files; plotting one the plain way takes {plain_s * 1000:.0f} ms")
        print(f"{'ms':22} {'median':>8} {'95%':>8} {'worst':>8} {'processor':>10} {'/ plain':>8}")
        for state in ("new", "resumed"):
            for name, times in asyncio.run(time_session(folder, table, arguments.keys)).items():
                wall_s, busy_s = np.transpose(times)
                waits = " ".join(f"{1000 * wait_s:8.0f}" for wait_s in np.percentile(wall_s, (50, 95, 100)))
                print(
                    f"{state:9} {name:12} {waits} {1000 * busy_s.mean():10.0f} {busy_s.mean() / plain_s:8.2f}"
                )


if __name__ == "__main__":
    main()
