"""Between the rows of a table and events: what rows give, and the row that shows a station's result."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from seisdisc.core.channels import station_of
from seisdisc.core.event import Event, GivenRecord, Grouping, Pick
from seisdisc.core.origin import NO_ORIGIN, Origin
from seisdisc.core.results import StationResult
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.io.edits import is_label_typed

ORIGIN_FIELDS = ("origin", "latitude", "longitude", "depth_km", "magnitude")
_origin_values = attrgetter(*ORIGIN_FIELDS)


def origin_of(rows: Iterable[Row]) -> Origin:
    """Take each value from the first row that has it."""
    origin = NO_ORIGIN
    for values in dict.fromkeys(map(_origin_values, rows)):
        if values != NO_ORIGIN:
            origin = Origin(*values) if origin is NO_ORIGIN else origin.completed(Origin(*values))
    return origin


def origin_fields(origin: Origin) -> dict[str, Any]:
    """Return the known values of an origin under a row's names for them."""
    return {name: value for name, value in zip(ORIGIN_FIELDS, origin, strict=True) if value is not None}


def given_record(row: Row, index: int = 0) -> GivenRecord:
    """Return what a row gives for its record. An S onset that seisdisc picked is not given."""
    derived = row.derived
    return GivenRecord(
        row.path,
        row.channel,
        bool(row.given_channel),
        row.other_files,
        row.distance_km,
        row.onset_s,
        row.onset_time,
        row.onset_source,
        row.onset_uncertainty_s,
        row.has_onset and row.onset_source != OnsetSource.AUTO and "onset_s" not in derived,
        None if "s_onset_s" in derived else row.s_onset_s,
        row.quality,
        row.rejected,
        row.label,
        row.extra,
        row.line,
        index,
        is_catalog_pick=row.onset_source == OnsetSource.MANUAL and not row.is_hand_picked,
        s_time=row.s_time,
    )


def event_of(rows: Sequence[Row], indices: Iterable[int] = ()) -> Event:
    """Return the event that these rows make. A label that a person typed comes before a catalogue's."""
    first, labelled = rows[0], [row for row in rows if row.label]
    typed = [row for row in labelled if is_label_typed(row)]
    return Event(
        first.event,
        Grouping.TABLE if first.given_event else Grouping.FILE,
        tuple(map(given_record, rows, indices or range(len(rows)))),
        (typed or labelled or rows)[0].label,
        origin_of(rows),
        has_catalog_label=bool(labelled) and not typed,
        type=next((row.type for row in rows if row.type), ""),
    )


def result_of(row: Row) -> StationResult:
    """Return the result that a row shows, without the model's vote."""
    event = event_of([row])
    pick = None if row.onset_s is None else Pick(row.onset_s, row.onset_source, None, row.s_onset_s)
    facts = row.status == Status.OK, row.reason, row.flags, pick, row.onset_time
    return StationResult(event, event.records[0], station_of(row.channel), *facts, snr=row.snr)


def record_row(result: StationResult, p_explosion: float | None = None, predicted: str = "") -> Row:
    """Return the row that shows a result. Where no onset was found, it keeps the one that was given."""
    event, given, pick = result.event, result.given, result.pick
    derived = ["event"] if event.grouping != Grouping.TABLE else []
    if given.channel and not given.is_channel_given:
        derived.append("channel")
    if event.has_catalog_label:
        derived.append("label")
    onset: tuple[float | None, float | None, OnsetSource, float | None]
    if pick:
        onset = pick.onset_s, result.onset_time, pick.source, pick.uncertainty_s
        is_found = pick.source in (OnsetSource.AUTO, OnsetSource.HEADER)
    else:
        onset = given.onset_s, given.onset_time, given.onset_source, given.onset_uncertainty_s
        is_found = given.onset_s is not None and not given.is_onset_given
    if is_found:
        derived.append("onset_s")
    if pick and pick.s_onset_s is not None and given.s_onset_s is None:
        derived.append("s_onset_s")
    origin = event.origin
    return Row(
        given.path,
        given.channel,
        event.id,
        event.label or given.label,
        origin.time,
        given.distance_km,
        *onset,
        given.quality,
        given.rejected,
        Status.OK if result.is_usable else Status.SKIPPED,
        result.reason,
        result.flags,
        result.snr,
        p_explosion,
        predicted,
        origin.latitude,
        origin.longitude,
        origin.depth_km,
        origin.magnitude,
        pick.s_onset_s if pick else given.s_onset_s,
        result.ps_ratio,
        result.scallop_hz,
        result.scallop_strength,
        result.rg_ratio,
        given.other_files,
        tuple(derived),
        given.extra,
        given.line,
        event.type,
        onset[0] if given.is_catalog_pick else None,
    )
