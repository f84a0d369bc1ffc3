import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import seisdisc
from seisdisc.cli import main
from seisdisc.core.errors import InputError, UsageError
from seisdisc.methods.registry import parse_setups, prepare
from seisdisc.models.storage import save_model
from tests.evaluation.catalogue import catalogue, with_rows

SMALL = "paper+bands=8+hidden=4"
NETWORKS = [
    "paper",
    "inverted",
    "nonzero",
    "autoencoder",
    "mlp",
    "rbf",
    "hybrid",
    "mlp+lm+bands=8+hidden=4+members=2",
]


def edited(manifest, folder, edit):
    with manifest.open() as table:
        rows = edit([row | {"path": manifest.parent / row["path"]} for row in csv.DictReader(table)])
    with (folder / "edited.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return folder / "edited.csv"


@pytest.mark.parametrize(
    ("method", "concept"), [*((m, "explosion") for m in NETWORKS), ("paper", "earthquake")]
)
def test_a_saved_network_says_what_the_evaluated_one_did(method, concept, tmp_path):
    data = catalogue(2, 2)
    fitted = prepare(parse_setups(method, concept=concept), data)[0].fit()
    save_model(fitted.model, tmp_path / "model")
    log_odds, _ = seisdisc.load_model(tmp_path / "model").assess(data.features)
    np.testing.assert_allclose(log_odds, fitted.model.assess(data.features)[0], atol=1e-5)
    assert ((log_odds > 0) == data.classes).all()


@pytest.mark.parametrize("method", ["paper+hidden=8", "mlp", "mlp+raw"])
def test_a_saved_network_finds_a_record_like_neither_class_strange(method):
    data = catalogue(others=3)
    model = prepare(parse_setups(method), data)[0].fit().model
    strange = model.assess(data.features)[1] > model.calibration.novelty_limit
    assert (strange == (data.classes == 2)).all()


def test_the_papers_model_trains_from_the_command_and_classifies_without_torch(simulated_manifest, tmp_path):
    model = str(tmp_path / "m.safetensors")
    settings = ["--method", "paper", "--delay", "0.5", "--prior", "0.2"]
    short = CliRunner().invoke(
        main, ["train", str(simulated_manifest), "-o", model, *settings[:2], "--rate", "20"]
    )
    assert short.exit_code == 1 and "too_short" in short.stderr
    result = CliRunner().invoke(main, ["train", str(simulated_manifest), "-o", model, *settings])
    assert result.exit_code == 0, result.output
    assert "balanced accuracy" in result.stdout
    loaded = seisdisc.load_model(model)
    assert (loaded.recipe.name, loaded.recipe.delay_s, loaded.calibration.prior) == ("paper", 0.5, 0.2)
    assert loaded.card["training_events"] == {"earthquake": 12, "explosion": 12}
    assert loaded.card["cross_validated"]["events"]["auc"] in result.stdout
    script = (
        "import seisdisc, sys; result = seisdisc.classify(sys.argv[1], model=sys.argv[2]); "
        "print(len(result.events), sorted({'torch', 'sklearn'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, simulated_manifest, model], text=True)
    assert printed.strip() == "24 []"


def test_training_is_reproducible_from_its_seed(simulated_manifest, tmp_path):
    def trained(seed, jobs):
        seisdisc.train(simulated_manifest, output=tmp_path / "m", method=SMALL, seed=seed, jobs=jobs)
        return (tmp_path / "m").read_bytes()

    assert trained(1, 1) == trained(1, 2) != trained(2, 1)


@pytest.mark.usefixtures("few_examples")
def test_adapting_the_default_model_points_out_a_wrong_label(simulated_manifest, tmp_path):
    verdicts = seisdisc.classify(simulated_manifest).events
    surest = max(verdicts, key=lambda verdict: verdict.p_explosion).event
    table = edited(
        simulated_manifest,
        tmp_path,
        lambda rows: [row | {"label": "earthquake"} if row["event"] == surest else row for row in rows],
    )
    result = CliRunner().invoke(main, ["train", str(table), "--from", "default", "-o", str(tmp_path / "m")])
    assert result.exit_code == 0, result.output
    suspects = result.stdout.partition("look wrong")[2].splitlines()[2:]
    assert suspects[0].split()[:2] == [surest, "earthquake"]
    assert "before adapting" in result.stdout
    card, start = seisdisc.load_model(tmp_path / "m").card, seisdisc.load_model()
    assert (card["adapted_from"], card["fails_on"]) == (start.name, start.card["fails_on"])


def test_one_event_a_class_trains_but_claims_no_score(simulated_manifest, tmp_path):
    table = edited(
        simulated_manifest, tmp_path, lambda rows: list({row["label"]: row for row in rows}.values())
    )
    result = CliRunner().invoke(main, ["train", str(table), "--method", SMALL, "-o", str(tmp_path / "m")])
    assert result.exit_code == 0 and "no cross-validated score" in result.stdout
    assert {verdict.predicted for verdict in seisdisc.classify(table, model=tmp_path / "m").events} == {
        "uncertain"
    }


def test_one_class_alone_is_refused(simulated_manifest, tmp_path):
    table = edited(simulated_manifest, tmp_path, lambda rows: [r for r in rows if r["label"] == "earthquake"])
    with pytest.raises(InputError, match="no usable explosion"):
        seisdisc.train(table, output=tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"from_model": "default", "rate": 40}, "its own rate"),
        ({"from_model": "default", "delay": 1}, "its own delay"),
        ({"from_model": "default", "recipe": "paper"}, "its own recipe"),
        ({"from_model": "default", "method": "mlp"}, "only the target-shifted method"),
        ({"method": "logistic"}, "for `evaluate` only"),
        ({"method": "mlp,paper"}, "one method"),
        ({"seed": -1}, "seed"),
    ],
)
def test_settings_that_clash_are_refused(simulated_manifest, settings, message):
    with pytest.raises(UsageError, match=message):
        seisdisc.train(simulated_manifest, **settings)


def test_neither_the_table_nor_the_starting_model_is_overwritten(simulated_manifest, tmp_path):
    start = shutil.copy(seisdisc.models.storage.model_path("default"), tmp_path)
    for output in (simulated_manifest, start):
        with pytest.raises(UsageError, match=r"never overwritten|would not hold"):
            seisdisc.train(simulated_manifest, output=output, from_model=start)


@pytest.mark.parametrize("concept", [0, 1])
def test_the_concept_learner_trains_on_one_class_alone(concept):
    data = catalogue(20, 20, stations=1)
    seen = (data.classes == concept) & (np.arange(40) < 28)
    model = prepare(parse_setups("autoencoder+bands=12+hidden=2"), data.take(seen))[0].fit().model
    right = (model.assess(data.features)[0] > 0) == data.classes
    assert right[data.classes != concept].all() and right[~seen & (data.classes == concept)].mean() > 0.6


def test_a_table_of_decisions_corrects_the_labels_that_are_learned(simulated_manifest, tmp_path):
    with simulated_manifest.open() as table:
        event = next(row["event"] for row in csv.DictReader(table) if row["label"] == "earthquake")
    (decisions := tmp_path / "decisions.csv").write_text(f"event,label\n{event},quarry blast\n")
    model = seisdisc.train(simulated_manifest, decisions, method=SMALL, jobs=1).model
    assert model.card["training_events"] == {"earthquake": 11, "explosion": 13}


def test_a_model_claims_no_distance_that_its_window_cannot_hold():
    data = catalogue(2, 2)
    far = with_rows(data, [replace(row, distance_km=100.0 * (1 + n)) for n, row in enumerate(data.rows)])
    assert prepare(parse_setups(SMALL), far)[0].fit().model.distance_km == (80, 250)


def test_a_model_of_one_network_is_adapted_without_folds(simulated_manifest, tmp_path):
    start = seisdisc.load_model(Path(__file__).parents[1] / "stored/format_1/target-shifted.safetensors")
    assert len(start.network.weights["output.bias"]) == 1
    seisdisc.train(simulated_manifest, from_model=start, output=tmp_path / "adapted.safetensors")
    assert seisdisc.load_model(tmp_path / "adapted.safetensors").card["adapted_from"] == start.name


@pytest.mark.usefixtures("few_examples")
def test_train_says_first_that_it_left_a_model_unchanged(simulated_manifest, tmp_path):
    swapped = {"earthquake": "explosion", "explosion": "earthquake"}
    table = edited(
        simulated_manifest, tmp_path, lambda rows: [r | {"label": swapped[r["label"]]} for r in rows]
    )
    result = CliRunner().invoke(main, ["train", str(table), "--from", "default", "-o", str(tmp_path / "m")])
    start, saved = seisdisc.load_model(), seisdisc.load_model(tmp_path / "m")
    assert result.stdout.startswith(f"The model is unchanged: it is still {start.name}")
    np.testing.assert_equal(dict(saved.network.weights), dict(start.network.weights))
