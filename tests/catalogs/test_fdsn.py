"""``collect`` against a server on loopback."""

from urllib.parse import parse_qsl

import pytest
from obspy.clients.fdsn.header import URL_MAPPINGS

import seisdisc
from seisdisc.catalogs.fdsn import DataCentre
from seisdisc.catalogs.reading import read_catalog
from seisdisc.core.errors import InputError, UsageError
from seisdisc.io.read import read_file
from seisdisc.io.table import read_table
from tests.catalogs import observatory
from tests.catalogs.observatory import EVENTS, RECORDED

DAYS = "/fdsnws/event/1/query?starttime=2023-12-31&endtime=2024-01-02"


def contents(result):
    """Each table's text, and each waveform file's channel, start times and samples."""

    def content(path):
        if path.suffix == ".csv":
            return path.read_text()
        return [(p.channel, round(p.start, 5), p.samples.tobytes()) for p in read_file(str(path))]

    folder = result.manifest.parent
    return {path.relative_to(folder): content(path) for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def from_sds(sds, catalog_file, tmp_path_factory):
    return contents(seisdisc.collect(catalog_file, tmp_path_factory.mktemp("from_sds"), sds=sds))


@pytest.fixture
def collect(centre, catalog_file, tmp_path):
    return lambda catalog=catalog_file, **more: seisdisc.collect(
        catalog, tmp_path, **{"fdsn": centre.url} | more
    )


def test_two_bulk_requests_give_the_files_that_the_archive_gives(centre, collect, from_sds):
    assert contents(collect()) == from_sds
    assert [path for path, _ in centre.requests] == ["/fdsnws/dataselect/1/query"] * 2
    assert [line[:4] for line in centre.bulks[0][:2]] == [
        ["XX", "AAA", "--", "HH?"],
        ["XX", "BBB", "--", "HH?"],
    ]
    assert [len(lines) for lines in centre.bulks] == [12, 5]


def test_a_second_run_asks_only_for_what_is_missing_or_incomplete(centre, collect):
    collect()
    centre.requests.clear()
    assert collect().new == 0
    assert {line[1] for lines in centre.bulks for line in lines} == {"GONE", "BBB"}
    assert sum(line[1] == "BBB" for lines in centre.bulks for line in lines) == 2  # Its gap, its sensor.


def test_events_whose_records_overlap_each_get_a_whole_one(centre, collect):
    catalog = observatory.catalog(["AAA"])[:2]
    catalog[1].picks[0].time = catalog[0].picks[0].time + 20
    result = collect(catalog)
    assert (len(centre.bulks), result.partial) == (1, 0)
    assert [row.onset_s for row in result.records] == [30, 30]
    assert not seisdisc.classify(result.manifest).summary.skipped


def test_data_that_arrive_late_complete_the_record(centre, collect, from_sds):
    whole = centre.stream
    centre.stream = whole.slice(None, observatory.p_time("blast", "AAA") + 15)
    assert collect().partial == 2
    centre.stream = whole
    assert contents(collect()) == from_sds


@pytest.mark.parametrize(
    ("answers", "expected_waits"),
    [
        ([(503, b"maintenance"), (502, b""), (500, b"oops")], [2, 4, 8]),
        ([(429, b"slow down", {"Retry-After": 17})], [17]),
        ([(503, b"", {"Retry-After": "Mon, 01 Jan 2024 00:01:00 GMT"})], [60]),
        ([(429, b"", {"Retry-After": "soon"})], [2]),
        ([(None, b"")], [2]),
        ([(200, b"000001D ", {"Content-Length": 4096})], [2]),
    ],
    ids=["server faults", "rate limit", "until a date", "nonsense", "hung up", "cut off"],
)
def test_a_passing_fault_is_waited_out(centre, collect, waits, from_sds, answers, expected_waits):
    centre.fail_with(*answers)
    assert contents(collect()) == from_sds
    assert waits == expected_waits


def test_a_service_that_stays_down_stops_the_run_which_then_goes_on(
    centre, collect, waits, from_sds, tmp_path
):
    centre.fault = lambda path, lines: (503, b"maintenance") if len(centre.requests) > 1 else None
    with pytest.raises(InputError, match=r"503: .*maintenance\n8 of 12 records"):
        collect()
    assert waits == [2, 4, 8, 16, 32]
    assert len(read_table(tmp_path / "manifest.csv").rows) == 8
    centre.fail_with()
    resumed = collect()
    assert (resumed.new, contents(resumed)) == (0, from_sds)


def test_a_long_retry_after_is_neither_waited_for_nor_defied(centre, collect, waits):
    centre.fail_with((429, b"", {"Retry-After": 7200}))
    with pytest.raises(InputError, match="120 minutes"):
        collect()
    assert (waits, len(centre.requests)) == ([], 1)


@pytest.mark.parametrize("status", [413, 414])
def test_a_request_that_is_too_large_is_split_and_the_size_remembered(
    centre, collect, waits, from_sds, status
):
    centre.fault = lambda path, lines: (status, b"too large") if len(lines) > 3 else None
    assert contents(collect()) == from_sds
    assert [len(lines) for lines in centre.bulks] == [12, 6, 3, 3, 3, 3, 3, 2]
    assert waits == []


@pytest.mark.parametrize(
    ("status", "code"),
    [(400, "refused"), (422, "refused"), (403, "restricted"), (413, "too_large"), (500, "refused")],
)
def test_one_station_that_is_refused_costs_no_other(centre, collect, status, code):
    centre.fault = lambda path, lines: (status, b"no") if any(line[1] == "BBB" for line in lines) else None
    result = collect(observatory.catalog(RECORDED))
    assert [row.channel for row in result.records] == ["XX.AAA..HHZ"] * 4
    assert {(row.channel, row.reason.partition(":")[0]) for row in result.missing} == {("XX.BBB", code)}


def test_a_gateway_that_always_times_out_on_large_requests_gets_smaller_ones(centre, collect, from_sds):
    centre.fault = lambda path, lines: (504, b"") if len(lines) > 3 else None
    assert contents(collect()) == from_sds


def test_a_service_that_refuses_everything_is_not_asked_without_end(centre, collect):
    centre.fault = lambda path, lines: (400, b"no")
    with pytest.raises(InputError, match="400"):
        collect()
    assert len(centre.requests) == 24


@pytest.mark.parametrize("status", [204, 404])
def test_no_data_is_no_fault(centre, collect, waits, status):
    centre.fault = lambda path, lines: (status, b"") if lines else None
    result = collect()
    assert (result.records, waits) == ([], [])
    assert {row.reason.partition(":")[0] for row in result.missing} == {"no_data"}


def test_a_wrong_address_is_not_taken_for_no_data(centre, collect):
    with pytest.raises(InputError, match="no FDSN dataselect service"):
        collect(fdsn=f"{centre.url}/typo")


@pytest.mark.parametrize(
    ("answer", "words"), [((200, b"<html>Log in</html>"), "no sound miniSEED"), ((401, b"who?"), "401")]
)
def test_an_answer_that_waiting_cannot_mend_stops_at_once(centre, collect, answer, words):
    centre.fail_with(answer)
    with pytest.raises(InputError, match=words):
        collect()
    assert len(centre.requests) == 1


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_followed_only_on_the_named_host(centre, start_centre, collect, from_sds, status):
    other = start_centre()
    centre.fail_with((status, b"", {"Location": f"{other.url}/fdsnws/dataselect/1/query"}))
    with pytest.raises(InputError, match=f"redirects to '{other.url}"):
        collect()
    assert other.requests == []
    centre.fail_with((status, b"", {"Location": "/fdsnws/dataselect/1/query?moved"}))
    assert contents(collect()) == from_sds


def test_an_event_query_goes_to_its_own_host_with_its_own_terms(centre, start_centre, collect, from_sds):
    events = start_centre()
    assert contents(collect(f"{events.url}{DAYS}&format=csv&reviewstatus=all")) == from_sds
    assert events.requests == [(f"{DAYS}&reviewstatus=all", [])]
    assert all(lines for _, lines in centre.requests)


@pytest.mark.parametrize(
    "refusal", [(413, b"too large"), (400, b"20001 matching events exceeds search limit")]
)
def test_an_event_query_that_is_too_large_is_asked_in_parts(centre, refusal):
    centre.fail_with(refusal, refusal)  # The second cut falls on the origin time of "blast".
    assert sorted(event.name for event in read_catalog(centre.url + DAYS).events) == sorted(EVENTS)
    assert len(centre.requests) == 5


def test_a_query_without_events_collects_nothing(centre, collect):
    result = collect(f"{centre.url}/fdsnws/event/1/query?starttime=1990-01-01&endtime=1990-01-02")
    assert (result.records, result.missing) == ([], [])


def test_stations_come_from_the_same_centre_when_the_catalogue_has_no_picks(centre, collect):
    result = collect(
        observatory.catalog(picked=()), distance=70, fdsn=f"{centre.url}/fdsnws/dataselect/1/query"
    )
    assert [row.distance_km for row in result.records] == [30, 60] * 4
    assert sum("/station/" in path for path, _ in centre.requests) == 1


def test_a_pick_without_a_network_is_never_asked_of_all_networks(centre, collect):
    catalog = observatory.catalog(RECORDED)[:1]
    for pick in catalog[0].picks:
        pick.waveform_id.network_code = ""
    catalog[0].picks[2].waveform_id.station_code = "ELSE"
    result = collect(catalog)
    assert [row.channel for row in result.records] == ["XX.AAA..HHZ"]
    assert [row.reason.partition(":")[0] for row in result.missing] == ["no_network"]


def test_a_station_code_cannot_add_to_the_request(centre, collect):
    catalog = observatory.catalog(["AAA", "BBB", "GONE"])[:1]
    catalog[0].picks[2].waveform_id.station_code = "*"
    catalog[0].picks[4].waveform_id.station_code = "A\nXX B"
    assert len(collect(catalog).missing) == 2
    assert [line[1] for lines in centre.bulks for line in lines] == ["AAA"]


def test_naming_a_data_centre_contacts_nobody(start_centre):
    assert DataCentre("ncedc").url == "https://service.ncedc.org"
    for address in ("NOWHERE", "ftp://data.invalid", "http://me:secret@data.invalid", ""):
        with pytest.raises(UsageError):
            DataCentre(address)


def test_an_event_query_that_always_times_out_is_halved(centre):
    centre.fault = lambda path, lines: (504, b"") if path == DAYS else None
    assert sorted(event.name for event in read_catalog(centre.url + DAYS).events) == sorted(EVENTS)


def test_a_plus_in_a_time_survives_and_one_between_words_is_a_space(centre):
    centre.fail_with((204, b""))
    read_catalog(f"{centre.url}/query?starttime=2024-01-01T00:00:00+10:00&eventtype=quarry+blast")
    terms = dict(parse_qsl(centre.requests[0][0].partition("?")[2]))
    assert terms == {"starttime": "2024-01-01T00:00:00+10:00", "eventtype": "quarry blast"}


@pytest.mark.parametrize("path", ["/query.csv?starttime=2023-01-01", "/feed/all_day.csv"])
def test_an_address_may_answer_in_csv(centre, path):
    centre.fail_with((200, observatory.comcat_text().encode()))
    assert sorted(event.name for event in read_catalog(centre.url + path).events) == sorted(EVENTS)


def test_a_ph5_centre_keeps_its_path(centre, monkeypatch):
    monkeypatch.setitem(URL_MAPPINGS, "IRISPH5", centre.url)
    centre.fail_with((204, b""))
    DataCentre("irisph5").ask("station", {})
    assert centre.requests == [("/ph5ws/station/1/query", [])]
