"""Uploads and exports over HTTP."""

import bz2
import gzip
import lzma

import pyoxigraph as ox
import pytest

from doxa.rdf.formats import Format
from tests.features.graphs.support import PREFIX, refusal, temporary_files, update, upload, values
from tests.features.graphs.w3c import quads_in

TRIPLES = r"""
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a :price 19.90, 19.9 ; :count "3"^^xsd:nonNegativeInteger, 007 ; :mass 1.0E3 ; :odd "x"^^xsd:date ;
   :at "2026-01-01T00:00:00.500+00:00"^^xsd:dateTime ; :flag "1"^^xsd:boolean ;
   :says "  ", "", "a\r\nb\t\"<&>\\ 🦉", "Grüße"@de ; :list (1 [ :in _:shared ]) ; :own "1"^^:type .
_:shared :knows _:shared .
"""
ONE = b"<urn:x:a> <urn:x:n> <urn:x:b> .\n"


def exact(content, format):
    """Triples with their literals as written, whatever their blank nodes are called."""
    quads = ox.parse(content, ox.RdfFormat.from_media_type(format.media_type))
    dataset = ox.Dataset(ox.Quad(*quad.triple) for quad in quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def export(client, format=Format.NQUADS, **parameters):
    response = client.get("/store", params=parameters, headers={"Accept": format.media_type})
    return response.raise_for_status().content


@pytest.mark.parametrize("format", Format)
def test_an_export_gives_back_what_was_loaded_and_loads_again(ann, format):
    expected = exact(PREFIX + TRIPLES, Format.TURTLE)
    assert upload(ann, "PUT", TRIPLES, graph="urn:x:g").status_code == 201
    exported = export(ann, format, graph="urn:x:g")
    assert exact(exported, format) == expected
    assert upload(ann, "PUT", exported, format.media_type, graph="urn:x:g").status_code == 200
    assert exact(export(ann, graph="urn:x:g"), Format.NQUADS) == expected


@pytest.mark.parametrize("format", [f for f in Format if f.holds_graphs])
def test_a_whole_export_keeps_graphs_audiences_and_shared_blank_nodes(server, ann, format):
    upload(ann, "POST", ":g { :a :n 1, _:b } :h { _:b :n 2 }", "application/trig")
    upload(ann, "PUT", ":a :n 3 .", graph="urn:x:kin", visibility="family")
    upload(ann, "PUT", ":a :n 4 .", graph="urn:x:mine", visibility="private")
    upload(ann, "POST", ":a :n 5 .", default="", visibility="family")
    update(server.client("uma"), "INSERT DATA { :a :n 6 }")
    exported = export(ann, format)
    for speaker in ("ann", "uma"):
        server.client(speaker).delete("/store")
    assert values(ann, "GRAPH ?g { :a :n ?x }") == []

    upload(ann, "POST", exported, format.media_type).raise_for_status()
    numbers = ":a :n ?x FILTER isLiteral(?x)"
    seen = {s: "".join(values(server.client(s), numbers)) for s in (None, "vic", "uma", "ann")}
    assert seen == {None: "1", "vic": "135", "uma": "1356", "ann": "1345"}
    assert values(ann, "GRAPH :g { :a :n ?b } GRAPH :h { ?b :n ?x }") == ["2"]


def test_inferences_are_exported_on_request_as_legal_rdf(ann):
    update(ann, "INSERT DATA { :n rdfs:domain :Thing ; rdfs:range xsd:integer . :a :n 5 }")
    plain, inferred = (
        set(quads_in(export(ann, default="", inferred=flag), "application/n-quads"))
        for flag in (False, True)
    )
    assert [o for s, _, o, _ in inferred - plain if s == "<urn:x:a>"] == ["<urn:x:Thing>"]
    assert not any("sameAs" in p for _, p, _, _ in inferred)


def test_put_replaces_post_adds_and_delete_drops(ann):
    for method, n in (("PUT", 1), ("PUT", 2), ("POST", 3)):
        upload(ann, method, f":a :n {n} .", graph="urn:x:g").raise_for_status()
    assert values(ann, ":a :n ?x") == ["2", "3"]
    assert ann.delete("/store?graph=urn:x:g").json()["removed"] == 2
    assert [ann.request(m, "/store?graph=urn:x:g").status_code for m in ("HEAD", "DELETE")] == [
        404,
        404,
    ]


def test_a_refused_replacement_loses_nothing(server, ann):
    upload(ann, "PUT", ":a :n 1 .", graph="urn:x:g")
    refused = [
        upload(ann, "PUT", ":a :n 2 . :a :n .", graph="urn:x:g"),
        upload(ann, "PUT", ":a :n 2 .", "image/png", graph="urn:x:g"),
        upload(ann, "PUT", ":h { :a :n 2 }", "application/trig", graph="urn:x:g"),
        upload(
            ann, "PUT", gzip.compress(ONE)[:-9], headers={"Content-Encoding": "gzip"}, default=""
        ),
        upload(ann, "PUT", ":a :n 2 ."),
        ann.delete("/store?grahp=urn:x:g"),
        ann.delete("/store?graph="),
    ]
    assert [refusal(response) for response in refused] == [
        (400, "syntax-error"),
        (415, "unsupported-format"),
        (400, "other-graph"),
        (400, "bad-compression"),
        (400, "no-graph"),
        (422, "invalid-request"),
        (400, "bad-iri"),
    ]
    assert values(ann, ":a :n ?x") == ["1"]
    assert temporary_files(server) == []


@pytest.mark.parametrize(("encoding", "codec"), [("gzip", gzip), ("bzip2", bz2), ("xz", lzma)])
def test_a_body_may_be_compressed(ann, encoding, codec):
    upload(ann, "POST", codec.compress(ONE), headers={"Content-Encoding": encoding}, default="")
    assert values(ann, ":a :n ?x") == ["urn:x:b"]


def test_several_files_load_as_one_commit_or_not_at_all(ann):
    good = [("file", ("one.NT.GZ", gzip.compress(ONE))), ("file", ("b.ttl", PREFIX + ":a :n :c ."))]
    response = ann.post("/loads", files=[*good, ("file", ("bad.nt", b"\n<urn:x:a> ."))])
    assert "bad.nt, line 2" in response.json()["detail"]
    assert values(ann, ":a :n ?x") == []
    assert ann.post("/loads", files=good).json()["read"] == 2
    assert values(ann, ":a :n ?x") == ["urn:x:b", "urn:x:c"]


def test_a_load_reports_a_clash_and_goes_on_unless_strict(ann):
    text = ":Cat <http://www.w3.org/2002/07/owl#disjointWith> :Dog . :tom a :Cat, :Dog ."
    assert upload(ann, "PUT", text, graph="urn:x:g", strict="true").status_code == 409
    assert upload(ann, "PUT", text, graph="urn:x:g").json()["clash_count"] == 1
    assert ann.get("/inconsistencies").json()["count"] == 1


def test_an_idempotency_key_goes_by_an_upload_s_method_graph_and_content(ann):
    def send(method, graph, content=""):
        headers = {"Idempotency-Key": "upload", "Content-Type": "text/turtle"}
        return ann.request(method, f"/store?graph=urn:x:{graph}", content=content, headers=headers)

    first, again = (send("POST", "once", "[] a <urn:x:C>.") for _ in range(2))
    assert (again.json(), again.headers["doxa-commit"]) == (
        first.json(),
        first.headers["doxa-commit"],
    )
    others = [
        send("POST", "once", "[] a <urn:x:D>."),
        send("POST", "other", "[] a <urn:x:C>."),
        send("PUT", "once", "[] a <urn:x:C>."),
        send("DELETE", "once"),
    ]
    assert {other.json()["code"] for other in others} == {"idempotency-key-reused"}
