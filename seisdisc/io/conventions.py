"""What other programs' columns mean in our tables: ``phase``, ``s_time``, ``use``, ``status``, ``depth``."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seisdisc.core.catalog import first_phase
from seisdisc.core.channels import station_of
from seisdisc.core.errors import InputError
from seisdisc.core.event import EventRow
from seisdisc.core.row import Row
from seisdisc.io.cells import is_left_out, time_or_none
from seisdisc.io.delimited import folded_name
from seisdisc.io.depths import depths_km
from seisdisc.io.pick_tables import PHASE_COLUMNS

S_TIME_COLUMNS = ("s_time", "s_onset_time", "s_pick_time", "s_arrival_time")


def with_depths_in_km(rows: list[Row], column: str, table: str) -> list[Row]:
    depths = depths_km([row.depth_km for row in rows], [row.label for row in rows], column, table)
    pairs = zip(rows, depths, strict=True)
    return [row if row.depth_km == depth_km else replace(row, depth_km=depth_km) for row, depth_km in pairs]


def read_conventions(rows: list[Row], is_rewritten: bool) -> list[Row]:
    """Reject the rows that ``use`` or ``status`` leave out, and take no later phase's row for a P.

    An S row gives its onset to the P row of its record. A record with no P row stays, with no onset.
    """
    columns = {"use", "status", *PHASE_COLUMNS, *S_TIME_COLUMNS}
    if not rows or columns.isdisjoint(map(folded_name, rows[0].extra)):
        return rows
    kept: list[Row] = []
    later: list[Row] = []
    for row in rows:
        row = replace(row, rejected=True) if is_left_out(_cell(row, "use"), _cell(row, "status")) else row
        if s_time := time_or_none(_cell(row, *S_TIME_COLUMNS)):
            row = replace(row, s_time=s_time)
        phase = _cell(row, *PHASE_COLUMNS)
        (later if row.has_onset and phase and first_phase(phase) != "P" else kept).append(row)
    if later and is_rewritten:
        raise InputError(
            f"{later[0].line} is no P pick, and would be lost from this table; name another file"
        )
    places = {_record(row): place for place, row in enumerate(kept)}
    for row in later:
        if (place := places.setdefault(_record(row), len(kept))) == len(kept):
            kept.append(replace(row, onset_s=None, onset_time=None, channel=""))
        is_s = first_phase(_cell(row, *PHASE_COLUMNS)) == "S" and not row.rejected
        if is_s and kept[place].s_onset_s is None and kept[place].s_time is None:
            s_onset_s = row.onset_s if (row.onset_s or 0) > (kept[place].onset_s or 0) else None
            kept[place] = replace(kept[place], s_onset_s=s_onset_s, s_time=row.onset_time)
    return kept


def event_conventions(events: Sequence[EventRow], rows: Sequence[Row]) -> Iterator[EventRow]:
    """Leave out the events that ``use`` or ``status`` reject. An automatic type is nobody's decision."""
    for event, row in zip(events, rows, strict=True):
        if not is_left_out(_cell(row, "use"), status := _cell(row, "status").lower()):
            event = replace(event, origin=replace(event.origin, depth_km=row.depth_km))
            yield replace(event, label="", type="") if status in ("automatic", "preliminary") else event


def _cell(row: Row, *columns: str) -> str:
    return next((text for name, text in row.extra.items() if folded_name(name) in columns), "")


def _record(row: Row) -> tuple[str, str, str]:
    return row.path, row.event, station_of(row.channel)
