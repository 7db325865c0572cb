"""The gate sees every value that the action's tool will see."""

import pytest

from tests.features.actions.support import committed, head, refused, validate, values
from tests.features.beliefs.support import register, write_pack
from tests.servers import Server

V = "https://v.example.org/"
PACK = f"""
@prefix v: <{V}> . @prefix w: <https://w.example.org/> .
v:ann a v:Payee . v:bob a v:Payee .
v:Ping a doxa:ActionClass, sh:NodeShape ; sh:property [ sh:path v:amount ] .
v:Act a doxa:ActionClass, sh:NodeShape ;
    sh:property
        [ sh:path v:amount ; sh:datatype xsd:decimal ; sh:maxCount 3 ] ,
        [ sh:path v:fee ; sh:datatype xsd:decimal ; sh:maxCount 1 ; sh:maxInclusive 100 ] ,
        [ sh:path v:tag ; sh:datatype xsd:string ] ,
        [ sh:path v:note ; sh:datatype xsd:string ; sh:maxCount 1 ] ,
        [ sh:path v:title ; sh:datatype rdf:langString ] ,
        [ sh:path v:when ; sh:datatype xsd:dateTime ] ,
        [ sh:path v:payee ; sh:class v:Payee ] ,
        [ sh:path v:mode ; sh:in ( v:Read v:Erase ) ] ,
        [ sh:path v:login ; sh:not [ sh:in ( "root" 0 ) ] ] ,
        [ sh:path v:any ] , [ sh:path v:code ] , [ sh:path w:code ] ,
        [ sh:path v:steps ; sh:node v:Steps ] ,
        [ sh:path v:line ; sh:node v:Line ] ,
        [ sh:path schema:url ; sh:datatype xsd:string ] ,
        [ sh:path schema:startDate ; sh:datatype xsd:date ] ;
    sh:sparql [ sh:message "That is over 500." ; sh:select '''
        SELECT $this {{ $this v:amount ?n }} GROUP BY $this HAVING (SUM(?n) > 500)''' ] .
v:Line sh:property
    [ sh:path v:price ; sh:datatype xsd:decimal ; sh:maxInclusive 100 ] , [ sh:path v:id ] .
v:Steps sh:property [ sh:path rdf:first ] , [ sh:path rdf:rest ; sh:node [ sh:property
    [ sh:path rdf:first ] , [ sh:path rdf:rest ] ] ] .
"""


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    pack = write_pack(folder / "fields", PACK)
    with Server(folder / "store", "--ontology", pack, readers=1) as server:
        register(server, "root", role_enum="admin")
        yield register(server, "bot", by="root", type_enum="Agent")


def act(context=None, **fields):
    return {"@type": "v:Act", **fields} | ({"@context": context} if context else {})


def messages(client, action, constraint):
    """Of the violations of one constraint, for an action that is refused."""
    before = head(client)
    violations = refused(client, action)["violations"]
    assert head(client) == before
    return " ".join(v["message"] for v in violations if v["constraint"] == constraint)


@pytest.mark.parametrize(
    ("field", "action"),
    [
        ("amount", act(amount=[400, 400, 400, 400])),
        ("amount", act(amount=[400, 400.0])),
        ("amount", act(amount=["400", 400])),
        ("amount", act(amount=["0400.00", {"@value": "400", "@type": "xsd:decimal"}])),
        ("amount", act(amount=[[400], [[400]]])),
        ("amount", act(amount={"@set": [400, 400]})),
        ("amount", act(amount=400, **{"v:amount": 400})),
        ("amount", act({"sum": "v:amount", "total": "v:amount"}, sum=400, total=400)),
        ("amount", act(amount=400, **{"@nest": {"amount": 400}})),
        ("fee", act(fee=[5, 5])),
        ("tag", act(tag=["red", "blue", "red"])),
        ("any", act(any=[400, 400.0])),
        ("any", act(any=[True, True])),
        ("when", act(when=["2026-03-01T10:00:00Z", "2026-03-01T11:00:00+01:00"])),
        ("payee", act(payee=["v:ann", {"@id": f"{V}ann"}])),
        ("payee", act(payee="v:ann, v:ann")),
        ("mode", act(mode=["Read", "v:Read"])),
        ("price", act(line={"price": [60, 60]})),
        ("line", act(line=[{"@id": "_:a", "price": 60}, {"@id": "_:a"}])),
    ],
)
def test_a_repeat_is_refused(agent, field, action):
    said = messages(agent, action, "doxa:RepeatedValue")
    assert said.startswith(f"{field} has ")
    assert "Give each value once" in said


def test_different_values_and_like_nodes_are_all_counted(agent):
    action = act(amount=[100, 200], fee=[5], line=[{"price": 60}, {"price": 60}], any=["1", 1])
    stored = committed(agent, action)["action_id"]
    assert values(agent, f"<{stored}> v:line [ v:price ?v ]") == ["60", "60"]
    assert "over 500" in refused(agent, act(amount=[400, 401]))["summary"]


HIDING = [
    *(None, {"@id": None}, "@index", {"@id": "@index"}, "@id"),
    *("v:any", "v:amount", "rdf:type"),
]


@pytest.mark.parametrize("definition", HIDING, ids=str)
@pytest.mark.parametrize(
    "place",
    [
        lambda hide: act(hide("fee"), fee="5000"),
        lambda hide: act(["https://schema.org", hide("fee")], fee="5000"),
        lambda hide: act({"v:Act": {"@context": hide("fee")}}, fee="5000"),
        lambda hide: {"@context": hide("fee"), "@graph": [act(fee="5000")]},
        lambda hide: act(hide("price"), line={"price": "5000", "id": "a"}),
        lambda hide: act(
            {"v:Act": {"@context": hide("price") | {"line": {"@context": []}}}},
            line={"price": "5000", "id": "a"},
        ),
        lambda hide: act(line={"@context": hide("price"), "price": "5000", "id": "a"}),
        lambda hide: act({"line": {"@context": hide("price")}}, line={"price": "5000", "id": "a"}),
    ],
)
def test_no_context_hides_a_field_wherever_it_is_put(agent, place, definition):
    action = place(lambda key: {key: definition})
    if definition == "rdf:type" and "line" not in action:
        assert "one @type" in refused(agent, action)["summary"]
    else:
        key = "price" if "line" in action else "fee"
        assert f"would not see {key} " in messages(agent, action, "doxa:HiddenField")


def defined(key, **entries):
    return {key: {"@id": f"v:{key}"} | {f"@{name}": entry for name, entry in entries.items()}}


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (act({"line": "@nest"}, line={"note": "x"}), "stand for @nest"),
        (act({"line": "@included"}, line={"@id": "v:ann"}), "stand for @included"),
        (act({"price": "@type"}, line={"price": "5000"}), "stand for @type"),
        (act({"price": "@value"}, line={"price": 5000}), "stand for @value"),
        (act("https://schema.org", line={"id": "a", "price": 1}), "stand for @id"),
        (act({"actionStatus": "@index"}, actionStatus="FailedActionStatus"), "drops its value"),
        (act({"force": None}, force=True), "drops its value"),
        (act(fee={"@value": 1, "@index": "5000"}), "drops its value"),
        (act({"@vocab": f"{V}sub"}, fee=1), "stand for v:subfee"),
        (act({"w": V}, **{"w:code": 1}), "stand for v:code"),
        (act({"payee": {"@reverse": "v:payee"}}, payee={"@id": "v:ann"}), "reverses it"),
        (act(defined("any", type="@json"), any=[400, 400]), "one piece of text"),
        (act(defined("any", container="@list"), any=[]), "one list"),
        (act(defined("fee", container="@index"), fee={"5000": 1}), "a map"),
        (act(defined("fee", container="@language"), fee={"en": "1"}), "a map"),
        (act(defined("line", container="@id"), line={"price": {"id": "a"}}), "a map"),
        (act(defined("line", container="@type"), line={"price": {"id": "a"}}), "a map"),
        (act({"@language": "en"}, login="root"), "the language en"),
        (act(defined("login", language="en"), login={"@set": ["root"]}), "the language en"),
        (act(defined("login", context={"@language": "en"}), login="root"), "the language en"),
        (act(defined("login", type="xsd:token"), login="root"), "the type xsd:token"),
        (act(defined("login", type="xsd:string"), login=0), "the type xsd:string"),
        (act(defined("login", context=defined("login", type="v:T")), login="root"), "type v:T"),
        (act(defined("login", type="@vocab") | {"@vocab": V}, login="root"), "'root' an IRI"),
        (act(defined("mode", type="@vocab") | {"Erase": "v:Read"}, mode="Erase"), "for v:Read"),
        (act(defined("mode", type="@vocab") | {"Erase": None}, mode="Erase"), "for nothing"),
        (act(defined("payee", type="xsd:token"), payee="v:ann"), "the type xsd:token"),
        (
            act({"w": {"@id": "https://w.example.org/", "@prefix": False}}, any={"@id": "w:a"}),
            "'w:a' stand for",
        ),
        (act({"w": V}, payee="w:ann"), "'w:ann' stand for v:ann"),
        (act({"w": V}, payee={"@id": "w:ann"}), "'w:ann' stand for v:ann"),
        ({"@context": {"Act": "v:Ping"}, "@type": "Act", "amount": 5000}, "for v:Ping"),
    ],
)
def test_no_context_changes_what_a_field_holds(agent, action, cause):
    assert cause in messages(agent, action, "doxa:HiddenField")


@pytest.mark.parametrize(
    "action",
    [
        {"@context": {"is": "@type", "uri": "@id"}, "is": "Act", "uri": "urn:x:new", "fee": 1},
        {"@context": {"Zahlung": "v:Act", "betrag": "v:fee"}, "@type": "Zahlung", "betrag": 1},
        act({"details": "@nest"}, details={"fee": 1}),
        act({"value": "@value"}, fee={"value": 1}),
        act({"unused": None, "idle": "@index"}, fee=None),
        act({"v": V, "schema": "http://schema.org/"}, payee="v:ann", any={"@id": "schema:Thing"}),
        act({"@language": "en"}, any="Hello", fee="1"),
        act(defined("tag", container="@set"), tag=["red", "blue"]),
        act(defined("tag", container="@index"), tag="red"),
        act(defined("title", container="@language"), title={"en": "Rent", "de": "Miete"}),
        act(defined("steps", container="@list"), steps=["wash", "wash"]),
        act(defined("login", type="xsd:integer"), login="7"),
        act(defined("mode", type="@vocab") | {"look": "v:Read"}, mode="look"),
        act(
            "https://schema.org", id="urn:x:new", url="https://example.org/", startDate="2026-03-01"
        ),
    ],
)
def test_a_context_that_hides_nothing_is_taken(agent, action):
    verdict = validate(agent, action)
    assert (verdict["violations"], verdict["warnings"]) == ([], [])


@pytest.mark.parametrize("text", ['["red", "blue"]', " [1,2]\n", "['red', 'blue']", "[]"])
def test_a_list_in_a_string_is_refused_or_else_warned_of(agent, text):
    assert "Send a JSON array" in messages(agent, act(tag=text), "doxa:ListAsString")
    for key, value in ("tag", [text]), ("note", text):
        verdict = committed(agent, act(**{key: value}))
        assert [key in w and "looks like a list" in w for w in verdict["warnings"]] == [True]
        assert values(agent, f"<{verdict['action_id']}> v:{key} ?v") == [text]


@pytest.mark.parametrize(
    "text",
    ["[draft] call back", "[draft]", "[1] see [2]", "[...]", "[" * 5000],
    ids=lambda t: t[:20],
)
def test_text_in_brackets_stays_text(agent, text):
    verdict = committed(agent, act(note=text, tag=text))
    assert verdict["warnings"] == []
    assert values(agent, f"<{verdict['action_id']}> v:note ?v ; v:tag ?v") == [text]
