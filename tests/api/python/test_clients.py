"""`Client` and `AsyncClient` are `KnowledgeBase`, on a server."""

import asyncio
import gzip
import inspect
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from doxa import AsyncClient, Client, DoxaError, KnowledgeBase
from doxa.api.python import knowledge_base, local_calls, local_history, local_recall
from doxa.errors import BadInput, Unauthenticated
from doxa.features.entities.writing import NewEntity, create
from tests.api.python.support import PEOPLE, TILL, TOKEN, awaited, register
from tests.servers import Server

EXACT = Decimal("12345678901234567890.123456789012345678")
LARGE = 2**80 + 1
ODD_ID = "a/b ?#%é"


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def signature(method):
    """With the annotations that only a type checker imports."""
    import pandas

    names = (
        vars(knowledge_base)
        | vars(local_calls)
        | vars(local_history)
        | vars(local_recall)
        | inspect.unwrap(method).__globals__
        | {"pandas": pandas}
    )
    found = inspect.signature(method)

    def resolved(annotation):
        return eval(annotation, names) if isinstance(annotation, str) else annotation

    parameters = [p.replace(annotation=resolved(p.annotation)) for p in found.parameters.values()]
    return inspect.Signature(parameters, return_annotation=resolved(found.return_annotation))


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_the_methods_and_signatures_are_the_same(kind):
    assert public(kind) == public(KnowledgeBase)
    for name in public(kind) - {"commit"}:
        assert signature(getattr(kind, name)) == signature(getattr(KnowledgeBase, name)), name
        is_awaited = kind is AsyncClient and name not in ("at", "speaking_as", "guard")
        assert inspect.iscoroutinefunction(getattr(kind, name)) == is_awaited, name


class Failure(dict):
    def __missing__(self, _):
        raise self["error"]


class Recorder:
    """Notes what each method gives or raises."""

    def __init__(self, store, notes):
        self._store, self.notes = store, notes

    def __getattr__(self, name):
        if name == "commit":
            self.notes.append((name, self._store.commit))
            return self.notes[-1][1]
        if name in ("at", "speaking_as"):
            return lambda given: Recorder(getattr(self._store, name)(given), self.notes)

        def record(*args, **kwargs):
            try:
                result = getattr(self._store, name)(*args, **kwargs)
            except DoxaError as error:
                result = Failure(error=error)
                self.notes.append((name, type(error), error.as_json()))
            else:
                shown = result.to_dict() if name == "dataframe" else result
                self.notes.append((name, shown))
            return result

        return record


def data_scenario(kb, folder):
    assert kb.install(TILL)["changed"]
    kb.install("no-such-pack")
    kb.schema("till")
    kb.schema("no-such-pack")
    kb.prompt("till")
    accounts = [
        {"id": ODD_ID, "balance": EXACT, "points": LARGE, "opened": date(2024, 2, 29)},
        {"id": "..", "balance": 100},
    ]
    kb.import_records({"Purse": accounts}, dry_run=True)
    sources = [("Purse", accounts), ("Purse", folder / "more.csv")]
    assert kb.import_records(sources, date_order="dmy")["added"] == 3
    kb.import_records({"Purse": [{"id": "bad", "balance": "much"}]})
    stored = kb.record("Purse", ODD_ID)
    assert (stored["balance"], stored["points"]) == (EXACT, LARGE)
    assert kb.record("till:Purse", "..")["balance"] == 100
    kb.record("Purse", "nobody")
    select = "SELECT ?a ?b ?p ?o { ?a till:balance ?b; till:points ?p; till:opened ?o }"
    assert kb.rows(select) == [{"a": ODD_ID, "b": EXACT, "p": LARGE, "o": date(2024, 2, 29)}]
    kb.dataframe(select)
    kb.query(select)
    kb.rows("ASK {}")
    kb.query("SELECT nonsense")

    assert kb.load(folder / "cats.ttl.gz", graph="urn:cats")["read"] == 2
    kb.load(folder / "broken.txt", format="turtle")
    kb.load(folder / "absent.ttl")
    assert kb.query("ASK { <urn:tom> a <urn:Animal> }") is True
    assert kb.query("ASK { <urn:tom> a <urn:Animal> }", infer=False) is False
    kb.query("CONSTRUCT WHERE { <urn:tom> a <urn:Cat> }")
    kb.explain("<urn:tom>", "rdf:type", "<urn:Animal>")
    kb.inconsistencies()
    assert not kb.report(folder / "cats.ttl.gz", shapes=folder / "shapes.ttl")["conforms"]
    kb.report()
    kb.export(output := io.BytesIO(), format="ntriples", graph="urn:cats", inferred=True)
    kb.notes.append(("export", sorted(output.getvalue().splitlines())))
    before = kb.commit
    kb.update('INSERT DATA { <urn:tom> <urn:says> "grüß + &dich" }')
    assert kb.at(before).query("ASK { <urn:tom> <urn:says> ?what }") is False
    kb.at(before).update("INSERT DATA { <urn:a> <urn:b> <urn:c> }")
    kb.diff(before)
    assert len(kb.changes(before, wait=5)["changes"]) == 1
    kb.changes(wait=0.01)
    kb.changes(wait=1e9)
    kb.commits(limit=2)


def gate_scenario(kb):
    pay = {"@type": "Pay", "account": ODD_ID, "amount": 1}
    kb.validate(pay | {"amount": "99999999999999999999"})
    kb.validate("{not json")
    verdict = kb.propose(pay | {"amount": Decimal("0.123456789012345678")}, idempotency_key="once")
    assert kb.record("Purse", ODD_ID)["balance"] == 12345678901234567890
    kb.propose(pay, idempotency_key="once")
    kb.replay(verdict["id"], current_shapes=True)
    first, second = (kb.propose({"@type": "Close", "account": id}) for id in ("..", "c"))
    assert len(kb.approvals()) == 2
    kb.settle(first["approval"], approve=True)
    kb.settle(second["approval"], approve=False, reason="No.")
    kb.settle(second["approval"], approve=True)
    kb.verdicts(limit=5000, offset=1)


def calls_scenario(kb):
    kb.tools()
    run = kb.start_run()
    kb.notes[-1][1]["token"] = "secret"
    paid = kb.call("pay", {"account": "c", "amount": 0.1}, run=run["id"], idempotency_key="k")
    kb.call_done(paid["call"], {"fee": EXACT, "tip": 0.5, "serial": LARGE})
    assert kb.call("pay", {"account": "c", "amount": 0.1}, run=run["id"], idempotency_key="k")[
        "committed"
    ]
    kb.call_failed(paid["call"])
    assert kb.call("pay", {"account": "c", "amount": EXACT})["status"] == "refused"
    held = kb.call_action('{"@type": "Pay", "account": "c", "amount": 1.00}')
    kb.call_failed(held["call"], "Card expired.")
    waiting = kb.call("close", {"account": ODD_ID})
    kb.confirm_call(waiting["call"], approve=False, reason="Not yet.")
    waiting = kb.call_action({"@type": "Close", "account": ODD_ID})
    kb.withdraw_call(waiting["call"])
    kb.get_call(waiting["call"])
    kb.get_call("..")
    assert len(kb.calls(status="done", run=run["id"])) == 1
    kb.calls(limit=2, offset=1)


def speaker_scenario(kb):
    ann = kb.speaking_as("ann")
    ann.beliefs()
    ann.restore_beliefs({})
    ann.stale_beliefs()
    ann.forget_beliefs()
    kb.snapshot("first", graph="urn:cats")
    kb.snapshots()
    kb.delete_snapshot("first")
    kb.delete_snapshot("first")
    ann.uninstall("till")
    kb.uninstall(TILL)
    assert kb.history("ann", limit=2, offset=1)
    ann.erase("urn:tom")
    assert kb.erase("urn:tom", dry_run=True)["quads"] == 2
    kb.erasures()


def recall_scenario(kb):
    kb.update("""INSERT DATA { e:fee a mem:Note ; mem:content "The fee is due" ; mem:refs e:ann ;
        <urn:doxa:extra:sum> 12345678901234567890.123456789012345678 }""")
    [hit] = kb.recall("When is the fee due?", about="ann", since=date(2024, 2, 29), type="Note")
    assert (hit["properties"]["sum"], type(hit["score"])) == (EXACT, float)
    assert kb.recall("fee", until=datetime(2024, 2, 29, 12, tzinfo=UTC)) == []
    kb.recall("fee", since="lately")
    assert [found["id"] for found in kb.search("fees", type="Note", limit=1)] == ["fee"]


def scenario(store, folder):
    kb = Recorder(store, [])
    data_scenario(kb, folder)
    gate_scenario(kb)
    calls_scenario(kb)
    speaker_scenario(kb)
    recall_scenario(kb)
    return kb.notes


def steady(note):
    """Without what differs from store to store: times, hashes and random ids."""
    text = re.sub(r"Decimal\('(\d+)'\)", r"\1", repr(note))  # JSON has no whole decimal.
    text = re.sub(r"20\d\d-\d\d-\d\dT[\d:.]+Z", "TIME", text)
    return re.sub(r"(?=[\da-f-]*[a-f])[\da-f][\da-f-]{15,}", "ID", text)


def test_one_scenario_comes_out_the_same(tmp_path):
    (tmp_path / "more.csv").write_text("id,balance,opened\nc,1.10,04/03/2024\n")
    (tmp_path / "broken.txt").write_text("<urn:a> <urn:b> .")
    cats = "<urn:tom> a <urn:Cat> . <urn:Cat> <http://www.w3.org/2000/01/rdf-schema#subClassOf> "
    (tmp_path / "cats.ttl.gz").write_bytes(gzip.compress(f"{cats} <urn:Animal> .".encode()))
    (tmp_path / "shapes.ttl").write_text(
        "PREFIX sh: <http://www.w3.org/ns/shacl#> <urn:Named> sh:targetClass <urn:Cat> ; "
        "sh:property [ sh:path <urn:name> ; sh:minCount 1 ] ."
    )

    def on_a_server(connect):
        with (
            Server(tmp_path / connect.__name__, api_token=TOKEN) as server,
            connect(server.url, token=TOKEN, speaker="boss") as kb,
        ):
            register(server)
            return scenario(kb, tmp_path)

    with ThreadPoolExecutor() as threads, KnowledgeBase(tmp_path / "folder") as kb:
        runs = threads.map(on_a_server, (Client, awaited))
        for name, role in PEOPLE.items():
            person = NewEntity("Person", {"name": name, **role}, name)
            kb.speaking_as(name)._session.write(create, person)
        expected = scenario(kb.speaking_as("boss"), tmp_path)
    for notes in runs:
        for note, wanted in zip(notes, expected, strict=True):
            assert steady(note) == steady(wanted)
    untried = public(KnowledgeBase) - {name for name, *_ in expected}
    assert untried == {"at", "speaking_as", "check", "close", "guard"}


def test_a_pack_is_checked_here_and_on_the_server(boss, account, tmp_path):
    (pack := tmp_path / "limits").mkdir()
    (pack / "limits.ttl").write_text(
        "PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX till: <https://till.example.org/> "
        "till:Small a sh:NodeShape ; sh:targetClass till:Purse ; sh:property "
        '[ sh:path till:balance ; sh:maxInclusive 1 ; sh:message "Too rich." ] .'
    )
    found = boss.check(pack, TILL)
    assert found.keys() == {"confirmed", "warnings", "problems"}
    assert "Too rich." in str(found["problems"] + found["warnings"])


def test_the_defaults_are_the_command_lines(server, monkeypatch):
    monkeypatch.setenv("DOXA_URL", server.url.removeprefix("http://"))
    monkeypatch.setenv("DOXA_API_TOKEN", TOKEN)
    monkeypatch.setenv("DOXA_SPEAKER", "bot")
    monkeypatch.delenv("DOXA_TOKEN", raising=False)
    with Client() as kb:
        assert kb.start_run()["speaker"] == "bot"
    monkeypatch.setenv("DOXA_TOKEN", "")  # A narrow token that went missing is not made wide.
    with Client() as kb, pytest.raises(Unauthenticated):
        kb.snapshots()


def test_what_cannot_be_sent_is_bad_input(server):
    for url in "ftp://localhost", "localhost:port", "http://":
        with pytest.raises(BadInput, match="not a server's URL"):
            Client(url)
    with Client(server.url, token="half\nsecret") as kb, pytest.raises(BadInput) as raised:
        kb.snapshots()
    assert "secret" not in str(raised.value)


def test_an_async_client_outlives_an_event_loop(server):
    kb = AsyncClient(server.url, token=TOKEN, retries=0)
    assert [asyncio.run(kb.query("ASK {}")) for _ in range(2)] == [True, True]


def test_a_client_imports_nothing_of_the_server():
    code = (
        "import sys, doxa; print(*sys.modules); doxa.Client(), doxa.AsyncClient(); "
        "print(*sys.modules)"
    )
    bare, used = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert not re.findall(r"\b(httpx2|pydantic|pyoxigraph|doxa\.api)\b", bare)
    assert not re.findall(r"\b(doxa\.(?:features|store|txn|web)|fastapi|mcp|rdflib)\b", used)
