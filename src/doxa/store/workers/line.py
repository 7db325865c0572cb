"""The line for the readers, or for the writer. Parties take turns, so none can shut out the rest.

A party is a speaker, or all anonymous callers together.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.errors import TooManyRequests, Unavailable
from doxa.settings import Settings
from doxa.store.workers.children import JobControl, check

ANONYMOUS = ""

_POLL_SECONDS = 0.1
_FREE_SECONDS = 2.0
"""How far a party may run over its share, so that a cold start or one large write costs nothing."""
_QUIET_SECONDS = 1.0
"""A party that is over its share still gets in when no other has come for this long."""


class Line:
    def __init__(self, places: int, settings: Settings) -> None:
        self._places = places
        self._settings = settings
        self._lock = threading.Lock()
        self._inside = Counter[str]()
        self._waiting: dict[str, deque[threading.Event]] = {}
        """Each party's tickets, in the order that the parties are due."""
        self._paid_up: dict[str, float] = {}
        """When a party's share will have made up for the time that it kept others waiting."""
        self._last_left: dict[str, float] = {}
        """For the parties that have been inside lately."""

    @property
    def busy(self) -> int:
        with self._lock:
            return self._inside.total()

    @property
    def waiting(self) -> int:
        with self._lock:
            return sum(map(len, self._waiting.values()))

    @contextmanager
    def acquire(self, party: str, control: JobControl) -> Iterator[None]:
        ticket = self._join(party)
        try:
            while not ticket.wait(_POLL_SECONDS):
                check(control, self._settings)
                with self._lock:
                    self._admit()
            yield
        finally:
            self._leave(party, ticket)

    def holds_up_others(self, party: str) -> bool:
        with self._lock:
            return any(other != party for other in self._waiting)

    def is_shared(self, party: str) -> bool:
        """Whether another party is here, or has just been."""
        with self._lock:
            return any(other != party for other in (*self._inside, *self._waiting, *self._recent()))

    def charge(self, party: str, seconds: float) -> None:
        """Count time for which a party kept others waiting against its share."""
        with self._lock:
            now = time.monotonic()
            self._paid_up = {p: when for p, when in self._paid_up.items() if when > now}
            self._paid_up[party] = self._paid_up.get(party, now) + self._to_earn(seconds)

    def _join(self, party: str) -> threading.Event:
        settings, ticket = self._settings, threading.Event()
        limit = "max_anonymous_requests" if party == ANONYMOUS else "max_speaker_requests"
        with self._lock:
            if self._inside[party] + len(self._waiting.get(party, ())) >= getattr(settings, limit):
                who = "Anonymous callers have" if party == ANONYMOUS else "This speaker has"
                raise TooManyRequests(
                    "too-many-requests",
                    f"{who} too many requests under way ({settings.cite(limit)}). "
                    "Nothing was changed. Send fewer at once, and try again in a second.",
                    retry_after=1,
                )
            self._waiting.setdefault(party, deque()).append(ticket)
            self._admit()
            if not ticket.is_set() and sum(map(len, self._waiting.values())) > settings.max_waiting:
                self._withdraw(party, ticket)
                raise Unavailable(
                    "busy",
                    f"Too many requests are waiting ({settings.cite('max_waiting')}). "
                    "Try again soon.",
                )
        return ticket

    def _leave(self, party: str, ticket: threading.Event) -> None:
        with self._lock:
            if ticket.is_set():
                self._inside -= Counter([party])
                self._last_left = self._recent() | {party: time.monotonic()}
                self._send_to_back(party)
            else:
                self._withdraw(party, ticket)
            self._admit()

    def _admit(self) -> None:
        while (party := next(filter(self._may_enter, self._waiting), None)) is not None:
            ticket = self._waiting[party][0]
            self._withdraw(party, ticket)
            self._send_to_back(party)
            self._inside[party] += 1
            ticket.set()

    def _may_enter(self, party: str) -> bool:
        """A party takes a place only while it holds fewer than are free: half of them at most."""
        if self._inside[party] >= self._places - self._inside.total():
            return False
        return not self._is_over_share(party) or all(
            map(self._is_over_share, (*self._waiting, *self._recent()))
        )

    def _is_over_share(self, party: str) -> bool:
        return self._paid_up.get(party, 0) > time.monotonic() + self._to_earn(_FREE_SECONDS)

    def _to_earn(self, seconds: float) -> float:
        return seconds / self._settings.writer_share

    def _recent(self) -> dict[str, float]:
        since = time.monotonic() - _QUIET_SECONDS
        return {party: when for party, when in self._last_left.items() if when > since}

    def _withdraw(self, party: str, ticket: threading.Event) -> None:
        self._waiting[party].remove(ticket)
        if not self._waiting[party]:
            del self._waiting[party]

    def _send_to_back(self, party: str) -> None:
        if party in self._waiting:
            self._waiting[party] = self._waiting.pop(party)
