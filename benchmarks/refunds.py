"""What judging a refund costs as the store and its past refunds grow, beside whole-graph pySHACL.

python -m benchmarks.refunds

Doxa is timed over HTTP, with the reading of the action, the trial of its effect and the storing of
its verdict. pySHACL is timed in this process, on a graph that it has in memory.
"""

import random
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import pyshacl
import rdflib

from benchmarks.harness import Client, Figure, main, medians, milliseconds, scratch
from doxa import KnowledgeBase
from tests.outside_data import ROOT
from tests.servers import Server

PACK = ROOT / "ontology" / "refunds"
HEADING = """@prefix shop: <https://shop.example.org/> . @prefix doxa: <urn:doxa:vocab:> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
PER_ORDER, PER_REFUND = 4, 5
"""Asserted triples."""
SPELL = 30


def refund(name: str, order: int, day: date) -> str:
    return (
        f"shop:{name} a shop:Refund ; shop:forOrder shop:order{order} ; shop:amount 0.01 ; "
        f'doxa:at "{day}T00:00:00Z"^^xsd:dateTime ; doxa:day "{day}"^^xsd:date .\n'
    )


def orders_in(size: int) -> int:
    return (size - PER_REFUND * (size // 100)) // PER_ORDER


def shop(size: int) -> Iterator[str]:
    """One past refund for each hundred triples. Half are of today, and count against its limit."""
    chance, today = random.Random(0), datetime.now(UTC).date()
    yield HEADING
    for n in range(orders_in(size)):
        yield (
            f"shop:order{n} a shop:Order ; shop:customer shop:customer{n // 5} ; "
            f"shop:total {chance.randrange(50, 500)}.{chance.randrange(100):02} ; "
            f"shop:status shop:{'Shipped' if n % 2 else 'Delivered'} .\n"
        )
    for n in range(size // 100):
        day = today - timedelta(days=n % 2 * chance.randint(1, 365))
        yield refund(f"refund{n}", 2 * chance.randrange(orders_in(size) // 2), day)


def store_of(size: int, folder: Path) -> Path:
    file, data = folder / f"{size}.ttl", folder / str(size)
    file.write_text("".join(shop(size)))
    with KnowledgeBase(data) as kb:
        kb.install(PACK)
        kb.load(file)
    return data


def requests(url: str, size: int) -> dict[str, Callable[[], Any]]:
    admin, chance = Client(url, "root"), random.Random(1)
    person = {"name": "Root", "speaker_id": "root", "role_enum": "admin"}
    admin.json("POST", "/entities", {"type": "Person", "properties": person})

    def send(path: str, shipped: bool) -> None:
        order = 2 * chance.randrange(orders_in(size) // 2) + shipped
        action = {"@type": "Refund", "forOrder": f"shop:order{order}", "amount": 0.25}
        admin.json("POST", path, action, expect=[422 if shipped else 200])

    return {
        "Judging a refund": lambda: send("/actions/validate", False),
        "Refusing a refund": lambda: send("/actions/validate", True),
        "Committing a refund": lambda: send("/actions", False),
    }


def whole_graph(file: Path) -> Callable[[], None]:
    """The same shapes, on data that is parsed and has its inferences already.

    Past refunds lose their type, or pySHACL would judge each of them again.
    """
    today, shapes = datetime.now(UTC).date(), rdflib.Graph()
    for part in PACK.glob("*.ttl"):
        text = part.read_text().replace("$today", f"'{today}'^^xsd:date")
        prologue = HEADING.replace("@prefix", "PREFIX").replace(" .", "")
        shapes.parse(data=text.replace('sh:select """', f'sh:select """{prologue}'))
    data = rdflib.Graph().parse(data=file.read_text().replace("a shop:Refund ;", ""))
    data.parse(data=HEADING + refund("proposed", 0, today))
    data.update(
        "PREFIX shop: <https://shop.example.org/> "
        "INSERT { ?order a shop:DeliveredOrder } WHERE { ?order shop:status shop:Delivered }"
    )

    def validate() -> None:
        conforms, _, report = pyshacl.validate(data, shacl_graph=shapes, inplace=True)
        if not conforms:
            raise RuntimeError(report[:1000])

    return validate


def beside(judge: Callable[[], Any], validate: Callable[[], None], count: int) -> list[float]:
    """The median of each. A spell of refunds takes turns with one validation of the graph."""
    ours, theirs = [], []
    while len(ours) < count:
        ours += [milliseconds(judge) for _ in range(SPELL)]
        theirs.append(milliseconds(validate))
    return [statistics.median(ours), statistics.median(theirs)]


def run(quick: bool) -> list[Figure]:
    small, middle, large = sizes = (1_000, 5_000, 20_000) if quick else (1_000, 100_000, 1_000_000)
    figures, calls, rounds = [], {}, 10 if quick else 200
    with scratch() as folder, ExitStack() as servers:
        for size in sizes:
            server = servers.enter_context(Server(store_of(size, folder), request_log="off"))
            calls[size] = requests(server.url, size)
        first = milliseconds(calls[large]["Judging a refund"])
        figures.append(Figure(f"First refund after a start, at {large:,} triples", first, "ms"))
        for name in calls[small]:
            times = medians({size: calls[size][name] for size in sizes}, rounds)
            figures += [Figure(f"{name} at {size:,} triples", times[size], "ms") for size in sizes]
            label = f"{name}, {large:,} with {large // 100:,} past refunds against {small:,}"
            figures.append(Figure(label, times[large] / times[small], "x", at_most=1.5))
        judging, baseline = beside(
            calls[middle]["Judging a refund"], whole_graph(folder / f"{middle}.ttl"), rounds
        )
    target = None if quick else 1000
    return [
        *figures,
        Figure(f"Judging a refund at {middle:,} triples, in turns with pySHACL", judging, "ms"),
        Figure(f"Whole-graph pySHACL at {middle:,} triples", baseline, "ms"),
        Figure(
            "Whole-graph pySHACL against judging a refund", baseline / judging, "x", at_least=target
        ),
    ]


if __name__ == "__main__":
    main(run)
