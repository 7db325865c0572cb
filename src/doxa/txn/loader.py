"""The loader's part of a long write: it prepares on a clone of its own, while others write.

A closure depends on what is asserted, and not on the order. So the loader applies the commits that
came meanwhile on top of its draft, and has what it would have had by coming after them. Where the
order could matter, the draft is `Stale`.
"""

import pickle
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path

from doxa.access.graphs import believers_of, layer_graph
from doxa.errors import DoxaError
from doxa.rdf.terms import Lookup
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.negation import Net
from doxa.store.index.index import Delta, Position
from doxa.store.log.commits import Change, timestamp
from doxa.store.views.entailment import Entailed, Overrun, entail
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft, Origin
from doxa.txn.outcome import Outcome, conclude
from doxa.txn.pipeline import finish, judge
from doxa.txn.policy import policies_of
from doxa.txn.rehearsal import Stale
from doxa.txn.requests import WriteRequest, clock, is_overtaken


class _LongDraft(Draft):
    def __init__(self, replica: Replica, request: WriteRequest, now: datetime) -> None:
        from doxa.txn.footing import Footing  # NumPy is slow to import, and only a loader needs it.

        with replica.index.watching() as identifying:
            speaker = replica.people.identify(request.caller)
        super().__init__(replica, speaker, clock(replica, now), now)
        self.footing = Footing(replica.context.home)
        self.footing.add([*identifying, (None, DOXA.packDigest, None)])
        self.asked: set[Lookup] = set()
        self.tail = Delta((), (), self.start)
        """What the clone has taken in since it was last copied for a reader."""

    @contextmanager
    def redoable(self) -> Iterator[None]:
        with self.replica.index.watching():
            yield

    def spill(self) -> None:
        written = chain(self.change.added, self.change.removed, self.change.reaffirmed)
        self.footing.add(self.asked, written)
        self.asked.clear()
        super().spill()


_prepared: list[tuple[_LongDraft, object]] = []
"""The draft and its result. A loader serves one write, in several jobs."""


def prepare(request: WriteRequest, now: datetime, replica: Replica) -> bool:
    """Stage and judge a write, and say whether it changes anything. If not, or if it is refused,
    that is true of the commit that the clone began at, and there is nothing to catch up with."""
    draft = _LongDraft(replica, request, now)
    with replica.index.watching() as draft.asked:
        result = request.once(draft)
        judge(draft)
    draft.spill()
    _prepared.append((draft, result))
    return draft.is_large


@dataclass(frozen=True)
class Meanwhile:
    """The commits up to this position, which the loader may not have."""

    position: Position
    deltas: list[bytes]
    """What they did to the index, as far as that is known."""

    def catch_up(self, replica: Replica) -> None:
        [(draft, _)], log = _prepared, replica.context.log
        began, until = draft.start, self.position.commit
        commit = log.commit(began.commit)
        if (commit.hash if commit else "") != began.hash or log.last_erasure() > began.commit:
            raise Stale
        if draft.is_large and until > began.commit:
            if log.size_between(began.commit, until) > replica.settings.batch_quads:
                raise Stale
            draft.report("catching up")
            own = [d for d in map(pickle.loads, self.deltas) if d.position.commit > began.commit]
            draft.tail = draft.tail.then(_take_in(draft, log.change(began.commit, until), own))
            draft.start = self.position
            replica.index.position = self.position._replace(size=replica.index.position.size)

    def copy_to(self, path: Path, replica: Replica) -> None:
        self.catch_up(replica)
        replica.index.clone(path)
        _prepared[0][0].tail = Delta((), (), replica.index.position)

    def conclude(self, now: datetime, replica: Replica) -> tuple[Outcome, Delta]:
        """At the head of the log, while no other write can come. Gives the tail too."""
        self.catch_up(replica)
        [(draft, result)] = _prepared
        draft.report("committing")
        began, draft.stamp = draft.stamp, timestamp(now)
        draft.records = [
            r._replace(time=draft.stamp) if r.time == began else r for r in draft.records
        ]
        finish(draft)
        outcome = replace(conclude(draft, result=result), dirty=False)
        if is_overtaken(outcome.entry, draft.log):
            raise Stale
        return outcome, draft.tail._replace(position=replica.index.position)


def _take_in(draft: _LongDraft, change: Change, own: Collection[Delta]) -> Delta:
    """Judge a later change together with the draft. If they cannot stand together, starting again
    gives the refusal in the right words."""
    replica, stated = draft.replica, [*change.added, *change.removed, *change.reaffirmed]
    if draft.footing.is_touched_by(stated):
        raise Stale
    later = Draft(replica, draft.speaker, replica.settings.now())
    try:
        entailed = entail(replica, change, believers_of({quad[3] for quad in stated}))
        if draft.footing.is_touched_by((), chain(entailed.delta.added, entailed.delta.removed)):
            raise Stale
        for policy in policies_of(draft):
            policy.check(later, Origin.LOAD, Change(), _beyond(entailed, own))
        later.apply(change, entailed)
        if len(later.change) != len(stated):  # It set beliefs aside, which the log does not say.
            raise Stale
        later.answer_only_for(draft.views)
        judge(later)
    except (DoxaError, Overrun) as failure:
        if isinstance(failure, DoxaError) and failure.status >= 500:
            raise
        raise Stale from None
    return later.delta


def _beyond(entailed: Entailed, own: Collection[Delta]) -> Entailed:
    """What a later change entails only together with the draft, and so is the draft's doing."""
    added = {quad for delta in own for quad in delta.added}
    removed = {quad for delta in own for quad in delta.removed}
    layers = {
        layer: Net(
            {triple for triple in net.gained if (*triple, layer_graph(layer)) not in added},
            {triple for triple in net.lost if (*triple, layer_graph(layer)) not in removed},
        )
        for layer, net in entailed.layers.items()
    }
    return entailed._replace(layers=layers)
