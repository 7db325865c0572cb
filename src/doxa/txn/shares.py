"""Fair shares of the readers and the writer: whose turn it is, and how long a turn may last."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.access.speakers import Caller, Scope, Tier
from doxa.errors import TooManyRequests
from doxa.settings import Settings, variable
from doxa.store.workers.children import Child, JobControl
from doxa.store.workers.line import ANONYMOUS, Line
from doxa.txn.replica_set import ReplicaSet

SLOW_SECONDS = 0.025
"""A job that takes longer is one that others would notice."""

_RESTART_SECONDS = 1.0
"""Roughly what the next write loses when one has cost the writer its process."""
_OPERATOR = "(operator)"


class Shares:
    def __init__(self, replicas: ReplicaSet, settings: Settings) -> None:
        self.readers = Line(settings.readers, settings)
        self.writer = Line(1, settings)
        self.loader = Line(1, settings)
        self._replicas = replicas
        self._settings = settings

    def party_of(self, caller: Caller) -> str:
        """A Person is one party under all their names, and an unknown name is anonymous.

        An admin's tokens that lack the admin scope are a party apart, which has no privilege.
        """
        if caller.operator:
            return _OPERATOR
        if caller.bearer:
            id = caller.bearer.id
            is_limited = not caller.grant.allows(Scope.ADMIN) and self._is_admin(id, roughly=True)
            return f"{id} (limited)" if is_limited else id
        return self._replicas.speaker(caller.name, roughly=True).id if caller.name else ANONYMOUS

    @contextmanager
    def reading(self, party: str, control: JobControl) -> Iterator[JobControl]:
        """A slow read lets other parties have the processor first."""

        def on_running(child: Child) -> None:
            is_due = child.is_slow and not child.is_lowered
            if is_due and (self.readers.is_shared(party) or self.writer.is_shared(party)):
                child.lower_priority()

        with self.readers.acquire(party, control):
            yield control._replace(on_running=on_running)

    @contextmanager
    def writing(self, party: str, control: JobControl) -> Iterator[JobControl]:
        """A slow write that keeps others waiting counts against its party's share, and is stopped
        at the limit. An admin's does neither, so that a load can always finish."""
        writer: Child | None = None

        def is_in_the_way() -> bool:
            return self.writer.holds_up_others(party) and not self._is_admin(party)

        def on_running(child: Child) -> None:
            nonlocal writer
            writer = child
            if child.seconds > self._settings.max_writer_hold and is_in_the_way():
                raise self._held_too_long()

        with self.writer.acquire(party, control):
            try:
                yield control._replace(on_running=on_running)
            finally:
                held = writer.seconds + writer.retired * _RESTART_SECONDS if writer else 0
                if held > SLOW_SECONDS and is_in_the_way():
                    self.writer.charge(party, min(held, self._settings.max_writer_hold))

    def may_hold_writer(self, party: str, seconds: float) -> bool:
        return seconds < self._settings.max_writer_hold or self._is_admin(party)

    def _is_admin(self, party: str, roughly: bool = False) -> bool:
        if party == _OPERATOR:
            return True
        speaker = self._replicas.speaker(party, roughly)
        return (speaker.id, speaker.tier) == (party, Tier.ADMIN)

    def _held_too_long(self) -> TooManyRequests:
        settings = self._settings
        return TooManyRequests(
            "writer-held",
            f"This write kept other speakers waiting ({settings.cite('max_writer_hold')} seconds) "
            "and was stopped. Nothing was changed. Send it in smaller parts, have an admin send "
            f"it, or raise {variable('max_writer_hold')}.",
            retry_after=math.ceil(settings.max_writer_hold / settings.writer_share),
        )
