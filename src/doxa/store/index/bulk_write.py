"""Write very many quads to Oxigraph, on two threads."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from itertools import filterfalse
from operator import itemgetter

import pyoxigraph as ox

from doxa.rdf.terms import Quad, to_nquads

_BATCH = 400_000
_BLOCK = 200
_graph_of = itemgetter(3)


def write_in_bulk(store: ox.Store, quads: Collection[Quad]) -> None:
    """It is not atomic, so it is only ever made to a clone."""
    # The default graph and the named graphs have separate indexes, so no batch mixes them.
    parts = list(filter(_graph_of, quads)), list(filterfalse(_graph_of, quads))
    batches = (part[n : n + _BATCH] for part in parts for n in range(0, len(part), _BATCH))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(partial(_write, store), batches))


def _write(store: ox.Store, quads: list[Quad]) -> None:
    # Loading text is fastest, but would rename blank nodes.
    plain, blank = BytesIO(), BytesIO()
    for first in range(0, len(quads), _BLOCK):
        text = to_nquads(quads[first : first + _BLOCK])
        (blank if "_:" in text else plain).write(text.encode())
    store.bulk_load(plain.getvalue(), ox.RdfFormat.N_QUADS, lenient=True)
    store.bulk_extend(ox.parse(blank.getvalue(), ox.RdfFormat.N_QUADS, lenient=True))
