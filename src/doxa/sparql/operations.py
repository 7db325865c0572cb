"""The operations of an update, as values that a store can carry out in its own way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from doxa.errors import BadInput
from doxa.rdf.terms import NO_GRAPH, Quad, Term, is_iri, is_literal, new_blank
from doxa.sparql.query import Query


@dataclass(frozen=True)
class Modify:
    """INSERT DATA, DELETE DATA, DELETE WHERE, or DELETE and INSERT with a WHERE."""

    delete: tuple[Quad, ...] = ()
    """A template, in which a variable is spelt `?name`."""
    insert: tuple[Quad, ...] = ()
    where: Query | None = None
    """A SELECT, whose dataset is that of USING and USING NAMED. The DATA forms have none."""
    with_graph: Term | None = None
    """The default graph of `where`, unless that has a dataset."""

    def quads(self, solutions: Iterable[Mapping[str, Term]]) -> tuple[list[Quad], list[Quad]]:
        """The quads to delete and then to insert, each once. With no `where`, pass `[{}]`."""
        deleted: dict[Quad, None] = {}
        inserted: dict[Quad, None] = {}
        for solution in solutions:
            deleted.update(dict.fromkeys(filter(None, fill(self.delete, solution))))
            inserted.update(dict.fromkeys(filter(None, fill(self.insert, solution))))
        return list(deleted), list(inserted)


@dataclass(frozen=True)
class Create:
    graph: Term
    silent: bool


@dataclass(frozen=True)
class Clear:
    """CLEAR, or DROP. `target` is a graph, "DEFAULT", "NAMED" or "ALL"."""

    target: str
    silent: bool
    drop: bool


@dataclass(frozen=True)
class Transfer:
    """`source` and `target` are NO_GRAPH for DEFAULT."""

    verb: Literal["ADD", "COPY", "MOVE"]
    source: Term
    target: Term
    silent: bool


Operation: TypeAlias = Modify | Create | Clear | Transfer


def fill(template: tuple[Quad, ...], solution: Mapping[str, Term]) -> Iterator[Quad | None]:
    """None for each quad that lacks a value or is no legal RDF."""
    fresh: defaultdict[Term, Term] = defaultdict(new_blank)

    def filled(term: Term) -> Term | None:
        if term[0] != "?":
            return fresh[term] if term[0] == "_" else term
        value = solution.get(term[1:])
        if value and " " in value and not is_literal(value):
            raise BadInput(
                "triple-term-refused",
                f"{term} is a triple term, which cannot be stored. Use rdf:Statement.",
            )
        return value

    for subject, predicate, object_, graph in template:
        s, p, o = filled(subject), filled(predicate), filled(object_)
        g = graph and filled(graph)
        if s and p and o and g is not None and not is_literal(s) and is_iri(p):
            yield (s, p, o, g) if g == NO_GRAPH or is_iri(g) else None
        else:
            yield None
