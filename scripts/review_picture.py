"""Draw the manual's picture of the review page, on a simulated day: ``python -m scripts.review_picture``.

It needs Selenium, Chromium and its driver.
"""

import os
import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import obspy
from selenium import webdriver

import seisdisc
from seisdisc.core.record import SECONDS_PER_DAY
from seisdisc.io.cells import format_time
from seisdisc.io.table_writing import write_table

PICTURE = Path(__file__).resolve().parent.parent / "docs/images/review.png"
WEEK_S = 7 * SECONDS_PER_DAY
rng = np.random.default_rng(0)


def place(label: str, quarry_longitude: float) -> dict[str, float]:
    north, spread, depth_km = (45.0, 0.005, 0.0) if label == "explosion" else (45.05, 0.04, 8.0)
    latitude, longitude = rng.normal((north, quarry_longitude + north - 45), spread).round(3).tolist()
    return {"latitude": latitude, "longitude": longitude, "depth_km": depth_km}


def photograph(event: str, address: str) -> None:
    """Accept the first three verdicts of the day, show the event, and finish the review."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-background-networking", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        frame = browser.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        browser.set_window_size(1280 + frame[0], 720 + frame[1])
        browser.get(f"{address}#order=time")
        webdriver.ActionChains(browser).pause(2).send_keys(3 * webdriver.Keys.ENTER).pause(2).perform()
        browser.get(f"{address}#order=time&event={event}")
        time.sleep(3)
        browser.save_screenshot(PICTURE)
        browser.find_element("id", "finish").click()
        time.sleep(1)


def main() -> None:
    manifest = seisdisc.simulate(
        "today", earthquakes=10, explosions=6, stations=5, distance_km=(10, 90), seed=3
    )
    rows = seisdisc.classify(manifest).records
    blast = max((row for row in rows if row.label == "explosion"), key=lambda row: row.scallop_strength or 0)
    noon_longitude = (11.5 - blast.origin % SECONDS_PER_DAY / 3600) * 15
    places = {row.event: place(row.label, noon_longitude) for row in rows}
    write_table("today.csv", [replace(row, **places[row.event]) for row in rows])

    lines = ["event,label,time,latitude,longitude,depth_km"]
    for n in range(2, 300):
        label, spread_s = ("explosion", 5000) if n % 5 == 0 else ("earthquake", WEEK_S)
        origin = format_time(blast.origin - n * WEEK_S + rng.normal(0, spread_s))
        lines.append(",".join(map(str, (f"past-{n}", label, origin, *place(label, noon_longitude).values()))))
    with open("past.csv", "w") as file:
        file.write("\n".join(lines))
    # The look-alike is the same record a week earlier, in other noise.
    trace = obspy.read(blast.path).select(id=blast.channel)[0]
    trace.data = (trace.data + rng.normal(0, 1.5 * trace.data.std(), len(trace))).astype(np.float32)
    trace.stats.starttime -= WEEK_S
    trace.write("earlier.mseed", encoding="FLOAT32")
    with open("earlier.csv", "w") as file:
        file.write(f"path,event,label,onset\nearlier.mseed,past-1,explosion,{blast.onset_s}")
    history, announce = ["past.csv", "earlier.csv"], partial(photograph, blast.event)
    seisdisc.review("today.csv", output="decisions.csv", history=history, analyst="", announce=announce)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
