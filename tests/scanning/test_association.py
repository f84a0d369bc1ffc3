from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from obspy.geodetics import gps2dist_azimuth

from seisdisc.scanning.association import associate
from seisdisc.scanning.picks import PhasePick

MIDNIGHT = 1_641_254_400.0
OFFSETS = [(0.02, 0.05), (0.3, 0.1), (-0.25, 0.3), (-0.3, -0.3), (0.15, -0.45), (0.35, 0.5)]


def network(latitude=46.0, longitude=8.0, scale=1.0):
    return {
        f"XX.S{number}": (latitude + scale * north, (longitude + scale * east + 180) % 360 - 180)
        for number, (north, east) in enumerate(OFFSETS)
    }


PLACES = network()


def km(one, other):
    return gps2dist_azimuth(*one, *other)[0] / 1000


def picks_of(origin, epicentre, depth_km=8.0, places=PLACES, phases="PS", p_km_s=6.0, probability=0.95):
    speeds = {"P": p_km_s, "S": p_km_s / 1.73}
    return [
        PhasePick(origin + np.hypot(km(epicentre, place), depth_km) / speeds[phase], name, phase, probability)
        for name, place in places.items()
        for phase in phases
    ]


def events_of(picks, places=PLACES, stations=PLACES):
    return list(associate(sorted(picks), lambda _: places, lambda _: stations))


@pytest.mark.parametrize("centre", [(46.0, 8.0), (-17.0, 179.95), (69.0, -50.0)])
@pytest.mark.parametrize(("phases", "p_km_s"), [("PS", 6.0), ("P", 6.0), ("PS", 5.2), ("PS", 6.6)])
def test_an_event_is_located_anywhere_on_earth_and_in_another_crust(centre, phases, p_km_s):
    places, epicentre = network(*centre), (centre[0] + 0.1, (centre[1] + 0.2 + 180) % 360 - 180)
    (event,) = events_of(picks_of(MIDNIGHT, epicentre, 8, places, phases, p_km_s), places, places)
    assert km((event.latitude, event.longitude), epicentre) < min(1.5, event.error_km)
    assert event.time == pytest.approx(MIDNIGHT, abs=0.8)
    for arrival in event.arrivals:
        assert arrival.distance_km == pytest.approx(km(epicentre, places[arrival.station]), abs=1.5)
    assert len(event.arrivals) == len(places)


def test_a_depth_is_given_only_where_near_stations_fix_it():
    near = network(scale=0.25)
    (below,) = events_of(picks_of(0, (46.0, 8.02), 12, near), near)
    (outside,) = events_of(picks_of(0, (46.9, 8.0), 12))
    assert below.depth_km == pytest.approx(12, abs=1.5)
    assert outside.depth_km is None
    assert km((outside.latitude, outside.longitude), (46.9, 8.0)) < outside.error_km


def test_pg_and_lg_at_far_stations_make_no_second_event():
    wide = PLACES | {f"XX.F{n}": (48.2 + 0.1 * n, 7.0 + 0.4 * n) for n in range(5)}
    (event,) = events_of(picks_of(100, (46.1, 8.1), places=wide), wide, wide)
    assert km((event.latitude, event.longitude), (46.1, 8.1)) < 2


@pytest.mark.parametrize("phases", ["P", "PS"])
@pytest.mark.parametrize("epicentre", [(50.5, 8.5), (44.0, 18.0)])
def test_an_event_hundreds_of_kilometres_away_is_not_placed_near_the_network(epicentre, phases):
    picks = [
        PhasePick((km(epicentre, place) / 8.0 + 7) * {"P": 1, "S": 1.75}[phase], name, phase, 0.9)
        for name, place in PLACES.items()
        for phase in phases
    ]
    (event,) = events_of(picks)
    assert event.latitude is None or km((event.latitude, event.longitude), epicentre) < event.error_km


def test_a_wave_from_the_far_side_of_the_earth_is_one_event_with_no_place():
    picks = [PhasePick((north - 46) * 111.2 / 22, name, "P", 0.9) for name, (north, _) in PLACES.items()]
    (event,) = events_of(picks)
    assert (event.latitude, event.time) == (None, min(pick.time for pick in picks))


@pytest.mark.parametrize("lag_s", [2, 5, 12])
def test_overlapping_events_stay_apart(lag_s):
    events = events_of(picks_of(100, (46.2, 8.3)) + picks_of(100 + lag_s, (45.85, 7.8)))
    assert [event.time for event in events] == pytest.approx([100, 100 + lag_s], abs=0.5)


@pytest.mark.parametrize("places", [PLACES, {}])
@pytest.mark.parametrize("before_s", [-0.5, 1.5, 4, 9, 20, 290, -295])
def test_an_event_at_the_end_of_an_hour_is_found_once_and_whole(before_s, places):
    picks = picks_of(MIDNIGHT - before_s, (46.1, 8.1)) + picks_of(MIDNIGHT + 900, (46.1, 8.1))
    events = events_of([*picks, picks[0], PhasePick(MIDNIGHT - 2000, "XX.S1", "S", 0.2)], places)
    assert [[bool(each.p and each.s) for each in event.arrivals] for event in events] == [[True] * 6] * 2


def test_without_coordinates_an_event_has_its_first_onset_and_no_place():
    picks = picks_of(100, (46.1, 8.1)) + picks_of(125, (46.1, 8.1))
    first, second = events_of(picks, {})
    assert (first.time, first.latitude) == (min(pick.time for pick in picks), None)
    assert second.time == pytest.approx(first.time + 25)


def test_a_station_with_no_coordinates_joins_a_located_event():
    places = {name: place for name, place in PLACES.items() if name != "XX.S1"}
    (event,) = events_of(picks_of(100, (46.1, 8.1)), places)
    assert [each.station for each in event.arrivals if each.distance_km is None] == ["XX.S1"]


@pytest.mark.parametrize("error_s", [-40, 4, 3600])
def test_a_wrong_clock_costs_only_its_station(error_s):
    picks = picks_of(100, (46.1, 8.1))
    (event,) = events_of([p._replace(time=p.time + error_s * (p.station == "XX.S1")) for p in picks])
    assert km((event.latitude, event.longitude), (46.1, 8.1)) < 1


@pytest.mark.parametrize("places", [PLACES, {}])
def test_one_station_is_enough_where_no_others_could_confirm_it_but_needs_more_at_a_noisy_time(places):
    noisy = [PhasePick(3400 + 45 * n, "XX.S0", "P", 0.2) for n in range(12)]
    picks = [
        PhasePick(time, "XX.S0", "P", probability)
        for time, probability in ((10, 0.7), (3610, 0.7), (3700, 0.95))
    ]
    assert [event.time for event in events_of(picks + noisy, places, ["XX.S0"])] == [10, 3700]
    assert events_of(picks, places) == []


@pytest.mark.parametrize("places", [PLACES, {}])
def test_a_weak_pick_at_the_second_station_does_not_cost_a_clear_event(places):
    noisy = [PhasePick(45.0 * n, "XX.S0", "P", 0.2) for n in range(12)]
    picks = [PhasePick(250, "XX.S0", "P", 0.95), PhasePick(253, "XX.S1", "P", 0.15)]
    assert [event.time for event in events_of(picks + noisy, places, ["XX.S0", "XX.S1"])] == [250]


@pytest.mark.parametrize("places", [PLACES, {}])
def test_a_spike_that_all_stations_share_is_no_event(places):
    assert (
        events_of([PhasePick(10 + 0.01 * n, name, "P", 0.9) for n, name in enumerate(PLACES)], places) == []
    )


@pytest.mark.parametrize("is_placed", [True, False])
def test_the_stations_of_a_small_array_count_as_one(is_placed):
    array = network(scale=0.005)
    lorry = [PhasePick(10 + 0.05 * n, name, "P", 0.55) for n, name in enumerate(array)]
    (event,) = events_of(lorry + picks_of(300, (46.2, 8.1), places=array), array if is_placed else {})
    assert (round(event.time), event.latitude) == (304, None)


def test_chance_picks_make_few_events():
    rng = np.random.default_rng(0)
    picks = [
        PhasePick(time, name, phase, 0.1 + 0.8 * rng.random() ** 4)
        for name in PLACES
        for phase in "PS"
        for time in rng.uniform(0, 10 * 3600, 100)
    ]
    assert len(events_of(picks)) <= 3


def test_events_come_while_the_picks_are_still_being_read():
    one, hours = sorted(picks_of(100, (46.1, 8.1))), count()
    endless = (pick._replace(time=pick.time + 3600 * hour) for hour in hours for pick in one)
    assert len(list(islice(associate(endless, lambda _: PLACES), 20))) == 20
    assert next(hours) <= 22


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    picks=st.lists(
        st.builds(
            PhasePick,
            st.floats(3570, 3640),
            st.sampled_from([*PLACES, "XX.FAR", "XX.TWIN", "XX.LOST"]),
            st.sampled_from("PS"),
            st.floats(0.1, 1),
        ),
        max_size=40,
    )
)
def test_any_picks_belong_to_one_event_at_most(picks):
    places = PLACES | {"XX.FAR": (-46.0, -172.0), "XX.TWIN": PLACES["XX.S0"]}
    events = list(associate(sorted(picks), lambda _: places))
    used = [pick for event in events for each in event.arrivals for pick in (each.p, each.s) if pick]
    assert len(used) == len(set(used))
    assert set(used) <= set(picks)
    assert all(any(each.p for each in event.arrivals) and np.isfinite(event.time) for event in events)
