"""Queries over HTTP: beside the `oxigraph` server holding the same closure, and under load."""

import itertools
import json
import select
import socket
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode, urlsplit

from benchmarks.harness import (
    Client,
    Figure,
    cached_store,
    main,
    medians,
    milliseconds,
    percentile,
    scratch,
)
from tests.outside_data import DATA
from tests.peers import OXIGRAPH, oxigraph_server
from tests.servers import Server

QUERIES = json.loads((DATA / "lubm" / "queries.json").read_text())
POINTS = [
    f"SELECT ?name {{ <http://www.Department0.University0.edu/UndergraduateStudent{n}> "
    "<http://swat.cse.lehigh.edu/onto/univ-bench.owl#name> ?name }"
    for n in range(500)
]
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a a ?b . ?c a ?d . ?e a ?f }"
WRITES_A_SECOND = 20
READS_A_SECOND = 200


def run(quick: bool) -> list[Figure]:
    datasets = ["LUBM(1)"] if quick else ["LUBM(1)", "LUBM(10)"]
    return [
        replace(figure, name=f"{dataset}, {figure.name}")
        for dataset in datasets
        for figure in _measure(dataset, quick)
    ]


def _measure(dataset: str, quick: bool) -> list[Figure]:
    rounds = 3 if quick else 15 if dataset == "LUBM(1)" else 7
    with cached_store(dataset) as data, ExitStack() as stack:
        server = stack.enter_context(Server(data))
        doxa = Client(server.url)
        peer = stack.enter_context(_peer(doxa))
        _check_answers(doxa, peer, dataset)
        figures = _point_query(doxa, peer, 100 if quick else 2000)
        figures += _lubm_queries(_lubm_times(doxa, peer, rounds))
        return figures + _under_load(server.url, 1 if quick else 5, 100 if quick else 400)


@contextmanager
def _peer(doxa: Client) -> Iterator[Client]:
    """On disk and compacted, with all that Doxa's default graph holds in its own."""
    headers = {"Accept": "application/n-triples", "Content-Type": "application/sparql-query"}
    with scratch() as folder:
        file, store = folder / "closure.nt", folder / "store"
        file.write_bytes(doxa.request("POST", "/sparql", "CONSTRUCT WHERE { ?s ?p ?o }", headers))
        for command in (["load", "--file", file], ["optimize"]):
            subprocess.run([OXIGRAPH, *command, "-l", store], check=True, capture_output=True)
        with oxigraph_server("-l", store) as url:
            yield Client(url)


def _check_answers(doxa: Client, peer: Client, dataset: str) -> None:
    counts = dict.fromkeys(POINTS[::50], 1)
    counts |= {q["query"]: q["lubm1_answers"] if dataset == "LUBM(1)" else None for q in QUERIES}
    for text, count in counts.items():
        ours, theirs = _rows(doxa, text), _rows(peer, text)
        if ours != theirs or count not in (None, ours.total()):
            raise RuntimeError(f"{ours.total()} rows against {theirs.total()} for {text}")


def _rows(client: Client, text: str) -> Counter[str]:
    rows = json.loads(client.query(text))["results"]["bindings"]
    return Counter(json.dumps(row, sort_keys=True) for row in rows)


def _point_query(doxa: Client, peer: Client, rounds: int) -> list[Figure]:
    serial = itertools.count()

    def ask(client: Client) -> None:
        """No text comes twice, so that no cache of parsed queries helps."""
        n = next(serial)
        client.query(f"{POINTS[n // 2 % len(POINTS)]} # {n}")

    times = medians({"doxa": partial(ask, doxa), "peer": partial(ask, peer)}, rounds, 20)
    return _compared("point query", times["doxa"], times["peer"])


def _lubm_times(doxa: Client, peer: Client, rounds: int) -> list[dict[str, float]]:
    return [
        medians(
            {"doxa": partial(doxa.query, q["query"]), "peer": partial(peer.query, q["query"])},
            rounds,
            warm_up=0,  # Checking the answers was that.
        )
        for q in QUERIES
    ]


def _totals(times: list[dict[str, float]]) -> list[float]:
    return [sum(time[side] for time in times) for side in ("doxa", "peer")]


def _lubm_queries(times: list[dict[str, float]]) -> list[Figure]:
    ratios = [time["doxa"] / time["peer"] for time in times]
    return [
        *_compared("the 14 queries in all", *_totals(times), at_most=1.25),
        Figure("geometric mean of the ratios", statistics.geometric_mean(ratios), "x"),
        Figure(f"worst ratio (query {ratios.index(max(ratios)) + 1})", max(ratios), "x"),
    ]


def _compared(name: str, ours: float, theirs: float, at_most: float | None = None) -> list[Figure]:
    return [
        Figure(f"{name}: Doxa", ours, "ms"),
        Figure(f"{name}: oxigraph server", theirs, "ms"),
        Figure(f"{name}: ratio", ours / theirs, "x", at_most=at_most),
    ]


def _under_load(url: str, rounds: int, reads: int) -> list[Figure]:
    """Idle and busy spells take turns."""
    reader, writer = Client(url), Client(url, "writer")
    person = {"type": "Person", "properties": {"name": "Writer", "type_enum": "Agent"}}
    writer.json("POST", "/entities", person)
    idle, busy, writes = [], [], itertools.count()
    for _ in range(rounds):
        idle += _read(reader, reads)
        with _runaway(url), _writing(writer, writes):
            time.sleep(0.1)  # The runaway takes a reader, and the next read may start another.
            busy += _read(reader, reads)
    ours, base = percentile(busy, 99), percentile(idle, 99)
    return [
        Figure("point query p99, idle", base, "ms"),
        Figure("point query p99, beside a writer and a runaway query", ours, "ms"),
        Figure("point query p99, busy against idle", ours / base, "x", at_most=5),
        Figure("point query, slowest while busy", max(busy), "ms"),
    ]


def _read(client: Client, count: int) -> list[float]:
    samples = []
    for text in itertools.islice(itertools.cycle(POINTS), count):
        samples.append(milliseconds(partial(client.query, text)))
        time.sleep(1 / READS_A_SECOND)
    return samples


@contextmanager
def _runaway(url: str) -> Iterator[None]:
    """Leaving closes the connection, which stops the query."""
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        target = f"/sparql?{urlencode({'query': RUNAWAY})}"
        connection.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        yield
        if select.select([connection], [], [], 0)[0]:
            raise RuntimeError(f"The runaway query ended early: {connection.recv(500)!r}")
    time.sleep(0.5)


@contextmanager
def _writing(client: Client, serial: Iterator[int]) -> Iterator[None]:
    done = threading.Event()

    def write() -> None:
        while not done.wait(1 / WRITES_A_SECOND):
            client.update(
                f"INSERT DATA {{ <urn:x:student{next(serial)}> a "
                "<http://swat.cse.lehigh.edu/onto/univ-bench.owl#GraduateStudent> }"
            )

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        try:
            yield
        finally:
            done.set()
    writing.result()


if __name__ == "__main__":
    main(run)
