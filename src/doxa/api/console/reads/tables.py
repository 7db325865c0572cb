"""A query's first rows, and canned queries made ready for the editor."""

import time
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import pyoxigraph as ox

from doxa.api.console.reads.finding import meant_by
from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.results import Table
from doxa.api.console.wording import Languages
from doxa.errors import BadInput
from doxa.features.entities import helpers
from doxa.features.graphs.prefixes import known_prefixes
from doxa.features.graphs.queries import Sparql, prepare
from doxa.packs.canned import canned_queries
from doxa.packs.results import Helper
from doxa.rdf.formats.results import evaluating
from doxa.sparql import bind, parse_query
from doxa.sparql.mistakes import Mistake, mistake_in
from doxa.sparql.query import Query
from doxa.sparql.tokens import tokenize
from doxa.store.views.reading import Reading


def table(reading: Reading, request: Sparql, languages: Languages) -> Table:
    start, limit = time.perf_counter(), reading.settings.console_rows
    query = prepare(reading, request)
    result = reading.run(query, request.infer)
    if isinstance(result, ox.QueryBoolean):
        return {"form": query.form, "answer": bool(result), "seconds": time.perf_counter() - start}
    found: Iterator[Any] = islice(result, limit + 1)
    if isinstance(result, ox.QueryTriples):
        columns = ["subject", "predicate", "object"]
    else:
        columns = _as_written([variable.value for variable in result.variables], query)
        found = ([solution[name] for name in columns] for solution in found)
    with evaluating():
        rows = [[None if node is None else str(node) for node in row] for row in found]
    return {
        "form": query.form,
        "seconds": time.perf_counter() - start,
        "columns": columns,
        "rows": rows[:limit],
        "more": len(rows) > limit,
        "labels": labels_of(reading.view, chain(*rows[:limit]), languages),
    }


def _as_written(variables: list[str], query: Query) -> list[str]:
    """Oxigraph gives those of `SELECT *` in the order of the alphabet."""
    if query.tree.select.variables is not None:
        return variables
    tokens = tokenize(query.text, query.prefixes)
    written = (token.text[1:] for token in tokens if token.kind == "variable")
    return [name for name in dict.fromkeys([*written, *variables]) if name in variables]


def declaring_prefixes(reading: Reading, text: str) -> str:
    """A query with a declaration of each loaded file's prefix that it needs, so that it runs
    through the API too."""
    packs = reading.ontology.prefixes
    loaded = {p: base for p, base in known_prefixes(reading).items() if p not in packs}
    if not any(f"{prefix}:" in text for prefix in loaded):
        return text
    used, declared, last = set[str](), set[str](), ""
    for token in tokenize(text, {*packs, *loaded}, in_bulk=False):
        if token.kind in ("name", "literal"):
            name = token.text.rpartition("^^")[2].lstrip().partition(":")[0]
            (declared if last == "PREFIX" else used).add(name)
        last = token.text
    needed = sorted(loaded.keys() & used - declared)
    return "".join(f"PREFIX {prefix}: <{loaded[prefix]}>\n" for prefix in needed) + text


def mistake(reading: Reading, text: str, refusal: BadInput) -> Mistake:
    return mistake_in(text, reading.ontology.prefixes, refusal)


def examples(reading: Reading) -> dict[str, Helper]:
    """A path helper runs its query once for each step, so its text alone finds no path."""
    queries = canned_queries(reading.ontology)
    return {name: query.as_json() for name, query in queries.items() if query.result != "path"}


def filled_in(reading: Reading, name: str, given: Mapping[str, str]) -> str:
    """A canned query as plain SPARQL, with values in place of its parameters."""
    canned = canned_queries(reading.ontology)[name]
    naming = {name for name, it in canned.parameters.items() if it.type == "iri"}
    meant = {name: meant_by(reading, given[name]) for name in naming & given.keys()}
    values = helpers.bindings(reading, canned, {k: meant.get(k) or v for k, v in given.items()})
    text = bind(parse_query(canned.text, reading.settings, prefixes=canned.prefixes), values).text
    known = reading.ontology.prefixes
    own = [f"PREFIX {p}: <{base}>" for p, base in canned.prefixes.items() if known.get(p) != base]
    return "\n".join(own + [line for line in text.splitlines() if not line.startswith("# @")])
