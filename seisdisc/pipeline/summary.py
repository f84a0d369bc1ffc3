"""The account of a run's files, and whether it succeeded."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeGuard

from seisdisc.core.event import Event, Grouping
from seisdisc.core.row import Row
from seisdisc.io.outputs import StrPath

NOT_IN_CATALOG = "no event is in that catalogue, by its id, origin time or P picks"


@dataclass(frozen=True)
class ScanSummary:
    """The ``hours`` of all the scanned ``stations``, those that the inventory lacks, and unusable files.

    ``noise`` counts the detections that ``classify`` took for noise and left out.
    """

    stations: int
    hours: float
    unplaced: list[str]
    skipped: list[Row] = field(repr=False)
    noise: int = 0


@dataclass(frozen=True)
class Summary:
    """Every file accounted for.

    ``redundant`` counts the files with a station's other channels, ``passed_over`` those that are no
    waveforms, and ``unneeded`` those that hold no event of the catalogue or of the time that was asked for.
    """

    usable: int
    skipped: list[Row] = field(repr=False)
    redundant: int
    passed_over: int
    grouping: str
    unused_tables: list[str] = field(default_factory=list)
    strict: bool = False
    unneeded: int = 0
    misses_catalog: bool = False
    scan: ScanSummary | None = None
    is_quiet: bool = False
    """Whether the catalogue or table lists no event, so that none is missed."""

    @property
    def failure(self) -> str:
        """Why the run counts as failed, if it does."""
        if not (self.usable or self.is_quiet or (self.scan and self.scan.hours)):
            return "no record was usable; `seisdisc inspect FILE` explains why"
        if self.misses_catalog:
            return NOT_IN_CATALOG
        return "records were skipped, and --strict is set" if self.strict and self.skipped else ""

    def may_write(self, output: StrPath | None) -> TypeGuard[StrPath]:
        """Whether the output is named and may be written: a run that has failed replaces no earlier one."""
        if output and self.failure and os.path.exists(output):
            logging.getLogger("seisdisc").warning("%s is left as it was, since this run has failed", output)
            return False
        return bool(output)

    @property
    def reasons(self) -> Counter[str]:
        return Counter(str(row.reason.code) for row in self.skipped)


def describe_grouping(events: Iterable[Event]) -> str:
    ways = Counter(event.grouping for event in events)
    count = f"{ways.total():,} event{'' if ways.total() == 1 else 's'}"
    if len(ways) <= 1:
        return "".join([count, *(f", grouped {way}" for way in ways), "."])
    return f"{count}, grouped: {', '.join(f'{ways[way]:,} {way}' for way in Grouping if ways[way])}."
