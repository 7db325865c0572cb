"""Search backwards from a triple to asserted ones. Proofs are never stored."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from doxa.rdf.terms import Triple
from doxa.reasoner.budget import Budget, Exhausted
from doxa.reasoner.rules import Derivation

Derive = Callable[[Triple], Iterator[Derivation]]

_BROAD_SEARCH = 5000
_LOOK_AHEAD = 250


@dataclass(frozen=True)
class Proof:
    triple: Triple
    derivation: Derivation | None
    """None for an asserted triple."""
    premises: tuple["Proof", ...] = ()


@dataclass
class _Attempt:
    """A derivation that waits for some of its premises to be proved."""

    goal: Triple
    derivation: Derivation
    missing: set[Triple]


class Prover:
    """Looks backwards for derivations, and confirms them forwards, so no proof is circular."""

    def __init__(self, derive: Derive, is_asserted: Callable[[Triple], bool], budget: Budget):
        self._derive = derive
        self._is_asserted = is_asserted
        self._budget = budget
        self._proofs: dict[Triple, Proof] = {}
        self._untried: dict[Triple, Iterator[Derivation]] = {}
        self._waiting: dict[Triple, list[_Attempt]] = defaultdict(list)

    def prove(self, goal: Triple, depth_first: bool = False) -> Proof | None:
        """None if there is no proof, or none was found within the budget."""
        agenda, entered = deque([goal]), set()
        try:
            while agenda and not self._is_proved(goal):
                triple = agenda.pop() if depth_first else agenda.popleft()
                if triple not in self._proofs and (missing := self._try_next(triple)) is not None:
                    entered.add(triple)
                    agenda.append(triple)
                    agenda.extend(premise for premise in missing if premise not in entered)
                    if not depth_first:
                        entered.update(missing)
        except Exhausted as error:
            if error.budget is not self._budget:
                raise
        return self._proofs.get(goal)

    def _is_proved(self, triple: Triple) -> bool:
        if triple not in self._proofs and self._is_asserted(triple):
            self._proofs[triple] = Proof(triple, None)
        return triple in self._proofs

    def _try_next(self, goal: Triple) -> list[Triple] | None:
        """Take up one more derivation. Returns its unproved premises, or None if none is left."""
        self._budget.spend()
        if goal not in self._untried:
            self._untried[goal] = self._derive(goal)
        if (derivation := next(self._untried[goal], None)) is None:
            return None
        missing = [triple for triple in _all_premises(derivation) if not self._is_proved(triple)]
        attempt = _Attempt(goal, derivation, set(missing))
        for premise in attempt.missing:
            self._waiting[premise].append(attempt)
        if not missing:
            self._confirm(attempt)
        return missing

    def _confirm(self, attempt: _Attempt) -> None:
        complete = deque([attempt])
        while complete:
            done = complete.popleft()
            if done.goal not in self._proofs:
                premises = tuple(self._proofs[t] for t in _all_premises(done.derivation))
                self._proofs[done.goal] = Proof(done.goal, done.derivation, premises)
                for other in self._waiting.pop(done.goal, ()):
                    other.missing.remove(done.goal)
                    if not other.missing:
                        complete.append(other)


def _all_premises(derivation: Derivation) -> list[Triple]:
    return [*derivation.rule.axioms, *derivation.premises]


def find_proof(goal: Triple, derive: Derive, is_asserted: Callable[[Triple], bool]) -> Proof | None:
    """A short proof if a broad search finds one soon, and otherwise any proof."""
    is_asserted, budget = cache(is_asserted), Budget(_BROAD_SEARCH)

    def nearest_first(triple: Triple) -> Iterator[Derivation]:
        """Among many equal names, a fact follows from its copy under each of the others."""
        found, seen = derive(triple), list[tuple[int, int, Derivation]]()
        for derivation in islice(found, _LOOK_AHEAD):
            budget.spend()
            if not (missing := sum(not is_asserted(t) for t in _all_premises(derivation))):
                yield derivation
            seen.append((missing, len(seen), derivation))
        yield from (derivation for _, _, derivation in sorted(seen))
        yield from found

    proof = Prover(nearest_first, is_asserted, budget).prove(goal)
    if proof or budget.left >= 0:
        return proof
    return Prover(derive, is_asserted, Budget()).prove(goal, depth_first=True)
