"""How easily a classifier tells simulated records from real ones: an AUC of 0.5 means that it cannot.

    python benchmarks/realism.py [DATA_FOLDER] [--figure realism.png]

Each real record gets simulated twins of its class, in noise of its own spectrum and strength, so
that only the signal can give them away. The yardstick is how easily the same classifier tells that
set from the other real sets, whose noise does differ.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import obspy
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt, spectrogram, welch
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from seisdisc.core.record import Record, Segment
from seisdisc.core.row import Row
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.table import read_table
from seisdisc.methods.dataset import load_dataset
from seisdisc.pipeline.options import Options
from seisdisc.processing.clip import clip_window
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.bands import band_power
from seisdisc.recipes.regional import REGIONAL_RECIPE, SLICES, phase_slices
from seisdisc.recipes.registry import make_recipe
from seisdisc.simulation.records import EVENT_KINDS, simulate_record

# Most sets give no distances: these are read from their S-P times.
DISTANCES_KM = {
    "socal": (10, 120),
    "france": (20, 200),
    "carolinas": (40, 300),
    "onsets": (2, 100),
    "cascadia": (10, 55),
}
REGIONAL_GROUPS = [
    ("earthquake", 200, 300),
    ("earthquake", 300, 900),
    ("explosion", 200, 600),
    ("explosion", 600, 2000),
]
RATE_HZ = 100.0
ONSET = 450
LENGTH = ONSET + 3000
LEAST_POWER_RATIO = 3.0  # of the 30 s after the onset to the noise before it
MOST_RECORDS = 200
TWINS = 4
EDGES_HZ = np.geomspace(0.8, 15, 8)
TRAITS = ("log amplitude", "log share in the first 2 s", "half-energy time (s)", "spectral roughness")
SNR_BAND = butter(3, (2, 15), "bandpass", fs=RATE_HZ, output="sos")
NO_MICROSEISM = butter(4, 0.7, "highpass", fs=RATE_HZ, output="sos")


@dataclass(frozen=True)
class Group:
    """One class of one set. ``real`` and ``simulated`` are records by traits by bands."""

    name: str
    kind: str
    events: np.ndarray
    real: np.ndarray
    simulated: np.ndarray


def without_microseism(cut: np.ndarray) -> np.ndarray:
    """Filter from the cut's first sample, so that the filter has settled in the part that is kept."""
    first = np.argmax(~np.isnan(cut))
    clean = np.full(len(cut), np.nan)
    clean[first:] = sosfilt(NO_MICROSEISM, cut[first:] - cut[first])
    return clean[LEAD_SAMPLES - ONSET :][:LENGTH]


def band_powers(samples: np.ndarray) -> tuple[float, float]:
    """Return the mean power before the onset, and after it."""
    power = sosfilt(SNR_BAND, samples) ** 2
    return power[100 : ONSET - 30].mean(), power[ONSET:].mean()


def traits(samples: np.ndarray) -> np.ndarray:
    """Return what a seismologist would compare, band by band."""
    frequency_hz, time_s, power = spectrogram(samples[ONSET - 128 :], RATE_HZ, "hann", 256, 224, 512)
    levelled = np.log10((power / power[frequency_hz < EDGES_HZ[-1]].sum(axis=0)).mean(axis=1))
    ripple = levelled - gaussian_filter1d(levelled, 8)
    bands = np.digitize(frequency_hz, EDGES_HZ) == np.arange(1, len(EDGES_HZ))[:, None]
    energy = np.cumsum(bands @ power, axis=1)
    share, level = energy / energy[:, -1:], np.log10(energy[:, -1] / bands.sum(axis=1)) / 2
    since_onset_s = time_s - time_s[0]
    return np.array(
        [
            level - level.mean(),
            np.log10(share[:, np.searchsorted(since_onset_s, 2)]),
            since_onset_s[(share < 0.5).sum(axis=1)],
            np.sqrt(bands @ ripple**2 / bands.sum(axis=1)),
        ]
    )


def twin(rng: np.random.Generator, real: np.ndarray, kind: str, limits_km: tuple[float, float]) -> np.ndarray:
    """Simulate a record with the real one's noise spectrum and signal-to-noise ratio."""
    signal = simulate_record(rng, kind, RATE_HZ, LENGTH / RATE_HZ, ONSET / RATE_HZ, limits_km).samples
    signal = sosfilt(NO_MICROSEISM, signal)
    frequency_hz, density = welch(real[: ONSET - 30], RATE_HZ, "blackman", 256, 192, detrend="linear")
    gain = np.sqrt(np.interp(np.fft.rfftfreq(LENGTH, 1 / RATE_HZ), frequency_hz, density) * RATE_HZ / 2)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(LENGTH)) * gain, LENGTH)
    before, after = band_powers(real)
    return signal * np.sqrt((after - before) / band_powers(signal)[1]) + noise


def load_groups(rng: np.random.Generator, data: Path, name: str) -> list[Group]:
    inventory = checked_inputs([data / name / "manifest.csv"], [])
    dataset = load_dataset(inventory, make_recipe(rate_hz=RATE_HZ), Options(jobs=1))
    cuts = np.array([without_microseism(cut) for cut in dataset.windows])
    before, after = np.array([band_powers(cut) for cut in cuts]).T
    # A record that starts late or ends early holds NaN, and fails this comparison too.
    clear = after > LEAST_POWER_RATIO * before
    groups = []
    for kind in EVENT_KINDS:
        chosen = np.flatnonzero(clear & [row.label == kind for row in dataset.rows])
        chosen = rng.permutation(chosen)[:MOST_RECORDS]
        if len(chosen):
            twins = [twin(rng, cut, kind, DISTANCES_KM[name]) for cut in cuts[chosen] for _ in range(TWINS)]
            real, simulated = (np.array([traits(one) for one in many]) for many in (cuts[chosen], twins))
            groups.append(Group(name, kind, dataset.events[chosen], real, simulated))
    return groups


def separation(group: Group, others: np.ndarray, other_events: np.ndarray) -> float:
    """Return the cross-validated AUC of telling a group's real records from others, split by event."""
    values = np.concatenate([group.real, others]).reshape(len(group.real) + len(others), -1)
    is_real = np.arange(len(values)) < len(group.real)
    events = np.concatenate([group.events, other_events])
    # Deal each side's events round the folds, so that every training fold holds both sides.
    folds = np.empty(len(values), int)
    for side in (is_real, ~is_real):
        folds[side] = np.unique(events[side], return_inverse=True)[1] % 3
    forest = RandomForestClassifier(150, min_samples_leaf=3, class_weight="balanced", random_state=0)
    scores = cross_val_predict(
        forest, values, is_real, groups=folds, cv=GroupKFold(3), method="predict_proba"
    )
    tested = np.unique(folds[is_real])
    return float(np.mean([roc_auc_score(is_real[folds == k], scores[folds == k, 1]) for k in tested]))


def draw(groups: list[Group], path: Path) -> None:
    """Plot each trait's median: real records solid with their quartiles shaded, simulated ones dashed."""
    figure = Figure(figsize=(10, 1.7 * len(DISTANCES_KM)), layout="constrained")
    axes = figure.subplots(len(DISTANCES_KM), len(TRAITS), sharex=True, sharey="col")
    centres_hz = np.sqrt(EDGES_HZ[1:] * EDGES_HZ[:-1])
    for group in groups:
        row = axes[list(DISTANCES_KM).index(group.name)]
        colour = "tab:blue" if group.kind == "earthquake" else "tab:red"
        low, middle, high = np.percentile(group.real, [25, 50, 75], axis=0)
        simulated = np.median(group.simulated, axis=0)
        row[0].set_ylabel(group.name)
        for index, panel in enumerate(row):
            panel.fill_between(centres_hz, low[index], high[index], color=colour, alpha=0.12, linewidth=0)
            panel.semilogx(centres_hz, middle[index], color=colour, label=f"real {group.kind}s")
            panel.semilogx(centres_hz, simulated[index], "--", color=colour, label=f"simulated {group.kind}s")
    for top, bottom, trait in zip(axes[0], axes[-1], TRAITS, strict=True):
        top.set_title(trait, fontsize=10)
        bottom.set_xticks([1, 3, 10], ["1", "3", "10 Hz"])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=80)


def regional_envelopes(rng: np.random.Generator, data: Path) -> tuple[list[Row], np.ndarray, np.ndarray]:
    """Return the rows of ``regional``, their log amplitudes against P by phase and band, and their twins'.

    A twin has the real record's class, distance and magnitude, and its signal-to-noise ratio in each band.
    """
    rows = [row for row in read_table(data / "regional/manifest.csv").rows if row.label in EVENT_KINDS]
    real, twins = [], []
    for row in rows:
        trace = obspy.read(row.path).select(component="Z").merge(fill_value="interpolate")[0]
        record = Record("", trace.stats.sampling_rate, (Segment(0, trace.data),))
        limits = {"distance_km": (row.distance_km,) * 2, "magnitudes": (row.magnitude or 4.5,) * 2}
        cuts = [clip_window(record, row.onset_s, REGIONAL_RECIPE).samples]
        cuts += [simulate_record(rng, row.label, 20, 256, 51.2, **limits).samples for _ in range(TWINS)]
        power = band_power(np.array(cuts), REGIONAL_RECIPE)
        slices, noise = phase_slices(power, np.full(len(cuts), row.distance_km)), power.noise[0]
        p = slices[:, :2].mean(axis=1, keepdims=True)
        slices[1:] = slices[1:] / p[1:] * np.maximum(p[0] - noise, 0.1 * noise) + noise + 0 * slices[0]
        levels = np.log10(slices / slices[:, :2].mean(axis=1, keepdims=True)) / 2
        real.append(levels[0])
        twins.extend(levels[1:])
    return rows, np.array(real), np.array(twins)


def compare_regional(rng: np.random.Generator, data: Path, path: Path | None) -> None:
    """Print how often real levels lie in the middle 80% of the simulated ones, and draw both."""
    rows, real, twins = regional_envelopes(rng, data)
    figure = Figure(figsize=(10, 1.7 * len(REGIONAL_GROUPS)), layout="constrained")
    axes = figure.subplots(len(REGIONAL_GROUPS), 3, sharex=True, sharey=True)
    print("\n| class | km | records | real levels in the simulated middle 80% | medians differ by (log10) |")
    print("| --- | --- | --- | --- | --- |")
    for panels, (kind, nearest_km, farthest_km) in zip(axes, REGIONAL_GROUPS, strict=True):
        own = np.array([row.label == kind and nearest_km <= row.distance_km < farthest_km for row in rows])
        measured, simulated = (
            np.nanpercentile(x, [10, 50, 90], axis=0) for x in (real[own], twins[own.repeat(TWINS)])
        )
        inside = ((real[own] >= simulated[0]) & (real[own] <= simulated[2]))[~np.isnan(real[own])].mean()
        apart = np.nanmean(np.abs(measured[1] - simulated[1]))
        print(f"| {kind} | {nearest_km}-{farthest_km} | {own.sum()} | {inside:.0%} | {apart:.2f} |")
        panels[0].set_ylabel(f"{kind}s\n{nearest_km}-{farthest_km} km")
        for panel, band in zip(panels, (1, 3, 5), strict=True):
            for (low, middle, high), colour in (
                (measured[..., band], "k"),
                (simulated[..., band], "tab:red"),
            ):
                panel.fill_between(range(len(low)), low, high, color=colour, alpha=0.12, linewidth=0)
                panel.plot(middle, color=colour)
            panel.set_xticks(np.cumsum([0, *SLICES.values()][:-1]), list(SLICES), fontsize=8, rotation=45)
            panel.set_title(f"{REGIONAL_RECIPE.bands_hz[band + 1]:g} Hz" * (panel in axes[0]), fontsize=10)
    figure.suptitle(
        "log10 amplitude against P: real (black) and simulated (red), median and middle 80%", fontsize=10
    )
    if path:
        figure.savefig(path.with_stem(f"{path.stem}_regional"), dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SEISDISC_DATA"))
    parser.add_argument("--figure", type=Path, help="draw the real and simulated traits to this file")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of real sets, or set SEISDISC_DATA")
    rng = np.random.default_rng(0)
    groups = [group for name in DISTANCES_KM for group in load_groups(rng, arguments.data, name)]
    print("| set | class | records | events | AUC against simulated | AUC against other real sets |")
    print("| --- | --- | --- | --- | --- | --- |")
    for group in groups:
        rest = [other for other in groups if other.kind == group.kind and other is not group]
        simulated = separation(group, group.simulated, np.repeat(group.events, TWINS))
        real = separation(
            group, np.concatenate([o.real for o in rest]), np.concatenate([o.events for o in rest])
        )
        counts = f"{len(group.real)} | {len(set(group.events))}"
        print(f"| `{group.name}` | {group.kind} | {counts} | {simulated:.2f} | {real:.2f} |")
    if arguments.figure:
        draw(groups, arguments.figure)
    compare_regional(rng, arguments.data, arguments.figure)


if __name__ == "__main__":
    main()
