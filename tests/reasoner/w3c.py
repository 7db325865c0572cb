"""The W3C's OWL 2 test cases, and its SPARQL entailment tests for OWL 2 RL."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree import ElementTree

import pyoxigraph as ox
import rdflib

from doxa.rdf.terms import from_quad
from doxa.rdf.vocabulary import OWL, RDF
from doxa.reasoner.rules import is_trivial
from tests.outside_data import DATA
from tests.reasoner.replay import store_of

_TEST = "{http://www.w3.org/2007/OWL/testOntology#}"
_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
_KINDS = {
    "PositiveEntailmentTest": "entails",
    "NegativeEntailmentTest": "does not entail",
    "InconsistencyTest": "clashes",
    "ConsistencyTest": "does not clash",
}


class OwlCase(NamedTuple):
    name: str
    kind: str
    premise: str
    conclusion: str | None

    def triples(self):
        """Doxa fetches no import, so the one that a case needs is loaded with it."""
        triples = triples_of(self.premise)
        if any(p == OWL.imports and o.endswith("/support011-A>") for _, p, o in triples):
            triples += triples_of((DATA / "owl2" / "support011-A.rdf").read_bytes())
        return triples

    def passes(self, closure, has_clash):
        if self.conclusion is None:
            return has_clash == (self.kind == "clashes")
        follows = has_clash or _is_instance(triples_of(self.conclusion), closure)
        return follows == (self.kind == "entails")


def owl_cases():
    """The cases that test the rules, and those tagged RL, as far as they come in RDF."""
    file = DATA / "owl2" / "all.rdf"
    for element in ElementTree.parse(file).getroot() if file.exists() else ():
        facts = defaultdict(list)
        for child in element:
            key = child.tag.removeprefix(_TEST).rpartition("}")[2]
            facts[key].append(child.get(_RESOURCE, "").rpartition("#")[2] or child.text)
        name, premise = ("".join(facts[key]) for key in ("identifier", "rdfXmlPremiseOntology"))
        if premise and (name.startswith("rdfbased-") or "RL" in facts["profile"]):
            conclusions = {
                "entails": facts["rdfXmlConclusionOntology"],
                "does not entail": facts["rdfXmlNonConclusionOntology"],
            }
            for kind in filter(None, map(_KINDS.get, facts["type"])):
                for conclusion in conclusions.get(kind, [None]):
                    yield OwlCase(name, kind, premise, conclusion)


def triples_of(rdfxml):
    graph = rdflib.Graph().parse(data=rdfxml, format="xml", publicID="http://example.org/base")
    lines = graph.serialize(format="nt")
    return [from_quad(quad)[:3] for quad in ox.parse(lines, ox.RdfFormat.N_TRIPLES, lenient=True)]


def _is_instance(conclusion, closure):
    """Blank nodes stand for anything. The header and trivial triples are taken as read."""
    wanted = [t for t in conclusion if t[1:] != (RDF.type, OWL.Ontology) and not is_trivial(t)]
    pattern = " . ".join(" ".join(re.sub(r"^_:", "?", term) for term in t) for t in wanted)
    return bool(store_of(closure).query(f"ASK {{ {pattern} }}"))


class QueryCase(NamedTuple):
    name: str
    data: str
    query: str
    result: str

    def triples(self):
        quads = ox.parse(path=_path(self.data), base_iri=self.data)
        return [from_quad(quad)[:3] for quad in quads]

    def passes(self, answer):
        text = _path(self.query).read_text(encoding="utf-8")
        return _rows(answer(text)) == _rows(ox.parse_query_results(path=_path(self.result)))


_FOR_RL = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX qt: <http://www.w3.org/2001/sw/DataAccess/tests/test-query#>
PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT DISTINCT (STRAFTER(STR(?test), "#") AS ?name) ?data ?query ?result {
    [] mf:entries/rdf:rest*/rdf:first ?test .
    ?test mf:action ?action ; mf:result ?result .
    ?action qt:data ?data ; qt:query ?query ;
        sd:EntailmentProfile/rdf:rest*/rdf:first <http://www.w3.org/ns/owl-profile/RL> .
} ORDER BY ?name
"""
_ENTAILMENT = DATA / "sparql11" / "entailment"


def query_cases():
    if not _ENTAILMENT.exists():
        return []
    manifest = ox.Store()
    manifest.load(path=_ENTAILMENT / "manifest.ttl", base_iri="http://example.org/")
    return [QueryCase(*(term.value for term in row)) for row in manifest.query(_FOR_RL)]


def _path(iri):
    return _ENTAILMENT / iri.rpartition("/")[2]


def _rows(results):
    if isinstance(results, ox.QueryBoolean):
        return bool(results)
    names = sorted(variable.value for variable in results.variables)
    return sorted([re.sub(r"^_:.*", "_", str(row[name])) for name in names] for row in results)
