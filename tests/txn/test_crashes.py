"""`kill -9` loses nothing, and leaves nothing running."""

import threading
from contextlib import suppress

import httpx
import psutil

from tests.crashes import kill, survive, wait_until
from tests.servers import Server


def test_killing_a_server_during_writes_and_loads_loses_nothing(tmp_path):
    updates, _ = survive(tmp_path / "store", seeds=(0, 1, 5))
    assert updates >= 3


def test_a_reader_in_an_endless_query_ends_with_its_server(tmp_path):
    tables = " ".join(f"VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }}" for n in range(6))
    endless = f"SELECT (COUNT(*) AS ?n) {{ {tables} ?a ?b ?c. ?d ?e ?f }}"

    def ask():
        with suppress(httpx.TransportError):
            server.client().post("/sparql", data={"query": endless})

    with Server(tmp_path, query_timeout=600) as server:
        asking = threading.Thread(target=ask)
        asking.start()
        parent = psutil.Process(server.process.pid)
        wait_until(lambda: 'doxa_busy{pool="readers"} 1' in server.client().get("/metrics").text)
        wait_until(lambda: any(child.cpu_times().user > 1.5 for child in parent.children()))
        assert list(tmp_path.glob("scratch/*/child-*/index"))
        kill(server)
        asking.join()
    assert not list(tmp_path.glob("scratch/*"))
