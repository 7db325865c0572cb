"""Find the few graphs in which a query's `GRAPH ?g` can match, so that it need not try them all."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from doxa.rdf.terms import Term, is_iri
from doxa.sparql.algebra import Bind, Group, InGraph, Part, Tree, Triple, Values, find, is_variable
from doxa.store.index.index import Index

_MOST_QUADS = 20_000
"""Reading more than these would take longer than trying every graph of a large store."""

_Known = Mapping[Term, Sequence[Term]]
"""Variables that can have only these values."""


def graphs_to_try(tree: Tree, index: Index) -> set[Term] | None:
    """Those that describe a given subject of each `GRAPH ?g`. None if one has no such subject."""
    graphs = set[Term]()
    for group in find(Group, tree):
        for part, known in _in_order(group, {}):
            if isinstance(part, InGraph) and is_variable(part.graph):
                subjects, predicate = next(_anchors(part.group, known), (None, None))
                if subjects is None:
                    return None
                quads = (quad for s in subjects for quad in index.quads(s, predicate, None))
                graphs.update(quad[3] for quad in islice(quads, _MOST_QUADS))
                if any(quads):
                    return None
    return graphs


def _anchors(group: Group, outer: _Known) -> Iterator[tuple[Sequence[Term], Term | None]]:
    """The subjects and the predicate of triples that every solution of the group must match."""
    for part, known in _in_order(group, outer):
        if isinstance(part, Triple) and isinstance(part.p, str):  # A path may match no triple.
            subjects = known.get(part.s) if is_variable(part.s) else [part.s]
            if subjects is not None:
                yield subjects, None if is_variable(part.p) else part.p


def _in_order(group: Group, known: _Known) -> Iterator[tuple[Part, _Known]]:
    """Each part, with what the parts before it have fixed."""
    for part in group.parts:
        yield part, known
        if isinstance(part, Values):
            for place, variable in enumerate(part.variables):
                if len(given := [t for row in part.rows if (t := row[place])]) == len(part.rows):
                    known = {**known, variable: given}
        elif isinstance(part, Bind) and isinstance(term := part.expression, str) and is_iri(term):
            known = {**known, part.variable: [term]}
