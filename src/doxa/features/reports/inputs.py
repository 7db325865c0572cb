"""What a report is asked for, and the shapes and the data that this comes to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from doxa.access.graphs import CATALOG, DEFAULT, is_pack_graph
from doxa.errors import BadInput, NotFound
from doxa.features.graphs.exporting import closure_of
from doxa.features.graphs.updates import unknown_graph
from doxa.features.ontologies import context_lint
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack, read_pack
from doxa.rdf.formats import Format, Source, read_quads
from doxa.rdf.formats.screening import iri_fault
from doxa.rdf.graph import Graph
from doxa.rdf.terms import (
    Term,
    Triple,
    Triples,
    canonical_forms,
    given_iri,
    is_blank,
    is_literal,
    is_typed,
)
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS
from doxa.shacl.shapes import TARGETS
from doxa.store.views.installed import rules_of
from doxa.store.views.reading import Reading
from doxa.store.views.view import view_in_memory

_PREFIX = re.compile(rb"(?im)^[ \t]*@?prefix\s+([a-z][\w-]*|):\s*<([!-=?-~]+)>")


@dataclass(frozen=True)
class ReportRequest:
    files: tuple[Source, ...] = ()
    shapes: tuple[Source, ...] = ()
    packs: tuple[Pack, ...] = ()
    graph: Term | None = None
    lenient: bool = False
    turtle: bool = False

    @classmethod
    def of_paths(
        cls,
        files: Iterable[str | PathLike[str]],
        shapes: Iterable[str | PathLike[str]],
        graph: str | None,
        lenient: bool,
        turtle: bool,
    ) -> Self:
        """Each of `shapes` is a file, a pack's folder or the name of a shipped pack."""
        sources, packs = [], []
        for given in shapes:
            if Path(given).is_file():
                sources.append(Source.of_file(Path(given)))
            elif Path(given).suffix and not Path(given).is_dir():
                raise NotFound("unknown-file", f"There is no file {given}.")
            else:
                packs.append(read_pack(given))
        data = tuple(Source.of_file(Path(file)) for file in files)
        name = given_iri(graph, "graph") if graph else None
        return cls(data, tuple(sources), tuple(packs), name, lenient, turtle)

    @property
    def names_shapes(self) -> bool:
        return bool(self.shapes or self.packs)

    @property
    def by_packs(self) -> bool:
        """Packs judge as the gate does: beside the stored data, and with inferences."""
        return bool(self.packs) or not self.shapes


class Inputs:
    """What is not the speaker's own view is built in memory from what they may read. So a caller's
    rules never meet hidden data, and nothing is written."""

    def __init__(self, reading: Reading, request: ReportRequest) -> None:
        self._reading, self._request = reading, request
        self._blanks: dict[Term, Term] = {}
        self.notes: list[str] = []
        if (graph := request.graph) and request.files and not request.by_packs:
            raise BadInput(
                "bad-report", "Files of shapes judge files or a graph. Give one of the two."
            )
        if graph and not (request.files or graph == DEFAULT or reading.has_graph(graph)):
            raise unknown_graph(graph)

    @cached_property
    def ontology(self) -> Ontology:
        ontology = self._reading.ontology
        for pack in self._request.packs:
            ontology = ontology.including(pack)
        for pack in self._request.packs:
            for url, fault in context_lint.problems(pack, ontology, self._reading.settings):
                raise BadInput("bad-pack", f"{pack.name}: {url}: {fault}.")
        return ontology

    def prefixes(self) -> dict[str, str]:
        """A pack's constraints rely on the packs' prefixes, so beside one those win."""
        own = {
            prefix.decode(): base.decode()
            for source in self._request.shapes
            if source.format in (Format.TURTLE, Format.TRIG)
            for block in source.blocks(self._reading.settings, lambda _: None)
            for prefix, base in _PREFIX.findall(block)
            if not iri_fault(base.decode())
        }
        known = dict(self.ontology.prefixes)
        return own | known if self._request.packs else known | own

    def shapes(self) -> Graph:
        request = self._request
        if not request.names_shapes:
            return self.ontology.graph
        graph = Graph(self._read(request.shapes))
        for pack in self.ontology.packs.values() if request.packs else ():
            # The other packs' shapes can be called on, but have no targets.
            is_named = pack in request.packs
            for triple in pack.graph:
                if is_named or not _gives_a_target(triple):
                    graph.add(triple)
        return graph

    def data(self) -> Triples:
        reading, request = self._reading, self._request
        if not request.by_packs and (request.files or request.graph):
            return view_in_memory(self._chosen())
        view = reading.view
        if not (
            request.files or request.packs or (request.graph and not view.includes(request.graph))
        ):
            return view.as_written
        written = self._chosen()
        for graph in filter(view.includes, reading.graphs()):
            if graph != request.graph and not is_pack_graph(graph):
                written.update(self._asserted(graph))
        written.update(t for pack in self.ontology.packs.values() for t in pack.vocabulary)
        forms = canonical_forms({o for _, _, o in written if is_typed(o)})
        premises = {(s, p, forms.get(o, o)) for s, p, o in written}
        return view_in_memory(written, closure_of(premises, rules_of(self.ontology)) - premises)

    def is_asked_about(self, focus: Term) -> bool:
        """Packs judge a stored graph amid the others, so its nodes have to be picked out."""
        request = self._request
        if not (request.graph and request.by_packs) or request.files:
            return True
        return focus in self._nodes

    @cached_property
    def _nodes(self) -> set[Term]:
        """Those that the graph describes, and those that it names and no graph describes."""
        triples = self._chosen()
        described = {s for s, _, _ in triples}
        named = {o for _, _, o in triples} - described
        asserted = self._reading.asserted
        return described | {o for o in named if is_literal(o) or not any(asserted(o, None, None))}

    def _chosen(self) -> set[Triple]:
        """The files, or else the graph."""
        files, graph = self._request.files, self._request.graph
        return set(self._asserted(graph) if graph and not files else self._read(files))

    def _asserted(self, graph: Term) -> Iterator[Triple]:
        return (quad[:3] for quad in self._reading.asserted(None, None, None, graph))

    def _read(self, sources: Iterable[Source]) -> Iterator[Triple]:
        for source in sources:
            for batch in read_quads(
                source,
                self._reading.settings,
                lenient=self._request.lenient,
                vocabulary=self.ontology.vocabulary,
                warn=self.notes.append,
                progress=lambda _: None,
            ):
                yield from ((self._fix(s), p, self._fix(o)) for s, p, o, g in batch if g != CATALOG)

    def _fix(self, term: Term) -> Term:
        """Number the blank nodes, so that the same files get the same report."""
        return self._blanks.setdefault(term, f"_:n{len(self._blanks)}") if is_blank(term) else term


def _gives_a_target(triple: Triple) -> bool:
    _, p, o = triple
    return p in (*TARGETS, DOXA.acyclic) or (p == RDF.type and o in (OWL.Class, RDFS.Class))
