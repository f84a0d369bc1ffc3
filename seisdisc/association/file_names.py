"""What a file's name says of its event. This decides only for files that have no usable date."""

import os
import re
from collections.abc import Callable, Hashable, Sequence
from operator import itemgetter

from seisdisc.association.stretches import Stretch
from seisdisc.core.channels import code_of
from seisdisc.core.grouping import connected, natural_order, split_by
from seisdisc.io.components import COMPONENT

_EXTENSION = re.compile(r"(\.(sac|saca|m?seed\d?|miniseed\d?|ms\d?|gz|bz2))+$", re.IGNORECASE)
_PROCESSING = re.compile(
    r"f|filt(er(ed)?)?|[bhl]p|(band|high|low)pass|copy|raw|corr(ected)?|proc(essed)?|vel|acc|disp?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")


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
    found = spelt or list(COMPONENT.finditer(name))
    if found:
        name = name[: found[-1].start()].rstrip(" _.-") + name[found[-1].end() :]
    return name.strip(" _.-")


def event_in_name(file: Stretch) -> tuple[str, ...]:
    """Return what is left of a file's name without its codes: ``ev07`` of ``ev07.UW.RCM.EHZ.sac``."""
    codes = {code.casefold() for channel in file.header.channels for code in channel.split(".")}
    return tuple(word for word in _WORD.findall(_name(file).casefold()) if word not in codes)


def _name(file: Stretch) -> str:
    return stem_without_channel(file.row.path, "".join(file.header.channels[:1]))


def undated_recordings(files: list[Stretch], by_file: bool) -> list[list[Stretch]]:
    """Sort one station's undated files into recordings. ``by_file`` keeps copies apart.

    Two verticals could be two events, so their names or their horizontals must show that they are one.
    """
    parts = _split(files, (_name, lambda file: file.header.first_sample, lambda file: file.index))
    if by_file:
        return parts

    # A copy has the same samples. A filtered version has its original's name, with a word for that added.
    def marks(part: list[Stretch]) -> list[Hashable]:
        original = tuple(word for word in _WORD.findall(_name(part[0])) if not _PROCESSING.fullmatch(word))
        samples = ((file.header.checksum, file.header.channels) for file in part)
        return [(original, part[0].header.first_sample), *samples]

    marked = list(map(marks, parts))
    groups = connected([each[0] for each in marked], ((each[0], mark) for each in marked for mark in each))
    same = split_by(zip(groups, parts, strict=True), itemgetter(0))
    return [[file for _, part in versions for file in part] for versions in same]


def _split(files: list[Stretch], keys: Sequence[Callable[[Stretch], Hashable]]) -> list[list[Stretch]]:
    if len(files) == 1 or _is_one_recording(files):
        return [files]
    return _in_turn(files) or [part for alike in split_by(files, keys[0]) for part in _split(alike, keys[1:])]


def _has_horizontal(files: list[Stretch]) -> bool:
    return not all(file.header.has_vertical for file in files)


def _is_one_recording(files: list[Stretch]) -> bool:
    sizes = [len(alike) for alike in split_by(files, _name)]
    is_complete = len(set(sizes)) == 1 and _has_horizontal(files)
    return len({file.header.channels for file in files}) == len(files) and (len(sizes) == 1 or is_complete)


def _in_turn(files: list[Stretch]) -> list[list[Stretch]]:
    """Split files that are merely numbered, 1 to 6 for one event's channels and 7 to 12 for the next."""
    size = len({file.header.channels for file in files})
    if not _has_horizontal(files) or len(files) % size or len(set(map(_name, files))) < len(files):
        return []
    ordered = sorted(files, key=lambda file: natural_order(file.row.path))
    turns = [ordered[first : first + size] for first in range(0, len(files), size)]
    return turns if all(map(_is_one_recording, turns)) else []
