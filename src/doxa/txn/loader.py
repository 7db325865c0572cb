"""The loader's part of a long write: it prepares on a clone of its own, while others write.

A closure depends on what is asserted, and not on the order. So the loader applies the commits that
came meanwhile on top of its draft, and has what it would have had by coming after them. Where the
order could matter, the draft is `Stale`.
"""

import pickle
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, filterfalse
from pathlib import Path

from doxa.access.audiences import Audience
from doxa.access.graphs import believers_of, layer_of
from doxa.errors import DoxaError
from doxa.rdf.terms import Lookup, Quad
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.negation import Net
from doxa.store.index.index import Delta, Position
from doxa.store.log.commits import Change, timestamp
from doxa.store.views.entailment import Entailed, Overrun, entail
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft, Origin
from doxa.txn.outcome import UNCOMPACTED, Outcome, conclude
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
        self.is_compacted = False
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


class _Later(Draft):
    """Commits that came meanwhile, on top of a draft. In the log the draft will follow them, so the
    views that it touches must hold under all that they change, and no other view need."""

    _beliefs_answer_for_all = True

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft.replica, draft.speaker, draft.settings.now())
        self._audiences = set(draft.views)

    @property
    def views(self) -> dict[Audience, Net]:
        return {
            audience: net for audience, net in super().views.items() if audience in self._audiences
        }

    def _views_touched(self, change: Change) -> set[Audience]:
        return super()._views_touched(change) | self._audiences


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


def compact_if_doubled(replica: Replica) -> None:
    """Or each child would merge the new files for itself, on the cores that requests need. A
    smaller load leaves few files, and should not pay for all that the store holds."""
    [(draft, _)] = _prepared
    if replica.index.position.size > 2 * draft.start.size:
        draft.report("compacting")
        replica.index.compact()
        draft.is_compacted = True


@dataclass(frozen=True)
class Meanwhile:
    """The commits up to this position, which the loader may not have."""

    position: Position
    deltas: list[bytes]
    """What they did to the index."""

    def catch_up(self, replica: Replica) -> None:
        [(draft, _)], log = _prepared, replica.context.log
        began, until = draft.start, self.position.commit
        commit = log.commit(began.commit)
        if (commit.hash if commit else "") != began.hash or log.last_erasure() > began.commit:
            raise Stale
        if draft.is_large and until > began.commit:
            stated = sum(c.size + c.reaffirmed for c in log.commits(began.commit, until))
            if stated > replica.settings.batch_quads:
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
        if draft.is_compacted and isinstance(outcome.update, Path):
            (outcome.update / UNCOMPACTED).unlink()
        return outcome, draft.tail._replace(position=replica.index.position)


def _take_in(draft: _LongDraft, change: Change, own: Collection[Delta]) -> Delta:
    """Judge a later change together with the draft. If they cannot stand together, starting again
    gives the refusal in the right words."""
    replica, stated = draft.replica, [*change.added, *change.removed, *change.reaffirmed]
    if draft.footing.is_touched_by(stated):
        raise Stale
    later = _Later(draft)
    try:
        entailed = entail(replica, change, believers_of({quad[3] for quad in stated}))
        if draft.footing.is_touched_by((), chain(entailed.delta.added, entailed.delta.removed)):
            raise Stale
        for policy in policies_of(draft):
            policy.check(later, Origin.LOAD, Change(), _beyond(replica, entailed, own))
        later.apply(change, entailed)
        if len(later.change) != len(stated):  # It set beliefs aside, which the log does not say.
            raise Stale
        judge(later)
    except (DoxaError, Overrun) as failure:
        if isinstance(failure, DoxaError) and failure.status >= 500:
            raise
        raise Stale from None
    return later.delta


def _beyond(replica: Replica, entailed: Entailed, own: Collection[Delta]) -> Entailed:
    """The draft's doing: what a later change entails only together with it, or only without it.

    A draft that keeps up a fact which the change ended has never been judged for that fact.
    """
    alone, layers = Change(), defaultdict[Audience, Net](Net)
    for delta in own:
        alone.then(Change(set(delta.added), set(delta.removed)))

    def is_stored(quad: Quad) -> bool:
        return any(replica.index.quads(*quad))

    added, removed = set(entailed.delta.added), set(entailed.delta.removed)
    if any(map(is_stored, alone.removed - removed)):
        raise Stale
    for quad in added - alone.added:
        if layer := layer_of(quad[3]):
            layers[layer].gained.add(quad[:3])
    for quad in chain(removed - alone.removed, filterfalse(is_stored, alone.added - added)):
        if layer := layer_of(quad[3]):
            layers[layer].lost.add(quad[:3])
    return entailed._replace(layers=layers)
