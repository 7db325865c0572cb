"""Puts values in the place of variables, so that the optimiser sees constants.

pyoxigraph's own `substitutions` reach only variables that the query projects.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.rdf.terms import Term, is_blank
from doxa.sparql.query import Query, parse_query
from doxa.sparql.syntax import error_at
from doxa.sparql.tokens import Token, closing, token_at, tokenize


class _Edit(NamedTuple):
    """Text to replace. In `pattern`, `%s` stands for the value of `variable`, if there is one."""

    start: int
    end: int
    pattern: str
    variable: str = ""


def bind(query: Query, values: Mapping[str, Term]) -> Query:
    """The query with each variable in `values` fixed everywhere, subqueries included.

    A fixed variable is a column of the results if SELECT names it, but not under `SELECT *`.
    """
    edits = _plan(query.text, tuple(query.prefixes), frozenset(values))
    if not edits:
        return query
    constants = {name: _checked(name, values[name]) for _, _, _, name in edits if name}
    for name, term in constants.items():
        if is_blank(term):
            raise BadInput("bad-term", f"${name} is a blank node, which a query cannot name.")

    parts: list[str] = []
    position = 0
    for start, end, pattern, name in edits:
        parts += query.text[position:start], pattern % constants[name] if name else pattern
        position = end
    text = " ".join([*parts, query.text[position:]])
    return parse_query(text, query.settings, prefixes=query.prefixes, base=query.base)


def _checked(name: str, term: Term) -> Term:
    """`term` as pyoxigraph spells it, so that nothing but one term can reach a query."""
    try:
        (quad,) = ox.parse(f"<a:> <a:> {term} .".encode(), ox.RdfFormat.N_TRIPLES)
        if not isinstance(quad.object, ox.Triple):
            return str(quad.object)
    except (SyntaxError, ValueError):
        pass
    raise BadInput("bad-term", f"${name} must be one N-Triples term, but is {term[:200]!r}.")


@lru_cache(maxsize=512)
def _plan(text: str, prefixes: tuple[str, ...], names: frozenset[str]) -> list[_Edit]:
    tokens = list(tokenize(text, prefixes))
    fixed = [i for i, t in enumerate(tokens) if t.kind == "variable" and t.text[1:] in names]
    spare = "?bound_"
    while spare[1:] in text:
        spare += "_"
    edits = [_substitution(text, tokens, index, spare) for index in fixed]
    edits += _minus_links(tokens, fixed, spare)
    return sorted(edits)


def _substitution(text: str, tokens: list[Token], index: int, spare: str) -> _Edit:
    token, last = tokens[index], token_at(tokens, index - 1)
    name = token.text[1:]
    if last.text == "AS" or _heads_values(tokens, index):
        reason = f"${name} is given a value from outside, so AS and VALUES cannot set it"
        raise error_at(text, token.start, reason, "variable-already-bound")
    if token_at(tokens, index - 2).text == "BOUND" and token_at(tokens, index + 1).text == ")":
        return _Edit(tokens[index - 2].start, tokens[index + 1].end, "(true)")

    pattern = "%s"
    if token.context == "clause":
        clause = _clause(tokens, index)
        if clause == "SELECT":
            # The outer query has the constant too, and may want to project it by its own name.
            pattern = f"(%s AS {spare}{index})" if token.depth else f"(%s AS ?{name})"
        elif clause == "BY":
            pattern = "(%s)"
    return _Edit(token.start, token.end, pattern, name)


def _heads_values(tokens: list[Token], index: int) -> bool:
    while token_at(tokens, index).kind == "variable":
        index -= 1
    return token_at(tokens, index - (token_at(tokens, index).text == "(")).text == "VALUES"


def _clause(tokens: list[Token], index: int) -> str:
    level = (t.text for t in reversed(tokens[:index]) if t.depth == tokens[index].depth)
    return next((word for word in level if word in ("SELECT", "DESCRIBE", "BY")), "")


def _minus_links(tokens: list[Token], fixed: list[int], spare: str) -> Iterator[_Edit]:
    """MINUS removes nothing unless its sides share a variable, so replace one that was fixed."""
    for index, token in enumerate(tokens[:-2]):
        if token.text == "MINUS" and tokens[index + 1].text == "{":
            end = closing(tokens, index + 1)
            if any(index < place < end for place in fixed):
                link = f"BIND(true AS {spare}{index})"
                yield _Edit(token.start, token.end, f"{link} MINUS {{")
                yield _Edit(tokens[end].end, tokens[end].end, f"{link} }}")
