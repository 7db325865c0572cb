"""The names by which people know resources."""

from collections.abc import Iterable, Sequence
from itertools import islice

from doxa.api.console.wording import Languages, listed, plain_name
from doxa.rdf.graph import objects, value
from doxa.rdf.terms import Term, Triples, is_blank, is_iri, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import MEM, OWL, RDF, RDFS, SCHEMA, SKOS

NAMING = (
    MEM.name,
    MEM.title,
    RDFS.label,
    SKOS.prefLabel,
    SCHEMA.name,
    "<http://purl.org/dc/terms/title>",
    "<http://xmlns.com/foaf/0.1/name>",
)

_RESTRICTIONS = {
    OWL.hasValue: "thing with {property} {filler}",
    OWL.someValuesFrom: "thing with some {filler} as {property}",
    OWL.allValuesFrom: "thing with only {filler} as {property}",
    OWL.cardinality: "thing with exactly {filler} {property}",
    OWL.minCardinality: "thing with at least {filler} {property}",
    OWL.maxCardinality: "thing with at most {filler} {property}",
    OWL.maxQualifiedCardinality: "thing with at most {filler} {property} of one kind",
}
_COMBINATIONS = {OWL.intersectionOf: "and", OWL.unionOf: "or", OWL.oneOf: "or"}
_DEPTH, _MEMBERS = 2, 6
"""How much of a blank node its description goes into. Its own page has the rest."""


def labels_of(
    view: Triples, terms: Iterable[Term | None], languages: Languages = ()
) -> dict[Term, str]:
    resources = sorted({term for term in terms if term and not is_literal(term)})
    return {term: label for term in resources if (label := label_of(view, term, languages))}


def label_of(view: Triples, term: Term, languages: Languages = (), depth: int = 0) -> str | None:
    """A blank node without a label is described."""
    label = best_of([(p, o) for p in NAMING for o in objects(view, term, p)], languages)
    if label or not is_blank(term):
        return label
    return _description(view, term, languages, depth)


def best_of(names: Sequence[tuple[Term, Term]], languages: Languages) -> str | None:
    """An entity's own name, or else one in the reader's languages, in none, or in English."""
    ranked = [
        (p not in MEM, rank, NAMING.index(p), text)
        for p, name in names
        if is_literal(name) and (rank := _rank(name, languages)) and (text := text_of(name).strip())
    ]
    return min(ranked)[-1] if ranked else None


def _rank(name: Term, languages: Languages) -> tuple[int, bool, bool] | None:
    """`de-CH` will do for a reader of `de`, and the other way round, but is second best."""
    tag = "" if is_typed(name) else name.rpartition('"')[2].removeprefix("@").lower()
    for place, wanted in enumerate((*languages, "", "en")):
        if tag.partition("-")[0] == wanted.partition("-")[0]:
            return place, tag != wanted, "-" in tag
    return None


def _description(view: Triples, blank: Term, languages: Languages, depth: int) -> str:
    def name(term: Term) -> str:
        return label_of(view, term, languages, depth + 1) or plain_name(term)

    def members(head: Term) -> list[str]:
        found = list(islice(_members(view, head), _MEMBERS + 1))
        return [*map(name, found[:_MEMBERS]), *["more"] * (len(found) > _MEMBERS)]

    if depth <= _DEPTH:
        if on := value(view, blank, OWL.onProperty):
            for kind, words in _RESTRICTIONS.items():
                if filler := value(view, blank, kind):
                    return words.format(property=name(on), filler=name(filler))
        for kind, joint in _COMBINATIONS.items():
            if head := value(view, blank, kind):
                parts = members(head)
                whole = listed(parts, joint) or "nothing"
                return f"({whole})" if depth and len(parts) > 1 else whole
        if other := value(view, blank, OWL.complementOf):
            return f"thing that is no {name(other)}"
        if items := members(blank):
            return f"({', '.join(items)})"
    named = min(filter(is_iri, objects(view, blank, RDF.type)), default=None)
    return f"unnamed {name(named) if named else 'node'}"


def _members(view: Triples, cell: Term | None) -> Iterable[Term]:
    """Of a list, which may have no end."""
    while cell and (first := value(view, cell, RDF.first)):
        yield first
        cell = value(view, cell, RDF.rest)
