"""Tiers, visibility, registration and set-up."""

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
    update,
)
from tests.servers import Server, select

READERS = (None, "stranger", "bob", "ann", "bot", "root")


@pytest.mark.parametrize(
    ("given", "readers"),
    [
        ({}, READERS),
        ({"visibility": "family"}, READERS[2:]),
        ({"visibility_enum": "private"}, READERS[3:]),
        ({"visibility": "Private"}, READERS[3:]),
    ],
)
def test_visibility_decides_who_reads_by_every_route(server, ann, given, readers):
    made = task(ann, **given)
    for name in READERS:
        client = server.client(name)
        assert client.get(f"/entities/{made}").status_code == (200 if name in readers else 404)
        assert (ids(client.get("/entities?limit=1")) == [made]) == (name in readers)
        assert ask(client, f"e:{made} ?p ?o") == (name in readers)


@pytest.mark.parametrize("value", ["privat", "", 0, ["private"]])
def test_a_visibility_that_is_not_understood_is_refused(ann, value):
    assert "must be one of" in faults(post(ann, "Note", content="c", visibility=value))


@pytest.mark.parametrize("key", ["visibility", "visibility_enum"])
def test_a_null_in_a_patch_publishes_nothing(ann, key):
    hidden = task(ann, visibility="private")
    assert "cannot be removed" in faults(patch(ann, hidden, **{key: None}))
    assert ids(ann.post("/entities/query?limit=1", json={key: "Private"})) == [hidden]


def test_only_the_owner_and_staff_write(server, ann, bob, bot, nobody):
    seen, hidden = task(ann), task(ann, visibility="private")
    for client, entity, status in [(bob, seen, 403), (bob, hidden, 404), (nobody, seen, 403)]:
        assert patch(client, entity, title="x").status_code == status
        assert client.delete(f"/entities/{entity}").status_code == status
    assert post(nobody, "Person", name="n").status_code == 403
    assert "Register first" in faults(post(server.client("stranger"), "Note", content="c"))
    assert ok(patch(bot, hidden, title="x"))["properties"]["owner"] == "ann"


def test_a_private_link_leaves_no_trace(ann, nobody):
    a, b, c = task(ann), task(ann, visibility="private"), task(ann)
    ok(link(ann, a, "blocks", b))
    ok(link(ann, b, "blocks", c))
    path = f"/helpers/path?from_id={a}&to_id={c}"
    assert [step["entity_id"] for step in ok(ann.get(path))] == [b, c]
    assert ok(nobody.get(path)) == related(nobody, a, dir="both") == []
    for address in ("/relations?limit=1000", "/helpers/blocked-tasks", "/store"):
        assert b in ann.get(address).text
        assert b not in nobody.get(address).text
    assert not ask(nobody, f"e:{a} mem:holds_up+ e:{c}")
    proof = {"s": f"e:{a}", "p": "mem:holds_up", "o": f"e:{b}"}
    assert ok(ann.get("/explain", params=proof))["holds"]
    assert not ok(nobody.get("/explain", params=proof))["holds"]


def test_a_change_of_visibility_moves_relations_and_inferences_in_one_commit(ann, bob, nobody):
    person = create(ann, "Person", name="n")
    topic, note = create(ann, "Topic", name="n"), create(bob, "Note", content="c")
    ok(link(ann, person, "is_expert_in", topic, level_enum="expert"))
    ok(patch(bob, note, refs=[topic, "bob"]))
    ok(link(ann, task(ann), "part_of", topic))
    about = f'SELECT * {{ ?s ?p ?o FILTER CONTAINS(CONCAT(STR(?s), STR(?o)), "{topic}") }}'

    def known(client):
        return {(row["s"], row["p"]) for row in select(client, about)}

    whole, before = known(nobody), commit_of(ann)
    assert (f"urn:doxa:entity:{topic}", "urn:doxa:memory:contains") in whole
    ok(patch(ann, topic, visibility="private"))
    assert commit_of(ann) == before + 1
    assert (known(nobody), known(bob), known(ann)) == (set(), set(), whole)
    assert properties_of(bob, note)["refs"] == ["bob"]
    ok(patch(ann, topic, visibility="family"))
    assert (known(nobody), known(bob)) == (set(), whole)
    assert properties_of(bob, note)["refs"] == [topic, "bob"]


def test_a_patch_leaves_hidden_references_alone(ann, bob, bot):
    secret, plain, mine = task(bob, visibility="private"), task(bob), task(ann)
    ok(patch(bot, mine, blockers=[secret]))
    assert ok(patch(ann, mine, blockers=[plain]))["properties"]["blockers"] == [plain]
    assert set(properties_of(bot, mine)["blockers"]) == {secret, plain}


def test_a_private_person_is_hidden_as_an_owner(server, nobody):
    shy = server.client("shy")
    create(shy, "Person", name="Shy", visibility="private")
    assert "owner" not in properties_of(nobody, task(shy))


def test_a_private_contact_is_its_makers_until_it_speaks(server, root, ann, bob):
    contact = create(ann, "Person", name="Dentist", visibility="private")
    assert ok(patch(ann, contact, phone="1"))["properties"]["owner"] == "ann"
    assert bob.get(f"/entities/{contact}").status_code == 404
    assert patch(ann, contact, speaker_id="dentist").status_code == 403
    assert "owns itself" in faults(patch(ann, contact, owner="bob"))
    ok(patch(root, contact, speaker_id="dentist"))
    assert properties_of(server.client("dentist"), contact)["owner"] == contact
    assert ann.get(f"/entities/{contact}").status_code == 404
    ok(ann.delete(f"/entities/{create(ann, 'Person', name='Vet', visibility='private')}"))


@pytest.mark.parametrize("way", ["route", "update"])
def test_a_deleted_persons_beliefs_go_too(server, root, way):
    leaver = server.client(f"leaver-by-{way}")
    id = create(leaver, "Person", name="Leaver")
    ok(update(leaver, "INSERT DATA { <urn:x:sky> <urn:x:is> 'green' }"))
    beliefs = f"GRAPH <urn:doxa:beliefs:{id}> {{ ?s ?p ?o }}"
    assert ask(root, beliefs)
    if way == "route":
        ok(leaver.delete(f"/entities/{id}"))
    else:
        ok(update(root, f"DELETE WHERE {{ e:{id} a mem:Person }}"))
    assert not ask(root, beliefs)


def test_a_refusal_shows_no_hidden_value_or_cycle(ann, bob):
    a, c, b = task(ann), task(ann), task(bob, visibility="private")
    project = create(bob, "Project", name="n", visibility="private")
    for ends in [(a, "blocks", b), (b, "blocks", c), (a, "part_of", project)]:
        ok(link(bob, *ends))
    cycle = faults(link(ann, c, "blocks", a))
    assert "waits_for" in cycle
    assert "task_" not in cycle
    assert project not in faults(link(ann, a, "part_of", create(ann, "Project", name="n")))

    target = create(ann, "Topic", name="n")
    needy = {"type": "t", "target": target, "timestamp": "2026-01-01", "visibility": "private"}
    action = create(bob, "Action", **needy)
    refusal = ann.delete(f"/entities/{target}")
    assert refusal.status_code == 409
    assert action not in refusal.text


def test_a_newcomer_is_a_user_under_the_name_that_they_gave(server, ann):
    eve = server.client("tg:42")
    for privilege in ({"role_enum": "admin"}, {"type": "Agent"}, {"speaker_id": "other"}):
        assert post(eve, "Person", name="Eve", **privilege).status_code == 403
    person = ok(post(eve, "Person", name="Eve"))
    assert person["properties"]["speaker_id"] == "tg:42"
    assert ok(ann.get("/entities/tg:42")) == person
    assert properties_of(ann, task(ann, assignee="tg:42"))["assignee"] == person["id"]
    assert properties_of(ann, task(server.client(person["id"])))["owner"] == person["id"]
    assert "speaker_id" not in properties_of(eve, create(eve, "Person", name="A friend"))
    assert post(ann, "Person", "ann", name="Twin").status_code == 409


def test_a_user_cannot_raise_themselves(ann, bob):
    hidden = task(bob, visibility="private")
    assert patch(ann, "ann", role_enum="admin").status_code == 403
    assert patch(ann, "ann", type_enum="Agent").status_code == 403
    claim = 'e:ann mem:role_enum "admin"'
    in_own_graph = f"INSERT DATA {{ GRAPH <urn:doxa:graph:ann:public> {{ {claim} }} }}"
    assert update(ann, in_own_graph).status_code == 403
    assert update(ann, f"INSERT DATA {{ {claim} }}").is_success
    assert ann.get(f"/entities/{hidden}").status_code == 404
    assert "role_enum" not in properties_of(ann, "ann")
    assert update(ann, f"DELETE DATA {{ {claim} }}").is_success


def test_only_an_admin_grants_roles_names_and_owners(server, root, bot, ann):
    person, note = create(ann, "Person", name="n"), create(ann, "Note", content="c")
    agent = create(root, "Person", name="n", type_enum="Agent")
    for entity, change in [
        (person, {"speaker_id": "granted"}),
        (person, {"role_enum": "admin"}),
        (note, {"owner": "bob"}),
        (agent, {"name": "Renamed"}),
    ]:
        assert patch(bot, entity, **change).status_code == 403
        assert ok(patch(root, entity, **change))["properties"].items() >= change.items()
    assert post(ann, "Note", content="c", owner="bob").status_code == 403
    assert bot.delete(f"/entities/{agent}").status_code == 403
    assert "speaker_id" in faults(patch(root, agent, speaker_id="granted"))
    ok(server.client("granted").delete(f"/entities/{agent}"))
    ok(root.delete(f"/entities/{person}"))


def test_staff_and_trusted_callers_validate(server):
    statuses = [server.client(name).post("/admin/validate").status_code for name in READERS[1:4]]
    assert statuses == [403, 403, 403]
    for name in (None, "bot"):
        assert ok(server.client(name).post("/admin/validate")) == {"valid": True, "errors": []}


def test_set_up_ends_for_good_and_registration_can_close(tmp_path):
    with Server(tmp_path / "store", registration="closed", api_token="gateway") as server:
        bot, ann, root, late = (server.client(n, "gateway") for n in ("bot", "ann", "root", "late"))
        create(bot, "Person", name="Bot", type_enum="Agent")
        note = create(bot, "Note", content="Data, but no admin yet")
        create(ann, "Person", name="Ann")
        ok(bot.delete(f"/entities/{note}"))
        ok(patch(ann, "ann", role_enum="admin"))
        create(root, "Person", name="An admin, but no data yet", role_enum="admin")
        assert patch(bot, "bot", role_enum="admin").status_code == 403

        ok(bot.delete(f"/entities/{create(bot, 'Note', content='Both')}"))
        assert post(late, "Person", name="Late").json()["code"] == "registration-closed"
        create(ann, "Person", "guest", name="Let in by an admin")
        guest = server.client("guest", "gateway")
        assert post(guest, "Person", "late", name="Late").json()["code"] == "registration-closed"
        create(guest, "Person", name="Late")
        assert post(late, "Note", content="Still a stranger").status_code == 422

        ok(patch(ann, "ann", role_enum="user"))
        assert patch(root, "root", role_enum="user").status_code == 409
        assert root.delete("/entities/root").status_code == 409

        token = ok(root.post("/admin/tokens", json={"speaker": "ann"}))["token"]
        assert server.client(None, token).post("/admin/validate").status_code == 403
