"""Users' own scikit-learn classifiers, and the features as a DataFrame for them."""

import json

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import seisdisc
from seisdisc.core.errors import UsageError
from seisdisc.evaluation.protocol import Plan
from seisdisc.evaluation.study import evaluate_methods
from seisdisc.methods.registry import parse_setups
from tests.evaluation.catalogue import catalogue


def test_any_classifier_is_a_method_and_learns_classes_that_lie_apart():
    forest = RandomForestClassifier(20)
    setups = parse_setups(
        [forest, SVC(), make_pipeline(PCA(5), SVC()), KNeighborsClassifier(3), "vote"], "paper"
    )
    methods = evaluate_methods(catalogue(), setups, Plan(folds=2, repeats=1)).methods
    names = ["RandomForestClassifier", "SVC", "SVC 2", "KNeighborsClassifier", "vote"]
    assert list(methods) == [*names, "majority"]
    assert min(methods[name].events["auc"] for name in names) > 0.9
    assert not hasattr(forest, "estimators_")


def test_a_classifier_is_evaluated_from_waveforms_to_the_report(simulated_manifest, tmp_path):
    outputs = {"output": tmp_path / "result.json", "report": tmp_path / "report.html"}
    seisdisc.evaluate(simulated_manifest, method=SVC(C=3), folds=2, repeats=1, jobs=1, **outputs)
    assert json.loads(outputs["output"].read_text())["methods"]["SVC"]["recipe"] == "default"
    assert "SVC(C=3)" in outputs["report"].read_text()


@pytest.mark.parametrize("method", [SVC, Ridge(), 3])
def test_what_is_no_classifier_is_refused(samples, method):
    with pytest.raises(UsageError, match="scikit-learn classifier"):
        seisdisc.evaluate(samples, method=method)


@pytest.mark.parametrize("recipe", ["default", "discriminants"])
def test_the_data_frame_holds_the_features_beside_their_records(samples, recipe):
    found = seisdisc.features(samples, recipe=recipe, jobs=1)
    frame = found.to_dataframe()
    np.testing.assert_array_equal(frame[found.columns], found.features)
    assert list(frame["label"]) == [row.label for row in found.records]
