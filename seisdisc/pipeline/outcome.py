"""What became of one record, and the plain form in which that travels and is stored."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from seisdisc.association.headers import Header
from seisdisc.core.frozen import frozen
from seisdisc.core.reasons import NO_REASON, Flag, Reason
from seisdisc.core.row import NO_EXTRA, OnsetSource, Row, Status, TableLine

Value = TypeVar("Value")


@frozen
class Outcome:
    """A record's row and its ``log_odds`` of an explosion. A usable row with a ``reason`` does not vote.

    Outcomes with the same ``station`` share one vote. ``index`` is the place of the row among the inputs.
    A spare is listed only because an analyst worked on it. ``header`` is kept for training, to draw folds.
    """

    row: Row
    station: str = ""
    index: int = 0
    log_odds: float | None = None
    is_spare: bool = False
    header: Header | None = None

    @property
    def usable(self) -> bool:
        return self.row.status == Status.OK


_ROW_FIELDS = [field.name for field in fields(Row)]
_values = attrgetter(*(f"row.{name}" for name in _ROW_FIELDS), "station", "index", "log_odds", "is_spare")


@lru_cache(maxsize=32_768)
def shared(value: Value) -> Value:
    """Return an equal value that is in memory already, if there is one."""
    return value


@lru_cache(maxsize=4096)
def _tuple_of(kind: Callable[[str], Any], *values: str) -> tuple[Any, ...]:
    return tuple(map(kind, values))


_reason = lru_cache(maxsize=4096)(
    lambda code, sentence: Reason(code).because(sentence) if code else NO_REASON
)

# Repeated values are kept once: a large run holds hundreds of thousands of outcomes.
_RESTORE: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("channel", "event", "label", "predicted"), sys.intern),
    **dict.fromkeys(("origin", "snr", "ps_ratio", "scallop_hz", "scallop_strength", "rg_ratio"), shared),
    "status": {str(own): own for own in Status}.get,
    "onset_source": {str(own): own for own in OnsetSource}.get,
    "reason": lambda pair: _reason(*pair),
    "flags": lambda flags: _tuple_of(Flag, *flags),
    "derived": lambda names: _tuple_of(str, *names),
    "other_files": tuple,
    "extra": lambda extra: extra or NO_EXTRA,
    "line": lambda line: line and TableLine(sys.intern(line[0]), line[1]),
}


def encode(outcomes: Sequence[Outcome]) -> str:
    """Return JSON, column by column. Unlike a pickle, it cannot run code when a journal is read again."""
    columns: list[Any] = list(zip(*map(_values, outcomes), strict=True))
    if columns:
        columns[_ROW_FIELDS.index("reason")] = [(o.row.reason.code, o.row.reason.sentence) for o in outcomes]
    return json.dumps([*columns, [outcome.header for outcome in outcomes]])


def decode(text: str) -> list[Outcome]:
    *columns, headers = json.loads(text)
    if not columns:
        return []
    named = zip(_ROW_FIELDS, columns, strict=False)
    rows = map(Row, *(map(_RESTORE[name], own) if name in _RESTORE else own for name, own in named))
    stations, *others = columns[len(_ROW_FIELDS) :]
    headers = [h and Header(tuple(h[0]), h[1] and tuple(h[1]), *h[2:]) for h in headers]
    return list(map(Outcome, rows, map(sys.intern, stations), *others, headers))
