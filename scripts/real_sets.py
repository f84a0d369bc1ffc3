"""The real sets, as the default model and the accuracy benchmark use them."""

import csv
import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import obspy

from seisdisc.core.record import great_circle_km
from seisdisc.core.travel_times import p_travel_s
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods.augmentation import from_steps_spectrum, simulated_noise, steps_spectrum
from seisdisc.methods.dataset import Dataset, load_dataset
from seisdisc.methods.examples import DISTANT, LANDSLIDE, Original, real_originals
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.pipeline.options import Options
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.processing.resample import resample
from seisdisc.recipes.quality import LOW_SNR
from seisdisc.recipes.registry import make_recipe
from seisdisc.simulation.sources import draw_ripple
from seisdisc.simulation.synthesis import log_uniform

LEARNED_SETS = ("france", "carolinas", "cascadia", "onsets", "norcal", "network", "distant")
NOISE_ONSET_S = 10.3
"""A cut from here spans the 51 s in a ``cascadia`` file that end as its event begins."""
LANDSLIDE_ONSETS_S = (62, 70, 78, 86, 100)
"""A landslide has no true onset, and its window is neither class wherever it starts."""
RIPPLED = {"cascadia": 400, "onsets": 200, "norcal": 200, "ridgecrest_m64": 200}
RIPPLED_SNR = 12
CLEAR_LANDSLIDE_SNR = 2.5


@dataclass(frozen=True)
class Part:
    """The ``originals`` have a share of the training under ``name``, and come from the set ``source``.

    Each is made from the record of ``dataset`` with the same index.
    """

    name: str
    source: str
    dataset: Dataset
    originals: list[Original]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as table:
        return list(csv.DictReader(table))


def read_manifest(data: Path, name: str) -> list[dict[str, str]]:
    rows = read_table(data / name / "manifest.csv")
    return [row | {"path": str((data / name / row["path"]).absolute())} for row in rows]


def on_rows(command: Callable, rows: list[dict], without: Sequence[str] = (), **options):
    """Run a function on a manifest of these rows, less some columns."""
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder) / "manifest.csv"
        with manifest.open("w", newline="", encoding="utf-8") as table:
            columns = [name for name in rows[0] if name not in without]
            writer = csv.DictWriter(table, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        return command(manifest, jobs=1, **options)


def load_manifest(manifest: Path, model=None, **options) -> Dataset:
    recipe = model.recipe if model else make_recipe()
    return load_dataset(checked_inputs([manifest]), recipe, Options(**options), model)


def load_set(data: Path, name: str, **options) -> Dataset:
    return on_rows(load_manifest, read_manifest(data, name), **options)


def aftershock_rows(data: Path, name: str) -> list[dict]:
    """Return a manifest for the reviewed events of a continuous set, with predicted onsets."""
    folder, rows = (data / "continuous" / name).absolute(), []
    for station in read_table(folder / "stations.csv"):
        path = folder / f"{station['station']}.mseed"
        start = obspy.read(path, headonly=True)[0].stats.starttime.timestamp
        for event in read_table(folder.with_suffix(".events.csv")):
            places = (float(place[name]) for place in (station, event) for name in ("latitude", "longitude"))
            km = great_circle_km(*places)
            origin_s = datetime.fromisoformat(event["time"]).timestamp() - start
            onset_s = origin_s + p_travel_s(km, float(event["depth_km"]))
            facts = {"onset": round(onset_s, 2), "distance_km": round(km, 1), "magnitude": event["magnitude"]}
            rows.append({"path": path, "event": event["time"], "label": event["label"], **facts})
    return rows


def is_held_out(event: str) -> bool:
    """Whether the noise before this ``cascadia`` event is kept from all training: a third is."""
    return zlib.crc32(event.encode()) % 3 == 0


def training_noise(rng: np.random.Generator, data: Path) -> np.ndarray:
    """Return windows of real noise, and a third as many of simulated noise."""
    early = load_set(data, "cascadia", onset=NOISE_ONSET_S)
    # The last seconds can hold the P wave at the nearest stations, so they mirror those before them.
    windows = np.pad(early.windows[:, :-400], ((0, 0), (0, 400)), "reflect", reflect_type="odd")
    wanted = np.array([not is_held_out(event) for event in early.events])
    real = windows[wanted & ~np.isnan(windows).any(axis=1)]
    return np.concatenate([real, simulated_noise(rng, early.recipe, len(real) // 3)], dtype=np.float32)


def load_parts(rng: np.random.Generator, data: Path) -> list[Part]:
    """All that the default model may learn from."""
    manifests = {name: read_manifest(data, name) for name in LEARNED_SETS}
    manifests["ridgecrest_m64"] = aftershock_rows(data, "ridgecrest_m64")
    parts = []
    for name, rows in manifests.items():
        dataset = on_rows(load_manifest, [row for row in rows if row.get("may_train", "yes") == "yes"])
        snr = np.array([row.snr or 0 for row in dataset.rows])
        # A third of ``cascadia`` shows no signal, and many aftershocks drown in the coda of the one before.
        is_clear = (snr >= LOW_SNR) | (name not in ("cascadia", "ridgecrest_m64"))
        kept = is_clear & [not row.reason for row in dataset.rows]
        parts.append(_part(name, name, dataset.take(kept)))
        if name in RIPPLED:
            earthquakes = kept & (dataset.classes == EARTHQUAKE_CLASS) & (snr > RIPPLED_SNR)
            parts.append(
                _rippled(rng, name, dataset.take(rng.choice(np.flatnonzero(earthquakes), RIPPLED[name])))
            )
    for onset in ("auto", *LANDSLIDE_ONSETS_S):
        slides = load_set(data, "landslides", onset=onset)
        parts.append(_part("slides" if onset == "auto" else "later", "landslides", slides))
    return parts


def _part(name: str, source: str, dataset: Dataset) -> Part:
    # A teleseism reaches this model only when its distance is not known.
    changes = {"distant": {"number": DISTANT, "distance_km": np.nan}, "landslides": {"number": LANDSLIDE}}
    originals = [
        original._replace(
            magnitude=row.magnitude or 0.0, is_velocity=row.channel[-2] == "H", **changes.get(source, {})
        )
        for original, row in zip(real_originals(dataset), dataset.rows, strict=True)
    ]
    if source == "landslides":  # Where nothing stands out, a window may hold noise as well as the slide.
        is_clear = ((row.snr or 0) >= CLEAR_LANDSLIDE_SNR for row in dataset.rows)
        originals = [
            o if clear else o._replace(number=OTHER_CLASS)
            for o, clear in zip(originals, is_clear, strict=True)
        ]
    return Part(name, source, dataset, originals)


def stretched(rng: np.random.Generator, original: Original) -> Original:
    """Return the record a little slower or faster, as from another distance and with other delays."""
    factor, places = log_uniform(rng, 0.9, 1.3), np.arange(original.window.shape[1])
    twice = resample(original.window, 1, 2)  # so that straight lines between the samples lose little
    wanted = 2 * (LEAD_SAMPLES + (places - LEAD_SAMPLES) / factor)
    window = np.array([np.interp(wanted, np.arange(len(row)), row, np.nan, np.nan) for row in twice])
    return original._replace(
        window=window, distance_km=factor * original.distance_km, s_lag_s=factor * original.s_lag_s
    )


def _rippled(rng: np.random.Generator, source: str, dataset: Dataset) -> Part:
    """Real earthquakes' records as if their sources had gone off in a blast's train of delays.

    Real earthquakes far outnumber real blasts. These keep "real path and site" from meaning "earthquake".
    """
    originals = [
        original._replace(
            window=_ripple_fired(rng, original.window, dataset.recipe.rate_hz), number=EXPLOSION_CLASS
        )
        for original in _part(source, source, dataset).originals
    ]
    return Part("rippled", source, dataset, originals)


def _ripple_fired(rng: np.random.Generator, window: np.ndarray, rate_hz: float) -> np.ndarray:
    """The noise before the onset stays as it was, as it would before a real blast."""
    times_s, sizes = draw_ripple(rng)
    length, plain = window.shape[1], steps_spectrum(window)
    train = np.bincount(np.round(np.array(times_s) * rate_hz * 2).astype(int), sizes)
    fired = plain * np.fft.rfft(train, 2 * length)[: plain.shape[1]]
    before, after = np.fft.irfft([plain, fired * np.linalg.norm(plain) / np.linalg.norm(fired)], length)
    share = np.clip((np.arange(length) - LEAD_SAMPLES + 60) / 40, 0, 1)
    return from_steps_spectrum(np.fft.rfft(before + share * (after - before)), window).astype(np.float32)
