"""Property paths as SHACL spells them."""

from collections.abc import Iterator, Mapping
from typing import Literal

from doxa.rdf.graph import members, value
from doxa.rdf.paths import Chain, Choice, Path, Repeat, Step, inverse
from doxa.rdf.terms import Term, Triple, Triples, is_iri
from doxa.rdf.vocabulary import RDF, SH, shorten


class IllFormed(Exception):
    """A shape or a constraint that the gate cannot run."""


_REPEATS: dict[Term, Literal["*", "+", "?"]] = {
    SH.zeroOrMorePath: "*",
    SH.oneOrMorePath: "+",
    SH.zeroOrOnePath: "?",
}


def read_path(shapes: Triples, node: Term, within: tuple[Term, ...] = ()) -> Path:
    if node in within:
        raise IllFormed("its sh:path contains itself")
    within = (*within, node)

    def several(head: Term) -> tuple[Path, ...]:
        if len(parts := members(shapes, head)) < 2:
            raise IllFormed("a list in its sh:path needs two or more members")
        return tuple(read_path(shapes, part, within) for part in parts)

    if is_iri(node) and node != RDF.nil:
        return Step(node)
    if node == RDF.nil or value(shapes, node, RDF.first):
        return Chain(several(node))
    if part := value(shapes, node, SH.inversePath):
        return inverse(read_path(shapes, part, within))
    if part := value(shapes, node, SH.alternativePath):
        return Choice(several(part))
    for keyword, times in _REPEATS.items():
        if part := value(shapes, node, keyword):
            return Repeat(read_path(shapes, part, within), times)
    raise IllFormed("its sh:path is neither an IRI nor a SHACL path")


def write_path(path: Path, blanks: Iterator[Term], triples: list[Triple]) -> Term:
    """Add a path to `triples` as SHACL spells it, and return its node."""

    def about(keyword: Term, part: Term) -> Term:
        triples.append((node := next(blanks), keyword, part))
        return node

    match path:
        case Step(predicate, backward):
            assert predicate, "SHACL has no path for any predicate"
            return about(SH.inversePath, predicate) if backward else predicate
        case Repeat(part, times):
            keyword = next(keyword for keyword, sign in _REPEATS.items() if sign == times)
            return about(keyword, write_path(part, blanks, triples))
    head = RDF.nil
    for part in reversed(path.parts):
        rest, head = head, about(RDF.first, write_path(part, blanks, triples))
        triples.append((head, RDF.rest, rest))
    return head if isinstance(path, Chain) else about(SH.alternativePath, head)


def spell(path: Path, prefixes: Mapping[str, str]) -> str:
    """A SHACL path as SPARQL spells it."""

    def inner(part: Path) -> str:
        text = spell(part, prefixes)
        return f"({text})" if isinstance(part, Chain | Choice) else text

    match path:
        case Step(predicate, backward):
            return "^" * backward + shorten(predicate or "?", prefixes)
        case Repeat(part, times):
            return inner(part) + times
    return ("/" if isinstance(path, Chain) else "|").join(map(inner, path.parts))
