"""Run a canned query as a helper, and lay out its rows as its `@result` says."""

from collections.abc import Mapping
from typing import Any

import pyoxigraph as ox

from doxa.errors import Invalid, NotFound, unknown
from doxa.features.entities import lookup, paths
from doxa.features.entities.homes import NO_OWNER
from doxa.features.entities.refusals import invalid
from doxa.features.entities.results import Entity, Step
from doxa.features.entities.values import from_term
from doxa.packs.canned import CannedQuery, canned_queries
from doxa.packs.results import Helper
from doxa.rdf.formats.results import evaluating
from doxa.rdf.terms import Term, text_of
from doxa.rdf.values import clock_terms
from doxa.rdf.vocabulary import ENTITY
from doxa.sparql import Query, bind, parse_query
from doxa.store.views.reading import Reading, rows


def catalogue(reading: Reading) -> list[Helper]:
    queries = canned_queries(reading.ontology)
    return [query.as_json() | {"name": name} for name, query in queries.items()]


def run(reading: Reading, name: str, given: Mapping[str, Any]) -> Any:
    queries = canned_queries(reading.ontology)
    if not (canned := queries.get(name)):
        raise NotFound("unknown-helper", unknown("helper", name, queries))
    try:
        values = bindings(reading, canned, given)
    except Invalid as error:
        raise invalid([error.detail], error.code) from None
    query = parse_query(canned.text, reading.settings, prefixes=canned.prefixes)
    with evaluating():
        if canned.result == "path":
            return _path(reading, query, values)
        return _lay_out(reading, canned, bind(query, values))


def bindings(reading: Reading, canned: CannedQuery, given: Mapping[str, Any]) -> dict[str, Term]:
    """Its parameters, the clock, and `$speaker`, which matches nothing if that is no Person."""

    def entity(name: str) -> Term:
        return (lookup.find(reading, name) or lookup.require(reading, lookup.id_in(name))).term

    values = canned.values(given, entity)
    return values | clock_terms(reading.now) | {"speaker": ENTITY[reading.speaker.id or NO_OWNER]}


def _lay_out(reading: Reading, canned: CannedQuery, query: Query) -> Any:
    result = reading.run(query)
    if isinstance(result, ox.QueryBoolean):
        return bool(result)
    if isinstance(result, ox.QueryTriples):
        triples = sorted(tuple(map(str, triple)) for triple in result)
        names = "subject", "predicate", "object"
        return [dict(zip(names, map(from_term, triple), strict=True)) for triple in triples]
    columns = [variable.value for variable in result.variables]
    table = list(rows(result))
    if canned.result == "rows":
        return [{c: from_term(row[c]) if c in row else None for c in columns} for row in table]
    pairs = [(row[columns[0]], row[columns[-1]]) for row in table if len(row) == len(columns)]
    if canned.result == "counts":
        return {str(from_term(key)): from_term(count) for key, count in pairs}
    return _groups(reading, columns, pairs)


def _groups(
    reading: Reading, columns: list[str], pairs: list[tuple[Term, Term]]
) -> list[dict[str, Entity | list[Entity]]]:
    terms = {term for pair in pairs for term in pair}
    found = filter(None, (lookup.visible(reading, term) for term in terms))
    entities = {entity.term: lookup.as_json(reading, entity) for entity in found}
    groups: dict[Term, list[Entity]] = {}
    for head, member in pairs:
        if head in entities and member in entities:
            groups.setdefault(head, []).append(entities[member])
    return [{columns[0]: entities[head], columns[-1]: members} for head, members in groups.items()]


def _path(reading: Reading, query: Query, values: dict[str, Term]) -> list[Step]:
    def neighbours(here: Term) -> list[Term]:
        found = reading.select(query, values | {"here": here})
        return [term for row in found for term in row.values()]

    depth = int(text_of(values["depth"]))
    return paths.shortest(reading, neighbours, values["from_id"], values["to_id"], depth)
