"""``seisdisc.features``."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from seisdisc.core.errors import UsageError
from seisdisc.core.results import EventResult, StationResult
from seisdisc.core.row import Row
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.in_memory import data_frame
from seisdisc.io.inputs import TABLE_SUFFIXES, Input
from seisdisc.io.outputs import StrPath, check_suffix
from seisdisc.io.rows import record_row
from seisdisc.io.table_writing import write_table
from seisdisc.pipeline.feature_files import read_features, write_features
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import open_journal
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.run import run
from seisdisc.pipeline.summary import Summary
from seisdisc.recipes.discriminants import COLUMNS
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.registry import make_recipe


@dataclass(frozen=True)
class FeatureSet:
    """The feature vectors of a run. ``records`` has their rows, in order, and ``columns`` their names."""

    _results: list[EventResult] = field(repr=False)
    columns: list[str] = field(repr=False)
    recipe: Recipe = field(repr=False)
    summary: Summary
    _load: Callable[[], np.ndarray] = field(repr=False)

    @cached_property
    def records(self) -> list[Row]:
        return [record_row(each) for each in _stations(self._results) if each.is_usable]

    @cached_property
    def features(self) -> np.ndarray:
        """Records by values, float32. Those that went to a file are read back on first use."""
        return self._load()

    def to_dataframe(self) -> Any:
        """Return a pandas DataFrame with each usable record's row of the table, and then its features."""
        table = data_frame(self.records, Row).drop(columns=self.columns, errors="ignore")
        import pandas as pd  # `data_frame` has said so if it is missing.

        return table.join(pd.DataFrame(self.features, columns=self.columns))


def features(
    *inputs: Input,
    output: StrPath | None = None,
    records: StrPath | None = None,
    recipe: str = "default",
    rate: float = 100.0,
    delay: float = 0.0,
    resume: bool = False,
    **options: Unpack[InputOptions],
) -> FeatureSet:
    """Turn each usable record into a feature vector, and stream them to ``output``, an ``.npz`` or CSV file.

    ``records`` names a CSV file for every record's onset and status. With no usable record,
    ``output`` is left as it was. ``recipe`` is ``default``, ``paper`` or ``discriminants``.

    >>> features("sample_waveforms", recipe="paper").features.shape[1]
    2049
    >>> features("sample_waveforms", recipe="discriminants").columns[3:5]
    ['rg_ratio', 'ps_ratio_1_2_hz']
    """
    settings = Options(**options)
    check_suffix(output, ".npz", ".csv")
    check_suffix(records, *TABLE_SUFFIXES)
    if recipe == "discriminants":  # measured in the default recipe's windows, or in the regional ones
        job, columns = Job(make_recipe("default", rate, delay), keep="discriminants"), list(COLUMNS)
        chosen = replace(make_recipe("default", rate, delay), name=recipe)
    else:
        chosen = make_recipe(recipe, rate, delay)
        job, columns = Job(chosen, keep="features"), chosen.columns
    if resume and not output:
        raise UsageError("resuming needs the output file of the interrupted run")
    found = checked_inputs(inputs, [output, records], settings.files)
    with open_journal(output, resume) as journal:
        done = run(found, job, settings, journal)
        results, summary = done.results, done.summary
        if summary.may_write(records):
            write_table(records, map(record_row, _stations(results)))
        if not (summary.usable and summary.may_write(output)):
            return FeatureSet(results, columns, chosen, summary, done.all_vectors().view)
        usable = (each for each in _stations(results) if each.is_usable)
        write_features(output, usable, done.vectors(), chosen, columns)
    written = Path(output).absolute()
    return FeatureSet(results, columns, chosen, summary, lambda: read_features(written))


def _stations(results: Iterable[EventResult]) -> Iterator[StationResult]:
    return (station for result in results for station in result.with_catalog_label().stations)
