"""Association from headers alone. test_files.py has the same kinds as files, through the whole run."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seisdisc.association.events import associate, check_labels
from seisdisc.association.overlap import fold_blocks
from seisdisc.association.stretches import stretches_of
from seisdisc.core.errors import InputError
from seisdisc.core.record import Header
from seisdisc.core.row import Row, TableLine

NOON = 1_600_000_000.0
OLD_CHANNELS = ["BB Z", "BB N", "BB E", "HF Z", "HF N", "HF E"]
checksums = itertools.count(1)


def file(path, station="A", code="HHZ", at=0.0, length_s=60.0, header_origin=None, checksum=None, **cells):
    """A row and the header of its file, ``at`` seconds after noon or undated."""
    span = None if at is None else (NOON + at, NOON + at + length_s)
    origin = None if header_origin is None else NOON + header_origin
    vertical, first = code.endswith("Z"), span[0] if span else 0.0
    header = Header(
        (f"XX.{station}..{code}",), span, checksum or next(checksums), vertical, False, origin, first
    )
    return Row(path, **cells), header


def ids(*files, by="auto"):
    """Each file's event. One that is only listed among another's other files has that one's."""
    found = {}
    headers = {row.path: [header] for row, header in files}
    for event in associate(stretches_of([row for row, _ in files], headers), by):
        check_labels(event)
        found |= {path: event.id for given in event.records for path in given.other_files}
        found |= {given.row_number: event.id for given in event.records}
    return [found.get(number) or found[row.path] for number, (row, _) in enumerate(files)]


def parts(values):
    return [list(dict.fromkeys(values)).index(value) for value in values]


def blocks(*files):
    return fold_blocks(*zip(*files, strict=True), window_s=41)


def test_origin_times_join_files_across_folders_and_part_simultaneous_ones():
    found = ids(
        file("a/1", "A", header_origin=1),
        file("b/2", "B", at=90, header_origin=1.8),
        file("a/3", "C", header_origin=9),
    )
    assert parts(found) == [0, 0, 1]


@pytest.mark.parametrize("origin", [0.0, 946_684_800.0, NOON - 86_000])
def test_a_placeholder_origin_joins_nothing(origin):
    assert len(set(ids(*(file(f"{n}/a", f"S{n}", at=n * 9e3, origin=origin) for n in range(3))))) == 3


def test_files_that_cover_the_same_time_are_one_event_whatever_their_folders():
    found = ids(file("d/1", "A"), file("d/2", "B", at=35), file("d/3", "A", at=500), file("e/4", "C"))
    assert parts(found) == [0, 0, 1, 0]


def test_overlapping_events_in_folders_of_their_own_stay_apart():
    cuts = [("d", "A", 0), ("d", "B", 0), ("e", "C", 0.5), ("e", "B", 20)]
    assert parts(ids(*(file(f"{f}/{n}", s, at=at) for n, (f, s, at) in enumerate(cuts)))) == [0, 0, 1, 1]


def test_files_in_folders_of_two_classes_are_two_events():
    assert parts(
        ids(file("quakes/1", "A", label="earthquake"), file("blasts/2", "B", label="explosion"))
    ) == [0, 1]


def test_files_that_start_at_new_year_join_nothing():
    at = 946_684_800.0 - NOON
    assert parts(ids(file("d/first", "A", at=at), file("d/second", "B", at=at))) == [0, 1]


def test_recordings_under_one_placeholder_origin_are_not_versions_of_each_other():
    midnight = -NOON % 86400
    files = (file(f"d/ev{n}/a", at=midnight - 5 - 0.37 * n, header_origin=midnight) for n in range(3))
    assert ids(*files) == ["ev0", "ev1", "ev2"]


def test_overlapping_events_on_the_same_stations_stay_apart():
    cuts = [("A", 0), ("B", 0), ("C", 20), ("A", 20), ("B", 20)]
    assert parts(ids(*(file(f"d/{n}", station, at=at) for n, (station, at) in enumerate(cuts)))) == [
        0,
        0,
        1,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("first_s", "at", "second_s", "events"),
    [
        (11, 11.2, 69, 1),
        (3600, 3600, 3600, 1),
        (60, 70, 60, 2),
        (86_400, 86_400, 86_400, 2),
        (11, 200, 69, 2),
    ],
)
def test_a_channel_that_goes_on_in_the_next_file_is_joined(first_s, at, second_s, events):
    assert len(set(ids(file("d/1", length_s=first_s), file("d/2", at=at, length_s=second_s)))) == events


def test_ids_are_as_short_as_keeps_them_distinct():
    folders = ["x/2023/001", "x/2024/001", "x/2024/002"]
    found = ids(*(file(f"{folder}/a.sac", at=1000 * n) for n, folder in enumerate(folders)))
    assert found == ["2023/001", "2024/001", "002"]
    assert ids(file("d/a.sac"), file("d/a.mseed", at=500), file("d/b.sac", at=900, event="b2")) == [
        "a",
        "a#2",
        "b2",
    ]


def test_grouping_by_file_or_folder_leaves_a_tables_event_alone():
    files = file("d/a", "A"), file("d/b", "B"), file("d/c", "C", at=999), file("e/d", event="007", at=5000)
    assert ids(*files, by="file") == ["a", "b", "c", "007"]
    assert ids(*files, by="folder") == ["d", "d", "d", "007"]


def test_by_folder_no_file_leaves_its_folder():
    assert ids(file("d/z"), file("e/n", code="HHN"), file("e/z", code="BHZ"), by="folder") == ["d", "e", "e"]


@pytest.mark.parametrize("by", ["auto", "file"])
def test_components_and_bands_of_a_station_join_across_folders(by):
    files = [file(f"{code}.D/a", code=code) for code in ("BHZ", "HHE", "HHZ", "HNZ")]
    assert parts(ids(*files, file("HHE.D/b", "B", "HHE", at=500), by=by)) == [0, 0, 0, 0, 1]


def test_files_that_a_manifest_leaves_out_join_its_event():
    assert ids(file("d/z", event="e1"), file("d/n", code="HHN"), file("d/other", "B")) == ["e1"] * 3


def test_one_id_in_two_tables_is_two_events_only_if_their_times_differ():
    def in_table(year, station, at):
        return file(f"{year}/a", station, at=at, event="001", line=TableLine(f"{year}/manifest.csv", 2))

    assert ids(in_table(2015, "A", 0), in_table(2017, "B", 6e7)) == ["2015/001", "2017/001"]
    assert ids(in_table(2015, "A", 0), in_table(2017, "B", 5)) == ["001", "001"]


@pytest.mark.parametrize("at", [None, -NOON % 86400])
@pytest.mark.parametrize(
    "pattern",
    ["d/ev{event}.{band}{axis}", "d/{band}_{axis}_{event}.sac", "d/{event}/{number}", "d/{number}.sac"],
)
def test_old_undated_data_gives_one_event_for_six_files(pattern, at):
    files = [
        file(
            pattern.format(event=n // 6, band=code[:2].lower(), axis=code[3], number=n + 1), code=code, at=at
        )
        for n, code in enumerate(OLD_CHANNELS * 3)
    ]
    assert parts(ids(*files)) == [0] * 6 + [1] * 6 + [2] * 6


@pytest.mark.parametrize("pattern", ["d/{event}/{number}.sac", "flat/{event}.{station}.HHZ.sac"])
def test_undated_stations_join_by_their_events_folder_or_name(pattern):
    names = itertools.product(["ev1", "ev2"], "ABC")
    files = [file(pattern.format(event=e, station=s, number=n), s, at=None) for n, (e, s) in enumerate(names)]
    assert parts(ids(*files)) == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("folder", ["flat", "d/earthquakes"])
def test_undated_verticals_with_unrelated_names_are_separate_events(folder):
    files = [
        file(f"{folder}/{name}", station, at=None) for name, station in (("first", "A"), ("second", "B"))
    ]
    assert ids(*files) == ["first", "second"]


def test_an_undated_copy_or_filtered_version_stays_with_its_original():
    files = [file("d/ev1.sac", at=None, checksum=7), file("d/ev1_filtered.sac", at=None)]
    files += [file("d/ev2.sac", at=None), file("d/x.sac", at=None, checksum=7)]
    assert parts(ids(*files, file("d/bp_ev2.sac", at=None))) == [0, 0, 1, 0, 1]


def test_rows_for_one_day_file_are_events_by_their_onsets():
    days = {station: file(f"d/{station}", station, length_s=86400)[1] for station in "AB"}
    files = [(Row(f"d/{name}", onset_s=s), header) for name, header in days.items() for s in (100, 900, 940)]
    assert parts(ids(*files)) == [0, 1, 2] * 2


def test_an_unreadable_file_belongs_to_its_folders_event():
    found = ids(file("d/e1/a", "A"), file("d/e1/b", "B"), (Row("d/e1/c"), Header()), file("d/e2/a", at=999))
    assert found == ["e1", "e1", "e1", "e2"]


def test_two_labels_for_one_event_are_an_error():
    with pytest.raises(
        InputError, match=r"e1 has two labels: earthquake \(t, row 2\) and explosion \(t, row 3\)"
    ):
        ids(
            file("a", "A", event="e1", label="earthquake", line=TableLine("t", 2)),
            file("b", "B", event="e1", label="explosion", line=TableLine("t", 3)),
        )


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.sampled_from("ABC"), st.sampled_from(["HHZ", "HHE"])), min_size=1
    )
)
def test_files_cut_hours_apart_are_grouped_by_their_hour_whatever_they_hold(cuts):
    files = [
        file(f"d/{n}", s, code, at=hour * 3600, checksum=hour + 1) for n, (hour, s, code) in enumerate(cuts)
    ]
    assert parts(ids(*files)) == parts([hour for hour, _, _ in cuts])


def test_events_whose_records_overlap_share_a_fold():
    assert blocks(file("a", event="1"), file("b", at=20, event="2"), file("c", at=500, event="3")) == [
        0,
        0,
        1,
    ]


def test_a_start_time_that_every_event_shares_is_a_placeholder():
    assert blocks(*(file(f"d/{n}", f"S{n}", event=f"e{n}", onset_s=5) for n in range(10))) == list(range(10))


@pytest.mark.parametrize(("at", "length_s"), [(0, 86_400), (None, 0)])
def test_in_a_long_or_undated_file_only_windows_that_overlap_share_a_fold(at, length_s):
    _, header = file("a", at=at, length_s=length_s)
    onsets_s = (100, 900, 940, 970, 1000, 1030, 5000)
    assert blocks(*((Row("a", event=str(s), onset_s=s), header) for s in onsets_s)) == [0, 1, 1, 1, 1, 1, 2]


def test_many_rows_that_name_one_short_file_share_a_fold():
    _, header = file("a", length_s=150)
    assert set(blocks(*((Row("a", event=str(s), onset_s=s), header) for s in range(10, 100, 9)))) == {0}
