import subprocess
import sys
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput
from doxa.settings import Settings
from doxa.sparql import parse_query, parse_update
from doxa.sparql.syntax import check_query

PREFIXES = {"": "urn:", "x": "urn:x:", "service": "urn:service:"}
LIMIT = Settings().max_sparql_tokens


def refusal(text, parse=parse_query, **limits):
    try:
        parse(text, Settings(**limits), prefixes=PREFIXES)
    except BadInput as error:
        return error
    return None


CALLS = [
    "SERVICE <urn:x> {}",
    "sErViCe silent ?where {}",
    "?s ?p 1SERVICE<urn:x>{}",
    "?s ?p trueSERVICE:y{}",
    "SERVICEx:y{}",
    "SERVICE:y{}",
    "SERVICESILENT:y{}",
    "?s ?p :a.b.SERVICE<urn:x>{}",
    "SERVICE#\r<urn:x>{}",
    "FILTER(1<2)SERVICE?x#>\n{}",
    "FILTER(1<'>')SERVICE<urn:x>{}FILTER('a')",
    "?s ?p <urn:a#b> SERVICE <urn:x> {}",
    r'?s ?p "\u0022" SERVICE <urn:x> {} ?s ?p ""',
    "FILTER EXISTS { { SELECT * { SERVICE <urn:x> {} } } }",
]
MENTIONS = [
    '?s ?p "SERVICE <urn:x> {}"',
    "?s ?p '''\nSERVICE <urn:x> {}'''",
    "?service service:a <service:SERVICE>, x:service, _:service, 'a'@en-service",
    "# SERVICE <urn:x> {}\n",
    "BIND(1 AS ?service) BIND(2 AS ?seraice) BIND(3 AS ?serVice)",
]


@pytest.mark.parametrize("pattern", CALLS)
def test_service_is_refused_however_it_is_spelt(pattern):
    check_query(f"ASK {{ {pattern} }}", PREFIXES, None)
    assert refusal(f"ASK {{ {pattern} }}").code == "service-refused"
    assert refusal(f"INSERT {{}} WHERE {{ {pattern} }}", parse_update).code == "service-refused"


@pytest.mark.parametrize("pattern", MENTIONS)
def test_the_word_is_harmless_elsewhere(pattern):
    assert refusal(f"ASK {{ {pattern} }}") is None
    assert refusal(f"INSERT {{}} WHERE {{ {pattern} }}", parse_update) is None


@pytest.mark.parametrize("letters", ["a", "abc", ascii_lowercase.replace("v", "")])
def test_a_prefix_that_looks_like_the_misspelling_hides_nothing(letters):
    prologue = "".join(f"PREFIX trueser{letter}ice: <urn:> " for letter in letters)
    assert refusal(prologue + "ASK { ?s ?p trueservice:y {} }").code == "service-refused"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(CALLS + MENTIONS * 4), max_size=4))
def test_a_query_is_refused_just_when_a_part_of_it_calls_out(parts):
    groups = "".join(f"{{{part}}}".replace("_:", f"_:b{n}") for n, part in enumerate(parts))
    error = refusal(f"ASK{{{groups}}}")
    assert (error and error.code) == ("service-refused" if set(parts) & set(CALLS) else None)


def test_another_mistake_beside_the_word_is_a_syntax_error():
    assert refusal("ASK { ?service }").code == "syntax-error"


def test_no_connection_is_made(endpoint):
    url = f"<{endpoint.url}>"
    assert refusal(f"ASK {{ SERVICE {url} {{}} }}").code == "service-refused"
    assert refusal(f"DELETE {{}} WHERE {{ SERVICE {url} {{}} }}", parse_update)
    assert refusal(f"CLEAR ALL;load{url}", parse_update).code == "load-refused"
    assert parse_update(f"LOAD SILENT {url} INTO GRAPH :g", Settings(), prefixes=PREFIXES) == []
    assert endpoint.connections == 0


@pytest.mark.parametrize(
    "pattern",
    [
        "{" * 200 + "}" * 200,
        "FILTER(1<" + "(" * 200 + "2" + ")" * 200 + "&&3>2)",
        "FILTER:f(1<" + "(" * 200 + "2" + ")" * 200 + "&&3>2)",
        "?s ?p " + "[ ?p " * 200 + "1" + "]" * 200,
        "?s ?p " + "<<?s ?p " * 200 + "1" + ">>" * 200,
    ],
    ids=range(5),
)
def test_deep_nesting_cites_its_limit(pattern):
    assert "DOXA_MAX_NESTING=100" in refusal(f"ASK {{ {pattern} }}").detail
    assert (
        "DOXA_MAX_NESTING=100" in refusal(f"DELETE {{}} WHERE {{{pattern}}}", parse_update).detail
    )
    assert refusal(f"ASK {{ {pattern} }}", max_nesting=300) is None


def test_brackets_in_text_do_not_nest():
    brackets = "(" * 200
    assert refusal(f"ASK {{ ?s <urn:{brackets}> '{brackets}' # {brackets}\n }}") is None


@pytest.mark.parametrize("call", ["SUBSTR(", "replace(", "!(", "!STR(", "!"])
def test_calls_that_double_the_parsing_time_cite_their_limit(call):
    assert "DOXA_MAX_SPARQL_CALL_NESTING=16" in refusal(f"ASK {{ FILTER({call * 17}1").detail


def test_calls_side_by_side_do_not_nest():
    assert refusal("ASK {" + "FILTER(!REGEX(?a, 'b') && ?a != 1 && !?b)" * 50 + "}") is None


CHAINS = {
    "union": ("{}", "UNION{}", "", 3),
    "minus": ("?a ?b ?c", " MINUS{}", "", 3),
    "sum": ("FILTER(?a", "+1", ")", 1),
    "or": ("FILTER(?a", "|| ?a", ")", 3),
    "path": ("?a a", "|a", " ?b", 2),
}


def chain(name, tokens):
    start, link, end, size = CHAINS[name]
    return f"ASK {{ {start}{link * (tokens // size)}{end} }}"


@pytest.mark.parametrize("name", CHAINS)
def test_a_long_chain_cites_its_limit(name):
    assert f"DOXA_MAX_SPARQL_TOKENS={LIMIT}" in refusal(chain(name, LIMIT)).detail


@pytest.mark.parametrize("name", CHAINS)
def test_pyoxigraph_survives_the_longest_chain_allowed(name):
    text = chain(name, LIMIT - 10)
    assert refusal(text) is None
    script = "import pyoxigraph; pyoxigraph.Store().query(input())"
    subprocess.run([sys.executable, "-c", script], input=text, text=True, check=True)


def test_a_collection_is_a_chain_of_its_triples():
    assert refusal(f"ASK {{ ?s ?p ({'1 ' * (LIMIT // 4)}) }}").code == "too-long"


def test_data_lists_and_many_operations_are_not_chains():
    numbers = [str(number) for number in range(LIMIT)]
    assert refusal(f"ASK {{ VALUES ?x {{ {' '.join(numbers)} }} }}") is None
    assert refusal(f"ASK {{ FILTER(?x IN ({','.join(numbers)})) }}") is None
    assert refusal(f"INSERT {{ :a :b {','.join(numbers)} }} WHERE {{}}", parse_update) is None
    assert refusal("CLEAR ALL;" * LIMIT, parse_update) is None
