"""Carry out a SPARQL update. Its text never touches the store: each WHERE runs as a confined query,
and each operation becomes an edit."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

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
from doxa.features.graphs.footprints import footprint, reads_absence
from doxa.features.graphs.modifying import Losses, Spellings
from doxa.features.graphs.queries import Sparql, has_dataset
from doxa.features.graphs.results import Changed
from doxa.packs.pack import Pack
from doxa.rdf.formats.results import evaluating
from doxa.rdf.terms import NO_GRAPH, Lookup, Quad, Term, literal
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.limitations import limitations
from doxa.sparql import Clear, Create, Modify, Transfer, parse_update
from doxa.sparql.operations import Operation
from doxa.store.views.installed import pack_record
from doxa.store.views.reading import Reading, rows
from doxa.txn.authority import catalog_entry, require_writable
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import stage, warned
from doxa.txn.rehearsal import Plan, Stale, bearing_on
from doxa.txn.session import Session

_WHERE = re.compile("where", re.IGNORECASE)
_SHORT = 10_000
"""Characters of data that are quicker to parse than to hand from a reader to the writer."""


class _Filled(NamedTuple):
    """A DELETE and INSERT whose templates have been filled."""

    deleted: list[Quad]
    inserted: list[Quad]
    states_dataset: bool


class _Premise(NamedTuple):
    """What a WHERE rests on, beyond the commits that it was evaluated after."""

    reads: frozenset[Lookup]
    graphs: tuple[Term, ...]
    found: object = None

    def as_of(self, draft: Draft) -> "_Premise":
        """Once other commits have come first, the operations before it may entail more or less,
        and an axiom may lead from a rule about absence to what it reads."""
        snapshots = list(map(draft.snapshots.of_graph, self.graphs))
        inferred = bearing_on(self.reads, draft.delta), reads_absence(draft, self.reads)
        return self._replace(found=(draft.speaker, snapshots, inferred))


_Step = _Filled | Create | Clear | Transfer


def submit(session: Session, request: Sparql) -> Changed:
    if len(request.text) > _SHORT or _WHERE.search(request.text):
        return session.rehearse(_plan, request)
    return session.write(update, request)


def update(draft: Draft, request: Sparql) -> Changed:
    losses = Losses(draft.ontology.prefixes)
    for operation in _operations(draft, request):
        stage(draft, _edit(draft, _evaluate(draft, operation, request, losses)))
    return _report(draft, losses.warnings(draft.change.removed))


def _plan(draft: Draft, request: Sparql) -> Plan:
    """In a reader: evaluate each WHERE, on a trial of the operations before it."""
    losses, steps, staged = Losses(draft.ontology.prefixes), list[_Step](), 0
    premises: dict[int, _Premise] = {}
    for operation in _operations(draft, request):
        if isinstance(operation, Modify) and operation.where:
            for step in steps[staged:]:
                stage(draft, _edit(draft, step))
            staged, where = len(steps), request.impose_dataset(operation.where)
            graphs = *where.mentioned_graphs, *where.default_graphs, *where.named_graphs
            premises[staged] = _Premise(footprint(draft, where), graphs).as_of(draft)
        steps.append(_evaluate(draft, operation, request, losses))
    reads = frozenset[Lookup]().union(*(premise.reads for premise in premises.values()))
    job = partial(_carry_out, steps, premises, losses)
    return Plan(job, reads, afresh=partial(update, request=request))


def _carry_out(
    steps: list[_Step], premises: dict[int, _Premise], losses: Losses, draft: Draft
) -> Changed:
    draft.speaker.require(Tier.USER, "write")
    for n, step in enumerate(steps):
        if n in premises and premises[n].as_of(draft) != premises[n]:
            raise Stale
        stage(draft, _edit(draft, step))
    return _report(draft, losses.warnings(draft.change.removed))


def _operations(draft: Draft, request: Sparql) -> Iterable[Operation]:
    draft.speaker.require(Tier.USER, "write")
    prefixes = draft.ontology.prefixes
    return parse_update(request.text, draft.settings, prefixes=prefixes, base=request.base)


def _edit(draft: Draft, step: _Step) -> Edit:
    match step:
        case _Filled():
            return _modify(draft, step)
        case Create():
            return _create(draft, step)
        case Clear():
            return _clear(draft, step)
        case Transfer():
            return _transfer(draft, step)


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
    return {**counts, **warned(draft, warnings)}


def _count(quads: Iterable[Quad]) -> int:
    return sum(quad[3] != CATALOG for quad in quads)


def _evaluate(draft: Draft, operation: Operation, request: Sparql, losses: Losses) -> _Step:
    if not isinstance(operation, Modify):
        return operation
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
        return _Filled(*operation.quads(solutions), has_dataset(where or request))


def _modify(draft: Draft, step: _Filled) -> Edit:
    home, deleted = home_graph(draft.speaker), step.deleted
    # Once a request states its dataset, the default graph is one graph, as the standard has it.
    if draft.speaker.is_staff and not step.states_dataset:
        deleted = [each for quad in deleted for each in _locate(draft, quad)]
    return Edit(
        Origin.RAW,
        add=[(s, p, o, graph or home) for s, p, o, graph in step.inserted],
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


def stage_packs(draft: Draft, *packs: Pack, without: Iterable[str] = ()) -> None:
    """Stage packs that have been vetted, each in place of its earlier version, and drop others."""
    added: list[Quad] = []
    removed = [q for name in without for q in contents(draft, pack_graph(name), with_entry=True)]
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
