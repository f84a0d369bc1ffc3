"""Score and time the scan: python -m benchmarks.scan [PART...] [--data DATA] [--peer PYTHON SCRIPT]

The peer is a script that picks with PhaseNet and associates with PyOcto, and the Python that can run it.
"""

import argparse
import csv
import io
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import obspy

import seisdisc
from seisdisc.core.record import great_circle_km
from seisdisc.simulation.noise import band_rms

RIDGECREST = "ridgecrest_quiet", "ridgecrest_m64"
# A process inherits its parent's peak memory, so a small one starts it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""
FOUND_S = 3.0
SLOT_S, LEAD_S = 135, 60  # for each record that is added to noise, and before it


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_events(path):
    return [
        row | {"time": obspy.UTCDateTime(row["time"].replace(" ", "T")).timestamp} for row in read_rows(path)
    ]


def timed(*command, repeats=3):
    """Return the least seconds by the clock, their CPU seconds, and the MB of the largest process."""
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    runs = (subprocess.run(launch, capture_output=True, check=True).stdout for _ in range(repeats))
    return min(tuple(map(float, run.split())) for run in runs)


def classify_command(folder, output):
    return (
        sys.executable,
        "-m",
        "seisdisc",
        "classify",
        folder,
        "--inventory",
        folder / "stations.csv",
        "-o",
        output,
    )


def matches(reference, listed, within_s=FOUND_S):
    """Pair each reference event with the listed one that is nearest in time, if that is near enough."""
    pairs = [(a, min(listed, key=lambda b: abs(b["time"] - a["time"]))) for a in reference]
    return [(a, b) for a, b in pairs if abs(b["time"] - a["time"]) <= within_s]


def describe(reference, listed, within_s=FOUND_S):
    pairs = matches(reference, listed, within_s)
    errors_km = [
        great_circle_km(*(float(row[name]) for row in pair for name in ("latitude", "longitude")))
        for pair in pairs
        if pair[1]["latitude"]
    ]
    labels = Counter(f"{a['label']} as {b['predicted']}" for a, b in pairs if "predicted" in b)
    error = f"median error {np.median(errors_km):.2f} km" if errors_km else "none located"
    counts = f"{len(pairs)} of {len(reference)} found, {len(listed)} listed"
    return f"{counts}, {error}; {dict(sorted(labels.items()))}"


def ridgecrest(data, work, peer):
    for name in RIDGECREST:
        folder, reference = (
            data / "continuous" / name,
            read_events(data / "continuous" / f"{name}.events.csv"),
        )
        commands = {"seisdisc": classify_command(folder, work / "events.csv")}
        commands |= {"peer": (*peer, folder, work / "events.csv")} if peer else {}
        for who, command in commands.items():
            wall_s, cpu_s, _ = timed(*command)
            found = describe(reference, read_events(work / "events.csv"))
            print(f"{name}, {who}: {wall_s:.2f} s, {cpu_s:.2f} s of CPU, {found}")


def noise(data, work, peer):
    for channel in (None, "*Z"):
        result = seisdisc.classify(data / "continuous" / "noise_site", channel=channel)
        labelled, hours = (
            sum(each.predicted != "uncertain" for each in result.events),
            result.summary.scan.hours,
        )
        listed = f"{len(result.events)} listed in {hours:.1f} hours"
        print(f"noise_site, {channel or 'all'}: {listed}, {labelled} labelled")


def added_to_noise(data, station):
    """Return a station's noise with `socal3` in it, and each record's label and onset time.

    Each record is scaled so that the noise before its P is half the station's, between 1 and 15 Hz.
    """
    stream = obspy.read(data / "continuous" / "st_helens" / f"{station}.mseed").sort(reverse=True)
    rows, added = read_rows(data / "socal3" / "manifest.csv"), []
    for trace in stream:
        trace.data = trace.data.astype(float)
    for number, row in enumerate(rows):
        record = (
            obspy.read(data / "socal3" / row["path"]).sort(reverse=True).detrend().taper(None, max_length=2)
        )
        first, onset_s = 100 * (LEAD_S + number * SLOT_S), float(row["onset"])
        before = record[0].data[: round(100 * (onset_s - 0.5))]
        gain = 0.5 * band_rms(stream[0].data[first - 3000 : first], 100) / band_rms(before, 100)
        for trace, part in zip(stream, record, strict=True):
            trace.data[first : first + len(part)] += gain * part.data
        added.append((row["label"], stream[0].stats.starttime.timestamp + first / 100 + onset_s))
    return stream, added


def blasts(data, work, peer):
    for station, channel in (("PB.B204", None), ("UW.SHW", None), ("UW.SHW", "*Z")):
        stream, added = added_to_noise(data, station)
        stream.write(work / "noise.mseed", encoding="FLOAT64")
        lines = [
            f"noise.mseed,e{number:03d},{obspy.UTCDateTime(onset)}\n"
            for number, (_, onset) in enumerate(added)
        ]
        (work / "given.csv").write_text("path,event,onset_time\n" + "".join(lines))
        given = seisdisc.classify(work / "given.csv", channel=channel).events
        scanned = seisdisc.classify(work / "noise.mseed", channel=channel).events
        counts = Counter()
        for (label, onset), verdict in zip(added, given, strict=True):
            if verdict.predicted != "uncertain":
                near = [each.predicted for each in scanned if abs(each.time - onset) < FOUND_S]
                counts.update(
                    {
                        (label, "labelled"): 1,
                        (label, "found"): bool(near),
                        (label, "same"): verdict.predicted in near,
                    }
                )
        print(
            f"socal3 in {station}, {channel or 'all'}, {len(scanned)} listed:", dict(sorted(counts.items()))
        )


def sparse(data, work, peer):
    for stations, channel, is_placed in ((4, None, True), (6, None, True), (6, "*Z", True), (6, None, False)):
        reference, listed = [], []
        for seed in range(4):
            folder = work / f"sparse_{stations}_{seed}"
            truth = seisdisc.simulate(
                folder, earthquakes=6, explosions=6, stations=stations, minutes=60, width_km=100, seed=seed
            )
            inventory = folder / "stations.csv" if is_placed else None
            seisdisc.classify(folder, inventory=inventory, channel=channel, output=work / "events.csv")
            for events, path in ((reference, truth), (listed, work / "events.csv")):
                events += [row | {"time": row["time"] + 1e5 * seed} for row in read_events(path)]
        title = f"{stations} simulated stations, {channel or 'all'}{'' if is_placed else ', no coordinates'}"
        print(f"{title}: {describe(reference, listed, FOUND_S if is_placed else 15)}")


def write_days(folder, source, days):
    """Write one simulated day again and again, as an archive with a file for each channel and day."""
    folder.mkdir()
    (folder / "stations.csv").write_bytes((source / "stations.csv").read_bytes())
    for path in sorted(source.glob("*.mseed")):
        for trace in obspy.read(path):
            trace.stats.starttime = obspy.UTCDateTime(2022, 1, 1)
            trace.write(buffer := io.BytesIO(), "MSEED", reclen=4096, byteorder=">")
            records = np.frombuffer(buffer.getvalue(), ">u2").reshape(-1, 2048).copy()
            for day in range(1, days + 1):
                records[:, 11] = day  # of the year, in each record's header
                records.tofile(folder / f"{trace.id}.D.2022.{day:03d}")


def print_cost(title, days, output, *command):
    wall_s, cpu_s, megabytes = timed(*command, repeats=1)
    cost = f"{wall_s:.1f} s, {cpu_s / 10 / days:.2f} s of CPU a station-day, {megabytes:.0f} MB"
    print(f"{title}, {days} days of 10 stations, {50 * days} events: {cost}, {len(read_rows(output))} listed")


def archive(data, work, peer, days=(1,)):
    options = "--earthquakes 40 --explosions 10 --stations 10 --minutes 1440"
    subprocess.run(
        [sys.executable, "-m", "seisdisc", "simulate", "-o", work / "day", *options.split()], check=True
    )
    output = work / "events.csv"
    for count in days:
        write_days(folder := work / f"days_{count}", work / "day", count)
        print_cost("seisdisc", count, output, *classify_command(folder, output))
    if peer:
        print_cost("peer", 1, output, *peer, work / "day", output)


def month(data, work, peer):
    archive(data, work, None, days=(1, 30))


def main():
    parts = {part.__name__: part for part in (ridgecrest, noise, blasts, sparse, archive, month)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; month needs 10 GB")
    parser.add_argument("--data", type=Path, default=os.environ.get("SEISDISC_DATA"))
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "SCRIPT"))
    arguments = parser.parse_args()
    if not arguments.data or not set(arguments.parts) <= parts.keys():
        parser.error("name known parts, and give --data or set SEISDISC_DATA")
    for name in arguments.parts or list(parts)[:-1]:
        with TemporaryDirectory() as work:
            parts[name](arguments.data, Path(work), arguments.peer)


if __name__ == "__main__":
    main()
