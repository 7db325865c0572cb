"""Keep a stored closure current through one write, for every audience in one pass.

Retraction is Backward/Forward inside delete-and-rederive: a fact that lost a premise stays if a
backward search proves it another way. When the search has used its allowance, such facts are
deleted unexamined, and those that still follow are derived again.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from doxa.access.audiences import PUBLIC, Audience, Audiences, sees_any
from doxa.rdf.terms import Triple
from doxa.reasoner.budget import Budget
from doxa.reasoner.facts import Overlay, StoredFacts
from doxa.reasoner.growth import Growth
from doxa.reasoner.program import Program, derivations
from doxa.reasoner.proofs import Prover
from doxa.reasoner.rules import Derivation, Rule, is_worth_keeping

_PROOF_STEPS = 300
_PROOF_STEPS_PER_TRIPLE = 30


class Maintenance(Growth):
    """After `run`, `facts.changed` has the new audiences of each triple that was touched."""

    def __init__(
        self,
        stored: StoredFacts,
        program: Program,
        asserted: Mapping[Triple, Audiences],
        pack_rules: Sequence[Rule],
        work: Budget,
        growth: Callable[[Audience], Budget],
    ) -> None:
        """`asserted` has the audiences for which each triple of the write is now asserted."""
        super().__init__(stored, program, pack_rules, work, growth)
        self._stored = stored
        self._asserted = asserted
        self._retired = set(program.pack_rules) - set(pack_rules) if self._axioms_changed else set()
        self._provers: dict[Audience, Prover] = {}
        self._proof_steps = Budget(_PROOF_STEPS + _PROOF_STEPS_PER_TRIPLE * len(asserted))

    def run(self) -> None:
        try:
            doubted = self._retract()
        finally:
            self._provers.clear()  # A cycle, whose unfinished searches would keep the store open.
        self._rederive(doubted)
        self._insert(
            [(t, a) for t in {**doubted, **self._asserted} for a in self._asserted_for(t)],
            closed=True,
        )
        self._apply_new_rules()

    def _is_growth(self, triple: Triple) -> bool:
        return triple not in self._asserted and not self._stored.audiences(triple)

    def _asserted_for(self, triple: Triple) -> Audiences:
        found = self._asserted.get(triple)
        return self._stored.asserted(triple) if found is None else found

    # Retraction reads the closure as it was before the write.

    def _retract(self) -> dict[Triple, Audiences]:
        """Returns the audiences that remain to each triple that lost one."""
        stored = self._stored
        remaining: dict[Triple, Audiences] = {}
        suspects = deque(
            (triple, audience, True)
            for triple, now in self._asserted.items()
            for audience in (stored.asserted(triple) - now) & stored.audiences(triple)
        )
        seen = {suspect[:2] for suspect in suspects}

        def suspect(triples: Iterable[Triple], cause: Audience, is_edge: bool = True) -> None:
            for triple in triples:
                self._work.spend()
                for audience in stored.audiences(triple):
                    if audience.sees(cause) and (triple, audience) not in seen:
                        seen.add((triple, audience))
                        suspects.append((triple, audience, is_edge))

        retired = filter(_is_monotone, self._retired)
        suspect((d.conclusion for d in derivations(stored, retired)), PUBLIC)
        while suspects:
            triple, audience, is_edge = suspects.popleft()
            if self._still_holds(triple, audience):
                continue
            remaining[triple] = remaining.get(triple, stored.audiences(triple)) - {audience}
            suspect((d.conclusion for d in self.program.forward.using(stored, triple)), audience)
            if self.program.depends_on(triple):
                rules = self.program.everything.resting_on(triple)
                suspect((d.conclusion for d in derivations(stored, rules)), audience)
            if is_edge and triple[1] in self.program.transitive:
                suspect((path for path, _ in self._paths(stored, triple)), audience, False)
        return remaining

    def _still_holds(self, triple: Triple, audience: Audience) -> bool:
        def is_asserted(premise: Triple) -> bool:
            return sees_any(audience, self._asserted_for(premise))

        def is_usable(rule: Rule) -> bool:
            # Inferred axioms are left out: the asserted ones nearly always give a proof too.
            is_current = not (self._retired and rule in self._retired)
            return is_current and _is_monotone(rule) and all(map(is_asserted, rule.axioms))

        def derive(goal: Triple) -> Iterator[Derivation]:
            if is_worth_keeping(goal):
                yield from self.program.everything.concluding(self._stored, goal, is_usable)

        if audience not in self._provers:
            self._provers[audience] = Prover(derive, is_asserted, self._proof_steps)
        return self._provers[audience].prove(triple) is not None

    # Derivation reads and writes the overlay.

    def _rederive(self, remaining: Mapping[Triple, Audiences]) -> None:
        self.facts = Overlay(self._stored, remaining)
        if self._retired or any(map(self.program.depends_on, remaining)):
            kept = tuple(rule for rule in self.program.pack_rules if rule not in self._retired)
            self.program = Program.of(self.facts, kept)
        found = []
        for triple in remaining:
            others = self.program.everything.concluding(self.facts, triple, _is_monotone)
            self._work.spend()
            for conclusion in self._conclusions(others):
                found.append(conclusion)
                if conclusion[1] == PUBLIC:
                    break
        self._insert(found)


def _is_monotone(rule: Rule) -> bool:
    return not rule.body.absent
