"""The W3C SPARQL 1.1 query, update, protocol and graph store tests, over HTTP."""

import re

import pytest

from doxa.rdf.terms import text_of
from tests.features.graphs import w3c
from tests.features.graphs.w3c_failures import FAILURES, TURNED_OFF
from tests.outside_data import needs
from tests.sparql.conftest import endpoint  # noqa: F401

pytestmark = needs("sparql11")

_IRI = re.compile(r"<[^<>\s]*>")


class Doxa(w3c.Service):
    """Its default graph is a union, so each request states the test's dataset."""

    def __init__(self, client, decoy):
        super().__init__(client)
        self.decoy = decoy

    def fields(self, case, graphs):
        text = case.text
        named = [text_of(name) for name in graphs if name]
        if case.reaches_out:
            # Were a SERVICE or a LOAD let through, it could reach only the decoy.
            self.hold({})
            text = _IRI.sub(f"<{self.decoy.url}>", text)
        if case.is_update:
            # It may also read a graph that it has just made.
            named += [f"http://example.org/{g}" for g in re.findall(r"GRAPH :(\w+)", text)]
            fields = {"using-graph-uri": "urn:doxa:default", "using-named-graph-uri": named}
            own = re.search(r"(?im)^[^#]*\b(USING|WITH)\b", text.partition("\n")[2])
            return {"update": text} | ({} if own else fields)
        fields = {"default-graph-uri": "urn:doxa:default", "named-graph-uri": named}
        return {"query": text} | ({} if re.search(r"\bFROM\b", text) else fields)

    def rejects_text(self, response):
        return super().rejects_text(response) and response.json()["code"] != "query-failed"

    def quads(self):
        """Without the entities of those who speak."""
        return [quad for quad in super().quads() if not quad[3].startswith("<urn:doxa:")]


@pytest.fixture(scope="module")
def doxa(protocol_server, endpoint):  # noqa: F811
    return Doxa(protocol_server.client("ann"), endpoint)


def _marked(case):
    reason = FAILURES.get(case.name)
    expected = w3c.Refused if reason in TURNED_OFF else AssertionError
    marks = [pytest.mark.xfail(reason=reason, raises=expected)] if reason else []
    return pytest.param(case, id=case.name, marks=marks)


@pytest.mark.parametrize("case", [_marked(case) for case in w3c.cases()])
def test_conforms(doxa, case):
    try:
        w3c.run(case, doxa)
    finally:
        if doxa.decoy.connections:
            raise RuntimeError("The server opened a connection.")
