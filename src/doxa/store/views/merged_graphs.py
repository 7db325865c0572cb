"""Merge named graphs as a set. Given several, Oxigraph would count a shared triple once in each."""

from collections.abc import Collection

from doxa.rdf.terms import Term, Triple
from doxa.store.index.index import Delta, Index

_REST = "<urn:doxa:scratch:merge>"


class MergedGraphs:
    """Stands for many graphs with two: the largest, and a copy of what the others add to it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._merged: frozenset[Term] = frozenset()
        self._largest = ""

    def notice(self, delta: Delta) -> None:
        changed = (quad[3] for quads in (delta.added, delta.removed) for quad in quads)
        if self._merged and not self._merged.isdisjoint(changed):
            self.forget()

    def forget(self) -> None:
        self._merged = frozenset()

    def of(self, graphs: Collection[Term]) -> list[Term]:
        if len(wanted := frozenset(graphs)) < 2:
            return list(wanted)
        if wanted != self._merged:
            self.forget()
            self._largest, others = self._read_all_but_largest(wanted)
            self._index.drop(_REST)
            rest = [t for t in others if not any(self._index.quads(*t, self._largest))]
            self._index.add([(*triple, _REST) for triple in rest])
            self._merged = wanted
        return [self._largest, _REST]

    def _read_all_but_largest(self, graphs: frozenset[Term]) -> tuple[Term, set[Triple]]:
        """Reads the graphs in step, until only one has not ended."""
        scans = {graph: self._index.quads(None, None, None, graph) for graph in graphs}
        read: dict[Term, list[Triple]] = {graph: [] for graph in graphs}
        while len(scans) > 1:
            for graph, scan in list(scans.items()):
                if (quad := next(scan, None)) is not None:
                    read[graph].append(quad[:3])
                elif len(scans) > 1:
                    del scans[graph]
        [largest] = scans
        del read[largest]
        return largest, {triple for triples in read.values() for triple in triples}
