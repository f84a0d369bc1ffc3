from dataclasses import replace

import pytest

from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.results import EventResult
from seisdisc.core.row import Row
from seisdisc.io.rows import result_of
from seisdisc.models.model import Calibration
from seisdisc.models.storage import load_model
from seisdisc.pipeline.vote import judge_event, objection

MODEL = replace(
    load_model(), calibration=Calibration(1, 0, confidence=0.75, novelty_limit=0), distance_km=(0, 250)
)


def vote(log_odds, station, novelty=-1.0, distance_km=None, flags=()):
    row = Row("a.sac", station, "e", status="ok", reason=objection(MODEL, distance_km, (), novelty))
    return replace(result_of(row), station=station, log_odds=log_odds, flags=flags)


def verdict(*outcomes, model=MODEL, **options):
    return judge_event(EventResult(outcomes[0].event, outcomes), model, **options)


def test_agreeing_stations_add_certainty_but_less_than_independent_ones_would():
    assert 0.8808 < verdict(vote(2, "A"), vote(2, "B")).p_explosion < 0.982


def test_two_records_of_one_station_are_one_vote():
    found = verdict(vote(2, "A"), vote(2, "A"))
    assert (found.stations, found.p_explosion) == (1, 0.8808)


@pytest.mark.parametrize(
    ("outcomes", "code"),
    [
        ([vote(3, "A"), vote(-2.5, "B")], "weak_evidence"),
        ([vote(6, "A"), vote(-1.5, "B")], "weak_evidence"),
        ([vote(5, "A", novelty=1)], "unfamiliar"),
        ([vote(5, "A"), vote(5, "B", novelty=1), vote(5, "C", novelty=1)], "unfamiliar"),
        ([vote(5, "A", flags=("low_snr",)), vote(5, "B", novelty=1)], "unfamiliar"),
        ([vote(5, "A", distance_km=900)], "out_of_range"),
    ],
)
def test_doubt_gives_uncertain_with_its_reason_unless_a_label_is_forced(outcomes, code):
    found = verdict(*outcomes)
    assert (found.predicted, found.reason.split(":")[0]) == ("uncertain", code)
    assert verdict(*outcomes, always_label=True).predicted == "explosion"


def test_a_station_out_of_range_does_not_vote():
    found = verdict(vote(-3, "A", distance_km=40), vote(9, "B", distance_km=900))
    assert (found.predicted, found.stations) == ("earthquake", 1)


def test_only_the_stations_that_voted_are_counted():
    found = verdict(vote(5, "A", novelty=1), vote(5, "B", novelty=1))
    assert (found.stations, found.p_explosion > 0.99) == (0, True)


def test_the_prior_counts_once_an_event():
    model = replace(MODEL, calibration=replace(MODEL.calibration, prior=0.1))
    assert verdict(vote(0, "A"), vote(0, "B"), vote(0, "C"), model=model).p_explosion == 0.1


def test_an_event_with_no_usable_record_has_a_row_and_no_probability():
    skipped = result_of(Row("a.sac", event="e", status="skipped", reason=Reason.DEAD.because("no motion")))
    found = verdict(skipped, always_label=True)
    assert (found.predicted, found.p_explosion, found.reason) == ("uncertain", None, "dead: no motion")


@pytest.mark.parametrize(("log_odds", "snr"), [(0.0, 20.0), (-0.1, 20.0), (-1.0, 1.1)])
def test_records_with_no_information_do_not_outvote_a_clear_one(log_odds, snr):
    model = replace(MODEL, calibration=replace(MODEL.calibration, full_vote=1))
    empty = [vote(log_odds, f"S{number}") for number in range(30)]
    empty = [replace(outcome, snr=snr) for outcome in empty]
    assert verdict(vote(3, "A"), *empty, model=model).p_explosion > 0.9
    assert verdict(vote(3, "A"), vote(-2.5, "B"), model=model).predicted == "uncertain"


@pytest.mark.parametrize(
    ("flag", "fewest"), [(Flag.LOW_SNR, 4), (Flag.CLIPPED, 2), (Flag.MORE_EVENTS, 1)], ids=str
)
def test_a_few_poor_stations_do_not_flag_their_event(flag, fewest):
    for count in range(5):
        stations = [replace(vote(2, code), flags=(flag,) * (n < count)) for n, code in enumerate("ABCD")]
        assert verdict(*stations).flags == (flag,) * (count >= fewest)
