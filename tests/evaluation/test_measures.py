import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from seisdisc.core.row import Row
from seisdisc.evaluation.measures import measure, measure_classes, reliability
from seisdisc.evaluation.scores import score
from seisdisc.io.rows import result_of


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.5, 0.7, 1])), max_size=30))
def test_measures_agree_with_scikit_learn(pairs):
    truth, p = map(np.array, zip(*pairs, (True, 0.6), (False, 0.6), strict=True))
    called = p >= 0.5
    tn, fp, fn, tp = metrics.confusion_matrix(truth, called).ravel()
    expected = {
        "tp": tp,
        "fp": fp,
        "tn": tn,
        "fn": fn,
        "accuracy": metrics.accuracy_score(truth, called),
        "error_rate": metrics.zero_one_loss(truth, called),
        "precision": metrics.precision_score(truth, called),
        "recall": metrics.recall_score(truth, called),
        "specificity": metrics.recall_score(~truth, ~called),
        "f1": metrics.f1_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "auc": metrics.roc_auc_score(truth, p),
    }
    measured = measure(truth, p, np.arange(len(p)))
    for name, value in expected.items():
        assert measured[name] == pytest.approx(value), name
        assert measured.intervals[name][0] <= measured[name] <= measured.intervals[name][1]


@pytest.mark.parametrize(("found", "of"), [(5, 5), (7, 10), (80, 100)])
def test_the_interval_of_a_share_is_jeffreys(found, of):
    truth = np.arange(of + 9) < of
    measured = measure(truth, (np.arange(of + 9) < found).astype(float), np.arange(of + 9))
    expected = stats.beta(found + 0.5, of - found + 0.5).ppf([0.025, 0.975])
    assert measured.intervals["recall"] == pytest.approx(expected, abs=0.035)


def test_intervals_cover_the_truth_nineteen_times_in_twenty():
    rng, truth = np.random.default_rng(0), np.arange(60) < 15
    actual = {"balanced_accuracy": stats.norm.cdf(0.8), "auc": stats.norm.cdf(1.6 / 2**0.5)}
    runs = [measure(truth, expit(rng.normal(np.where(truth, 0.8, -0.8))), np.arange(60)) for _ in range(200)]
    for name, value in actual.items():
        assert 0.9 <= np.mean([run.intervals[name][0] <= value <= run.intervals[name][1] for run in runs]) < 1


def test_more_records_of_the_same_events_do_not_narrow_an_interval():
    truth, p, events = np.arange(20) < 10, np.random.default_rng(0).random(20), np.arange(20)
    once, tenfold = measure(truth, p, events), measure(*(np.repeat(a, 10) for a in (truth, p, events)))
    for name in ("balanced_accuracy", "auc"):
        assert tenfold.intervals[name] == pytest.approx(once.intervals[name])


def test_a_skipped_record_counts_as_half_an_error_only_where_that_is_said():
    measured = measure([True, True, False, False, False], [0.9, np.nan, 0.1, 0.8, 0.2], np.arange(5))
    assert (measured.scored, measured.skipped) == (4, 1)
    assert measured["balanced_accuracy"] == pytest.approx((1 + 2 / 3) / 2)
    assert measured["balanced_accuracy_with_skips"] == pytest.approx((1.5 / 2 + 2 / 3) / 2)


def test_repeats_are_averaged():
    measured = measure([True, False], [[0.9, 0.1], [0.2, 0.3]], [0, 1])
    assert (measured["tp"], measured["fn"], measured["tn"], measured["auc"]) == (0.5, 0.5, 1, 0.5)


def test_what_is_undefined_is_null_in_json():
    text = json.dumps(measure([True, True], [0.1, 0.2], [0, 1]).as_dict(), allow_nan=False)
    written = json.loads(text)
    assert (written["recall"], written["precision"], written["auc"]) == (0, None, None)


def test_three_class_recalls_agree_with_scikit_learn():
    classes, called = np.random.default_rng(0).integers(3, size=(2, 50))
    measured = measure_classes(classes, called[None], np.arange(50), "abc")
    assert [measured[name] for name in "abc"] == pytest.approx(
        metrics.recall_score(classes, called, average=None)
    )
    assert measured["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(classes, called))


def test_calibration_error_weights_the_classes_as_the_probabilities_assume():
    truth = np.arange(100) < 10
    assert reliability(truth, np.full(100, 0.5)).error == pytest.approx(0)
    assert reliability(truth, np.full(100, 0.5), prior=0.1).error == pytest.approx(0.4)
    assert reliability(truth, np.full(100, 0.9)).error == pytest.approx(0.4)


def test_events_get_one_vote_a_station_and_are_skipped_only_with_all_their_records():
    def row(event, station, label="explosion"):
        return Row("file", f"XX.{station}..HHZ", event, label)

    rows = [row("a", "S1"), row("a", "S1"), row("a", "S1"), row("a", "S2"), row("slide", "S1", "other")]
    outcomes = [
        replace(result_of(row), station=row.channel, log_odds=odds)
        for row, odds in zip(rows, [-1, -1, -1, 2, 5], strict=True)
    ]
    scores = score([outcomes], [row("a", "S3"), row("b", "S1", "earthquake")])
    assert (scores.records["fn"], scores.records["tp"], scores.records.skipped) == (3, 1, 2)
    assert (scores.events["fn"], scores.events["tp"], scores.events.skipped) == (0, 1, 1)
