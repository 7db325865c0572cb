"""Let a blank node, such as `[ owl:inverseOf :p ]`, stand wherever a property may.

The W3C rules would put it in a triple's predicate, which RDF forbids. So a rule that says
`?x _:inverse ?y` is rewritten to say `?y :p ?x`. Likewise, a rule reads the named properties below
a blank one, and concludes those above it.
"""

from collections.abc import Iterator

from doxa.rdf.terms import Term, Triple, Triples, is_blank, is_iri
from doxa.rdf.vocabulary import OWL, RDFS
from doxa.reasoner.rules import Atom, Rule


def has_anonymous_properties(facts: Triples) -> bool:
    return any(
        is_blank(s) or is_blank(o)
        for link in (OWL.inverseOf, RDFS.subPropertyOf)
        for s, _, o in facts.match(None, link, None)
    )


def with_named_predicates(rule: Rule, facts: Triples) -> Iterator[Rule]:
    """The rule itself, or one for each way to name its blank predicates."""
    body, head = rule.body.atoms, rule.head
    for n, atom in enumerate((*body, head) if head else body):
        if atom[1][0] == "_":
            for named, axioms in _named(atom, facts, n == len(body), ()):
                atoms = tuple(named if m == n else other for m, other in enumerate(body))
                renamed = rule._replace(
                    body=rule.body._replace(atoms=atoms),
                    head=named if n == len(body) else head,
                    axioms=tuple(dict.fromkeys((*rule.axioms, *axioms))),
                )
                if renamed.head not in atoms:
                    yield from with_named_predicates(renamed, facts)
            return
    yield rule


def _named(
    atom: Atom, facts: Triples, is_head: bool, seen: tuple[Term, ...]
) -> Iterator[tuple[Atom, tuple[Triple, ...]]]:
    """The atoms with a name that imply this one, or that a head implies, with the axioms why."""
    s, p, o = atom
    if is_iri(p):
        yield atom, ()
    elif is_blank(p) and p not in seen:
        steps = [((o, t[2], s), t) for t in facts.match(p, OWL.inverseOf, None)]
        steps += [((o, t[0], s), t) for t in facts.match(None, OWL.inverseOf, p)]
        if is_head:
            steps += [((s, t[2], o), t) for t in facts.match(p, RDFS.subPropertyOf, None)]
        else:
            steps += [((s, t[0], o), t) for t in facts.match(None, RDFS.subPropertyOf, p)]
        for step, axiom in steps:
            for named, axioms in _named(step, facts, is_head, (*seen, p)):
                yield named, (axiom, *axioms)
