"""Progress bars, messages, the closing summary and the exit status."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from seisdisc.catalogs.annotation import Comparison
    from seisdisc.core.row import Row
    from seisdisc.pipeline.summary import Summary

EXAMPLES_OF_A_REASON = 5

Result = TypeVar("Result")


def call(function: Callable[..., Result], *inputs: str, **settings: Any) -> Result:
    """Call a function of the API with the options that were given, so that its defaults are the only ones.

    On a terminal, a bar shows the progress of each stage meanwhile.
    """
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    bars: Any = None
    tasks: dict[str, Any] = {}

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal bars
        if bars is None:
            if done == total:  # A job of one step is spared the import.
                return
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.start()
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        return function(*inputs, progress=advance if sys.stderr.isatty() else None, **given)
    finally:
        if bars is not None:
            bars.stop()


def printable(text: str) -> str:
    """Replace the control characters that a file's or an event's name may hold, which a terminal obeys."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def tell(message: str) -> None:
    """Print one line on stderr, which leaves stdout to the results."""
    click.echo(printable(message), err=True)


def name_copies(set_aside: Sequence[Path]) -> None:
    for copy in set_aside:
        tell(f"A version of the table with work that this one lacks is kept in {copy}")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def list_some(title: str, lines: Sequence[str], most: int | None = EXAMPLES_OF_A_REASON) -> None:
    """Print the title with a count and the first few lines below it, or nothing if there are none."""
    if not lines:
        return
    indent = " " * (len(title) - len(title.lstrip()) + 2)
    tell(f"{title} ({len(lines)})")
    for line in lines[:most]:
        tell(indent + line)
    if most and len(lines) > most:
        tell(f"{indent}and {len(lines) - most} more")


def list_catalog_faults(comparison: "Comparison") -> None:
    list_some("Not in the catalogue", comparison.unmatched)
    list_some("In the catalogue, but with no record", comparison.without_verdict)
    list_some("Could not be read", comparison.faults)


def list_by_reason(rows: Sequence["Row"], name: Callable[["Row"], str]) -> None:
    """Print the first few rows for each reason, starting with the commonest reason."""
    for code, _ in Counter(row.reason.code for row in rows).most_common():
        lines = [f"{name(row)}: {row.reason.sentence}" for row in rows if row.reason.code == code]
        list_some(f"  {code}", lines)


def finish(summary: "Summary") -> None:
    """Account for every file on stderr, and exit with status 1 if too little was usable."""
    if scan := summary.scan:
        noise = f" Left out as noise: {counted(scan.noise, 'detection')}." if scan.noise else ""
        tell(f"Scanned {scan.hours:,.1f} station-hours of {counted(scan.stations, 'station')}.{noise}")
        list_some("Not in the inventory, so of no help in locating", scan.unplaced)
    parts = [f"{counted(summary.usable, 'record')} used", f"{len(summary.skipped)} skipped"]
    if summary.redundant:
        parts.append(f"{counted(summary.redundant, 'more file')} joined to those stations' records")
    if summary.unneeded:
        parts.append(f"{counted(summary.unneeded, 'file')} with no wanted event")
    if summary.passed_over:
        parts.append(f"{counted(summary.passed_over, 'other file')} passed over")
    tell(f"{', '.join(parts)}. {summary.grouping}")
    list_by_reason(summary.skipped, lambda row: row.path)
    list_some(
        "Tables in the folders that were not used; name one as an input to use it", summary.unused_tables
    )
    if summary.failure:
        raise click.ClickException(summary.failure)
