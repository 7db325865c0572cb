"""How often recall finds the answer to a question, and what it costs beside a search.

python -m benchmarks.recall
"""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

from benchmarks.entities import HEADING, PEOPLE, START
from benchmarks.harness import (
    Client,
    Figure,
    background_work,
    main,
    medians,
    memory_mb,
    scratch,
)
from doxa import KnowledgeBase
from doxa.api.opening import open_store
from doxa.features.search.recall import model
from doxa.features.search.recall.embedder import Order, exchange
from doxa.features.search.recall.terms import terms_of_question
from doxa.settings import Settings
from tests.features.entities.support import register
from tests.features.search import memories
from tests.features.search.memories import MODEL, by_bm25s, conversations, recalled, shares
from tests.servers import Server

WORDS_IN_A_NOTE = 20
VOCABULARY = 30_000
TOPICS = 200
PAGE = 10


def quality(embedding: model.Model) -> list[Figure]:
    turns, questions = conversations()
    found = {
        "BM25 of bm25s": shares(questions, by_bm25s(turns, stemmed=False)),
        "BM25 of bm25s with stems": shares(questions, by_bm25s(turns, stemmed=True)),
        "the model alone": shares(questions, by_cosine(turns, embedding)),
    }
    with scratch() as folder:
        with Server(folder) as server:
            register(server)
            memories.remember(ann := server.client("ann"), turns)
            found["search"] = shares(questions, lambda q: searched(ann, q))
            found["recall by words"] = shares(questions, lambda q: recalled(ann, q))
        with Server(folder, embedding_model=MODEL) as server:
            memories.wait_for_vectors(ann := server.client("ann"))
            found["recall with the model"] = shares(questions, lambda q: recalled(ann, q))
    floors = {
        "recall by words": max(top for name, (_, top) in found.items() if "bm25s" in name),
        "recall with the model": found["recall by words"][1],
    }
    return [
        Figure(f"Answers in the top ten, {name}", top, "", at_least=floor and round(floor, 3))
        for name, (_, top) in found.items()
        for floor in [floors.get(name)]
    ] + [Figure(f"Answers that come first, {name}", top, "") for name, (top, _) in found.items()]


def searched(client: Any, question: str) -> list[str]:
    return [hit["id"] for hit in client.get("/search", params={"q": question}).json()]


def by_cosine(turns: dict[str, str], embedding: model.Model) -> Callable[[str], list[str]]:
    def unit(vector: bytes) -> Any:
        floats = np.frombuffer(vector, np.int8).astype(float)
        return floats / np.linalg.norm(floats)

    ids, vectors = list(turns), np.array([unit(embedding.of_passage(t)) for t in turns.values()])
    return lambda q: [ids[n] for n in np.argsort(-vectors @ unit(embedding.of_question(q)))]


def texts(size: int) -> tuple[list[list[str]], list[str]]:
    """The words of each note, drawn by Zipf's law, and the vocabulary. Its commonest words are
    those of the conversations."""
    spoken = Counter(re.findall("[a-z]+", " ".join(conversations().turns.values()).lower()))
    words = [word for word, _ in spoken.most_common()]
    words += [f"w{n}x" for n in range(VOCABULARY - len(words))]
    chance, weights = random.Random(0), list(accumulate(1 / n for n in range(1, VOCABULARY + 1)))
    return [
        chance.choices(words, cum_weights=weights, k=WORDS_IN_A_NOTE) for _ in range(size)
    ], words


def export(notes: list[list[str]]) -> Iterator[str]:
    """Notes of ten people, a fifth of them private. Each refers to a topic and a person."""
    chance = random.Random(0)
    yield HEADING
    for n in range(PEOPLE):
        yield f'<urn:doxa:graph:p{n}:public> {{ e:p{n} a mem:Person ; mem:name "Person {n}" }}\n'
    for n in range(TOPICS):
        yield f'<urn:doxa:graph:p0:public> {{ e:t{n} a mem:Topic ; mem:name "Topic {n}" }}\n'
    for n, words in enumerate(notes):
        owner = f"p{chance.randrange(PEOPLE)}"
        audience = f"user:{owner}" if n % 5 == 4 else "public"
        yield (
            f'<urn:doxa:graph:{owner}:{audience}> {{ e:n{n} a mem:Note ; mem:content "'
            f'{" ".join(words)}" ; mem:topic e:t{chance.randrange(TOPICS)} ; '
            f"mem:refs e:p{chance.randrange(PEOPLE)} ; "
            f'doxa:updated "{(START + timedelta(seconds=n)).isoformat()}"^^xsd:dateTime }}\n'
        )


def fill_in_vectors(data: Path, embedding: model.Model, left: int) -> None:
    """Random ones, for all but some notes. They take as long to compare as real ones."""
    chance, width = random.Random(0), len(embedding.of_passage("a"))
    with closing(open_store(data, Settings())) as session:
        embedded: list[Any] = []
        order = Order(embedding.fingerprint, embedding.characters, 5000)
        while True:
            due, backlog = session.read(exchange, order, embedded)
            if backlog <= left:
                return
            embedded = [(waiting, chance.randbytes(width)) for waiting in due[: backlog - left]]


def reads(client: Client, notes: list[list[str]], common: list[str]) -> dict[str, Callable]:
    chance = random.Random(1)

    def read(path: str, q: str, **filters: str) -> None:
        address = f"{path}?{urlencode({'q': q, 'limit': PAGE, **filters})}"
        if len(client.json("GET", address)) < (1 if filters else PAGE):
            raise RuntimeError(f"{address} found too little.")

    def question() -> str:
        return (
            f"when did {chance.choice(common)} {' '.join(chance.sample(chance.choice(notes), 6))}?"
        )

    last_day = START + timedelta(seconds=len(notes) * 0.8)
    return {
        "search": lambda: read("/search", chance.choice(common)),
        "recall": lambda: read("/recall", question()),
        "recall since a time": lambda: read("/recall", question(), since=last_day.isoformat()),
        "recall of a type": lambda: read("/recall", question(), type="Note"),
        "recall about a person": lambda: read("/recall", question(), about="p1"),
    }


def speed(size: int, embedding: model.Model) -> list[Figure]:
    (notes, vocabulary), left = texts(size), min(size // 20, 1000)
    common = [word for word in vocabulary[50:100] if len(terms_of_question(f"{word} x")) == 2]
    figures = list[Figure]()

    def compare(server: Server, how: str, at_most: int) -> None:
        times = medians(reads(Client(server.url, "p0"), notes, common), rounds=50)
        figures.extend(Figure(f"At {size:,} notes {how}, {n}", ms, "ms") for n, ms in times.items())
        ratio = times["recall"] / times["search"]
        figures.append(Figure(f"Recall {how} against search", ratio, "x", at_most))
        figures.append(Figure(f"Memory of the server {how}", memory_mb(server.process.pid), "MB"))

    with scratch() as folder:
        (folder / "notes.trig").write_text("".join(export(notes)))
        with KnowledgeBase(data := folder / "store") as kb:
            kb.load(folder / "notes.trig")
        with Server(data, request_log="off") as server:
            seconds = background_work(server.url)
            figures.append(Figure(f"Background work after loading {size:,} notes", seconds, "s"))
            compare(server, "by words", 3)
        fill_in_vectors(data, embedding, left)
        with Server(data, request_log="off", embedding_model=MODEL) as server:
            start = time.perf_counter()
            memories.wait_for_vectors(server.client())
            pace = left / (time.perf_counter() - start)
            figures.append(Figure("Notes embedded in a second", pace, ""))
            compare(server, "with the model", 10)
    return figures


def run(quick: bool) -> list[Figure]:
    embedding = model.load(Settings(embedding_model=MODEL))
    return [*quality(embedding), *speed(3000 if quick else 100_000, embedding)]


if __name__ == "__main__":
    main(run)
