"""Finding the files that hold one station's recording of an event: its components, sensors and copies."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from seisdisc.association.file_names import undated_recordings
from seisdisc.association.headers import shared_part, time_of, whole_span
from seisdisc.association.stretches import Stretch
from seisdisc.core.event import Grouping
from seisdisc.core.grouping import split_by
from seisdisc.core.record import Span, is_continuous
from seisdisc.core.same_event import SAME_TIME_S

LONGEST_GAP_S, LONGEST_OVERLAP_S = 60.0, 30.0  # Between two files that a converter made of one channel.
LONGEST_JOINED_S = 26 * 3600.0  # The hours of a day are joined, and the days of a year are not.
AROUND_ONSET_S = (-10.0, 41.0)


@dataclass(slots=True)
class Recording:
    """One station's recording of one event. Recordings with equal ``key`` are one event."""

    stretches: tuple[Stretch, ...]
    span: Span | None
    origin: float | None
    key: tuple[Grouping, Hashable] | None
    other_files: tuple[str, ...] = ()

    @property
    def first(self) -> Stretch:
        return self.stretches[0]


def files_by_station(stretches: Iterable[Stretch], by_folder: bool, by_file: bool) -> Iterator[list[Stretch]]:
    """Yield the stretches that one station recorded at one time. ``by_file`` keeps copies apart."""

    def key(stretch: Stretch) -> Hashable:
        return (
            stretch.header.stations,
            stretch.span is None,
            stretch.is_continuous,
            by_folder and stretch.folder,
        )

    for alike in split_by(stretches, key):
        if not alike[0].header.channels:
            yield from split_by(alike, lambda stretch: stretch.row.path)
        elif alike[0].span:
            yield from _dated(alike, by_file)
        else:
            for in_folder in split_by(alike, lambda stretch: stretch.folder):
                files = split_by(in_folder, lambda stretch: stretch.row.path)
                rows_of = {rows[0].index: rows for rows in files}
                for part in undated_recordings([rows[0] for rows in files], by_file):
                    yield [stretch for first in part for stretch in rows_of[first.index]]


def _dated(stretches: list[Stretch], by_file: bool) -> Iterator[list[Stretch]]:
    together: list[Stretch] = []
    channels: set[str] = set()
    so_far = (0.0, 0.0)
    timed = [(s.span, s) for s in stretches if s.span]
    for span, stretch in sorted(timed, key=lambda pair: (pair[0][0], -pair[0][1], pair[1].index)):
        if not together or stretch.header is together[-1].header:
            joins = bool(together)
        elif channels.isdisjoint(stretch.header.channels):
            joins = shared_part(so_far, span) >= 0.5
        else:
            joins = not by_file and _is_same_channel_again(together[0], so_far, stretch, span)
        if not joins:
            if together:
                yield together
            together, channels, so_far = [], set(), span
        if not together or stretch.header is not together[-1].header:
            channels.update(stretch.header.channels)
        together.append(stretch)
        so_far = (so_far[0], max(so_far[1], span[1]))
    yield together


def _is_same_channel_again(first: Stretch, so_far: Span, stretch: Stretch, span: Span) -> bool:
    """Whether a file is another version of the recording so far, or carries it on after a break."""
    if first.origin is not None and abs((stretch.origin or first.origin) - first.origin) > SAME_TIME_S:
        return False
    if span[1] <= so_far[1] + 1 or span[0] <= so_far[0] + 1:
        # Files with no station name may come from different stations.
        return any(first.header.stations) or first.header.checksum == stretch.header.checksum
    # Files of one length, or in different folders, were cut for different events unless they meet.
    cut_apart = abs((span[1] - span[0]) - (so_far[1] - so_far[0])) < 1 or first.folder != stretch.folder
    gap_s = span[0] - so_far[1]
    return (
        (abs(gap_s) <= SAME_TIME_S if cut_apart else -LONGEST_OVERLAP_S <= gap_s <= LONGEST_GAP_S)
        and span[1] - so_far[0] <= LONGEST_JOINED_S
        and not (first.header.has_pick and stretch.header.has_pick)
    )


def recordings_in(files: list[Stretch]) -> Iterator[Recording]:
    """Split a station's files by the events and times that their rows give. The other files go with each."""
    if len(files) == 1 and not is_continuous((only := files[0]).span):
        yield Recording((only,), only.span, only.origin, _table_key(only))
        return
    span = whole_span(stretch.span for stretch in files)
    uses = {(stretch.row.path, stretch.row.channel) for stretch in files}
    may_hold_several = is_continuous(span) or len(uses) < len(files)

    def key(stretch: Stretch) -> Hashable:
        time = time_of(stretch.row, stretch.header) if may_hold_several else None
        return stretch.row.given_event or (
            None if time is None else (round(stretch.origin or time), stretch.row.event)
        )

    parts = split_by(files, key)
    plain = next((part for part in parts if key(part[0]) is None), [])
    parts = [part for part in parts if part is not plain] or [[]]
    # A file with no vertical needs no row, and one with a vertical can have a row in one event only.
    with_rows = [s for s in plain if len(parts) == 1 and (s.header.has_vertical or s.row.is_reviewed)]
    with_rows = with_rows if with_rows or parts[0] else plain
    indices = {stretch.index for stretch in with_rows}
    other_files = tuple(dict.fromkeys(s.row.path for s in plain if s.index not in indices))
    if is_continuous(span) and len(uses) > 1:  # An event may run on into a file that has other events' rows.
        other_files = tuple(dict.fromkeys(stretch.row.path for stretch in files))
    for part in parts:
        stretches = sorted(part + with_rows, key=lambda s: (not s.header.has_vertical, s.index))
        first = (part or stretches)[0]
        time = time_of(first.row, first.header) if may_hold_several and span else None
        yield Recording(
            tuple(stretches),
            span if time is None else (time + AROUND_ONSET_S[0], time + AROUND_ONSET_S[1]),
            next((stretch.origin for stretch in stretches if stretch.origin is not None), None),
            _table_key(first),
            other_files,
        )


def _table_key(stretch: Stretch) -> tuple[Grouping, Hashable] | None:
    return (Grouping.TABLE, stretch.row.event) if stretch.row.given_event else None
