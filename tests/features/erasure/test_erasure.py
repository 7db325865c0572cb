"""One store, with a Person who has left traces everywhere, before and after her erasure."""

import hashlib
import re
import sqlite3
import threading
import zlib
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.features.actions.support import DESK, load, refund, room, send, validate
from tests.features.beliefs.support import code, ok, update
from tests.features.calls.support import BANK, Teller
from tests.features.entities.support import ask, create, link, patch, properties_of, register, task
from tests.features.erasure.support import erase, found_in
from tests.features.records.support import DEPOT, post, record
from tests.outside_data import ROOT
from tests.servers import Server, doxa

GATEWAY = "gateway"
MARKS = {
    name: f"zq{hashlib.sha256(name.encode()).hexdigest()[:14]}"
    for name in (
        *("name", "old email", "handle", "belief", "belief of bob's", "blank", "relation"),
        *("diary", "deleted diary", "contact", "action", "field", "label", "snapshot", "key"),
    )
}
KEPT = "zqkeptmention"


class Gateway:
    def __init__(self, server):
        self.client = lambda name: server.client(name, GATEWAY)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    packs = "--ontology", "refunds", "--ontology", DESK, "--ontology", DEPOT, "--ontology", BANK
    with Server(tmp_path_factory.mktemp("erasure"), *packs, api_token=GATEWAY, readers=2) as server:
        register(Gateway(server))
        load(
            server.client("root", GATEWAY),
            (ROOT / "ontology/refunds/examples/shop.ttl").read_text(),
        )
        yield server


@pytest.fixture(scope="module")
def root(server):
    return server.client("root", GATEWAY)


@pytest.fixture(scope="module")
def bot(server):
    return server.client("bot", GATEWAY)


@pytest.fixture(scope="module")
def bob(server):
    return server.client("bob", GATEWAY)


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


@pytest.mark.parametrize(
    ("id", "refusal"),
    [
        ("nobody", (404, "nothing-to-erase")),
        ("urn:x:nothing", (404, "nothing-to-erase")),
        ("no such id", (400, "bad-iri")),
        ("root", (409, "last-admin")),
        ("shop:Order", (422, "not-erasable")),
        ("rdfs:isDefinedBy", (422, "not-erasable")),
        ("urn:doxa:default", (422, "not-erasable")),
    ],
)
def test_what_cannot_be_erased_is_refused(root, id, refusal):
    assert code(erase(root, id)) == code(erase(root, id, dry_run=True)) == refusal


def test_a_number_is_not_taken_for_an_entitys_id(root, bot, bob):
    teller, id = Teller(bot), create(bob, "Note", "777", content="Numbered")
    validate(bot, refund("shop:order1", 777, unknown=777))
    held = teller.call("deposit", account=teller.open(0), amount=777)
    waiting = teller.call("transfer", 202, account=teller.open(900), to=teller.open(0), amount=777)
    naming = [validate(bot, refund(name))["id"] for name in (id, f"e:{id}")]
    listed = ok(erase(root, id, dry_run=True))
    teller.failed(held)
    ok(bot.delete(f"/calls/{waiting['call']}"))
    assert (listed["verdicts"], listed.get("warnings")) == (naming, None)


@pytest.mark.parametrize("handle", ["gone", "chat:4711", "gone@example.org"])
def test_the_speaker_id_of_a_deleted_person_leads_to_their_id(server, root, handle):
    id = create(server.client(handle, GATEWAY), "Person", name="Gone")
    ok(root.delete(f"/entities/{id}"))
    refusal = erase(root, handle)
    assert code(refusal) == (404, "former-speaker")
    assert id in refusal.json()["detail"]
    assert ok(erase(root, id, dry_run=True))["nodes"] == [id]


def test_only_an_admin_erases(bot):
    asked = erase(bot, "bob"), erase(bot, "bob", dry_run=True), bot.get("/admin/erasures")
    assert list(map(code, asked)) == [(403, "forbidden")] * 3


def test_an_export_loads_with_its_contacts_and_what_is_nobodys(root, bob, story, kb, tmp_path):
    contact = create(bob, "Person", name="Dentist", visibility="private")
    lines = root.get("/store").text.splitlines(keepends=True)
    entities = (line for line in lines if line.startswith("<urn:doxa:entity:"))
    (tmp_path / "export.nq").write_text("".join(entities))
    kb.load(tmp_path / "export.nq")
    assert kb.query(f"ASK {{ e:{contact} mem:owner e:bob . e:{story.left} a mem:Task }}")
    assert not kb.query(f"ASK {{ e:{story.left} mem:owner ?anyone }}")


def test_a_record_goes_with_its_parts_and_the_verdicts_that_give_its_id(root, bot):
    parcels = [{"code": n, "client": 7, "items": [{"sku": f"zqsku{n}"}]} for n in ("1", "2")]
    ok(post(root, "Client", [{"number": 1}, {"number": 7}]))
    ok(post(root, "Parcel", parcels))
    about = validate(bot, {"@type": "Send", "parcel": "1"})
    validate(bot, {"@type": "Send", "parcel": "2", "Client no.": 1, "payments": [1]})
    erased = ok(erase(root, "urn:doxa:record:https://example.org/depot#Parcel/1"))
    assert erased["verdicts"] == [about["id"]]
    assert [record(root, "Parcel", n) for n in "12"] == [None, parcels[1]]
    assert not ask(root, '?part ?p "zqsku1"')


def test_a_loaded_node_goes_while_others_read_and_propose(server, root, bot):
    place = room(
        root,
        'desk:at [ desk:street "zqownstreet" ], _:hall . '
        '<urn:x:inn> desk:at _:hall . _:hall desk:street "zqsharedstreet"',
    )
    load(
        root,
        f"shop:order9 a shop:Order ; shop:customer {place} ; "
        "shop:total 5.0 ; shop:status shop:Delivered .",
    )
    waiting = ok(send(bot, {"@type": "desk:Close", "room": place}))
    done, statuses = threading.Event(), set()

    def keep_asking(request):
        while not done.is_set():
            statuses.add(request().status_code)

    requests = [
        lambda: send(bot, refund("shop:order1"), "/actions/validate"),
        lambda: bot.get("/sparql", params={"query": "SELECT * { ?s ?p ?o }"}),
    ]
    threads = [threading.Thread(target=keep_asking, args=[request]) for request in requests]
    for thread in threads:
        thread.start()
    try:
        erased = ok(erase(root, place))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert statuses == {200}
    assert found_in(server.data, "zqownstreet", "zqsharedstreet").keys() == {"zqsharedstreet"}
    assert ok(root.get(f"/approvals/{waiting['id']}"))["status"] == "declined"
    [broken] = erased["warnings"]
    assert broken.startswith("shop:order9 is left breaking shop:OrderShape")
    ok(erase(root, "shop:order9"))
    load(root, "<urn:x:inn> <http://www.w3.org/2002/07/owl#sameAs> <urn:x:alias> .")
    [alias] = ok(erase(root, "urn:x:inn", dry_run=True))["warnings"]
    assert alias.startswith("urn:x:alias was stated to be the same")


def test_open_calls_are_settled_first_and_then_lose_what_they_held(server, root, bot):
    teller, holder = Teller(bot), "zqholder"
    number, other = teller.open(900, holder=holder), teller.open(10)
    iri = f"urn:doxa:record:https://bank.example.org/Account/{number}"
    run = ok(bot.post("/runs", json={"facts": {"customer": holder}}))["id"]
    found = teller.call("get_account", name=holder, hint="zqhint")
    teller.done(found, {"number": number, "holder": holder, "balance": 900})
    teller.failed(teller.call("withdraw", account=number, amount=1), "zqerror")
    teller.done(teller.call("deposit", account=number, amount=1), "zqresult")
    waiting = teller.call("transfer", 202, account=number, to=other, amount=600)
    held = [teller.call("bonus", account=number, amount=1)]
    held += [teller.call("bonus", run=run, account=other, amount=1)]
    apart = teller.call("deposit", account=teller.open(0), amount=5)
    marks = holder, "zqhint", "zqerror", "zqresult"
    assert found_in(server.data, *marks).keys() == set(marks)

    refusal = erase(root, iri)
    assert code(refusal) == (409, "call-open")
    assert refusal.json()["calls"] == [call["call"] for call in held]
    assert ok(erase(root, iri, dry_run=True))["warnings"] == [refusal.json()["detail"]]
    for call in held:
        teller.done(call)
    ok(erase(root, iri))
    assert found_in(server.data, *marks) == {}
    assert [teller.get(call)["status"] for call in (found, waiting)] == ["done", "declined"]
    assert teller.listed(status="waiting") == []
    assert ok(bot.get(f"/runs/{run}"))["ended"]
    assert ask(
        root, "?bonus a bank:Bonus ; bank:amount ?n FILTER NOT EXISTS { ?bonus bank:account ?a }"
    )
    assert teller.done(apart)["status"] == "done"


def test_a_verdict_that_rested_on_erased_data_says_so_in_a_replay(root, bot):
    paid = ok(send(bot, refund("shop:order2", 100)))
    over = validate(bot, refund("shop:order2", 1))
    assert ok(erase(root, paid["action_id"]))["verdicts"] == [paid["id"]]
    replayed = ok(root.post(f"/verdicts/{over['id']}/replay"))
    assert not replayed["same"]
    assert "may have needed was erased" in replayed["erased"]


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
