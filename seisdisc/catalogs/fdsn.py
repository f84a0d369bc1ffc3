"""Events, stations and waveforms from a data centre's FDSN web services.

ObsPy's client is not used, because it follows a redirect to any host and hides the ``Retry-After`` header.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import obspy
import requests

from seisdisc.association.look_up import REACH_KM, REGIONAL_KM
from seisdisc.catalogs.plan import ANY, Answers, Request, Selection
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import InputError, Unusable, UsageError
from seisdisc.core.reasons import Reason
from seisdisc.core.record import KM_PER_DEGREE, Trace
from seisdisc.core.release import VERSION
from seisdisc.io.cells import format_time
from seisdisc.io.inventory import ChannelEpoch, parse_inventory
from seisdisc.io.read import is_seed, read_file, scratch_file

TIMEOUT_S = 120
WAITS_S = (2.0, 4.0, 8.0, 16.0, 32.0)
LONGEST_WAIT_S = 600.0
TEMPORARY = (None, 408, 429, 500, 502, 503, 504)
TOO_LARGE = (413, 414, 504)  # A gateway that gives up on every try has been asked for too much at once.
# One line of a request can cause these answers, so the other lines are asked again without it.
REFUSALS = dict.fromkeys((400, 422, 500), Reason.REFUSED) | {403: Reason.RESTRICTED}
REFUSALS |= dict.fromkeys(TOO_LARGE, Reason.TOO_LARGE)
LINES_A_REQUEST = 100
MOST_REFUSALS_IN_A_ROW = 24
MOST_REDIRECTS, MOST_HALVINGS = 5, 12
CELL_DEG = 2.0


class ServiceError(InputError):
    """``status`` is the HTTP status, or ``None`` where no whole answer came."""

    def __init__(self, sentence: str, status: int | None = None) -> None:
        super().__init__(sentence)
        self.status = status


class DataCentre:
    """``address`` is a URL, with or without its ``/fdsnws/...`` part, or one of ObsPy's short names."""

    def __init__(self, address: str) -> None:
        from obspy.clients.fdsn.header import URL_MAPPING_SUBPATHS, URL_MAPPINGS

        named = URL_MAPPINGS.get(address.upper(), address) + URL_MAPPING_SUBPATHS.get(address.upper(), "")
        self._services = "/ph5ws" if "/ph5ws" in named else "/fdsnws"
        self.url = named.partition(self._services)[0].rstrip("/")
        if "@" in self.url:
            raise UsageError("a data centre's address takes no password; only open data can be asked for")
        if not re.fullmatch(r"https?://(\[[\da-f:]+\]|[\w.\-]+)(:\d+)?(/\S*)?", self.url, re.IGNORECASE):
            raise UsageError(f"{address!r} is no data centre; give an address like https://service.ncedc.org")
        self._lines, self._refusals = LINES_A_REQUEST, 0
        self._restricted: dict[str, Unusable] = {}

    def fetch(self, wanted: Sequence[Request], patient: bool = True) -> Answers:
        """Answer each request once. One bulk request is sent at a time, for many records."""
        while wanted:
            part, wanted = wanted[: self._lines], wanted[self._lines :]
            yield from ((request, refusal) for request in part if (refusal := self._objection(request)))
            if part := [request for request in part if not self._objection(request)]:
                yield from self._bulk(part, patient)

    def channels(self, events: Sequence[CatalogEvent], selection: Selection) -> Iterator[ChannelEpoch]:
        """Ask for the channels round the events, once for each cell of the map that has any."""
        cells = defaultdict(list)
        for event in events:
            if (place := event.origin.place) and event.origin.time is not None:
                cells[place[0] // CELL_DEG, (place[1] + 180) % 360 // CELL_DEG].append(event)
        networks = sorted({pattern.partition(".")[0] for pattern in selection.stations})
        for (row, column), in_cell in cells.items():
            times = [event.origin.time or 0.0 for event in in_cell]
            picked_km = (p.distance_km or 0 for event in in_cell for p in event.picks if not p.network)
            reach_km = selection.distance_km or min(max([REACH_KM, *picked_km]), REGIONAL_KM)
            terms = {
                "starttime": _time(min(times) - 1),
                "endtime": _time(max(times) + 1),
                "latitude": min((row + 0.5) * CELL_DEG, 90),
                "longitude": (column + 0.5) * CELL_DEG - 180,
                "maxradius": round(reach_km / KM_PER_DEGREE + 0.71 * CELL_DEG, 2),
                "network": ",".join(networks) or None,
                "channel": selection.channel or ANY,
            }
            if content := self.ask("station", terms | {"level": "channel", "format": "text"}):
                yield from parse_inventory(content, f"the station list of {self.url}")

    def ask(
        self, service: str, terms: Mapping[str, Any], body: str = "", url: str = "", patient: bool = True
    ) -> bytes:
        """Return a service's answer, which is empty where it has no data. Wait out temporary faults."""
        url = url or f"{self.url}{self._services}/{service}/1/query"
        for wait_s in (*(WAITS_S if patient else WAITS_S[:1]), None):
            try:
                answer = _send(url, terms, body)
                status, asked_s = answer.status_code, _retry_after_s(answer)
                # Status 404 means "no data" only from a service that is there at all.
                if status == 404 and _send(urljoin(url, "version"), {}, "").status_code != 200:
                    raise ServiceError(f"{self.url} has no FDSN {service} service; check the address", 404)
                if status in (200, 204, 404):
                    return answer.content if status == 200 else b""
                words = " ".join(answer.text.split())[:240]
                fault = ServiceError(f"{self.url} answers {status}: {words}", status)
            except requests.RequestException as error:
                fault, asked_s = ServiceError(f"{self.url} gives no whole answer ({error!s:.240})"), 0.0
            if asked_s > LONGEST_WAIT_S:
                raise ServiceError(f"{self.url} asks to be left alone for {asked_s / 60:.0f} minutes", 429)
            if fault.status not in TEMPORARY or wait_s is None:
                break
            time.sleep(max(wait_s, asked_s))
        raise fault

    def _objection(self, request: Request) -> Unusable | None:
        if request.network == ANY:  # A station of the same code could stand on another continent.
            return Unusable(Reason.NO_NETWORK, "the pick names no network; give it, as in --station 'NS.*'")
        return self._restricted.get(request.name)

    def _bulk(self, part: Sequence[Request], patient: bool) -> Answers:
        spans = (f"{_time(r.start - 1)} {_time(r.end + 1)}" for r in part)
        codes = (f"{r.network} {r.station} {r.location or '--'} {r.channel}" for r in part)
        body = "\n".join(map(" ".join, zip(codes, spans, strict=True)))
        try:
            content = self.ask("dataselect", {}, body, patient=patient)
        except ServiceError as fault:
            yield from self._after_refusal(part, fault)
            return
        self._refusals = 0
        by_station = defaultdict(list)
        for trace in self._decode(content) if content else ():
            by_station[trace.channel.split(".")[1]].append(trace)
        yield from ((request, by_station[request.station]) for request in part)

    def _after_refusal(self, part: Sequence[Request], fault: ServiceError) -> Answers:
        """Halve the request until the line at fault is alone."""
        self._refusals += 1
        if fault.status not in REFUSALS or self._refusals >= MOST_REFUSALS_IN_A_ROW:
            raise fault
        reason, half = REFUSALS[fault.status], (len(part) + 1) // 2
        if len(part) == 1:
            if reason == Reason.RESTRICTED:
                self._restricted[part[0].name] = Unusable(reason, str(fault))
            yield part[0], Unusable(reason, str(fault))
            return
        if reason == Reason.TOO_LARGE:
            self._lines = min(self._lines, half)
        for smaller in (part[:half], part[half:]):
            yield from self.fetch(smaller, patient=fault.status < 500)

    def _decode(self, content: bytes) -> list[Trace]:
        with scratch_file() as path, suppress(Unusable):
            Path(path).write_bytes(content)
            if is_seed(content):
                return read_file(path)
        raise ServiceError(f"{self.url} sends no sound miniSEED: it begins {content[:60]!r}")


def query_events(query: str) -> list[bytes]:
    """Return the answers to an event query, or a feed's address. One that is too large is asked in parts.

    It is sent as it was written, but with no ``format``, since QuakeML says the most.
    """
    url, _, text = query.partition("?")
    centre = DataCentre(url)
    if not text and url.endswith("query"):
        raise UsageError(f"{query} asks for nothing; add terms such as ?starttime=...&endtime=...")

    def answers(terms: dict[str, str], halvings: int) -> list[bytes]:
        try:
            return [centre.ask("event", terms, url=url)]
        except ServiceError as fault:
            # The USGS says with status 400 what others say with 413.
            if fault.status not in TOO_LARGE and "exceeds search limit" not in str(fault):
                raise
            if not (halvings and can_be_halved):
                raise ServiceError(f"{fault}. Narrow the query, or give both times and no limit") from None
        middle = _time(sum(obspy.UTCDateTime(terms[key]).timestamp for key in ("starttime", "endtime")) / 2)
        halves = terms | {"endtime": middle}, terms | {"starttime": middle}
        return [part for half in halves for part in answers(half, halvings - 1)]

    # In a time such as 00:00+10:00, or a number, the plus is no space.
    pairs = parse_qsl(re.sub(r"(?<!-\d\d-\d\d)\+(?=[\d.])", "%2B", text))
    long_names = {"start": "starttime", "end": "endtime"}
    wanted = {long_names.get(key, key): value for key, value in pairs if key not in ("format", "nodata")}
    can_be_halved = {"starttime", "endtime"} <= wanted.keys() and not {"limit", "offset"} & wanted.keys()
    return answers(wanted, MOST_HALVINGS)


def _send(url: str, terms: Mapping[str, Any], body: str) -> requests.Response:
    """Send a request, and follow redirects on the same host only. ``auth`` keeps ``.netrc`` unread."""
    settings: dict[str, Any] = {"auth": lambda same: same, "allow_redirects": False, "timeout": TIMEOUT_S}
    settings["headers"] = {"User-Agent": f"seisdisc/{VERSION}"}
    if body:
        settings["headers"]["Content-Type"] = "text/plain"
    for _ in range(MOST_REDIRECTS):
        answer = requests.request("POST" if body else "GET", url, params=terms, data=body, **settings)
        if not answer.is_redirect:
            return answer
        old, terms = urlsplit(url), {}
        new = urlsplit(url := urljoin(url, answer.headers["Location"]))
        if old.netloc.lower() != new.netloc.lower() or new.scheme not in (old.scheme, "https"):
            break
    raise ServiceError(f"{old.netloc} redirects to {url!r:.200}; if you trust that address, name it", 302)


def _retry_after_s(answer: requests.Response) -> float:
    after = answer.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return float(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
    return 0.0


def _time(posix: float) -> str:
    return format_time(posix).removesuffix("Z")
