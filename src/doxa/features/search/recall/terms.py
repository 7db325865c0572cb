"""The terms that BM25 counts."""

from doxa.features.search.words import ascii_words, stem, words

_ASKING = """
a an the this that these those there some any
i me my we our you your he him his she her it its they them their
am is are was were be been being do does did have has had can could shall should would
what when where which who whom whose why how much many
about as at by for from in into of on to with and or but if so than then
s t d ll m re ve
"""
_FILLERS = frozenset(_ASKING.split())
"""English words that make a sentence a question, and say nothing of its answer. Memories seldom ask
"when did", so BM25 would take such words for rare and telling ones."""


def terms_of_text(text: str) -> list[str]:
    return list(map(stem, _units(text)))


def terms_of_question(question: str) -> list[str]:
    units = _units(question)
    telling = [unit for unit in units if unit not in _FILLERS]
    return list(dict.fromkeys(map(stem, telling or units)))


def _units(text: str) -> list[str]:
    """Words. Where those are not marked off, each character and each pair of neighbours."""
    if text.isascii():
        return ascii_words(text)
    found, previous = list[str](), None
    for word in words(text):
        if previous and word.is_syllable and previous.end == word.start:
            found.append(previous.folded + word.folded)
        found.append(word.folded)
        previous = word if word.is_syllable else None
    return found
