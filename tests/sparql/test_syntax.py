"""The wording of syntax errors, and the habits of pyoxigraph that this package relies on."""

import pyoxigraph as ox
import pytest

from doxa.sparql.syntax import check_query, check_update, syntax_error


def refusal(text):
    with pytest.raises(SyntaxError) as error:
        check_query(text, {"e": "urn:e:"}, None)
    return syntax_error(error.value, text, {"e": "urn:e:"})


def test_an_error_has_a_place_and_an_excerpt():
    error = refusal("SELECT * {\n ?s ?p }")
    assert (error.code, error.extra["line"]) == ("syntax-error", 2)
    assert "line 2, column" in error.detail
    assert "'?s ?p }'" in error.detail


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("SELECT * { ?s ?p }", "?s ?p }'."),
        ("SELECT COUNT(*) {}", "COUNT(*) {}'."),
        ("SELECT * { ?s ?p ?o", ' or "}" or "~".'),
        ("SELECT ?s (COUNT(*) AS ?n) {}", "}': The SELECT contains a variable that is unbound."),
    ],
)
def test_an_error_suggests_no_keyword_that_the_parser_merely_tried(text, ending):
    assert refusal(text).detail.endswith(ending)


def test_an_error_alone_still_has_a_place():
    with pytest.raises(SyntaxError) as error:
        ox.Store().query("ASK\n\n{")
    assert syntax_error(error.value).extra["line"] == 3


def test_an_undeclared_prefix_is_named():
    error = refusal("PREFIX b: <urn:b:>\nASK { e:a b:b foaf:name }")
    assert "foaf: is not declared" in error.detail
    assert error.extra == {"line": 2, "column": 15}


def test_a_name_with_two_dots_is_explained():
    assert "whole IRI" in refusal("ASK { e:v1.2.3 ?p ?o }").detail


def test_checking_runs_nothing_though_pyoxigraph_would(endpoint):
    query, update = f"ASK {{ SERVICE <{endpoint.url}> {{}} }}", f"LOAD <{endpoint.url}>"
    check_query(query, {}, None)
    check_update(update, {}, None)
    assert endpoint.connections == 0
    for run, text in ((ox.Store().query, query), (ox.Store().update, update)):
        before = endpoint.connections
        with pytest.raises((OSError, RuntimeError)):
            run(text)
        assert endpoint.connections > before


@pytest.mark.parametrize(
    "word", [r"\u0053ERVICE", r"SER\U00000056ICE", "\u017fERVICE", "SERV\u0130CE"]
)
def test_pyoxigraph_knows_keywords_only_in_plain_ascii(word):
    with pytest.raises(SyntaxError):
        check_query(f"ASK {{ {word} <urn:x> {{}} }}", {}, None)


def test_pyoxigraph_knows_no_prologue_between_operations():
    with pytest.raises(SyntaxError):
        ox.Store().update("CLEAR ALL ; PREFIX a: <urn:a:> CLEAR ALL")


def test_pyoxigraph_substitutes_only_projected_variables():
    with pytest.raises(RuntimeError):
        ox.Store().query("SELECT ?o { ?s ?p ?o }", substitutions={ox.Variable("s"): ox.Literal(1)})
