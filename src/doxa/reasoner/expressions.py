"""The `FILTER` and `BIND` expressions of pack rules.

rdflib parses them, and Oxigraph evaluates them, so that each has the value that it has in a query.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.plugins.sparql.parserutils import CompValue

from doxa.rdf.terms import Node, Term, canonical, iri, literal, to_node
from doxa.rdf.vocabulary import XSD

UNBOUND: Term = "UNDEF"
"""Stands for a variable whose `BIND` failed, as an input to other expressions."""

_UNREPEATABLE = {f"Builtin_{name}" for name in ("NOW", "RAND", "UUID", "STRUUID", "BNODE")}
_CASTS = {
    XSD[name] for name in ["boolean", "dateTime", "decimal", "double", "float", "integer", "string"]
}
_SIGNS = {"UnaryNot": "!", "UnaryMinus": "-", "UnaryPlus": "+"}
_CONNECTIVES = {"ConditionalAndExpression": " && ", "ConditionalOrExpression": " || "}
_INPUT = ox.NamedNode("urn:doxa:input")


class Unsafe(Exception):
    """Why a rule is refused, as the end of a sentence that starts with its name."""


def term_of(node: Any) -> Term:
    if isinstance(node, rdflib.Variable | rdflib.BNode):
        return f"?{node}"
    if not isinstance(node, rdflib.Literal):
        return iri(node)
    if node.language:
        return f"{literal(str(node))}@{node.language.lower()}"
    return canonical(literal(str(node), node.datatype and iri(node.datatype)))


@dataclass(frozen=True, eq=False)
class Expression:
    inputs: tuple[Term, ...]
    text: str
    binds: str
    """SPARQL that gives each input its term. Terms are passed in, and never become query text."""

    @classmethod
    def of(cls, tree: Any) -> "Expression":
        inputs = tuple(dict.fromkeys(_variables(tree)))
        binds = (f"BIND({_INPUT}({n}) AS {variable})" for n, variable in enumerate(inputs))
        expression = cls(inputs, _text(tree), " ".join(binds))
        try:
            expression.result(*[UNBOUND] * len(inputs))
        except (RuntimeError, SyntaxError) as error:
            raise Unsafe(f"has an expression that cannot be run: {error}") from None
        return expression

    def is_true(self, *terms: Term) -> bool:
        return bool(self._run(f"ASK {{ {self.binds} FILTER({self.text}) }}", terms))

    def result(self, *terms: Term) -> Term | None:
        name = "_".join(["?result", *(variable[1:] for variable in self.inputs)])
        [(node,)] = self._run(f"SELECT ({self.text} AS {name}) {{ {self.binds} }}", terms)
        return None if node is None else canonical(str(node))

    def _run(self, query: str, terms: tuple[Term, ...]) -> Any:
        def given(position: ox.Literal) -> Node | None:
            term = terms[int(position.value)]
            return None if term == UNBOUND else to_node(term)

        return _empty_store().query(query, custom_functions={_INPUT: given})


@cache
def _empty_store() -> ox.Store:
    return ox.Store()


def _variables(tree: Any) -> Iterator[Term]:
    if isinstance(tree, rdflib.Variable):
        yield term_of(tree)
    elif isinstance(tree, CompValue):
        if tree.name in _UNREPEATABLE:
            raise Unsafe(f"calls {tree.name[8:]}(), which differs from one run to the next")
        if tree.name == "Function" and iri(tree.iri) not in _CASTS:
            raise Unsafe(f"calls {iri(tree.iri)}, which is not a function of SPARQL 1.1")
        if tree.name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            raise Unsafe("has EXISTS inside an expression. Give it a FILTER of its own")
        if tree.name.startswith("Aggregate"):
            raise Unsafe("has an aggregate")
        yield from _variables(_parts(tree))
    elif isinstance(tree, list):
        for child in tree:
            yield from _variables(child)


def _parts(tree: CompValue) -> list[Any]:
    return [child for key, child in dict.items(tree) if key != "_vars"]


def _text(tree: Any) -> str:
    """An expression as SPARQL again, with every operation in brackets."""
    if not isinstance(tree, CompValue):
        return term_of(tree)
    if tree.name in _SIGNS:
        return f"({_SIGNS[tree.name]}{_text(tree.expr)})"
    if tree.name in _CONNECTIVES:
        return f"({_CONNECTIVES[tree.name].join(map(_text, [tree.expr, *tree.other]))})"
    if tree.name == "RelationalExpression":
        other = _arguments(tree.other) if tree.op.endswith("IN") else _text(tree.other)
        return f"({_text(tree.expr)} {tree.op} {other})"
    if tree.name == "Function":
        return iri(tree.iri) + _arguments(tree.expr or [])
    if tree.name in ("Builtin_CONCAT", "Builtin_COALESCE"):
        return tree.name.removeprefix("Builtin_") + _arguments(tree.arg)
    if tree.name.startswith("Builtin_"):
        return tree.name.removeprefix("Builtin_") + _arguments(_parts(tree))
    text = _text(tree.expr)
    for operator, operand in zip(tree.op, tree.other, strict=True):
        text = f"({text} {operator} {_text(operand)})"
    return text


def _arguments(trees: Any) -> str:
    """rdflib reads `()` as `rdf:nil`."""
    return f"({', '.join(map(_text, trees))})" if isinstance(trees, list) else "()"
