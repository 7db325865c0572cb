"""Carry out a SPARQL update. Its text never touches the store: each WHERE runs as a confined query,
and each operation becomes an edit."""

from collections.abc import Iterable, Iterator

from doxa.access.audiences import PUBLIC, STAFF
from doxa.access.graphs import (
    CATALOG,
    DEFAULT,
    home_graph,
    is_loaded_graph,
    is_pack_graph,
    pack_graph,
)
from doxa.access.speakers import Tier
from doxa.errors import BadInput, Conflict, NotFound
from doxa.features.graphs.modifying import Losses, Spellings
from doxa.features.graphs.queries import Sparql, has_dataset
from doxa.features.graphs.results import Changed
from doxa.packs.pack import Pack
from doxa.rdf.formats.results import evaluating
from doxa.rdf.terms import NO_GRAPH, Quad, Term, literal
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.limitations import limitations
from doxa.sparql import Clear, Create, Modify, Transfer, parse_update
from doxa.store.views.installed import pack_record
from doxa.store.views.reading import Reading, rows
from doxa.txn.authority import catalog_entry, require_writable
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import stage


def update(draft: Draft, request: Sparql) -> Changed:
    draft.speaker.require(Tier.USER, "write")
    prefixes = draft.ontology.prefixes
    losses = Losses(prefixes)
    for operation in parse_update(
        request.text, draft.settings, prefixes=prefixes, base=request.base
    ):
        match operation:
            case Modify():
                stage(draft, _modify(draft, operation, request, losses))
            case Create():
                stage(draft, _create(draft, operation))
            case Clear():
                stage(draft, _clear(draft, operation))
            case Transfer():
                stage(draft, _transfer(draft, operation))
    return _report(draft, losses.warnings(draft.change.removed))


@long_running
def drop(draft: Draft, graph: Term | None) -> Changed:
    """NO_GRAPH is the default graph, and None every graph that DROP ALL drops."""
    draft.speaker.require(Tier.USER, "write")
    target = "ALL" if graph is None else graph or "DEFAULT"
    stage(draft, _clear(draft, Clear(target, silent=False, drop=True)))
    return _report(draft, [])


def _report(draft: Draft, warnings: list[str]) -> Changed:
    change = draft.change
    counts: Changed = {"added": _count(change.added), "removed": _count(change.removed)}
    warnings += limitations(change.added, draft.ontology.prefixes, draft.asserted)
    return {**counts, "warnings": warnings} if warnings else counts


def _count(quads: Iterable[Quad]) -> int:
    return sum(quad[3] != CATALOG for quad in quads)


def _modify(draft: Draft, operation: Modify, request: Sparql, losses: Losses) -> Edit:
    solutions: Iterable[dict[str, Term]] = [{}]
    if where := operation.where:
        if has_dataset(request) and (has_dataset(where) or operation.with_graph):
            raise BadInput(
                "two-datasets", "Give either USING and WITH, or using-graph-uri, but not both."
            )
        where = request.impose_dataset(where)
        found = rows(draft.run(where, request.infer, operation.with_graph))
        spellings = Spellings(draft, where.tree)
        solutions = (spellings.restored(row, operation.insert) for row in found)
        solutions = losses.noting(operation, solutions)
    with evaluating():
        deleted, inserted = operation.quads(solutions)
    home = home_graph(draft.speaker)
    # Once a request states its dataset, the default graph is one graph, as the standard has it.
    stated = has_dataset(where or request)
    if draft.speaker.is_staff and not stated:
        deleted = [each for quad in deleted for each in _locate(draft, quad)]
    return Edit(
        Origin.RAW,
        add=[(s, p, o, graph or home) for s, p, o, graph in inserted],
        remove=[(s, p, o, graph or home) for s, p, o, graph in deleted],
    )


def _locate(draft: Draft, quad: Quad) -> Iterator[Quad]:
    """A triple deleted without a graph goes from each graph that puts it in the speaker's view."""
    if quad[3] != NO_GRAPH:
        yield quad
    else:
        yield from (found for found in draft.view.sources(quad[:3]) if not is_pack_graph(found[3]))


def _create(draft: Draft, operation: Create) -> Edit:
    require_writable(draft, operation.graph)
    if draft.has_graph(operation.graph) and not operation.silent:
        raise Conflict("graph-exists", f"The graph {operation.graph} exists already.")
    return Edit(Origin.LOAD, add=_entry_if_new(draft, operation.graph))


def _clear(draft: Draft, operation: Clear) -> Edit:
    home = home_graph(draft.speaker)
    if operation.target in ("NAMED", "ALL"):
        graphs = [g for g in raw_graphs(draft) if g != home or operation.target == "ALL"]
    elif operation.target == "DEFAULT":
        graphs = [home]
    else:
        require_writable(draft, operation.target)
        graphs = [operation.target] if _exists(draft, operation.target, operation.silent) else []
    return Edit(Origin.LOAD, remove=[q for g in graphs for q in contents(draft, g, operation.drop)])


def raw_graphs(reading: Reading) -> list[Term]:
    """What ALL stands for. Packs, entities and others' beliefs have their own ways to go."""
    if not reading.speaker.is_staff:
        return [home_graph(reading.speaker)]
    return [g for g in reading.graphs() if is_loaded_graph(g) or g.startswith(DEFAULT[:-1])]


def _transfer(draft: Draft, operation: Transfer) -> Edit:
    home = home_graph(draft.speaker)
    source, target = operation.source or home, operation.target or home
    require_writable(draft, target)
    if source == target or not _exists(draft, source, operation.silent):
        return Edit(Origin.LOAD)
    removed = [] if operation.verb == "ADD" else contents(draft, target)
    if operation.verb == "MOVE":
        removed += contents(draft, source, with_entry=True)
    copies = [(s, p, o, target) for s, p, o, _ in contents(draft, source)]
    return Edit(Origin.LOAD, add=copies + _entry_if_new(draft, target, source), remove=removed)


def contents(reading: Reading, graph: Term, with_entry: bool = False) -> list[Quad]:
    """A graph's quads and, to drop it, its entry in the catalog."""
    entry = reading.catalog.match(graph, None, None) if with_entry else ()
    return [*reading.asserted(None, None, None, graph), *((*triple, CATALOG) for triple in entry)]


def stage_packs(draft: Draft, *packs: Pack) -> None:
    """Stage packs that have been vetted, each in place of its earlier version."""
    added: list[Quad] = []
    removed: list[Quad] = []
    for pack in packs:
        graph = pack_graph(pack.name)
        draft.replica.context.packs.add(pack)
        draft.keep(pack_record(pack))
        added.append((graph, DOXA.packDigest, literal(pack.digest), CATALOG))
        added += [(*triple, graph) for triple in pack.vocabulary]
        removed += contents(draft, graph, with_entry=True)
    stage(draft, Edit(Origin.PACK, add=added, remove=removed))


def _entry_if_new(draft: Draft, graph: Term, like: Term = NO_GRAPH) -> list[Quad]:
    """A new copy of a graph is no more widely seen than the original."""
    if draft.catalog.audience_of(graph) or not is_loaded_graph(graph):
        return []
    audience = draft.catalog.audience_of(like) or (STAFF if like else PUBLIC)
    return catalog_entry(graph, audience.shared, draft.speaker)


def _exists(draft: Draft, graph: Term, silent: bool) -> bool:
    found = graph == home_graph(draft.speaker) or draft.has_graph(graph)
    if not found and not silent:
        raise unknown_graph(graph)
    return found


def unknown_graph(graph: Term) -> NotFound:
    return NotFound("unknown-graph", f"There is no graph {graph}.")
