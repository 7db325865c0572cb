"""Turn an expression into a Python function."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import pyoxigraph as ox

from doxa.rdf.terms import Term
from doxa.rdf.values import FALSE, TRUE, NoValue
from doxa.sparql.algebra import (
    UNREPEATABLE,
    Aggregate,
    Call,
    Exists,
    Expression,
    find,
    functions_in,
    is_variable,
    variables_in,
)
from doxa.sparql.evaluator.functions import Function, function_named, truth

Evaluate: TypeAlias = Callable[[Mapping[Term, Term], Any], Term]
"""From a solution, and whatever its EXISTS needs, to a value. Raises NoValue."""

_ARITY_OF_FORMS = {"!": 1, "BOUND": 1, "IF": 3}


class Unsupported(Exception):
    """What the evaluator cannot run, as the end of a sentence that starts with whose it is."""


class Unbound(NoValue):
    def __init__(self, variable: Term) -> None:
        shown = "an aggregate" if variable.lstrip("?_").isdigit() and "_" in variable else variable
        super().__init__(f"{shown} has no value; test it with BOUND or COALESCE first")
        self.variable = variable


def is_known(name: str) -> bool:
    """Whether a function is the evaluator's own. Any other is left to Oxigraph."""
    return name in (*_ARITY_OF_FORMS, "&&", "||", "COALESCE") or function_named(name) is not None


def require_repeatable(tree: Any, runner: str) -> None:
    """Raises Unsupported unless the evaluator alone gives every call its value, always the same."""
    for name in sorted(functions_in(tree)):
        if name in UNREPEATABLE:
            remedy = "; a shape has $now and $today" if name == "NOW" else ""
            raise Unsupported(f"uses {name}(), which differs from one run to the next{remedy}")
        if not is_known(name):
            raise Unsupported(f"calls {name}, which {runner} does not have")


def compiled(
    expression: Expression, exists: Callable[[Exists], Evaluate] | None = None
) -> Evaluate:
    """Raises Unsupported."""
    match expression:
        case str():
            return _variable(expression) if is_variable(expression) else lambda *_: expression
        case Exists() if exists:
            return exists(expression)
        case Exists():
            raise Unsupported("has EXISTS inside an expression. Give it a FILTER of its own")
        case Aggregate():
            raise Unsupported("has an aggregate outside SELECT, HAVING and ORDER BY")
        case Call("IN" | "NOT IN", (_, *options)) if any(find(Call, options)) or variables_in(
            options
        ):
            return compiled(one_by_one(expression), exists)
    name, arguments = expression.name, [compiled(each, exists) for each in expression.arguments]
    if len(arguments) != _ARITY_OF_FORMS.get(name, len(arguments)):
        raise _miscounted(name)
    match name, arguments:
        case "BOUND", _:
            return lambda row, _: TRUE if expression.arguments[0] in row else FALSE
        case "!", [test]:
            return lambda row, scope: FALSE if truth(test(row, scope)) else TRUE
        case "IF", [test, yes, no]:
            return lambda row, scope: (yes if truth(test(row, scope)) else no)(row, scope)
        case "&&" | "||", _:
            return partial(_connective, arguments, name == "||")
        case "COALESCE", _:
            return partial(_coalesce, arguments)
    apply = checked_function(expression)
    return lambda row, scope: apply(*[argument(row, scope) for argument in arguments])


def checked_function(call: Call) -> Callable[..., Term]:
    """Raises Unsupported."""
    name, count = call.name, len(call.arguments)
    apply, least, most = function_named(name) or Function(partial(_by_oxigraph, name), 0, None)
    if not least <= count <= (most or count):
        raise _miscounted(name)
    return apply


def one_by_one(among: Call) -> Call:
    """IN as a series of comparisons. Where one option has no value, another may yet settle it."""
    term, *options = among.arguments
    sign, connective = ("=", "||") if among.name == "IN" else ("!=", "&&")
    return Call(connective, tuple(Call(sign, (term, option)) for option in options))


def _miscounted(name: str) -> Unsupported:
    return Unsupported(f"calls {name} with the wrong number of arguments")


def _variable(name: Term) -> Evaluate:
    def evaluate(row: Mapping[Term, Term], _: Any) -> Term:
        if name not in row:
            raise Unbound(name)
        return row[name]

    return evaluate


def _connective(
    tests: list[Evaluate], decisive: bool, row: Mapping[Term, Term], scope: Any
) -> Term:
    """`||` or `&&`: one decisive operand settles it, even if another is an error."""
    errors = []
    for test in tests:
        try:
            if truth(test(row, scope)) == decisive:
                return TRUE if decisive else FALSE
        except NoValue as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return FALSE if decisive else TRUE


def _coalesce(options: list[Evaluate], row: Mapping[Term, Term], scope: Any) -> Term:
    for option in options:
        try:
            return option(row, scope)
        except NoValue:
            continue
    raise NoValue("no argument of COALESCE has a value")


def _by_oxigraph(name: str, *terms: Term) -> Term:
    """For what only queries and effects may call: BNODE, SPARQL 1.2's functions and GeoSPARQL's."""
    try:
        solutions: Any = ox.Store().query(f"SELECT ({name}({', '.join(terms)}) AS ?result) {{}}")
        [[result]] = solutions
    except (SyntaxError, RuntimeError):
        result = None
    if result is None:
        raise NoValue(f"{name} has no result")
    return str(result)
