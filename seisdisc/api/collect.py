"""``seisdisc.collect``."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import obspy

from seisdisc.association.look_up import AFTER_S, BEFORE_S
from seisdisc.catalogs.cutting import Candidate, Collector, SdsArchive
from seisdisc.catalogs.fdsn import DataCentre, ServiceError
from seisdisc.catalogs.folder import Folder
from seisdisc.catalogs.plan import Request, Selection, plan_event
from seisdisc.catalogs.reading import CatalogInput, read_catalog
from seisdisc.core.catalog import CatalogEvent
from seisdisc.core.errors import UsageError
from seisdisc.core.reasons import Reason
from seisdisc.core.row import Row, Status
from seisdisc.io.documents import file_of
from seisdisc.io.inventory import ChannelEpoch, Inventory, read_epochs
from seisdisc.io.outputs import StrPath, check_outputs
from seisdisc.pipeline.options import Progress


@dataclass(frozen=True)
class Collection:
    """``records`` are the manifest's rows for this catalogue, and ``missing`` what could not be had.

    ``new`` counts the records that this run wrote, and ``partial`` those with a gap or an early end.
    ``broken`` describes those of them that lack part of what the model reads, and ``short`` the others.
    ``faults`` names what could not be read of the catalogue.
    """

    manifest: Path
    records: list[Row] = field(repr=False)
    missing: list[Row] = field(repr=False)
    new: int
    partial: int
    faults: list[str]
    broken: list[str] = field(repr=False)
    short: list[str] = field(repr=False)


def collect(
    catalog: CatalogInput,
    output: StrPath,
    *,
    sds: StrPath | None = None,
    fdsn: str | None = None,
    inventory: StrPath | obspy.Inventory | None = None,
    distance: float | None = None,
    nearest: int | None = None,
    stations: str | Iterable[str] = (),
    channel: str | None = None,
    before: float = BEFORE_S,
    after: float = AFTER_S,
    trust_types: bool = False,
    progress: Progress | None = None,
) -> Collection:
    """Cut each event's records from an SDS archive or a data centre into the folder ``output``.

    Records run from ``before`` to ``after`` seconds round the catalogue's P picks and, with an
    ``inventory``, round the P predicted at other stations within ``distance`` km. ``stations`` holds
    ``NET.STA`` patterns. What the folder has already is not asked for again.

    This example puts ObsPy's sample record into an SDS archive, and cuts one event from it:

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as top:
    ...     (days := Path(top, "2009/BW/RJOB/EHZ.D")).mkdir(parents=True)
    ...     obspy.read()[0].write(days / "BW.RJOB..EHZ.D.2009.236", "MSEED")
    ...     catalog = Path(top, "events.csv")
    ...     _ = catalog.write_text("id,time,latitude,longitude\\nev1,2009-08-24T00:20:06Z,47.7,12.8")
    ...     result = collect(catalog, Path(top, "cut"), sds=top, inventory=obspy.read_inventory())
    >>> [(row.event, row.channel) for row in result.records]
    [('ev1', 'BW.RJOB..EHZ')]
    """
    if (sds is None) == (fdsn is None):
        raise UsageError("name one source of waveforms: an SDS archive (--sds) or a data centre (--fdsn)")
    if not os.fspath(output):
        raise UsageError("name a folder to collect into")
    patterns = ",".join([stations] if isinstance(stations, str) else stations).upper().replace(",", " ")
    channel = channel and channel.upper()
    selection = Selection(distance, nearest, tuple(patterns.split()), channel, before, after)
    archive = SdsArchive(sds) if sds is not None else DataCentre(fdsn or "")
    folder = Folder(output, trust_types)
    check_outputs([folder.manifest, folder.not_collected], [file_of(catalog), file_of(inventory)])
    read = read_catalog(catalog)
    events = sorted(folder.named(read.events), key=lambda event: event.origin.time or 0)

    faults = list(read.faults)
    known = Inventory(_channels(inventory, archive, events, selection, faults), channel)
    everywhere = inventory is not None or distance is not None
    plans = [plan_event(event, known, selection, everywhere) for event in events]
    requests = [request for plan in plans for request in plan]
    total = sum(len(plan[:nearest]) for plan in plans)
    collector = Collector(archive.fetch, folder, selection)
    held = collector.held
    try:
        for done in collector.collect(plans):
            if progress:
                progress("Collecting", min(done, total), total)
    except ServiceError as fault:
        kept = f"{len(held)} of {total} records are in {output}"
        raise ServiceError(f"{fault}\n{kept}; the same command goes on from there", fault.status) from None
    finally:
        records = folder.update(events, (collector.row_for(r) for r in requests if r.key in held))
    missing = _missing(events, requests, collector, has_stations=bool(known.epochs))
    folder.list_missing(missing)
    partial = [(event, found) for (event, _), found in sorted(held.items()) if not found.is_whole]
    broken = [_coverage(event, found) for event, found in partial if found.is_broken]
    short = [_coverage(event, found) for event, found in partial if not found.is_broken]
    new = len(collector.written)
    return Collection(folder.manifest, records, missing, new, len(partial), faults, broken, short)


def _coverage(event: str, found: Candidate) -> str:
    parts = (f"{low:.1f} to {high:.1f} s" for low, high in found.covered[:3] if low < high)
    return f"{event} {found.channel} covers {' and '.join(parts)} from P"


def _channels(
    inventory: StrPath | obspy.Inventory | None,
    archive: SdsArchive | DataCentre,
    events: Sequence[CatalogEvent],
    selection: Selection,
    faults: list[str],
) -> list[ChannelEpoch]:
    """Return the user's inventory or, for events whose picks do not tell enough, the data centre's."""
    if inventory is not None:
        return read_epochs(inventory)
    if isinstance(archive, SdsArchive):
        return []

    def needs_stations(event: CatalogEvent) -> bool:
        networks = [pick.network or selection.network_of(pick.station) for pick in event.picks]
        is_numbered = any(pick.channel[-1:].isdigit() for pick in event.picks)  # Its dip is needed.
        return bool(selection.distance_km) or not networks or not all(networks) or is_numbered

    try:
        return list(archive.channels(list(filter(needs_stations, events)), selection))
    except ServiceError as fault:
        if fault.status != 404:
            raise
        faults.append(str(fault))
        return []


def _missing(
    events: Sequence[CatalogEvent], requests: Sequence[Request], collector: Collector, has_stations: bool
) -> list[Row]:
    rows = [
        Row("", station, event, status=Status.SKIPPED, reason=reason.reason)
        for (event, station), reason in sorted(collector.missing.items(), key=lambda item: item[0])
    ]
    planned = {request.event.name for request in requests}
    for event in events:
        if event.name not in planned:
            if event.picks or (has_stations and event.origin.latitude is not None):
                why = "no station is within the distance and the --station patterns at that time"
            elif event.origin.time is None or event.origin.latitude is None:
                why = "the event has neither a P pick nor a time and place"
            else:
                why = "the event has no P pick; give the stations with --inventory"
            rows.append(
                Row("", event=event.name, status=Status.SKIPPED, reason=Reason.NO_STATION.because(why))
            )
    return rows
