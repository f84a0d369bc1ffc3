"""A web server for one user on this machine, which no other site's page can reach."""

import asyncio
import hmac
import secrets
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.ioloop import PeriodicCallback
from tornado.netutil import bind_sockets
from tornado.web import Application, Finish, RequestHandler

from seisdisc.core.errors import UsageError

LOOPBACK = "127.0.0.1"
LOCAL_NAMES = (LOOPBACK, "localhost", "[::1]")
LONGEST_MESSAGE_BYTES = 65_536
TICK_MS = 300


class Guarded(RequestHandler):
    """Every request needs the token, and a Host and Origin that no other site's page could send."""

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")

    def prepare(self) -> None:
        request = self.request
        given = request.query_arguments.get("token", [b""])[-1]
        expected = f"http://{request.host}"  # Any port: a tunnel's near end may have another number.
        if not (
            hmac.compare_digest(given, self.settings["token"].encode())
            and request.host_name in LOCAL_NAMES
            and request.headers.get("Origin", expected) == expected
        ):
            self.set_status(403)
            self.set_header("Content-Type", "text/plain")
            raise Finish("Open the whole address that seisdisc printed, with its token.\n")

    def get(self, *args: Any, **kwargs: Any) -> Any:
        self.send_error(404)

    def write_page(self, html: str) -> None:
        """Send a page in which only the scripts and styles that say ``nonce="NONCE"`` take effect."""
        nonce = secrets.token_urlsafe(12)
        self.set_header(
            "Content-Security-Policy",
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; "
            "connect-src 'self'; frame-ancestors 'none'",
        )
        self.write(html.replace('nonce="NONCE"', f'nonce="{nonce}"'))


def serve(
    routes: list[Any],
    port: int | None,
    announce: Callable[[str], None],
    stop: threading.Event,
    tick: Callable[[], None],
    usual_port: int = 8642,
    on_stop: Callable[[], None] = lambda: None,
) -> None:
    """Serve until ``stop`` is set or Ctrl-C is pressed. ``tick`` is called a few times a second."""
    listeners, token = listen(port, usual_port), secrets.token_urlsafe(24)

    async def answer() -> None:
        application = Application(
            routes,
            default_handler_class=Guarded,
            token=token,
            log_function=lambda handler: None,  # An access log would hold the token.
            websocket_max_message_size=LONGEST_MESSAGE_BYTES,
        )
        server = HTTPServer(application, max_body_size=LONGEST_MESSAGE_BYTES)
        server.add_sockets(listeners)
        PeriodicCallback(tick, TICK_MS).start()
        await asyncio.to_thread(stop.wait)
        server.stop()
        on_stop()
        await asyncio.sleep(0.1)  # The last answers are still on their way out.
        await server.close_all_connections()

    # In a thread of its own, Ctrl-C cannot cut a change in half, and the caller may have an event loop.
    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, answer())
        try:
            announce(f"http://{LOOPBACK}:{listeners[0].getsockname()[1]}/?token={token}")
            serving.result()
        except KeyboardInterrupt:
            pass
        finally:
            stop.set()


def listen(port: int | None, usual_port: int) -> list[socket.socket]:
    """Take the usual port if it is free, so that one SSH tunnel serves from day to day."""
    try:
        return bind_sockets(usual_port if port is None else port, LOOPBACK)
    except OSError as error:
        if port is None:
            return bind_sockets(0, LOOPBACK)
        raise UsageError(f"cannot listen on port {port}: {error.strerror}; name another") from error
