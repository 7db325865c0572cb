"""The SHACL Core components that look into values: datatype, range, pattern, pair and choice.

pySHACL would compare a year with two hours as text, and let `$` match before a line break.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from doxa.rdf import values
from doxa.rdf.graph import members, objects, value
from doxa.rdf.terms import Term, Triples, datatype_of, is_blank, is_literal, is_typed, text_of
from doxa.rdf.values import NoValue, regexes
from doxa.rdf.vocabulary import RDFS, SH
from doxa.shacl.paths import IllFormed

Check: TypeAlias = Callable[[Triples, Term, set[Term]], Iterable[Term | None]]
"""From a view, a focus node and its value nodes, to the value of each violation, if it has one."""

_BOUNDS = {
    SH.minExclusive: operator.gt,
    SH.minInclusive: operator.ge,
    SH.maxExclusive: operator.lt,
    SH.maxInclusive: operator.le,
}
_PAIRS = {SH.lessThan: operator.lt, SH.lessThanOrEquals: operator.le}
KEYWORDS = frozenset([*_BOUNDS, *_PAIRS]) | {
    SH[name] for name in ("equals", "disjoint", "datatype", "pattern", "flags", "in", "hasValue")
}


def checks_of(shapes: Triples, shape: Term) -> Iterator[tuple[Term, Check]]:
    """Each with its constraint component. Raises IllFormed."""
    for _, keyword, parameter in shapes.match(shape, None, None):
        check: Check
        if keyword in _PAIRS:
            check = partial(_out_of_order, _PAIRS[keyword], parameter)
        elif keyword in (SH.equals, SH.disjoint):
            check = partial(_unmatched if keyword == SH.equals else _shared, parameter)
        elif keyword in _BOUNDS:
            check = partial(_failing, partial(_is_ordered, _BOUNDS[keyword], right=parameter))
        elif keyword == SH.datatype:
            check = partial(_failing, partial(_has_datatype, parameter))
        elif keyword == SH["in"]:
            check = partial(_not_among, set(map(values.identity, members(shapes, parameter))))
        elif keyword == SH.hasValue:
            check = partial(_lacking, values.identity(parameter))
        elif keyword == SH.pattern:
            check = partial(_failing, _matcher(parameter, value(shapes, shape, SH.flags)))
        else:
            continue
        yield SH[f"{SH(keyword)[0].upper()}{SH(keyword)[1:]}ConstraintComponent"], check


def _failing(
    passes: Callable[[Term], bool], view: Triples, focus: Term, nodes: set[Term]
) -> Iterable[Term]:
    return (node for node in nodes if not passes(node))


def _out_of_order(
    test: Callable[[int, int], bool], other: Term, view: Triples, focus: Term, nodes: set[Term]
) -> Iterable[Term]:
    others = objects(view, focus, other)
    return (node for node in nodes for each in others if not _is_ordered(test, node, each))


def _unmatched(other: Term, view: Triples, focus: Term, nodes: set[Term]) -> Iterable[Term]:
    others = set(objects(view, focus, other))
    common = set(map(values.identity, nodes)) & set(map(values.identity, others))
    return (node for node in nodes | others if values.identity(node) not in common)


def _shared(other: Term, view: Triples, focus: Term, nodes: set[Term]) -> Iterable[Term]:
    theirs = set(map(values.identity, objects(view, focus, other)))
    return (node for node in nodes if values.identity(node) in theirs)


def _not_among(choices: set[Term], view: Triples, focus: Term, nodes: set[Term]) -> Iterable[Term]:
    return (node for node in nodes if values.identity(node) not in choices)


def _lacking(wanted: Term, view: Triples, focus: Term, nodes: set[Term]) -> Iterable[None]:
    return [] if wanted in map(values.identity, nodes) else [None]


def _is_ordered(test: Callable[[int, int], bool], left: Term, right: Term) -> bool:
    with suppress(NoValue):
        is_sound = values.is_well_formed(left) and values.is_well_formed(right)
        return is_sound and test(values.order(left, right), 0)
    return False


def _has_datatype(datatype: Term, node: Term) -> bool:
    if datatype in (RDFS.Literal, RDFS.Datatype):  # As pySHACL reads them.
        return is_literal(node) if datatype == RDFS.Literal else is_typed(node)
    return is_literal(node) and datatype_of(node) == datatype and values.is_well_formed(node)


def _matcher(pattern: Term, flags: Term | None) -> Callable[[Term], bool]:
    known = "".join(flag for flag in (text_of(flags).lower() if flags else "") if flag in "smixq")
    try:
        expression = regexes.compiled(text_of(pattern), known)
    except NoValue as error:
        raise IllFormed(f"in its sh:pattern, {error}") from None
    return lambda node: not is_blank(node) and expression.search(text_of(node)) is not None
