import json
from dataclasses import replace

import numpy as np
import obspy
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import seisdisc
from seisdisc.cli import main
from seisdisc.core.errors import UsageError
from seisdisc.evaluation.scores import score_model
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.methods.dataset import load_dataset
from seisdisc.pipeline.options import Options

MEASURES = "tp fp tn fn accuracy error_rate precision recall specificity f1 balanced_accuracy auc".split()  # noqa: SIM905


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


@pytest.mark.usefixtures("few_examples")
def test_the_result_file_holds_every_measure_for_records_and_events(simulated_manifest, tmp_path):
    methods = ["target-shifted+undersample", "ps-ratio", "snr"]
    result = run(
        simulated_manifest, "--method", ",".join(methods), "--folds", 2, "--repeats", 1, "-o", tmp_path / "r"
    )
    assert result.exit_code == 0, result.output
    written = json.loads((tmp_path / "r").read_text(), parse_constant=pytest.fail)["methods"]
    assert list(written) == [*methods, "majority"]
    for method in written.values():
        for level, count in (("records", 48), ("events", 24)):
            assert set(MEASURES) <= set(method[level]) & set(method[level]["intervals"])
            assert sum(method[level][name] for name in ("tp", "fp", "tn", "fn", "skipped")) == count
    auc = written[methods[0]]["events"]["auc"]
    assert auc > 0.8
    assert f"{auc:.2f} (" in result.stdout


def test_a_saved_model_is_scored_on_the_verdicts_that_classify_gives(tmp_path):
    manifest = seisdisc.simulate(tmp_path, earthquakes=8, explosions=8, others=4, seed=3)
    next(tmp_path.rglob("*.mseed")).write_bytes(b"")
    classified = seisdisc.classify(manifest, prior=0.3)
    labels = {row.event: row.label for row in classified.records}
    verdicts = [verdict for verdict in classified.events if labels[verdict.event] != "other"]
    right = [v.predicted == labels[v.event] for v in verdicts if v.predicted != "uncertain"]
    others = [v.predicted != "uncertain" for v in classified.events if labels[v.event] == "other"]
    written = seisdisc.evaluate(manifest, model="default", prior=0.3).as_dict()
    events = written["methods"]["target-shifted"]["events"]
    truth = [labels[verdict.event] == "explosion" for verdict in verdicts]
    assert events["auc"] == pytest.approx(roc_auc_score(truth, [v.p_explosion for v in verdicts]))
    assert events["tp"] + events["fp"] == sum(verdict.p_explosion >= 0.5 for verdict in verdicts)
    assert events["labelled"] == len(right) / 16
    assert events["error_among_labelled"] == pytest.approx(1 - np.mean(right))
    assert events["other_labelled"] == np.mean(others)
    assert written["data"]["skipped"] == 1
    assert [run(manifest, "--model", "default", *strict).exit_code for strict in ([], ["--strict"])] == [0, 1]


def test_the_vote_in_a_fold_and_that_of_a_saved_model_are_the_vote_of_classify(simulated_manifest):
    model = seisdisc.load_model()
    # So low a limit makes some stations unfamiliar, and those do not vote.
    dataset = load_dataset(checked_inputs([simulated_manifest]), model.recipe, Options())
    limit = float(np.quantile(model.assess(dataset.features)[1], 0.7))
    model = replace(model, calibration=replace(model.calibration, novelty_limit=limit + 1e-3))
    verdicts = seisdisc.classify(simulated_manifest, model=model).events
    assert {verdict.stations for verdict in verdicts} >= {1, 2}
    saved = seisdisc.evaluate(simulated_manifest, model=model).methods[model.method]
    for scores, tolerance in ((saved, 0), (score_model(model, dataset), 2e-4)):  # windows are kept as float32
        given = dict(zip(scores.by_event.events, scores.by_event.p_explosion[0].round(4), strict=True))
        assert given == pytest.approx({v.event: v.p_explosion for v in verdicts}, abs=tolerance, rel=0)


@pytest.mark.parametrize("counts", [(0, 1, 0), (0, 0, 1)])
def test_a_saved_model_is_scored_even_on_one_class(counts, tmp_path):
    manifest = seisdisc.simulate(
        tmp_path / "in", **dict(zip(("earthquakes", "explosions", "others"), counts, strict=True))
    )
    result = run(manifest, "--model", "default", "-o", tmp_path / "r", "--report", tmp_path / "r.html")
    assert result.exit_code == 0, result.output
    written = json.loads((tmp_path / "r").read_text(), parse_constant=pytest.fail)
    assert written["methods"]["target-shifted"]["records"]["auc"] is None


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--model", "default", "--method", "mlp"], 2, "leave out method"),
        (["--model", "default", "--folds", "3"], 2, "leave out folds"),
        (["--model", "default", "--rate", "40"], 2, "its own rate"),
        (["--method", "svm"], 2, "no method 'svm'"),
        (["--folds", "13"], 1, "13 folds need 13 usable earthquakes"),
        (["--onset", "9999"], 1, "no labelled record is usable"),
    ],
)
def test_a_wrong_call_or_too_little_data_gets_a_clear_message(simulated_manifest, arguments, status, message):
    result = run(simulated_manifest, *arguments)
    assert (result.exit_code, message in result.stderr) == (status, True), result.output


def test_an_input_is_never_overwritten(simulated_manifest):
    before = simulated_manifest.read_bytes()
    assert [run(simulated_manifest, flag, simulated_manifest).exit_code for flag in ("-o", "--report")] == [
        2,
        2,
    ]
    assert simulated_manifest.read_bytes() == before


def test_an_output_whose_name_promises_another_format_is_refused(simulated_manifest, tmp_path):
    for option, name in (("-o", "r.csv"), ("--report", "r.pdf")):
        assert run(simulated_manifest, option, tmp_path / name).exit_code == 2
    with pytest.raises(UsageError, match="safetensors"):
        seisdisc.train(simulated_manifest, output=tmp_path / "m.onnx")


def test_the_table_says_when_only_file_names_tell_events_apart(tmp_path):
    for n in range(4):
        (folder := tmp_path / ("earthquakes", "explosions")[n % 2]).mkdir(exist_ok=True)
        samples = np.random.default_rng(n).normal(size=6000).astype("f4")
        trace = obspy.Trace(samples, {"station": "A", "channel": "HHZ", "sampling_rate": 100})
        trace.write(str(folder / f"{n}.sac"), format="SAC")
    result = run(tmp_path, "--method", "snr", "--folds", 2, "--repeats", 1, "--onset", 11, "-j", 1)
    assert "events (may not be independent)" in result.stdout, result.output


def test_with_a_history_the_events_have_the_probabilities_of_classify(simulated_manifest, tmp_path):
    quarry = [f"2019-{m:02}-{d:02}T12:00:00Z,b{m}.{d},explosion" for m in range(1, 13) for d in range(1, 25)]
    quakes = [
        f"2018-{m:02}-{h + 1:02}T{h:02}:00:00Z,q{m}.{h},earthquake" for m in range(1, 13) for h in range(24)
    ]
    (past := tmp_path / "past.csv").write_text("\n".join(["time,event,label", *quarry, *quakes]))
    verdicts = seisdisc.classify(simulated_manifest, history=past, jobs=1).events
    methods = seisdisc.evaluate(simulated_manifest, model="default", history=past, jobs=1).methods
    for name, column in (("target-shifted", "p_explosion"), ("target-shifted without history", "p_waveform")):
        given = dict(zip(methods[name].by_event.events, methods[name].by_event.p_explosion[0], strict=True))
        # classify adds the history to a probability that it has already rounded.
        assert given == pytest.approx({v.event: getattr(v, column) for v in verdicts}, abs=5e-3)
    assert max(abs(v.p_explosion - v.p_waveform) for v in verdicts) > 0.05


def test_a_table_of_events_gives_the_history_the_times_of_undated_records(samples, tmp_path):
    trace = obspy.read(min(samples.glob("*/*.mseed")))[0]
    trace.stats.starttime = obspy.UTCDateTime(0)
    trace.write(tmp_path / "a.mseed")
    (records := tmp_path / "records.csv").write_text("path,event\na.mseed,noon\n")
    (events := tmp_path / "events.csv").write_text("event,label,time\nnoon,explosion,2021-03-03T12:00:00Z\n")
    quarry = [f"2019-{m:02}-{d:02}T12:00:00Z,b{m}.{d},explosion" for m in range(1, 13) for d in range(1, 25)]
    quakes = [f"2018-{m:02}-09T{h:02}:00:00Z,q{m}.{h},earthquake" for m in range(1, 13) for h in range(24)]
    (past := tmp_path / "past.csv").write_text("\n".join(["time,event,label", *quarry, *quakes]))
    methods = seisdisc.evaluate(records, events, model="default", history=past, jobs=1).methods
    assert methods["target-shifted"].history["noon"].time > 1
