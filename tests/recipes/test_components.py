"""What the default recipe makes of horizontals, the distance and the kind of ground motion."""

from pathlib import Path

import numpy as np
import obspy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

import seisdisc
from seisdisc.recipes.registry import make_recipe
from seisdisc.simulation.records import simulate_record

RECIPE = make_recipe()
FORMAT_1 = Path(__file__).parents[1] / "stored" / "format_1" / "target-shifted.safetensors"


def motion(kind="earthquake", seed=0):
    rng = np.random.default_rng(seed)
    record = simulate_record(rng, kind, distance_km=(40, 60), horizontals=True)
    return np.vstack([record.samples, record.horizontals]) + rng.normal(0, 0.002, (3, 6000))


def stream_of(rows):
    header = {"sampling_rate": 100, "station": "A", "starttime": obspy.UTCDateTime(2020, 1, 1)}
    traces = zip(rows, ("HHZ", "HH1", "HH2"), strict=False)
    return obspy.Stream([obspy.Trace(row.copy(), header | {"channel": code}) for row, code in traces])


def features(rows):
    return seisdisc.features(stream_of(rows), onset=12).features[0]


def probability(rows, model="default"):
    return seisdisc.classify(stream_of(rows), onset=12, model=model).records[0].p_explosion


@settings(max_examples=5)
@given(angle=st.floats(0, 6.28), gain=st.sampled_from([1e-3, 1, 50]))
def test_the_orientation_and_gain_of_the_horizontals_do_not_matter(angle, gain):
    rows = motion()
    turned = gain * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ rows[1:]
    assert np.abs(features([rows[0], *turned]) - features(rows)).mean() < 1e-3
    assert np.abs(features(rows[:1]) - features(rows)).mean() > 0.1


@pytest.mark.parametrize("fault", [np.s_[:], np.s_[2000:2500]], ids=["dead", "gap"])
def test_a_faulty_horizontal_costs_only_itself(fault):
    rows = motion()
    rows[2, fault] = 0
    np.testing.assert_allclose(features(rows), features(rows[:2]), atol=1e-4)


def test_horizontals_that_hold_only_noise_change_nothing():
    rows = motion()
    rows[1:] = np.random.default_rng(1).normal(size=rows[1:].shape)
    np.testing.assert_allclose(features(rows), features(rows[:1]), atol=1e-4)


@pytest.mark.parametrize("gains", [(1, 1), (-3, 0.01)])
def test_horizontals_that_repeat_the_vertical_are_left_out(gains):
    rows = motion()
    np.testing.assert_allclose(
        features([rows[0], *(gain * rows[0] + 5 for gain in gains)]), features(rows[:1]), atol=1e-4
    )
    np.testing.assert_allclose(features([*rows[:2], rows[0]]), features(rows[:2]), atol=1e-4)


@pytest.mark.parametrize("component", [0, 1])
@pytest.mark.parametrize("span", [np.s_[1500:1505], np.s_[1500:]], ids=["glitch", "step"])
def test_a_glitch_on_any_component_is_flagged_and_hardly_moves_the_probability(component, span):
    rows = motion("explosion")
    clean = probability(rows)
    rows[component, span] += 5 * np.abs(rows[component]).max()
    (record,) = seisdisc.classify(stream_of(rows), onset=12).records
    assert "spikes" in record.flags
    assert record.p_explosion == pytest.approx(clean, abs=0.03)


@pytest.mark.parametrize("rate_hz", [40, 50])
def test_rounding_in_the_empty_bands_of_a_low_rate_reaches_no_feature(rate_hz):
    rows, found = resample_poly(motion(), rate_hz, 100, axis=1), []
    for gain, offset in ((1, 0), (-737.3, 41.7)):
        stream = stream_of(
            gain * rows + offset + 1e-9 * np.random.default_rng(len(found)).normal(size=rows.shape)
        )
        for trace in stream:
            trace.stats.sampling_rate = rate_hz
        found.append(seisdisc.features(stream, onset=12).features[0])
    np.testing.assert_allclose(*found, atol=0.02)


def test_a_horizontal_that_ends_early_does_not_cut_the_other_short():
    rows = motion()
    np.testing.assert_allclose(features([*rows[:2], rows[2, :3500]]), features(rows[:2]), atol=1e-4)


@pytest.mark.parametrize("kind", ["earthquake", "explosion"])
def test_displacement_and_acceleration_get_the_probability_of_velocity(kind):
    rows = motion(kind)
    for changed in (rows.cumsum(axis=1), np.diff(rows)):
        assert probability(changed) == pytest.approx(probability(rows), abs=0.05)


def test_only_the_newest_recipe_sees_the_slope_of_the_spectrum():
    velocity = motion()[None, :1, 175:5296]
    windows = np.concatenate([velocity[..., 1:], np.diff(velocity)])
    found = dict(zip(RECIPE.columns, RECIPE.station_features(windows, np.full(2, np.nan)).T, strict=True))
    low, high = [name for name in found if name.startswith("noise_") and name.endswith("hz_0s")][2:4]
    low_hz, high_hz = (float(name[6:-5]) for name in (low, high))
    # Differentiating multiplies the power by the square of the frequency.
    assert np.diff(found[high] - found[low]) == pytest.approx(2 * np.log10(high_hz / low_hz), abs=0.1)
    blind, tilted = make_recipe("default-2").station_features(windows, np.full(2, np.nan))
    assert np.abs(blind - tilted).mean() < 0.05


def test_a_model_of_format_1_reads_the_vertical_alone():
    rows = motion()
    assert probability(rows, FORMAT_1) == probability(rows[:1], FORMAT_1)


def test_a_known_distance_marks_the_slice_in_which_s_arrives():
    windows = np.stack([motion()[:, 176:5296]] * 2)
    known, unknown = RECIPE.station_features(windows, np.array([83.0, np.nan]))
    marks = {name: place for place, name in enumerate(RECIPE.columns) if name.startswith("after_s_")}
    first = next(name for name, place in marks.items() if known[place] > 0)
    assert float(first.removeprefix("after_s_").removesuffix("s")) == pytest.approx(10, abs=1)  # 8.3 km/s
    assert not unknown[list(marks.values())].any()


def test_a_knock_at_the_station_does_not_make_a_teleseism_an_explosion():
    rng, time_s = np.random.default_rng(0), np.arange(6000) / 100 - 12
    swell = 100 * np.sin(2 * np.pi * time_s) * time_s.clip(0, 5) / 5
    knock = 50 * rng.normal(size=6000) * np.exp(-np.abs(time_s) / 0.4) * (time_s > 0)
    (row,) = seisdisc.classify(stream_of([rng.normal(size=6000) + swell + knock]), onset=12).records
    assert (row.predicted, row.p_explosion) == ("uncertain", 0.5)
