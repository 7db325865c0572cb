"""Find the place of a query's syntax error, and say what is wrong in words for a person.

Oxigraph decides whether a query is valid, but reports the furthest place that it tried. So a
query that it has refused is read again here, to the first token that cannot be right.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from doxa.errors import BadInput
from doxa.sparql.algebra import Triple
from doxa.sparql.evaluator.expressions import Unsupported
from doxa.sparql.names import Names
from doxa.sparql.parser.queries import QueryParser
from doxa.sparql.syntax import check_query
from doxa.sparql.tokens import FUNCTIONS, KEYWORDS, STRING, Token, closing, tokenize

_WORD = re.compile(r"(?<!\w)[^\W\d]\w*")
_STRING = re.compile(STRING)
_CLOSED = re.compile(r"""(?s)("{3}|'{3}|["'](?!["']{2}))(?:\\.|(?!\1)[^\\])*+\1""")
_CLOSERS = {"{": "}", "(": ")", "[": "]", "<<": ">>"}
_UPDATES = ("INSERT", "DELETE", "WITH", "CLEAR", "DROP", "CREATE", "LOAD", "ADD", "MOVE", "COPY")
_AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
_QUOTED = 30
_HABITS = {
    "AND": "Write && for “and”.",
    "OR": "Write || for “or”.",
    "LIKE": "To match text, use CONTAINS or REGEX.",
    "NULL": "To test for a missing value, use !BOUND(?x).",
}
"""Words that people bring from SQL."""


class Mistake(NamedTuple):
    start: int
    end: int
    words: str


def mistake_in(text: str, prefixes: Mapping[str, str], refusal: BadInput) -> Mistake:
    """`refusal` is the syntax error that the text has met."""
    tokens = list(tokenize(text, prefixes, in_bulk=False))
    found = _first_stop(text, tokens, prefixes) or _ungrouped(tokens)
    found = (
        found or _miscounted(tokens) or _bound_twice(tokens) or _as_refused(text, tokens, refusal)
    )
    # A parser stumbles some way after a slip of the pen.
    slip = next(_slips(text, tokens), None)
    return slip if slip and slip.start <= found.start else found


def _at(token: Token, words: str) -> Mistake:
    return Mistake(token.start, token.end, words)


def _quoted(text: str) -> str:
    return f"“{text if len(text) <= _QUOTED else text[:_QUOTED] + '…'}”"


def _slips(text: str, tokens: Sequence[Token]) -> Iterator[Mistake]:
    for token in tokens:
        if token.kind == "literal" and _STRING.match(token.text):
            if not _CLOSED.match(token.text):
                yield _at(token, "This text has no closing quote.")
        elif token.text == "<" and token.context != "expression":
            yield _at(token, "An IRI must end with “>”, and can hold no space.")
        elif token.text in ("“", "”", "\u2018", "\u2019") or token.text.startswith(("“", "\u2018")):
            yield _at(token, 'Text needs straight quotes: "like this".')
        elif token.kind in ("keyword", "mark", "a", "boolean"):
            word = _WORD.match(text, token.start)
            if word and word[0].upper() not in (*KEYWORDS, "TRUE", "FALSE") and word[0] != "a":
                yield Mistake(word.start(), word.end(), _unknown(word[0]))


def _unknown(word: str) -> str:
    words = f"SPARQL does not know the word {_quoted(word)}."
    if habit := _HABITS.get(word.upper()):
        return f"{words} {habit}"
    may_be_a_keyword = len(word) > 4 or word.isupper()
    if may_be_a_keyword and (
        near := get_close_matches(word[:_QUOTED].upper(), sorted(KEYWORDS), n=1, cutoff=0.82)
    ):
        return f"{words} Did you mean {near[0]}?"
    return f"{words} A variable starts with “?”, a name has a prefix, and text goes in quotes."


class _Stop(Exception):
    def __init__(self, mistake: Mistake) -> None:
        self.mistake = mistake


class _StrictParser(QueryParser):
    """Stops at what the parser of valid queries takes on trust."""

    def triples(self) -> list[Triple]:
        found, token = super().triples(), self.peek()
        if token.kind in ("variable", "iri", "name", "literal", "blank", "a"):
            words = f"A triple has three parts, so {_quoted(token.text)} is one too many."
            raise _Stop(_at(token, f"{words} Is a “.” or a “;” missing before it?"))
        return found

    def accept(self, *words: str) -> str:
        token, following = self.peek(), self.peek(1)
        if token.text == "FILTER" and following.kind in ("variable", "literal"):
            raise _Stop(_at(token, "The condition of a FILTER goes in brackets: FILTER (…)."))
        return super().accept(*words)

    def expected(self, what: str) -> BadInput:
        token, last = self.peek(), self.peek(-1)
        what = _quoted(what) if " " not in what else what
        if what == "an IRI" and last.context == "pattern":
            what = "a property"
        what = what.replace("an IRI or a literal", "a name or a value")
        is_cut_off = token.kind in ("close", "nothing") or token.text in ("ORDER", "GROUP", "LIMIT")
        if is_cut_off and (unpaired := _unpaired(self.tokens)):
            raise _Stop(unpaired)
        if not token.text:
            raise _Stop(_at(last, f"The query ends too soon: {what} should come next."))
        words = _advice(last, token, self.peek(1))
        raise _Stop(_at(token, words or f"Expected {what} here, but found {_quoted(token.text)}."))


def _advice(last: Token, token: Token, following: Token) -> str | None:
    """For the commonest ways to stop the parser."""
    if token.text in _UPDATES and not token.depth:
        return "This is an update, and only a query can run here."
    if token.text in ("ORDER", "GROUP") and following.text != "BY":
        return f"{token.text} needs BY after it."
    if token.text in ("ORDER", "GROUP", "HAVING"):
        return "After the last “}”, the order is GROUP BY, HAVING, ORDER BY, and then LIMIT."
    if token.context == "clause" and token.text in FUNCTIONS:
        return f"A computed column needs brackets and a name: ({token.text}(…) AS ?name)."
    if token.context == "clause" and token.text == ",":
        return "Spaces set variables apart here, not commas."
    if last.text == token.text == "=":
        return "To compare, write a single “=”."
    return None


def _first_stop(text: str, tokens: list[Token], prefixes: Mapping[str, str]) -> Mistake | None:
    with suppress(Unsupported, RecursionError):
        try:
            _StrictParser(tokens, Names(text, dict(prefixes), None)).query()
        except _Stop as stop:
            return stop.mistake
        except BadInput as refusal:
            return _as_refused(text, tokens, refusal)
    return None


def _unpaired(tokens: Sequence[Token]) -> Mistake | None:
    opened: list[Token] = []
    for token in tokens:
        if token.kind == "open":
            opened.append(token)
        elif token.kind == "close":
            if not any(_CLOSERS[opener.text] == token.text for opener in opened):
                return _at(token, f"This {_quoted(token.text)} closes nothing.")
            if _CLOSERS[opened[-1].text] != token.text:
                break
            opened.pop()
    if not opened:
        return None
    last = opened[-1]
    return _at(
        last, f"This {_quoted(last.text)} has no {_quoted(_CLOSERS[last.text])} to close it."
    )


def _ungrouped(tokens: Sequence[Token]) -> Mistake | None:
    """In the outermost SELECT, a variable that has no one value in a group."""
    words = [token.text for token in tokens]
    if "SELECT" not in words or "{" not in words:
        return None
    selected = tokens[words.index("SELECT") : words.index("{")]
    grouping = next((n for n, t in enumerate(tokens) if t.text == "GROUP" and not t.depth), None)
    if grouping is None and not any(token.text in _AGGREGATES for token in selected):
        return None
    keys = set(words[grouping:]) if grouping else set()
    for token in selected:
        if not token.depth and token.text == "*":
            return _at(token, "With GROUP BY, name each column in place of “*”.")
        if not token.depth and token.kind == "variable" and token.text not in keys:
            advice = "Add it to GROUP BY, or put it in an aggregate such as SAMPLE"
            return _at(token, f"{token.text} may have several values in a group. {advice}.")
    return None


def _miscounted(tokens: Sequence[Token]) -> Mistake | None:
    """A function with too many arguments, or too few."""
    for place, (call, bracket) in enumerate(pairwise(tokens), 1):
        if call.text in FUNCTIONS and call.text not in _AGGREGATES and bracket.text == "(":
            inside = tokens[place + 1 : closing(tokens, place)]
            count = bool(inside) + sum(t.text == "," and t.depth == call.depth + 1 for t in inside)
            if not _takes(call.text, count):
                noun = "argument" if count == 1 else "arguments"
                return _at(call, f"{call.text} does not take {count} {noun}.")
    return None


@lru_cache(maxsize=256)
def _takes(function: str, count: int) -> bool:
    with suppress(SyntaxError):
        check_query(f"ASK {{ FILTER ({function}({', '.join(['?x'] * count)})) }}", {}, None)
        return True
    return False


def _bound_twice(tokens: Sequence[Token]) -> Mistake | None:
    """A BIND to a variable that its own group has bound."""
    groups = [set[str]()]
    for last, token in pairwise(tokens):
        if token.text == "{":
            groups.append(set())
        elif token.text == "}" and groups[1:]:
            groups.pop()
        elif token.kind == "variable" and (last.text == "AS" or token.context == "pattern"):
            if last.text == "AS" and token.text in groups[-1]:
                return _at(token, f"{token.text} has a value already. Choose a new name after AS.")
            groups[-1].add(token.text)
    return None


def _as_refused(text: str, tokens: Sequence[Token], refusal: BadInput) -> Mistake:
    """The refusal's own place, and its own reason if that is a sentence."""
    lines = text.split("\n")[: refusal.extra.get("line", 1) - 1]
    place = sum(len(line) + 1 for line in lines) + refusal.extra.get("column", 1) - 1
    reached = [token for token in tokens if token.start <= place]
    if not reached:
        return Mistake(place, place, "There is no query here.")
    if exact := re.match(r"SPARQL syntax error at line \d+, column \d+: (.*)", refusal.detail):
        return _at(reached[-1], exact[1][0].upper() + exact[1][1:])
    reason = re.search(r"""['"\d]: (?:expected )?([A-Z][a-zA-Z]* [^"]*)$""", refusal.detail)
    return _at(reached[-1], reason[1] if reason else "Something is wrong here, or just before.")
