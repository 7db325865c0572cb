"""Answer a question. It is embedded before it goes to a reader, so no reader holds a model."""

from itertools import islice

from doxa.features.search.hits import hit, require_few_words, require_page
from doxa.features.search.phrases import phrases_in
from doxa.features.search.recall.describing import Describer
from doxa.features.search.recall.embedder import Embedder
from doxa.features.search.recall.questions import Meaning, Question, moment_at
from doxa.features.search.recall.terms import terms_of_question
from doxa.features.search.results import Recalled
from doxa.features.search.snippets import snippet
from doxa.store.log.commits import timestamp
from doxa.store.views.reading import Reading
from doxa.txn.session import Session

_SNIPPET_WORDS = 100


def ask(session: Session, question: Question) -> list[Recalled]:
    require_page(question.limit, question.offset, session.settings)
    embedder = session.engine.services.find(Embedder)
    meaning = embedder.meaning_of(question.words, session.caller) if embedder else None
    return session.read(answer, question, meaning)


def answer(reading: Reading, question: Question, meaning: Meaning | None) -> list[Recalled]:
    from doxa.features.search.recall.choosing import matches  # NumPy would slow every start.

    require_few_words(len(phrases_in(question.words)), reading.settings)
    if not (terms := terms_of_question(question.words)):
        return []
    ranked = enumerate(matches(reading, question, terms, meaning))
    page = islice((match for n, match in ranked if n >= question.offset), question.limit)
    describer, most = Describer(reading), reading.settings.max_recalled_links
    found: list[Recalled] = []
    for passage, score, time in page:
        type = describer.type_in(passage.graph, passage.resource)
        linked = describer.linked(passage.resource, most + 1)
        found.append(
            {
                **hit(passage, type, snippet(passage.text, set(terms), _SNIPPET_WORDS)),
                "score": float(f"{score:.6g}"),
                "time": timestamp(moment_at(time)),
                **describer.details(passage.resource),
                "linked": linked[:most],
                "more_linked": len(linked) > most,
            }
        )
    return found
