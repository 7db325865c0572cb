"""Score every passage that a reader sees, with arrays that have a place for each passage's number.

FTS5's `bm25()` would not do: it takes its statistics from hidden rows too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from doxa.features.search.recall.index import RecallIndex
from doxa.features.search.recall.questions import Meaning
from doxa.features.search.recall.statements import STILL
from doxa.rdf.terms import Term

if TYPE_CHECKING:
    from doxa.features.search.recall.cosines import Cosines

Mask: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float64]

_K1, _B = 1.2, 0.75
"""BM25's usual constants."""


class Ranker:
    """What one reader process keeps of the index in memory."""

    def __init__(self, index: RecallIndex, room: int) -> None:
        """`room` is for vectors, in bytes."""
        self.commit = 0
        self._index = index
        self._room = room
        self._graphs: dict[Term, int] = {"": 0}
        self._mask = lru_cache(maxsize=8)(self._standing_in)
        self._graph, self._since, self._length, self.time, self._until = np.zeros((5, 1), np.int64)

    def catch_up(self, commit: int) -> None:
        graphs = self._graphs
        for entries in self._index.entries(len(self._graph) - 1, commit):
            rows = [(graphs.setdefault(e.graph, len(graphs)), *e[1:], STILL) for e in entries]
            columns = self._graph, self._since, self._length, self.time, self._until
            self._graph, self._since, self._length, self.time, self._until = (
                np.concatenate(parts) for parts in zip(columns, np.array(rows).T, strict=True)
            )
        for number, until in self._index.endings(self.commit, commit):
            self._until[number] = until
        self._mask.cache_clear()
        self.commit = commit

    def visible(self, includes: Callable[[Term], bool], commit: int) -> Mask:
        return self._mask(tuple(bool(graph) and includes(graph) for graph in self._graphs), commit)

    def among(self, numbers: Sequence[int]) -> Mask:
        mask = np.zeros(len(self._graph), np.bool_)
        mask[[number for number in numbers if number < len(mask)]] = True
        return mask

    def scores(self, terms: Sequence[str], meaning: Meaning | None, visible: Mask) -> Scores:
        """With a model, the mean of the two scores. A passage that has no vector yet is taken to
        be as near in meaning as it is in words."""
        words = self._by_words(terms, visible)
        if not meaning:
            return words
        nearness = words / (words.max() or 1)
        if self._index.vectors.model == meaning.model:
            cosines = self._cosines.with_each(meaning.vector, len(visible))
            if len(known := np.flatnonzero(visible & ~np.isnan(cosines))):
                nearness[known] = _from_mean_to_best(cosines[known])
        return (words + nearness) / 2

    def _standing_in(self, graphs: tuple[bool, ...], commit: int) -> Mask:
        stands = (self._since <= commit) & (self._until > commit) & (self._length > 0)
        return np.asarray(np.array(graphs).take(self._graph) & stands, np.bool_)

    def _by_words(self, terms: Sequence[str], visible: Mask) -> Scores:
        """BM25, scaled so that a passage of the usual length with each term once gets 1."""
        scores, whole = np.zeros(len(visible)), 0.0
        if not (count := int(np.count_nonzero(visible))):
            return scores
        usual = int(self._length @ visible) / count
        for term in terms:
            numbers, times = self._occurrences(term, visible)
            rarity = math.log(1 + (count - len(numbers) + 0.5) / (len(numbers) + 0.5))
            damping = _K1 * (1 - _B) + _K1 * _B / usual * self._length.take(numbers)
            scores[numbers] += rarity * (_K1 + 1) * times / (times + damping)
            whole += rarity
        return scores / whole

    def _occurrences(self, term: str, visible: Mask) -> tuple[Integers, Integers]:
        """The visible passages with a term, and how often each has it."""
        postings = np.frombuffer(self._index.postings(term), np.intc).astype(np.int64)
        postings = postings[: postings.searchsorted(len(visible))]  # Another process may be ahead.
        starts = np.flatnonzero(np.diff(postings, prepend=0) != 0)
        numbers, times = postings.take(starts), np.diff(starts, append=len(postings))
        seen = np.flatnonzero(visible.take(numbers))
        return numbers.take(seen), times.take(seen)

    @cached_property
    def _cosines(self) -> "Cosines":
        from doxa.features.search.recall.cosines import Cosines  # It needs the extra.

        return Cosines(self._index.vectors, self._room)


ranker_of = cache(Ranker)


def best_first(scores: Scores, allowed: Mask) -> Iterator[int]:
    """The numbers of the allowed passages that score at all. Of equals, the latest comes first."""
    left, count = np.flatnonzero(allowed & (scores > 0)), 64
    while len(left):
        theirs = scores[left]
        is_due = theirs >= np.partition(theirs, (place := max(len(left) - count, 0)))[place]
        yield from map(int, left[is_due][np.argsort(theirs[is_due], kind="stable")[::-1]])
        left, count = left[~is_due], count * 4


def _from_mean_to_best(cosines: Scores) -> Scores:
    """From 0 to 1. Each model has a range of its own for its cosines."""
    if cosines.min() == cosines.max():
        return np.ones_like(cosines)
    mean, best = float(cosines.mean()), float(cosines.max())
    return ((cosines - mean) / (best - mean)).clip(0)
