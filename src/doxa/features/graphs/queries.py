"""Answer a SPARQL query."""

from dataclasses import dataclass, replace
from typing import IO, cast

from doxa.rdf.formats.negotiation import negotiate
from doxa.rdf.formats.results import evaluating, media_types, write_results
from doxa.rdf.terms import Term
from doxa.sparql import Query
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document, Spool


@dataclass(frozen=True)
class Sparql:
    """A query or an update as a client sent it, with any graphs that the protocol named."""

    text: str
    base: str | None = None
    infer: bool = True
    default_graphs: tuple[Term, ...] = ()
    named_graphs: tuple[Term, ...] = ()

    def impose_dataset(self, query: Query) -> Query:
        if not has_dataset(self):
            return query
        return replace(query, default_graphs=self.default_graphs, named_graphs=self.named_graphs)


def has_dataset(request: Sparql | Query) -> bool:
    return bool(request.default_graphs or request.named_graphs)


def prepare(reading: Reading, request: Sparql) -> Query:
    query = request.impose_dataset(reading.parse(request.text, request.base))
    if query.ranges_over_graphs:
        # Only here: an update that matched in a snapshot would go on to write in it.
        frozen = {snapshot.graph for snapshot in reading.snapshots.all()}
        query = replace(query, mentioned_graphs=query.mentioned_graphs | frozen)
    return query


def answer(reading: Reading, request: Sparql, accept: str) -> Document:
    query = prepare(reading, request)
    media_type = negotiate(accept, media_types(query.form))
    spool = Spool(reading.replica.context.home, reading.settings)
    result = reading.run(query, request.infer)
    with evaluating():
        write_results(result, media_type, cast(IO[bytes], spool), reading.ontology.prefixes)
    return spool.finish(media_type)
