import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import seisdisc
from seisdisc.core.errors import OutputError
from seisdisc.io import read
from seisdisc.pipeline.journal import open_journal

STOPPED_RUN = """
import os, sys, seisdisc
def stop(stage, done, total):
    if stage == "Reading" and done > 300:
        os.killpg(0, int(sys.argv[3]))
seisdisc.features(sys.argv[1], output=sys.argv[2], onset=15, progress=stop)
"""


def test_results_depend_neither_on_workers_nor_on_the_order_of_inputs(simulated_manifest):
    files = sorted(simulated_manifest.parent.glob("*/*"))
    one, three = seisdisc.classify(files, jobs=1), seisdisc.classify(files[::-1], jobs=3)
    assert len(one.events) == 24
    assert (one.events, one.records) == (three.events, three.records)


@pytest.mark.skipif(sys.platform != "linux", reason="the fault reaches the workers by forking")
def test_results_that_stay_packed_in_a_large_run_are_the_same(simulated_manifest, monkeypatch):
    monkeypatch.setattr("seisdisc.pipeline.batching.BATCH_FILES", (10, 10))
    usual = seisdisc.classify(simulated_manifest, jobs=1)
    monkeypatch.setattr("seisdisc.pipeline.run.UNPACKED_RECORDS", 0)
    packed = seisdisc.classify(simulated_manifest, jobs=1)
    assert not isinstance(packed.judged[-1].result.stations, tuple)
    assert (packed.events, packed.records, packed.summary) == (usual.events, usual.records, usual.summary)


def test_a_file_that_kills_its_worker_costs_only_itself(simulated_manifest, monkeypatch):
    expected = seisdisc.features(simulated_manifest)
    victim = next(row.path for row in expected.records[20:] if row.path.endswith(".mseed"))
    read_file = read.read_file
    monkeypatch.setattr(
        read, "read_file", lambda path, *rest: os._exit(9) if path == victim else read_file(path, *rest)
    )
    found = seisdisc.features(simulated_manifest, jobs=2)
    assert [row.path for row in found.summary.skipped if row.reason.startswith("crashed")] == [victim]
    others = [row.path != victim for row in expected.records]
    np.testing.assert_allclose(found.features, expected.features[others], atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="needs process groups and forked workers")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_output(archive, tmp_path, monkeypatch, how):
    whole, resumed = tmp_path / "whole.npz", tmp_path / "resumed.npz"
    seisdisc.features(archive, output=whole, onset=15)
    command = [sys.executable, "-c", STOPPED_RUN, archive, resumed, str(int(how))]
    assert subprocess.run(command, start_new_session=True, capture_output=True).returncode == -how
    assert not resumed.exists()

    read_file = read.read_file
    monkeypatch.setattr(
        read, "read_file", lambda path, *rest: [] if "/0007/" in path else read_file(path, *rest)
    )
    seisdisc.features(archive, output=resumed, onset=15, resume=True)  # would lose 0007 if it read it again
    assert resumed.read_bytes() == whole.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.npz", "whole.npz"]


def test_resuming_with_other_settings_reuses_nothing(simulated_manifest, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Reading":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        seisdisc.features(simulated_manifest, output=tmp_path / "f.npz", onset=5, progress=interrupt)
    seisdisc.features(simulated_manifest, output=tmp_path / "f.npz", onset=6, resume=True)
    assert set(np.load(tmp_path / "f.npz")["onset"]) == {6}


def test_two_runs_cannot_share_an_output(samples, tmp_path):
    with open_journal(tmp_path / "f.npz"), pytest.raises(OutputError, match="another run"):
        seisdisc.features(samples, output=tmp_path / "f.npz")
