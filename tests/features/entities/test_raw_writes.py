"""SPARQL updates, graph uploads and loads keep the entity rules."""

import pytest

from doxa import KnowledgeBase
from tests.features.entities.support import (
    ask,
    commit_of,
    create,
    ids,
    link,
    ok,
    patch,
    post,
    properties_of,
    register,
    task,
    transaction,
    update,
)
from tests.servers import Server

PREFIXES = "PREFIX e: <urn:doxa:entity:> PREFIX mem: <urn:doxa:memory:> "


def upload(client, turtle, query="default"):
    headers = {"Content-Type": "text/turtle"}
    return client.post(f"/store?{query}", content=PREFIXES + turtle, headers=headers)


def insert(client, triples):
    return update(client, f"INSERT DATA {{ {triples} }}")


def test_an_update_makes_changes_and_deletes_an_entity(bot):
    assert insert(bot, 'e:raw a mem:Task ; mem:title "t" ; mem:status_enum "open"').is_success
    made = ok(bot.get("/entities/raw"))
    assert made["properties"]["owner"] == "bot"
    later = task(bot, blockers=["raw"])
    retitle = (
        'DELETE { e:raw mem:title ?t } INSERT { e:raw mem:title "u" } WHERE { e:raw mem:title ?t }'
    )
    assert update(bot, retitle).is_success
    assert properties_of(bot, "raw")["title"] == "u"
    assert ids(bot.get("/entities?limit=2")) == ["raw", later]
    assert update(bot, "DELETE WHERE { e:raw ?p ?o }").is_success
    assert bot.get("/entities/raw").status_code == 404
    assert properties_of(bot, later)["blockers"] == []


@pytest.mark.parametrize("write", [insert, upload])
@pytest.mark.parametrize(
    ("triples", "status"),
    [
        ('e:{task} mem:status_enum "done" .', 422),
        ("e:{task} mem:assignee e:ghost .", 422),
        ("e:{task} mem:blocks e:{task} .", 422),
        ("e:{task} a mem:Note .", 422),
        ('e:{task} mem:visibility "privat" .', 422),
        ('e:{task} <urn:doxa:vocab:created> "never" .', 422),
        ("e:{task} mem:owner e:bob .", 403),
        ('e:bot mem:role_enum "admin" .', 403),
        ('e:root mem:notes "n" .', 403),
        ('e:new a mem:Person ; mem:name "n" ; mem:speaker_id "new" .', 403),
        ('e:{deal} mem:notes "n" .', 409),
    ],
)
def test_a_raw_write_is_refused_as_a_call_would_be(bot, ann, write, triples, status):
    named = {"task": task(ann), "deal": "{deal}" in triples and transaction(ann, "confirmed")[0]}
    before = commit_of(bot)
    assert write(bot, triples.format(**named)).status_code == status
    assert commit_of(bot) == before


def test_no_way_of_deleting_takes_a_confirmed_transaction(server, root):
    client = server.client("trader")
    graph = f"urn:doxa:graph:{create(client, 'Person', name='n')}:family"
    deal, _ = transaction(client, "pending")
    ok(patch(client, deal, status_enum="confirmed", visibility="family"))
    assert update(root, f"DELETE WHERE {{ e:{deal} mem:status_enum ?s }}").status_code == 409
    assert update(root, f"DROP GRAPH <{graph}>").status_code == 409
    assert root.delete("/store", params={"graph": graph}).status_code == 409


@pytest.mark.parametrize("query", ["default", "graph=urn:x:public"])
def test_what_is_said_of_a_private_entity_is_private(bot, ann, bob, query):
    made = task(ann, visibility="private")
    assert upload(bot, f'e:{made} mem:tags "t" ; <urn:x:p> 1 .', query).is_success
    assert properties_of(ann, made)["tags"] == ["t"]
    assert not ask(bob, f"{{ e:{made} ?p ?o }} UNION {{ GRAPH ?g {{ e:{made} ?p ?o }} }}")


def test_what_is_said_in_private_of_a_public_entity_stays_private(bot, ann):
    made = task(ann)
    assert upload(bot, f'e:{made} <urn:x:p> "s" .', "graph=urn:x:own&visibility=private").is_success
    for visibility in ("private", "public"):
        ok(patch(ann, made, visibility=visibility))
        assert [ask(who, f"e:{made} <urn:x:p> ?o") for who in (bot, ann)] == [True, False]


def test_a_hidden_reference_does_not_show_in_the_time_of_update(bot, ann, bob):
    seen, hidden = task(ann), task(ann, visibility="private")
    before = ok(bob.get(f"/entities/{seen}"))
    assert insert(bot, f"e:{seen} mem:blockers e:{hidden}").is_success
    assert properties_of(ann, seen)["blockers"] == [hidden]
    assert ok(bob.get(f"/entities/{seen}")) == before


def test_loaded_data_claims_no_speaker_id(server, bot):
    assert upload(bot, '<urn:x:zed> mem:speaker_id "zed" .', "graph=urn:x:people").is_success
    person = create(server.client("zed"), "Person", name="n")
    assert properties_of(bot, person)["speaker_id"] == "zed"


def test_an_update_changes_visibility(bot, ann, nobody):
    first, second = task(ann), task(ann)
    ok(link(ann, first, "blocks", second))
    assert insert(bot, f'e:{first} mem:visibility "family"').is_success
    assert properties_of(ann, first)["visibility"] == "family"
    assert not ask(nobody, f"?s ?p e:{second}")


def test_a_triple_counts_once_though_two_graphs_hold_it(bot):
    for graph in ("urn:x:one", "urn:x:two"):
        assert upload(bot, "<urn:x:r> <urn:x:amount> 7 .", f"graph={graph}").is_success
    assert ask(bot, "{ SELECT (SUM(?n) AS ?sum) { ?r <urn:x:amount> ?n } } FILTER (?sum = 7)")


def test_an_export_loaded_into_a_new_store_keeps_every_entity_and_audience(tmp_path):
    def seen(server):
        pages = ("/entities", "/helpers/blocked-tasks", "/entities/bob/related", "/relations")
        clients = [server.client(name) for name in (None, "ann", "bob", "bot", "root")]
        return [ok(client.get(page)) for client in clients for page in pages]

    with Server(tmp_path / "old") as old:
        register(old)
        ann, bob = old.client("ann"), old.client("bob")
        hers = task(ann, visibility="private", tags=["b", "a"], x={"y": 1.5}, due="2026-01-01")
        his = task(bob, visibility="private", blockers=[task(ann, visibility="family"), task(ann)])
        ok(link(old.client("bot"), hers, "blocks", his))
        ok(link(ann, "ann", "related_to", "bob", relation_type="parent"))
        ok(patch(ann, "ann", visibility="family"))
        transaction(ann, "confirmed")
        # Bob's view has the Message without its sender, which is no fault of his beliefs.
        ok(patch(old.client("bot"), "bot", visibility="private"))
        create(old.client("bot"), "Message", content="Hello", sender="bot")
        ok(update(bob, "INSERT DATA { <urn:x:tom> a <urn:x:Cat> }"))
        before = seen(old)
        export = old.client("root").get("/store", headers={"Accept": "application/n-quads"})
    (tmp_path / "all.nq").write_bytes(export.content)
    with KnowledgeBase(tmp_path / "new") as kb:
        kb.load(tmp_path / "all.nq")
        kb.load(tmp_path / "all.nq")
    with Server(tmp_path / "new") as new:
        assert seen(new) == before
        assert post(new.client("late"), "Person", name="n", role_enum="admin").status_code == 403
