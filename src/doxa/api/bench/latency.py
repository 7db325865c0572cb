"""Time each kind of call on a store that is made for the purpose, and thrown away."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from doxa.api.bench.closure import close_files
from doxa.api.bench.generator import generate
from doxa.api.opening import open_store
from doxa.errors import BadInput, Conflict, Invalid
from doxa.features.actions import submitting
from doxa.features.graphs import loading, queries, updates
from doxa.features.graphs.loading import Load
from doxa.features.graphs.queries import Sparql
from doxa.features.ontologies import installing
from doxa.packs.pack import read_pack, sample_files
from doxa.rdf.formats import Source
from doxa.rdf.terms import Triple, is_blank
from doxa.reasoner.program import is_axiom
from doxa.results import Result
from doxa.settings import Settings
from doxa.txn.session import Session

_WARM_UP = 3


@dataclass(frozen=True)
class Plan:
    dataset: Sequence[Source]
    """Without one, `triples` facts are generated."""
    triples: int
    pack: str
    """Its example actions are judged."""
    rounds: int
    seed: int


class Closure(Result):
    asserted: int
    inferred: int
    cpu_seconds: float


class Report(Result):
    dataset: list[str] | None
    seed: int
    closure: Closure
    load_seconds: float
    milliseconds: dict[str, dict[str, float]]


def measure(plan: Plan, settings: Settings, announce: Callable[[str], None]) -> Report:
    pack = read_pack(plan.pack)
    actions = list(pack.example_actions("conforming").values())
    if not actions:
        raise BadInput(
            "no-examples", f"{pack.name} has no action in examples/conforming/ to judge."
        )
    with TemporaryDirectory(prefix="doxa-bench-") as scratch:
        sources = tuple(plan.dataset) or (_generated(plan, Path(scratch)),)
        announce("closing")
        closure, facts = _close(sources, settings)
        chosen = Random(plan.seed).choices(facts, k=_WARM_UP + plan.rounds)
        store = open_store(Path(scratch, "store"), replace(settings, log_url=""))
        with closing(store) as session:
            announce("loading")
            start = time.perf_counter()
            session.write(loading.load, Load(sources))
            load_seconds = time.perf_counter() - start
            session.write(installing.install, pack)
            session.write(loading.load, Load(tuple(map(Source.of_file, sample_files(plan.pack)))))
            announce("timing")
            latencies = _time_calls(session, chosen, actions)
    return {
        "dataset": [source.name for source in plan.dataset] or None,
        "seed": plan.seed,
        "closure": closure,
        "load_seconds": round(load_seconds, 3),
        "milliseconds": {name: _percentiles(times) for name, times in latencies.items()},
    }


def _generated(plan: Plan, folder: Path) -> Source:
    file = folder / "generated.nt"
    file.write_text("".join(f"{s} {p} {o} .\n" for s, p, o in generate(plan.triples, plan.seed)))
    return Source.of_file(file)


def _close(sources: Sequence[Source], settings: Settings) -> tuple[Closure, list[Triple]]:
    """The closure's size and cost, and the facts that an update can name."""
    start = time.process_time()
    asserted, closed = close_files(sources, settings)
    seconds = time.process_time() - start
    distinct = dict.fromkeys(asserted)
    facts = [t for t in distinct if not (is_axiom(t) or any(map(is_blank, t)))]
    if not facts:
        raise BadInput("no-facts", "The dataset has no fact about a named node to time a write on.")
    _, built_in = close_files((), settings)
    closure: Closure = {
        "asserted": len(distinct),
        "inferred": len(set(closed).difference(distinct, built_in)),
        "cpu_seconds": round(seconds, 3),
    }
    return closure, facts


def _time_calls(
    session: Session, facts: list[Triple], actions: list[str]
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(name: str, reasons: bool = False) -> Iterator[None]:
        start = time.perf_counter()
        with suppress(Conflict, Invalid):  # A loaded clash cannot be put back; it is not counted.
            yield
            times[name].append(time.perf_counter() - start)
            if reasons:
                times[f"{name}_reasoning"].append(session.trace.timings["reason"])

    for number, ((s, p, o), action) in enumerate(zip(facts, cycle(actions))):
        if number == _WARM_UP:
            times.clear()
        with timing("delete", reasons=True):
            session.write(updates.update, Sparql(f"DELETE DATA {{ {s} {p} {o} }}"))
        with timing("insert", reasons=True):
            session.write(updates.update, Sparql(f"INSERT DATA {{ {s} {p} {o} }}"))
        with timing("query"):
            session.read(queries.answer, Sparql(f"SELECT * {{ {s} ?p ?o }}"), "*/*").read()
        with timing("gate"):
            submitting.validate(session, action)
    return times


def _percentiles(seconds: list[float]) -> dict[str, float]:
    """By nearest rank, so each is a time that was measured."""
    ordered, count = sorted(seconds), len(seconds)
    ranks = {f"p{percent}": math.ceil(count * percent / 100) for percent in (50, 90, 99)}
    return {"count": count} | {name: round(ordered[n - 1] * 1000, 3) for name, n in ranks.items()}
