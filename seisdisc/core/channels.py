"""Which channels are vertical, and which of a station's verticals is best, from their names and rates."""

import re
import sys
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

HIGH_BANDS = "EHSDCGF"
LOWEST_GOOD_RATE_HZ = 39.9
LOWEST_RATE_HZ = 19.9  # The regional model reads 20 Hz, and none reads less.

_VERTICAL = re.compile(r"(?P<sensor>([A-Z][A-Z\d]?)?)(Z|UD|UP|VERT|VERTICAL)\d{0,2}|(?P<old>HF|BB|SP|LP)?V|U")
_HORIZONTAL = re.compile(r"(NS|EW|NORTH|EAST|[NERTXY])\d{0,2}|[123]")
_POINTS_SIDEWAYS = re.compile(r"\w{0,2}[NERT](\d\d)?|(NS|EW|NORTH|EAST)\d*")
# SEED's letters for pressure, magnetic field, humidity, rotation, temperature, current, voltage and wind.
_NOT_SEISMIC = re.compile(r"(?!HF).[DFIJKOQW]")
_SEISMOMETER = re.compile(r".?[HLP\d]?|HF|BB")


class Rank(NamedTuple):
    """A channel's merit, compared field by field: the smallest is the best."""

    not_named_vertical: bool
    slow: bool
    no_seismometer: bool
    low_band: bool
    low_gain: bool
    minus_rate_hz: float
    band_order: int


@lru_cache(maxsize=4096)
def station_of(channel: str) -> str:
    """``NET.STA``, or empty where the file names no station. Locations of a station share its one vote."""
    network, station = channel.split(".")[:2] if channel.count(".") >= 3 else ("", "")
    return f"{network}.{station}" if station else ""


@lru_cache(maxsize=4096)
def stations_of(channels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({sys.intern(station_of(channel)) for channel in channels}))


def code_of(channel: str) -> str:
    return channel.rpartition(".")[2]


def matches(channel: str, pattern: str) -> bool:
    """Whether a code (``HHZ``), a SEED id or a wildcard form of either names the channel."""
    name = (channel if "." in pattern else code_of(channel)).upper()
    pattern = pattern.strip().upper().replace(".--.", "..")
    return name.replace(".--.", "..") == pattern or fnmatchcase(name, pattern)


@lru_cache(maxsize=4096)
def named_vertical(channel: str) -> bool:
    return _is_vertical(code_of(channel), upright=False)


@lru_cache(maxsize=4096)
def is_vertical(channel: str, inclination_deg: float | None) -> bool:
    """Whether a seismic channel's name says so, or its inclination does and its name does not deny it.

    Some programs write SEED's dip in place of the inclination: -90 for up, and 0 for a horizontal.

    >>> [is_vertical(code, 0.0) for code in ("HHZ", "DP1", "HHE", "HJZ")]
    [True, True, False, False]
    """
    upright = inclination_deg is not None and any(abs(inclination_deg - deg) < 1 for deg in (0, 180, -90))
    return _is_vertical(code_of(channel), upright)


def _is_vertical(code: str, upright: bool) -> bool:
    if (sensor := _sensor(code)) is None:
        if not upright or _POINTS_SIDEWAYS.fullmatch(_plain(code)):
            return False
        sensor = _plain(code)[:-1]
    return not _NOT_SEISMIC.fullmatch(sensor)


def _plain(code: str) -> str:
    return re.sub(r"[ _\-]", "", code.upper())


@lru_cache(maxsize=4096)
def is_horizontal_of(channel: str, vertical: str) -> bool:
    """Whether the channel is a horizontal, in any orientation, of the same sensor as the vertical.

    >>> [is_horizontal_of(f"XX.A..{code}", "XX.A..HHZ") for code in ("HHE", "HH1", "HHT", "HNE", "HHZ")]
    [True, True, True, False, False]
    """
    site, _, code = channel.rpartition(".")
    sensor = _sensor(code_of(vertical))
    sensor = code_of(vertical).upper()[:-1] if sensor is None else sensor
    plain = _plain(code)
    same = site == vertical.rpartition(".")[0] and plain.startswith(sensor) and channel != vertical
    return same and _HORIZONTAL.fullmatch(plain[len(sensor) :]) is not None


def why_worse(worse: Rank, better: Rank) -> str:
    """Why a station's other vertical was preferred, to end the sentence "X is preferred: ..."."""
    reasons = (
        "its name says that it is vertical",
        "it is sampled at 40 Hz or more",
        "it is a seismometer",
        "it is a high-frequency band",
        "it is a high-gain sensor",
        "it is sampled faster",
    )
    differing = (reason for reason, a, b in zip(reasons, worse, better, strict=False) if a != b)
    return next(differing, "it is as good, and comes first")


@lru_cache(maxsize=1024)
def _sensor(code: str) -> str | None:
    """The band and instrument letters of a vertical's code, which may be none; ``None`` for other codes."""
    match = _VERTICAL.fullmatch(_plain(code))
    return (match["sensor"] or match["old"] or "") if match else None


@lru_cache(maxsize=4096)
def rank(channel: str, rate_hz: float) -> Rank:
    code, rate_hz = code_of(channel), round(rate_hz)
    sensor = _sensor(code)
    letters = code.upper()[:2] if sensor is None else sensor
    band, instrument = letters[:1], letters[1:]
    return Rank(
        not_named_vertical=sensor is None,
        slow=rate_hz < LOWEST_GOOD_RATE_HZ,
        no_seismometer=not _SEISMOMETER.fullmatch(letters),
        low_band=band not in HIGH_BANDS,
        low_gain=instrument in ("L", "F"),
        minus_rate_hz=-rate_hz,
        band_order=HIGH_BANDS.find(band),
    )
