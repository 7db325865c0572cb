"""Stage more quads than the memory holds, as one commit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from doxa.store.shelf import halves
from doxa.store.views.entailment import Overflow
from doxa.txn.draft import Draft, Edit
from doxa.txn.pipeline import stage


def stage_batch(draft: Draft, edit: Edit) -> Iterator[None]:
    """Spill the draft, and stage an edit: in halves, if it is `divisible` and entails too much.

    It pauses after each piece, which is then all that the draft's `change` and `views` show.
    """
    draft.spill()
    with suppress(Overflow):
        stage(draft, edit)
        yield
        return
    draft.divide()
    early, late = halves(edit.add)
    for half in filter(None, (early, late)):
        yield from stage_batch(draft, replace(edit, add=half, divisible=bool(early)))
