"""Cut the part of a text that matters, and leave it as it was written."""

from collections import Counter, deque
from collections.abc import Collection
from itertools import islice

from doxa.features.search.words import stem, words

_CHARACTERS_A_WORD = 30
"""Bounds a snippet of a text that is hardly words, such as an encoded file."""


def snippet(text: str, wanted: Collection[str], size: int) -> str:
    """The first `size` words that hold most of the wanted stems."""
    if len(text) <= 2 * size:
        return text
    first, last = _best_span(text, wanted, size)
    after = max((first + last + size + 1) // 2, size)
    read = list(islice(words(text), after + 1))
    count = min(after, len(read))
    start = read[count - size].start if count > size else 0
    end = read[count - 1].end if len(read) > after else len(text)
    if end - start > (most := size * _CHARACTERS_A_WORD):
        start = max(start, read[first].start - most // 2) if read else 0
        end = min(end, start + most)
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"


def _best_span(text: str, wanted: Collection[str], size: int) -> tuple[int, int]:
    """The positions of the first and the last wanted word in the best window."""
    window, counts = deque[tuple[int, str]](), Counter[str]()
    most, best = 0, (0, 0)
    for position, word in enumerate(words(text)):
        if (found := stem(word.folded)) not in wanted:
            continue
        window.append((position, found))
        counts[found] += 1
        while window[0][0] <= position - size or counts[window[0][1]] > 1:
            counts[window.popleft()[1]] -= 1
        if (distinct := len(+counts)) > most:
            most, best = distinct, (window[0][0], position)
        if most == len(wanted):
            break
    return best
