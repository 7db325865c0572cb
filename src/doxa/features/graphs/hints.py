"""Tell a model which names in its query nothing uses, and what it may have meant."""

from collections.abc import Mapping
from difflib import get_close_matches
from itertools import islice

from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, iri, is_iri
from doxa.rdf.vocabulary import ENTITY, local_name, shorten
from doxa.sparql import Query
from doxa.store.views.reading import Reading
from doxa.store.views.schema import describe_packs

_HINTS = 10
_LIKENESS = 0.7
# A sample, so that a hint costs little however large the store is.
_NAMES_IN_USE = """SELECT DISTINCT ?name {
    { SELECT ?name { ?s ?name ?o } LIMIT 100000 } UNION { SELECT ?name { ?s a ?name } LIMIT 100000 }
}"""


def hints_for(reading: Reading, query: Query) -> list[str]:
    """Drawn from the packs and the caller's own view, and so from nothing hidden."""
    ontology, view = reading.ontology, reading.view
    strange = (
        term
        for term in sorted(query.iris() - ontology.terms)
        if term not in ENTITY
        and not any(holds(view, *at) for at in ((None, term, None), (term, None, None)))
        and not holds(view, None, None, term)
    )
    if not (unknown := list(islice(strange, _HINTS))):
        return []
    described = describe_packs(ontology)
    known = {iri(entry["iri"]) for entry in (*described["classes"], *described["predicates"])}
    known |= {row["name"] for row in reading.select(reading.parse(_NAMES_IN_USE))}
    return [_hint(term, sorted(filter(is_iri, known)), ontology.prefixes) for term in unknown]


def _hint(term: Term, known: list[Term], prefixes: Mapping[str, str]) -> str:
    given = local_name(term)[:100]
    named: dict[str, list[Term]] = {}
    # Case tells a class from a predicate, so a name that starts as the given one does goes first.
    for other in sorted(known, key=lambda name: local_name(name)[:1] != given[:1]):
        named.setdefault(local_name(other).lower(), []).append(other)
    close = get_close_matches(given.lower(), named, cutoff=_LIKENESS)
    near = [other for name in close for other in named[name]]
    listed = ", ".join(shorten(other, prefixes) for other in near[:5])
    advice = f"The nearest known names: {listed}." if near else "get_schema lists the known names."
    return f"Neither the packs nor your default graph use {shorten(term, prefixes)}. {advice}"
