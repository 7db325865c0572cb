"""The glossary and governed runs, for one caller."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from doxa.commit.session import Session
from doxa.credentials.tokens import Hash, new_token
from doxa.glossary import gaps, runs, terms


def governed(session: Session) -> Session:
    """The only session in which a run's token does anything, and only while the run is going."""
    run = session.caller.run
    return replace(session, precondition=partial(runs.require_going, run)) if run else session


class Glossary:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._run = session.caller.run

    def terms(self) -> list[dict[str, Any]]:
        return self._session.read(terms.listing)

    def term(self, words: str) -> dict[str, Any]:
        """A term as the pack has it, ambiguous or not. A miss has no consequence."""
        return self._session.read(terms.one, words)

    def define(self, words: str) -> dict[str, Any]:
        """Raises `Ambiguous` until a meaning is chosen. A miss is a gap, and halts a run."""
        with self._minding_gaps():
            return self._session.read(terms.define, words, self._run)

    def measure(self, words: str, filters: Mapping[str, Any]) -> dict[str, Any]:
        """The `rows` of a term's query in the caller's view. Refuses as `define` does."""
        with self._minding_gaps():
            return self._session.read(terms.measure, words, self._run, filters)

    def choose(self, words: str, meaning: str) -> str:
        """Take the person's word for what an ambiguous term means. A run remembers it."""
        return self._session.write(terms.choose, words, self._run, meaning)

    def gaps(self, limit: int = 100, offset: int = 0) -> list[dict[str, Any]]:
        return replace(self._session, at=None).read(gaps.page, limit, offset)

    def dismiss_gap(self, id: str) -> dict[str, Any]:
        return self._session.write(gaps.dismiss, id)

    @contextmanager
    def _minding_gaps(self) -> Iterator[None]:
        try:
            yield
        except terms.Undefined as miss:
            term = miss.extra["term"]
            # The halt must not depend on the caller's waiting for it.
            replace(self._session, abandoned=None).write(gaps.report, term, self._run)
            raise (runs.halted(self._run, term, miss.code) if self._run else miss) from None


class Runs:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._present = replace(session, at=None)  # The log keeps only a run's latest state.

    def start(self) -> dict[str, Any]:
        """The answer holds the `token`. It is kept nowhere, so no retry can be given it again."""
        token, session = new_token(), replace(self._session, idempotency_key=None)
        return session.write(runs.start, Hash.of(token)) | {"token": token}

    def get(self, id: str) -> dict[str, Any]:
        return self._present.read(runs.one, id)

    def page(
        self, only_halted: bool = False, limit: int = 100, offset: int = 0
    ) -> list[dict[str, Any]]:
        """The caller's runs, or everyone's for an admin, the latest first."""
        return self._present.read(runs.page, only_halted, limit, offset)

    def require_going(self) -> None:
        """Refuse a caller whose token is that of a halted or an ended run."""
        if run := self._session.caller.run:
            self._session.read(partial(runs.require_going, run))

    def resume(self, id: str) -> dict[str, Any]:
        return self._session.write(runs.resume, id)

    def end(self, id: str) -> dict[str, Any]:
        return self._session.write(runs.end, id)
