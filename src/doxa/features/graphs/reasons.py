"""Why a triple holds, and which clashes stand."""

from doxa.features.graphs.results import Explanation, Inconsistencies
from doxa.packs.ontology import term_of
from doxa.rdf.graph import holds
from doxa.rdf.terms import canonical
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.clashes import clashes_in
from doxa.reasoner.rules import SAME_AS, is_trivial
from doxa.sparql import parse_term
from doxa.store.views.freshness import Freshness
from doxa.store.views.reading import Reading
from doxa.txn.consistency import describe


def explain(reading: Reading, s: str, p: str, o: str) -> Explanation:
    s, p, o = (canonical(parse_term(text, reading.ontology.prefixes)) for text in (s, p, o))
    triple, view = (s, p, o), reading.view
    proof, stale = None, False
    if holds(view, *triple):
        proof, stale = Freshness(reading, view.audience).proof(triple)
    elif is_trivial(triple):
        rule = "eq-ref" if p == SAME_AS else "cls-thing"
        proof = {"s": s, "p": p, "o": o, "rule": rule, "premises": []}
    kind = reading.ontology.kinds.get(term_of(triple))
    return {
        "holds": proof is not None,
        "asserted": bool(view.sources(triple)),
        "kind": kind and DOXA(kind),
        "stale": stale,
        "proof": proof,
    }


def inconsistencies(reading: Reading, offset: int) -> Inconsistencies:
    view = reading.view
    clashes = sorted(clashes_in(reading.replica.program, view, view.audience))
    return {"count": len(clashes), "clashes": describe(reading, clashes[offset:])}
