"""Refuses text that would make pyoxigraph open a connection, crash, or parse for hours."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from string import ascii_lowercase
from typing import TypeAlias

from doxa.errors import BadInput
from doxa.settings import Settings
from doxa.sparql.syntax import error_at, syntax_error
from doxa.sparql.tokens import GAP, NOTHING, Token, tokenize

Check: TypeAlias = Callable[[str, Mapping[str, str], str | None], None]

_CASELESS = re.ASCII | re.IGNORECASE
_SERVICE = re.compile("(ser)(v)(ice)", _CASELESS)
_LOOKALIKE = re.compile("(?=ser([a-z])ice)", _CASELESS)
_SERVICE_CLAUSE = re.compile(rf"service(?:(?=[\s#]{{0,99}}silent){GAP}silent)?", _CASELESS)
_PARSED_TWICE = frozenset({"REPLACE", "SUBSTR", "REGEX", "GROUP_CONCAT"})
_MEMBER_WEIGHT = 4  # a member of a collection stands for two triple patterns


def mentions_service(text: str) -> bool:
    return "service" in text.lower()


def check_without_service(
    check: Check, text: str, prefixes: Mapping[str, str], base: str | None
) -> None:
    """Refuse text that does not parse once every `service` in it is misspelt.

    A string, IRI, name or comment is as valid misspelt as it was before, but the keyword is not.
    So the verdict is the parser's own, and the parser is never handed the keyword.
    """
    misspell = _misspelling(" ".join([text, *prefixes]))
    try:
        check(misspell(text), _renamed(prefixes, misspell), base)
    except SyntaxError as error:
        if mentions_service(text) and _blame_service(check, text, prefixes, base):
            raise service_refused() from None
        raise syntax_error(error, text, prefixes) from None


def _misspelling(text: str) -> Callable[[str], str]:
    """A change of one letter that keeps different names different."""
    if not mentions_service(text):
        return str
    taken = {letter.lower() for letter in _LOOKALIKE.findall(text)}
    letter = next((letter for letter in ascii_lowercase if letter not in taken), None)
    if letter is None:
        raise service_refused()
    instead = {"v": letter, "V": letter.upper()}
    return lambda text: _SERVICE.sub(lambda m: m[1] + instead[m[2]] + m[3], text)


def _blame_service(check: Check, text: str, prefixes: Mapping[str, str], base: str | None) -> bool:
    """Chooses the wording of a refusal that is certain. GRAPH has the grammar of SERVICE."""
    if any(token.text == "SERVICE" for token in tokenize(text, prefixes)):
        return True

    def as_graph(text: str) -> str:
        return _SERVICE_CLAUSE.sub("graph", text)

    try:
        check(as_graph(text), _renamed(prefixes, as_graph), base)
    except SyntaxError:
        return False
    return True


def _renamed(prefixes: Mapping[str, str], rename: Callable[[str], str]) -> dict[str, str]:
    return {rename(prefix): namespace for prefix, namespace in prefixes.items()}


def service_refused() -> BadInput:
    return BadInput(
        "service-refused",
        "SERVICE is refused, because a request may never make Doxa open a connection. "
        "Query the other endpoint yourself, and pass its answers in VALUES.",
    )


def within_limits(text: str, tokens: Iterable[Token], settings: Settings) -> Iterator[Token]:
    """Passes tokens on until one goes past a limit."""

    def refusal(code: str, problem: str, setting: str, remedy: str) -> BadInput:
        return error_at(text, token.start, f"{problem} ({settings.cite(setting)}); {remedy}", code)

    # For each depth: the bracket that opened it, and how often the parser's work there has doubled.
    levels = [("", 0)]
    count = negations = 0
    before = last = NOTHING
    for token in tokens:
        bracket, doublings = levels[token.depth]
        if doublings + negations > settings.max_sparql_call_nesting:
            remedy = "split them over several BIND clauses"
            raise refusal("too-deep", "calls nest too deeply", "max_sparql_call_nesting", remedy)
        if token.kind == "open":
            if token.depth >= settings.max_nesting:
                raise refusal("too-deep", "brackets nest too deeply", "max_nesting", "flatten them")
            twice = last.text in _PARSED_TWICE or (before.text == "FILTER" and last.is_iri)
            levels[token.depth + 1 :] = [(token.text, doublings + negations + twice)]
        if token.text == "!" and token.context == "expression":
            negations += 1
        elif token.kind != "keyword" and not token.is_iri:
            negations = 0

        ends_operation = token.text == ";" and token.depth == 0
        count = 0 if ends_operation else count + _weight(token, last, bracket)
        if count > settings.max_sparql_tokens:
            remedy = "list alternatives in VALUES, or split the request"
            raise refusal("too-long", "there are too many tokens", "max_sparql_tokens", remedy)
        yield token
        before, last = last, token


def _weight(token: Token, last: Token, bracket: str) -> int:
    """pyoxigraph recurses along chains of operators and patterns, but not along data or lists."""
    if token.context == "expression":
        return 0 if "," in (token.text, last.text) else 1
    if token.context == "pattern" and bracket == "(":
        return _MEMBER_WEIGHT
    return 1 if token.context in ("clause", "pattern") else 0
