"""The picker's screen, on any Matplotlib canvas. It handles keys and clicks, and redraws after each."""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseButton
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, ScaledTranslation, Transform

from seisdisc.core.errors import SeisdiscError
from seisdisc.screens import captions, keys
from seisdisc.screens.captions import BLUE, FAINT, GREY, RED, Caption, Phrase
from seisdisc.screens.picks_table import Key
from seisdisc.screens.plots import ProgressBar, Spectrum, Waveform
from seisdisc.screens.record_queue import is_done
from seisdisc.screens.session import Session
from seisdisc.screens.view import View

SNAP_SHARE = 0.006
DOUBLE_CLICK_S, DOUBLE_CLICK_PIXELS = 0.5, 5
UNSEEN = "Nothing was done: the screen had not yet caught up. Look, and try again."
OUT_OF_VIEW = "Nothing was saved: the proposed onset was out of view. Here it is."
WELCOME = "Enter accepts the proposed onset, and a click picks another. Every change is saved at once."
UNRANKED = "The least certain records will come next once all the files are read. You can start meanwhile."
SIZE_IN = (12.8, 7.2)
MARGIN_PT = 14
SPLIT_X, SPLIT_Y = 0.72, 0.6

Place = Sequence[float]  # A share of the figure's width or height, and an offset in points.
LEFT, RIGHT = (0, MARGIN_PT), (1, -MARGIN_PT)


class Scene(NamedTuple):
    """What a key or a click is aimed at: the record, and the times at the edges of its plots."""

    key: Key
    limits_s: tuple[float, ...]


class Layout:
    """Where everything lies on the screen. Text keeps its height, and the plots share the rest."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        figure.set(facecolor="white", layout_engine="none")
        self.bar = ProgressBar(self._axes(LEFT, RIGHT, (1, -42), (1, -32), framed=False))
        self.outline = Waveform(self._axes(LEFT, RIGHT, (1, -92), (1, -64)), 0.6)
        self._overview_top = [1.0, -64.0]
        self.overview = Waveform(self._axes(LEFT, RIGHT, (SPLIT_Y, 24), self._overview_top), 0.6)
        self.zoom = Waveform(self._axes(LEFT, (SPLIT_X, -6), (0, 64), (SPLIT_Y, -18)), 0.9)
        self.spectrum = Spectrum(self._axes((SPLIT_X, 6), RIGHT, (0, 64), (SPLIT_Y, -18)))

        self.title, self.progress = self._line((1, -23))
        self.overview_title, self.quality = self._line((1, -58))
        self.pick, self.verdict = self._line((SPLIT_Y, -11))
        self.message, self.table = self._line((0, 32))
        self.buttons, last = self._line((0, 11))
        self.buttons.phrases, last.phrases = map(captions.buttons, (keys.BUTTONS, keys.LAST_BUTTONS))
        legend = self._add(Caption(self._anchor((SPLIT_X, 12), (0, 70))))
        legend.phrases = [Phrase("window's spectrum", BLUE, True, 9), Phrase("noise", GREY, True, 9)]
        self.clickable = (self.buttons, last, self.overview_title, self.verdict)
        self.help = figure.add_axes((0, 0, 1, 1), zorder=9, xticks=[], yticks=[], visible=False)
        self.help.spines[:].set_visible(False)
        for left, text in zip((0.03, 0.55), keys.HELP, strict=True):
            for number, (name, _, meaning) in enumerate(line.partition("|") for line in text.splitlines()):
                self.help.text(left, 0.88 - 0.05 * number, name, weight="bold")
                self.help.text(left + 0.12, 0.88 - 0.05 * number, meaning)

    def show_outline(self, shown: bool) -> None:
        """Show or hide a long record's outline. The overview shrinks to make room for it."""
        self.outline.axes.set_visible(shown)
        self._overview_top[1] = -108 if shown else -64

    def _line(self, y: Place) -> tuple[Caption, Caption]:
        right = self._add(Caption(self._anchor(RIGHT, y), from_right=True))
        return self._add(Caption(self._anchor(LEFT, y), stop=right)), right

    def _add(self, caption: Caption) -> Caption:
        self._figure.add_artist(caption)
        return caption

    def _anchor(self, x: Place, y: Place) -> Transform:
        figure = self._figure
        offset = ScaledTranslation(x[1] / 72, y[1] / 72, figure.dpi_scale_trans)
        return ScaledTranslation(x[0], y[0], figure.transFigure) + offset  # type: ignore[arg-type]

    def _axes(self, left: Place, right: Place, bottom: Place, top: Place, framed: bool = True) -> Axes:
        axes = self._figure.add_axes((0, 0, 1, 1), autoscale_on=False, facecolor="white")

        def locate(*_: object) -> Bbox:
            low, high = (self._anchor(x, y).transform((0, 0)) for x, y in ((left, bottom), (right, top)))
            return Bbox([low, high.clip(low + 1)]).transformed(self._figure.transFigure.inverted())

        axes.set_axes_locator(locate)
        axes.set_title("", y=1)  # A title with a fixed place spares each draw a search for one.
        axes.xaxis.set_visible(False)
        axes.yaxis.set_visible(False)
        axes.spines[:].set_visible(False)
        axes.patch.set(edgecolor=FAINT, linewidth=1 if framed else 0)
        return axes


class Screen:
    """A session drawn on a figure. The front end calls ``tick`` often, and closes in ``on_quit``."""

    def __init__(self, session: Session, figure: Figure, on_quit: Callable[[], None]) -> None:
        self.session, self.figure, self._on_quit = session, figure, on_quit
        self.layout = Layout(figure)
        self.view = View()
        self.scene = Scene((-1, 0, ""), ())
        self.seen: Scene | None = None  # What the analyst sees, where pictures take time to arrive.
        self._last_click = (0.0, 0.0, -math.inf)
        self._copies = self._quarters_read = 0
        self._listeners = [
            figure.canvas.mpl_connect("key_press_event", self._on_key),
            figure.canvas.mpl_connect("button_press_event", self._on_click),
            figure.canvas.mpl_connect("scroll_event", self._on_wheel),
        ]
        self.layout.table.phrases = [Phrase(os.path.basename(session.file.path), GREY, size_pt=9)]
        queue = session.queue
        self.say(UNRANKED if queue.least_certain and queue.share_read is not None else WELCOME)
        self._refresh()

    def press(self, key: str, pointer_s: float | None = None) -> None:
        key = keys.SYNONYMS.get(key, key)
        if key == "q":
            self._on_quit()
        elif key == "?" or self.layout.help.get_visible():
            self.layout.help.set_visible(not self.layout.help.get_visible())
            self.figure.canvas.draw_idle()
        elif key in keys.DECIDING and self._is_unseen(aimed=key in keys.AT_THE_POINTER):
            self._run(lambda: UNSEEN)
        elif key in keys.ON_THE_ONSET and self._brings_onset_into_view():
            self._run(lambda: OUT_OF_VIEW)
        elif action := keys.actions(self.session, self.view, pointer_s).get(key):
            self._run(action)
        elif len(key) == 1:
            self._run(lambda: f"{key} does nothing here; ? lists the keys.")

    def say(self, text: str) -> None:
        """Show a message word by word, so that only new words need rendering."""
        self.layout.message.phrases = [Phrase(word, gap_pt=3.2) for word in text.split()]

    def tick(self) -> None:
        """Show the progress of reading, but seldom, since the link to a browser may be slow."""
        share = self.session.queue.share_read
        quarters = int(4 * (share or 0))
        if share is not None and (self.session.queue.reading.done() or quarters > self._quarters_read):
            self._quarters_read = quarters
            self._run(None)

    def end(self, message: str) -> None:
        """Stop listening to keys and clicks, for a figure that stays after its session."""
        for listener in self._listeners:
            self.figure.canvas.mpl_disconnect(listener)
        self.layout.message.phrases = [Phrase(message, bold=True)]
        self.figure.canvas.draw_idle()

    def _is_unseen(self, aimed: bool) -> bool:
        """Whether the analyst still sees another record or, for an act ``aimed`` at a time, another zoom."""
        seen = self.seen or self.scene
        return seen != self.scene if aimed else seen.key != self.scene.key

    def _brings_onset_into_view(self) -> bool:
        row = self.session.row
        onset_s = -1 if row.onset_s is None or is_done(row) else row.onset_s
        return 0 <= onset_s < self.session.record.duration_s and self.view.follow(onset_s)

    def _on_key(self, event: Any) -> None:
        """Handle a key. Only Shift makes a capital, so that Caps Lock cannot label an event by accident."""
        key, raw = event.key, event.guiEvent
        if key and len(key) == 1 and (isinstance(raw, dict) or isinstance(getattr(raw, "state", None), int)):
            shifted = raw.get("shiftKey") if isinstance(raw, dict) else raw.state & 1
            key = key.upper() if shifted else key.lower()
        if key and key not in ("shift", "control", "ctrl", "alt", "caps_lock"):
            self._last_click = (0.0, 0.0, -math.inf)
            self.press(key, self._time_at(event))

    def _on_click(self, event: Any) -> None:
        """Handle a click. The second of a double click is ignored, as it would land on another view."""
        layout, time_s = self.layout, self._time_at(event)
        *place, then = self._last_click
        is_near = math.dist(place, (event.x, event.y)) < DOUBLE_CLICK_PIXELS
        key = max(caption.key_at(event.x, event.y) for caption in layout.clickable)
        is_repeat = event.dblclick or (is_near and time.monotonic() - then < DOUBLE_CLICK_S)
        if is_repeat and key not in keys.STEPPING:
            pass
        elif layout.help.get_visible() or key:
            self.press("?" if layout.help.get_visible() else key)
        elif time_s is not None and self._is_unseen(aimed=True):
            self._run(lambda: UNSEEN)
        elif time_s is not None and event.button == MouseButton.LEFT:
            self._run(lambda: self._pick_at(time_s, coarse=event.inaxes is layout.overview.axes))
        elif time_s is not None:
            self._run(lambda: self.view.look_at(time_s))
        elif event.inaxes is layout.outline.axes:
            reach_s = 2 * SNAP_SHARE * self.session.record.duration_s
            near = [at_s for at_s in self.view.candidates_s if abs(at_s - event.xdata) < reach_s]
            nearest_s = min(near, key=lambda at_s: abs(at_s - event.xdata), default=event.xdata)
            self._run(lambda: self.view.look_at(nearest_s))
        elif event.inaxes is layout.bar.axes:
            self._run(lambda: self.session.queue.jump(event.xdata))
        self._last_click = event.x, event.y, time.monotonic()

    def _on_wheel(self, event: Any) -> None:
        if (time_s := self._time_at(event)) is not None:
            self._run(lambda: self.view.zoom(min(max(event.step, -2), 2) / 2, time_s))

    def _pick_at(self, time_s: float, coarse: bool) -> str:
        """Pick P. An overview's pixel spans many samples, so a ``coarse`` click takes the nearest onset."""
        if coarse:
            low_s, high_s = self.layout.overview.axes.get_xlim()
            time_s = self.view.onset_near(time_s, SNAP_SHARE * (high_s - low_s))
            self.view.look_at(time_s)
        return self.session.pick(time_s)

    def _time_at(self, event: Any) -> float | None:
        return event.xdata if event.inaxes in (self.layout.overview.axes, self.layout.zoom.axes) else None

    def _run(self, action: keys.Action | None) -> None:
        """Do the action, show its message or its error, and redraw."""
        session, message = self.session, self.layout.message
        onset_s = session.row.onset_s
        try:
            if action:
                self.say(action() or "")
            session.queue.finish_reading()
        except SeisdiscError as error:
            message.phrases = [Phrase("Not saved:", RED, bold=True, gap_pt=5), Phrase(str(error), RED)]
        if len(copies := session.file.set_aside) > self._copies:
            self._copies = len(copies)
            message.phrases = [Phrase(f"Another version of the table is kept as {copies[-1].name}", RED)]
        if session.queue.key == self.scene.key and session.row.onset_s not in (None, onset_s):
            self.view.follow(session.row.onset_s or 0.0)
        self._refresh()

    def _refresh(self) -> None:
        session, layout, view = self.session, self.layout, self.view
        row, queue = session.row, session.queue
        if queue.key != self.scene.key:
            view.show(session.record, row.onset_s)
        measured = session.assessment()
        recipe = (measured and measured.recipe) or session.model.recipe
        origin_s, others_s = session.event_times_s()
        layout.show_outline(view.is_long)
        if view.envelope:
            layout.outline.show_outline(view.envelope, view)
            layout.outline.mark_event(origin_s, view.candidates_s)
        layout.overview.show_all(view)
        layout.overview.mark_event(origin_s, others_s)
        layout.zoom.show_zoom(view)
        for waveform in (layout.outline, layout.overview, layout.zoom):
            waveform.mark(row, recipe, captions.pick_colour(row))
        layout.spectrum.show(measured.cut if measured else None, recipe, session.record.rate_hz)
        self.scene = Scene(queue.key, (*layout.overview.axes.get_xlim(), *layout.zoom.axes.get_xlim()))
        rows = (session.table.rows[key] for key in queue.keys)
        states = [2 if each.rejected else 1 - queue.is_pending(each) for each in rows]
        layout.bar.show(states + [0] * queue.unread, queue.position)

        assessed = measured.row if measured else None
        layout.title.phrases = captions.record_title(session)
        layout.progress.phrases = captions.progress(session, states.count(0))
        layout.overview_title.phrases = captions.overview_title(view, origin_s, others_s)
        layout.quality.phrases = captions.quality(row, assessed)
        layout.pick.phrases = captions.pick(row)
        layout.verdict.phrases = captions.verdict(assessed, session)
        self.figure.canvas.draw_idle()
