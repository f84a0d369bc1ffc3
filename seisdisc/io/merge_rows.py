"""One file named by two tables, such as a manifest with labels and a picks file with onsets."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from seisdisc.core.channels import matches, station_of
from seisdisc.core.errors import InputError
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.rows import origin_fields, origin_of


def merge_rows(earlier: list[Row], later: list[Row]) -> list[Row]:
    """Return both tables' rows for a file. Those for the same record fill each other's empty cells."""
    if not earlier and len(later) == 1:
        return later
    places: dict[Hashable, list[int]] = defaultdict(list)
    for index, row in enumerate(earlier):
        for key in _keys(row):
            places[_station(row), key].append(index)
            places[None, key].append(index)
    rows, seen = list(earlier), set()
    for row in later:
        stations = (station, "") if (station := _station(row)) else (None,)
        near = {index for code in stations for key in _keys(row) for index in places.get((code, key), ())}
        lone = len(later) == 1
        same = [n for n in (range(len(earlier)) if lone else near) if _same_record(earlier[n], row, lone)]
        for index in same:
            rows[index] = _filled(rows[index], row)
        signature = replace(row, extra=tuple(row.extra.items()))  # type: ignore[arg-type]
        if not same and signature not in seen:
            rows.append(row)
        seen.add(signature)
    return rows


def _station(row: Row) -> str:
    station = station_of(row.channel).upper()
    return "" if set(station) & set("*?[") else station


def _keys(row: Row) -> list[Hashable]:
    """Return keys for the row, of which two rows for the same record share at least one."""
    return [*filter(None, [row.event]), (row.origin, row.onset_s, row.onset_time)]


def _same_record(a: Row, b: Row, lone: bool) -> bool:
    """Whether two rows name one record. Unless ``b`` is a ``lone`` row, the event or the times must agree."""
    if a.channel and b.channel and not (matches(a.channel, b.channel) or matches(b.channel, a.channel)):
        return False
    if a.event and b.event and (a.event == b.event or (a.given_event and b.given_event)):
        return a.event == b.event or (lone and not (a.has_onset and b.has_onset))
    return lone or (a.origin, a.onset_s, a.onset_time) == (b.origin, b.onset_s, b.onset_time)


def _onset_merit(row: Row) -> int:
    return 0 if not row.has_onset else 1 if row.onset_source == OnsetSource.AUTO else 2 + row.is_hand_picked


def _given_s(row: Row) -> float | None:
    return None if "s_onset_s" in row.derived else row.s_onset_s


def _filled(a: Row, b: Row) -> Row:
    if a.label and b.label and a.label != b.label:
        raise InputError(f"{a.path} is {a.label} in {a.where} and {b.label} in {b.where}; correct one")
    best, other = sorted((a, b), key=_onset_merit, reverse=True)
    if _given_s(best) is None and (_given_s(other) or 0) > (best.onset_s or 0):
        still_derived = tuple(name for name in best.derived if name != "s_onset_s")
        best = replace(best, s_onset_s=other.s_onset_s, derived=still_derived)
    given = {"event": a.given_event or b.given_event, "channel": a.given_channel or b.given_channel}
    derived = [name for name in best.derived if name not in (*given, "label")]
    derived += ["label"] * ("label" in (a if a.label else b).derived)
    derived += [name for name, value in given.items() if not value and name in a.derived + b.derived]
    return replace(
        best,
        channel=max(a.channel, b.channel, key=len),
        event=given["event"] or a.event or b.event,
        label=a.label or b.label,
        type=a.type or b.type,
        s_time=best.s_time or other.s_time,
        distance_km=b.distance_km if a.distance_km is None else a.distance_km,
        quality=b.quality if a.quality is None else a.quality,
        rejected=a.rejected or b.rejected,
        other_files=tuple(dict.fromkeys(a.other_files + b.other_files)),
        derived=tuple(derived),
        extra={**b.extra, **a.extra},
        **origin_fields(origin_of([a, b])),
    )
