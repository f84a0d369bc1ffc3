"""Ground motion: the traces that a file holds, and the record of one channel that they are merged into."""

import math
from bisect import bisect
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seisdisc.core.channels import stations_of
from seisdisc.core.reasons import Flag

SECONDS_PER_DAY = 86_400
KM_PER_DEGREE = 111.195
EARTH_RADIUS_KM = 6371.0
CONTINUOUS_S = 600.0
"""A longer stretch is continuous data, and not one event's file."""

Span = tuple[float, float]
"""A start and an end, in POSIX seconds."""
HEADERS_ONLY: Span = (0.0, 0.0)
"""The span to ask of a reader for no samples at all."""
Location = tuple[float | None, float | None, float | None, float | None]
"""An event's latitude, longitude, depth in km and magnitude, as far as a header gives them."""


@dataclass(frozen=True, slots=True)
class Trace:
    """An evenly sampled run of one channel, whose id is ``NET.STA.LOC.CODE``. Every reader returns these.

    ``start`` is in POSIX seconds, and near 0 where the file has no date. ``onset_s`` and ``origin_s``
    count from the trace's first sample. ``inclination_deg`` is measured from straight up, as in SAC.
    """

    channel: str
    start: float
    rate_hz: float
    samples: np.ndarray
    inclination_deg: float | None = None
    onset_s: float | None = None
    origin_s: float | None = None
    distance_km: float | None = None
    flags: tuple[Flag, ...] = ()
    location: Location | None = None

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate_hz

    def during(self, start: float, end: float) -> "Trace":
        """Return the samples between two times. The header's onset is kept only if it is among them."""
        first, stop = (max(math.ceil((time - self.start) * self.rate_hz - 0.01), 0) for time in (start, end))
        shift_s, samples = first / self.rate_hz, self.samples[first:stop]
        is_inside = self.onset_s is not None and first < self.onset_s * self.rate_hz < stop
        return replace(
            self,
            start=self.start + shift_s,
            samples=samples,
            onset_s=(self.onset_s or 0.0) - shift_s if is_inside else None,
            origin_s=None if self.origin_s is None else self.origin_s - shift_s,
        )

    @property
    def is_signal(self) -> bool:
        """Log channels hold text and have no rate, and some miniSEED records hold no samples."""
        return self.samples.dtype.kind in "iuf" and len(self.samples) > 0 and 1e-9 < self.rate_hz < 1e9


class Segment(NamedTuple):
    """An unbroken run of samples that starts ``first`` samples after the record does.

    Samples keep the file's own number type, so that a day-long record is not copied.
    """

    first: int
    samples: np.ndarray

    @property
    def stop(self) -> int:
        return self.first + len(self.samples)


_FIRST = attrgetter("first")


@dataclass(frozen=True, slots=True)
class Record:
    """One channel. Segments are in order, do not overlap, and the first starts at sample 0.

    ``start`` and ``origin`` are POSIX seconds, ``None`` where the file has no usable date.
    ``header_onset_s`` and ``origin_s`` count from the first sample, and hold without a date.
    A vertical carries up to two ``horizontals`` of the same sensor, in any orientation. Each of those
    starts ``offset_s`` after the vertical does.
    """

    channel: str
    rate_hz: float
    segments: tuple[Segment, ...]
    start: float | None = None
    station: str = ""
    header_onset_s: float | None = None
    origin_s: float | None = None
    distance_km: float | None = None
    flags: tuple[Flag, ...] = ()
    location: Location | None = None
    horizontals: tuple["Record", ...] = ()
    offset_s: float = 0.0

    @property
    def length(self) -> int:
        """Samples from the first to the last, gaps included."""
        first, samples = self.segments[-1]
        return first + len(samples)

    @property
    def duration_s(self) -> float:
        return self.length / self.rate_hz

    @property
    def origin(self) -> float | None:
        return None if self.start is None or self.origin_s is None else self.start + self.origin_s

    def segment_at(self, index: int) -> Segment:
        """Return the segment that holds this sample or, in a gap, the one before it."""
        return self.segments[bisect(self.segments, index, key=_FIRST) - 1]

    def until(self, time_s: float) -> "Record":
        """Return the record as if it ended so many seconds after its first sample, even if in a gap."""
        stop = round(time_s * self.rate_hz)
        kept = (
            Segment(min(first, stop), samples[: max(stop - first, 0)]) for first, samples in self.segments
        )
        return replace(self, segments=tuple(kept))

    def starting_earlier(self, by_s: float) -> "Record":
        """Return the record as if it began with a gap of so many seconds."""
        if not (lead := round(by_s * self.rate_hz)):
            return self
        segments = (Segment(first + lead, samples) for first, samples in self.segments)
        onset_s, origin_s = (None if s is None else s + by_s for s in (self.header_onset_s, self.origin_s))
        return replace(
            self,
            segments=(Segment(0, self.segments[0].samples[:0]), *segments),
            start=None if self.start is None else self.start - by_s,
            header_onset_s=onset_s,
            origin_s=origin_s,
            horizontals=tuple(replace(each, offset_s=each.offset_s + by_s) for each in self.horizontals),
        )

    def between(self, first: int, stop: int) -> np.ndarray:
        """Return a float64 copy of samples ``first`` to ``stop``, NaN where the record has none.

        >>> segments = Segment(0, np.array([1, 2])), Segment(3, np.array([4]))
        >>> Record("XX.A..HHZ", 100.0, segments).between(1, 4)
        array([ 2., nan,  4.])
        """
        self.copy_into(samples := np.empty(stop - first), first)
        return samples

    def copy_into(self, row: np.ndarray, first: int) -> list[tuple[int, int]]:
        """Fill a row as ``between`` does, and return where each unbroken run starts and stops in it."""
        stop = first + len(row)
        if first >= 0 and stop <= len(self.segments[0].samples):
            row[:] = self.segments[0].samples[first:stop]
            return [(0, len(row))]
        row.fill(np.nan)
        runs = []
        begin, end = bisect(self.segments, first, key=_FIRST), bisect(self.segments, stop, key=_FIRST)
        for start, samples in self.segments[max(begin - 1, 0) : end]:
            if (low := max(first, start)) < (high := min(stop, start + len(samples))):
                row[low - first : high - first] = samples[low - start : high - start]
                runs.append((low - first, high - first))
        return runs


class Header(NamedTuple):
    """One stretch of one file. Times are POSIX seconds, and ``span`` is ``None`` where there is no date.

    ``first_sample`` is the time from which a table's onset counts. ``checksum`` tells a copy from another
    recording with the same header. ``rate_hz`` is that of the fastest channel. A file that cannot be read
    has a header with no ``channels``.
    """

    channels: tuple[str, ...] = ()
    span: Span | None = None
    checksum: int = 0
    has_vertical: bool = False
    has_pick: bool = False
    origin: float | None = None
    first_sample: float = 0.0
    rate_hz: float = 0.0

    @property
    def stations(self) -> tuple[str, ...]:
        return stations_of(self.channels)


def channel_id(network: str, station: str, location: str, code: str) -> str:
    return ".".join(part.strip().replace(".", "_") for part in (network, station, location, code))


def is_continuous(span: Span | None) -> bool:
    return span is not None and span[1] - span[0] > CONTINUOUS_S


def dated(posix: float) -> float | None:
    """Return the time, unless it is what programs write for "no date": the start of 1970, or nonsense."""
    years_1901_to_2200 = -2.177e9 < posix < 7.258e9
    return posix if years_1901_to_2200 and abs(posix) >= SECONDS_PER_DAY else None


def great_circle_km(*places: float) -> float:
    """Return the distance between two places, given as latitude, longitude, latitude, longitude."""
    lat_a, lon_a, lat_b, lon_b = map(math.radians, places)
    cosine = math.sin(lat_a) * math.sin(lat_b) + math.cos(lat_a) * math.cos(lat_b) * math.cos(lon_a - lon_b)
    return math.degrees(math.acos(max(-1.0, min(1.0, cosine)))) * KM_PER_DEGREE


def points_km(latitude: ArrayLike, longitude: ArrayLike) -> np.ndarray:
    """Return x, y and z from the Earth's centre, so that neither the date line nor a pole is special."""
    north, east = np.radians(latitude), np.radians(longitude)
    directions = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return (EARTH_RADIUS_KM * np.array(directions)).astype(np.float32)


def squared_km(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


def snapped_rate(delta_s: float) -> float:
    """Return the rate that a sample interval stands for, once stored as float32 or rounded to 1 µs."""
    rate_hz = 1 / delta_s
    whole = round(rate_hz)
    if whole and min(abs(delta_s - 1 / whole), abs(delta_s - round(1 / whole, 6))) < 5e-6 * delta_s:
        return float(whole)
    return float(f"{rate_hz:.7g}")
