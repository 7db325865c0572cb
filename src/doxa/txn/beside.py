"""Long work on a clone of the index, which takes the writer only to catch up and to swap."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from doxa.store.views.replica import Replica
from doxa.store.workers.children import JobControl
from doxa.txn import loader
from doxa.txn.engine import Engine
from doxa.txn.outcome import Outcome, stage_clone
from doxa.txn.policy import load_policies
from doxa.txn.rehearsal import Stale
from doxa.txn.replica_set import Deltas
from doxa.txn.requests import WriteRequest
from doxa.txn.shapes import gate_of

T = TypeVar("T")

_TRIES = 3
_ROUNDS = 5
"""Of catching up without the writer. Each has less to do than the last."""


def write_beside(
    engine: Engine, request: WriteRequest, party: str, control: JobControl
) -> tuple[Outcome, int]:
    """So that a write is not overtaken for ever, the writer does all of it after a few tries."""
    with engine.shares.loader.acquire(party, control):
        for _ in range(_TRIES):
            with suppress(Stale):
                return engine.at_head(control, partial(_try, engine, request, party, control))
        return engine.write(request, party, control)


def _try(
    engine: Engine, request: WriteRequest, party: str, control: JobControl
) -> tuple[Outcome, int]:
    replicas, reader = engine.replicas, None
    with ExitStack() as stack:
        child, deltas = stack.enter_context(replicas.helper("writer_memory_mb"))

        def meanwhile() -> loader.Meanwhile:
            position, known = replicas.drain(deltas)
            return loader.Meanwhile(position, _pickled(known))

        def copy_to(path: Path) -> None:
            child.run(partial(meanwhile().copy_to, path), control)

        def conclude(now: datetime) -> Outcome:
            outcome, tail = child.run(partial(meanwhile().conclude, now), control)
            return replace(outcome, successor=reader and (reader, tail))

        child.lower_priority()
        if child.run(partial(loader.prepare, request, engine.now()), control):
            if replicas.readers.is_in_use:  # Or the first read after the swap would wait for one.
                child.run(loader.compact_if_doubled, control)
                reader, _ = stack.enter_context(replicas.helper("reader_memory_mb", copy_to))
                reader.run(warm_up, control)
            for _ in range(_ROUNDS):
                engine.follower.sync(control)
                if deltas:
                    child.run(meanwhile().catch_up, control)
        return engine.commit_with(conclude, party, control)


def compact(engine: Engine, control: JobControl) -> None:
    """Merge the files that bulk writes left. It gives up if another such write comes meanwhile."""
    replicas = engine.replicas
    with suppress(Stale), replicas.helper("writer_memory_mb") as (child, deltas):

        def run(job: Callable[[Replica], T]) -> T:
            child.backlog = _pickled(replicas.drain(deltas)[1])
            return child.run(job, control)

        child.lower_priority()
        run(_compact)
        for _ in range(_ROUNDS):
            run(bool)
        with engine.follower.leading(control):
            replicas.swap_for_same(run(stage_clone))
    with suppress(Stale), replicas.helper("reader_memory_mb") as (reader, deltas):
        reader.run(warm_up, control)
        with engine.follower.leading(control):
            reader.backlog = _pickled(deltas)
            replicas.renew_children(reader)


def _pickled(deltas: Deltas) -> list[bytes]:
    if not all(deltas):
        raise Stale
    return [update.delta for update in deltas if update]


def _compact(replica: Replica) -> None:
    replica.index.compact()


def warm_up(replica: Replica) -> None:
    """Do what a reader's first verdict would have to."""
    load_policies(replica.context.policies)
    _ = replica.program
    gate_of(replica.ontology).warm_up()
