"""Which pick stands for a station: an analyst's, else its row's, else its event's."""

import os

from seisdisc.core.catalog import pick_at
from seisdisc.core.channels import station_of
from seisdisc.core.event import Event, GivenRecord, Grouping
from seisdisc.core.row import OnsetSource, Row
from seisdisc.core.same_event import LONGEST_TRAVEL_S
from seisdisc.io.cells import YES


def with_event_picks(given: GivenRecord, event: Event, first_sample: float) -> GivenRecord:
    """Add what the event knows of the record's station. Onsets count from the time ``first_sample``."""
    if given.s_time and given.s_onset_s is None:
        p_time = given.onset_time if given.onset_s is None else first_sample + given.onset_s
        if 0 < given.s_time - (p_time or event.origin.time or first_sample) < LONGEST_TRAVEL_S:
            given = given._replace(s_onset_s=round(given.s_time - first_sample, 4))
    if event.picks and (pick := pick_at(event.picks, station_of(given.channel))):
        is_scanned = event.grouping == Grouping.SCAN
        if not given.is_onset_given:
            source = OnsetSource.MANUAL if pick.manual else OnsetSource.TABLE
            given = given.without_onset()._replace(
                onset_time=pick.time,
                onset_source=OnsetSource.AUTO if is_scanned else source,
                onset_uncertainty_s=pick.uncertainty_s,
                is_onset_given=not is_scanned,
                is_catalog_pick=pick.manual,
            )
        # An S that no location bears out may be Pg, and is looked for again.
        if pick.s_time and given.s_onset_s is None and (event.origin.place or not is_scanned):
            given = given._replace(s_onset_s=round(pick.s_time - first_sample, 4))
    for reviewed in event.reviewed:
        if _is_same_station(reviewed, given):
            given = _with_review(given, reviewed, first_sample)
    return given


def is_restored(row: Row | GivenRecord) -> bool:
    """Whether the analyst of a review has taken back an input table's rejection of the station."""
    return row.extra.get("restored", "").casefold() in YES


def _is_same_station(reviewed: GivenRecord, given: GivenRecord) -> bool:
    if station := station_of(reviewed.channel):
        return station == station_of(given.channel)
    return os.path.basename(reviewed.path) in map(os.path.basename, given.paths)


def _with_review(given: GivenRecord, reviewed: GivenRecord, first_sample: float) -> GivenRecord:
    """Add an analyst's picks, by their UTC time if they have one: the file may have been cut again."""
    if reviewed.onset_time is not None:
        onset_s = reviewed.onset_time - first_sample
        reviewed = reviewed.shifted(onset_s - (reviewed.onset_s or 0.0))._replace(onset_s=onset_s)
    if reviewed.onset_source == OnsetSource.MANUAL:
        given = given.without_onset()._replace(
            onset_s=reviewed.onset_s,
            onset_source=OnsetSource.MANUAL,
            onset_uncertainty_s=reviewed.onset_uncertainty_s,
            is_onset_given=True,
        )
        if (given.s_onset_s or 0.0) <= (reviewed.onset_s or 0.0):  # P has been moved past the given S.
            given = given._replace(s_onset_s=None)
    return given._replace(
        s_onset_s=given.s_onset_s if reviewed.s_onset_s is None else reviewed.s_onset_s,
        quality=given.quality if reviewed.quality is None else reviewed.quality,
        rejected=reviewed.rejected or (given.rejected and not is_restored(reviewed)),
        is_from_review=True,
    )
