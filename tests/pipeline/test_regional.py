import csv

import numpy as np
import obspy
import pytest

import seisdisc
from seisdisc.core.reasons import Reason

START = obspy.UTCDateTime(2020, 1, 1)
ONSET_S, TRAVEL_S, S_LAG_S = 60.0, 56.0, 42.0  # Pn and Sn at 400 km


def envelope(time_s, start_s, decay_s):
    after_s = np.maximum(time_s - start_s, 0)
    return (1 - np.exp(-after_s)) * np.exp(-after_s / decay_s)


def write_record(folder, s_size, rate_hz=20.0, gap_s=None, components="Z", corner_hz=3):
    """Pn, Pg, Sn and Lg at 400 km. S is ``s_size`` times as large as P at 6 Hz, and larger at 1 Hz."""
    rng, time_s = np.random.default_rng(0), np.arange(0, 280, 1 / rate_hz) - ONSET_S
    hz = np.maximum(np.fft.rfftfreq(len(time_s), 1 / rate_hz), 0.1)
    stream = obspy.Stream()
    for component in components:
        p, s = (
            np.fft.irfft(np.fft.rfft(rng.normal(size=len(time_s))) * gain * hz / (1 + (hz / corner_hz) ** 3))
            for gain in (1, s_size and s_size + 2 / (1 + hz**2))
        )
        samples = p * (0.7 * envelope(time_s, 0, 15) + envelope(time_s, 10, 20))
        samples += s * (0.4 * envelope(time_s, S_LAG_S, 20) + envelope(time_s, 57, 25))
        samples += 0.005 * rng.normal(size=len(time_s))
        header = {"station": "A", "channel": f"BH{component}", "sampling_rate": rate_hz, "starttime": START}
        stream += obspy.Trace((1e4 * samples).astype(np.int32), header)
    if gap_s:
        stream.cutout(START + ONSET_S + gap_s, START + ONSET_S + gap_s + 5)
    stream.write(folder / "a.mseed", "MSEED")
    return folder


def table(folder, **cells):
    cells = {"path": "a.mseed", "onset": ONSET_S, **cells}
    (folder / "a.csv").write_text(f"{','.join(cells)}\n{','.join(map(str, cells.values()))}\n")
    return folder / "a.csv"


def verdict(folder, **cells):
    return seisdisc.classify(table(folder, **cells), jobs=1).events[0]


@pytest.mark.parametrize(("s_size", "label"), [(3, "earthquake"), (0.1, "explosion")])
@pytest.mark.parametrize(
    "known",
    [{"distance_km": 400}, {"origin": START + ONSET_S - TRAVEL_S}, {"s_onset": ONSET_S + S_LAG_S}],
    ids=lambda known: next(iter(known)),
)
def test_a_regional_record_is_labelled_from_its_distance_origin_or_s_pick(tmp_path, s_size, label, known):
    assert verdict(write_record(tmp_path, s_size), **known).predicted == label


def test_the_rate_of_the_record_does_not_change_its_ps_ratio(tmp_path):
    slow, fast = (verdict(write_record(tmp_path, 3, rate_hz), distance_km=400) for rate_hz in (20.0, 100.0))
    assert fast.ps_ratio == pytest.approx(slow.ps_ratio, abs=0.1)
    assert fast.predicted == "earthquake"


def test_a_path_that_blocks_s_is_no_evidence_of_an_explosion(tmp_path):
    found = verdict(write_record(tmp_path, 0), distance_km=400)
    assert (found.predicted, found.reason.code) == ("uncertain", Reason.NO_S)
    assert found.p_explosion <= 0.5


def test_a_late_s_at_one_station_withholds_an_explosion_at_its_neighbour(samples, tmp_path):
    (blast,) = obspy.read(samples / "sim-20160106T091710" / "XX.S002.EHZ.sac")
    for station in "AB":
        blast.stats.station = station
        blast.write(tmp_path / f"{station}.mseed", "MSEED")
    onset_s = seisdisc.classify(tmp_path / "A.mseed").records[0].onset_s

    def neighbour(lag_s):
        rows = f"A.mseed,one,{onset_s},{onset_s + lag_s}\nB.mseed,one,{onset_s},\n"
        (tmp_path / "a.csv").write_text(f"path,event,onset,s_onset\n{rows}")
        return seisdisc.classify(tmp_path / "a.csv", jobs=1).records[1]

    assert neighbour(8).predicted == "explosion"
    assert (neighbour(35).predicted, neighbour(35).reason.code) == ("uncertain", Reason.NO_S)


def test_a_record_counts_less_if_its_source_is_too_small_for_the_band(tmp_path):
    large = verdict(write_record(tmp_path, 3), distance_km=400).p_explosion
    assert large < verdict(write_record(tmp_path, 3, corner_hz=20), distance_km=400).p_explosion < 0.5


def test_beyond_the_range_the_reason_says_so(tmp_path):
    found = verdict(write_record(tmp_path, 0.1), distance_km=3000)
    assert (found.predicted, found.reason.code) == ("uncertain", Reason.OUT_OF_RANGE)
    assert "2000 km" in found.reason


def test_with_no_way_to_a_distance_the_reason_asks_for_it(tmp_path):
    found = verdict(write_record(tmp_path, 0.1))
    assert found.predicted == "uncertain"
    assert "distance_km" in found.reason


def test_a_gap_costs_the_record_only_if_it_comes_before_the_end_of_lg(tmp_path):
    assert verdict(write_record(tmp_path, 3, gap_s=150), distance_km=400).predicted == "earthquake"
    assert verdict(write_record(tmp_path, 3, gap_s=60), distance_km=400).reason.code == Reason.GAP


def test_horizontals_count_and_dead_ones_cost_nothing(tmp_path):
    alone = verdict(write_record(tmp_path, 0.1), distance_km=400).p_explosion
    assert verdict(write_record(tmp_path, 0.1, components="ZNE"), distance_km=400).p_explosion != alone
    stream = obspy.read(tmp_path / "a.mseed")
    for trace in stream.select(channel="BH[NE]"):
        trace.data[:] = 7
    stream.write(tmp_path / "a.mseed", "MSEED")
    assert verdict(tmp_path, distance_km=400).p_explosion == alone


def test_the_windows_to_draw_hold_pg_and_lg(tmp_path):
    (judged,) = seisdisc.classify(table(write_record(tmp_path, 3), distance_km=400)).judged
    windows_s = judged.result.stations[0].phase_windows_s
    assert windows_s.keys() == {"P", "S"}
    assert windows_s["P"][0] < 400 / 6 - TRAVEL_S < windows_s["P"][1]
    assert windows_s["S"][0] < 400 / 3.5 - TRAVEL_S < windows_s["S"][1]


def test_a_csv_of_discriminants_names_its_columns_and_leaves_the_unmeasured_empty(tmp_path):
    inputs = table(write_record(tmp_path, 3), distance_km=400)
    found = seisdisc.features(inputs, output=tmp_path / "out.csv", recipe="discriminants", jobs=1)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert 10 ** float(row["ps_ratio_4_6_hz"]) == pytest.approx(1 / 3, rel=0.4)
    assert (row["path"], row["rg_ratio"], row["ps_ratio_8_12_hz"]) == ("a.mseed", "", "")
    np.testing.assert_allclose(
        found.features, seisdisc.features(inputs, recipe="discriminants").features, 1e-6
    )


@pytest.mark.parametrize("recipe", ["default", "paper", "discriminants"])
def test_every_feature_file_names_each_of_its_columns(samples, tmp_path, recipe):
    seisdisc.features(samples / "sim-20160106T071710", output=tmp_path / "out.npz", recipe=recipe, jobs=1)
    stored = np.load(tmp_path / "out.npz")
    assert len(set(stored["columns"])) == stored["features"].shape[1]


def test_real_nuclear_tests_are_told_from_regional_earthquakes(real_data):
    events = seisdisc.classify(real_data / "regional" / "manifest.csv").events
    assert [v.predicted for v in events if v.label == "explosion"] == ["explosion"] * 6
    earthquakes = [v.predicted for v in events if v.label == "earthquake"]
    assert earthquakes.count("earthquake") >= 12
    assert "explosion" not in earthquakes


@pytest.mark.parametrize(("column", "is_labelled"), [("origin", False), ("distance_km", True)])
def test_an_origin_alone_gives_no_regional_label_if_most_stations_lack_its_s(tmp_path, column, is_labelled):
    """So it is when a local event's origin is too early, and one station records a second event by chance."""
    value, lines = START + ONSET_S - TRAVEL_S if column == "origin" else 400, [f"path,event,onset,{column}"]
    for station, s_size in (("A", 3), ("B", 0), ("C", 0)):
        stream = obspy.read(write_record(tmp_path, s_size) / "a.mseed")
        stream[0].stats.station = station
        stream.write(tmp_path / f"{station}1.mseed")
        lines.append(f"{station}1.mseed,ev,{ONSET_S},{value}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    (event,) = seisdisc.classify(tmp_path / "t.csv", jobs=1).events
    assert event.predicted == ("earthquake" if is_labelled else "uncertain")
