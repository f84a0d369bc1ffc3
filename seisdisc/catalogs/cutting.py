"""Cutting each station's best record out of an archive, and keeping the better of two in the folder."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import obspy

from seisdisc.catalogs.folder import Folder
from seisdisc.catalogs.plan import ANY, Answers, Key, Request, Selection
from seisdisc.core import channels
from seisdisc.core.errors import InputError, Unusable
from seisdisc.core.reasons import Reason
from seisdisc.core.record import Span, Trace
from seisdisc.core.row import Row
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.io.read import read_file
from seisdisc.processing.merge import main_rate_hz, merge
from seisdisc.processing.select_vertical import by_channel, select_horizontals
from seisdisc.recipes.phases import REGIONAL_KM

REQUESTS_AT_ONCE = 500
SLACK_S = 3.0  # A record may lack this much and still be whole, so that a revised pick costs no new request.
NEEDED_S = 42.0  # The model reads this long from the onset.


class SdsArchive:
    """Day files named ``YEAR/NET/STA/CHA.D/NET.STA.LOC.CHA.D.YEAR.DAY``, below one folder."""

    def __init__(self, root: StrPath) -> None:
        if not os.path.isdir(root):
            raise InputError(f"{root} is no folder; name the SDS archive's top, which holds the years")
        self._root = os.path.abspath(root)
        layout = "[12][0-9][0-9][0-9]/*/*/*.D/*.D.[12][0-9][0-9][0-9].[0-3][0-9][0-9]"
        if not any(glob.iglob(layout, root_dir=root)):
            wanted = os.path.join(root, "YEAR/NET/STA/CHA.D/NET.STA.LOC.CHA.D.YEAR.DAY")
            raise InputError(
                f"no file in {root} has an SDS name, which is {wanted}; name the folder of the years, "
                "or read an archive of any layout with `classify FOLDER --catalog`"
            )

    def fetch(self, requests: Sequence[Request]) -> Answers:
        """Read station by station, so that each day file is read in order. A damaged file is skipped."""
        for request in sorted(requests, key=lambda request: (request.name, request.start)):
            traces, refusal = [], None
            for path in self._day_files(request):
                try:
                    traces += read_file(os.path.join(self._root, path), (request.start, request.end))
                except Unusable as fault:
                    refusal = Unusable(Reason.UNREADABLE, f"{path}: {fault.reason.sentence}")
            yield request, traces or refusal or []

    def _day_files(self, request: Request) -> list[str]:
        """Return the files that may hold the request. A day's last record can run past midnight."""
        folder = f"{request.network}/{request.station}/{request.channel}.D"
        name = f"{folder}/{request.name}.{request.location}.{request.channel}.D"
        days = (obspy.UTCDateTime(time) for time in (request.start - 300, request.end + 300))
        patterns = {f"{day.year}/{name}.{day.year}.{day.julday:03}" for day in days}
        return sorted(path for pattern in patterns for path in glob.glob(pattern, root_dir=self._root))


@dataclass(frozen=True, slots=True)
class Candidate:
    """A vertical ``channel`` and its horizontals, as the archive has them. The lowest ``rank`` is best.

    ``covered`` has the stretches of the vertical, in seconds from P. ``horizontals`` says of each whether
    it is whole. A record that ``is_broken`` lacks part of what the model reads.
    """

    traces: list[Trace]
    channel: str
    span: Span
    covered: list[Span]
    is_whole: bool
    is_broken: bool
    horizontals: list[bool]
    rank: tuple[object, ...]


class Collector:
    """Fills the folder. ``held`` and ``missing`` are always current, so a stopped run can list them."""

    def __init__(self, fetch: Callable[[list[Request]], Answers], folder: Folder, selection: Selection):
        self._fetch, self._folder, self._selection = fetch, folder, selection
        self.held: dict[Key, Candidate] = {}
        self.missing: dict[Key, Unusable] = {}
        self.written: set[Key] = set()
        self._horizontals_asked: set[Key] = set()

    def collect(self, plans: Sequence[Sequence[Request]]) -> Iterator[int]:
        """Take each event's stations in order until it has enough. Yield the count of requests done."""
        most, tried = self._selection.nearest, [0] * len(plans)
        while True:
            waiting: list[Request] = []
            for index, plan in enumerate(plans):
                room = (most or len(plan)) - sum(request.key in self.held for request in plan[: tried[index]])
                waiting += (more := plan[tried[index] : tried[index] + room])
                tried[index] += len(more)
            if not waiting:
                return
            for first in range(0, len(waiting), REQUESTS_AT_ONCE):
                self._collect_batch(waiting[first : first + REQUESTS_AT_ONCE])
                yield len(self.held) + len(self.missing)

    def row_for(self, request: Request) -> Row:
        found = self.held[request.key]
        is_settled = len(found.horizontals) == 2 or request.key in self._horizontals_asked
        horizontals = str(len(found.horizontals)) if is_settled else ""
        return self._folder.row_for(request, found.channel, found.span[0], horizontals)

    def _collect_batch(self, batch: list[Request]) -> None:
        """Ask for the likeliest sensor. Failing that, ask for all verticals, and then for horizontals."""
        batch = [request for request in batch if self._look_in_folder(request)]
        new = (request for request in batch if request.key not in self.held and request.location != ANY)
        self._ask([(request, request.location, _sensor(request.channel)) for request in new])
        lacking = (r for r in batch if r.key not in self.held or not self.held[r.key].is_whole)
        self._ask([(request, *self._selection.verticals) for request in lacking])
        if self._selection.channel:
            return
        last = []
        for request in batch:
            found = self.held.get(request.key)
            if found and sum(found.horizontals) < 2 and request.key not in self._horizontals_asked:
                # A file that an earlier run cut longer is not shortened.
                start, end = min(request.start, found.span[0]), max(request.end, found.span[1])
                location, code = found.channel.split(".")[2:]
                last.append((replace(request, start=start, end=end), location, _sensor(code)))
        self._ask(last)

    def _ask(self, wanted: list[tuple[Request, str, str]]) -> None:
        """Ask for each request with a location and a pattern of channels, and keep what is better."""
        requests = {request.key: request for request, *_ in wanted}
        for asked, answer in self._fetch([replace(r, location=at, channel=code) for r, at, code in wanted]):
            request, earlier = requests[asked.key], self.held.get(asked.key)
            found = best_candidate(request, answer, self._selection) if isinstance(answer, list) else answer
            if isinstance(found, Candidate) and (not earlier or found.rank < earlier.rank):
                _write_miniseed(self._folder.file_for(request), found.traces)
                self.held[request.key] = replace(found, traces=[])
                self.written.add(request.key)
                self.missing.pop(request.key, None)
                self._horizontals_asked.discard(request.key)
            elif isinstance(found, Unusable) and not earlier:
                self.missing[request.key] = found.with_traceback(None)
            if asked.location != ANY and isinstance(found, Candidate):
                self._horizontals_asked.add(request.key)

    def _look_in_folder(self, request: Request) -> bool:
        """Note what is held already, and return whether an archive can be asked for more."""
        if not request.has_valid_codes:
            self.missing[request.key] = Unusable(Reason.BAD_CODE, "no archive can be asked for such a code")
            return False
        with suppress(Unusable):
            traces = read_file(os.fspath(path := self._folder.file_for(request)))
            if isinstance(found := best_candidate(request, traces, self._selection), Candidate):
                span = _span([trace for trace in traces if trace.channel == found.channel])
                self.held[request.key] = replace(found, traces=[], span=span)
                if self._folder.horizontals.get(os.path.abspath(path)) == str(sum(found.horizontals)):
                    self._horizontals_asked.add(request.key)
        return True


def best_candidate(request: Request, traces: Iterable[Trace], selection: Selection) -> Candidate | Unusable:
    """Return the channel that ``classify`` would choose, or the next best if that has a gap at the event."""
    of_station = (trace for trace in traces if trace.is_signal and _is_of_station(trace, request, selection))
    found = by_channel(cut for t in of_station if (cut := t.during(request.start, request.end)).is_signal)
    verticals = [name for name in found if _is_wanted(channels.code_of(name), request, selection)]
    if len(stations := sorted({channels.station_of(name) for name in verticals})) > 1:
        choice = " or ".join(stations)
        return Unusable(Reason.AMBIGUOUS, f"the pick names no network: {choice}? Choose with --station")
    # A record too slow for the local model must not take the place of a station that it can read.
    needs_fast = selection.nearest and (request.distance_km or 0) < REGIONAL_KM[0]
    lowest_hz = channels.LOWEST_GOOD_RATE_HZ if needs_fast else channels.LOWEST_RATE_HZ
    candidates, refusal = [], Unusable(Reason.NO_DATA, "the archive has no vertical record of that time")
    for name in verticals:
        try:
            if (rate_hz := main_rate_hz(found[name])) < lowest_hz and not selection.channel:
                raise Unusable(Reason.LOW_RATE, f"{name} has only {rate_hz:g} Hz; name it with --channel")
            horizontals = [] if selection.channel else select_horizontals(found, name)
            candidates.append(_candidate(found[name], [found[other] for other in horizontals], request))
        except Unusable as fault:
            refusal = fault
    return min(candidates, key=lambda candidate: candidate.rank, default=refusal)


def _sensor(code: str) -> str:
    """Return a pattern for all the components of a channel's sensor."""
    return code[:-1] + "?"


def _is_of_station(trace: Trace, request: Request, selection: Selection) -> bool:
    network, station = trace.channel.split(".")[:2]
    is_named = station == request.station and request.network in (ANY, network)
    return is_named and selection.takes(network, station)


def _is_wanted(code: str, request: Request, selection: Selection) -> bool:
    if selection.channel:
        return channels.matches(code, selection.channel)
    if request.dip_deg is not None and code[:-1] == request.channel[:-1]:
        return code == request.channel
    return channels.named_vertical(code)


def _span(traces: Sequence[Trace]) -> Span:
    return min(trace.start for trace in traces), max(trace.end for trace in traces)


def _candidate(vertical: list[Trace], horizontals: list[list[Trace]], request: Request) -> Candidate:
    def lacking_s(traces: list[Trace]) -> int:
        lacking = request.end - request.start - sum(trace.end - trace.start for trace in traces)
        return 0 if lacking <= SLACK_S else round(lacking)

    record, span = merge(vertical), _span(vertical)
    edges = (np.array([s.first, s.first + len(s.samples)]) / record.rate_hz for s in record.segments)
    covered = [(span[0] - request.arrival + low, span[0] - request.arrival + high) for low, high in edges]
    missing_s = request.end - request.start - sum(high - low for low, high in covered)
    is_whole = missing_s <= SLACK_S and len(covered) == 1
    unbroken_s = max((high for low, high in covered if low <= 0), default=0.0)
    is_broken = unbroken_s < min(NEEDED_S, request.end - request.arrival - SLACK_S)
    sensor = channels.rank(record.channel[:-1] + "Z", record.rate_hz)
    lacks = [lacking_s(traces) for traces in horizontals]
    rank = (sensor.slow, is_broken, sensor, 0 if is_whole else round(missing_s), -len(lacks), sum(lacks))
    traces = [trace for component in (vertical, *horizontals) for trace in component]
    whole_horizontals = [not seconds for seconds in lacks]
    return Candidate(traces, record.channel, span, covered, is_whole, is_broken, whole_horizontals, rank)


def _write_miniseed(path: StrPath, traces: Iterable[Trace]) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        for trace in sorted(traces, key=lambda trace: (trace.channel, trace.start)):
            counts = trace.samples.dtype.kind != "f"
            samples = np.ascontiguousarray(trace.samples, np.int32 if counts else trace.samples.dtype.name)
            written = obspy.Trace(samples, {"starttime": trace.start, "sampling_rate": trace.rate_hz})
            written.id = trace.channel
            # Steim-2 cannot hold a step of more than 30 bits, as from a fill value.
            packed = "STEIM2" if np.ptp(samples.astype(float)) < 2**29 else "INT32"
            written.write(file, "MSEED", reclen=512, encoding=packed if counts else None)
