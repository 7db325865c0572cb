"""What several shapes say together, in the order in which it was written."""

from collections.abc import Iterable

from doxa.rdf.graph import Graph, members, objects, reachable
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import RDFS


def all_objects(graph: Graph, nodes: Iterable[Term], predicate: Term) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(o for node in nodes for o in objects(graph, node, predicate)))


def all_members(graph: Graph, nodes: list[Term], *keywords: Term) -> list[Term]:
    """Of the lists under these keywords."""
    heads = (head for keyword in keywords for head in all_objects(graph, nodes, keyword))
    return list(dict.fromkeys(member for head in heads for member in members(graph, head)))


def counts(graph: Graph, shapes: list[Term], keyword: Term) -> list[int]:
    texts = map(text_of, all_objects(graph, shapes, keyword))
    return [int(text) for text in texts if text.isdecimal()]


def lineage_of(graph: Graph, kind: Term) -> list[Term]:
    """A class and its superclasses, whose shapes all apply to its members."""
    return reachable([kind], lambda below: objects(graph, below, RDFS.subClassOf))
