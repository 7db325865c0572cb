"""Whether getting, listing and searching entities cost the same in a store ten times the size.

python -m benchmarks.entities
"""

import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import (
    CACHE,
    Client,
    Figure,
    background_work,
    main,
    medians,
    milliseconds,
    scratch,
)
from doxa import KnowledgeBase
from tests.servers import Server

PEOPLE = 10
START = datetime(2026, 1, 1, tzinfo=UTC)
HEADING = """PREFIX e: <urn:doxa:entity:> PREFIX mem: <urn:doxa:memory:>
PREFIX doxa: <urn:doxa:vocab:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""


def export(size: int) -> Iterator[str]:
    """Tasks and notes of ten people, a fifth of them private. Each code word is in ten titles."""
    chance = random.Random(0)
    yield HEADING
    for n in range(PEOPLE):
        yield f'<urn:doxa:graph:p{n}:public> {{ e:p{n} a mem:Person ; mem:name "Person {n}" }}\n'
    for n in range(size):
        owner = f"p{chance.randrange(PEOPLE)}"
        audience = f"user:{owner}" if n % 5 == 4 else "public"
        status = chance.choice(["open", "done"])
        body = f'mem:Task ; mem:status_enum "{status}"' if n % 2 else 'mem:Note ; mem:content "A"'
        yield (
            f"<urn:doxa:graph:{owner}:{audience}> {{ e:n{n} a {body} ; "
            f'mem:title "Look into code{n // 10}x" ; '
            f'doxa:updated "{(START + timedelta(seconds=n)).isoformat()}"^^xsd:dateTime }}\n'
        )


def store_of(size: int) -> Path:
    """Loaded once, and kept between runs."""
    kept = CACHE / f"entities-{size}"
    if not kept.exists():
        with scratch() as folder:
            (folder / "entities.trig").write_text("".join(export(size)))
            with KnowledgeBase(folder / "store") as kb:
                kb.load(folder / "entities.trig")
            CACHE.mkdir(exist_ok=True)
            shutil.move(folder / "store", kept)
    return kept


def reads(client: Client, size: int) -> dict[str, Callable[[], Any]]:
    chance = random.Random(1)

    def read(method: str, path: str, body: Any = None) -> None:
        if not client.json(method, path, body):
            raise RuntimeError(f"{method} {path} found nothing.")

    return {
        "get": lambda: read("GET", f"/entities/n{5 * chance.randrange(size // 5)}"),
        "list of 100": lambda: read("GET", "/entities?type=Task"),
        "query for 100": lambda: read("POST", "/entities/query?type=Task", {"status": "open"}),
        "search": lambda: read("GET", f"/search?q=code{chance.randrange(size // 10)}x"),
    }


def run(quick: bool) -> list[Figure]:
    small, large = sizes = (500, 5_000) if quick else (10_000, 100_000)
    figures, calls = [], {}
    with scratch() as folder, ExitStack() as servers:
        for size in sizes:
            data = shutil.copytree(store_of(size), folder / str(size))
            server = servers.enter_context(Server(data))
            seconds = background_work(server.url)
            figures.append(Figure(f"Background work after loading {size:,} entities", seconds, "s"))
            Client(server.url, "p0").query("ASK {}")  # It starts a reader.
            calls[size] = reads(Client(server.url, "p0"), size)
        for name in calls[small]:
            first = {size: milliseconds(calls[size][name]) for size in sizes}
            times = medians({f"{size:,}": calls[size][name] for size in sizes}, rounds=50)
            figures += [Figure(f"Entity {name} at {at}", ms, "ms") for at, ms in times.items()]
            ratio = times[f"{large:,}"] / times[f"{small:,}"]
            figures.append(Figure(f"Entity {name}, {large:,} against {small:,}", ratio, "x", 2))
            if name in ("list of 100", "search"):
                label = f"The first {name} at {large:,}, against a later one"
                figures.append(Figure(label, first[large] / times[f"{large:,}"], "x", 10))
    return figures


if __name__ == "__main__":
    main(run)
