"""Cut the part of a text that matters, and leave it as it was written."""

from collections import Counter, deque
from collections.abc import Collection
from itertools import islice

from doxa.features.search.words import stem, words

_SYLLABLE_CHARACTERS = 2
"""A text with no more than this for each word asked for is short enough in any script."""


def snippet(text: str, wanted: Collection[str], size: int) -> str:
    """The first `size` words that hold most of the wanted stems."""
    if len(text) <= size * _SYLLABLE_CHARACTERS:
        return text
    first, last = _best_span(text, wanted, size)
    lead = max(first - (size - (last - first + 1)) // 2, 0)
    # The words before the cut make up for those that are lacking at the end of the text.
    nearby = list(islice(enumerate(words(text)), max(lead - size, 0), lead + size + 1))
    is_cut_short = bool(nearby) and nearby[-1][0] == lead + size
    if not (shown := (nearby[:-1] if is_cut_short else nearby)[-size:]):
        return text[: size * _SYLLABLE_CHARACTERS] + "…"
    start = shown[0][1].start if shown[0][0] else 0
    end = shown[-1][1].end if is_cut_short else len(text)
    return f"{'…' * bool(start)}{text[start:end]}{'…' * is_cut_short}"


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
