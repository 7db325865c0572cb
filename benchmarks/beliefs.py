"""What snapshots and the past cost as a store grows, and an agent's walk of a large estate."""

import gzip
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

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
from tests.servers import Server

BACK = 100
SMALL = "one department"
UB = "PREFIX ub: <http://swat.cse.lehigh.edu/onto/univ-bench.owl#>"
DEPARTMENT = "<http://www.Department0.University0.edu>"
NEWCOMERS = f"{UB} SELECT ?s {{ <urn:bench:student0> a ub:Person . ?s <urn:bench:joined> ?n }}"


def register(url: str) -> Client:
    client = Client(url, "bot")
    person = {"type": "Person", "properties": {"name": "Bot", "type_enum": "Agent"}}
    client.json("POST", "/entities", person)
    return client


class Past:
    """A store with a dataset, and then commits that each enrol a student."""

    def __init__(self, url: str) -> None:
        self._client, self._names = register(url), (f"s{n}" for n in count())
        for n in range(BACK + 1):
            student = f"a ub:GraduateStudent ; ub:memberOf {DEPARTMENT} ; <urn:bench:joined> {n}"
            self._client.update(f"{UB} INSERT DATA {{ <urn:bench:student{n}> {student} }}")
        self._then = int(self._client.last.headers["doxa-commit"]) - BACK

    def times(self) -> dict[str, float]:
        # Reading the first commit makes the reader give up the past that it has at hand.
        self._client.query("ASK {}", at=1)
        return {
            "Take a snapshot": milliseconds(self._take_snapshot),
            f"Read {BACK} commits back, first time": milliseconds(self._read_back),
            f"Read {BACK} commits back, again": milliseconds(self._read_back),
        }

    def _take_snapshot(self) -> None:
        self._client.json("POST", "/snapshots", {"name": next(self._names)})

    def _read_back(self) -> None:
        if (found := self._client.query(NEWCOMERS, at=self._then).count(b"urn:bench:")) != 1:
            raise RuntimeError(f"The past has {found} newcomers, where it should have one.")


@contextmanager
def one_department() -> Iterator[Path]:
    """A data folder with the axioms of LUBM(1), and one of its fifteen departments."""
    with scratch() as folder, gzip.open(*DATASETS["LUBM(1)"], "rt") as lines:
        kept = (line for line in lines if not re.search(r"www\.Department[1-9]", line))
        (folder / "part.nt").write_text("".join(kept))
        with KnowledgeBase(folder / "store") as kb:
            kb.load(folder / "part.nt")
        yield tidied(folder / "store")


def history(small: str, large: str, rounds: int) -> list[Figure]:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        stores = {}
        for dataset in (small, large):
            data = stack.enter_context(
                one_department() if dataset == SMALL else cached_store(dataset)
            )
            stores[dataset] = Past(stack.enter_context(Server(data, readers=1)).url)
        for _ in range(rounds):
            for dataset, store in stores.items():
                for step, time in store.times().items():
                    samples[step][dataset].append(time)
    figures = []
    for step, by_dataset in samples.items():
        medians = {dataset: statistics.median(times) for dataset, times in by_dataset.items()}
        figures += [Figure(f"{step}, {dataset}", time, "ms") for dataset, time in medians.items()]
        ratio = medians[large] / medians[small]
        figures.append(Figure(f"{step}, {large} over {small}", ratio, "x", at_most=2))
    return figures


def estate(size: int) -> dict[str, dict[str, list[str]]]:
    """A random tree. Each node is notified by an earlier one, and every third requires it too."""
    rng, nodes = random.Random(1), [f"dev:node{n}" for n in range(size)]
    world: dict[str, dict[str, list[str]]] = {n: {"notifies": [], "requires": []} for n in nodes}
    for n, node in enumerate(nodes[1:], 1):
        parent = nodes[rng.randrange(n)]
        world[parent]["notifies"].append(node)
        if n % 3 == 0:
            world[node]["requires"].append(parent)
    return world


def walk(size: int) -> list[Figure]:
    world, times = estate(size), defaultdict[str, list[float]](list)
    with scratch() as data, Server(data, "--ontology", "discovery") as server:
        client = register(server.url)

        def timed(step: str, call: Callable[[], Any]) -> None:
            times[step].append(milliseconds(call))

        def act(action: str, **fields: Any) -> None:
            proposal = {"@type": f"dev:{action}", **fields}
            timed(action, lambda: client.json("POST", "/actions", proposal))

        def explore(node: str) -> None:
            act("Sense", object=node, result={"@type": "dev:SensedFact", **world[node]})
            act("Record", object=node)
            for neighbour in world[node]["notifies"]:
                act("Walk", object=neighbour)
                explore(neighbour)
                act("Backtrack")

        explore("dev:node0")
        steps = [time for samples in times.values() for time in samples]
        for _ in range(5):
            timed("GET /beliefs", lambda: client.request("GET", "/beliefs"))
        if (cleared := len(client.json("GET", "/beliefs")["cleared"])) != size:
            raise RuntimeError(f"The walk cleared {cleared} nodes of {size}.")
    name, tenth = f"Walk of {size:,} nodes", size // 10
    growth = {
        step: statistics.median(times[step][-tenth:]) / statistics.median(times[step][:tenth])
        for step in ("Sense", "Record", "Walk", "Backtrack")
    }
    return [
        Figure(f"{name}, {len(steps):,} steps in all", sum(steps) / 1000, "s"),
        *(Figure(f"{name}, a step, p{rank}", percentile(steps, rank), "ms") for rank in (50, 95)),
        *(Figure(f"{name}, {step}, p50", statistics.median(t), "ms") for step, t in times.items()),
        *(Figure(f"{name}, {step}, last tenth over first", x, "x") for step, x in growth.items()),
    ]


def run(quick: bool) -> list[Figure]:
    if quick:
        return history(SMALL, "LUBM(1)", rounds=5) + walk(200)
    return history("LUBM(1)", "LUBM(10)", rounds=9) + walk(1000)


if __name__ == "__main__":
    main(run)
