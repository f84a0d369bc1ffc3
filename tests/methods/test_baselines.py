from dataclasses import replace

import numpy as np

from seisdisc.methods.baselines import log_ps_ratios
from seisdisc.processing.framing import LEAD_SAMPLES
from tests.evaluation.catalogue import catalogue, with_rows

DISTANCE_KM = 70
LAG_S = DISTANCE_KM / 3.5 - DISTANCE_KM / 6


def test_the_baseline_gets_the_amplitude_of_p_over_s_from_records_that_start_late_or_end_early():
    data = catalogue(2, 1, stations=1)
    time_s = (np.arange(data.windows.shape[1]) - LEAD_SAMPLES) / 100
    p, s = (np.exp(-np.abs(time_s - lag_s) / 1.5) * (time_s >= lag_s) for lag_s in (0, LAG_S))
    carrier = sum(np.sin(2 * np.pi * hz * time_s) for hz in (5, 7, 9, 13))
    windows = np.array([carrier * (ratio * p + s) for ratio in (0.1, 1, 2)])
    windows[0, :LEAD_SAMPLES] = windows[1, -500:] = np.nan
    rows = [replace(row, distance_km=DISTANCE_KM) for row in data.rows]
    ratios = 10 ** log_ps_ratios(with_rows(replace(data, windows=windows), rows))
    np.testing.assert_allclose(ratios[:, 0], [0.1, 1, 2], rtol=0.2)
