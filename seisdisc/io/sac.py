"""SAC files, binary (either byte order, versions 6 and 7) and alphanumeric.

The header is unpacked here, because importing ObsPy takes longer than classifying a file.
"""

import io
import math
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import Reason
from seisdisc.core.record import (
    HEADERS_ONLY,
    KM_PER_DEGREE,
    Location,
    Span,
    Trace,
    channel_id,
    great_circle_km,
    snapped_rate,
)
from seisdisc.core.same_event import LONGEST_TRAVEL_S
from seisdisc.io import limits
from seisdisc.io.depths import CRUST_KM, DEEPEST_KM, HIGHEST_KM

UNSET = -12345
HEADER_BYTES = 632
HEADER_LINES = 30
FOOTER_BYTES = 176
END_SAMPLES = 4096
PICKS = [f"t{number}" for number in range(10)]
FOOTER_TIMES = ("delta", "b", "e", "o", "a", *PICKS)
# The fields that are read, by their place among the header's 70 floats, 40 integers and 24 texts.
FIELDS = {"delta": 0, "b": 5, "o": 7, "a": 8, "stla": 31, "stlo": 32, "evla": 35, "evlo": 36, "evdp": 38}
FIELDS |= {"mag": 39, "dist": 50, "gcarc": 53, "cmpinc": 58, "nzyear": 70, "nzjday": 71, "nzhour": 72}
FIELDS |= {"nzmin": 73, "nzsec": 74, "nzmsec": 75, "nvhdr": 76, "npts": 79, "iftype": 85, "leven": 105}
FIELDS |= {"kstnm": 110, "khole": 113, "ka": 115, "kcmpnm": 130, "knetwk": 131}
FIELDS |= {key: place + n for n, t in enumerate(PICKS) for key, place in ((t, 10), (f"k{t}", 116))}
SPECTRAL_TYPES = (2, 3)  # IRLIM and IAMPH
GRID_TYPE = 51  # IXYZ
ALPHANUMERIC = re.compile(rb"(?:(?: *[-+.\deE]++){5} *\r?\n){14}(?:(?: *-?\d++){5} *\r?\n){2}")

# Onset (impulsive or emergent), phase, first motion and weight: P, Pg, iPn, IPU0, "EP 2". Not pP or PcP.
FIRST_P = re.compile(r"[ieq]?[ _]?p[gnb*1]?[ _]?[udcr+\-?.]?[ _]?\d?", re.IGNORECASE)
LATER_PHASE = re.compile(r"[ieq]?[ _]?(s[gnb*1]?|[lr]g|pp|sp|pcp|pmp|sms)(?![a-z]{2})", re.IGNORECASE)


def byte_order(head: bytes) -> str | None:
    """``<`` or ``>`` for binary SAC, known by its header version and a believable year and file type."""
    if len(head) >= 344:
        for order in "<>":
            year, version, file_type = struct.unpack_from(order + "i20xi32xi", head, 280)
            if version in (6, 7) and UNSET <= year <= 99_999 and (file_type == UNSET or 0 <= file_type <= 51):
                return order
    return None


def read_sac(path: str, head: bytes, size: int, order: str, span: Span | None) -> list[Trace]:
    """``order`` is the file's byte order, ``<`` or ``>``. ``span`` is as for ``read_file``."""
    if size < HEADER_BYTES:
        raise Unusable(Reason.CUT_OFF, "the file ends inside its SAC header; fetch it again")
    header = _header(struct.unpack_from(f"{order}70f40i{'8s' * 24}", head))
    _check_count(count := header.get("npts", UNSET), (size - HEADER_BYTES) // 4)
    with io.BytesIO(head) if len(head) == size else open(path, "rb", buffering=0) as file:
        if header["nvhdr"] == 7 and size >= HEADER_BYTES + 4 * count + FOOTER_BYTES:
            file.seek(HEADER_BYTES + 4 * count)
            doubles = struct.unpack(f"{order}22d", file.read(FOOTER_BYTES))
            header |= {
                key: value for key, value in zip(FOOTER_TIMES, doubles, strict=False) if value != UNSET
            }

        def samples(first: int, stop: int) -> np.ndarray:
            file.seek(HEADER_BYTES + 4 * first)
            file.readinto((found := np.empty(stop - first, order + "f4")).data)
            return found

        if span is None or count < 2 * END_SAMPLES:
            return [_trace(header, samples(0, count))]
        whole = _trace(header, np.broadcast_to(np.nan, count))
        beginning, last = replace(whole, samples=samples(0, END_SAMPLES)), count - END_SAMPLES
        if span == HEADERS_ONLY:  # The first samples tell one recording from another.
            return [beginning, whole]
        first, stop = (round((time - whole.start) * whole.rate_hz) for time in span)
        return [beginning] + [
            Trace(whole.channel, whole.start + a / whole.rate_hz, whole.rate_hz, samples(a, b))
            for a, b in ((max(first, END_SAMPLES), min(stop, last)), (last, count))
            if a < b
        ]


def read_alphanumeric_sac(path: str) -> list[Trace]:
    with open(path, "rb") as file:
        lines = [file.readline(200).rstrip(b"\r\n").ljust(24) for _ in range(HEADER_LINES)]
        samples = np.fromfile(file, np.float32, sep=" ")
    numbers = b" ".join(lines[:22]).split()
    texts = [line[first : first + 8] for line in lines[22:] for first in (0, 8, 16)]
    header = _header([*np.array(numbers[:70], "f4").tolist(), *map(int, numbers[70:]), *texts])
    _check_count(header.get("npts", 0), len(samples))
    return [_trace(header, samples[: header.get("npts", 0)])]


def _check_count(claimed: int, held: int) -> None:
    if not 0 <= claimed <= held:
        raise Unusable(
            Reason.CUT_OFF,
            f"the SAC header claims {claimed:,} samples and the file holds {held:,}; fetch it again",
        )
    limits.check_limit(claimed, limits.MAX_RECORD_SAMPLES, "samples in one channel")


def _header(values: Sequence[Any]) -> dict[str, Any]:
    """The fields that are set."""
    header = {}
    for name, place in FIELDS.items():
        if isinstance(value := values[place], bytes):
            value = value.split(b"\0")[0].decode("ascii", "replace").strip()
        if value != UNSET and value != "-12345":
            header[name] = value
    return header


def _trace(header: dict[str, Any], samples: np.ndarray) -> Trace:
    check_time_series(header)
    delta_s, begin_s = header.get("delta", 0.0), header.get("b", 0.0)
    if not (1e-9 < delta_s < 1e9 and abs(begin_s) < 1e10):
        raise Unusable(Reason.UNREADABLE, f"the SAC header has a bad delta, {delta_s:g}, or b, {begin_s:g}")
    reference = reference_time(header)
    rate_hz = snapped_rate(delta_s)
    return Trace(
        channel_id(*(header.get(name, "") for name in ("knetwk", "kstnm", "khole", "kcmpnm"))),
        0.0 if reference is None else reference + begin_s,
        rate_hz,
        samples,
        **header_fields(header, begin_s, rate_hz, len(samples)),
    )


def check_time_series(header: Mapping[str, Any]) -> None:
    if header.get("iftype") in (*SPECTRAL_TYPES, GRID_TYPE):
        raise Unusable(Reason.NOT_TIME_SERIES, "this SAC file is a spectrum or a grid; give the seismogram")
    if header.get("leven") == 0:
        raise Unusable(Reason.NOT_TIME_SERIES, "this SAC file is unevenly sampled; interpolate it first")


def reference_time(header: Mapping[str, Any]) -> float | None:
    """POSIX seconds of the time that the header's picks count from, if it is a real one."""
    try:
        year, day, hour, minute, second, millisecond = (
            int(header[name]) for name in ("nzyear", "nzjday", "nzhour", "nzmin", "nzsec", "nzmsec")
        )
        century = 2000 if year < 60 else 1900 if year < 200 else 0  # Old programs leave it out.
        clock = datetime(century + year, 1, 1, hour, minute, tzinfo=UTC)
        if not (year > 0 and 1 <= day <= 366 and 0 <= second <= 60 and 0 <= millisecond <= 1000):
            return None
        return (clock + timedelta(day - 1, second, milliseconds=millisecond)).timestamp()
    except (KeyError, ValueError, OverflowError):
        return None


def header_fields(header: Mapping[str, Any], begin_s: float, rate_hz: float, count: int) -> dict[str, Any]:
    """A trace's optional fields, for ``count`` samples that begin ``begin_s`` after the reference time."""
    origin, onset_s = _number(header, "o"), _p_pick_s(header, begin_s, rate_hz, count)
    origin_s = math.inf if origin is None else origin - begin_s
    # An ``o`` of 0 for "unknown" falls on the reference time, which may be midnight or the P pick.
    is_possible = (
        -LONGEST_TRAVEL_S < origin_s < (count if onset_s is None else onset_s * rate_hz - 1) / rate_hz
    )
    return {
        "inclination_deg": _number(header, "cmpinc"),
        "onset_s": onset_s,
        "origin_s": origin_s if is_possible else None,
        "distance_km": _distance_km(header),
        "location": _location(header),
    }


def _location(header: Mapping[str, Any]) -> Location | None:
    """Writers leave zeros for what they do not know. Old files give the depth in metres, so one that
    could be either a deep event's in kilometres or a shallow one's in metres is unknown.
    """
    latitude, longitude, depth, size = (_number(header, name) for name in ("evla", "evlo", "evdp", "mag"))
    if latitude is None or longitude is None or not (latitude or longitude) or abs(latitude) > 90:
        return (None, None, None, round(size, 2)) if size else None
    depth_km = depth and round(depth / 1000 if abs(depth) > DEEPEST_KM else depth, 3)
    if depth and abs(depth) <= DEEPEST_KM and not HIGHEST_KM <= depth <= CRUST_KM:
        depth_km = None
    return round(latitude, 5), round((longitude + 180) % 360 - 180, 5), depth_km, size and round(size, 2)


def _number(header: Mapping[str, Any], name: str) -> float | None:
    value = float(header.get(name, math.nan))
    return value if abs(value) < 1e10 and value != -12345 else None


def _p_pick_s(header: Mapping[str, Any], begin_s: float, rate_hz: float, count: int) -> float | None:
    """``a``, unless it is labelled as another phase; else the earliest ``t0``-``t9`` labelled as P."""
    first = [] if LATER_PHASE.match(header.get("ka", "").strip()) else ["a"]
    labelled = [t for t in PICKS if t in header and FIRST_P.fullmatch(header.get(f"k{t}", "").strip())]
    for names in (first, labelled):
        picks = [pick for name in names if (pick := _number(header, name)) is not None]
        inside = [index for pick in picks if 0 < (index := round((pick - begin_s) * rate_hz)) < count]
        if inside:
            return min(inside) / rate_hz
    return None


def _distance_km(header: Mapping[str, Any]) -> float | None:
    """Writers leave zeros for what they do not know, so a distance or a position of 0 is unknown."""
    if (distance_km := _number(header, "dist") or 0) > 0:
        return distance_km
    if (arc_deg := _number(header, "gcarc") or 0) > 0:
        return arc_deg * KM_PER_DEGREE
    places = [value for name in ("stla", "stlo", "evla", "evlo") if (value := _number(header, name))]
    return great_circle_km(*places) if len(places) == 4 else None
