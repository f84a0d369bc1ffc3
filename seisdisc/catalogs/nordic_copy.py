"""Writing verdicts and decisions into a copy of a Nordic catalogue. Nothing else in it changes."""

import os
from collections.abc import Sequence

from seisdisc.catalogs import nordic
from seisdisc.catalogs.annotation import decision_on, matched_events, may_suggest
from seisdisc.catalogs.nordic import HEADER, OUR_COMMENT, TYPE_COLUMN, TYPES
from seisdisc.catalogs.reading import Catalog
from seisdisc.core.errors import UsageError
from seisdisc.core.event import Event
from seisdisc.core.labels import CLASS_OF_TYPE, EARTHQUAKE, EXPLOSION
from seisdisc.core.results import Verdict
from seisdisc.io.documents import file_of, read_bytes
from seisdisc.io.outputs import StrPath, atomic, check_outputs, check_suffix

LETTERS = {kind: letter for letter, kind in reversed(TYPES.items())}


def check_copy(output: StrPath, sources: object) -> str:
    """Return the path of the one Nordic catalogue that ``output`` is to be a copy of, or refuse the call."""
    catalogs = sources if isinstance(sources, list | tuple) else [sources]
    if len(catalogs) != 1 or not (source := file_of(catalogs[0])):
        raise UsageError("--nordic writes a copy of one Nordic file or folder; name that with --catalog")
    if os.path.isdir(source):
        inside, top = (os.path.join(os.path.realpath(path), "") for path in (output, source))
        if inside.startswith(top) or os.path.isfile(output):
            raise UsageError(f"the copy of {source} is a folder of S-files; name a folder outside it")
        files = list(filter(nordic.is_s_file, nordic.files_in(source)))
        check_outputs([_copy_of(path, source, output) for path in files], files)
    else:
        check_suffix(output, ".nor", ".nordic")
        if (content := read_bytes(source)).strip() and not nordic.is_nordic(content[:20_000]):
            raise UsageError(f"{source} is no Nordic catalogue, so it has no Nordic copy; use --quakeml")
    return source


def write_copy(
    catalog: Catalog, judged: Sequence[tuple[Event, Verdict]], source: str, output: StrPath
) -> int:
    """Write the copy, and return the number of blasts that it suggests."""
    files = catalog.nordic_files
    assert files
    matched = matched_events(judged)
    pairs = {place: matched.get(id(known)) for place, known in zip(files.places, catalog.events, strict=True)}
    suggested = 0
    for path, content in files.contents.items():
        lines = nordic.lines_of(content)
        copy, done = [], 0
        for block in nordic.event_lines(lines):
            event_lines = lines[block.start : block.stop]
            if pair := pairs.get((path, block.start)):
                event_lines, is_suggested = _with_verdict(event_lines, *pair)
                suggested += is_suggested
            copy += lines[done : block.start]
            if block.start == done > 0:  # In a compact file, comments need a blank line between events.
                copy.append(" " * 80 + _line_end(lines))
            done = block.stop
            copy += event_lines
        with atomic(_copy_of(path, source, output)) as scratch:
            scratch.write_bytes(nordic.with_lines(content, copy + lines[done:]))
    return suggested


def _copy_of(path: str, source: str, output: StrPath) -> StrPath:
    return output if path == source else os.path.join(output, os.path.relpath(path, source))


def _line_end(lines: list[str]) -> str:
    return lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"


def _with_verdict(lines: list[str], event: Event, verdict: Verdict) -> tuple[list[str], bool]:
    """Return an event's lines with its type letter and our comment, and whether the letter is our guess."""
    first = next(number for number, line in enumerate(lines) if HEADER.match(line))
    letter = earlier = nordic.type_letter(lines[first], lines)
    words = [verdict.predicted, f"p_explosion {verdict.p_explosion or 0:.4f}", f"stations {verdict.stations}"]
    if verdict.p_explosion is None:
        del words[1]
    decision = decision_on(event)
    if decision and (decision != TYPES.get(letter.upper()) or letter.upper() in "P*"):
        by_class = {EARTHQUAKE: "Q", EXPLOSION: "E"}.get(CLASS_OF_TYPE[decision], "O")
        letter = LETTERS.get(decision, by_class)
    is_suggested = not decision and letter in " U" and verdict.predicted == EXPLOSION and may_suggest(verdict)
    if is_suggested:
        letter = "P"
        words.append(f"P suggested for '{earlier}'")
    end, start = _line_end(lines), lines[first][: TYPE_COLUMN + 1]
    # A header line that goes on with more magnitudes repeats the start of the first.
    lines = [_with_letter(line, letter) if line.startswith(start) else line for line in lines]
    lines = [line for line in lines if not line.startswith(OUR_COMMENT)]
    phases = (n for n, line in enumerate(lines) if n > first and line.rstrip("\r\n")[79:80] in " 47")
    place = next(phases, len(lines))
    lines[place - 1] += end * (lines[place - 1][-1] not in "\r\n")
    lines.insert(place, f"{OUR_COMMENT + ', '.join(words):79.79}3{end}")
    return lines, is_suggested


def _with_letter(line: str, letter: str) -> str:
    text = line.rstrip("\r\n")
    return f"{text[:TYPE_COLUMN]:{TYPE_COLUMN}}{letter}{text[TYPE_COLUMN + 1 :]}{line[len(text) :]}"
