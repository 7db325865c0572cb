"""Add facts to a stored closure one at a time, each with its audiences, and all that follows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from doxa.access.audiences import Audience, meet_all
from doxa.rdf.terms import Triple, Triples
from doxa.reasoner.budget import Budget
from doxa.reasoner.facts import Facts, Overlay, audiences_of
from doxa.reasoner.program import Program, derivations
from doxa.reasoner.rules import Derivation, Rule, is_dead_end, is_worth_keeping


class Growth:
    def __init__(
        self,
        stored: Facts,
        program: Program,
        pack_rules: Sequence[Rule],
        work: Budget,
        growth: Callable[[Audience], Budget],
    ) -> None:
        self.program = program
        self.facts = Overlay(stored, {})
        self._pack_rules = pack_rules
        self._work = work
        self._growth = growth
        self._axioms_changed = pack_rules != program.pack_rules

    def _is_growth(self, triple: Triple) -> bool:
        """Whether deriving a triple counts against the write's budget."""
        raise NotImplementedError

    def _apply_new_rules(self) -> None:
        while self._axioms_changed:
            known = set(self.program.monotone)
            self._axioms_changed = False
            self.program = Program.of(self.facts, self._pack_rules)
            new = [rule for rule in self.program.monotone if rule not in known]
            self._insert(self._conclusions(derivations(self.facts, new)))

    def _insert(self, facts: Iterable[tuple[Triple, Audience]], closed: bool = False) -> None:
        """Add facts and what follows.

        Where the transitive predicates start out `closed`, each new edge adds all the paths through
        it at once, and those paths need not be joined with one another again.
        """
        agenda = deque(facts)
        while agenda:
            triple, audience = agenda.popleft()
            if not self._add(triple, audience):
                continue
            new = [triple]
            if transitive := self.program.transitive.get(triple[1]):
                if closed:
                    new += self._add_paths(triple, transitive.rules)
                else:
                    agenda += self._conclusions(transitive.using(self.facts, triple))
            for fact in new:
                agenda += self._conclusions(self.program.forward.using(self.facts, fact))

    def _add_paths(self, edge: Triple, rules: list[Rule]) -> Iterator[Triple]:
        allowed = frozenset().union(*(rule.audiences for rule in rules))
        for path, parts in self._paths(self.facts, edge):
            if is_worth_keeping(path):
                for audience in meet_all([allowed, *map(self.facts.audiences, parts)]):
                    if self._add(path, audience):
                        yield path

    def _add(self, triple: Triple, audience: Audience) -> bool:
        if not self.facts.add(triple, audience):
            return False
        if self._is_growth(triple):
            self._growth(audience).spend()
        self._axioms_changed |= self.program.depends_on(triple)
        return True

    def _conclusions(self, found: Iterable[Derivation]) -> Iterator[tuple[Triple, Audience]]:
        for derivation in found:
            self._work.spend()
            if is_worth_keeping(conclusion := derivation.conclusion):
                for audience in audiences_of(derivation, self.facts):
                    yield conclusion, audience

    def _paths(self, facts: Triples, edge: Triple) -> Iterator[tuple[Triple, list[Triple]]]:
        """Each path of a transitive predicate that runs through an edge, with its parts."""
        u, p, v = edge
        into = () if is_dead_end(u, p) else facts.match(None, p, u)
        out_of = () if is_dead_end(v, p) else facts.match(v, p, None)
        before = [(u, []), *((part[0], [part]) for part in into)]
        after = [(v, []), *((part[2], [part]) for part in out_of)]
        self._work.spend(len(before) * len(after))
        for (x, first), (z, last) in product(before, after):
            yield (x, p, z), [*first, edge, *last]
