"""What a server does between requests, so that the next one finds it ready."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.errors import DoxaError
from doxa.txn.engine import Engine

logger = logging.getLogger("doxa")

_PAUSE_SECONDS = 0.1
_PAUSE_AFTER_FAILURE_SECONDS = 2.0


@contextmanager
def upkeep(engine: Engine) -> Iterator[None]:
    """Follow the log, recover from failures, and have a reader and the writer started."""
    done = threading.Event()
    threading.Thread(target=_keep_up, args=(engine, done), name="upkeep", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _keep_up(engine: Engine, done: threading.Event) -> None:
    pause, trouble = 0.0, ""
    while not done.wait(pause):
        try:
            engine.catch_up()
            engine.replicas.readers.warm(engine.settings.readers)
            engine.follower.warm_writer()
        except DoxaError as error:
            if error.detail != trouble and not done.is_set():
                logger.warning("%s", error)
            pause, trouble = _PAUSE_AFTER_FAILURE_SECONDS, error.detail
        else:
            if trouble:
                logger.warning("The store is working again.")
            pause, trouble = _PAUSE_SECONDS, ""
