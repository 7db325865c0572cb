"""What a server does between requests, so that the next one finds it ready."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.errors import DoxaError, Unavailable
from doxa.store.workers.children import JobControl
from doxa.txn.engine import Engine

logger = logging.getLogger("doxa")

_PAUSE_SECONDS = 0.1
_PAUSE_AFTER_FAILURE_SECONDS = 2.0


@contextmanager
def upkeep(engine: Engine) -> Iterator[None]:
    """Follow the log, recover from failures, and have a reader and the writer started."""
    _require_children(engine)
    done = threading.Event()
    threading.Thread(target=_keep_up, args=(engine, done), name="upkeep", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _require_children(engine: Engine) -> None:
    """Without a reader and a writer, a server would only refuse every request."""
    settings, replicas = engine.settings, engine.replicas
    pools = {"reader": replicas.readers, "writer": replicas.writer}
    control = JobControl(time.monotonic() + settings.load_timeout, "load_timeout")
    for name, pool in pools.items():
        try:
            for each in pools.values():  # So that they start side by side.
                each.warm()
            pool.call(bool, control)
        except DoxaError as failure:
            if failure.code == "resources-exceeded":
                limit = settings.cite(f"{name}_memory_mb")
                raise Unavailable(
                    failure.code, f"A {name} cannot start within {limit}. Raise that limit."
                ) from None
            # Upkeep mends the rest, such as a damaged index or a full disk.


def _keep_up(engine: Engine, done: threading.Event) -> None:
    pause, trouble = 0.0, ""
    while not done.wait(pause):
        try:
            engine.catch_up()
            engine.replicas.readers.warm()
            engine.follower.warm_writer()
            engine.scrub()
        except DoxaError as error:
            if error.detail != trouble and not done.is_set():
                logger.warning("%s", error)
            pause, trouble = _PAUSE_AFTER_FAILURE_SECONDS, error.detail
        else:
            if trouble:
                logger.warning("The store is working again.")
            pause, trouble = _PAUSE_SECONDS, ""
