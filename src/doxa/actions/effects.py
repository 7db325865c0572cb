"""What an accepted action makes and unmakes true, with its pack's authority."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from itertools import chain

from doxa.access.audiences import PUBLIC, Audience, meet, widest
from doxa.access.graphs import beliefs_graph, default_graph, is_pack_graph, speaker_graph
from doxa.actions.intake import Action
from doxa.commit.draft import Draft, Edit, Origin
from doxa.commit.pipeline import stage
from doxa.errors import Invalid
from doxa.packs.action_classes import ActionClass
from doxa.packs.ontology import Ontology
from doxa.rdf.results import evaluating
from doxa.rdf.terms import (
    Quad,
    Term,
    Triple,
    canonical,
    datatype_of,
    is_blank,
    is_iri,
    is_typed,
    text_of,
)
from doxa.rdf.vocabulary import ACTION, RDF, XSD
from doxa.settings import Settings
from doxa.sparql import Modify, parse_update
from doxa.views.reading import rows

_SCRATCH: Term = "<urn:doxa:scratch:action>"
_LARGEST = {XSD.decimal: 10**20, XSD.integer: 2**63 - 1}
_PLACES = 18
"""With `_LARGEST`, the bounds of Oxigraph's arithmetic."""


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
        written = {(p, canonical(o)): o for _, p, o in self._triples}
        for operation in operations(kind, draft.ontology, draft.settings):
            deleted, inserted = self._evaluate(operation.bind({**given, "this": self.node}), shown)
            self._stage(
                deleted,
                [
                    (real.get(s, s), p, real.get(o) or written.get((p, o), o), g)
                    for s, p, o, g in inserted
                ],
            )

    def _evaluate(self, operation: Modify, action: list[Triple]) -> tuple[list[Quad], list[Quad]]:
        if not (where := operation.where):
            return operation.quads([{}])
        replica = self._draft.replica
        view = replica.view(self._audience)
        named = replica.index.graphs() if where.ranges_over_graphs else where.mentioned_graphs
        with self._holding(action), evaluating():
            result = replica.index.query(
                where, [*view.graphs, _SCRATCH], filter(view.includes, named)
            )
            solutions = list(rows(result))
        for term in chain((o for _, _, o in action), *(row.values() for row in solutions)):
            self._require_computable(term)
        return operation.quads(solutions)

    def _require_computable(self, term: Term) -> None:
        """Arithmetic on such a number has no result: a balance would be deleted, not lowered."""
        if not _is_computable(term):
            raise Invalid(
                "bad-effect",
                f"The effect of {self._kind.name} meets a number that it cannot compute with. "
                "Effects keep 18 decimal places, decimals up to 10^20 and 64-bit integers.",
            )

    @contextmanager
    def _holding(self, action: list[Triple]) -> Iterator[None]:
        """Show the action to a query, without making it part of the commit."""
        index, quads = self._draft.replica.index, [(*triple, _SCRATCH) for triple in action]
        index.add(quads)
        try:
            yield
        finally:
            index.remove(quads)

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
        for quad in (q for p in (RDF.type, None) for q in draft.replica.index.quads(node, p, None)):
            if (found := draft.catalog.audience_of(quad[3])) == PUBLIC:
                return PUBLIC
            if found and not found.believer:
                audiences.add(found)
        return min(filter(draft.speaker.audience.sees, widest(audiences)), default=PUBLIC)


def _is_computable(term: Term) -> bool:
    if not is_typed(term) or datatype_of(term) not in _LARGEST:
        return True
    whole, _, fraction = text_of(term).strip("+- ").partition(".")
    too_large = whole.isdecimal() and Decimal(whole) > _LARGEST[datatype_of(term)]
    return not too_large and len(fraction.rstrip("0")) <= _PLACES


def operations(kind: ActionClass, ontology: Ontology, settings: Settings) -> list[Modify]:
    return _operations(kind.effect or "", kind.name, kind.pack, ontology, settings)


@lru_cache(maxsize=256)
def _operations(
    text: str, name: str, pack: str, ontology: Ontology, settings: Settings
) -> list[Modify]:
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
    return plain
