"""Tell which blank nodes of a new file stand for those of the graphs that it replaces.

Any pairing of one with one leaves the file's meaning alone, so a poor guess costs only a longer
diff. That allows a greedy search in near-linear time, where the best pairing is NP-hard.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import NamedTuple, TypeAlias

from doxa.rdf.terms import Quad, Term, is_blank
from doxa.rdf.vocabulary import RDF

_ROUNDS_IN_CYCLES = 3
_COMPARED = 16
"""The most candidates that one guess compares."""
_PLACE, _CONTENT, _VALUE = 4, 2, 1
"""What it counts for that two nodes hang in one place, hold the same, or share one value."""


class _Edge(NamedTuple):
    other: Term
    incoming: bool
    predicate: Term
    graph: Term


class _Clue(NamedTuple):
    """Something that old and new nodes may have in common."""

    key: Hashable
    weight: int
    doubt: int
    """Where it fits several nodes, 0 says that they are twins, so that any pairing will do."""


_Edges: TypeAlias = dict[Term, set[_Edge]]


def pair_blank_nodes(old: Iterable[Quad], new: Iterable[Quad]) -> dict[Term, Term]:
    """The old node for each new one that has any. The two sides must have no node in common."""
    if (before := _edges_of(old)) and (after := _edges_of(new)):
        return _Pairing(before, after).run()
    return {}


class _Pairing:
    """A clue that fits just one old node and one new one is a vote for that pair. The pair with
    most votes is made, which gives its neighbours new clues. With no votes left, it guesses."""

    def __init__(self, old: _Edges, new: _Edges) -> None:
        self._old, self._edges = old, old | new
        self._contents = _contents(self._edges)
        self._pairs: dict[Term, Term] = {}
        self._free = set(self._edges)
        self._votes = Counter[tuple[Term, Term]]()
        self._ranked: list[tuple[int, Term, Term]] = []
        self._unclear: list[tuple[tuple[int, ...], list[Term], list[Term]]] = []
        self._serial = count()

    def run(self) -> dict[Term, Term]:
        self._weigh(self._first_clues())
        while pair := self._most_voted() or self._guess():
            old, new = pair
            self._pairs[new] = old
            self._free -= {old, new}
            self._weigh(
                (other, clue)
                for node in pair
                for other, incoming, predicate, graph in self._edges[node]
                if other in self._free
                for clue in self._clues(other, _Edge(old, not incoming, predicate, graph))
            )
        return self._pairs

    def _first_clues(self) -> Iterator[tuple[Term, _Clue]]:
        for component in _components(self._edges):
            looks = {n: hash((self._contents[n], _digest(self._edges[n], {}))) for n in component}
            whole = hash(tuple(sorted(looks.values())))
            for node, look in looks.items():
                yield node, _Clue((whole, look), _PLACE + _CONTENT, doubt=0)
                yield node, _Clue(self._contents[node], _CONTENT, doubt=3)
                for edge in self._edges[node]:
                    if edge.incoming and not is_blank(edge.other):
                        yield from ((node, clue) for clue in self._clues(node, edge, doubt=1))
                    elif not is_blank(edge.other):
                        yield node, _Clue(edge, _VALUE, doubt=4)

    def _clues(self, node: Term, edge: _Edge, doubt: int = 0) -> tuple[_Clue, _Clue]:
        # A list's cell has no firm place: one more item would shift all those after it.
        weight = _PLACE if edge.incoming and edge.predicate != RDF.rest else _VALUE
        return _Clue((edge, self._contents[node]), weight, doubt), _Clue(edge, weight, doubt=2)

    def _weigh(self, clues: Iterable[tuple[Term, _Clue]]) -> None:
        holders: dict[_Clue, tuple[list[Term], list[Term]]] = defaultdict(lambda: ([], []))
        for node, clue in clues:
            holders[clue][node not in self._old].append(node)
        for clue, (olds, news) in holders.items():
            if len(olds) == len(news) == 1:
                pair = olds[0], news[0]
                self._votes[pair] += clue.weight
                heapq.heappush(self._ranked, (-self._votes[pair], *pair))
            elif olds and news:
                # The latest first, so that one guess is followed through before the next.
                rank = clue.doubt, -len(self._pairs), len(olds) + len(news), next(self._serial)
                heapq.heappush(self._unclear, (rank, olds, news))

    def _most_voted(self) -> tuple[Term, Term] | None:
        while self._ranked:
            _, old, new = heapq.heappop(self._ranked)
            if old in self._free and new in self._free:
                return old, new
        return None

    def _guess(self) -> tuple[Term, Term] | None:
        while self._unclear:
            _, olds, news = self._unclear[0]
            if (some_old := self._last_free(olds)) and (some_new := self._last_free(news)):
                # Of the side that has fewer, each node is likely to have a partner.
                if len(olds) < len(news):
                    return some_old[0], self._likest(some_old[0], some_new)
                return self._likest(some_new[0], some_old), some_new[0]
            heapq.heappop(self._unclear)
        return None

    def _last_free(self, nodes: list[Term]) -> list[Term]:
        """Drops the paired nodes that it passes."""
        found: list[Term] = []
        while nodes and len(found) < _COMPARED:
            if (node := nodes.pop()) in self._free:
                found.append(node)
        nodes += found
        return found

    def _likest(self, node: Term, candidates: list[Term]) -> Term:
        return max(candidates, key=lambda other: len(self._edges[node] & self._edges[other]))


def _edges_of(quads: Iterable[Quad]) -> _Edges:
    edges = defaultdict(set)
    for s, p, o, graph in quads:
        if is_blank(s):
            edges[s].add(_Edge(o, False, p, graph))
        if is_blank(o):
            edges[o].add(_Edge(s, True, p, graph))
    return edges


def _contents(edges: _Edges) -> dict[Term, int]:
    """A hash of all that hangs from each node. Where that holds a cycle, of the first few steps."""
    below = {node: [edge for edge in own if not edge.incoming] for node, own in edges.items()}
    waiting = {node: sum(is_blank(edge.other) for edge in own) for node, own in below.items()}
    ready = [node for node, children in waiting.items() if not children]
    hashes: dict[Term, int] = {}
    for node in ready:
        hashes[node] = _digest(below[node], hashes)
        for parent in (e.other for e in edges[node] if e.incoming and is_blank(e.other)):
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    cyclic = edges.keys() - hashes.keys()
    for _ in range(_ROUNDS_IN_CYCLES):
        hashes |= {node: _digest(below[node], hashes) for node in cyclic}
    return hashes


def _digest(edges: Iterable[_Edge], hashes: dict[Term, int]) -> int:
    """Blank nodes without a hash all look alike."""
    ends = ((hashes.get(e.other, 0) if is_blank(e.other) else e.other, e[1:]) for e in edges)
    return hash(tuple(sorted(map(hash, ends))))


def _components(edges: _Edges) -> Iterator[list[Term]]:
    """The sets of blank nodes that are joined to one another."""
    unseen = set(edges)
    while unseen:
        component = [unseen.pop()]
        for node in component:
            joined = {edge.other for edge in edges[node]} & unseen
            unseen -= joined
            component += joined
        yield component
