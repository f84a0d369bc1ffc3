"""The session in a browser: keys and clicks arrive as messages, and the screen leaves as pictures.

Matplotlib's own WebAgg page has no place for a token, swallows repeated keys and never reconnects.
"""

import asyncio
import io
import json
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from matplotlib.backend_bases import Event, KeyEvent, MouseButton, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from seisdisc.screens.loopback import Guarded, serve
from seisdisc.screens.screen import SIZE_IN, Scene, Screen
from seisdisc.screens.session import Session

SMALLEST_IN = (9.8, 5.4)
USUAL_SIZE = (1280.0, 720.0, 1.0)
MOST_PIXELS = 4_200_000
QUIT = 4000  # Sockets close with this code when the session ends, so that pages stop calling back.


Size = tuple[float, ...]  # A page's width and height, and its device pixel ratio.


class RemoteCanvas(FigureCanvasAgg):
    """The screen as served to browsers. Their windows may differ in size, so it is fitted to each in turn."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__(Figure(SIZE_IN, dpi=100))
        self._on_change, self.changes = on_change, 0
        self._size: Size = ()

    def draw_idle(self, *args: Any, **kwargs: Any) -> None:
        self.changes += 1
        self._on_change()

    def picture(self, size: Size = USUAL_SIZE) -> bytes:
        self._fit(*size)
        self._size = size
        self.draw()
        with io.BytesIO() as file:
            image = Image.frombuffer("RGBA", self.get_width_height(), self.buffer_rgba()).convert("RGB")
            image.save(file, "jpeg", quality=92, subsampling=0)  # PNG takes four times as long.
            return file.getvalue()

    def event(self, message: dict[str, Any], size: Size) -> Event:
        """Turn a message into an event. Its place is in shares of the picture, from the top left."""
        if size != self._size:
            self.picture(size)
        x = round(_number(message["x"]) * self.figure.bbox.width)
        y = round((1 - _number(message["y"])) * self.figure.bbox.height)
        if message["type"] == "key":
            return KeyEvent("key_press_event", self, str(message["key"]), x, y, guiEvent=message)
        if message["type"] == "wheel":
            return MouseEvent("scroll_event", self, x, y, step=_number(message["step"]))
        button, is_double = MouseButton(message["button"]), message.get("count", 1) > 1
        return MouseEvent("button_press_event", self, x, y, button, dblclick=is_double)

    def _fit(self, width: float, height: float, ratio: float) -> None:
        """Fill the page. On a small one everything shrinks, and a huge one gets fewer pixels."""
        width, height = (min(max(pixels, 200), 8000) for pixels in (width, height))
        ratio = min(max(ratio, 0.25), 4, math.sqrt(MOST_PIXELS / (width * height)))
        per_inch = min(100, width / SMALLEST_IN[0], height / SMALLEST_IN[1])
        self.figure.set_dpi(per_inch * ratio)
        self.figure.set_size_inches((width + 0.01) / per_inch, (height + 0.01) / per_inch, forward=False)


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def run_in_browser(session: Session, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve the session until the analyst quits or the process is interrupted."""
    stop = threading.Event()
    page = PickingPage(session, stop)
    routes = [("/", _Page), ("/socket", _Socket, {"page": page})]
    serve(routes, port, announce, stop, page.screen.tick, on_stop=page.close_sockets)


class PickingPage:
    """The session lives in this process, so a closed tab or a lost link costs nothing."""

    def __init__(self, session: Session, stop: threading.Event) -> None:
        self.sockets: set[_Socket] = set()
        self.stop, self.canvas = stop, RemoteCanvas(self._send_pictures)
        self.screen = Screen(session, self.canvas.figure, stop.set)

    def close_sockets(self) -> None:
        for socket in list(self.sockets):
            socket.close(QUIT)

    def _send_pictures(self) -> None:
        for socket in self.sockets:
            asyncio.get_running_loop().call_soon(socket.send_picture)


class _Page(Guarded):
    def get(self) -> None:
        self.write_page(files(__package__).joinpath("page.html").read_text("utf-8"))


class _Socket(WebSocketHandler, Guarded):
    """A page says "ready" once it has shown a picture, and only then gets the next.

    So a slow link skips pictures, and it is known which one the analyst saw when pressing a key.
    """

    def initialize(self, page: PickingPage) -> None:
        self._page, self._ready = page, False
        self._size: Size = USUAL_SIZE
        self._sent: tuple[int, Size] | None = None
        self._sent_scene: Scene | None = None
        self._seen: Scene | None = None

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._page.sockets.add(self)

    def on_close(self) -> None:
        self._page.sockets.discard(self)

    def on_message(self, text: str | bytes) -> None:
        if self._page.stop.is_set():
            return self.close(QUIT)
        canvas, event = self._page.canvas, None
        try:
            if text == "ready":
                self._ready, self._seen = True, self._sent_scene
            elif (message := json.loads(text))["type"] == "size":
                self._size = tuple(_number(message[name]) for name in ("width", "height", "ratio"))
            else:
                event = canvas.event(message, self._size)
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            return self.close(1003, "not a message of this page")
        if event:
            self._page.screen.seen = self._seen
            canvas.callbacks.process(event.name, event)
        else:
            self.send_picture()

    def send_picture(self) -> None:
        canvas = self._page.canvas
        if self._ready and (canvas.changes, self._size) != self._sent:
            self._ready, self._sent = False, (canvas.changes, self._size)
            self._sent_scene = self._page.screen.scene
            with suppress(WebSocketClosedError):
                sending = self.write_message(canvas.picture(self._size), binary=True)
                sending.add_done_callback(lambda sent: sent.exception())
