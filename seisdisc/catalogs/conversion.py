"""SeisComP XML and ObsPy's own catalogues as QuakeML, through ObsPy.

No conversion is complete, so the text that was converted stays in the tree, as ``seisdisc:original``.
"""

import copy
import io
import warnings
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import TYPE_CHECKING

from lxml import etree

from seisdisc.catalogs import quakeml
from seisdisc.catalogs.quakeml import Element
from seisdisc.core.errors import InputError
from seisdisc.core.labels import type_named
from seisdisc.core.same_event import Account, same_events

if TYPE_CHECKING:
    from obspy import Catalog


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
        if len(root):
            raise InputError(f"{name} is SeisComP XML, but not of events")
        return quakeml.new_catalog()

    def convert(parts: Iterable[Element]) -> Element:
        document = etree.Element(root.tag, root.attrib, root.nsmap)
        etree.SubElement(document, source.tag, source.attrib).extend(map(copy.deepcopy, parts))
        converted = transform(document, ID_PREFIX=etree.XSLT.strparam("smi:org.gfz.de/geofon/"))
        return quakeml.parameters_of(quakeml.parse_xml(bytes(converted), name), name)

    # Given everything at once, the stylesheet searches all the picks for each event.
    parameters, by_id = convert([]), {part.get("publicID"): part for part in source.iterchildren("{*}*")}
    for event in source.findall("{*}event") or _events_for_origins(source):
        parameters.extend(events := quakeml.children(convert(_with_what_it_names(event, by_id)), "event"))
        if kind := type_named(event.findtext("{*}type", "")):  # The stylesheet makes many "other event".
            quakeml.set_type(events[0], kind, quakeml.text_of(events[0], "typeCertainty"))
    for original in source.iterchildren("{*}*"):
        quakeml.add_ours(parameters, "original", etree.tostring(original, encoding="unicode").strip())
    return parameters


def _events_for_origins(source: Element) -> Iterator[Element]:
    """Yield an event for each group of origins that are solutions of one, as ``scevent`` would."""
    origins = [origin for origin in quakeml.children(source, "origin") if quakeml.origin_of(origin).time]
    for numbers in same_events([Account(origin=quakeml.origin_of(origin)) for origin in origins]):
        names = [origins[number].get("publicID", "") for number in sorted(numbers)]
        event = source.makeelement(
            etree.QName(etree.QName(source).namespace, "event"), publicID=f"event/{names[0]}"
        )
        for name in names:
            quakeml.add(event, "originReference", name)
        yield event


def _with_what_it_names(event: Element, by_id: dict[str, Element]) -> list[Element]:
    """Return an event with its origins, picks and so on, which SeisComP keeps apart and joins by ids."""
    parts, seen = [event], {event}
    for part in parts:
        for text in part.itertext():
            if (named := by_id.get(text)) is not None and named not in seen and named.tag != event.tag:
                seen.add(named)
                parts.append(named)
    return parts
