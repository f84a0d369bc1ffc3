"""A probability that is shown never contradicts the label beside it."""

import math
from dataclasses import replace

import pytest

from seisdisc.core.reasons import Reason
from seisdisc.core.row import Row
from seisdisc.io.rows import result_of
from seisdisc.models.model import Calibration
from seisdisc.pipeline.vote import judge_record
from seisdisc.reports.numbers import shown_probability


def shown(probability, cost=1.0, always_label=False, row=None):
    calibration = Calibration(1, 0, confidence=0.7, cost=cost)
    outcome = replace(result_of(row or Row("")), log_odds=math.log(probability / (1 - probability)))
    judged = judge_record(outcome, calibration, always_label)
    return f"{judged.predicted} {shown_probability(judged, calibration)}"


@pytest.mark.parametrize(
    ("probability", "cost", "expected"),
    [
        (0.698, 1, "uncertain 0.69"),
        (0.69999, 1, "uncertain 0.69"),
        (0.702, 1, "explosion 0.70"),
        (0.303, 1, "uncertain 0.31"),
        (0.298, 1, "earthquake 0.30"),
        (0.999, 1, "explosion 1.00"),
        (0.001, 1, "earthquake 0.00"),
        (0.436, 3, "uncertain 0.43"),  # The threshold is 7/16.
        (0.3185, 5, "explosion 0.32"),  # 7/22
        (0.001, 1000, "uncertain 0.001"),  # Between 3/7003 and 7/3007.
    ],
)
def test_a_probability_is_rounded_to_its_labels_side_of_the_threshold(probability, cost, expected):
    assert shown(probability, cost) == expected


def test_a_forced_label_on_weak_evidence_does_not_look_confident():
    assert shown(0.698, always_label=True) == "explosion 0.69"


def test_a_doubt_of_another_kind_leaves_the_probability_as_it_is():
    assert shown(0.698, row=Row("", reason=Reason.UNFAMILIAR.because("noise?"))) == "uncertain 0.70"
