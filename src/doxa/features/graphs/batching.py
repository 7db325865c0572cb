"""Divide a load into edits that each fit in memory, and together do what one edit would."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from pathlib import Path

from doxa.access.graphs import CATALOG, believers_of
from doxa.features.entities.policies import MANAGED
from doxa.features.graphs.replacing import with_old_blank_nodes
from doxa.rdf.terms import Quad, Term
from doxa.rdf.vocabulary import DOXA, RDF
from doxa.reasoner.owl import AXIOM_CLASSES, AXIOM_PREDICATES
from doxa.store.shelf import Pile
from doxa.store.views.entailment import Overflow
from doxa.txn.batches import stage_batch
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import stage

_SCHEMA = AXIOM_PREDICATES | {RDF.first, RDF.rest}


class Side:
    """What a load adds, or what it displaces."""

    def __init__(self, draft: Draft, folder: Path, pairs_blank_nodes: bool) -> None:
        self.core: list[Quad] = []
        """What has to be staged as one: the catalog, beliefs, entities, and blank nodes that are to
        be paired. Axioms are here too, so that they come before the facts that they bear on."""
        self.sensed = Pile(folder, draft.settings.batch_quads)
        """These go a subject at a time, or one batch would replace what another has sensed."""
        self.plain = Pile(folder, draft.settings.batch_quads)
        self.graphs = Counter[Term]()
        self._pairs_blank_nodes = pairs_blank_nodes
        kinds = draft.ontology.kinds.items()
        self._sensed = {term for term, kind in kinds if kind == DOXA.Exogenous}

    def __len__(self) -> int:
        return len(self.core) + len(self.sensed) + len(self.plain)

    def batches(self) -> Iterator[list[Quad]]:
        return chain([self.core], self.sensed.batches(), self.plain.batches())

    def extend(self, quads: list[Quad]) -> None:
        self.graphs.update(graphs := Counter(map(itemgetter(3), quads)))
        whole = {g for g in graphs if g == CATALOG or believers_of([g])}
        sensed, plain, type = [], [], RDF.type
        for quad in quads:
            s, p, o, graph = quad
            if (
                graph in whole
                or s.startswith(MANAGED)
                or p in _SCHEMA
                or (p == type and o in AXIOM_CLASSES)
                or (self._pairs_blank_nodes and "_" in (s[0], o[0]))
            ):
                self.core.append(quad)
            elif p in self._sensed:
                sensed.append(quad)
            else:
                plain.append(quad)
        self.sensed.extend(sensed)
        self.plain.extend(plain)

    def sensed_batches(self) -> Iterator[list[Quad]]:
        """Each repeats what the core has sensed of its subjects, so as not to replace that."""
        in_core = [quad for quad in self.core if quad[1] in self._sensed]
        for batch in self.sensed.by_subject(self.sensed.batch_count):
            subjects = {quad[0] for quad in batch}
            yield batch + [quad for quad in in_core if quad[0] in subjects]


def stage_load(draft: Draft, new: Side, old: Side) -> Iterator[None]:
    """Pauses after each batch, while the draft still shows it."""
    new.core = with_old_blank_nodes(draft, new.core, old.core, old.graphs)
    if len(new) + len(old) <= draft.settings.batch_quads:
        draft.report("reasoning")
        with suppress(Overflow):
            add, remove = (list(chain(*side.batches())) for side in (new, old))
            stage(draft, Edit(Origin.LOAD, add, remove, divisible=True))
            yield
            return
    draft.divide()
    # Removals come first, so that an old value and a new one never meet.
    for stale in chain(_missing(old.sensed, new.sensed), _missing(old.plain, new.plain)):
        draft.report("removing")
        yield from stage_batch(draft, Edit(Origin.LOAD, remove=stale))
    yield from stage_batch(draft, Edit(Origin.LOAD, new.core, old.core))
    batches = chain(new.sensed_batches(), new.plain.batches())
    for number, batch in enumerate(batches, 1):
        draft.report(f"reasoning {number}/{new.sensed.batch_count + new.plain.batch_count}")
        yield from stage_batch(draft, Edit(Origin.LOAD, batch, divisible=True))


def _missing(old: Pile, new: Pile) -> Iterator[list[Quad]]:
    count = old.batch_count and old.batch_count + new.batch_count
    if count:
        for before, after in zip(old.by_subject(count), new.by_subject(count), strict=True):
            if stale := list(set(before).difference(after)):
                yield stale
