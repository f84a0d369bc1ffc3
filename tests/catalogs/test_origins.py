"""Which of a catalogue's origins and picks are used."""

import pytest
from obspy import UTCDateTime

from tests.catalogs.documents import event, nordic, origin, quakeml

MANUAL, AUTOMATIC = "<evaluationMode>manual</evaluationMode>", "<evaluationMode>automatic</evaluationMode>"
START = UTCDateTime(2024, 1, 1)


def pick(second, mode, phase="P"):
    return (
        f'<pick publicID="p{second}"><time><value>{START + second}</value></time>'
        f'<waveformID networkCode="XX" stationCode="A"/><phaseHint>{phase}</phaseHint>{mode}</pick>'
    )


def arrival(second, weight=1, phase="P"):
    inside = f"<pickID>p{second}</pickID><phase>{phase}</phase><timeWeight>{weight}</timeWeight>"
    return f"<arrival>{inside}</arrival>"


def made(day):
    return f"<creationInfo><creationTime>{START + 86400 * day}</creationTime></creationInfo>"


@pytest.mark.parametrize(
    ("origins", "chosen"),
    [
        ([AUTOMATIC, MANUAL], 1),
        ([MANUAL + made(2), MANUAL + made(1), AUTOMATIC + made(3)], 0),
        ([MANUAL, MANUAL, MANUAL + "<evaluationStatus>rejected</evaluationStatus>"], 1),
        ([AUTOMATIC + made(1), AUTOMATIC + made(2)], 1),
    ],
)
def test_with_no_preferred_origin_the_latest_reviewed_one_is_used(read, origins, chosen):
    text = "".join(origin(inside, START + n, f"o{n}") for n, inside in enumerate(origins))
    assert read(quakeml(event(text))).events[0].origin.time == (START + chosen).timestamp


@pytest.mark.parametrize(
    ("arrivals", "picks", "second"),
    [
        (arrival(9), pick(3, MANUAL) + pick(9, AUTOMATIC), 9),
        (arrival(3) + arrival(9), pick(3, AUTOMATIC) + pick(9, MANUAL), 9),
        (arrival(3, 0), pick(3, MANUAL) + pick(9, MANUAL), 9),
        (arrival(3, 0), pick(3, MANUAL), 3),
        ("", pick(9, MANUAL) + pick(3, MANUAL), 3),
    ],
)
def test_the_origins_picks_win_then_manual_ones_and_no_weight_loses(read, arrivals, picks, second):
    (found,) = read(quakeml(event(origin(arrivals) + picks))).events[0].picks
    assert found.time == (START + second).timestamp


def test_the_s_pick_is_chosen_by_the_same_rule(read):
    picks = pick(3, MANUAL) + pick(5, MANUAL, "S") + pick(7, MANUAL, "S")
    (found,) = read(quakeml(event(origin(arrival(3) + arrival(7, phase="S")) + picks))).events[0].picks
    assert found.s_time == (START + 7).timestamp


def test_a_nordic_pick_of_weight_4_loses(read):
    text = nordic("Q").replace(" AAA  HZ IP", " AAA  EZ EP   4    345 26.00\n AAA  HZ IP")
    assert read(text).events[0].picks == read(nordic("Q")).events[0].picks


def test_nordic_phase_lines_may_state_their_type_and_need_no_titles(read):
    expected = read(nordic("Q")).events[0].picks
    assert expected and read(nordic("Q").replace(" 304\n", " 3044\n")).events[0].picks == expected
    untitled = "".join(line for line in nordic("Q").splitlines(True) if "STAT SP" not in line)
    assert read(untitled).events[0].picks == expected


def test_seiscomp_origins_with_no_event_become_events(read):
    origins = [(AUTOMATIC, 0, "a"), (arrival(3) + MANUAL, 1, "b"), (AUTOMATIC, 600, "c")]
    inside = pick(3, MANUAL) + "".join(origin(text, START + s, name) for text, s, name in origins)
    events = read(
        '<seiscomp xmlns="http://geofon.gfz-potsdam.de/ns/seiscomp3-schema/0.12" version="0.12">'
        f"<EventParameters>{inside}</EventParameters></seiscomp>"
    ).events
    assert [(e.origin.time - START.timestamp, len(e.picks)) for e in events] == [(1, 1), (600, 0)]
