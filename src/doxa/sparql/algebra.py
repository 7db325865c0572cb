"""A query as a tree. The parser makes it, and the gate, rules, effects, lints and Oxigraph take it.

A leaf is a term or a variable, which is spelt `?name`. In a pattern, a blank node is a variable
that nothing can select.
"""

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from doxa.rdf.paths import Path, steps
from doxa.rdf.terms import Term, is_iri

Form: TypeAlias = Literal["select", "ask", "construct", "describe"]
Node = TypeVar("Node")

UNREPEATABLE = frozenset({"NOW", "RAND", "UUID", "STRUUID", "BNODE"})
"""Functions that differ from one run to the next."""

# Expressions


@dataclass(frozen=True)
class Call:
    name: str
    """A keyword in upper case, an operator or an IRI. A chain of arithmetic is named by all its
    signs, so `a + b - c` is one call of `+-`, and a long sum is no deep tree."""
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Exists:
    group: "Group"
    wanted: bool
    """False for NOT EXISTS."""


@dataclass(frozen=True)
class Aggregate:
    function: str
    argument: "Expression | None"
    """None is the `*` of `COUNT(*)`."""
    distinct: bool = False
    separator: str = " "


Expression: TypeAlias = Term | Call | Exists | Aggregate

# Patterns


@dataclass(frozen=True)
class Triple:
    s: Term
    p: Term | Path
    o: Term


@dataclass(frozen=True)
class Group:
    """Its parts are joined in order. The filters hold for the whole, wherever they were written."""

    parts: tuple["Part", ...]
    filters: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Clause:
    """A group that acts on the parts before it."""

    keyword: Literal["OPTIONAL", "MINUS", "LATERAL"]
    group: Group


@dataclass(frozen=True)
class Bind:
    expression: Expression
    variable: Term


@dataclass(frozen=True)
class Union:
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class InGraph:
    graph: Term
    group: Group


@dataclass(frozen=True)
class Values:
    variables: tuple[Term, ...]
    rows: tuple[tuple[Term | None, ...], ...]


@dataclass(frozen=True)
class Grouping:
    """One solution for each value of the keys, which binds them and each aggregate's variable."""

    group: Group
    keys: tuple[Term, ...]
    aggregates: tuple[tuple[Term, Aggregate], ...]
    joined: frozenset[Term]
    """Keys that a pattern outside binds too. A join matches terms, so these group by term."""


@dataclass(frozen=True)
class Select:
    """GROUP BY, HAVING and the expressions that are selected have become parts of `group`."""

    group: Group
    variables: tuple[Term, ...] | None = None
    """None is `*`."""
    order: tuple[tuple[Expression, bool], ...] = ()
    """Each key, and whether it descends."""
    distinct: bool = False
    offset: int = 0
    limit: int | None = None


Part: TypeAlias = Triple | Group | Clause | Bind | Union | InGraph | Values | Grouping | Select


@dataclass(frozen=True)
class Tree:
    form: Form
    select: Select
    template: tuple[Triple, ...] = ()
    described: tuple[Term, ...] = ()
    default_graphs: tuple[Term, ...] = ()
    named_graphs: tuple[Term, ...] = ()
    base: str | None = None


def is_variable(node: object) -> bool:
    return isinstance(node, str) and len(node) > 1 and node[0] in "?_"


def find(kind: type[Node], tree: Any) -> Iterator[Node]:
    """Each node of one kind, at any depth."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, kind):
            yield node
        if isinstance(node, tuple | list):
            pending += reversed(node)
        elif isinstance(node, Call):
            pending.append(node.arguments)
        elif isinstance(node, Aggregate):
            pending.append(node.argument)
        elif is_dataclass(node):
            pending += reversed(vars(node).values())


def variables_in(tree: Any) -> list[Term]:
    """Each variable, as often as it is used."""
    return list(filter(is_variable, find(str, tree)))


def functions_in(tree: Any) -> set[str]:
    return {call.name for call in find(Call, tree)}


def iris_in(tree: Any) -> set[Term]:
    """Those of patterns, paths and expressions, but no function's and no datatype's."""
    return set(filter(is_iri, filter(None, find(str, tree))))


def predicates_of(triple: Triple) -> list[Term | None]:
    """What a pattern's predicate or path can match. None is any predicate."""
    if isinstance(triple.p, str):
        return [None if is_variable(triple.p) else triple.p]
    return [step.predicate for _, step in steps(triple.p)]


def computed_in(tree: Any) -> set[Term]:
    """The variables that an expression may fail to give a value."""
    binds = (bind.variable for bind in find(Bind, tree) if not isinstance(bind.expression, str))
    totals = (variable for each in find(Grouping, tree) for variable, _ in each.aggregates)
    return _with_aliases({*binds, *totals}, tree)


def optional_in(tree: Any) -> set[Term]:
    """The variables that a solution may lack without any error."""
    optional = [clause for clause in find(Clause, tree) if clause.keyword == "OPTIONAL"]
    tables = [table for table in find(Values, tree) if any(None in row for row in table.rows)]
    return _with_aliases(set(variables_in([*optional, *tables, *find(Union, tree)])), tree)


def _with_aliases(variables: set[Term], tree: Any) -> set[Term]:
    for bind in find(Bind, tree):
        if bind.expression in variables:
            variables.add(bind.variable)
    return variables
