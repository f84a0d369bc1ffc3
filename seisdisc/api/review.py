"""``seisdisc.review``."""

import getpass
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from seisdisc.api.arguments import print_address
from seisdisc.api.classify import classify
from seisdisc.catalogs.annotation import Comparison
from seisdisc.catalogs.reading import is_catalog
from seisdisc.core.errors import UsageError
from seisdisc.core.event import EventRow
from seisdisc.history.past import Past
from seisdisc.io.inputs import Input, picks_beside
from seisdisc.io.outputs import StrPath, check_outputs
from seisdisc.models.model import Model
from seisdisc.pipeline.options import InputOptions, Options
from seisdisc.pipeline.summary import Summary
from seisdisc.reviewing.decisions import Decisions
from seisdisc.reviewing.server import ReviewServer
from seisdisc.reviewing.work import ReviewState
from seisdisc.screens.table_file import TableFile


@dataclass(frozen=True)
class Review:
    """``decisions`` has the listed events that have a type, and ``undecided`` the ids of the others.

    ``dropped`` has the events whose work another program's save took out of the tables, and ``set_aside``
    names copies that hold it. ``fault`` says why a table that was edited cannot be read, and ``comparison``
    is that of ``classify``.
    """

    decisions: list[EventRow] = field(repr=False)
    undecided: list[str] = field(repr=False)
    summary: Summary
    set_aside: list[Path]
    dropped: list[str]
    fault: str
    comparison: Comparison | None = field(repr=False)


def review(
    *inputs: Input,
    output: StrPath,
    analyst: str | None = None,
    history: Past | None = None,
    sites: StrPath | None = None,
    model: Model | StrPath = "default",
    prior: float | None = None,
    cost: float | None = None,
    port: int | None = None,
    announce: Callable[[str], None] = print_address,
    **options: Unpack[InputOptions],
) -> Review:
    """Classify the inputs, and serve the review page until the analyst finishes or presses Ctrl-C.

    Each decision is saved at once to ``output``, a table of events, which is updated if it exists.
    It is signed with ``analyst``, by default the login name.
    The page's address goes to ``announce``. The other arguments are those of ``classify``.

    In this example the analyst stops at once, and so decides nothing:

    >>> from tempfile import TemporaryDirectory
    >>> def press_ctrl_c(address):
    ...     raise KeyboardInterrupt
    >>> with TemporaryDirectory() as folder:
    ...     result = review("sample_waveforms", output=Path(folder, "d.csv"), port=0, announce=press_ctrl_c)
    >>> result.decisions, len(result.undecided) > 0
    ([], True)
    """
    settings = Options(**options)
    check_outputs([output, picks_beside(output)], settings.files)
    if is_catalog(output):
        raise UsageError(f"{output} is a catalogue, and is never overwritten; name a table for the decisions")
    is_new = not os.path.exists(output)
    with closing(TableFile(output)) as file, closing(TableFile(picks_beside(output))) as picks_file:
        decisions = Decisions(file)
        inputs = (output, *inputs)  # Earlier decisions are a table of events like any other.
        options["measures_again"] = True
        try:
            result = classify(
                *inputs, history=history, sites=sites, model=model, prior=prior, cost=cost, **options
            )
        except BaseException:
            if is_new:
                os.remove(output)
            raise
        state = ReviewState(result, decisions, picks_file)
        name = _login_name() if analyst is None else analyst.strip()
        ReviewServer(state, file.path, name).run(port, announce)
        state.follow_files()
    decided = [work.decision for work in state.work.values() if work.decision.label]
    undecided = [event for event, work in state.work.items() if not work.decision.label]
    copies = file.set_aside + picks_file.set_aside
    dropped = list(state.dropped)
    return Review(decided, undecided, result.summary, copies, dropped, state.fault, result.comparison)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""
