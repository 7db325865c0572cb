"""Judge a new action in the states that related calls may bring about, by working or by failing.

A few calls are tried in every order of every subset. More than a few are too many for that, unless
they only move amounts. Those commute, so it is enough to push each amount as far up, and as far
down, as the calls can take it, and to judge at each step on the way.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from doxa.errors import Conflict
from doxa.features.actions.holds.attempts import Amounts, Attempt, Proposal, attempting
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
        self._awaited: set[tuple[str, Term, Term]] = set()
        self.footprints = defaultdict[str, Footprint](Footprint)
        """Of each action, in all the states that were tried."""
        self.approval_for: tuple[Violation, ...] = ()

    def explore(self, held: Sequence[Proposal]) -> None:
        """Raises `Refusal`, or a conflict if the answer has to wait for those calls."""
        calls = [self._new, *held]
        if not (len(held) > _FEW and self._try_extremes(held)):
            self._try_orders(calls, Change(), set())
        for call, shapes in self._broken.items():
            with self._attempt(call, judged=True) as alone:
                if shapes := shapes - alone.broken:
                    name = show(min(shapes), self._replica.ontology.prefixes)
                    _wait(f"A call that is under way would break {name} if this came first.")
        for id, s, p in self._awaited:
            if any(self.footprints[call.id].reads_value(s, p) for call in calls if call.id != id):
                _wait("This and a call that is under way depend on what the other's tool returns.")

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
        for call in reversed(left):  # So that the new action soon meets them all.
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
        pushes = defaultdict[object, list[Proposal]](list, {None: list(held)})
        for call in held:
            for quantity, amount in amounts[call].items():
                pushes[quantity, amount > 0].append(call)
        chains = dict.fromkeys(map(tuple, pushes.values()))
        return all(self._walk(chain, amounts) for chain in chains) and all(
            self._walk((self._new, *chain), amounts) for chain in chains
        )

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
        """The held calls were judged beside each other already, so only the new one is of note."""
        with self._attempt(call, judged=follows_new or call is self._new) as attempt:
            if call is not self._new:
                if attempt.broken:
                    self._broken[call] |= attempt.broken
            elif attempt.judgement and attempt.broken:
                raise Refusal(attempt.judgement)
            elif attempt.judgement:
                self.approval_for = self.approval_for or attempt.judgement.approval_for
            yield attempt

    @contextmanager
    def _attempt(self, call: Proposal, judged: bool) -> Iterator[Attempt]:
        settings, self._trials = self._replica.settings, self._trials + 1
        if self._trials > settings.max_call_trials:
            _wait(
                "Too many calls that bear on this are under way to tell whether it is safe "
                f"({settings.cite('max_call_trials')})."
            )
        with attempting(self._replica, call, judged) as attempt:
            self.footprints[call.id] |= attempt.footprint
            if attempt.effect:
                self._awaited.update((call.id, s, p) for s, p in attempt.effect.awaited)
            yield attempt


def _wait(reason: str) -> NoReturn:
    remedy = "Nothing was done. Try again once they are settled: /calls?status=held lists them."
    raise Conflict(CALL_CONFLICT, f"{reason} {remedy}", retry_after=1)
