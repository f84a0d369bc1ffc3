"""``seisdisc.review``."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from seisdisc.api.arguments import print_address
from seisdisc.api.classify import classify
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
from seisdisc.screens.table_file import TableFile


@dataclass(frozen=True)
class Review:
    """``decisions`` has the listed events that have a type, and ``undecided`` the ids of the others.

    ``set_aside`` names copies of the table as other programs saved it during the review.
    """

    decisions: list[EventRow] = field(repr=False)
    undecided: list[str] = field(repr=False)
    summary: Summary
    set_aside: list[Path]


def review(
    *inputs: Input,
    output: StrPath,
    history: Past | None = None,
    model: Model | StrPath = "default",
    prior: float | None = None,
    cost: float | None = None,
    port: int | None = None,
    announce: Callable[[str], None] = print_address,
    **options: Unpack[InputOptions],
) -> Review:
    """Classify the inputs, and serve the review page until the analyst finishes or presses Ctrl-C.

    Each decision is saved at once to ``output``, a table of events, which is updated if it exists.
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
    with closing(TableFile(output)) as file:
        decisions = Decisions(file)
        inputs = (output, *inputs)  # Earlier decisions are a table of events like any other.
        try:
            result = classify(*inputs, history=history, model=model, prior=prior, cost=cost, **options)
        except BaseException:
            if is_new:
                os.remove(output)
            raise
        server = ReviewServer(result, decisions, settings)
        server.run(port, announce)
    decided = [entry.decision for entry in server.entries.values() if entry.decision.label]
    undecided = [event for event, entry in server.entries.items() if not entry.decision.label]
    return Review(decided, undecided, result.summary, file.set_aside)
