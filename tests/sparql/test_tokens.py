from doxa.settings import Settings
from doxa.sparql import parse_query
from doxa.sparql.algebra import functions_in, variables_in


def tree(text):
    return parse_query(text, Settings(), prefixes={"e": "urn:e:", "now": "urn:now:"}).tree


def test_functions_are_found_however_they_are_spaced():
    text = "ASK { FILTERrand() BIND(1<now#\n()&&2>1 AS ?uuid) ?s now:uuid 'UUID()' } # STRUUID()"
    assert functions_in(tree(text)) == {"RAND", "NOW", "<", ">", "&&"}


def test_variables_are_found_but_not_in_text():
    text = "ASK { $this e:p? '?a' . <urn:x?b> ?é ?c FILTER(?c<?d&&?e>1) } # ?f"
    assert set(variables_in(tree(text))) == {"?this", "?é", "?c", "?d", "?e"}
