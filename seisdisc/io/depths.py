"""The unit of a table's depths, where its column's name does not give one."""

from collections.abc import Iterable, Sequence

import numpy as np

from seisdisc.core.labels import EXPLOSION
from seisdisc.core.warn import warn

HIGHEST_KM, DEEPEST_KM = -10.0, 800.0
CRUST_KM = 40.0
"""A greater depth with no unit may be a shallow event's, in metres."""


def depths_km(
    depths: Sequence[float | None], labels: Iterable[str], column: str, table: str
) -> list[float | None]:
    """Return the depths in kilometres, or ``None`` for an impossible one, and say whatever was assumed.

    They are in metres if, in kilometres, a tenth of them would be impossible, or most blasts too deep.

    >>> depths_km([9150.0, 150.0], ["", ""], "depth_m", "a.csv")
    [9.15, 0.15]
    """
    known = [depth for depth in depths if depth]
    in_metres = column.endswith("_m")
    if known and not column.endswith(("_m", "_km")):
        blasts = [depth for depth, label in zip(depths, labels, strict=True) if depth and label == EXPLOSION]
        impossible = sum(not HIGHEST_KM <= depth <= DEEPEST_KM for depth in known)
        in_metres = impossible >= len(known) / 10 or bool(blasts and np.median(blasts) > CRUST_KM)
        if in_metres or np.median(known) > CRUST_KM:
            taken = f"{max(known, key=abs):g} are taken to be in {'metres' if in_metres else 'kilometres'}"
            warn(f"{table}: depths such as {taken}; name the column depth_m or depth_km to be sure")
    scaled = [depth and depth / 1000 for depth in depths] if in_metres else list(depths)
    if wrong := {depth for depth in scaled if depth and not HIGHEST_KM <= depth <= DEEPEST_KM}:
        warn(f"{table}: a depth of {max(wrong):g} km is impossible. Such cells are not used.")
    return [None if depth in wrong else depth for depth in scaled]
