"""The regional part of the default model, which ``scripts.default_model`` builds with the rest.

It learns from simulations alone. Too few real tests are free to train on, so all are kept for measuring.
Some of its members learn the labels, and the others copy the P/S ratio, which holds up best on real paths.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seisdisc.core.travel_times import p_travel_s
from seisdisc.methods.calibration import fit_calibration
from seisdisc.methods.descent import Schedule, gradient_descent, initial_weights, joined_members
from seisdisc.methods.examples import target_shares
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Model, Network
from seisdisc.models.scaling import fit_scaling
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.recipes.regional import REGIONAL_RECIPE, measure_regional
from seisdisc.simulation.noise import band_rms, simulate_noise
from seisdisc.simulation.records import simulate_record
from seisdisc.simulation.synthesis import log_uniform

SEED = 0
MEMBERS, RATIO_MEMBERS = 3, 2
SCHEDULE = Schedule(steps=2500, batch=128, learning_rate=5e-3)
TRAINING_EVENTS, CALIBRATING_EVENTS, COPIES = 9000, 1500, 3
SHARES = {EARTHQUAKE_CLASS: 0.46, EXPLOSION_CLASS: 0.46, OTHER_CLASS: 0.08}
TRUST = 1.15
"""The factor on the slope that holds for the members that learn labels. They get 70% of their own weight."""
NEUTRAL_RATIO, RATIO_A_DECADE, CLEAR_RATIO = 0.2, 0.2, 0.4
"""At 300 km the first lies between the classes' usual ranges. A ratio is clear this far from it."""
UNFAMILIAR_SHARE = 0.01
RATE_HZ, LENGTH = REGIONAL_RECIPE.rate_hz, REGIONAL_RECIPE.cut_samples
MARGIN = 100  # samples by which an onset may be wrong

CARD = {
    "trained_on": "simulations alone, and a rule for the P/S ratio from its usual ranges on real records",
    "tested_on": "only 6 real explosions at 3 sites (3 North Korean and 2 Novaya Zemlya nuclear tests, and "
    "1 dam blast) and 14 earthquakes. These and the small shots of carolinas guided the design",
    "holds_for": "single shots of magnitude 4 or more against crustal earthquakes, at 200 to 2,000 km, "
    "where Sn or Lg is seen",
    "fails_on": "collapses, which may get either label; one station alone, whose path may weaken S. "
    "Quarry blasts, deep earthquakes and earthquakes beyond 850 km are untested",
    "seed": SEED,
}


class Drawn(NamedTuple):
    features: np.ndarray
    classes: np.ndarray
    lacks_s: np.ndarray
    ps_ratio: np.ndarray
    distance_km: np.ndarray
    is_large: np.ndarray


def draw_motion(rng: np.random.Generator, number: int, distance_km: float, is_large: bool) -> np.ndarray:
    """Draw three components in which the vertical P has unit size."""
    kind, limits_km = "explosion" if number == EXPLOSION_CLASS else "earthquake", (distance_km, distance_km)
    # A stable crust carries even small shots for hundreds of km, and below 8 Hz these look like earthquakes.
    magnitudes = (3.5, 6.8) if is_large else (1.0, 4.0)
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


def draw_examples(rng: np.random.Generator, events: int) -> Drawn:
    """Return ``COPIES`` records of each event."""
    noises = [simulate_noise(rng, LENGTH, RATE_HZ, horizontals=True) for _ in range(min(events, 300))]
    classes, measured = rng.choice(list(SHARES), events, p=list(SHARES.values())), []
    for batch in np.array_split(classes, events // 50):
        windows, facts = [], []
        for number in batch:
            distance_km = log_uniform(rng, 0.85 * REGIONAL_KM[0], REGIONAL_KM[1])
            is_large = rng.random() < 0.3 + distance_km / 1500
            motion = draw_motion(rng, number, distance_km, is_large)
            for _ in range(COPIES):
                windows.append(draw_window(rng, motion, noises[rng.integers(len(noises))], distance_km))
                facts.append((number, distance_km * rng.lognormal(0, 0.04), is_large))
        numbers, km, large = map(np.array, zip(*facts, strict=True))
        found = measure_regional(np.array(windows), km)
        measured.append(
            Drawn(found.features, numbers, found.lacks_s, found.discriminants.ps_ratio, km, large)
        )
    return Drawn(*map(np.concatenate, zip(*measured, strict=True)))


def ratio_targets(drawn: Drawn) -> np.ndarray:
    """Return the targets' shares by the P/S ratio alone. S fades with distance, whatever the source."""
    neutral = NEUTRAL_RATIO + RATIO_A_DECADE * np.log10(drawn.distance_km / 300)
    lean = np.nan_to_num((drawn.ps_ratio - neutral) / CLEAR_RATIO).clip(-1, 1)
    # A small shot makes S too, so only a large source is shown to be an earthquake by a low ratio.
    explosion = 0.5 + np.where(drawn.is_large, lean, lean.clip(-0.2)) / 2
    shares = np.stack([1 - explosion, explosion, 0 * explosion], axis=1, dtype=np.float32)
    return np.where((drawn.classes == OTHER_CLASS)[:, None], target_shares(drawn.classes, 3), shares)


def build_regional() -> Model:
    """Train on one set of simulations, and calibrate on another."""
    rng = np.random.default_rng([SEED, 5])
    drawn, unseen = draw_examples(rng, TRAINING_EVENTS), draw_examples(rng, CALIBRATING_EVENTS)
    scaling, by_label = fit_scaling(drawn.features), target_shares(drawn.classes, 3)
    members = []
    for count, shares, contrast in ((MEMBERS, by_label, 1), (RATIO_MEMBERS, ratio_targets(drawn), 0)):
        start = initial_weights(rng, count, (), len(scaling.kept))
        schedule, evenly = replace(SCHEDULE, contrast=contrast), np.ones(len(shares))
        members.append(gradient_descent(rng, start, scaling(drawn.features), shares[None], evenly, schedule))
    network = Network("ensemble", joined_members(members))

    voting = (unseen.classes != OTHER_CLASS) & ~unseen.lacks_s
    scaled = scaling(unseen.features[voting])
    evidence, novelty = Network("ensemble", members[0]).read(scaled)[0], network.read(scaled)[1]
    fitted = fit_calibration(
        evidence, unseen.classes[voting] == EXPLOSION_CLASS, np.flatnonzero(voting) // COPIES
    )
    calibration = replace(
        fitted,
        slope=TRUST * fitted.slope,
        intercept=0.0,
        novelty_limit=float(np.quantile(novelty, 1 - UNFAMILIAR_SHARE)),
    )
    return Model("target-shifted", REGIONAL_RECIPE, scaling, network, calibration, REGIONAL_KM, CARD)
