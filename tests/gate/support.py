"""What the gate's tests share: Turtle in, a view to judge, and pySHACL as the oracle."""

import warnings
from collections import Counter
from datetime import UTC, datetime

import pyoxigraph as ox
import pyshacl
import rdflib

from doxa.gate.adapter import from_rdflib, to_rdflib
from doxa.rdf.graph import Graph, objects, value
from doxa.rdf.terms import from_quad, is_blank
from doxa.rdf.vocabulary import PREFIXES, SH

NOW = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
X = {"": "urn:x:"}
HEADER = "".join(f"@prefix {name}: <{base}> .\n" for name, base in {**PREFIXES, **X}.items())


def view_of(triples):
    """The view that the gate judges."""
    return Graph(triples)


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
