"""Choose the passages that answer a question: filter first, then rank."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from doxa.features.search.hits import goes_by, has_type
from doxa.features.search.passages import Passage
from doxa.features.search.recall.describing import Describer
from doxa.features.search.recall.index import RecallIndex
from doxa.features.search.recall.questions import Meaning, Question
from doxa.features.search.recall.ranking import best_first, ranker_of
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF, local_name, with_https
from doxa.settings import MIB
from doxa.store.views.reading import Reading
from doxa.store.workers.children import off_the_clock

_TRIED = 200
"""So many of the best are asked for their type, before the members of the class are listed."""
_SHARE_FOR_VECTORS = 4
"""Vectors take at most one part in so many of a reader's memory."""


class Match(NamedTuple):
    passage: Passage
    score: float
    time: int


def matches(
    reading: Reading, question: Question, terms: Sequence[str], meaning: Meaning | None
) -> Iterator[Match]:
    """Each resource's best passage, the best first."""
    context, seen = reading.replica.context, set[Term]()
    index = context.side(RecallIndex)
    ranker = ranker_of(index, reading.settings.reader_memory_mb * MIB // _SHARE_FOR_VECTORS)
    if ranker.commit < reading.commit:
        index.catch_up(reading.commit)
        with off_the_clock(context.notify):
            ranker.catch_up(reading.commit)

    visible = ranker.visible(reading.view.includes, reading.commit)
    allowed = visible.copy()
    if question.since or question.until:
        first, last = question.span()
        allowed &= (first <= ranker.time) & (ranker.time <= last)
    if question.about:
        allowed &= ranker.among(index.numbers_of(Describer(reading).circle_of(question.about)))
    scores = ranker.scores(terms, meaning, visible)

    def unseen(numbers: Iterator[int]) -> Iterator[Match]:
        for number in numbers:
            if (passage := index.passage(number)) and passage.resource not in seen:
                seen.add(passage.resource)
                yield Match(passage, float(scores[number]), int(ranker.time[number]))

    ranked = unseen(best_first(scores, allowed))
    if not (type := question.type):
        yield from ranked
        return
    yield from (m for m in islice(ranked, _TRIED) if has_type(reading, m.passage.resource, type))
    if len(seen) == _TRIED:
        allowed &= ranker.among(index.numbers_of(_members(reading, index, type)))
        yield from unseen(best_first(scores, allowed))


def _members(reading: Reading, index: RecallIndex, name: str) -> Iterator[Term]:
    last_part = local_name(f"<{name.strip('<>')}>")
    for named in index.statements.classes_named(last_part):
        # The members of a class in http://schema.org/ are of its https class too.
        for type in filter(None, {named, with_https(named)}):
            if goes_by(reading, type, name):
                yield from (member for member, _, _ in reading.view.match(None, RDF.type, type))
