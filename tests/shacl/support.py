"""What the gate's tests share: Turtle in, a view to judge, and pySHACL as the oracle."""

import warnings
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime

import pyoxigraph as ox
import pyshacl
import rdflib

from doxa import features
from doxa.access.audiences import PUBLIC
from doxa.access.graphs import DEFAULT, Catalog, home_graph
from doxa.access.speakers import Speaker, Tier
from doxa.features.ontologies.installing import install
from doxa.packs.pack import Pack
from doxa.rdf.graph import Graph, objects, value
from doxa.rdf.terms import NO_GRAPH, from_quad, is_blank
from doxa.rdf.vocabulary import PREFIXES, SH
from doxa.settings import Settings
from doxa.shacl.adapter import from_rdflib, to_rdflib
from doxa.store.folder import Folder
from doxa.store.index.index import Index
from doxa.store.views.replica import open_replica
from doxa.store.views.view import View
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import attempt, stage

NOW = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
X = {"": "urn:x:"}
HEADER = "".join(f"@prefix {name}: <{base}> .\n" for name, base in {**PREFIXES, **X}.items())
ADMIN, ANN = Speaker(Tier.ADMIN), Speaker(Tier.USER, "ann")


def view_of(triples):
    """A real view of just these triples, without inferences, on an index in memory."""
    index, triples = Index(None), list(triples)
    asserted, _ = index.to_stored([(*triple, DEFAULT) for triple in triples], [])
    index.add([*asserted, *((*triple, NO_GRAPH) for triple in triples)])
    return View(index, Catalog(()), PUBLIC, []).as_written


class Writer:
    """What the writer does, on an index on disk, but in this process so that tests can look in."""

    def __init__(self, path):
        Folder(path).open_log(create=True).close()
        self.replica = open_replica(
            Folder(path), path, Settings(), features.modules("policies"), lambda event: None
        )

    def close(self):
        self.replica.context.log.close()
        self.replica.index.close()

    def view(self, speaker=ADMIN):
        return self.replica.view(speaker.audience).as_written

    def install(self, text):
        """The refusal, if there is one."""
        pack = Pack("test", {"pack.ttl": HEADER + text})
        return attempt(Draft(self.replica, ADMIN, NOW), lambda d: install(d, pack)).refusal

    def write(self, add=(), remove=(), speaker=ADMIN, graph=None, origin=Origin.RAW):
        """The refusal, if there is one."""
        edit = _edit(add, remove, graph or home_graph(speaker), origin)
        return attempt(Draft(self.replica, speaker, NOW), lambda d: stage(d, edit)).refusal

    @contextmanager
    def trying(self, add=(), remove=(), speaker=ADMIN):
        """The speaker's view with a change and all that it entails, unjudged and then undone."""
        draft = Draft(self.replica, speaker, NOW)
        try:
            stage(draft, _edit(add, remove, home_graph(speaker)))
            yield self.view(speaker)
        finally:
            draft.undo()


def _edit(add, remove, graph, origin=Origin.RAW):
    return Edit(origin, [(*t, graph) for t in add], [(*t, graph) for t in remove])


def turtle(text):
    return Graph(from_quad(quad)[:3] for quad in ox.parse(HEADER + text, ox.RdfFormat.TURTLE))


def read(path):
    quads = ox.parse(path=path, base_iri=path.as_uri(), rename_blank_nodes=True, lenient=True)
    return Graph(from_quad(quad)[:3] for quad in quads)


def whole_graph_report(shapes, data):
    """What plain pySHACL says."""
    graphs = rdflib.Graph(), rdflib.Graph()
    for graph, triples in zip(graphs, (data, shapes), strict=True):
        for triple in triples:
            graph.add(tuple(map(to_rdflib, triple)))
    with warnings.catch_warnings(action="ignore"):
        _, report, _ = pyshacl.validate(graphs[0], shacl_graph=graphs[1])
    return Graph(tuple(map(from_rdflib, triple)) for triple in report)


def results(report, node=None):
    """The results of a SHACL report, in a form that can be compared. Messages are left out."""
    report = Graph(report)

    def unfold(term):
        if term is None or not is_blank(term):
            return term
        return tuple(sorted((p, unfold(o)) for _, p, o in report.match(term, None, None)))

    fields = "focusNode value sourceShape sourceConstraintComponent sourceConstraint resultSeverity"
    return Counter(
        (
            *(value(report, result, SH[field]) for field in fields.split()),
            unfold(value(report, result, SH.resultPath)),
        )
        for result in objects(report, node, SH.result)
    )


class Counted:
    """A view that counts the look-ups made in it and the rows that they take."""

    def __init__(self, view):
        self.view, self.work = view, 0

    def match(self, s, p, o):
        self.work += 1
        for triple in self.view.match(s, p, o):
            self.work += 1
            yield triple
