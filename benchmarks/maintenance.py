"""What one inserted or deleted triple costs: its `reason` step, and the whole write over HTTP.

Each sample deletes a triple drawn at random from the dataset, and then puts it back. sparq-rdf does
the same to LUBM(1), where every update means reasoning again from the start. They take turns: each
server gets a spell of samples, and then sparq-rdf gets one.
"""

import gzip
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random

import sparq

from benchmarks.harness import (
    DATASETS,
    Client,
    Figure,
    cached_store,
    main,
    milliseconds,
    percentile,
    scratch,
    tidied,
)
from doxa import KnowledgeBase
from doxa.rdf.vocabulary import OWL, RDF
from tests.servers import Server

VERBS = {"delete": "DELETE DATA", "insert": "INSERT DATA"}
WARM_UP = 5
SPELL = 25
ADMIN = "root"


class Writer:
    """A server, and the milliseconds that its writes took."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._client = Client(stack.enter_context(Server(folder, write_timeout=600)).url, ADMIN)
        person = {"name": ADMIN, "speaker_id": ADMIN, "role_enum": "admin"}
        self._client.json("POST", "/entities", {"type": "Person", "properties": person})
        self.reasoning: dict[str, list[float]] = defaultdict(list)
        self.whole: dict[str, list[float]] = defaultdict(list)

    def delete_and_insert(self, triple: str, counted: bool = True) -> None:
        for verb, keywords in VERBS.items():
            whole = milliseconds(lambda k=keywords: self._client.update(f"{k} {{ {triple} }}"))
            step = re.search(r"reason;dur=([\d.]+)", self._client.last.headers["Server-Timing"])
            if counted:
                self.whole[verb].append(whole)
                self.reasoning[verb].append(float(step[1]))

    def median(self, verb: str) -> float:
        return statistics.median(self.reasoning[verb])


class Peer:
    """sparq-rdf, and the milliseconds that it took to update its graph and reason again."""

    def __init__(self, file: Path) -> None:
        text = gzip.decompress(file.read_bytes()).decode()
        self._graph = sparq.Graph.load(text, format="ntriples")
        self._graph.reason("owl")
        self.times: dict[str, list[float]] = defaultdict(list)

    def delete_and_insert(self, triple: str) -> None:
        for verb, keywords in VERBS.items():
            self.times[verb].append(milliseconds(partial(self._do, f"{keywords} {{ {triple} }}")))

    def _do(self, update: str) -> None:
        self._graph.update(update)
        self._graph.reason("owl")


def run(quick: bool) -> list[Figure]:
    return [*real_data(quick), *hard_shapes(quick)]


def real_data(quick: bool) -> Iterator[Figure]:
    names = ["LUBM(1)", "Brick"] if quick else ["LUBM(1)", "LUBM(10)", "Brick"]
    count = WARM_UP + (100 if quick else 500)
    samples = {name: sample(DATASETS[name][-1], count) for name in names}
    with ExitStack() as stack:
        writers = {name: Writer(stack, stack.enter_context(cached_store(name))) for name in names}
        for name, writer in writers.items():
            for triple in samples[name][:WARM_UP]:
                writer.delete_and_insert(triple, counted=False)
        rival = Peer(DATASETS["LUBM(1)"][0])
        for first in range(WARM_UP, count, SPELL):
            for name, writer in writers.items():
                for triple in samples[name][first : first + SPELL]:
                    writer.delete_and_insert(triple)
            rival.delete_and_insert(samples["LUBM(1)"][first])
    peer = {verb: statistics.median(times) for verb, times in rival.times.items()}

    for verb in VERBS:
        for name, writer in writers.items():
            label = f"{name}, {verb} one triple"
            yield Figure(f"{label}: reasoning, median", writer.median(verb), "ms")
            yield Figure(f"{label}: reasoning, p99", percentile(writer.reasoning[verb], 99), "ms")
            yield Figure(f"{label}: whole, median", statistics.median(writer.whole[verb]), "ms")
        yield Figure(f"LUBM(1), {verb} one triple: sparq-rdf, median", peer[verb], "ms")
        for part, lead in ("reasoning", 500), ("whole", None):
            times = {n: statistics.median(getattr(w, part)[verb]) for n, w in writers.items()}
            label, small = f"{verb.title()}, {part}", times["LUBM(1)"]
            yield Figure(f"{label}: sparq-rdf / Doxa", peer[verb] / small, "x", at_least=lead)
            if large := times.get("LUBM(10)"):
                yield Figure(f"{label}: LUBM(10) / LUBM(1)", large / small, "x", at_most=1.5)


def sample(file: Path, count: int) -> list[str]:
    """SPARQL cannot name a stored blank node, so triples with one are passed over."""
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        return Random(0).sample([t for t in lines if t[0] == "<" and "_:" not in t], count)


def hard_shapes(quick: bool) -> Iterator[Figure]:
    """Here one triple carries much of the closure."""
    nodes, names = (100, 20) if quick else (1000, 100)
    chain = [f"<urn:x:{n}> <urn:x:next> <urn:x:{n + 1}> ." for n in range(nodes - 1)]
    yield from shape(
        f"Chain of {nodes:,} nodes",
        [f"<urn:x:next> {RDF.type} {OWL.TransitiveProperty} .", *chain],
        {"the last edge": (chain[-1], 5), "the middle edge": (chain[nodes // 2], 1)},
    )
    star = [f"<urn:x:0> {OWL.sameAs} <urn:x:{n}> ." for n in range(1, names)]
    spare, fact = f"<urn:x:1> {OWL.sameAs} <urn:x:2> .", '<urn:x:0> <urn:x:name> "Ann" .'
    yield from shape(
        f"sameAs clique of {names}",
        [*star, spare, fact],
        {"a fact": (fact, 5), "a spare link": (spare, 5), "a name's only link": (star[-1], 3)},
    )


def shape(name: str, lines: list[str], changes: dict[str, tuple[str, int]]) -> Iterator[Figure]:
    with scratch() as folder, ExitStack() as stack:
        (folder / "data.nt").write_text("\n".join(lines))
        with KnowledgeBase(folder / "store") as kb:
            kb.load(folder / "data.nt")
        writer = Writer(stack, tidied(folder / "store"))
        for what, (triple, rounds) in changes.items():
            writer.reasoning.clear()
            for _ in range(rounds):
                writer.delete_and_insert(triple)
            for verb in VERBS:
                yield Figure(f"{name}, {verb} {what}: reasoning", writer.median(verb), "ms")


if __name__ == "__main__":
    main(run)
