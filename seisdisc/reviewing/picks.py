"""The picks and rejections that an analyst makes on the review page, and the table that keeps them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from seisdisc.association.analysts_picks import has_s_pick, match_picks
from seisdisc.association.station_picks import is_restored
from seisdisc.core.channels import station_of
from seisdisc.core.errors import UsageError
from seisdisc.core.event import Event, EventRow, GivenRecord
from seisdisc.core.record import Record
from seisdisc.core.results import StationResult
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.rows import given_record
from seisdisc.io.table_writing import TableText
from seisdisc.screens.table_file import TableFile

Picks = Mapping[str, Row]
"""An event's rows in the table, by station."""


class ReviewedPicks:
    """The table as it was last read. Events are known by their places in ``events``."""

    def __init__(self, file: TableFile, events: Sequence[Event]) -> None:
        self.file, self._events = file, events

    def read(self, decisions: Sequence[EventRow]) -> None:
        self._text = TableText(self.file.path)
        self._by_event = match_picks(self._events, self._text.rows, decisions)[0]

    def of_event(self, number: int) -> Picks:
        return {_station(row): row for row in self._by_event.get(number, ())}

    def with_picks(self, number: int, picks: Picks) -> Event:
        """Return the event with these picks, beside those that other tables gave it."""
        event, table = self._events[number], os.path.realpath(self.file.path)
        others = (
            each for each in event.reviewed if not each.line or os.path.realpath(each.line.table) != table
        )
        return replace(event, reviewed=(*others, *map(given_record, picks.values())))

    def save(self, changes: Mapping[int, Picks]) -> None:
        """Write these events' picks, and leave every other line as it was read."""
        outdated, added = set(), []
        for number, picks in changes.items():
            saved = self.of_event(number)
            outdated |= {r.line for r in self._by_event.get(number, ()) if picks.get(_station(r)) != r}
            new = [replace(row, line=None) for station, row in picks.items() if saved.get(station) != row]
            if len(match_picks(self._events, new, ())[0].get(number, ())) < len(new):
                raise UsageError("this time lies outside the event, so a later run would not find the pick")
            added += new
        rows = [row for row in self._text.rows if row.line not in outdated] + added
        self.file.write([self._text.head(rows), *map(self._text.line, rows)])


def changed_picks(picks: Picks, result: StationResult, record: Record, change: str, at: float) -> Picks:
    """Return the picks after a ``change`` at one station: P or S ``at`` a time, reject, keep or clear.

    The time is POSIX seconds or, for a record with no date, seconds from its first sample.
    """
    given, pick, station = result.given, result.pick, _station(result.given)
    saved = picks.get(station, Row(""))
    p_s = given.onset_s if saved.onset_source == OnsetSource.MANUAL else None
    s_s, rejected = given.s_onset_s if has_s_pick(saved) else None, saved.rejected
    at_s = round(round((at - (record.start or 0.0)) * record.rate_hz) / record.rate_hz, 6)
    if change in ("P", "S") and given.rejected:
        raise UsageError("this station is rejected; press r to take that back")
    if change in ("P", "S") and not 0 <= at_s < record.duration_s:
        raise UsageError("this time lies outside the record")
    if change == "P":
        p_s, s_s = at_s, s_s if s_s and s_s > at_s else None
    elif change == "S":
        if not pick or at_s <= pick.onset_s:
            raise UsageError("S comes after P, so pick P first")
        s_s = at_s
    elif change == "reject":
        rejected = True
    elif change == "keep":
        if given.rejected and not rejected:  # An input table rejects it, and that table is not ours to write.
            saved = replace(saved, extra={**saved.extra, "restored": "true"})
        rejected = False
    elif change == "clear":
        p_s = s_s = None
    else:
        raise UsageError(f"{change!r} is no change of a pick")
    others = {name: row for name, row in picks.items() if name != station}
    if p_s is None and s_s is None and not (rejected or is_restored(saved)):
        return others
    row = replace(_timed_row(result, record, p_s, saved), s_onset_s=s_s, rejected=rejected)
    return others | {station: replace(row, quality=saved.quality, extra=saved.extra)}


def _timed_row(result: StationResult, record: Record, manual_s: float | None, saved: Row) -> Row:
    """Return the station's row, with the manual P or else the picker's. Later runs match it by that time."""
    event, given = result.event, result.given
    row = Row(given.path, given.channel, event.id, origin=event.origin.time)
    if manual_s is not None:
        row = replace(row, onset_s=manual_s, onset_source=OnsetSource.MANUAL)
    elif result.pick or saved.onset_s is not None:
        onset_s = result.pick.onset_s if result.pick else saved.onset_s
        row = replace(row, onset_s=onset_s, onset_source=OnsetSource.AUTO, derived=("onset_s",))
    if record.start is None:
        return row
    if row.onset_s is None:
        return replace(row, onset_time=max(record.start, event.account.time or record.start))
    return replace(row, onset_time=record.start + row.onset_s)


def _station(record: Row | GivenRecord) -> str:
    return station_of(record.channel) or os.path.basename(record.path)
