"""A server over a long life: a long run of writes, and start-up and memory on a large store."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import (
    MB,
    Client,
    Figure,
    cached_store,
    main,
    memory_mb,
    milliseconds,
    scratch,
)
from doxa.settings import Settings
from tests.crashes import ADMIN, prepare, register_admin
from tests.servers import Server

WINDOW = 1000
STUDENTS = "SELECT * { ?s a <http://swat.cse.lehigh.edu/onto/univ-bench.owl#Student> } LIMIT 10"


class Sample(NamedTuple):
    write_ms: float
    memory_mb: float
    writer_mb: float
    clones_mb: float
    index_mb: float


def writer_mb(server: Server) -> float:
    """The writer is told from the other children by its cap. 0 while it is replaced."""
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            if child.rlimit(psutil.RLIMIT_DATA)[0] == Settings.writer_memory_mb * 2**20:
                return float(child.memory_info().rss) / MB
    return 0


def disk_mb(server: Server) -> tuple[float, float]:
    """The size of the files that only clones hold, and of the index's."""

    def sizes(folder: Path) -> dict[int, int]:
        found = {}
        for file in folder.rglob("*"):
            with suppress(FileNotFoundError):
                found[file.stat().st_ino] = file.stat().st_size
        return found

    clones, index = sizes(server.data / "scratch"), sizes(server.data / "index")
    own = sum(size for inode, size in clones.items() if inode not in index)
    return own / MB, sum(index.values()) / MB


def write(client: Client, n: int) -> None:
    """In turn: add a fact with inferences, overwrite one value, create an entity, change one."""
    match n % 4:
        case 0:
            client.update(f"INSERT DATA {{ <urn:x:{n}> a <urn:x:Step> }}")
        case 1:
            old = "<urn:x:counter> <urn:x:is> ?old"
            new = f"<urn:x:counter> <urn:x:is> {n}"
            client.update(f"DELETE {{ {old} }} INSERT {{ {new} }} WHERE {{ OPTIONAL {{ {old} }} }}")
        case 2:
            topic = {"id": f"topic_{n}", "type": "Topic", "properties": {"name": f"Topic {n}"}}
            client.json("POST", "/entities", topic)
        case 3:
            client.json("PATCH", "/entities/topic_2", {"properties": {"name": f"Name {n}"}})


def long_run(writes: int) -> list[Figure]:
    samples = []
    with scratch() as folder, Server(folder, request_log="off") as server:
        prepare(server)
        client = Client(server.url, ADMIN)
        for n in range(4):  # Keeps the children's start out of the first window.
            write(client, n)
        for start in range(4, writes + 4, WINDOW):
            times = [milliseconds(partial(write, client, n)) for n in range(start, start + WINDOW)]
            client.query("ASK { ?s a <urn:x:Thing> }")
            memory = memory_mb(server.process.pid), writer_mb(server)
            samples.append(Sample(statistics.mean(times), *memory, *disk_mb(server)))
    first, last = samples[0].write_ms, samples[-1].write_ms
    figures = [
        Figure(f"Mean write, first {WINDOW:,} of {writes:,}", first, "ms"),
        Figure(f"Mean write, last {WINDOW:,}", last, "ms"),
        Figure(f"Mean write, slowest {WINDOW:,}", max(s.write_ms for s in samples), "ms"),
        Figure("Last writes against the first", last / first, "x", at_most=1.5),
    ]
    half = len(samples) // 2
    peaks = {
        "memory": "memory_mb",
        "memory of the writer": "writer_mb",
        "disk held by clones": "clones_mb",
        "index": "index_mb",
    }
    for name, field in peaks.items():
        for part, some in ("first", samples[:half]), ("second", samples[half:]):
            peak = max(getattr(sample, field) for sample in some)
            figures.append(Figure(f"Peak {name}, {part} half of the writes", peak, "MB"))
    early, late = (max(s.writer_mb for s in some) for some in (samples[:half], samples[half:]))
    label = "Peak memory of the writer, second half against the first"
    return [*figures, Figure(label, late / early, "x", at_most=1.1)]


def start_and_ask(folder: Path) -> float:
    began = time.perf_counter()
    with Server(folder) as server:
        Client(server.url).query(STUDENTS)
        return time.perf_counter() - began


def large_store(dataset: str, rounds: int) -> list[Figure]:
    with scratch() as empty, cached_store(dataset) as full:
        times = [(start_and_ask(empty), start_and_ask(full)) for _ in range(rounds + 1)]
        small, large = map(statistics.median, zip(*times[1:], strict=True))
        with Server(full, request_log="off") as server:
            register_admin(server)
            keep_busy(server)
            memory = memory_mb(server.process.pid)
    return [
        Figure("Start-up to first answer, empty store", small, "s"),
        Figure(f"Start-up to first answer, {dataset}", large, "s"),
        Figure(f"Start-up on {dataset} against an empty store", large / small, "x", at_most=2),
        Figure(f"Memory of all processes serving {dataset}", memory, "MB", at_most=1000),
    ]


def keep_busy(server: Server) -> None:
    """Give the writer work, and have every reader scan the whole store."""
    client = Client(server.url, ADMIN)
    for n in range(200):
        write(client, n)
    scan = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"
    with ThreadPoolExecutor(Settings.readers) as threads:
        list(threads.map(lambda _: Client(server.url).query(scan), range(Settings.readers)))


def run(quick: bool) -> list[Figure]:
    if quick:
        return long_run(2000) + large_store("LUBM(1)", rounds=1)
    return long_run(100_000) + large_store("LUBM(10)", rounds=3)


if __name__ == "__main__":
    main(run)
