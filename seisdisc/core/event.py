"""The event, which is the unit of work: its origin, its stations with their picks, and its verdict."""

from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from operator import attrgetter, is_not
from typing import Any, NamedTuple

from seisdisc.core.errors import Unusable
from seisdisc.core.frozen import frozen
from seisdisc.core.reasons import Explanation, Flag
from seisdisc.core.record import Record, Span
from seisdisc.core.row import OnsetSource, Row


class Grouping(StrEnum):
    """How an event's files were found to belong together. The value ends the words "grouped ..."."""

    TABLE = "by the table"
    ORIGIN = "by origin time"
    TIME = "by folder and time covered"
    FILE = "by file"
    FOLDER = "by folder"
    NAME = "by file name (no usable date)"


@frozen
class Origin:
    """When and where an event happened, and its size, as far as they are known. ``time`` is POSIX seconds."""

    time: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    depth_km: float | None = None
    magnitude: float | None = None

    def fill(self, row: Row) -> dict[str, Any]:
        """Return the values of this origin that the row lacks, under the row's names for them."""
        values = self.time, self.latitude, self.longitude, self.depth_km, self.magnitude
        named = zip(_ROW_FIELDS, values, strict=True)
        return {name: value for name, value in named if value is not None and getattr(row, name) is None}


_ROW_FIELDS = ("origin", "latitude", "longitude", "depth_km", "magnitude")
_is_known = partial(is_not, None)
NO_ORIGIN = Origin()


def origin_of(rows: Iterable[Row]) -> Origin:
    """Take each value from the first row that has it."""
    columns = zip(*map(attrgetter(*_ROW_FIELDS), rows), strict=True)
    return Origin(*(next(filter(_is_known, column), None) for column in columns))


class Pick(NamedTuple):
    """A P onset, and the S onset where it is known, in seconds from the record's first sample."""

    onset_s: float
    source: OnsetSource
    uncertainty_s: float | None = None
    s_onset_s: float | None = None
    flags: tuple[Flag, ...] = ()


@frozen
class CatalogPick:
    """A catalogue's P pick, with its station's S pick. Codes may be empty, and times are POSIX seconds."""

    network: str
    station: str
    location: str
    channel: str
    time: float
    manual: bool
    uncertainty_s: float | None
    distance_km: float | None
    s_time: float | None = None


@frozen
class Event:
    """An event as association finds it, before any samples are decoded.

    ``rows`` name its files, and ``indices`` gives their places among the rows of the inputs. ``span`` is
    the time that those files cover for this event, and ``stations`` has their ``NET.STA`` codes. Both are
    empty where a table says all that association needs, so that no header was read.
    """

    id: str
    grouping: Grouping
    rows: tuple[Row, ...]
    indices: tuple[int, ...]
    label: str = ""
    origin: Origin = NO_ORIGIN
    span: Span | None = None
    stations: tuple[str, ...] = ()
    picks: tuple[CatalogPick, ...] = ()
    catalog_id: str = ""


@frozen
class Station:
    """One station's record of an event, or why there is none, with all that is known of it in ``row``.

    ``code`` is the same for all the records that share one vote. ``index`` is the place of the row among
    those of the inputs.
    """

    row: Row
    record: Record | Unusable
    code: str = ""
    index: int = 0


@frozen
class EventRow:
    """One row of a table of events: what an analyst knows or has decided. ``type`` is the label as typed."""

    event: str
    label: str = ""
    type: str = ""
    note: str = ""
    origin: Origin = NO_ORIGIN
    is_origin: bool = False
    """Whether the time is from a column ``origin``. A ``time`` may also be the first onset."""


@frozen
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
