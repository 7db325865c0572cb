"""Property paths, of SHACL and of SPARQL: what they are, and where they lead."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from doxa.rdf.terms import Term, Triples, is_literal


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
