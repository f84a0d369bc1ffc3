"""What the screen says about the record, the pick and the verdict, and how that text is drawn.

Matplotlib lays out every letter at every draw, which for one screen takes longer than all the rest.
Here each phrase is rendered once and then pasted.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Transform

from seisdisc.core.channels import code_of
from seisdisc.core.reasons import Reason
from seisdisc.core.row import OnsetSource, Row, Status
from seisdisc.io.cells import format_time
from seisdisc.reports.numbers import shown_probability
from seisdisc.reports.waveforms import COLOURS
from seisdisc.screens.record_queue import is_done
from seisdisc.screens.session import Session
from seisdisc.screens.view import View

INK, GREY, FAINT = "#1f2933", "#66717d", "#d9dee4"
GREEN, AMBER, RED, BLUE, PURPLE = "#15803d", "#b45309", "#c81e1e", "#1f5fa8", "#7e22ce"
PROPOSERS = {OnsetSource.AUTO: "the picker", OnsetSource.HEADER: "the header", OnsetSource.FIXED: "--onset"}
LONGEST_NAME = 44
LONGEST_PHRASE = 140
_BASELINE = 0.27


@dataclass(frozen=True, slots=True)
class Phrase:
    """``gap_pt`` is the space after it, and ``key`` is pressed by a click on it."""

    text: str
    colour: str = INK
    bold: bool = False
    size_pt: float = 10
    gap_pt: float = 12
    key: str = ""


class Caption(Artist):
    """A line of phrases that starts, or with ``from_right`` ends, at the origin of a transform."""

    zorder = 5

    def __init__(self, anchor: Transform, *, from_right: bool = False, stop: "Caption | None" = None) -> None:
        """Phrases that would run into the caption ``stop``, which must be drawn first, are cut off."""
        super().__init__()
        self.phrases: Sequence[Phrase] = ()
        self._anchor, self._from_right, self._stop = anchor, from_right, stop
        self._left = np.inf
        self._drawn: list[tuple[float, float, float, float, str]] = []

    def key_at(self, x: float, y: float) -> str:
        return next((key for x0, x1, y0, y1, key in self._drawn if x0 <= x <= x1 and y0 <= y <= y1), "")

    def draw(self, renderer: Any) -> None:
        self._drawn = []
        if not self.get_visible():
            return
        point = renderer.points_to_pixels(1.0)
        pieces = [(phrase, _picture(phrase, point)) for phrase in self.phrases if phrase.text]
        x, y = self._anchor.transform((0, 0))
        if self._from_right and pieces:
            x -= sum(p.shape[1] for _, p in pieces) + point * sum(phrase.gap_pt for phrase, _ in pieces[:-1])
        self._left = x
        right = self._stop._left - 10 * point if self._stop else np.inf
        for phrase, picture in pieces:
            height, width = picture.shape[:2]
            if x + (width if phrase.key else 1) > right:
                break
            _paste(renderer, picture[:, : int(min(width, right - x))], x, y - _BASELINE * height)
            self._drawn.append((x - 3 * point, x + width + 3 * point, y - height / 2, y + height, phrase.key))
            x += width + phrase.gap_pt * point


class AxisTicks(Artist):
    """A faster horizontal axis, with numbers below the plot and faint lines across it."""

    zorder = 0.5

    def __init__(self, axes: Axes, unit: str, ticks: Mapping[float, float] | None = None) -> None:
        """``ticks`` gives fixed positions and their numbers; without it they follow the axes' limits."""
        super().__init__()
        self._plot, self._unit, self._ticks = axes, unit, ticks
        self._grid = Line2D([], [], color=FAINT, linewidth=0.6, transform=axes.get_xaxis_transform())
        axes.add_artist(self)

    def draw(self, renderer: Any) -> None:
        axes, point = self._plot, renderer.points_to_pixels(1.0)
        low, high = axes.get_xlim()
        locator = MaxNLocator(max(int(axes.bbox.width / (55 * point)), 2), steps=[1, 2, 5, 10])
        ticks = self._ticks or {at: at for at in locator.tick_values(low, high) if at >= 0}
        ticks = {at: number for at, number in ticks.items() if low <= at <= high}
        self._grid.set_data(np.repeat(list(ticks), 3), np.tile([0, 1, np.nan], len(ticks)))
        self._grid.draw(renderer)
        for at, number in ticks.items():
            picture = _picture(Phrase(f"{round(number, 6):.12g} {self._unit}", GREY, size_pt=8.5), point)
            x = axes.transData.transform((at, 0))[0] - picture.shape[1] / 2
            x = min(max(x, axes.bbox.x0), axes.bbox.x1 - picture.shape[1])
            _paste(renderer, picture, x, axes.bbox.y0 - picture.shape[0] - point)


def _paste(renderer: Any, picture: np.ndarray, x: float, y: float) -> None:
    context = renderer.new_gc()
    renderer.draw_image(context, round(x), round(y), picture)
    context.restore()


@lru_cache(1024)
def _picture(phrase: Phrase, point: float) -> np.ndarray:
    """Render the phrase on one line as plain text, so that no name is taken for mathematics."""
    text = "".join(letter if letter.isprintable() else "?" for letter in phrase.text[:LONGEST_PHRASE])
    font = FontProperties(family="DejaVu Sans", size=phrase.size_pt, weight=700 if phrase.bold else 400)
    em = phrase.size_pt * point
    height = round(1.45 * em)
    renderer = RendererAgg(int(1.2 * em * len(text)) + 4, height, 72 * point)
    context = renderer.new_gc()
    context.set_foreground(phrase.colour)
    with warnings.catch_warnings(action="ignore"):  # A letter that the font lacks is drawn as a box.
        renderer.draw_text(context, 1, height - round(_BASELINE * height), text, font, 0)
    pixels = np.asarray(renderer.buffer_rgba())
    width = np.flatnonzero(pixels[:, :, 3].any(axis=0)).max(initial=0) + 1
    return pixels[::-1, :width].copy()


def record_title(session: Session) -> list[Phrase]:
    row = session.row
    phrases = [Phrase(_short(row.channel.strip(".")) or "unnamed channel", bold=True, size_pt=13)]
    if row.distance_km is not None:
        phrases.append(Phrase(f"{row.distance_km:.4g} km"))
    if session.is_blind:  # The names of an event and a file often give the label away too.
        state = "label hidden" if row.label else "no label yet"
        return [*phrases, Phrase(state, AMBER, bold=True)]
    if row.event:
        phrases += [Phrase("event", GREY, gap_pt=4), Phrase(_short(row.event))]
    labels = sorted({each.label for each in session.event_rows} - {""})
    if len(labels) > 1:
        phrases.append(Phrase(f"labelled both {' and '.join(labels)}", RED, bold=True))
    elif labels:
        phrases.append(Phrase(labels[0], COLOURS.get(labels[0], INK), bold=True))
    elif session.hides_verdict:
        phrases.append(Phrase("no label yet", AMBER, bold=True))
    return [*phrases, Phrase(_short(os.path.basename(row.path)), GREY)]


def progress(session: Session, to_do: int) -> list[Phrase]:
    if session.queue.share_read is not None:
        reading = Phrase(f"reading the other files, {session.queue.share_read:.0%}", GREY)
        return [
            reading,
            Phrase(f"{len(session.queue.keys) - to_do:,}", bold=True, size_pt=13, gap_pt=5),
            Phrase("done"),
        ]
    return [
        Phrase(f"{to_do:,}" if to_do else "", GREY, gap_pt=4),
        Phrase("to do", GREY) if to_do else Phrase("all done", GREEN, bold=True),
        Phrase(f"{session.queue.position + 1:,}", bold=True, size_pt=13, gap_pt=5),
        Phrase(f"of {len(session.queue.keys):,}"),
    ]


def pick_colour(row: Row) -> str:
    return RED if row.rejected else GREEN if is_done(row) else AMBER


def pick(row: Row) -> list[Phrase]:
    colour = pick_colour(row)
    if row.rejected:
        return [Phrase("Rejected", colour, bold=True, size_pt=12), Phrase("r takes that back", GREY)]
    if row.onset_s is None:
        advice = "click on it, or press r to reject the record"
        return [Phrase("No onset found", colour, bold=True, size_pt=12), Phrase(advice, GREY)]
    doubt_s = row.onset_uncertainty_s
    state = "saved" if is_done(row) else f"proposed by {PROPOSERS.get(row.onset_source, 'the table')}"
    return [
        Phrase(f"P {row.onset_s:.3f} s", colour, bold=True, size_pt=12, gap_pt=6 if doubt_s else 12),
        Phrase(f"± {max(doubt_s, 0.01):.2f}" if doubt_s else "", colour),
        Phrase(state, colour),
        Phrase("" if row.s_onset_s is None else f"S {row.s_onset_s:.2f} s", PURPLE, bold=True),
        Phrase("" if row.quality is None else f"quality {row.quality}"),
        Phrase("" if row.onset_time is None else format_time(row.onset_time)[:23].replace("T", " "), GREY),
    ]


def verdict(assessed: Row | None, session: Session) -> list[Phrase]:
    if session.hides_verdict:
        return [Phrase("verdict hidden while labelling", GREY, key="v")]
    if assessed is None or assessed.p_explosion is None:
        return [Phrase("no verdict", GREY)]
    why = (assessed.reason.code or "").replace("_", " ")
    return [
        Phrase("model", GREY, gap_pt=6),
        Phrase(assessed.predicted, COLOURS.get(assessed.predicted, INK), True, 12, gap_pt=8),
        Phrase(f"({why})" if why else "", GREY, gap_pt=8),
        Phrase("p(explosion)", GREY, gap_pt=4),
        Phrase(shown_probability(assessed, session.model.calibration)),
    ]


def quality(row: Row, assessed: Row | None) -> list[Phrase]:
    """Show the signal-to-noise ratio and the flags, or why the record cannot be used with this pick."""
    shown = assessed or row
    if row.reason.code == Reason.BAD_ONSET:
        return [Phrase("The onset is at fault: it is outside the record, or its time does not fit it.", RED)]
    if assessed and assessed.status == Status.SKIPPED:
        return [Phrase(f"The model cannot use it: {assessed.reason.sentence}", RED)]
    raised = dict.fromkeys(row.flags + shown.flags)  # Only the row has the flags that other stations cause.
    flags = [Phrase(flag.replace("_", " "), AMBER, bold=True, size_pt=9) for flag in raised]
    return [*flags, Phrase("" if shown.snr is None else f"SNR {shown.snr:.1f}", size_pt=9)]


def overview_title(view: View, origin_s: Sequence[float], others_s: Sequence[float]) -> list[Phrase]:
    time_s, record = view.traces[0][0], view.record
    codes = " ".join(code_of(each.channel) for each in (record, *record.horizontals))

    def in_view(times_s: Sequence[float]) -> bool:
        return any(time_s[0] <= at <= time_s[-1] for at in times_s)

    extent = f"{record.duration_s / 60:,.0f} min, ▼ candidates (, .)" if view.is_long else "Whole record"
    return [
        Phrase(extent, GREY, size_pt=9),
        Phrase(f"{record.rate_hz:g} samples/s", GREY, size_pt=9),
        Phrase(codes if view.shows_horizontals else "horizontals hidden", size_pt=9, key="h"),
        Phrase(view.filter_name, size_pt=9, key="f"),
        Phrase("" if view.gain == 1 else f"zoom's amplitude x {view.gain:g}", size_pt=9),
        Phrase("◆ origin" if in_view(origin_s) else "", size_pt=9),
        Phrase("▼ P at other stations" if in_view(others_s) else "", GREY, size_pt=9),
    ]


def buttons(meanings: Mapping[str, str]) -> list[Phrase]:
    phrases = []
    for key, meaning in meanings.items():
        name = f"Shift+{key}" if key.isupper() else key.replace("enter", "Enter")
        phrases += [Phrase(name, INK, True, 9, 4, key), Phrase(meaning, GREY, False, 9, 15, key)]
    return phrases


def _short(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
