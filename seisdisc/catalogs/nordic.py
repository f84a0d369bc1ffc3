"""Nordic files, as SEISAN writes them: each event's lines, and their conversion to QuakeML through ObsPy."""

import io
import itertools
import os
import re
import warnings
from codecs import BOM_UTF8
from collections import Counter
from contextlib import redirect_stdout
from typing import NamedTuple

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.conversion import from_obspy
from seisdisc.catalogs.quakeml import Element

TYPE_COLUMN = 22
TYPES = {"Q": "earthquake", "*": "earthquake", "E": "explosion", "P": "explosion", "U": "", " ": ""}
TYPES |= {"I": "induced or triggered event", "V": "volcanic event", "L": "landslide", "X": "landslide"}
TYPES |= {"S": "sonic boom", "O": "other event", "C": "ice quake", "G": "ice quake"}
HEADER = re.compile(r" \d{4} [ \d]{4}[ F][ \d]{4} [ \d.]{4}")
PHASE_TITLES = " STAT SP IPHASW D HRMM SECON CODA AMPLIT PERI AZIMU VELO AIN AR TRES W  DIS CAZ7"
S_FILE = re.compile(r"\d\d-\d{4}-\d\d[A-Z]\.S\d{4}(\d\d)?", re.IGNORECASE)
OUR_COMMENT = " seisdisc: "


class NordicFiles(NamedTuple):
    """Each file's bytes, and the file and first line of each event that could be read."""

    contents: dict[str, bytes]
    places: list[tuple[str, int]]


def files_in(folder: str) -> list[str]:
    found = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names if name[0] != ".")
    return sorted(found)


def is_s_file(path: str) -> bool:
    return bool(S_FILE.fullmatch(os.path.basename(path)))


def lines_of(content: bytes) -> list[str]:
    """Return a file's lines with their ends. SEISAN counts columns in bytes, as Latin-1 does."""
    return [line.decode("latin-1") for line in content.removeprefix(BOM_UTF8).splitlines(keepends=True)]


def with_lines(content: bytes, lines: list[str]) -> bytes:
    """Return a file's bytes with other lines in them."""
    return BOM_UTF8 * content.startswith(BOM_UTF8) + "".join(lines).encode("latin-1")


def is_nordic(head: bytes) -> bool:
    return any(HEADER.match(line) for line in lines_of(head)[:30])


def type_letter(header: str, lines: list[str]) -> str:
    """Return an event's type letter. A ``P`` that an earlier run suggested stands for the one before it."""
    letter = header.rstrip("\r\n")[TYPE_COLUMN : TYPE_COLUMN + 1] or " "
    ours = re.search(f"^{OUR_COMMENT}.*P suggested for '(.)'", "\n".join(lines), re.MULTILINE)
    return ours[1] if ours and letter == "P" else letter


def event_lines(lines: list[str]) -> list[range]:
    """Split the lines into events at blank lines. A compact file has one header line for each event."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    headers = [lines[number] for number in filled if HEADER.match(lines[number])]
    if headers and len(headers) == len(filled) == filled[-1] - filled[0] + 1:
        return [range(number, number + 1) for number in filled]
    runs = (list(run) for _, run in itertools.groupby(enumerate(filled), lambda pair: pair[1] - pair[0]))
    return [range(run[0][1], run[-1][1] + 1) for run in runs]


def to_quakeml(contents: dict[str, bytes], faults: list[str]) -> tuple[Element, NordicFiles]:
    """Convert the events one by one, so that a damaged event does not stop the others."""
    parameters, places = quakeml.new_catalog(), []
    names: Counter[str] = Counter()
    for path, content in contents.items():
        for numbers in event_lines(lines := lines_of(content)):
            block = [lines[number].rstrip("\r\n") for number in numbers]
            try:
                name, event = _event(block)
            except Exception as error:  # The reader fails on a misplaced column in every way there is.
                faults.append(f"{path}, line {numbers[0] + 1}: the event cannot be read as Nordic ({error})")
                quakeml.add_ours(parameters, "original", "\n".join(block))
                continue
            names[name] += 1  # Two events can begin in the same second.
            event.set("publicID", quakeml.local_id("event", name + f"-{names[name]}" * (names[name] > 1)))
            quakeml.add_ours(event, "original", "\n".join(block))
            quakeml.append_event(parameters, event)
            places.append((path, numbers.start))
    return parameters, NordicFiles(contents, places)


def _event(block: list[str]) -> tuple[str, Element]:
    from obspy.io.nordic.core import read_nordic

    # ObsPy counts on the spaces that editors strip, on the first line's type, and on the line of titles.
    # It drops a phase line that states its type, 4.
    header, *rest = list(itertools.dropwhile(lambda line: not HEADER.match(line), block)) or block
    rest = [line[:79] if line[79:80] == "4" else line for line in rest]
    text = "".join(f"{line:80}\n" for line in (f"{header:79.79}1", *rest, PHASE_TITLES))
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        catalog = read_nordic(io.StringIO(text))
    event, letter = catalog[0], type_letter(header, rest).upper()
    event.event_type = event.event_type_certainty = None
    stamp = re.search(r"ID:(\d{14}).*I$", text, re.MULTILINE)
    name = stamp[1] if stamp else event.origins[0].time.strftime("%Y%m%d%H%M%S")
    # QuakeML has no origin without a place, and the time of one is only that of the recording.
    if event.origins[0].latitude is None or event.origins[0].longitude is None:
        event.preferred_origin_id = None
    event.origins = [one for one in event.origins if one.latitude is not None and one.longitude is not None]
    element = quakeml.children(from_obspy(catalog), "event")[0]
    if kind := TYPES.get(letter, f"Nordic {letter}"):
        quakeml.set_type(element, kind, "suspected" if letter == "P" else "known")
    elif letter == " ":
        quakeml.add_ours(element, "presumedType", "earthquake")
    return name, element
