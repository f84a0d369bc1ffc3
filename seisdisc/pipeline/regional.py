"""Stations at regional distances: choosing them, cutting their longer windows, and their right to vote."""

from contextlib import suppress

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.reasons import NO_REASON, Explanation, Flag, Reason
from seisdisc.core.record import Record
from seisdisc.processing.clip import Window, clip_window, repeats
from seisdisc.recipes.phases import REGIONAL_KM, regional_windows_s
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.regional import REGIONAL_RECIPE

NO_S = Reason.NO_S.because(
    "no S wave stands clear of the noise and the coda of P; the path may block it, whatever the source"
)


def clip_regional(record: Record, onset_s: float, distance_km: float, recipe: Recipe) -> Window | Unusable:
    """Return the regional window, with a row of samples for the vertical and for each of two horizontals.

    A horizontal that is missing, cannot be used or repeats the vertical is NaN.
    If the vertical cannot be used, return the reason.
    """
    try:
        vertical = _clip_before_gap(record, onset_s, distance_km, recipe)
    except Unusable as fault:
        return fault.with_traceback(None)
    samples = np.full((3, REGIONAL_RECIPE.cut_samples), np.nan, np.float32)
    samples[0] = vertical.samples
    for place, horizontal in enumerate(record.horizontals, 1):
        with suppress(Unusable):
            cut = _clip_before_gap(horizontal, onset_s - horizontal.offset_s, distance_km, recipe).samples
            samples[place] = np.nan if repeats(cut, vertical.samples) else cut
    is_short = record.duration_s - onset_s < _needed_s(distance_km)
    return Window(samples, tuple(flag for flag in vertical.flags if flag != Flag.SHORT or is_short))


def _needed_s(distance_km: float) -> float:
    """Return the seconds from the onset to the end of Lg, or of the window."""
    return min(regional_windows_s(np.array(distance_km))["Lg"][1], REGIONAL_RECIPE.window_s)


def _clip_before_gap(record: Record, onset_s: float, distance_km: float, recipe: Recipe) -> Window:
    """A gap that comes after Lg ends the window early, and costs nothing else."""
    try:
        return clip_window(record, onset_s, recipe)
    except Unusable as fault:
        if fault.reason.code != Reason.GAP:
            raise
    return clip_window(record.until(onset_s + _needed_s(distance_km)), onset_s, recipe)


def regional_objection(distance_km: float, lacks_s: bool) -> Explanation:
    """Return why a station beyond local distances may not vote. It is empty if nothing here forbids it."""
    if distance_km > REGIONAL_KM[1]:
        return Reason.OUT_OF_RANGE.because(
            f"at {distance_km:.0f} km; the model knows 0 to {REGIONAL_KM[1]:.0f} km"
        )
    return NO_S if lacks_s else NO_REASON


def asking_for_distance(reason: Explanation) -> Explanation:
    """Add a request for the distance to a reason that a regional record would get without it."""
    if reason.code not in (Reason.LOW_RATE, Reason.UNFAMILIAR):
        return reason
    request = f"if the event is over {REGIONAL_KM[0]:.0f} km away, give distance_km or origin"
    return reason.code.because(f"{reason.sentence}; {request}")
