"""What the evaluator costs: in a rule's filter, and in queries beside plain pyoxigraph."""

import itertools
import statistics
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

import pyoxigraph as ox

from benchmarks.harness import Figure, main, medians, milliseconds, scratch
from doxa import KnowledgeBase
from doxa.rdf.terms import NO_GRAPH
from doxa.rdf.vocabulary import XSD
from doxa.settings import Settings
from doxa.sparql import parse_query

HEADING = "PREFIX : <urn:x:>\n"
RULE = "CONSTRUCT { ?order a :Large } WHERE { ?order :total ?total %s }"
FILTERS = {"without a filter": "", "with a filter": "FILTER (?total * 1.19 > 0)"}
QUERIES = {
    "arithmetic in a filter": "SELECT (COUNT(*) AS ?n) { ?o :total ?t FILTER (?t * 1.19 > 100) }",
    "a sum": "SELECT (SUM(?t) AS ?n) { ?o :total ?t }",
    "the latest time": "SELECT (MAX(?at) AS ?n) { ?o :at ?at }",
    "the ten largest": "SELECT ?t { ?o :total ?t } ORDER BY DESC(?t) LIMIT 10",
    "a count by IRI": "SELECT ?c (COUNT(?o) AS ?n) { ?o :customer ?c } GROUP BY ?c ORDER BY ?c",
}


def orders(rows: int) -> str:
    """Every total is different, so that no cache of values helps."""
    chance = Random(0)
    said = (
        f":order{n} :total {n + 1}.{chance.randrange(100):02} ; :customer :customer{n % 500} ; "
        f':at "{datetime.fromtimestamp(1e9 + 97 * n, UTC).isoformat()}"^^{XSD.dateTime} .\n'
        for n in range(rows)
    )
    return HEADING + "".join(said)


def rules(rows: int, rounds: int) -> Iterator[Figure]:
    """A load into a new store that has the rule. The filter passes every row."""
    times: dict[str, list[float]] = {name: [] for name in FILTERS}
    with scratch() as folder:
        (data := folder / "orders.ttl").write_text(orders(rows))
        for n, name in itertools.product(range(rounds), FILTERS):
            with KnowledgeBase(folder / f"{name}{n}") as kb:
                kb.install(pack(folder / f"pack{n}", RULE % FILTERS[name]))
                times[name].append(milliseconds(partial(kb.load, data)))
                if len(kb.query(f"{HEADING}SELECT * {{ ?order a :Large }}")) != rows:
                    raise RuntimeError(f"The rule {name} missed some rows.")
    plain, filtered = map(statistics.median, times.values())
    yield Figure(f"Loading {rows:,} rows under a rule without a filter", plain, "ms")
    yield Figure("The same with a filter", filtered, "ms")
    yield Figure("With a filter against without", filtered / plain, "x", at_most=3)


def pack(folder: Path, rule: str) -> Path:
    (folder / "rules").mkdir(parents=True, exist_ok=True)
    (folder / "pack.ttl").write_text(f"{HEADING}:Large a <http://www.w3.org/2002/07/owl#Class> .")
    (folder / "rules" / "large.rq").write_text(rule)
    return folder


def queries(rows: int, rounds: int) -> Iterator[Figure]:
    with scratch() as folder:
        store = ox.Store(folder / "store")
        store.bulk_load(orders(rows), ox.RdfFormat.TURTLE)
        for name, text in QUERIES.items():
            query = parse_query(HEADING + text, Settings(), prefixes={})
            calls = {
                "ours": lambda query=query: list(map(tuple, query.run(store, [NO_GRAPH], []))),
                "theirs": lambda query=query: list(map(tuple, store.query(query.text))),
            }
            if calls["ours"]() != calls["theirs"]():
                raise RuntimeError(f"The answers differ for {name}.")
            times = medians(calls, rounds, warm_up=0)
            yield Figure(f"{rows:,} rows, {name}", times["ours"], "ms")
            yield Figure(
                f"{rows:,} rows, {name}, against pyoxigraph", times["ours"] / times["theirs"], "x"
            )


def run(quick: bool) -> list[Figure]:
    if quick:
        return [*rules(2_000, 1), *queries(5_000, 1)]
    return [*rules(20_000, 5), *queries(100_000, 5)]


if __name__ == "__main__":
    main(run)
