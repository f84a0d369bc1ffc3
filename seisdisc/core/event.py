"""The event, which is the unit of work: a time, perhaps a place, its picks and the records to measure."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from seisdisc.core.catalog import CatalogEvent, CatalogPick
from seisdisc.core.errors import Unusable
from seisdisc.core.origin import NO_ORIGIN, Origin
from seisdisc.core.reasons import Flag
from seisdisc.core.record import Record, Span
from seisdisc.core.row import NO_EXTRA, OnsetSource, TableLine
from seisdisc.core.same_event import Account


class Grouping(StrEnum):
    """How an event's records were found to belong together. The value ends the words "grouped ..."."""

    TABLE = "by the table"
    CATALOG = "by the catalogue"
    PICKS = "by the table of picks"
    SCAN = "by the scan"
    ORIGIN = "by origin time"
    TIME = "by time covered"
    FILE = "by file"
    FOLDER = "by folder"
    NAME = "by file name (no usable date)"


class Pick(NamedTuple):
    """A P onset, and the S onset where it is known, in seconds from the record's first sample."""

    onset_s: float
    source: OnsetSource
    uncertainty_s: float | None = None
    s_onset_s: float | None = None
    flags: tuple[Flag, ...] = ()


class GivenRecord(NamedTuple):
    """The files that hold a station's record, and what a table, a catalogue or an analyst says of it.

    ``onset_s`` and ``s_onset_s`` count from the first sample of ``path``; ``onset_time`` is POSIX seconds.
    A channel or an onset that is not *given* is one that an earlier run found. It says which record is
    meant, and is found again. ``row_number`` is the place of the file's row among the inputs.
    """

    path: str
    channel: str = ""
    is_channel_given: bool = False
    other_files: tuple[str, ...] = ()
    distance_km: float | None = None
    onset_s: float | None = None
    onset_time: float | None = None
    onset_source: OnsetSource = OnsetSource.NONE
    onset_uncertainty_s: float | None = None
    is_onset_given: bool = False
    s_onset_s: float | None = None
    quality: int | None = None
    rejected: bool = False
    label: str = ""
    extra: Mapping[str, str] = NO_EXTRA
    line: TableLine | None = None
    row_number: int = 0
    is_looked_up: bool = False
    """Whether only the event's time led to these files, so that they may hold nothing of it."""
    is_from_review: bool = False
    """Whether a review has added to it. No ``--onset`` replaces a pick that was made there."""
    is_catalog_pick: bool = False
    """Whether a ``manual`` onset is a catalogue's, and so no work of the analyst at hand."""
    s_time: float | None = None
    """A table's S onset in POSIX seconds. It gives ``s_onset_s`` once the first sample is known."""

    @property
    def paths(self) -> tuple[str, ...]:
        return self.path, *self.other_files

    @property
    def has_onset(self) -> bool:
        return self.onset_s is not None or self.onset_time is not None

    @property
    def is_reviewed(self) -> bool:
        """Whether an analyst has picked or rejected the record."""
        return self.rejected or (self.onset_source == OnsetSource.MANUAL and not self.is_catalog_pick)

    def shifted(self, by_s: float) -> "GivenRecord":
        """Return the record with its onsets counted from a sample that is so many seconds earlier."""
        if not by_s:
            return self
        onset_s, s_onset_s = (None if s is None else s + by_s for s in (self.onset_s, self.s_onset_s))
        return self._replace(onset_s=onset_s, s_onset_s=s_onset_s)

    def without_onset(self) -> "GivenRecord":
        return self._replace(
            onset_s=None,
            onset_time=None,
            onset_source=OnsetSource.NONE,
            onset_uncertainty_s=None,
            is_onset_given=False,
            is_catalog_pick=False,
        )


@dataclass(frozen=True, slots=True)
class EventRow:
    """One row of a table of events: what an analyst knows or has decided. ``type`` is the label as typed."""

    event: str
    label: str = ""
    type: str = ""
    note: str = ""
    origin: Origin = NO_ORIGIN
    is_origin: bool = False
    """Whether the time is from a column ``origin``. A ``time`` may also be the first onset."""
    analyst: str = ""
    decided_at: float | None = None
    """When the type was decided, in POSIX seconds."""

    @property
    def account(self) -> Account:
        """A ``time`` beside a place is taken for the origin."""
        time = self.origin.time
        if time is None or self.is_origin or self.origin.place:
            return Account((self.event,), self.origin)
        return Account((self.event,), span=(time, time))


@dataclass(frozen=True, slots=True)
class Event:
    """An event as its source gives it. ``id`` is only a name.

    ``span`` is the time that its files cover, and ``stations`` has their ``NET.STA`` codes. Both are empty
    where a table says all that is needed, so that no header was read. ``picks`` are its source's, and
    ``reviewed`` has an analyst's picks and rejections.

    ``catalog`` is the catalogue's event that this one is. Where only the onsets can tell, it is chosen
    among the ``candidates`` once they are picked. ``decision`` is its row in a table of events.
    """

    id: str
    grouping: Grouping
    records: tuple[GivenRecord, ...] = ()
    label: str = ""
    origin: Origin = NO_ORIGIN
    span: Span | None = None
    stations: tuple[str, ...] = ()
    picks: tuple[CatalogPick, ...] = ()
    reviewed: tuple[GivenRecord, ...] = ()
    catalog: CatalogEvent | None = None
    candidates: tuple[CatalogEvent, ...] = ()
    decision: EventRow | None = None
    has_catalog_label: bool = False
    """Whether the label was copied from a catalogue, and so is nobody's decision."""
    is_matched_by_time: bool = False
    """Whether nothing but the time ties the records to the catalogue's event."""
    has_rival: bool = False
    """Whether the records may as well be another catalogue event's, so that no S wave confirms the match."""
    error_km: float | None = None
    """How far off the epicentre may be, if the scan located the event."""
    type: str = ""
    """The type in a manifest's ``label``, where it says more than a class does."""

    @property
    def found_by(self) -> str:
        if self.grouping == Grouping.SCAN:
            return "scan"
        is_listed = self.grouping in (Grouping.TABLE, Grouping.PICKS)
        return "table" if is_listed else "catalog" if self.catalog else "files"

    @property
    def account(self) -> Account:
        return Account((self.id, *(self.catalog.names if self.catalog else ())), self.origin, self.span)


class Station(NamedTuple):
    """One station's record of an event, or why there is none.

    ``code`` is the same for all the records that share one vote. The record starts ``offset_s`` after the
    file's first sample, from which ``given`` counts its onsets. It may be a later stretch of the file, or
    have been cut round the event.
    """

    event: Event
    given: GivenRecord
    record: Record | Unusable
    code: str = ""
    offset_s: float = 0.0
    is_cut: bool = False
