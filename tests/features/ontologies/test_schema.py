import json

import pytest
from jsonschema import Draft202012Validator

from doxa.features.ontologies.prompt import as_markdown
from doxa.packs.ontology import Ontology
from doxa.packs.pack import read_pack, shipped_packs
from doxa.store.views.schema import describe_packs
from tests.servers import doxa

PROMPT = """\
# library
Books and their loans.
`lib:` is <urn:lib:>.

## Classes and predicates
- lib:Book {title: string}: One copy.
- Other predicates: lib:onLoan
- Controllable (written only by an action's effect): lib:onLoan

## Actions
- lib:Lend {book: lib:Book, days: integer, fee?: decimal, desk?: lib:Front|lib:Back, \
tag[]?: string, reason[]?, address?: {town: string}} (agents may commit): Lend a book.
  - Lend for 1 to 28 days, not [value].
  - lib:fee must be greater than 0.
  - lib:tag takes at most 2 values.
  - lib:tag must match the pattern ^[a-z]+$.
  - The book is not on loan.

Fields take one value; `?` marks an optional one and `[]` a list.
"""
LOAN = {"@type": "Lend", "book": "lib:emma", "days": 7}


def test_the_schema_lists_classes_predicates_kinds_rules_and_actions(server):
    schema = server.client().get("/schema").json()
    named = {entry["name"]: entry for entry in schema["classes"] + schema["predicates"]}
    assert named["mem:Task"]["superclasses"] == ["mem:Entity"]
    assert named["lib:onLoan"]["kind"] == "Controllable" and "Controllable" in schema["kinds"]
    assert [(f["name"], f["min"], f["max"]) for f in named["lib:Book"]["fields"]] == [
        ("title", 1, 1)
    ]
    [lend] = schema["actions"]
    assert (lend["iri"], lend["proposer"], lend["scope"]) == ("urn:lib:Lend", "Agent", "Shared")
    assert lend["arguments"]["required"] == ["book", "days"]
    [library] = [pack for pack in schema["packs"] if pack["name"] == "library"]
    assert [
        (rule["shape"], rule["description"], rule["messages"]) for rule in library["rules"]
    ] == [
        ("lib:BookShape", "", []),
        ("lib:LendShape", "", ["Lend for 1 to 28 days, not [value]."]),
        ("lib:OnShelf", "The book is not on loan.", []),
    ]


def test_the_route_and_the_command_give_the_same_prompt(server, library):
    client, markdown = server.client(), {"Accept": "text/markdown"}
    response = client.get("/schema?pack=library", headers=markdown)
    assert response.headers["content-type"].startswith("text/markdown")
    assert response.text == PROMPT == doxa("ontology", "describe", library).stdout
    everything = doxa("ontology", "describe", "--url", server.url).stdout
    assert everything == client.get("/schema", headers=markdown).text and "# memory" in everything
    assert client.get("/schema?pack=libary").status_code == 404


@pytest.mark.parametrize(
    ("change", "accepted"),
    [
        ({}, True),
        ({"@type": "lib:Lend", "book": "urn:lib:emma", "@id": "urn:loan:1"}, True),
        ({"days": "28", "fee": 0.5}, True),
        ({"fee": "19.90", "desk": "lib:Back", "reason": 3}, True),
        ({"tag": "new", "address": {"town": "Bath"}}, True),
        ({"tag": ["new", "rare"], "desk": "urn:lib:Front"}, True),
        ({"@type": "Lnd"}, False),
        ({"days": None}, False),
        ({"days": 29}, False),
        ({"days": 1.5}, False),
        ({"days": "soon"}, False),
        ({"fee": 0}, False),
        ({"desk": "lib:Side"}, False),
        ({"tag": ["a", "b", "c"]}, False),
        ({"tag": "New"}, False),
        ({"address": {"city": "Bath"}}, False),
        ({"colour": "red"}, False),
    ],
)
def test_an_action_s_json_schema_agrees_with_the_gate_on_form(server, change, accepted):
    client, action = server.client(), LOAN | change
    [lend] = client.get("/schema").json()["actions"]
    assert Draft202012Validator(lend["schema"]).is_valid(action) == accepted
    assert client.post("/actions/validate", json=action).status_code == (200 if accepted else 422)


@pytest.mark.parametrize("name", shipped_packs())
def test_a_shipped_pack_has_a_short_prompt_and_schemas_that_fit_its_plain_examples(name):
    pack = read_pack(name)
    schema = describe_packs(Ontology([read_pack("memory"), pack]), name)
    assert len(as_markdown(schema).split()) < max(600, 125 * len(schema["actions"]))
    validators = [Draft202012Validator(action["schema"]) for action in schema["actions"]]
    for validator in validators:
        validator.check_schema(validator.schema)
    for path, text in pack.files.items():
        if path.startswith("examples/conforming/") and "@context" not in text:
            assert any(validator.is_valid(json.loads(text)) for validator in validators), path
