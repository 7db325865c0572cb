"""Judge a new action in the states that related calls may bring about, by working or by failing.

A few calls are tried in every order of every subset. More than a few are too many for that, unless
they only move amounts. Those commute, so it is enough to push each amount as far up, and as far
down, as the calls can take it, and to judge at each step on the way.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import permutations
from typing import NoReturn

from doxa.errors import Conflict
from doxa.features.actions.holds.amounts import Amounts, extremes
from doxa.features.actions.holds.attempts import Attempt, Proposal, attempting
from doxa.features.actions.holds.footprints import Footprint
from doxa.features.actions.judging import Judgement
from doxa.rdf.terms import Quad, Term
from doxa.shacl.report import Violation, show
from doxa.store.log.commits import Change
from doxa.store.views.replica import Replica

CALL_CONFLICT = "call-conflict"
_FEW = 3


class Refusal(Exception):
    """The new action breaks a rule if some of the held calls work."""

    def __init__(self, judgement: Judgement) -> None:
        self.judgement = judgement


class Futures:
    def __init__(self, replica: Replica, new: Proposal) -> None:
        self._replica, self._new = replica, new
        self._trials = 0
        self._broken = defaultdict[Proposal, set[Term]](set)
        """The shapes that a held call breaks in some state that follows the new action."""
        self.footprints = defaultdict[str, Footprint](Footprint)
        """Of each action, in all the states that were tried."""
        self.approval_for: tuple[Violation, ...] = ()

    def explore(self, held: Sequence[Proposal]) -> None:
        """Raises `Refusal`, or a conflict if the answer has to wait for those calls."""
        calls = [self._new, *held]
        if not (len(held) > _FEW and self._try_extremes(held)):
            self._try_all(held)
            self._require_room(len(calls) * 2 ** len(held))
            self._try_orders(calls, Change(), set())
        for call, shapes in self._broken.items():
            with self._attempt(call, judged=True) as alone:
                if shapes := shapes - alone.broken:
                    name = show(min(shapes), self._replica.ontology.prefixes)
                    _wait(f"A call that is under way would break {name} if this came first.")
        for one, other in permutations((self.footprints[call.id] for call in calls), 2):
            if any(other.reads_value(s, p) for s, p in one.awaited):
                _wait("This and a call that is under way depend on what the other's tool returns.")

    def _try_all(self, held: Sequence[Proposal]) -> None:
        """The likeliest refusal, which needs no wait however many they are."""
        with ExitStack() as applied:
            for call in *held, self._new:
                applied.enter_context(self._step(call, follows_new=False))

    def _try_orders(
        self,
        left: Sequence[Proposal],
        state: Change,
        seen: set[tuple[frozenset[str], frozenset[Quad], frozenset[Quad]]],
    ) -> None:
        key = frozenset(call.id for call in left), frozenset(state.added), frozenset(state.removed)
        if key in seen:
            return
        seen.add(key)
        for call in left:
            with self._step(call, follows_new=self._new not in left) as attempt:
                later = Change(set(state.added), set(state.removed))
                later.then(attempt.change)
                self._try_orders([other for other in left if other != call], later, seen)

    def _try_extremes(self, held: Sequence[Proposal]) -> bool:
        """False if the calls do more than move amounts, each by its own fixed step."""
        amounts: dict[Proposal, Amounts] = {}
        for call in self._new, *held:
            with self._attempt(call, judged=False) as attempt:
                if (moved := attempt.amounts) is None:
                    return False
                amounts[call] = moved
        if not self._walk(held, amounts):  # It shows, too, what the new action reads of them.
            return False
        chains, trials = {tuple(held): None}, len(held)
        for chain in extremes(
            {call: amounts[call] for call in held}, self.footprints[self._new.id]
        ):
            if chain not in chains:
                chains[chain] = None
                self._require_room(trials := trials + 3 * len(chain))
        walks = [*chains][1:] + [(self._new, *chain) for chain in chains]
        return all(self._walk(chain, amounts) for chain in walks)

    def _walk(self, chain: Iterable[Proposal], amounts: Mapping[Proposal, Amounts]) -> bool:
        follows_new = False
        with ExitStack() as applied:
            for call in chain:
                if applied.enter_context(self._step(call, follows_new)).amounts != amounts[call]:
                    return False
                if not (follows_new := follows_new or call is self._new):
                    with self._step(self._new, follows_new) as last:
                        if last.amounts != amounts[self._new]:
                            return False
        return True

    @contextmanager
    def _step(self, call: Proposal, follows_new: bool) -> Iterator[Attempt]:
        """The held calls were judged beside each other already, so only the new one is of note.
        It cannot come before one whose hold has expired."""
        age = (self._new.now - call.now).total_seconds()
        is_overtaken = follows_new and age <= self._replica.settings.hold_timeout
        with self._attempt(call, judged=is_overtaken or call is self._new) as attempt:
            if call is self._new and attempt.judgement:
                if attempt.broken:
                    raise Refusal(attempt.judgement)
                self.approval_for = self.approval_for or attempt.judgement.approval_for
            elif not attempt.effect:
                _wait("The effect of a call that is under way cannot be worked out beside this.")
            elif attempt.broken:
                self._broken[call] |= attempt.broken
            yield attempt

    @contextmanager
    def _attempt(self, call: Proposal, judged: bool) -> Iterator[Attempt]:
        self._require_room(1)
        self._trials += 1
        with attempting(self._replica, call, judged) as attempt:
            self.footprints[call.id] |= attempt.footprint
            yield attempt

    def _require_room(self, trials: int) -> None:
        if self._trials + trials > (settings := self._replica.settings).max_call_trials:
            _wait(
                "Too many calls that bear on this are under way to tell whether it is safe "
                f"({settings.cite('max_call_trials')})."
            )


def _wait(reason: str) -> NoReturn:
    remedy = "Nothing was done. Try again once they are settled: /calls?status=held lists them."
    raise Conflict(CALL_CONFLICT, f"{reason} {remedy}", retry_after=1)
