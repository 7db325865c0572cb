"""The names by which people know resources."""

from collections.abc import Iterable

from doxa.rdf.graph import objects
from doxa.rdf.terms import Term, Triples, is_literal, text_of
from doxa.rdf.vocabulary import MEM, RDFS, SCHEMA, SKOS

_NAMING = (
    MEM.name,
    MEM.title,
    RDFS.label,
    SKOS.prefLabel,
    SCHEMA.name,
    "<http://purl.org/dc/terms/title>",
    "<http://xmlns.com/foaf/0.1/name>",
)


def labels_of(view: Triples, terms: Iterable[Term | None]) -> dict[Term, str]:
    resources = sorted({term for term in terms if term and not is_literal(term)})
    return {term: label for term in resources if (label := label_of(view, term))}


def label_of(view: Triples, term: Term) -> str | None:
    """A plain or English name comes before others."""
    for predicate in _NAMING:
        if names := list(filter(is_literal, objects(view, term, predicate))):
            return text_of(min(names, key=lambda n: (not n.endswith(('"', '"@en')), n))).strip()
    return None
