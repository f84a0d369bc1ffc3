"""Cutting the window, with the noise before it, out of a record."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from seisdisc.core.errors import Unusable
from seisdisc.core.grouping import in_stacks
from seisdisc.core.reasons import Flag, Reason
from seisdisc.core.record import Record
from seisdisc.processing.despike import remove_spikes
from seisdisc.processing.framing import LEAD_SAMPLES, Framing
from seisdisc.processing.resample import resample

RESAMPLER_MARGIN = 32
CLIPPED_SAMPLES = 6
AT_EXTREME = 0.996  # of the way from the middle of the range to its end
HORIZONTAL_SLACK_S = 5.0
SAME_SIGNS = 0.9
STACK_SAMPLES = 340_000  # that are worked on at once, which bounds the memory

_FLAGS = Flag.SHORT, Flag.CLIPPED, Flag.SPIKES


class Window(NamedTuple):
    """``recipe.cut_samples`` float32 samples with the onset at ``LEAD_SAMPLES``, scaled to a range of 1.

    They are NaN before the record starts and after it ends, and nowhere between. ``scale`` is
    that range in the record's own units.
    """

    samples: np.ndarray
    flags: tuple[Flag, ...]
    scale: float = 1.0


class _Lengths(NamedTuple):
    """Numbers of samples at a record's own rate."""

    lead: int
    delay: int
    needed: int
    """After the onset. A record that holds fewer than ``wanted`` is flagged."""
    wanted: int
    margin: int


class _Run(NamedTuple):
    """A record's unbroken samples round its onset: ``before`` of them precede it."""

    samples: np.ndarray
    before: int
    rate_hz: float


Onset = tuple[Record, float]
"""A record, and a time in seconds from its first sample."""


def clip_window(record: Record, onset_s: float, recipe: Framing) -> Window:
    """Return one record's window, or raise ``Unusable`` with the reason."""
    (window,) = clip_windows([(record, onset_s)], recipe)
    if isinstance(window, Unusable):
        raise window
    return window


def clip_windows(onsets: Sequence[Onset], recipe: Framing) -> list[Window | Unusable]:
    """Return each record's window, or why it has none. Records of one rate are worked on together."""
    runs: list[_Run | Unusable] = []
    for record, onset_s in onsets:
        try:
            runs.append(_run_at(record, onset_s, recipe))
        except Unusable as fault:
            runs.append(fault.with_traceback(None))
    windows = in_stacks(
        [run for run in runs if isinstance(run, _Run)],
        lambda run: run.rate_hz,
        lambda rate_hz: int(STACK_SAMPLES * recipe.rate_hz / rate_hz / recipe.cut_samples),
        lambda alike, rate_hz: _clip_alike(alike, rate_hz, recipe),
    )
    remaining = iter(windows)
    return [next(remaining) if isinstance(run, _Run) else run for run in runs]


def clip_components(onsets: Sequence[Onset], recipe: Framing) -> list[Window | Unusable]:
    """Return windows as components by samples: the vertical, then any horizontals that the recipe reads.

    The horizontals share one scale, so that their summed power does not depend on their orientation.
    One that cannot be used, ends well before the vertical does, or only repeats the vertical, is left out.
    """
    horizontals = [
        (place, horizontal, onset_s - horizontal.offset_s)
        for place, (record, onset_s) in enumerate(onsets)
        for horizontal in record.horizontals[: recipe.components - 1]
    ]
    windows = clip_windows([*onsets, *(entry[1:] for entry in horizontals)], recipe)
    kept: list[list[Window]] = [[] for _ in onsets]
    for (place, horizontal, _), window in zip(horizontals, windows[len(onsets) :], strict=True):
        missing_s = onsets[place][0].duration_s - horizontal.offset_s - horizontal.duration_s
        if isinstance(window, Window) and not (Flag.SHORT in window.flags and missing_s > HORIZONTAL_SLACK_S):
            kept[place].append(window)
    return [
        _joined(vertical, usable) if isinstance(vertical, Window) else vertical
        for vertical, usable in zip(windows, kept, strict=False)
    ]


def _joined(vertical: Window, horizontals: list[Window]) -> Window:
    horizontals = [window for window in horizontals if not repeats(window.samples, vertical.samples)]
    if not horizontals:
        return Window(vertical.samples[None], vertical.flags, vertical.scale)
    largest = max(window.scale for window in horizontals)
    rows = [vertical.samples, *(window.samples * (window.scale / largest) for window in horizontals)]
    had_spikes = Flag.SPIKES not in vertical.flags and any(Flag.SPIKES in h.flags for h in horizontals)
    return Window(np.array(rows), vertical.flags + (Flag.SPIKES,) * had_spikes, vertical.scale)


def repeats(horizontal: np.ndarray, vertical: np.ndarray) -> bool:
    """Whether a window is the vertical again, at any gain, as when one channel is saved under three names.

    Steps are compared by their signs, so that neither the microseism nor a loud, polarised P decides.
    """
    products = (horizontal[1::8] - horizontal[:-1:8]) * (vertical[1::8] - vertical[:-1:8])
    along, against = np.count_nonzero(products > 0), np.count_nonzero(products < 0)
    return bool(abs(along - against) > SAME_SIGNS * (along + against))


def stack_components(windows: Sequence[np.ndarray], components: int = 0) -> np.ndarray:
    """Return records by components by samples, with NaN for the components that a record lacks."""
    shape = len(windows), max(components, *map(len, windows)), windows[0].shape[1]
    stack = np.empty(shape, windows[0].dtype)
    for rows, window in zip(stack, windows, strict=True):
        rows[: len(window)], rows[len(window) :] = window, np.nan
    return stack


def check_rate(record: Record, recipe: Framing) -> None:
    if record.rate_hz < 0.999 * recipe.lowest_rate_hz:
        raise Unusable(
            Reason.LOW_RATE,
            f"sampled at {record.rate_hz:g} Hz; the band up to {recipe.needed_hz:g} Hz needs "
            f"{recipe.lowest_rate_hz:g} Hz or more",
        )


@lru_cache
def _lengths(rate_hz: float, recipe: Framing) -> _Lengths:
    step = rate_hz / recipe.rate_hz
    wanted = math.ceil((recipe.cut_samples - LEAD_SAMPLES) * step)
    shortest = math.ceil(recipe.delay_s * rate_hz + min(recipe.shortest_s, recipe.window_s) * rate_hz)
    return _Lengths(
        lead=math.ceil(LEAD_SAMPLES * step),
        delay=round(recipe.delay_s * rate_hz),
        needed=wanted if recipe.needs_whole_window else min(shortest, wanted),
        wanted=wanted,
        margin=0 if step == 1 else math.ceil(RESAMPLER_MARGIN * max(step, 1)),
    )


def _run_at(record: Record, onset_s: float, recipe: Framing) -> _Run:
    """Return the samples that a window is made of, or raise ``Unusable``."""
    check_rate(record, recipe)
    length, rate_hz = record.length, record.rate_hz
    if not 0 <= onset_s < length / rate_hz:
        raise Unusable(
            Reason.BAD_ONSET, f"the onset at {onset_s:.2f} s is outside the {record.duration_s:.2f} s record"
        )
    lead, _, needed, wanted, margin = _lengths(rate_hz, recipe)
    onset = round(onset_s * rate_hz)
    if (held := min(wanted, length - onset)) < needed:
        raise Unusable(
            Reason.TOO_SHORT,
            f"ends {held / rate_hz:.2f} s after the onset; at least {needed / rate_hz:.4g} s are needed",
        )
    first, samples = record.segment_at(onset)
    if first + len(samples) < onset + held:
        raise Unusable(Reason.GAP, "the window holds a gap, NaN, a fill value or a long run of zeros")
    before = min(lead, place := onset - first)
    return _Run(samples[place - before : place + wanted + margin], before, rate_hz)


def _clip_alike(runs: Sequence[_Run], rate_hz: float, recipe: Framing) -> Iterator[Window | Unusable]:
    """Despike and scale at the records' own rate, and resample only what is cut."""
    lead, delay, _, wanted, margin = _lengths(rate_hz, recipe)
    raw = np.empty((len(runs), lead + wanted + margin))
    for row, (samples, before, _) in zip(raw, runs, strict=True):
        if len(samples) < len(row):
            row.fill(np.nan)
        row[lead - before : lead - before + len(samples)] = samples
    spikes = remove_spikes(raw, recipe.spikes_only)
    window = slice(lead + delay, lead + wanted)
    low, high = np.fmin.reduce(raw[:, window], axis=1), np.fmax.reduce(raw[:, window], axis=1)
    raw -= (low + high)[:, None] / 2
    gains = 1 / np.where(high > low, high - low, np.inf)[:, None]
    scaled = np.multiply(raw, gains, out=np.empty(raw.shape, np.float32), casting="same_kind")
    at_extremes = np.abs(scaled[:, window]) > AT_EXTREME / 2
    resampled = _on_new_grid(scaled, lead, rate_hz, recipe)

    for place, (run, span) in enumerate(zip(runs, (high - low).tolist(), strict=True)):
        held = min(len(run.samples) - run.before, wanted)
        if not span or _is_ramp(motion := scaled[place, window.start : lead + held]):
            yield Unusable(Reason.DEAD, "the channel records no motion in the window")
        else:
            is_clipped = np.count_nonzero(at_extremes[place]) > CLIPPED_SAMPLES and _is_clipped(motion)
            yield Window(
                resampled[place], tuple(compress(_FLAGS, (held < wanted, is_clipped, spikes[place]))), span
            )


def _on_new_grid(scaled: np.ndarray, lead: int, rate_hz: float, recipe: Framing) -> np.ndarray:
    """Resample rows whose onsets are at ``lead``, so that the onsets come to ``LEAD_SAMPLES``."""
    if rate_hz == recipe.rate_hz:
        return scaled
    step = rate_hz / recipe.rate_hz
    skip = _aligned_start(lead, step)
    resampled = resample(scaled[:, skip:], rate_hz, recipe.rate_hz)
    first = LEAD_SAMPLES - round((lead - skip) / step)
    samples = np.empty((len(scaled), recipe.cut_samples), np.float32)
    samples[:, : max(first, 0)] = np.nan
    samples[:, max(first, 0) :] = resampled[:, max(-first, 0) : recipe.cut_samples - first]
    is_lost = np.isnan(samples[:, -1])  # Rounding can leave the resampler a sample short.
    samples[is_lost, -1] = samples[is_lost, -2]
    return samples


@lru_cache
def _aligned_start(lead: int, step: float) -> int:
    """Return a first sample from which the new rate's grid passes through the onset, or all but."""
    before = (lead - np.arange(min(lead, 12) + 1)) / step
    return int(np.argmin(np.round(np.abs(before - np.round(before)), 3)))


def _is_ramp(window: np.ndarray) -> bool:
    """A straight line leaves only rounding noise when detrended, and scaling would blow that up."""
    if abs(window[-1] - window[0]) < 0.99:
        return False
    return bool(np.abs(window - np.linspace(window[0], window[-1], len(window))).max() <= 1e-6)


def _is_clipped(window: np.ndarray) -> bool:
    """Clipped samples pile up at an extreme, where those of a free wave thin out. The range is ±0.5."""
    for beyond, extreme in ((np.greater, 0.5), (np.less, -0.5)):
        piled = np.count_nonzero(beyond(window, AT_EXTREME * extreme))
        if piled >= CLIPPED_SAMPLES and piled > 0.15 * np.count_nonzero(beyond(window, 0.6 * extreme)):
            # A record of a few counts has no finer steps to thin out over.
            return len(set(window[::16].tolist())) > 16
    return False
