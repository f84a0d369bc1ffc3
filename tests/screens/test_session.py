import re
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from obspy import Stream, UTCDateTime
from obspy.core.event import Catalog, Event, Pick, WaveformStreamID

import seisdisc
from seisdisc.core.errors import InputError, OutputError
from seisdisc.screens import table_file
from tests.screens.records import ONSETS_S, START, column, saved, trace, write, write_events

KEYS = re.findall(
    r"\S+", "enter p left shift+right 0 3 r c E X O u U n b home end + - x o [ pagedown . h s up f v"
)


def press(screen, names):
    for name in names.split():
        screen.press(name)


def text(caption):
    return " ".join(phrase.text for phrase in caption.phrases)


def shown(screen):
    return screen.session.row.path.removesuffix(".mseed")[-5:]


def test_one_key_a_record_accepts_the_proposals(pick_by_hand, events, table):
    before = {path: path.read_bytes() for path in events.rglob("*.mseed")}
    pick_by_hand("enter enter enter enter", events)
    assert column(table, "onset_source") == ["manual"] * 4
    assert list(map(float, column(table, "onset"))) == pytest.approx(list(ONSETS_S.values()), abs=0.1)
    assert {path: path.read_bytes() for path in before} == before


def test_each_change_is_in_the_table_at_once(pick_by_hand, events, table):
    def analyst(screen):
        for key, pointer_s, onset in (
            ("p", 11.503, "11.5"),
            ("right", 0, "11.51"),
            ("shift+left", 0, "11.41"),
        ):
            screen.press(key, pointer_s)
            assert saved(table)[0]["onset"] == onset
            assert UTCDateTime(saved(table)[0]["onset_time"]) == START + float(onset)
        screen.press("3")
        assert saved(table)[0]["quality"] == "3"

    pick_by_hand(analyst, events)


def test_looking_and_passing_decide_nothing(pick_by_hand, events, table):
    pick_by_hand("f + - x o [ ] up down pagedown n n b end home p ? enter z", events)
    assert column(table, "onset_source") == ["auto"] * 4


def test_the_table_goes_straight_into_other_commands(pick_by_hand, events, table):
    def analyst(screen):
        screen.press("p", 9.0)
        press(screen, "X enter r")

    pick_by_hand(analyst, events)
    rows = seisdisc.features(table).records
    assert [(row.onset_s, row.label) for row in rows[:1]] == [(9.0, "explosion")]
    assert len(rows) == 3
    assert [event.stations for event in seisdisc.classify(table).events] == [1, 2]


def test_the_verdict_is_that_of_classify_and_follows_the_pick(pick_by_hand, events, table):
    def analyst(screen):
        for time_s in (12.0, 40.0):
            screen.press("p", time_s)
            record = seisdisc.classify(table).records[0]
            assert f"{record.p_explosion:.2f}" in text(screen.layout.verdict)
            assert record.predicted in text(screen.layout.verdict)
        assert "short" in text(screen.layout.quality)
        screen.press("p", 65.0)
        assert "at least 10 s" in text(screen.layout.quality)

    pick_by_hand(analyst, events)


def test_the_verdict_is_hidden_while_labelling(pick_by_hand, events):
    def analyst(screen):
        seen.append(text(screen.layout.verdict))
        press(screen, "E n n")
        seen.append(text(screen.layout.verdict))

    seen = []
    pick_by_hand(analyst, events, label=True)
    pick_by_hand(analyst, events)
    assert ["p(explosion)" in words for words in seen] == [False, False, True, False]


def test_a_label_holds_for_the_whole_event_and_over_the_manifest(pick_by_hand, events, table):
    (events / "manifest.csv").write_text("path,label\n" + "".join(f"{name}.mseed,eq\n" for name in ONSETS_S))
    for presses in ("X", "n"):
        pick_by_hand(presses, events)
        assert column(table, "label") == ["explosion", "explosion", "earthquake", "earthquake"]


def test_two_labels_for_an_event_are_shown_and_can_be_mended(pick_by_hand, events, table):
    def analyst(screen):
        assert "labelled both" in text(screen.layout.title)
        screen.press("E")

    (events / "manifest.csv").write_text("path,label\na/ONE.mseed,earthquake\na/TWO.mseed,explosion\n")
    pick_by_hand(analyst, events)
    assert column(table, "label")[:2] == ["earthquake"] * 2


def test_a_session_goes_on_at_the_first_record_to_do(pick_by_hand, events):
    seen = []
    pick_by_hand("E enter r n enter", events)
    pick_by_hand(lambda screen: seen.append(shown(screen)), events)
    pick_by_hand("enter", events)
    pick_by_hand(lambda screen: seen.append(text(screen.layout.progress)), events)
    pick_by_hand(lambda screen: seen.append(shown(screen)), events, label=True)
    assert seen[0] == seen[2] == "b/ONE"
    assert "all done" in seen[1]


def test_least_certain_first(pick_by_hand, events):
    def analyst(screen):
        for _ in range(6):
            doubts.append(screen.session.row.onset_uncertainty_s)
            screen.press("n")

    doubts = []
    write(events / "c/WEAK.mseed", trace(20, "WEAK", hour=2, strength=3))
    write(events / "d/NOISE.mseed", trace(None, "NOISE", hour=3))
    pick_by_hand(analyst, events, least_certain=True)
    assert doubts[0] is None
    assert doubts[1:] == sorted(doubts[1:], reverse=True)


def test_a_ranking_that_comes_late_leaves_the_screen_alone(pick_by_hand, slow_reading, events):
    def analyst(screen):
        slow_reading(screen)
        assert shown(screen) == "a/ONE"
        screen.press("enter")
        assert shown(screen) == "NOISE"

    write(events / "d/NOISE.mseed", trace(None, "NOISE", hour=3))
    pick_by_hand(analyst, events, least_certain=True)


def test_a_record_with_no_onset_cannot_be_accepted_but_can_be_picked(pick_by_hand, tmp_path, table):
    def analyst(screen):
        press(screen, "enter 2 left")
        assert column(table, "onset") == [""]
        screen.press("p", 20.0)

    write(tmp_path / "noise.mseed", trace(None))
    assert pick_by_hand(analyst, tmp_path / "noise.mseed").summary.usable == 1
    assert column(table, "onset") == ["20"]


def test_a_pick_can_be_cleared_and_a_rejection_taken_back(pick_by_hand, events, table):
    pick_by_hand("shift+left shift+left shift+left 4 c n r b r", events)
    assert seisdisc.features(table).records[0].onset_s == pytest.approx(12, abs=0.1)
    assert column(table, "rejected") == column(table, "quality") == [""] * 4


@pytest.mark.parametrize("source", ["table", "the table itself", "catalogue"])
def test_clearing_goes_back_to_the_given_picks(pick_by_hand, events, table, source):
    def pick(screen):
        screen.press("c")
        assert "no pick of yours" in text(screen.layout.message)
        screen.press("p", 13.0)
        screen.press("s", 19.0)

    def clear(screen):
        screen.press("home")
        screen.press("c")

    given, options = table if source == "the table itself" else events / "given.csv", {}
    given.write_text(f"path,onset,s_onset\n{events}/a/ONE.mseed,11.5,16\n")
    if source == "catalogue":
        station = WaveformStreamID(seed_string="XX.ONE..HHZ")
        picks = [Pick(time=START + s, waveform_id=station, phase_hint=p) for p, s in (("P", 11.5), ("S", 16))]
        Catalog([Event(picks=picks)]).write(events / "cat.xml", "QUAKEML")
        given, options = events / "a/ONE.mseed", {"catalog": events / "cat.xml"}
    pick_by_hand(lambda screen: (pick(screen), clear(screen)), given, **options)
    assert [(row["onset"], row["s_onset"], row["onset_source"]) for row in saved(table)] == [
        ("11.5", "16", "table")
    ]
    for analyst in (pick, lambda screen: screen.press("right"), clear):
        pick_by_hand(analyst, given, **options)
    assert [(row["onset"], row["s_onset"]) for row in saved(table)] == [("11.5", "16")]
    assert not saved(table)[0].get("replaced_picks")


@pytest.mark.parametrize("keys", ["enter", "3", "s", "p", "s p r"])
@pytest.mark.parametrize("column_name", ["onset", "onset_time"])
def test_picking_into_a_folders_manifest_loses_none_of_its_picks(pick_by_hand, tmp_path, keys, column_name):
    def pick(screen):
        for key in keys.split():
            screen.press(key, 19.0 if key == "s" else 13.0)

    write(tmp_path / "one.mseed", trace(12))
    onset = 11.5 if column_name == "onset" else START + 11.5
    (manifest := tmp_path / "manifest.csv").write_text(
        f"path,{column_name},s_onset,quality\none.mseed,{onset},16,1\n"
    )
    for analyst in (pick, "c"):
        pick_by_hand(analyst, tmp_path, output=manifest)
    (row,) = saved(manifest)
    assert (row["s_onset"], row["quality"], row["replaced_picks"]) == ("16", "1", "")
    assert row["onset_source"] != "manual"
    assert row["onset"] == "11.5" or UTCDateTime(row["onset_time"]) == START + 11.5


def test_a_collected_manual_pick_comes_back_as_the_catalogues(pick_by_hand, tmp_path, table):
    write(tmp_path / "one.mseed", trace(12))
    table.write_text(
        "path,onset,onset_source,start,catalog_pick,catalog_pick_mode,catalog_label\n"
        f"one.mseed,11.5,manual,{START},{START + 11.5},manual,explosion\n"
    )
    assert pick_by_hand("right right", table).records[0].is_hand_picked
    (row,) = pick_by_hand("c", table).records
    assert (row.onset_s, row.onset_source, row.is_hand_picked) == (11.5, "manual", False)


def test_no_key_waits_for_the_reading_and_earlier_work_shows_at_once(pick_by_hand, request, events, table):
    def analyst(screen):
        assert shown(screen) == "b/ONE" and text(screen.layout.progress).endswith("2 done")
        press(screen, "home b")
        assert shown(screen) == "a/ONE"
        press(screen, "2")
        for keys in ("end", "n", "enter"):
            press(screen, keys)
            assert shown(screen) == "b/ONE" and "still being read" in text(screen.layout.message)
        assert not screen.session.queue.reading.done()
        release(screen)
        press(screen, "n")
        assert shown(screen) == "b/TWO"

    pick_by_hand("enter r", events)
    release = request.getfixturevalue("slow_reading")
    pick_by_hand(analyst, events)
    assert column(table, "quality") == ["2", "", "", ""]
    assert column(table, "onset_source") == ["manual", "auto", "manual", "auto"]


def test_an_onset_edited_against_its_time_comes_up_again(pick_by_hand, events, table):
    def analyst(screen):
        assert "at fault" in text(screen.layout.quality)
        screen.press("enter")

    table.write_text(f"path,onset,onset_time,onset_source\nevents/a/ONE.mseed,11,{START + 12},manual\n")
    pick_by_hand(analyst, events)
    assert UTCDateTime(saved(table)[0]["onset_time"]) == START + 11


def test_other_rows_and_columns_are_kept(pick_by_hand, events, table):
    table.write_text("path,event,onset,depth\nelsewhere.sac,007,4.5,3 km\nevents/a/ONE.mseed,,,9 km\n")
    pick_by_hand("X enter enter u u", events)
    rows = [(row["path"], row["event"], row["depth"]) for row in saved(table)]
    assert rows[:2] == [("elsewhere.sac", "007", "3 km"), ("events/a/ONE.mseed", "a", "9 km")]
    assert (saved(table)[0]["onset"], len(rows)) == ("4.5", 5)


@pytest.mark.parametrize("given_as", ["onset", "origin"])
def test_events_of_one_long_file_keep_their_rows_when_picks_move(pick_by_hand, tmp_path, table, given_as):
    times_s = [100, 700, 1300]
    write(tmp_path / "long.mseed", trace(times_s, length_s=1400))
    cells = times_s if given_as == "onset" else [START + time_s - 3 for time_s in times_s]
    (tmp_path / "list.csv").write_text(f"path,{given_as}\n" + "".join(f"long.mseed,{c}\n" for c in cells))
    pick_by_hand("shift+left enter shift+left enter", tmp_path / "list.csv")
    pick_by_hand("enter", tmp_path / "list.csv")
    assert list(map(float, column(table, "onset"))) == pytest.approx(times_s, abs=0.25)
    assert column(table, "onset_source") == ["manual"] * 3


def test_stretches_of_one_file_stay_with_their_own_events(pick_by_hand, tmp_path, table):
    write(tmp_path / "two.mseed", Stream([trace(12), trace(20, hour=1)]))
    pick_by_hand("n r r", tmp_path / "two.mseed")
    assert list(map(float, column(table, "onset"))) == pytest.approx([12, 3620], abs=0.1)
    pick_by_hand("n left c", tmp_path / "two.mseed")
    pick_by_hand("", tmp_path / "two.mseed")
    assert list(map(float, column(table, "onset"))) == pytest.approx([12, 3620], abs=0.1)
    assert len(set(column(table, "event"))) == 2


def test_it_opens_on_the_first_files_and_takes_in_the_others_later(
    pick_by_hand, slow_reading, tmp_path, table
):
    def analyst(screen):
        screen.press("p", 11.0)
        press(screen, "O X")
        assert column(table, "label") == ["explosion"]
        slow_reading(screen)
        assert column(table, "label") == ["explosion", "explosion", "earthquake", "earthquake"]
        assert column(table, "event") == ["a", "a", "b", "b"]
        assert column(table, "onset_source") == ["manual", "auto", "auto", "auto"]
        assert saved(table)[0]["onset"] == "11"
        press(screen, "u u")
        assert column(table, "label") == ["earthquake"] * 4

    pick_by_hand(analyst, write_events(tmp_path / "earthquakes"))


def test_only_records_are_shown(pick_by_hand, tmp_path, table):
    def analyst(screen):
        screen.press("p", 11.0)
        screen.press("n")
        screen.press("p", 14.0)
        screen.press("n")
        assert "last record" in text(screen.layout.message)
        assert text(screen.layout.progress).endswith("2 of 2")

    write(tmp_path / "in/a_east.mseed", trace(12, channel="HHE"))
    write(tmp_path / "in/both.mseed", Stream([trace(12), trace(15, "TWO")]))
    (tmp_path / "in/README").write_text("notes")
    (tmp_path / "in/cut.sac").write_bytes(b"broken")
    result = pick_by_hand(analyst, tmp_path / "in")
    rows = [(row["channel"], row["onset"], row["status"]) for row in saved(table)]
    assert rows == [("XX.ONE..HHZ", "11", "ok"), ("XX.TWO..HHZ", "14", "ok"), ("", "", "skipped")]
    assert len(result.summary.skipped) == 1


def test_inputs_with_nothing_to_show_open_no_session(pick_by_hand, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no waveform"):
        pick_by_hand(pytest.fail, tmp_path / "empty")
    assert pick_by_hand(pytest.fail, tmp_path / "missing.sac").summary.reasons == {"missing": 1}


def test_a_change_that_cannot_be_saved_is_refused_aloud(pick_by_hand, events, table, monkeypatch):
    def full_disk(path):
        raise OutputError("No space left on device")

    def analyst(screen):
        with monkeypatch.context() as patch:
            patch.setattr(table_file, "atomic", full_disk)
            press(screen, "X enter")
        assert "Not saved" in text(screen.layout.message)
        assert shown(screen) == "a/ONE"
        press(screen, "n enter")

    pick_by_hand(analyst, events)
    assert column(table, "onset_source") == ["auto", "manual", "auto", "auto"]
    assert column(table, "label") == [""] * 4


def test_an_edit_by_another_program_is_set_aside_and_not_lost(pick_by_hand, events, table):
    def analyst(screen):
        table.write_text("path,note\nevents/a/ONE.mseed,from a spreadsheet\n")
        screen.press("enter")
        assert "Another version" in text(screen.layout.message)

    (copy,) = pick_by_hand(analyst, events).set_aside
    assert column(copy, "note") == ["from a spreadsheet"]
    assert column(table, "onset_source")[0] == "manual"


def test_a_rejected_record_stays_rejected_until_that_is_taken_back(pick_by_hand, events, table):
    def analyst(screen):
        press(screen, "r b")
        for key in ("2", "left", "p", "s"):
            screen.press(key, 14.0)
            assert "is rejected" in text(screen.layout.message)

    pick_by_hand(analyst, events)
    assert [saved(table)[0][name] for name in ("rejected", "quality", "onset_source")] == ["true", "", "auto"]


def test_a_long_record_shows_its_candidates_and_accepts_no_unseen_onset(pick_by_hand, tmp_path, table):
    def analyst(screen):
        assert screen.view.candidates_s == pytest.approx(times_s, abs=0.5)
        press(screen, "pagedown . enter")
        assert "out of view" in text(screen.layout.message)
        assert column(table, "onset_source") == ["auto"]
        press(screen, ". .")
        assert screen.view.left_s < times_s[2] < screen.view.left_s + screen.view.width_s
        screen.press("p", times_s[2])

    times_s = [100, 1500, 3000]
    write(tmp_path / "hour.mseed", trace(times_s, length_s=3600))
    pick_by_hand(analyst, tmp_path / "hour.mseed", group="file")
    assert column(table, "onset") == ["3000"]


def test_labelling_is_blind_until_the_analyst_has_decided(pick_by_hand, tmp_path):
    def analyst(screen):
        assert "earthquake" not in text(screen.layout.title)
        press(screen, "X n")
        assert "explosion" in text(screen.layout.title)
        screen.press("n")
        assert "earthquake" not in text(screen.layout.title)

    folder = write_events(tmp_path / "earthquakes")
    (folder / "a/ONE.mseed").rename(folder / "a/earthquake.mseed")
    pick_by_hand(analyst, folder, label=True)


def test_horizontals_from_other_files_are_shown_in_time_and_s_can_be_picked(pick_by_hand, tmp_path, table):
    def analyst(screen):
        assert "HHZ HHE HHN" in text(screen.layout.overview_title).replace("HHN HHE", "HHE HHN")
        for time_s, samples in screen.view.traces[1:]:
            assert time_s[np.argmax(np.abs(samples) > 1000)] == pytest.approx(16, abs=0.1)
        screen.press("s", 5.0)
        assert "after P" in text(screen.layout.message)
        screen.press("s", 16.5)
        press(screen, "enter h")
        assert len(screen.view.traces) == 1

    write(tmp_path / "in/z.mseed", trace(12))
    for code in "NE":
        write(tmp_path / f"in/{code}.mseed", trace(16, channel=f"HH{code}").slice(START + 2))
    pick_by_hand(analyst, tmp_path / "in")
    assert [row.s_onset_s for row in seisdisc.classify(table).records] == [16.5]


def test_a_pick_far_from_the_onset_is_flagged_and_not_moved(pick_by_hand, events, table):
    def analyst(screen):
        screen.press("p", 17.0)
        assert "onset mismatch" in text(screen.layout.quality)
        screen.press("p", 12.0)
        assert "onset mismatch" not in text(screen.layout.quality)

    pick_by_hand(analyst, events)


def test_names_are_drawn_as_they_are(pick_by_hand, events):
    def analyst(screen):
        assert screen.figure.canvas.picture().startswith(b"\xff\xd8")
        assert r"$\oops$ 地震" in text(screen.layout.title)

    shutil.copy(events / "a/ONE.mseed", events / r"$\oops$ 地震.mseed")
    pick_by_hand(analyst, events / r"$\oops$ 地震.mseed")


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(KEYS), st.floats(-10, 90)), min_size=10, max_size=25))
def test_any_keys_can_be_undone_and_redone(pick_by_hand, events, table, presses):
    def analyst(screen):
        before = table.read_bytes()
        for key, pointer_s in presses:
            screen.press("n" if key == "u" else key, pointer_s)
        after = table.read_bytes()
        while "nothing" not in screen.session.undo():
            pass
        assert table.read_bytes() == before
        while "nothing" not in screen.session.redo():
            pass
        assert table.read_bytes() == after

    table.unlink(missing_ok=True)
    pick_by_hand(analyst, events)
