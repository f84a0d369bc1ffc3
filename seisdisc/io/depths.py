"""The unit of a table's depths, where its column's name does not give one."""

import logging
from collections.abc import Sequence
from statistics import median

from seisdisc.core.labels import EXPLOSION

HIGHEST_KM, DEEPEST_KM = -10.0, 800.0
CRUST_KM = 40.0
"""A greater depth with no unit may be a shallow event's, in metres."""


def depths_km(
    depths: Sequence[float | None], labels: Sequence[str], column: str, table: str
) -> list[float | None]:
    """Return the depths in kilometres, or ``None`` for an impossible one, and say whatever was assumed.

    They are in metres if, in kilometres, a tenth of them would be impossible, or most blasts too deep.

    >>> depths_km([9150.0, 150.0], ["", ""], "depth_m", "a.csv")
    [9.15, 0.15]
    """
    warn = logging.getLogger("seisdisc").warning
    known = [depth for depth in depths if depth]
    in_metres = column.endswith("_m")
    if known and not column.endswith(("_m", "_km")):
        blasts = [depth for depth, label in zip(depths, labels, strict=True) if depth and label == EXPLOSION]
        impossible = sum(not HIGHEST_KM <= depth <= DEEPEST_KM for depth in known)
        in_metres = impossible >= len(known) / 10 or (bool(blasts) and median(blasts) > CRUST_KM)
        if in_metres or median(known) > CRUST_KM:
            message = (
                "%s: depths such as %g are taken to be in %s; name the column depth_m or depth_km to be sure"
            )
            warn(message, table, max(known, key=abs), "metres" if in_metres else "kilometres")
    scaled = [depth and depth / 1000 for depth in depths] if in_metres else list(depths)
    if wrong := {depth for depth in scaled if depth and not HIGHEST_KM <= depth <= DEEPEST_KM}:
        warn("%s: a depth of %g km is impossible. Such cells are not used.", table, max(wrong))
    return [None if depth in wrong else depth for depth in scaled]
