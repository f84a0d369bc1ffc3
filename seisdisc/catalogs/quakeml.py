"""Reading and editing QuakeML.

It stays an XML tree from reading to writing: ObsPy's event objects drop what they do not know, whole
events with an unusual type included.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from importlib.resources import files
from operator import itemgetter
from typing import TypeAlias

from lxml import etree

from seisdisc.core.catalog import CatalogEvent, CatalogPick, Review, best_picks, first_phase, review_of
from seisdisc.core.errors import InputError
from seisdisc.core.labels import CLASS_OF_TYPE, EARTHQUAKE, QUAKEML_TYPES, read_type, type_named
from seisdisc.core.origin import Origin
from seisdisc.core.record import KM_PER_DEGREE
from seisdisc.io.cells import format_number, format_time, number_or_none, time_or_none

Element: TypeAlias = etree._Element

ROOT = "http://quakeml.org/xmlns/quakeml/1.2"
BED = "http://quakeml.org/xmlns/bed/1.2"
OURS = "urn:seisdisc:quakeml:1"

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_ID = re.compile(r"[^A-Za-z0-9._\-]")
_NORDIC_WEIGHT = "{*}nordic_pick_weight"
NO_NETWORK = "IR"  # The ISC and the USGS write this for a station of the International Registry.

etree.register_namespace("seisdisc", OURS)


def parse_xml(content: bytes, name: str) -> Element:
    """Parse XML without expanding entities or opening anything that it points to."""
    try:
        root = etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not whole, well-formed XML ({error.msg}); export it again") from error
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{name} has a DOCTYPE, as web pages do and catalogues do not; export it again")
    return root


def new_catalog() -> Element:
    """Return the ``eventParameters`` element of an empty document."""
    root = etree.Element(f"{{{ROOT}}}quakeml", nsmap={None: BED, "q": ROOT, "seisdisc": OURS})
    return etree.SubElement(root, f"{{{BED}}}eventParameters", publicID="smi:local/catalog")


def parameters_of(root: Element, name: str) -> Element:
    """Return the ``eventParameters`` element, which holds the events."""
    found = root.find("{*}eventParameters")
    if found is None:
        raise InputError(f"{name} is XML, but holds no QuakeML or SeisComP events")
    return found


def children(parent: Element, name: str) -> list[Element]:
    """Return the children of this name in the parent's namespace, since an extension may use it too."""
    return list(parent.iterchildren(_tag_in_namespace(parent, name)))


def text_of(parent: Element | None, *path: str) -> str:
    for name in path:
        parent = None if parent is None else next(parent.iterchildren(_tag_in_namespace(parent, name)), None)
    return "" if parent is None else (parent.text or "").strip()


def add(parent: Element, name: str, text: str | None = None, **attributes: str) -> Element:
    """Add a child where the schema wants it: after QuakeML's own elements, before any extension."""
    child = parent.makeelement(_tag_in_namespace(parent, name), attributes)
    child.text = text and _NOT_IN_XML.sub("\ufffd", text)
    last = next(parent.iterchildren(_tag_in_namespace(parent, "*"), reversed=True), None)
    if last is None:
        child.tail = parent.text
        parent.insert(0, child)
    else:
        last.addnext(child)
        child.tail, last.tail = last.tail, parent.text
    return child


def add_texts(parent: Element, texts: Mapping[str, str | None]) -> None:
    """Add an element for each text that is not empty. A name such as ``time/value`` nests two."""
    for path, text in texts.items():
        if text:
            *outer, name = path.split("/")
            add(reduce(add, outer, parent), name, text)


def add_event(
    parameters: Element,
    name: str,
    description: str,
    known: Origin,
    mode: str = "",
    status: str = "",
    magnitude_type: str = "",
) -> Element:
    """Add an event with its origin and magnitude, if known. ``mode`` and ``status`` are the origin's."""
    event = add(parameters, "event", publicID=local_id("event", name))
    add_texts(event, {"description/text": description})
    if known.time is not None:
        origin = add(event, "origin", publicID=local_id("origin", name))
        depth_m = known.depth_km and known.depth_km * 1000
        place = {"latitude": known.latitude, "longitude": known.longitude, "depth": depth_m}
        add_texts(origin, {"time/value": format_time(known.time)})
        add_texts(origin, {f"{axis}/value": format_number(value) for axis, value in place.items()})
        add_texts(origin, {"evaluationMode": mode, "evaluationStatus": status})
        if known.place:
            add(event, "preferredOriginID", origin.get("publicID"))
        else:  # QuakeML has no origin without a place, so it becomes an extension.
            for element in origin.iter():
                element.tag = ours(etree.QName(element).localname)
    if known.magnitude is not None:
        magnitude = add(event, "magnitude", publicID=local_id("magnitude", name))
        add_texts(magnitude, {"mag/value": format_number(known.magnitude), "type": magnitude_type[:32]})
        add(event, "preferredMagnitudeID", magnitude.get("publicID"))
    return event


def append_event(parameters: Element, event: Element) -> None:
    """Move an event from another document to the end of this one's."""
    parameters.replace(add(parameters, "event"), event)


def ours(name: str) -> str:
    """Return the tag of one of our extension elements."""
    return f"{{{OURS}}}{name}"


def add_ours(parent: Element, name: str, text: str) -> None:
    """Add an extension element, which the schema allows at the end of any other."""
    last = next(parent.iterchildren(reversed=True), None)
    child = etree.SubElement(parent, ours(name))
    child.text = _NOT_IN_XML.sub("\ufffd", text)
    if last is not None:
        child.tail, last.tail = last.tail, parent.text


def remove(*elements: Element) -> None:
    for element in elements:
        if element.getnext() is None and element.getprevious() is not None:
            element.getprevious().tail = element.tail
        element.getparent().remove(element)


def local_id(kind: str, name: str) -> str:
    """Return a valid resource identifier for any name. ``name_in`` gives the name back."""
    is_plain = name.isascii() and name.isalnum()
    return f"smi:local/{kind}/{name if is_plain else _NOT_IN_ID.sub(lambda c: f'~({ord(c[0]):x})', name)}"


def name_in(public_id: str) -> str:
    """Return an event's usual name, such as ``ci37285320``, without the authority before it."""
    if asked := re.search(r"(?:[?&;/])(?:eventid|evid)=([^&]+)", public_id, re.IGNORECASE):
        return asked[1]
    name = public_id.rstrip("/").rpartition("/")[2]
    if not name or not re.fullmatch(r"(smi|quakeml):[\w.*()+?~'=,;#/&\-]+", public_id):
        return public_id
    return re.sub(r"~\(((?:10|[0-9a-f])?[0-9a-f]{1,4})\)", lambda found: chr(int(found[1], 16)), name)


def schema_fault(root: Element) -> str:
    """Return the document's first error against the QuakeML 1.2 schema, or an empty text."""
    schema = etree.XMLSchema(file=str(files("obspy") / "io/quakeml/data/QuakeML-1.2.xsd"))
    if schema.validate(root):
        return ""
    return re.sub(r"\{http[^}]*\}| \{'.*", "", schema.error_log[0].message)[:200]


def _tag_in_namespace(parent: Element, name: str) -> str:
    return parent.tag[: parent.tag.find("}") + 1] + name


def events_of(parameters: Element) -> list[CatalogEvent]:
    """Return every event, in order. A value that cannot be read is unknown, and costs nothing else."""
    events = [_event(element) for element in children(parameters, "event")]
    owners = Counter(name for name, _ in {(event.name, event.public_id) for event in events})
    return [event if owners[event.name] == 1 else event._replace(name=event.public_id) for event in events]


def type_of(event: Element) -> str:
    """Return the event's own type. One that QuakeML lacks is kept in an element of ours."""
    kind = type_named(text_of(event, "type"))
    exact = event.findtext(ours("type"))
    return exact if exact and _in_quakeml(exact) == kind else kind  # Somebody may have changed it since.


def _in_quakeml(kind: str) -> str:
    """Return the nearest type that QuakeML has. An unknown word has none, and is never "other event"."""
    if kind not in CLASS_OF_TYPE:
        return ""
    if kind in QUAKEML_TYPES:
        return kind
    return EARTHQUAKE if CLASS_OF_TYPE[kind] == EARTHQUAKE else "other event"


def set_type(event: Element, kind: str, certainty: str) -> None:
    """Replace the event's type and its certainty. An empty type removes both."""
    remove(*children(event, "type"), *children(event, "typeCertainty"), *event.findall(ours("type")))
    add_texts(event, {"type": _in_quakeml(kind), "typeCertainty": kind and certainty})
    if kind and kind not in QUAKEML_TYPES:
        add_ours(event, "type", kind)


def has_our_type(event: Element) -> bool:
    """Whether the type is an earlier verdict of ours, which nobody has confirmed or changed since."""
    return (
        event.findtext(ours("typeSet")) == type_of(event) and text_of(event, "typeCertainty") == "suspected"
    )


def origin_of(origin: Element | None) -> Origin:
    """Return the time and epicentre of an origin in QuakeML or SeisComP XML."""
    return Origin(_time(origin), *(_number(origin, name, "value") for name in ("latitude", "longitude")))


def _event(event: Element) -> CatalogEvent:
    if (origin := _preferred(event, "origin", "preferredOriginID")) is None:
        origin = event.find(ours("origin"))  # An origin with no place is kept as an extension.
    known, depth_m = origin_of(origin), _number(origin, "depth", "value")
    magnitude = _number(_preferred(event, "magnitude", "preferredMagnitudeID"), "mag", "value")
    public_id = event.get("publicID", "").strip()
    kind = "" if has_our_type(event) else type_of(event)
    is_presumed = not kind and event.find(ours("presumedType")) is not None
    certainty = text_of(event, "typeCertainty") or read_type(text_of(event, "type"))[1]
    return CatalogEvent(
        name=name_in(public_id) or (format_time(known.time) if known.time else f"line {event.sourceline}"),
        public_id=public_id,
        origin=known._replace(depth_km=depth_m and depth_m / 1000, magnitude=magnitude),
        type=kind,
        review=Review.PRESUMED if is_presumed else _review(origin, certainty),
        picks=_picks(event, origin),
    )


def _review(solution: Element | None, certainty: str = "") -> Review:
    return review_of(certainty, text_of(solution, "evaluationMode"), text_of(solution, "evaluationStatus"))


def _preferred(event: Element, name: str, pointer: str) -> Element | None:
    """Return the preferred origin or magnitude or, where none is named, the latest that was reviewed.

    Without creation times, the last reviewed one in the file is the latest, and otherwise the first stands.
    """

    def merit(pair: tuple[int, Element]) -> tuple[bool, bool, bool, float, int]:
        place, solution = pair
        review, created = _review(solution), _time(solution, "creationInfo", "creationTime") or 0.0
        is_reviewed, is_named = review == Review.REVIEWED, solution.get("publicID", "").strip() == wanted
        return is_named, is_reviewed, review != Review.REJECTED, created, place if is_reviewed else -place

    found, wanted = children(event, name), text_of(event, pointer) or None
    return max(enumerate(found), key=merit)[1] if len(found) > 1 else next(iter(found), None)


def _picks(event: Element, origin: Element | None) -> tuple[CatalogPick, ...]:
    """Return each station's best P pick, with the time of its best S pick.

    A pick with weight is better than one without; then come the origin's picks, manual ones, and the first.
    Automatic picks that the location did not use are left out.
    """
    arrivals = {} if origin is None else {text_of(a, "pickID"): a for a in children(origin, "arrival")}
    ranked = []
    for element in children(event, "pick"):
        arrival = arrivals.get(element.get("publicID", "").strip())
        phase = first_phase(text_of(arrival, "phase") or text_of(element, "phaseHint"))
        if phase and (pick := _pick(element, arrival)):
            # In a Nordic file, 4 is no weight, and 9 says that the station's clock is wrong.
            nordic_weight = element.findtext(_NORDIC_WEIGHT)
            is_weightless = _number(arrival, "timeWeight") == 0 or nordic_weight in ("4", "9")
            if pick.manual or not (is_weightless or (arrivals and arrival is None)):
                rank = is_weightless, arrival is None, not pick.manual, pick.time
                ranked.append((rank, phase, pick))
    return best_picks((phase, pick) for _, phase, pick in sorted(ranked, key=itemgetter(0)))


def _pick(pick: Element, arrival: Element | None) -> CatalogPick | None:
    time, streams = _time(pick), children(pick, "waveformID")
    if time is None or not streams or text_of(pick, "evaluationStatus") == "rejected":
        return None
    parts = ("network", "station", "location", "channel")
    network, station, location, channel = (streams[0].get(f"{part}Code", "").strip(" -") for part in parts)
    codes = "" if network == NO_NETWORK else network, station, location, channel
    degrees, spread_s = _known_number(arrival, "distance"), _known_number(pick, "time", "uncertainty")
    is_manual = text_of(pick, "evaluationMode") == "manual"
    return CatalogPick(*codes, time, is_manual, spread_s, degrees and degrees * KM_PER_DEGREE)


def _time(parent: Element | None, *path: str) -> float | None:
    return time_or_none(text_of(parent, *(path or ("time", "value"))))


def _number(parent: Element | None, *path: str) -> float | None:
    return number_or_none(text_of(parent, *path))


def _known_number(parent: Element | None, *path: str) -> float | None:
    """Return a distance or an uncertainty. Agencies write -1 or 999 for one that they do not know."""
    value = _number(parent, *path)
    return value if value is not None and 0 <= value <= 180 else None
