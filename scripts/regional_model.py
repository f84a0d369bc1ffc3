"""Rebuild the regional part of the default model: ``python -m scripts.regional_model``.

It learns from simulations alone. Too few real tests are free to train on, so all are kept for measuring.
"""

from dataclasses import replace

import numpy as np

from seisdisc.core.travel_times import p_travel_s
from seisdisc.methods.calibration import fit_calibration
from seisdisc.methods.ensemble import Schedule, gradient_descent, initial_weights
from seisdisc.methods.learners import one_thread
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Model, Network
from seisdisc.models.scaling import fit_scaling
from seisdisc.models.storage import load_model, model_path, save_model
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.recipes.regional import REGIONAL_RECIPE, measure_regional
from seisdisc.simulation.noise import band_rms, simulate_noise
from seisdisc.simulation.records import simulate_record
from seisdisc.simulation.synthesis import log_uniform

SEED = 0
MEMBERS = 5
SCHEDULE = Schedule(steps=3000, batch=128, learning_rate=5e-3)
TRAINING_EVENTS, CALIBRATING_EVENTS, COPIES = 12_000, 1500, 3
SHARES = {EARTHQUAKE_CLASS: 0.46, EXPLOSION_CLASS: 0.46, OTHER_CLASS: 0.08}
TRUST_IN_SIMULATIONS = 0.8
"""The log odds that hold on simulations are shrunk by this factor, since real paths hold surprises."""
UNFAMILIAR_SHARE = 0.01
RATE_HZ, LENGTH = REGIONAL_RECIPE.rate_hz, REGIONAL_RECIPE.cut_samples
MARGIN = 100  # samples by which an onset may be wrong

CARD = {
    "trained_on": "simulations alone",
    "tested_on": "only 6 real explosions at 3 sites (3 North Korean and 2 Novaya Zemlya nuclear tests, and "
    "1 dam blast) and 14 earthquakes. These and the small shots of carolinas guided the design",
    "holds_for": "single shots of magnitude 4 or more against crustal earthquakes, at 200 to 2,000 km, "
    "where Sn or Lg is seen",
    "fails_on": "collapses, which may get either label; one station alone, whose path may weaken S. "
    "Quarry blasts, deep earthquakes and earthquakes beyond 850 km are untested",
    "seed": SEED,
}


def draw_motion(rng: np.random.Generator, number: int, distance_km: float) -> np.ndarray:
    """Draw three components in which the vertical P has unit size."""
    kind, limits_km = "explosion" if number == EXPLOSION_CLASS else "earthquake", (distance_km, distance_km)
    # A stable crust carries even small shots for hundreds of km, and below 8 Hz these look like earthquakes.
    magnitudes = (3.5, 6.8) if rng.random() < 0.3 + distance_km / 1500 else (1.0, 4.0)
    if number == OTHER_CLASS:  # something near the station, at the time when the event is due
        kind = rng.choice(["emergent", "glitch"])
    duration_s, onset = (LENGTH + 2 * MARGIN) / RATE_HZ, LEAD_SAMPLES + MARGIN
    record = simulate_record(
        rng, kind, RATE_HZ, duration_s, onset / RATE_HZ, limits_km, horizontals=True, magnitudes=magnitudes
    )
    p = record.samples[onset:][: round(0.6 * p_travel_s(distance_km) * RATE_HZ)]
    size = band_rms(np.pad(p, 2 * MARGIN), RATE_HZ) + 1e-3 * record.samples.std()
    return np.vstack([record.samples, record.horizontals]) / size


def draw_window(
    rng: np.random.Generator, motion: np.ndarray, noise: np.ndarray, distance_km: float
) -> np.ndarray:
    """Record the motion with the faults of real data: a wrong onset, any response, clipping, an early end."""
    travel = p_travel_s(distance_km) * RATE_HZ
    late_s = np.clip(rng.normal(-0.3, 1.5), -4.5, 3) if rng.random() < 0.6 else 0
    window = motion[:, MARGIN + round(late_s * RATE_HZ) :][:, :LENGTH] * log_uniform(rng, 1.5, 500) + noise
    response = np.maximum(np.fft.rfftfreq(LENGTH, 1 / RATE_HZ), 0.5) ** rng.normal(-0.1, 0.8)
    window = np.fft.irfft(np.fft.rfft(window) * response)
    if rng.random() < 0.06:
        limit = np.abs(window).max() * log_uniform(rng, 0.1, 0.8)
        window = window.clip(-limit, limit)
    if rng.random() < 0.04:  # some old digitisers lower their gain after a strong P
        window[:, LEAD_SAMPLES + round(rng.uniform(0.3, 0.75) * travel) :] *= log_uniform(rng, 0.05, 0.4)
    if rng.random() < 0.25:
        window[:, LEAD_SAMPLES + round(rng.uniform(0.9, 1.3) * travel) :] = np.nan
    if rng.random() < 0.15:
        window[:, : rng.integers(LEAD_SAMPLES - 500, LEAD_SAMPLES - 60)] = np.nan
    window[rng.choice([1, 2, 3], p=[0.35, 0.05, 0.6]) :] = np.nan
    return window / np.nanmax(np.abs(window))


def draw_examples(rng: np.random.Generator, events: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the features, the classes and which records lack S, for ``COPIES`` records of each event."""
    noises = [simulate_noise(rng, LENGTH, RATE_HZ, horizontals=True) for _ in range(300)]
    classes, measured = rng.choice(list(SHARES), events, p=list(SHARES.values())), []
    for batch in np.array_split(classes, events // 50):
        windows, distances_km = [], []
        for number in batch:
            distance_km = log_uniform(rng, 0.85 * REGIONAL_KM[0], REGIONAL_KM[1])
            motion = draw_motion(rng, number, distance_km)
            for _ in range(COPIES):
                windows.append(draw_window(rng, motion, noises[rng.integers(len(noises))], distance_km))
                distances_km.append(distance_km * rng.lognormal(0, 0.04))
        measures = measure_regional(np.array(windows), np.array(distances_km))
        measured.append((measures.features, measures.lacks_s))
    features, lacks_s = (np.concatenate(column) for column in zip(*measured, strict=True))
    return features, np.repeat(classes, COPIES), lacks_s


def build_regional() -> Model:
    """Train on one set of simulations, and calibrate on another."""
    rng = np.random.default_rng([SEED, 5])
    features, classes, _ = draw_examples(rng, TRAINING_EVENTS)
    unseen, unseen_classes, lacks_s = draw_examples(rng, CALIBRATING_EVENTS)
    scaling = fit_scaling(features)
    start = initial_weights(rng, MEMBERS, (), len(scaling.kept))
    weights = gradient_descent(
        rng, start, scaling(features), classes, np.ones((MEMBERS, len(classes))), SCHEDULE
    )
    network = Network("ensemble", weights)

    voting = (unseen_classes != OTHER_CLASS) & ~lacks_s
    evidence, novelty = network.read(scaling(unseen[voting]))
    fitted = fit_calibration(
        evidence, unseen_classes[voting] == EXPLOSION_CLASS, np.flatnonzero(voting) // COPIES
    )
    calibration = replace(
        fitted,
        slope=TRUST_IN_SIMULATIONS * fitted.slope,
        intercept=TRUST_IN_SIMULATIONS * fitted.intercept,
        novelty_limit=float(np.quantile(novelty, 1 - UNFAMILIAR_SHARE)),
    )
    return Model("target-shifted", REGIONAL_RECIPE, scaling, network, calibration, REGIONAL_KM, CARD)


if __name__ == "__main__":
    with one_thread():
        print(save_model(replace(load_model(), regional=build_regional()), model_path("default")).name)
