"""Cut Turtle or TriG into statements, without trusting that its quotes and brackets are closed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_SPACE = rb"(?:\s++|\#[^\r\n]*+)*+"
_LONG = rb"""(?s: "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3} )"""
_IRI = rb'<[^<>"\r\n]*+>'
# After an unclosed quote or IRI, a line is text, but for the punctuation that stands at its end.
_UNCLOSED = rb"""["'<] (?:[^\r\n]*[^\s.{}])? \S*"""

_GAP = re.compile(_SPACE)
_TOKEN = re.compile(
    rb"""(?x) (?P<long> %s )
    | (?!"{3}|'{3}) (?: "(?:[^"\\\r\n]++|\\.)*+" | '(?:[^'\\\r\n]++|\\.)*+' )
    | << | %s | \\. | \#[^\r\n]*+ | \{\| | \|\} | \{\w+\}
    | (?P<unclosed> %s )
    | (?P<end> [{}] | \.(?![\w.:%%\\\x80-\xff-]) | (?<=[>"'\])\s])\.(?!\d) )
    | (?P<line> [\r\n] (?P<indent>[ \t]*+) (?=[^\s#{}]) )"""
    % (_LONG, _IRI, _UNCLOSED)
)
_LONG_STRING = re.compile(_LONG, re.VERBOSE)
_UNCLOSED_REST = re.compile(rb"(?P<unclosed>%s)" % _UNCLOSED, re.VERBOSE)
_AFTER_A_STRING = re.compile(rb"@\w|\^\^|%s(?:[\])}]|[.;,](?![^\s#]))" % _SPACE)
DIRECTIVE = re.compile(
    rb"(?:@|(?=\w+\s))(?i:prefix\s*(?P<name>[^\s:]*):|(?<=@)base\b|base(?=\s*<))(?:%s(?P<iri>%s)(?P<dot>%s\.)?)?"
    % (_SPACE, _IRI, _SPACE)
)


@dataclass
class Statement:
    """Its places are offsets in the document."""

    start: int
    end: int
    mark: bytes = b""
    """The full stop or brace that ends it, and that lies at `end`."""
    restarts: list[int] = field(default_factory=list)
    """Its lines that are indented no further than its first. Each may begin another statement."""
    unclosed: int | None = None
    """The last quote or IRI that is not closed."""


def statements(text: bytes) -> Iterator[Statement]:
    position = 0
    while (start := _after(_GAP, text, position)) < len(text):
        statement = _statement(text, start)
        position = statement.end + len(statement.mark)
        yield statement


def _after(pattern: re.Pattern[bytes], text: bytes, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position


def _statement(text: bytes, start: int) -> Statement:
    if (directive := DIRECTIVE.match(text, start)) and directive["iri"]:
        return Statement(start, directive.end())
    statement, position = Statement(start, len(text)), start
    while token := _TOKEN.search(text, position):
        if token["long"] and _ends_at_the_next_string(token):
            token = _UNCLOSED_REST.match(text, token.start()) or token
        position = token.end()
        if token.lastgroup == "unclosed":
            statement.unclosed = token.start()
        elif token.lastgroup == "end":
            statement.end, statement.mark = token.start(), token[0]
            break
        elif token.lastgroup == "line":
            if DIRECTIVE.match(text, position):
                statement.end = position
                break
            if (margin := start - len(token["indent"])) >= 0 and b"\n" not in text[margin:start]:
                statement.restarts.append(position)
    return statement


def _ends_at_the_next_string(long: re.Match[bytes]) -> bool:
    """Whether the quotes that seem to close a long string rather open another."""
    text, end = long.string, long.end()
    if _AFTER_A_STRING.match(text, end):
        return False
    other = _LONG_STRING.match(text, end - 3)
    return text[end : end + 1].isalpha() or bool(other and _AFTER_A_STRING.match(text, other.end()))
