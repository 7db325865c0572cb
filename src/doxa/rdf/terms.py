"""RDF terms as Doxa passes them around: strings, spelt as pyoxigraph spells N-Triples.

`<urn:x:a>`, `_:b1` and `"19.90"^^<…#decimal>` hash quickly, cross to a child process cheaply, go
into the log unchanged, and keep a literal exactly as it was written.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, wraps
from typing import Protocol, TypeAlias, TypeVar, cast

import pyoxigraph as ox

from doxa.errors import BadInput, TooLarge

T = TypeVar("T")

Term: TypeAlias = str
Triple: TypeAlias = tuple[Term, Term, Term]
Quad: TypeAlias = tuple[Term, Term, Term, Term]
Lookup: TypeAlias = tuple[Term | None, Term | None, Term | None]
"""A triple pattern, in which None stands for any term."""
Node: TypeAlias = ox.NamedNode | ox.BlankNode | ox.Literal

NO_GRAPH: Term = ""
"""The graph of a quad that was written without one."""

LONGEST_TERM = 16_000_000
"""In bytes. pyoxigraph's N-Quads parser, which every term must pass, holds a little more."""


class Triples(Protocol):
    """A set of triples that can be searched. `None` matches any term."""

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]: ...


def iri(text: str) -> Term:
    """Raises ValueError unless `text` is an absolute IRI."""
    return str(ox.NamedNode(text))


def given_iri(text: str, role: str) -> Term:
    """An IRI that a caller typed, with or without its angle brackets."""
    try:
        return iri(text.strip().removeprefix("<").removesuffix(">"))
    except ValueError as error:
        raise BadInput("bad-iri", f"The {role} {text!r} is not an absolute IRI: {error}.") from None


def literal(text: str, datatype: Term | None = None) -> Term:
    return str(ox.Literal(text, datatype=ox.NamedNode(datatype[1:-1]) if datatype else None))


def new_blank() -> Term:
    return f"_:b{os.urandom(12).hex()}"


def is_iri(term: Term) -> bool:
    return term[0] == "<"


def is_blank(term: Term) -> bool:
    return term[0] == "_"


def is_literal(term: Term) -> bool:
    return term[0] == '"'


def is_typed(term: Term) -> bool:
    """Whether this is a literal with a datatype other than a string's."""
    return term[0] == '"' and term[-1] == ">"


def is_too_long(term: Term) -> bool:
    return len(term) > LONGEST_TERM // 4 and len(term.encode()) > LONGEST_TERM


def term_too_long(term: Term) -> TooLarge:
    return TooLarge(
        "too-large",
        f"A term has {len(term.encode()):,} bytes as N-Triples, where a control character takes up "
        f"to 6, and the most is {LONGEST_TERM:,}. Nothing was changed. Store it in parts.",
    )


def text_of(term: Term) -> str:
    """An IRI without its brackets, a literal's lexical form, or a blank node's label."""
    return term[1:-1] if is_iri(term) else to_node(term).value


def cached_by_term(function: Callable[[Term], T]) -> Callable[[Term], T]:
    """Remembers only short terms, and few, as a long run of writes brings new ones without end."""
    cached = lru_cache(maxsize=8192)(function)
    return wraps(function)(lambda term: cached(term) if len(term) < 300 else function(term))


def datatype_of(term: Term) -> Term:
    return str(cast(ox.Literal, to_node(term)).datatype)


@cached_by_term
def to_node(term: Term) -> Node:
    if is_blank(term):
        return ox.BlankNode(term[2:])
    if is_iri(term):
        with suppress(ValueError):
            return ox.NamedNode(term[1:-1])
    # Parsing, unlike the constructors, can accept what a lenient load let in.
    try:
        return cast(Node, next(_parse(f"<a:> <a:> {term} .")).object)
    except MemoryError:
        if is_too_long(term):
            raise term_too_long(term) from None
        raise


def to_quads(quads: Iterable[Quad]) -> Iterator[ox.Quad]:
    return _parse(to_nquads(quads))


def from_quad(quad: ox.Quad) -> Quad:
    graph = quad.graph_name
    name = NO_GRAPH if isinstance(graph, ox.DefaultGraph) else str(graph)
    return str(quad.subject), str(quad.predicate), str(quad.object), name


def to_nquads(quads: Iterable[Quad]) -> str:
    return "".join([f"{s} {p} {o} {g} .\n" for s, p, o, g in quads])


def from_nquads(text: str) -> Iterator[Quad]:
    """Read back what `to_nquads` wrote."""
    for line in text.split("\n")[:-1]:
        s, p, rest = line.split(" ", 2)
        o, g, _ = rest.rsplit(" ", 2)
        yield s, p, o, g


def canonical(term: Term) -> Term:
    """The form in which Oxigraph keeps a term: `01` becomes `1`, and `xsd:int` `xsd:integer`."""
    return _canonical_literal(term) if is_typed(term) else term


@cached_by_term
def _canonical_literal(term: Term) -> Term:
    return term if is_too_long(term) else canonical_forms([term]).get(term, term)


def canonical_forms(literals: Iterable[Term]) -> dict[Term, Term]:
    """The canonical form of each of these literals that Oxigraph would rewrite."""
    written = list(literals)
    store = ox.Store()
    store.extend(to_quads((f"<a:{n}>", "<a:>", term, NO_GRAPH) for n, term in enumerate(written)))
    kept = ((written[int(str(quad.subject)[3:-1])], str(quad.object)) for quad in store)
    return {term: form for term, form in kept if term != form}


def _parse(nquads: str) -> Iterator[ox.Quad]:
    return ox.parse(nquads, ox.RdfFormat.N_QUADS, lenient=True)
