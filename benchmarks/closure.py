"""The closure from a file, in memory, beside owlrl, reasonable and sparq-rdf.

Each run is a new process, timed by CPU from opening the file to holding the closure.
"""

import gzip
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import DATASETS, Figure, main, scratch
from doxa.api.bench.closure import close_files
from doxa.rdf.formats import Source
from doxa.rdf.terms import Triple, canonical, from_quad
from doxa.rdf.vocabulary import OWL, RDF, RDFS, XSD
from doxa.settings import Settings

Facts = Callable[[], Iterable[Triple]]
W3C = (OWL, RDF, RDFS, XSD)


def doxa(path: Path) -> Callable[[], Facts]:
    def reason() -> Facts:
        _, closure = close_files([Source.of_file(path)], Settings())
        return lambda: closure

    return reason


def sparq_rdf(path: Path) -> Callable[[], Facts]:
    import pyoxigraph as ox
    import sparq

    def reason() -> Facts:
        graph = sparq.Graph.load(path)
        graph.reason("owl")

        def facts() -> Iterable[Triple]:
            rows = ox.parse_query_results(
                graph.query_json("SELECT ?s ?p ?o {?s ?p ?o}"), ox.QueryResultsFormat.JSON
            )
            return ((str(s), str(p), str(o)) for s, p, o in rows)

        return facts

    return reason


def reasonable(path: Path) -> Callable[[], Facts]:
    from reasonable import PyReasoner

    turtle = path.with_suffix(".ttl")  # It goes by the name, and N-Triples is Turtle too.
    if not turtle.exists():
        turtle.hardlink_to(path)

    def reason() -> Facts:
        reasoner = PyReasoner()
        reasoner.load_file(str(turtle))
        closure = reasoner.reason()
        return lambda: from_rdflib(closure)

    return reason


def owlrl(path: Path) -> Callable[[], Facts]:
    import rdflib
    from owlrl import DeductiveClosure, OWLRL_Semantics

    def reason() -> Facts:
        graph = rdflib.Graph().parse(path)
        DeductiveClosure(OWLRL_Semantics).expand(graph)
        return lambda: from_rdflib(graph)

    return reason


def from_rdflib(triples: Iterable[tuple]) -> Iterable[Triple]:
    import pyoxigraph as ox
    import rdflib

    legal = rdflib.Graph()
    for s, p, o in triples:
        if isinstance(s, rdflib.URIRef) and isinstance(p, rdflib.URIRef):
            legal.add((s, p, o))
    text = legal.serialize(format="nt")
    return (from_quad(quad)[:3] for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES, lenient=True))


def about_individuals(triples: Iterable[Triple]) -> set[Triple]:
    """Facts with a named subject and no blank node, other than axioms and trivial equalities."""

    def is_fact(s: str, p: str, o: str) -> bool:
        if s[0] != "<" or o[0] == "_" or any(s in space for space in W3C):
            return False
        if p == RDF.type:
            return not any(o in space for space in W3C)
        return (p == OWL.sameAs and s != o) or not any(p in space for space in W3C)

    return {(s, p, canonical(o)) for s, p, o in triples if is_fact(s, p, o)}


def timed(system: Callable[[Path], Callable[[], Facts]], path: Path, check: bool) -> tuple:
    reason = system(path)
    start = time.process_time()
    facts = reason()
    seconds = time.process_time() - start
    return seconds, about_individuals(facts()) if check else None


def in_new_process(*arguments: object) -> tuple:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, *arguments).result()


def as_one_plain_file(dataset: str, folder: Path) -> Path:
    with (path := folder / "data.nt").open("wb") as output:
        for file in DATASETS[dataset]:
            content = file.read_bytes()
            output.write(gzip.decompress(content) if file.suffix == ".gz" else content)
    return path


def compare(dataset: str, rounds: dict[Callable, int]) -> tuple[dict, list[Figure]]:
    times: dict[str, list[float]] = {}
    figures = []
    with scratch() as folder:
        path = as_one_plain_file(dataset, folder)
        for turn in range(max(rounds.values())):
            for system in (system for system, wanted in rounds.items() if turn < wanted):
                name = system.__name__.replace("_", "-").replace("doxa", "Doxa")
                seconds, facts = in_new_process(system, path, turn == 0)
                times.setdefault(name, []).append(seconds)
                if facts is not None and system is doxa:
                    ours = facts
                    figures.append(
                        Figure(f"{dataset}: facts about named individuals", len(ours), "")
                    )
                elif facts is not None:
                    missed, extra = len(facts - ours), len(ours - facts)
                    figures += [
                        Figure(f"{dataset}: facts of {name} that Doxa lacks", missed, "", 0),
                        Figure(f"{dataset}: facts of Doxa that {name} lacks", extra, ""),
                    ]
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    return medians, figures + [
        Figure(f"{dataset}: closure, {n}", t, "s") for n, t in medians.items()
    ]


def run(quick: bool) -> list[Figure]:
    few = 1 if quick else 5
    plans = {
        "Brick": {doxa: few, sparq_rdf: few, reasonable: few, **({} if quick else {owlrl: 1})},
        "LUBM(1)": {doxa: few, sparq_rdf: few, reasonable: 1 if quick else 3},
        **({} if quick else {"LUBM(10)": {doxa: 3, sparq_rdf: 3, reasonable: 1}}),
    }
    figures = []
    for dataset, rounds in plans.items():
        seconds, found = compare(dataset, rounds)
        ours, is_brick = seconds["Doxa"], dataset == "Brick"
        figures += [
            *found,
            Figure(
                f"{dataset}: Doxa / sparq-rdf",
                ours / seconds["sparq-rdf"],
                "x",
                3 if is_brick else 1,
            ),
            Figure(
                f"{dataset}: reasonable / Doxa",
                seconds["reasonable"] / ours,
                "x",
                at_least=None if is_brick else 4,
            ),
        ]
        if "owlrl" in seconds:
            figures.append(
                Figure(f"{dataset}: owlrl / Doxa", seconds["owlrl"] / ours, "x", at_least=100)
            )
    return figures


if __name__ == "__main__":
    main(run)
