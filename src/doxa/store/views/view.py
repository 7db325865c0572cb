"""One audience's default graph."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from doxa.access.audiences import PUBLIC, Audience
from doxa.access.graphs import DEFAULT, Catalog, layer_graph, layer_of
from doxa.rdf.terms import NO_GRAPH, Quad, Term, Triple, Triples, is_typed
from doxa.store.index.index import Index


class View:
    """The closure of what an audience may see, each triple once, with canonical literals."""

    def __init__(self, index: Index, catalog: Catalog, audience: Audience, extra: list[Term]):
        self.audience = audience
        self._index = index
        self._catalog = catalog
        layers = map(layer_graph, audience.lineage)
        # Each graph slows a join, so those that were never used are left out.
        self.graphs = [g for g in (*layers, *extra) if g == NO_GRAPH or index.has_graph(g)]

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        for graph in self.graphs:
            for quad in self._index.quads(s, p, o, graph):
                yield quad[:3]

    def layers(self) -> Iterator[tuple[Audience, Iterator[Triple]]]:
        """The view's triples, under the widest audience that is sure to see each."""
        for graph in self.graphs:
            quads = self._index.quads(None, None, None, graph)
            yield layer_of(graph) or self.audience, (quad[:3] for quad in quads)

    def includes(self, graph: Term) -> bool:
        """Whether what this graph asserts is part of the view."""
        audience = self._catalog.audience_of(graph)
        return audience is not None and self.audience.sees(audience)

    def sources(self, triple: Triple) -> list[Quad]:
        """The quads that assert a triple in this view, as they were written."""
        return sorted(
            (quad[0], quad[1], form, quad[3])
            for quad in self._index.quads(*triple)
            if self.includes(quad[3])
            for form in self._index.forms(quad)
        )

    def spellings(self, triple: Triple) -> list[Triple]:
        """One of this view's triples, in each way that it was written."""
        sources = self.sources(triple) if self._index.was_rewritten(triple) else []
        return list(dict.fromkeys(quad[:3] for quad in sources)) or [triple]

    def named(self, graph: Term | None, about: Term | None) -> Iterator[tuple[Term, Triples]]:
        """What one graph asserts, if that is part of the view. For None, each such graph, or
        only those that say something `about` a subject."""
        if about and not graph:
            names = sorted({quad[3] for quad in self._index.quads(about, None, None)})
        else:
            names = [graph] if graph else self._index.graphs()
        for name in filter(self.includes, names):
            yield name, _Asserted(self._index, name)

    @property
    def as_written(self) -> "WrittenView":
        return WrittenView(self)


@dataclass
class _Asserted:
    index: Index
    graph: Term

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        for quad in self.index.quads(s, p, o, self.graph):
            yield from ((quad[0], quad[1], form) for form in self.index.forms(quad))


class WrittenView:
    """A view with its literals as they were written. A lookup finds one by its value."""

    def __init__(self, view: View) -> None:
        self._view = view

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        for triple in self._view.match(s, p, o):
            yield from self._view.spellings(triple)


def view_in_memory(written: Collection[Triple], inferred: Iterable[Triple] = ()) -> WrittenView:
    """Of triples that no store holds. It finds literals just as a store's view does."""
    index = Index(None)
    spellings, _ = index.to_stored([(*t, DEFAULT) for t in written if is_typed(t[2])], [])
    index.add([*spellings, *((*t, NO_GRAPH) for part in (written, inferred) for t in part)])
    return View(index, Catalog(()), PUBLIC, []).as_written
