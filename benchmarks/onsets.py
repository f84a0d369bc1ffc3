"""Score the automatic picker beside ObsPy's recipes: python -m benchmarks.onsets [DATA]"""

import argparse
import os
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from obspy.signal.filter import bandpass
from obspy.signal.trigger import aic_simple, pk_baer, recursive_sta_lta
from scipy.signal import resample_poly

from scripts.real_sets import is_held_out
from seisdisc.association.stations import load_stations
from seisdisc.core.event import Pick
from seisdisc.core.reasons import Flag
from seisdisc.core.record import Record, Segment
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.inputs import find_inputs
from seisdisc.io.rows import given_record
from seisdisc.picking.automatic import Search
from seisdisc.picking.choice import find_picks

NOISE_S = 45
NORCAL_CROPS = 4
WINDOW_S = 40.96


def read_set(folder):
    """Return each record with its row, whose event is the manifest's."""
    rows = find_inputs([folder / "manifest.csv"]).rows
    loaded = ((row, station.record) for row in rows for station in load_stations([row], {}))
    return [(row, record) for row, record in loaded if isinstance(record, Record)]


def changed(record, change):
    """Return a record whose three components are ``change(samples)``, with gaps filled by the mean."""
    samples = record.between(0, record.length)
    segments = (Segment(0, change(np.nan_to_num(samples - np.nanmean(samples)))),)
    return replace(
        record, segments=segments, horizontals=tuple(changed(each, change) for each in record.horizontals)
    )


def in_added_noise(rng, row, record, ratio=3):
    """Add noise with the spectrum of the record's own, until P's first 2 s have ``ratio`` times its RMS."""
    onset = round(row.onset_s * record.rate_hz)
    filtered = bandpass(changed(record, np.copy).segments[0].samples, 2, 20, record.rate_hz, corners=2)
    gain = np.sqrt(
        max((filtered[onset : onset + 200].std() / filtered[500 : onset - 100].std() / ratio) ** 2 - 1, 0)
    )
    first, stop = rng.integers(onset - 500), record.length - rng.integers(2000)

    def change(samples):
        noise, taper = samples[100 : onset - 100], np.hanning(onset - 200)
        spectrum = np.abs(np.fft.rfft((noise - noise.mean()) * taper, len(samples))) / np.linalg.norm(taper)
        added = np.fft.irfft(spectrum * np.fft.rfft(rng.normal(size=len(samples))), len(samples))
        return (samples + gain * added)[first:stop]

    return replace(row, onset_s=row.onset_s - first / record.rate_hz), changed(record, change)


def read_cases(data):
    """Return the rows and records of each set. A row has its reference onset, unless that was predicted."""
    rng = np.random.default_rng(0)
    cases = {name: read_set(data / name) for name in ("onsets", "stead", "network", "carolinas")}
    cases["norcal"] = [in_added_noise(rng, *pair) for pair in read_set(data / "norcal") * NORCAL_CROPS]
    cases["carolinas"] = [
        (replace(row, onset_s=each.header_onset_s), each) for row, each in cases["carolinas"]
    ]
    cases["network"] = [
        (replace(row, onset_s=None) if is_predicted(row) else row, each) for row, each in cases["network"]
    ]
    return cases


def is_predicted(row):
    return OnsetSource.PREDICTED in (row.onset_source, row.extra.get("onset_kind"))


def our_picks(cases, alone=False, shift_s=None):
    """Pick with no origin or distance, or check the reference onset after a shift."""
    searches = [
        Search(replace(record, header_onset_s=None), event="" if alone else row.event)
        for row, record in cases
    ]
    givens = [
        given_record(Row("", onset_s=None if shift_s is None else row.onset_s + shift_s)) for row, _ in cases
    ]
    return [
        pick if isinstance(pick, Pick) else None for pick in find_picks(searches, givens, "best", WINDOW_S)
    ]


def picks_after_origins(cases):
    searches = [Search(record, row.origin - record.start, event=row.event) for row, record in cases]
    return find_picks(searches, [given_record(Row(""))] * len(cases), "auto", WINDOW_S)


def ours(cases, alone=False):
    return [pick and pick.onset_s for pick in our_picks(cases, alone)]


def obspy_recipe(name, low_hz, threshold):
    def picker(record):
        segment, rate_hz = max(record.segments, key=lambda segment: len(segment.samples)), record.rate_hz
        second = round(rate_hz)
        if len(segment.samples) < 5 * second:
            return None
        samples = bandpass(
            segment.samples - float(segment.samples[0]), low_hz, 0.4 * rate_hz, rate_hz, corners=2
        )
        # The averages settle on a mirror image of the start, so that an early P is not lost to them.
        lead = 10 * second
        samples = np.concatenate([np.pad(samples[: 3 * second // 2], (lead, 0), "reflect")[:lead], samples])
        if name == "pk_baer":
            index, _ = pk_baer(samples, rate_hz, second // 5, 3 * second // 5, threshold, 12, second, second)
        else:
            index = (
                int(np.argmax(recursive_sta_lta(samples, second // 4, lead // 2)[lead:] > threshold)) + lead
            )
        if index <= lead:
            return None
        if name == "STA/LTA + AIC":
            index += (
                int(aic_simple(samples[index - second : index + second // 2])[2:-2].argmin()) + 2 - second
            )
        return (segment.first + index - lead) / rate_hz

    return lambda cases: [picker(record) for _, record in cases]


def errors_s(picker, cases):
    pairs = zip(picker(cases), cases, strict=True)
    return np.array(
        [(found_s or np.inf) - row.onset_s for found_s, (row, _) in pairs if row.onset_s is not None]
    )


def tuned(name, cases):
    """Return the recipe with the filter and threshold that do best on these very cases."""
    thresholds = (7, 10, 15, 25) if name == "pk_baer" else (3, 4, 5, 6, 8)
    pickers = [obspy_recipe(name, *setting) for setting in product((1, 2, 4), thresholds)]
    return max(pickers, key=lambda picker: np.mean(np.abs(errors_s(picker, cases)) <= 0.5))


def print_row(title, shares):
    print(f"| {title} | " + " | ".join(f"{share:.3f}" for share in shares) + " |")


def print_p_table(cases, cascadia):
    names = ["STA/LTA", "STA/LTA + AIC", "pk_baer"]
    tuning = cases["onsets"] + cases["network"] + cases["norcal"][: len(cases["norcal"]) // NORCAL_CROPS]
    pickers = [ours, partial(ours, alone=True), *(tuned(name, tuning) for name in names)]
    print(
        f"| share of records | seisdisc | each station alone | {' | '.join(names)} |\n" + "| --- " * 6 + "|"
    )
    for name in cases:
        errors = [errors_s(picker, cases[name]) for picker in pickers]
        for limit_s in (0.1, 0.5):
            print_row(
                f"`{name}` ({len(errors[0])}), within {limit_s} s",
                [np.mean(np.abs(each) <= limit_s) for each in errors],
            )
        print_row(f"`{name}`, no onset", [np.mean(np.isinf(each)) for each in errors])
    noise = [(row, record.until(NOISE_S)) for row, record in cascadia if is_held_out(row.event)]
    print_row(
        f"noise given an onset ({len(noise)})",
        [np.mean([each is not None for each in picker(noise)]) for picker in pickers],
    )


def print_checks(name, cases):
    """Print how good the uncertainties and the S picks are, and how often a wrong onset is flagged."""
    cases = [(row, record) for row, record in cases if row.onset_s is not None]
    pairs = [(pick, row, record) for pick, (row, record) in zip(our_picks(cases), cases, strict=True) if pick]
    ratios = np.array([abs(pick.onset_s - row.onset_s) / pick.uncertainty_s for pick, row, _ in pairs])
    print(f"{name}: within 1, 3 uncertainties: {np.mean(ratios <= 1):.2f}, {np.mean(ratios <= 3):.2f}")
    errors = [
        (pick.s_onset_s or np.inf) - row.s_onset_s
        for pick, row, each in pairs
        if row.s_onset_s and each.horizontals
    ]
    if errors:
        given = np.abs(errors)[np.isfinite(errors)]
        print(f"  S on {len(given) / len(errors):.2f}; within 0.5 s: {np.mean(given <= 0.5):.2f}")
    for shift_s in (0, -3, 3):
        flagged = np.mean([Flag.ONSET_MISMATCH in pick.flags for pick in our_picks(cases, shift_s=shift_s)])
        print(f"  reference moved by {shift_s} s: {flagged:.2f} flagged")


def unmoved(cases, rate_hz):
    """Return the share of 100 Hz records that give the same answer at another rate."""
    resampled = [
        (
            row,
            replace(
                changed(record, lambda samples: resample_poly(samples, rate_hz, 100, padtype="line")),
                rate_hz=rate_hz,
            ),
        )
        for row, record in cases
    ]
    return np.mean(
        [
            abs((new or -1) - (old or -1)) <= 0.05
            for new, old in zip(ours(resampled), ours(cases), strict=True)
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SEISDISC_DATA"))
    data = parser.parse_args().data or parser.error("name the data folder, or set SEISDISC_DATA")
    cases, cascadia = read_cases(data), read_set(data / "cascadia")
    print_p_table(cases, cascadia)
    for name in cases:
        print_checks(name, cases[name])
    for rate_hz in (40, 50, 200):
        print(f"onsets at {rate_hz} Hz: {unmoved(cases['onsets'], rate_hz):.2f} unmoved to 0.05 s")
    picks = picks_after_origins(cascadia)
    print(f"cascadia with origins: {np.mean([isinstance(pick, Pick) for pick in picks]):.2f} picked")


if __name__ == "__main__":
    main()
