"""Tables with a row for each pick, as pickers and associators write them."""

import pandas as pd
import pytest

import seisdisc
from seisdisc.core.errors import InputError
from tests.association.test_layouts import MIDNIGHT, ORIGINS, STATIONS_KM, event_spans, lay_out, write_catalog

LATE_S = 0.25  # So that no pick of ours can pass for one of these.
PICKS = [
    (number, station, phase, origin + km / speed + LATE_S)
    for number, origin in enumerate(ORIGINS.values())
    for station, km in STATIONS_KM.items()
    for phase, speed in (("S", 3.45), ("P", 6))
]
FORMS = {
    "seisbench": (",index,station,time,probability,phase", "0,0,XX.{1}.,{3},0.9,{2}"),
    "phasenet": ("station_id,phase_time,phase_score,phase_type,file_name", "XX.{1}..HH,{3},0.9,{2},a.mseed"),
    "gamma": ("id,timestamp,prob,type,event_index", "XX.{1}..HH,{3},0.9,{lower},{0}.0"),
    "pyocto": ("event_idx,pick_idx,residual,station,phase,time", "{0},1,0.1,{1},{2},{posix}"),
}


def write_picks(path, header, pattern):
    lines = (pattern.format(*pick, lower=pick[2].lower(), posix=pick[3].timestamp) for pick in PICKS)
    path.write_text("\n".join([header, *lines, ""]))
    return path


def assert_has_the_picks(result):
    rows = sorted(result.records, key=lambda row: row.onset_time)
    assert len(result.events) == 3 and {row.onset_source for row in rows} == {"table"}
    for phase, times in (
        ("P", lambda r: r.onset_time),
        ("S", lambda r: r.onset_time + r.s_onset_s - r.onset_s),
    ):
        expected = [time.timestamp for *_, name, time in PICKS if name == phase]
        assert list(map(times, rows)) == pytest.approx(expected, abs=0.01)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("archive"), lambda piece: f"{piece.stats.station}.mseed")


@pytest.mark.parametrize("columns", ["phase,onset_time", "phase,time", "p_time,s_time", "onset,s_arrival"])
def test_a_manifest_with_labels_keeps_its_absolute_s_times(columns, archive, tmp_path):
    lines = [f"path,event,label,{columns}"]
    for (event, station, _, s_time), (*_, p_time) in zip(PICKS[::2], PICKS[1::2], strict=True):
        cells = [f"S,{s_time}", f"P,{p_time}"] if "phase" in columns else [f"{p_time},{s_time}"]
        lines += [f"{archive}/{station}.mseed,{event},earthquake,{each}" for each in cells]
    (manifest := tmp_path / "manifest.csv").write_text("\n".join(lines))
    assert_has_the_picks(seisdisc.classify(manifest, jobs=1))
    seisdisc.pick(manifest, output=tmp_path / "picks.csv", auto=True, jobs=1)
    assert_has_the_picks(seisdisc.classify(tmp_path / "picks.csv", jobs=1))


@pytest.mark.parametrize("form", FORMS)
def test_each_programs_picks_give_the_events_in_continuous_data(form, archive, tmp_path):
    result = seisdisc.classify(archive, write_picks(tmp_path / "picks.csv", *FORMS[form]), jobs=1)
    assert_has_the_picks(result)
    assert {verdict.found_by for verdict in result.events} == {"table"}


@pytest.mark.parametrize(
    ("form", "header", "pattern"),
    [
        ("pyocto", ",idx,time,x,y,z,picks,latitude,longitude,depth", "0,{0},{posix},1,1,2,6,46,7,2"),
        ("gamma", "time,magnitude,event_index,longitude,latitude,depth(m)", "{1},999.000,{0},7,46,2000"),
    ],
)
@pytest.mark.parametrize("as_catalog", [False, True])
def test_an_associators_events_give_the_origins(form, header, pattern, as_catalog, archive, tmp_path, caplog):
    picks, events = write_picks(tmp_path / "picks.csv", *FORMS[form]), tmp_path / "events.csv"
    lines = (pattern.format(n, time, posix=time.timestamp) for n, time in enumerate(ORIGINS.values()))
    events.write_text("\n".join([header, *lines]))
    inputs, options = ((picks,), {"catalog": events}) if as_catalog else ((picks, events), {})
    assert_has_the_picks(result := seisdisc.classify(archive, *inputs, jobs=1, **options))
    expected = [(str(n), time, 46, 2, None) for n, time in enumerate(ORIGINS.values())]
    assert [(v.event, v.time, v.latitude, v.depth_km, v.magnitude) for v in result.events] == expected
    assert not caplog.text


def test_a_dataframe_of_picks_is_tied_to_a_catalogue_by_time(archive, tmp_path):
    frame = pd.read_csv(write_picks(tmp_path / "picks.csv", *FORMS["seisbench"]))
    result = seisdisc.classify(archive, frame, catalog=write_catalog(tmp_path / "events.csv"), jobs=1)
    assert_has_the_picks(result)
    assert result.comparison.matched == 3


def test_picks_that_name_only_their_event_files(tmp_path):
    def path_of(piece):
        return f"{round((piece.stats.starttime - MIDNIGHT) / 500) + 1}/{piece.stats.station}.mseed"

    lay_out(tmp_path, path_of, spans=event_spans())
    table = write_picks(tmp_path / "arrivals.csv", "file,phase,pick_time", "{0}/{1}.mseed,{2},{3}")
    assert_has_the_picks(seisdisc.classify(table, jobs=1))


def test_what_is_not_used_is_reported_and_a_bad_row_is_named(archive, tmp_path, caplog):
    table = write_picks(tmp_path / "picks.csv", *FORMS["gamma"])
    table.write_text(f"{table.read_text()}XX.MID,{MIDNIGHT + 200},0.9,p,-1\nXX.GONE,{MIDNIGHT},0.9,p,1\n")
    assert_has_the_picks(seisdisc.classify(archive, table, jobs=1))
    assert "left out by the associator are not used (1)" in caplog.text and "'XX.GONE'" in caplog.text
    table.write_text(f"{table.read_text()}XX.MID,12:00,0.9,p,1\n")
    with pytest.raises(InputError, match="row 22: '12:00'"):
        seisdisc.classify(archive, table)


def test_a_pickers_table_is_never_rewritten(archive, tmp_path):
    before = (table := write_picks(tmp_path / "picks.csv", *FORMS["phasenet"])).read_text()
    with pytest.raises(InputError, match="a row for each phase"):
        seisdisc.pick(archive, output=table, auto=True)
    assert table.read_text() == before
