import os
import pickle
import subprocess
import sys
from datetime import timedelta
from itertools import pairwise

import pytest

from doxa.rdf.graph import Graph, objects
from doxa.rdf.vocabulary import PREFIXES, SH
from doxa.shacl.gate import Gate
from doxa.shacl.report import CANNOT_JUDGE
from tests.outside_data import ROOT
from tests.shacl.support import NOW, Counted, X, turtle, view_of

REFUNDS = '''
:Refund a doxa:ActionClass .
:RefundShape sh:targetClass :Refund ;
    sh:property [ sh:path :order ; sh:minCount 1 ; sh:class :Delivered ;
                  sh:message "{?value} is not delivered."@en, "{?value} ist nicht geliefert."@de ],
                [ sh:path :amount ; sh:datatype xsd:decimal ; sh:minExclusive 0 ] .
:WithinTotal sh:targetClass :Refund ; sh:sparql [
    sh:message "{$this} brings refunds to {?sum}, above {?total}." ;
    sh:select """SELECT $this ?sum ?total {
        { SELECT $this ?order (SUM(?amount) AS ?sum)
          { ?other a :Refund ; :amount ?amount ; :order ?order } GROUP BY $this ?order }
        ?order :total ?total . $this :order ?order . FILTER (?sum > ?total) }""" ] .
:WithinDay sh:targetClass :Refund ; sh:sparql [ sh:select """
    SELECT $this { ?other a :Refund ; :amount ?amount ; :day $today }
    GROUP BY $this HAVING (SUM(?amount) > 500)""" ] .
:OrderShape sh:targetClass :Delivered ; sh:property [ sh:path :total ; sh:maxCount 1 ] .
'''
ORDER = ":o a :Delivered ; :total 100.5 ."


def refund(statements, others=ORDER, now=NOW):
    view = view_of(turtle(f"{others} :r a :Refund ; {statements} ."))
    return Gate(turtle(REFUNDS), X).check_action(view, "<urn:x:r>", "<urn:x:Refund>", now)


def change(shapes, kept="", gained="", lost="", **options):
    gained, lost = list(turtle(gained)), list(turtle(lost))
    view = view_of([*turtle(kept), *gained])
    return Gate(turtle(shapes), X).check_change(view, gained, lost, NOW, **options)


def messages(report):
    return [violation.message for violation in report.violations]


def test_an_action_within_its_limits_conforms():
    assert refund(":order :o ; :amount 100.5").conforms


@pytest.mark.parametrize("zeros", [17, 40, 5000])
def test_the_least_excess_is_refused(zeros):
    amount = f"100.5{'0' * zeros}1"
    assert messages(refund(f":order :o ; :amount {amount}")) == [
        f":r brings refunds to {amount}, above 100.5."
    ]


def test_today_is_the_utc_day_of_the_given_clock():
    earlier = f'{ORDER} :r0 a :Refund ; :amount 499.0 ; :day "2026-03-04"^^xsd:date .'
    assert not refund(
        ":order :o ; :amount 2.0 ; :day '2026-03-04'^^xsd:date", earlier + ":r0 :amount 1.0 ."
    ).conforms
    assert refund(
        ":order :o ; :amount 2.0", earlier + ":r0 :amount 9.0 .", NOW + timedelta(1)
    ).conforms


def test_a_violation_names_its_shape_field_and_value():
    report = refund(":order :unsent ; :amount -1.50")
    assert [v.as_json({**PREFIXES, **X}) for v in report.violations] == [
        {
            "shape": ":RefundShape",
            "constraint": "sh:MinExclusiveConstraintComponent",
            "focus": ":r",
            "path": ":amount",
            "value": "-1.50",
            "message": ":amount must be greater than 0.",
        },
        {
            "shape": ":RefundShape",
            "constraint": "sh:ClassConstraintComponent",
            "focus": ":r",
            "path": ":order",
            "value": ":unsent",
            "message": ":unsent is not delivered.",
        },
    ]
    assert '":unsent ist nicht geliefert."@de' in objects(
        Graph(report.triples), None, SH.resultMessage
    )
    assert pickle.loads(pickle.dumps(report)) == report


@pytest.mark.parametrize("amount", ['"ten"', '"NaN"^^xsd:decimal', '"1e999999999"^^xsd:decimal'])
def test_an_amount_that_is_no_number_fails_both_its_datatype_and_the_sum(amount):
    constraints = {v.constraint for v in refund(f":order :o ; :amount {amount}").violations}
    assert constraints >= {SH.DatatypeConstraintComponent, CANNOT_JUDGE}


def test_an_action_without_a_shape_is_refused():
    report = Gate(turtle(REFUNDS), X).check_action(view_of([]), "_:a", "<urn:x:Other>", NOW)
    assert "No shape targets :Other" in messages(report)[0]


@pytest.mark.parametrize(
    "shapes",
    [
        REFUNDS,
        ":Refund a doxa:ActionClass ; sh:property [ sh:path :order ; sh:class :Delivered ] .",
    ],
)
def test_an_action_shape_is_checked_once_and_never_again(shapes):
    done = ":r a :Refund ; :order :o ; :amount 1.0 ."
    gate, view = Gate(turtle(shapes), X), view_of(turtle(done))
    assert not gate.check_action(view, "<urn:x:r>", "<urn:x:Refund>", NOW).conforms
    assert gate.check_all(view, NOW).conforms
    assert change(shapes, done, lost=":o a :Delivered .").conforms


def test_the_work_of_a_check_does_not_grow_with_the_store():
    def work(size):
        past = "".join(
            f":o{n} a :Delivered ; :total 9.0 . :r{n} a :Refund ; :order :o{n} ; :amount 1.0 ;"
            " :day '2020-01-01'^^xsd:date ."
            for n in range(size)
        )
        view = Counted(view_of(turtle(f"{past} {ORDER} :r a :Refund ; :order :o ; :amount 1.0 .")))
        gate = Gate(turtle(REFUNDS), X)
        assert gate.check_action(view, "<urn:x:r>", "<urn:x:Refund>", NOW).conforms
        assert gate.check_change(view, list(turtle(ORDER)), [], NOW).conforms
        return view.work

    assert work(2) == work(200)


def test_a_sparql_constraint_is_run_only_where_the_change_reaches():
    shapes = """:S sh:targetClass :T ; sh:sparql [ sh:select
        "SELECT $this { $this :owner ?o FILTER NOT EXISTS { ?o :active true } }" ] ."""
    report = change(shapes, ":a a :T ; :owner :x . :b a :T ; :owner :y .", lost=":x :active true .")
    assert [v.focus for v in report.violations] == ["<urn:x:a>"]


def test_a_blank_focus_node_is_judged():
    report = change(REFUNDS, gained="_:o a :Delivered ; :total 1, 2 .")
    assert messages(report) == [":total takes at most 1 value."]


@pytest.mark.parametrize(("severity", "blocks"), [("sh:Warning", 0), ("sh:Info", 0), (":Own", 1)])
def test_only_warnings_and_notes_do_not_block(severity, blocks):
    report = change(
        f":S sh:targetClass :T ; sh:class :U ; sh:severity {severity} .", "", ":a a :T ."
    )
    assert (len(report.violations), len(report.warnings)) == (blocks, 1 - blocks)
    assert report.conforms != blocks


def test_a_nested_shape_explains_itself():
    shapes = """:S sh:targetClass :T ;
        sh:property [ sh:path (:p [ sh:inversePath :q ]) ; sh:node :N ] .
        :N sh:property [ sh:path :name ; sh:minCount 1 ] ."""
    [violation] = change(shapes, ":a a :T ; :p :b .", ":c :q :b .").violations
    assert violation.message == ":p/^:q must conform to :N. :name needs at least 1 value."
    assert violation.as_json(X)["path"] == ":p/^:q"
    assert [(d.shape, d.focus) for d in violation.details] == [("<urn:x:N>", "<urn:x:c>")]


def test_only_new_violations_count_against_a_belief():
    shapes = ":S sh:targetClass :T ; sh:property [ sh:path :n ; sh:datatype xsd:int ] ."
    kept = ':a a :T ; :n "old" .'
    assert not change(shapes, kept, ':a :n "1"^^xsd:int .').conforms
    assert change(shapes, kept, ':a :n "1"^^xsd:int .', only_new=True).conforms
    assert [v.value for v in change(shapes, kept, ':a :n "new" .', only_new=True).violations] == [
        '"new"'
    ]
    assert not change(shapes, ":a a :T .", ":a :n 1 .", ":a :n 1 .", only_new=True).conforms


def test_a_literal_is_judged_as_written_though_the_delta_is_canonical():
    gate = Gate(turtle(":S sh:targetObjectsOf :n ; sh:maxLength 4 ; sh:datatype xsd:decimal ."))
    report = gate.check_change(
        view_of(turtle(":a :n 19.90 .")), list(turtle(":a :n 19.9 .")), [], NOW
    )
    assert [v.as_json()["value"] for v in report.violations] == ["19.90"]


@pytest.mark.parametrize(
    "constraint",
    [
        'sh:property [ sh:path :p ; sh:minCount "one" ]',
        "sh:property [ sh:path [ sh:inversPath :p ] ]",
        'sh:pattern "("',
        'sh:sparql [ sh:select "SELECT" ]',
        'sh:not [ sh:sparql [ sh:select "SELECT $this { FILTER ($this > 1) }" ] ]',
    ],
)
def test_a_shape_that_cannot_be_evaluated_refuses(constraint):
    report = change(f":S sh:targetClass :T ; {constraint} .", gained=":a a :T .")
    assert CANNOT_JUDGE in {v.constraint for v in report.violations}


ACYCLIC = ":p doxa:acyclic true ."


def test_a_cycle_is_refused_and_shown():
    kept = ":a :p :b, :c . :b :p :c . :c :p :d ."
    assert change(ACYCLIC, kept, ":a :p :d . :b :p :d . :d :other :a .").conforms
    assert messages(change(ACYCLIC, kept, ":d :p :a .")) == [
        ":p may not form a cycle: :d → :a → :c → :d."
    ]
    assert messages(change(ACYCLIC, kept, ":d :p :d .")) == [":p may not form a cycle: :d → :d."]


def test_a_long_chain_is_searched_once():
    nodes = [f"<urn:x:n{n}>" for n in range(3000)]
    chain = [(s, "<urn:x:p>", o) for s, o in pairwise(nodes)]
    gate, view = Gate(turtle(ACYCLIC)), Counted(view_of(chain))
    assert gate.check_change(view, chain, [], NOW).conforms and gate.check_all(view, NOW).conforms
    assert view.work < 6 * len(chain)
    ring = view_of([*chain, (nodes[-1], "<urn:x:p>", nodes[0])])
    assert len(gate.check_all(ring, NOW).violations) == 1


def run_afresh(script, seed=0):
    environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


def test_every_process_gives_the_same_violations_in_the_same_order():
    script = """from tests.shacl.test_gate import refund
print([v.as_json() for v in refund(":order :o, :x, :y ; :amount -1, 200.0").violations])"""
    [output] = {run_afresh(script, seed) for seed in range(5)}
    assert output.count("'shape'") == 5


def test_a_change_that_touches_no_shape_imports_neither_rdflib_nor_pyshacl():
    shapes = list(
        turtle(':S sh:targetClass :T ; sh:class :U ; sh:sparql [ sh:select "SELECT * {}" ] .')
    )
    script = f"""import datetime, sys
from doxa.shacl.gate import Gate, Graph
data = Graph({list(turtle(":a a :Other ; :p 1 ."))})
gate, now = Gate(Graph({shapes})), datetime.datetime.now()
assert gate.check_change(data, data, [], now).conforms and gate.check_all(data, now).conforms
print(sorted({{"rdflib", "pyshacl"}} & sys.modules.keys()))"""
    assert run_afresh(script) == "[]\n"
