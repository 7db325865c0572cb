"""A real replica in this process, and the oracles to compare it with."""

from datetime import UTC, datetime

import owlrl
import pyoxigraph as ox
import rdflib

from doxa.access.audiences import PUBLIC
from doxa.access.graphs import CATALOG, DEFAULT, pack_graph
from doxa.access.speakers import Speaker, Tier
from doxa.packs.pack import Pack
from doxa.rdf.terms import canonical, from_quad, literal
from doxa.rdf.vocabulary import DOXA, PREFIXES
from doxa.reasoner.bulk import close
from doxa.reasoner.clashes import clashes_in
from doxa.reasoner.rules import is_worth_keeping
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.store.index.index import Index
from doxa.store.log.commits import Change
from doxa.store.views.entailment import entail
from doxa.store.views.explanation import Explainer
from doxa.store.views.reading import Reading
from doxa.store.views.replica import ChildContext, Replica
from tests.reasoner.replay import construct

NAMES = {**PREFIXES, "": "urn:x:"}


def turtle(text):
    return [from_quad(q)[:3] for q in ox.parse(declared(text), ox.RdfFormat.TURTLE)]


def declared(text):
    return "".join(f"PREFIX {name}: <{base}>\n" for name, base in NAMES.items()) + text


def context_in(path, **settings):
    folder = Folder(path)
    folder.open_log(create=True).close()
    return ChildContext(folder, path, Settings(**settings), (), lambda event: None)


class Store:
    """Writes go straight to the reasoner and an index in memory, past the log and the gate."""

    def __init__(self, context, text=""):
        self.replica = Replica(Index(None), context)
        self.quads = set()
        self.rules = {}
        self._pack_entry = set()
        self.insert(turtle(text))

    def change(self, added=(), removed=()):
        added, removed = set(added) - self.quads, (set(removed) - set(added)) & self.quads
        entailed = entail(self.replica, Change(added, removed))
        self.replica.apply(entailed.delta, entailed.program)
        self.quads = (self.quads - removed) | added

    def insert(self, triples, graph=DEFAULT):
        self.change(added=[(*triple, graph) for triple in triples])

    def delete(self, triples, graph=DEFAULT):
        self.change(removed=[(*triple, graph) for triple in triples])

    def install(self, rules):
        """Put these rules, by name, in the place of those installed before."""
        pack = Pack("x", {f"rules/{name}.rq": declared(text) for name, text in rules.items()})
        self.replica.context.packs.add(pack)
        entry = {(pack_graph("x"), DOXA.packDigest, literal(pack.digest), CATALOG)}
        self.change(entry, self._pack_entry)
        self._pack_entry = entry
        self.rules = {f"x/{name}": declared(text) for name, text in rules.items()}

    def asserted(self, audience=PUBLIC):
        view = self.replica.view(audience)
        return {(s, p, canonical(o)) for s, p, o, graph in self.quads if view.includes(graph)}

    def view(self, audience=PUBLIC):
        triples = list(self.replica.view(audience).match(None, None, None))
        assert len(triples) == len(set(triples)), "A view holds a triple twice."
        return set(triples)

    def entails(self, text, audience=PUBLIC):
        return self.view(audience).issuperset((s, p, canonical(o)) for s, p, o in turtle(text))

    def clashes(self, audience=PUBLIC):
        return list(clashes_in(self.replica.program, self.replica.view(audience), audience))

    def query(self, text):
        reading = self.reading()
        return reading.run(reading.parse(text))

    def reading(self):
        return Reading(self.replica, Speaker(Tier.ADMIN), datetime.now(UTC))

    def explainer(self, audience=PUBLIC):
        return Explainer(self.reading(), audience)


def recomputed(triples):
    return set(close({PUBLIC: triples})[PUBLIC])


def level_by_level(triples, levels):
    """Oxigraph runs the rules, each level to its end before the next begins."""
    triples = recomputed(triples)
    for rules in levels:
        while new := {
            triple
            for text in rules
            for triple in construct(declared(text), triples) - triples
            if is_worth_keeping(triple)
        }:
            triples = recomputed(triples | new)
    return triples


class _Owlrl(owlrl.OWLRL_Semantics):
    """owlrl, with two of its departures from the tables mended."""

    def _list(self, head):
        """For three rules it overlooks the last member."""
        members, graph = super()._list(head), self.graph
        owners = [*graph.subjects(rdflib.OWL.members | rdflib.OWL.distinctMembers, head)]
        is_short = (None, rdflib.OWL.hasKey, head) in graph or any(
            (owner, rdflib.RDF.type, rdflib.OWL.AllDisjointClasses) not in graph for owner in owners
        )
        return members + members[-1:] * is_short

    def _schema_vocabulary(self, triple, cycle):
        """It does not conclude that what lies on a cycle is below itself."""
        super()._schema_vocabulary(triple, cycle)
        s, p, o = triple
        for below, same in _ORDERS:
            if p == same or (p == below and (o, p, s) in self.graph):
                self.store_triple((s, below, s))
                self.store_triple((s, same, s))


_ORDERS = [
    (rdflib.RDFS.subClassOf, rdflib.OWL.equivalentClass),
    (rdflib.RDFS.subPropertyOf, rdflib.OWL.equivalentProperty),
]


def by_owlrl(triples, semantics=_Owlrl):
    """The legal triples of owlrl's closure, and whether it found a clash."""
    graph = rdflib.Graph()
    for triple in triples:
        graph.add(tuple(map(rdflib.util.from_n3, triple)))
    reasoner = semantics(graph, axioms=False, daxioms=False)
    reasoner.closure()
    closure = {tuple(map(_term, t)) for t in graph if "agent-ont" not in f"{t[1]}{t[2]}"}
    return {t for t in closure if t[0][0] != '"' and t[1][0] == "<"}, bool(reasoner.error_messages)


def _term(node):
    if not isinstance(node, rdflib.Literal):
        return node.n3()
    datatype = node.datatype and ox.NamedNode(node.datatype)
    return canonical(str(ox.Literal(str(node), datatype=datatype, language=node.language)))
