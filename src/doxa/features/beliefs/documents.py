"""A belief state as JSON-LD, in the terms that the installed packs give it.

A pack declares a subclass of `doxa:BeliefState`. Each property with that class as its domain is a
list in the document. Beliefs about other nodes follow under `@included`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, cast

import pyoxigraph as ox

from doxa.errors import Invalid
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.jsonld import read_jsonld
from doxa.rdf.formats.jsonld.contexts import as_list
from doxa.rdf.graph import objects, subjects
from doxa.rdf.terms import (
    Term,
    Triple,
    Triples,
    is_iri,
    is_literal,
    is_typed,
    text_of,
    to_node,
)
from doxa.rdf.vocabulary import DOXA, RDF, RDFS, shorten
from doxa.results import JsonLd


class BeliefFormat:
    def __init__(self, ontology: Ontology) -> None:
        graph = ontology.graph
        declared = sorted(subjects(graph, RDFS.subClassOf, DOXA.BeliefState))
        self.classes = declared or [DOXA.BeliefState]
        domains = (DOXA.BeliefState, *declared)
        self.lists = [p for p, _, c in graph.match(None, RDFS.domain, None) if c in domains]
        self._vocabulary = ontology.vocabulary
        # JSON-LD takes a name for a prefix only if its IRI ends as a namespace's does.
        self._prefixes = {
            prefix: base
            for prefix, base in ontology.prefixes.items()
            if prefix and base[-1] in ":/#"
        }
        self._names = self._short_names({*self.classes, *self.lists})

    def write(self, state: Term, view: Triples, believed: Iterable[Triple]) -> JsonLd:
        nodes: dict[Term, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for s, p, o in sorted(believed):
            if not (s == state and p in self.lists):
                is_type = p == RDF.type and not is_literal(o)
                key, value = ("@type", self._id(o)) if is_type else (self._id(p), self._value(o))
                nodes[s][key].append(value)
        own = nodes.pop(state, {})
        types = [self._names[name] for name in self.classes] + own.pop("@type", [])
        return {
            "@context": self._context(),
            "@id": self._id(state),
            "@type": types if len(types) > 1 else types[0],
            **{
                self._names[p]: [self._member(o) for o in sorted(objects(view, state, p))]
                for p in self.lists
            },
            **own,
            "@included": [{"@id": self._id(s), **said} for s, said in nodes.items()],
        }

    def read(self, state: Term, document: Any) -> list[Triple]:
        """The triples of a document, said of this state whichever state it was written from."""
        if not isinstance(document, dict):
            raise _bad_document("is one JSON object")
        context = [self._context(), *as_list(document.get("@context", []))]
        rooted = {"@id": text_of(state)} | document | {"@context": context}
        quads = read_jsonld(rooted, self._vocabulary, warn=lambda _: None, name="The belief state")
        if any(graph for _, _, _, graph in quads):
            raise _bad_document("has no named graph")
        head = {key: rooted[key] for key in ("@context", "@id", "@type") if key in rooted}
        typed = read_jsonld(head, self._vocabulary, warn=lambda _: None)
        if not any(o in (DOXA.BeliefState, *self.classes) for _, _, o, _ in typed):
            raise _bad_document(f'has "@type": "{self._names[self.classes[0]]}"')
        root = typed[0][0]
        if not is_iri(root):
            raise _bad_document("has an IRI as its @id, or none")
        return [
            (state if s == root else s, p, state if o == root else o)
            for s, p, o, _ in quads
            if not (s == root and p == RDF.type and o in (DOXA.BeliefState, *self.classes))
        ]

    def _context(self) -> JsonLd:
        context: JsonLd = dict(self._prefixes)
        context |= {self._names[name]: text_of(name) for name in self.classes}
        for p in self.lists:
            context[self._names[p]] = {"@id": text_of(p), "@type": "@id", "@container": "@set"}
        return context

    def _short_names(self, terms: set[Term]) -> dict[Term, str]:
        """Each term without its prefix, unless that could mean something else."""
        local = {term: self._id(term).partition(":")[2] for term in terms}
        uses = Counter([*local.values(), *self._prefixes])
        return {
            term: name if uses[name] == 1 and name.isidentifier() else self._id(term)
            for term, name in local.items()
        }

    def _id(self, term: Term) -> str:
        return shorten(term, self._prefixes).removeprefix("<").removesuffix(">")

    def _member(self, term: Term) -> Any:
        return self._value(term) if is_literal(term) else self._id(term)

    def _value(self, term: Term) -> dict[str, str]:
        if not is_literal(term):
            return {"@id": self._id(term)}
        node = cast(ox.Literal, to_node(term))
        if is_typed(term):
            return {"@value": node.value, "@type": self._id(str(node.datatype))}
        return {"@value": node.value} | ({"@language": node.language} if node.language else {})


def _bad_document(rule: str) -> Invalid:
    return Invalid("bad-beliefs", f"A belief state {rule}. GET /beliefs shows the form.")
