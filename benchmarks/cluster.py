"""What a shared log in PostgreSQL adds to a request. Everything runs on this machine's loopback."""

import statistics
from itertools import count

from benchmarks.harness import Client, Figure, main, milliseconds, scratch
from tests.clusters import Cluster, Postgres
from tests.crashes import ADMIN, prepare
from tests.servers import Server

TURN = 20
"""Requests of one kind in a row, so that a read does not pay for the write before it."""


def run(quick: bool) -> list[Figure]:
    with (
        scratch() as folder,
        Postgres() as postgres,
        Server(folder / "alone", request_log="off") as alone,
        Cluster(folder, postgres.new_database(), request_log="off") as cluster,
    ):
        prepare(alone)
        prepare(cluster.nodes[0])
        local, first, second = (Client(node.url, ADMIN) for node in (alone, *cluster.nodes[:2]))
        numbers = count()

        def write(client: Client) -> float:
            insert = f"INSERT DATA {{ <urn:x:{next(numbers)}> a <urn:x:Step> }}"
            return milliseconds(lambda: client.update(insert))

        def read(client: Client) -> float:
            return milliseconds(lambda: client.query("SELECT ?c { <urn:x:0> a ?c }"))

        def read_after_write(reader: Client, writer: Client) -> float:
            write(writer)
            return read(reader)

        pairs = {
            "Write": (lambda: write(local), lambda: write(first)),
            "Read": (lambda: read(local), lambda: read(first)),
            "Read just after a write (on another node)": (
                lambda: read_after_write(local, local),
                lambda: read_after_write(second, first),
            ),
        }
        figures = []
        for name, pair in pairs.items():
            turns = [
                [statistics.median(call() for _ in range(TURN)) for call in pair]
                for _ in range(3 if quick else 25)
            ]
            sqlite, shared = map(statistics.median, zip(*turns, strict=True))
            figures += [
                Figure(f"{name}, SQLite", sqlite, "ms"),
                Figure(f"{name}, three nodes", shared, "ms"),
                Figure(f"{name}, added", shared - sqlite, "ms"),
            ]
        return figures


if __name__ == "__main__":
    main(run)
