"""Words and snippets, without a server."""

import sqlite3
import string
from random import Random

import pytest

from doxa.features.search.snippets import snippet
from doxa.features.search.words import ascii_words, words


def ascii_texts(alphabet):
    random = Random(0)
    return ["".join(random.choices(alphabet, k=30)) for _ in range(500)]


def test_the_quick_way_with_ascii_finds_the_same_words():
    for text in ascii_texts(string.printable + "Cc+#" * 10):
        assert ascii_words(text) == [word.folded for word in words(text)], text


def test_ascii_is_split_as_sqlite_splits_it():
    texts = ascii_texts([c for c in string.printable if c not in "+#"])
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = unicode61)")
    database.execute("CREATE VIRTUAL TABLE v USING fts5vocab (t, instance)")
    database.executemany("INSERT INTO t VALUES (?)", ([text] for text in texts))
    theirs = [term for (term,) in database.execute("SELECT term FROM v ORDER BY doc, offset")]
    database.close()
    assert [word for text in texts for word in ascii_words(text)] == theirs


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ({"one"}, "(One, two; THREE…"),
        ({"five"}, "…föur FIVE  six…"),
        ({"four", "six"}, "…föur FIVE  six…"),
        ({"two", "nine"}, "…eight, two nine!"),
        ({"absent"}, "(One, two; THREE…"),
    ],
)
def test_a_snippet_is_the_best_part_as_written(wanted, shown):
    assert snippet("(One, two; THREE föur FIVE  six seven eight, two nine!", wanted, 3) == shown


def test_a_snippet_is_short_even_if_the_words_are_not():
    text = f"{'x' * 5000} needle {'-' * 5000} y"
    assert "needle" in (shown := snippet(text, {"needl"}, 24))
    assert len(shown) < 1000
