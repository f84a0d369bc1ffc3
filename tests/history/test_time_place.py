import numpy as np
import pytest

from seisdisc.core.record import points_km, squared_km
from seisdisc.history.audit import audit
from seisdisc.history.evidence import weigh
from seisdisc.history.past import read_history
from seisdisc.history.places import Places
from seisdisc.history.time_place import choose_smoothing
from tests.history.writing import DAY, FAULT, MONDAY, NIGHT, NOON, QUARRY, event_at, events, write_catalog


@pytest.fixture
def history_of(tmp_path):
    return lambda made: read_history(write_catalog(tmp_path / "past.csv", made))


def log_odds(history, *origin, event="new"):
    return weigh(history, [event_at(*origin, event=event)])[0].log_odds


def test_the_quarry_at_noon_speaks_for_a_blast_and_the_fault_at_night_against(history_of):
    history = history_of(events())
    assert log_odds(history, NOON, QUARRY) > 4
    assert log_odds(history, NIGHT, FAULT) < -4


@pytest.mark.parametrize("located", [True, False])
def test_an_event_with_no_location_uses_its_hour_and_weekday(history_of, located):
    history = history_of(events())
    if not located:
        history.latitude[:] = history.longitude[:] = float("nan")
    assert log_odds(history, NOON) > 1
    assert log_odds(history, NIGHT) < -2
    assert log_odds(history, NOON + 4 * DAY) < 0


def test_the_shares_of_the_classes_are_no_prior(history_of):
    rare, common = (log_odds(history_of(events(n, 0) + events(0)), NOON) for n in (6000, 200))
    assert rare == pytest.approx(common, abs=0.4)


def test_no_blasts_or_another_region_say_nothing_and_few_events_little(history_of):
    assert log_odds(history_of(events(blasts=0)), NIGHT, FAULT) == 0
    assert log_odds(history_of(events()), NIGHT, (36.0, 138.0)) == 0
    assert 0 < log_odds(history_of(events(2, 2)), NOON, QUARRY) < 0.85
    lone = history_of([*events(), (MONDAY, 44.0, -120.0, "quarry blast")])
    assert 0 < log_odds(lone, None, (44.0, -120.0)) < 1.2


def test_daylight_saving_is_learned_only_where_the_blasts_keep_it(history_of):
    days = [day for day in range(700) if day % 7 < 5]
    for shift_h in (0, 1):
        hours = [12 - shift_h * (65 < day % 365 < 300) for day in days]
        made = [
            (MONDAY + d * DAY + h * 3600, *QUARRY, "quarry blast") for d, h in zip(days, hours, strict=True)
        ]
        assert choose_smoothing(history_of(made)).summer_shift_h == shift_h


@pytest.mark.parametrize(("name", "late_s"), [("id70", 7200), ("renamed", 40)])
def test_an_events_own_entry_changes_nothing(history_of, name, late_s):
    made = events(50, 20)
    without = log_odds(history_of(made), NOON + late_s, QUARRY, event=name)
    for kind in ("earthquake", "quarry blast"):
        history = history_of([*made, (NOON, *QUARRY, kind)])
        assert log_odds(history, NOON + late_s, QUARRY, event=name) == without


def test_the_audit_finds_a_missed_quarry_but_not_an_afternoons_swarm(tmp_path):
    missed = [(*event[:3], "earthquake") for event in events(0, 15, quarry=(45.0, -121.0), seed=1)]
    swarm = [(NOON + 60 * n, 47.5, -119.0, "earthquake") for n in range(40)]
    found = audit(write_catalog(tmp_path / "past.csv", missed + swarm + events(), status="automatic"))
    (suspect,) = found.suspects
    assert suspect.events == [f"id{n}" for n in range(15)]
    assert sum(found.hours["explosion"][8:16]) == 60
    assert found.places["explosion"][0].latitude == pytest.approx(QUARRY[0], abs=0.02)
    assert "may be missed blasts: id0 id1" in "\n".join(found.lines())


def test_a_swarm_beside_a_quarry_counts_while_it_goes_on(history_of):
    def place_evidence(days_ago):
        swarm = [(NOON - days_ago * DAY - 2500 * n, *QUARRY, "earthquake") for n in range(1, 31)]
        return weigh(history_of(events(3000) + swarm), [event_at(NOON, QUARRY)])[0].place

    assert place_evidence(0) < 0 < 2 < place_evidence(300)


def test_the_weekend_is_learned(history_of, tmp_path):
    """Blasts a day earlier leave Friday and Saturday idle. ``NOON`` is on a Wednesday."""
    history = history_of([(time - DAY, *rest) for time, *rest in events()])
    friday, sunday = (log_odds(history, NOON + days * DAY) for days in (2, 4))
    assert friday < 0 < 1 < sunday
    assert "except on Friday and Saturday" in audit(tmp_path / "past.csv").lines()[-1]


def test_counting_in_cells_gives_the_sum_over_the_events(history_of):
    history = history_of(events(400, 100))
    blasts, points = history.is_explosion, points_km(history.latitude, history.longitude)
    for latitude in (46.0, 46.1, 46.27, 46.5):
        squares = squared_km(points, points_km(latitude, -120.0))
        kernels = [(1 + squares / km**2) ** -2 for km in (2, 16)]
        ratios = [(2 * k[blasts].sum() + 0.02) / (k[~blasts].sum() / 2 + 0.02) for k in kernels]
        most = np.log1p(2 * (squares < 40**2).sum())
        expected = np.clip(0.6 * np.log(ratios).sum(), -most, most)
        assert Places(history, 2).log_odds((latitude, -120.0), None, []) == pytest.approx(expected, abs=0.15)
