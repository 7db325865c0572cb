"""Remember the index's short answers. One lookup in Oxigraph costs as much as fifty calls in
Python, and writes ask much the same about classes, shapes and well-connected nodes."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

from doxa.rdf.terms import Quad, Term, is_literal

Lookup: TypeAlias = tuple[Term | None, Term | None, Term | None, Term | None]
_Answers: TypeAlias = dict[Lookup, list[Quad]]

_READ_AHEAD = 8
"""A node has few values of one predicate, and a caller who wants only one may be back for more."""
_SHORT = 32
"""The most quads in an answer that is remembered."""
_ROOM = 20_000
"""For lookups and their quads together. A long literal counts as several quads."""
_CHARACTERS_A_QUAD = 500


def matching(quads: Iterable[Quad], lookup: Lookup) -> list[Quad]:
    s, p, o, g = lookup
    return [
        quad
        for quad in quads
        if s in (None, quad[0]) and p in (None, quad[1])
        if o in (None, quad[2]) and g in (None, quad[3])
    ]


def _place_to_file(lookup: Lookup) -> int:
    """The subject, the object or else the predicate. Never a literal: it has several spellings."""
    s, _, o, _ = lookup
    if s:
        return 0
    return 2 if o and not is_literal(o) else 1


def _recall(answers: _Answers, lookup: Lookup) -> list[Quad] | None:
    """From the answer to this lookup, or to a wider one."""
    s, p, o, _ = lookup
    if (found := answers.get(lookup)) is not None:
        return found
    for wider in (s, p, o, None), (s, p, None, None), (s, None, None, None):
        if (found := answers.get(wider)) is not None:
            return matching(found, lookup)
    return None


class LookupCache:
    """Each answer is filed under one term of its lookup, and goes when a quad with that term in
    that place changes."""

    def __init__(self) -> None:
        self._files: list[dict[Term, _Answers]] = [{}, {}, {}]
        self._size = 0

    def answer(self, lookup: Lookup, scan: Callable[..., Iterator[Quad]]) -> Iterator[Quad]:
        s, p, _, _ = lookup
        place = _place_to_file(lookup)
        if not (term := lookup[place]):
            return scan(*lookup)
        answers = self._files[place].get(term)
        if answers and (found := _recall(answers, lookup)) is not None:
            return iter(found)
        if self._size > _ROOM:
            self.clear()
        self._size += 1
        noted = self._noting(scan(*lookup), lookup, self._files[place].setdefault(term, {}))
        return chain(list(islice(noted, _READ_AHEAD)), noted) if s and p else noted

    def forget(self, changed: Collection[Quad]) -> None:
        if len(changed) > self._size:
            return self.clear()
        for place, files in enumerate(self._files):
            for quad in changed:
                files.pop(quad[place], None)
        return None

    def clear(self) -> None:
        self._files, self._size = [{}, {}, {}], 0

    def _noting(self, scan: Iterator[Quad], lookup: Lookup, answers: _Answers) -> Iterator[Quad]:
        """A scan that outlasts a change ends in a file that has been thrown away."""
        found = []
        for quad in scan:
            yield quad
            found.append(quad)
            if len(found) > _SHORT:
                yield from scan
                return
        answers[lookup] = found
        self._size += sum(1 + len(quad[2]) // _CHARACTERS_A_QUAD for quad in found)
