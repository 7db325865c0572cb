"""Check proofs against the W3C tables, which are written out again here. Uses none of the reasoner.

A step's premises are widened with what RDF cannot hold, such as the types of their literals, and
its rule must then give its conclusion from those alone.
"""

from decimal import Decimal
from itertools import combinations

import pyoxigraph as ox

from doxa.rdf.terms import datatype_of, text_of, to_quads
from doxa.rdf.vocabulary import OWL, RDF, RDFS, XSD

TABLES = """
eq-sym       x sameAs y => y sameAs x
eq-trans     x sameAs y, y sameAs z => x sameAs z
eq-rep-s     s sameAs t, s p o => t p o
eq-rep-p     p sameAs q, s p o => s q o
eq-rep-o     o sameAs v, s p o => s p v
eq-diff1     x sameAs y, x differentFrom y => false
prp-dom      p domain c, x p y => x type c
prp-rng      p range c, x p y => y type c
prp-fp       p type FunctionalProperty, x p y, x p z => y sameAs z
prp-ifp      p type InverseFunctionalProperty, x p z, y p z => x sameAs y
prp-irp      p type IrreflexiveProperty, x p x => false
prp-symp     p type SymmetricProperty, x p y => y p x
prp-asyp     p type AsymmetricProperty, x p y, y p x => false
prp-trp      p type TransitiveProperty, x p y, y p z => x p z
prp-spo1     p subPropertyOf q, x p y => x q y
prp-eqp1     p equivalentProperty q, x p y => x q y
prp-eqp2     p equivalentProperty q, x q y => x p y
prp-pdw      p propertyDisjointWith q, x p y, x q y => false
prp-inv1     p inverseOf q, x p y => y q x
prp-inv2     p inverseOf q, x q y => y p x
prp-npa1     x sourceIndividual i, x assertionProperty p, x targetIndividual j, i p j => false
prp-npa2     x sourceIndividual i, x assertionProperty p, x targetValue v, i p v => false
cls-nothing2 x type Nothing => false
cls-com      c complementOf d, x type c, x type d => false
cls-svf1     x someValuesFrom y, x onProperty p, u p v, v type y => u type x
cls-svf2     x someValuesFrom Thing, x onProperty p, u p v => u type x
cls-avf      x allValuesFrom y, x onProperty p, u type x, u p v => v type y
cls-hv1      x hasValue y, x onProperty p, u type x => u p y
cls-hv2      x hasValue y, x onProperty p, u p y => u type x
cls-maxc1    x maxCardinality 0, x onProperty p, u type x, u p y => false
cls-maxc2    x maxCardinality 1, x onProperty p, u type x, u p y, u p z => y sameAs z
cls-maxqc1   x maxQualifiedCardinality 0, x onProperty p, x onClass c, u type x, u p y,
             y type c => false
cls-maxqc2   x maxQualifiedCardinality 0, x onProperty p, x onClass Thing, u type x, u p y => false
cls-maxqc3   x maxQualifiedCardinality 1, x onProperty p, x onClass c, u type x, u p y, y type c,
             u p z, z type c => y sameAs z
cls-maxqc4   x maxQualifiedCardinality 1, x onProperty p, x onClass Thing, u type x, u p y,
             u p z => y sameAs z
cax-sco      c subClassOf d, x type c => x type d
cax-eqc1     c equivalentClass d, x type c => x type d
cax-eqc2     c equivalentClass d, x type d => x type c
cax-dw       c disjointWith d, x type c, x type d => false
scm-cls      c type Class => c subClassOf c, c equivalentClass c, c subClassOf Thing,
             Nothing subClassOf c
scm-sco      c subClassOf d, d subClassOf e => c subClassOf e
scm-eqc1     c equivalentClass d => c subClassOf d, d subClassOf c
scm-eqc2     c subClassOf d, d subClassOf c => c equivalentClass d
scm-op       p type ObjectProperty => p subPropertyOf p, p equivalentProperty p
scm-dp       p type DatatypeProperty => p subPropertyOf p, p equivalentProperty p
scm-spo      p subPropertyOf q, q subPropertyOf r => p subPropertyOf r
scm-eqp1     p equivalentProperty q => p subPropertyOf q, q subPropertyOf p
scm-eqp2     p subPropertyOf q, q subPropertyOf p => p equivalentProperty q
scm-dom1     p domain c, c subClassOf d => p domain d
scm-dom2     q domain c, p subPropertyOf q => p domain c
scm-rng1     p range c, c subClassOf d => p range d
scm-rng2     q range c, p subPropertyOf q => p range c
scm-hv       c hasValue i, c onProperty p, d hasValue i, d onProperty q,
             p subPropertyOf q => c subClassOf d
scm-svf1     c someValuesFrom y, c onProperty p, d someValuesFrom z, d onProperty p,
             y subClassOf z => c subClassOf d
scm-svf2     c someValuesFrom y, c onProperty p, d someValuesFrom y, d onProperty q,
             p subPropertyOf q => c subClassOf d
scm-avf1     c allValuesFrom y, c onProperty p, d allValuesFrom z, d onProperty p,
             y subClassOf z => c subClassOf d
scm-avf2     c allValuesFrom y, c onProperty p, d allValuesFrom y, d onProperty q,
             p subPropertyOf q => d subClassOf c
"""
RULES = dict(line.split(None, 1) for line in TABLES.replace(",\n", ",").strip().splitlines())


def _list_rules(members):
    """The rules for one list, which they call `l`."""
    pairs, last = list(combinations(members, 2)), len(members)
    chain = ", ".join(f"u{n} {p} u{n + 1}" for n, p in enumerate(members))
    key = ", ".join(f"x {p} z{n}, y {p} z{n}" for n, p in enumerate(members))
    types = ", ".join(f"y type {c}" for c in members)
    yield "prp-spo2", f"p propertyChainAxiom l, {chain} => u0 p u{last}"
    yield "prp-key", f"c hasKey l, {key}, x type c, y type c => x sameAs y"
    yield "cls-int1", f"c intersectionOf l, {types} => y type c"
    yield "cls-int2", f"c intersectionOf l, y type c => {types}"
    for m in members:
        yield "cls-uni", f"c unionOf l, y type {m} => y type c"
        yield "cls-oo", f"c oneOf l => {m} type c"
        yield "scm-int", f"c intersectionOf l => c subClassOf {m}"
        yield "scm-uni", f"c unionOf l => {m} subClassOf c"
    for a, b in pairs:
        yield "eq-diff2", f"x type AllDifferent, x members l, {a} sameAs {b} => false"
        yield "eq-diff2", f"x type AllDifferent, x members l, {b} sameAs {a} => false"
        yield "eq-diff3", f"x type AllDifferent, x distinctMembers l, {a} sameAs {b} => false"
        yield "eq-diff3", f"x type AllDifferent, x distinctMembers l, {b} sameAs {a} => false"
        yield "prp-adp", f"x type AllDisjointProperties, x members l, u {a} v, u {b} v => false"
        yield "cax-adc", f"x type AllDisjointClasses, x members l, z type {a}, z type {b} => false"


def check_proof(node, asserted, view, pack_rules=None):
    """`asserted` holds the quads that the reader may see, and `view` their closure."""
    triple = _triple(node) if "s" in node else "false"
    if "rule" not in node:
        assert (*triple, node["graph"]) in asserted
        return
    premises = [_triple(premise) for premise in node["premises"]]
    if text := (pack_rules or {}).get(node["rule"]):
        assert triple in construct(text, premises) or "unmatched" in node, node
        assert triple in construct(text, view), node
        for pattern in node.get("absent", ()):
            assert not store_of(view).query(f"ASK {{ {' . '.join(map(_text, pattern))} }}"), node
    else:
        assert _follows(node["rule"], premises, triple), node
    for premise in node["premises"]:
        check_proof(premise, asserted, view, pack_rules)


def construct(query, triples):
    return {tuple(map(str, triple)) for triple in store_of(triples).query(query)}


def store_of(triples):
    store = ox.Store()
    store.extend(to_quads((*triple, "") for triple in triples))
    return store


def _triple(node):
    return node["s"], node["p"], node["o"]


def _text(node):
    return " ".join(_triple(node))


def _follows(name, premises, conclusion):
    if name in ("prp-ap", "cls-thing", "cls-nothing1", "dt-type1"):
        kind = {"prp-ap": OWL.AnnotationProperty, "dt-type1": RDFS.Datatype}.get(name, OWL.Class)
        return conclusion[1:] == (RDF.type, kind) and conclusion[0].startswith("<http://www.w3.")
    facts = _widened({tuple(map(_by_value, premise)) for premise in premises})
    if name in ("dt-diff", "dt-not-type"):
        found = {t for rule in RULES for t in _conclusions(rule, facts) if t[0][0] == '"'}
        if name == "dt-diff":
            return any(p == OWL.sameAs and s != o and o[0] == '"' for s, p, o in found - facts) or (
                any(_conclusions("eq-trans", facts | found) & _literal_equalities(facts))
            )
        return any(p == RDF.type and o in XSD for _, p, o in found - facts)
    found = _conclusions(name, facts)
    if conclusion == "false":
        return conclusion in found
    links = {t for t in facts if t[1] in (OWL.inverseOf, RDFS.subPropertyOf)}
    return tuple(map(_by_value, conclusion)) in _widened(found | links) - links | found


def _literal_equalities(facts):
    literals = {o for _, _, o in facts if o[0] == '"'}
    return {(a, OWL.sameAs, b) for a in literals for b in literals if a != b}


def _by_value(term):
    """dt-eq, for the datatypes that the tests use."""
    is_number = term[0] == '"' and datatype_of(term) in (XSD.decimal, XSD.integer)
    return f'"{Decimal(text_of(term)).normalize():f}"^^{XSD.decimal}' if is_number else term


def _widened(triples):
    facts = set(triples)
    for term in {term for triple in triples for term in triple}:
        facts |= {(term, OWL.sameAs, term), (term, RDF.type, OWL.Thing)}
        if term[0] == '"':
            is_whole = datatype_of(term) == XSD.decimal and "." not in text_of(term)
            kinds = [RDFS.Literal, datatype_of(term), *[XSD.integer] * is_whole]
            facts |= {(term, RDF.type, kind) for kind in kinds}
    facts |= {(s, OWL.onClass, o) for s, p, o in triples if p == OWL.onDataRange}
    links = [t for t in triples if "_" in (t[0][0], t[2][0])]
    for a, link, b in links * len(links):
        if link == OWL.inverseOf:
            facts |= {(o, b if p == a else a, s) for s, p, o in facts if p in (a, b)}
        elif link == RDFS.subPropertyOf:
            facts |= {(s, b, o) for s, p, o in facts if p == a}
    return facts


def _conclusions(name, facts):
    rules = [(RULES[name], {})] if name in RULES else []
    for start in () if rules else {s for s, p, _ in facts if p == RDF.first}:
        for members in _readings(start, facts, ()):
            aliases = [f"m{n}" for n in range(len(members))]
            binding = {"l": start, **dict(zip(aliases, members, strict=True))}
            rules += [(text, binding) for rule, text in _list_rules(aliases) if rule == name]
    found = set()
    for text, binding in rules:
        body, heads = (
            [tuple(map(_word, a.split())) for a in side.split(",")] for side in text.split("=>")
        )
        for match in _matches(body, facts, binding):
            for head in heads:
                found.add(tuple(match.get(t, t) for t in head) if len(head) == 3 else "false")
    return found


def _readings(cell, facts, seen):
    if cell == RDF.nil:
        yield []
    elif cell not in seen:
        for match in _matches([(cell, RDF.first, "m"), (cell, RDF.rest, "r")], facts, {}):
            yield from ([match["m"], *rest] for rest in _readings(match["r"], facts, (*seen, cell)))


def _word(word):
    if word.isdigit():
        return f'"{word}"^^{XSD.decimal}'
    if len(word) <= 3:
        return word
    if word in ("domain", "range", "subClassOf", "subPropertyOf"):
        return RDFS[word]
    return RDF.type if word == "type" else OWL[word]


def _matches(atoms, facts, binding):
    if not atoms:
        yield binding
        return
    for fact in facts:
        match = dict(binding)
        pairs = zip(atoms[0], fact, strict=True)
        if all((match.setdefault(t, f) if t[0].isalpha() else t) == f for t, f in pairs):
            yield from _matches(atoms[1:], facts, match)
