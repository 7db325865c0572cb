"""Load RDF files, as one commit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from doxa.access.audiences import STAFF
from doxa.access.graphs import CATALOG, Catalog, believers_of, is_loaded_graph
from doxa.errors import BadInput
from doxa.features.graphs.batching import Side, stage_load
from doxa.features.graphs.destinations import destination, entry_for
from doxa.features.graphs.prefixes import remember_prefixes
from doxa.features.graphs.replacing import warn_of_emptying
from doxa.features.graphs.results import Loaded
from doxa.features.graphs.updates import raw_graphs
from doxa.rdf.formats import Source, read_quads
from doxa.rdf.terms import Quad, Term, Triple, is_blank, text_of
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.limitations import Limitations
from doxa.store.index.index import WHOLE
from doxa.txn.authority import require_writable
from doxa.txn.consistency import describe
from doxa.txn.draft import Draft
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge
from doxa.txn.session import Session
from doxa.txn.shapes import ShapesBroken

_AT_ONCE = 2000


@dataclass(frozen=True)
class Load:
    sources: tuple[Source, ...]
    graph: Term | None = None
    """Where triples without a graph go. Quads keep their graphs. NO_GRAPH is the default graph."""
    visibility: str | None = None
    """For new graphs. Without it they are public, and a graph that exists keeps its audience."""
    replace: bool = False
    lenient: bool = False
    strict: bool = False
    confined: bool = False
    """Refuse quads of any graph but `graph`."""
    drop_others: bool = False
    """Drop the loaded graphs that the files do not hold."""
    new_graph: Term | None = None
    """Stands in for the default graph, for a speaker who may make graphs."""

    @property
    def holds_graphs(self) -> bool:
        return any(source.format.holds_graphs for source in self.sources)


def commit_load(session: Session, request: Load) -> Loaded:
    return session.bulk(sum(source.rough_size for source in request.sources))(load, request)


@long_running
def load(draft: Draft, request: Load) -> Loaded:
    with TemporaryDirectory(dir=draft.replica.context.home) as folder:
        return _load(draft, request, partial(Side, draft, Path(folder), request.replace))


def _load(draft: Draft, request: Load, new_side: Callable[[], Side]) -> Loaded:
    target, audience = destination(draft, request.graph, request.visibility, request.new_graph)
    existed = draft.has_graph(target)

    warnings: list[str] = []
    new, old, limitations = new_side(), new_side(), Limitations(draft.ontology.prefixes)
    for quads in _read(draft, request, target, warnings):
        new.extend(quads)
        limitations.notice(quads)
    new = _with_named_graphs(new, new_side())
    counts = new.graphs.copy()
    stated = Catalog((q[:3] for q in new.core if q[3] == CATALOG) if counts.pop(CATALOG, 0) else ())
    graphs = {*counts, *(graph for graph, _, _ in stated)}
    if request.graph is not None or not request.holds_graphs:
        graphs.add(target)
    if request.confined and (strays := graphs - {target}):
        raise BadInput(
            "other-graph",
            f"This request is for {target}, but its data names the graph {min(strays)}. "
            "Send a dataset to /store without naming a graph.",
        )

    _displace(draft, request, graphs, old)
    unfilled = graphs - counts.keys() if counts else old.graphs
    warnings += warn_of_emptying(draft, old.graphs, unfilled, request.strict)
    for graph in sorted(graphs):
        entry = entry_for(draft, graph, stated, audience, request.replace)
        if entry or (request.replace and stated.audience_of(graph) and is_loaded_graph(graph)):
            old.core += [(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)]
            new.core += entry

    added = removed = inferred = 0
    for _ in stage_load(draft, new, old):
        added += sum(quad[3] != CATALOG for quad in draft.change.added)
        removed += sum(quad[3] != CATALOG for quad in draft.change.removed)
        inferred += _count_inferred(draft, graphs)
    draft.report("checking")
    try:
        clashes = judge(draft, tolerate_clashes=not request.strict)
    except ShapesBroken as refusal:
        refusal.detail += " For a full report, give the same files to `doxa report`."
        raise
    files = {f"<{source.base}>" for source in request.sources}
    warnings += limitations.warnings(draft.asserted, files)
    for believer in filter(draft.catalog.has_set_aside, sorted(believers_of(counts))):
        limit = draft.settings.cite("max_derived_in_beliefs")
        warnings.append(f"The beliefs of {believer} are set aside: too much follows ({limit}).")
    draft.last_steps.append(
        partial(remember_prefixes, draft, request.sources, graphs, request.replace)
    )
    draft.report("committing")
    return {
        "read": counts.total(),
        "added": added,
        "removed": removed,
        "inferred": inferred,
        "graph": text_of(target),
        "created": target in graphs and not existed,
        "warnings": warnings + draft.warnings,
        "clash_count": len(clashes),
        "clashes": describe(draft, clashes),
    }


def _read(draft: Draft, request: Load, target: Term, warnings: list[str]) -> Iterator[list[Quad]]:
    for source in request.sources:
        for batch in read_quads(
            source,
            draft.settings,
            lenient=request.lenient,
            vocabulary=draft.ontology.vocabulary,
            warn=warnings.append,
            progress=draft.report,
        ):
            yield [(s, p, o, graph or target) for s, p, o, graph in batch]


def _displace(draft: Draft, request: Load, graphs: set[Term], old: Side) -> None:
    for graph in graphs:
        require_writable(draft, graph)
        draft.replica.index.note((graph, DOXA.audience, None))
    dropped = set[Term]()
    if request.drop_others:
        dropped = set(raw_graphs(draft)) - graphs
        draft.replica.index.note((WHOLE, None, None))
    for graph in (*graphs, *dropped) if request.replace else dropped:
        contents = draft.asserted(None, None, None, graph)
        while quads := list(islice(contents, _AT_ONCE)):
            old.extend(quads)
        if graph in dropped:
            old.extend([(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)])


def _with_named_graphs(side: Side, renamed: Side) -> Side:
    """The catalog can say who reads a graph only if it has an IRI. So a blank node that names a
    graph gets one, wherever it stands."""
    names = {graph: f"<urn:blank-graph:{graph[2:]}>" for graph in filter(is_blank, side.graphs)}
    name = names.get
    for quads in side.batches() if names else ():
        renamed.extend([(name(s, s), p, name(o, o), name(g, g)) for s, p, o, g in quads])
    return renamed if names else side


def _count_inferred(draft: Draft, graphs: set[Term]) -> int:
    """Triples that are new to the loader's view and that the load did not state."""
    seen = draft.views.keys() & {STAFF, draft.speaker.audience}
    new = set[Triple]().union(*(draft.views[audience].gained for audience in seen))
    new.difference_update(quad[:3] for quad in draft.delta.added if quad[3] in graphs)
    return len(new)
