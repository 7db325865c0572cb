"""How an action's JSON is read."""

import codecs
import json

import pytest

from tests.features.actions.support import (
    committed,
    head,
    load,
    order,
    refund,
    refund_text,
    refused,
    room,
    send,
    validate,
    values,
)
from tests.features.beliefs.support import code, ok, write_pack
from tests.outside_data import DATA, needs
from tests.servers import doxa

SHOP = "https://shop.example.org/"
NESTED_OR_PLAIN = "[ sh:node <urn:x:Any> ] [ sh:nodeKind sh:Literal ]"
GOOD = refund("shop:order1", 19.99)


@pytest.mark.parametrize(
    "action",
    [
        [GOOD],
        {"@graph": [GOOD]},
        {"type": "Refund", "forOrder": {"id": "shop:order1"}, "amount": [19.99]},
        {"@type": "shop:Refund", "shop:forOrder": f"{SHOP}order1", f"{SHOP}amount": 2e1},
        {"@context": {"@vocab": SHOP}, **GOOD},
        {"@context": {"@vocab": SHOP, "amount": {"@type": "xsd:decimal"}}, **GOOD},
        {"@context": {"@vocab": SHOP, "@language": "en"}, **GOOD, "amount": "19.99"},
        {
            "@context": {"s": SHOP, "sum": "s:amount"},
            "@type": "s:Refund",
            "forOrder": "s:order1",
            "sum": 1,
        },
        {"@context": "http://schema.org/", **GOOD, "@type": "shop:Refund"},
        GOOD | {"@id": "r1"},
        GOOD | {"actionStatus": "PotentialActionStatus"},
        refund({"@id": "shop:order1", "@type": "Customer"}),
        refund({"@id": "shop:order1", "status": "shop:Delivered", "total": 100}),
        codecs.BOM_UTF8 + json.dumps(GOOD).encode(),
        json.dumps(GOOD).encode("utf-16"),
    ],
)
def test_one_refund_in_many_spellings(agent, action):
    verdict = validate(agent, action)
    assert verdict["conforms"], verdict["summary"]


@pytest.mark.parametrize(
    ("action", "advice"),
    [
        (GOOD | {"@type": "Refnud"}, "Did you mean shop:Refund?"),
        (GOOD | {"@type": "refund"}, "Did you mean shop:Refund?"),
        ({"forOrder": "shop:order1", "amount": 1}, "no @type. Did you mean shop:Refund?"),
        ({}, "no @type"),
        ({"@id": "r1"}, "no @type"),
        (GOOD | {"@type": "shop:Order"}, "add `shop:Order a doxa:ActionClass .`"),
        (GOOD | {"@type": ["Refund", "shop:DeliveredOrder"]}, "has one @type"),
        ({"@graph": [GOOD, GOOD]}, "Send one at a time"),
        ({"@type": "Refund", "forOrder": "shop:order1"}, "amount is missing"),
        (GOOD | {"amount": None}, "amount is missing"),
        ({"@type": "Refund", "forOrder": "shop:order1", "ammount": 1}, "Did you mean shop:amount?"),
        (GOOD | {"doxa:day": "2000-01-01"}, "Doxa stamps each action itself"),
        (GOOD | {"@id": "r1", "amount": -5}, "amount is -5"),
        (GOOD | {"@id": "shop:order1"}, "is taken"),
        (GOOD | {"@id": "e:newcomer"}, "is taken"),
        (GOOD | {"actionStatus": "Done"}, "actionStatus is one of"),
        (refund("order1"), "is not a node's id"),
        (refund("shop:order1", "1,50"), "amount is '1,50'"),
        (refund("shop:order1", "NaN"), "amount is 'NaN'"),
        (refund("shop:order1", {"@value": "NaN", "@type": "xsd:decimal"}), "amount is NaN"),
        (refund({"@id": "shop:order8812", "status": "shop:Delivered"}), "store has shop:Shipped"),
        (refund({"@id": "shop:order8812", "@type": "shop:DeliveredOrder"}), "status Shipped"),
        (refund({"@id": "shop:order1", "total": 9000}), "store has 100.00"),
        (refund({"@type": "Order", "status": "shop:Delivered"}), "describes one of its own"),
        (refund({"@id": "shop:new", "@type": "Order", "status": "shop:Delivered"}), "has nothing"),
        (GOOD | {"@included": {"@id": "shop:ada", "owl:sameAs": "shop:ben"}}, "cannot state facts"),
        (GOOD | {"@reverse": {"shop:total": {"@id": "shop:order1"}}}, "cannot state facts"),
        ({"action": GOOD}, "Send the action alone"),
        (GOOD | {"@type": ""}, '"" is not an action class'),
        (GOOD | {"@included": {"amount": 3}}, "no part of the action"),
    ],
)
def test_a_faulty_action_is_refused_with_advice(agent, action, advice):
    before = head(agent)
    assert advice in refused(agent, action)["summary"]
    assert head(agent) == before


@pytest.mark.parametrize(
    "body",
    [
        *("", "{", "[]", "7", '"Refund"', b"\xff\xfe\xfd", "[" * 5000),
        json.dumps([GOOD, GOOD]),
        json.dumps({"@context": "https://contexts.example.org/shop", **GOOD}),
        json.dumps({"@id": "urn:x:graph", "@graph": [GOOD]}),
        json.dumps(GOOD | {"@tpye": "Refund"}),
        '{"@type": "Refund", "forOrder": "shop:order1", "amount": 900, "amount": 1}',
        *(refund_text("shop:order1", amount) for amount in ("NaN", "1e999999", '"\\ud800"')),
        refund_text("shop:order1", "9" * 5000),
    ],
    ids=lambda body: repr(body[-30:]),
)
def test_what_cannot_be_read_is_a_clear_error(agent, body):
    response = send(agent, body)
    assert response.status_code == 400, response.text
    assert response.json().keys() >= {"code", "detail"}
    assert "urn:doxa:plain" not in response.text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (" \n", "it is empty"),
        (f"```json\n{json.dumps(GOOD)}\n```", "Markdown fence"),
        (f"// a refund\n{json.dumps(GOOD)}", "no comments"),
        (json.dumps(GOOD).replace("}", ",\n}"), "comma"),
        (json.dumps(GOOD | {"my note": "x"}), "'my note'"),
    ],
)
def test_a_slip_in_the_json_is_named(agent, body, cause):
    detail = send(agent, body).json()["detail"]
    assert cause in detail
    assert "--lenient" not in detail


def test_the_limit_on_size_names_its_setting(agent):
    response = send(agent, refund("x" * 2**20))
    assert code(response) == (413, "too-large")
    assert "DOXA_MAX_ACTION_BYTES" in response.text


def test_an_id_is_used_once_and_is_no_node_that_the_store_refers_to(admin, agent):
    action = refund(order(admin), 0.01) | {"@id": "mine"}
    assert committed(agent, action)["action_id"] == "urn:doxa:action:mine"
    assert "is taken" in refused(agent, action)["summary"]
    load(admin, "shop:ada desk:trusts shop:mentioned .")
    assert "is taken" in refused(agent, action | {"@id": "shop:mentioned"})["summary"]


def test_nested_nodes_are_read_by_their_shape_and_stored(agent):
    dishes = [{"label": "Soup", "price": "4.50", "course": "Starter"}, {"label": 'Pie "} #'}]
    stored = committed(agent, {"@type": "Cater", "dish": dishes})["action_id"]
    assert values(agent, f"<{stored}> desk:dish/desk:label ?v") == ['Pie "} #', "Soup"]
    assert values(agent, f"<{stored}> desk:dish [ desk:course desk:Starter ; desk:price ?v ]") == [
        "4.5"
    ]
    summary = refused(agent, {"@type": "Cater", "dish": {"lable": "Soup", "price": 0}})["summary"]
    assert all(part in summary for part in ("mean desk:label?", "label is missing", "price is 0"))


def test_a_tools_record_is_recognised_and_its_slips_are_mended(admin, agent):
    rooms = room(admin), room(admin)
    record = {
        "@context": ["https://schema.org", {"Dish": {"@id": "desk:Dish", "@subClassOf": "Thing"}}],
        "@type": "Action",
        "actionStatus": "CompletedActionStatus",
        "room": ", ".join(rooms),
        "dish": {"label": "shop:a, shop:b"},
    }
    verdict = committed(agent, record)
    assert [("@subClassOf" in w, "2 names" in w) for w in verdict["warnings"]] == [
        (True, False),
        (False, True),
    ]
    stored = f"<{verdict['action_id']}> a desk:Cater ;"
    assert len(values(agent, f"{stored} desk:room ?v")) == 2
    assert values(agent, f"{stored} desk:dish/desk:label ?v") == ["shop:a, shop:b"]

    before = head(agent)
    failed = ok(send(agent, record | {"actionStatus": "FailedActionStatus"}))
    assert (failed["conforms"], failed["committed"], head(agent)) == (True, False, before)
    assert "not an action class" in refused(agent, record | {"dish": None})["summary"]


@needs("schemaorg")
def test_every_schema_org_example_gets_a_verdict_or_a_clear_refusal(agent):
    examples = sorted((DATA / "schemaorg" / "actions").glob("*.jsonld"))
    answers = {e.name: send(agent, e.read_bytes(), "/actions/validate") for e in examples}
    assert len(answers) == 140
    for name, response in answers.items():
        assert response.status_code in (200, 400, 422), name
        assert response.json()["detail" if response.status_code == 400 else "summary"], name
    assert answers["eg-0032-ListenAction.jsonld"].json()["conforms"]


def keys_in(value):
    if isinstance(value, dict):
        yield from (key for key in value if key.isalnum())
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from keys_in(part)


@needs("schemaorg")
def test_the_schema_org_examples_commit_under_a_pack_that_names_their_terms(kb, tmp_path):
    files = sorted((DATA / "schemaorg" / "actions").glob("*.jsonld"))
    examples = {file.stem: json.loads(file.read_bytes()) for file in files}
    shapes = [
        f"schema:{kind} a doxa:ActionClass . <urn:x:Any> sh:targetClass schema:{kind} ."
        for kind in {name.rpartition("-")[2] for name in examples}
    ]
    shapes += [
        f"<urn:x:Any> sh:property [ sh:path schema:{key} ; sh:or ( {NESTED_OR_PLAIN} ) ] ."
        for key in set(keys_in(list(examples.values())))
    ]
    kb.install(write_pack(tmp_path / "published", "\n".join(sorted(shapes))))
    refusals = {
        name: verdict["summary"]
        for name, example in examples.items()
        if not (verdict := kb.propose(example))["committed"]
    }
    # These describe a film, say, with an action that it offers.
    things = {name for name, example in examples.items() if "potentialAction" in example}
    assert refusals.keys() == things, refusals
    assert len(things) == 6
    assert all("is not an action class" in summary for summary in refusals.values())


def test_the_command_gives_one_order_of_violations_in_five_processes(tmp_path):
    data, file = tmp_path / "store", tmp_path / "action.jsonld"
    assert doxa("ontology", "install", "refunds", "--data", data).returncode == 0
    file.write_text(json.dumps(refund("shop:nothing", [400, -1], note="x")))
    runs = [doxa("validate", file, "--data", data) for _ in range(5)]
    assert {run.returncode for run in runs} == {1}
    [violations, *others] = [json.loads(run.stdout)["violations"] for run in runs]
    assert len({violation["shape"] for violation in violations}) == 4
    assert others == [violations] * 4


def test_the_command_asks_a_running_server(server):
    def run(text):
        return doxa("validate", "-", "--url", server.url, input=text)

    good, bad, broken = run(json.dumps(GOOD)), run(json.dumps(refund("shop:order4"))), run("{")
    assert (good.returncode, json.loads(good.stdout)["conforms"]) == (0, True)
    assert (bad.returncode, json.loads(bad.stdout)["conforms"]) == (1, False)
    assert "order4 has status Placed" in bad.stderr
    assert (broken.returncode, broken.stdout) == (1, "")
    assert "line 1" in broken.stderr
