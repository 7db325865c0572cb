"""Answer a model's SPARQL query: a page of plain values, with hints."""

from collections.abc import Iterator, Mapping
from itertools import islice

import pyoxigraph as ox

from doxa.features.entities.values import from_term
from doxa.features.graphs.hints import hints_for
from doxa.features.graphs.queries import Sparql, prepare
from doxa.rdf.formats.results import Result, evaluating
from doxa.rdf.terms import Term, is_literal
from doxa.rdf.vocabulary import shorten
from doxa.results import JsonObject
from doxa.store.views.reading import Reading, rows
from doxa.web import paging
from doxa.web.paging import ToolResult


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
    hints = hints_for(reading, query)
    return {**found, "hints": hints} if hints else found


def _rows(result: Result) -> Iterator[dict[str, Term]]:
    if not isinstance(result, ox.QueryTriples):
        return rows(result)
    names = "subject", "predicate", "object"
    return (dict(zip(names, map(str, triple), strict=True)) for triple in result)


def _plain(row: dict[str, Term], prefixes: Mapping[str, str]) -> JsonObject:
    return {k: from_term(t) if is_literal(t) else shorten(t, prefixes) for k, t in row.items()}
