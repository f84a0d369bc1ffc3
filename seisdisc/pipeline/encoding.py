"""The plain form in which a batch's results travel and are stored.

It is JSON, column by column. Unlike a pickle, that cannot run code when a journal is read again.
"""

import json
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from seisdisc.core.event import Event, GivenRecord, Pick
from seisdisc.core.origin import Origin
from seisdisc.core.reasons import NO_REASON, Flag, Reason
from seisdisc.core.record import Header
from seisdisc.core.results import EventResult, StationResult
from seisdisc.core.row import NO_EXTRA, OnsetSource, TableLine
from seisdisc.pipeline.event_results import MeasuredEvent

Value = TypeVar("Value")

_MEASURED = [field.name for field in fields(StationResult)][2:]
_measured_values = attrgetter(*_MEASURED)
_SOURCES = {str(source): source for source in OnsetSource}


@lru_cache(maxsize=32_768)
def _shared(value: Value) -> Value:
    """Return an equal value that is in memory already, if there is one."""
    return value


@lru_cache(maxsize=4096)
def _flags(*names: str) -> tuple[Flag, ...]:
    return tuple(map(Flag, names))


_reason = lru_cache(maxsize=4096)(
    lambda code, sentence: Reason(code).because(sentence) if code else NO_REASON
)

# Repeated values are kept once: a large run holds hundreds of thousands of results.
_RESTORE: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("channel", "label", "station", "looks_like"), sys.intern),
    **dict.fromkeys(("snr", "ps_ratio", "scallop_hz", "scallop_strength", "rg_ratio"), _shared),
    "onset_source": _SOURCES.get,
    "reason": lambda pair: _reason(*pair),
    "flags": lambda flags: _flags(*flags),
    **dict.fromkeys(("other_files", "window_edges_s"), tuple),
    "extra": lambda extra: extra or NO_EXTRA,
    "line": lambda line: line and TableLine(sys.intern(line[0]), line[1]),
    "pick": lambda pick: pick and Pick(pick[0], _SOURCES[pick[1]], pick[2], pick[3]),
    "header": lambda header: header and Header(tuple(header[0]), header[1] and tuple(header[1]), *header[2:]),
}


def encode(measured: Sequence[MeasuredEvent], events: Sequence[Event]) -> str:
    """Of each event, only what has changed from the batch's ``events`` is kept."""
    changes = []
    for place, event, stations in measured:
        candidates = events[place].candidates
        chosen = next((n for n, known in enumerate(candidates) if known is event.catalog), None)
        changes.append(
            (place, len(stations), event.id, tuple(event.origin), chosen, event.is_matched_by_time)
        )
    results = [each.result for event in measured for each in event.stations]
    columns: list[Any] = list(zip(*map(_measured_values, results), strict=True))
    if columns:
        columns[_MEASURED.index("reason")] = [(each.reason.code, each.reason.sentence) for each in results]
    return json.dumps([changes, list(zip(*(each.given for each in results), strict=True)), columns])


def decode(
    text: str, events: Sequence[Event], keeps_records: bool = False, stays_packed: bool = False
) -> list[EventResult]:
    """Return the results of a batch's ``events``.

    Keeping their given records takes much memory. Stations that stay packed take a tenth of the usual.
    """
    packed = zlib.compress(text.encode(), 1) if stays_packed else b""
    changes, *columns = json.loads(text)
    values, results, first = [] if stays_packed else _station_values(*columns), [], 0
    for place, count, name, origin, chosen, by_time in changes:
        event = events[place]
        known = event.catalog if chosen is None else event.candidates[chosen]
        event = replace(
            event,
            id=name,
            records=event.records if keeps_records else (),
            origin=event.origin if tuple(origin) == event.origin else Origin(*origin),
            picks=known.picks if known else event.picks,
            catalog=known,
            candidates=(),
            is_matched_by_time=by_time,
        )
        places = range(first, first := first + count)
        if stays_packed:
            results.append(EventResult(event, _PackedStations(event, packed, places.start, count)))
        else:
            results.append(EventResult(event, tuple([StationResult(event, *values[n]) for n in places])))
    return results


@dataclass(frozen=True, slots=True)
class _PackedStations(Sequence[StationResult]):
    """An event's ``length`` stations from the ``first`` on, in their batch's compressed text."""

    event: Event
    packed: bytes
    first: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[StationResult]:
        values = _unpacked(self.packed)[self.first : self.first + self.length]
        return (StationResult(self.event, *each) for each in values)

    def __getitem__(self, place: Any) -> Any:
        return tuple(self)[place]


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> list[tuple[Any, ...]]:
    return _station_values(*json.loads(zlib.decompress(packed))[1:])


def _station_values(given_columns: list[list[Any]], columns: list[list[Any]]) -> list[tuple[Any, ...]]:
    """Return each station's values, in the order of the fields of ``StationResult`` after its event."""
    if not columns:
        return []
    givens = map(GivenRecord, *_restored(GivenRecord._fields, given_columns))
    return list(zip(givens, *_restored(_MEASURED, columns), strict=True))


def _restored(names: Iterable[str], columns: list[list[Any]]) -> list[Iterable[Any]]:
    named = zip(names, columns, strict=True)
    return [map(_RESTORE[name], column) if name in _RESTORE else column for name, column in named]
