"""The S onset that belongs to a P. It needs horizontals, which S shakes more than P and its coda do."""

from collections.abc import Sequence

from seisdisc.core.record import Record
from seisdisc.picking.detection import CREDIBLE, detect_between
from seisdisc.picking.envelope import envelopes

LATEST_S = 60.0  # after P, at an unknown distance
TURN = 0.08  # decades of amplitude by which S raises the horizontals more than the vertical, and Pg does not


def find_s_onsets(p_waves: Sequence[tuple[Record, float, float | None, float]]) -> list[float | None]:
    """Return the likeliest S before the horizontals' largest shaking, if it is clear.

    Each P is a record, its onset, its distance if that is known, and the time from it to the next event.
    """
    found = detect_between([_stretch(*each) for each in p_waves], "S")
    onsets_s = []
    for (_, onset_s, *_), detections in zip(p_waves, found, strict=True):
        clear = [
            (each.probability, round(each.time_s, 3))
            for each in detections
            if each.probability >= CREDIBLE and not each.may_be_other_phase and each.time_s > onset_s
            if each.turn(each.time_s - onset_s) >= TURN
        ]
        onsets_s.append(max(clear)[1] if clear else None)
    return onsets_s


def _stretch(
    record: Record, onset_s: float, distance_km: float | None, next_s: float
) -> tuple[Record, float, float]:
    latest_s = min(LATEST_S if distance_km is None else 15 + distance_km / 6, next_s)
    peaks = [
        (part.amplitudes.max(), each.offset_s + part.start_s + part.block_s * (part.amplitudes.argmax() + 1))
        for each in record.horizontals
        for part in envelopes(
            each, max(onset_s - each.offset_s, 0), max(onset_s + latest_s - each.offset_s, 0)
        )
        if len(part.amplitudes)
    ]
    peak_s = float(max(peaks)[1]) - onset_s if peaks else 0.0
    soonest_s = max(0.2, (peak_s - 2) / 4, (distance_km or 0) / 14)
    return record, onset_s + soonest_s, onset_s + min(peak_s + 1, latest_s)
