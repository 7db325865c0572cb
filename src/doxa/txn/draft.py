"""A commit in the making: what it changes so far, applied to the writer's clone."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import CATALOG, believers_of, set_aside
from doxa.access.speakers import Speaker, Tier
from doxa.errors import Invalid
from doxa.rdf.terms import Lookup, Quad, Term, is_typed
from doxa.reasoner.negation import Net
from doxa.store.index.index import Delta
from doxa.store.log.commits import (
    PARTS,
    Change,
    Chunk,
    Commit,
    Entry,
    Record,
    Rewrite,
    seal,
    timestamp,
)
from doxa.store.log.rewriting import entry_for
from doxa.store.shelf import Shelf
from doxa.store.views.entailment import Entailed, entail
from doxa.store.views.history import Checkpoint, replay
from doxa.store.views.reading import Reading
from doxa.store.views.replica import Replica, allowance_for

_MANY = 1000


class Origin(Enum):
    """Who chose an edit's quads, which decides how far the pipeline and its policies trust it."""

    RAW = auto()
    """The caller, triple by triple, as in a SPARQL update."""
    LOAD = auto()
    """The caller, a file or a whole graph at a time."""
    RESTORE = auto()
    """The caller, to put a speaker's own graph back as it was, or to start it afresh."""
    MANAGED = auto()
    """A feature, from a request that it has checked and authorised."""
    EFFECT = auto()
    """An update in an installed pack."""
    PACK = auto()
    """A pack that is being installed: these are its vocabulary."""


@dataclass(frozen=True)
class Edit:
    """Quads to remove, by value, and then quads to add. Every one names its graph."""

    origin: Origin
    add: Collection[Quad] = ()
    remove: Collection[Quad] = ()
    divisible: bool = False
    """Where it entails too much for the memory, staging it raises `Overflow` instead."""

    @cached_property
    def graphs(self) -> set[Term]:
        return {quad[3] for quads in (self.add, self.remove) for quad in quads}


def expiring(kind: str) -> str:
    """The kind of record that marks, under the same key, one that is kept only for a while."""
    return f"expiring-{kind}"


class _Spilled:
    """The batches of a draft that have left memory."""

    def __init__(self, folder: Path) -> None:
        self.chunks = Shelf[Chunk](folder)
        self.batches = Shelf[tuple[Change, dict[Audience, Net], dict[Audience, Net]]](folder)
        """What the gate needs of `change`, `layers` and `_negation`."""
        self.counts = Counter[str]()


class Draft(Reading):
    """Reads see the edits made so far."""

    _beliefs_answer_for_all = False

    def __init__(
        self, replica: Replica, speaker: Speaker, now: datetime, logged: datetime | None = None
    ) -> None:
        super().__init__(replica, speaker, now)
        self.stamp = timestamp(logged or now)
        """Its time in the log. Rules go by `now`, which differs if the clock is stopped."""
        self.timings: dict[str, float] = defaultdict(float)
        self.author: str | None = None
        """Whose commit it is, if the speaker only approves it."""
        self.dirty = False
        """Whether the clone holds a change that is too large to be worth undoing."""
        self.start = replica.index.position
        self._first_ontology = replica.ontology
        self._spilled = _Spilled(replica.context.home)
        self._undivided: Checkpoint | None = None
        self._reset()

    def _reset(self) -> None:
        self.change = Change()
        """Since the last `spill`, as are `layers`, `views` and `delta`."""
        self.records: list[Record] = []
        self.last_steps: list[Callable[[], None]] = []
        """Work on records that other writes may change, to be done at the head of the log."""
        self.rewrite: Rewrite | None = None
        """An erasure's change to the past. Such a draft makes no edit."""
        self.layers: dict[Audience, Net] = defaultdict(Net)
        self._negation: dict[Audience, Net] = {}
        """For each view that must hold, the net change in what rests on absence."""
        self._views: dict[Audience, Net] | None = None
        self.judged = True
        self.warnings: list[str] = []
        """What the shapes that only warn said when it was last judged."""
        self.delta = Delta((), (), self.start)
        """The net change to the index."""

    @property
    def views(self) -> dict[Audience, Net]:
        """The views that must hold, and the change that each answers for.

        Shared data is judged once, in the staff's view. Each believer's view answers only for the
        rest, so that a load with many speakers' beliefs does not judge it again for each.
        """
        if self._views is None:
            self._views = {audience: self._net_of(audience) for audience in self._negation}
        return self._views

    @property
    def is_large(self) -> bool:
        """Whether its clone will take the index's place. `change` may then be only a part."""
        return bool(self._spilled.chunks) or self.delta.is_large

    @property
    def before_edit(self) -> Replica:
        """The store as the edit that is being staged finds it. Its batches count as one edit."""
        return self._undivided.replica if self._undivided else self.replica

    @property
    def changes_ontology(self) -> bool:
        return self.ontology is not self._first_ontology

    @contextmanager
    def acting_for(self, speaker: Speaker, now: datetime | None = None) -> Iterator[None]:
        """Work as the speaker who asked for this earlier, and make the commit theirs."""
        own = self.speaker, self.now
        self.speaker, self.now, self.author = speaker, now or self.now, speaker.id
        try:
            yield
        finally:
            self.speaker, self.now = own

    def keep(self, record: Record) -> None:
        """Log a record with this commit. It gets the speaker and the time, unless it has them."""
        speaker, when = record.speaker or self.speaker.id, record.time or self.stamp
        self.records.append(record._replace(speaker=speaker, time=when))

    def keep_answer(self, record: Record) -> None:
        """Keep what a caller was told. Anonymous callers' answers make room for later ones."""
        self.keep(record)
        if self.speaker.tier is Tier.ANONYMOUS:
            marks = expiring(record.kind)
            for old in self.log.records(marks, offset=self.settings.max_anonymous_verdicts - 1):
                self.keep(Record(marks, old.key, None))
                self.keep(Record(record.kind, old.key, None))
            self.keep(Record(marks, record.key, {}))

    def resolve(self, edit: Edit) -> Change:
        """What an edit changes, given what is asserted now."""
        index = self.replica.index
        added = set(edit.add)
        occupied = set(filter(index.has_graph, edit.graphs))
        doubtful = [quad for quad in edit.add if quad[3] in occupied] if occupied else []
        # One lookup settles all that is said of a new node, and the index remembers it.
        described = (s for s, count in Counter(quad[0] for quad in doubtful).items() if count > 2)
        if len(doubtful) > _MANY:
            new = set(filterfalse(index.describes, {quad[0] for quad in doubtful}))
        else:
            new = {s for s in described if not any(index.quads(s, None, None))}
        standing = {q for q in doubtful if q[0] not in new and q in index.written(q)}
        removed = {found for quad in edit.remove for found in index.written(quad)}
        added -= standing
        return Change(added, removed - standing, standing)

    def apply(self, change: Change, entailed: Entailed) -> None:
        """Apply a change tentatively, and note what it does to each view that must hold."""
        for audience in (touched := self._views_touched(change)):
            if audience not in self._negation:
                self.replica.catch_up_negation(audience)
                self._negation[audience] = Net()
        for audience in self.replica.views_at_risk():
            if set_aside(audience.believer) not in change.added:
                self.replica.catch_up_negation(audience)
        delta = entailed.delta
        self.replica.apply(delta, entailed.program)
        self.judged, self._views = False, None
        if self.change:
            self.change.then(change)
            self.delta = self.delta.then(delta)
        else:
            self.change, self.delta = change, delta
        for layer, net in entailed.layers.items():
            self.layers[layer].then(net)
        allowance = allowance_for(change, self.settings)
        for audience, net in self._negation.items():
            net.then(self.replica.refresh_negation(audience, allowance))
        if runaways := self._runaways({audience.believer for audience in touched}, allowance):
            aside = Change(added=set(map(set_aside, runaways)))
            self.apply(aside, entail(self.replica, aside))

    def divide(self) -> None:
        """Call this before the first batch of an edit that takes several."""
        self._undivided = self._undivided or Checkpoint(self.replica)

    def spill(self) -> None:
        """Move the edits so far to disk, to make room for more. They stay applied to the clone."""
        spilled, change = self._spilled, self.change
        if not change:
            return
        if not self.judged:
            typed = ({q for q in part if is_typed(q[2])} for part in (change.added, change.removed))
            spilled.batches.append((Change(*typed), dict(self.layers), self._negation))
        for chunk in change.chunks(CATALOG):
            spilled.chunks.append(chunk)
        spilled.counts.update({part: len(getattr(change, part)) for part in PARTS})
        self.change, self.layers, self._views = Change(), defaultdict(Net), None
        self._negation = {audience: Net() for audience in self._negation}
        self.delta = Delta((), (), self.replica.index.position)

    def batches(self) -> Generator[None, None, None]:
        """Show each batch in turn as `layers` and `views`, and its typed literals as `change`.

        Reads still see them all.
        """
        latest, count = (self.change, self.layers, self._negation), len(self._spilled.batches)
        try:
            for number, batch in enumerate(chain(self._spilled.batches, [latest]), 1):
                (self.change, self.layers, self._negation), self._views = batch, None
                if count:
                    self.report(f"checking {number}/{count + 1}")
                yield
        finally:
            (self.change, self.layers, self._negation), self._views = latest, None

    @property
    def is_in_batches(self) -> bool:
        return bool(self._spilled.batches)

    def redoable(self) -> AbstractContextManager[None]:
        """For reasoning and judging, which a loader does again with each commit that it catches up
        with. So its draft does not rest on their lookups."""
        return nullcontext()

    @contextmanager
    def resting_on(self, lookups: Iterable[Lookup]) -> Iterator[None]:
        """For a wide scan that answers these narrow questions, and no others."""
        with self.replica.index.watching():
            yield
        for lookup in lookups:
            self.replica.index.note(lookup)

    def undo(self, keep_clone: bool = False) -> None:
        """Forget every edit and record. With `keep_clone`, even a large change is taken back."""
        if self.is_large and not keep_clone:
            self.dirty = True
        elif self._spilled.chunks:
            self.spill()
            with self.redoable():
                for chunk in self._spilled.chunks.backwards():
                    replay(self.replica, Change.of([chunk]).inverse())
        elif self.delta.size:
            self.replica.apply(Delta(self.delta.removed, self.delta.added, self.start))
        self._spilled.chunks.clear()
        self._spilled.batches.clear()
        self._spilled.counts.clear()
        self._reset()

    def seal(self) -> Entry:
        """What the log is to hold. The clone now stands at the new commit."""
        if self._undivided:
            self._undivided.close()
        if self.rewrite:
            stamp = self.start.commit + 1, self.stamp, self.speaker.id
            return entry_for(self.rewrite, self.start.hash, *stamp, self.records)
        chunks: Iterable[Chunk]
        if self._spilled.chunks:
            self.spill()
            chunks, counts = self._spilled.chunks, self._spilled.counts
        elif self.change:
            chunks = self.change.chunks(CATALOG)
            counts = Counter({part: len(getattr(self.change, part)) for part in PARTS})
        else:
            return Entry(None, [], self.records)
        author = self.speaker.id if self.author is None else self.author
        fields = self.start.commit + 1, self.stamp, author
        digest = seal(self.start.hash or self.log.store_id, *fields, chunks)
        commit = Commit(fields[0], digest, fields[1], fields[2], **counts)
        position = self.replica.index.position._replace(commit=commit.number, hash=digest)
        self.replica.index.position, self.delta = position, self.delta._replace(position=position)
        return Entry(commit, chunks, self.records)

    def report(self, event: Any) -> None:
        """Tell the waiting caller of progress: a step's name, or a count of bytes read."""
        self.replica.context.notify(event)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[step] += time.perf_counter() - start

    def _runaways(self, own: set[str], allowance: int) -> set[str]:
        """The other believers in whose views a rule about absence runs away."""
        found = set()
        for audience in self.replica.views_at_risk():
            if audience.believer in own or self.catalog.has_set_aside(audience.believer):
                self.replica.refresh_negation(audience, allowance)
            elif audience.believer not in found:
                try:
                    self.replica.refresh_negation(audience, self.settings.max_derived_in_beliefs)
                except Invalid:
                    found.add(audience.believer)
        return found

    def _views_touched(self, change: Change) -> set[Audience]:
        believers = believers_of({q[3] for quads in (change.added, change.removed) for q in quads})
        catalog = self.catalog.after(change.added, change.removed) if believers else self.catalog
        in_use = filterfalse(catalog.has_set_aside, believers)
        return {STAFF} | {self.people.speaker(believer).audience for believer in in_use}

    def _net_of(self, audience: Audience) -> Net:
        """A triple that moved between the parts of a view was neither gained nor lost."""
        parts = [self.layers.get(layer, Net()) for layer in audience.lineage]
        parts.append(self._negation[audience])
        if audience.believer and not self._beliefs_answer_for_all:
            own = {triple for net in parts[-2:] for triple in (*net.gained, *net.lost)}
            parts = [Net(net.gained & own, net.lost & own) for net in parts]
        if len(changed := list(filter(None, parts))) == 1:
            return changed[0]
        total = Net()
        for net in changed:
            total.then(net)
        return total
