"""The terms that BM25 counts."""

import re
from collections.abc import Iterator

from doxa.features.search.words import ascii_words, stem, words

_ASKING = """
a an the this that these those there some any
i me my we our you your he him his she her it its they them their
am is are was were be been being do does did have has had can could shall should would
what when where which who whom whose why how much many
about as at by for from in into of on to with and or but if so than then
"""
_FILLERS = frozenset(_ASKING.split())
"""English words that make a sentence a question, and say nothing of its answer. Memories seldom ask
"when did", so BM25 would take such words for rare and telling ones."""
_CONTRACTED = re.compile(
    r"(?i)\b[a-z]+n['\u2019\u02bc]t\b|(?<=\w)['\u2019\u02bc](?:s|d|ll|m|re|ve)\b"
)
_NAMED = re.compile(r"\b[A-Z]{2,}\b|(?<=\w )(?!I\b)[A-Z]\w*")
"""Capitals make a name of a filler: IT, WHO, plan A."""

_DIGIT = re.compile("[0-9]")
_NUMBER = re.compile(
    r"""(?xi) \b (?:
        \d{4} - (?P<month> 0[1-9] | 1[0-2] ) - 0? (?P<day> \d\d? ) (?!\d)
      | (?P<grouped> \d{1,3} (?: ,\d{3} )+ ) (?!\d)
      | (?P<count> \d+ ) (?: st | nd | rd | th | (?P<unit> [a-z]{1,3} ) ) \b
    )""",
    re.ASCII,
)
_YEAR = "january february march april may june july august september october november december"
_MONTHS = _YEAR.split()


def terms_of_text(text: str) -> list[str]:
    return list(map(stem, [*_units(text), *_other_spellings(text)]))


def terms_of_question(question: str) -> list[str]:
    names = () if question.isupper() else _NAMED.findall(question)
    fillers = _FILLERS.difference(name.lower() for name in names)
    telling = [unit for unit in _units(_CONTRACTED.sub("", question)) if unit not in fillers]
    units = [*(telling or _units(question)), *_other_spellings(question)]
    return list(dict.fromkeys(map(stem, units)))


def _other_spellings(text: str) -> Iterator[str]:
    """So that 1,200 meets 1200, 3pm meets 3 pm, and 2027-03-04 meets March 4th."""
    for number in _NUMBER.finditer(text) if _DIGIT.search(text) else ():
        if number["month"]:
            yield _MONTHS[int(number["month"]) - 1]
            yield number["day"]
        elif number["grouped"]:
            yield number["grouped"].replace(",", "")
        else:
            yield number["count"]
            if number["unit"]:
                yield number["unit"].lower()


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
