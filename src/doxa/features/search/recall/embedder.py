"""The model at work: on each question as it comes, and on passages in the background.

Only readers touch the index. It keeps the list of what waits, so a restart or a rebuild loses
track of nothing.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from doxa.access.speakers import Caller
from doxa.features.search.recall.index import RecallIndex
from doxa.features.search.recall.questions import Meaning
from doxa.features.search.recall.vectors import Waiting
from doxa.store.views.reading import Reading
from doxa.store.workers.children import JobControl
from doxa.store.workers.line import Line
from doxa.txn.jobs import long_running
from doxa.txn.services import Gauge
from doxa.txn.session import Session

if TYPE_CHECKING:
    from doxa.features.search.recall.model import Model

logger = logging.getLogger("doxa")

_BATCH = 16
_PAUSE_SECONDS = 0.2
_PAUSE_AFTER_FAILURE_SECONDS = 5.0


class Order(NamedTuple):
    model: str
    """Its fingerprint."""
    characters: int
    """How much of a text it reads."""
    batch: int


class Embedder:
    def __init__(self, session: Session, model: "Model") -> None:
        self._session = session.using()
        self._model = model
        self._questions = Line(session.settings.readers, session.settings)
        self._backlog = 0
        self._counted: object = None
        """The state of the store when the backlog was last counted."""
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._work, name="embedder", daemon=True)
        self._thread.start()

    def meaning_of(self, question: str, caller: Caller) -> Meaning:
        """Callers take turns, as they do for a reader."""
        engine = self._session.engine
        control = JobControl(time.monotonic() + engine.settings.query_timeout, "query_timeout")
        with self._questions.acquire(engine.shares.party_of(caller), control):
            return Meaning(self._model.fingerprint, self._model.of_question(question))

    def gauges(self) -> Iterator[Gauge]:
        """Changes that it has yet to look at count as one, so that 0 means done."""
        is_behind = self._counted != self._state()
        meaning = "Passages that wait for a vector."
        yield Gauge("doxa_embedding_backlog", meaning, max(self._backlog, is_behind))

    def close(self) -> None:
        self._done.set()
        self._thread.join()

    def _state(self) -> object:
        """It changes with each commit, and whenever the side indexes are thrown away."""
        engine = self._session.engine
        has_index = (engine.folder.side / RecallIndex.file).exists()
        return engine.commit, engine.replicas.readers.started, has_index

    def _work(self) -> None:
        pause, trouble = 0.0, ""
        while not self._done.wait(pause):
            try:
                if self._backlog or self._counted != self._state():
                    self._embed_all()
                pause, trouble = _PAUSE_SECONDS, ""
            except Exception as error:
                if str(error) != trouble and not self._session.engine.replicas.closed:
                    logger.warning("Embedding is held up, and will be tried again: %s", error)
                pause, trouble = _PAUSE_AFTER_FAILURE_SECONDS, str(error)

    def _embed_all(self) -> None:
        model, embedded = self._model, list[tuple[Waiting, bytes]]()
        order = Order(model.fingerprint, model.characters, _BATCH)
        while not self._done.is_set():
            state = self._state()
            due, self._backlog = self._session.read(exchange, order, embedded)
            self._counted = state
            if not due:
                return
            embedded = [(w, model.of_passage(w.text)) for w in due if not self._done.is_set()]


@long_running
def exchange(
    reading: Reading, order: Order, embedded: Sequence[tuple[Waiting, bytes]]
) -> tuple[list[Waiting], int]:
    """Keep one batch's vectors. Returns the next batch, and how many passages wait in all."""
    index = reading.replica.context.side(RecallIndex)
    index.catch_up(reading.commit)
    vectors = index.vectors
    vectors.adopt(order.model)
    vectors.keep(embedded, order.characters)
    last_served = embedded[-1][0].graph if embedded else ""
    return vectors.due(last_served, order.batch, order.characters), vectors.backlog
