"""Recall with a real model, which the first run fetches from the Hugging Face hub."""

import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from doxa.api.opening import open_store
from doxa.errors import DoxaError
from doxa.features.entities import writing
from doxa.features.entities.writing import NewEntity
from doxa.features.erasure.erasing import erase
from doxa.features.search.recall import model
from doxa.features.search.recall.asking import answer, ask
from doxa.features.search.recall.cosines import Cosines
from doxa.features.search.recall.embedder import Embedder, Order, exchange
from doxa.features.search.recall.index import RecallIndex
from doxa.features.search.recall.questions import Meaning, Question
from doxa.features.search.recall.vectors import Vectors
from doxa.settings import Settings
from doxa.store.log.sqlite import SqliteDatabase
from tests.features.entities.support import create, register
from tests.features.erasure.support import found_in
from tests.features.search.memories import (
    MODEL,
    backlog,
    by_bm25s,
    conversations,
    recall,
    recalled,
    remember,
    shares,
    wait_for_vectors,
)
from tests.servers import Server

TURNS, QUESTIONS = conversations()
NOTES = {"car": "The clutch needs replacing", "dog": "Biscuit wants a walk twice a day"}
PARAPHRASE = Question("vehicle repairs")


@pytest.fixture(scope="module")
def by_words(tmp_path_factory):
    """A store that has never had a model, and how well it recalls."""
    with Server(tmp_path_factory.mktemp("meaning")) as server:
        register(server)
        remember(ann := server.client("ann"), TURNS)
        assert backlog(ann) is None
        return server.data, shares(QUESTIONS, lambda q: recalled(ann, q))


@pytest.fixture(scope="module")
def server(by_words):
    with Server(by_words[0], embedding_model=MODEL) as server:
        wait_for_vectors(server.client())
        yield server


@pytest.mark.parametrize("stemmed", [False, True])
def test_words_alone_do_as_well_as_plain_bm25(by_words, stemmed):
    theirs = shares(QUESTIONS, by_bm25s(TURNS, stemmed))
    assert all(ours >= plain > 0 for ours, plain in zip(by_words[1], theirs, strict=True))


def test_the_model_adds_to_that(server, by_words):
    both = shares(QUESTIONS, lambda q: recalled(server.client("ann"), q))
    assert all(ours > words + 0.1 for ours, words in zip(both, by_words[1], strict=True))


def test_a_backlog_of_hidden_text_changes_no_score_and_holds_up_no_note(server):
    ann, root = server.client("ann"), server.client("root")
    asked = list(QUESTIONS)[::20]
    before = [recall(ann, q) for q in asked]
    lines = (f'<urn:x:{n}> <urn:x:p> "{q} {n}" .' for n, q in enumerate([*QUESTIONS] * 20))
    graph = {"graph": "urn:x:hidden"}
    hidden = graph | {"format": "turtle", "visibility": "private"}
    root.put("/store", params=hidden, content="".join(lines)).raise_for_status()
    while not 1 < backlog(ann) < len(QUESTIONS) * 20:
        time.sleep(0.05)
    assert [recall(ann, q) for q in asked] == before

    note = create(ann, "Note", content="The zeppelin is moored at Cardington")
    assert recalled(ann, "Where is the zeppelin?")[0] == note
    while note not in recalled(ann, "airship"):
        time.sleep(0.05)
    assert backlog(ann) > 1

    root.delete("/store", params=graph).raise_for_status()
    ann.delete(f"/entities/{note}").raise_for_status()
    wait_for_vectors(ann)
    assert [recall(ann, q) for q in asked] == before


def test_any_question_is_answered_or_refused_clearly(server):
    ann = server.client("ann")
    assert recall(ann, "") == recall(ann, "?") == []
    assert len(recall(ann, "dentist" * 3000)) == len(recall(ann, "🦷\0")) == 10


def fetched():
    return Path(snapshot_download(MODEL, allow_patterns="tokenizer.json", local_files_only=True))


def settled(session):
    while next(session.engine.services.find(Embedder).gauges()).value:
        time.sleep(0.05)
    return ask(session, PARAPHRASE)


def test_vectors_outlast_a_restart_but_not_a_rebuild_or_their_model(tmp_path):
    with closing(open_store(tmp_path, Settings(embedding_model=MODEL), serving=True)) as session:
        for id, text in NOTES.items():
            session.write(writing.create, NewEntity("Note", {"content": text}, id))
        hits = settled(session)
        assert [hit["id"] for hit in hits] == ["car"]
        session.engine.replicas.discard_side_indexes()
        assert settled(session) == hits

    same = model.load(Settings(embedding_model=str(fetched())))
    meaning = Meaning(same.fingerprint, same.of_question(PARAPHRASE.words))
    with closing(open_store(tmp_path, Settings())) as session:  # In which nothing embeds.
        assert session.read(answer, PARAPHRASE, meaning) == hits
        assert session.read(exchange, Order(same.fingerprint, 100, 10), []) == ([], 0)

        due, count = session.read(exchange, other := Order("another model", 100, 10), [])
        assert ({waiting.text for waiting in due}, count) == (set(NOTES.values()), 2)
        assert session.read(answer, PARAPHRASE, meaning) == []
        stale = [(waiting._replace(text="Erased since"), meaning.vector) for waiting in due]
        assert session.read(exchange, other, stale) == (due, 2)


def test_an_erasure_takes_the_words_and_the_vectors_of_a_note_past_and_present(tmp_path):
    def vectors():
        settled(session)
        with closing(sqlite3.connect(tmp_path / "side" / RecallIndex.file)) as index:
            return {vector for (vector,) in index.execute("SELECT vector FROM vectors")}

    def on_disk(vectors):
        files = [path.read_bytes() for path in tmp_path.glob("side/*")]
        return {vector for vector in vectors if any(vector in file for file in files)}

    settings, words = Settings(embedding_model=MODEL, readers=1), {"cardington", "lakehurst"}
    with closing(open_store(tmp_path, settings, serving=True)) as session:
        for id, text in NOTES.items():
            session.write(writing.create, NewEntity("Note", {"content": text}, id))
        others = vectors()
        session.write(writing.create, NewEntity("Note", {"content": "Moored at Cardington"}, "it"))
        settled(session)
        session.write(writing.patch, "it", {"content": "Gone to Lakehurst"})
        own = vectors() - others
        assert len(on_disk(own)) == 2
        assert found_in(tmp_path / "side", *words).keys() == words

        erase(session, "it")
        assert vectors() == others
        assert (on_disk(own), found_in(tmp_path / "side", *words)) == (set(), {})
        assert [hit["id"] for hit in settled(session)] == ["car"]


@pytest.mark.parametrize("room", [0, 40_000, 10**9])
def test_cosines_are_the_same_however_few_vectors_fit_in_memory(tmp_path, room):
    random = np.random.default_rng(0)
    rows, numbers = random.integers(-127, 128, (9001, 8), np.int8), random.permutation(9001)
    with closing(SqliteDatabase(tmp_path / "vectors", synced=False)) as database:
        database.run(Vectors.tables[1])
        cosines, expected = Cosines(Vectors(database, None), room), np.full(9001, np.nan)
        for part in np.split(numbers, [0, 1, 100, 4096, 4100, 8999]):
            stored = ((int(number), rows[number].tobytes()) for number in part)
            database.run_many("INSERT INTO vectors VALUES (NULL, ?, ?)", stored)
            floats = rows[part].astype(float)
            expected[part] = floats @ rows[0] / np.linalg.norm(floats, axis=1)
            np.testing.assert_array_equal(cosines.with_each(rows[0].tobytes(), 9000), expected[:-1])


def test_a_folder_chooses_its_pooling_and_its_prompts(tmp_path):
    plain = model.load(Settings(embedding_model=MODEL))
    (tmp_path / "model.onnx").symlink_to(fetched() / "onnx/model.onnx")
    (tmp_path / "tokenizer.json").symlink_to(fetched() / "tokenizer.json")
    prompts = '{"prompts": {"query": "query: ", "passage": "passage: "}}'
    (tmp_path / "config_sentence_transformers.json").write_text(prompts)
    prompted = model.load(Settings(embedding_model=str(tmp_path)))
    assert prompted.of_question("tea") == plain.of_passage("query: tea")
    assert prompted.of_passage("tea") == plain.of_passage("passage: tea")

    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    by_first_token = model.load(Settings(embedding_model=str(tmp_path)))
    assert by_first_token.of_passage("tea") != prompted.of_passage("tea")
    assert len({each.fingerprint for each in (plain, prompted, by_first_token)}) == 3


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (None, "There is no such folder"),
        (["tokenizer.json"], "onnx/model.onnx"),
        (["tokenizer.json", "model.onnx"], "has ONNX weights"),
    ],
)
def test_a_bad_model_is_named(tmp_path, files, says):
    for name in files or ():
        Path(tmp_path, name).write_text("not what it should be")
    with pytest.raises(DoxaError, match=says) as refusal:
        model.load(Settings(embedding_model=str(tmp_path if files else tmp_path / "absent")))
    assert refusal.value.code == "bad-model"


def test_a_model_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(DoxaError, match=r"doxa\[embeddings\]"):
        model.load(Settings(embedding_model=MODEL))
