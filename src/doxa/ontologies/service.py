"""Ontology packs, for one caller."""

from dataclasses import replace
from typing import Any

from doxa.commit.session import Session
from doxa.ontologies import description, drift, installing
from doxa.ontologies.findings import Findings
from doxa.packs.pack import Pack


class Ontologies:
    def __init__(self, session: Session) -> None:
        self._session = session

    def install(self, pack: Pack) -> dict[str, Any]:
        return replace(self._session, limit="load_timeout").write(installing.install, pack)

    def check(self, pack: Pack) -> Findings:
        """Try a pack against the stored data and past actions. Nothing changes."""
        return replace(self._session, at=None, limit="load_timeout").read(drift.try_on_store, pack)

    def schema(self, pack: str | None = None) -> dict[str, Any]:
        """What the installed packs define, or one of them: rules in plain words, and each
        action's JSON Schema. `prompt.as_markdown` shortens it for a model."""
        return self._session.read(description.installed, pack)
