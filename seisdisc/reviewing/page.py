"""The review page: what its script needs, and the page as one file."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seisdisc.classification import Classification
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, QUAKEML_TYPES, parse_label
from seisdisc.core.results import Verdict
from seisdisc.io.outputs import StrPath
from seisdisc.pipeline.options import Options
from seisdisc.recipes.discriminants import DESCRIPTIONS
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.reports.numbers import usual_ranges
from seisdisc.reports.page import write_page
from seisdisc.reports.waveforms import COLOURS
from seisdisc.reviewing.drawings import draw_events
from seisdisc.reviewing.entries import Entry, entries_of

if TYPE_CHECKING:
    from seisdisc.history.past import History

TYPES = {"e": EARTHQUAKE, "b": "quarry blast", "x": EXPLOSION, "o": "other event", "d": "not existing"}
"""The types that have a key."""
MOST_MAP_POINTS = 20_000


def write_report(path: StrPath, result: Classification, options: Options) -> None:
    """Write the page as one file, which is read-only and holds every drawing."""
    entries = entries_of(result)
    drawings = draw_events(entries, result, options)
    write_page(path, "review.html", page=page_values(entries, result), drawings=drawings)


def page_values(entries: Sequence[Entry], result: Classification, table: str = "") -> dict[str, Any]:
    """Return what the page's script needs. ``table`` names the file of decisions, if it can make any."""
    calibration = result.model.calibration
    odds = calibration.confidence / (1 - calibration.confidence)
    return {
        "events": [entry.summary(calibration) for entry in entries],
        "unlisted": len(result.events) - len(entries),
        "table": table,
        "types": TYPES,
        "all_types": {kind: label for kind in QUAKEML_TYPES if (label := parse_label(kind))},
        "colours": COLOURS,
        "model": result.model.name,
        "zones": {
            EARTHQUAKE: (0, 1 / (1 + odds * calibration.cost)),
            EXPLOSION: (odds / (odds + calibration.cost), 1),
        },
        "descriptions": DESCRIPTIONS,
        "ranges": {"local": usual_ranges(0), "regional": usual_ranges(REGIONAL_KM[0])},
        "sites": [(site.latitude, site.longitude, site.name) for site in result.sites],
        "history": _map_points(result.history, (e.verdict for e in entries)) if result.history else [],
    }


def _map_points(history: "History", verdicts: Iterable[Verdict]) -> list[tuple[float, float, str]]:
    """Return the past events within about a degree of a listed one, thinned evenly if they are too many."""

    def cell(latitude: Any, longitude: Any) -> Any:
        return np.floor(latitude) * 360 + np.floor(longitude) % 360

    places = np.array([(verdict.latitude, verdict.longitude) for verdict in verdicts], float).reshape(-1, 2)
    around = [cell(*np.add(places, (north, east)).T) for north in (-1, 0, 1) for east in (-1, 0, 1)]
    near = np.flatnonzero(np.isin(cell(history.latitude, history.longitude), around))
    near = near[:: len(near) // MOST_MAP_POINTS + 1]
    labels = np.where(history.is_explosion[near], EXPLOSION, EARTHQUAKE)
    columns = history.latitude[near].round(3), history.longitude[near].round(3), labels
    return list(zip(*(column.tolist() for column in columns), strict=True))
