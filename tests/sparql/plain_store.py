"""Carries out parsed queries and operations on a bare store, in the plainest way."""

import pyoxigraph as ox

from doxa.rdf.terms import NO_GRAPH, from_quad, to_quads
from doxa.sparql import Clear, Modify, Transfer


def select(query, store, default_graph=(NO_GRAPH,), named_graphs=None):
    every = map(str, store.named_graphs())
    solutions = query.run(store, default_graph, every if named_graphs is None else named_graphs)
    names = [variable.value for variable in solutions.variables]
    return [{name: str(row[name]) for name in names if row[name] is not None} for row in solutions]


def apply(operations, store):
    for operation in operations:
        deleted, inserted = changes(operation, store)
        for quad in to_quads(deleted):
            store.remove(quad)
        store.extend(to_quads(inserted))


def changes(operation, store):
    quads = [from_quad(quad) for quad in store]
    match operation:
        case Modify(where=None):
            return operation.quads([{}])
        case Modify(where=where, with_graph=graph):
            dataset = {}
            if where.default_graphs or where.named_graphs:
                dataset["default_graph"] = where.default_graphs
                dataset["named_graphs"] = where.named_graphs
            elif graph:
                dataset["default_graph"] = [graph]
            return operation.quads(select(where, store, **dataset))
        case Clear(target=target):
            kinds = (("ALL", "NAMED" if q[3] else "DEFAULT", q[3]) for q in quads)
            return [q for q, names in zip(quads, kinds, strict=True) if target in names], []
        case Transfer(verb=verb, source=source, target=target) if source != target:
            emptied = {"ADD": (), "COPY": (target,), "MOVE": (source, target)}[verb]
            copies = [(*q[:3], target) for q in quads if q[3] == source]
            return [q for q in quads if q[3] in emptied], copies
    return [], []


def contents(store):
    dataset = ox.Dataset(store)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))
