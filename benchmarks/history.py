"""Measure `--history` on real catalogues and waveforms, and its time and memory on made-up histories.

    SEISDISC_DATA=data python benchmarks/history.py [catalogs socal cascadia cost scale] [--model FILE]

`--model` is for `cascadia`, which the shipped model has been trained on.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import obspy
from sklearn.metrics import roc_auc_score

import seisdisc
from seisdisc.core.event import Event, Grouping
from seisdisc.core.origin import Origin
from seisdisc.core.results import EventResult
from seisdisc.core.same_event import REGIONAL_TRAVEL_S
from seisdisc.history import look_alikes
from seisdisc.history.evidence import Evidence, weigh, with_history
from seisdisc.history.past import read_history
from seisdisc.io.cells import format_time, parse_time
from seisdisc.io.read import Files

DATA = Path(os.environ.get("SEISDISC_DATA", "data"))
PNSN, NCSS = DATA / "catalogs/pnsn_2018-2022.csv", DATA / "catalogs/ncss_2016.csv"


def scores(truth, p):
    """Both classes weigh the same."""
    truth, p = np.array(truth), np.array(p)
    weights = np.where(truth, 0.5 / truth.sum(), 0.5 / (~truth).sum())
    error = np.abs(np.bincount(np.minimum(10 * p, 9).astype(int), weights * (p - truth))).sum()
    accuracy, auc = weights @ ((p >= 0.5) == truth), roc_auc_score(truth, p)
    return f"balanced accuracy {accuracy:.3f}, AUC {auc:.4f}, calibration error {error:.3f}"


def summary(verdicts, draws=1):
    truth = [v.label == "explosion" for v in verdicts]
    p = [0.5 if v.p_explosion is None else v.p_explosion for v in verdicts]
    labelled = [v for v in verdicts if v.predicted != "uncertain"]
    wrong = sum(v.predicted != v.label for v in labelled) / draws
    conflicts = sum(v.reason.code == "conflict" for v in verdicts) / draws
    share = len(labelled) / len(verdicts)
    return f"{scores(truth, p)}; {share:.1%} labelled, {wrong:g} wrongly; {conflicts:g} conflicts"


def origin(history, number):
    return Origin(history.time[number], history.latitude[number], history.longitude[number])


def event_at(name, known):
    return EventResult(Event(name, Grouping.TABLE, origin=known), ())


def catalogs(_):
    for path, since in ((PNSN, "2021-01-01"), (NCSS, "2016-07-01")):
        whole = read_history(path)
        is_later = whole.time >= parse_time(f"{since}T00:00:00")
        later = whole.select(is_later)
        events = [event_at(name, origin(later, n)) for n, name in enumerate(later.names)]
        evidence = weigh(whole.select(~is_later), events)
        for part in ("time", "place", "log_odds"):
            log_odds = np.array([getattr(each, part) for each in evidence])
            print(
                f"{path.name} from {since}, {part}:", scores(later.is_explosion, 1 / (1 + np.exp(-log_odds)))
            )


def socal(_, draws=10):
    table = DATA / "socal3/manifest.csv"
    alone = seisdisc.classify(table, jobs=1)
    print("socal3, waveforms alone:", summary(alone.events))
    print(
        "socal3, the other events as history:",
        summary(seisdisc.classify(table, history=table, jobs=1).events),
    )
    history, rng = read_history(NCSS), np.random.default_rng(0)
    for swap in (False, True):
        verdicts = []
        for _ in range(draws):
            kinds = {v.event: (v.label == "explosion") != swap for v in alone.events}
            drawn = {name: rng.choice(np.flatnonzero(history.is_explosion == k)) for name, k in kinds.items()}
            evidence = weigh(
                history, [event_at(v.event, origin(history, drawn[v.event])) for v in alone.events]
            )
            verdicts += [
                with_history(*pair, alone.model.calibration)
                for pair in zip(alone.events, evidence, strict=True)
            ]
        pairs = zip(alone.events * draws, verdicts, strict=True)
        turned = sum({a.predicted, b.predicted} == {"earthquake", "explosion"} for a, b in pairs)
        print(
            f"socal3 at ncss origins of {'the other' if swap else 'its'} class (artificial), {draws} draws:"
        )
        print(f"  {summary(verdicts, draws)}; {turned} labels reversed")


def cascadia(model):
    table = DATA / "cascadia/manifest.csv"
    alone, history = seisdisc.classify(table, model=model, jobs=1), read_history(table)
    evidence, usable = {}, [s for each in alone.judged for s in each.result.stations if s.is_usable]
    # One archive of all the files spares reading them again for each event.
    look_alikes.MOST_FILES = len(alone.records)
    codes = {record.given.channel.split(".")[1].upper() for record in usable}
    archive = look_alikes.Archive(look_alikes.PastFiles(history, codes), [(Origin(), usable)])
    for verdict in alone.events:
        name, earlier = verdict.event, history.time < verdict.time - REGIONAL_TRAVEL_S
        timed = weigh(history.select(earlier), [event_at(name, Origin(verdict.time))])[0]
        found, _ = archive.matches(
            [r for r in usable if r.event.id == name], Files({}), set(np.flatnonzero(~earlier))
        )
        evidence[name] = replace(timed, likeness=sum(m.log_odds for m in found), like=next(iter(found), None))
    print("cascadia, waveforms alone:", summary(alone.events))
    for name, part in (("look-alikes", lambda e: Evidence(likeness=e.likeness)), ("all", lambda e: e)):
        verdicts = [with_history(v, part(evidence[v.event]), alone.model.calibration) for v in alone.events]
        print(f"cascadia, earlier events, {name}:", summary(verdicts))
    good = [(v, like) for v in alone.events if (like := evidence[v.event].like) and like.is_good]
    print(
        f"  {len(good)} have a good look-alike; {sum(v.label != m.label for v, m in good)} of the other class"
    )


def cost(_):
    for settings in ({}, {"prior": 0.1}, {"prior": 0.1, "cost": 9}):
        events = seisdisc.classify(DATA / "socal/manifest.csv", jobs=1, **settings).events
        hidden = sum((v.label, v.predicted) == ("explosion", "earthquake") for v in events)
        print(f"socal, {settings}: {hidden} blasts labelled earthquake;", summary(events))


def scale(_):
    """100 new events at five stations each, and past ones at three, all copies of simulated records."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seisdisc.simulate(folder / "simulated", earthquakes=30, explosions=30, distance_km=(5, 60))
        traces = [obspy.read(str(path)).select(component="Z") for path in folder.glob("simulated/*/*")]
        traces = [stream[0] for stream in traces if stream]
        for part, count, stations in (("past", 10_000, 3), ("new", 100, 5)):
            lines = ["path,event,label,origin,latitude,longitude"]
            for n in range(count):
                time, label = 1.5e9 + 9000.0 * n + 1e8 * (part == "new"), ("earthquake", "explosion")[n % 2]
                place = f"{46 + rng.random():.3f},{-122 + rng.random():.3f}"
                for station in rng.choice(20, stations, replace=False):
                    trace, path = traces[rng.integers(len(traces))], f"{part}/{n}/XX.S{station}..HHZ.mseed"
                    trace.id, trace.stats.starttime = f"XX.S{station}..HHZ", obspy.UTCDateTime(time - 10)
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    trace.write(str(folder / path))
                    lines.append(f"{path},{part}{n},{label},{format_time(time)},{place}")
            (folder / f"{part}.csv").write_text("\n".join(lines))
        with open(folder / "catalog.csv", "w") as file:
            print("time,latitude,longitude,depth,mag,id,type", file=file)
            for n, (north, east) in enumerate(rng.random((200_000, 2))):
                cells = f"{format_time(1e9 + 2000.0 * n)},{46 + north:.3f},{east - 122:.3f},3.0,1.2,id{n}"
                print(cells, "earthquake" if n % 10 else "explosion", sep=",", file=file)
        for history in ((), ("--history", "catalog.csv"), ("--history", "past.csv")):
            command = [
                sys.executable,
                "-m",
                "seisdisc",
                "classify",
                "new.csv",
                "-j1",
                "-o",
                "out.csv",
                *history,
            ]
            _, status, used = os.wait4(
                subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL).pid, 0
            )
            assert status == 0
            seconds = used.ru_utime + used.ru_stime
            print(
                f"{' '.join(history) or 'no history'}: {seconds:.1f} s of CPU, {used.ru_maxrss / 1000:.0f} MB"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (catalogs, socal, cascadia, cost, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.model)
