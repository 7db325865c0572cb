"""Ontology packs, for one caller."""

from dataclasses import replace
from typing import Any

from doxa.commit.session import Session
from doxa.ontologies import installing
from doxa.packs.pack import Pack


class Ontologies:
    def __init__(self, session: Session) -> None:
        self._session = session

    def install(self, pack: Pack) -> dict[str, Any]:
        return replace(self._session, limit="load_timeout").write(installing.install, pack)
