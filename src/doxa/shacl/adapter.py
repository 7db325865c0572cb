"""Doxa's terms and views as rdflib's, with literals exactly as they were written."""

import logging
import warnings
from collections.abc import Iterator
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.store import Store
from rdflib.term import BNode, Identifier, Literal, Node, URIRef

from doxa.rdf.terms import Term, Triples, cached_by_term, is_blank, is_iri, literal, to_node
from doxa.rdf.vocabulary import XSD

# An ill-formed literal is for a shape to report. rdflib would log a traceback for each.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Parsing weird boolean")


@cached_by_term
def to_rdflib(term: Term) -> Identifier:
    if is_iri(term):
        return URIRef(term[1:-1])
    if is_blank(term):
        return BNode(term[2:])
    node = to_node(term)
    assert isinstance(node, ox.Literal)
    if node.language or str(node.datatype) == XSD.string:
        return Literal(node.value, lang=node.language)
    return Literal(node.value, datatype=node.datatype.value, normalize=False)


def from_rdflib(node: Node) -> Term:
    if not isinstance(node, Literal):
        return f"_:{node}" if isinstance(node, BNode) else f"<{node}>"
    if node.language:
        return f"{literal(str(node))}@{node.language.lower()}"
    return literal(str(node), f"<{node.datatype}>" if node.datatype else None)


class _ViewStore(Store):
    def __init__(self, view: Triples) -> None:
        super().__init__()
        self._view = view

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        s, p, o = (None if node is None else from_rdflib(node) for node in triple_pattern)
        for found in self._view.match(s, p, o):
            yield (to_rdflib(found[0]), to_rdflib(found[1]), to_rdflib(found[2])), ()

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        raise TypeError("A view is read-only.")

    def remove(self, triple: Any, context: Any = None) -> None:
        raise TypeError("A view is read-only.")


def as_rdflib(view: Triples) -> rdflib.Graph:
    """A read-only rdflib graph that passes each look-up to a view."""
    return rdflib.Graph(_ViewStore(view), identifier="urn:doxa:view")
