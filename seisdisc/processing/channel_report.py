"""Why each channel of a file was or was not chosen, for ``inspect``."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from seisdisc.core import channels
from seisdisc.core.record import Trace, dated
from seisdisc.processing.merge import main_rate_hz
from seisdisc.processing.select_vertical import (
    Channels,
    by_channel,
    rank_of,
    select_horizontals,
    select_vertical,
)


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
        why = channels.why_worse(rank_of(station, name), rank_of(station, winner))
        return f"{channels.code_of(winner)} is preferred: {why}"
    if pattern:
        return f"matches {pattern}"
    if channels.named_vertical(name):
        return "the station's best vertical" if len(ranked) > 1 else "the station's only vertical"
    if station[name][0].inclination_deg is None:
        return "the only channel; it has no name or orientation"
    return "vertical by its inclination (SAC's cmpinc)"
