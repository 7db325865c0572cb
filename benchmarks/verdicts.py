"""Whether counting verdicts costs the same with 100,000 of them as with 1,000.

python -m benchmarks.verdicts
"""

import uuid
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.harness import Client, Figure, main, medians, milliseconds, scratch
from doxa import KnowledgeBase
from doxa.features.actions.verdicts import VERDICT
from doxa.store.folder import Folder
from doxa.store.log.commits import Entry, timestamp
from tests.crashes import ADMIN, register_admin
from tests.outside_data import ROOT
from tests.servers import Server

FEW = 1000


def store_of(size: int, folder: Path) -> Path:
    """Three real verdicts, and copies of them, one for each second before."""
    with KnowledgeBase(data := folder / str(size)) as kb:
        kb.install(ROOT / "ontology" / "refunds")
        kb.load(ROOT / "ontology" / "refunds" / "examples" / "shop.ttl")
        for amount in 1, -1, 10**6:
            kb.validate({"@type": "Refund", "forOrder": "shop:order1", "amount": amount})
    with closing(Folder(data).open_log()) as log:
        real, now = log.records(VERDICT), datetime.now(UTC)
        copies = [
            real[n % 3]._replace(key=uuid.uuid4().hex, time=timestamp(now - timedelta(seconds=n)))
            for n in range(len(real), size)
        ]
        log.append(Entry(None, [], copies))
    return data


def count(client: Client, expected: int) -> None:
    if (total := client.json("GET", "/verdicts/stats")["total"]) != expected:
        raise RuntimeError(f"{total} verdicts were counted, of {expected}.")


def run(quick: bool) -> list[Figure]:
    many, calls = 10_000 if quick else 100_000, {}
    with scratch() as folder, ExitStack() as servers:
        for size in FEW, many:
            server = servers.enter_context(Server(store_of(size, folder), request_log="off"))
            register_admin(server)
            calls[f"{size:,}"] = partial(count, Client(server.url, ADMIN), size)
        first = milliseconds(calls[f"{many:,}"])
        times = medians(calls, 30 if quick else 200)
    with_few, with_many = times.values()
    return [
        Figure(f"First count, after {many:,} verdicts", first, "ms"),
        *(Figure(f"Counting {size} verdicts", ms, "ms") for size, ms in times.items()),
        Figure(f"Counting {many:,} verdicts against {FEW:,}", with_many / with_few, "x", at_most=2),
    ]


if __name__ == "__main__":
    main(run)
