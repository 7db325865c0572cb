"""The triples that belong to a record: those of its fields, and all of the parts in them."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import TypeVar

from doxa.rdf.record_names import MARKS, is_part
from doxa.rdf.terms import Quad, Term, Triple
from doxa.rdf.vocabulary import DOXA, RDF

Fact = TypeVar("Fact", Triple, Quad)


def held(
    about: Callable[[Term], Iterable[Fact]], node: Term, paths: Container[Term] | None = None
) -> Iterator[Fact]:
    """With `paths`, only of those fields, and the record's types."""
    for fact in about(node):
        _, path, value = fact[:3]
        inside = list(held(about, value)) if is_part(value, node) else []
        if path == DOXA.item:
            path = next((found[2] for found in inside if found[1] == DOXA.of), path)
        elif path in MARKS:
            path = value
        if paths is None or path in paths or path == RDF.type:
            yield fact
            yield from inside
