"""The four Kinds: what justifies a fact, and so how it may be written.

A pack gives a predicate or a class its `doxa:kind`. SHACL cannot enforce one, because it sees
neither what a change replaces nor where the change came from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import beliefs_graph
from doxa.access.speakers import Tier
from doxa.errors import Forbidden, Invalid
from doxa.features.beliefs.snapshots import erase_snapshots
from doxa.packs.ontology import Ontology, term_of
from doxa.rdf.graph import holds, objects
from doxa.rdf.terms import Quad, Term, Triple, canonical
from doxa.rdf.vocabulary import DOXA, shorten
from doxa.reasoner.rules import TYPE
from doxa.store.log.commits import Change
from doxa.store.views.entailment import Entailed
from doxa.store.views.freshness import max_ages
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.policy import Policy

Fact = TypeVar("Fact", Triple, Quad)


def replace_sensed(draft: Draft, edit: Edit) -> Edit:
    """Sensing again replaces what an earlier commit sensed of that subject, in that graph only."""
    if edit.origin is Origin.RESTORE:
        return edit
    sensed = _having(draft.ontology, DOXA.Exogenous)
    slots = {(s, p, graph) for s, p, _, graph in _among(edit.add, sensed) if p != TYPE}
    occupied = set(filter(draft.has_graph, {graph for _, _, graph in slots}))
    earlier = [
        quad
        for s, p, graph in slots
        if graph in occupied
        for quad in draft.asserted(s, p, None, graph)
        if quad not in draft.change.added and quad not in draft.change.reaffirmed
    ]
    return replace(edit, remove=[*edit.remove, *earlier]) if earlier else edit


def enforce_kinds(draft: Draft, origin: Origin, change: Change, entailed: Entailed) -> None:
    """Refuse a change that is not applied yet. What it entails counts as written by it, so that a
    subproperty or an equality is no way round a Kind."""
    if origin is Origin.PACK:
        _vet_pack(draft, change)
        return
    derived = _having(draft.ontology, DOXA.Derived)
    if asserted := _among(change.added, derived):
        raise _asserts_derived(draft.ontology, min(asserted)[:3], "Leave it out")

    sets_up = origin is Origin.LOAD and draft.speaker.tier is Tier.ADMIN
    if not (sets_up or origin is Origin.EFFECT):
        _guard_controllable(_Writes(draft, origin, change, entailed, DOXA.Controllable))
    _guard_static(_Writes(draft, origin, change, entailed, DOXA.Static), may_remove=sets_up)


class _Writes:
    """The facts of one Kind that a change states or entails, and those that it takes away."""

    def __init__(
        self, draft: Draft, origin: Origin, change: Change, entailed: Entailed, kind: Term
    ) -> None:
        self.draft, self.origin = draft, origin
        self.made: dict[Triple, str] = {}
        """Each with the speaker whose belief it is, if it is one."""
        self.unmade: set[Triple] = set()
        if terms := _having(draft.ontology, kind):
            added = _among(change.added, terms) + _among(change.reaffirmed, terms)
            removed = _among(change.removed, terms)
            self._stated = {
                (s, p, form) for s, p, o, _ in (*added, *removed) for form in (o, canonical(o))
            }
            self.made = {quad[:3]: self._believer(quad[3]) for quad in added}
            self.unmade = {quad[:3] for quad in removed}
            if origin is Origin.MANAGED:
                self._spare_entities(change)
            else:
                self._note_entailed(entailed, terms, change)

    def show(self, triple: Triple) -> str:
        """An entailed fact may rest on hidden data, so only its term is named."""
        prefixes = self.draft.ontology.prefixes
        if triple in self._stated:
            return " ".join(shorten(term, prefixes) for term in triple)
        return f"a fact of {shorten(term_of(triple), prefixes)}, by inference"

    def _note_entailed(self, entailed: Entailed, terms: frozenset[Term], change: Change) -> None:
        """Other speakers' beliefs never block a write, and a move between layers is no change."""
        graphs = {quad[3] for quads in (change.added, change.removed) for quad in quads}
        believers = {"", self.draft.speaker.id, *map(self._believer, graphs)}
        gained: dict[Triple, str] = {}
        lost: set[Triple] = set()
        for layer, net in entailed.layers.items():
            if layer.believer in believers:
                gained |= dict.fromkeys(_among(net.gained, terms), layer.believer)
                lost.update(_among(net.lost, terms))
        # Beliefs that were set aside come back as they stood.
        for believer in filter(self.draft.catalog.has_set_aside, believers):
            for quad in self.draft.replica.index.quads(None, None, None, beliefs_graph(believer)):
                gained.pop(quad[:3], None)
        self.made = {t: believer for t, believer in gained.items() if t not in lost} | self.made
        self.unmade |= lost - gained.keys()

    def _spare_entities(self, change: Change) -> None:
        """An entity's facts follow it to another graph, and go when it goes."""
        gone = {s for s, p, _, _ in change.removed if p == TYPE}
        moved = self.unmade & self.made.keys()
        believed = {quad[:3] for quad in change.removed if self._believer(quad[3])}
        self.made = {t: believer for t, believer in self.made.items() if t not in moved}
        self.unmade = {t for t in self.unmade - moved - believed if gone.isdisjoint((t[0], t[2]))}

    def _believer(self, graph: Term) -> str:
        audience = self.draft.catalog.audience_of(graph)
        return audience.believer if audience else ""


def _guard_controllable(writes: _Writes) -> None:
    ontology, forged = writes.draft.ontology, {*writes.made, *writes.unmade}
    if writes.origin is Origin.RESTORE:
        forged = {
            triple
            for triple, believer in writes.made.items()
            if triple[0] != beliefs_graph(believer)
            and not holds(ontology.graph, term_of(triple), DOXA.scope, DOXA.Beliefs)
        }
    if forged:
        raise Forbidden(
            "controllable-fact",
            f"{shorten(term_of(first := min(forged)), ontology.prefixes)} is Controllable: only an "
            f"action's effect may write it, and this would change {writes.show(first)}. Propose "
            "an action at /actions. An admin may load starting values.",
        )


def _guard_static(writes: _Writes, may_remove: bool) -> None:
    draft, restores = writes.draft, writes.origin is Origin.RESTORE
    changed = set() if may_remove or restores else writes.unmade - writes.made.keys()
    by_view: dict[tuple[Audience, Term], list[Triple]] = defaultdict(list)
    for triple, believer in writes.made.items():
        # A restore starts the beliefs again, so only shared values stand in its way.
        own = believer and believer == draft.speaker.id
        audience = draft.speaker.audience if own else STAFF._replace(believer=believer)
        by_view[audience.shared if restores else audience, triple[1]].append(triple)
    for (audience, p), triples in by_view.items():
        with draft.resting_on((s, p, None) for s, _, _ in triples):
            is_in_use = p != TYPE and holds(view := draft.before_edit.view(audience), None, p, None)
        if is_in_use:
            for s, _, o in triples:
                if (standing := objects(view, s, p)) and canonical(o) not in standing:
                    changed.add((s, p, o))
    if changed:
        raise Invalid(
            "static-fact",
            f"{shorten(term_of(first := min(changed)), draft.ontology.prefixes)} is Static: it is "
            f"written once and never changed, and this would change {writes.show(first)}. To set "
            "it up again, an admin drops the graph that holds it.",
        )


def _vet_pack(draft: Draft, change: Change) -> None:
    """No shared data may assert what a pack derives."""
    catalog = draft.catalog.after(change.added, change.removed)
    ontology = draft.replica.context.packs.ontology(catalog)
    max_ages(ontology)  # Refuses one that is no duration.
    derived = _having(ontology, DOXA.Derived)
    for quad in (*_among(change.added, derived), *_stored(draft, derived)):
        audience = catalog.audience_of(quad[3])
        if audience and not audience.believer and quad not in change.removed:
            raise _asserts_derived(ontology, quad[:3], f"Remove it from {quad[3]}")


def _stored(draft: Draft, terms: frozenset[Term]) -> Iterator[Quad]:
    for term in sorted(terms - _having(draft.ontology, DOXA.Derived)):
        yield from draft.asserted(None, term, None)
        yield from draft.asserted(None, TYPE, term)


def _asserts_derived(ontology: Ontology, triple: Triple, remedy: str) -> Invalid:
    name, *shown = (shorten(term, ontology.prefixes) for term in (term_of(triple), *triple))
    return Invalid(
        "derived-fact",
        f"{name} is Derived: it is inferred, so {' '.join(shown)} cannot be asserted. "
        f"{remedy}, and state the facts that it follows from.",
    )


def _having(ontology: Ontology, kind: Term) -> frozenset[Term]:
    return frozenset(term for term, its_kind in ontology.kinds.items() if its_kind == kind)


def _among(facts: Iterable[Fact], terms: frozenset[Term]) -> list[Fact]:
    """The facts of these predicates and classes. Spelt out, since it runs over whole loads."""
    return [f for f in facts if (f[2] if f[1] == TYPE else f[1]) in terms] if terms else []


POLICY = Policy(revise=replace_sensed, check=enforce_kinds, erase=erase_snapshots)
