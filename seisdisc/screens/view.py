"""How the current record is looked at: the filter, the stretch in the overview, and the zoom."""

import numpy as np

from seisdisc.core.record import Record
from seisdisc.picking.aic import aic_split
from seisdisc.picking.detection import CREDIBLE, detect_between
from seisdisc.picking.envelope import envelopes
from seisdisc.reports.waveforms import LONGEST_SHOWN_S, clearest_filter, filters_for, thinned

ZOOM_S = 6.0
NARROWEST_SAMPLES = 30
ONSET_AT = 0.45
ZOOM_STEP = 1.6
CLEAR_RISE = 12.0
TRIGGER, MOST_CANDIDATES = 2.5, 100
SEARCHING_FILTER = 1  # With no onset. Under the gentlest filter, the loudest moment is often the microseism.

Series = tuple[np.ndarray, np.ndarray]  # Times in seconds from the vertical's first sample, and values.


class View:
    """Each record opens under its clearest filter, until the analyst chooses one, and at the last zoom."""

    record: Record
    envelope: Series | None

    def __init__(self) -> None:
        self.left_s, self.width_s, self.gain = 0.0, ZOOM_S, 1.0
        self._filter, self._chosen, self._first = 0, False, 0
        self.shows_horizontals = True
        self._traces: list[Series] = []

    def show(self, record: Record, onset_s: float | None) -> None:
        if record is not getattr(self, "record", None):
            self.is_long = record.duration_s > LONGEST_SHOWN_S
            self.envelope, self.candidates_s = _outline(record) if self.is_long else (None, [])
        self.record, self.gain, self._traces, self._first = record, 1.0, [], 0
        self._filters = filters_for(record.rate_hz)
        self._filter = self._filter if self._chosen else SEARCHING_FILTER
        self.width_s = self._fitting(self.width_s, max(record.duration_s, ZOOM_S))
        if onset_s is None:
            time_s, samples = self.traces[0]
            onset_s = time_s[np.nan_to_num(np.abs(samples)).argmax()]
        elif not self._chosen:
            self._filter = clearest_filter(record, onset_s)
        self.look_at(onset_s)

    def look_at(self, time_s: float, share: float = ONSET_AT) -> None:
        """Put this time at ``share`` of the zoom's width."""
        record = self.record
        time_s = min(max(time_s, 0.0), record.duration_s)
        self.left_s = time_s - share * self.width_s
        longest, at = round(LONGEST_SHOWN_S * record.rate_hz), round(time_s * record.rate_hz)
        if not self._first + 0.1 * longest <= at <= self._first + 0.85 * longest:
            first = min(max(at - longest // 4, 0), max(record.length - longest, 0))
            if first != self._first:
                self._first, self._traces = first, []

    def follow(self, time_s: float) -> bool:
        """Bring a time into the zoom, and return whether it was out of view."""
        if out_of_view := not 0.01 < (time_s - self.left_s) / self.width_s < 0.99:
            self.look_at(time_s)
        return out_of_view

    def next_candidate(self, by: int) -> str:
        here_s = self.left_s + ONSET_AT * self.width_s
        ahead = [time_s for time_s in self.candidates_s[::by] if by * (time_s - here_s) > 1]
        if ahead:
            self.look_at(ahead[0])
        return "Click on the onset to pick it." if ahead else "No more candidates are marked that way."

    def zoom(self, steps: float, about_s: float | None) -> None:
        share = 0.5 if about_s is None else (about_s - self.left_s) / self.width_s
        about_s = self.left_s + share * self.width_s
        longest_s = min(max(self.record.duration_s, ZOOM_S), LONGEST_SHOWN_S / 2)
        self.width_s = self._fitting(self.width_s / ZOOM_STEP**steps, longest_s)
        self.look_at(about_s, share if 0 <= share <= 1 else ONSET_AT)

    def reset(self, onset_s: float | None) -> None:
        self.width_s, self._chosen = ZOOM_S, False
        self.show(self.record, onset_s)

    def pan(self, by_s: float) -> None:
        """Move the zoom. Gaps are stepped over, since between triggered records they last for days."""
        target = (self.left_s + ONSET_AT * self.width_s + by_s) * self.record.rate_hz
        spans = [(s.first, s.first + len(s.samples)) for s in self.record.segments]
        if by_s > 0:
            target = next((max(first, target) for first, stop in spans if stop >= target), target)
        else:
            target = next((min(stop, target) for first, stop in reversed(spans) if first <= target), target)
        self.look_at(target / self.record.rate_hz)

    def onset_near(self, time_s: float, reach_s: float) -> float:
        """Return the sharpest rise within reach by Akaike's criterion, or ``time_s`` if none is clear."""
        times_s, samples = self.traces[0]
        first, low, high, stop = np.searchsorted(times_s, time_s + reach_s * np.array([-3, -1, 1, 1.5]))
        power = samples[first:stop] ** 2
        earliest, latest = max(low - first, 8), min(high - first, len(power) - 4)
        if earliest >= latest or not power.sum() > 0:
            return time_s
        split = aic_split(power, earliest, latest)
        is_clear = power[split:].mean() > CLEAR_RISE * power[:split].mean()
        return float(times_s[first + split]) if is_clear else time_s

    def amplify(self, steps: int) -> None:
        self.gain = min(max(self.gain * 2.0**steps, 2.0**-10), 2.0**12)

    def next_filter(self, by: int) -> str:
        self._filter = (self._filter + by) % len(self._filters)
        self._traces, self._chosen = [], True
        return "This filter stays until o is pressed. It changes only what you see."

    @property
    def filter_name(self) -> str:
        return self._filters[self._filter].name + ("" if self._chosen else " (auto)")

    @property
    def traces(self) -> list[Series]:
        """The filtered vertical and horizontals: of a long record, only the ten minutes round the zoom."""
        if not self._traces:
            first_s = self._first / self.record.rate_hz
            length_s = min(LONGEST_SHOWN_S, self.record.duration_s - first_s)
            for component in (self.record, *self.record.horizontals):
                first = round((first_s - component.offset_s) * component.rate_hz)
                stop = first + max(round(length_s * component.rate_hz), 2)
                samples = self._filters[self._filter](component.between(first, stop), component.rate_hz)
                self._traces.append(
                    (np.arange(first, stop) / component.rate_hz + component.offset_s, samples)
                )
        return self._traces[: None if self.shows_horizontals else 1]

    def _fitting(self, width_s: float, longest_s: float) -> float:
        return max(min(width_s, longest_s), NARROWEST_SAMPLES / self.record.rate_hz)


def _outline(record: Record) -> tuple[Series, list[float]]:
    """Return a whole record's amplitude, and the times of the largest rises in which the picker finds a P."""
    parts = envelopes(record)
    series = [
        thinned(e.start_s + e.block_s * np.arange(len(e.amplitudes)), e.amplitudes, 1500) for e in parts
    ]
    time_s, amplitudes = np.hstack([np.pad(xy, ((0, 0), (0, 1)), constant_values=np.nan) for xy in series])
    rises = sorted(rise for part in parts for rise in part.triggers(TRIGGER))[-MOST_CANDIDATES:]
    found = detect_between([(record, at_s - 6, at_s + 1.5) for _, _, at_s in rises])
    credible = {each.time_s for at_rise in found for each in at_rise if each.probability >= CREDIBLE}
    return (time_s, amplitudes), sorted(credible)
