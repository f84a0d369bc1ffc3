"""Selecting a station's high-frequency vertical channel, and the horizontals of the same sensor."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from seisdisc.core import channels
from seisdisc.core.reasons import Flag
from seisdisc.core.record import Trace, dated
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
        names.sort(key=lambda name: (not _vertical(station[name][0]), _rank(station, name)))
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


def _rank(station: Channels, name: str) -> channels.Rank:
    return channels.rank(name, main_rate_hz(station[name]))


@dataclass(frozen=True, slots=True)
class ChannelReport:
    """One channel of a file, as it is stored, and ``why`` it was or was not ``chosen``."""

    channel: str
    rate_hz: float
    samples: int
    duration_s: float
    start: float | None
    segments: int
    chosen: bool
    why: str


def report_channels(traces: Sequence[Trace], chosen: set[str], pattern: str | None) -> list[ChannelReport]:
    """Describe every channel of a file, given those that were chosen."""
    stations: dict[str, dict[str, list[Trace]]] = defaultdict(dict)
    for name, signals in by_channel(trace for trace in traces if trace.is_signal).items():
        stations[channels.station_of(name)][name] = signals
    reports = []
    for name, stored in by_channel(traces).items():
        station = stations[channels.station_of(name)]
        signals = station.get(name, stored)
        start = min(trace.start for trace in signals)
        reports.append(
            ChannelReport(
                channel=name,
                rate_hz=main_rate_hz(signals) if name in station else signals[0].rate_hz,
                samples=sum(len(trace.samples) for trace in signals),
                duration_s=max(trace.end for trace in signals) - start if name in station else 0.0,
                start=dated(start),
                segments=len(signals),
                chosen=name in chosen,
                why=_why(name, station, chosen, pattern),
            )
        )
    return reports


def _why(name: str, station: Channels, chosen: set[str], pattern: str | None) -> str:
    if name not in station:
        return "holds log text or no samples"
    ranked = select_vertical(station, pattern)
    winner = next((other for other in ranked if other in chosen), name)
    if name not in ranked:
        if pattern:
            return f"does not match {pattern}"
        is_used = winner != name and name in select_horizontals(station, winner)
        return "a horizontal of that sensor" if is_used else "not a vertical"
    if ranked.index(name) < ranked.index(winner):
        return "dead or damaged"
    if name != winner:
        why = channels.why_worse(_rank(station, name), _rank(station, winner))
        return f"{channels.code_of(winner)} is preferred: {why}"
    if pattern:
        return f"matches {pattern}"
    if channels.named_vertical(name):
        return "the station's best vertical" if len(ranked) > 1 else "the station's only vertical"
    if station[name][0].inclination_deg is None:
        return "the only channel; it has no name or orientation"
    return "vertical by its inclination (SAC's cmpinc)"
