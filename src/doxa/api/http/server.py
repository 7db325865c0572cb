"""Run the application on a socket, from before the store is open until a signal ends it."""

import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio.to_thread
import uvicorn
from starlette.applications import Starlette

from doxa.errors import Unavailable
from doxa.settings import Settings
from doxa.web.watch import Watch

_QUICK_START_SECONDS = 5
_SPARE_THREADS = 40


def run(app: Starlette, listener: socket.socket, settings: Settings) -> None:
    if settings.request_log == "on":
        _log_requests()
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=settings.shutdown_timeout,
    )
    # A request holds a thread while it waits. With fewer threads than places in the two lines, the
    # rest would queue unseen and without limit, and /health among them.
    threads = settings.readers + 2 * settings.max_waiting + _SPARE_THREADS
    _Server(config, threads, app.state.watch).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, threads: int, watch: Watch) -> None:
        super().__init__(config)
        self._threads = threads
        self._watch = watch

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        anyio.to_thread.current_default_thread_limiter().total_tokens = self._threads
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._watch.stop()
        await super().shutdown(sockets)


def _log_requests() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logger = logging.getLogger("doxa.requests")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False


@contextmanager
def starting(listener: socket.socket) -> Iterator[None]:
    """Callers wait through a quick start. During a long one they are told that it is under way."""
    server = ThreadingHTTPServer(("", 0), _NotReady, bind_and_activate=False)
    server.socket.close()
    server.socket, server.timeout = listener, 0.05
    started = threading.Event()

    def answer() -> None:
        started.wait(_QUICK_START_SECONDS)
        while not started.is_set():
            server.handle_request()

    thread = threading.Thread(target=answer, name="starting")
    thread.start()
    try:
        yield
    finally:
        started.set()
        thread.join()


class _NotReady(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        refusal = Unavailable("starting", "Doxa is building its index. Try again soon.")
        body = json.dumps(refusal.as_json()).encode()
        self.send_response(refusal.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *arguments: object) -> None:
        """The standard line would show the query string."""
