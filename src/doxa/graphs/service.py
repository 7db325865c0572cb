"""Raw RDF, for one caller."""

from dataclasses import replace
from typing import Any

from doxa.access.speakers import Speaker, Tier
from doxa.commit.session import Session, Trace
from doxa.graphs import description, exporting, loading, queries, reasons, updates
from doxa.graphs.loading import Load
from doxa.graphs.queries import Sparql
from doxa.rdf.formats import Format
from doxa.rdf.terms import Term
from doxa.storage.children import Notify
from doxa.storage.spool import Document
from doxa.views.reading import Reading


class Graphs:
    def __init__(self, session: Session) -> None:
        self._session = session

    def query(self, request: Sparql, accept: str) -> Document:
        return self._session.read(queries.answer, request, accept)

    def update(self, request: Sparql) -> dict[str, Any]:
        return self._session.write(updates.update, request)

    def describe(self, endpoint: str, accept: str) -> Document:
        return self._session.read(description.describe, endpoint, accept)

    def drop(self, graph: Term | None) -> dict[str, Any]:
        """NO_GRAPH is the default graph, and None every graph that DROP ALL drops."""
        return replace(self._session, limit="load_timeout").write(updates.drop, graph)

    def require_writer(self) -> None:
        """Refuse a caller who may write nothing, before a large upload is taken in."""
        self._speaker().require(Tier.USER, "write")

    def load(self, request: Load, on_progress: Notify | None = None) -> dict[str, Any]:
        session = replace(self._session, limit="load_timeout", on_progress=on_progress)
        return session.write(loading.load, request)

    def export(self, format: Format, graph: Term | None, inferred: bool) -> Document:
        session = self._session
        if session.caller.operator or self._speaker().is_staff:
            session = replace(session, limit="load_timeout")
        return session.read(exporting.export, format, graph, inferred)

    def explain(self, s: str, p: str, o: str) -> dict[str, Any]:
        return self._session.read(reasons.explain, s, p, o)

    def inconsistencies(self, offset: int = 0) -> dict[str, Any]:
        return self._session.read(reasons.inconsistencies, offset)

    def _speaker(self) -> Speaker:
        return replace(self._session, at=None, trace=Trace()).read(_speaker_of)


def _speaker_of(reading: Reading) -> Speaker:
    return reading.speaker
