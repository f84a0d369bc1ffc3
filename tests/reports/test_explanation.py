"""The sentences on an event say what its numbers say."""

import math
from dataclasses import replace

import pytest

from seisdisc.core.event import Event, GivenRecord, Grouping
from seisdisc.core.reasons import Reason
from seisdisc.core.results import EventResult, StationResult
from seisdisc.history.evidence import Evidence, with_history
from seisdisc.models.model import Calibration
from seisdisc.models.storage import load_model
from seisdisc.pipeline.vote import judge_event
from seisdisc.recipes.discriminants import usual_range
from seisdisc.reports.explanation import dissent, explain

MODEL = replace(load_model(), calibration=Calibration(1, 0, confidence=0.75))
EVENT = Event("ev1", Grouping.TABLE)
REJECTED = StationResult(EVENT, GivenRecord("z.sac", "Z"), "Z", reason=Reason.REJECTED.because(""))


def station(code, p, distance_km=50, **facts):
    given = GivenRecord(f"{code}.sac", code, distance_km=distance_km)
    return StationResult(EVENT, given, code, True, log_odds=math.log(p / (1 - p)), **facts)


def sentences(*stations, evidence=None):
    verdict = judge_event(result := EventResult(EVENT, stations), MODEL)
    verdict = with_history(verdict, evidence, MODEL.calibration) if evidence else verdict
    return explain(verdict, result, MODEL.calibration, evidence)


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ((), "No station votes (rejected)."),
        ((0.9,), "A (0.90), the only station that votes, says explosion; 1 more does not vote (rejected)."),
        ((0.1, 0.1, 0.2), "All 3 stations that vote say earthquake; 1 more does not vote (rejected)."),
        (
            (0.1, 0.9, 0.1, 0.5),
            "2 of 4 stations say earthquake; B (0.90) says explosion; D (0.50) is undecided; "
            "1 more does not vote (rejected).",
        ),
    ],
)
def test_the_stations_that_differ_are_named(probabilities, expected):
    assert sentences(*map(station, "ABCD", probabilities), REJECTED) == [expected]


def test_a_station_of_the_other_class_is_not_hidden_by_the_verdict():
    result = EventResult(EVENT, tuple(map(station, "ABCD", (0.01, 0.01, 0.01, 0.8))))
    assert dissent(judge_event(result, MODEL), result, MODEL.calibration) == "1 station says explosion"


def test_a_discriminant_speaks_for_a_class_only_outside_the_others_range():
    (low, high), (shared, top) = (usual_range("ps_ratio", label, 50) for label in ("earthquake", "explosion"))
    for value, expected in (
        (low + 0.01, "in the usual range of earthquakes only"),
        ((shared + high) / 2, "in both classes' usual ranges"),
        (top + 0.1, "above both classes' usual ranges"),
    ):
        doubted = station("B", 0.9, ps_ratio=9.0, reason=Reason.UNFAMILIAR.because(""))
        said = sentences(station("A", 0.9, ps_ratio=value), doubted)[1]
        assert said == f"The P/S ratio ({value:.2f}) lies {expected}."
    far = sum(usual_range("ps_ratio", "explosion", 500)) / 2
    assert "explosions only" in sentences(station("A", 0.9, 500, ps_ratio=far))[1]


def test_the_history_is_credited_with_what_it_changes():
    assert sentences(station("A", 0.5), evidence=Evidence(time=0.01))[-1] == "The history adds little."
    assert sentences(station("A", 0.5), evidence=Evidence(time=-0.8, place=0.8 + math.log(9)))[-1] == (
        "In the history, the place points to an explosion, but the time points to an earthquake; "
        "p(explosion) goes from 0.50 to 0.90."
    )
