"""Writing the events of a run that had no catalogue as a new one, in QuakeML."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lxml import etree

from seisdisc.catalogs.annotation import annotate
from seisdisc.catalogs.quakeml import Element, add, add_origin, events_of, local_id, new_catalog
from seisdisc.catalogs.reading import Catalog
from seisdisc.core.catalog import pick_at
from seisdisc.core.event import Grouping
from seisdisc.core.record import KM_PER_DEGREE
from seisdisc.core.results import EventResult, StationResult, Verdict
from seisdisc.core.row import OnsetSource
from seisdisc.io.cells import format_time
from seisdisc.io.outputs import StrPath

MODES = {OnsetSource.AUTO: "automatic", OnsetSource.MANUAL: "manual"}
NOT_PICKED = OnsetSource.FIXED, OnsetSource.PREDICTED


def write_new_catalog(
    output: StrPath, judged: Sequence[tuple[EventResult, Verdict]], settings: Mapping[str, str]
) -> None:
    """Write each event with its picks, its verdict and, if it has a place, its origin."""
    parameters = new_catalog()
    judged = sorted(judged, key=lambda pair: (pair[1].time or 0.0, pair[1].event))
    for result, _ in judged:
        _add_event(parameters, result)
    etree.indent(parameters.getparent())
    known = events_of(parameters)
    pairs = [
        (replace(result.event, catalog=each), verdict)
        for (result, verdict), each in zip(judged, known, strict=True)
    ]
    annotate(Catalog(known, [], lambda: parameters), pairs, output, settings)


def _add_event(parameters: Element, result: EventResult) -> None:
    event, origin = result.event, result.event.origin
    element = add(parameters, "event", publicID=local_id("event", event.id))
    add(add(element, "description"), "text", event.id)
    arrivals: list[tuple[str, str, float | None]] = []
    for station in result.stations:
        for phase, time, mode in _onsets(station):
            pick_id = f"{local_id('pick', event.id)}/{len(arrivals) + 1}"
            _add_pick(add(element, "pick", publicID=pick_id), station, phase, time, mode)
            arrivals.append((pick_id, phase, station.given.distance_km))
    if origin.time is None or not origin.place:
        return
    located = add_origin(element, event.id, origin)
    add(element, "preferredOriginID", located.get("publicID"))
    if event.grouping != Grouping.SCAN:
        return
    add(add(located, "originUncertainty"), "horizontalUncertainty", str(round(1000 * (event.error_km or 0))))
    add(located, "evaluationMode", "automatic")
    for pick_id, phase, distance_km in arrivals:
        if distance_km is not None:
            arrival = add(located, "arrival", publicID=f"{pick_id}/arrival")
            add(arrival, "pickID", pick_id)
            add(arrival, "phase", phase)
            add(arrival, "distance", f"{distance_km / KM_PER_DEGREE:.5f}")


def _onsets(station: StationResult) -> list[tuple[str, float, str]]:
    """Return the phase and time of a station's picks, and who made each if that is known."""
    pick, given = station.pick, station.given
    time, source = (station.onset_time, pick.source) if pick else (given.onset_time, given.onset_source)
    if time is None or source in NOT_PICKED or station.is_spare:
        return []
    onsets = [("P", time, MODES.get(source, ""))]
    if pick and pick.s_onset_s is not None:
        is_ours = given.s_onset_s is None or source == OnsetSource.AUTO
        onsets.append(("S", time + pick.s_onset_s - pick.onset_s, "automatic" if is_ours else ""))
    elif (scanned := pick_at(station.event.picks, station.station)) and scanned.s_time:
        onsets.append(("S", scanned.s_time, "automatic"))
    return onsets


def _add_pick(element: Element, station: StationResult, phase: str, time: float, mode: str) -> None:
    add(when := add(element, "time"), "value", format_time(time))
    if phase == "P" and station.pick and station.pick.uncertainty_s:
        add(when, "uncertainty", f"{station.pick.uncertainty_s:.3f}")
    codes = [code[:8] for code in [*station.given.channel.split("."), "", "", ""][:4]]
    names = "networkCode", "stationCode", "locationCode", "channelCode"
    add(element, "waveformID", **dict(zip(names, codes, strict=True)))
    add(element, "phaseHint", phase)
    if mode:
        add(element, "evaluationMode", mode)
