import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from seisdisc.cli import main


def call(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def modules_after(*arguments):
    program = "import sys; from seisdisc.cli import main; main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_the_samples_get_their_own_labels(samples):
    result = call("classify", samples)
    labels = {row["event"]: row["label"] for row in rows_of((samples / "manifest.csv").read_text())}
    assert result.exit_code == 0
    assert result.stdout.startswith("event,predicted,p_explosion,stations,flags,reason,model,time,")
    assert {row["event"]: row["predicted"] for row in rows_of(result.stdout)} == labels


def test_the_records_table_is_the_next_runs_input(samples, tmp_path):
    first = call("classify", samples, "--records", tmp_path / "records.csv")
    assert call("classify", tmp_path / "records.csv").stdout == first.stdout


def test_a_feature_file_opens_without_pickle(samples, tmp_path):
    assert call("features", samples, "-o", tmp_path / "f.npz", "--recipe", "paper").exit_code == 0
    stored = np.load(tmp_path / "f.npz")
    count = len(stored["path"])
    assert (stored["features"].shape, stored["features"].dtype) == ((count, 2049), np.float32)
    assert {len(stored[name]) for name in ("channel", "onset", "event", "label")} == {count}
    assert set(stored["label"]) == {"earthquake", "explosion"}
    assert json.loads(stored["metadata"].item())["recipe"]["rate_hz"] == 100


def test_exit_status_tells_usable_from_strict_from_a_wrong_call(samples, tmp_path):
    bad = tmp_path / "bad.sac"
    bad.write_bytes(b"")
    mixed = call("classify", samples, bad)
    assert (mixed.exit_code, "bad.sac" in mixed.stderr) == (0, True)
    assert call("classify", samples, bad, "--strict").exit_code == 1
    assert call("classify", bad).exit_code == 1
    assert call("classify", samples, "--model", bad).exit_code == 1
    assert call("classify", samples, "--onset", "soon").exit_code == 2


@pytest.mark.parametrize("pattern", ["manifest.csv", "*/*.mseed"])
def test_an_input_is_never_overwritten(samples, tmp_path, pattern):
    folder = shutil.copytree(samples, tmp_path / "copy")
    victim = next(folder.glob(pattern))
    before = victim.read_bytes()
    assert call("classify", folder, "-o", victim).exit_code == 2
    assert victim.read_bytes() == before


@pytest.mark.parametrize("verb", ["classify", "features"])
def test_a_run_into_its_own_input_folder_can_be_repeated(samples, tmp_path, verb):
    folder = shutil.copytree(samples, tmp_path / "copy")
    output = folder / {"classify": "events.csv", "features": "features.npz"}[verb]
    assert [call(verb, folder, "-o", output).exit_code for _ in range(2)] == [0, 0]


def test_inspect_explains_a_waveform_and_a_model(samples, tmp_path):
    record = shutil.copy(
        next(samples.glob("*/*.mseed")), tmp_path
    )  # Away from the manifest, which has its onset.
    result = call("inspect", record, "-o", tmp_path / "plot.png")
    assert all(word in result.stdout for word in ("chosen", "onset", "(auto)", "flags", "verdict"))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "0 to 250 km" in call("inspect", "default").stdout


def test_help_imports_no_numerical_library():
    assert not modules_after("--help") & {"numpy", "obspy", "torch"}


@pytest.mark.parametrize("suffix", ["Z.sac", ".mseed"])
def test_classifying_imports_no_slow_library(samples, suffix):
    slow = {"torch", "scipy", "sklearn", "matplotlib", "pandas", "obspy.signal"}
    assert not modules_after("classify", str(next(samples.glob(f"*/*{suffix}")))) & slow


@pytest.mark.parametrize("verb", ["train", "evaluate"])
def test_help_sets_the_papers_options_apart(verb):
    everyday, papers = call(verb, "--help").stdout.split("2000 paper:")
    assert "--from" in everyday and "--concept" not in everyday and "--concept" in papers
