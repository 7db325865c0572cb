"""Write very many quads to Oxigraph, on two threads, while the caller goes on."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO
from itertools import filterfalse
from operator import itemgetter

import pyoxigraph as ox

from doxa.rdf.terms import Quad, to_nquads

_BATCH = 400_000
_BLOCK = 200
_graph_of = itemgetter(3)


class BulkWrite:
    """It is not atomic, so it is only ever made to a clone."""

    def __init__(self, store: ox.Store) -> None:
        self.size = 0
        self._store = store
        self._threads = ThreadPoolExecutor(2)
        self._batches: list[Future[None]] = []

    def add(self, quads: Collection[Quad]) -> None:
        self.size += len(quads)
        # The default graph and the named graphs have separate indexes, so no batch mixes them.
        for part in list(filter(_graph_of, quads)), list(filterfalse(_graph_of, quads)):
            for start in range(0, len(part), _BATCH):
                batch = part[start : start + _BATCH]
                self._batches.append(self._threads.submit(self._write, batch))

    def finish(self) -> None:
        try:
            for batch in self._batches:
                batch.result()
        finally:
            self._threads.shutdown(cancel_futures=True)

    def _write(self, quads: list[Quad]) -> None:
        # Loading text is fastest, but would rename blank nodes.
        plain, blank = BytesIO(), BytesIO()
        for first in range(0, len(quads), _BLOCK):
            text = to_nquads(quads[first : first + _BLOCK])
            (blank if "_:" in text else plain).write(text.encode())
        self._store.bulk_load(plain.getvalue(), ox.RdfFormat.N_QUADS, lenient=True)
        self._store.bulk_extend(ox.parse(blank.getvalue(), ox.RdfFormat.N_QUADS, lenient=True))
