"""What must be known about a query before it runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias, cast

from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF
from doxa.settings import Settings
from doxa.sparql.guard import check_without_service, is_small, mentions_service, within_limits
from doxa.sparql.names import Names
from doxa.sparql.syntax import check_query, clean, error_at
from doxa.sparql.tokens import GAP, IRI, PREFIX, Token, token_at, tokenize

Form: TypeAlias = Literal["select", "ask", "construct", "describe"]

_FORM = re.compile(
    rf"(?:{GAP}(?ai:prefix){GAP}{PREFIX}{GAP}{IRI})*+{GAP}((?ai:select|ask|construct|describe))"
)
_GRAPH_VARIABLE = re.compile(r"graph(?<![?$]graph)\s*+[?$#]", re.IGNORECASE)
_LONGEST_CACHED = 16_384


@dataclass(frozen=True)
class Query:
    """Text that is safe to hand to pyoxigraph with `base` and `prefixes`. It may yet not parse."""

    text: str
    base: str | None
    prefixes: dict[str, str]
    """Those known without being declared."""
    form: Form
    default_graphs: tuple[Term, ...] = ()
    named_graphs: tuple[Term, ...] = ()
    mentioned_graphs: frozenset[Term] = frozenset()
    """The IRIs that follow GRAPH."""

    @property
    def ranges_over_graphs(self) -> bool:
        """False only if there is no `GRAPH ?variable`, however the text is read."""
        return bool(_GRAPH_VARIABLE.search(self.text))

    def iris(self) -> frozenset[Term]:
        """The IRIs in the query's triple patterns and paths."""
        tokens = list(tokenize(self.text, self.prefixes))
        names = Names(self.text, dict(self.prefixes), self.base)
        names.read_prologue(tokens)
        return frozenset(
            RDF.type if token.kind == "a" else names.resolve(token)
            for index, token in enumerate(tokens)
            if token.context == "pattern"
            and (token.is_iri or token.kind == "a")
            and tokens[index - 1].text not in ("GRAPH", "FILTER")
        )


def parse_query(
    text: str, settings: Settings, *, prefixes: Mapping[str, str], base: str | None = None
) -> Query:
    """Most syntax errors are left for the run to find; give those to `syntax_error`."""
    parse = _parse_once if len(text) <= _LONGEST_CACHED else _parse
    return parse(text, settings, tuple(prefixes.items()), base)


def _parse(
    text: str, settings: Settings, known: tuple[tuple[str, str], ...], base: str | None
) -> Query:
    text, prefixes = clean(text), dict(known)
    lowered, form = text.lower(), _FORM.match(text)
    if form and "from" not in lowered and "graph" not in lowered and is_small(text, settings):
        query = Query(text, base, prefixes, cast(Form, form[1].lower()))
    else:
        tokens = list(within_limits(text, tokenize(text, prefixes), settings))
        query = read_query(text, tokens, prefixes, base)
    return without_service(query)


_parse_once = lru_cache(maxsize=1024)(_parse)


def without_service(query: Query) -> Query:
    if mentions_service(query.text):
        check_without_service(check_query, query.text, query.prefixes, query.base)
    return query


def read_query(
    text: str, tokens: Sequence[Token], prefixes: dict[str, str], base: str | None
) -> Query:
    names = Names(text, dict(prefixes), base)
    first = token_at(tokens, names.read_prologue(tokens))
    if first.text not in ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"):
        reason = "a query begins with SELECT, ASK, CONSTRUCT or DESCRIBE"
        if first.text in ("INSERT", "DELETE", "WITH", "CLEAR", "DROP", "CREATE", "LOAD"):
            reason += "; send this as an update"
        raise error_at(text, first.start if first.text else len(text), reason)

    graphs: dict[str, dict[Term, None]] = {"FROM": {}, "NAMED": {}, "GRAPH": {}}
    for keyword, token in pairwise(tokens):
        if keyword.text in graphs and token.is_iri:
            graphs[keyword.text][names.resolve(token)] = None
    return Query(
        text,
        base,
        prefixes,
        cast(Form, first.text.lower()),
        tuple(graphs["FROM"]),
        tuple(graphs["NAMED"]),
        frozenset(graphs["GRAPH"]),
    )
