"""Why a triple holds, and which clashes stand."""

from typing import Any

from doxa.commit.consistency import describe
from doxa.rdf.graph import holds, value
from doxa.rdf.sparql import parse_term
from doxa.rdf.terms import Triple, canonical
from doxa.rdf.vocabulary import DOXA, RDF
from doxa.reasoner.clashes import clashes_in
from doxa.reasoner.rules import SAME_AS, is_trivial
from doxa.views.explanation import Explainer
from doxa.views.reading import Reading


def explain(reading: Reading, s: str, p: str, o: str) -> dict[str, Any]:
    s, p, o = (canonical(parse_term(text, reading.ontology.prefixes)) for text in (s, p, o))
    triple, view = (s, p, o), reading.view
    proof = None
    if holds(view, *triple):
        proof = Explainer(reading, view.audience).proof(triple)
    elif is_trivial(triple):
        rule = "eq-ref" if p == SAME_AS else "cls-thing"
        proof = {"s": s, "p": p, "o": o, "rule": rule, "premises": []}
    return {
        "holds": proof is not None,
        "asserted": bool(view.sources(triple)),
        "kind": _kind(reading, triple),
        "proof": proof,
    }


def _kind(reading: Reading, triple: Triple) -> str | None:
    _, p, o = triple
    kind = value(reading.ontology.graph, o if p == RDF.type else p, DOXA.kind)
    return DOXA(kind) if kind else None


def inconsistencies(reading: Reading, offset: int) -> dict[str, Any]:
    view = reading.view
    clashes = sorted(clashes_in(reading.replica.program, view, view.audience))
    return {"count": len(clashes), "clashes": describe(reading, clashes[offset:])}
