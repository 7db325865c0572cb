"""The jobs that tools have a reader run."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import islice

import pyoxigraph as ox

from doxa.actions.judging import require_proposer
from doxa.entities.values import from_term
from doxa.graphs.queries import Sparql, prepare
from doxa.packs.action_classes import action_classes
from doxa.packs.glossary import entries
from doxa.packs.results import ActionDescription
from doxa.rdf.graph import holds
from doxa.rdf.results import Result, evaluating
from doxa.rdf.terms import Term, iri, is_iri, is_literal
from doxa.rdf.vocabulary import ENTITY, local_name, shorten
from doxa.results import JsonObject
from doxa.sparql import Query
from doxa.views.reading import Reading, rows
from doxa.views.schema import describe_packs
from doxa.web import paging
from doxa.web.paging import ToolResult

_HINTS = 10
_LIKENESS = 0.7
# A sample, so that a hint costs little however large the store is.
_NAMES_IN_USE = """SELECT DISTINCT ?name {
    { SELECT ?name { ?s ?name ?o } LIMIT 100000 } UNION { SELECT ?name { ?s a ?name } LIMIT 100000 }
}"""


def actions_and_terms(reading: Reading) -> tuple[list[ActionDescription], list[str]]:
    terms = [entry.name for entry in entries(reading.ontology)]
    return describe_packs(reading.ontology)["actions"], terms


def require_right_to_commit(reading: Reading, action: str) -> None:
    if kind := action_classes(reading.ontology).get(iri(action)):
        require_proposer(reading.speaker, kind)


def answer(reading: Reading, request: Sparql, limit: int | None, offset: int) -> ToolResult:
    """One page of a query's result. No more of it is worked out than the page needs."""
    query, settings = prepare(reading, request), reading.settings
    with evaluating():
        result = reading.run(query, request.infer)
        if isinstance(result, ox.QueryBoolean):
            found: ToolResult = {"result": bool(result)}
        else:
            window = islice(_rows(result), offset, offset + paging.size(settings, limit) + 1)
            items = [_plain(row, reading.ontology.prefixes) for row in window]
            found = paging.page(items, offset, settings, limit)
    hints = _hints(reading, query)
    return {**found, "hints": hints} if hints else found


def _rows(result: Result) -> Iterator[dict[str, Term]]:
    if not isinstance(result, ox.QueryTriples):
        return rows(result)
    names = "subject", "predicate", "object"
    return (dict(zip(names, map(str, triple), strict=True)) for triple in result)


def _plain(row: dict[str, Term], prefixes: Mapping[str, str]) -> JsonObject:
    return {k: from_term(t) if is_literal(t) else shorten(t, prefixes) for k, t in row.items()}


def _hints(reading: Reading, query: Query) -> list[str]:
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
