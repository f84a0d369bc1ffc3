import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import seisdisc
from seisdisc.core.errors import UsageError
from seisdisc.core.reasons import NO_REASON, Reason
from seisdisc.core.results import Verdict
from seisdisc.history.evidence import Evidence, with_history
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import DIVIDED, TOO_FAINT, decide
from tests.cli.test_commands import call, modules_after, rows_of
from tests.history.writing import QUARRY, events, write_catalog


def judged(waveform, history, doubt=NO_REASON, always_label=False, depth_km=None, **settings):
    calibration = Calibration(1, 0, **settings)
    p = round(calibration.probability(waveform), 4)
    predicted, reason = decide(p, doubt, calibration, always_label)
    verdict = Verdict("ev", predicted, p, 1, (), reason, "model", depth_km=depth_km, p_waveform=p)
    return with_history(verdict, Evidence(place=history), calibration, always_label)


def test_the_odds_multiply_and_the_prior_counts_once():
    verdict = judged(math.log(2), math.log(18), prior=0.1)
    assert (verdict.p_waveform, verdict.p_history) == (0.1818, 0.6667)
    assert verdict.p_explosion == pytest.approx(0.8, abs=1e-3)


def test_history_settles_a_weak_verdict_and_a_mild_one_leaves_a_clear_verdict():
    assert judged(0.3, -3).predicted == "earthquake"
    assert judged(-4, 1.2).predicted == "earthquake"


@pytest.mark.parametrize(("waveform", "history"), [(-8, 3), (-1.2, 1), (1, -6)])
def test_a_contradicted_verdict_is_a_conflict(waveform, history):
    verdict = judged(waveform, history)
    assert (verdict.predicted, verdict.reason.code) == ("uncertain", Reason.CONFLICT)
    assert judged(waveform, history, always_label=True).predicted == judged(waveform, 0).predicted


@given(st.floats(0.9, 9), st.floats(-9, 9), st.sampled_from([0.05, 0.5, 0.9]), st.sampled_from([0.2, 1, 9]))
def test_history_never_reverses_a_confident_waveform(strength, history, prior, cost):
    for sign, wrong in ((1, "earthquake"), (-1, "explosion")):
        alone, both = (judged(sign * strength, h, prior=prior, cost=cost).predicted for h in (0, history))
        assert both != wrong or alone == wrong


def test_history_labels_nothing_unfamiliar_or_unusable():
    assert judged(0.2, 6, Reason.UNFAMILIAR.because("noise")).reason.code == Reason.UNFAMILIAR
    unusable = Verdict("ev", "uncertain", None, 0, (), Reason.DEAD.because("flat"), "model")
    verdict = with_history(unusable, Evidence(place=6), Calibration(1, 0))
    assert (verdict.predicted, verdict.p_explosion) == ("uncertain", None)


def test_depth_warns_and_changes_nothing_else():
    shallow, deep = (judged(2, 2, depth_km=km) for km in (0.0, 12.0))
    assert (shallow.flags, deep.flags) == ((), ("depth_conflict",))
    assert (shallow.predicted, shallow.p_explosion) == (deep.predicted, deep.p_explosion)


def test_a_cost_moves_the_threshold_as_in_evaluate_and_undoes_a_prior():
    labels = [decide(p, NO_REASON, Calibration(1, 0, cost=4), always_label=True)[0] for p in (0.19, 0.21)]
    assert labels == ["earthquake", "explosion"]
    for waveform in (-2, -0.5, 0.5, 1):
        assert judged(waveform, 0, prior=0.1, cost=9).predicted == judged(waveform, 0).predicted
    with pytest.raises(UsageError, match="cost"):
        Calibration(1, 0, cost=float("nan"))


def test_at_a_quarry_blasts_stay_blasts_and_earthquakes_become_conflicts(samples, tmp_path):
    labels = {row["event"]: row["label"] for row in rows_of((samples / "manifest.csv").read_text())}
    places = tmp_path / "places.csv"
    places.write_text(
        "event,latitude,longitude\n" + "".join(f"{name},{QUARRY[0]},{QUARRY[1]}\n" for name in labels)
    )
    past = write_catalog(tmp_path / "past.csv", events(blast_hour=2))  # The samples are at night there.
    result = call("classify", samples, places, "--history", past, "-j", 1)
    assert "past.csv (earthquakes: 300; explosions: 60)" in result.stderr
    for row in rows_of(result.stdout):
        assert float(row["p_history"]) > 0.9
        expected = ("explosion", "") if labels[row["event"]] == "explosion" else ("uncertain", "conflict")
        assert (row["predicted"], row["reason"].partition(":")[0]) == expected


def test_an_output_never_replaces_the_history(samples, tmp_path):
    past = shutil.copytree(samples, tmp_path / "past")
    with pytest.raises(UsageError, match="also an input"):
        seisdisc.classify(samples, history=past, output=past / "manifest.csv")


def test_the_history_is_imported_only_when_it_is_asked_for(samples):
    assert not [name for name in modules_after("classify", samples, "-j1") if "seisdisc.history" in name]


@pytest.mark.parametrize("always_label", [False, True])
def test_history_makes_no_explosion_of_a_deep_event(always_label):
    shallow, deep = (judged(-0.3, 5, always_label=always_label, depth_km=km) for km in (1.0, 9.0))
    assert (shallow.predicted, deep.predicted) == ("explosion", "earthquake" if always_label else "uncertain")
    assert deep.reason.code == Reason.CONFLICT


@pytest.mark.parametrize("doubt", [TOO_FAINT, DIVIDED])
def test_faint_or_divided_stations_are_settled_only_by_a_history_that_is_confident_by_itself(doubt):
    verdict = Verdict("ev", "uncertain", 0.9, 2, (), doubt, "default", p_waveform=0.9)
    labels = [with_history(verdict, Evidence(place=odds), Calibration(1, 0)).predicted for odds in (0.1, 2)]
    assert labels == ["uncertain", "explosion"]
