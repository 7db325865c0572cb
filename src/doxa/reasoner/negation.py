"""What follows from absence, in one view.

A node can be a leaf for one reader and not for another, so these facts cannot be inherited through
layers. Each stratum stands on the view and the strata before it, and is kept current from their net
change: withdraw whatever that change could bear on, then derive again what holds.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from doxa.access.audiences import Audience, sees_any
from doxa.rdf.graph import Graph, holds
from doxa.rdf.terms import Term, Triple, Triples
from doxa.reasoner.budget import Budget
from doxa.reasoner.joins import solve
from doxa.reasoner.program import Program, RuleSet, derivations
from doxa.reasoner.rules import SAME_AS, Atom, Derivation, Pattern, Rule, is_worth_keeping
from doxa.reasoner.strata import stratify


@dataclass
class Net:
    """The triples that a view has gained and lost."""

    gained: set[Triple] = field(default_factory=set)
    lost: set[Triple] = field(default_factory=set)

    def then(self, later: "Net") -> None:
        back, gone = later.gained & self.lost, later.lost & self.gained
        self.gained -= gone
        self.gained |= later.gained
        self.gained -= back
        self.lost -= back
        self.lost |= later.lost
        self.lost -= gone

    def __len__(self) -> int:
        return len(self.gained) + len(self.lost)


class Union:
    """Sets of triples that have none in common."""

    def __init__(self, *parts: Triples) -> None:
        self._parts = parts

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        return chain.from_iterable(part.match(s, p, o) for part in self._parts)


class Negation:
    def __init__(self, program: Program, audience: Audience, layers: Triples) -> None:
        visible = (rule for rule in program.monotone if sees_any(audience, rule.audiences))
        # Equality never rests on absence, since it could undo any absence.
        rules = [rule for rule in visible if rule.head and rule.head[1] != SAME_AS]
        self._strata: list[_Stratum] = []
        for negating in stratify(program):
            rules = [*rules, *negating]
            self._strata.append(_Stratum(rules, Union(layers, *(s.own for s in self._strata))))
        self._started = False

    def update(self, change: Net, budget: Budget) -> Net:
        """Catch up with a change to the layers. Returns the change to what rests on absence."""
        own = Net()
        for stratum in self._strata:
            step = stratum.update(change if self._started else None, budget)
            change.then(step)
            own.then(step)
        self._started = True
        return own


def _witnesses(pattern: Pattern) -> Iterator[tuple[Atom, ...]]:
    """The atoms whose matches decide a pattern: its own, alone and with each absent part."""
    yield pattern.atoms
    for inner in pattern.absent:
        yield from (pattern.atoms + atoms for atoms in _witnesses(inner))


class _Stratum:
    def __init__(self, rules: list[Rule], base: Triples) -> None:
        self.own = Graph()
        self._rules = RuleSet(rules)
        self._negating = [rule for rule in rules if rule.body.absent]
        self._triggers = RuleSet(
            rule._replace(body=Pattern(atoms, rule.body.conditions))
            for rule in rules
            for atoms in _witnesses(rule.body)
        )
        self._base = base
        self._facts = Union(base, self.own)

    def update(self, change: Net | None, budget: Budget) -> Net:
        if change is None:
            found = derivations(self._facts, self._negating)
            return Net(self._derive((derivation.conclusion for derivation in found), budget))
        doubtful = self._doubtful(change)
        withdrawn = {triple for triple in doubtful if triple in self.own}
        for triple in withdrawn:
            self.own.discard(triple)
        derived = self._derive((t for t in doubtful if self._follows(t)), budget)
        return Net(derived - withdrawn, withdrawn - derived)

    def _doubtful(self, change: Net) -> set[Triple]:
        """Every triple that the change could add to this stratum or take from it, and more."""
        ever = Union(self._facts, Graph(change.lost))
        changed = change.gained | change.lost
        agenda = [head for triple in changed for head in self._touched(ever, triple)]
        doubtful = change.lost | {triple for triple in change.gained if triple in self.own}
        while agenda:
            if (triple := agenda.pop()) not in doubtful:
                doubtful.add(triple)
                if triple in self.own:
                    agenda += self._touched(ever, triple)
        return doubtful

    def _touched(self, facts: Triples, triple: Triple) -> Iterator[Triple]:
        return (derivation.conclusion for derivation in self._triggers.using(facts, triple))

    def _follows(self, triple: Triple) -> bool:
        return self._is_new(triple) and any(self._rules.concluding(self._facts, triple))

    def _is_new(self, triple: Triple) -> bool:
        return is_worth_keeping(triple) and not holds(self._facts, *triple)

    def _derive(self, triples: Iterable[Triple], budget: Budget) -> set[Triple]:
        agenda, derived = list(triples), set()
        while agenda:
            if self._is_new(triple := agenda.pop()):
                budget.spend()
                self.own.add(triple)
                derived.add(triple)
                found = self._rules.using(self._facts, triple)
                agenda += [d.conclusion for d in found if self._negations_hold(d)]
        return derived

    def _negations_hold(self, derivation: Derivation) -> bool:
        return all(
            next(solve(self._facts, pattern, derivation.binding), None) is None
            for pattern in derivation.rule.body.absent
        )
