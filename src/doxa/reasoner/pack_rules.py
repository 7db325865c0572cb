"""Read a pack's `CONSTRUCT` queries as rules."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import lru_cache, partial, reduce

from doxa.errors import BadInput, Invalid
from doxa.rdf.paths import Chain, Path, Step
from doxa.rdf.terms import Term, canonical, is_blank, new_blank
from doxa.rdf.values import NoValue
from doxa.reasoner.rules import Atom, Condition, Pattern, Rule, is_variable, substitute
from doxa.sparql import algebra, parse_tree
from doxa.sparql.algebra import Call, Exists, Expression, Group
from doxa.sparql.evaluator.expressions import Evaluate, Unsupported, compiled, require_repeatable
from doxa.sparql.evaluator.functions import truth

_CLOCK = {"?now", "?today"}
_TOO_MUCH = (
    "uses more than a rule may: triple patterns, FILTER, BIND, UNION, VALUES and FILTER NOT EXISTS"
)
_UNBOUND: Term = "UNDEF"
"""Stands for a variable whose `BIND` failed, as an input to other expressions."""


def parse_rule(name: str, text: str, prefixes: Mapping[str, str]) -> tuple[Rule, ...]:
    """One rule for each triple of the template and each branch of a UNION."""
    return _parse(name, text, tuple(prefixes.items()))


@lru_cache(maxsize=4096)
def _parse(name: str, text: str, prefixes: tuple[tuple[str, str], ...]) -> tuple[Rule, ...]:
    try:
        return tuple(_rules(name, parse_tree(text, dict(prefixes))))
    except Unsupported as reason:
        raise Invalid("unsafe-rule", f"The rule {name} {reason}.") from None
    except BadInput as error:
        if error.code == "service-refused":
            raise Invalid("unsafe-rule", f"The rule {name} {_TOO_MUCH}.") from None
        raise Invalid("bad-rule", f"The rule {name} is not valid SPARQL: {error}") from None


def _rules(name: str, tree: algebra.Tree) -> Iterator[Rule]:
    if not tree.template or tree.default_graphs or tree.named_graphs:
        raise Unsupported("must be a CONSTRUCT with a template and no FROM")
    if any(map(is_blank, algebra.variables_in(tree.template))):
        raise Unsupported("makes a blank node, and so would never come to an end")
    if tree.select != algebra.Select(tree.select.group):
        raise Unsupported(_TOO_MUCH)
    require_repeatable(tree, "the reasoner")
    heads = [atom for triple in tree.template for atom in _steps(triple.s, triple.p, triple.o)]
    for body in _patterns(tree.select.group, set()):
        for head in heads:
            _check_variables(body, head, frozenset())
            yield Rule(name, _forgiving(body, {*head}), head)


def _patterns(group: Group, outer: Set[Term]) -> list[Pattern]:
    """The alternatives of a graph pattern. Inside EXISTS, the `outer` variables are bound."""
    patterns = [Pattern(())]
    for part in group.parts:
        more = _alternatives(part, outer)
        _check_scopes(patterns, more, outer)
        if not isinstance(part, algebra.Bind):
            _check_scopes(more, patterns, outer)
        patterns = _both(patterns, more)
    return [
        filtered
        for pattern in patterns
        for filtered in _both(
            [pattern], _filter(Call("&&", group.filters), outer | _bound(pattern))
        )
    ]


def _alternatives(part: algebra.Part, outer: Set[Term]) -> list[Pattern]:
    match part:
        case algebra.Triple(s, p, o):
            return [Pattern(tuple(_steps(s, p, o)))]
        case algebra.Group():
            return _patterns(part, outer)
        case algebra.Union(groups):
            return [pattern for group in groups for pattern in _patterns(group, outer)]
        case algebra.Bind(expression, variable):
            return [Pattern((), (_condition(expression, variable),))]
        case algebra.Values(variables, rows):
            cells = (zip(row, variables, strict=True) for row in rows)
            return [Pattern((), tuple(_condition(t, v) for t, v in row if t)) for row in cells]
    raise Unsupported(_TOO_MUCH)


def _both(left: list[Pattern], right: list[Pattern]) -> list[Pattern]:
    return [
        Pattern(a.atoms + b.atoms, a.conditions + b.conditions, a.absent + b.absent)
        for a in left
        for b in right
    ]


def _bound(pattern: Pattern) -> set[Term]:
    variables = {term for atom in pattern.atoms for term in atom if is_variable(term)}
    return variables | {c.output for c in pattern.conditions if c.output}


def _mentioned(pattern: Pattern) -> set[Term]:
    inputs = {term for condition in pattern.conditions for term in condition.inputs}
    return _bound(pattern).union(inputs, *map(_mentioned, pattern.absent))


def _check_scopes(group: list[Pattern], beside: list[Pattern], outer: Set[Term]) -> None:
    """A rule's body is one scope, but in SPARQL a group cannot see what is bound beside it."""
    loose = {term for pattern in group for term in _mentioned(pattern) - _bound(pattern) - outer}
    if hidden := loose & {term for pattern in beside for term in _bound(pattern)}:
        raise Unsupported(
            f"uses {min(hidden)} in a FILTER or BIND that cannot see it. "
            "Move that after the pattern that binds it, and into the same braces"
        )


def _forgiving(pattern: Pattern, needed: Set[Term]) -> Pattern:
    """Let a match outlive a failed BIND, unless some triple needs the variable."""
    needed = needed | _in_atoms(pattern)
    outputs = [condition.output for condition in pattern.conditions]
    conditions = (
        condition._replace(function=partial(_or_unbound, condition.function))
        if (output := condition.output) and output not in needed and outputs.count(output) == 1
        else condition
        for condition in pattern.conditions
    )
    absent = (_forgiving(inner, needed | _bound(pattern)) for inner in pattern.absent)
    return Pattern(pattern.atoms, tuple(conditions), tuple(absent))


def _in_atoms(pattern: Pattern) -> set[Term]:
    return {term for atom in pattern.atoms for term in atom}.union(*map(_in_atoms, pattern.absent))


def _or_unbound(function: Callable[..., Term | None], *terms: Term) -> Term:
    return function(*terms) or _UNBOUND


def _filter(expression: Expression, outer: Set[Term]) -> list[Pattern]:
    match expression:
        case Call("&&", tests):
            return reduce(_both, (_filter(test, outer) for test in tests), [Pattern(())])
        case Exists(group, False) | Call("!", (Exists(group, True),)):
            return [Pattern((), (), tuple(_patterns(group, outer)))]
        case Exists(group):
            return [_apart(pattern, outer) for pattern in _patterns(group, outer)]
    return [Pattern((), (_condition(expression),))]


def _apart(pattern: Pattern, outer: Set[Term]) -> Pattern:
    """Give new names to the variables that belong to one EXISTS, before it joins the body."""
    names = {variable: f"?{new_blank()}" for variable in _bound(pattern) - outer - _CLOCK}

    def rename(part: Pattern) -> Pattern:
        conditions = (
            Condition(function, tuple(names.get(t, t) for t in inputs), out and names.get(out, out))
            for function, inputs, out in part.conditions
        )
        atoms = (substitute(atom, names) for atom in part.atoms)
        return Pattern(tuple(atoms), tuple(conditions), tuple(map(rename, part.absent)))

    return rename(pattern)


def _condition(expression: Expression, output: Term | None = None) -> Condition:
    """A BIND or, without an output, a FILTER."""
    inputs = tuple(dict.fromkeys(algebra.variables_in(expression)))
    # What an operator gives is in the stored form already, but a constant may not be.
    passes_on = not isinstance(expression, Call) or expression.name in ("IF", "COALESCE")
    finish = truth if not output else canonical if passes_on else str
    return Condition(partial(_evaluate, compiled(expression), inputs, finish), inputs, output)


def _evaluate(
    evaluate: Evaluate, inputs: tuple[Term, ...], finish: Callable[[Term], object], *terms: Term
) -> object:
    row = {name: term for name, term in zip(inputs, terms, strict=True) if term != _UNBOUND}
    try:
        return finish(evaluate(row, None))
    except NoValue:
        return None


def _steps(s: Term, path: Term | Path, o: Term) -> Iterator[Atom]:
    match path:
        case str():
            s, p, o = (f"?{t}" if is_blank(t) else canonical(t) for t in (s, path, o))
            yield s, p, o
        case Step(str(predicate), backward):
            yield from _steps(o, predicate, s) if backward else _steps(s, predicate, o)
        case Chain(parts):
            stops = [s, *(new_blank() for _ in parts[1:]), o]
            for start, step, end in zip(stops, parts, stops[1:], strict=False):
                yield from _steps(start, step, end)
        case _:
            raise Unsupported(
                "has a path with *, +, ?, | or !. Use a transitive property or a UNION"
            )


def _check_variables(pattern: Pattern, head: tuple[Term, ...], outer: frozenset[Term]) -> None:
    bound = {*outer, *(term for atom in pattern.atoms for term in atom)}
    for condition in pattern.conditions * len(pattern.conditions):
        if condition.output and bound.issuperset(condition.inputs):
            bound.add(condition.output)
    used = [*head, *(term for condition in pattern.conditions for term in condition.inputs)]
    if _CLOCK & {*used, *bound}:
        raise Unsupported("reads the clock, so its conclusions would change without a write")
    if unbound := [term for term in used if is_variable(term) and term not in bound]:
        raise Unsupported(f"uses {unbound[0]}, which no triple pattern outside NOT EXISTS binds")
    for inner in pattern.absent:
        _check_variables(inner, (), frozenset(bound))
