"""Write one of the speed benchmark's inputs: ``python speed_inputs.py DATA FOLDER KIND COUNT``.

``KIND`` is the name of a real set, whose files are linked again and again, or one of ``WRITERS``.
"""

import csv
import io
import sys
from functools import cache
from itertools import cycle, product
from pathlib import Path

import numpy as np
import obspy
from pymseed import MS3Record

CLEAR_RECORD, ONSET_S = "cascadia/uw10549638/UW.JCW..EHZ.mseed", 55.57
DAY_S, FIRST_MIDNIGHT = 86_400, 1_599_955_200
MONTH_STATIONS = ("AAA", "BBB", "CCC", "DDD", "EEE")
YEAR_OFFSET = 20  # in a miniSEED 2 record


def rounds(real_set, folder, count):
    """Yield a manifest's rows in turn, each with its round and a new file in that round's folder."""
    with open(real_set / "manifest.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    for number, row in zip(range(count), cycle(rows)):
        path = folder / f"{number // len(rows):03d}" / row["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        yield row, number // len(rows), path


def write_manifest(folder, rows):
    with open(folder / "manifest.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def named_links(real_set, folder, count):
    """Links, with a manifest that gives each round its own events."""
    rows = []
    for row, turn, path in rounds(real_set, folder, count):
        path.symlink_to(real_set / row["path"])
        rows.append(row | {"path": path.relative_to(folder), "event": f"{row['event']}-{turn}"})
    write_manifest(folder, rows)


def single_links(data, folder, count):
    """Links, with a manifest that gives each file its own event."""
    rows = []
    for row, _, path in rounds(data / "cascadia", folder, count):
        path.symlink_to(data / "cascadia" / row["path"])
        rows.append(row | {"path": path.relative_to(folder), "event": f"{row['event']}-{len(rows)}"})
    write_manifest(folder, rows)


@cache
def years_in(path):
    """Return the place and the byte order of the year in each of a file's records."""
    content, first, years = path.read_bytes(), 0, []
    while first < len(content):
        place = first + YEAR_OFFSET
        years.append((place, "big" if 1900 < int.from_bytes(content[place : place + 2]) < 2100 else "little"))
        first += MS3Record.parse(content[first:]).reclen
    return years


def dated_copies(data, folder, count):
    """Copies with no manifest, each round in another year."""
    for row, turn, path in rounds(data / "cascadia", folder, count):
        content = bytearray((data / "cascadia" / row["path"]).read_bytes())
        for place, order in years_in(data / "cascadia" / row["path"]):
            content[place : place + 2] = (1980 + turn).to_bytes(2, order)
        path.write_bytes(content)


def day_trace(data, day, channel, rate_hz, starts_s):
    """A day of simulated noise, with one real record added at each of the times."""
    record = obspy.read(data / CLEAR_RECORD)[0].detrend("demean")
    noise = np.diff(record.data[:4000]).std()
    event = record.resample(rate_hz).data.astype("i4")
    samples = np.random.default_rng([day, ord(channel[-1])]).normal(0, noise, DAY_S * rate_hz).astype("i4")
    for start_s in starts_s:
        samples[start_s * rate_hz :][: len(event)] += event
    header = {"station": "DAY", "channel": channel, "sampling_rate": rate_hz}
    return obspy.Trace(samples, header | {"starttime": FIRST_MIDNIGHT + DAY_S * day})


def days(data, folder, count):
    for day in range(count):
        day_trace(data, day, "HHZ", 100, [60_000]).write(folder / f"{day}.mseed", "MSEED")


def known_onsets(data, folder, count):
    """One file with a day of three components at 500 Hz, and a manifest of its events."""
    starts_s = range(400, DAY_S - 400, (DAY_S - 800) // count)[:count]
    traces = [day_trace(data, 0, f"DH{component}", 500, starts_s) for component in "ZNE"]
    obspy.Stream(traces).write(folder / "day.mseed", "MSEED")
    write_manifest(folder, [{"path": "day.mseed", "event": f"e{s}", "onset": s + ONSET_S} for s in starts_s])


def sds_month(data, folder, count):
    """An SDS archive of 30 days at a few three-component stations, with a catalogue of ``count`` events."""
    starts_s = np.sort(np.random.default_rng(0).choice(range(0, 30 * DAY_S, 240), count, replace=False))
    for day, component in product(range(30), "ZNE"):
        today = [int(s - day * DAY_S) for s in starts_s if s // DAY_S == day]
        trace = day_trace(data, day, f"HH{component}", 100, today)
        content = io.BytesIO()
        trace.write(content, "MSEED", reclen=512, encoding="STEIM2")
        records = np.frombuffer(content.getvalue(), np.uint8).reshape(-1, 512).copy()
        for station in MONTH_STATIONS:  # The stations differ only in their codes.
            records[:, 8:13], records[:, 18:20] = list(station.ljust(5).encode()), list(b"XX")
            time, code = trace.stats.starttime, trace.stats.channel
            path = (
                folder
                / f"sds/{time.year}/XX/{station}/{code}.D/XX.{station}..{code}.D.{time.year}.{time.julday:03}"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            records.tofile(path)
    lines = [f"ev{s},{obspy.UTCDateTime(FIRST_MIDNIGHT + int(s) + ONSET_S - 5.5)},48,-122" for s in starts_s]
    (folder / "events.csv").write_text("\n".join(["id,time,latitude,longitude", *lines]))
    places = [f"XX.{station},48.3,-122" for station in MONTH_STATIONS]
    (folder / "stations.csv").write_text("\n".join(["station,latitude,longitude", *places]))


WRITERS = {writer.__name__: writer for writer in (single_links, dated_copies, days, known_onsets, sds_month)}

if __name__ == "__main__":
    data, folder, kind, count = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
    folder.mkdir()
    if kind in WRITERS:
        WRITERS[kind](data, folder, count)
    else:
        named_links(data / kind, folder, count)
