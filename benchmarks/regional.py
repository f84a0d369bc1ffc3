"""Every figure in docs/regional.md: ``python -m benchmarks.regional [--data FOLDER] [SECTION...]``.

The regional model learns from simulations alone, so every real region is left out of its training.
"""

from collections import Counter
from pathlib import Path

import click
import numpy as np
import obspy

import seisdisc
from scripts.real_sets import on_rows, read_manifest
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER, UNCERTAIN
from seisdisc.recipes.discriminants import DESCRIPTIONS

PLACE = ("distance_km", "latitude", "longitude")
TIMES = ("origin", "s_onset")
PICKS = ("onset", "onset_kind")
LOCAL_SETS = ("france", "carolinas", "cascadia", "network", "norcal")


def near(rows):
    return [row for row in rows if float(row["distance_km"]) <= 600]


def tally(pairs):
    """Count (label, predicted) pairs: for each class, right / uncertain / wrong."""
    counts = Counter(pairs)
    cells = []
    for label, wrong in ((EXPLOSION, EARTHQUAKE), (EARTHQUAKE, EXPLOSION)):
        tallies = [counts[label, predicted] for predicted in (label, UNCERTAIN, wrong)]
        cells.append(" / ".join(map(str, tallies)) if any(tallies) else "")
    neither = [predicted != UNCERTAIN for label, predicted in pairs if label == OTHER]
    return [*cells, f"{sum(neither)} of {len(neither)}" if neither else ""]


def model(data):
    regional, distant = read_manifest(data, "regional"), read_manifest(data, "distant")
    cases = {
        "`regional`": (regional, ()),
        "`regional` within 600 km": (near(regional), ()),
        "`regional`, automatic onsets": (regional, (*PICKS, "s_onset")),
        "`regional`, no distances": (regional, PLACE),
        "`regional` within 600 km, no distances": (near(regional), PLACE),
        "`regional`, no distances, origins or S picks": (regional, PLACE + TIMES),
        "`regional`, the files alone": (regional, PLACE + TIMES + PICKS),
        "Kambarata in `network`": (
            [r for r in read_manifest(data, "network") if r["label"] == EXPLOSION],
            (),
        ),
        "`nuclear`, which gives no distances": (read_manifest(data, "nuclear"), ()),
        "`distant`": (distant, ()),
        "`distant`, no distances or origins": (distant, PLACE + TIMES),
    }
    yield ["events", "explosions", "earthquakes", "others labelled"]
    for name, (rows, without) in cases.items():
        yield [
            name,
            *tally([(v.label, v.predicted) for v in on_rows(seisdisc.classify, rows, without).events]),
        ]


def left_out_threshold(values, labels):
    """Label each event by the threshold, and its direction, that do best on the other regions' events."""
    pairs = []
    for event, value in values.items():
        others = [other for other in values if other.split("_")[0] != event.split("_")[0]]
        known, is_explosion = np.array([(values[other], labels[other] == EXPLOSION) for other in others]).T
        steps = np.unique(known)
        rules = [(sign, threshold) for sign in (1, -1) for threshold in (steps[1:] + steps[:-1]) / 2]
        scores = [
            sum(((sign * known > sign * threshold) == kind)[is_explosion == kind].mean() for kind in (0, 1))
            for sign, threshold in rules
        ]
        sign, threshold = rules[np.argmax(scores)]
        pairs.append((labels[event], EXPLOSION if sign * value > sign * threshold else EARTHQUAKE))
    return pairs


def baselines(data):
    """Thresholds on the stations' median. They label every event, since they have no probability."""
    rows = [row for row in read_manifest(data, "regional") if row["label"] != OTHER]
    labels = {row["event"]: row["label"] for row in rows}
    yield ["baseline", "explosions", "earthquakes", "within 600 km: explosions", "earthquakes"]
    records = on_rows(seisdisc.features, rows, recipe="discriminants").records
    measures = {
        "P/S ratio": lambda row: row.ps_ratio or np.nan,
        "distance": lambda row: row.distance_km,
        "sampling rate": lambda row: obspy.read(row.path, headonly=True)[0].stats.sampling_rate,
    }
    for name, measure in measures.items():
        cells = []
        for chosen in (records, [row for row in records if row.distance_km <= 600]):
            events = {row.event for row in chosen}
            values = {
                event: np.nanmedian([measure(row) for row in chosen if row.event == event])
                for event in events
            }
            cells += tally(left_out_threshold(values, labels))[:2]
        yield [name, *cells]


def ranges(data):
    """The middle 80% of each class's clear records, for recipes/discriminants.py. Each set counts alike."""
    yield ["distances", "value", "earthquakes", "explosions"]
    for title, names in (("local", LOCAL_SETS), ("regional", ("regional",))):
        sets = []
        for name in names:
            rows = [row for row in read_manifest(data, name) if row.get("may_train", "yes") == "yes"]
            records = on_rows(seisdisc.features, rows, recipe="discriminants").records
            sets.append([row for row in records if (row.snr or 0) >= 3])
        for value in DESCRIPTIONS:
            yield [title, f"`{value}`", *(middle(sets, value, label) for label in (EARTHQUAKE, EXPLOSION))]


def middle(sets, value, label):
    cells = ([getattr(row, value) for row in rows if row.label == label] for rows in sets)
    measured = ([cell for cell in column if cell is not None] for column in cells)
    known = [values for values in measured if len(values) >= 10]
    if not known:
        return ""
    weights = np.concatenate([np.full(len(values), 1 / len(values)) for values in known])
    low, high = np.quantile(np.concatenate(known), [0.1, 0.9], weights=weights, method="inverted_cdf")
    return f"{low:.2f} to {high:.2f} ({len(weights)} records)"


SECTIONS = {"model": model, "baselines": baselines, "ranges": ranges}


@click.command()
@click.option("--data", envvar="SEISDISC_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(data, sections):
    for name in sections or SECTIONS:
        header, *rows = SECTIONS[name](data)
        for row in (header, ["---"] * len(header), *rows):
            click.echo(f"| {' | '.join(row)} |")
        click.echo()


if __name__ == "__main__":
    main()
