"""The gate as the commit pipeline uses it: on a real store, with inferences and several views."""

from collections import Counter
from contextlib import closing
from random import Random

import pytest
from pyshacl.errors import ReportableRuntimeError

from doxa.access.audiences import PUBLIC, STAFF
from doxa.access.graphs import default_graph, speaker_graph
from doxa.rdf.vocabulary import RDFS
from doxa.shacl.report import Report
from doxa.txn.draft import Origin
from tests.shacl.random_shapes import Author, facts
from tests.shacl.support import ADMIN, ANN, Writer, results, turtle, whole_graph_report

AXIOMS = [
    ":A rdfs:subClassOf :B .",
    ":p rdfs:subPropertyOf :q .",
    ":q a owl:TransitiveProperty .",
    ":p owl:inverseOf :q .",
    ":p rdfs:range :C .",
    ":m rdfs:domain :A .",
    ":q owl:propertyChainAxiom (:p :p) .",
    "[ owl:onProperty :p ; owl:someValuesFrom :A ] rdfs:subClassOf :C .",
]
DECLARED = ":A a owl:Class . :B a owl:Class . :C a owl:Class ."

TOTALS = """
:Order a owl:Class .
:OrderShape sh:targetClass :Order ;
    sh:property [ sh:path :total ; sh:maxCount 1 ; sh:datatype xsd:decimal ],
        [ sh:path :note ; sh:minCount 1 ; sh:severity sh:Warning ] .
"""
UNDER_100 = 'sh:property [ sh:path :total ; sh:maxExclusive 100 ; sh:message "{?value} is dear." ]'


@pytest.fixture
def writer(tmp_path):
    with closing(Writer(tmp_path)) as opened:
        yield opened


def faults(refusal):
    return results(Report.of(refusal.violations).triples) if refusal else Counter()


def play(writer, random, seen):
    """Install a random pack, and hold each of a run of writes to what pySHACL says of the view."""
    if writer.install(DECLARED + "".join(random.sample(AXIOMS, 3)) + Author(random).shapes()):
        return
    shapes, stated = writer.replica.ontology.graph, {ADMIN: {}, ANN: {}}

    def judged(view):
        triples = set(view.match(None, None, None))
        return triples, results(whole_graph_report(shapes, sorted(triples)))

    for speaker in random.choices([ADMIN, ANN], weights=[3, 1], k=10):
        own = list(stated[speaker])
        add = [f for f in facts(random, 3) if speaker is ADMIN or f[1] != RDFS.subClassOf]
        remove = [f for f in random.sample(own, min(len(own), 2)) if f not in add]
        add = add[: random.choice([0, 1, 3]) if remove else 3]
        before = set(writer.view(speaker).match(None, None, None))
        old = judged(writer.view(ANN))[1] if speaker is ANN else Counter()
        with writer.trying(add, remove, speaker) as view:
            after, new = judged(view)

        refusal = writer.write(add, remove, speaker)
        assert faults(refusal) == new - old
        assert set(writer.view(speaker).match(None, None, None)) == (before if refusal else after)
        if not refusal:
            stated[speaker] = dict.fromkeys([*(f for f in own if f not in remove), *add])
        outcome = "refused" if refusal else "accepted"
        seen[outcome, "belief"] += speaker is ANN
        seen[outcome, "gained inference"] += bool(after - before - set(add))
        seen[outcome, "lost inference"] += bool(before - after - set(remove))


def test_random_writes_are_refused_just_when_pyshacl_faults_the_whole_view(tmp_path):
    seen = Counter()
    for seed in range(50):
        (path := tmp_path / str(seed)).mkdir()
        with closing(Writer(path)) as writer:
            try:
                play(writer, Random(seed), seen)
            except ReportableRuntimeError:  # pySHACL gives up on shapes that recurse too deeply.
                continue
    assert len(seen) == 6 and min(seen.values()) >= 5, seen


def test_a_warning_does_not_block_and_a_literal_is_judged_as_written(writer):
    assert not writer.install(TOTALS)
    assert not writer.write(turtle(":o a :Order ; :total 20.0 ."))
    refusal = writer.write(turtle(":p a :Order ; :total 20 ."))
    assert [(v["focus"], v["value"]) for v in refusal.extra["violations"]] == [(":p", "20")]


def test_a_belief_never_blocks_a_shared_write_and_answers_only_for_its_own_faults(writer):
    assert not writer.install(TOTALS)
    assert not writer.write(turtle(":o a :Order ; :total 1.5 ."), speaker=ANN)
    assert not writer.write(turtle(":o a :Order ; :total 2.5 ."))

    # Ann's view now has two totals, which her next beliefs did not cause.
    assert not writer.write(turtle(':o :note "late" .'), speaker=ANN)
    refusal = writer.write(turtle(':o :total "x" .'), speaker=ANN)
    assert [v["constraint"] for v in refusal.extra["violations"]] == [
        "sh:DatatypeConstraintComponent"
    ]


def test_a_refusal_that_rests_on_hidden_data_names_its_rule_and_no_value(writer):
    assert not writer.install(f"{TOTALS} :Cheap sh:targetClass :Order ; {UNDER_100} .")
    assert not writer.write(turtle(":o :total 777.5 ."), graph=default_graph(STAFF))
    claim, shared = turtle(":o a :Order ."), speaker_graph("ann", PUBLIC)

    refusal = writer.write(claim, speaker=ANN, graph=shared, origin=Origin.MANAGED)
    assert [v["shape"] for v in refusal.extra["violations"]] == [":Cheap"]
    assert "777" not in str(refusal.as_json()) and "777" in str(writer.write(claim))
    assert not writer.write(claim, speaker=ANN), "A belief is judged in its speaker's view alone."
