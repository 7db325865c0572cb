"""What an accepted action makes and unmakes true, with its pack's authority."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from doxa.access.audiences import PUBLIC, Audience, meet, widest
from doxa.access.graphs import beliefs_graph, default_graph, is_pack_graph, speaker_graph
from doxa.errors import Invalid
from doxa.features.actions.case import Case
from doxa.features.actions.steps import RESULT, Step, steps_of
from doxa.packs.forms import RecordClass, keys_of
from doxa.rdf.graph import objects
from doxa.rdf.record_names import is_part, is_record
from doxa.rdf.terms import Quad, Term, Triple, canonical, is_blank, is_iri, is_literal
from doxa.rdf.vocabulary import ACTION, DOXA, RDF, SH, Namespace
from doxa.shacl.report import Violation
from doxa.shacl.views import PatchedView
from doxa.sparql.evaluator.patterns import Row, Scope
from doxa.sparql.operations import fill
from doxa.txn.draft import Edit, Origin
from doxa.txn.pipeline import stage

_RESULT = "<urn:doxa:scratch:result"
_AWAITED = Namespace("urn:doxa:scratch:awaited:")


class Returned(NamedTuple):
    """What a tool gave back: a record with its triples, or a plain value."""

    node: Term
    triples: Collection[Triple] = ()


class Effect:
    def __init__(self, case: Case, verdict: str) -> None:
        action, self._case = case.action, case
        self._draft, self.kind, self._audience = case.draft, case.kind, case.audience
        minted = {
            node: ACTION[f"{verdict}:{n}" if n else verdict]
            for n, node in enumerate(action.own)
            if is_blank(node)
        }
        self.node = minted.get(action.node, action.node)
        self.own = {minted.get(node, node) for node in action.own}
        """The nodes that are new with this action."""
        self.awaited: set[tuple[Term, Term]] = set()
        """Each subject and predicate whose value only the tool's result will tell."""
        self._verdict, self._references = verdict, action.references
        self._triples = [(minted.get(s, s), p, minted.get(o, o)) for s, p, o in action.graph]
        self._is_foreseen = False

    @cached_property
    def constants(self) -> set[Term]:
        return {canonical(o) for _, _, o in self._triples}

    @property
    def stamps(self) -> set[Term]:
        return {self._case.given["now"], self._case.given["today"]}

    @cached_property
    def returned_record(self) -> Term | None:
        """The one record that the action names of the class that its tool returns."""
        kind, action = self.kind, self._case.action
        if not (kind.returns and (keys := keys_of(self._draft.ontology.graph, [kind.returns]))):
            return None
        paths = [field.path for field in kind.fields if field.key == keys[0]]
        named = [node for path in paths for node in objects(action.graph, action.node, path)]
        if not paths:  # Its arguments may be the fields of the key.
            parts = [objects(action.graph, action.node, path) for path in keys[0].paths]
            named = [keys[0].iri(chain(*parts))] if all(len(p) == 1 for p in parts) else []
        return named[0] if len(named) == 1 and is_record(named[0]) else None

    @property
    def returned_slots(self) -> set[tuple[Term, Term]]:
        """The fields of that record which the tool may change."""
        if self.kind.is_lookup or not (self.kind.returns and (record := self.returned_record)):
            return set()
        returned = RecordClass.named(self.kind.returns, self._draft.ontology)
        fixed = returned.key.paths if returned.key else ()
        return {(record, path) for path in returned.form.fields if path not in fixed}

    def foresee(self) -> None:
        """Apply as much as can be told before the tool has run. This is never committed."""
        self._is_foreseen = True
        self.apply()

    def apply(self, results: Collection[Returned] = ()) -> None:
        draft = self._draft
        if self.kind.effect is None:
            self._stage([], [(*triple, "") for triple in self._triples])
            return
        # An effect learns no more of a hidden node than of an absent one.
        hidden = enumerate(sorted(self._case.hidden))
        stand_ins = {node: f"<urn:doxa:scratch:absent{n}>" for n, node in hidden}
        shown = [(s, p, stand_ins.get(o, o)) for s, p, o in (*self._triples, *self._case.run_facts)]
        real = {stand_in: node for node, stand_in in stand_ins.items()}
        # A result goes by another name, so that the stored record can be read as it still stands.
        answers = []
        for n, (node, triples) in enumerate(results):
            parts = {s for s, _, _ in triples if s == node or is_part(s, node)}
            names = {part: f"{_RESULT}{n}{part[len(node) - 1 :]}" for part in parts}
            shown += [(names.get(s, s), p, names.get(o, o)) for s, p, o in triples if s in parts]
            real |= {name: part for part, name in names.items()}
            answers.append({RESULT: names.get(node, node)})

        def restored(quads: list[Quad]) -> list[Quad]:
            return [(real.get(s, s), p, real.get(o, o), graph) for s, p, o, graph in quads]

        for step in steps_of(self.kind.term, bool(results), draft.ontology, draft.settings):
            deleted, inserted = self._evaluate(
                step, answers if RESULT in step.given else [{}], shown
            )
            deleted = restored(deleted) if results else deleted
            self._stage(deleted, self._with_run(restored(inserted)))

    def _evaluate(
        self, step: Step, answers: list[Row], action: list[Triple]
    ) -> tuple[list[Quad], list[Quad]]:
        """Where SPARQL would pass over an error, and so delete a balance, this refuses."""
        view = self._draft.replica.view(self._audience)
        given = {f"?{name}": term for name, term in {**self._case.given, "this": self.node}.items()}
        given = {name: term for name, term in given.items() if name in step.given}
        solutions, errors = list[dict[str, Term]](), set[str]()
        for answer in answers:
            fixed = given | answer
            scope = Scope(PatchedView(view.as_written, (), action), fixed, graphs=view.named)
            rows = [fixed | row for row in step.pattern.solve(scope, {})]
            solutions += [{name[1:]: term for name, term in row.items()} for row in rows]
            errors |= scope.errors
        if fault := min(errors, default=None) or next(self._faults(step, solutions), None):
            raise Invalid("bad-effect", f"The effect of {self.kind.name} failed: {fault}.")
        if self._is_foreseen:
            solutions = [solution | self._stand_ins_for(step) for solution in solutions]
        deleted, inserted = step.operation.quads(solutions)
        awaited = set(_awaited(step, solutions, self.returned_record))
        self.awaited |= awaited
        if not self._is_foreseen and any(quad[:2] in awaited for quad in deleted):
            raise Invalid("bad-effect", f"The effect of {self.kind.name} needs its tool's result.")
        bound = {term for solution in solutions for term in solution.values()}
        return [q for q in deleted if q[:2] not in awaited], self._labelled(inserted, bound)

    def _stand_ins_for(self, step: Step) -> dict[str, Term]:
        """For the nodes that the result will name, so that what is said of them counts now."""
        subjects = step.awaited.intersection(quad[0] for quad in step.operation.insert)
        subjects -= {RESULT} if self.returned_record else set()
        names = {name[1:]: _AWAITED[f"{self._verdict}:{name[1:]}"] for name in subjects}
        self.own.update(names.values())
        return names

    def _faults(self, step: Step, solutions: list[dict[str, Term]]) -> Iterator[str]:
        for template in step.operation.delete, step.operation.insert:
            for solution in solutions:
                for pattern, quad in zip(template, fill(template, solution), strict=True):
                    is_due = not quad and step.awaited.isdisjoint(pattern)
                    if is_due and (fault := step.gaps.fault(pattern, solution)):
                        yield fault

    def _labelled(self, quads: list[Quad], bound: set[Term]) -> list[Quad]:
        """A template's blank nodes get the same labels each time that the action is tried."""
        labels: dict[Term, Term] = {}
        for term in (term for quad in quads for term in (quad[0], quad[2])):
            if is_blank(term) and term not in bound and term not in labels:
                seed = f"{self._verdict} {len(self.own)}".encode()
                labels[term] = f"_:b{hashlib.sha256(seed).hexdigest()[:24]}"
                self.own.add(labels[term])
        return [(labels.get(s, s), p, labels.get(o, o), graph) for s, p, o, graph in quads]

    def _with_run(self, inserted: list[Quad]) -> list[Quad]:
        """An effect that keeps a record of its action keeps the action's run with it."""
        graphs = [graph for s, _, _, graph in inserted if s == self.node]
        if not (graphs and self._draft.speaker.run):
            return inserted
        return [*inserted, (self.node, DOXA.run, self._case.given["run"], graphs[0])]

    def _stage(self, deleted: list[Quad], inserted: list[Quad]) -> None:
        """A new value takes the graph of the one that it replaces, and so its audience."""
        for graph in {quad[3] for quad in (*deleted, *inserted)} - {""}:
            if not self.may_write(graph):
                raise Invalid(
                    "bad-effect", f"The effect of {self.kind.name} may not write {graph}."
                )
        view = self._draft.replica.view(self._audience)
        removed = [
            found
            for quad in deleted
            for found in ([quad] if quad[3] else view.sources(quad[:3]))
            if self.may_write(found[3])
        ]
        replaced = defaultdict[tuple[Term, Term], set[Term]](set)
        for s, p, _, graph in removed:
            replaced[s, p].add(graph)
        home = self.home({quad[0] for quad in inserted})
        added = [
            (s, p, o, graph)
            for s, p, o, named in inserted
            for graph in ([named] if named else (p != RDF.type and replaced.get((s, p))) or [home])
        ]
        stage(self._draft, Edit(Origin.EFFECT, add=added, remove=removed))

    def may_write(self, graph: Term) -> bool:
        if believer := self._audience.believer:
            return graph == beliefs_graph(believer)
        audience = self._draft.catalog.audience_of(graph)
        return audience is not None and not audience.believer and not is_pack_graph(graph)

    def home(self, subjects: set[Term]) -> Term:
        """A shared fact is seen only by those who see every node that the action concerns."""
        if believer := self._audience.believer:
            return beliefs_graph(believer)
        audience = PUBLIC
        for node in filter(is_iri, self._references | subjects - {self.node}):
            audience = meet(audience, self._audience_of(node)) or audience
        speaker = self._draft.speaker.id
        return speaker_graph(speaker, audience) if speaker else default_graph(audience)

    def _audience_of(self, node: Term) -> Audience:
        draft, audiences = self._draft, set[Audience]()
        # Its types are few, and nearly always settle it.
        for graph in (g for p in (RDF.type, None) for g in draft.graphs_describing(node, p)):
            if (found := draft.catalog.audience_of(graph)) == PUBLIC:
                return PUBLIC
            if found and not found.believer:
                audiences.add(found)
        return min(filter(draft.speaker.audience.sees, widest(audiences)), default=PUBLIC)


def is_excused(violation: Violation) -> bool:
    """Whether it is only that some call's tool has yet to describe a node."""
    if violation.constraint == SH.MinCountConstraintComponent:
        return violation.focus in _AWAITED
    of_nodes = SH.ClassConstraintComponent, SH.NodeConstraintComponent
    return violation.constraint in of_nodes and (violation.value or "") in _AWAITED


def _awaited(
    step: Step, solutions: list[dict[str, Term]], record: Term | None
) -> Iterator[tuple[Term, Term]]:
    """Each subject and predicate of a template that only the result can fill in."""
    for s, p, o, _ in step.operation.insert if step.awaited else ():
        for solution in solutions:
            subject, predicate, value = (
                solution.get(t[1:]) if t[0] == "?" else t for t in (s, p, o)
            )
            if s == RESULT and not subject and record and predicate:
                yield record, predicate
            elif (
                o in step.awaited
                and not value
                and subject
                and predicate
                and not is_literal(subject)
            ):
                yield subject, predicate
