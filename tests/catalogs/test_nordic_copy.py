"""Verdicts and decisions written into a copy of a Nordic catalogue."""

import obspy
import pytest

import seisdisc
from seisdisc.catalogs.nordic_copy import write_copy
from seisdisc.catalogs.reading import read_catalog
from seisdisc.core.errors import UsageError
from seisdisc.core.event import Event, EventRow, Grouping
from seisdisc.core.labels import parse_label
from seisdisc.core.results import Verdict
from tests.catalogs import observatory
from tests.catalogs.documents import nordic


@pytest.fixture
def copy_of(tmp_path):
    def copy(content, predicted="explosion", decision=""):
        (source := tmp_path / "select.out").write_bytes(content)
        catalog, label = read_catalog(source), parse_label(decision)
        row, verdict = EventRow("", label, decision), Verdict("", predicted, 0.9, 3, (), "", "m@1")
        events = [Event("", Grouping.CATALOG, label=label, catalog=e, decision=row) for e in catalog.events]
        write_copy(catalog, [(event, verdict) for event in events], str(source), tmp_path / "copy.out")
        return (tmp_path / "copy.out").read_bytes()

    return copy


def saved(letters, end="\n"):
    return nordic(letters).replace("\n", end).encode("latin-1")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("predicted", "decision", "letters"),
    [
        ("explosion", "", "PPQEPI*"),
        ("earthquake", "", " UQEPI*"),
        ("earthquake", "quarry blast", "EEEEEEE"),
        ("explosion", "earthquake", "QQQQQIQ"),
        ("explosion", "landslide", "LLLLLLL"),
    ],
)
def test_only_the_type_letters_and_one_comment_differ(copy_of, end, predicted, decision, letters):
    lines = copy_of(saved(" UQEPI*", end), predicted, decision).splitlines(keepends=True)
    comments = [
        line for line in lines if line.startswith(f" seisdisc: {predicted}, p_explosion 0.9".encode())
    ]
    assert [line[79:] for line in comments] == [b"3" + end.encode()] * 7
    assert b"".join(line for line in lines if line not in comments) == saved(letters, end)


def test_our_own_p_is_no_type_and_a_later_run_revises_it(copy_of, read):
    once = copy_of(saved(" U"))
    assert [(event.type, event.review) for event in read(once).events] == [("", "presumed"), ("", "")]
    assert copy_of(once) == once
    assert copy_of(once, "earthquake") == copy_of(saved(" U"), "earthquake")


def test_a_compact_file_stays_readable(copy_of, tmp_path):
    copy_of(b"".join(line for line in saved("Q ").splitlines(True) if line.endswith(b"1\n")))
    events = obspy.read_events(str(tmp_path / "copy.out"), "NORDIC")
    assert [event.event_type for event in events] == ["earthquake", "explosion"]


def test_a_folder_of_s_files_gives_a_folder(sds, catalog_file, tmp_path, seisdisc_command):
    (month := tmp_path / "REA/2023/12").mkdir(parents=True)
    observatory.saved(observatory.catalog()[:1], name := month / "31-0300-00L.S202312", "NORDIC")
    (decisions := tmp_path / "d.csv").write_text(f"event,label\n{read_catalog(name).events[0].name},qb\n")
    result = seisdisc_command(
        "classify", sds, decisions, "--catalog", month.parents[1], "--nordic", tmp_path / "new"
    )
    assert result.exit_code == 0 and "your type on 1" in result.stderr
    assert read_catalog(tmp_path / "new/2023/12" / name.name).events[0].label() == "explosion"
    for catalog, copy, words in (
        (month, month, "outside it"),
        (name, name, "also an input"),
        (catalog_file, "a", "no Nordic"),
    ):
        with pytest.raises(UsageError, match=words):
            seisdisc.classify(sds, catalog=catalog, nordic=copy)
