"""Loads, replaces and deletes of large and odd literals, with restarts, against a model."""

import io
import shutil
import tempfile
from pathlib import Path

import pyoxigraph as ox
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from doxa import DoxaError, KnowledgeBase
from tests.reasoner.ontologies import seeds

SEED = 3
XSD = "http://www.w3.org/2001/XMLSchema#"
SAYS = ox.NamedNode("urn:x:says")
ODD = ["", "\0", "\x7f", '"\\', "\r\n", "\x85\u2028", "漢", "🥳", "\ufeff", " .\n", "_:b", "<<("]
FORMS = [("007", "integer"), ("7", "integer"), ("7", "byte"), ("19.90", "decimal"), ("x", "date")]

graphs = st.sampled_from(["urn:x:g", "urn:x:h"])
literals = st.one_of(
    st.builds(
        lambda parts, language: ox.Literal("".join(parts), language=language),
        st.lists(st.sampled_from(ODD), max_size=3),
        st.sampled_from([None, "de-ch"]),
    ),
    st.sampled_from([ox.Literal(text, datatype=ox.NamedNode(XSD + t)) for text, t in FORMS]),
)
few = st.lists(st.tuples(st.integers(0, 2), literals), max_size=6)
# Their text is more than pyoxigraph takes in one term: in all, or in each.
many = st.sampled_from([("漢", 2000, 1500), ("\x7f", 900_000, 2), ("\x7f", 3_000_000, 1)])
contents = st.tuples(few, st.none() | many)
FIRST = [], ("漢", 2000, 1500)


def spelt_out(content):
    rows, bulk = content
    if bulk:
        text, length, count = bulk
        rows = rows + [(n, ox.Literal(text * length)) for n in range(count)]
    return {ox.Triple(ox.NamedNode(f"urn:x:{n}"), SAYS, value) for n, value in rows}


class Store(RuleBasedStateMachine):
    def __init__(self, original):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=original.parent))
        self.index, self.earlier = self.folder / "store" / "index", self.folder / "earlier"
        shutil.copytree(original, self.folder / "store")
        shutil.copytree(self.index, self.earlier)
        self.model = {"urn:x:g": spelt_out(FIRST), "urn:x:h": set()}
        self.kb = KnowledgeBase(self.folder / "store")

    def teardown(self):
        try:
            self.restart("behind")
            self.equals_the_model()
        finally:
            self.kb.close()
            shutil.rmtree(self.folder)

    @rule(
        verb=st.sampled_from(["replace", "load", "delete", "drop"]),
        graph=graphs,
        content=contents,
        index=st.sampled_from([None, None, None, "behind", "kept", "lost"]),
    )
    def write(self, verb, graph, content, index):
        """One rule, because Hypothesis leaves out some rules in each of its few runs."""
        if verb == "drop":
            self.drop(graph)
        elif verb == "delete":
            self.delete(graph, len(content[0]) % 3)
        else:
            self.load(graph, content, replace=verb == "replace")
        if index:
            self.restart(index)

    def load(self, graph, content, replace):
        triples, old = spelt_out(content), self.model[graph]
        ox.serialize(triples, file := self.folder / "data.nt")
        if any(len(str(triple.object)) > 16_000_000 for triple in triples):
            with pytest.raises(DoxaError, match="16,000,000"):
                self.kb.load(file, graph=graph, replace=replace)
            return
        report = self.kb.load(file, graph=graph, replace=replace)
        new = self.model[graph] = triples if replace else old | triples
        assert (report["added"], report["removed"]) == (len(new - old), len(old - new))

    def delete(self, graph, n):
        self.kb.update(f"DELETE WHERE {{ GRAPH <{graph}> {{ <urn:x:{n}> ?p ?o }} }}")
        self.model[graph] = {t for t in self.model[graph] if t.subject.value != f"urn:x:{n}"}

    def drop(self, graph):
        self.kb.update(f"DROP SILENT GRAPH <{graph}>")
        self.model[graph] = set()

    def restart(self, index):
        """An index that is behind, as after a crash, is the one from the restart before."""
        self.kb.close()
        shutil.copytree(self.index, latest := self.folder / "latest")
        if index != "kept":
            shutil.rmtree(self.index)
        if index == "behind":
            self.earlier.rename(self.index)
        shutil.rmtree(self.earlier, ignore_errors=True)
        latest.rename(self.earlier)
        self.kb = KnowledgeBase(self.folder / "store")

    @invariant()
    def equals_the_model(self):
        self.kb.export(output := io.BytesIO())
        stored = {graph: set() for graph in self.model}
        for quad in ox.parse(output.getvalue(), ox.RdfFormat.N_QUADS):
            stored[quad.graph_name.value].add(quad.triple)
        is_same = stored == self.model  # Too large for pytest to spell out.
        assert is_same


def test_the_store_always_reopens_and_equals_the_model(tmp_path, caplog):
    ox.serialize(spelt_out(FIRST), tmp_path / "first.nt")
    with KnowledgeBase(original := tmp_path / "original") as kb:
        kb.load(tmp_path / "first.nt", graph="urn:x:g")
    limits = settings(
        max_examples=len(seeds(2)),
        stateful_step_count=9,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(lambda: Store(original)), settings=limits)
    assert "Rebuilding" not in caplog.text, "no replay needed a rebuild"
