"""The SPARQL 1.1 Service Description, with the graphs that the speaker may read."""

from collections.abc import Iterator
from typing import IO, cast

from doxa.rdf.formats import Format, write_quads
from doxa.rdf.formats.negotiation import negotiate
from doxa.rdf.formats.results import media_types
from doxa.rdf.terms import NO_GRAPH, Term, Triple, iri
from doxa.rdf.vocabulary import RDF, Namespace
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document, Spool

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
_FORMAT = Namespace("http://www.w3.org/ns/formats/")
_RESULT_FORMATS = (
    *(f"SPARQL_Results_{name}" for name in ("JSON", "XML", "CSV", "TSV")),
    *("Turtle", "N-Triples", "N-Quads", "TriG", "RDF_XML", "JSON-LD"),
)


def describe(reading: Reading, endpoint: str, accept: str) -> Document:
    # A browser shows plain text, where it would offer to save Turtle.
    for_browser = "text/html" in accept
    media_type = "text/plain" if for_browser else negotiate(accept, media_types("construct"))
    format = Format.TURTLE if for_browser else Format.of_media_type(media_type)
    quads = ((*triple, NO_GRAPH) for triple in _triples(iri(endpoint), reading.graphs()))
    spool = Spool(reading.replica.context.home)
    write_quads(quads, format, cast(IO[bytes], spool), {"sd": str(SD), "format": str(_FORMAT)})
    return spool.finish(media_type)


def _triples(endpoint: Term, graphs: list[Term]) -> Iterator[Triple]:
    service, dataset, default = "_:service", "_:dataset", "_:default"
    yield service, RDF.type, SD.Service
    yield service, SD.endpoint, endpoint
    yield service, SD.supportedLanguage, SD.SPARQL11Query
    yield service, SD.supportedLanguage, SD.SPARQL11Update
    yield service, SD.feature, SD.UnionDefaultGraph
    yield service, SD.feature, SD.EmptyGraphs
    yield from ((service, SD.resultFormat, _FORMAT[name]) for name in _RESULT_FORMATS)
    yield service, SD.defaultDataset, dataset
    yield dataset, RDF.type, SD.Dataset
    yield dataset, SD.defaultGraph, default
    yield from ((dataset, SD.namedGraph, f"_:g{n}") for n in range(len(graphs)))
    yield default, RDF.type, SD.Graph
    for n, graph in enumerate(graphs):
        yield f"_:g{n}", RDF.type, SD.NamedGraph
        yield f"_:g{n}", SD.name, graph
