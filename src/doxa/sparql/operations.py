"""The operations of an update, as values that a store can carry out in its own way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from doxa.errors import BadInput, TooLarge
from doxa.rdf.screening import LONGEST_TERM, is_too_long
from doxa.rdf.terms import NO_GRAPH, Quad, Term, is_iri, is_literal, new_blank
from doxa.sparql.binding import bind, checked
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
    values: Mapping[str, Term] = field(default_factory=dict)

    def bind(self, values: Mapping[str, Term]) -> Self:
        """This operation with some variables fixed, in its templates and in its WHERE."""
        return replace(
            self,
            where=self.where and bind(self.where, values),
            values={name: checked(name, term) for name, term in values.items()} | {**self.values},
        )

    def quads(self, solutions: Iterable[Mapping[str, Term]]) -> tuple[list[Quad], list[Quad]]:
        """The quads to delete and then to insert, each once. With no `where`, pass `[{}]`."""
        deleted: dict[Quad, None] = {}
        inserted: dict[Quad, None] = {}
        for solution in solutions:
            row = {**solution, **self.values} if self.values else solution
            deleted.update(dict.fromkeys(_fill(self.delete, row)))
            inserted.update(dict.fromkeys(_fill(self.insert, row)))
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


def _fill(template: tuple[Quad, ...], solution: Mapping[str, Term]) -> Iterator[Quad]:
    fresh: defaultdict[Term, Term] = defaultdict(new_blank)

    def fill(term: Term) -> Term | None:
        if term[0] != "?":
            return fresh[term] if term[0] == "_" else term
        value = solution.get(term[1:])
        if value and " " in value and not is_literal(value):
            raise BadInput(
                "triple-term-refused",
                f"{term} is a triple term, which cannot be stored. Use rdf:Statement.",
            )
        if value and is_too_long(value):
            raise TooLarge(
                "too-large", f"{term} is longer than {LONGEST_TERM:,} bytes. Store it in parts."
            )
        return value

    for subject, predicate, object_, graph in template:
        s, p, o = fill(subject), fill(predicate), fill(object_)
        g = graph and fill(graph)
        if s and p and o and g is not None:  # noqa: SIM102
            if not is_literal(s) and is_iri(p) and (g == NO_GRAPH or is_iri(g)):
                yield s, p, o, g
