"""Each syntax error is found at its place, which is marked «so», and put in plain words."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput
from doxa.rdf.vocabulary import PREFIXES
from doxa.settings import Settings
from doxa.sparql import parse_query
from doxa.sparql.mistakes import mistake_in

CASES = {
    "«SELCT» * { ?s ?p ?o }": "Did you mean SELECT?",
    "SELECT * { VALUES «{» (1) 2 } }": "Expected a variable",
    "SELECT * { ?s ?p «order8812» }": "does not know the word “order8812”",
    "SELECT * { ?s «name» ?o }": "a name has a prefix",
    "SELECT * «{» ?s ?p ?o": "has no “}” to close it",
    "SELECT * { ?s ?p ?o }«}»": "closes nothing",
    "SELECT * { ?s ?p ?o FILTER«(»?o > 1 }": "has no “)” to close it",
    "SELECT * { ?s ?p «}»": "Expected a variable, a name or a value",
    'SELECT * { ?s «"x"» ?o }': "Expected a property",
    "SELECT * { ?s ?p ?o\n «?a» ?b ?c }": "Is a “.” or a “;” missing",
    'SELECT * { ?s ?p «"abc }»': "no closing quote",
    "SELECT * { ?s ?p «“»x” }": "straight quotes",
    "SELECT * { ?s «<»http://a b> ?o }": "can hold no space",
    "SELECT * { ?s «nope:p» ?o }": "The prefix nope: is not declared",
    "SELECT «?s» (COUNT(?o) AS ?n) { ?s ?p ?o }": "Add it to GROUP BY",
    "SELECT «*» { ?s ?p ?o } GROUP BY ?s": "name each column",
    "SELECT «COUNT»(?o) { ?s ?p ?o }": "(COUNT(…) AS ?name)",
    "SELECT ?s«,» ?o { ?s ?p ?o }": "not commas",
    "SELECT * { ?s ?p ?o } «ORDER» ?s": "needs BY",
    "SELECT * { ?s ?p ?o } LIMIT 1 «ORDER» BY ?s": "and then LIMIT",
    "SELECT * { ?s ?p ?o BIND(1 AS «?o») }": "has a value already",
    "SELECT * { ?s ?p ?o FILTER(«CONTAINS»(?o)) }": "does not take 1 argument.",
    "SELECT * { ?s ?p ?o FILTER(?o =«=» 1) }": "a single “=”",
    "SELECT * { ?s ?p ?o FILTER(?o «AND» ?s) }": "Write &&",
    "SELECT * { ?s ?p ?o «FILTER» ?o > 1 }": "goes in brackets",
    "SELECT «*»": "ends too soon",
    "«INSERT» DATA { e:a e:b 1 }": "only a query can run here",
}


def mistake(text):
    try:
        parse_query(text, Settings(), prefixes=PREFIXES)
    except BadInput as refusal:
        return mistake_in(text, PREFIXES, refusal) if refusal.code == "syntax-error" else None
    return None


@pytest.mark.parametrize("marked", CASES)
def test_a_mistake_has_its_place_and_its_words(marked):
    text = re.sub("[«»]", "", marked)
    start, end, words = mistake(text)
    assert f"{text[:start]}«{text[start:end]}»{text[end:]}" == marked
    assert CASES[marked] in words


_VALID = """PREFIX a: <urn:a:> SELECT ?s ( COUNT ( * ) AS ?n )
    WHERE { ?s a:p / a:q* [ a:r "x"@en , 1 ]
    ; a ( ?a ?b ) . OPTIONAL { ?s ?p ?o FILTER ( ?o -1 > STRLEN ( ?p ) ) } VALUES ?v { 1 UNDEF }
    << ?s ?p ?o >> ?q 2 } GROUP BY ?s ORDER BY DESC ( ?n ) LIMIT 5""".split()  # noqa: SIM905


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, len(_VALID) - 1), st.sampled_from(["", *_VALID])), max_size=3)
)
def test_any_damaged_query_has_a_place_within_it(changes):
    text = " ".join(dict(changes).get(place, word) for place, word in enumerate(_VALID))
    found = mistake(text)
    assert found is None or (0 <= found.start <= found.end <= len(text) and found.words)
