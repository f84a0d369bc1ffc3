"""Finding the files that hold one station's recording: its components, its sensors, and copies of them."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from seisdisc.association.headers import Header, is_continuous, shared_part
from seisdisc.core.channels import code_of
from seisdisc.core.grouping import connected, split_by
from seisdisc.core.record import Span
from seisdisc.core.row import Row

SAME_ORIGIN_S = 2.0  # Two locations of one event differ by less.
LONGEST_GAP_S, LONGEST_OVERLAP_S = 60.0, 30.0  # Between two files that a converter made of one channel.
MEETING_S = 2.5
LONGEST_JOINED_S = 26 * 3600.0  # The hours of a day are joined, and the days of a year are not.

_EXTENSION = re.compile(r"(\.(sac|saca|m?seed\d?|miniseed\d?|ms\d?|gz|bz2))+$", re.IGNORECASE)
_PROCESSING = re.compile(
    r"f|filt(er(ed)?)?|[bhl]p|(band|high|low)pass|copy|raw|corr(ected)?|proc(essed)?|vel|acc|disp?",
    re.IGNORECASE,
)
_COMPONENT = re.compile(r"(?<![a-z])([a-z]{1,2}[ _.\-]?)?[zne](?![a-z0-9])", re.IGNORECASE)


@dataclass(slots=True)
class Stretch:
    """One row of the inputs, in one stretch of its file. Times are ``None`` unless they can be believed."""

    index: int
    row: Row
    header: Header
    span: Span | None
    origin: float | None

    @property
    def folder(self) -> str:
        return os.path.dirname(self.row.path)

    @property
    def name(self) -> str:
        return stem_without_channel(self.row.path, self.header.channels[0] if self.header.channels else "")


def recordings(stretches: Iterable[Stretch], *, by_folder: bool, by_file: bool) -> Iterator[list[Stretch]]:
    """Yield the stretches of each recording. ``by_file`` keeps two files of one channel apart."""
    for own in split_by(stretches, lambda s: (s.header.stations, s.span is None, by_folder and s.folder)):
        if not own[0].header.channels:
            yield from split_by(own, lambda stretch: stretch.row.path)
        elif own[0].span:
            for alike in split_by(own, lambda stretch: is_continuous(stretch.span)):
                yield from _dated(alike, by_file)
        else:
            for in_folder in split_by(own, lambda stretch: stretch.folder):
                files = split_by(in_folder, lambda stretch: stretch.row.path)
                rows_of = {rows[0].index: rows for rows in files}
                for part in _undated([rows[0] for rows in files], by_file):
                    yield [stretch for first in part for stretch in rows_of[first.index]]


def _dated(stretches: list[Stretch], by_file: bool) -> Iterator[list[Stretch]]:
    together: list[Stretch] = []
    channels: set[str] = set()
    span = (0.0, 0.0)
    timed = [(s.span, s) for s in stretches if s.span]
    for own, stretch in sorted(timed, key=lambda pair: (pair[0][0], -pair[0][1], pair[1].index)):
        if not together or stretch.header is together[-1].header:
            joins = bool(together)
        elif channels.isdisjoint(stretch.header.channels):
            joins = shared_part(span, own) >= 0.5
        else:
            joins = not by_file and _same_channel_again(together[0], span, stretch, own)
        if not joins:
            if together:
                yield together
            together, channels, span = [], set(), own
        if not together or stretch.header is not together[-1].header:
            channels.update(stretch.header.channels)
        together.append(stretch)
        span = (span[0], max(span[1], own[1]))
    yield together


def _same_channel_again(first: Stretch, span: Span, stretch: Stretch, own: Span) -> bool:
    """Whether a file is another version of the recording so far, or carries it on after a break."""
    if first.origin is not None and abs((stretch.origin or first.origin) - first.origin) > SAME_ORIGIN_S:
        return False
    if own[1] <= span[1] + 1 or own[0] <= span[0] + 1:
        # Files with no station name may come from different stations.
        return any(first.header.stations) or first.header.checksum == stretch.header.checksum
    # Files of one length, or in different folders, were cut for different events unless they meet.
    cut_apart = abs((own[1] - own[0]) - (span[1] - span[0])) < 1 or first.folder != stretch.folder
    gap_s = own[0] - span[1]
    return (
        (abs(gap_s) <= MEETING_S if cut_apart else -LONGEST_OVERLAP_S <= gap_s <= LONGEST_GAP_S)
        and own[1] - span[0] <= LONGEST_JOINED_S
        and not (first.header.has_pick and stretch.header.has_pick)
    )


def _undated(files: list[Stretch], by_file: bool) -> list[list[Stretch]]:
    """Without a time, two verticals could be two events: names or horizontals must show that they are one."""

    def has_horizontal(part: list[Stretch]) -> bool:
        return not all(file.header.has_vertical for file in part)

    def is_one(part: list[Stretch]) -> bool:
        sizes = [len(alike) for alike in split_by(part, lambda file: file.name)]
        complete = len(set(sizes)) == 1 and has_horizontal(part)
        return len({file.header.channels for file in part}) == len(part) and (len(sizes) == 1 or complete)

    def in_turn(part: list[Stretch]) -> list[list[Stretch]]:
        """Files that are merely numbered, 1 to 6 for one event's channels and 7 to 12 for the next."""
        size = len({file.header.channels for file in part})
        if not has_horizontal(part) or len(part) % size or len({file.name for file in part}) < len(part):
            return []
        ordered = sorted(part, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.row.path))
        turns = [ordered[first : first + size] for first in range(0, len(part), size)]
        return turns if all(map(is_one, turns)) else []

    def split(part: list[Stretch], keys: Sequence[Callable[[Stretch], Hashable]]) -> list[list[Stretch]]:
        if len(part) == 1 or is_one(part):
            return [part]
        smaller = split_by(part, keys[0])
        return in_turn(part) or [found for own in smaller for found in split(own, keys[1:])]

    parts = split(files, (lambda file: file.name, lambda file: file.header.first_sample, lambda f: f.index))
    if by_file:
        return parts

    # A copy has the same samples. A filtered version has its original's name, with a word for that added.
    def original(part: list[Stretch]) -> Hashable:
        return tuple(word for word in re.findall(r"[^\W_]+", part[0].name) if not _PROCESSING.fullmatch(word))

    keys = [
        [
            (original(part), part[0].header.first_sample),
            *((f.header.checksum, f.header.channels) for f in part),
        ]
        for part in parts
    ]
    groups = connected([own[0] for own in keys], ((own[0], key) for own in keys for key in own))
    return [
        [file for _, part in own for file in part]
        for own in split_by(zip(groups, parts, strict=True), itemgetter(0))
    ]


def stem(path: str) -> str:
    name = os.path.basename(path)
    return _EXTENSION.sub("", name) or name


def stem_without_channel(path: str, channel: str) -> str:
    """Return what the names of a station's files have in common.

    >>> stem_without_channel("data/ev07_hf_z.sac", "XX.A..HF Z")
    'ev07'
    """
    name = stem(path)
    letters = [re.escape(letter) for letter in code_of(channel) if letter.isalnum()]
    spelt = list(re.finditer(r"[ _.\-]?".join(letters), name, re.IGNORECASE)) if len(letters) > 1 else []
    found = spelt or list(_COMPONENT.finditer(name))
    if found:
        name = name[: found[-1].start()].rstrip(" _.-") + name[found[-1].end() :]
    return name.strip(" _.-")
