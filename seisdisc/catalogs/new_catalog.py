"""Writing the events of a run that had no catalogue as a new one, in QuakeML."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lxml import etree

from seisdisc.catalogs.annotation import annotate
from seisdisc.catalogs.quakeml import (
    Element,
    add,
    add_event,
    add_texts,
    children,
    events_of,
    local_id,
    new_catalog,
)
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
    event, is_scanned = result.event, result.event.grouping == Grouping.SCAN
    element = add_event(parameters, event.id, event.id, event.origin, "automatic" if is_scanned else "")
    located = children(element, "origin") if is_scanned else []
    for origin in located:
        error_m = str(round(1000 * (event.error_km or 0)))
        add_texts(origin, {"originUncertainty/horizontalUncertainty": error_m})
    onsets = ((station, *onset) for station in result.stations for onset in _onsets(station))
    for number, (station, phase, time, mode) in enumerate(onsets, 1):
        pick_id = f"{local_id('pick', event.id)}/{number}"
        _add_pick(add(element, "pick", publicID=pick_id), station, phase, time, mode)
        if located and (distance_km := station.given.distance_km) is not None:
            arrival = {"pickID": pick_id, "phase": phase, "distance": f"{distance_km / KM_PER_DEGREE:.5f}"}
            add_texts(add(located[0], "arrival", publicID=f"{pick_id}/arrival"), arrival)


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
    add_texts(element, {"phaseHint": phase, "evaluationMode": mode})
