"""Single cells of a table: text, numbers and times, written for spreadsheets and read back from them."""

import math
import re
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from seisdisc.core.errors import InputError

NO_VALUE = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"))
YES = frozenset(("true", "yes", "y", "t", "x", "1", "1.0"))
NO = frozenset(("false", "no", "n", "f", "0", "0.0"))

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_FORMULA = re.compile(r"'*[=+\-@\s]")
_TIME = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:T|\s+)(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)\s*(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
_COMPACT_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d(?:\.\d+)?)(Z)?", re.ASCII)
_POSIX_TIME = re.compile(r"1?\d{9}([.,]\d*)?", re.ASCII)  # Up to 2033, so that 2024030112 is none.
_EPOCH = datetime(1970, 1, 1)


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or whose outer spaces would be lost."""
    is_unsafe = cell[-1:].isspace() or (_FORMULA.match(cell) and not _NUMBER.fullmatch(cell))
    return "'" + cell if is_unsafe else cell


def from_text(cell: str) -> str:
    """Undo ``as_text``, and drop stray spaces around any other cell."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell.strip()


def is_left_out(use: str, status: str) -> bool:
    """Whether the cells of the columns ``use`` and ``status`` say that their row is not to be used."""
    return use.strip().lower() in NO or status.strip().lower() in ("rejected", "deleted")


def format_number(value: float | None) -> str:
    return "" if value is None or not math.isfinite(value) else f"{value:z.6f}".rstrip("0").rstrip(".")


def number_or_none(text: str) -> float | None:
    """Return a number as programs write it, or ``None`` for any other text, NaN and infinity."""
    try:
        return value if math.isfinite(value := float(text)) else None
    except ValueError:
        return None


def parse_number(text: str, decimal_comma: bool = False) -> float:
    """Read a number as people write it. ``decimal_comma`` says that a comma cannot separate thousands."""
    plain = text
    if not _NUMBER.fullmatch(text):
        if not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"{text!r} could be a decimal or thousands; write it with a decimal point only")
        # Where a decimal mark of another kind follows, a separator can only be for thousands.
        if grouped := re.fullmatch(r"(\d{1,3}([,.\s])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)", text):
            plain = grouped[1].replace(grouped[2], "") + grouped[3]
        plain = plain.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if "_" in plain or (value := number_or_none(plain)) is None:
        raise InputError(f"{text!r} is not a number; write one like 12.5")
    return value


def optional_number(cell: str) -> float | None:
    """Return the number in a cell of another program's table, or ``None`` for a word such as ``NA``."""
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    text = cell.strip().removesuffix("°")
    return None if text.lower() in NO_VALUE else parse_number(text, decimal_comma=True)


def optional_place(latitude_cell: str, longitude_cell: str) -> tuple[float, float] | None:
    """Return a latitude and longitude, or ``None`` if both cells are empty."""
    latitude, longitude = optional_number(latitude_cell), optional_number(longitude_cell)
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 360:
        raise InputError("give the latitude and longitude in degrees")
    return latitude, longitude


def station_codes(station_cell: str, network_cell: str) -> tuple[str, str]:
    """Return the network and the station. The station's cell may hold both, as ``NET.STA`` or a SEED id."""
    codes = station_cell.split(".")
    return (codes[0], codes[1]) if len(codes) > 1 else (network_cell, station_cell)


@lru_cache(maxsize=16)  # An event's rows repeat its origin time.
def format_time(posix: float) -> str:
    """Return the time in ISO 8601 and UTC, to the microsecond."""
    return (_EPOCH + timedelta(0, posix)).isoformat("T", "microseconds") + "Z"


def parse_time(time: Any) -> float:
    """Return the POSIX seconds of a text, a ``datetime`` or a ``UTCDateTime``. With no zone it is in UTC.

    ``05/06/2015`` is ambiguous, and a time without seconds has been cut by a spreadsheet: both are refused.

    >>> parse_time("2015-06-23T03:00:00") == parse_time("23 Jun 2015 03:00:00") == parse_time("1435028400")
    True
    """
    text = str(time).strip()
    try:
        if text[16:17] == ":" and text[-1] == "Z":  # The usual form, read quickly.
            return datetime.fromisoformat(text).timestamp()
    except ValueError:
        pass
    if _POSIX_TIME.fullmatch(text):
        return float(text.replace(",", "."))
    try:
        match = _TIME.fullmatch(text) or _COMPACT_TIME.fullmatch(text)
        return _numeric_time(*match.groups()) if match else _other_time(text)
    except (ValueError, OverflowError) as error:
        fault = error if isinstance(error, InputError) else "is not a full date and time"
        raise InputError(f"{text!r} {fault}; write it like 2024-03-01T12:30:05.25") from None


def parse_time_limit(time: Any) -> float:
    """As ``parse_time``, for the end of a span: a date, or a time to the minute, is enough.

    >>> parse_time_limit("2015-06-23") + 3 * 3600 == parse_time_limit("2015-06-23 03:00") == 1435028400
    True
    """
    try:
        moment = datetime.fromisoformat(str(time).strip())
    except ValueError:
        return parse_time(time)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def time_or_none(text: str) -> float | None:
    """As ``parse_time``, where a text that cannot be read stands for an unknown time."""
    try:
        return parse_time(text) if text else None
    except InputError:
        return None


def _numeric_time(*parts: str) -> float:
    """Read the year, month, day, hour, minute, second and zone. A leap second is allowed."""
    year, month, day, hour, minute = map(int, parts[:5])
    second, zone = float(parts[5].replace(",", ".")), parts[6] or "Z"
    if second >= 61 or not 1000 <= year < 3000:
        raise ValueError
    offset = UTC if zone.isalpha() else datetime.fromisoformat("2000-01-01T00:00" + zone).tzinfo
    return datetime(year, month, day, hour, minute, tzinfo=offset).timestamp() + second


def _other_time(text: str) -> float:
    from dateutil import parser

    def zone(name: str | None, offset_s: int | None) -> timezone:
        if offset_s is None and name:
            raise ValueError(name)
        return timezone(timedelta(seconds=offset_s or 0))

    if not (re.search(r"\d:\d\d:\d\d", text) and re.search(r"(?<![\d.:])[12]\d{3}\b|\.[12]\d{3}[ T]", text)):
        raise ValueError
    # With dots the day comes first everywhere. Two different defaults show whether a part is missing.
    orders = (False, False) if re.match(r"\d{4}", text) else (True, bool(re.match(r"\d+\.\d+\.", text)))
    times = {
        parser.parse(text, dayfirst=day_first, default=datetime(2000, n, n), tzinfos=zone).timestamp()
        for n, day_first in enumerate(orders, 1)
    }
    if len(times) > 1:
        raise InputError("could be either of two dates")
    return times.pop()
