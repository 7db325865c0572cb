"""However a load is divided, it is one commit with one result."""

import shutil
from random import Random

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.rdf.terms import to_nquads
from doxa.store.log.commits import Change
from doxa.store.shelf import Shelf
from doxa.store.views import entailment
from doxa.store.views.history import change_between, replay
from tests.reasoner import ontologies
from tests.reasoner.ontologies import USUAL, seeds, statement
from tests.reasoner.support import Store, context_in, declared, recomputed, turtle
from tests.txn.bulk.support import facts, file_of, filler, holds, opened

GRAPHS = ["<urn:x:a>", "<urn:x:b>", "<urn:doxa:default:family>", "<urn:doxa:default:staff>"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("batches"), load_batch=5) as kb:
        yield kb


def named(triples):
    return [triple for triple in triples if "_:" not in triple[2]]


def seen(kb):
    return named(facts(kb)), named(facts(kb.speaking_as(None)))


@pytest.mark.parametrize("seed", seeds(1))
def test_batches_give_what_one_edit_gives_and_so_does_their_replay(tmp_path, seed):
    random, forms = Random(seed), USUAL + ontologies.FACTS * 8
    said = [[(*t, g) for t in statement(random, forms)] for g in random.choices(GRAPHS, k=70)]
    for name, parts in {"first": said[:50], "second": said[25:] + said[30:35]}.items():
        (tmp_path / f"{name}.nq").write_text(to_nquads([q for quads in parts for q in quads]))
    results = []
    for name, settings in {"whole": {}, "split": {"load_batch": 9}}.items():
        with KnowledgeBase(tmp_path / name, **settings) as kb:
            first = kb.load(tmp_path / "first.nq"), seen(kb)
            second = kb.load(tmp_path / "second.nq", replace=True), seen(kb)
            counted = "read", "added", "removed"
            results.append([([r[key] for key in counted], s) for r, s in (first, second)])
            assert (first[0]["clash_count"] > 0) == bool(kb.at(2).inconsistencies()["clashes"])
            assert kb.commit == 3
            assert named(facts(kb.at(2))) == first[1][0]
    assert results[0] == results[1]

    shutil.rmtree(tmp_path / "split" / "index")
    with KnowledgeBase(tmp_path / "split", load_batch=9) as kb:
        assert seen(kb) == results[0][1][1]


def test_a_later_batch_may_supply_what_a_shape_requires(store, tmp_path):
    text = f":o1 a :Order . {filler(12)} :o1 :buyer :b1 . {filler(12, 'g')} :b1 a :Buyer ."
    assert store.load(file_of(tmp_path, text))["added"] == 27


def test_the_faults_of_all_batches_are_named_and_nothing_stays(store, tmp_path):
    before, text = store.commit, f":o2 a :Order . {filler(12, 'h')} :o3 a :Order . {filler(9, 'i')}"
    with pytest.raises(DoxaError) as refusal:
        store.load(file_of(tmp_path, text))
    assert [v["focus"][-2:] for v in refusal.value.extra["violations"]] == ["o2", "o3"]
    assert store.commit == before
    assert not holds(store, ":h1 :weighs 1")


def test_a_clash_between_batches_is_found_once(store, tmp_path):
    file = file_of(tmp_path, f":tom a :Cat . {filler(12, 'j')} :tom a :Dog .")
    with pytest.raises(DoxaError, match="cax-dw"):
        store.load(file, strict=True)
    assert store.load(file)["clash_count"] == 1


def test_a_later_batch_takes_back_what_rested_on_absence(store, tmp_path):
    store.load(file_of(tmp_path, f":r1 a :Room . :r2 a :Room . {filler(12, 'k')} :r1 :guest :g ."))
    assert (holds(store, ":r1 a :Free"), holds(store, ":r2 a :Free")) == (False, True)


def test_one_load_does_not_replace_what_it_senses_itself(store, tmp_path):
    store.update(declared("INSERT DATA { :m0 :reads 99 }"))
    text = " ".join(f":m{n % 4} :reads {n} ; :born {n} ." for n in range(16))
    assert store.load(file_of(tmp_path, text))["removed"] == 1
    assert len(facts(store, "?s :reads ?o")) == len(facts(store, "?s :born ?o")) == 16


def test_a_static_fact_may_gain_values_in_several_batches(store, tmp_path):
    text = " ".join(f":room{n} :adjoins :hall ." for n in range(16))
    store.load(file_of(tmp_path, text))
    assert len(facts(store, "?s :adjoins ?o")) == 32
    with pytest.raises(DoxaError, match="is Static"):
        store.load(file_of(tmp_path, f"{filler(12, 'n')} :annex :adjoins :hall ."))


def test_a_replacement_in_batches_changes_no_static_fact(store, tmp_path):
    store.load(file_of(tmp_path, f":once :born 1 . {filler(6, 'o')}"), graph="urn:x:once")
    file = file_of(tmp_path, f":once :born 2 . {filler(6, 'o')}")
    with pytest.raises(DoxaError, match="is Static"):
        store.load(file, graph="urn:x:once", replace=True)


def test_a_clash_that_outlasts_a_replacement_is_not_its_doing(store, tmp_path):
    text = ":purrs rdfs:domain :Cat . :odd a :Dog ; :purrs {} . " + filler(6, "p")
    store.load(file_of(tmp_path, text.format(1)), graph="urn:x:odd")
    file = file_of(tmp_path, text.format(2))
    assert store.load(file, graph="urn:x:odd", replace=True, strict=True)["clash_count"] == 0


def test_a_replacement_keeps_a_sensed_blank_node_beside_a_literal(store, tmp_path):
    file = file_of(tmp_path, f":gauge :seen [ :weighs 1 ], 2 . {filler(6, 'q')}")
    for _ in range(2):
        store.load(file, graph="urn:x:gauge", replace=True)
        assert holds(store, ":gauge :seen [ :weighs 1 ], 2")


def test_a_triple_that_several_batches_state_has_a_time(store, tmp_path):
    store.load(file_of(tmp_path, f":twice :p 1 . {filler(6, 'r')} " * 3))
    assert store.explain("urn:x:twice", "urn:x:p", "1")["proof"]["commit"] == store.commit


def test_a_replay_holds_nothing_that_a_load_only_stated_again(store, tmp_path):
    for count in (20, 21):
        store.load(file_of(tmp_path, filler(count, "s")), graph="urn:x:same", replace=True)
    assert len(change_between(store._session.engine.log, store.commit - 1, store.commit)) == 1


def test_a_syntax_error_after_many_batches_leaves_no_file(store, tmp_path):
    with pytest.raises(DoxaError) as refusal:
        store.load(file_of(tmp_path, f"{filler(5000, 'l')} oops"))
    assert refusal.value.code == "syntax-error"
    assert not list(store._session.engine.scratch.rglob("shelf-*"))


def test_a_shelf_that_is_being_read_outlasts_its_folder(tmp_path):
    shelf = Shelf(tmp_path)
    for item in "abc":
        shelf.append(item)
    first = next(items := iter(shelf))
    shutil.rmtree(tmp_path)
    assert [first, *items] == ["a", "b", "c"]


def test_a_batch_that_entails_too_much_for_the_memory_is_halved(tmp_path):
    store = Store(context_in(tmp_path, writer_memory_mb=1))
    store.insert(turtle(" ".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(30))))
    members = turtle(" ".join(f":i{n} a :C0 ." for n in range(100)))
    change = Change({(*triple, "<urn:doxa:default>") for triple in members})
    with pytest.raises(entailment.Overflow):
        entailment.entail(store.replica, change, divisible=True)
    replay(store.replica, change)
    assert store.view() == recomputed({*store.asserted(), *members})
