"""What is measured of an event: a result for each station, and the verdict on them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seisdisc.core.event import Event, GivenRecord, Pick
from seisdisc.core.labels import label_of_type
from seisdisc.core.reasons import NO_REASON, Explanation, Flag
from seisdisc.core.record import Header, Span
from seisdisc.core.same_event import Account
from seisdisc.core.travel_times import S_LAG_OVER_TRAVEL, distance_from_travel_km


@dataclass(frozen=True, slots=True)
class StationResult:
    """What was measured on one record, beside what was ``given`` for it.

    A record that is not usable was skipped for its ``reason``, and a usable one with a reason does not vote.
    Results with the same ``station`` share one vote, and a spare is listed only because an analyst worked
    on it. The pick counts from the first sample of the given file. ``log_odds`` are those of an explosion.
    ``travel_km`` is the distance by the travel time of P, if the origin can be believed. ``header`` is kept
    for training, to draw folds.
    """

    event: Event
    given: GivenRecord
    station: str = ""
    is_usable: bool = False
    reason: Explanation = NO_REASON
    flags: tuple[Flag, ...] = ()
    pick: Pick | None = None
    onset_time: float | None = None
    travel_km: float | None = None
    confirms_origin: bool = False
    snr: float | None = None
    log_odds: float | None = None
    ps_ratio: float | None = None
    scallop_hz: float | None = None
    scallop_strength: float | None = None
    rg_ratio: float | None = None
    window_edges_s: tuple[float, ...] = ()
    looks_like: str = ""
    is_spare: bool = False
    header: Header | None = None

    @property
    def phase_windows_s(self) -> dict[str, Span]:
        """Where the discriminants were measured: P, S and any Rg, in seconds after the onset."""
        spans = zip(("P", "S", "Rg"), self.window_edges_s[::2], self.window_edges_s[1::2], strict=False)
        return {phase: (start, end) for phase, start, end in spans if start < end}

    @property
    def located_km(self) -> float:
        """The distance as given or from the origin, or NaN. It owes nothing to an S pick."""
        return station_distance_km(self.given.distance_km, self.travel_km)

    @property
    def distance_km(self) -> float:
        """The best known distance, or NaN."""
        return station_distance_km(self.given.distance_km, self.travel_km, self.pick)


def station_distance_km(given_km: float | None, travel_km: float | None, pick: Pick | None = None) -> float:
    """Return the distance as given, or from the travel time of P, or from S minus P, or else NaN."""
    if given_km is not None:
        return given_km
    if travel_km is not None:
        return travel_km
    if pick and pick.s_onset_s is not None and pick.s_onset_s > pick.onset_s:
        return distance_from_travel_km((pick.s_onset_s - pick.onset_s) / S_LAG_OVER_TRAVEL)
    return math.nan


@dataclass(frozen=True, slots=True)
class EventResult:
    """An event with the results of its stations, skipped ones included."""

    event: Event
    stations: Sequence[StationResult]

    def with_event(self, event: Event) -> "EventResult":
        return EventResult(event, tuple(replace(station, event=event) for station in self.stations))

    def with_catalog_label(self) -> "EventResult":
        """Give an event with no label its catalogue's reviewed type, as ``collect`` does.

        An event that a person calls a collapse, say, has no label: it is of neither class, and no noise.
        """
        event = self.event
        if (kind := (event.decision and event.decision.type) or event.type) and not label_of_type(kind):
            return self.with_event(replace(event, label=""))
        label = (
            event.catalog.label() if event.catalog and not (event.label or event.is_matched_by_time) else ""
        )
        return self.with_event(replace(event, label=label, has_catalog_label=True)) if label else self

    @property
    def account(self) -> Account:
        """The event as measured: its span runs from the first onset to the last."""
        times = [time for each in self.stations if (time := each.onset_time or each.given.onset_time)]
        span = (min(times), max(times)) if times else self.event.span
        return Account(self.event.account.names, self.event.origin, span)

    @property
    def time(self) -> float | None:
        """The origin time, else the time in a table of events, else the first onset."""
        event = self.event
        onsets = (time for each in self.stations if (time := each.onset_time or each.given.onset_time))
        return (
            event.origin.time or (event.decision and event.decision.origin.time) or min(onsets, default=None)
        )


@dataclass(frozen=True, slots=True)
class Verdict:
    """One row of the events table that ``classify`` writes. docs/usage.md explains the columns."""

    event: str
    predicted: str
    p_explosion: float | None
    stations: int
    flags: tuple[Flag, ...]
    reason: Explanation
    model: str
    time: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    depth_km: float | None = None
    magnitude: float | None = None
    label: str = ""
    note: str = ""
    ps_ratio: float | None = None
    p_waveform: float | None = None
    p_history: float | None = None
    like: str = ""
    like_correlation: float | None = None
    found_by: str = ""
    looks_like: str = ""
    site: str = ""
    site_km: float | None = None
