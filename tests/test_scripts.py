"""The scripts that build the shipped models, in miniature: simulated sets, and stand-ins for the teachers."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import obspy
import pytest
from click.testing import CliRunner
from scipy import signal

import seisdisc
from seisdisc.methods.examples import NO_RECORD, Examples

pytest.importorskip("onnxruntime")
from scripts import default_model, material, real_sets, regional_model, teachers

SHAPES = {"hourcade": (3, 237, 50), "seisclass": (3, 100, 60), "quakexnet": (3, 129, 38)}


class StandIn:
    """Takes what the published model of its name takes, and keeps it."""

    def __init__(self, path, options):
        self.shape = SHAPES[path.stem]

    def get_inputs(self):
        return [SimpleNamespace(name="x")]

    def run(self, outputs, inputs):
        self.given = inputs["x"]
        assert (self.given.shape[1:], self.given.dtype) == (self.shape, np.float32)
        return [self.given.std(axis=(2, 3))]


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setattr(teachers.onnxruntime, "InferenceSession", StandIn)


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    for name in ("france", "landslides"):
        counts = {"earthquakes": 0, "explosions": 0, "others": 1} if name == "landslides" else {}
        seisdisc.simulate(
            folder / name, **{"earthquakes": 5, "explosions": 5} | counts, stations=1, distance_km=(20, 60)
        )
    for name in ("cascadia", "distant"):
        shutil.copytree(folder / ("france" if name == "cascadia" else "landslides"), folder / name)
    (aftershocks := folder / "continuous/ridgecrest_m64").mkdir(parents=True)
    samples = np.random.default_rng(0).normal(size=9000) * np.interp(
        np.arange(9000), [2500, 2501, 5000], [1, 99, 1]
    )
    header = {"sampling_rate": 100, "channel": "HHZ", "starttime": obspy.UTCDateTime(2019, 7, 4, 1)}
    obspy.Trace(samples, header).write(str(aftershocks / "CI.A.mseed"))
    (aftershocks / "stations.csv").write_text("station,latitude,longitude\nCI.A,35.27,-117\n")
    aftershocks.with_suffix(".events.csv").write_text(
        "time,latitude,longitude,depth_km,magnitude,label\n2019-07-04T01:00:20Z,35,-117,0,2,earthquake\n"
    )
    return folder


def test_one_command_builds_both_models_and_reads_neither(data, tmp_path, monkeypatch):
    small = {
        default_model: {
            "SIMULATIONS": {"scaling": 20, "pretraining": 40, "fine-tuning": 20, "calibration": 20},
            "PRETRAINING": replace(default_model.PRETRAINING, steps=2, batch=8),
            "FINE_TUNING": replace(default_model.FINE_TUNING, steps=2, batch=8),
        },
        regional_model: {
            "TRAINING_EVENTS": 50,
            "CALIBRATING_EVENTS": 50,
            "SCHEDULE": replace(regional_model.SCHEDULE, steps=2),
        },
        real_sets: {
            "LEARNED_SETS": ("france", "distant"),
            "RIPPLED": {"ridgecrest_m64": 2},
            "LANDSLIDE_ONSETS_S": (20,),
        },
    }
    for module, settings in small.items():
        for name, value in settings.items():
            monkeypatch.setattr(module, name, value)
    with monkeypatch.context() as patch:
        patch.setattr(seisdisc.models.storage, "safe_open", None)
        options = ["--data", data, "--peers", tmp_path, "-o", tmp_path]
        CliRunner().invoke(default_model.main, list(map(str, options)), catch_exceptions=False)
    start, default = (
        seisdisc.load_model(tmp_path / f"{name}.safetensors") for name in ("simulated", "default")
    )
    assert start.regional is None and not len(start.learned_from)
    assert default.regional and len(default.learned_from)
    assert all(
        event.p_explosion is not None for event in seisdisc.classify(data / "france", model=default).events
    )


def test_hourcades_input_is_the_spectrogram_that_its_authors_describe(tmp_path):
    window, asked = (
        np.random.default_rng(0).normal(size=(1, 3, 10_000)).cumsum(axis=2),
        teachers.Teachers(tmp_path),
    )
    asked.logits(window, 1500)
    filtered = signal.sosfiltfilt(signal.butter(4, 2, "highpass", fs=100, output="sos"), window[0, ::-1])
    expected = signal.spectrogram(
        filtered[:, 501:6501],
        100,
        signal.windows.tukey(100, 0.2),
        100,
        75,
        detrend="linear",
        mode="magnitude",
    )[2][:, 1:]
    np.testing.assert_allclose(
        asked._sessions["hourcade"].given[0],
        expected.mT / expected.max(axis=(1, 2), keepdims=True),
        atol=0.01,
    )


def test_a_teachers_lean_with_noise_is_taken_off_and_its_evidence_is_kept():
    rng = np.random.default_rng(0)
    classes, conditions = rng.integers(2, size=300), rng.normal(size=(300, 3))
    log_odds = np.array([[-6.0]]) + (4 * classes + conditions[:, 0])[:, None]
    opinions = material._without_bias(log_odds, conditions, Examples(None, classes, np.full(300, NO_RECORD)))
    np.testing.assert_allclose(opinions[:, 0], 4 * classes - 2, atol=1e-6)
