"""Four conversations in one memory, with questions that each have one answering turn.

They are model-written and model-labelled. In a file, a question follows the turn that answers it.
"""

import re
import time
from pathlib import Path
from typing import NamedTuple

import bm25s
from Stemmer import Stemmer

from tests.features.entities.support import ok

MODEL = "Xenova/all-MiniLM-L6-v2"


class Conversations(NamedTuple):
    turns: dict[str, str]
    """The text of each, by its id."""
    questions: dict[str, str]
    """The id of the turn that answers each."""


def conversations():
    turns, questions = {}, {}
    for file in sorted((Path(__file__).parent / "conversations").iterdir()):
        for line in file.read_text().splitlines():
            if line.startswith("? "):
                questions[line[2:]] = next(reversed(turns))
            else:
                turns[f"{file.stem}{len(turns)}"] = line
    return Conversations(turns, questions)


def remember(client, turns):
    notes = [{"type": "Note", "id": id, "properties": {"content": t}} for id, t in turns.items()]
    ok(client.post("/entities/bulk", json=notes))


def recall(client, q, **options):
    return ok(client.get("/recall", params={"q": q, **options}))


def recalled(client, q, **options):
    return [hit["id"] or hit["iri"] for hit in recall(client, q, **options)]


def backlog(client):
    """None without a model."""
    gauge = re.search(r"^doxa_embedding_backlog (.*)", client.get("/metrics").text, re.MULTILINE)
    return gauge and float(gauge[1])


def wait_for_vectors(client):
    while backlog(client):
        time.sleep(0.05)


def by_bm25s(turns, stemmed):
    """Ranks as the bm25s library does by default, which leaves out English stop words."""
    options = {"stemmer": Stemmer("english") if stemmed else None, "show_progress": False}
    ids, ranker = list(turns), bm25s.BM25()
    ranker.index(bm25s.tokenize(list(turns.values()), **options), show_progress=False)

    def rank(question):
        [places], _ = ranker.retrieve(bm25s.tokenize(question, **options), show_progress=False)
        return [ids[place] for place in places]

    return rank


def shares(questions, rank):
    """Of the answers that come first, and of those in the top ten."""
    found = [(answer, rank(question)) for question, answer in questions.items()]
    return [sum(answer in ids[:n] for answer, ids in found) / len(found) for n in (1, 10)]
