from dataclasses import replace

import pytest

from seisdisc.core.record import Header
from seisdisc.evaluation.bias import bias_warnings
from tests.evaluation.catalogue import catalogue, with_rows


@pytest.mark.parametrize(
    ("name", "change"), [("station", {"channel": "XX.QUARRY..HHZ"}), ("year", {"onset_time": 1.7e9})]
)
def test_a_station_or_year_that_only_explosions_have_is_named(name, change):
    data = catalogue()
    rows = [replace(row, **change) if row.label == "explosion" else row for row in data.rows]
    (warning,) = bias_warnings(with_rows(data, rows))
    assert warning.startswith(f"The {name} alone predicts the label (AUC 1.00)")


def test_a_rate_that_only_explosions_have_is_named():
    data = catalogue()
    outcomes = [
        replace(o, header=Header(rate_hz=40 if o.event.label == "explosion" else 100)) for o in data.outcomes
    ]
    assert "sampling rate alone" in bias_warnings(replace(data, outcomes=outcomes))[0]


def test_shared_stations_or_a_station_for_each_event_predict_nothing():
    data = catalogue()
    own = with_rows(data, [replace(row, channel=f"XX.{row.event}..HHZ") for row in data.rows])
    assert bias_warnings(data) == bias_warnings(own) == []
