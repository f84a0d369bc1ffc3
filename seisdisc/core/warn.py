"""Warnings that do not stop a run. They go to the logger ``seisdisc``, and so to standard error."""

import logging
from collections.abc import Sequence

warn = logging.getLogger("seisdisc").warning


def warn_unused(what: str, names: Sequence[str], why: str = "match no event of this run") -> None:
    """Name the first few of the rows, picks or stations that are not used, if there are any."""
    if names:
        shown = ", ".join(map(repr, names[:5])) + ", ..." * (len(names) > 5)
        warn(f"These {what} {why}, and are not used ({len(names)}): {shown}")
