"""Open a store, for any way in: Python, HTTP or the command line."""

import logging
from importlib import import_module
from pathlib import Path

from doxa import features
from doxa.errors import Conflict, Invalid
from doxa.features.ontologies.installing import install
from doxa.packs.pack import MEMORY, read_pack
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.txn.engine import Engine
from doxa.txn.retention import start_sweeping
from doxa.txn.session import Session

logger = logging.getLogger("doxa")


def open_store(data: Path, settings: Settings, serving: bool = False) -> Session:
    """The operator's session on a store, which is made if it is absent.

    One that is `serving` stays open for long, so the features' services start too.
    """
    session = Session(Engine(Folder(data.absolute()), settings, features.modules("policies")))
    try:
        _keep_memory_current(session)
        start_sweeping(session)
        for name in features.modules("services") if serving else ():
            if service := import_module(name).start(session):
                session.engine.services.append(service)
    except BaseException:
        session.close()
        raise
    return session


def _keep_memory_current(session: Session) -> None:
    engine, memory = session.engine, read_pack(MEMORY)
    if memory.digest not in engine.catalog().pack_digests:
        try:
            session.write(install, memory)
        except (Invalid, Conflict) as error:
            if not engine.commit:
                raise
            logger.warning("The store keeps its earlier memory pack: %s", error)
