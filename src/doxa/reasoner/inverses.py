"""Let `[ owl:inverseOf :p ]` stand wherever a property may.

The W3C rules would put that blank node in a triple's predicate, which RDF forbids. So a rule that
says `?x _:inverse ?y` is rewritten to say `?y :p ?x`.
"""

from collections.abc import Iterator

from doxa.rdf.terms import Term, Triple, Triples, is_blank, is_iri
from doxa.rdf.vocabulary import OWL
from doxa.reasoner.rules import Atom, Rule


def has_anonymous_inverses(facts: Triples) -> bool:
    return any(is_blank(s) or is_blank(o) for s, _, o in facts.match(None, OWL.inverseOf, None))


def with_named_predicates(rule: Rule, facts: Triples) -> list[Rule]:
    """The rule itself, or one for each property that its anonymous ones are the inverses of."""
    atoms = (*rule.body.atoms, rule.head) if rule.head else rule.body.atoms
    for _, p, _ in atoms:
        if p[0] == "_":
            return list(_without(p, rule, facts))
    return [rule]


def _without(blank: Term, rule: Rule, facts: Triples) -> Iterator[Rule]:
    for axiom, named in _inverses(blank, facts):
        body = tuple(_turned(atom, blank, named) for atom in rule.body.atoms)
        if (head := rule.head and _turned(rule.head, blank, named)) not in body:
            axioms = rule.axioms if axiom in rule.axioms else (*rule.axioms, axiom)
            turned = rule._replace(body=rule.body._replace(atoms=body), head=head, axioms=axioms)
            yield from with_named_predicates(turned, facts)


def _inverses(blank: Term, facts: Triples) -> Iterator[tuple[Triple, Term]]:
    yield from ((t, t[2]) for t in facts.match(blank, OWL.inverseOf, None) if is_iri(t[2]))
    yield from ((t, t[0]) for t in facts.match(None, OWL.inverseOf, blank) if is_iri(t[0]))


def _turned(atom: Atom, blank: Term, named: Term) -> Atom:
    s, p, o = atom
    return (o, named, s) if p == blank else atom
