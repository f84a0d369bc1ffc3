"""The rules by which a record is skipped, kept from voting, or given the name of what it looks like."""

import numpy as np
import obspy
import pytest

import seisdisc
from seisdisc.core.results import StationResult
from seisdisc.pipeline.vote import looks_like, vote
from seisdisc.simulation.records import simulate_record

ONSET_S = 12


def stream_of(kind, seed=0, distance_km=(40, 45), noise=0.003):
    rng = np.random.default_rng(seed)
    motion = (
        np.zeros(6000) if kind == "noise" else simulate_record(rng, kind, distance_km=distance_km).samples
    )
    header = {
        "sampling_rate": 100,
        "station": "A",
        "channel": "HHZ",
        "starttime": obspy.UTCDateTime(2020, 1, 1, 1),
    }
    return obspy.Stream([obspy.Trace(motion + rng.normal(0, noise, 6000), header)])


def cut(stream, first_s, last_s):
    start = stream[0].stats.starttime
    return stream.slice(start + first_s, start + last_s)


@pytest.mark.parametrize(
    ("cells", "reason"), [("42,", None), (",17", None), ("110,", "too_short"), (",23", "too_short")]
)
def test_a_short_record_is_used_unless_it_is_known_to_end_before_s_and_its_coda(tmp_path, cells, reason):
    cut(stream_of("earthquake"), 0, ONSET_S + 12).write(tmp_path / "a.mseed")
    (tmp_path / "a.csv").write_text(f"path,onset,distance_km,s_onset\na.mseed,{ONSET_S},{cells}\n")
    (event,) = seisdisc.classify(tmp_path / "a.csv", jobs=1).events
    if reason:
        assert (event.predicted, event.reason.code, event.p_explosion) == ("uncertain", reason, None)
    else:
        assert event.p_explosion < 0.3


@pytest.mark.parametrize(("s_lag_s", "label"), [(5, "explosion"), (26, "uncertain")])
def test_a_local_record_whose_s_is_as_late_as_a_regional_one_shows_no_explosion(tmp_path, s_lag_s, label):
    stream_of("explosion", seed=1).write(tmp_path / "a.mseed")
    (tmp_path / "a.csv").write_text(
        f"path,onset,distance_km,s_onset\na.mseed,{ONSET_S},42,{ONSET_S + s_lag_s}\n"
    )
    assert seisdisc.classify(tmp_path / "a.csv", jobs=1).events[0].predicted == label


@pytest.mark.parametrize(
    ("ratios", "reason"), [((1.4, 1.2), "weak_evidence"), ((1.2, 1.6), None), ((None,), None)]
)
def test_records_that_barely_rise_above_the_noise_give_no_label_by_themselves(ratios, reason):
    stations = [StationResult(None, None, str(snr), True, snr=snr, log_odds=3.0) for snr in ratios]
    log_odds, voters, doubt = vote(stations)
    assert (log_odds >= 3, len(voters), doubt.code) == (True, len(ratios), reason)


@pytest.mark.parametrize(("kind", "lead_s"), [("earthquake", 2), ("explosion", 2), ("explosion", 3.5)])
def test_an_automatic_onset_with_little_before_it_gives_no_label_but_a_given_one_does(kind, lead_s):
    stream = cut(stream_of(kind, noise=0.025), ONSET_S - lead_s, 60)
    (automatic,), (given,) = (seisdisc.classify(stream, onset=onset).events for onset in ("auto", lead_s))
    assert (automatic.predicted, automatic.reason.code) == ("uncertain", "doubtful_onset")
    assert given.predicted == kind


@pytest.mark.parametrize(
    ("kind", "name"),
    [("noise", "noise"), ("emergent", "landslide"), ("distant", "distant"), ("earthquake", "")],
)
def test_an_unfamiliar_event_is_named_for_what_it_looks_like(kind, name):
    events = seisdisc.classify(
        [stream_of(kind, seed) for seed in range(10)], onset=ONSET_S, group="file", jobs=1
    ).events
    names = [event.looks_like for event in events]
    assert names.count(name) > 5
    assert names.count(name) >= 0.8 * sum(map(bool, names))


@pytest.mark.parametrize(
    ("names", "name"),
    [
        (["noise", "noise", "landslide", ""], "landslide"),
        (["noise", ""], "noise"),
        (["distant", "landslide"], ""),
    ],
)
def test_an_event_looks_like_most_of_its_records_that_show_anything(names, name):
    assert looks_like([StationResult(None, None, looks_like=each) for each in names]) == name
