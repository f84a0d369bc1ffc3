"""Which events share ground motion, and so must stay in one fold."""

from collections.abc import Hashable, Sequence

from seisdisc.association.headers import placeholders, time_of
from seisdisc.core.grouping import connected, split_by
from seisdisc.core.record import Header, Span, is_continuous
from seisdisc.core.row import Row

BEFORE_ONSET_S = 10.0


def fold_blocks(rows: Sequence[Row], headers: Sequence[Header], window_s: float) -> list[int]:
    """Return one number for the rows of events that overlap in time, or whose windows share samples.

    In a long continuous record only the windows count, or a day's events would all be one block.
    """
    false_starts = placeholders((h.span[0], h, r.event) for r, h in zip(rows, headers, strict=True) if h.span)
    used: list[tuple[Hashable, Span, str]] = []  # Spans are compared only where they are on one clock.
    for row, header in zip(rows, headers, strict=True):
        if header.span and header.span[0] not in false_starts and not is_continuous(header.span):
            used.append(("UTC", header.span, row.event))
        elif header.channels and (time := time_of(row, header)) is not None:
            is_dated = header.span and header.span[0] not in false_starts
            time -= 0 if is_dated else header.first_sample
            span = (time - BEFORE_ONSET_S, time + window_s)
            used.append(("UTC" if is_dated else header.checksum, span, row.event))
    links = []
    for on_one_clock in split_by(used, lambda use: use[0]):
        reach, last = float("-inf"), ""
        for _, (start, end), event in sorted(on_one_clock):
            if start < reach:
                links.append((event, last))
            reach, last = max(reach, end), event
    return connected([row.event for row in rows], links)
