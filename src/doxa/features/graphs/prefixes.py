"""Remember the prefixes of loaded files, so that people can be shown short names.

A prefix can give away what a graph is about. So it is shown only to those who could read the graph
when it was loaded, and still can.
"""

from collections.abc import Collection, Iterable
from uuid import uuid4

from doxa.access.audiences import STAFF, Audience
from doxa.rdf.formats import Source
from doxa.rdf.formats.prefixes import declared_prefixes
from doxa.rdf.terms import Term
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure

PREFIXES = "prefixes"
"""The kind of record. Loads with the same `prefixes` and `audience` share one, and its `graphs`."""


def known_prefixes(reading: Reading) -> dict[str, str]:
    """The packs' prefixes, and then those of the reader's files. The first meaning stands."""
    view, known = reading.view, dict(reading.ontology.prefixes)
    for record in reading.log.each_record(PREFIXES):
        was_seen = view.audience.sees(Audience(*record.body["audience"]))
        if was_seen and any(
            view.includes(g) and reading.has_graph(g) for g in record.body["graphs"]
        ):
            for name, base in record.body["prefixes"].items():
                known.setdefault(name, base)
    return known


def remember_prefixes(
    draft: Draft, sources: Iterable[Source], graphs: Collection[Term], replace: bool
) -> None:
    """Call this once the load is staged, and so its graphs have their audiences."""
    declared = {
        name: base
        for source in sources
        for name, base in declared_prefixes(source, draft.settings).items()
        if draft.ontology.prefixes.get(name) != base
    }
    if not (graphs and (declared or replace)):
        return
    # Nothing says which of a file's graphs a prefix is for.
    audience, *others = {draft.catalog.audience_of(graph) or STAFF for graph in graphs}
    new = {"prefixes": declared, "audience": list(STAFF if others else audience)}
    is_kept = not declared
    for record in draft.log.records(PREFIXES):
        held = set(record.body["graphs"])
        if new.items() <= record.body.items():
            is_kept, now = True, held.union(graphs)
        else:
            now = held.difference(graphs) if replace else held
        if now != held:
            draft.keep(record._replace(body=record.body | {"graphs": sorted(now)} if now else None))
    if not is_kept:
        draft.keep(Record(PREFIXES, uuid4().hex, new | {"graphs": sorted(graphs)}))


def erase_prefixes(draft: Draft, erasure: Erasure) -> None:
    """A prefix goes with the last of its graphs, or with the last of the nodes that it names."""
    if not (records := draft.log.records(PREFIXES)):
        return
    bases = {base for record in records for base in record.body["prefixes"].values()}
    emptied = _emptied(draft, erasure, bases)
    for record in records:
        graphs = [g for g in record.body["graphs"] if erasure.renamed(g) == g]
        graphs = [g for g in graphs if not erasure.covers(g)]
        prefixes = {
            name: base
            for name, base in record.body["prefixes"].items()
            if base not in emptied and not erasure.covers(f"<{base.rstrip('#/')}>")
        }
        left = record.body | {"graphs": graphs, "prefixes": prefixes}
        erasure.replace(record, left if graphs and prefixes else None)


def _emptied(draft: Draft, erasure: Erasure, bases: set[str]) -> set[str]:
    """The namespaces that have held a node which goes, and none which stays."""
    starts = tuple(f"<{base}" for base in bases)
    named = {
        term
        for _, _, chunk in draft.log.chunks(0, draft.commit)
        if chunk.part == "added"
        for quad in chunk.quads()
        for term in quad
        if term.startswith(starts)
    }
    going = set(filter(erasure.covers, named))
    touched = (base for base in bases if any(term.startswith(base, 1) for term in going))
    staying = named - going
    return {base for base in touched if not any(term.startswith(base, 1) for term in staying)}
