"""``seisdisc.pick``."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from seisdisc.api.arguments import as_model, files_read, print_address
from seisdisc.core.errors import UsageError
from seisdisc.core.row import Row, Status
from seisdisc.io.in_memory import data_frame
from seisdisc.io.inputs import Input, Inputs, find_inputs
from seisdisc.io.outputs import StrPath, check_outputs
from seisdisc.io.seisbench import files_of_set
from seisdisc.models.model import Model
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.summary import Summary
from seisdisc.screens.picks_table import PicksTable
from seisdisc.screens.session import Session
from seisdisc.screens.table_file import TableFile

if TYPE_CHECKING:
    from seisdisc.screens.desktop import NotebookSession


@dataclass(frozen=True)
class Picks:
    """``records`` has a row for each record of the inputs, skipped ones included.

    ``set_aside`` names copies of versions of the table whose work would else have been overwritten.
    """

    records: list[Row] = field(repr=False)
    summary: Summary
    set_aside: list[Path]

    def to_dataframe(self) -> Any:
        """Return the records as a pandas DataFrame, which is an input like the table itself."""
        return data_frame(self.records, Row)


def pick(
    *inputs: Input,
    output: StrPath | None = None,
    auto: bool = False,
    web: bool = False,
    port: int | None = None,
    label: bool = False,
    least_certain: bool = False,
    model: Model | StrPath = "default",
    resume: bool = False,
    announce: Callable[[str], None] = print_address,
    **options: Unpack[InputOptions],
) -> "Picks | NotebookSession":
    """Pick P onsets into the table ``output``, which is updated if it exists.

    With ``auto`` the best available onsets are saved. Otherwise a session opens: below the cell in
    Jupyter, else in a window, else (or with ``web``) in a browser, whose address goes to ``announce``.
    ``label`` hides the verdict of ``model``, and counts a record as done only once its event has a label.

    >>> all(row.onset_s > 0 for row in pick("sample_waveforms", auto=True).records)
    True
    """
    settings = Options(**options)
    web = web or port is not None
    if auto and (web or label or least_certain):
        raise UsageError("auto opens no session, so web, port, label and least-certain do not go with it")
    if output is None and (resume or not auto):
        raise UsageError("name the table for the picks as the output")
    if output and _in_notebook():
        from seisdisc.screens import desktop

        desktop.close_earlier(output)
    if auto or output is None:
        return _pick_automatically(_checked(inputs, output, model, settings), output, settings, resume)
    if is_widget := _in_notebook() and not web:  # The notebook may change its working folder meanwhile.
        inputs, output = tuple(_absolute(inputs)), os.path.abspath(output)
    found = _checked(inputs, output, model, settings)
    session = Session(found, output, as_model(model), settings)
    try:
        if session.start(label, least_certain):
            from seisdisc.screens import desktop

            if is_widget:
                return desktop.NotebookSession(session)
            if web or not desktop.run_in_window(session):
                from seisdisc.screens.web import run_in_browser

                run_in_browser(session, port, announce)
    except BaseException:
        session.close(complete=False)
        raise
    return _picks(session.close(), session.queue.reading.result().summary, session.file)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _checked(
    inputs: Sequence[Input], output: StrPath | None, model: Model | StrPath, settings: Options
) -> Inputs:
    """Find the inputs. The output may be a table among them, since it is only updated, but no other file."""
    found = find_inputs(inputs, updated=output)
    data_sets = filter(files_of_set, found.tables)
    check_outputs([output], [*files_read(settings, model), *data_sets, *(row.path for row in found.rows)])
    return found


def _absolute(inputs: Sequence[Input]) -> Iterator[Input]:
    for item in inputs:
        if isinstance(item, list | tuple):
            yield from _absolute(item)
        else:
            yield os.path.abspath(item) if isinstance(item, str | os.PathLike) and item else item


def _pick_automatically(inputs: Inputs, output: StrPath | None, settings: Options, resume: bool) -> Picks:
    with closing(TableFile(output)) if output else nullcontext() as file:
        table = PicksTable(file, inputs)
        done = table.run(table.numbers, settings, output or "", resume)
        table.update(done.stations, table.numbers)
        table.check_labels()
        picks = _picks(table.records, done.summary, file)
        if picks.summary.may_write(output):
            table.save()
    return picks


def _picks(records: list[Row], summary: Summary, file: TableFile | None) -> Picks:
    skipped = [row for row in records if row.status == Status.SKIPPED]
    summary = replace(summary, usable=len(records) - len(skipped), skipped=skipped)
    return Picks(records, summary, file.set_aside if file else [])
