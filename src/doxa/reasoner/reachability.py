"""A transitive relation in memory, kept closed as edges are added."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from doxa.rdf.terms import Term, Triple
from doxa.reasoner.budget import Budget, Exhausted
from doxa.reasoner.rules import is_dead_end


class Reachability:
    def __init__(self) -> None:
        self._after: dict[Term, set[Term]] = defaultdict(set)
        self._before: dict[Term, set[Term]] = defaultdict(set)

    def add(self, edges: Collection[Triple], budget: Budget) -> set[Triple]:
        """Returns the paths that the edges open. What reaches an edge is joined at once to what it
        reaches, so the work follows the size of the output."""
        after, before = self._after, self._before
        paths: set[Triple] = set()
        for u, p, v in edges:
            if v in after[u]:
                continue
            targets = {v} if is_dead_end(v, p) else after[v] | {v}
            for x in [u] if is_dead_end(u, p) else [u, *(before[u] - before[v])]:
                for z in targets - after[x]:
                    before[z].add(x)
                    paths.add((x, p, z))
                after[x] |= targets
            paths.remove((u, p, v))
            if len(paths) > budget.left + len(edges):
                raise Exhausted(budget)
        return paths

    def remove(self, paths: Iterable[Triple]) -> None:
        for x, _, z in paths:
            self._after[x].discard(z)
            self._before[z].discard(x)
