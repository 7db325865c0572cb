"""An effect's update, made ready to run: with a tool's result, or before there is one."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from doxa.errors import Invalid
from doxa.packs.action_classes import action_classes
from doxa.packs.ontology import Ontology
from doxa.rdf.paths import HERE
from doxa.rdf.terms import Term
from doxa.settings import Settings
from doxa.shacl.constraints import asks_for_run
from doxa.sparql import Modify, parse_update
from doxa.sparql.algebra import Group, Select, variables_in
from doxa.sparql.evaluator.patterns import Pattern
from doxa.sparql.evaluator.planner import planned
from doxa.sparql.gaps import Gaps

RESULT = "?result"


class Step(NamedTuple):
    operation: Modify
    pattern: Pattern
    gaps: Gaps
    given: frozenset[Term]
    """The variables that have a value from outside."""
    awaited: frozenset[Term]
    """The variables that have none until the tool has answered."""


@lru_cache(maxsize=256)
def steps_of(action: Term, has_result: bool, ontology: Ontology, settings: Settings) -> list[Step]:
    kind = action_classes(ontology)[action]
    text = kind.effect or ""
    prefixes = {**ontology.prefixes, **ontology.packs[kind.pack].prefixes}
    given = {"?this", "?now", "?today", "?speaker", "?beliefs"}
    given |= {"?run"} if asks_for_run(text) else set()
    # A class without a tool is free to use ?result for something else.
    takes_result = bool(kind.returns or (kind.tools and "$result" in text))
    steps = []
    for operation in parse_update(text, settings, prefixes=prefixes):
        if not isinstance(operation, Modify) or _has_a_dataset(operation):
            raise Invalid(
                "bad-effect",
                f"effects/{kind.name}.ru may only INSERT and DELETE, without WITH or USING.",
            )
        where = operation.where.tree.select if operation.where else Select(Group(()))
        known, awaited = set(given), set[Term]()
        if takes_result and has_result:
            known.add(RESULT)
        elif takes_result:
            where, awaited = _without_result(where, given)
        routes = dict.fromkeys(known, HERE)
        pattern, gaps = planned(where, routes)[0], Gaps(where, routes, is_watched=True)
        steps.append(Step(operation, pattern, gaps, frozenset(known), frozenset(awaited)))
    return steps


def _has_a_dataset(operation: Modify) -> bool:
    where = operation.where
    return bool(operation.with_graph or (where and (where.default_graphs or where.named_graphs)))


def _without_result(where: Select, given: set[Term]) -> tuple[Select, set[Term]]:
    """The parts that need no result, and the variables that only the others bind."""
    parts = [(part, set(variables_in(part)) - given) for part in where.group.parts]
    rooted = [(part, used) for part, used in parts if RESULT not in used]
    # What the action itself leads to is known, even if the result has it too.
    known = {v for part, used in rooted if given.intersection(variables_in(part)) for v in used}
    awaited = {RESULT}
    while more := {v for _, used in parts if used & awaited for v in used} - known - awaited:
        awaited |= more
    kept = tuple(part for part, used in parts if not used & awaited)
    filters = tuple(f for f in where.group.filters if awaited.isdisjoint(variables_in(f)))
    group = Group(kept, filters)
    return replace(where, group=group), awaited - set(variables_in(kept))
