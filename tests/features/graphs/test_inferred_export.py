"""An export holds the inferences that rest on what it exports, and no others."""

from pathlib import Path

from tests.features.ontologies.support import HEADER, saved

DATA = """PREFIX : <urn:x:> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:schema { :Cat rdfs:subClassOf :Pet . :Pet rdfs:subClassOf :Animal }
:cats { :tom a :Cat . :tom :age 007 }
:more { :kit a :Cat . :tom :chases :jerry }
:alone { :rex a :Dog . :Dog rdfs:subClassOf :Barker }
:again { :rex a :Barker }
"""


def inferred(run, *options):
    """Each as the last words of its three terms."""
    plain, full = (
        set(run("export", "--format", "ntriples", *options, *flag).stdout.splitlines())
        for flag in ([], ["--inferred"])
    )
    ends = (
        [t.strip("<>").replace("#", ":").split(":")[-1] for t in x.split()] for x in full - plain
    )
    return {" ".join(terms[:3]) for terms in ends}


def test_an_empty_store_exports_nothing(local):
    local("ontology", "install", "refunds")
    assert local("export", "--inferred").stdout == ""


def test_a_graph_brings_only_what_rests_on_it(run):
    Path("pets.trig").write_text(DATA)
    run("load", "pets.trig")
    assert inferred(run, "--graph", "urn:x:cats") == {"tom type Pet", "tom type Animal"}
    assert inferred(run, "--graph", "urn:x:more") == {"kit type Pet", "kit type Animal"}
    assert inferred(run, "--graph", "urn:x:alone") == {"rex type Barker"}
    assert inferred(run, "--graph", "urn:x:again") == set()
    assert inferred(run) >= {"tom type Pet", "kit type Pet", "Cat subClassOf Animal"}


def test_so_it_is_with_what_rests_on_absence(local, tmp_path):
    rule = "CONSTRUCT { ?b a lib:Free } WHERE { ?b a lib:Book FILTER NOT EXISTS { ?b lib:to ?p } }"
    names = "lib:Book a owl:Class . lib:Free a owl:Class . lib:to a owl:ObjectProperty ."
    local("ontology", "install", saved(tmp_path, {"a.ttl": HEADER + names, "rules/free.rq": rule}))
    books = "lib:g { lib:a a lib:Book } lib:h { lib:b a lib:Book }"
    (tmp_path / "books.trig").write_text(HEADER + books)
    local("load", tmp_path / "books.trig")
    assert inferred(local, "--graph", "urn:lib:g") == {"a type Free"}
