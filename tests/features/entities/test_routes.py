"""Create, read, list, patch and delete."""

import json
from uuid import uuid4

import pytest

from tests.features.entities.support import (
    ask,
    commit_of,
    create,
    faults,
    ids,
    link,
    ok,
    patch,
    post,
    properties_of,
    related,
    task,
    transaction,
)

NOTE = {"type": "Note", "properties": {"content": "c"}}


def test_a_given_id_is_kept_and_taken_once(ann, bob):
    assert create(ann, "Note", "my-note.1", content="c", visibility="private") == "my-note.1"
    assert post(bob, "Topic", "my-note.1", name="n").status_code == 409
    assert bob.post("/entities/bulk", json=[NOTE | {"id": "twin"}] * 2).status_code == 409
    assert "will not do" in faults(post(bob, "Topic", "a> <b", name="n"))


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ({"type": "Tsak", "properties": {}}, "Did you mean Task?"),
        ({"properties": {}}, "type: Field required"),
        ({"type": "Note", "properties": []}, "properties"),
        (NOTE | {"visibility": "private"}, "visibility"),
    ],
)
def test_a_malformed_request_names_its_fault(ann, body, fault):
    assert fault in faults(ann.post("/entities", json=body))


@pytest.mark.parametrize("media_type", ["application/x-www-form-urlencoded", "application/json"])
def test_a_body_is_json_however_curl_labels_it_and_an_editor_saves_it(ann, media_type):
    text = "\ufeff" + json.dumps(NOTE, indent=1).replace("\n", "\r\n")
    headers = {"Content-Type": media_type}
    assert ok(ann.post("/entities", content=text, headers=headers))["properties"]["content"] == "c"
    broken = ann.post("/entities", content='{"type":\n}', headers=headers)
    assert (broken.status_code, broken.json()["line"]) == (400, 2)


def test_a_bulk_is_one_commit_whose_items_may_refer_to_each_other(ann):
    before = commit_of(ann)
    note = {"type": "Note", "properties": {"content": "c", "topic": "later"}}
    topic = {"type": "Topic", "id": "later", "properties": {"name": "n"}}
    made = ok(ann.post("/entities/bulk", json=[note, topic]))
    assert [entity["properties"].get("topic") for entity in made] == ["later", None]
    assert commit_of(ann) == before + 1
    assert ok(ann.post("/entities/bulk", json=[])) == []


def test_a_bulk_with_a_bad_last_item_names_it_and_stores_nothing(ann):
    before = commit_of(ann)
    items = [NOTE | {"id": "unstored"}, NOTE, {"type": "Task", "properties": {"title": "t"}}]
    assert (
        faults(ann.post("/entities/bulk", json=items)) == "Item 2 (Task): status_enum is required."
    )
    assert (ann.get("/entities/unstored").status_code, commit_of(ann)) == (404, before)


def test_a_retry_with_its_idempotency_key_makes_nothing_new(ann):
    key = {"Idempotency-Key": "once"}
    first, second = (ok(ann.post("/entities", json=NOTE, headers=key)) for _ in range(2))
    assert first == second
    assert ann.post("/entities", json=NOTE | {"id": "other"}, headers=key).status_code == 422


def test_a_patch_is_a_merge_patch(ann):
    before = ok(post(ann, "Skill", name="n", binary="b", parameters={"a": {"b": 1, "c": 2}}, x=[1]))
    after = ok(patch(ann, before["id"], binary=None, parameters={"a": {"b": None}, "d": 3}, x=[2]))
    assert after["properties"] == {
        "name": "n",
        "parameters": {"a": {"c": 2}, "d": 3},
        "x": [2],
        "owner": "ann",
        "visibility": "public",
    }
    assert after["created"] == before["created"] == before["updated"] < after["updated"]
    resent = ok(ann.patch(f"/entities/{before['id']}", json=after))
    assert resent["properties"] == after["properties"]
    assert "name is required" in faults(patch(ann, before["id"], name=None))


def test_lists_put_the_latest_update_first_and_link_to_the_next_page(ann):
    first, second, third = (create(ann, "Policy", scope="s", rule="r") for _ in range(3))
    note = create(ann, "Note", content="c")
    ok(patch(ann, first, rule="new"))
    assert ids(ann.get("/entities?limit=3")) == [first, note, third]
    page = ann.get("/entities?type=Policy&limit=2")
    assert ids(page) == [first, third]
    assert ids(ann.get(page.links["next"]["url"]))[0] == second
    assert "next" not in ann.get("/entities?type=Policy&limit=1000").links


@pytest.mark.parametrize("query", ["limit=1001", "limit=0", "offset=-1", "type=Tsak"])
def test_a_bad_page_is_refused(ann, query):
    assert query.split("=")[0] in faults(ann.get(f"/entities?{query}"))


def test_a_query_matches_every_value(ann):
    tag = uuid4().hex
    one = task(ann, tags=["x", tag], assignee="bob", estimate_hours=2, size={"a": 1, "b": 2})
    two = task(ann, tags=[tag], status_enum="done", due="2026-01-01T01:00:00+01:00")
    note = create(ann, "Note", content="c", tags=[tag])

    def found(kind=None, **where):
        parameters = {"type": kind} if kind else {}
        return ids(ann.post("/entities/query", params=parameters, json={"tags": tag} | where))

    assert found() == [note, two, one]
    assert found("Task") == [two, one]
    assert found(status="done") == found(due="2026-01-01T00:00:00Z") == [two]
    assert found(assignee="bob", estimate_hours=2.0, size={"b": 2, "a": 1}) == [one]
    assert found(tags=[tag, "x"]) == [one]
    assert found(status_enum="done", assignee="bob") == []
    ok(patch(ann, one, status_enum="done"))
    ok(ann.delete(f"/entities/{two}"))
    assert found(status="done") == [one]
    assert found(status="open") == []


def test_a_delete_takes_its_relations_and_references(ann, bob):
    topic, kept = create(ann, "Topic", name="n"), create(ann, "Topic", name="n")
    note = create(bob, "Note", content="c", topic=topic, refs=[topic, kept], visibility="private")
    ok(link(bob, "bob", "is_expert_in", topic, level_enum="expert"))
    assert ok(ann.delete(f"/entities/{topic}")) == {"status": "deleted", "id": topic}
    left = properties_of(bob, note)
    assert (left["refs"], left.get("topic")) == ([kept], None)
    assert not ask(bob, f'?s ?p ?o FILTER CONTAINS(CONCAT(STR(?s), STR(?o)), "{topic}")')
    assert ann.get(f"/entities/{topic}").status_code == 404
    assert ann.delete(f"/entities/{topic}").status_code == 404


def test_a_delete_leaves_a_required_reference_and_an_owner_standing(server, root, ann):
    deal, account = transaction(ann, "pending")
    assert ann.delete(f"/entities/{account}").status_code == 409
    ok(ann.delete(f"/entities/{deal}"))
    ok(ann.delete(f"/entities/{account}"))

    dora = server.client("dora")
    person, note = create(dora, "Person", name="Dora"), create(dora, "Note", content="c")
    assert root.delete(f"/entities/{person}").status_code == 409
    ok(patch(root, note, owner="ann"))
    ok(root.delete("/entities/dora"))


def test_a_confirmed_transaction_never_changes_but_can_be_linked(root, ann):
    deal, _ = transaction(ann, "pending")
    helper = create(ann, "Person", name="Executor")
    ok(patch(ann, deal, status_enum="confirmed", executor=helper))
    for client in (ann, root):
        assert patch(client, deal, notes="n").status_code == 409
        assert patch(client, deal, visibility="private").status_code == 409
        assert client.delete(f"/entities/{deal}").status_code == 409
    assert root.delete(f"/entities/{helper}").status_code == 409
    origin = task(ann)
    ok(link(ann, deal, "originated_from", origin))
    assert related(ann, deal) == [("originated_from", "outgoing", origin)]


def test_staff_read_entities_as_they_were(bot, ann):
    tag = uuid4().hex
    old, gone = task(ann, tags=[tag]), task(ann, tags=[tag])
    ok(link(ann, old, "blocks", gone))
    then = {"at": commit_of(ann)}
    ok(patch(ann, old, title="New"))
    ok(ann.delete(f"/entities/{gone}"))
    new = task(ann, tags=[tag])
    assert ids(bot.post("/entities/query", json={"tags": tag})) == [new, old]
    assert ids(bot.post("/entities/query", json={"tags": tag}, params=then)) == [gone, old]
    assert ids(bot.get("/entities", params=then | {"limit": 2})) == [gone, old]
    assert ok(bot.get(f"/entities/{old}", params=then))["properties"]["title"] == "A task"
    assert related(bot, old, **then) == [("blocks", "outgoing", gone)]
    assert gone in bot.get("/helpers/blocked-tasks", params=then).text
    assert ann.get(f"/entities/{old}", params=then).status_code == 403
