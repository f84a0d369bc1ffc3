from dataclasses import replace

import numpy as np
import pytest

from seisdisc.core.errors import InputError, UsageError
from seisdisc.evaluation.protocol import Plan, Split, event_folds
from seisdisc.evaluation.study import evaluate_methods
from seisdisc.evaluation.validation import predict_splits, transfer
from seisdisc.methods.registry import parse_setups, prepare
from seisdisc.pipeline.options import Options
from tests.evaluation.catalogue import catalogue, with_rows

QUICK = {"folds": 3, "repeats": 1}
SMALL = "mlp+bands=8+hidden=4+epochs=20"


def predictions(data, methods, split):
    setups = parse_setups(methods)
    made = predict_splits(setups, prepare(setups, data), [split], Options(), "")
    return np.array([made[setup.name][0].log_odds for setup in setups])


def test_arbitrary_labels_give_chance_though_each_event_could_be_learned_by_heart():
    data = catalogue(80, 40, stations=2, tone=0)
    methods = "paper+hidden=8+epochs=20,mlp+smote+epochs=20,mlp+oversample+epochs=20"
    for name, scores in evaluate_methods(data, methods, Plan(**QUICK)).methods.items():
        assert scores.records["balanced_accuracy"] == pytest.approx(0.5, abs=0.12), name
        assert scores.records["auc"] == pytest.approx(0.5, abs=0.13), name
    # The check can fail: with the same events on both sides, the labels are learned.
    first = np.arange(len(data.rows)) % 2 == 0
    leaked = predictions(data, "mlp+raw", Split(first, ~first))[0]
    assert np.mean((leaked > 0) == data.classes[~first]) > 0.9


@pytest.mark.parametrize("method", [f"{SMALL}+smote", f"{SMALL}+undersample", "rbf", "logistic"])
def test_nothing_of_one_test_record_reaches_the_prediction_of_another(method):
    data = catalogue(18, 9, stations=1, tone=0.2, recipe="default")
    split = event_folds(data, 3, 1, 0)[0]
    others = np.flatnonzero(split.test)[1:]
    windows, rows = data.windows.copy(), list(data.rows)
    windows[others] = np.random.default_rng(1).normal(size=windows[others].shape).cumsum(axis=1)
    for index in others:
        rows[index] = replace(rows[index], label="explosion")
    before, after = (
        predictions(d, method, split)[0] for d in (data, with_rows(replace(data, windows=windows), rows))
    )
    assert after[0] == before[0]
    assert after[1] != before[1]


def test_the_majority_baseline_is_always_there_and_shows_what_accuracy_hides():
    majority = evaluate_methods(catalogue(27, 3), SMALL, Plan(**QUICK)).methods["majority"]
    for level in (majority.records, majority.events):
        assert (level["accuracy"], level["balanced_accuracy"], level["auc"], level["recall"]) == (
            0.9,
            0.5,
            0.5,
            0,
        )


def test_remedies_and_calibration_win_back_the_rare_class():
    remedies = [f"{SMALL}+raw+{balancing}" for balancing in ("oversample", "undersample", "smote", "weights")]
    names = [f"{SMALL}+raw", SMALL, *remedies]
    methods = evaluate_methods(
        catalogue(200, 24, stations=1, tone=0.035), ",".join(names), Plan(**QUICK)
    ).methods
    untreated, *treated = (methods[name].records["recall"] for name in names)
    assert min(treated) > untreated + 0.15


def test_a_costly_miss_or_a_higher_prior_trades_false_alarms_for_recall():
    data = catalogue(20, 20, stations=1, tone=0.04)
    plain, costly, expected = (
        evaluate_methods(data, SMALL, Plan(**QUICK, **asked)).methods[SMALL].records
        for asked in ({}, {"cost": 9}, {"prior": 0.9})
    )
    assert costly["fn"] < plain["fn"] and costly["fp"] > plain["fp"]
    assert (costly["fn"], costly["fp"]) == (expected["fn"], expected["fp"])


def test_the_vote_follows_the_majority_of_the_other_methods():
    voters = [SMALL, "paper+bands=4+hidden=2", "rbf+bands=6"]
    methods = evaluate_methods(catalogue(tone=0.03), ",".join([*voters, "vote"]), Plan(**QUICK)).methods
    ayes = sum((methods[name].log_odds >= 0).astype(int) for name in voters)
    assert {1, 2} <= set(ayes.ravel())
    assert ((methods["vote"].log_odds >= 0) == (ayes >= 2)).all()


def test_results_do_not_depend_on_the_workers_or_the_other_methods_but_on_the_seed():
    def log_odds(methods, jobs, seed):
        plan = Plan(**QUICK, seed=seed)
        return evaluate_methods(catalogue(), methods, plan, Options(jobs=jobs)).methods[SMALL].log_odds

    assert (log_odds(SMALL, 1, 0) == log_odds(f"rbf+bands=4,{SMALL}", 3, 0)).all()
    assert (log_odds(SMALL, 1, 0) != log_odds(SMALL, 1, 1)).all()


def test_a_record_that_is_too_short_for_one_method_is_skipped_by_all():
    data = catalogue(recipe="default")
    data.windows[0, -100:] = np.nan
    evaluation = evaluate_methods(data, f"{SMALL},logistic,vote", Plan(**QUICK))
    skips = {name: scores.records.skipped for name, scores in evaluation.methods.items()}
    assert skips == {SMALL: 1, "logistic": 1, "vote": 1, "majority": 1}
    assert evaluation.methods[SMALL].records["accuracy"] == 1
    assert evaluation.summary.reasons == {"too_short": 1}


def test_a_held_out_period_scores_only_its_own_events():
    plan = Plan(hold_out="period", since="2020-01-17")
    scores = evaluate_methods(catalogue(), SMALL, plan).methods[SMALL]
    assert (scores.events.scored, scores.events.skipped, scores.events["accuracy"]) == (8, 0, 1)


def test_the_experiments_give_a_mean_and_deviation_for_each_step():
    plan = Plan(**QUICK, experiments="counter-examples,hidden-units", counter_examples=4, cycles=3)
    evaluation = evaluate_methods(catalogue(20, 20, stations=1, tone=0.06), SMALL, plan)
    written = evaluation.as_dict()
    few, curve = written["counter_examples"][SMALL], evaluation.counter_examples[SMALL]
    assert few["steps"] == [1, 2, 3, 4]
    assert few["balanced_accuracy"]["mean"][3] > few["balanced_accuracy"]["mean"][0]
    assert few["auc"]["sd"][0] == pytest.approx(np.std(curve.values["auc"][0], ddof=1))
    sizes = written["hidden_units"][SMALL]
    means = dict(zip(sizes["steps"], sizes["balanced_accuracy"]["mean"], strict=True))
    assert means[sizes["best"]] == pytest.approx(max(means.values()))
    assert len(set(sizes["auc"]["mean"])) > 1


def test_three_classes_are_told_apart_by_their_reconstruction_goals_and_by_an_mlp():
    methods = f"paper+bands=12+hidden=8,{SMALL},autoencoder+bands=4"
    classes = evaluate_methods(catalogue(others=9), methods, Plan(**QUICK, experiments="classes")).classes
    assert list(classes) == ["paper+bands=12+hidden=8", SMALL, "majority"]
    for name in list(classes)[:2]:
        assert (classes[name].confusion == np.diag([24, 24, 18])).all()
        assert classes[name].events["balanced_accuracy"] == 1
    assert classes["majority"].records["balanced_accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("method", "experiment", "error", "message"),
    [
        (SMALL, "classes", InputError, "events labelled `other`"),
        ("majority", "hidden-units", UsageError, "no method named has hidden units"),
        ("paper+lm", "", UsageError, "at most 400 weights, and this one has 264,385"),
    ],
)
def test_what_cannot_be_run_is_refused(method, experiment, error, message):
    with pytest.raises(error, match=message):
        evaluate_methods(catalogue(), method, Plan(**QUICK, experiments=experiment))


@pytest.mark.parametrize("weaker", ["earthquake", "explosion"])
def test_snr_alone_finds_whichever_class_is_weaker(weaker):
    data = catalogue(recipe="default")
    rows = [replace(row, snr=(3 if row.label == weaker else 30) + n / 9) for n, row in enumerate(data.rows)]
    assert evaluate_methods(with_rows(data, rows), "snr", Plan(**QUICK)).methods["snr"].events["f1"] == 1


def test_a_method_trained_on_one_set_is_scored_on_another():
    target = catalogue(5, 3)
    swap = {"earthquake": "explosion", "explosion": "earthquake"}
    swapped = with_rows(target, [replace(row, label=swap[row.label]) for row in target.rows])
    assert [transfer(SMALL, catalogue(), data).events["accuracy"] for data in (target, swapped)] == [1, 0]


def test_the_leader_is_named_with_the_methods_that_cannot_be_told_from_it():
    evaluation = evaluate_methods(catalogue(), f"{SMALL},rbf+bands=8", Plan(**QUICK))
    assert set(evaluation.leaders) == {SMALL, "rbf+bands=8"}
    assert "cannot be told from it" in evaluation.headline


def test_a_method_is_clearly_behind_by_its_paired_difference():
    evaluation = evaluate_methods(catalogue(), SMALL, Plan(**QUICK))
    methods = evaluation.as_dict()["methods"]
    behind, gap = methods["majority"]["behind"], methods[SMALL]["events"]["balanced_accuracy"] - 0.5
    assert (behind["method"], behind["difference"], methods[SMALL]["behind"]) == (
        SMALL,
        pytest.approx(gap),
        None,
    )
    assert 0 < behind["interval"][0] < gap
    assert (
        f"paired differences on the same events, the others are clearly behind, majority by {gap:.2f}"
        in evaluation.headline
    )
