"""One row of the table that serves as manifest, picks file and per-record result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from seisdisc.core.reasons import NO_REASON, Explanation, Flag

NO_EXTRA: dict[str, str] = {}  # Shared by all rows without extra columns, of which there may be a million.


class OnsetSource(StrEnum):
    NONE = ""
    MANUAL = auto()
    TABLE = auto()
    HEADER = auto()
    AUTO = auto()
    FIXED = auto()
    PREDICTED = auto()


class Status(StrEnum):
    NONE = ""
    OK = auto()
    SKIPPED = auto()


class TableLine(NamedTuple):
    """Where a row was read."""

    table: str
    number: int

    def __str__(self) -> str:
        return f"{self.table}, row {self.number}"


@dataclass(frozen=True, slots=True)
class Row:
    """The cells of one row, as users see them. Empty text and ``None`` mean unknown.

    ``path`` and ``other_files`` open from the working folder; tables store them relative to their own.
    ``origin`` and ``onset_time`` are POSIX seconds; ``onset_s`` and ``s_onset_s`` count from the first
    sample. ``derived`` names the fields that seisdisc worked out, which the next run works out again.
    """

    path: str
    channel: str = ""
    event: str = ""
    label: str = ""
    origin: float | None = None
    distance_km: float | None = None
    onset_s: float | None = None
    onset_time: float | None = None
    onset_source: OnsetSource = OnsetSource.NONE
    onset_uncertainty_s: float | None = None
    quality: int | None = None
    rejected: bool = False
    status: Status = Status.NONE
    reason: Explanation = NO_REASON
    flags: tuple[Flag, ...] = ()
    snr: float | None = None
    p_explosion: float | None = None
    predicted: str = ""
    latitude: float | None = None
    longitude: float | None = None
    depth_km: float | None = None
    magnitude: float | None = None
    s_onset_s: float | None = None
    ps_ratio: float | None = None
    scallop_hz: float | None = None
    scallop_strength: float | None = None
    rg_ratio: float | None = None
    other_files: tuple[str, ...] = ()
    derived: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=lambda: NO_EXTRA)
    line: TableLine | None = field(default=None, compare=False)
    type: str = field(default="", compare=False)
    """The event type in the cell ``label``, where it says more than a class does."""
    catalog_onset_s: float | None = field(default=None, compare=False)
    """The onset that was copied from a catalogue's manual pick."""
    s_time: float | None = None
    """The S onset in POSIX seconds, where the table gives it so."""

    @property
    def where(self) -> str:
        """The table and line of the row, or else its file, for a message."""
        return str(self.line or self.path)

    @property
    def given_event(self) -> str:
        return "" if "event" in self.derived else self.event

    @property
    def given_channel(self) -> str:
        return "" if "channel" in self.derived else self.channel

    @property
    def has_onset(self) -> bool:
        return self.onset_s is not None or self.onset_time is not None

    @property
    def is_hand_picked(self) -> bool:
        """Whether the analyst at hand made the pick. A catalogue's manual pick is somebody else's."""
        is_copied = self.onset_s is not None and self.onset_s == self.catalog_onset_s
        return self.onset_source == OnsetSource.MANUAL and not is_copied

    @property
    def is_reviewed(self) -> bool:
        """Whether an analyst has picked or rejected the record."""
        return self.rejected or self.is_hand_picked
