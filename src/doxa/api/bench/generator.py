"""A seeded dataset that exercises the common OWL 2 RL rules, and is about nothing."""

from collections.abc import Iterator
from random import Random

from doxa.rdf.terms import Term, Triple, literal
from doxa.rdf.vocabulary import OWL, RDF, RDFS

_CLASSES = 40
_PROPERTIES = 12
_GROUP = 50
"""Nodes link within groups of this size, so the closure grows in step with the data."""
_TRIPLES_PER_NODE = 5


def generate(triples: int, seed: int) -> Iterator[Triple]:
    """Some axioms, and about this many facts."""
    random = Random(seed)
    yield from _axioms(random)
    for node in range(triples // _TRIPLES_PER_NODE):
        yield from _facts(random, node)


def _axioms(random: Random) -> Iterator[Triple]:
    def any_class() -> Term:
        return _name("Class", random.randrange(_CLASSES))

    for n in range(1, _CLASSES):
        yield _name("Class", n), RDFS.subClassOf, _name("Class", random.randrange(n))
    for n in range(_PROPERTIES):
        link, defined = _name("link", n), _name("Defined", n)
        yield link, random.choice((RDFS.domain, RDFS.range)), any_class()
        if n % 3 == 0:
            yield link, OWL.inverseOf, _name("inverse", n)
        elif n % 3 == 1:
            yield link, RDFS.subPropertyOf, _name("link", n - 1)
        else:
            yield defined, OWL.onProperty, link
            yield defined, OWL.someValuesFrom, any_class()
    yield _name("partOf"), RDF.type, OWL.TransitiveProperty


def _facts(random: Random, n: int) -> Iterator[Triple]:
    node, first = _name("node", n), n - n % _GROUP
    yield node, RDF.type, _name("Class", random.randrange(_CLASSES))
    yield node, RDFS.label, literal(f"Node {n}")
    if n > first:
        yield node, _name("partOf"), _name("node", random.randrange(first, n))
    for _ in range(2):
        link = _name("link", random.randrange(_PROPERTIES))
        yield node, link, _name("node", first + random.randrange(_GROUP))


def _name(word: str, number: int | str = "") -> Term:
    return f"<https://bench.example.org/{word}{number}>"
