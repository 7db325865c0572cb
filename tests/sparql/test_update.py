import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput
from doxa.rdf.terms import NO_GRAPH, literal
from doxa.rdf.vocabulary import XSD
from doxa.settings import Settings
from doxa.sparql import Clear, Create, Transfer, parse_update
from tests.sparql.plain_store import apply, contents

PREFIXES = {"": "urn:", "xsd": str(XSD), "graphs": "urn:graphs:"}
A, B, G = "<urn:a>", "<urn:b>", "<urn:g>"


def parse(text):
    return parse_update(text, Settings(), prefixes=PREFIXES)


def inserted(text, solutions=({},)):
    (operation,) = parse(text)
    return operation.quads(solutions)[1]


def test_graph_management_is_read():
    text = "CREATE SILENT GRAPH :g; DROP NAMED; CLEAR GRAPH :g; MOVE DEFAULT TO :g; LOAD SILENT :a;"
    assert parse(text) == [
        Create(G, silent=True),
        Clear("NAMED", silent=False, drop=True),
        Clear(G, silent=False, drop=False),
        Transfer("MOVE", NO_GRAPH, G, silent=False),
    ]


def test_a_prologue_holds_from_where_it_stands():
    operations = parse(
        "CLEAR GRAPH :g; BASE <urn:x/> PREFIX : <y/> CLEAR GRAPH :g; CLEAR GRAPH <g>"
    )
    assert [operation.target for operation in operations] == [G, "<urn:x/y/g>", "<urn:x/g>"]


def test_with_and_using_are_kept_apart():
    (modify,) = parse("WITH :g DELETE { ?s :b ?o } USING :a USING NAMED :b WHERE { ?s ?p ?o }")
    assert modify.with_graph == G
    assert (modify.where.default_graphs, modify.where.named_graphs) == ((A,), (B,))
    assert modify.quads([{"s": A, "o": B}]) == ([(A, B, B, G)], [])


@pytest.mark.parametrize("form", ["INSERT DATA {%s}", "INSERT {%s} WHERE {}"])
def test_literals_stay_as_written(form):
    quads = inserted(form % ':a :b 19.90, +01, 1E0, "3"^^xsd:nonNegativeInteger')
    assert [quad[2] for quad in quads] == [
        literal("19.90", XSD.decimal),
        literal("+01", XSD.integer),
        literal("1E0", XSD.double),
        literal("3", XSD.nonNegativeInteger),
    ]


def test_unbound_and_illegal_quads_are_skipped():
    skipped = "?x :b :a . :a ?x :b . 1 :a :b . :a :b ?unbound GRAPH ?x { :a :a :a }"
    text = f"INSERT {{ {skipped} :a :b ?x }} WHERE {{}}"
    assert inserted("INSERT { GRAPH ?x { :a :a :a } } WHERE {}", [{"x": "_:g"}]) == []
    assert inserted(text, [{"x": '"text"'}]) == [(A, B, '"text"', NO_GRAPH)]


def test_blank_nodes_are_fresh_for_each_solution_unless_bound():
    text = "INSERT { _:n :a ?x GRAPH :g { _:n :b ?x } } WHERE {}"
    quads = inserted(text, [{"x": "_:n"}, {"x": A}])
    assert quads[0][0] == quads[1][0] != quads[2][0] == quads[3][0]
    assert quads[0][2] == "_:n" != quads[0][0]


def test_triple_terms_are_refused():
    with pytest.raises(BadInput, match="triple term"):
        parse("INSERT DATA { :a :b <<( :a :b :c )>> }")
    with pytest.raises(BadInput, match="triple term"):
        parse("INSERT DATA { :a :b :c {| :d :e |} }")
    triple = ox.Triple(*[ox.NamedNode("urn:a")] * 3)
    with pytest.raises(BadInput, match="triple term"):
        inserted("INSERT { :a :b ?t } WHERE {}", [{"t": str(triple)}])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("PREFIX a:\n<urn:> CLEAR ALL;\nINSERT DATA { :a :b }", "line 3"),
        ("INSERT DATA { :a nope:b 1 }", "line 1, column 18: the prefix nope:"),
        ("PREFIX a: <urn:> INSERT DATA { a:a a:b }", "near"),
        ("DELETE DATA { :a :b ?x }", "syntax error"),
        ("SELECT * {}", "as a query"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(BadInput, match=words):
        parse(text)


def updates():
    one_of = st.sampled_from
    space = one_of([" ", "\n", " # } ; '\n"])
    names = [":a", "<urn:b>", "graphs:c"]
    literals = ["1", ".5", "true", "'};#'", '"""a\n"b"""', "'x'@en", "'1' ^^ :t", "()"]

    def quads(variables=(), blanks=()):
        subject, predicate = one_of([*names, *variables]), one_of([*names, "a", *variables])
        object_ = one_of([*names, *literals, *variables, *blanks])
        graph_name = one_of([*names, *variables[1:2]])  # pyoxigraph lets a blank node be one
        more = st.just("") | object_.map(", {}".format)
        triple = st.tuples(subject, space, predicate, space, object_, more).map("".join)
        triples = st.lists(triple, max_size=2).map(" . ".join)
        graph = st.builds("GRAPH {} {{{}}}{}".format, graph_name, triples, one_of(["", " ."]))
        return st.tuples(triples, st.just("") | st.tuples(graph, triples).map(" ".join)).map(
            " ".join
        )

    variables, blanks = ["?s", "$p", "?o"], ["[]", "[ :a 1 ]", "(1 :a)"]
    where = one_of(["", "?s ?p ?o", "GRAPH ?s { ?o ?p [] }", "?s ?p ?o FILTER(?o<2||?o>3)"])
    modify = "{} DELETE {{{}}} INSERT {{{}}} WHERE {{{}}}".format
    operation = st.one_of(
        quads(blanks=blanks).map("INSERT DATA {{{}}}".format),
        quads().map("DELETE DATA {{{}}}".format),
        quads(variables).map("DELETE WHERE {{{}}}".format),
        st.builds(modify, st.just(""), quads(variables), quads(variables, blanks), where),
    )
    return st.lists(operation, min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(updates())
def test_operations_do_what_pyoxigraph_does(operations):
    ours, theirs = ox.Store(), ox.Store()
    for store in (ours, theirs):
        store.update("INSERT DATA { :a :a 1 GRAPH :a { :b :a :a } }", prefixes=PREFIXES)
    apply(parse(";".join(operations)), ours)
    theirs.update(";".join(operations), prefixes=PREFIXES)
    assert contents(ours) == contents(theirs)
