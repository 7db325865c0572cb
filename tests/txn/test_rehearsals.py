"""What a reader has worked out for a write is used only if it still holds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from doxa import KnowledgeBase
from doxa.store.log.log import Log
from doxa.txn.engine import Engine
from tests.features.beliefs.support import ok
from tests.features.graphs.support import PREFIX, peopled, update, values
from tests.reasoner.test_service import pack
from tests.txn.test_shares import SLOW, spin

FREE = PREFIX + "CONSTRUCT { ?x a :Free } WHERE { ?x a :Room FILTER NOT EXISTS { ?x :guest ?y } }"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsals")
    with KnowledgeBase(folder / "store") as kb:
        kb.install(pack(folder, free=FREE))
        yield kb


def overtake(monkeypatch, kb, *updates):
    """After each rehearsal, commit the next of these. Returns the list of rehearsals."""
    rehearse, left, rehearsals = Engine.rehearse, list(updates), []

    def overtaken(*arguments):
        rehearsals.append(result := rehearse(*arguments))
        if left:
            kb.update(PREFIX + left.pop(0))
        return result

    monkeypatch.setattr(Engine, "rehearse", overtaken)
    return rehearsals


def found(kb):
    return sorted(row["x"].value for row in kb.query(PREFIX + "SELECT ?x { :found :is ?x }"))


@pytest.mark.parametrize(
    ("before", "where", "meanwhile"),
    [
        (":a :p 1", ":a :p ?x", "INSERT DATA { :a :p 2 }"),
        (":a :p 1, 2", ":a :p ?x", "DELETE DATA { :a :p 2 }"),
        (":a :p 1", ":a ?p ?x", "INSERT DATA { :a :q 2 }"),
        (":a :p 1", "?x :p 01", "INSERT DATA { :b :p 1 }"),
        (":a :p 1", ":a :p ?x FILTER NOT EXISTS { :a :q ?x }", "INSERT DATA { :a :q 1 }"),
        (":a :p 1", ":a :p ?x MINUS { :a :q ?x }", "INSERT DATA { :a :q 1 }"),
        (":a :p 1", "SELECT (SUM(?n) AS ?x) { ?s :p ?n }", "INSERT DATA { :b :p 2 }"),
        (":a :p :b", ":a :p+ ?x", "INSERT DATA { :b :p :c }"),
        (":a :p :b", ":a !:p ?x", "INSERT DATA { :a :q :c }"),
        (":a :p :b", "?x :p? ?x FILTER (?x = :c)", "INSERT DATA { :c :q :d }"),
        (":Cat rdfs:subClassOf :Pet", "?x a :Pet", "INSERT DATA { :tom a :Cat }"),
        (":a :p 1", ":b :p ?x", "INSERT DATA { :a owl:sameAs :b }"),
        (":a a :Room", "?x a :Free", "INSERT DATA { :a :guest :b }"),
        (":a a :Room", "?x a :Open", "INSERT DATA { :Free rdfs:subClassOf :Open }"),
        (":a a :Room", "?x a :Open", "INSERT DATA { :Free owl:sameAs :Open }"),
        (":a :p 1", "GRAPH ?x { :a :p 1 }", "INSERT DATA { GRAPH :g { :a :p 1 } }"),
        (":a :p 1", "GRAPH ?x {}", "INSERT DATA { GRAPH :g { :b :q 1 } }"),
        ("GRAPH :g { :a :p 1 }", "GRAPH :g { :a :p ?x }", "DROP GRAPH :g"),
    ],
)
def test_an_update_sees_the_commit_that_overtook_it(store, monkeypatch, before, where, meanwhile):
    def answers():
        return sorted(row["x"].value for row in store.query(f"{PREFIX}SELECT ?x {{ {where} }}"))

    store.update(f"{PREFIX}DROP ALL ; INSERT DATA {{ {before} }}")
    earlier = answers()
    overtake(monkeypatch, store, meanwhile)
    store.update(f"{PREFIX}INSERT {{ :found :is ?x }} WHERE {{ {where} }}")
    assert found(store) == answers() != earlier


def test_an_earlier_operation_entails_more_after_the_commit_that_overtook_it(store, monkeypatch):
    store.update("DROP ALL")
    overtake(monkeypatch, store, "INSERT DATA { :Cat rdfs:subClassOf :Pet }")
    store.update(
        PREFIX + "INSERT DATA { :tom a :Cat } ; INSERT { :found :is ?x } WHERE { ?x a :Pet }"
    )
    assert found(store) == ["urn:x:tom"]


def test_an_update_copies_nothing_that_was_hidden_meanwhile(tmp_path, monkeypatch):
    rehearse, file = Engine.rehearse, tmp_path / "pin.ttl"
    file.write_text(PREFIX + ":safe :pin 1234 .")
    with peopled(tmp_path / "store"):
        pass
    with KnowledgeBase(tmp_path / "store") as kb:

        def overtaken(*arguments):
            result = rehearse(*arguments)
            kb.load(file, graph="urn:x:g", visibility="private", replace=True)
            return result

        kb.load(file, graph="urn:x:g")
        monkeypatch.setattr(Engine, "rehearse", overtaken)
        copy = PREFIX + "INSERT { :found :is ?x } WHERE { GRAPH :g { :safe :pin ?x } }"
        assert kb.speaking_as("uma").update(copy)["added"] == 0


def test_a_commit_about_other_things_costs_no_second_try(store, monkeypatch):
    store.update(PREFIX + "DROP ALL ; INSERT DATA { :a :p 1 }")
    rehearsals = overtake(monkeypatch, store, "INSERT DATA { :b :p 2 . :a :q 3 }")
    monkeypatch.setattr("doxa.txn.session.SLOW_SECONDS", 0)
    store.update(PREFIX + "INSERT { :found :is ?x } WHERE { :a :p ?x }")
    assert (found(store), len(rehearsals)) == (["1"], 1)


def test_an_update_is_not_overtaken_for_ever(store, monkeypatch):
    store.update("DROP ALL")
    overtake(monkeypatch, store, *(f"INSERT DATA {{ :a :p {n} }}" for n in range(9)))
    monkeypatch.setattr("doxa.txn.session.SLOW_SECONDS", 0)
    store.update(PREFIX + "INSERT { :found :is ?x } WHERE { :a :p ?x }")
    assert found(store) == ["0", "1", "2"]


def test_racing_updates_lose_no_increment(tmp_path):
    increment = "DELETE { :a :n ?n } INSERT { :a :n ?m } WHERE { :a :n ?n BIND (?n + 1 AS ?m) }"
    with peopled(tmp_path) as server, ThreadPoolExecutor(8) as threads:
        clients = [server.client("ann"), server.client("bot")] * 20
        ok(update(clients[0], "INSERT DATA { :a :n 0 }"))
        list(threads.map(lambda client: ok(update(client, increment)), clients))
        assert values(clients[0], ":a :n ?x") == ["40"]


def test_verdicts_are_logged_in_the_order_of_their_times(kb, monkeypatch):
    append, times = Log.append, []

    def noting(log, entry):
        times.extend(record.time for record in entry.records if record.kind == "verdict")
        append(log, entry)

    kb.install(SLOW)
    monkeypatch.setattr(Log, "append", noting)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: (kb.validate if n % 2 else kb.propose)(spin(n % 7)), range(60)))
    assert len(times) == 60
    assert times == sorted(set(times))
