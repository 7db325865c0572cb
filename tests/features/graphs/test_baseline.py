"""Doxa may fail a W3C test only if bare pyoxigraph and the `oxigraph` server both fail it.

Run with `DOXA_TEST_BASELINE=1 pytest -s tests/features/graphs/test_baseline.py`.
Tests with a SERVICE or a LOAD are left out, because Oxigraph would try to connect.
"""

import os
from collections import Counter
from contextlib import suppress

import httpx
import pyoxigraph as ox
import pytest

from doxa.rdf.terms import from_quad, to_node, to_quads
from tests.features.graphs import w3c
from tests.features.graphs.w3c_failures import FAILURES
from tests.outside_data import needs
from tests.peers import oxigraph_server

pytestmark = [
    needs("sparql11"),
    pytest.mark.skipif("DOXA_TEST_BASELINE" not in os.environ, reason="set DOXA_TEST_BASELINE"),
]


class Library(w3c.Service):
    def hold(self, graphs):
        self.store = ox.Store()
        for name, quads in graphs.items():
            self.store.extend(to_quads(quads))
            if name:
                self.store.add_graph(to_node(name))

    def query(self, case, graphs, accept):
        try:
            result = self.store.query(self.fields(case, graphs)["query"])
            if accept == "*/*":
                return httpx.Response(200)
            formats = ox.RdfFormat if isinstance(result, ox.QueryTriples) else ox.QueryResultsFormat
            return httpx.Response(
                200, content=result.serialize(None, formats.from_media_type(accept))
            )
        except (SyntaxError, RuntimeError) as error:
            return _failure(error)

    def update(self, case, graphs):
        try:
            self.store.update(self.fields(case, graphs)["update"])
        except (SyntaxError, RuntimeError) as error:
            return _failure(error)
        return httpx.Response(200)

    def quads(self):
        return map(from_quad, self.store)


def _failure(error):
    return httpx.Response(400 if isinstance(error, SyntaxError) else 500, text=str(error))


@pytest.fixture
def oxigraph():
    # It sends a body in answer to HEAD, which would spoil a kept connection.
    headers = {"Connection": "close"}
    with oxigraph_server() as url, httpx.Client(base_url=url, headers=headers) as client:
        yield w3c.Service(client)


def _passed(name, service, cases):
    passed = []
    for case in cases:
        with suppress(AssertionError):
            w3c.run(case, service)
            passed.append(case)
    counts, totals = (Counter(case.group for case in found) for found in (passed, cases))
    print(name, {group: f"{counts[group]} of {total}" for group, total in totals.items()})
    print("  fails", *(case.name for case in cases if case not in passed))
    assert len(passed) > len(cases) / 2, "The comparison is broken."
    return {case.name for case in passed}


def test_doxa_fails_nothing_that_oxigraph_passes(oxigraph):
    cases = [case for case in w3c.cases() if not case.reaches_out]
    passed = _passed("oxigraph server", oxigraph, cases)
    passed |= _passed("pyoxigraph", Library(None), [case for case in cases if case.file])
    assert not passed & FAILURES.keys()
