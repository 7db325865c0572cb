"""Property paths, of SHACL and of SPARQL: reading, following and writing them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from doxa.rdf.graph import members, value
from doxa.rdf.terms import Term, Triple, Triples, is_iri, is_literal
from doxa.rdf.vocabulary import RDF, SH, shorten


class IllFormed(Exception):
    """A shape or a constraint that the gate cannot run."""


@dataclass(frozen=True)
class Step:
    predicate: Term | None
    """`None` is any predicate that is not in `excluding`."""
    backward: bool = False
    excluding: frozenset[Term] = frozenset()


@dataclass(frozen=True)
class Chain:
    parts: tuple["Path", ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple["Path", ...]


@dataclass(frozen=True)
class Repeat:
    part: "Path"
    times: Literal["*", "+", "?"]


Path: TypeAlias = Step | Chain | Choice | Repeat

HERE = Chain(())
"""The path from a node to itself."""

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


def then(first: Path, second: Path) -> Path:
    return second if first == HERE else first if second == HERE else Chain((first, second))


def inverse(path: Path) -> Path:
    match path:
        case Step():
            return replace(path, backward=not path.backward)
        case Chain(parts):
            return Chain(tuple(map(inverse, reversed(parts))))
        case Choice(parts):
            return Choice(tuple(map(inverse, parts)))
        case Repeat(part, times):
            return Repeat(inverse(part), times)


def steps(path: Path, before: Path = HERE) -> Iterator[tuple[Path, Step]]:
    """Each step of a path, with the way to the nodes from which it is taken."""
    match path:
        case Step():
            yield before, path
        case Chain(parts):
            for part in parts:
                yield from steps(part, before)
                before = then(before, part)
        case Choice(parts):
            for part in parts:
                yield from steps(part, before)
        case Repeat(part, times):
            yield from steps(part, before if times == "?" else then(before, Repeat(part, "*")))


def follow(view: Triples, starts: Iterable[Term], path: Path) -> set[Term]:
    """The nodes that a path reaches from any of these."""
    match path:
        case Step():
            return {end for start in starts for end in ends(view, start, path)}
        case Chain(parts):
            reached = set(starts)
            for part in parts:
                reached = follow(view, reached, part)
            return reached
        case Choice(parts):
            starts = list(starts)
            return {end for part in parts for end in follow(view, starts, part)}
        case Repeat(part, times):
            frontier = set(starts)
            reached = set() if times == "+" else set(frontier)
            while frontier := follow(view, frontier, part) - reached:
                reached |= frontier
                if times == "?":
                    break
            return reached


def ends(view: Triples, start: Term, path: Path) -> Iterator[Term]:
    """Like `follow`, but a node comes once for each way to it that SPARQL counts."""
    match path:
        case Step(predicate, True, excluding):
            yield from (s for s, p, _ in view.match(None, predicate, start) if p not in excluding)
        case Step(predicate, False, excluding) if not is_literal(start):
            yield from (o for _, p, o in view.match(start, predicate, None) if p not in excluding)
        case Chain(()):
            yield start
        case Chain(parts):
            for middle in ends(view, start, parts[0]):
                yield from ends(view, middle, Chain(parts[1:]))
        case Choice(parts):
            for part in parts:
                yield from ends(view, start, part)
        case Repeat():
            yield from follow(view, [start], path)


def may_be_empty(path: Path) -> bool:
    """Whether a path leads from every node to itself."""
    match path:
        case Step():
            return False
        case Chain(parts):
            return all(map(may_be_empty, parts))
        case Choice(parts):
            return any(map(may_be_empty, parts))
        case Repeat(part, times):
            return times != "+" or may_be_empty(part)
