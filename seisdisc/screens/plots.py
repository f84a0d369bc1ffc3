"""The plots and the progress bar. Each is built once, and only its data change."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.markers import CARETDOWNBASE
from matplotlib.patches import Rectangle

from seisdisc.core.row import Row
from seisdisc.recipes.recipe import Recipe
from seisdisc.reports.waveforms import peak, spectra, thinned
from seisdisc.screens.captions import AMBER, BLUE, FAINT, GREEN, GREY, INK, PURPLE, RED, AxisTicks
from seisdisc.screens.view import Series, View

MOST_COLUMNS = 1300
MOST_NOISE_MULTIPLES = 110  # The zoom clips a strong arrival, so that its first motion shows.


class Waveform:
    """Up to three components, with the picks and the model's window."""

    def __init__(self, axes: Axes, linewidth: float) -> None:
        self.axes = axes
        self._window = self._band(BLUE, 0.07)
        self._doubt = self._band(AMBER, 0.18)
        self._frame = axes.axvspan(0, 0, 0, 0.035, color=GREY, linewidth=0)
        AxisTicks(axes, "s")
        self._lines = [
            axes.plot([], [], color=ink, linewidth=linewidth, solid_joinstyle="bevel", markersize=4)[0]
            for ink in (INK, GREY, GREY)
        ]
        self._s_pick = axes.axvline(0, linewidth=1.4, color=PURPLE)
        self._pick = axes.axvline(0, linewidth=1.4)
        top = axes.get_xaxis_transform()
        (self._others,) = axes.plot([], [], " ", marker=CARETDOWNBASE, color=GREY, transform=top)
        (self._origin,) = axes.plot([], [], "D", color=INK, markersize=6, markeredgewidth=0, transform=top)

    def show_outline(self, envelope: Series, view: View) -> None:
        """Draw the envelope of a whole long record, and underline the part that the overview shows."""
        time_s, shown_s = envelope[0], view.traces[0][0]
        self._show([(time_s, 1.7 * np.sqrt(envelope[1] / peak(envelope[1])) - 1)], 0, view.record.duration_s)
        self._frame.set(x=shown_s[0], width=shown_s[-1] - shown_s[0], height=0.12)

    def show_all(self, view: View) -> None:
        (time_s, samples), *horizontals = view.traces
        self._show([(time_s, samples / peak(samples)), *_scaled(horizontals)], time_s[0], time_s[-1])
        self._frame.set(x=view.left_s, width=view.width_s)

    def show_zoom(self, view: View) -> None:
        """Scale the vertical to show the first motion of P, and the horizontals to show S unclipped."""
        left_s, right_s = view.left_s, view.left_s + view.width_s
        (time_s, samples), *horizontals = (_between(trace, left_s, right_s) for trace in view.traces)
        early = samples[: len(samples) // 3]
        mean, noise = (np.nanmean(early), np.nanstd(early)) if np.isfinite(early).any() else (0, 0)
        scale = min(peak(samples - mean), MOST_NOISE_MULTIPLES * noise or np.inf)
        traces = [(time_s, (samples - mean) * view.gain / scale), *_scaled(horizontals, view.gain)]
        self._show(traces, left_s, right_s, horizontal_height=0.4)

    def mark(self, row: Row, recipe: Recipe, colour: str) -> None:
        for artist in (self._window, self._doubt, self._pick):
            artist.set_visible(row.onset_s is not None)
        onset_s, doubt_s = row.onset_s or 0, row.onset_uncertainty_s or 0
        self._pick.set(xdata=[onset_s] * 2, color=colour, linestyle="--" if colour == AMBER else "-")
        self._window.set(x=onset_s + recipe.delay_s, width=recipe.window_s)
        self._doubt.set(x=onset_s - doubt_s, width=2 * doubt_s, color=colour)
        dashes = "--" if "s_onset_s" in row.derived else "-"
        self._s_pick.set(xdata=[row.s_onset_s or 0] * 2, visible=row.s_onset_s is not None, linestyle=dashes)

    def mark_event(self, origin_s: Sequence[float], others_s: Sequence[float]) -> None:
        """Mark the origin and the other stations' onsets, which tell this event's arrival from others."""
        self._origin.set_data(origin_s, [0.96] * len(origin_s))
        self._others.set_data(others_s, [1] * len(others_s))

    def _show(
        self, traces: list[Series], left_s: float, right_s: float, horizontal_height: float = 1
    ) -> None:
        bottom = 1.0
        for line, trace, height in zip(self._lines, traces, (1, *[horizontal_height] * 2), strict=False):
            time_s, samples = thinned(*trace, MOST_COLUMNS)
            line.set_data(time_s, bottom + height * (samples.clip(-1, 1) - 1))
            line.set_marker("." if len(time_s) < 130 else "")
            bottom -= 2.1 * height
        for line in self._lines[len(traces) :]:
            line.set_data([], [])
        self.axes.set(xlim=(left_s, right_s), ylim=(bottom, 1.05))

    def _band(self, colour: str, alpha: float) -> Rectangle:
        return self.axes.axvspan(0, 0, color=colour, alpha=alpha, linewidth=0)


def _scaled(traces: list[Series], gain: float = 1) -> list[Series]:
    largest = max((peak(samples) for _, samples in traces), default=1.0)
    return [(time_s, samples * gain / largest) for time_s, samples in traces]


def _between(trace: Series, left_s: float, right_s: float) -> Series:
    first, stop = np.searchsorted(trace[0], (left_s, right_s))
    part = slice(max(first - 1, 0), stop + 1)
    return trace[0][part], trace[1][part]


class Spectrum:
    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        decades = np.repeat(np.arange(-12.0, 1), 3)
        axes.plot(np.tile([-9, 9, np.nan], 13), decades, color=FAINT, linewidth=0.6)
        ticks_hz = [step * 10.0**power for power in range(-3, 3) for step in (1, 3)]
        AxisTicks(axes, "Hz", {np.log10(hz): hz for hz in ticks_hz})
        (self._noise,) = axes.plot([], [], color=GREY, linewidth=1, alpha=0.7)
        (self._window,) = axes.plot([], [], color=BLUE, linewidth=1.5)

    def show(self, window: np.ndarray | None, recipe: Recipe, record_rate_hz: float) -> None:
        self._axes.set_xlim(np.log10(recipe.rate_hz / 256), np.log10(0.45 * recipe.rate_hz))
        self._window.set_visible(window is not None)
        self._noise.set_visible(window is not None)
        if window is not None:
            frequency_hz, signal, noise = spectra(window, recipe)
            held = frequency_hz <= 0.45 * min(recipe.rate_hz, record_rate_hz)
            top = peak(np.fmax(signal, noise)[held])
            levels = np.log10(np.stack([signal, noise])[:, held] / top + 1e-12)
            for line, level in zip((self._window, self._noise), levels, strict=True):
                line.set_data(np.log10(frequency_hz[held]), level)
            depth = min(max(-np.nan_to_num(levels).min(), 1.5), 5)
            self._axes.set_ylim(-1.12 * depth, 0.06 * depth)


class ProgressBar:
    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self._image = axes.imshow([[0]], aspect="auto", extent=(0, 1, 0.2, 0.8), interpolation="nearest")
        self._image.set(cmap=ListedColormap([FAINT, GREEN, RED]), clim=(0, 2), interpolation_stage="data")
        self._here = axes.axvspan(0, 0, color=INK, linewidth=1.5, fill=False, clip_on=False)

    def show(self, states: Sequence[int], position: int) -> None:
        """A state is 0 for a record that is still to do, 1 for one that is done and 2 for a rejected one."""
        self._image.set_data([states])
        self._here.set(x=position / len(states), width=1 / len(states))
