"""The installed packs, taken together."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property

from doxa.packs.pack import Pack
from doxa.rdf.formats.jsonld.contexts import Vocabulary
from doxa.rdf.graph import Graph, subjects
from doxa.rdf.terms import Quad, Term, Triple, is_iri, text_of
from doxa.rdf.vocabulary import DOXA, OWL, PREFIXES, RDF


def term_of(fact: Triple | Quad) -> Term:
    """The term that gives a fact its Kind: its class if it states one, or else its predicate."""
    return fact[2] if fact[1] == RDF.type else fact[1]


class Ontology:
    """Never changes, so whatever is worked out from one may be cached by it."""

    def __init__(self, packs: Iterable[Pack]) -> None:
        self.packs = {pack.name: pack for pack in sorted(packs, key=lambda pack: pack.name)}

    def including(self, pack: Pack) -> "Ontology":
        """This ontology with a pack added, or put in place of its earlier version."""
        return Ontology((self.packs | {pack.name: pack}).values())

    @cached_property
    def digest(self) -> str:
        digests = " ".join(pack.digest for pack in self.packs.values())
        return f"sha256:{hashlib.sha256(digests.encode()).hexdigest()}"

    @cached_property
    def graph(self) -> Graph:
        return Graph(triple for pack in self.packs.values() for triple in pack.graph)

    @cached_property
    def prefixes(self) -> Mapping[str, str]:
        """Doxa's own prefixes and each pack's. The first meaning of a prefix stands."""
        prefixes = dict(PREFIXES)
        for pack in self.packs.values():
            for prefix, base in pack.prefixes.items():
                prefixes.setdefault(prefix, base)
        return prefixes

    @cached_property
    def terms(self) -> frozenset[Term]:
        """Every IRI that a pack mentions."""
        return frozenset(term for triple in self.graph for term in triple if is_iri(term))

    @cached_property
    def kinds(self) -> Mapping[Term, Term]:
        """The `doxa:kind` of each predicate and class that has one."""
        return {term: kind for term, _, kind in self.graph.match(None, DOXA.kind, None)}

    @cached_property
    def contexts(self) -> list[tuple[Term, str]]:
        """The URL of each JSON-LD context that a pack registers, and the text of its file."""
        return [
            (url, pack.files[text_of(name)])
            for pack in self.packs.values()
            for url, _, name in pack.graph.match(None, DOXA.context, None)
            if text_of(name) in pack.files
        ]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """What the packs add to every JSON-LD document."""
        properties = subjects(self.graph, RDF.type, OWL.ObjectProperty)
        contexts = {text_of(url): json.loads(text) for url, text in self.contexts}
        return Vocabulary(self.prefixes, frozenset(map(text_of, properties)), contexts)
