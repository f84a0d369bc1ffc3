"""Correlating each station's record with the earlier events on the same channel."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seisdisc.association.stations import list_stations, read_station
from seisdisc.core.event import Event, Station
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.core.origin import Origin
from seisdisc.core.record import Record, points_km, squared_km
from seisdisc.core.results import StationResult
from seisdisc.core.same_event import LOCAL_TRAVEL_S
from seisdisc.core.warn import warn
from seisdisc.history.past import History
from seisdisc.io.read import Files
from seisdisc.io.seisbench import holding_file
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.measure import measure_stations
from seisdisc.pipeline.views import read_again

BAND_HZ = (2.0, 8.0)
RATE_HZ = 60
STEP = 3  # Every third sample holds the whole band. The others are for finer lags.
BEFORE, LENGTH = 6 * RATE_HZ, 1536  # The samples that are filtered: before the onset, and in all.
START, STOP = BEFORE - RATE_HZ // 2, BEFORE - RATE_HZ // 2 + 15 * RATE_HZ  # Those that are correlated.
MOST_LAG = 2 * RATE_HZ
LEAST_SNR = 1.5
GOOD_CORRELATION = 0.6
MOST_MATCHES = 50
STACK_SAMPLES = 1_000_000
EVENTS_AT_ONCE = 100
MOST_FILES = 1500
"""Past files that are read for each ``EVENTS_AT_ONCE`` new events."""

NewEvents = Sequence[tuple[Origin, Sequence[StationResult]]]

_CHANNEL_ID = re.compile(r"\w{0,2}\.\w{1,5}\.\w{0,2}\.[A-Z]{2}[ZNE123]\b")
_HZ = np.fft.rfftfreq(LENGTH, 1 / RATE_HZ) + 1e-9
_BAND_PASS = ((1 + (BAND_HZ[0] / _HZ) ** 8) * (1 + (_HZ / BAND_HZ[1]) ** 16)) ** -0.5


@dataclass(frozen=True)
class LookAlike:
    """A past event's record, which matches best ``lag_s`` later than the two onsets would put it.

    ``samples`` and the new record's ``new_samples`` are filtered, aligned, and of equal energy.
    """

    event: str
    label: str
    correlation: float
    channel: str
    lag_s: float
    samples: np.ndarray = field(repr=False)
    new_samples: np.ndarray = field(repr=False)

    @property
    def is_good(self) -> bool:
        return self.correlation >= GOOD_CORRELATION

    @property
    def log_odds(self) -> float:
        """The evidence, which grows from none at a correlation of 0.5 to odds of about 50 at 0.75."""
        strength = float(np.interp(self.correlation, (0.5, 0.75), (0, 4)))
        return strength if self.label == EXPLOSION else -strength

    @property
    def times_s(self) -> np.ndarray:
        """The samples' times after the new record's onset."""
        return np.arange(START - BEFORE, STOP - BEFORE) / RATE_HZ + self.lag_s


class Filtered(NamedTuple):
    """A record round its onset. Copies share a ``fingerprint``. ``number`` is a past event's place."""

    channel: str
    onset_time: float | None
    samples: np.ndarray
    fingerprint: bytes
    number: int


class _Match(NamedTuple):
    correlation: float
    lag: int
    new: Filtered
    past: Filtered


def find_look_alikes(
    history: History,
    events: Sequence[tuple[Origin, list[StationResult], set[int]]],
    streams: Mapping[str, Any],
) -> Iterator[tuple[list[LookAlike], set[int]]]:
    """Yield ``Archive.matches`` for each event, given its origin, records and past events to leave out."""
    files = Files(streams)
    past_files = PastFiles(history, {_station_code(record) for _, records, _ in events for record in records})
    for part in (events[first : first + EVENTS_AT_ONCE] for first in range(0, len(events), EVENTS_AT_ONCE)):
        past = Archive(past_files, [(origin, records) for origin, records, _ in part])
        yield from (past.matches(records, files, left_out) for _, records, left_out in part)


class Archive:
    """The past records that some new events could match: those of their channels, the nearest first."""

    def __init__(self, past_files: "PastFiles", events: NewEvents) -> None:
        self._history = history = past_files.history
        by_channel = defaultdict(list)
        channels = {record.given.channel for _, records in events for record in records}
        chosen = sorted(past_files.nearest(events), key=lambda pair: pair[1].records[0].path)
        paths = {event.records[0].path for _, event in chosen} - history.streams.keys()
        if lost := sorted(path for path in paths if not os.path.exists(holding_file(path))):
            warn(f"Missing past files ({len(lost)}), such as {lost[0]}")
        for stack in _stacks(chosen, Files(history.streams), channels):
            numbers, stations = [number for number, _ in stack], [station for _, station in stack]
            for number, measured in zip(numbers, measure_stations(Job(), stations), strict=True):
                if measured.is_usable and (past := _filtered(measured.record, measured.onset_s, number)):
                    by_channel[past.channel].append(past)
        self._channels = {
            channel: (records, _unit(np.array([past.samples[START:STOP:STEP] for past in records])))
            for channel, records in by_channel.items()
        }

    def matches(
        self, records: Sequence[StationResult], files: Files, left_out: Collection[int]
    ) -> tuple[list[LookAlike], set[int]]:
        """Return each class's best match of the records, best first, and the past events that are copies."""
        found = [match for record in records for match in self._correlate(record, files, left_out)]
        copies = {match.past.number for match in found if _is_copy(match)}
        by_class: dict[str, LookAlike] = {}
        for correlation, lag, new, past in sorted(found, key=lambda match: -match.correlation):
            label = EXPLOSION if self._history.is_explosion[past.number] else EARTHQUAKE
            if label in by_class or past.number in copies:
                continue
            ours, theirs = _unit(new.samples[START + lag : STOP + lag]), _unit(past.samples[START:STOP])
            # One spike or one large swing can match by chance. A true match also holds after gain control.
            if _gain_controlled(ours) @ _gain_controlled(theirs) >= correlation / 2:
                name, lag_s = self._history.names[past.number], lag / RATE_HZ
                by_class[label] = LookAlike(name, label, correlation, past.channel, lag_s, theirs, ours)
        return list(by_class.values()), copies

    def _correlate(self, result: StationResult, files: Files, left_out: Collection[int]) -> Iterator[_Match]:
        """Yield the past records of the result's channel that correlate best with it."""
        if result.given.channel not in self._channels or not result.pick:
            return
        record = read_again(result, files, Job(channel=result.given.channel))
        if not record or not (new := _filtered(record, result.pick.onset_s)):
            return
        records, templates = self._channels[record.channel]
        shifted = sliding_window_view(new.samples[START - MOST_LAG : STOP + MOST_LAG], STOP - START)
        correlations = _unit(shifted[:, ::STEP].copy()) @ templates.T
        best = np.where([past.number in left_out for past in records], -1, correlations.max(axis=0))
        for place in np.argsort(-best, kind="stable")[: min(MOST_MATCHES, np.count_nonzero(best > 0))]:
            lag = int(correlations[:, place].argmax()) - MOST_LAG
            yield _Match(float(best[place]), lag, new, records[place])


class PastFiles:
    """The history's records, by the station codes that their rows or their names may hold."""

    def __init__(self, history: History, codes: Collection[str]) -> None:
        """``codes`` are those of the stations that will be asked for. An empty one stands for any unknown."""
        self.history, self._points = history, points_km(history.latitude, history.longitude)
        self._records = [
            (n, e, r) for n, versions in enumerate(history.waveforms) for e in versions for r in e.records
        ]
        self._numbers = np.array([number for number, _, _ in self._records], int)
        pools, wanted = defaultdict(list), {*codes, ""}
        for place, (_, event, given) in enumerate(self._records):
            name = (given.channel or os.path.basename(given.path)).upper()
            words = re.findall(r"[^\W_]+", name)
            if wanted.isdisjoint(words) and not _CHANNEL_ID.match(name):
                words = [station.partition(".")[2].upper() for station in event.stations] or [""]
            for code in wanted.intersection(words):
                pools[code].append(place)
        self._pools = {code: np.array(places) for code, places in pools.items()}

    def nearest(self, events: NewEvents) -> list[tuple[int, Event]]:
        """Return past events of one record each. Each new record takes its nearest in turn, up to a limit.

        Files of unknown stations come last.
        """
        asking = defaultdict(list, {"": [origin for origin, _ in events]})
        for origin, records in events:
            for record in records:
                asking[_station_code(record)].append(origin)
        ranks = np.full(len(self._records), np.inf)
        for code in asking.keys() & self._pools.keys():
            numbers = self._numbers[pool := self._pools[code]]
            points, times = self._points[:, numbers], self.history.time[numbers]
            for origin in asking[code]:
                point = points_km(*np.array([origin.latitude, origin.longitude], float))
                rings = np.nan_to_num(np.floor(np.sqrt(squared_km(points, point)) / 5), nan=2)
                remoteness = 1e11 * rings.astype(float) + np.fmin(np.abs(times - (origin.time or 1e10)), 5e10)
                places = pool[_least(remoteness)]
                ranks[places] = np.minimum(ranks[places], np.arange(len(places)) + (not code) * MOST_FILES)
        chosen = (self._records[place] for place in _least(ranks) if ranks[place] < np.inf)
        return [(number, replace(event, records=(given,))) for number, event, given in chosen]


def _least(values: np.ndarray) -> np.ndarray:
    """Return the places of the ``MOST_FILES`` least values, in order, without sorting the others."""
    limit = np.partition(values, MOST_FILES)[MOST_FILES] if len(values) > MOST_FILES else np.inf
    places = np.flatnonzero(values <= limit)
    return places[values[places].argsort(kind="stable")][:MOST_FILES]


def _station_code(record: StationResult) -> str:
    return record.given.channel.split(".")[1].upper()


def _stacks(
    chosen: list[tuple[int, Event]], files: Files, channels: Collection[str]
) -> Iterator[list[tuple[int, Station]]]:
    """Gather stations for the picker, but never many long records at a time."""
    stack, samples = [], 0
    for number, event in chosen:
        for station in _read(event, files, channels):
            stack.append((number, station))
            samples += station.record.length if isinstance(station.record, Record) else 0
        if samples > STACK_SAMPLES:
            yield stack
            stack, samples = [], 0
    yield stack


def _read(event: Event, files: Files, channels: Collection[str]) -> Iterator[Station]:
    files.make_room([event.records[0].path])
    for listed in list_stations(event, files, None):
        held = files.channels(event.records[0].path)[listed.station] if listed.station else ()
        for channel in (name for name in held if name in channels):
            stations = read_station(listed, files, Job(channel=channel).reading)
            yield from (station for station in stations if station.given.channel == channel)


def _filtered(record: Record, onset_s: float, number: int = -1) -> Filtered | None:
    """Return the band-passed record, or None with no signal: a station's hum would match itself."""
    if record.rate_hz < 2 * BAND_HZ[1]:
        return None
    first, count = (round(s * record.rate_hz) for s in (onset_s - BEFORE / RATE_HZ, LENGTH / RATE_HZ))
    raw = record.between(first, first + count)
    present = np.flatnonzero(np.isfinite(raw))
    if len(present) < count / 2:
        return None
    raw = np.interp(np.arange(count), present, raw[present])
    peak = int(np.abs(np.diff(raw)).argmax())
    spectrum = np.fft.rfft(raw - np.linspace(raw[0], raw[-1], count))[: len(_HZ)]
    samples = np.fft.irfft(spectrum * _BAND_PASS[: len(spectrum)], LENGTH)
    if not samples[START:STOP].std() > LEAST_SNR * samples[RATE_HZ : START - MOST_LAG].std():
        return None
    onset_time, fingerprint = None if record.start is None else record.start + onset_s, raw[peak : peak + 32]
    samples = _unit(samples).astype(np.float32)
    return Filtered(record.channel, onset_time, samples, fingerprint.tobytes(), number)


def _is_copy(match: _Match) -> bool:
    """Whether two records are one event: the same samples or time or, if undated, nearly the same."""
    correlation, _, new, past = match
    if new.onset_time is None or past.onset_time is None:
        return new.fingerprint == past.fingerprint or correlation > 0.98
    return new.fingerprint == past.fingerprint or abs(new.onset_time - past.onset_time) < LOCAL_TRAVEL_S


def _gain_controlled(samples: np.ndarray) -> np.ndarray:
    return _unit(samples / np.sqrt(np.convolve(samples**2, np.ones(2 * RATE_HZ), "same") + 1e-12))


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / np.linalg.norm(samples, axis=-1, keepdims=True)
