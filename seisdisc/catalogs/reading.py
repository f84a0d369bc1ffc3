"""Telling a catalogue from other inputs, and opening one of any kind."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias

from seisdisc.catalogs import conversion, event_lists, nordic, quakeml
from seisdisc.catalogs.quakeml import Element
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import InputError, UsageError
from seisdisc.core.labels import CLASS_OF_TYPE
from seisdisc.core.same_event import Accounts, Match
from seisdisc.core.warn import warn
from seisdisc.io.delimited import HEAD_BYTES, NAMES, find_columns
from seisdisc.io.documents import file_of, read_bytes
from seisdisc.io.pick_tables import find_pick_columns

if TYPE_CHECKING:
    import obspy

CatalogInput: TypeAlias = "str | os.PathLike[str] | obspy.Catalog"
CatalogInputs: TypeAlias = "CatalogInput | Sequence[CatalogInput]"


@dataclass(frozen=True)
class Catalog:
    """``faults`` names the events that could not be read. ``as_quakeml`` returns the events' XML.

    That is made only on demand, since a long list of events is read many times faster without it.
    """

    events: list[CatalogEvent]
    faults: list[str]
    as_quakeml: Callable[[], Element] = field(repr=False)
    nordic_files: nordic.NordicFiles | None = field(default=None, repr=False)


def read_catalog(source: CatalogInput) -> Catalog:
    """Read a file, a folder of S-files, an event query or an ObsPy ``Catalog``."""
    if path := file_of(source):
        try:
            catalog = _from_folder(path) if os.path.isdir(path) else _parse(read_bytes(path), path)
        except MemoryError as error:
            raise InputError(f"{path} does not fit in memory; split it into smaller files") from error
    elif isinstance(source, str) and source:
        from seisdisc.catalogs.fdsn import query_events

        name = f"the answer of {source.partition('?')[0]}"
        catalog = _joined([_parse(answer, name) for answer in query_events(source) if answer.strip()])
    elif hasattr(source, "events"):
        catalog = _from_quakeml(conversion.from_obspy(source))
    else:
        raise UsageError(f"a catalogue is a file, an FDSN event query or an ObsPy Catalog, not {source!r}")
    if catalog.faults and not catalog.events:
        raise InputError(catalog.faults[0])
    if unknown := sorted({event.type for event in catalog.events} - {"", *CLASS_OF_TYPE}):
        shown = ", ".join(map(repr, unknown[:20]))
        warn(f"These event types are not known, so they give no label and no verdict disputes them: {shown}")
    return catalog


def read_catalogs(sources: CatalogInputs) -> Catalog:
    """Read one catalogue, or several as one."""
    return _joined(list(map(read_catalog, sources if isinstance(sources, list | tuple) else [sources])))


def _joined(catalogs: list[Catalog]) -> Catalog:
    """Join catalogues. An event's last version counts, with earlier picks if it has none of its own."""
    if len(catalogs) <= 1:
        return catalogs[0] if catalogs else _from_quakeml(quakeml.new_catalog())
    versions = [list(catalog.events) for catalog in catalogs]
    kept = [[True] * len(events) for events in versions]
    for place, events in enumerate(versions):
        later = [(others, number) for others in versions[place + 1 :] for number in range(len(others))]
        accounts = Accounts(others[number].account for others, number in later)
        for position, event in enumerate(events):
            if (best := accounts.best(event.account)) and best.match != Match.POSSIBLE:
                others, number = later[best.number]
                others[number] = others[number]._replace(picks=others[number].picks or event.picks)
                kept[place][position] = False

    def as_quakeml() -> Element:
        documents = [catalog.as_quakeml() for catalog in catalogs]
        for parameters, keeps in zip(documents, kept, strict=True):
            for element, is_kept in zip(quakeml.children(parameters, "event"), keeps, strict=True):
                if not is_kept:
                    quakeml.remove(element)
                elif parameters is not documents[0]:
                    quakeml.append_event(documents[0], element)
        return documents[0]

    events = [e for of_one, keeps in zip(versions, kept, strict=True) for e in compress(of_one, keeps)]
    return Catalog(events, [fault for catalog in catalogs for fault in catalog.faults], as_quakeml)


def is_catalog(source: object) -> bool:
    """Whether this is a catalogue, and not a table of ours, a waveform or a folder of them."""
    if (path := file_of(source)) is None:
        return isinstance(source, str) or type(source).__name__ == "Catalog"
    if os.path.isdir(path):
        files = nordic.files_in(path)
        return 2 * sum(map(nordic.is_s_file, files)) > len(files)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        head = file.read(20_000).removeprefix(BOM_UTF8)
    if re.match(rb'(?s)\s*\{.*"Feature(Collection)?"', head):
        return True
    if columns := find_columns(head, event_lists.COLUMNS, *event_lists.LOCATED):
        names = set(columns.names)
        # A table of events is an analyst's, whose labels win over a catalogue's.
        is_ours = "label" in names and not names.isdisjoint(NAMES["event"].split())
        is_ours |= columns.found.get("id") == "event" and not (columns.has("status") or columns.has("mode"))
        return names.isdisjoint(NAMES["path"].split()) and not is_ours
    is_xml = re.match(rb"(?s)\s*<.*(quakeml|<seiscomp)", head.translate(None, b"\0\xff\xfe"))
    return bool(is_xml) or nordic.is_nordic(head)


def _from_quakeml(parameters: Element) -> Catalog:
    return Catalog(quakeml.events_of(parameters), [], lambda: parameters)


def _from_nordic(contents: dict[str, bytes]) -> Catalog:
    faults: list[str] = []
    parameters, files = nordic.to_quakeml(contents, faults)
    return replace(_from_quakeml(parameters), faults=faults, nordic_files=files)


def _from_folder(folder: str) -> Catalog:
    """Read the S-files at any depth. A SEISAN database also has logs, and copies of its events in CAT."""
    files = nordic.files_in(folder)
    if files and not any(map(nordic.is_s_file, files)):
        raise InputError(f"{folder} holds no S-files, which have names like 01-0411-15L.S201309")
    return _from_nordic({path: read_bytes(path) for path in files if nordic.is_s_file(path)})


def _parse(content: bytes, name: str) -> Catalog:
    if re.fullmatch(rb"\s*", content):  # This is how an event service, and SEISAN, say that there was none.
        warn(f"{name} is empty, and is taken for a catalogue with no events")
        return _from_nordic({name: content})
    if re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*<", content):
        root = quakeml.parse_xml(content, name)
        read = conversion.from_seiscomp if root.tag.endswith("seiscomp") else quakeml.parameters_of
        return _from_quakeml(read(root, name))
    if re.match(rb"[\s\xef\xbb\xbf]*\{", content):
        features = partial(event_lists.geojson_rows, content, name)
        return Catalog(*event_lists.read_events(features, name, "feature"))
    if find_pick_columns(content[:HEAD_BYTES]):
        raise InputError(f"{name} is a table of picks; give it as an input, beside the waveforms")
    # An associator's events may have only a time and an id.
    if columns := find_columns(content, event_lists.COLUMNS, *event_lists.LOCATED, ("time", "id")):
        return Catalog(*event_lists.read_events(partial(event_lists.csv_rows, content, name, columns), name))
    if nordic.is_nordic(content[:20_000]):
        return _from_nordic({name: content})
    raise InputError(
        f"{name} is not QuakeML, SeisComP XML, Nordic, FDSN event text, GeoJSON, "
        "or a UTF-8 CSV file with time, latitude and longitude"
    )
