"""What judging a refund costs as the store and its past refunds grow, beside whole-graph pySHACL.

python -m benchmarks.refunds

Doxa's time covers reading the action, trying its effect and storing its verdict. pySHACL is called
in this process, on a graph that it has in memory. Beside it, Doxa is timed both ways: called from
Python too, and over HTTP.
"""

import random
import shutil
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import pyshacl
import rdflib

from benchmarks.harness import Client, Figure, main, medians, milliseconds, scratch, tidied
from doxa import KnowledgeBase
from tests.outside_data import ROOT
from tests.servers import Server

PACK = ROOT / "ontology" / "refunds"
HEADING = """@prefix shop: <https://shop.example.org/> . @prefix doxa: <urn:doxa:vocab:> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
PER_ORDER, PER_REFUND = 4, 5
"""Asserted triples."""
SPELL = 50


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
    return tidied(data)


def action(size: int, chance: random.Random, shipped: bool = False) -> dict[str, Any]:
    order = 2 * chance.randrange(orders_in(size) // 2) + shipped
    return {"@type": "Refund", "forOrder": f"shop:order{order}", "amount": 0.25}


def requests(url: str, size: int) -> dict[str, Callable[[], Any]]:
    admin, chance = Client(url, "root"), random.Random(1)
    person = {"name": "Root", "speaker_id": "root", "role_enum": "admin"}
    admin.json("POST", "/entities", {"type": "Person", "properties": person})

    def send(path: str, shipped: bool) -> None:
        admin.json("POST", path, action(size, chance, shipped), expect=[422 if shipped else 200])

    return {
        "Judging a refund": lambda: send("/actions/validate", False),
        "Refusing a refund": lambda: send("/actions/validate", True),
        "Committing a refund": lambda: send("/actions", False),
    }


def whole_graph(file: Path) -> Callable[[], None]:
    """The same shapes, on data that is parsed and has its inferences already.

    The shapes of a refund target only the proposed one, or pySHACL would judge the past ones again.
    """
    today, shapes = datetime.now(UTC).date(), rdflib.Graph()
    for part in PACK.glob("*.ttl"):
        text = part.read_text().replace("$today", f"'{today}'^^xsd:date")
        text = text.replace("sh:targetClass shop:Refund ;", "sh:targetNode shop:proposed ;")
        prologue = HEADING.replace("@prefix", "PREFIX").replace(" .", "")
        shapes.parse(data=text.replace('sh:select """', f'sh:select """{prologue}'))
    data = rdflib.Graph().parse(file)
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


def beside_pyshacl(size: int, rounds: int) -> Iterator[Figure]:
    """A spell of refunds by each way in takes turns with one validation of the whole graph."""
    with scratch() as folder, ExitStack() as stack:
        data, chance = store_of(size, folder), random.Random(1)
        kb = stack.enter_context(KnowledgeBase(shutil.copytree(data, folder / "embedded")))
        server = stack.enter_context(Server(data, request_log="off"))

        def call() -> None:
            if not (verdict := kb.validate(action(size, chance)))["conforms"]:
                raise RuntimeError(verdict["summary"])

        ways = {"from Python": call, "over HTTP": requests(server.url, size)["Judging a refund"]}
        validate, theirs, ours = whole_graph(folder / f"{size}.ttl"), [], defaultdict(list)
        for _ in range(rounds):
            for way, judge in ways.items():
                ours[way] += [milliseconds(judge) for _ in range(SPELL)]
            theirs.append(milliseconds(validate))
    baseline = statistics.median(theirs)
    yield Figure(f"Whole-graph pySHACL at {size:,} triples", baseline, "ms")
    for way, times in ours.items():
        judging = statistics.median(times)
        yield Figure(f"Judging a refund {way}, in turns with that", judging, "ms")
        label = f"Whole-graph pySHACL against judging a refund {way}"
        yield Figure(label, baseline / judging, "x")


def run(quick: bool) -> list[Figure]:
    if quick:
        return [*as_it_grows((1_000, 5_000, 20_000), 10), *beside_pyshacl(5_000, 1)]
    return [*as_it_grows((1_000, 100_000, 1_000_000), 200), *beside_pyshacl(100_000, 9)]


def as_it_grows(sizes: tuple[int, ...], rounds: int) -> Iterator[Figure]:
    small, large, calls = sizes[0], sizes[-1], {}
    with scratch() as folder, ExitStack() as servers:
        for size in sizes:
            server = servers.enter_context(Server(store_of(size, folder), request_log="off"))
            calls[size] = requests(server.url, size)
        first = milliseconds(calls[large]["Judging a refund"])
        yield Figure(f"First refund after a start, at {large:,} triples", first, "ms")
        for name in calls[small]:
            times = medians({size: calls[size][name] for size in sizes}, rounds)
            yield from (Figure(f"{name} at {size:,} triples", times[size], "ms") for size in sizes)
            label = f"{name}, {large:,} with {large // 100:,} past refunds against {small:,}"
            yield Figure(label, times[large] / times[small], "x", at_most=1.5)


if __name__ == "__main__":
    main(run)
