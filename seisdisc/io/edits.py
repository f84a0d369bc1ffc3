"""Whether a person has changed a cell that seisdisc wrote. Nothing else decides this.

The ``derived`` cell repeats what seisdisc worked out, and the ``catalog_*`` cells what ``collect`` copied.
A cell that no longer agrees with its copy is a person's, and stands.
"""

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote, unquote

from seisdisc.core.errors import Unusable
from seisdisc.core.event import GivenRecord
from seisdisc.core.reasons import Reason
from seisdisc.core.row import OnsetSource, Row
from seisdisc.io.cells import format_number, parse_number, time_or_none

ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")  # What a spreadsheet makes of a long number.
SAME_ONSET_S = 0.011  # A spreadsheet may round an onset to two decimals.
CATALOG_PICKS = {"onset_s": "catalog_pick", "s_onset_s": "catalog_s_pick"}
"""The columns in which ``collect`` keeps the picks that it copied."""

_quoted = lru_cache(maxsize=4096)(partial(quote, safe="/*#@:"))


def derived_cell(row: Row) -> str:
    """Repeat the values that seisdisc worked out, each under the name of its column."""
    entries = []
    for name in row.derived:
        if name != "label" or "catalog_label" not in row.extra:
            text = _quoted(value) if isinstance(value := getattr(row, name), str) else format_number(value)
            entries.append(f"{name.removesuffix('_s')}={text}")
    return " ".join(entries)


def read_derived(fields: dict[str, Any], extra: dict[str, str]) -> None:
    """Set ``derived`` to the names of a row's fields that still hold what seisdisc wrote.

    An onset that was typed over an automatic one becomes a manual pick.
    """
    names = []
    for column, _, text in (entry.partition("=") for entry in fields.get("derived", "").split()):
        value = fields.get(name := column + "_s" * column.endswith("onset"))
        if isinstance(value, float) and abs(value - parse_number(text or "-1")) > SAME_ONSET_S:
            if name == "onset_s":
                fields.update(onset_source=OnsetSource.MANUAL, onset_time=None, onset_uncertainty_s=None)
        elif name == "event" and ROUNDED_ID.fullmatch(value or ""):
            fields[name] = unquote(text)
            names.append(name)
        elif isinstance(value, float) or (value is not None and value == unquote(text)):
            names.append(name)
    if fields.get("onset_source") == OnsetSource.MANUAL:
        names = [name for name in names if name != "onset_s"]
    if extra.get("catalog_pick_mode") == "manual" and (onset_s := fields.get("onset_s")) is not None:
        fields["catalog_onset_s"] = onset_s if _is_copied(onset_s, "onset_s", extra) else None
    if "catalog_label" in extra:
        names = [name for name in names if name != "label"]
        names += ["label"] * (fields.get("label", "") == extra["catalog_label"])
    fields["derived"] = tuple(names)


def is_label_typed(row: Row) -> bool:
    """Whether a person gave or cleared the label, so that it is not just a copy of the catalogue's."""
    return "label" not in row.derived and bool(row.label or row.extra.get("catalog_label"))


def is_pick_typed(row: Row, name: str) -> bool:
    """Whether a person made the pick in this field of a row that ``collect`` wrote."""
    if name == "onset_s" and (row.onset_source == OnsetSource.AUTO or row.is_hand_picked):
        return row.is_hand_picked
    onset_s = getattr(row, name)
    return onset_s is not None and name not in row.derived and not _is_copied(onset_s, name, row.extra)


def _is_copied(onset_s: float, name: str, extra: Mapping[str, str]) -> bool:
    """Whether the onset in this field is still the catalogue's pick."""
    return abs(time_in(extra, "start") + onset_s - time_in(extra, CATALOG_PICKS[name])) <= SAME_ONSET_S


def time_in(extra: Mapping[str, str], column: str) -> float:
    """Return the time in one of the columns that ``collect`` adds, or 0."""
    return time_or_none(extra.get(column, "")) or 0.0


def with_edited_onset(given: GivenRecord, first_sample: float, rate_hz: float) -> GivenRecord:
    """Settle which of ``onset`` and ``onset_time`` a person changed, if they disagree.

    That shows only once the file's first sample is known. Raise ``Unusable`` if it could be either.
    """
    if given.onset_s is None or given.onset_time is None:
        return given
    timed_s = given.onset_time - first_sample
    if abs(timed_s - given.onset_s) <= max(SAME_ONSET_S, 1 / rate_hz):
        return given
    if given.is_onset_given:
        raise Unusable(
            Reason.BAD_ONSET,
            f"{given.line or given.path}: onset is {given.onset_s:.3f} s but onset_time is {timed_s:.3f} s "
            "after the first sample; correct or clear one of them",
        )
    # The picker writes more decimals than a person types.
    is_onset_typed = given.onset_source == OnsetSource.AUTO and round(given.onset_s, 3) == given.onset_s
    onset_s = given.onset_s if is_onset_typed else timed_s
    return given.without_onset()._replace(
        onset_s=onset_s, onset_source=OnsetSource.MANUAL, is_onset_given=True
    )
