"""The index of dated waveforms: which files hold a station at a time."""

from bisect import bisect
from collections.abc import Iterable

from seisdisc.association.recordings import LONGEST_OVERLAP_S
from seisdisc.association.stretches import Stretch
from seisdisc.core.grouping import split_by
from seisdisc.core.record import Span

LAST_RECORD_S = 60.0
"""A day file's last miniSEED record may pass the midnight at which its name says that it ends."""


class Index:
    """Stretches by station, ``NET.STA``, in order of time. A file that several rows name is in it once."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._stretches: dict[str, list[tuple[Span, Stretch]]] = {}
        files = {(stretch.row.path, stretch.span): stretch for stretch in list(stretches)[::-1]}
        timed = ((stretch.span, stretch) for stretch in files.values() if stretch.span)
        for span, stretch in sorted(timed, key=lambda pair: (pair[0], pair[1].row.path)):
            for station in stretch.header.stations:
                self._stretches.setdefault(station, []).append((span, stretch))
        self._longest_s = {
            station: max(end - start for (start, end), _ in held) for station, held in self._stretches.items()
        }

    @property
    def stations(self) -> list[str]:
        return sorted(self._stretches)

    def during(self, station: str, span: Span) -> list[Stretch]:
        """Return the station's stretches that hold some of the span, in order of time."""
        return [stretch for _, stretch in self._during(station, span)]

    def covering(self, station: str, span: Span) -> list[list[Stretch]]:
        """Return the stretches to read for a span, with a list for each set of channels.

        Of files that hold much the same time, such as copies, the one that holds most of the span is taken.
        """

        def overlap_s(a: Span, b: Span) -> float:
            return min(a[1], b[1]) - max(a[0], b[0])

        found, near = [], self._during(station, (span[0] - LAST_RECORD_S, span[1]))
        for alike in split_by(near, lambda pair: pair[1].header.channels):
            taken: list[tuple[Span, Stretch]] = []
            for held, stretch in sorted(
                alike, key=lambda p: (-round(overlap_s(p[0], span)), len(p[1].row.path))
            ):
                if all(overlap_s(held, other) <= LONGEST_OVERLAP_S for other, _ in taken):
                    taken.append((held, stretch))
            found.append([stretch for _, stretch in sorted(taken, key=lambda pair: pair[0])])
        return found

    def _during(self, station: str, span: Span) -> list[tuple[Span, Stretch]]:
        held = self._stretches.get(station, [])
        earliest = span[0] - self._longest_s.get(station, 0.0) - 1
        first, stop = (bisect(held, time, key=lambda pair: pair[0][0]) for time in (earliest, span[1]))
        return [pair for pair in held[first:stop] if pair[0][1] > span[0]]
