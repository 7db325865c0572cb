import pytest

from doxa.shacl.lint import problems, warnings
from tests.shacl.support import X, turtle

AXIOMS = ":Order a owl:Class . :total a owl:DatatypeProperty ."


def shape(body):
    return turtle(f"{AXIOMS} :S a sh:NodeShape ; sh:targetClass :Order ; {body} .")


def select(where):
    return f'sh:sparql [ sh:select "SELECT $this {{ {where} }}" ]'


def test_a_sound_pack_has_nothing_to_answer_for():
    graph = shape(f"sh:property [ sh:path :total ; sh:minCount 1 ] ; {select('$this :at $now')}")
    assert problems(graph, X) == warnings(graph, X) == []


def test_a_problem_names_its_place_and_the_nearest_keyword():
    assert problems(shape("sh:property [ sh:path :total ; sh:mincount 1 ]"), X) == [
        ":S, at :total: sh:mincount is not a SHACL term; the nearest name is sh:minCount."
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("sh:targetclass :Order", "nearest name is sh:targetClass"),
        ("sh:targetClass :Ordr", "nearest name is :Order"),
        ("sh:targetSubjectsOf :totl", "nearest name is :total"),
        ("a sh:Nodeshape", "nearest name is sh:NodeShape"),
        ("sh:severity sh:warning", "nearest name is sh:Warning"),
        ("sh:datatype xsd:datetime", "nearest name is xsd:dateTime"),
        ("<https://www.w3.org/ns/shacl#closed> true", "nearest name is sh:closed"),
        ("sh:node :Sx", "calls on :Sx, which is not defined"),
        ("sh:minCount 1", "needs a shape with an sh:path"),
        ("sh:path :total", "a node shape must not"),
        ("sh:property [ sh:minLength 1 ]", "takes a shape with an sh:path"),
        ('sh:property [ sh:path :total ; sh:minCount "1" ]', "a whole number"),
        ("sh:property [ sh:path :total ; sh:maxCount 1, 2 ]", "only once"),
        ('sh:property [ sh:path "total" ]', "neither an IRI nor a SHACL path"),
        ("sh:property [ sh:path (:total) ]", "two or more members"),
        ("sh:property [ sh:path :total ; sh:qualifiedValueShape [] ]", "qualified"),
        ('sh:closed "true"', "true or false"),
        ("sh:in :a", "a list"),
        ('sh:pattern "("', "missing )"),
        ("sh:rule [ a sh:TripleRule ]", "cannot run sh:rule"),
        ("sh:target [ a sh:SPARQLTarget ]", "cannot run sh:target"),
        ("sh:js []", "cannot run sh:js"),
        ('sh:sparql [ sh:ask "ASK {}" ]', "exactly one sh:select"),
        (select("$this"), "not valid SPARQL"),
        (select("$this shop:p 1"), "prefix shop:"),
        (select("SERVICE <urn:x:elsewhere> { $this :p 1 }"), "SERVICE"),
        (select("GRAPH ?g { $this :p 1 }"), "GRAPH"),
        (select("FILTER NOT EXISTS { $this :at ?t FILTER (?t < now()) }"), "NOW()"),
        (select("FILTER (RAND() < 0.5)"), "RAND()"),
        (select("BIND (UUID() AS ?x)"), "UUID()"),
        (select("FILTER (:mine($this))"), "calls <urn:x:mine>"),
        (select("BIND (1 AS ?today)"), "pre-bound"),
        (":max 1 . :C a sh:ConstraintComponent ; sh:parameter [ sh:path :max ]", "no validator"),
    ],
)
def test_a_shape_that_would_not_do_its_job_is_refused(body, words):
    found = problems(shape(body), X)
    assert any(words in problem for problem in found), found


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("sh:class :Done . :for rdfs:range :Done", ":for: its rdfs:range makes each value"),
        ("sh:class :Done . :for rdfs:domain :Sent . :Sent rdfs:subClassOf :Done", "rdfs:domain"),
        ("sh:property [ sh:path :part ; sh:node :S ]", "calls on itself"),
        ("sh:class :Done . :Idle a sh:NodeShape", "checks nothing"),
        ("sh:class :Done . :Idle sh:property [ sh:path :total ]", "checks nothing"),
        ("sh:targetClass :Unheard", "not declared"),
        ("sh:class :Done . :Act a doxa:ActionClass", "no shape targets"),
    ],
)
def test_a_doubtful_pack_installs_with_a_warning(body, words):
    [warning] = warnings(shape(body), X)
    assert words in warning and not problems(shape(body), X)
