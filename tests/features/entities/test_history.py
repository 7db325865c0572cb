"""An entity's history."""

from random import Random

from tests.features.entities.support import commit_of, create, ok, patch, properties_of, task


def history(client, id, **parameters):
    return ok(client.get(f"/entities/{id}/history", params=parameters))


def changes(client, id, name):
    found = history(client, id)
    return [(c["speaker"], c["from"], c["to"]) for c in found if c["property"] == name]


def test_it_is_the_difference_between_reads(ann, bot):
    chance, id, expected = Random(7), task(ann), []
    created = history(ann, id)
    assert {c["property"]: c["to"] for c in created} == properties_of(ann, id)
    choices = {
        "title": ["One", "Two"],
        "tags": [["a", "b"], ["b", "a"], ["a"], None],
        "unlisted": [1.5, {"deep": [1]}, "text", None],
        "visibility": ["public", "family", "private"],
    }
    for _ in range(25):
        name, before = chance.choice(["ann", "bot"]), properties_of(ann, id)
        given = {key: chance.choice(choices[key]) for key in chance.sample(sorted(choices), 2)}
        patched = ok(patch({"ann": ann, "bot": bot}[name], id, **given))
        stamp = {"commit": commit_of(ann), "time": patched["updated"], "speaker": name}
        values = ((key, before.get(key), patched["properties"].get(key)) for key in sorted(given))
        expected[:0] = [
            stamp | {"property": key, "from": old, "to": new}
            for key, old, new in values
            if old != new
        ]
    assert history(ann, id) == history(bot, id) == expected + created
    page = ann.get(f"/entities/{id}/history?limit=3&offset=2")
    assert ok(page) + ok(ann.get(page.links["next"]["url"])) == expected[2:8]
    assert history(bot, id, at=created[0]["commit"]) == created


def test_it_is_for_the_owner_admins_and_agents(root, ann, bob, nobody):
    seen, hidden = task(ann), task(ann, visibility="private")
    for client in bob, nobody:
        assert client.get(f"/entities/{seen}/history").status_code == 403
        assert client.get(f"/entities/{hidden}/history").status_code == 404
    assert history(root, hidden) == history(ann, hidden)
    assert root.get("/entities/absent/history").status_code == 404


def test_it_shows_no_hidden_reference(bot, ann, bob):
    mine, secret, withdrawn = task(ann), task(bob, visibility="private"), task(bob)
    start = history(ann, mine)
    for blockers in [secret], [withdrawn], None:
        ok(patch(bot, mine, blockers=blockers))
    ok(patch(bob, withdrawn, visibility="private"))
    ok(patch(bob, secret, visibility="public"))
    assert history(ann, mine) == start
    assert [to for _, _, to in changes(bot, mine, "blockers")] == [None, [withdrawn], [secret]]


def test_a_new_owner_sees_nothing_that_was_private_before(root, ann, bob):
    note = create(bob, "Note", content="Secret", visibility="private")
    ok(patch(bob, note, content="Harmless"))
    ok(patch(root, note, owner="ann"))
    assert changes(ann, note, "content") == [("root", None, "Harmless")]
    assert changes(root, note, "content")[0] == ("bob", "Secret", "Harmless")


def test_staff_see_who_deleted_one_and_its_id_starts_afresh(root, ann, bob):
    note = create(bob, "Note", content="First")
    ok(bob.delete(f"/entities/{note}"))
    assert changes(root, note, "content") == [("bob", "First", None), ("bob", None, "First")]
    assert bob.get(f"/entities/{note}/history").status_code == 404
    create(ann, "Note", note, content="Second")
    assert changes(ann, note, "content") == [("ann", None, "Second")]
