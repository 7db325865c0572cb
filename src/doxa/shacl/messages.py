"""The words of a violation: the shape's own, filled in, or else the gate's."""

import re
from collections.abc import Iterable, Mapping

from doxa.rdf.graph import members, objects
from doxa.rdf.paths import HERE
from doxa.rdf.terms import Term, is_blank, is_literal, is_typed, literal, text_of
from doxa.rdf.vocabulary import SH
from doxa.shacl.paths import spell
from doxa.shacl.report import show
from doxa.shacl.shapes import Shapes

_PLACEHOLDER = re.compile(r"\{[?$](\w+)\}")

# By the keyword of the constraint, whose value fills the braces. None of them shows any data.
_DEMANDS = {
    "class": "must be an instance of {}",
    "datatype": "must be a valid {}",
    "nodeKind": "must be of the kind {}",
    "minCount": "needs at least {} {values}",
    "maxCount": "takes at most {} {values}",
    "minExclusive": "must be greater than {}",
    "minInclusive": "must be at least {}",
    "maxExclusive": "must be less than {}",
    "maxInclusive": "must be at most {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "pattern": "must match the pattern {}",
    "languageIn": "must be in one of the languages {}",
    "uniqueLang": "takes at most one value in each language",
    "equals": "must have the same values as {}",
    "disjoint": "must share no value with {}",
    "lessThan": "must be less than {}",
    "lessThanOrEquals": "must be no greater than {}",
    "not": "must not conform to {}",
    "and": "must conform to all of {}",
    "or": "must conform to at least one of {}",
    "xone": "must conform to exactly one of {}",
    "node": "must conform to {}",
    "qualifiedMinCount": "needs at least {} {values} of the required shape",
    "qualifiedMaxCount": "takes at most {} {values} of the given shape",
    "closed": "has a property that its shape does not allow",
    "hasValue": "must have the value {}",
    "in": "must be one of {}",
}
_KEYWORDS = {SH[f"{key[0].upper()}{key[1:]}ConstraintComponent"]: key for key in _DEMANDS}


def fill(
    templates: Iterable[Term], values: Mapping[str, Term], prefixes: Mapping[str, str]
) -> tuple[Term, ...]:
    """Put values in place of `{?name}` and `{$name}`. A plain or English message comes first."""

    def replacement(match: re.Match[str]) -> str:
        term = values.get(f"?{match[1]}")
        return show(term, prefixes) if term else "(none)"

    def tag(template: Term) -> str:
        return "" if is_typed(template) else template.rpartition('"')[2]

    ordered = sorted(
        filter(is_literal, templates), key=lambda t: (tag(t)[:3] not in ("", "@en"), tag(t), t)
    )
    return tuple(literal(_PLACEHOLDER.sub(replacement, text_of(t))) + tag(t) for t in ordered)


def default_message(shapes: Shapes, shape: Term, constraint: Term) -> str:
    path = shapes.path(shape)
    subject = "The value" if path == HERE else spell(path, shapes.prefixes)
    if not (keyword := _KEYWORDS.get(constraint)):
        return f"{subject} fails {show(constraint, shapes.prefixes)}."
    given = " and ".join(
        sorted(_describe(shapes, o) for o in objects(shapes.graph, shape, SH[keyword]))
    )
    demand = _DEMANDS[keyword].format(given, values="value" if given == "1" else "values")
    return f"{subject} {demand}."


def demands(shapes: Shapes, shape: Term) -> list[str]:
    """What each of a shape's own Core constraints asks for, in the gate's words."""
    keywords = {p for _, p, _ in shapes.graph.match(shape, None, None)}
    return [default_message(shapes, shape, c) for c, k in _KEYWORDS.items() if SH[k] in keywords]


def unfilled(templates: Iterable[Term]) -> str:
    """A message as it reads before there are values for it: `{?total}` becomes `[total]`."""
    named = [_PLACEHOLDER.sub(r"[\1]", template) for template in templates]
    return "".join(" ".join(text_of(message).split()) for message in fill(named, {}, {})[:1])


def _describe(shapes: Shapes, node: Term, depth: int = 3) -> str:
    """A constraint's parameter: a term, a list, or a shape without a name."""
    if not is_blank(node):
        return show(node, shapes.prefixes)
    if not depth:
        return "…"
    if parts := members(shapes.graph, node):
        return ", ".join(_describe(shapes, part, depth - 1) for part in parts)
    said = (
        f"{show(p, shapes.prefixes)} {_describe(shapes, o, depth - 1)}"
        for _, p, o in shapes.graph.match(node, None, None)
    )
    return f"[{'; '.join(sorted(said))}]"
