"""What counts as a word, in every script, and which spellings of it are the same."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii
from icu4py.breakers import WordBreaker
from Stemmer import Stemmer

_SYLLABIC = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]&&[\p{L}\p{Nl}]]"
_UNSPACED = r"[\p{Line_Break=Complex_Context}&&[\p{L}\p{M}]]"
_APOSTROPHE = r"\u02bc"  # Unicode counts this one as a letter.
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_SYLLABIC}--{_UNSPACED}--[{_APOSTROPHE}]]"
_EMOJI = r"[[\p{Extended_Pictographic}\p{Regional_Indicator}]--[©®™]]"

_WORD = regex.compile(
    rf"""(?V1x)
      {_LETTER} [{_LETTER}\p{{M}}\u00ad\u200d]*
    | (?P<syllable> (?={_SYLLABIC}) \X )    # Chinese, Japanese and Korean go by character,
    | (?P<unspaced> {_UNSPACED}+ )          # and Thai, Lao, Khmer and Burmese by ICU's dictionary.
    | (?={_EMOJI}) \X
    | (?<=\p{{L}}) (?: [+\uff0b]{{2}} | [\#\uff03] ) (?![A-Za-z+\#])    # The rest of C++ or C#
    """
)
_ASCII_WORD = re.compile(r"[a-z0-9]+|(?<=[a-z])(?:\+\+|#)(?![a-z+#])")

_OPTIONAL = regex.compile(
    r"""(?V1x)
      (?<! [\u0418\u0438] (?=\u0306) )    # The breve makes a letter of its own in Russian.
      (?<= [\p{Latin}\p{Greek}\p{Cyrillic}\p{scx=Arabic}\p{Hebrew}\p{Syriac}\p{N}] ) \p{M}+
    | [\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\N{ARABIC TATWEEL}]
    | (?<=\p{Latin}) \u02bb    # The okina of Hawaiian
    """
)
"""Marks that writers leave out at will. In other scripts a mark tells words apart."""
_HAS_ASCII_FORM = regex.compile(r"(?V1)[[\p{Latin}\p{Nd}]--\p{ASCII}]")

_english = Stemmer("english", 0)


class Word(NamedTuple):
    folded: str
    start: int
    end: int
    """Its place in the text as written."""
    is_syllable: bool = False


def words(text: str) -> Iterator[Word]:
    for match in _WORD.finditer(text):
        start = match.start()
        is_unspaced = match.lastgroup == "unspaced"
        for part in WordBreaker(match[0], "und") if is_unspaced else [match[0]]:
            if folded := fold(part):
                yield Word(folded, start, start + len(part), match.lastgroup == "syllable")
            start += len(part)


def ascii_words(text: str) -> list[str]:
    """What `words` finds in ASCII text, several times as fast."""
    return _ASCII_WORD.findall(text.lower())


def fold(word: str) -> str:
    """Without case, accents or width."""
    if word.isascii():
        return word.lower()
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", word)).casefold()
    plain = _HAS_ASCII_FORM.sub(lambda letter: anyascii(letter[0]).lower(), bare)
    return unicodedata.normalize("NFC", plain)


@lru_cache(maxsize=65536)
def stem(folded: str) -> str:
    """Without an English ending."""
    return str(_english.stemWord(folded))
