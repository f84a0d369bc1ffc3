"""What an evaluation is asked to do, and which records train and which test. No event does both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from seisdisc.core.channels import station_of
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.labels import EXPLOSION
from seisdisc.core.row import Row
from seisdisc.io.cells import format_time, parse_time_limit
from seisdisc.methods.calibration import CLASS_NAMES, assign_folds, independent_events
from seisdisc.methods.dataset import Dataset
from seisdisc.models.model import Calibration

HOLD_OUTS = ("events", "stations", "period")
EXPERIMENTS = ("counter-examples", "hidden-units", "classes")
SCORINGS = ("unseen", "all")
TRAINING_SHARE = 2 / 3
LIMITS = {
    "folds": (2, 100),
    "repeats": (1, 100),
    "cycles": (2, 100),
    "counter_examples": (1, 100),
    "seed": (0, 2**31 - 1),
}


class PlanOptions(TypedDict, total=False):
    """``Plan`` as keyword arguments."""

    folds: int
    repeats: int
    hold_out: str
    since: str | None
    experiments: str | Sequence[str]
    counter_examples: int
    cycles: int
    score_on: str
    concept: str
    prior: float
    cost: float
    seed: int


@dataclass(frozen=True)
class Plan:
    """``since`` is the date at which a held-out period starts.

    ``cost`` is that of a missed explosion, in false alarms. ``cycles`` is for the experiments, and
    ``score_on`` for the one with few counter-examples: ``all`` includes the training events.
    """

    folds: int = 5
    repeats: int = 3
    hold_out: str = "events"
    since: str | None = None
    experiments: str | Sequence[str] = ()
    counter_examples: int = 10
    cycles: int = 5
    score_on: str = "unseen"
    concept: str = EXPLOSION
    prior: float = 0.5
    cost: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        listed = self.experiments if isinstance(self.experiments, str) else ",".join(self.experiments)
        object.__setattr__(self, "experiments", tuple(filter(None, map(str.strip, listed.split(",")))))
        _check_choice("hold-out", self.hold_out, HOLD_OUTS)
        _check_choice("score-on", self.score_on, SCORINGS)
        for experiment in self.experiments:
            _check_choice("an experiment", experiment, EXPERIMENTS)
        for name, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise UsageError(f"{name.replace('_', '-')} is from {low} to {high}, not {value}")
        Calibration(1, 0, self.prior, cost=self.cost)  # This refuses values that make no sense.
        if self.period_start is not None and self.hold_out != "period":
            raise UsageError("since starts a held-out period, so it needs --hold-out period")
        if self.score_on == "all" and "counter-examples" not in self.experiments:
            raise UsageError("score-on is for --experiment counter-examples")

    @property
    def period_start(self) -> float | None:
        """``since`` in POSIX seconds."""
        if self.since is None:
            return None
        try:
            return parse_time_limit(self.since)
        except InputError as error:
            raise UsageError(f"since is a date such as 2015-01-01, not {self.since!r}") from error

    @property
    def threshold(self) -> float:
        """The probability from which calling an explosion costs less than missing it."""
        return 1 / (1 + self.cost)


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} is one of {', '.join(choices)}, not {value!r}")


@dataclass(frozen=True)
class Split:
    """Masks over a data set's records. Within one ``repeat``, no record is tested twice."""

    train: np.ndarray
    test: np.ndarray
    repeat: int = 0


@dataclass(frozen=True)
class Protocol:
    """``skipped`` holds the unusable records that would have been tested."""

    description: str
    splits: list[Split]
    skipped: list[Row]


def make_protocol(dataset: Dataset, plan: Plan) -> Protocol:
    if plan.hold_out == "period":
        return _later_period(dataset, plan.period_start)
    cycles = (
        f"{plan.repeats} cycle{'s' * (plan.repeats > 1)} of stratified {plan.folds}-fold cross-validation"
    )
    splits = event_folds(dataset, plan.folds, plan.repeats, plan.seed)
    if plan.hold_out == "events":
        return Protocol(f"{cycles}, split by event", splits, dataset.skipped)
    splits = _without_own_station(dataset, splits, plan)
    return Protocol(f"{cycles}, with each record's event and station held out", splits, dataset.skipped)


def event_folds(dataset: Dataset, folds: int, repeats: int, seed: int) -> list[Split]:
    splits = []
    for repeat in range(repeats):
        fold = assign_folds(dataset.classes, dataset.blocks, folds, seed + repeat)
        splits += [Split(fold != number, fold == number, repeat) for number in range(folds)]
    return splits


def _without_own_station(dataset: Dataset, by_event: list[Split], plan: Plan) -> list[Split]:
    """Cross each fold of events with each group of stations: either alone would leak through the other."""
    names = [station_of(row.channel) for row in dataset.rows]
    if "" in names:
        raise InputError(f"{dataset.rows[names.index('')].path}: names no station, so none can be held out")
    stations, station_index, sizes = np.unique(names, return_inverse=True, return_counts=True)
    if len(stations) < plan.folds:
        raise InputError(
            f"{plan.folds} folds of stations need {plan.folds} stations, and there are {len(stations)}; "
            "use fewer folds, or hold out events"
        )
    rng = np.random.default_rng(plan.seed)
    groups = [_group_stations(rng, sizes, plan.folds)[station_index] for _ in range(plan.repeats)]
    splits = [
        Split(split.train & ~held, split.test & held, split.repeat)
        for split in by_event
        for held in groups[split.repeat] == np.arange(plan.folds)[:, None]
        if (split.test & held).any()
    ]
    for split in splits:
        if missing := _missing_class(dataset, split.train):
            raise InputError(f"too few stations record {missing}s to hold some out; add stations")
    return splits


def _group_stations(rng: np.random.Generator, sizes: np.ndarray, groups: int) -> np.ndarray:
    """Return each station's group. In random order, each joins the group with the fewest records so far."""
    group_of, totals = np.zeros(len(sizes), int), np.zeros(groups, int)
    for station in rng.permutation(len(sizes)):
        group_of[station] = totals.argmin()
        totals[group_of[station]] += sizes[station]
    return group_of


def _later_period(dataset: Dataset, start: float | None) -> Protocol:
    """Hold out the events from ``start`` on or, without it, from the rarer class's last third on."""
    times = np.array([time_of_event(row) for row in dataset.rows])
    if np.isnan(times).any():
        undated = dataset.rows[np.isnan(times).argmax()]
        raise InputError(f"{undated.path}: has no date, so no period can be held out; give it an origin")
    _, block_of = np.unique(dataset.blocks, return_inverse=True)
    earliest = np.full(len(times), np.inf)
    np.minimum.at(earliest, block_of, times)
    times = earliest[block_of]
    if start is None:
        rarer = min((np.unique(times[dataset.classes == number]) for number in CLASS_NAMES), key=len)
        start = rarer[int(TRAINING_SHARE * len(rarer))] if len(rarer) else times.min()
    later, date = times >= start, format_time(start)[:19]
    for side, mask in (("before", ~later), ("from", later)):
        if missing := _missing_class(dataset, mask):
            raise InputError(f"there is no usable {missing} {side} {date}; give another date with --since")
    tested = set(dataset.events[later].tolist())
    skipped = [row for row in dataset.skipped if row.event in tested or time_of_event(row) >= start]
    description = f"trained on events before {date} UTC, tested on the rest"
    return Protocol(description, [Split(~later, later)], skipped)


def time_of_event(row: Row) -> float:
    return next((time for time in (row.origin, row.onset_time) if time is not None), np.nan)


def _missing_class(dataset: Dataset, mask: np.ndarray) -> str:
    counts = independent_events(dataset.classes[mask], dataset.blocks[mask])
    return next((name for name, count in counts.items() if not count), "")
