"""Write out what a speaker may read, with literals as they were written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import IO, cast

from doxa.access.audiences import PUBLIC
from doxa.access.graphs import (
    CATALOG,
    DEFAULT,
    beliefs_graph,
    default_graph,
    home_graph,
    is_pack_graph,
)
from doxa.features.graphs.updates import unknown_graph
from doxa.rdf.formats import Format, write_quads
from doxa.rdf.graph import Graph
from doxa.rdf.terms import NO_GRAPH, Quad, Term, Triple
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.budget import Budget
from doxa.reasoner.bulk import close
from doxa.reasoner.negation import Negation, Net
from doxa.reasoner.program import Program
from doxa.reasoner.rules import Rule
from doxa.store.views.installed import rules_of
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document, Spool
from doxa.txn.session import Session


def export(session: Session, format: Format, graph: Term | None, inferred: bool) -> Document:
    """Admins and agents get as long as a load does."""
    if session.caller.operator or session.speaker().is_staff:
        session = replace(session, limit="load_timeout")
    return session.read(_write_out, format, graph, inferred)


def _write_out(reading: Reading, format: Format, graph: Term | None, inferred: bool) -> Document:
    """One graph, or all but the packs'. NO_GRAPH is where the speaker's graphless triples go."""
    if graph is None:
        quads = _dataset(reading, format)
    else:
        graph = graph or home_graph(reading.speaker)
        if graph not in (DEFAULT, home_graph(reading.speaker)) and not reading.has_graph(graph):
            raise unknown_graph(graph)
        quads = _graph(reading, graph, format)
        if format is Format.JSONLD and reading.catalog.audience_of(graph) == PUBLIC:
            # Readers of one graph overlook a named graph, and there is no audience to keep.
            quads = ((s, p, o, NO_GRAPH) for s, p, o, _ in quads)
    if inferred:
        quads = chain(quads, _inferred(reading, graph))
    spool = Spool(reading.replica.context.home)
    write_quads(quads, format, cast(IO[bytes], spool), reading.ontology.prefixes)
    return spool.finish(format.media_type)


def _dataset(reading: Reading, format: Format) -> Iterator[Quad]:
    for graph in reading.graphs():
        if not is_pack_graph(graph):
            yield from _graph(reading, graph, format)


def _graph(reading: Reading, graph: Term, format: Format) -> Iterator[Quad]:
    """With its audience, unless that is public, so that loading it again shows it to no one new."""
    if format.holds_graphs and reading.catalog.audience_of(graph) != PUBLIC:
        yield from ((*t, CATALOG) for t in reading.catalog.match(graph, DOXA.audience, None))
    name = NO_GRAPH if graph == DEFAULT else graph
    yield from ((s, p, o, name) for s, p, o, _ in reading.asserted(None, None, None, graph))


def _inferred(reading: Reading, only: Term | None) -> Iterator[Quad]:
    """Each inference that rests on what is exported, in the graph without a name that its
    audience's triples go to."""
    view = reading.view
    graphs = set(filter(view.includes, reading.replica.index.graphs()))
    packs = set(filter(is_pack_graph, graphs))
    exported = {only} if only else graphs - packs
    foreign = _closure(reading, graphs - exported)
    # What one graph implies is its own, even if others imply it too.
    if only and (disputed := foreign - _closure(reading, packs - exported)):
        foreign -= disputed & _closure(reading, packs | exported)
    for audience, layer in view.layers():
        graph = beliefs_graph(audience.believer) if audience.believer else default_graph(audience)
        for triple in layer:
            if triple not in foreign and exported.isdisjoint(q[3] for q in view.sources(triple)):
                yield (*triple, NO_GRAPH if graph == DEFAULT else graph)


def _closure(reading: Reading, graphs: set[Term]) -> set[Triple]:
    """All that would hold if there were only these graphs."""
    return closure_of(reading.replica.triples_in(graphs), rules_of(reading.ontology))


def closure_of(premises: set[Triple], rules: Sequence[Rule]) -> set[Triple]:
    """With what rests on absence. Literals are in canonical form."""
    triples = set(close({PUBLIC: premises}, rules)[PUBLIC])
    if any(rule.body.absent for rule in rules):
        facts = Graph(triples)
        triples |= Negation(Program(facts, rules), PUBLIC, facts).update(Net(), Budget()).gained
    return triples
