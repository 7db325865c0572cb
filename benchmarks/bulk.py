"""One large load into a server that goes on judging, and the store that it leaves, beside Oxigraph.

python -m benchmarks.bulk [--copies N] [--entities N]

The cheap figures come first, and each is printed as soon as it is known.
"""

import json
import random
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks import entities as memories
from benchmarks import refunds
from benchmarks.copies import asserted, inferred
from benchmarks.harness import (
    Client,
    Figure,
    background_work,
    main,
    medians,
    memory_mb,
    milliseconds,
    scratch,
)
from benchmarks.loading import timed
from benchmarks.queries import QUERIES
from tests.peers import OXIGRAPH, oxigraph_server
from tests.servers import DOXA, Server

ADMIN, CLERK = "root", "clerk"
SHOP = 10_000
"""Triples of orders and past refunds, which the actions are judged against."""
PAUSE = 0.5
"""Seconds between samples during a load. More of them would take its cores."""
PATIENCE = 6 * 3600
QUERY_SECONDS, QUERY_ROUNDS = 2, 7
"""A query is asked again until one of these is reached."""
STUDENT = "<urn:x:student> a <http://swat.cse.lehigh.edu/onto/univ-bench.owl#GraduateStudent>"


def run(quick: bool, copies: int | None, entities: int | None) -> Iterator[Figure]:
    dataset = "LUBM(1)" if quick else "LUBM(10)"
    numbers = range(copies or (2 if quick else 10))
    one_more = range(len(numbers), len(numbers) + 1)
    file, addition = asserted(dataset, numbers), asserted("LUBM(1)", one_more)
    yield _small_load(1 if quick else 3)
    with scratch() as folder:
        theirs = _peer_load(folder / "peer", file)
        yield Figure("The large load: oxigraph load", theirs, "s")
        with _shop(folder / "large") as large:
            yield from _large_load(large, file, theirs)
            with _shop(folder / "small") as small:
                yield from _small_changes(large, small, addition, 10 if quick else 50)
            yield from _first_reads(large, folder, entities or (1000 if quick else 20_000))
            rest = addition, inferred("LUBM(1)", one_more), inferred(dataset, numbers)
            _peer_load(folder / "peer", *rest)
            timed([OXIGRAPH, "optimize", "--location", folder / "peer"])
            with oxigraph_server("--location", folder / "peer") as peer:
                yield from _queries(*(Client(url, timeout=PATIENCE) for url in (large.url, peer)))


def _small_load(rounds: int) -> Figure:
    def once() -> float:
        with scratch() as folder:
            return timed([*DOXA, "load", asserted("LUBM(1)", range(1)), "--data", folder])[0]

    seconds = statistics.median(once() for _ in range(rounds))
    return Figure("LUBM(1) into a new folder: doxa load", seconds, "s")


def _peer_load(store: Path, *files: Path) -> float:
    return timed([OXIGRAPH, "load", "--location", store, "--file", *files])[0]


@contextmanager
def _shop(data: Path) -> Iterator[Server]:
    """A server with the pack `refunds` and a few orders. Only its queries' deadline is raised."""
    with Server(data, "--ontology", "refunds", query_timeout=PATIENCE, request_log="off") as server:
        for name, role in (ADMIN, {"role_enum": "admin"}), (CLERK, {"type_enum": "Agent"}):
            person = {"type": "Person", "properties": {"name": name, **role}}
            Client(server.url, name).json("POST", "/entities", person)
        orders, turtle = "".join(refunds.shop(SHOP)), {"Content-Type": "text/turtle"}
        Client(server.url, ADMIN).request("POST", "/store?default", orders, turtle)
        yield server


def _load_command(server: Server, file: Path) -> list[str]:
    return [*DOXA, "load", str(file), "--url", server.url, "--speaker", ADMIN]


def _large_load(server: Server, file: Path, theirs: float) -> Iterator[Figure]:
    validate, commit = (_refund(server, path) for path in ("/actions/validate", "/actions"))
    validate(), commit()  # So that their processes have started.
    start, memory = time.perf_counter(), partial(memory_mb, server.process.pid)
    with (
        psutil.Popen(_load_command(server, file), stdout=subprocess.PIPE, text=True) as command,
        _sampling(lambda: memory() + _memory_while_alive(command.pid)) as sizes,
        _sampling(validate) as validations,
        _sampling(commit) as commits,
    ):
        closing_line = command.communicate()[0]
        ours = time.perf_counter() - start
    if not (read := re.match(r"Read ([\d,]+) quads", closing_line)):
        raise RuntimeError(f"The load failed. The server says:\n{server.output}")
    yield Figure("The large load: triples", int(read[1].replace(",", "")), "")
    yield Figure("The large load: doxa load --url", ours, "s")
    yield Figure("The large load: doxa load / oxigraph load", ours / theirs, "x", at_most=4)
    yield Figure("The large load: peak memory of all processes", max(sizes), "MB", at_most=4000)
    for name, times, limit in ("validation", validations, 1000), ("commit", commits, 5000):
        yield Figure(f"During it: median {name}", statistics.median(times), "ms")
        yield Figure(f"During it: longest {name}", max(times), "ms", at_most=limit)
    with _sampling(memory) as sizes:
        seconds = background_work(server.url)
    yield Figure("Background work after it", seconds, "s")
    yield Figure("Background work: peak memory of all processes", max(sizes), "MB", at_most=4000)


def _refund(server: Server, path: str) -> Callable[[], float]:
    client, chance = Client(server.url, CLERK, PATIENCE), random.Random(path)

    def send() -> None:
        client.json("POST", path, refunds.action(SHOP, chance) | {"amount": 0.01})

    return partial(milliseconds, send)


def _memory_while_alive(pid: int) -> float:
    try:
        return memory_mb(pid)
    except psutil.NoSuchProcess:
        return 0


@contextmanager
def _sampling(sample: Callable[[], float]) -> Iterator[list[float]]:
    """In a thread of its own, from the start of the block to its end."""
    samples, done = list[float](), threading.Event()

    def repeat() -> None:
        samples.append(sample())
        while not done.wait(PAUSE):
            samples.append(sample())

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat)
        try:
            yield samples
        finally:
            done.set()
    repeating.result()


def _small_changes(large: Server, small: Server, addition: Path, rounds: int) -> Iterator[Figure]:
    into_empty = timed(_load_command(small, asserted("LUBM(1)", range(1))))[0]
    background_work(small.url)
    times = medians({"large": _one_triple(large), "small": _one_triple(small)}, rounds)
    yield Figure("One triple in and out: the large store", times["large"], "ms")
    yield Figure("One triple in and out: LUBM(1)", times["small"], "ms")
    yield Figure("One triple in and out: ratio", times["large"] / times["small"], "x", at_most=2)
    into_large = timed(_load_command(large, addition))[0]
    yield Figure("100,000 triples: into the large store", into_large, "s")
    yield Figure("100,000 triples: into an empty store", into_empty, "s")
    yield Figure("100,000 triples: ratio", into_large / into_empty, "x", at_most=3)


def _one_triple(server: Server) -> Callable[[], Any]:
    client = Client(server.url, ADMIN)
    return lambda: [client.update(f"{verb} DATA {{ {STUDENT} }}") for verb in ("INSERT", "DELETE")]


def _first_reads(server: Server, folder: Path, size: int) -> Iterator[Figure]:
    (file := folder / "entities.trig").write_text("".join(memories.export(size)))
    timed(_load_command(server, file))
    yield Figure(f"Background work after {size:,} entities more", background_work(server.url), "s")
    client = Client(server.url, "p0", PATIENCE)
    yield Figure(
        "Then the first request, ASK {}", milliseconds(lambda: client.query("ASK {}")), "ms"
    )
    reads = memories.reads(client, size)
    for name in "list of 100", "search":
        first = milliseconds(reads[name])
        later = medians({name: reads[name]}, rounds=20, warm_up=0)[name]
        yield Figure(f"Then the first {name}", first, "ms")
        yield Figure(f"Then the first {name} / a later one", first / later, "x", at_most=10)


def _queries(doxa: Client, peer: Client) -> Iterator[Figure]:
    ours, theirs, wrong = 0.0, 0.0, 0
    for query in QUERIES:
        (own_rows, own_time), (rows, peer_time) = _ask_in_turns(query["query"], doxa, peer)
        ours, theirs, wrong = ours + own_time, theirs + peer_time, wrong + (own_rows != rows)
        print(
            f"  Query {query['id']}: {own_rows:,} rows in {own_time:,.0f} ms, "
            f"against {rows:,} in {peer_time:,.0f} ms",
            flush=True,
        )
    yield Figure("The large store, the 14 queries: wrong counts", wrong, "", at_most=0)
    yield Figure("The large store, the 14 queries: Doxa", ours / 1000, "s")
    yield Figure("The large store, the 14 queries: oxigraph server", theirs / 1000, "s")
    yield Figure("The large store, the 14 queries: ratio", ours / theirs, "x", at_most=1.25)


def _ask_in_turns(text: str, *clients: Client) -> list[tuple[int, float]]:
    """For each client, the rows that it gives and its median milliseconds."""
    answers: dict[Client, bytes] = {}
    times: dict[Client, list[float]] = {client: [] for client in clients}

    def ask(client: Client) -> None:
        answers[client] = client.query(text)

    enough = time.perf_counter() + QUERY_SECONDS
    for _ in range(QUERY_ROUNDS):
        for client in clients:
            times[client].append(milliseconds(partial(ask, client)))
        if time.perf_counter() > enough:
            break
    return [
        (len(json.loads(answers[client])["results"]["bindings"]), statistics.median(times[client]))
        for client in clients
    ]


if __name__ == "__main__":
    main(run, copies="of the dataset; by default 10", entities="to list; by default 20,000")
