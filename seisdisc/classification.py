"""The verdicts of a run, with their measurements. ``classify`` returns this, and the pages show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from seisdisc.core.errors import UsageError
from seisdisc.core.grouping import natural_order
from seisdisc.core.results import EventResult, Verdict
from seisdisc.core.row import Row
from seisdisc.io.in_memory import data_frame
from seisdisc.io.sites import Site, with_nearest_sites
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.summary import Summary
from seisdisc.pipeline.vote import judge_event, judge_record

if TYPE_CHECKING:
    from seisdisc.catalogs.annotation import Comparison
    from seisdisc.history.evidence import Evidence
    from seisdisc.history.past import History


@dataclass(frozen=True, slots=True)
class Judged:
    """An event's result and its verdict. ``evidence`` is what the history says of it, if there is one."""

    result: EventResult
    verdict: Verdict
    evidence: "Evidence | None" = None


@dataclass(frozen=True)
class Classification:
    """``events`` has a verdict for each event, and ``summary`` accounts for every file."""

    judged: list[Judged] = field(repr=False)
    summary: Summary
    model: Model = field(repr=False)
    job: Job = field(repr=False)
    always_label: bool = field(default=False, repr=False)
    streams: Mapping[str, Any] = field(default_factory=dict, repr=False)
    history: "History | None" = field(default=None, repr=False)
    sites: Sequence[Site] = field(default=(), repr=False)
    comparison: "Comparison | None" = None
    """How the verdicts compare with the catalogue, if one was given."""

    @cached_property
    def events(self) -> list[Verdict]:
        """The verdicts, in order of id."""
        return sorted(
            (each.verdict for each in self.judged), key=lambda verdict: natural_order(verdict.event)
        )

    @cached_property
    def records(self) -> list[Row]:
        """A row for each station of each event, skipped ones included."""
        return [row for each in self.judged for row in self.rows_of(each.result)]

    def rows_of(self, result: EventResult) -> list[Row]:
        return [
            judge_record(station, self.model.calibration, self.always_label) for station in result.stations
        ]

    def to_dataframe(self, table: Literal["events", "records"] = "events") -> Any:
        """Return the events table, or the records table, as a pandas DataFrame."""
        if table not in ("events", "records"):
            raise UsageError(f"the table is events or records, not {table!r}")
        return data_frame(self.events, Verdict) if table == "events" else data_frame(self.records, Row)


def judge(
    results: Sequence[EventResult],
    model: Model,
    always_label: bool = False,
    history: "History | None" = None,
    streams: Mapping[str, Any] | None = None,
    sites: Sequence[Site] = (),
) -> list[Judged]:
    """Give each event its verdict, from its waveforms and any history."""
    verdicts = with_nearest_sites([judge_event(result, model, always_label) for result in results], sites)
    if not history:
        return list(map(Judged, results, verdicts))
    from seisdisc.history.evidence import weigh, with_history

    return [
        Judged(result, with_history(verdict, evidence, model.calibration, always_label), evidence)
        for result, verdict, evidence in zip(results, verdicts, weigh(history, results, streams), strict=True)
    ]
