"""Every key, what it does, and its line in the help. They are those of SAC's ppk where it has one."""

from collections.abc import Callable
from functools import partial

from seisdisc.core.labels import EARTHQUAKE, EXPLOSION, OTHER
from seisdisc.reports.waveforms import LONGEST_SHOWN_S
from seisdisc.screens.session import Session
from seisdisc.screens.view import View

LONG_NUDGE_S = 0.1
PAGE_S = 0.75 * LONGEST_SHOWN_S
NO_POINTER = "Point at the onset first."
LABELS = {"E": EARTHQUAKE, "X": EXPLOSION, "O": OTHER}
SYNONYMS = {" ": "enter", "a": "p", "=": "+", "ctrl+z": "u", "cmd+z": "u", "ctrl+y": "U", "f1": "?"}
BUTTONS = {"enter": "accept", "r": "reject", "n": "next", "b": "back", "u": "undo", "f": "filter"}
BUTTONS |= {"+": "zoom in", "-": "out", "E": EARTHQUAKE, "X": EXPLOSION}
LAST_BUTTONS = {"?": "help", "q": "quit"}
AT_THE_POINTER = {"p", "s"}
ON_THE_ONSET = {"enter", "left", "right", "shift+left", "shift+right", *"01234"}
STEPPING = set("nbuf+-")  # These may be clicked twice in quick succession.
DECIDING = {*AT_THE_POINTER, *ON_THE_ONSET, *LABELS, "r", "c"}

HELP = (
    """Enter, Space|accept the onset and go to the next record to do
click, p|pick P at the pointer
s|pick S at the pointer
← →|nudge by a sample; with Shift, by 0.1 s
0 to 4|quality of the pick, 0 best
r|reject the record, or take that back
c|clear your picks
u, Shift+U|undo, redo
|
Shift+E|label the event earthquake
Shift+X|label it explosion
Shift+O|label it other
v|hide or show the model's verdict
|
q|quit; everything is saved already""",
    """+ -|zoom in and out on the pick
wheel, x|zoom at the pointer
o|back to the first zoom and filter
right click|look there without picking
[ ]|move the zoom earlier, later
PgUp PgDn|move through a long record
, .|previous, next candidate in a long record
↑ ↓|amplitude
h|hide or show the horizontals
f, Shift+F|next, previous filter
|
n, b|next record, back; nothing is accepted
Home End|first, last; or click on the progress bar
|
any key|close this help""",
)

Action = Callable[[], str | None]


def actions(session: Session, view: View, pointer_s: float | None) -> dict[str, Action]:
    """``pointer_s`` is the time under the pointer, if that is over a waveform."""
    onset_s, long_nudge = session.row.onset_s, max(LONG_NUDGE_S * session.record.rate_hz, 2)
    return {
        "enter": session.accept,
        "p": lambda: NO_POINTER if pointer_s is None else session.pick(pointer_s),
        "s": lambda: NO_POINTER if pointer_s is None else session.pick_s(pointer_s),
        "left": lambda: session.nudge(-1),
        "right": lambda: session.nudge(1),
        "shift+left": lambda: session.nudge(-long_nudge),
        "shift+right": lambda: session.nudge(long_nudge),
        **{str(quality): partial(session.accept, quality) for quality in range(5)},
        "r": session.reject,
        "c": session.clear,
        **{key: partial(session.label, label) for key, label in LABELS.items()},
        "e": lambda: "Labels are capitals: Shift+E earthquake, Shift+X explosion, Shift+O other.",
        "v": lambda: setattr(session, "hides_verdict", not session.hides_verdict),
        "u": session.undo,
        "U": session.redo,
        "n": lambda: session.queue.step(1),
        "b": lambda: session.queue.step(-1),
        "home": lambda: session.queue.jump(0),
        "end": lambda: session.queue.jump(1),
        "+": lambda: view.zoom(1, onset_s),
        "-": lambda: view.zoom(-1, onset_s),
        "x": lambda: view.zoom(1, onset_s if pointer_s is None else pointer_s),
        "o": lambda: view.reset(onset_s),
        "[": lambda: view.pan(-view.width_s / 2),
        "]": lambda: view.pan(view.width_s / 2),
        "pageup": lambda: view.pan(-PAGE_S),
        "pagedown": lambda: view.pan(PAGE_S),
        ",": lambda: view.next_candidate(-1),
        ".": lambda: view.next_candidate(1),
        "up": lambda: view.amplify(1),
        "down": lambda: view.amplify(-1),
        "h": lambda: setattr(view, "shows_horizontals", not view.shows_horizontals),
        "f": lambda: view.next_filter(1),
        "F": lambda: view.next_filter(-1),
    }
