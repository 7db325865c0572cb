"""Updates over HTTP."""

from concurrent.futures import ThreadPoolExecutor

from tests.features.graphs.support import PREFIX, refusal, update, values


def test_an_update_is_one_commit(ann):
    before = int(ann.get("/health").headers["doxa-commit"])
    response = update(ann, "INSERT DATA { :a :n 1, 2 } ; DELETE DATA { :a :n 1 }")
    assert (response.json()["added"], response.json()["removed"]) == (1, 0)
    assert int(response.headers["doxa-commit"]) == before + 1
    assert "reason;dur=" in response.headers["server-timing"]


def test_a_failing_operation_undoes_those_before_it(ann):
    response = update(ann, "INSERT DATA { :a :n 1 } ; DROP GRAPH :absent")
    assert refusal(response) == (404, "unknown-graph")
    assert values(ann, ":a :n ?x") == []


def test_deleting_an_inferred_triple_changes_nothing(ann):
    update(ann, "INSERT DATA { :Cat rdfs:subClassOf :Animal . :tom a :Cat }")
    assert update(ann, "DELETE DATA { :tom a :Animal }").json()["removed"] == 0
    assert values(ann, "?x a :Animal") == ["urn:x:tom"]
    update(ann, "DELETE DATA { :tom a :Cat }")
    assert values(ann, "?x a :Animal") == []


def test_a_clash_is_refused_with_its_proof(ann):
    update(ann, "INSERT DATA { :Cat owl:disjointWith :Dog . :tom a :Cat }")
    response = update(ann, "INSERT DATA { :tom a :Dog }")
    assert response.status_code == 409
    assert "cax-dw" in response.text
    assert values(ann, "?x a :Dog") == []


def test_twenty_increments_at_once_add_twenty(ann):
    update(ann, "INSERT DATA { :counter :n 0 }")
    step = "DELETE { ?c :n ?n } INSERT { ?c :n ?next } WHERE { ?c :n ?n BIND (?n + 1 AS ?next) }"
    with ThreadPoolExecutor(20) as threads:
        statuses = list(threads.map(lambda _: update(ann, step).status_code, range(20)))
    assert statuses == [200] * 20
    assert values(ann, ":counter :n ?x") == ["20"]


def test_an_idempotency_key_runs_an_update_once(ann):
    def send(text):
        headers = {"Idempotency-Key": "one-blank"}
        return ann.post("/sparql", data={"update": PREFIX + text}, headers=headers)

    assert send("INSERT DATA { :a :has [] }").json() == send("INSERT DATA { :a :has [] }").json()
    assert len(values(ann, ":a :has ?x")) == 1
    assert refusal(send("INSERT DATA { :b :has [] }")) == (422, "idempotency-key-reused")


def test_drop_all_spares_people_and_packs(ann):
    packs = values(ann, "?x a owl:Class")
    update(ann, "INSERT DATA { :a :n 1 GRAPH :g { :a :n 2 } } ; DROP ALL").raise_for_status()
    assert values(ann, ":a :n ?x") == []
    assert len(values(ann, "?x a mem:Person")) == 4
    assert values(ann, "?x a owl:Class") == packs


def test_a_term_too_long_to_store_is_refused(ann):
    doublings = " ".join(f"BIND (CONCAT(?s{n}, ?s{n}) AS ?s{n + 1})" for n in range(14))
    text = f'INSERT {{ :a :n ?s14 }} WHERE {{ BIND ("{"x" * 1000}" AS ?s0) {doublings} }}'
    assert refusal(update(ann, text)) == (413, "too-large")
