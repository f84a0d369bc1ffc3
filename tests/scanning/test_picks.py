from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from seisdisc.core.record import Record, Segment
from seisdisc.scanning.association import associate
from seisdisc.scanning.picks import MARGIN_S, pick_span
from seisdisc.simulation.continuous import degrees, draw_network, record_station
from tests.picking.test_automatic import event, near, noise

MIDNIGHT = 1_641_254_400.0


def record_of(rows, start, rate_hz=100.0):
    vertical, *horizontals = (Record("", rate_hz, (Segment(0, row),), start) for row in rows)
    return replace(vertical, horizontals=tuple(horizontals))


def clear_p(picks):
    return [pick.time - MIDNIGHT for pick in picks if pick.phase == "P" and pick.probability > 0.8]


@pytest.mark.parametrize("rate_hz", [40, 100, 128])
@pytest.mark.parametrize("p_s", [-0.3, -0.05, 0.0, 0.1, 57.0])
def test_an_onset_at_the_edge_of_a_span_makes_one_event(p_s, rate_hz):
    samples = resample_poly(noise(400) + event(400, 200 + p_s), rate_hz, 100)
    record = record_of([samples], MIDNIGHT - 200, rate_hz)
    picks = [
        each
        for start in (-120, 0)
        for each in pick_span(record, "A", MIDNIGHT + start, MIDNIGHT + start + 120)
    ]
    assert [each.time - MIDNIGHT for each in associate(picks, lambda _: {})] == [near(p_s)]


@pytest.mark.parametrize("cut", [1, 777, 18_000])
def test_picks_do_not_depend_on_how_much_more_the_record_holds(cut):
    rows = np.array([noise(600, n) + event(600, 250, 5, seed=5 + n) for n in range(3)])
    start, end = MIDNIGHT - 200 + 0.005, round(100 * (200 + 240 + MARGIN_S))
    whole = pick_span(record_of(rows, start), "A", MIDNIGHT, MIDNIGHT + 240)
    assert clear_p(whole) == [near(50)]
    assert pick_span(record_of(rows[:, cut:end], start + cut / 100), "A", MIDNIGHT, MIDNIGHT + 240) == whole


def test_gaps_and_spikes_give_no_clear_pick():
    samples = np.round(100 * (noise(900) + event(900, 700)))
    samples[[5000, 30_000]] = 1e6
    segments = (
        Segment(0, samples[:10_000]),
        Segment(10_300, samples[10_300:20_000] + 4e4),
        Segment(26_000, samples[26_000:]),
    )
    picks = pick_span(Record("", 100.0, segments, MIDNIGHT), "A", MIDNIGHT - 500, MIDNIGHT + 2000)
    assert clear_p(picks) == [near(700)]


@pytest.mark.parametrize("components", [1, 3])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_sparse_simulated_network_finds_and_locates_its_earthquakes_and_blasts(seed, components):
    rng = np.random.default_rng(seed)
    network = draw_network(rng, ["earthquake", "explosion"] * 3, stations=5, width_km=100, duration_s=1200)
    picks = []
    for number, point in enumerate(network.points):
        record = record_of(record_station(rng, network, point, 100.0)[:components], MIDNIGHT)
        picks += pick_span(record, f"S{number}", MIDNIGHT, MIDNIGHT + 1200)
    places = {f"S{number}": degrees(point) for number, point in enumerate(network.points)}
    found = list(associate(sorted(picks, key=lambda pick: pick.time), lambda _: places))
    assert [each.time - MIDNIGHT for each in found] == [near(each.origin_s, 2.5) for each in network.events]
    for each, true in zip(found, network.events, strict=True):
        assert (each.latitude, each.longitude) == pytest.approx(degrees(true.point), abs=0.1)
