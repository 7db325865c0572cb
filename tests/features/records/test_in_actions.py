"""An action is read as a record is: plain ids, arrays with repeats, and objects keyed by id."""

import jsonschema
import pytest

from tests.features.records.support import counts, post, record


@pytest.fixture
def agent(depot, depot_server):
    counts(post(depot, "Client", [{"number": 8812}]))
    counts(post(depot, "Shelf", [{"aisle": "a", "level": "1"}]))
    codes = "#W123", "depot:x", "a b"
    counts(post(depot, "Parcel", [{"code": code} for code in codes]))
    return depot_server.client("bot")


def send(**fields):
    return {"@type": "Send", "parcel": "#W123", **fields}


def judged(client, /, **fields):
    return client.post("/actions/validate", json=send(**fields)).json()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"parcel": "depot:x"},
        {"parcel": "a b"},
        {"parcel": "urn:doxa:record:https://example.org/depot#Parcel/%23W123"},
        {"Client no.": 8812},
        {"Client no.": "8812"},
        {"Client no.": 8812.0},
        {"shelf": {"aisle": "a", "level": 1}},
        {"payments": [300, 300]},
        {"payments": 300},
        {"tags": ["first", "last"]},
        {"scans": {"2024-05-01": {"place": "Oslo"}, "2024-05-02": {}}},
        {"scans": [{"day": "2024-05-01"}]},
        {"extra": {"a b": [1, 1, None], "@id": 0.5}},
        {"extra": [[1], [1]]},
    ],
)
def test_what_conforms_fits_the_schema_too(agent, fields):
    verdict = judged(agent, **fields)
    assert verdict["conforms"], verdict["summary"]
    [action] = agent.get("/schema", params={"pack": "depot"}).json()["actions"]
    jsonschema.validate(send(**fields), action["schema"])


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"parcel": "#W999"}, "#W999 is not known"),
        ({"parcel": " #W123"}, " #W123 is not known"),
        ({"client": 8813}, "8813 is not known"),
        ({"parcel": {"code": "new", "state": "held"}}, "names a stored record"),
        ({"parcel": {"@type": "Parcel", "code": "new"}}, "new is not known"),
        ({"extra": {"a": "x" * 40}}, '{"a":"xxx'),
        ({"shelf": "a"}, "Give its aisle and level"),
        ({"payments": [400, 400]}, "come to 800"),
        ({"tags": ["a", "a"]}, "more than once"),
        ({"tags": ["last", "first"]}, "first tag"),
        ({"items": [{"count": 1}, {"count": 1}, {"count": 0}]}, "items[2].count is 0"),
        ({"scans": {"the 1st of May": {"place": "Oslo"}}}, "the 1st of May"),
        ({"scans": {"2024-05-01": {"day": "2024-05-02"}}}, "gives another as 'day'"),
        ({"scans": {"2024-05-01": {"place": "x" * 11}}, "@context": {"place": None}}, "drops"),
    ],
)
def test_a_refusal_speaks_in_the_caller_s_terms(agent, fields, said):
    verdict = judged(agent, **fields)
    assert not verdict["conforms"]
    assert said in verdict["summary"]
    assert "urn:doxa:record" not in str(verdict["violations"])


def test_a_hidden_record_reads_as_an_absent_one(agent, depot, depot_server):
    user = depot_server.client("uma")
    absent = judged(user, parcel="secret")["summary"]
    counts(post(depot, "Parcel", [{"code": "secret"}], visibility="private"))
    assert judged(user, parcel="secret")["summary"] == absent
    assert judged(user, tags=["first", "last"])["conforms"]
    assert not judged(user, tags=["last"])["conforms"]


def test_an_import_replaces_what_an_effect_wrote(agent, depot):
    assert agent.post("/actions", json=send()).json()["conforms"]
    assert record(depot, "Parcel", "#W123")["state"] == "sent"
    assert counts(post(depot, "Parcel", [{"code": "#W123", "state": "held"}])) == {"changed": 1}
    assert record(depot, "Parcel", "#W123")["state"] == "held"


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        (":A doxa:key :missing .", "which its shapes do not"),
        (":A doxa:key :id, :next .", "or one list"),
        (":A doxa:key :next .", "leads back to its own class"),
        (":A doxa:key :id . :B rdfs:subClassOf :A ; doxa:key :id .", "keys of both"),
        (":A sh:property [ sh:path :b ; doxa:field :name ] .", "doxa:field takes one name"),
        (":A sh:property [ sh:path :b ; sh:node :A ; doxa:keyedBy :c ] .", "doxa:keyedBy takes"),
    ],
)
def test_a_doubtful_key_is_refused_at_install(depot, said, problem):
    text = f"""@prefix : <urn:x:> . @prefix doxa: <urn:doxa:vocab:> .
        @prefix sh: <http://www.w3.org/ns/shacl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :A a rdfs:Class, sh:NodeShape ;
            sh:property [ sh:path :id ], [ sh:path :next ; sh:class :A ] .
        {said}"""
    refused = depot.put("/ontologies/keys", json={"files": {"keys.ttl": text}})
    assert problem in refused.json()["detail"]
