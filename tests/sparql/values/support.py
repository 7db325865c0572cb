"""One expression, asked of the evaluator and of Oxigraph, without a store."""

import pyoxigraph as ox

from doxa.rdf.terms import NO_GRAPH, canonical
from doxa.rdf.values import NoValue
from doxa.rdf.vocabulary import PREFIXES
from doxa.settings import Settings
from doxa.sparql import parse_query, parse_term, parse_tree
from doxa.sparql.evaluator.expressions import compiled


def term(text):
    return parse_term(text, PREFIXES)


def evaluated(expression, values={}):  # noqa: B006
    """None for an error."""
    [bind] = parse_tree(f"ASK {{ BIND({expression} AS ?r) }}", PREFIXES).select.group.parts
    try:
        return canonical(compiled(bind.expression)({k: term(v) for k, v in values.items()}, None))
    except NoValue:
        return None


def queried(expression, values={}):  # noqa: B006
    table = f"VALUES ({' '.join(values)}) {{ ({' '.join(values.values())}) }}"
    return selected(expression, table)


def selected(expression, pattern):
    text = f"SELECT ({expression} AS ?r) {{ {pattern} }}"
    [[result]] = parse_query(text, Settings(), prefixes=PREFIXES).run(ox.Store(), [NO_GRAPH], [])
    return result and str(result)
