"""Selecting a station's high-frequency vertical channel, and the horizontals of the same sensor."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from seisdisc.core import channels
from seisdisc.core.reasons import Flag
from seisdisc.core.record import Trace
from seisdisc.processing.merge import main_rate_hz

Channels = Mapping[str, Sequence[Trace]]
"""Traces by channel id, in order of id."""


def by_channel(traces: Iterable[Trace]) -> dict[str, list[Trace]]:
    found = defaultdict(list)
    for trace in traces:
        found[trace.channel].append(trace)
    return dict(sorted(found.items()))


def select_vertical(station: Channels, pattern: str | None = None) -> list[str]:
    """Return the channels of one station that could be used, best first: its verticals, or what matches.

    >>> import numpy as np
    >>> traces = [Trace(f"XX.A..{code}", 0.0, 100.0, np.zeros(9)) for code in ("BHZ", "HHE", "HHZ")]
    >>> select_vertical(by_channel(traces))
    ['XX.A..HHZ', 'XX.A..BHZ']
    """
    if pattern:
        names = [name for name in station if channels.matches(name, pattern)]
    else:
        names = verticals(station) or [
            name for name in station if len(station) == 1 and _nameless(station[name][0])
        ]
    if len(names) > 1:
        names.sort(key=lambda name: (not _vertical(station[name][0]), rank_of(station, name)))
    return names


def verticals(station: Channels) -> list[str]:
    """Return the vertical channels. A sensor has only one, so its name wins over another's inclination."""
    upright = [name for name in station if _vertical(station[name][0])]
    if len(upright) < 2:
        return upright
    found: list[str] = []
    for name in sorted(
        upright, key=lambda n: (not channels.named_vertical(n), not station[n][0].inclination_deg)
    ):
        if not any(channels.is_horizontal_of(name, other) for other in found):
            found.append(name)
    return sorted(found)


def select_horizontals(station: Channels, vertical: str) -> list[str]:
    """Return up to two horizontals of the vertical's sensor."""
    return [name for name in station if channels.is_horizontal_of(name, vertical)][:2]


def may_be_vertical(trace: Trace) -> bool:
    return _vertical(trace) or _nameless(trace)


def orientation_flags(trace: Trace) -> tuple[Flag, ...]:
    if _vertical(trace):
        return ()
    return (Flag.UNKNOWN_ORIENTATION,) if _nameless(trace) else (Flag.NOT_VERTICAL,)


def _vertical(trace: Trace) -> bool:
    return channels.is_vertical(trace.channel, trace.inclination_deg)


def _nameless(trace: Trace) -> bool:
    return not channels.code_of(trace.channel) and trace.inclination_deg is None


def rank_of(station: Channels, name: str) -> channels.Rank:
    return channels.rank(name, main_rate_hz(station[name]))
