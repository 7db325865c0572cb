"""Write a query for Oxigraph, so that each expression has the value that the evaluator gives it.

Oxigraph is left alone where it agrees. Where it gives our value or none, as in arithmetic, it tries
first and calls the evaluator when it has no answer. Everywhere else it calls the evaluator.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import pyoxigraph as ox

from doxa.rdf import values
from doxa.rdf.paths import Chain, Choice, Path, Repeat, Step
from doxa.rdf.terms import Node, Term, is_blank, is_iri, is_typed, literal
from doxa.rdf.values import FALSE, TRUE, Moment, NoValue, Text, regexes
from doxa.rdf.vocabulary import RDF, XSD
from doxa.sparql import algebra, callbacks
from doxa.sparql.algebra import Aggregate, Call, Exists, Expression, Select, Tree, is_variable
from doxa.sparql.evaluator.expressions import checked_function, compiled, is_known, one_by_one
from doxa.sparql.evaluator.functions import function_named


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AGREED = _names(
    """BOUND SAMETERM ISIRI ISBLANK ISLITERAL STR LANG DATATYPE IRI STRDT STRLANG STRLEN UCASE LCASE
    STRSTARTS STRENDS CONTAINS STRBEFORE STRAFTER ENCODE_FOR_URI CONCAT LANGMATCHES MD5 SHA1 SHA256
    SHA384 SHA512"""
)
_ATTEMPTED = _names(
    "ABS CEIL FLOOR ROUND SUBSTR YEAR MONTH DAY HOURS MINUTES SECONDS TIMEZONE TZ"
) | {XSD.string, XSD.boolean, XSD.date, XSD.time, XSD.dateTime}
"""With arithmetic, those for which Oxigraph gives our value or none."""
_EQUALITIES, _ORDERINGS = frozenset({"=", "!=", "IN", "NOT IN"}), _names("< <= > >=")
_TESTS = (
    _EQUALITIES
    | _ORDERINGS
    | _names(
        """! && || BOUND SAMETERM ISIRI ISBLANK ISLITERAL ISNUMERIC STRSTARTS STRENDS CONTAINS
    LANGMATCHES REGEX"""
    )
)
_NO_VALUE = "(1/0)"
_IS_ORDERED = 'COALESCE(ISNUMERIC(?x) && ?x = ?x || TZ(?x) != "", false)'
_IS_SMALL = f"COALESCE(DATATYPE(?x) IN ({XSD.integer}, {XSD.decimal}) && ABS(?x) < 1e9, false)"
_SPLIT = {
    "SUM": (_IS_SMALL, "0"),
    "MAX": (_IS_ORDERED, callbacks.ABSENT),
    "MIN": (_IS_ORDERED, callbacks.GREATEST),
}
"""Which values Oxigraph can be left with, and a term that changes nothing in place of the rest."""


class Translation:
    def __init__(self, tree: Tree, now: Term | None = None) -> None:
        """`now` stands for NOW(), while the clock is stopped."""
        self._now = now
        self.functions: dict[ox.NamedNode, Callable[..., Node | None]] = {}
        self.aggregates: dict[ox.NamedNode, Callable[[], Any]] = {}
        self._within_exists = 0
        head = {
            "ask": "ASK",
            "construct": f"CONSTRUCT {self._group(algebra.Group(tree.template))}",
            "describe": f"DESCRIBE {' '.join(tree.described) or '*'}",
        }
        self.text = self._select(tree.select, head.get(tree.form))

    # Patterns

    def _select(self, select: Select, head: str | None = None) -> str:
        head = head or f"SELECT {'DISTINCT' * select.distinct} {' '.join(select.variables or '*')}"
        words = [head, "WHERE", self._group(select.group), *["ORDER BY"] * bool(select.order)]
        for key, descends in select.order:
            words += (f"{'DESC' if descends else 'ASC'}({k})" for k in self._sort_keys(key))
        words += [f"OFFSET {select.offset}"] * bool(select.offset)
        return " ".join(words if select.limit is None else [*words, f"LIMIT {select.limit}"])

    def _group(self, group: algebra.Group) -> str:
        filters = [f"FILTER({self._truth(each)})" for each in group.filters]
        return f"{{ {' '.join([*map(self._part, group.parts), *filters])} }}"

    def _part(self, part: algebra.Part) -> str:
        match part:
            case algebra.Triple(s, p, o):
                return f"{self._node(s)} {p if isinstance(p, str) else _path(p)} {self._node(o)} ."
            case algebra.Group():
                return self._group(part)
            case algebra.Clause(keyword, group):
                return f"{keyword} {self._group(group)}"
            case algebra.Bind(expression, variable):
                return f"BIND({self._value(expression)} AS {variable})"
            case algebra.Union(groups):
                return " UNION ".join(map(self._group, groups))
            case algebra.InGraph(graph, group):
                return f"GRAPH {graph} {self._group(group)}"
            case algebra.Values(variables, rows):
                table = "".join(f"({' '.join(term or 'UNDEF' for term in row)})" for row in rows)
                return f"VALUES ({' '.join(variables)}) {{ {table} }}"
            case algebra.Grouping():
                return self._grouping(part)
        return f"{{ {self._select(part)} }}"

    def _node(self, term: Term) -> str:
        """An expression may be written twice, and a blank node's label may be used only once."""
        return f"?blank{term.encode().hex()}" if self._within_exists and is_blank(term) else term

    def _grouping(self, grouping: algebra.Grouping) -> str:
        group, head, by = grouping.group, [], []
        for key in grouping.keys:
            head.append(key if key in grouping.joined else f"(SAMPLE({key}) AS {key})")
            by.append(key if key in grouping.joined else f"({self._identity(key)})")
        may_fail = algebra.computed_in(group) - algebra.optional_in(group)
        head += (
            f"({self._aggregate(how, may_fail)} AS {name})" for name, how in grouping.aggregates
        )
        return (
            f"{{ SELECT {' '.join([*head, self._group(group), *['GROUP BY'] * bool(by), *by])} }}"
        )

    def _aggregate(self, how: Aggregate, may_fail: set[Term]) -> str:
        if how.argument is None:
            return f"COUNT({'DISTINCT' * how.distinct} *)"
        if how.function == "COUNT" and how.distinct:
            return f"COUNT(DISTINCT {self._identity(how.argument)})"
        argument = self._value(how.argument)
        if how.function in ("COUNT", "SAMPLE"):
            return f"{how.function}({argument})"
        if is_variable(how.argument) and how.argument not in may_fail:
            argument = f"COALESCE({argument}, {callbacks.ABSENT})"
        if how.distinct or how.function not in _SPLIT or not self._attempt(how.argument):
            return self._accumulated(how, argument)
        # Oxigraph takes the values that it is right about, and the evaluator only the others.
        is_plain, neutral = (part.replace("?x", argument) for part in _SPLIT[how.function])
        native = f"{how.function}(IF({is_plain}, {argument}, {neutral}))"
        others = self._accumulated(how, f"IF({is_plain}, {callbacks.ABSENT}, {argument})", True)
        return self._call(partial(callbacks.merged, how), [native, others])

    def _accumulated(self, how: Aggregate, argument: str, is_a_part: bool = False) -> str:
        name = ox.NamedNode(f"urn:doxa:aggregate:{len(self.aggregates)}")
        self.aggregates[name] = partial(callbacks.Accumulator, how, is_a_part)
        return f"{name}({argument})"

    def _identity(self, expression: Expression) -> str:
        """What to group by. A node or a text stands for itself, and an integer as a decimal."""
        x = self._value(expression)
        called = self._call(values.identity, [x])
        exact = f"IF(DATATYPE({x}) IN ({XSD.integer}, {XSD.decimal}), {x} + 0.0, {_NO_VALUE})"
        return f"IF({_is_node_or_text(x)}, {x}, COALESCE({exact}, {called}))"

    def _sort_keys(self, expression: Expression) -> tuple[str, str]:
        """The nearest value that Oxigraph sorts rightly, and then what that leaves out."""
        x = self._value(expression)
        is_plain, zone = f"ISNUMERIC({x}) || {_is_node_or_text(x)}", f"TZ({x})"
        in_utc = f'IF({zone} = "", ADJUST({x}, "PT0S"^^{XSD.dayTimeDuration}), {x})'
        nearest, rest = (
            self._call(callbacks.nearest, [x]),
            self._call(callbacks.beyond_nearest, [x]),
        )
        return (
            f"IF({is_plain}, {x}, COALESCE({in_utc}, {nearest}))",
            f"IF({is_plain} || COALESCE(ISLITERAL({zone}), false), 0, {rest})",
        )

    # Expressions

    def _value(self, expression: Expression) -> str:
        match expression := _folded(expression):
            case Exists(group, wanted):
                self._within_exists += 1
                text = f"{'EXISTS' if wanted else 'NOT EXISTS'} {self._group(group)}"
                self._within_exists -= 1
                return text
            case Call("!" | "&&" | "||" as name, tests):
                return _spelt(name, map(self._truth, tests))
            case Call("NOW") if self._now:
                return self._now
            case Call("IF", (test, *options)):
                return _spelt("IF", [self._truth(test), *map(self._value, options)])
            case Call("IN" | "NOT IN", (_, *options)) if not all(map(_is_no_time, options)):
                return self._value(one_by_one(expression))
            case Call("REGEX", (text, *rest)) if pattern := _native_pattern(tuple(rest)):
                return _spelt("REGEX", [self._value(text), pattern])
            case Call(name, arguments):
                if _is_agreed(expression):
                    return _spelt(name, map(self._value, arguments))
                if attempt := self._test(expression) or self._attempt(expression):
                    return f"COALESCE({attempt}, {self._fallback(expression)})"
                return self._evaluated(name, map(self._value, arguments))
        return str(expression)

    def _truth(self, expression: Expression) -> str:
        is_a_test = isinstance(expression, Call) and expression.name in _TESTS
        if is_a_test or isinstance(expression, Exists) or expression in (TRUE, FALSE):
            return self._value(expression)
        called = self._call(callbacks.truth_of, [self._value(expression)])
        is_simple = isinstance(expression, str)
        return f"COALESCE(IF({expression}, true, false), {called})" if is_simple else called

    def _attempt(self, expression: Expression) -> str | None:
        """Oxigraph's own way to our value or to none. It holds no attempts, so it stays short."""
        if _is_agreed_throughout(expression):
            return self._value(expression)
        if isinstance(expression, Call) and expression.name != "COALESCE":
            name, parts = expression.name, list(map(self._attempt, expression.arguments))
            if all(parts) and (name in _AGREED or name in _ATTEMPTED or _is_arithmetic(name)):
                return _spelt(name, filter(None, parts))
            if name in (XSD.integer, XSD.decimal) and _is_agreed_throughout(
                expression.arguments[0]
            ):
                # It casts a double by way of a product, which loses digits.
                is_floating = f"DATATYPE({parts[0]}) IN ({XSD.float}, {XSD.double})"
                return f"IF({is_floating}, {_NO_VALUE}, {name}({parts[0]}))"
        return None

    def _test(self, call: Call) -> str | None:
        """An attempt at a test, which gives up where Oxigraph's answer may be wrong."""
        if call.name not in (*_EQUALITIES, *_ORDERINGS, "ISNUMERIC"):
            return None
        parts = list(filter(None, map(self._attempt, call.arguments)))
        if len(parts) < len(call.arguments):
            return None
        native, (a, *others) = _spelt(call.name, parts), parts
        if call.name == "ISNUMERIC":  # It takes a long decimal for no number.
            return f"IF({native} || {_is_node_or_text(a)}, {native}, {_NO_VALUE})"
        if call.name in _ORDERINGS:  # It finds any term equal to itself.
            return f"IF(SAMETERM({a}, {others[0]}), {_NO_VALUE}, {native})"
        # It finds a time without a zone unequal to any time with one.
        if _is_no_time(call.arguments[0]) or all(map(_is_no_time, call.arguments[1:])):
            return native
        differs = f'COALESCE((TZ({a}) = "") != (TZ({others[0]}) = ""), false)'
        return f"IF({differs}, {_NO_VALUE}, {native})"

    def _fallback(self, expression: Expression) -> str:
        if not isinstance(expression, Call) or _is_agreed_throughout(expression):
            return self._value(expression)
        return self._evaluated(expression.name, map(self._fallback, expression.arguments))

    def _evaluated(self, name: str, arguments: Iterable[str]) -> str:
        function = function_named(name)
        assert function
        return self._call(function.apply, arguments)

    def _call(self, function: Callable[..., Term | None], arguments: Iterable[str]) -> str:
        listed = ", ".join(arguments)
        name = ox.NamedNode(f"urn:doxa:function:{len(self.functions)}")
        self.functions[name] = partial(callbacks.called_back, function)
        return f"{name}({listed})"


def _folded(expression: Expression) -> Expression:
    """With each call on constants worked out, once. Raises Unsupported."""
    if not isinstance(expression, Call):
        return expression
    call = Call(expression.name, tuple(map(_folded, expression.arguments)))
    if function_named(call.name):
        checked_function(call)
        if all(isinstance(each, str) and not is_variable(each) for each in call.arguments):
            with suppress(NoValue):
                return compiled(call)({}, None)
    return call


def _is_agreed(call: Call) -> bool:
    """An IRI is equal to itself alone, and Oxigraph's optimiser makes use of such a test."""
    names_nodes = all(isinstance(each, str) and is_iri(each) for each in call.arguments[1:])
    is_identity = call.name in _EQUALITIES and names_nodes
    return is_identity or call.name in (*_AGREED, "COALESCE") or not is_known(call.name)


def _is_agreed_throughout(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return _is_agreed(expression) and all(map(_is_agreed_throughout, expression.arguments))
    return isinstance(expression, str)


def _is_arithmetic(name: str) -> bool:
    return name[0] in "+-*/"


def _is_no_time(expression: Expression) -> bool:
    is_constant = isinstance(expression, str) and not is_variable(expression)
    return is_constant and not isinstance(values.value_of(str(expression)), Moment)


def _is_node_or_text(operand: str) -> str:
    return f"(!ISLITERAL({operand}) || DATATYPE({operand}) IN ({XSD.string}, {RDF.langString}))"


@lru_cache(maxsize=256)
def _native_pattern(arguments: tuple[Expression, ...]) -> Term | None:
    """A constant pattern and its flags for Oxigraph's own engine, unless that cannot take it."""
    given = [
        values.value_of(a) if isinstance(a, str) and not is_typed(a) else None for a in arguments
    ]
    texts = [each.text for each in given if isinstance(each, Text) and not each.language]
    if len(texts) < len(given) or "[:" in texts[0]:  # Its POSIX classes are ASCII only.
        return None
    pattern, flags = [*texts, ""][:2]
    try:
        regexes.compiled(pattern, flags)
    except NoValue:
        return None
    native = literal(regexes.portable(pattern, flags))
    return native if ox.Store().query(f'ASK {{ FILTER(ISLITERAL(REGEX("", {native}))) }}') else None


def _spelt(name: str, arguments: Iterable[str]) -> str:
    first, *rest = listed = list(arguments) or [""]
    if name in ("IN", "NOT IN"):
        return f"({first} {name} ({', '.join(rest)}))"
    if name[0].isalpha() or (name[0] == "<" and name[-1] == ">"):
        return f"{name}({first if name == 'IRI' else ', '.join(listed)})"
    if not rest:
        return first if name in ("&&", "||") else f"({name}{first})"
    signs = name if _is_arithmetic(name) else [name] * len(rest)
    return f"({first}{''.join(f' {sign} {each}' for sign, each in zip(signs, rest, strict=True))})"


def _path(path: Path) -> str:
    match path:
        case Step(None, backward, excluding):
            return f"!({'|'.join('^' * backward + term for term in sorted(excluding))})"
        case Step(predicate, backward):
            return f"{'^' * backward}{predicate}"
        case Repeat(part, times):
            return f"({_path(part)}){times}"
        case Chain(parts) | Choice(parts):
            return f"({('/' if isinstance(path, Chain) else '|').join(map(_path, parts))})"
