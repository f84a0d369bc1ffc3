"""Data sets whose truth is known by construction."""

from dataclasses import replace

import numpy as np

from seisdisc.core.row import Row
from seisdisc.io.rows import result_of
from seisdisc.methods.dataset import Dataset
from seisdisc.pipeline.summary import Summary
from seisdisc.recipes.registry import make_recipe

TONES_HZ = {"earthquake": 9.0, "explosion": 2.0, "other": 4.5}
FIRST_ORIGIN = 1_577_836_800  # 2020-01-01


def with_rows(data, rows):
    return replace(data, outcomes=list(map(result_of, rows)))


def catalogue(earthquakes=12, explosions=12, others=0, stations=2, tone=1.0, recipe="paper"):
    """One event a day, in random order. Each has its own waveform, which all its stations record.

    A tone of the given strength marks the class; at 0 the labels are arbitrary.
    """
    rng = np.random.default_rng(0)
    recipe = make_recipe(recipe)
    labels = rng.permutation(["earthquake"] * earthquakes + ["explosion"] * explosions + ["other"] * others)
    time_s = np.arange(recipe.cut_samples) / recipe.rate_hz
    rows, windows = [], []
    for number, label in enumerate(labels.tolist()):
        tones_hz = TONES_HZ[label] * rng.uniform(0.85, 1.15, (60, 1))
        own = rng.normal(size=len(time_s)) + tone * np.sin(2 * np.pi * tones_hz * time_s).sum(axis=0) / 4
        for station in range(stations):
            origin = FIRST_ORIGIN + 86400.0 * number
            channel = f"XX.S{station}..HHZ"
            rows.append(Row(f"{number}/{station}.sac", channel, f"ev{number}", label, origin, status="ok"))
            windows.append(own + 0.05 * rng.normal(size=len(time_s)))
    blocks = np.repeat(np.arange(len(labels)), stations)
    return Dataset(
        list(map(result_of, rows)),
        np.float32(windows),
        blocks,
        recipe,
        [],
        0,
        Summary(len(rows), [], 0, 0, ""),
    )
