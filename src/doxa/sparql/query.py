"""A query that has been screened and parsed, and the one place where queries run."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.rdf.formats.results import Result, evaluating
from doxa.rdf.paths import may_be_empty
from doxa.rdf.terms import Term, is_iri, to_node
from doxa.rdf.values import clock_terms
from doxa.settings import Settings
from doxa.sparql.algebra import (
    Form,
    InGraph,
    Tree,
    Triple,
    find,
    iris_in,
    is_variable,
    predicates_of,
)
from doxa.sparql.evaluator.expressions import Unsupported
from doxa.sparql.guard import check_without_service, mentions_service, within_limits
from doxa.sparql.names import Names
from doxa.sparql.parser.queries import QueryParser
from doxa.sparql.syntax import check_query, clean, error_at
from doxa.sparql.tokens import token_at, tokenize
from doxa.sparql.translation import Translation

_LONGEST_CACHED = 16_384


@dataclass(frozen=True)
class Query:
    text: str
    base: str | None
    prefixes: dict[str, str]
    """Those known without being declared."""
    settings: Settings
    tree: Tree
    default_graphs: tuple[Term, ...]
    named_graphs: tuple[Term, ...]
    mentioned_graphs: frozenset[Term]
    """The IRIs that follow GRAPH."""
    ranges_over_graphs: bool
    """Whether a variable does."""

    @property
    def form(self) -> Form:
        return self.tree.form

    @cached_property
    def reads_default_graph(self) -> bool:
        inside = set(map(id, find(Triple, list(find(InGraph, self.tree)))))
        triples = map(id, find(Triple, self.tree.select))
        return self.form == "describe" or not inside.issuperset(triples)

    def iris(self) -> set[Term]:
        """The IRIs in the query's triple patterns and paths."""
        return iris_in(list(find(Triple, self.tree)))

    def predicates(self) -> frozenset[Term] | None:
        """Every predicate that the query can match, or None if it could be any."""
        triples = list(find(Triple, self.tree.select))
        found = {predicate for triple in triples for predicate in predicates_of(triple)}
        # A path of no length matches any node of the graph.
        reaches_all = any(not isinstance(t.p, str) and may_be_empty(t.p) for t in triples)
        is_open = reaches_all or None in found or self.form == "describe"
        return None if is_open else frozenset(filter(None, found))

    def run(self, store: ox.Store, default: Iterable[Term], named: Iterable[Term]) -> Result:
        """Both lists are always given, or Oxigraph reads every graph."""
        translation = self._translation
        graphs: Any = [
            [to_node(g) if g else ox.DefaultGraph() for g in gs] for gs in (default, named)
        ]
        with evaluating():
            return store.query(
                translation.text,
                base_iri=self.tree.base,
                default_graph=graphs[0],
                named_graphs=graphs[1],
                custom_functions=translation.functions,  # type: ignore[arg-type]
                custom_aggregate_functions=translation.aggregates,
            )

    @cached_property
    def _translation(self) -> Translation:
        stopped = clock_terms(self.settings.now())["now"] if self.settings.clock else None
        with _refusing():
            translation = Translation(self.tree, stopped)
        if mentions_service(translation.text):
            check_without_service(check_query, translation.text, {}, self.tree.base)
        return translation


def parse_query(
    text: str, settings: Settings, *, prefixes: Mapping[str, str], base: str | None = None
) -> Query:
    """A query for Oxigraph to run, within the limits and valid by Oxigraph's own check."""
    parse = _parse_once if len(text) <= _LONGEST_CACHED else _parse
    return parse(text, settings, tuple(prefixes.items()), base)


def parse_tree(text: str, prefixes: Mapping[str, str]) -> Tree:
    """A pack's query that only the evaluator runs."""
    text = clean(text)
    tokens = list(tokenize(text, prefixes, whole_names=True))
    with _refusing():
        return QueryParser(tokens, Names(text, dict(prefixes), None)).query()


def _parse(
    text: str, settings: Settings, known: tuple[tuple[str, str], ...], base: str | None
) -> Query:
    text = clean(text)
    prefixes = {prefix: namespace for prefix, namespace in known if f"{prefix}:" in text}
    tokens = list(within_limits(text, tokenize(text, prefixes), settings))
    first = token_at(tokens, Names(text, {}, base).read_prologue(tokens))
    if first.text not in ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"):
        reason = "a query begins with SELECT, ASK, CONSTRUCT or DESCRIBE"
        if first.text in ("INSERT", "DELETE", "WITH", "CLEAR", "DROP", "CREATE", "LOAD"):
            reason += "; send this as an update"
        raise error_at(text, first.start if first.text else len(text), reason)
    check_without_service(check_query, text, prefixes, base)
    with _refusing():
        tree = QueryParser(tokens, Names(text, dict(prefixes), base)).query()
    graphs = [each.graph for each in find(InGraph, tree)]
    dataset = tree.default_graphs, tree.named_graphs
    mentioned = frozenset(filter(is_iri, graphs))
    return Query(
        text, base, prefixes, settings, tree, *dataset, mentioned, any(map(is_variable, graphs))
    )


_parse_once = lru_cache(maxsize=1024)(_parse)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Unsupported as reason:
        raise BadInput("query-failed", f"The query {reason}.") from None
    except RecursionError:
        raise BadInput("too-deep", "The query nests too deeply to be read. Flatten it.") from None
