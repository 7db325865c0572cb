"""Other writes go on while the loader works, and the load is judged as if it came after them."""

import shutil
import time

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.features.graphs.loading import Load, load
from doxa.rdf.formats import Source
from doxa.store.workers.children import Child
from doxa.txn import beside, loader
from tests.reasoner.support import declared
from tests.txn.bulk.support import facts, file_of, filler, holds, opened


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside")
    with opened(folder, small_load_bytes=1, load_batch=20) as kb:
        kb.update(
            """INSERT DATA { <urn:doxa:entity:bot> a mem:Person ; mem:name "bot" ;
                mem:type_enum "Agent" }"""
        )
        yield kb
        standing = facts(kb)
    shutil.rmtree(folder / "store" / "index")
    with KnowledgeBase(folder / "store") as rebuilt:
        assert facts(rebuilt) == standing


def overtake(monkeypatch, after, *writes):
    """Each time that a helper has run this job, make the next write. Returns the list of runs."""
    run, left, runs = Child.run, list(writes), []

    def overtaken(child, job, control):
        result = run(child, job, control)
        if getattr(job, "func", job) is after:
            runs.append(job)
            if left:
                left.pop(0)()
        return result

    monkeypatch.setattr(Child, "run", overtaken)
    return runs


def updating(kb, text):
    return lambda: kb.update(declared(text))


def test_what_follows_from_both_is_there_without_starting_again(store, tmp_path, monkeypatch):
    store.update(declared("INSERT DATA { :c :within :gone . :r a :Room }"))
    meanwhile = """INSERT DATA { :b :within :c . :weighs rdfs:domain :Heavy } ;
        DELETE DATA { :c :within :gone }"""
    tries = overtake(monkeypatch, loader.prepare, updating(store, meanwhile))
    overtake(monkeypatch, beside.warm_up, updating(store, "INSERT DATA { :c :within :d }"))
    assert holds(store, ":r a :Free")
    before = store.commit
    store.load(file_of(tmp_path, f":a :within :b . {filler(50)} :r :guest :g ."))

    assert (len(tries), store.commit) == (1, before + 3)
    assert holds(store, ":a :within :c, :d . :f7 a :Heavy")
    assert not holds(store, "{ ?x :within :gone } UNION { :r a :Free }")
    assert holds(store.at(before + 2), ":b :within :d . :r a :Free")
    assert not holds(store.at(before + 2), ":a ?p ?o")
    times = [commit["time"] for commit in store.commits(limit=3)]
    assert times in (sorted(times), sorted(times, reverse=True))


@pytest.mark.parametrize(
    ("before", "loaded", "meanwhile", "after"),
    [
        ("", ":s1 :p 1 .", "INSERT DATA { GRAPH :g { :s1 :p 1 } }", ["1"]),
        (":s2 :p 1", ":s2 :p 1 .", "DELETE DATA { GRAPH :g { :s2 :p 1 } }", ["1"]),
        ("", ":s3 :reads 1 .", "INSERT DATA { GRAPH :g { :s3 :reads 2 } }", ["1"]),
    ],
)
def test_a_load_starts_again_where_the_order_matters(
    store, tmp_path, monkeypatch, before, loaded, meanwhile, after
):
    store.update(declared(f"INSERT DATA {{ GRAPH :g {{ :other :p 0 . {before} }} }}"))
    overtake(monkeypatch, loader.prepare, updating(store, meanwhile))
    report = store.load(file_of(tmp_path, loaded), graph="urn:x:g")
    rows = store.query(declared(f"SELECT ?o {{ GRAPH :g {{ {loaded.split()[0]} ?p ?o }} }}"))
    assert [row["o"].value for row in rows] == after
    assert report["added"] == ("INSERT DATA { GRAPH :g { :s1" not in meanwhile)


def test_a_replacement_removes_what_came_meanwhile(store, tmp_path, monkeypatch):
    store.update(declared("INSERT DATA { GRAPH :h { :old :p 1 } }"))
    overtake(
        monkeypatch, loader.prepare, updating(store, "INSERT DATA { GRAPH :h { :late :p 1 } }")
    )
    store.load(file_of(tmp_path, ":new :p 1 ."), graph="urn:x:h", replace=True)
    assert [row[0] for row in facts(store, "GRAPH :h { ?s ?p ?o }")] == ["<urn:x:new>"]


@pytest.mark.parametrize(
    ("before", "loaded", "meanwhile", "code"),
    [
        (
            ":b a :Buyer",
            ":o a :Order ; :buyer :b .",
            "DELETE DATA { :b a :Buyer }",
            "shape-violation",
        ),
        (":x :owns :rex", ":owns rdfs:range :Dog .", "INSERT DATA { :rex a :Cat }", "clash"),
        ("", ":e :born 1 .", "INSERT DATA { GRAPH :g { :e :born 2 } }", "static-fact"),
    ],
)
def test_a_load_is_refused_for_what_came_meanwhile(
    store, tmp_path, monkeypatch, before, loaded, meanwhile, code
):
    store.update(declared(f"INSERT DATA {{ {before} }}"))
    overtake(monkeypatch, loader.prepare, updating(store, meanwhile))
    commit = store.commit
    with pytest.raises(DoxaError) as refusal:
        store.load(file_of(tmp_path, loaded), strict=True)
    assert (refusal.value.code, store.commit) == (code, commit + 1)


def test_a_load_and_a_later_write_cannot_forge_a_fact_between_them(store, tmp_path, monkeypatch):
    store.update(declared("INSERT DATA { :unlocks rdfs:range :Unlocked }"))
    overtake(monkeypatch, loader.prepare, updating(store, "INSERT DATA { :door a :Door }"))
    with pytest.raises(DoxaError) as refusal:
        store.speaking_as("bot").load(file_of(tmp_path, ":key :unlocks :door ."))
    assert refusal.value.code == "controllable-fact"


def test_a_load_cannot_keep_up_a_fact_that_was_ended_meanwhile(store, tmp_path, monkeypatch):
    store.update(declared("INSERT DATA { :frees rdfs:range :Unlocked }"))
    store.load(file_of(tmp_path, ":gate a :Door . :code :frees :gate ."), graph="urn:x:gate")
    locked = file_of(tmp_path, ":gate a :Door .", "locked.ttl")
    other = store._session.using()

    def lock():
        other.write(load, Load((Source.of_file(locked),), "<urn:x:gate>", replace=True))

    overtake(monkeypatch, loader.prepare, lock)
    with pytest.raises(DoxaError) as refusal:
        store.speaking_as("bot").load(file_of(tmp_path, ":spare :frees :gate ."))
    assert refusal.value.code == "controllable-fact"
    assert not holds(store, ":gate a :Open")


@pytest.mark.parametrize("ballast", [0, 10_001])
def test_a_load_answers_for_a_clash_that_was_ended_meanwhile(tmp_path, monkeypatch, ballast):
    """With ballast, that commit is too large to be passed on as a delta."""
    text = ":feeds rdfs:range :Cat . :hybrid a :Dog . :one :feeds :hybrid ."
    ending = f"DELETE DATA {{ :one :feeds :hybrid }} ; INSERT DATA {{ {filler(ballast)} }}"
    with opened(tmp_path, small_load_bytes=1) as store:
        store.load(file_of(tmp_path, text))
        overtake(monkeypatch, loader.prepare, updating(store, ending))
        with pytest.raises(DoxaError, match="cax-dw"):
            store.load(file_of(tmp_path, ":two :feeds :hybrid ."), strict=True)


@pytest.mark.parametrize(
    ("before", "believed", "meanwhile", "code"),
    [
        (":u a :Buyer", ":v a :Order ; :buyer :u .", "DELETE DATA { :u a :Buyer }", "shape"),
        (":pets rdfs:range :Cat", ":w a :Dog .", "INSERT DATA { :x :pets :w }", "clash"),
    ],
)
def test_loaded_beliefs_answer_for_shared_data_that_came_meanwhile(
    store, tmp_path, monkeypatch, before, believed, meanwhile, code
):
    ann = '<urn:doxa:entity:ann> a mem:Person ; mem:name "ann"'
    store.update(declared(f"INSERT DATA {{ {ann} . {before} }}"))
    overtake(monkeypatch, loader.prepare, updating(store, meanwhile))
    with pytest.raises(DoxaError) as refusal:
        store.speaking_as("ann").load(file_of(tmp_path, believed), strict=True)
    assert refusal.value.code.startswith(code)


def test_a_speaker_who_is_demoted_meanwhile_loses_the_right_to_load(store, tmp_path, monkeypatch):
    agent = '<urn:doxa:entity:temp> mem:type_enum "Agent"'
    store.update(
        f'INSERT DATA {{ <urn:doxa:entity:temp> a mem:Person ; mem:name "temp" . {agent} }}'
    )
    overtake(monkeypatch, loader.prepare, updating(store, f"DELETE DATA {{ {agent} }}"))
    with pytest.raises(DoxaError) as refusal:
        store.speaking_as("temp").load(file_of(tmp_path, ":t :p 1 ."), graph="urn:x:g")
    assert refusal.value.status == 403


def test_a_load_that_is_always_overtaken_ends_in_the_writer(store, tmp_path, monkeypatch):
    writes = [updating(store, f"INSERT DATA {{ :busy :p {n} }}") for n in range(9)]
    tries = overtake(monkeypatch, loader.prepare, *writes)
    store.load(file_of(tmp_path, f":busy :p 99 . {filler(30, 'g')}"))
    assert len(tries) == 3
    assert holds(store, ":busy :p 0, 1, 2, 99 . :g29 :weighs 29")


def test_an_erasure_meanwhile_leaves_nothing_in_the_loaders_clone(store, tmp_path, monkeypatch):
    store.update('INSERT DATA { <urn:doxa:entity:secret> a mem:Person ; mem:name "Zebulon" }')
    overtake(monkeypatch, loader.prepare, lambda: store.erase("secret"))
    store.load(file_of(tmp_path, ":after :p 1 ."))
    assert holds(store, ":after :p 1")
    assert not holds(store, '?who ?p "Zebulon"')


def test_the_index_is_compacted_and_the_side_indexes_filled_unasked(tmp_path, monkeypatch):
    with KnowledgeBase(tmp_path / "store") as kb:
        engine = kb._session.engine
        during = updating(kb, "INSERT DATA { :during :p 1 }")
        compactions = overtake(monkeypatch, beside._compact, during)
        kb.load(file_of(tmp_path, filler(11_000)))

        def work():
            gauges = (gauge for service in engine.services for gauge in service.gauges())
            return next(g.value for g in gauges if g.name == "doxa_background_work")

        assert work() == 2
        while work():
            time.sleep(0.1)
        assert len(compactions) == 1
        assert (tmp_path / "store" / "side" / "stamps-3.sqlite").stat().st_size
        kb.update(declared("INSERT DATA { :after :p 1 }"))
    with KnowledgeBase(tmp_path / "store") as kb:
        assert holds(kb, ":during :p 1 . :after :p 1 . :f10999 :weighs 10999")
        assert kb._session.engine.follower.repairs == 0


def test_only_a_load_that_doubles_a_store_in_use_compacts_it_first(tmp_path):
    with KnowledgeBase(tmp_path / "store", small_load_bytes=1) as kb:
        engine = kb._session.engine
        engine.services.close()
        assert not holds(kb, ":a1 :weighs 1")
        for name, count, is_compacted in ("a", 12_000, True), ("b", 10_500, False):
            kb.load(file_of(tmp_path, filler(count, name)))
            assert engine.replicas.is_compacted == is_compacted
            assert holds(kb, f":{name}1 :weighs 1")
