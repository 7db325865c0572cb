"""The shipped helpers, and the types and helpers that a pack adds."""

from itertools import pairwise

import pytest

from doxa import DoxaError
from doxa.packs.canned import queries_of
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from tests.features.entities.support import (
    create,
    faults,
    ids,
    link,
    ok,
    patch,
    post,
    register,
    task,
)
from tests.servers import Server

GARDEN = {
    "garden.ttl": """
        PREFIX : <urn:garden:> PREFIX mem: <urn:doxa:memory:> PREFIX doxa: <urn:doxa:vocab:>
        PREFIX owl: <http://www.w3.org/2002/07/owl#> PREFIX sh: <http://www.w3.org/ns/shacl#>
        PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
        PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
        :Plant rdfs:subClassOf mem:Entity .
        :Tree rdfs:subClassOf :Plant .
        :PlantShape sh:targetClass :Plant ; sh:property
            [ sh:path :species ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] ,
            [ sh:path :height ; sh:datatype xsd:decimal ; sh:maxCount 1 ] .
        :shades a owl:ObjectProperty, doxa:RelationType .
        :ShadesTarget sh:targetObjectsOf :shades ; sh:class :Plant .
        :Plant owl:disjointWith :Stone .""",
    "queries/tall.rq": """\ufeff# Plants above a height.\r
        # @param least decimal = 1.5  The lowest height.\r
        # @param species string?\r
        SELECT ?plant ?height { ?plant :height ?height ; :species $species\r
                                FILTER (?height >= $least) } ORDER BY ?height""",
    "queries/mine.rq": """
        ASK { ?plant a :Plant ; mem:owner $speaker ; doxa:created ?time
              FILTER (?time <= $now && YEAR($today) = YEAR($now)) }""",
    "queries/workload.rq": "CONSTRUCT WHERE { ?plant :shades ?other }",
}


def write_pack(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garden")
    with Server(folder / "store", "--ontology", write_pack(folder / "garden", GARDEN)) as server:
        register(server)
        ann = server.client("ann")
        create(ann, "Tree", "oak", species='"} ; DROP ALL #', height=20)
        create(ann, "Plant", "fern", species="Fern", height=0.5)
        create(ann, "Plant", "rose", species="Rose", height=2, visibility="private")
        ok(link(ann, "oak", "shades", "fern"))
        yield server


def blocked(client):
    found = ok(client.get("/helpers/blocked-tasks"))
    return {row["task"]["id"]: {each["id"] for each in row["blockers"]} for row in found}


def test_the_oldest_of_many_tasks_is_listed_while_it_is_held_up(ann):
    oldest = task(ann)
    item = {"type": "Task", "properties": {"title": "t", "status_enum": "open"}}
    a, b, c, *_ = ids(ann.post("/entities/bulk", json=[item] * 149))
    ok(link(ann, a, "blocks", oldest))
    ok(link(ann, oldest, "depends_on", b))
    ok(link(ann, oldest, "depends_on", create(ann, "Project", name="Not a task")))
    ok(patch(ann, oldest, blockers=[a, c]))
    assert blocked(ann)[oldest] == {a, b, c}
    ok(patch(ann, a, status_enum="done"))
    ok(patch(ann, b, status_enum="cancelled"))
    assert blocked(ann)[oldest] == {c}
    ok(patch(ann, oldest, status_enum="done"))
    assert oldest not in blocked(ann)


def test_workload_counts_each_task_once_in_any_spelling(ann):
    person, before = create(ann, "Person", name="n"), ok(ann.get("/helpers/workload"))
    ok(link(ann, task(ann, assignee=person), "assigned_to", person))
    ok(link(ann, task(ann, status_enum="in_progress"), "assigned_to", person))
    task(ann, assignee=person, status_enum="blocked")
    task(ann)
    expected = before | {person: 2, "unassigned": before.get("unassigned", 0) + 1}
    assert ok(ann.get("/helpers/workload")) == expected


def test_a_project_summary_counts_each_task_once_in_any_spelling(ann, bob):
    project = create(ann, "Project", name="n")
    address = f"/helpers/project-summary/{project}"
    assert ok(ann.get(address)) == {}
    ok(link(ann, project, "has_task", task(ann, project=project)))
    ok(link(ann, project, "has_task", task(ann)))
    ok(link(ann, task(ann, status_enum="done", visibility="private"), "part_of", project))
    event = create(ann, "Event", title="t", start="2026-01-01", status_enum="cancelled")
    ok(link(ann, event, "part_of", project))
    assert (ok(ann.get(address)), ok(bob.get(address))) == ({"open": 2, "done": 1}, {"open": 2})
    assert ann.get("/helpers/project-summary/ghost").status_code == 404


def test_a_path_is_a_shortest_one_within_its_depth(ann):
    chain = [task(ann) for _ in range(7)]
    for first, then in pairwise(chain):
        ok(link(ann, then, "depends_on", first))

    def path(start, goal, **depth):
        return ann.get("/helpers/path", params={"from_id": start, "to_id": goal, **depth})

    assert ok(path(chain[0], chain[6])) == ok(path(chain[0], chain[0])) == []
    assert [step["entity_id"] for step in ok(path(chain[6], chain[0], depth=6))] == chain[5::-1]
    project = create(ann, "Project", name="n")
    ok(patch(ann, chain[0], project=project))
    ok(link(ann, project, "has_task", chain[5]))
    assert [tuple(step.values()) for step in ok(path(chain[0], chain[6]))] == [
        ("has_task", "incoming", project, "Project"),
        ("has_task", "outgoing", chain[5], "Task"),
        ("blocks", "outgoing", chain[6], "Task"),
    ]
    assert "from 1 to 10" in faults(path(chain[0], chain[1], depth=11))
    assert path(chain[0], "ghost").status_code == 404


def test_a_type_from_a_pack_gets_the_same_routes(garden):
    ann = garden.client("ann")
    assert ids(ann.get("/entities?type=Plant")) == ["rose", "fern", "oak"]
    assert ids(ann.post("/entities/query", json={"height": 0.5})) == ["fern"]
    assert "species is required" in faults(post(ann, "Plant", height=1))
    assert "Plant" in faults(link(ann, "oak", "shades", "ann"))
    assert ok(ann.get("/helpers/path?from_id=fern&to_id=oak"))[0]["relation"] == "shades"


def test_a_list_of_a_type_holds_its_subtypes(garden):
    ann, nobody = garden.client("ann"), garden.client()
    assert ids(ann.get("/entities?type=Tree")) == ["oak"]
    assert ids(nobody.get("/entities?type=Plant&offset=1&limit=1")) == ["oak"]
    assert ids(ann.post("/entities/query?type=Plant", json={"height": 20})) == ["oak"]


def test_a_query_in_a_pack_is_a_helper_with_typed_parameters(garden):
    ann, bob = garden.client("ann"), garden.client("bob")
    helpers = {helper["name"]: helper for helper in ok(bob.get("/helpers"))}
    assert helpers.keys() > {"blocked-tasks", "workload", "project-summary", "path", "tall"}
    assert helpers["tall"]["description"] == "Plants above a height."
    assert [p["default"] for p in helpers["tall"]["parameters"]] == ["1.5", None]

    def tall(client, **parameters):
        return [row["plant"] for row in ok(client.get("/helpers/tall", params=parameters))]

    assert ok(bob.get("/helpers/tall")) == [{"plant": "oak", "height": 20}]
    assert tall(ann, least=0) == ["fern", "rose", "oak"]
    assert tall(ann, species='"} ; DROP ALL #') == ["oak"]
    assert "least takes one decimal" in faults(ann.get("/helpers/tall?least=1)||true"))
    assert "no parameter 'lest'" in faults(ann.get("/helpers/tall?lest=1"))
    assert "Did you mean tall?" in ann.get("/helpers/tal").json()["detail"]
    assert "needs id" in faults(ann.get("/helpers/project-summary"))
    mine = [ok(garden.client(name).get("/helpers/mine")) for name in ("ann", "bob", None)]
    assert mine == [True, False, False]
    assert ok(ann.get("/helpers/garden:workload")) == [
        {"subject": "oak", "predicate": "urn:garden:shades", "object": "fern"}
    ]


def test_validation_reports_a_clash_that_a_load_brought(garden):
    bot, stone = garden.client("bot"), "<urn:doxa:entity:fern> a <urn:garden:Stone> ."
    bot.post("/store?default", content=stone, headers={"Content-Type": "text/turtle"})
    report = ok(bot.post("/admin/validate"))
    assert not report["valid"]
    assert "e:fern" in report["errors"][0]


def test_a_bad_heading_is_refused_with_its_place():
    for text, fault in [
        ("# @param n number\nASK {}", "line 1: A type is one of"),
        ("#\n# @param n integer = x\nASK {}", "line 2: n takes one integer"),
        ("# @param now dateTime\nASK {}", "Doxa sets now itself"),
        ("# @result path\nASK {}", "a path takes from_id"),
    ]:
        with pytest.raises(DoxaError, match=f"queries/q.rq.*{fault}"):
            queries_of(Pack("bad", {"queries/q.rq": text}), Ontology([]))
