"""Telling a catalogue from other inputs, and opening one of any kind."""

import logging
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias

from seisdisc.catalogs import comcat, conversion, nordic, quakeml
from seisdisc.catalogs.quakeml import Element
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.labels import CLASS_OF_TYPE
from seisdisc.core.same_event import Accounts, Match
from seisdisc.io.documents import file_of, read_bytes

if TYPE_CHECKING:
    import obspy

CatalogInput: TypeAlias = "str | os.PathLike[str] | obspy.Catalog"
CatalogInputs: TypeAlias = "CatalogInput | Sequence[CatalogInput]"


@dataclass(frozen=True)
class Catalog:
    """``faults`` names the events that could not be read. ``as_quakeml`` returns the events' XML."""

    events: list[CatalogEvent]
    faults: list[str]
    as_quakeml: Callable[[], Element] = field(repr=False)


def read_catalog(source: CatalogInput) -> Catalog:
    """Read a file, an FDSN event query or an ObsPy ``Catalog``."""
    if path := file_of(source):
        try:
            catalog = _parse(read_bytes(path), path)
        except MemoryError as error:
            raise InputError(f"{path} does not fit in memory; split it into smaller files") from error
    elif isinstance(source, str) and source:
        from seisdisc.catalogs.fdsn import query_events

        catalog = _from_quakeml(query_events(source), [])
    elif hasattr(source, "events"):
        catalog = _from_quakeml(conversion.from_obspy(source), [])
    else:
        raise UsageError(f"a catalogue is a file, an FDSN event query or an ObsPy Catalog, not {source!r}")
    if catalog.faults and not catalog.events:
        raise InputError(catalog.faults[0])
    if unknown := sorted({event.type for event in catalog.events} - {"", *CLASS_OF_TYPE}):
        message = "These event types are not known, so they give no label and no verdict disputes them: %s"
        logging.getLogger("seisdisc").warning(message, ", ".join(map(repr, unknown[:20])))
    return catalog


def read_catalogs(sources: CatalogInputs) -> Catalog:
    """Read one catalogue, or several as one. Of an event that several hold, the last one's version counts.

    If that has no picks, it takes the earlier one's.
    """
    catalogs = [
        read_catalog(source) for source in (sources if isinstance(sources, list | tuple) else [sources])
    ]
    if len(catalogs) == 1:
        return catalogs[0]
    versions = [list(catalog.events) for catalog in catalogs]
    kept = [[True] * len(events) for events in versions]
    for place, events in enumerate(versions):
        later = [(others, number) for others in versions[place + 1 :] for number in range(len(others))]
        accounts = Accounts(others[number].account for others, number in later)
        for position, event in enumerate(events):
            if (best := accounts.best(event.account)) and best[0][0] != Match.POSSIBLE:
                others, number = later[best[1]]
                others[number] = replace(others[number], picks=others[number].picks or event.picks)
                kept[place][position] = False

    def as_quakeml() -> Element:
        documents = [catalog.as_quakeml() for catalog in catalogs]
        for parameters, keeps in zip(documents, kept, strict=True):
            for element, is_kept in zip(quakeml.children(parameters, "event"), keeps, strict=True):
                if not is_kept:
                    quakeml.remove(element)
        for parameters in documents[1:]:
            for element in quakeml.children(parameters, "event"):
                quakeml.append_event(documents[0], element)
        return documents[0]

    events = [e for of_one, keeps in zip(versions, kept, strict=True) for e in compress(of_one, keeps)]
    return Catalog(events, [fault for catalog in catalogs for fault in catalog.faults], as_quakeml)


def is_catalog(source: object) -> bool:
    """Whether this is a catalogue, and not a table, a folder or a waveform."""
    if (path := file_of(source)) is None:
        return isinstance(source, str) or type(source).__name__ == "Catalog"
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        head = file.read(20_000).removeprefix(BOM_UTF8)
    if comcat.find_header(head):
        cells = {cell.strip(b' "') for cell in re.split(rb"[,;\t\r\n]", head.lower())}
        return cells.isdisjoint((b"path", b"event")) and (b"type" in cells or b"label" not in cells)
    is_xml = re.match(rb"(?s)\s*<.*(quakeml|<seiscomp)", head.translate(None, b"\0\xff\xfe"))
    return bool(is_xml) or nordic.is_nordic(nordic.lines_of(head))


def _from_quakeml(parameters: Element, faults: list[str]) -> Catalog:
    return Catalog(quakeml.events_of(parameters), faults, lambda: parameters)


def _parse(content: bytes, path: str) -> Catalog:
    faults: list[str] = []
    if re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*<", content):
        root = quakeml.parse_xml(content, path)
        read = conversion.from_seiscomp if root.tag.endswith("seiscomp") else quakeml.parameters_of
        return _from_quakeml(read(root, path), faults)
    content = content.removeprefix(BOM_UTF8)

    def csv_as_quakeml() -> Element:  # A long CSV file is read many times faster without this.
        comcat.read_events(content, path, [], parameters := quakeml.new_catalog())
        return parameters

    if comcat.find_header(content):
        return Catalog(comcat.read_events(content, path, faults), faults, csv_as_quakeml)
    if nordic.is_nordic(lines := nordic.lines_of(content)):
        return _from_quakeml(nordic.to_quakeml([(path, lines)], faults)[0], faults)
    raise InputError(
        f"{path} is not QuakeML, SeisComP XML, Nordic, or a UTF-8 CSV file with time, latitude and longitude"
    )
