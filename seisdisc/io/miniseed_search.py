"""Finding a span of time in a miniSEED file by bisection, as in a day file with one channel in order.

This reads a few dozen records where a pass over the headers reads them all. It gives up, for that pass, on
any sign that the file is of another kind, and on any gap, since the missing records may lie elsewhere.
"""

from bisect import bisect
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from pymseed import MiniSEEDError, MS3Record

from seisdisc.core.record import Span

PROBES = 16
LEAST_FILLED = 0.7
"""The share of the time between two probes that the records between them must seem to hold."""


class Probe(NamedTuple):
    """The header of the record with this ``number`` in its file."""

    number: int
    source_id: str
    rate_hz: float
    start: float
    end: float


class OrderedFile(NamedTuple):
    """A file whose records all have one ``length``, with evenly spread probes from its first to its last."""

    path: str
    length: int
    probes: tuple[Probe, ...]

    @property
    def span(self) -> Span:
        return self.probes[0].start, self.probes[-1].end

    def records(self, span: Span) -> bytes | None:
        """Return the records that hold a span, or ``None`` if the file is not as its probes suggest."""
        with suppress(MiniSEEDError), open(self.path, "rb", buffering=0) as file:
            first, last = (self._record_at(file, time) for time in span)
            file.seek(first * self.length)
            return file.read(max(last - first + 1, 0) * self.length)
        return None

    def _record_at(self, file: BinaryIO, time: float) -> int:
        """Return the number of the last record that starts by this time, or of the first of all."""
        place = min(max(bisect(self.probes, time, key=lambda probe: probe.start), 1), len(self.probes) - 1)
        low, high = self.probes[place - 1], self.probes[place]
        if time >= high.start:
            return high.number
        while high.number - low.number > 1 and time >= low.end:
            # Records hold about the same time, so the first guess is close. The limits keep the steps few.
            share = min(max((time - low.start) / (high.start - low.start), 0.02), 0.98)
            number = low.number + max(int(share * (high.number - low.number)), 1)
            guess = _probe(file, number, self.length)
            if not low.start < guess.start < high.start:
                raise MiniSEEDError(0, "the records are out of order")
            low, high = (guess, high) if guess.start <= time else (low, guess)
        return low.number


@lru_cache(maxsize=1024)
def ordered_file(path: str, size: int, length: int, _changed_ns: int) -> OrderedFile | None:
    """Probe a file whose first record has this length. Return ``None`` unless it seems to be of this kind."""
    if not length or size % length or (count := size // length) < 2 * PROBES:
        return None
    try:
        with open(path, "rb", buffering=0) as file:
            probes = tuple(_probe(file, n * (count - 1) // PROBES, length) for n in range(PROBES + 1))
    except MiniSEEDError:
        return None
    return OrderedFile(path, length, probes) if all(_goes_on(*pair) for pair in pairwise(probes)) else None


def _probe(file: BinaryIO, number: int, length: int) -> Probe:
    file.seek(number * length)
    record = MS3Record.parse(file.read(length))
    if record.reclen != length or not (rate_hz := record.samprate) > 0:
        raise MiniSEEDError(0, "a record of another length, or with no samples")
    start = record.starttime / 10**9
    return Probe(number, record.sourceid, rate_hz, start, start + record.samplecnt / rate_hz)


def _goes_on(earlier: Probe, later: Probe) -> bool:
    held_s = (later.number - earlier.number) * max(earlier.end - earlier.start, later.end - later.start)
    is_same = (earlier.source_id, earlier.rate_hz) == (later.source_id, later.rate_hz)
    return is_same and 0 < LEAST_FILLED * (later.start - earlier.start) <= held_s
