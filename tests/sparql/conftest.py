import socketserver
import threading

import pytest


@pytest.fixture(scope="module")
def endpoint():
    """A server on loopback that answers nothing, and counts the connections made to it."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.connections += 1

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.connections = 0
        server.url = f"http://127.0.0.1:{server.server_address[1]}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
