"""Beliefs, snapshots and history, for one caller."""

from typing import Any

from doxa.beliefs import history, snapshots, states
from doxa.commit.session import Session
from doxa.rdf.terms import given_iri


class Beliefs:
    """`speaker` names whose beliefs or snapshots are meant, if not the caller's."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self, speaker: str | None = None) -> dict[str, Any]:
        return self._session.read(states.read, speaker)

    def restore(self, document: bytes, speaker: str | None = None) -> dict[str, Any]:
        return self._session.write(states.restore, document, speaker)

    def forget(self, speaker: str | None = None) -> dict[str, Any]:
        return self._session.write(states.forget, speaker)

    def stale(self, speaker: str | None = None) -> dict[str, Any]:
        return self._session.read(states.stale, speaker)

    def take_snapshot(self, name: str, graph: str | None = None) -> dict[str, Any]:
        source = None if graph is None else given_iri(graph, "graph")
        return self._session.write(snapshots.take, name, source)

    def snapshots(self, speaker: str | None = None) -> list[dict[str, Any]]:
        return self._session.read(snapshots.listing, speaker)

    def delete_snapshot(self, name: str) -> None:
        self._session.write(snapshots.delete, name)

    def diff(self, start: str, end: str | None = None) -> dict[str, Any]:
        return self._session.read(history.diff, start, end)

    def commits(self, before: int | None = None, limit: int = 100) -> list[dict[str, Any]]:
        return self._session.read(history.commits, before, limit)
