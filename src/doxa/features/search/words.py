"""What counts as text and as a word, and how words are put to SQLite's FTS5."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from doxa.rdf.terms import Term, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import DOXA, MEM, RDF, XSD

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"

_NAMING = re.compile(r"[#/:](name|title|subject|label|prefLabel|altLabel)>")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_BREAK = "\u200b"
_SNIPPET_WORDS = 24


def is_text(predicate: Term, value: Term) -> bool:
    """Numbers, times, enums and Doxa's own bookkeeping are not."""
    if not is_literal(value) or (is_typed(value) and not value.endswith((RDF.JSON, XSD.anyURI))):
        return False
    is_enum = predicate in MEM and predicate.endswith(("_enum>", ":visibility>"))
    return not (is_enum or predicate in DOXA or predicate.startswith("<urn:doxa:posted:"))


def is_name(predicate: Term) -> bool:
    return _NAMING.search(predicate) is not None


def plain(value: Term) -> str:
    """A literal's text. Of JSON, that is its strings."""
    text = text_of(value) if "\\" in value or value[-1] != '"' else value[1:-1]
    if value.endswith(RDF.JSON):
        try:
            return " ".join(_strings(json.loads(text)))
        except (ValueError, RecursionError):
            pass  # Anyone may give any literal this datatype.
    return text


def searchable(texts: Iterable[str]) -> str:
    """Chinese and Japanese put no spaces between words, so each character counts as one."""
    text = " · ".join(texts).replace("\0", " ").encode(errors="replace").decode()
    if text.isascii():
        return text
    return _UNSPACED.sub(rf"{_BREAK}\g<0>{_BREAK}", unicodedata.normalize("NFC", text))


def phrases(query: str) -> list[str]:
    """Each word as a quoted FTS5 string, inside which nothing is an operator."""
    words = (word for word in searchable([query]).split() if any(map(str.isalnum, word)))
    return list(dict.fromkeys('"' + word.replace('"', '""') + '"' for word in words))


def snippets(texts: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The part of each searchable text that has most of the phrases."""
    with closing(sqlite3.connect(":memory:")) as page:
        page.execute(f"CREATE VIRTUAL TABLE page USING fts5 (text, {TOKENIZER})")
        page.executemany("INSERT INTO page (rowid, text) VALUES (?, ?)", enumerate(texts))
        cut = "SELECT rowid, snippet(page, 0, '', '', '…', ?) FROM page WHERE page MATCH ?"
        found = dict(page.execute(cut, (_SNIPPET_WORDS, " OR ".join(wanted))))
    return [found.get(n, "").replace(_BREAK, "") for n in range(len(texts))]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
