"""From the measurements of an event's records to its result: one record a station, and one source."""

import zlib
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from seisdisc.association.headers import header_of_record, shared_part
from seisdisc.association.naming import time_name
from seisdisc.association.recordings import AROUND_ONSET_S
from seisdisc.core.channels import rank
from seisdisc.core.event import Event, Grouping, Station
from seisdisc.core.grouping import split_by
from seisdisc.core.origin import NO_ORIGIN, Origin
from seisdisc.core.reasons import Flag
from seisdisc.core.record import Header, Record, Span
from seisdisc.core.results import EventResult, StationResult
from seisdisc.core.row import OnsetSource
from seisdisc.core.travel_times import p_travel_limits_s
from seisdisc.picking.checks import OTHER_EVENT
from seisdisc.pipeline.job import ALL_TIME, Job
from seisdisc.pipeline.onsets import Measurement, has_believed_header_origin

LONGEST_LAG_S = p_travel_limits_s(None)[1]
"""Between the onsets of one event at two stations whose distances are unknown."""
SLOWEST_P_KM_PER_S = 5.0


class Measured(NamedTuple):
    """A record's result, without its samples unless the ``station`` is kept to be shown.

    Of a station's records, the one with the smallest ``merit`` votes. ``origin`` is that of its header.
    """

    result: StationResult
    vector: np.ndarray | None
    merit: tuple[object, ...]
    span: Span | None = None
    origin: Origin = NO_ORIGIN
    station: Station | None = None

    @classmethod
    def of(cls, each: Measurement, job: Job, keeps_station: bool) -> Self:
        result, given, record = each.result(), each.given, each.station.record
        station = each.station if keeps_station else None
        if not isinstance(record, Record):
            return cls(result, None, (True, True, given.path), station=station)
        # Of two versions of a channel, the raw one holds whole counts, and has the shorter name.
        last = record.segments[-1].samples[-16:]
        is_processed = last.dtype.kind == "f" and bool((last % 1).any())
        merit: tuple[object, ...] = False, not each.is_usable, given.onset_source != OnsetSource.MANUAL
        merit += rank(given.channel, record.rate_hz), given.channel, is_processed, len(given.path), given.path
        if job.keep == "windows":
            result = replace(result, header=_header(each))
        span = None if record.start is None else (record.start, record.start + record.duration_s)
        origin = NO_ORIGIN
        if record.origin_s is not None or record.location:
            origin = Origin(
                record.origin if has_believed_header_origin(each) else None, *record.location or ()
            )
        return cls(result, each.vector, merit, span, origin, station)


class MeasuredEvent(NamedTuple):
    """An event as it turned out, with its stations. It came from the batch's event at ``place``."""

    place: int
    event: Event
    stations: list[Measured]

    @property
    def result(self) -> EventResult:
        return EventResult(self.event, tuple(each.result for each in self.stations)).with_event(self.event)


def _header(each: Measurement) -> Header:
    """Of a record that was cut from a longer file, only the window counts as this event's."""
    header = header_of_record(each.record)
    if not each.station.is_cut or not each.pick:
        return header
    if each.record.start is None:  # The file's name has to show which records share its clock.
        return header._replace(checksum=zlib.crc32(each.given.path.encode(errors="replace")))
    onset_time = each.record.start + each.onset_s
    return header._replace(span=(onset_time + AROUND_ONSET_S[0], onset_time + AROUND_ONSET_S[1]))


def event_results(job: Job, place: int, event: Event, stations: list[Measured]) -> list[MeasuredEvent]:
    """Return the event with what its records add. Stations that only time joined may make further events."""
    stations = _one_a_station(stations)
    for origin in {each.origin: None for each in stations if each.origin is not NO_ORIGIN}:
        event = replace(event, origin=event.origin.completed(origin))
    is_confirmed = not event.has_rival and any(each.result.confirms_origin for each in stations)
    if event.is_matched_by_time and is_confirmed:
        event = replace(event, is_matched_by_time=False)
    parts = [MeasuredEvent(place, *part) for part in _one_source(event, stations)] if stations else []
    if job.within == ALL_TIME:
        return parts
    times = (part.result.account.time for part in parts)
    return [p for p, time in zip(parts, times, strict=True) if time and job.within[0] <= time < job.within[1]]


def _one_a_station(measured: list[Measured]) -> list[Measured]:
    """Keep each station's best usable record of a time, and every row that holds an analyst's work."""
    kept = []
    for of_station in split_by(measured, lambda each: each.result.station):
        if len(of_station) == 1:
            kept += of_station
            continue
        best = min(of_station, key=lambda each: each.merit)
        for each in of_station:
            given, chosen = each.result.given, best.result.given
            is_other_time = each.span and best.span and not shared_part(each.span, best.span)
            is_same = (given.path, given.channel) == (chosen.path, chosen.channel)
            if each is best or (not given.is_looked_up and (is_same or is_other_time)):
                kept.append(each)
            elif (given.is_reviewed and not given.is_from_review) or not (
                best.span or given.channel or chosen.channel
            ):
                kept.append(each._replace(result=replace(each.result, is_spare=True)))
    return sorted(kept, key=lambda each: (each.result.given.row_number, each.result.given.channel))


def _one_source(event: Event, stations: list[Measured]) -> list[tuple[Event, list[Measured]]]:
    """Stations whose onsets cannot belong to one source do not vote together.

    If only the time that their files cover joined them, they become separate events.
    """
    groups = _by_source([each.result for each in stations])
    if len(groups) < 2:
        return [(event, stations)]
    if event.grouping == Grouping.TIME and not event.catalog:
        later = {place for group in groups[1:] for place in group}
        parts = [(event, [each for place, each in enumerate(stations) if place not in later])]
        for group in groups[1:]:
            name = f"{event.id}@{time_name(stations[group[0]].result.onset_time or 0)}"
            parts.append((replace(event, id=name), [stations[place] for place in sorted(group)]))
        return parts
    sizes = sorted(map(len, groups))
    for place in (p for group in groups if len(group) < sizes[-1] or sizes[-1] == sizes[-2] for p in group):
        result = stations[place].result
        reason = OTHER_EVENT if result.is_usable else result.reason
        flags = tuple(dict.fromkeys((*result.flags, Flag.OTHER_EVENT)))
        stations[place] = stations[place]._replace(result=replace(result, flags=flags, reason=reason))
    return [(event, stations)]


def _by_source(results: list[StationResult]) -> list[list[int]]:
    """Return the places of the results with onsets, in groups that can have one source, earliest first."""
    groups: list[list[int]] = []
    last_time = last_km = 0.0
    for time, place in sorted((each.onset_time, n) for n, each in enumerate(results) if each.onset_time):
        distance_km = results[place].given.distance_km or 0.0
        if (
            not groups
            or time - last_time > LONGEST_LAG_S + max(distance_km - last_km, 0) / SLOWEST_P_KM_PER_S
        ):
            groups.append([])
        groups[-1].append(place)
        last_time, last_km = time, distance_km
    return groups
