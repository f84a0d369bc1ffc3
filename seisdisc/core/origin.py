"""When and where an event happened."""

from typing import NamedTuple


class Origin(NamedTuple):
    """An event's time, place and size, as far as they are known. ``time`` is POSIX seconds."""

    time: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    depth_km: float | None = None
    magnitude: float | None = None

    @property
    def place(self) -> tuple[float, float] | None:
        return None if self.latitude is None or self.longitude is None else (self.latitude, self.longitude)

    def completed(self, other: "Origin") -> "Origin":
        """Return this origin, with the other's values for those that it lacks.

        >>> Origin(10.0, depth_km=3).completed(Origin(12.0, magnitude=1.5))
        Origin(time=10.0, latitude=None, longitude=None, depth_km=3, magnitude=1.5)
        """
        return Origin(*(b if a is None else a for a, b in zip(self, other, strict=True)))


NO_ORIGIN = Origin()
