"""Single cells of a table: text, numbers and times, written for spreadsheets and read back from them."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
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


def _needs_guard(text: str) -> bool:
    return text[-1:].isspace() or (_FORMULA.match(text) is not None and not _NUMBER.fullmatch(text))


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or whose outer spaces would be lost."""
    return "'" + cell if _needs_guard(cell) else cell


def from_text(cell: str) -> str:
    """Undo ``as_text``, and drop stray spaces around any other cell."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell.strip()


def is_left_out(use: str, status: str) -> bool:
    """Whether the cells of the columns ``use`` and ``status`` say that their row is not to be used."""
    return use.strip().lower() in NO or status.strip().lower() in ("rejected", "deleted")


def format_number(value: float | None) -> str:
    return "" if value is None or not math.isfinite(value) else f"{value:z.6f}".rstrip("0").rstrip(".")


def number_or_none(text: str) -> float | None:
    """Return a number as programs write it, or ``None`` for any other text, NaN and infinity."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def parse_number(text: str, *, decimal_comma: bool = False) -> float:
    """``decimal_comma`` says that a comma cannot be a thousands separator in this table."""
    if not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{text!r} could be a decimal or thousands; write it with a decimal point only")
    # Where a decimal mark of another kind follows, a separator can only be for thousands.
    grouped = re.fullmatch(r"(\d{1,3}([,.\s])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)", text)
    plain = grouped[1].replace(grouped[2], "") + grouped[3] if grouped else text
    plain = plain.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(value := float(plain)):
        raise InputError(f"{text!r} is not a number; write one like 12.5")
    return value


def format_time(posix: float) -> str:
    """ISO 8601 in UTC, to the microsecond."""
    return (_EPOCH + timedelta(seconds=posix)).isoformat(timespec="microseconds") + "Z"


def posix_time(time: Any) -> float:
    """POSIX seconds of a ``UTCDateTime``, a ``datetime`` or a text. Without a zone, each is in UTC."""
    return parse_time(time.isoformat() if hasattr(time, "isoformat") else str(time))


def parse_time_limit(time: Any) -> float:
    """As ``posix_time``, for the end of a span: a date, or a time to the minute, is enough.

    >>> parse_time_limit("2015-06-23") + 3 * 3600 == parse_time_limit("2015-06-23 03:00") == 1435028400
    True
    """
    text = time.isoformat() if hasattr(time, "isoformat") else str(time).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return parse_time(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def parse_posix_or_time(text: str) -> float:
    """As ``parse_time``, for a program's table, which may give POSIX seconds. The usual form is tried first.

    >>> parse_posix_or_time("1435028400.5") - parse_posix_or_time("2015-06-23T03:00:00Z")
    0.5
    """
    if text[16:17] == ":" and text.endswith("Z"):
        with suppress(ValueError):
            return datetime.fromisoformat(text).timestamp()
    return float(text.replace(",", ".")) if _POSIX_TIME.fullmatch(text.strip()) else parse_time(text)


def time_or_none(text: str) -> float | None:
    """As ``parse_posix_or_time``, where a text that cannot be read stands for an unknown time."""
    try:
        return parse_posix_or_time(text) if text else None
    except InputError:
        return None


def parse_time(text: str) -> float:
    """POSIX seconds of a date and time, in UTC unless it gives an offset.

    ``05/06/2015`` is ambiguous, and a time without seconds has been cut by a spreadsheet: both are refused.

    >>> parse_time("2015-06-23T03:00:00") == parse_time("23 Jun 2015 03:00:00") == 1435028400
    True
    """
    advice = f"{text!r} is not a full date and time; write it like 2024-03-01T12:30:05.25"
    match = _TIME.fullmatch(text.strip()) or _COMPACT_TIME.fullmatch(text.strip())
    if not match:
        return _other_time(text.strip(), advice)
    year, month, day, hour, minute = map(int, match.groups()[:5])
    second, zone = float(match[6].replace(",", ".")), match[7] or "Z"
    if second >= 61 or not 1000 <= year < 3000:
        raise InputError(advice)
    try:
        offset = UTC if zone.isalpha() else datetime.fromisoformat("2000-01-01T00:00" + zone).tzinfo
        return datetime(year, month, day, hour, minute, tzinfo=offset).timestamp() + second
    except ValueError as error:
        raise InputError(advice) from error


def _other_time(text: str, advice: str) -> float:
    from dateutil import parser

    def zone(name: str | None, offset_s: int | None) -> timezone:
        if offset_s is None and name:
            raise ValueError(name)
        return timezone(timedelta(seconds=offset_s or 0))

    if not (re.search(r"\d:\d\d:\d\d", text) and re.search(r"(?<![\d.:])[12]\d{3}\b|\.[12]\d{3}[ T]", text)):
        raise InputError(advice)
    # With dots the day comes first everywhere. Two different defaults show whether a part is missing.
    orders = (False, False) if re.match(r"\d{4}", text) else (True, bool(re.match(r"\d+\.\d+\.", text)))
    try:
        times = {
            parser.parse(text, dayfirst=day_first, default=datetime(2000, n, n), tzinfos=zone).timestamp()
            for n, day_first in enumerate(orders, 1)
        }
    except (ValueError, OverflowError) as error:
        raise InputError(advice) from error
    if len(times) > 1:
        raise InputError(f"{text!r} could be either of two dates; write it like 2024-03-01T12:30:05.25")
    return times.pop()
