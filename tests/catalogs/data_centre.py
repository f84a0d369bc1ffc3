"""An FDSN server on loopback, written from the specification, that fails on request."""

import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from obspy import Catalog, Stream, UTCDateTime

from tests.catalogs import observatory


class DataCentre(HTTPServer):
    """``fault`` sees each request as (path, lines of a bulk request), and may return an answer of its own."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stream, self.catalog = observatory.everything(), observatory.catalog()
        self.requests = []
        self.fault = lambda path, lines: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def fail_with(self, *answers):
        left = iter(answers)
        self.fault = lambda path, lines: next(left, None)

    @property
    def bulks(self):
        return [lines for _, lines in self.requests if lines]

    def dataselect(self, lines):
        found = Stream()
        for network, station, location, channel, start, end in lines:
            chosen = self.stream.select(network, station, location.strip("-"), channel)
            found += chosen.slice(UTCDateTime(start), UTCDateTime(end))
        return written(found, "MSEED", reclen=512)

    def answer(self, path, lines):
        service, terms = urlsplit(path).path, dict(parse_qsl(urlsplit(path).query))
        if service == "/fdsnws/dataselect/1/version":
            return 200, b"1.1.0"
        if service == "/fdsnws/dataselect/1/query":
            body = self.dataselect(lines)
        elif service == "/fdsnws/station/1/query":
            circle = {key: float(terms[key]) for key in ("latitude", "longitude", "maxradius")}
            text = io.StringIO()
            observatory.inventory().select(channel=terms["channel"], **circle).write(text, "STATIONTXT")
            body = text.getvalue().encode()
        elif service == "/fdsnws/event/1/query":
            start, end = UTCDateTime(terms["starttime"]), UTCDateTime(terms["endtime"])
            body = written(Catalog([e for e in self.catalog if start <= e.origins[0].time <= end]), "QUAKEML")
        else:
            return 404, b"Not found"
        return (200, body) if body else (204, b"")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        lines = [line.split() for line in posted.splitlines()]
        assert not posted or self.headers["Content-Type"] == "text/plain"
        self.server.requests.append((self.path, lines))
        status, body, *more = self.server.fault(self.path, lines) or self.server.answer(self.path, lines)
        if status is None:
            return
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(*more)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def written(thing, file_format, **options):
    buffer = io.BytesIO()
    if len(thing):
        thing.write(buffer, file_format, **options)
    return buffer.getvalue()
