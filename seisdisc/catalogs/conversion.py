"""SeisComP XML, Nordic files and ObsPy's own catalogues as QuakeML, through ObsPy.

No conversion is complete, so the text that was converted stays in the tree, as ``seisdisc:original``.
"""

import copy
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING

from lxml import etree

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.quakeml import Element
from seisdisc.core.errors import InputError

if TYPE_CHECKING:
    from obspy import Catalog

TYPE_COLUMN = 22
_NORDIC_HEADER = re.compile(r" \d{4} [ \d]{4}[ F][ \d]{4} [ \d.]{4}")


def from_obspy(catalog: "Catalog") -> Element:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        catalog.write(buffer, "QUAKEML")
    return quakeml.parameters_of(quakeml.parse_xml(buffer.getvalue(), "the catalogue"), "the catalogue")


def from_seiscomp(root: Element, name: str) -> Element:
    """Apply SeisComP's own stylesheet, which ObsPy ships for each version of the schema."""
    version = (etree.QName(root).namespace or "").rpartition("/")[2]
    sheets = files("obspy") / "io/seiscomp/data"
    names = (f"sc3ml_{version}__quakeml_1.2.xsl", f"scml_{version}__quakeml_1.2.xsl")
    sheet = next((sheet for sheet in sheets.iterdir() if sheet.name in names), None)
    if sheet is None:
        raise InputError(f"{name}: ObsPy cannot read SeisComP schema {version}; export the events as QuakeML")
    transform = etree.XSLT(etree.parse(str(sheet)))
    if (source := root.find("{*}EventParameters")) is None:
        raise InputError(f"{name} is SeisComP XML, but holds no events")

    def convert(parts: Iterable[Element]) -> Element:
        document = etree.Element(root.tag, root.attrib, root.nsmap)
        etree.SubElement(document, source.tag, source.attrib).extend(map(copy.deepcopy, parts))
        converted = transform(document, ID_PREFIX=etree.XSLT.strparam("smi:org.gfz.de/geofon/"))
        return quakeml.parameters_of(quakeml.parse_xml(bytes(converted), name), name)

    # Given everything at once, the stylesheet searches all the picks for each event.
    parameters, by_id = convert([]), {part.get("publicID"): part for part in source.iterchildren("{*}*")}
    for event in source.iterchildren("{*}event"):
        parameters.extend(quakeml.children(convert(_with_what_it_names(event, by_id)), "event"))
    for original in source.iterchildren("{*}*"):
        quakeml.add_ours(parameters, "original", etree.tostring(original, encoding="unicode").strip())
    return parameters


def _with_what_it_names(event: Element, by_id: dict[str, Element]) -> list[Element]:
    """Return an event with its origins, picks and so on, which SeisComP keeps apart and joins by ids."""
    parts, seen = [event], {event}
    for part in parts:
        for text in part.itertext():
            if (named := by_id.get(text)) is not None and named not in seen and named.tag != event.tag:
                seen.add(named)
                parts.append(named)
    return parts


def is_nordic(lines: list[str]) -> bool:
    return any(_NORDIC_HEADER.match(line) for line in lines[:30])


def from_nordic(lines: list[str], name: str, faults: list[str]) -> Element:
    """Convert the events one by one, so that a damaged event does not stop the others."""
    parameters = quakeml.new_catalog()
    names: Counter[str] = Counter()
    for number, block in _nordic_events(lines):
        try:
            name_given, event = _nordic_event(block)
        except Exception as error:  # The reader fails on a misplaced column in every way there is.
            faults.append(f"{name}, line {number}: the event cannot be read as Nordic ({error})")
            quakeml.add_ours(parameters, "original", "\n".join(block))
            continue
        names[name_given] += 1  # Two events can begin in the same second.
        suffix = f"-{names[name_given]}" if names[name_given] > 1 else ""
        event.set("publicID", quakeml.local_id("event", name_given + suffix))
        quakeml.add_ours(event, "original", "\n".join(block))
        parameters.replace(quakeml.add(parameters, "event"), event)
    return parameters


def _nordic_events(lines: list[str]) -> list[tuple[int, list[str]]]:
    """Split the lines into events at blank lines. A compact file has one header line for each event."""
    numbered = list(enumerate(lines, 1))
    filled = [(number, line) for number, line in numbered if line.strip()]
    if filled[-1][0] - filled[0][0] < len(filled) and all(_NORDIC_HEADER.match(line) for _, line in filled):
        return [(number, [line]) for number, line in filled]
    runs = (list(run) for full, run in itertools.groupby(numbered, lambda x: bool(x[1].strip())) if full)
    return [(run[0][0], [line for _, line in run]) for run in runs]


def _nordic_event(block: list[str]) -> tuple[str, Element]:
    from obspy.io.nordic.core import read_nordic

    # Editors strip the spaces that ObsPy counts on, and the first line may leave out its type.
    header, *rest = list(itertools.dropwhile(lambda line: not _NORDIC_HEADER.match(line), block)) or block
    text = "".join(f"{line:80}\n" for line in (f"{header:79.79}1", *rest))
    with warnings.catch_warnings(action="ignore"):
        catalog = read_nordic(io.StringIO(text))
    del catalog.events[1:]  # Further header lines with nothing below them are other agencies' solutions.
    event = catalog[0]
    # ObsPy makes earthquakes of both a blank, which nobody may have judged, and a volcanic event.
    if text[TYPE_COLUMN] == " ":
        event.event_type = event.event_type_certainty = None
    elif text[TYPE_COLUMN] == "V" or event.event_type is None:
        event.event_type = "other event"
    stamp = re.search(r"ID:(\d{14}).*I$", text, re.MULTILINE)
    name = stamp[1] if stamp else event.origins[0].time.strftime("%Y%m%d%H%M%S")
    # QuakeML has no origin without a place, and the time of one is only that of the recording.
    if event.origins[0].latitude is None or event.origins[0].longitude is None:
        event.preferred_origin_id = None
    event.origins = [one for one in event.origins if one.latitude is not None and one.longitude is not None]
    element = quakeml.children(from_obspy(catalog), "event")[0]
    if text[TYPE_COLUMN] == " ":
        quakeml.add_ours(element, "presumedType", "earthquake")
    return name, element
