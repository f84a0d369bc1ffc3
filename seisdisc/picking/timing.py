"""Timing a detected P to the sample, with the fine network."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from seisdisc.core.event import Pick
from seisdisc.core.grouping import in_stacks
from seisdisc.core.reasons import Flag
from seisdisc.core.row import OnsetSource
from seisdisc.picking.detection import Detection
from seisdisc.picking.filterbank import AFTER, BEFORE, FINE, as_levels, energy_over_noise, frame_length
from seisdisc.picking.network import FINE_STEPS, scores

REFINED_AT_ONCE = 96
FINE_TIMES = np.linspace(-BEFORE, AFTER, FINE_STEPS + 1)[1:]  # in frames from the detection
FRAMES_TO_STEPS = np.array(
    [np.interp(FINE_TIMES, np.arange(-BEFORE, AFTER) + 0.5, row) for row in np.eye(BEFORE + AFTER)],
    np.float32,
)
QUANTILES = np.array([0.16, 0.5, 0.84])


def refine(detections: Sequence[Detection | None]) -> list[Pick | None]:
    """Time each detection to the sample."""
    present = [each for each in detections if each]
    picks = iter(in_stacks(present, lambda each: len(each.samples), lambda _: REFINED_AT_ONCE, _refine))
    return [next(picks) if each else None for each in detections]


def _refine(detections: Sequence[Detection], _length: int) -> Iterator[Pick]:
    """Yield the medians of the two networks' joint probability, for detections of one rate."""
    energy = energy_over_noise(np.array([each.samples for each in detections]), BEFORE + AFTER, FINE)
    fine = scores("fine", as_levels(energy))
    # The coarse network has seen the whole event, and knows better which of two rises is P.
    # It has also seen what the fine one has, so it gets half the weight.
    coarse = np.array([each.probabilities for each in detections])[:, None] @ FRAMES_TO_STEPS
    weights = np.exp(fine - fine.max(axis=1, keepdims=True)) * np.sqrt(coarse[:, 0] + 1e-9)
    sums = weights.cumsum(axis=1, dtype=float)
    for detection, shares in zip(detections, sums / sums[:, -1:], strict=True):
        early, middle, late = np.interp(QUANTILES, shares, FINE_TIMES).tolist()
        rate_hz = detection.window.record.rate_hz
        frame_s = frame_length(rate_hz) / rate_hz
        # A weak detection may be no P at all, so its uncertainty grows as its probability falls.
        spread_s = frame_s * (late - early) / 2 / detection.probability
        flags = (Flag.STARTS_AFTER_P,) if detection.phase == "S" else ()
        uncertainty_s = math.hypot(spread_s, 1 / rate_hz)
        yield Pick((detection.frame + middle) * frame_s, OnsetSource.AUTO, uncertainty_s, None, flags)
