"""One store, with a Person who has left traces everywhere, before and after her erasure."""

import hashlib
import re
import sqlite3
import zlib
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.features.actions.support import refund, validate
from tests.features.beliefs.support import code, ok, update
from tests.features.entities.support import ask, create, link, patch, properties_of, task
from tests.features.erasure.support import GATEWAY, erase, found_in
from tests.servers import doxa

MARKS = {
    name: f"zq{hashlib.sha256(name.encode()).hexdigest()[:14]}"
    for name in (
        *("name", "old email", "handle", "belief", "belief of bob's", "blank", "relation"),
        *("diary", "deleted diary", "contact", "action", "field", "label", "snapshot", "key"),
    )
}
KEPT = "zqkeptmention"


@pytest.fixture(scope="module")
def story(server, root, bot, bob, tmp_path_factory):
    it = SimpleNamespace(backups=tmp_path_factory.mktemp("backups"))
    eve = server.client(MARKS["handle"], GATEWAY)
    person = {"name": f"Eve {MARKS['name']}", "email": f"{MARKS['old email']}@example.org"}
    body, key = {"type": "Person", "id": "eve", "properties": person}, MARKS["key"]
    ok(eve.post("/entities", json=body, headers={"Idempotency-Key": key}))
    ok(patch(eve, "eve", email=None))
    tie = {"relation_type": "sibling", "note": MARKS["relation"]}
    ok(link(bob, "bob", "related_to", "eve", **tie))
    it.diary = create(eve, "Note", content=MARKS["diary"], visibility="private")
    gone = create(eve, "Note", content=MARKS["deleted diary"], visibility="private")
    ok(eve.delete(f"/entities/{gone}"))
    it.contact = create(eve, "Person", name=MARKS["contact"], visibility="private")
    it.shared, it.chore = task(eve, title="Shared"), task(bob, assignee="eve")
    it.left = task(eve, visibility="family")
    it.mention = create(bob, "Note", content=f"Lunch with Eve {KEPT}")
    update(eve, f'INSERT DATA {{ <urn:x:sky> <urn:x:is> "{MARKS["belief"]}" }}')
    about_eve, blank = MARKS["belief of bob's"], f'[ <urn:x:is> "{MARKS["blank"]}" ]'
    update(
        bob,
        f'INSERT DATA {{ e:eve <urn:x:is> "{about_eve}" ; <urn:x:at> {blank} }}',
    )
    ok(eve.post("/snapshots", json={"name": MARKS["snapshot"]}))
    ok(bob.post("/snapshots", json={"name": "then"}))
    ok(bob.post("/snapshots", json={"name": "hers", "graph": "urn:doxa:graph:eve:public"}))
    it.token = ok(root.post("/admin/tokens", json={"speaker": "eve", "label": MARKS["label"]}))
    it.run = ok(eve.post("/runs"))
    it.own = validate(eve, refund(MARKS["action"], 1, **{MARKS["field"]: 1}))
    it.quoting = validate(bot, refund("shop:order1", person["name"]))
    it.naming = validate(bot, refund("e:eve"))
    it.other = validate(bot, refund("shop:order1"))
    it.retry = {"json": {"properties": {"phone": "1"}}, "headers": {"Idempotency-Key": "phone"}}
    ok(bot.patch("/entities/eve", **it.retry))

    it.commits, it.stats = ok(root.get("/commits")), ok(root.get("/verdicts/stats"))
    it.answers_before = answers(root, bob, it)
    it.dry_run = ok(erase(root, MARKS["handle"], dry_run=True))
    it.files_before = found_in(server.data, *MARKS.values())
    it.backup_before = found_in(backup(root, it.backups / "before"), *MARKS.values())
    it.past_before = past(root, it)
    it.index_before = digests(server.data)
    it.erased = ok(erase(root, "eve"))
    it.files_after = found_in(server.data, *MARKS.values(), KEPT)
    it.commits_after, it.stats_after = ok(root.get("/commits")), ok(root.get("/verdicts/stats"))
    return it


def answers(root, bob, story):
    """All that the service will say, of the present and of each commit."""
    reads = [root.get("/store", params={"at": commit["number"]}) for commit in story.commits]
    reads += [root.get("/search", params={"q": mark}) for mark in MARKS.values()]
    reads += [root.get("/recall", params={"q": " ".join(MARKS.values())})]
    lists = "entities", "relations", "verdicts", "runs", "admin/tokens", "admin/erasures"
    reads += [root.get(f"/{path}") for path in lists]
    frozen = "SELECT * { GRAPH <urn:doxa:snapshot:bob:then> { ?s ?p ?o } }"
    reads += [bob.get("/sparql", params={"query": frozen}), bob.get("/beliefs")]
    assert [read.text for read in reads if not read.is_success] == []
    reads += [root.get("/entities/eve/history"), root.get("/snapshots?speaker=eve")]
    reads += [root.get(f"/verdicts/{story.own['id']}", headers={"Accept": "text/turtle"})]
    return "".join(read.text for read in reads)


def past(root, story):
    """The quads at each commit, whoever owns their graphs."""
    exports = (root.get("/store", params={"at": c["number"]}).text for c in story.commits)
    return [set(re.sub(r"<urn:doxa:graph:[^:]+", "<", text).splitlines()) for text in exports]


def backup(admin, file):
    file.write_bytes(admin.get("/backup").raise_for_status().content)
    return file


def digests(folder):
    """Of the index's tables, which keep the text of a quad after it is removed."""
    return {hashlib.sha256(path.read_bytes()).digest() for path in folder.glob("index/*.sst")}


def test_the_scan_finds_each_mark_before_the_erasure(story):
    assert story.files_before.keys() == story.backup_before.keys() == set(MARKS.values())
    assert {"log.sqlite rows", "scratch quads", "side bytes"} <= story.files_before[MARKS["name"]]
    assert story.backup_before[MARKS["deleted diary"]] == {"before rows", "before streams"}
    assert [name for name, mark in MARKS.items() if mark not in story.answers_before] == ["key"]


def test_no_answer_holds_a_mark(root, bob, story):
    said = answers(root, bob, story)
    assert [name for name, mark in MARKS.items() if mark in said] == []
    assert "urn:doxa:entity:eve>" not in said
    assert KEPT in said


def test_no_file_holds_a_mark(server, root, story):
    assert story.files_after.keys() == {KEPT}
    assert story.index_before
    assert story.index_before.isdisjoint(digests(server.data))
    assert found_in(backup(root, story.backups / "after"), *MARKS.values(), KEPT).keys() == {KEPT}


def test_a_dry_run_lists_what_goes(story):
    assert story.dry_run == story.erased | {"status": "dry-run"}
    assert {"eve", story.diary, story.contact} < set(story.erased["nodes"])
    assert story.erased["references"] == sorted(["bob", story.shared, story.left, story.chore])
    assert story.erased["verdicts"] == [v["id"] for v in (story.own, story.quoting, story.naming)]
    kinds = "idempotency", "run", "run-token", "snapshot", "token", "verdict"
    assert tuple(story.erased["records"]) == kinds


def test_a_record_says_who_erased_what_and_when(root, story):
    [entry] = [entry for entry in ok(root.get("/admin/erasures")) if entry["id"] == "eve"]
    made = story.commits_after[0]
    assert (entry["speaker"], entry["commit"], entry["time"]) == (
        "root",
        made["number"],
        made["time"],
    )
    assert entry["quads"] == story.erased["quads"] > 0


def test_commits_stay_and_only_later_hashes_change(story):
    for old, new in zip(story.commits, story.commits_after[1:], strict=True):
        assert [old[k] for k in ("number", "time", "speaker")] == [
            new[k] for k in ("number", "time", "speaker")
        ]
        assert (old["hash"] == new["hash"]) == (old["number"] < story.erased["first_commit"])


def test_each_past_commit_loses_what_was_hers_and_nothing_else(root, story):
    ids = "|".join(story.erased["nodes"])
    hers = re.compile(rf"urn:doxa:(entity|beliefs|relation:bob):({ids})[:>]|^_:\w+ <urn:x:is>")
    kept = [{quad for quad in quads if not hers.search(quad)} for quads in story.past_before]
    assert past(root, story) == kept != story.past_before


def test_followers_are_told_to_read_afresh(bob, story):
    told = ok(bob.get("/changes", params={"after": story.commits[0]["number"], "limit": 1}))
    assert "erased" in told["changes"][0]["incomplete"]


def test_what_she_shared_stays_and_is_nobodys(server, root, bob, story):
    assert properties_of(bob, story.shared).keys() == {"title", "status_enum", "visibility"}
    assert "assignee" not in properties_of(bob, story.chore)
    assert not ask(bob, "e:bob mem:related_to ?anyone")
    assert "owner" not in ok(patch(root, story.shared, title="Taken over"))["properties"]
    assert ok(patch(root, story.shared, owner="bob"))["properties"]["owner"] == "bob"
    assert ok(root.post("/admin/validate"))["valid"]
    assert server.client(token=story.token["token"]).get("/entities").status_code == 401
    twin = {"type": "Person", "id": "eve", "properties": {"name": "Another"}}
    assert code(bob.post("/entities", json=twin)) == (409, "id-taken")


def test_a_snapshot_of_her_graph_keeps_what_she_shared(bob, story):
    assert ask(bob, f"GRAPH <urn:doxa:snapshot:bob:hers> {{ e:{story.shared} a mem:Task }}")
    assert not ask(bob, "GRAPH <urn:doxa:snapshot:bob:hers> { e:eve ?p ?o }")


def test_verdicts_keep_their_counts_and_a_replay_says_what_it_lacks(root, story):
    fields = {name: n for name, n in story.stats["by_field"].items() if MARKS["field"] not in name}
    assert story.stats_after == story.stats | {"by_field": fields}
    assert ok(root.get(f"/verdicts/{story.own['id']}"))["erased"]
    assert "was erased" in ok(root.post(f"/verdicts/{story.naming['id']}/replay"))["erased"]
    replayed = ok(root.post(f"/verdicts/{story.other['id']}/replay"))
    assert (replayed["same"], "erased" in replayed) == (True, False)


def test_a_retry_brings_nothing_back(bot, story):
    assert code(bot.patch("/entities/eve", **story.retry)) == (409, "erased")


def test_to_repeat_it_changes_nothing(server, root, story):
    before = ok(root.get("/commits"))
    done = doxa("erase", "eve", "--url", server.url, "--speaker", "root", token=GATEWAY)
    assert done.stdout.startswith("Erased eve: 0 quads in 0 commits"), done.stderr
    assert ok(root.get("/commits")) == before


def test_an_export_loads_with_its_contacts_and_what_is_nobodys(root, bob, story, kb, tmp_path):
    contact = create(bob, "Person", name="Dentist", visibility="private")
    lines = root.get("/store").text.splitlines(keepends=True)
    entities = (line for line in lines if line.startswith("<urn:doxa:entity:"))
    (tmp_path / "export.nq").write_text("".join(entities))
    kb.load(tmp_path / "export.nq")
    assert kb.query(f"ASK {{ e:{contact} mem:owner e:bob . e:{story.left} a mem:Task }}")
    assert not kb.query(f"ASK {{ e:{story.left} mem:owner ?anyone }}")


def test_tampering_is_still_detected_and_no_erasure_covers_it_up(server, root, story):
    def forge(text):
        with closing(sqlite3.connect(server.data / "log.sqlite")) as log, log:
            number = story.erased["first_commit"]
            [(old,)] = log.execute("SELECT data FROM chunks WHERE number = ?", [number])
            log.execute(
                "UPDATE chunks SET data = ? WHERE number = ?", [zlib.compress(text, 1), number]
            )
        return zlib.decompress(old)

    true = forge(b'<urn:x:a> <urn:x:b> "c" <urn:doxa:default> .\n')
    try:
        assert root.get("/backup").json()["code"] == "log-damaged"
        assert erase(root, "bob").json()["code"] == "log-damaged"
    finally:
        forge(true)
    assert root.get("/backup").is_success
