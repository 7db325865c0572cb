"""Asks pyoxigraph whether text parses, without running it, and words its complaints."""

import re
from collections.abc import Mapping
from contextlib import suppress

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.sparql.tokens import NOTHING, tokenize

_PLACE = re.compile(r"error at (\d+):(\d+): (.*)", re.DOTALL)
_EXPECTED = re.compile(r'"(?:\\.|[^"\\])*"|\[.*|[^,\s][^,]*', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_MORE_DOTS = re.compile(r"\.\w")
_EXCERPT = 30


def check_query(text: str, prefixes: Mapping[str, str], base: str | None) -> None:
    """Raises SyntaxError. pyoxigraph parses first, and then stops at the clashing datasets."""
    with suppress(ValueError):
        ox.Store().query(
            text,
            prefixes=dict(prefixes),
            base_iri=base,
            default_graph=[],
            use_default_graph_as_union=True,
        )


def check_update(text: str, prefixes: Mapping[str, str], base: str | None) -> None:
    """Raises SyntaxError. `text` has no prologue, and follows an operation that always fails."""
    try:
        with suppress(RuntimeError):
            ox.Store().update(
                f"DROP GRAPH <urn:doxa:absent> ;\n{text}", prefixes=dict(prefixes), base_iri=base
            )
    except SyntaxError as error:
        moved = _PLACE.sub(lambda m: f"error at {int(m[1]) - 1}:{m[2]}: {m[3]}", str(error))
        raise SyntaxError(moved) from None


def clean(text: str) -> str:
    """Text without the byte order mark that an editor may have saved with it."""
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise error_at(text, half.start(), "this is half of a character; send valid Unicode")
    return text.removeprefix("\ufeff")


def syntax_error(
    error: SyntaxError, text: str = "", prefixes: Mapping[str, str] | None = None
) -> BadInput:
    """The refusal for pyoxigraph's error. It is far clearer given the text and its prefixes."""
    if prefixes is not None and (refusal := _bad_name(text, prefixes)):
        return refusal
    place = _PLACE.match(str(error))
    if not place:
        return BadInput("syntax-error", f"SPARQL syntax error: {error}.")
    line, column = int(place[1]), int(place[2])
    # The parser looks a keyword's length ahead, so it reports a little past the fault.
    where = f"at or just before line {line}, column {column}"
    if source := "".join(text.split("\n", line)[line - 1 : line]):
        where += f", near {source[max(0, column - _EXCERPT) : column + _EXCERPT].strip()!r}"
    detail = f"SPARQL syntax error {where}{_reason(place[3])}."
    return BadInput("syntax-error", detail, line=line, column=column)


def _reason(complaint: str) -> str:
    """Its keywords are left out: they are only the longest that the parser tried."""
    items = _EXPECTED.findall(re.sub(r"^expected (one of )?", "", complaint))
    if sentences := [item for item in items if item[0] not in '"[' and " " in item]:
        return f": {' '.join(sentences[0].split())}"
    marks = [item for item in items if item[0] == '"']
    return f": expected {' or '.join(marks)}" if marks else ""


def error_at(text: str, position: int, reason: str, code: str = "syntax-error") -> BadInput:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    kind = "SPARQL syntax error" if code == "syntax-error" else "SPARQL refused"
    return BadInput(
        code, f"{kind} at line {line}, column {column}: {reason}.", line=line, column=column
    )


def _bad_name(text: str, prefixes: Mapping[str, str]) -> BadInput | None:
    """The two mistakes in names for which pyoxigraph gives no useful reason."""
    known, last = set(prefixes), NOTHING
    for token in tokenize(text, prefixes, in_bulk=False):
        if token.kind == "name":
            prefix, _, local = token.text.partition(":")
            if last.text == "PREFIX":
                known.add(prefix)
            elif prefix not in known:
                reason = f"the prefix {prefix}: is not declared; add PREFIX {prefix}: <…>"
                return error_at(text, token.start, reason)
            elif "." in local and _MORE_DOTS.match(text, token.end):
                reason = "a prefixed name may hold only one dot; write the whole IRI in <…>"
                return error_at(text, token.start, reason)
        last = token
    return None
