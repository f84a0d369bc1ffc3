"""The default model and the pipeline on real recordings. The floors lie below the measured figures."""

import numpy as np
import obspy
import scipy.signal

import seisdisc
from seisdisc.io.table import read_table


def test_the_default_model_travels_to_southern_california(real_data):
    rows = seisdisc.classify(real_data / "socal").records
    labelled = [row for row in rows if row.predicted in ("earthquake", "explosion")]
    assert np.mean([(row.p_explosion >= 0.5) == (row.label == "explosion") for row in rows]) > 0.82
    assert len(labelled) > 0.6 * len(rows)
    assert np.mean([row.predicted != row.label for row in labelled]) <= 0.08


def test_a_band_limit_does_not_pass_for_the_scallops_of_a_blast(real_data):
    traces = [
        obspy.read(row.path)[0]
        for row in read_table(real_data / "socal/manifest.csv").rows
        if row.label == "earthquake"
    ]
    for trace in traces:
        trace.data = scipy.signal.resample_poly(scipy.signal.resample_poly(trace.data, 1, 5), 5, 1)
    rows = seisdisc.classify(traces, onset=5, group="file").records
    assert np.mean([row.predicted == "explosion" for row in rows]) < 0.15


def test_no_nuclear_test_is_called_an_earthquake(real_data):
    verdicts = seisdisc.classify(real_data / "nuclear").events
    assert len(verdicts) == 15
    assert "earthquake" not in {verdict.predicted for verdict in verdicts}


def test_every_cascadia_event_has_a_row(real_data):
    assert len(seisdisc.classify(real_data / "cascadia").events) == 680


def test_paper_features_of_real_files_agree_with_scipy(real_data):
    found = seisdisc.features(real_data / "socal", recipe="paper")
    assert len(found.records) > 100
    for row, features in zip(found.records, found.features, strict=True):
        window = scipy.signal.detrend(obspy.read(row.path)[0].data[500:4596].astype(float))
        expected = np.abs(np.fft.rfft((window - window.min()) / np.ptp(window)))
        np.testing.assert_allclose(features, expected, rtol=1e-5, atol=2e-5, err_msg=row.path)
