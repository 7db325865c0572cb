"""The steps of every write: evaluate → authorise → reason → apply tentatively → gate.

A job evaluates a request into edits and calls `stage` with each. `attempt` runs one in the writer.
What a feature demands of every write comes in through its `Policy`.
"""

from collections.abc import Callable, Collection
from contextlib import closing
from itertools import chain
from typing import Any

from doxa.errors import DoxaError
from doxa.rdf.terms import LONGEST_TERM, Quad, is_too_long, term_too_long
from doxa.reasoner.clashes import Clash
from doxa.results import Warned
from doxa.store.failures import damage_in
from doxa.txn.authority import authorise, catalogue
from doxa.txn.consistency import find_clashes, refuse_clashes
from doxa.txn.draft import Draft, Edit
from doxa.txn.outcome import Outcome, conclude
from doxa.txn.policy import policies_of
from doxa.txn.reasoning import reason
from doxa.txn.shapes import ShapeCheck


def attempt(draft: Draft, job: Callable[[Draft], Any]) -> Outcome:
    """The change is whole or not at all: a refusal at any step undoes it."""
    try:
        result = job(draft)
        judge(draft)
        finish(draft)
    except DoxaError as refusal:
        if damage := damage_in(refusal):
            raise damage from None
        draft.undo()
        return conclude(draft, refusal=refusal)
    return conclude(draft, result=result)


def stage(draft: Draft, edit: Edit) -> None:
    """Make one edit, with all that it entails. Later edits and reads see it."""
    authorise(draft, edit)
    _require_storable(edit.add)
    for policy in policies_of(draft):
        edit = policy.revise(draft, edit)
    edit = catalogue(draft, edit)
    with draft.redoable():
        change = draft.resolve(edit)
    with draft.timing("reason"), draft.redoable():
        entailed = reason(draft, edit, change)
    _require_storable(entailed.delta.added)  # A rule can make terms too.
    with draft.timing("gate"):
        for policy in policies_of(draft):
            policy.check(draft, edit.origin, change, entailed)
    with draft.timing("commit"), draft.redoable():
        draft.apply(change, entailed)


def judge(draft: Draft, tolerate_clashes: bool = False) -> list[Clash]:
    """Refuse the edits so far, or return the clashes that were tolerated.

    A job calls this itself when its result depends on the answer.
    """
    if draft.judged:
        return []
    clashes, shapes = set[Clash](), ShapeCheck(draft)
    with draft.timing("gate"), draft.redoable(), closing(draft.batches()) as batches:
        for _ in batches:
            for policy in policies_of(draft):
                policy.judge(draft)
            clashes.update(find_clashes(draft))
            if not tolerate_clashes:
                refuse_clashes(draft, sorted(clashes))
            shapes.check()
    shapes.conclude()
    draft.judged = True
    return sorted(clashes)


def finish(draft: Draft) -> None:
    """For a draft that has passed the gate."""
    for step in draft.last_steps:
        step()
    for policy in policies_of(draft):
        policy.finish(draft)


def warned(draft: Draft, own: Collection[str] = ()) -> Warned:
    """Judge the edits so far. Gives a result's `warnings`: the job's own, then the shapes'."""
    judge(draft)
    return {"warnings": [*own, *draft.warnings]} if own or draft.warnings else {}


def _require_storable(quads: Collection[Quad]) -> None:
    """Nothing is logged that the index could not take, or that a load would refuse in an export."""
    if max(map(len, chain.from_iterable(quads)), default=0) > LONGEST_TERM // 4:
        for term in filter(is_too_long, chain.from_iterable(quads)):
            raise term_too_long(term)
