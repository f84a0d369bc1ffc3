"""The options that every command which reads waveforms shares."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict, get_args

from seisdisc.association.events import GroupBy
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.record import Span
from seisdisc.io.cells import parse_time_limit
from seisdisc.io.documents import file_of
from seisdisc.io.inventory import Inventory, InventoryInput, read_epochs
from seisdisc.picking.choice import OnsetRule, parse_onset_rule
from seisdisc.pipeline.job import ALL_TIME, Job

if TYPE_CHECKING:
    from seisdisc.catalogs.reading import Catalog, CatalogInputs

GROUP_MODES = get_args(GroupBy)

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""
TimeInput = Any
"""A date or a time in UTC, as text, a ``datetime`` or a ``UTCDateTime``."""


class InputOptions(TypedDict, total=False):
    """``Options`` as keyword arguments."""

    onset: OnsetRule
    group: GroupBy
    channel: str | None
    catalog: "CatalogInputs | None"
    inventory: InventoryInput | None
    start: TimeInput | None
    end: TimeInput | None
    jobs: int | None
    scheduler: str | None
    strict: bool
    progress: Progress | None
    measures_again: bool


@dataclass(frozen=True)
class Options:
    onset: OnsetRule = "best"
    group: GroupBy = "auto"
    channel: str | None = None
    catalog: "CatalogInputs | None" = None
    inventory: InventoryInput | None = None
    start: TimeInput | None = None
    end: TimeInput | None = None
    jobs: int | None = None
    scheduler: str | None = None
    strict: bool = False
    progress: Progress | None = None
    measures_again: bool = False
    """Whether events will be measured again, as in a review, and so keep their given records."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "onset", parse_onset_rule(self.onset))
        if self.group not in GROUP_MODES:
            raise UsageError(f"group is one of {', '.join(GROUP_MODES)}, not {self.group!r}")
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"jobs is a number of workers, 1 or more, not {self.jobs}")
        if self.within[0] >= self.within[1]:
            raise UsageError(
                "the end must come after the start; a date alone stands for 00:00 UTC on that day"
            )

    @property
    def within(self) -> Span:
        try:
            start, end = (None if time is None else parse_time_limit(time) for time in (self.start, self.end))
        except InputError as error:
            raise UsageError(f"start and end are dates or times, such as 2024-03-01T12:30: {error}") from None
        return ALL_TIME[0] if start is None else start, ALL_TIME[1] if end is None else end

    @property
    def files(self) -> list[str]:
        """The files that the options name, which no output may overwrite."""
        catalogs = self.catalog if isinstance(self.catalog, list | tuple) else [self.catalog]
        return [path for source in (*catalogs, self.inventory) if (path := file_of(source))]

    @property
    def workers(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1

    def applied_to(self, job: Job) -> Job:
        """Return the job with these options, and with the inventory read."""
        inventory = Inventory(() if self.inventory is None else read_epochs(self.inventory), self.channel)
        return replace(job, onset=self.onset, channel=self.channel, inventory=inventory, within=self.within)

    def read_catalog(self) -> "Catalog | None":
        if self.catalog is None:
            return None
        from seisdisc.catalogs.reading import read_catalogs

        return read_catalogs(self.catalog)

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)
