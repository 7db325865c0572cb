"""A pack, a way to drive `AsyncClient` like the others, and a proxy that misbehaves on request."""

import inspect
import json
import socket
import threading
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal

from doxa import AsyncClient

TILL = Path(__file__).parent / "till"
TOKEN = "a-token-for-the-tests"
PEOPLE = {"boss": {"role_enum": "admin"}, "bot": {"type_enum": "Agent"}, "ann": {}}


def register(server):
    for name, role in PEOPLE.items():
        person = {"type": "Person", "id": name, "properties": {"name": name, **role}}
        answer = server.client(name, TOKEN).post("/entities", json=person)
        assert answer.is_success, answer.text


class Awaited:
    """An `AsyncClient` on an event loop in another thread, whose methods block."""

    def __init__(self, client, portal):
        self._client, self._portal = client, portal

    def __getattr__(self, name):
        member = getattr(self._client, name)
        if inspect.iscoroutine(member):
            return self._portal.call(lambda: member)
        if inspect.iscoroutinefunction(member):
            return lambda *args, **kwargs: self._portal.call(partial(member, *args, **kwargs))
        return lambda *args: Awaited(member(*args), self._portal)


@contextmanager
def awaited(url, **options):
    with start_blocking_portal() as portal:
        client = Awaited(AsyncClient(url, **options), portal)
        yield client
        client.close()


class Proxy(ThreadingHTTPServer):
    """Each request takes the next of `faults`, and passes unharmed when there is none.

    "drop" and "cut" let the server answer, and then send none or half of it. "hang" sends it only
    once `released` is set. A status and headers are answered in the server's place.
    """

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.seen, self.bodies = [], [], []
        self.hanging, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has given up is expected."""


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        proxy.seen.append((self.command, self.path, self.headers.get("idempotency-key")))
        with suppress(ValueError):
            proxy.bodies.append(json.loads(body, parse_float=Decimal))
        fault = proxy.faults.pop(0) if proxy.faults else None
        if isinstance(fault, tuple):
            status, headers, content = fault
            return self.answer(status, {"content-length": len(content)} | headers, content)
        upstream = HTTPConnection(proxy.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        answer = upstream.getresponse()
        content = answer.read()
        upstream.close()
        if fault == "drop":
            return self.connection.shutdown(socket.SHUT_RDWR)
        if fault == "hang":
            proxy.hanging.set()
            proxy.released.wait()
        sent = content[: len(content) // 2] if fault == "cut" else content
        return self.answer(answer.status, answer.headers, sent)

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = relay
