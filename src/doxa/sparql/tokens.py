"""Splits SPARQL into tokens where pyoxigraph would. Any text has tokens: nothing is judged here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import digits
from typing import Literal, NamedTuple, TypeAlias

FUNCTIONS = frozenset(
    """ABS ADJUST AVG BNODE BOUND CEIL COALESCE CONCAT CONTAINS COUNT DATATYPE DAY ENCODE_FOR_URI
    FLOOR GROUP_CONCAT HASLANG HASLANGDIR HOURS IF IRI ISBLANK ISIRI ISLITERAL ISNUMERIC ISTRIPLE
    ISURI LANG LANGDIR LANGMATCHES LCASE MAX MD5 MIN MINUTES MONTH NOW OBJECT PREDICATE RAND REGEX
    REPLACE ROUND SAMETERM SAMPLE SECONDS SHA1 SHA256 SHA384 SHA512 STR STRAFTER STRBEFORE STRDT
    STRENDS STRLANG STRLANGDIR STRLEN STRSTARTS STRUUID SUBJECT SUBSTR SUM TIMEZONE TRIPLE TZ UCASE
    URI UUID YEAR""".split()  # noqa: SIM905
)
KEYWORDS = FUNCTIONS | frozenset(
    """ADD ALL AS ASC ASK BASE BIND BY CLEAR CONSTRUCT COPY CREATE DATA DEFAULT DELETE DESC DESCRIBE
    DISTINCT DROP EXISTS FILTER FROM GRAPH GROUP HAVING IN INSERT INTO LATERAL LIMIT LOAD MINUS MOVE
    NAMED NOT OFFSET OPTIONAL ORDER PREFIX REDUCED SELECT SEPARATOR SERVICE SILENT TO UNDEF UNION
    USING VALUES VERSION WHERE WITH""".split()  # noqa: SIM905
)

# These accept more than the grammar does, and never backtrack far: a string may be left open, and
# the search for a prefix's colon is bounded.
GAP = r"(?:[ \t\r\n]++|#[^\r\n]*+)*+"
IRI = r'<[^<>"{}|^`\x00-\x20]*+>'
STRING = "|".join(
    rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q * 2}))*+(?:{q * 3})?|{q}(?:[^{q}\\\r\n]++|\\.)*+{q}?"
    for q in "\"'"
)


def _letter_or(others: str) -> str:
    """All beyond ASCII counts as a letter. Said as a range, that would be slow to compile."""
    excluded = (c for c in map(chr, range(128)) if not c.isalpha() and c not in others)
    return f"[^{re.escape(''.join(excluded))}]"


_INNER = f"{digits}_-"
_LOCAL = rf"(?:{_letter_or(_INNER + ':%')}++|\\.)++"
PREFIX = rf"(?:{_letter_or('')}{_letter_or(_INNER + '.')}{{0,255}}+(?<!\.))?:"
# pyoxigraph ends a local name at its second run of dots.
_NAME = rf"{PREFIX}(?:(?!-){_LOCAL}(?:\.++{_LOCAL})?)?"
_BLANK = rf"_:{_letter_or(_INNER)}++(?:\.++{_letter_or(_INNER)}++)*+"
_LITERAL = (
    rf"(?:{STRING})(?:{GAP}(?:@[A-Za-z]++(?:--?[A-Za-z0-9]++)*+|\^\^{GAP}(?:{IRI}|{_NAME})))?"
    r"|[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][+-]?[0-9]++|[0-9]*+\.[0-9]++|[0-9]++)"
)
_WORD = (
    rf"(?P<keyword>(?ai:{'|'.join(sorted(KEYWORDS, key=lambda word: (-len(word), word)))}))"
    r"|(?P<boolean>(?ai:true|false))|(?P<a>a)"
)
_TOKEN = re.compile(
    rf"{GAP}(?:(?P<variable>[?$]{_letter_or(digits + '_')}++)|(?P<iri>{IRI})|(?P<name>{_NAME})"
    rf"|(?P<literal>{_LITERAL})|(?P<blank>{_BLANK})|(?P<open>[{{(\[]|<<)|(?P<close>[}})\]]|>>)"
    rf"|{_WORD}|(?P<mark>[A-Za-z]++|[\s\S]))"
)
_REST_OF_A_NAME = re.compile(rf"(?:\.++{_LOCAL})*+")
_LEADING_WORD = re.compile(_WORD)
_TRIPLES = re.compile(
    rf"{GAP}(?P<triples>(?!\.[^0-9])(?:{GAP}(?:{IRI}|(?!(?i:graph)){_NAME}|{_LITERAL}|{_BLANK}"
    r"|[.;,]|true|false|a))++)"
)

_OPERANDS = frozenset({"variable", "iri", "name", "literal", "boolean", "close"})

Context: TypeAlias = Literal["clause", "pattern", "expression", "values", "template", "data"]


class Token(NamedTuple):
    """A bracket has the depth and context of what is around it.

    `kind` is the name of a group above. Bulk data comes as long `triples` tokens, for speed.
    """

    kind: str
    text: str
    """In upper case for a keyword, and otherwise as written."""
    start: int
    depth: int
    context: Context

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_iri(self) -> bool:
        return self.kind in ("iri", "name")


NOTHING = Token("nothing", "", 0, 0, "clause")


def tokenize(
    text: str, prefixes: Iterable[str] = (), *, in_bulk: bool = True, whole_names: bool = False
) -> Iterator[Token]:
    """`prefixes` tell a name such as `graphs:a` from a keyword and a name, as in `GRAPHs:a`.

    With `whole_names`, a name may hold any number of dots, as the standard has it.
    """
    known = set(prefixes)
    contexts: list[Context] = ["clause"]
    before = last = NOTHING
    position, values_follow = 0, False
    while True:
        bulk = in_bulk and contexts[-1] == "data" and last.text != "GRAPH"
        match = (bulk and _TRIPLES.match(text, position)) or _TOKEN.match(text, position)
        if not match:
            return
        kind = match.lastgroup or ""
        word, start = match[kind], match.start(kind)
        if word[0] == "<" and contexts[-1] == "expression" and last.kind in _OPERANDS:
            kind, word = "mark", "<"
        elif kind == "name" and (prefix := word[: word.index(":")]) not in known:
            if last.text == "PREFIX":
                known.add(prefix)
            elif glued := _glued_keyword(prefix, known, len(contexts) == 1):
                kind, word = glued.lastgroup or "", glued[0]
        is_cut_short = whole_names and kind == "name" and word[-1] != ":"
        if is_cut_short and (rest := _REST_OF_A_NAME.match(text, start + len(word))):
            word += rest[0]

        if kind == "keyword":
            word = word.upper()
            values_follow |= word == "VALUES"
            if word == "SELECT":
                contexts[-1] = "clause"
        elif kind == "close" and len(contexts) > 1:
            contexts.pop()
        token = Token(kind, word, start, len(contexts) - 1, contexts[-1])
        yield token
        if word == "{" and values_follow:
            contexts.append("values")
            values_follow = False
        elif kind == "open":
            contexts.append(_context_inside(token, last, before))
        before, last, position = last, token, start + len(word)


def _glued_keyword(prefix: str, known: set[str], outermost: bool) -> re.Match[str] | None:
    first = word = _LEADING_WORD.match(prefix)
    while word:
        prefix = prefix[word.end() :].lstrip(".")
        if prefix in known or (outermost and word[0].upper() == "PREFIX"):
            return first
        word = _LEADING_WORD.match(prefix)
    return None


def _context_inside(bracket: Token, last: Token, before: Token) -> Context:
    if bracket.context in ("values", "template", "data"):
        return bracket.context
    if bracket.text == "(":
        called = last.kind == "keyword" or before.text == "FILTER"
        return "expression" if called or bracket.context != "pattern" else "pattern"
    if last.text in ("INSERT", "DELETE"):
        return "template"
    return "data" if last.text == "DATA" else "pattern"


def token_at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else NOTHING


def closing(tokens: Sequence[Token], opening: int) -> int:
    """The index of the bracket that closes the one at `opening`, or else of the last token."""
    depth = tokens[opening].depth
    later = range(opening + 1, len(tokens))
    return next((index for index in later if tokens[index].depth <= depth), len(tokens) - 1)
