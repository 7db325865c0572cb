"""The one facade that every way in calls: Python, HTTP, MCP, the console and the command line."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from doxa.actions.service import Actions
from doxa.beliefs.service import Beliefs
from doxa.commit.engine import Engine
from doxa.commit.session import Session, Trace
from doxa.credentials.service import Tokens
from doxa.entities.service import Entities
from doxa.errors import Conflict, Invalid
from doxa.glossary.service import Glossary, Runs
from doxa.graphs.service import Graphs
from doxa.ontologies.service import Ontologies
from doxa.packs.pack import MEMORY, read_pack
from doxa.search.service import Texts
from doxa.settings import Settings
from doxa.storage.folder import Folder

logger = logging.getLogger("doxa")


@dataclass(frozen=True)
class Facade:
    """An open store, as one caller may use it."""

    session: Session

    @classmethod
    def open(cls, data: Path, settings: Settings) -> Self:
        """Open a store as its operator, making it if it is absent."""
        doxa = cls(Session(Engine(Folder(data.absolute()), settings)))
        try:
            doxa._keep_memory_current()
        except BaseException:
            doxa.close()
            raise
        return doxa

    def close(self) -> None:
        self.session.engine.close()

    def using(self, **changes: Any) -> Self:
        """The same store, with other fields in its session: another caller, say."""
        return type(self)(Session(**{**vars(self.session), "trace": Trace(), **changes}))

    @property
    def settings(self) -> Settings:
        return self.session.engine.settings

    @property
    def entities(self) -> Entities:
        return Entities(self.session)

    @property
    def graphs(self) -> Graphs:
        return Graphs(self.session)

    @property
    def ontologies(self) -> Ontologies:
        return Ontologies(self.session)

    @property
    def texts(self) -> Texts:
        return Texts(self.session)

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.session)

    @property
    def actions(self) -> Actions:
        return Actions(self.session)

    @property
    def beliefs(self) -> Beliefs:
        return Beliefs(self.session)

    @property
    def glossary(self) -> Glossary:
        return Glossary(self.session)

    @property
    def runs(self) -> Runs:
        return Runs(self.session)

    def _keep_memory_current(self) -> None:
        engine, memory = self.session.engine, read_pack(MEMORY)
        if memory.digest not in engine.catalog().pack_digests:
            try:
                self.ontologies.install(memory)
            except (Invalid, Conflict) as error:
                if not engine.commit:
                    raise
                logger.warning("The store keeps its earlier memory pack: %s", error)
