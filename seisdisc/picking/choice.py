"""Choosing each station's onset among the table, the SAC header, a fixed offset and the automatic picker."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seisdisc.core.errors import InputError, Unusable, UsageError
from seisdisc.core.event import GivenRecord, Pick
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.record import Record
from seisdisc.core.row import OnsetSource
from seisdisc.io.cells import parse_time
from seisdisc.picking.automatic import Search
from seisdisc.picking.checks import check_picks
from seisdisc.picking.stations import pick_stations


@dataclass(frozen=True)
class OnsetTime:
    """One onset for every record, in POSIX seconds."""

    time: float


OnsetRule = str | float | OnsetTime
"""``best``, ``header``, ``auto``, a fixed offset in seconds from the first sample, or a time."""


def parse_onset_rule(rule: Any) -> OnsetRule:
    if isinstance(rule, OnsetTime) or (isinstance(rule, str) and rule in ("best", "header", "auto")):
        return rule
    try:
        if hasattr(rule, "timestamp") or (isinstance(rule, str) and ":" in rule):
            return OnsetTime(parse_time(rule))
        offset_s = float(rule)
    except (TypeError, ValueError, InputError):
        offset_s = math.nan
    if not 0 <= offset_s < math.inf:
        raise UsageError(
            f"the onset is best, header, auto, a time, or seconds from the first sample, not {rule!r}"
        )
    return offset_s


def find_picks(
    searches: Sequence[Search], givens: Sequence[GivenRecord], rule: OnsetRule, window_s: float
) -> list[Pick | Unusable]:
    """Return each record's checked pick, or why it has none. Give all the stations of an event together.

    The given onsets count from the records' first samples.
    """
    none = Unusable(Reason.NO_ONSET, "the picker finds no P onset; pick one by hand or give --onset")
    results: list[Pick | Unusable] = [none] * len(searches)
    known: dict[int, Pick | None] = {}
    for place, (search, given) in enumerate(zip(searches, givens, strict=True)):
        try:
            known[place] = _known_pick(given, search, rule)
        except Unusable as fault:
            results[place] = fault.with_traceback(None)
    found = zip(known, pick_stations([searches[place] for place in known], list(known.values())), strict=True)
    picks = {place: pick._replace(s_onset_s=givens[place].s_onset_s) for place, pick in found if pick}
    checked = check_picks([searches[place] for place in picks], list(picks.values()), window_s)
    for place, pick in zip(picks, checked, strict=True):
        results[place] = _completed(pick, givens[place], searches[place].record)
    return results


def _completed(pick: Pick, given: GivenRecord, record: Record) -> Pick | Unusable:
    """Refuse a pick whose P lies in a gap, and prefer a given S onset to the picker's."""
    if Flag.STARTS_AFTER_P in pick.flags and _follows_gap(record, pick.onset_s):
        return Unusable(Reason.GAP, "the shaking starts in a gap or just before one")
    return pick if given.s_onset_s is None else pick._replace(s_onset_s=given.s_onset_s)


def _follows_gap(record: Record, onset_s: float) -> bool:
    return (
        sum(len(each.samples) > 0 and each.first < onset_s * record.rate_hz for each in record.segments) > 1
    )


def _known_pick(given: GivenRecord, search: Search, rule: OnsetRule) -> Pick | None:
    """Return the pick that ``rule`` asks for, or ``None`` where the picker has to find it."""
    record = search.record
    if search.is_scanned and rule in ("best", "auto"):
        pick = _given_pick(given, record)
        if search.limits_s[0] <= pick.onset_s <= search.limits_s[1]:
            return pick
    if given.is_onset_given and (rule == "best" or (given.is_from_review and given.is_reviewed)):
        return _given_pick(given, record)
    if isinstance(rule, OnsetTime):
        if record.start is None:
            raise Unusable(Reason.BAD_ONSET, "the file has no date; give the onset in seconds, not as a time")
        return Pick(rule.time - record.start, OnsetSource.FIXED)
    if not isinstance(rule, str):
        return Pick(rule, OnsetSource.FIXED)
    if rule == "auto":
        return None
    if record.header_onset_s is not None:
        return Pick(record.header_onset_s, OnsetSource.HEADER)
    if rule == "header":
        raise Unusable(
            Reason.NO_ONSET, "the header holds no P pick; leave out --onset header to use the picker"
        )
    return None


def _given_pick(given: GivenRecord, record: Record) -> Pick:
    onset_s = given.onset_s
    if onset_s is None:
        if given.onset_time is None or record.start is None:
            where = given.line or given.path
            raise Unusable(Reason.BAD_ONSET, f"{where}: the file has no date; give onset, not onset_time")
        onset_s = given.onset_time - record.start
    return Pick(onset_s, given.onset_source or OnsetSource.TABLE, given.onset_uncertainty_s)
