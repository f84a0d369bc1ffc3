"""The real sets, as the default model and the accuracy benchmark use them."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seisdisc.core.labels import EXPLOSION
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods.augmentation import from_steps_spectrum, steps_spectrum
from seisdisc.methods.dataset import Dataset, load_dataset
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS
from seisdisc.pipeline.options import Options
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.quality import LOW_SNR
from seisdisc.recipes.registry import make_recipe
from seisdisc.simulation.sources import draw_ripple

LEARNED_SETS = ("france", "carolinas", "cascadia", "onsets", "norcal", "network", "distant")
NOISE_ONSET_S = 10.3
"""A cut from here spans the 51 s in a ``cascadia`` file that end as its event begins."""
LANDSLIDE_ONSETS_S = (62, 70, 78, 86, 100)
"""A landslide has no true onset, and its window is neither class wherever it starts."""
RIPPLED = {"cascadia": 400, "onsets": 200, "norcal": 200}
RIPPLED_SNR = 12


@dataclass(frozen=True)
class Pool:
    """``sets`` names each record's set. ``origins`` differs where it was made from a record of another."""

    dataset: Dataset
    sets: np.ndarray
    origins: np.ndarray


def load_set(data: Path, name: str, **options) -> Dataset:
    return load_dataset(checked_inputs([data / name / "manifest.csv"]), make_recipe(), Options(**options))


def is_held_out(event: str) -> bool:
    """Whether the noise before this ``cascadia`` event is kept from all training: a third is."""
    return zlib.crc32(event.encode()) % 3 == 0


def real_noise(data: Path, held_out: bool) -> np.ndarray:
    early = load_set(data, "cascadia", onset=NOISE_ONSET_S)
    # The last seconds can hold the P wave at the nearest stations, so they mirror those before them.
    windows = np.pad(early.windows[:, :-400], ((0, 0), (0, 400)), "reflect", reflect_type="odd")
    wanted = np.array([is_held_out(event) == held_out for event in early.events])
    return windows[wanted & ~np.isnan(windows).any(axis=1)]


def join_sets(parts: list[Dataset], names: list[str]) -> Dataset:
    """Parts of one name share their blocks."""
    blocks = [f"{name} {block}" for name, part in zip(names, parts, strict=True) for block in part.blocks]
    return replace(
        parts[0],
        outcomes=[outcome for part in parts for outcome in part.outcomes],
        windows=np.concatenate([part.windows for part in parts]),
        horizontals=[own for part in parts for own in part.horizontals],
        blocks=np.unique(blocks, return_inverse=True)[1],
        skipped=[],
    )


def load_pool(rng: np.random.Generator, data: Path) -> Pool:
    """All that the default model may learn from. A third of ``cascadia`` shows no signal, and is left out."""
    sets = {}
    for name in LEARNED_SETS:
        dataset = load_set(data, name)
        allowed = [row.extra.get("may_train", "yes") == "yes" and not row.reason for row in dataset.rows]
        sets[name] = dataset.take(allowed & ((_snr(dataset) >= LOW_SNR) | (name != "cascadia")))
    # A teleseism reaches this model only when its distance is not known.
    sets["distant"] = _changed(sets["distant"], distance_km=None, origin=None)
    parts = [(name, name, dataset) for name, dataset in sets.items()]
    parts += [("rippled", name, _rippled(rng, sets[name], count)) for name, count in RIPPLED.items()]
    for onset in ("auto", *LANDSLIDE_ONSETS_S):
        slides = load_set(data, "landslides", onset=onset)
        parts.append(
            ("slides" if onset == "auto" else "later", "landslides", replace(slides, blocks=slides.events))
        )
    names, origins, datasets = zip(*parts, strict=True)
    sizes = [len(dataset.rows) for dataset in datasets]
    return Pool(join_sets(datasets, origins), np.repeat(names, sizes), np.repeat(origins, sizes))


def _snr(dataset: Dataset) -> np.ndarray:
    return np.array([row.snr or 0 for row in dataset.rows])


def _changed(dataset: Dataset, **cells) -> Dataset:
    return replace(
        dataset, outcomes=[replace(own, row=replace(own.row, **cells)) for own in dataset.outcomes]
    )


def _rippled(rng: np.random.Generator, dataset: Dataset, count: int) -> Dataset:
    """Real earthquakes' records as if their sources had gone off in a blast's train of delays.

    Real earthquakes far outnumber real blasts. These keep "real path and site" from meaning "earthquake".
    """
    clear = np.flatnonzero((dataset.classes == EARTHQUAKE_CLASS) & (_snr(dataset) > RIPPLED_SNR))
    drawn = dataset.take(rng.choice(clear, count))
    fired = [_ripple_fired(rng, drawn.components(record), dataset.recipe.rate_hz) for record in range(count)]
    windows, horizontals = np.stack([own[0] for own in fired]), [own[1:] for own in fired]
    return replace(_changed(drawn, label=EXPLOSION), windows=windows, horizontals=horizontals)


def _ripple_fired(rng: np.random.Generator, window: np.ndarray, rate_hz: float) -> np.ndarray:
    """The noise before the onset stays as it was, as it would before a real blast."""
    times_s, sizes = draw_ripple(rng)
    length, plain = window.shape[1], steps_spectrum(window)
    train = np.bincount(np.round(np.array(times_s) * rate_hz * 2).astype(int), sizes)
    fired = plain * np.fft.rfft(train, 2 * length)[: plain.shape[1]]
    before, after = np.fft.irfft([plain, fired * np.linalg.norm(plain) / np.linalg.norm(fired)], length)
    share = np.clip((np.arange(length) - LEAD_SAMPLES + 60) / 40, 0, 1)
    return from_steps_spectrum(np.fft.rfft(before + share * (after - before)), window).astype(np.float32)
