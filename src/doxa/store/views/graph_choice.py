"""Find the few graphs in which a query's `GRAPH ?g` can match, so that it need not try them all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from doxa.rdf.terms import Term, is_iri
from doxa.sparql.algebra import Bind, Group, InGraph, Part, Tree, Triple, Values, find, is_variable
from doxa.store.index.index import Index

_MOST_SUBJECTS, _MOST_QUADS = 1000, 20_000
"""Reading more than these would take longer than trying every graph of a large store."""


def graphs_to_try(tree: Tree, index: Index) -> set[Term] | None:
    """Those that describe a known subject of each `GRAPH ?g`. None if one has no such subject."""
    graphs = set[Term]()
    for group in find(Group, tree):
        for part in group.parts:
            if isinstance(part, InGraph) and is_variable(part.graph):
                if (anchor := next(_anchors(part.group, group, index), None)) is None:
                    return None
                subjects, predicate = anchor
                quads = (quad for s in subjects for quad in index.quads(s, predicate, None))
                graphs.update(quad[3] for quad in islice(quads, _MOST_QUADS))
                if any(quads):
                    return None
    return graphs


def _anchors(inner: Group, outer: Group, index: Index) -> Iterator[tuple[set[Term], Term | None]]:
    """The subjects and the predicate of triples that every solution of `inner` must match."""
    for part in inner.parts:
        if isinstance(part, Triple) and isinstance(part.p, str):  # A path may match no triple.
            for values in _bounds(part.s, [*outer.parts, *inner.parts], index):
                if len(few := list(islice(values, _MOST_SUBJECTS + 1))) <= _MOST_SUBJECTS:
                    yield set(few), _given(part.p)


def _bounds(term: Term, joined: Sequence[Part], index: Index) -> Iterator[Iterable[Term]]:
    """Each has all the values that a term can take where these parts are joined, and maybe more."""
    if not is_variable(term):
        yield [term]
        return
    for part in joined:
        if isinstance(part, Values) and term in part.variables:
            column = [row[part.variables.index(term)] for row in part.rows]
            if all(column):
                yield filter(None, column)
        elif isinstance(part, Bind) and part.variable == term:
            if isinstance(part.expression, str) and is_iri(part.expression):
                yield [part.expression]
        elif isinstance(part, Triple) and isinstance(part.p, str):
            if part.s == term and _given(part.o):
                yield (quad[0] for quad in index.quads(None, _given(part.p), part.o))
            elif part.o == term and _given(part.s):
                yield (quad[2] for quad in index.quads(part.s, _given(part.p), None))


def _given(term: Term) -> Term | None:
    return None if is_variable(term) else term
