"""The layers of the index, read as triples."""

from collections.abc import Iterator
from functools import partial

from doxa.access.audiences import EVERYONE, Audience, Audiences, widest
from doxa.access.graphs import Catalog, layer_graph, layer_of
from doxa.rdf.terms import NO_GRAPH, Term, Triple
from doxa.reasoner.facts import Lookup, Scans
from doxa.reasoner.rules import TYPE
from doxa.store.index.index import Index


class Layers:
    """The closure for one audience, but for what rests on absence."""

    def __init__(self, index: Index, audience: Audience) -> None:
        self._index = index
        self._graphs = [layer_graph(layer) for layer in audience.lineage]

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        for graph in self._graphs:
            for quad in self._index.quads(s, p, o, graph):
                yield quad[:3]


class AllLayers:
    """Every view's triples, each with its audiences. Remembers what it reads, so make a new one
    whenever the index changes."""

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._index = index
        self._catalog = catalog
        self._graphs: dict[Triple, list[Term]] = {}
        self._audiences: dict[Triple, Audiences] = {}
        self._types: dict[Term, dict[Triple, list[Term]]] = {}
        # Not a method: that would be a cycle, and keep all this until the collector next runs.
        self._scans = Scans(partial(_scan, index, self._audiences))

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if s and p and o:
            return iter([(s, p, o)] if self.audiences((s, p, o)) else [])
        if s and p == TYPE:
            return (triple for triple in self._types_of(s) if self.audiences(triple))
        return self._scans[s, p, o]

    def audiences(self, triple: Triple) -> Audiences:
        if (found := self._audiences.get(triple)) is None:
            graphs = self.graphs(triple)
            found = EVERYONE if NO_GRAPH in graphs else widest(filter(None, map(layer_of, graphs)))
            self._audiences[triple] = found
        return found

    def asserted(self, triple: Triple) -> Audiences:
        return frozenset(filter(None, map(self._catalog.reasoned_for, self.graphs(triple))))

    def graphs(self, triple: Triple) -> list[Term]:
        """Every graph of the index that holds a triple."""
        if triple[1] == TYPE:
            return self._types_of(triple[0]).get(triple, [])
        if triple not in self._graphs:
            self._graphs[triple] = [quad[3] for quad in self._index.quads(*triple)]
        return self._graphs[triple]

    def _types_of(self, node: Term) -> dict[Triple, list[Term]]:
        """Rules ask about many classes for one node, and one scan answers for them all."""
        if (types := self._types.get(node)) is None:
            types = self._types[node] = {}
            for quad in self._index.quads(node, TYPE, None):
                types.setdefault(quad[:3], []).append(quad[3])
        return types


def _scan(index: Index, audiences: dict[Triple, Audiences], lookup: Lookup) -> Iterator[Triple]:
    seen = set()
    for s, p, o, graph in index.quads(*lookup):
        if graph == NO_GRAPH:
            audiences[s, p, o] = EVERYONE
            yield s, p, o
        elif layer_of(graph) and (s, p, o) not in seen:
            seen.add((s, p, o))
            yield s, p, o
