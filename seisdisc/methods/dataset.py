"""Labelled records, with their windows ready for any recipe at their rate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from seisdisc.association.overlap import fold_blocks
from seisdisc.core.errors import InputError
from seisdisc.core.event import Grouping
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Header
from seisdisc.core.results import StationResult
from seisdisc.core.row import Row, Status
from seisdisc.io.inputs import Inputs
from seisdisc.io.rows import record_row
from seisdisc.models.autoencoder import EARTHQUAKE_CLASS, EXPLOSION_CLASS, OTHER_CLASS
from seisdisc.models.model import Model
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import open_journal
from seisdisc.pipeline.options import Options
from seisdisc.pipeline.run import run
from seisdisc.pipeline.summary import Summary
from seisdisc.processing.clip import stack_components
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.registry import make_recipe

CLASS_OF = {EARTHQUAKE: EARTHQUAKE_CLASS, EXPLOSION: EXPLOSION_CLASS, OTHER: OTHER_CLASS}
MAX_RECORDS = 200_000
"""Their windows take 4 GB, and 12 GB with horizontals."""
RECORDS_AT_ONCE = 128
REACH_KM_PER_S = 250 / 40.96
"""A window holds the S wave, and some of its coda, to this many kilometres for each of its seconds."""
DISTANCE_MARGIN = 1.25
NEAR_KM = 30.0


@dataclass(frozen=True)
class Dataset:
    """The usable labelled records. Events that overlap in time share a block, which no fold splits.

    ``windows`` holds the verticals, and ``horizontals`` up to two more rows for each, or nothing at all.
    ``skipped`` holds the labelled records that could not be used, and ``unlabelled`` counts the rest.
    ``undated`` counts the events that nothing shows to be distinct: their files have no date and no id.
    """

    outcomes: list[StationResult] = field(repr=False)
    windows: np.ndarray = field(repr=False)
    blocks: np.ndarray = field(repr=False)
    recipe: Recipe = field(repr=False)
    skipped: list[Row] = field(repr=False)
    unlabelled: int
    summary: Summary
    undated: int = 0
    horizontals: list[np.ndarray] = field(default_factory=list, repr=False)

    @cached_property
    def rows(self) -> list[Row]:
        return list(map(record_row, self.outcomes))

    @cached_property
    def classes(self) -> np.ndarray:
        """0 for an earthquake, 1 for an explosion, 2 for neither."""
        return np.array([CLASS_OF[row.label] for row in self.rows], int)

    @cached_property
    def events(self) -> np.ndarray:
        return np.array([row.event for row in self.rows], str)

    @cached_property
    def distance_km(self) -> np.ndarray:
        return np.array([outcome.located_km for outcome in self.outcomes])

    @cached_property
    def features(self) -> np.ndarray:
        vectors = [np.empty((0, self.recipe.size), np.float32)]
        for batch in in_batches(np.arange(len(self.windows))):
            windows = stack_components([self.components(record) for record in batch])
            vectors.append(self.recipe.station_features(windows, self.distance_km[batch]))
        return np.concatenate(vectors)

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """The numbers of usable records and events, for each class that has any."""
        held = {label: self.events[self.classes == number] for label, number in CLASS_OF.items()}
        return {key: {"records": len(ids), "events": len(set(ids))} for key, ids in held.items() if len(ids)}

    def components(self, record: int) -> np.ndarray:
        """Return one record's window as components by samples, as many as the recipe reads."""
        horizontals = self.horizontals[record] if self.horizontals else ()
        return np.stack([self.windows[record], *horizontals][: self.recipe.components])

    def take(self, chosen: np.ndarray) -> "Dataset":
        """Return the records at these indices, or under this mask."""
        indices = np.arange(len(self.rows))[chosen]
        outcomes = [self.outcomes[index] for index in indices]
        horizontals = self.horizontals and [self.horizontals[index] for index in indices]
        windows, blocks = self.windows[indices], self.blocks[indices]
        return replace(self, outcomes=outcomes, windows=windows, horizontals=horizontals, blocks=blocks)

    def without(self, unwanted: np.ndarray) -> "Dataset":
        """Leave out the whole events of the records under this mask, with their skipped records."""
        events = set(self.events[unwanted].tolist())
        skipped = [row for row in self.skipped if row.event not in events]
        return replace(self.take(~np.isin(self.events, list(events))), skipped=skipped) if events else self

    def for_recipe(self, name: str) -> "Dataset":
        """Return the same records for another recipe, without those that are too short for it."""
        if name == self.recipe.name:
            return self
        recipe = make_recipe(name, self.recipe.rate_hz, self.recipe.delay_s)
        short = np.isnan(self.windows[:, -1]) & recipe.needs_whole_window
        reason = Reason.TOO_SHORT.because(f"the {name} recipe needs the whole window")
        lost = [replace(row, status=Status.SKIPPED, reason=reason) for row in compress(self.rows, short)]
        summary = replace(
            self.summary, usable=self.summary.usable - len(lost), skipped=self.summary.skipped + lost
        )
        kept = self.take(~short) if lost else self
        return replace(kept, recipe=recipe, skipped=self.skipped + lost, summary=summary)


def load_dataset(inputs: Inputs, recipe: Recipe, options: Options, model: Model | None = None) -> Dataset:
    """Run the pipeline and keep the labelled records. One record's label holds for its whole event.

    With a ``model``, the outcomes hold its votes, exactly as in ``classify``.
    """
    if len(inputs.rows) > MAX_RECORDS:
        raise InputError(f"{len(inputs.rows):,} files; training and evaluation take {MAX_RECORDS:,} at most")
    with open_journal(None) as journal:
        done = run(inputs, Job(recipe, model, keep="windows"), options, journal)
        verticals, horizontals = [np.empty((0, recipe.cut_samples), np.float32)], []
        for vectors in done.vectors():
            stack = vectors.reshape(-1, recipe.components, recipe.cut_samples)
            verticals.append(stack[:, 0].copy())
            horizontals += [rows[~np.isnan(rows[:, recipe.window_start])] for rows in stack[:, 1:]]
    windows = np.concatenate(verticals)
    del verticals
    stations = [each for result in done.results for each in result.with_catalog_label().stations]
    if not any(each.event.label for each in stations):
        raise InputError(
            "no record has a label; give a table with a label column or a catalogue with reviewed types, "
            "or put the files in folders named earthquakes/ and explosions/"
        )
    rows = list(map(record_row, stations))
    usable = [index for index, each in enumerate(stations) if each.is_usable]
    labelled = np.array([bool(rows[index].label) for index in usable], bool)
    kept = np.array(usable, int)[labelled]
    headers = [each.header or Header() for each in stations]
    ways = ((stations[index].event, headers[index].span) for index in kept)
    undated = {
        e.id for e, span in ways if e.grouping == Grouping.NAME or (e.grouping == Grouping.FILE and not span)
    }
    return Dataset(
        outcomes=[stations[index] for index in kept],
        windows=windows if labelled.all() else windows[labelled],
        horizontals=list(compress(horizontals, labelled)),
        blocks=np.array(fold_blocks(rows, headers, recipe.window_s))[kept],
        recipe=recipe,
        skipped=[row for row in rows if row.label and row.status != Status.OK and not row.rejected],
        unlabelled=len(usable) - len(kept),
        summary=done.summary,
        undated=len(undated),
    )


def distance_range_km(rows: Sequence[Row], recipe: Recipe) -> tuple[float, float]:
    """Return the distances' range with a margin or, if most are unknown, all that the window holds."""
    known, reach = [row.distance_km for row in rows if row.distance_km is not None], reach_km(recipe)
    if not known or len(known) < len(rows) / 2:
        return 0.0, reach
    nearest_km = min(*known, reach) / DISTANCE_MARGIN if min(known) > NEAR_KM else 0.0
    return round(nearest_km, 1), min(round(max(*known, NEAR_KM) * DISTANCE_MARGIN, 1), reach)


def reach_km(recipe: Recipe) -> float:
    return round(REACH_KM_PER_S * (recipe.delay_s + recipe.window_s), 1)


def in_batches(records: np.ndarray) -> list[np.ndarray]:
    return [records[first : first + RECORDS_AT_ONCE] for first in range(0, len(records), RECORDS_AT_ONCE)]
