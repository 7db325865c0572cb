"""What an accepted action makes and unmakes true, with its pack's authority."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from doxa.access.audiences import PUBLIC, Audience, meet, widest
from doxa.access.graphs import beliefs_graph, default_graph, is_pack_graph, speaker_graph
from doxa.errors import Invalid
from doxa.features.actions.intake import Action
from doxa.packs.ontology import Ontology
from doxa.rdf.paths import HERE
from doxa.rdf.terms import (
    Quad,
    Term,
    Triple,
    is_blank,
    is_iri,
)
from doxa.rdf.vocabulary import ACTION, RDF
from doxa.settings import Settings
from doxa.shacl.views import PatchedView
from doxa.sparql import Modify, parse_update
from doxa.sparql.algebra import Group, Select
from doxa.sparql.evaluator.patterns import Pattern, Row, Scope
from doxa.sparql.evaluator.planner import planned
from doxa.sparql.gaps import Gaps
from doxa.sparql.operations import fill
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import stage


class Effect:
    def __init__(self, draft: Draft, action: Action, verdict: str, audience: Audience) -> None:
        """`audience` is the view that the action was judged against."""
        self._draft, self._kind, self._audience = draft, action.kind, audience
        minted = {
            node: ACTION[f"{verdict}:{n}" if n else verdict]
            for n, node in enumerate(action.own)
            if is_blank(node)
        }
        self.node = minted.get(action.node, action.node)
        self._triples = [(minted.get(s, s), p, minted.get(o, o)) for s, p, o in action.graph]
        self._references = action.references

    def apply(self, given: Mapping[str, Term], hidden: Iterable[Term]) -> None:
        draft, kind = self._draft, self._kind
        if kind.effect is None:
            self._stage([], [(*triple, "") for triple in self._triples])
            return
        # An effect learns no more of a hidden node than of an absent one.
        stand_ins = {node: f"<urn:doxa:scratch:absent{n}>" for n, node in enumerate(hidden)}
        shown = [(s, p, stand_ins.get(o, o)) for s, p, o in self._triples]
        real = {stand_in: node for node, stand_in in stand_ins.items()}
        fixed = {f"?{name}": term for name, term in {**given, "this": self.node}.items()}
        for step in _steps(kind.effect, kind.name, kind.pack, draft.ontology, draft.settings):
            deleted, inserted = self._evaluate(step, fixed, shown)
            self._stage(
                deleted, [(real.get(s, s), p, real.get(o, o), g) for s, p, o, g in inserted]
            )

    def _evaluate(
        self, step: "_Step", fixed: Row, action: list[Triple]
    ) -> tuple[list[Quad], list[Quad]]:
        """Where SPARQL would pass over an error, and so delete a balance, this refuses."""
        view = self._draft.replica.view(self._audience)
        scope = Scope(PatchedView(view.as_written, (), action), fixed, graphs=view.named)
        rows = [fixed | row for row in step.pattern.solve(scope, {})]
        solutions = [{name[1:]: term for name, term in row.items()} for row in rows]
        faults = (
            step.gaps.fault(pattern, solution)
            for template in (step.operation.delete, step.operation.insert)
            for solution in solutions
            for pattern, quad in zip(template, fill(template, solution), strict=True)
            if not quad
        )
        if fault := min(scope.errors, default=None) or next(filter(None, faults), None):
            raise Invalid("bad-effect", f"The effect of {self._kind.name} failed: {fault}.")
        return step.operation.quads(solutions)

    def _stage(self, deleted: list[Quad], inserted: list[Quad]) -> None:
        """A new value takes the graph of the one that it replaces, and so its audience."""
        for graph in {quad[3] for quad in (*deleted, *inserted)} - {""}:
            if not self._may_write(graph):
                raise Invalid(
                    "bad-effect", f"The effect of {self._kind.name} may not write {graph}."
                )
        view = self._draft.replica.view(self._audience)
        removed = [
            found
            for quad in deleted
            for found in ([quad] if quad[3] else view.sources(quad[:3]))
            if self._may_write(found[3])
        ]
        replaced = defaultdict[tuple[Term, Term], set[Term]](set)
        for s, p, _, graph in removed:
            replaced[s, p].add(graph)
        home = self._home({quad[0] for quad in inserted})
        added = [
            (s, p, o, graph)
            for s, p, o, named in inserted
            for graph in ([named] if named else (p != RDF.type and replaced.get((s, p))) or [home])
        ]
        stage(self._draft, Edit(Origin.EFFECT, add=added, remove=removed))

    def _may_write(self, graph: Term) -> bool:
        if believer := self._audience.believer:
            return graph == beliefs_graph(believer)
        audience = self._draft.catalog.audience_of(graph)
        return audience is not None and not audience.believer and not is_pack_graph(graph)

    def _home(self, subjects: set[Term]) -> Term:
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


class _Step(NamedTuple):
    operation: Modify
    pattern: Pattern
    gaps: Gaps


@lru_cache(maxsize=256)
def _steps(text: str, name: str, pack: str, ontology: Ontology, settings: Settings) -> list[_Step]:
    prefixes = {**ontology.prefixes, **ontology.packs[pack].prefixes}
    parsed = parse_update(text, settings, prefixes=prefixes)
    plain = [
        operation
        for operation in parsed
        if isinstance(operation, Modify)
        and not operation.with_graph
        and not ((where := operation.where) and (where.default_graphs or where.named_graphs))
    ]
    if len(plain) < len(parsed):
        raise Invalid(
            "bad-effect", f"effects/{name}.ru may only INSERT and DELETE, without WITH or USING."
        )
    wheres = [step.where.tree.select if step.where else Select(Group(())) for step in plain]
    given = dict.fromkeys(("?this", "?now", "?today", "?speaker", "?beliefs"), HERE)
    return [
        _Step(operation, planned(where, given)[0], Gaps(where, given, is_watched=True))
        for operation, where in zip(plain, wheres, strict=True)
    ]
