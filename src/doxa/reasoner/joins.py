"""Match a rule's body against triples, one triple at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

from doxa.rdf.terms import Term, Triple, Triples
from doxa.reasoner.rules import TYPE, Atom, Binding, Condition, Pattern, unify

_Lookup = tuple[Term | None, Term | None, Term | None]

_RACE_LENGTH = 16


def solve(facts: Triples, pattern: Pattern, binding: Binding) -> Iterator[Binding]:
    """Every extension of the binding under which the pattern holds."""
    solutions = join(facts, pattern.atoms, pattern.conditions, binding)
    if not pattern.absent:
        return solutions
    return (
        solution
        for solution in solutions
        if all(next(solve(facts, other, solution), None) is None for other in pattern.absent)
    )


def join(
    facts: Triples, atoms: Sequence[Atom], conditions: Sequence[Condition], binding: Binding
) -> Iterator[Binding]:
    if conditions:
        if (checked := _check(conditions, binding)) is None:
            return
        conditions, binding = checked
    if not atoms:
        yield binding
        return
    position, triples = _next_atom(facts, atoms, binding)
    rest = [*atoms[:position], *atoms[position + 1 :]]
    for triple in triples:
        if (extended := unify(atoms[position], triple, binding)) is not None:
            if rest or conditions:
                yield from join(facts, rest, conditions, extended)
            else:
                yield extended


def _check(
    conditions: Sequence[Condition], binding: Binding
) -> tuple[list[Condition], Binding] | None:
    """Run the conditions whose inputs are known. Returns the others, or None on a failure."""
    waiting = []
    for position, condition in enumerate(conditions):
        inputs = [_known(term, binding) for term in condition.inputs]
        if None in inputs:
            waiting.append(condition)
        elif not (result := condition.function(*inputs)):
            return None
        elif condition.output:
            if binding.get(condition.output, result) != result:
                return None
            binding = binding | {condition.output: result}
            if waiting:
                return _check([*waiting, *conditions[position + 1 :]], binding)
    return waiting, binding


def _known(term: Term, binding: Binding) -> Term | None:
    return binding.get(term) if term[0] == "?" else term


def _next_atom(
    facts: Triples, atoms: Sequence[Atom], binding: Binding
) -> tuple[int, Iterator[Triple]]:
    """The atom that promises the fewest matches, and those matches."""
    lookups = [(_known(s, binding), _known(p, binding), _known(o, binding)) for s, p, o in atoms]
    if len(lookups) == 1:
        return 0, facts.match(*lookups[0])
    costs = [_cost(lookup) for lookup in lookups]
    least = min(costs)
    if least == 0 or costs.count(least) == 1:
        position = costs.index(least)
        return position, facts.match(*lookups[position])
    return _race({n: facts.match(*lookups[n]) for n, cost in enumerate(costs) if cost == least})


def _cost(lookup: _Lookup) -> int:
    s, p, o = lookup
    if s and p and o:
        return 0
    if p and (s or (o and p != TYPE)):
        return 1
    if s or (o and not p):
        return 2
    return 3 if p else 4


def _race(scans: dict[int, Iterator[Triple]]) -> tuple[int, Iterator[Triple]]:
    """Read some scans in step, and choose the first to end. The store keeps no statistics."""
    read: dict[int, list[Triple]] = {position: [] for position in scans}
    for _ in range(_RACE_LENGTH):
        for position, scan in scans.items():
            if (triple := next(scan, None)) is None:
                return position, iter(read[position])
            read[position].append(triple)
    first = min(scans)
    return first, chain(read[first], scans[first])
